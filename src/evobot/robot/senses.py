"""A body's inputs: those of its sensor parts, and those of the senses that need no part."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import Sensor, part_type
from evobot.robot.geometry import Motor

Sense = Literal["imu", "joint-angles", "target"]
"""What a user may choose. The IMU goes with the type of the core, and the others are added."""


def _angles(part: Part) -> list[str]:
    return [f"-{n}-angle" for n, motor in enumerate(part.type.motors) if motor is Motor.SERVO]


def _bearing(part: Part) -> list[str]:
    return [] if part.parent else ["-target-ahead", "-target-left"]


ADDED_SENSES: dict[Sensor, Callable[[Part], list[str]]] = {
    Sensor.JOINT_ANGLES: _angles,
    Sensor.TARGET: _bearing,
}
"""For each sense, what its values on a part add to that part's id, to make their labels."""


class Input(NamedTuple):
    """One sensor value: its kind, its place among its part's values of that kind, and its label."""

    sensor: Sensor
    place: int
    label: str


def inputs_of(body: Body, part: Part) -> dict[int, Input]:
    """A part's inputs, by neuron number. Those of added senses follow its sensors and motors."""
    kind, inputs = part.type, {}
    if kind.sensor:
        inputs = {n: Input(kind.sensor, n, part.id + end) for n, end in enumerate(kind.channels)}
    for sense in body.senses:
        for place, end in enumerate(ADDED_SENSES[sense](part)):
            inputs[len(inputs) + len(kind.motors)] = Input(sense, place, part.id + end)
    return inputs


def inputs_at(body: Body, addresses: Sequence[tuple[str, int]]) -> list[Input]:
    """Those of these neurons, each given by its part's id and its number there."""
    by_part = {part: inputs_of(body, body[part]) for part in {part for part, _ in addresses}}
    return [by_part[part][number] for part, number in addresses]


def senses_of(body: Body) -> tuple[str, ...]:
    imu = [Sensor.IMU] if body.root.type.sensor is Sensor.IMU else []
    return tuple(sense.value for sense in (*imu, *body.senses))


def with_added_senses(body: Body, names: Iterable[str]) -> Body:
    """The body with just these of `ADDED_SENSES`."""
    chosen = _checked(names, [sense.value for sense in ADDED_SENSES])
    return replace(body, senses=tuple(sense for sense in ADDED_SENSES if sense.value in chosen))


def with_senses(body: Body, names: Iterable[str]) -> Body:
    """The body with just these of `Sense`."""
    chosen, imu = _checked(names, list(get_args(Sense))), Sensor.IMU.value
    if body.root.type.is_core:
        core = part_type("CoreComponent" if imu in chosen else "CoreComponentNoIMU")
        body = body.changed([replace(body.root, type=core)])
    elif imu in chosen:
        raise EvobotError(f"the root {quoted(body.root.id)} is no core, so it can have no IMU")
    return with_added_senses(body, (name for name in chosen if name != imu))


def _checked(names: Iterable[str], known: list[str]) -> list[str]:
    for name in (given := list(names)):
        if name not in known:
            raise EvobotError(f"there is no sense {quoted(name)}; {suggestion(str(name), known)}")
    return given
