"""Putting a robot at a start, and settling what becomes of things that are in its way."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evobot.engine.height_map import highest_within
from evobot.errors import warn
from evobot.robot.assembly import solids_of
from evobot.robot.body import Body
from evobot.robot.geometry import UNROTATED, Array, Frame, Solids, Z, composed, rotation, turned
from evobot.worlds.modular.scenery import height_map
from evobot.worlds.modular.settings import LIGHT_RADIUS, Light, ModularSettings, Obstacle, Start

Flags = NDArray[np.bool_]

DROP = 0.002
"""The robot starts this far above what it will stand on."""

MAX_STEP_UP = 0.05
"""Anything higher that a limb touches is a wall. Raised onto one, a robot could leave its pen."""

_PRECISION = 1e-5


@dataclass(frozen=True, eq=False)
class Placement:
    """How a trial begins.

    Attributes:
        frames: Each robot's root.
        obstacles: Those that are left.
        lights: Those that are left.
        blocked: Whether something is in a robot's way, so that the trial must fail.
        removed: The names of what is not left, such as "obstacle 2", counting from 1.
        target: The X and Y of the place to reach, if there is one.
    """

    frames: tuple[Frame, ...]
    obstacles: tuple[Obstacle, ...]
    lights: tuple[Light, ...]
    blocked: bool
    removed: tuple[str, ...] = ()
    target: tuple[float, float] | None = None

    @property
    def frame(self) -> Frame:
        return self.frames[0]


def place(body: Body, world: ModularSettings, *starts: Start) -> Placement:
    """Stand a robot at each start, under the world's `on_overlap`. Warns of each removal."""
    placement = _place(body, world, *starts)
    for name in placement.removed:
        warn(f"{name} is removed from each trial in which it is in a robot's way at the start")
    return placement


@functools.lru_cache(maxsize=256)
def outline(body: Body, heading: float) -> tuple[Array, Array]:
    """The low and the high corner of the box around a body, from its root."""
    return solids_of(body)[0].bounds(_facing(heading))


@functools.lru_cache(maxsize=64)
def _facing(heading: float) -> Array:
    return rotation(Z, heading)


@functools.lru_cache(maxsize=64)
def _place(body: Body, world: ModularSettings, *starts: Start) -> Placement:
    frames = tuple(_on_the_ground(body, world, start) for start in starts)
    obstacles, lights = world.obstacles, world.lights
    if not (obstacles or lights):
        return Placement(frames, (), (), blocked=False)
    around = (_Surroundings(body, world, *pair) for pair in zip(frames, starts, strict=True))
    frames, in_each_way = zip(*(_stand(near, world) for near in around), strict=True)
    in_the_way = np.any(in_each_way, axis=0)
    if world.on_overlap != "remove" or not in_the_way.any():
        return Placement(frames, obstacles, lights, blocked=bool(in_the_way.any()))
    names = [f"obstacle {n + 1}" for n in range(len(obstacles))]
    names += [f"light {n + 1}" for n in range(len(lights))]
    return Placement(
        frames,
        tuple(itertools.compress(obstacles, ~in_the_way)),
        tuple(itertools.compress(lights, ~in_the_way[len(obstacles) :])),
        blocked=False,
        removed=tuple(itertools.compress(names, in_the_way)),
    )


def _stand(near: "_Surroundings", world: ModularSettings) -> tuple[Frame, Flags]:
    """The root's frame, and whether each obstacle, then each light, is still in its way."""
    origin, axes = near.frame
    in_the_way = near.touched(lift=0.0)
    if world.on_overlap in ("remove", "fail") or not in_the_way.any():
        return near.frame, in_the_way
    if world.on_overlap == "elevate" and world.overlap_test == "bounding-boxes":
        height = near.highs[in_the_way, 2].max() + DROP - near.bottom  # Only once, as in RoboGen.
        return Frame(np.append(origin[:2], height), axes), np.zeros_like(in_the_way)
    lift = 0.0
    while lifts := near.lifts_over(in_the_way, lift):
        lift = max(lifts) + DROP
        in_the_way = near.touched(lift)
    return Frame(origin + lift * Z, axes), in_the_way


def ground_level(world: ModularSettings, point: tuple[float, float]) -> float:
    """The height of the terrain at an X and Y."""
    ground, there = height_map(world.terrain), np.array([point])
    if ground is None:
        return 0.0
    return max(float(highest_within(ground, there, there)[0]), float(ground["lowest"]))


def _on_the_ground(body: Body, world: ModularSettings, start: Start) -> Frame:
    height = _standing_height(body, world, start) + DROP
    return Frame(np.array([*start.position, height]), _facing(start.heading))


def _standing_height(body: Body, world: ModularSettings, start: Start) -> float:
    """Of the root, when some shape just touches the ground."""
    ground = height_map(world.terrain)
    if ground is None:
        low, _ = outline(body, start.heading)
        return float(-low[2])
    lows, highs = solids_of(body)[0].extents(_facing(start.heading))
    beneath = highest_within(ground, lows[:, :2] + start.position, highs[:, :2] + start.position)
    return float((np.maximum(beneath, float(ground["lowest"])) - lows[:, 2]).max())


class _Surroundings:
    """A robot on the ground at a start, among things: the obstacles, and then the lights."""

    def __init__(self, body: Body, world: ModularSettings, frame: Frame, start: Start) -> None:
        low, high = outline(body, start.heading)
        self._body, self._world, self.frame, self.bottom = body, world, frame, low[2]
        self._low, self._high = low + frame.position, high + frame.position
        self.lows, self.highs = _bounding_boxes(world)

    def touched(self, lift: float) -> Flags:
        """Whether each thing is in the way of the robot, if that is raised by `lift` metres."""
        low, high = self._low + lift * Z, self._high + lift * Z
        touched: Flags = np.all((self.lows <= high) & (low <= self.highs), axis=1)
        if self._world.overlap_test == "shapes":
            touched[touched] = [self._touches(int(n), lift) for n in np.flatnonzero(touched)]
        return touched

    def lifts_over(self, things: Flags, lift: float) -> list[float]:
        """The lift that clears each of these things, leaving out walls that it may not be on."""
        lifts = {thing: self._lift_over(thing, lift) for thing in np.flatnonzero(things).tolist()}
        return [
            needed
            for thing, needed in lifts.items()
            if needed - lift <= MAX_STEP_UP or not self._is_off_limits(thing)
        ]

    def _lift_over(self, thing: int, lift: float) -> float:
        clear = float(self.highs[thing, 2] - self._low[2])
        while self._world.overlap_test == "shapes" and clear - lift > _PRECISION:
            middle = (lift + clear) / 2
            lift, clear = (middle, clear) if self._touches(thing, middle) else (lift, middle)
        return clear

    def _is_off_limits(self, thing: int) -> bool:
        """An obstacle at the very start is a platform, however high, and a light pens nobody in."""
        obstacles = self._world.obstacles
        if self._world.on_overlap == "elevate" or thing >= len(obstacles):
            return False
        box = Solids.of([obstacles[thing].shape])
        reach = 2 * max(abs(self.lows[thing, 2]), abs(self.highs[thing, 2]))
        plumb_line = Frame(self.frame.position * (1, 1, 0), UNROTATED), np.array([0, 0, reach])
        return not _boxes_meet(box, *plumb_line).any()

    def _touches(self, thing: int, lift: float) -> bool:
        obstacles, lights = self._world.obstacles, self._world.lights
        if thing < len(obstacles):
            (centre, axes), size, *_ = obstacles[thing].shape
            return bool(_boxes_meet(self._boxes, Frame(centre - lift * Z, axes), size).any())
        centre = lights[thing - len(obstacles)].position - lift * Z
        return bool((_distances(self._boxes, centre) <= LIGHT_RADIUS).any())

    @functools.cached_property
    def _boxes(self) -> Solids:
        """The robot's shapes, where they stand."""
        (centres, axes, sizes, kinds), _ = solids_of(self._body)[0].as_boxes()
        position, turn = self.frame
        return Solids(position + turned(turn, centres), composed(turn, axes), sizes, kinds)


def _boxes_meet(boxes: Solids, frame: Frame, size: Array) -> Flags:
    """Whether each of some boxes meets another box, by the separating axis theorem."""
    edges = boxes.axes.mT @ frame.axes  # Rows are each box's axes, in the frame of the other.
    offsets = (boxes.centres - frame.position) @ frame.axes
    across_edges = np.cross(edges[:, :, None], UNROTATED).reshape(-1, 9, 3)
    lines = np.concatenate([edges, np.broadcast_to(UNROTATED, edges.shape), across_edges], axis=1)
    reach = np.abs(lines) @ size + (np.abs(lines @ edges.mT) * boxes.sizes[:, None]).sum(axis=2)
    apart = np.abs((lines * offsets[:, None]).sum(axis=2))
    meet: Flags = np.all(apart <= reach / 2 + 1e-12, axis=1)  # Parallel edges separate nothing.
    return meet


def _distances(boxes: Solids, point: Array) -> Array:
    local = ((point - boxes.centres)[:, None] @ boxes.axes)[:, 0]
    distances: Array = np.linalg.norm(np.maximum(np.abs(local) - boxes.sizes / 2, 0), axis=1)
    return distances


@functools.lru_cache(maxsize=4)
def _bounding_boxes(world: ModularSettings) -> tuple[Array, Array]:
    """The low and high corners of the boxes around all obstacles, then all lights."""
    lights = np.array([light.position for light in world.lights]).reshape(-1, 3)
    lows, highs = Solids.of([obstacle.shape for obstacle in world.obstacles]).extents()
    return np.vstack([lows, lights - LIGHT_RADIUS]), np.vstack([highs, lights + LIGHT_RADIUS])
