"""A map's walls as straight faces, filed in a uniform grid so that a robot meets only a few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled, inlined
from evobot.errors import EvobotError
from evobot.worlds.arena.arrays import Flags, Float, Floats, Indices, Record, Records

MAX_FILED_FACES = 4_000_000
_MAX_BUCKETS_A_SIDE = 256

FACE = np.dtype([("left", "f4"), ("bottom", "f4"), ("right", "f4"), ("top", "f4")])
"""A line between wall and floor, along x or y: a box with no width, or no height."""


class Walls(NamedTuple):
    """Bucket `b` holds `faces[first[b]:first[b + 1]]`: all within reach of any point in it.

    `solid` is the map itself, with row 0 at the bottom.
    """

    faces: Records
    first: Indices
    buckets_per_metre: Float
    columns: int
    solid: Flags
    cells_per_metre: float


def build_walls(solid: Flags, cell_size: float, reach: float) -> Walls:
    """File the faces of a closed map, whose row 0 is at the bottom."""
    boxes = _outline(solid) * cell_size
    extent = np.array(solid.shape[::-1]) * cell_size
    bucket_size = max(reach / 2, extent.max() / _MAX_BUCKETS_A_SIDE)
    shape = (extent / bucket_size).astype(np.int64) + 1
    low = np.clip((boxes[:, :2] - reach) // bucket_size, 0, shape - 1).astype(np.int64)
    high = np.clip((boxes[:, 2:] + reach) // bucket_size, 0, shape - 1).astype(np.int64)
    face, column, row = _covered_buckets(low, high)
    bucket = row * shape[0] + column
    order = np.argsort(bucket, kind="stable")
    first = np.searchsorted(bucket[order], np.arange(shape.prod() + 1)).astype(np.uint32)
    faces = np.ascontiguousarray(boxes[face[order]], np.float32).view(FACE).ravel()
    buckets = np.float32(1 / bucket_size), int(shape[0])
    return Walls(faces, first, *buckets, np.array(solid, order="C"), 1 / cell_size)


def _outline(solid: Flags) -> NDArray[np.int64]:
    """Each longest straight boundary between wall and floor: left, bottom, right, top, in cells."""
    y, left, right = _runs(solid[1:] != solid[:-1])
    x, bottom, top = _runs((solid[:, 1:] != solid[:, :-1]).T)
    along_x = np.column_stack([left, y + 1, right, y + 1])
    along_y = np.column_stack([x + 1, bottom, x + 1, top])
    return np.concatenate([along_x, along_y])


def _runs(flags: Flags) -> tuple[NDArray[np.int64], ...]:
    """The row, start and end of each unbroken run of set flags."""
    change = np.diff(flags.astype(np.int8), prepend=0, append=0)
    row, start = np.nonzero(change == 1)
    return row, start, np.nonzero(change == -1)[1]


def _covered_buckets(
    low: NDArray[np.int64], high: NDArray[np.int64]
) -> tuple[NDArray[np.int64], ...]:
    """The face, column and row for every bucket from each face's `low` corner to its `high`."""
    spans = high - low + 1
    counts = spans.prod(axis=1)
    if counts.sum() > MAX_FILED_FACES:
        raise EvobotError("the walls have too much detail; remove specks, or use fewer cells")
    face = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(face)) - (np.cumsum(counts) - counts)[face]
    row, column = np.divmod(rank, spans[face, 0])
    return face, low[face, 0] + column, low[face, 1] + row


@compiled
def faces_near(walls: Walls, x: Float, y: Float) -> range:
    bucket = int(y * walls.buckets_per_metre) * walls.columns + int(x * walls.buckets_per_metre)
    return range(walls.first[bucket], walls.first[bucket + 1])


@compiled
def towards(face: Record, x: Float, y: Float) -> tuple[Float, Float]:
    """The vector from a point to the nearest point of a face."""
    return min(max(x, face.left), face.right) - x, min(max(y, face.bottom), face.top) - y


@compiled
def squared_distance(face: Record, x: Float, y: Float) -> Float:
    dx, dy = towards(face, x, y)
    return dx * dx + dy * dy


@compiled
def clear_of_faces(walls: Walls, xs: Floats, ys: Floats, radius: Float) -> Flags:
    """Whether a disc at each point would touch no face. It may yet be deep inside a wall."""
    clear = np.ones(len(xs), np.bool_)
    for point, (x, y) in enumerate(zip(xs, ys)):  # noqa: B905 (Numba's zip has no `strict`)
        for index in faces_near(walls, x, y):
            if squared_distance(walls.faces[index], x, y) < radius * radius:
                clear[point] = False
                break
    return clear


@inlined
def in_sight(walls: Walls, x: Float, y: Float, far_x: Float, far_y: Float) -> bool:
    """Whether no wall lies between a point on the floor and another. See Amanatides and Woo.

    A far point that is inside a wall, or off the map, is seen as if it were on that wall's face.
    """
    x, y, dx, dy = x * walls.cells_per_metre, y * walls.cells_per_metre, far_x - x, far_y - y
    column, column_step, next_column, per_column = _crossings(x, dx * walls.cells_per_metre)
    row, row_step, next_row, per_row = _crossings(y, dy * walls.cells_per_metre)
    within_wall = False
    while min(next_column, next_row) < 1:
        if next_column < next_row:
            column, next_column = column + column_step, next_column + per_column
        else:
            row, next_row = row + row_step, next_row + per_row
        if not (0 <= row < walls.solid.shape[0] and 0 <= column < walls.solid.shape[1]):
            break
        if within_wall and not walls.solid[row, column]:
            return False
        within_wall = walls.solid[row, column]
    return True


@inlined
def _crossings(start: float, length: float) -> tuple[int, int, float, float]:
    """Along one axis: the first cell, the way on, and the share of a line to and between edges."""
    cell = int(start)
    if length == 0:
        return cell, 0, np.inf, np.inf
    if length > 0:
        return cell, 1, (cell + 1 - start) / length, 1 / length
    return cell, -1, (cell - start) / length, -1 / length
