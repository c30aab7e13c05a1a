"""The types that the arena's compiled loops share. Lengths are in metres, and all is float32."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.uint32]
Flags: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[Any]
# What Numba takes out of an array: a record, whose fields are attributes, or a float32.
Record: TypeAlias = Any
Float: TypeAlias = Any

# A bare 1.0 would turn the sum that it is in to float64.
ZERO: Float = np.float32(0)
HALF: Float = np.float32(0.5)
ONE: Float = np.float32(1)
TWO: Float = np.float32(2)

POSE = np.dtype([("x", "f4"), ("y", "f4"), ("cos", "f4"), ("sin", "f4")])
"""From the map's bottom left corner. The heading is a unit vector, which saves trigonometry."""


class Chassis(NamedTuple):
    """What all the robots have in common."""

    radius: Float
    stride: Float  # the distance covered in a step at top speed
    spin: Float  # the angle turned in a step, with the wheels opposed at top speed
    sensor_range: Float
    sensor_noise: Float
    motor_noise: Float


def to_poses(places: NDArray[np.float64]) -> Records:
    """Make poses from rows of x, y and heading in degrees."""
    poses = np.empty(len(places), POSE)
    heading = np.radians(places[:, 2])
    poses["x"], poses["y"] = places[:, 0], places[:, 1]
    poses["cos"], poses["sin"] = np.cos(heading), np.sin(heading)
    return poses


def to_places(poses: Floats) -> Floats:
    """The reverse of `to_poses`, for poses whose x, y, cosine and sine lie along the last axis."""
    x, y, cos, sin = np.moveaxis(poses, -1, 0)
    return np.stack([x, y, np.degrees(np.arctan2(sin, cos))], axis=-1)
