"""What a policy may observe of a modular robot, by the names that `observations=` takes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.geometry import Array, Motor, matrix_of
from evobot.robot.robot import Robot, motor_kinds
from evobot.worlds.modular.snapshot import Snapshots


@dataclass(frozen=True)
class Present:
    """Copies of one robot, as they are now. Every array has a row for each.

    Attributes:
        snapshots: Of the present.
        travel: How far the core has moved from its start.
        velocities: The core's means over the last control step.
        times: The seconds since the first observation.
        servos: For each motor, whether it is a servo.
    """

    snapshots: Snapshots
    travel: Array
    velocities: Array
    times: Array
    servos: NDArray[np.bool_]

    @functools.cached_property
    def axes(self) -> Array:
        """The core's own, as columns."""
        return matrix_of(self.snapshots["parts"]["quaternion"][:, 0])


def gathered(snapshots: Sequence[np.void]) -> Snapshots:
    """Join the copies' snapshots in a new array. Their obstacles may differ, and are not needed."""
    kind = snapshots[0].dtype
    if all(one.dtype is kind for one in snapshots):
        return np.frombuffer(b"".join([one.tobytes() for one in snapshots]), kind)
    names = ["parts", "sensors", "motors", "contacts"]
    shared = [(name, kind[name]) for name in names]
    return np.array([tuple(one[name] for name in names) for one in snapshots], shared)


class Feature(NamedTuple):
    """The names of its numbers for a robot, and their values for each copy."""

    names: Callable[[Robot], list[str]]
    values: Callable[[Present], Array]


def servos_of(robot: Robot) -> NDArray[np.bool_]:
    return np.array([kind is Motor.SERVO for kind in motor_kinds(robot)], bool)


def _joint_names(robot: Robot) -> list[str]:
    servos = np.compress(servos_of(robot), robot.motors)
    return [f"{motor} angle" for motor in servos] + [f"{motor} speed" for motor in robot.motors]


def _joints(now: Present) -> Array:
    """A wheel's angle grows without end, and tells a policy nothing."""
    motors = now.snapshots["motors"]
    return np.concatenate([motors["angle"][:, now.servos], motors["speed"]], axis=1)


def _along_axes(name: str) -> Callable[[Robot], list[str]]:
    return lambda _: [f"{name} {axis}" for axis in "xyz"]


FEATURES = {
    "sensors": Feature(lambda robot: robot.sensors, lambda now: now.snapshots["sensors"]["input"]),
    "joints": Feature(_joint_names, _joints),
    "tilt": Feature(_along_axes("up"), lambda now: now.axes[:, 2]),
    "velocity": Feature(
        _along_axes("velocity"), lambda now: (now.axes * now.velocities[..., None]).sum(axis=1)
    ),
    "heading": Feature(_along_axes("heading"), lambda now: now.axes[:, :, 0]),
    "position": Feature(_along_axes("position"), lambda now: now.travel),
    "contacts": Feature(
        lambda robot: [f"{part} contact" for part in robot.parts],
        lambda now: np.sign(now.snapshots["contacts"]["count"]),
    ),
    "time": Feature(lambda _: ["time"], lambda now: now.times[:, None]),
}


def chosen(names: Sequence[str] | str) -> list[Feature]:
    """The features that `observations=` names."""
    listed = [names] if isinstance(names, str) else names
    if not isinstance(listed, Sequence) or not listed:
        problem = f"{quoted(names)} is not valid; give a list of names from {', '.join(FEATURES)}"
        raise EvobotError(problem, "`observations=`")
    for name in listed:
        if not isinstance(name, str) or name not in FEATURES:
            problem = f"there is no {quoted(name)}; {suggestion(str(name), FEATURES)}"
            raise EvobotError(problem, "`observations=`")
    return [FEATURES[name] for name in listed]
