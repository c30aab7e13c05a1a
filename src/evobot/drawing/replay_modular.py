"""Replays of modular robots, made by going through a trial or a stretch of life again."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from evobot.drawing import meshes
from evobot.drawing.cad.meshes import body_meshes
from evobot.drawing.raster import Colour, Mesh, mesh_of
from evobot.drawing.replay import (
    FAULT,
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
from evobot.robot.assembly import assemble
from evobot.robot.body import Body
from evobot.robot.catalogue import MM, SENSING_POINT, Sensor
from evobot.robot.geometry import Array, X, Z
from evobot.robot.robot import Robot, sensor_kinds
from evobot.score import TrialScore
from evobot.worlds.modular.episode import Episode
from evobot.worlds.modular.placement import ground_level
from evobot.worlds.modular.replay import replay
from evobot.worlds.modular.sensors.infrared import INFRARED_RANGE
from evobot.worlds.modular.settings import LIGHT_RADIUS, Fault, ModularSettings, Obstacle
from evobot.worlds.modular.simulation import Entry, ModularSimulation, episode_of
from evobot.worlds.modular.snapshot import Snapshots
from evobot.worlds.modular.terrain import Terrain, relief_of
from evobot.worlds.modular.world import ModularWorld

STRETCH_SECONDS = 20
MAX_DETAILED_PARTS = 100
"""A body with more is drawn as its collision shapes."""

_SHAPE: Colour = (0, 158, 115)
_SKIN = 0.0006
"""Collision shapes are drawn this much larger, or they would flicker through the models."""
_TARGET: Colour = (204, 121, 167)
_TARGET_HEIGHT = 0.15
_GROUND_MARGIN = 3.0
_LIGHT_RAY = 0.1
"""The length of a light sensor's ray at a reading of 1."""
_ROOM, _ROOM_FOR_SCENERY = 0.04, 0.2
"""How much is in view around the robot."""
_CAMERA_STEADINESS = 0.3
"""The seconds over which a following camera smooths the robot's motion."""

_SENSOR_TITLES = {
    Sensor.LIGHT: "Light sensors (0 to 1)",
    Sensor.INFRARED: "Infrared sensors (0 to 1)",
    Sensor.TOUCH: "Touch sensors (0 or 1)",
    Sensor.JOINT_ANGLES: "Joint angles (1 is 45°)",
    Sensor.TARGET: "Bearing of the target (−1 to 1)",
}
_IMU_TITLES = "Accelerometer (m/s²)", "Gyroscope (rad/s)"

_FRAME_RATE = 50
_SPEED_SECONDS = 2.0
"""Speed is taken over so long, to see past the sway of a gait."""
_COVER_SKIN = 5 * MM
"""The shell that marks a broken part is this much larger than the part."""


def trial_replay(
    world: ModularWorld, scored: ScoredRobot, trial: int, caption: tuple[str, ...]
) -> Replay:
    if not scored.is_rewarded:
        episode = episode_of(scored.robot, world.settings, trial, scored.seed)
        return filmed_trial(episode, scored.score.trials[trial], caption)
    alone = world.fresh_lives([Entry(scored.robot, trial, scored.seed)])
    return _filmed_life(alone, world.validation_steps, alone.advance, caption)


def still_of(episode: Episode) -> Replay:
    """One frame, of a robot as it is now."""
    recorder = _Recorder([episode])
    recorder.shoot()
    return recorder.replay(np.zeros(1), ())


def stretch_steps(world: ModularSettings) -> int:
    return max(round(STRETCH_SECONDS / world.control_step), 1)


def stretch_replay(
    world: ModularSettings, driver: Any, first: int, last: int, caption: tuple[str, ...]
) -> Replay:
    """The whole group, evolving as it did, with its speed and its faults."""
    life, end = driver.simulation, last * world.control_step
    struck = (fault for fault in world.faults if fault.striking_step(world.control_step) < last)
    faults = sorted(struck, key=lambda fault: fault.time)
    caption += (f"From {driver.step * world.control_step:,.9g} to {end:,.9g} s",)
    caption += timetable_lines(faults)
    film = _filmed_life(life, last - driver.step, driver.advance, caption).ending_at(end)
    robot = life.episodes[0].robot
    marks = tuple(FaultMark(fault.time, tuple(_covers(film, robot, fault))) for fault in faults)
    return replace(film, faults=marks, charts=(_speeds(film), *film.charts))


def _speeds(film: Replay) -> Chart:
    """Over the ground, from where each robot's core was a little earlier."""
    times, places = film.times, film.trails.paths[..., :2]
    span = min(_SPEED_SECONDS, film.duration / 2)
    earlier = np.searchsorted(times, times - span + 1e-9, "right") - 1
    rows, speeds = earlier >= 0, np.full(places.shape[:2], np.nan)
    distances = np.linalg.norm(places[rows] - places[earlier[rows]], axis=-1)
    speeds[rows] = distances / (times[rows] - times[earlier[rows]])[:, np.newaxis]
    names = tuple(f"robot {number}" for number in range(places.shape[1]))
    return Chart("Speed (m/s)", names if len(names) > 1 else ("speed",), speeds, is_paged=False)


def _covers(film: Replay, robot: Robot, fault: Fault) -> Iterator[Group]:
    """Red shells for the parts that the fault strikes, which move with their links."""
    layout = robot.brain.layout
    devices = layout.inputs if fault.kind == "dead-sensor" else layout.outputs
    parts = {devices[number].part for number in fault.victims(robot)}
    victims = np.s_[:] if fault.robot is None else np.s_[fault.robot : fault.robot + 1]
    placed = (part for part in assemble(robot.body) if part.part.id in parts)
    for shape in (shape for part in placed for shape in part.shapes):
        link = film.robot[shape.link]
        shell = meshes.merged([meshes.solid(shape._replace(size=shape.size + _COVER_SKIN), FAULT)])
        yield Group(shell, link.positions[:, victims], link.quaternions[:, victims])


def _filmed_life(
    life: ModularSimulation, steps: int, advance: Callable[[int], object], caption: tuple[str, ...]
) -> Replay:
    """Film the next so many control steps, which `advance` brings about."""
    recorder, first = _Recorder(life.episodes), life.steps
    chosen = set(filmed_steps(steps, affordable_stride(steps, recorder.poses_a_frame)))

    def shoot() -> None:
        if life.steps - first in chosen:
            recorder.shoot()

    shoot()
    life.onlooker = shoot
    advance(steps)
    times = np.array(sorted(chosen)) * life.episodes[0].world.control_step
    return recorder.replay(times, caption)


def filmed_trial(
    episode: Episode, trial: TrialScore, caption: tuple[str, ...], stride: int | None = None
) -> Replay:
    """Film a scored trial.

    Args:
        episode: A new one, of the robot, world, trial and seed that were scored.
        trial: The outcome, which says when the task stopped and what it did to the lights.
        caption: What to say of it.
        stride: The steps between frames; by default, few enough to look smooth.
    """
    recorder = _Recorder([episode])
    time_step = episode.world.time_step
    steps = round(trial.time / time_step)
    if stride is None:
        smooth = round(1 / (_FRAME_RATE * time_step))
        stride = max(affordable_stride(steps, recorder.poses_a_frame), smooth)
    chosen = set(filmed_steps(steps, stride))
    for step, _ in enumerate(itertools.chain([None], replay(episode, trial))):
        if step in chosen:
            recorder.shoot()
    return recorder.replay(np.array(sorted(chosen)) * time_step, caption)


class _Film(NamedTuple):
    """A row for each frame. `snapshots` is frames × robots."""

    snapshots: Snapshots
    light_positions: Array
    light_intensities: Array


class _Recorder:
    """Films robots of one body in one world. The rays and charts are those of the first."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self._episodes, placement = episodes, episodes[0].placement
        self._movable = [box for box in placement.obstacles if box.is_movable]
        self._frames: list[tuple[list[np.void], Array, Array]] = []
        links = len(episodes) * len(episodes[0].agent.links)
        self.poses_a_frame = links + len(self._movable) + len(placement.lights)

    def shoot(self) -> None:
        first, snapshots = self._episodes[0], [episode.snapshot() for episode in self._episodes]
        self._frames.append((snapshots, first.light_positions, first.light_intensities))

    def replay(self, times: Array, caption: tuple[str, ...]) -> Replay:
        """Of the frames shot so far, which were at these `times`."""
        film = _Film(*map(np.array, zip(*self._frames, strict=True)))
        first, own = self._episodes[0], film.snapshots[:, 0]
        robot, world, placement = first.robot, first.world, first.placement
        parts = film.snapshots["parts"]["position"].reshape(len(own), -1, 3)
        roots = parts[:, :: len(robot.parts)]
        fixed = (box for box in placement.obstacles if not box.is_movable)
        walls = meshes.merged(meshes.solid(box.shape, meshes.OBSTACLE) for box in fixed)
        is_bare = not (
            placement.obstacles or placement.lights or placement.target or relief_of(world.terrain)
        )
        movables = own["obstacles"]
        owner = "Robot 0: " if world.robots > 1 else ""
        return Replay(
            caption=caption,
            times=times,
            scenery=(*ground(world.terrain, roots.reshape(-1, 3)), *walls, *_target(first)),
            level=0.0 if world.terrain.kind == "flat" else None,
            robot=tuple(_links(robot.body, film)),
            movables=(_boxes(self._movable, movables),) if self._movable else (),
            lights=Lights(film.light_positions, film.light_intensities, LIGHT_RADIUS),
            rays=_rays(robot, own),
            trails=Trails(roots),
            charts=tuple(_charts(robot, own, owner)),
            view=_view(parts, times, _ROOM if is_bare else _ROOM_FOR_SCENERY),
        )


def ground(terrain: Terrain, path: Array) -> tuple[Mesh, ...]:
    relief = relief_of(terrain)
    if relief and not relief.periodic:
        return meshes.hills(relief.heights, relief.size)
    if terrain.kind == "empty":
        return ()
    corner = np.divide(terrain.size, 2)
    low = np.minimum(path[:, :2].min(axis=0) - _GROUND_MARGIN, -corner)
    high = np.maximum(path[:, :2].max(axis=0) + _GROUND_MARGIN, corner)
    if relief:
        return meshes.uneven_ground(*relief.patch(low, high))
    return meshes.chequered_ground(low, high)


def _target(episode: Episode) -> tuple[Mesh, ...]:
    """A disc to arrive on, and a post that shows from afar."""
    centre, targets = episode.placement.target, episode.world.targets
    if centre is None or targets is None:
        return ()
    base, width = np.array([*centre, ground_level(episode.world, centre)]), 2 * targets.radius
    disc = meshes.cylinder((width, width, 0.002), _TARGET, base)
    post = meshes.cylinder((0.01, 0.01, _TARGET_HEIGHT), _TARGET, base + _TARGET_HEIGHT / 2 * Z)
    return meshes.merged([disc, post])


def _links(body: Body, film: _Film) -> Iterator[Group]:
    models: defaultdict[int, list[Mesh]] = defaultdict(list)
    shapes: defaultdict[int, list[Mesh]] = defaultdict(list)
    for shape in (shape for part in assemble(body) for shape in part.shapes):
        shapes[shape.link].append(meshes.solid(shape._replace(size=shape.size + _SKIN), _SHAPE))
    if len(body.parts) > MAX_DETAILED_PARTS:
        models = shapes
    else:
        for piece in body_meshes(body):
            models[piece.link].append(mesh_of(piece))
    links = film.snapshots["links"]
    for link in range(links.shape[2]):
        poses = links["position"][:, :, link], links["quaternion"][:, :, link]
        yield Group(meshes.merged(models[link]), *poses, meshes.merged(shapes[link]))


def _boxes(obstacles: list[Obstacle], poses: Snapshots) -> Group:
    sizes = np.array([obstacle.size for obstacle in obstacles])
    return Group(
        (meshes.box(1.0, meshes.MOVABLE),), poses["position"], poses["quaternion"], (), sizes
    )


def _rays(robot: Robot, snapshots: Snapshots) -> Array:
    """An infrared ray ends at what it sees; a light sensor's grows with its reading."""
    rays = []
    wiring = zip(sensor_kinds(robot), robot.brain.layout.inputs, strict=True)
    for sensor, (kind, address) in enumerate(wiring):
        if kind in (Sensor.INFRARED, Sensor.LIGHT):
            pose = snapshots["parts"][:, robot.body.index[address.part]]
            turn = Rotation.from_quat(pose["quaternion"], scalar_first=True)
            reading = snapshots["sensors"]["reading"][:, [sensor]]
            reach = _LIGHT_RAY * reading if kind is Sensor.LIGHT else INFRARED_RANGE * (1 - reading)
            start = pose["position"] + turn.apply(SENSING_POINT)
            rays.append([start, start + reach * turn.apply(X)])
    return np.reshape(rays, (len(rays), 2, len(snapshots), 3)).transpose(2, 0, 1, 3)


def _charts(robot: Robot, snapshots: Snapshots, owner: str) -> Iterator[Chart]:
    """What the brain put out, and what it took in, noise included."""
    snapshots = snapshots[np.arange(len(snapshots)).clip(1, len(snapshots) - 1)]  # 0 is blank.
    if robot.motors:
        commands = snapshots["motors"]["output"]
        yield Chart(f"{owner}Motor commands (0 to 1)", (*robot.motors,), commands)
    columns: defaultdict[str, list[int]] = defaultdict(list)
    wiring = zip(sensor_kinds(robot), robot.brain.layout.inputs, strict=True)
    for sensor, (kind, address) in enumerate(wiring):
        title = _IMU_TITLES[address.number // 3] if kind is Sensor.IMU else _SENSOR_TITLES[kind]
        columns[title].append(sensor)
    labels = robot.sensors
    for title, sensors in columns.items():
        names = tuple(labels[sensor] for sensor in sensors)
        yield Chart(owner + title, names, snapshots["sensors"]["input"][:, sensors])


def _view(parts: Array, times: Array, room: float) -> View:
    """From ahead and to one side of the way that the robot goes, so that its trail shows."""
    middles = (parts.min(axis=1) + parts.max(axis=1)) / 2
    interval = times[1] if len(times) > 1 else _CAMERA_STEADINESS
    targets = gaussian_filter1d(middles, _CAMERA_STEADINESS / interval, axis=0, mode="nearest")
    x, y, _ = middles[-1] - middles[0]
    azimuth, elevation = math.atan2(y, x) - math.radians(65), math.radians(32)
    direction = Rotation.from_euler("yz", [-elevation, azimuth]).apply(X)
    reach = np.linalg.norm(parts - middles[:, np.newaxis], axis=2).max(axis=1)
    return View(targets, direction, float(np.median(reach)) + room)
