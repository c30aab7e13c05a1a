"""One step of a scene: wake, find contacts, solve, move, and let what is still fall asleep."""

from evobot.engine.algebra import square
from evobot.engine.crowd import sweep_shared, touch_others
from evobot.engine.datatypes import Table, where
from evobot.engine.dynamics import coast, halt, integrate, locate, weigh
from evobot.engine.ground import touch_plane
from evobot.engine.height_map import touch_height_map
from evobot.engine.lanes import bits, each_bit, each_lane, lane, maximum, most, section, stage
from evobot.engine.obstacles import bound, touch_obstacles
from evobot.engine.pack import Pack, hinged_links, velocity_at
from evobot.engine.scene import CROWDED, EXPLODED, MAX_CONTACTS, Scene
from evobot.engine.self_contact import touch_itself
from evobot.engine.solver import (
    add_friction,
    begin,
    command_motors,
    pose_problem,
    remember,
    sweep,
)

_STILL = 0.01
"""A member sleeps once its links and its motors' commands are slower, in m/s and rad/s,"""
_IDLE_STEPS, _IDLE_TIME = 10, 0.05
"""for both so many steps and so many seconds. This is ODE's rule, but that motors also wake."""
_CARE = 0.2
"""Members that touch are solved to this share of the tolerance, or a stack would rock for ever."""
_EXPLODED = 5000.0
"""In rad/s. No motor or contact comes near it; only a failing solver does."""


@stage
def step(scene: Scene) -> bool:
    """Advance the running worlds. If this is false nothing has moved: call `Scene.make_room`."""
    _wake(scene)
    if scene.is_shared:
        touch_others(scene)
    has_room, scene.awake_count = True, 0
    for pack in scene.packs:
        if bits(pack.is_awake > 0):
            has_room &= _find_contacts(scene, pack)
            scene.awake_packs[scene.awake_count] = pack.number
            scene.awake_count += 1
    if not has_room:
        return False
    for number in _awake_packs(scene):
        _prepare(scene, scene.packs[number])
    if not scene.solver.is_coulomb:
        _solve(scene, True)
    for number in _awake_packs(scene):
        add_friction(scene.packs[number])
    _solve(scene, False)
    for number in _awake_packs(scene):
        _finish(scene, scene.packs[number])
    return True


@stage
def _awake_packs(scene: Scene) -> Table[int]:
    return section(scene.awake_packs, 0, scene.awake_count)


@stage
def _patience(scene: Scene) -> float:
    return max(_IDLE_STEPS, _IDLE_TIME / scene.time_step - 0.5)


@stage
def _wake(scene: Scene) -> None:
    worlds, has_things = scene.worlds, len(scene.scenery.boxes) + len(scene.worlds.balls) > 0
    for pack in scene.packs:
        is_running = pack.world < -1
        for n in each_lane((worlds.is_running > 0) & (worlds.trouble == 0)):
            is_running = is_running | (pack.world == n)
        command_motors(pack, scene.time_step)
        for link in hinged_links(pack):
            is_driven = is_running & (abs(link.wanted) > _STILL) & (link.strength > 0)
            pack.idle_steps = where(is_driven, 0, pack.idle_steps)
        pack.is_awake = where(is_running & (pack.idle_steps < _patience(scene)), 1.0, 0.0)
        pack.contact_count, pack.contact_rows = 0, 0
        if scene.is_shared or has_things:
            bound(pack, scene.time_step)


@stage
def _find_contacts(scene: Scene, pack: Pack) -> bool:
    """Says whether there was room for them."""
    if scene.scenery.has_plane:
        touch_plane(pack)
    for ground in scene.scenery.height_maps:
        touch_height_map(pack, ground)
    if len(scene.scenery.boxes) + len(scene.worlds.balls):
        touch_obstacles(scene, pack)
    touch_itself(pack, scene.manifold)
    crowded = bits(pack.contact_count > MAX_CONTACTS)
    _report(scene, pack, crowded, CROWDED)
    pack.contact_rows = most(where(pack.contact_count > MAX_CONTACTS, 0, pack.contact_count))
    return not crowded and pack.contact_rows <= len(pack.contacts)


@stage
def _report(scene: Scene, pack: Pack, lanes: int, trouble: int) -> None:
    for n in each_bit(lanes):
        lane(scene.worlds, lane(pack, n).world).trouble = trouble


@stage
def _prepare(scene: Scene, pack: Pack) -> None:
    weigh(pack)
    coast(pack, scene.gravity, scene.time_step)
    pose_problem(pack, scene.time_step)
    begin(pack)


@stage
def _solve(scene: Scene, is_icy: bool) -> None:
    """Shared contacts go first, so the ground has the last word on a box that is trodden on."""
    packs, solver = scene.packs, scene.solver
    for done in range(1, solver.shared_sweeps + 1):
        for number in _awake_packs(scene):
            packs[number].residual = 0.0
        for number in section(scene.awake_packs, 0, scene.awake_count * scene.is_shared):
            sweep_shared(scene, packs[number], is_icy)
        busy = 0
        for number in _awake_packs(scene):
            busy |= _sweep_pack(scene, packs[number], is_icy, done)
        if not busy:
            break


@stage
def _sweep_pack(scene: Scene, pack: Pack, is_icy: bool, done: int) -> int:
    """Returns the lanes that need another sweep."""
    solver = scene.solver
    # A member that was solved starts again if a shared contact has disturbed it.
    pack.is_busy = where(pack.residual > pack.tolerance, 1.0, pack.is_busy)
    if bits(pack.is_busy > 0):
        sweep(pack, solver, is_icy)
        if done == 1:
            least = pack.root_mass * solver.tolerance * where(pack.shared_count > 0, _CARE, 1.0)
            share = solver.relative_tolerance
            pack.tolerance = least * least + pack.residual * (share * share)
        has_time = done < where(pack.shared_count > 0, solver.shared_sweeps, solver.sweeps)
        pack.is_busy = where(has_time & (pack.residual > pack.tolerance), pack.is_busy, 0.0)
    return bits(pack.is_busy > 0)


@stage
def _finish(scene: Scene, pack: Pack) -> None:
    is_awake = pack.is_awake > 0
    remember(pack)
    integrate(pack, scene.time_step)
    locate(pack)
    fastest, sound = 0.0, bits(square(pack.position) < 1e30)
    for link in pack.links:
        own = maximum(square(velocity_at(link, link.middle)), square(link.spin))
        fastest = where(link.end > 0, maximum(own, fastest), fastest)
        sound &= bits(square(link.spin) < _EXPLODED * _EXPLODED)
    _report(scene, pack, bits(is_awake) & ~sound, EXPLODED)
    idle = where(fastest < _STILL * _STILL, pack.idle_steps + 1, 0)
    pack.idle_steps = where(is_awake, idle, pack.idle_steps)
    is_tired = is_awake & (pack.idle_steps >= _patience(scene))
    if bits(is_tired):
        halt(pack, is_tired)
