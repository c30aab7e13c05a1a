"""Whether an assembled body runs through itself."""

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.robot.assembly import solids_of
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import MM
from evobot.robot.geometry import Array, Solids
from evobot.robot.vectors import Vector, column, cross, dot, length, minus, vector

TOLERANCE = 0.4 * MM
"""Cubes side by side touch exactly, and RoboGen's rounding lets slightly more than that pass."""

WHEEL_CLEARANCE = 5 * MM


def overlapping_parts(body: Body) -> tuple[Part, Part] | None:
    """The first pair of `overlaps`, or None if there is none."""
    return next(iter(overlaps(body, most=1)), None)


def overlaps(body: Body, most: int = 100) -> list[tuple[Part, Part]]:
    """Up to so many pairs of parts that overlap, neither being the other's parent.

    Wheels that are near each other must also clear everything by `WHEEL_CLEARANCE`.
    """
    solids, owners = solids_of(body)
    boxes, shape = _with_clearance(solids).as_boxes()
    pairs = np.empty((most, 2), np.int64)
    count = _find_overlaps(
        boxes.centres,
        boxes.axes,
        (boxes.sizes - TOLERANCE) / 2,
        owners[shape],
        np.array(body.parents),
        pairs,
    )
    return [(body.parts[one], body.parts[other]) for one, other in pairs[:count]]


def _with_clearance(solids: Solids) -> Solids:
    """Each wheel is wider for every other wheel whose bounding box meets its own."""
    [wheels] = (solids.is_cylinder & (solids.sizes[:, 0] > 3 * solids.sizes[:, 2])).nonzero()
    if len(wheels) < 2:
        return solids
    lows, highs = (corners[wheels] for corners in solids.extents())
    reaches, sizes = np.all(lows[:, None] <= highs, axis=2), solids.sizes.copy()
    others = (reaches & reaches.T).sum(axis=1) - 1
    sizes[wheels, :2] += 2 * WHEEL_CLEARANCE * others[:, None]
    return solids._replace(sizes=sizes)


@compiled
def _find_overlaps(
    centres: Array,
    axes: Array,
    halves: Array,
    owners: NDArray[np.int64],
    parents: NDArray[np.int64],
    pairs: NDArray[np.int64],
) -> int:
    """Write pairs of owners, each once, until `pairs` is full; return how many."""
    count = 0
    radii = np.sqrt((halves**2).sum(axis=1))
    for i in range(len(owners)):
        for j in range(i):
            one, other = owners[j], owners[i]  # In this order, only `one` can be the parent.
            if one == other or parents[other] == one:
                continue
            if length(minus(vector(centres[i]), vector(centres[j]))) > radii[i] + radii[j]:
                continue
            if _is_listed(pairs[:count], one, other):
                continue
            if _boxes_overlap(centres[i], axes[i], halves[i], centres[j], axes[j], halves[j]):
                pairs[count, 0], pairs[count, 1] = one, other
                count += 1
                if count == len(pairs):
                    return count
    return count


@compiled
def _is_listed(pairs: NDArray[np.int64], one: int, other: int) -> bool:
    for row in range(len(pairs)):  # noqa: SIM110, since Numba has no generator expressions.
        if pairs[row, 0] == one and pairs[row, 1] == other:
            return True
    return False


@compiled
def _boxes_overlap(
    centre: Array, axes: Array, half: Array, centre2: Array, axes2: Array, half2: Array
) -> bool:
    """By the separating axis theorem: try each face's normal, then each pair of edges."""
    offset = minus(vector(centre2), vector(centre))
    for i in range(3):
        edge = column(axes, i)
        if _separates(edge, offset, axes, half, axes2, half2):
            return False
        if _separates(column(axes2, i), offset, axes, half, axes2, half2):
            return False
        for j in range(3):
            if _separates(cross(edge, column(axes2, j)), offset, axes, half, axes2, half2):
                return False
    return True


@compiled
def _separates(
    line: Vector, offset: Vector, axes: Array, half: Array, axes2: Array, half2: Array
) -> bool:
    reach = 1e-12  # Parallel edges give a line of no length, which separates nothing.
    for k in range(3):
        reach += half[k] * abs(dot(line, column(axes, k)))
        reach += half2[k] * abs(dot(line, column(axes2, k)))
    return abs(dot(line, offset)) > reach
