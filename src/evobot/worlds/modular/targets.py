"""The place that a robot is to reach: where it is in each trial, and whether the robot is there."""

from dataclasses import replace

from evobot.elementary import sine_of_turns
from evobot.engine.algebra import norm
from evobot.engine.datatypes import Vector
from evobot.engine.lanes import stage
from evobot.engine.pack import origin_of
from evobot.randomness import stream
from evobot.worlds.modular.agent import Agent, Batch, body_of
from evobot.worlds.modular.placement import Placement
from evobot.worlds.modular.settings import Start, Targets


def with_target(
    placement: Placement, targets: Targets | None, start: Start, trial: int, seed: int
) -> Placement:
    """Each of a start's targets is drawn in a sector of its own, so that no side is left out."""
    if targets is None:
        return placement
    share = (trial % targets.count + stream(seed, "target", trial).random()) / targets.count
    turns = (start.heading + targets.bearing + targets.spread * (2 * share - 1)) / 360
    x = start.position[0] + targets.distance * sine_of_turns(turns + 0.25)
    y = start.position[1] + targets.distance * sine_of_turns(turns)
    return replace(placement, target=(x, y))


@stage
def way_to_target(batch: Batch, agent: Agent) -> Vector:
    """From the robot's root, horizontally."""
    way = agent.target - origin_of(body_of(batch, agent))
    return Vector(way.x, way.y, 0)


@stage
def has_arrived(batch: Batch, agent: Agent) -> bool:
    return agent.target_radius > 0 and norm(way_to_target(batch, agent)) <= agent.target_radius
