"""Why a trial fails: the world's limits, and a watch on the solver itself."""

import math

from evobot.engine.algebra import cross, norm
from evobot.engine.datatypes import Table
from evobot.engine.lanes import lane, section, stage
from evobot.engine.pack import ITSELF, OBSTACLE, Pack, Touch
from evobot.engine.scene import CROWDED
from evobot.worlds.modular.agent import RUNNING, Agent, Batch, Ending, Rules, body_of

UNSTABLE_SPEED = 20.0
"""In m/s. No motor or contact of these robots comes near it; only a failing solver does."""

_UNSTABLE, _CROWDED = Ending.UNSTABLE.value, Ending.CROWDED.value
_COLLISION, _ACCELERATION = Ending.COLLISION.value, Ending.ACCELERATION.value


@stage
def failure(batch: Batch, agent: Agent) -> int:
    """After a tick: the ending that it has brought about, or `RUNNING`."""
    scene, body = batch.scene, body_of(batch, agent)
    trouble = lane(scene.worlds, agent.world).trouble
    if trouble:
        return _CROWDED if trouble == CROWDED else _UNSTABLE
    free_fall = norm(scene.gravity) * agent.ticks * scene.time_step
    if norm(body.links[0].velocity) > UNSTABLE_SPEED + free_fall:
        return _UNSTABLE
    if batch.rules.forbids_collisions and _has_collided(body):
        return _COLLISION
    return _ACCELERATION if agent.ticks > 1 and _is_jolted(body, batch.rules) else RUNNING


@stage
def touches_of(body: Pack) -> Table[Touch]:
    """Those of its last tick. One whose depth is negative is not yet a contact."""
    return section(body.touches, 0, body.touch_count)


@stage
def is_outward(touch: Touch) -> bool:
    """Whether it is a contact with anything but the robot itself."""
    return touch.mate != ITSELF and touch.depth > 0


@stage
def _has_collided(body: Pack) -> bool:
    has_collided = False
    for touch in touches_of(body):
        has_collided |= touch.depth > 0 and (touch.mate == OBSTACLE or touch.mate >= 0)
    return has_collided


@stage
def _is_jolted(body: Pack, rules: Rules) -> bool:
    """Whether the root's link changed its motion too abruptly, at its centre of mass."""
    if min(rules.spin_change, rules.velocity_change) == math.inf:
        return False
    root = body.links[0]
    spin_change = root.spin - root.old_spin
    if norm(spin_change) > rules.spin_change:
        return True
    swing = cross(root.spin, cross(root.spin, root.middle)) * rules.time_step
    change = root.velocity - root.old_velocity + cross(spin_change, root.middle) + swing
    return norm(change) > rules.velocity_change
