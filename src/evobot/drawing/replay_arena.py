"""Replays in the arena: a controller's fresh trial, and a stretch of an on-line run."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.records import Moment
from evobot.drawing import meshes
from evobot.drawing.raster import Colour, Mesh
from evobot.drawing.replay import (
    FAULT,
    MAX_POSES,
    Chart,
    FaultMark,
    Group,
    Lights,
    Replay,
    ScoredRobot,
    Trails,
    View,
    affordable_stride,
    filmed_steps,
    timetable_lines,
)
from evobot.robot.geometry import UNROTATED, Array
from evobot.worlds.arena.arrays import Floats
from evobot.worlds.arena.floor import Floor
from evobot.worlds.arena.readings import Readings
from evobot.worlds.arena.sensors import E_PUCK_CURVE
from evobot.worlds.arena.settings import ArenaEvent, ArenaSettings
from evobot.worlds.arena.simulation import ArenaSimulation
from evobot.worlds.arena.trials import validation_trials
from evobot.worlds.arena.world import ArenaWorld

STRETCH_STEPS = 600
MAX_DRAWN_ROBOTS = 2000

_MAX_TRACKED_ROBOTS = 10
"""Only so many have trails and rays."""
_GROUP_TRAIL_FRAMES = 80
_FLIGHT_STEPS = 12
"""For so long a genome is seen on its way from one robot to another."""
_MAX_CELLS_A_SIDE = 256

_HEIGHT = 0.5
"""Of robots and walls, in robots' diameters. The arena itself is flat."""
_FLOOR: Colour = (248, 248, 246)
_SHELL: Colour = (86, 180, 233)
_CHARTED_SHELL: Colour = (204, 121, 167)
_STRIPE: Colour = (45, 45, 45)
_ITEM: Colour = (0, 158, 115)
_ENERGY: Colour = (230, 159, 0)
_GENOME: Colour = (120, 40, 170)
_LANDMARK: Colour = (213, 94, 0)
_DIRECTION = np.array([0.0, -0.45, 1.0]) / math.hypot(0.45, 1.0)


class Stretch(NamedTuple):
    """Some steps of a run in the arena.

    Attributes:
        places: (Steps + 1) × robots × (x, y, heading in degrees), from before the first step.
        readings: Of the first few robots.
        rewards: Steps × those robots, if they are known.
        items: (Steps + 1) × items × (x, y); NaN for one that is away.
        energy: (Steps + 1) × robots.
        arenas: For each row of `places`, the arena as events had left it.
        transfers: Rows of a step, a robot that sent genes, and one that then began to use them.
    """

    places: Floats
    readings: Readings
    rewards: Floats | None
    items: Floats
    energy: Floats
    arenas: list[ArenaSettings]
    transfers: list[tuple[int, int, int]]


def watched(driver: Any, first: int, last: int, tracked: int = 0) -> Stretch:
    """Drive on to step `last`, keeping what happens from `first` on, and some robots' readings."""
    early = first - driver.step
    moments = driver.watch(last - driver.step)
    for _ in itertools.islice(moments, early):
        pass
    moments = itertools.islice(moments, last - first)
    return _recorded(driver.simulation, moments, slice(MAX_DRAWN_ROBOTS), slice(tracked))


def _recorded(
    simulation: ArenaSimulation, moments: Iterable[Moment], drawn: slice, tracked: slice
) -> Stretch:
    def snapshot() -> tuple[Floats, Floats, Floats]:
        items = simulation.items[drawn][0, :MAX_DRAWN_ROBOTS]
        return simulation.places[drawn].copy(), items.copy(), simulation.energy[drawn].copy()

    snapshots, arenas, transfers = [snapshot()], [simulation.arena], []
    nothing = *simulation.advance(0), np.empty((0, simulation.robots), "f4")
    kept = [[values[:, tracked] for values in nothing]]
    for step, (readings, rewards, births) in enumerate(moments, start=1):
        snapshots.append(snapshot())
        arenas.append(simulation.arena)
        kept.append([values[:, tracked].copy() for values in (*readings, rewards)])
        pairs = births[["sender", "robot"]].tolist()
        transfers += [
            (step, a, b) for a, b in pairs if a != b and 0 <= min(a, b) <= max(a, b) < drawn.stop
        ]
    places, items, energy = map(np.array, zip(*snapshots, strict=True))
    *columns, rewards = map(np.concatenate, zip(*kept, strict=True))
    return Stretch(places, Readings(*columns), rewards, items, energy, arenas, transfers)


def trial_replay(
    world: ArenaWorld, scored: ScoredRobot, start: int, caption: tuple[str, ...]
) -> Replay:
    arena, controller = world.settings, scored.robot
    simulation = validation_trials(arena, [controller], [scored.seed])
    reward, own = scored.reward and scored.reward.fresh(), slice(start, start + 1)
    steps = (simulation.advance(1) for _ in range(world.validation_steps))
    moments = (Moment(one, reward(one) if reward else one.translation) for one in steps)
    stretch = _recorded(simulation, moments, own, own)
    return _replay(stretch if reward else stretch._replace(rewards=None), caption)


def still_of(simulation: ArenaSimulation, robot: int) -> Replay:
    """One frame, of a lone robot as it is now. Its charts are blank."""
    own = slice(robot, robot + 1)
    stretch = _recorded(simulation, (), own, own)
    blank = Readings._make(np.zeros((1, *one.shape[1:]), np.float32) for one in stretch.readings)
    return _replay(stretch._replace(readings=blank, rewards=None), ())


def stretch_steps(arena: ArenaSettings) -> int:
    return min(STRETCH_STEPS, MAX_POSES // _poses_a_frame(arena, arena.robots) - 1)


def _poses_a_frame(arena: ArenaSettings, robots: int) -> int:
    """Those of the robots, their batteries and the items."""
    items = max(phase.items.count if phase.items else 0 for phase in arena.phases)
    return (1 + bool(arena.energy)) * min(robots, MAX_DRAWN_ROBOTS) + min(items, MAX_DRAWN_ROBOTS)


def stretch_replay(
    arena: ArenaSettings, driver: Any, first: int, last: int, caption: tuple[str, ...]
) -> Replay:
    """The whole group, evolving as it did."""
    drawn = min(arena.robots, MAX_DRAWN_ROBOTS)
    stretch = watched(driver, first, last, min(drawn, _MAX_TRACKED_ROBOTS))
    count = f"{drawn:,} of {arena.robots:,}" if drawn < arena.robots else f"{drawn:,}"
    span = f"from {first * arena.control_step:,.9g} to {last * arena.control_step:,.9g} s"
    summary = f"{count} {'robots' if drawn > 1 else 'robot'}, {span}"
    past = [event for event in arena.timetable if arena.steps_in(event.time) < last]
    film = _replay(stretch, (*caption, summary, *timetable_lines(past)))
    pucks = film.robot[: min(drawn, 2)]
    marks = _event_marks(arena, past, np.concatenate([one.positions for one in pucks], axis=1))
    return replace(film.ending_at(last * arena.control_step), faults=tuple(marks))


def _event_marks(
    arena: ArenaSettings, events: list[ArenaEvent], positions: Array
) -> Iterator[FaultMark]:
    """A robot stands on a red disc from its first fault on."""
    size = arena.diameter * np.array([1.4, 1.4, _HEIGHT / 2])
    disc, sound = meshes.cylinder(size, FAULT), set(range(positions.shape[1]))
    for event in events:
        struck = sorted(n for n in sound if event.is_fault and event.robot in (None, n))
        sound.difference_update(struck)
        yield FaultMark(event.time, (_upright(disc, positions[:, struck]),) if struck else ())


def _key(stretch: Stretch) -> Iterator[str]:
    arena = stretch.arenas[0]
    things = {
        "green: items": arena.items,
        "orange posts: energy": arena.energy,
        "purple: genes sent": stretch.transfers,
        "red: landmarks": arena.landmarks,
    }
    if shown := [meaning for meaning, present in things.items() if present]:
        yield "; ".join(shown).capitalize()


def _replay(stretch: Stretch, caption: tuple[str, ...]) -> Replay:
    places, arena = stretch.places, stretch.arenas[0]
    steps, robots = len(places) - 1, places.shape[1]
    poses = _poses_a_frame(arena, robots) + len(arena.lights)
    chosen = filmed_steps(steps, affordable_stride(steps, poses))
    arenas = [stretch.arenas[step] for step in chosen]
    # Sensors are read as a step begins, so the last frame has to share its predecessor's.
    rows = [*chosen[:-1], steps - 1]
    readings = Readings(*(values[rows] for values in stretch.readings))
    rewards = None if stretch.rewards is None else stretch.rewards[rows]
    x, y, degrees = np.moveaxis(places[chosen].astype(float), -1, 0)
    positions, headings = np.stack([x, y, np.zeros_like(x)], axis=-1), np.radians(degrees)
    tracked = positions[:, :_MAX_TRACKED_ROBOTS]
    paths = tracked + np.array([0, 0, 0.04 * arena.diameter])
    floor = arena.floor
    middle = np.array([floor.width, floor.height, 0]) / 2
    radius = max(0.56 * floor.height, 0.45 * floor.width)
    return Replay(
        caption=(*caption, *_key(stretch)),
        times=np.array(chosen) * arena.control_step,
        scenery=tuple(_scenery(arenas)),
        level=0.0,
        robot=(
            *_robots(arena.diameter, positions, headings),
            *_batteries(arena, positions, stretch.energy[chosen]),
            *_genomes(arena, positions, chosen, stretch.transfers),
        ),
        movables=(*_items(arena, stretch.items[chosen]), *_changing_walls(arenas)),
        lights=_lights(arenas),
        rays=_rays(arena, tracked, headings[:, :_MAX_TRACKED_ROBOTS], readings.proximity),
        trails=Trails(paths, _GROUP_TRAIL_FRAMES) if robots > 1 else Trails(paths),
        charts=tuple(_charts(arena, readings, rewards)),
        view=View(positions[:, 0], _DIRECTION, radius, overview=middle),
    )


def _scenery(arenas: list[ArenaSettings]) -> Iterator[Mesh]:
    """The floor is thick, since things that are away are hidden inside it."""
    arena, floor, height = arenas[0], arenas[0].floor, _HEIGHT * arenas[0].diameter
    slab = np.array([floor.width, floor.height, 1.2 * height])
    yield meshes.box(slab, _FLOOR, slab * [0.5, 0.5, -0.5])._replace(casts_shadow=False)
    if len({one.map for one in arenas}) == 1:
        yield _walls(floor, height)
    for x, y in arena.landmarks:
        yield meshes.sphere(arena.diameter, _LANDMARK, [x, y, 2 * arena.diameter])


def _changing_walls(arenas: list[ArenaSettings]) -> Iterator[Group]:
    maps, height = {one.map: one for one in arenas}, _HEIGHT * arenas[0].diameter
    for drawn, arena in maps.items() if len(maps) > 1 else ():
        positions = np.array([[[0, 0, 0 if one.map == drawn else -1.1 * height]] for one in arenas])
        yield _upright(_walls(arena.floor, height), positions.astype(float))


def _items(arena: ArenaSettings, places: Floats) -> Iterator[Group]:
    if arena.items and places.size:
        height, across = _HEIGHT * arena.diameter / 2, 2 * arena.items.radius
        disc = meshes.cylinder([across, across, height], _ITEM, [0, 0, height / 2])
        positions = np.dstack([places, np.zeros(places.shape[:2])])
        positions[np.isnan(places[..., 0])] = arena.width / 2, arena.floor.height / 2, -2 * height
        yield _upright(disc, positions)


def _batteries(arena: ArenaSettings, positions: Array, energy: Floats) -> Iterator[Group]:
    """A post on each robot, which sinks into it as its energy falls."""
    if arena.energy:
        width, length = 0.4 * arena.diameter, 2 * _HEIGHT * arena.diameter
        post = meshes.box([width, width, length], _ENERGY, [0, 0, -0.01 * length])
        yield _upright(post, positions + energy[..., np.newaxis] * [0, 0, length])


def _genomes(
    arena: ArenaSettings, positions: Array, steps: list[int], transfers: list[tuple[int, int, int]]
) -> Iterator[Group]:
    """A disc for each robot that takes genes. It flies from the sender, and then hides below."""
    takers = sorted({robot for _, _, robot in transfers})
    discs = positions[:, takers] - [0, 0, 0.6 * _HEIGHT * arena.diameter]
    for step, sender, robot in transfers:
        shares = (np.array(steps) - step) / _FLIGHT_STEPS
        frames = np.flatnonzero((shares >= 0) & (shares <= 1))
        start, end = positions[frames, sender], positions[frames, robot]
        way = start + shares[frames, np.newaxis] * (end - start)
        discs[frames, takers.index(robot)] = way + np.array([0, 0, 1.2 * arena.diameter])
    if takers:
        size = np.array([1.2, 1.2, _HEIGHT]) * arena.diameter
        yield _upright(meshes.cylinder(size, _GENOME), discs)


def _upright(mesh: Mesh, positions: Array) -> Group:
    return Group((mesh,), positions, np.tile([1.0, 0, 0, 0], (*positions.shape[:2], 1)))


def _walls(floor: Floor, height: float) -> Mesh:
    """A box for each run of wall along a row. A fine map is coarsened."""
    merge = math.ceil(max(floor.solid.shape) / _MAX_CELLS_A_SIDE)
    solid = floor.solid
    for axis in (0, 1):
        solid = np.logical_or.reduceat(solid, range(0, solid.shape[axis], merge), axis)
    rows, edges = np.nonzero(np.diff(solid, prepend=False, append=False))
    cell = merge * floor.cell_size
    lows = np.column_stack([edges[::2] * cell, rows[::2] * cell, np.zeros(len(rows) // 2)])
    highs = np.column_stack([edges[1::2] * cell, (rows[::2] + 1) * cell, lows[:, 2] + height])
    sizes = (highs - lows)[:, np.newaxis] * UNROTATED
    return meshes.copies(meshes.box(1.0, meshes.OBSTACLE), (lows + highs) / 2, sizes)


def _robots(diameter: float, positions: Array, headings: Array) -> Iterator[Group]:
    """The first robot, whose traces are charted, has a colour of its own."""
    zeros = np.zeros_like(headings)
    turns = np.stack([np.cos(headings / 2), zeros, zeros, np.sin(headings / 2)], axis=-1)
    yield Group(_puck(diameter, _CHARTED_SHELL), positions[:, :1], turns[:, :1])
    if positions.shape[1] > 1:
        yield Group(_puck(diameter, _SHELL), positions[:, 1:], turns[:, 1:])


def _puck(diameter: float, colour: Colour) -> tuple[Mesh, ...]:
    """A disc, with a stripe that points ahead."""
    shell = meshes.cylinder([1, 1, _HEIGHT], colour, [0, 0, _HEIGHT / 2])
    stripe = meshes.box([0.46, 0.13, 0.04], _STRIPE, [0.23, 0, _HEIGHT])
    return tuple(mesh._replace(vertices=diameter * mesh.vertices) for mesh in (shell, stripe))


def _lights(arenas: list[ArenaSettings]) -> Lights:
    """Every light that there ever is. They hang above the robots, which they do not obstruct."""
    every = list(dict.fromkeys(at for one in arenas for at in one.lights))
    diameter = arenas[0].diameter
    positions = np.reshape([(x, y, diameter) for x, y in every], (-1, 3))
    lit = np.array([[light in one.lights for light in every] for one in arenas], float)
    return Lights(np.tile(positions, (len(arenas), 1, 1)), lit, diameter / 3)


def _rays(arena: ArenaSettings, positions: Array, headings: Array, proximity: Floats) -> Array:
    bearings = headings[..., np.newaxis] + np.radians(arena.sensor_angles)
    outward = np.stack([np.cos(bearings), np.sin(bearings), np.zeros_like(bearings)], axis=-1)
    centres = positions[:, :, np.newaxis] + np.array([0, 0, _HEIGHT * arena.diameter / 2])
    starts = centres + arena.diameter / 2 * outward
    ends = starts + arena.sensor_range * _gaps(arena, proximity)[..., np.newaxis] * outward
    return np.stack([starts, ends], axis=-2).reshape(len(positions), -1, 2, 3)


def _gaps(arena: ArenaSettings, proximity: Floats) -> NDArray[np.floating]:
    """The distances that readings stand for, as shares of the range."""
    if arena.proximity_curve == "linear":
        return 1 - proximity
    return np.interp(proximity, E_PUCK_CURVE[::-1], np.linspace(1, 0, len(E_PUCK_CURVE)))


def _charts(arena: ArenaSettings, readings: Readings, rewards: Floats | None) -> Iterator[Chart]:
    def chart(title: str, names: tuple[str, ...], values: Floats) -> Chart:
        owner = "Pink robot: " if values.shape[1] > 1 else ""
        return Chart(owner + title, names, values[:, 0].astype(float))

    bearings = tuple(f"{angle:g}°" for angle in arena.sensor_angles)
    yield chart("Wheel commands (−1 to 1)", ("left", "right"), readings.commands)
    yield chart("Infrared sensors (0 to 1)", bearings, readings.proximity)
    if readings.light.any():
        yield chart("Light sensors (0 to 1)", bearings, readings.light)
    if readings.items.size:
        yield chart("Item sensors (0 to 1)", bearings, readings.items)
    if arena.energy:
        yield chart("Energy (0 to 1)", ("energy",), readings.energy[..., np.newaxis])
    if rewards is not None:
        yield chart("Reward", ("reward",), rewards[..., np.newaxis])
