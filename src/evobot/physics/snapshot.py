"""What can be seen of a trial at one moment, as a NumPy record made only of float64."""

import numpy as np
from numpy.typing import NDArray

from evobot.robot.geometry import Array

Snapshots = NDArray[np.void]

POSE = np.dtype([("position", float, 3), ("quaternion", float, 4)])
SENSOR = np.dtype([("reading", float), ("input", float)])
"""The true reading, and the one with noise that the brain last had."""
MOTOR = np.dtype([("output", float), ("angle", float), ("speed", float), ("torque", float)])


def snapshot_type(
    parts: int, movable_obstacles: int, sensors: int, motors: int
) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("parts", POSE, (parts,)),
            ("obstacles", POSE, (movable_obstacles,)),
            ("sensors", SENSOR, (sensors,)),
            ("motors", MOTOR, (motors,)),
        ]
    )


def as_numbers(snapshots: Snapshots) -> Array:
    """The same memory, as a row of numbers for each snapshot."""
    return snapshots.view(np.float64).reshape(len(snapshots), snapshots.dtype.itemsize // 8)
