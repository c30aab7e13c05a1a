"""The fifteen part types. Dimensions are RoboGen's, written here in millimetres and grams."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.geometry import (
    UNROTATED,
    Array,
    Frame,
    Geometry,
    Joint,
    Motor,
    Shape,
    X,
    Y,
    Z,
    rotation,
)

MM = GRAM = 1e-3
A, B, C = range(3)
PLATE_THICKNESS = 1.5 * MM
SENSING_POINT = 6 * MM * X
"""Light and infrared sensors look along their part's X from here."""

Triple = tuple[float, float, float] | Array


class Sensor(Enum):
    IMU = "imu"
    LIGHT = "light"
    INFRARED = "infrared"
    TOUCH = "touch"
    JOINT_ANGLES = "joint-angles"
    TARGET = "target"


class Parameter(NamedTuple):
    name: str
    unit: str
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class PartType:
    """One row of the catalogue. `channels` are what each sensor value adds to the part's id."""

    name: str
    letter: str
    build: Callable[..., Geometry]
    parameters: tuple[Parameter, ...] = ()
    sensor: Sensor | None = None
    channels: tuple[str, ...] = ()
    is_cube: bool = False
    is_core: bool = False

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Callable[[str], "PartType"], tuple[str]]:
        return part_type, (self.name,)  # Types are compared by identity, in every process.

    def geometry(self, values: tuple[float, ...]) -> Geometry:
        return _geometry(self, values)

    @functools.cached_property
    def motors(self) -> tuple[Motor, ...]:
        return tuple(joint.motor for joint in self._smallest.joints if joint.motor)

    @functools.cached_property
    def joint_count(self) -> int:
        return len(self._smallest.joints)

    @functools.cached_property
    def shape_count(self) -> int:
        return len(self._smallest.shapes)

    @property
    def first_child_slot(self) -> int:
        """A core has no parent, so it offers the parent's slot to a child too."""
        return 0 if self.is_core else 1

    def child_slots(self, planar: bool) -> int:
        slots = 4 if self.is_cube and planar else len(self._smallest.slots)
        return slots - self.first_child_slot

    @functools.cached_property
    def _smallest(self) -> Geometry:
        return self.geometry(tuple(parameter.low for parameter in self.parameters))


@functools.lru_cache(maxsize=512)
def _geometry(kind: PartType, values: tuple[float, ...]) -> Geometry:
    return kind.build(*values)


def _box(size: Triple, at: Triple, grams: float, link: int = A, axes: Array = UNROTATED) -> Shape:
    return Shape(Frame(np.multiply(at, MM), axes), np.multiply(size, MM), grams * GRAM, link)


def _plate(x: float, grams: float, link: int = A) -> Shape:
    return _box((1.5, 34, 34), (x, 0, 0), grams, link)


def _cylinder(radius: float, length: float, x: float, grams: float, link: int = A) -> Shape:
    around = _box((2 * radius, 2 * radius, length), (x, 0, 0), grams, link, rotation(Y, 90))
    return around._replace(is_cylinder=True)


def _hinge(x: float, axis: Array, motor: Motor | None, links: tuple[int, int] = (A, B)) -> Joint:
    # RoboGen measures the parent's side against the child's, hence the minus.
    return Joint(*links, x * MM * X, -axis, motor)


def _slot(at: Triple, outward: Array = X, tangent: Array = Y) -> Frame:
    (a, b, c), (x, y, z) = outward.tolist(), tangent.tolist()
    axes = np.array([(a, x, b * z - c * y), (b, y, c * x - a * z), (c, z, a * y - b * x)])
    return Frame(np.multiply(at, MM), axes)


_ROLLED = rotation(X, 90)
_BASE = _slot((-0.75, 0, 0), -X)
_SERVO_HOUSING = (_plate(0, 2), _box((36.8, 14, 14), (19.15, 0, 0), 11))


def _cube(grams: float) -> Geometry:
    faces = ((-X, Y), (X, Y), (-Y, Z), (Y, Z), (Z, X), (-Z, X))
    slots = tuple(_slot(19 * outward, outward, tangent) for outward, tangent in faces)
    return Geometry((_box((41, 41, 35.5), (0, 0, 0), grams),), slots=slots)


def _parametric_joint(length: float, bend: float, twist: float) -> Geometry:
    length /= MM
    elbow, bent = 6.75 * X, rotation(Y, bend)
    tip = bent @ rotation(X, twist)
    along = bent @ X
    knuckle = _box((10, 10, 20), elbow, 0.685, axes=_ROLLED)._replace(is_cylinder=True)
    arm = length + 5
    shapes = (
        _plate(0, 1),
        _box((1.5, 34, 34), elbow + (length + 5.75) * along, 1, axes=tip),
        _box((arm, 20, 10), elbow + arm / 2 * along, 0.137 * arm, axes=bent),
        _box((6, 20, 10), (3.75, 0, 0), 0.822),
        knuckle,
    )
    return Geometry(shapes, slots=(_BASE, _slot(elbow + (length + 6.5) * along, along, tip @ Y)))


def _passive_hinge() -> Geometry:
    shapes = (
        _plate(0, 2),
        _plate(38.5, 2, B),
        _box((20.5, 2, 20), (11, 0, 0), 1),
        _box((20.5, 2, 20), (27.5, 0, 0), 1, B),
    )
    return Geometry(shapes, (_hinge(19.25, Z, None),), (_BASE, _slot((39.25, 0, 0))), B)


def _active_hinge() -> Geometry:
    shapes = (
        _plate(0, 2),
        _plate(37, 2, B),
        _box((20.5, 36, 13), (11, 0.5, 0), 1),
        _box((27.5, 36.5, 16.25), (22.5, 0.5, 0), 13, B),
    )
    return Geometry(shapes, (_hinge(14.75, Y, Motor.SERVO),), (_BASE, _slot((37.75, 0, 0))), B)


def _passive_cardan() -> Geometry:
    shapes = (
        _plate(0, 2),
        _plate(38.7, 2, B),
        _box((24, 34, 10), (12.85, 0, 0), 3),
        _box((24, 10, 34), (25.85, 0, 0), 3, B),
    )
    joints = (_hinge(19.35, Y, None), _hinge(19.35, Z, None))
    return Geometry(shapes, joints, (_BASE, _slot((39.45, 0, 0))), B)


def _active_cardan() -> Geometry:
    shapes = (
        _plate(0, 2),
        _plate(65.95, 2, B),
        _box((24.5, 12.5, 21), (13.1, 0, 0), 7),
        _box((24.5, 21, 12.5), (52.85, 0, 0), 7, B),
        _box((3, 10, 34), (32.975, 0, 0), 1, C),
        _box((3, 34, 10), (32.975, 0, 0), 1, C),
        *(_box((17, 10, 3), (26.475, 0, z), 0.25, C) for z in (18.5, -18.5)),
        *(_box((17, 3, 10), (39.475, y, 0), 0.25, C) for y in (15.5, -15.5)),
    )
    joints = (_hinge(21.35, Z, Motor.SERVO, (A, C)), _hinge(44.6, Y, Motor.SERVO, (C, B)))
    return Geometry(shapes, joints, (_BASE, _slot((66.7, 0, 0))), B)


def _active_wheel(radius: float) -> Geometry:
    shapes = (*_SERVO_HOUSING, _cylinder(radius / MM, 3, 30.05, 5, B))
    return Geometry(shapes, (_hinge(30.05, X, Motor.ROTATION),), (_BASE,))


def _passive_wheel(radius: float) -> Geometry:
    shapes = (_plate(0, 2), _cylinder(radius / MM, 3, 5.375, 4, B), _cylinder(5, 9.25, 5.375, 2))
    return Geometry(shapes, (_hinge(5.375, X, None),), (_BASE,))


def _active_wheg(radius: float) -> Geometry:
    radius /= MM
    turns = (rotation(X, degrees) for degrees in (60, 180, 300))
    legs = (_box((4, 4, radius), 29.55 * X + 0.8 * radius * (t @ Z), 0.75, B, t) for t in turns)
    shapes = (*_SERVO_HOUSING, _cylinder(0.3 * radius, 4, 29.55, 0.75, B), *legs)
    return Geometry(shapes, (_hinge(29.55, X, Motor.ROTATION),), (_BASE,))


def _rotator() -> Geometry:
    shapes = (*_SERVO_HOUSING, _box((9, 34, 34), (33.05, 0, 0), 2, B))
    return Geometry(shapes, (_hinge(33.05, X, Motor.ROTATION),), (_BASE, _slot((37.55, 0, 0))), B)


def _light_sensor() -> Geometry:
    third = 2 / 3
    board = _box((2, 16, 16), (1.75, 0, 0), third)
    return Geometry((_plate(0, third), board, _cylinder(4, 6, 5.75, third)), slots=(_BASE,))


def _infrared_sensor() -> Geometry:
    return Geometry((_plate(0, 1), _box((5.5, 23.3, 23), (3.5, 0, 0), 1)), slots=(_BASE,))


def _touch_sensor() -> Geometry:
    pads = (_box((8.5, 16, 16), (5, y, 0), 1) for y in (-8.5, 8.5))
    return Geometry((_plate(0, 1), *pads), slots=(_BASE,))


TWIST = Parameter("twist", "degrees", 0, 180)
_ARM = (Parameter("length", "m", 0.02, 0.1), Parameter("bend", "degrees", -90, 90), TWIST)
_RADIUS = (Parameter("radius", "m", 0.03, 0.08),)
_IMU = tuple(
    f"-IMU-{name}"
    for name in ("x-acceleration", "y-acceleration", "z-acceleration", "Roll", "Pitch", "Yaw")
)
_core, _brick = functools.partial(_cube, 44.5), functools.partial(_cube, 10.2)

PART_TYPES = (
    PartType("CoreComponent", "E", _core, (), Sensor.IMU, _IMU, is_cube=True, is_core=True),
    PartType("CoreComponentNoIMU", "N", _core, is_cube=True, is_core=True),
    PartType("FixedBrick", "F", _brick, is_cube=True),
    PartType("ParametricJoint", "B", _parametric_joint, _ARM),
    PartType("PassiveHinge", "H", _passive_hinge),
    PartType("ActiveHinge", "I", _active_hinge),
    PartType("PassiveCardan", "C", _passive_cardan),
    PartType("ActiveCardan", "K", _active_cardan),
    PartType("PassiveWheel", "W", _passive_wheel, _RADIUS),
    PartType("ActiveWheel", "J", _active_wheel, _RADIUS),
    PartType("ActiveWheg", "G", _active_wheg, _RADIUS),
    PartType("Rotator", "R", _rotator),
    PartType("LightSensor", "L", _light_sensor, (), Sensor.LIGHT, ("",)),
    PartType("IrSensor", "D", _infrared_sensor, (), Sensor.INFRARED, ("",)),
    PartType("TouchSensor", "T", _touch_sensor, (), Sensor.TOUCH, ("-left", "-right")),
)
_BY_NAME = {name.lower(): kind for kind in PART_TYPES for name in (kind.name, kind.letter)}


@functools.lru_cache(maxsize=64)
def part_type(name: str) -> PartType:
    """Look a type up by its name or letter, in any case."""
    if name.lower() not in _BY_NAME:
        names = (kind.name for kind in PART_TYPES)
        raise EvobotError(f"there is no part type {quoted(name)}; {suggestion(name, names)}")
    return _BY_NAME[name.lower()]
