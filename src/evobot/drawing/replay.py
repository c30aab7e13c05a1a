"""A replay: all that the browser, a page or a video shows of a trial, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evobot.drawing.raster import Colour, Mesh
from evobot.robot.geometry import Array
from evobot.score import Score
from evobot.worlds.arena.settings import ArenaEvent
from evobot.worlds.modular.settings import Fault
from evobot.worlds.simulation import RewardFunction
from evobot.worlds.world_set import WorldSet

MAX_FRAMES = 3000
MAX_POSES = 300_000
"""Over all frames. With `MAX_FRAMES`, it bounds the memory of a replay and the size of its page."""

TRAIL: Colour = (0, 80, 150)
RAY: Colour = (213, 94, 0)
FAULT: Colour = (225, 15, 35)

_LIT, _UNLIT = np.array([255, 214, 0]), np.array([90, 90, 90])
_TRAIL_SEGMENTS = 450


class Group(NamedTuple):
    """Meshes that move as one, in any number of copies.

    Attributes:
        meshes: What a copy looks like, in its own frame.
        positions: Frames × copies × 3.
        quaternions: Frames × copies × (w, x, y, z).
        shapes: What a copy collides as, if that is not how it looks.
        scales: Copies × 3, if they differ in size.
    """

    meshes: tuple[Mesh, ...]
    positions: Array
    quaternions: Array
    shapes: tuple[Mesh, ...] = ()
    scales: Array | None = None


class Lights(NamedTuple):
    """Spheres. `positions` is frames × lights × 3, and `intensities` frames × lights."""

    positions: Array
    intensities: Array
    radius: float

    def colours(self, frame: int) -> Array:
        """From grey for a light that is off, to yellow at an intensity of 1."""
        lit = np.sqrt(self.intensities[frame].clip(0, 1))
        return np.asarray(_UNLIT + np.outer(lit, _LIT - _UNLIT))


class Trails(NamedTuple):
    """`paths` is frames × robots × 3. A trail reaches `memory` frames back."""

    paths: Array
    memory: int = MAX_FRAMES

    def segments(self, frame: int) -> Array:
        """Segments × 2 × 3. Corners fall on fixed frames, so that a trail does not shimmer."""
        stride = math.ceil(min(self.memory, len(self.paths)) / _TRAIL_SEGMENTS)
        first = max(frame - self.memory, 0) // stride * stride
        corners = self.paths[[*range(first, max(frame, 1), stride), frame]]
        return np.stack([corners[:-1], corners[1:]], axis=2).reshape(-1, 2, 3)


class Chart(NamedTuple):
    """Traces in one unit.

    Attributes:
        title: With the unit.
        names: Of the traces.
        values: Frames × traces. NaN is no value, such as a failed motor's command.
        is_paged: Whether it changes so fast that it is best seen a few seconds at a time.
    """

    title: str
    names: tuple[str, ...]
    values: Array
    is_paged: bool = True


class FaultMark(NamedTuple):
    """When a fault or an event strikes, and the `covers` that show what is broken from then on."""

    time: float
    covers: tuple[Group, ...]

    def has_struck(self, time: float) -> bool:
        return bool(time >= self.time - 1e-9)


class View(NamedTuple):
    """How to watch.

    Attributes:
        targets: Frames × 3: where a following camera looks.
        direction: From the target towards the camera, of length 1.
        radius: Of the sphere around the target that should be in sight.
        overview: Where to look instead, unless asked to follow.
    """

    targets: Array
    direction: Array
    radius: float
    overview: Array | None = None

    def target(self, frame: int) -> Array:
        """Where to look by default."""
        return np.asarray(self.targets[frame]) if self.overview is None else self.overview

    def offset(self, field_of_view: float) -> Array:
        """From the target to a camera with this vertical field of view, in degrees."""
        return self.direction * self.radius / math.sin(math.radians(field_of_view / 2))


@dataclass(frozen=True, eq=False)
class Replay:
    """In metres and seconds, with Z up.

    Attributes:
        caption: Lines of plain text that say what this is.
        times: Of each frame, since the trial or the life began. They are even, but for the last.
        scenery: What never moves.
        level: The height of the ground, if it is flat.
        robot: The links of a modular robot, the root's first; or all the robots of an arena.
        movables: What the robot can push about.
        lights: What its light sensors see.
        rays: Frames × rays × 2 × 3, from each sensor to as far as it sees.
        trails: Where the robots have been.
        charts: Of sensors and motors.
        view: How to watch.
        faults: The faults and events that have struck by its end.
    """

    caption: tuple[str, ...]
    times: Array
    scenery: tuple[Mesh, ...]
    level: float | None
    robot: tuple[Group, ...]
    movables: tuple[Group, ...]
    lights: Lights
    rays: Array
    trails: Trails
    charts: tuple[Chart, ...]
    view: View
    faults: tuple[FaultMark, ...] = ()

    @property
    def start(self) -> float:
        return float(self.times[0])

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @property
    def duration(self) -> float:
        return self.end - self.start

    def ending_at(self, time: float) -> "Replay":
        return replace(self, times=self.times + (time - self.end))

    def frame_at(self, time: float) -> int:
        """The last frame that is due by then."""
        return max(int(np.searchsorted(self.times, time + 1e-9, "right")) - 1, 0)


def timetable_lines(past: Sequence[Fault | ArenaEvent]) -> tuple[str, ...]:
    """For a caption: the last few things that have happened."""
    return tuple(f"At {one.time:g} s, {one}" for one in past[-3:])


def filmed_steps(steps: int, stride: int) -> list[int]:
    """Every so many steps from 0, and the last."""
    return [*range(0, steps, stride), steps]


def affordable_stride(steps: int, poses_a_frame: int) -> int:
    """The fewest steps between frames that keep a replay within its bounds."""
    frames = min(MAX_FRAMES, MAX_POSES // poses_a_frame)
    return max(math.ceil(steps / max(frames - 1, 1)), 1)


class ScoredRobot(NamedTuple):
    """All that it takes to film a robot's trials again. None of a user's task is needed.

    Attributes:
        robot: Who was tried.
        worlds: Where.
        seed: Of the noise.
        score: How each trial went.
        is_rewarded: Whether they were fresh trials under a reward, and not those of a `Task`.
        unit: The fitness's.
        reward: That reward, if it is to be charted.
    """

    robot: Any
    worlds: WorldSet
    seed: int
    score: Score
    is_rewarded: bool
    unit: str
    reward: RewardFunction | None = None
