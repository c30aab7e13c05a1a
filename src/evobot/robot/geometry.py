"""The vocabulary in which parts are described: frames, shapes and joints, in SI units."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled, inlined
from evobot.elementary import sine_of_turns

Array = NDArray[np.float64]

X, Y, Z = UNROTATED = np.eye(3)


def rotation(axis: Array, degrees: float) -> Array:
    """The matrix of a right-handed turn about a unit axis; exact for quarter turns."""
    turns = degrees % 360 / 360
    cos, sin = round(sine_of_turns(turns + 0.25), 15), round(sine_of_turns(turns), 15)
    x, y, z = unit = axis.tolist()
    cross = (0, -z, y), (z, 0, -x), (-y, x, 0)
    entries = [
        cos * (row == column) + sin * cross[row][column] + (1 - cos) * (unit[row] * unit[column])
        for row in range(3)
        for column in range(3)
    ]
    return np.array(entries).reshape(3, 3)


def turned(axes: Array, vectors: Array) -> Array:
    """`axes @ vectors`, for one or for many. BLAS would round differently on each processor."""
    terms = axes * vectors[..., None, :]
    return terms[..., 0] + terms[..., 1] + terms[..., 2]


def composed(outer: Array, inner: Array) -> Array:
    """Likewise the product of two rotations."""
    terms = outer[..., :, :, None] * inner[..., None, :, :]
    return terms[..., 0, :] + terms[..., 1, :] + terms[..., 2, :]


@inlined
def _row_times(matrix: Array, row: int, x: float, y: float, z: float) -> float:
    total: float = matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z
    return total


@compiled
def carry(
    positions: Array, axes: Array, carriers: NDArray[np.intp], origins: Array, turns: Array
) -> None:
    """`Frame.compose` for many frames, in place and in order.

    Each lies in the frame whose row of `origins` and `turns` is its own entry of `carriers`.
    """
    for n in range(len(carriers)):
        origin, turn = origins[carriers[n]], turns[carriers[n]]
        x, y, z = positions[n, 0], positions[n, 1], positions[n, 2]
        for row in range(3):
            positions[n, row] = origin[row] + _row_times(turn, row, x, y, z)
        for column in range(3):
            x, y, z = axes[n, 0, column], axes[n, 1, column], axes[n, 2, column]
            for row in range(3):
                axes[n, row, column] = _row_times(turn, row, x, y, z)


def quaternion_of(axes: Array) -> Array:
    """The w, x, y, z of one rotation matrix, or of each of many."""
    quaternions = np.empty((*axes.shape[:-2], 4))
    _find_quaternions(axes.flatten(), quaternions.ravel())
    return quaternions


@compiled
def _find_quaternions(matrices: Array, quaternions: Array) -> None:
    for n in range(len(quaternions) // 4):
        xx, xy, xz, yx, yy, yz, zx, zy, zz = matrices[9 * n : 9 * n + 9]
        # Each row is the quaternion times one of its components. The longest is the most exact.
        rows = (
            (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
            (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
            (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
            (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
        )
        best = 0
        for k in range(1, 4):
            best = k if rows[k][k] > rows[best][best] else best
        for k in range(4):
            quaternions[4 * n + k] = rows[best][k] / (2 * math.sqrt(rows[best][best]))


def matrix_of(quaternion: Array) -> Array:
    """The rotation matrix of one unit quaternion, or of each of many."""
    w, x, y, z = np.moveaxis(quaternion, -1, 0)
    rows = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    matrix: Array = np.moveaxis(2 * np.array(rows), (0, 1), (-2, -1))
    return matrix


_SLABS = 12
_SLAB_TURNS = np.array([rotation(Z, 180 * slab / _SLABS) for slab in range(_SLABS)])
_SLAB_SCALE = rotation(Z, 90 / _SLABS)[:, 0] + Z


class Frame(NamedTuple):
    """An origin, and a matrix whose columns are the frame's axes."""

    position: Array
    axes: Array

    def point(self, local: Array) -> Array:
        return self.position + turned(self.axes, local)

    def compose(self, local: "Frame") -> "Frame":
        return Frame(self.point(local.position), composed(self.axes, local.axes))


class Motor(Enum):
    SERVO = "servo"
    ROTATION = "rotation"


class Shape(NamedTuple):
    """A uniform box, or a cylinder along its own Z. `size` is the box around either."""

    frame: Frame
    size: Array
    mass: float
    link: int
    is_cylinder: bool = False


class Solids(NamedTuple):
    """Many shapes, a row for each, for work that would be slow one shape at a time."""

    centres: Array
    axes: Array
    sizes: Array
    is_cylinder: NDArray[np.bool_]

    @classmethod
    def of(cls, shapes: Sequence[Shape]) -> "Solids":
        return cls(
            np.array([shape.frame.position for shape in shapes]).reshape(-1, 3),
            np.array([shape.frame.axes for shape in shapes]).reshape(-1, 3, 3),
            np.array([shape.size for shape in shapes]).reshape(-1, 3),
            np.array([shape.is_cylinder for shape in shapes], bool),
        )

    def extents(self, turn: Array = UNROTATED) -> tuple[Array, Array]:
        """The low and high corners of the box around each, once turned about the origin."""
        lows, highs = np.empty(self.centres.shape), np.empty(self.centres.shape)
        _find_extents(*self, turn, lows, highs)
        return lows, highs

    def bounds(self, turn: Array = UNROTATED) -> tuple[Array, Array]:
        """Likewise those of the box around them all."""
        lows, highs = self.extents(turn)
        return np.minimum.reduce(lows), np.maximum.reduce(highs)

    def as_boxes(self) -> tuple["Solids", NDArray[np.intp]]:
        """Boxes alone, and the row of each. A cylinder is the slabs of a regular prism in it."""
        sizes = np.where(self.is_cylinder[:, None], self.sizes * _SLAB_SCALE, self.sizes)
        rows = np.arange(len(sizes)).repeat(np.where(self.is_cylinder, _SLABS, 1))
        slabs = np.arange(len(rows)) - rows.searchsorted(rows)
        centres, axes = np.zeros((len(rows), 3)), _SLAB_TURNS.take(slabs, 0)
        carry(centres, axes, rows, self.centres, self.axes)
        return Solids(centres, axes, sizes.take(rows, 0), np.zeros(len(rows), bool)), rows


@compiled
def _find_extents(
    centres: Array,
    axes: Array,
    sizes: Array,
    is_cylinder: NDArray[np.bool_],
    turn: Array,
    lows: Array,
    highs: Array,
) -> None:
    for n in range(len(centres)):
        for row in range(3):
            x = _reach(turn, row, axes[n], sizes[n], 0)
            y = _reach(turn, row, axes[n], sizes[n], 1)
            z = _reach(turn, row, axes[n], sizes[n], 2)
            extent = (math.sqrt(x * x + y * y) if is_cylinder[n] else x + y) + z
            centre = _row_times(turn, row, centres[n, 0], centres[n, 1], centres[n, 2])
            lows[n, row], highs[n, row] = centre - extent, centre + extent


@inlined
def _reach(turn: Array, row: int, axes: Array, size: Array, k: int) -> float:
    """How far half of a turned solid's edge `k` goes along one of the world's axes."""
    reach: float = abs(_row_times(turn, row, axes[0, k], axes[1, k], axes[2, k])) * size[k] / 2
    return reach


class Joint(NamedTuple):
    """A hinge on which `link` turns, right-handed about `axis`, relative to `parent_link`."""

    parent_link: int
    link: int
    anchor: Array
    axis: Array
    motor: Motor | None


@dataclass(frozen=True, eq=False)
class Geometry:
    """One part, in its own frame: that of its first shape, with X pointing away from its parent.

    Shapes with the same link number are rigid together; link 0 is fixed to the parent.

    Attributes:
        shapes: What the part is made of.
        joints: In the order of the motors' numbers.
        slots: Where neighbours attach, the parent's slot first. Each one's X points outward.
        slot_link: The link that carries the part's children.
    """

    shapes: tuple[Shape, ...]
    joints: tuple[Joint, ...] = ()
    slots: tuple[Frame, ...] = ()
    slot_link: int = 0

    @functools.cached_property
    def mass(self) -> float:
        return sum(shape.mass for shape in self.shapes)

    @functools.cached_property
    def moving_links(self) -> int:
        return len({joint.link for joint in self.joints})

    @functools.cached_property
    def solids(self) -> Solids:
        return Solids.of(self.shapes)
