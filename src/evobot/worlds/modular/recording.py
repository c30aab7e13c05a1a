"""Scored trials as arrays, made by going through them again without their task."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from evobot.robot.geometry import Array
from evobot.robot.robot import Robot
from evobot.score import LightChange, TrialScore
from evobot.worlds.modular.episode import Episode, run
from evobot.worlds.modular.settings import ModularSettings


class BodyRecording(NamedTuple):
    """One trial of a modular robot. Every array has a row for each frame.

    Units are SI, in the world's frame; quaternions are w, x, y, z. Parts, sensors and motors are
    in the order of the robot's own `parts`, `sensors` and `motors`.

    Attributes:
        times: From the first step of the physics, when the brain first acts, to the trial's end.
        positions: Frames × parts × 3.
        quaternions: Frames × parts × 4.
        sensors: Frames × sensors: what the brain was last given, noise included.
        commands: Frames × motors: what each was last told, nominally from −1 to 1, noise
            included. It is NaN for a motor that has failed.
        motor_angles: Frames × motors.
        motor_speeds: Frames × motors.
        motor_torques: Frames × motors.
        contacts: Frames × parts: at how many points each touches anything but its own robot.
        contact_forces: Frames × parts: how hard it presses at those points, in all.
        obstacle_positions: Frames × movable obstacles × 3.
        obstacle_quaternions: Frames × movable obstacles × 4.
        light_positions: Frames × lights × 3.
    """

    times: Array
    positions: Array
    quaternions: Array
    sensors: Array
    commands: Array
    motor_angles: Array
    motor_speeds: Array
    motor_torques: Array
    contacts: Array
    contact_forces: Array
    obstacle_positions: Array
    obstacle_quaternions: Array
    light_positions: Array

    def __repr__(self) -> str:
        return f"<BodyRecording: {len(self.times)} frames of {', '.join(self._fields)}>"


class Course(NamedTuple):
    """How a trial went: for how many ticks, and what its task did to the lights."""

    ticks: int
    light_changes: Sequence[LightChange] = ()

    @classmethod
    def of(cls, trial: TrialScore, world: ModularSettings, is_life: bool) -> Self:
        """A life's time is that of its control steps, which begin after the first tick."""
        return cls(round(trial.time / world.time_step) + is_life, trial.light_changes)


class _Tape:
    """The frames of one episode."""

    def __init__(self, episode: Episode, course: Course, stride: int) -> None:
        self.episode, self._ticks = episode, [*range(1, course.ticks, stride), course.ticks]
        self._snapshots = np.empty(len(self._ticks), episode.snapshot_type)
        self._lights = np.empty((len(self._ticks), *episode.light_positions.shape))
        self._changes, self._frame, self.end = course.light_changes, 0, course.ticks
        self.stops = {*self._ticks, *(change.steps for change in self._changes)}

    def visit(self, tick: int) -> None:
        self.episode.repeat_light_changes(self._changes)
        if tick == self._ticks[self._frame]:
            self._snapshots[self._frame] = self.episode.snapshot()
            self._lights[self._frame] = self.episode.light_positions
            self._frame += 1

    def recording(self) -> BodyRecording:
        frames = self._snapshots
        parts, motors, obstacles = frames["parts"], frames["motors"], frames["obstacles"]
        return BodyRecording(
            times=(np.array(self._ticks) * self.episode.world.time_step).round(9),
            positions=parts["position"].copy(),
            quaternions=parts["quaternion"].copy(),
            sensors=frames["sensors"]["input"].copy(),
            commands=2 * motors["output"] - 1,
            motor_angles=motors["angle"].copy(),
            motor_speeds=motors["speed"].copy(),
            motor_torques=motors["torque"].copy(),
            contacts=frames["contacts"]["count"].astype(int),
            contact_forces=frames["contacts"]["force"].copy(),
            obstacle_positions=obstacles["position"].copy(),
            obstacle_quaternions=obstacles["quaternion"].copy(),
            light_positions=self._lights,
        )


def recordings_of(
    episodes: Sequence[Episode], courses: Sequence[Course], stride: int
) -> list[BodyRecording]:
    """Take new episodes through their courses together, with a frame every `stride` ticks."""
    tapes = [_Tape(*pair, stride) for pair in zip(episodes, courses, strict=True)]
    now = 0
    for stop in sorted(set().union(*(tape.stops for tape in tapes))):
        rolling = [tape for tape in tapes if stop <= tape.end]
        run([tape.episode for tape in rolling], stop - now)
        for tape in rolling:
            tape.visit(stop)
        now = stop
    return [tape.recording() for tape in tapes]


def frame_size(robot: Robot, world: ModularSettings) -> int:
    """The most bytes that one frame of a `BodyRecording` can take."""
    boxes = sum(obstacle.is_movable for obstacle in world.obstacles)
    own = 9 * len(robot.parts) + len(robot.sensors) + 4 * len(robot.motors)
    return 8 * (1 + own + 7 * boxes + 3 * len(world.lights))
