"""Hardware profiles: what a robot's controller board can be wired to."""

import functools
from dataclasses import dataclass
from itertools import compress
from typing import Literal

from evobot.errors import EvobotError
from evobot.robot.body import Body, Part
from evobot.robot.brain import MAX_NEURONS, sensor_addresses
from evobot.robot.catalogue import PartType, Sensor
from evobot.robot.geometry import Motor
from evobot.robot.robot import Robot, refuse_extensions

Profile = Literal["any", "robogen"]


@dataclass(frozen=True)
class HardwareLimits:
    """The most of each thing that a board takes. Any pin may serve as a digital one."""

    inputs: int = MAX_NEURONS // 4
    motors: int = MAX_NEURONS // 4
    hidden: int = MAX_NEURONS // 2
    rotation_motors: int = MAX_NEURONS
    analog_pins: int = MAX_NEURONS
    pins: int = MAX_NEURONS

    def excess(self, body: Body, hidden: int) -> str | None:
        """What a robot has too many of, if anything."""
        for (limit, things), count in zip(_THINGS.items(), [*_needs(body), hidden], strict=True):
            if count > getattr(self, limit):
                return f"{count} {things}, where the limit is {getattr(self, limit)}"
        return None

    def crowded_parts(self, body: Body) -> list[Part]:
        """The parts that need something of which the board has too little."""
        needs = zip(_THINGS, _needs(body), strict=False)
        lacking = [count > getattr(self, limit) for limit, count in needs]
        return [part for part in body.parts if any(compress(_needs_of(part.type), lacking))]


_THINGS = {
    "motors": "motors",
    "rotation_motors": "rotation motors",
    "analog_pins": "light and infrared sensors",
    "inputs": "sensor values",
    "pins": "pins in use",
    "hidden": "hidden neurons",
}
"""What each of a board's limits counts."""


def _needs(body: Body) -> list[int]:
    columns = zip(*(_needs_of(part.type) for part in body.parts), strict=True)
    motors, rotation_motors, analog, values, pins = map(sum, columns)
    if body.senses:
        values = len(sensor_addresses(body))
    neutral = rotation_motors > 0  # They share one more pin.
    return [motors, rotation_motors, analog, values, pins + neutral]


@functools.cache
def _needs_of(kind: PartType) -> tuple[int, ...]:
    """How many of each of `_THINGS` one part has, but for the hidden neurons."""
    motors, values = len(kind.motors), len(kind.channels)
    analog = values * (kind.sensor in (Sensor.LIGHT, Sensor.INFRARED))
    pins = motors + analog + values * (kind.sensor == Sensor.TOUCH)
    return motors, kind.motors.count(Motor.ROTATION), analog, values, pins


HARDWARE_LIMITS: dict[Profile, HardwareLimits] = {
    "any": HardwareLimits(),
    "robogen": HardwareLimits(
        inputs=20, motors=8, hidden=20, rotation_motors=3, analog_pins=4, pins=16
    ),
}


def check_hardware(robot: Robot, profile: Profile) -> None:
    if profile == "robogen":
        refuse_extensions(robot, "RoboGen's board", 'set robot.hardware = "any"')
    if excess := HARDWARE_LIMITS[profile].excess(robot.body, len(robot.brain.layout.hidden)):
        way_out = "" if profile == "any" else ', or set robot.hardware = "any"'
        raise EvobotError(f"the robot has {excess} for {profile!r} hardware; remove some{way_out}")
