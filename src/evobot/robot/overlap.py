"""Whether an assembled body runs through itself."""

import itertools
import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.robot.assembly import assemble, bounding_box
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import MM
from evobot.robot.geometry import Array, Frame, Shape, Z, rotation
from evobot.robot.vectors import Vector, column, cross, dot, minus, vector

TOLERANCE = 0.4 * MM
"""Cubes side by side touch exactly, and RoboGen's rounding lets slightly more than that pass."""

WHEEL_CLEARANCE = 5 * MM

_SLABS = 12
_SLAB_TURNS = [rotation(Z, 180 * slab / _SLABS) for slab in range(_SLABS)]
_SLAB_SCALE = np.array([math.cos(math.pi / 2 / _SLABS), math.sin(math.pi / 2 / _SLABS), 1])


def overlapping_parts(body: Body) -> tuple[Part, Part] | None:
    """Two parts that overlap, neither being the other's parent; None if there are none.

    Wheels that are near each other must also clear everything by `WHEEL_CLEARANCE`.
    """
    solids = [(owner, s) for owner, placed in enumerate(assemble(body)) for s in placed.shapes]
    crowding = _crowding(solids)
    boxes = [
        (owner, box)
        for number, (owner, shape) in enumerate(solids)
        for box in _boxes(shape, crowding[number] * WHEEL_CLEARANCE)
    ]
    first, second = _first_overlap(
        np.array([box.frame.position for _, box in boxes]),
        np.array([box.frame.axes for _, box in boxes]),
        (np.array([box.size for _, box in boxes]) - TOLERANCE) / 2,
        np.array([owner for owner, _ in boxes]),
        np.array([body.index.get(part.parent or "", -1) for part in body.parts]),
    )
    return None if first < 0 else (body.parts[first], body.parts[second])


def _crowding(solids: list[tuple[int, Shape]]) -> Counter[int]:
    """For each wheel, the number of other wheels whose bounding boxes meet its own."""
    wheels = {
        number: bounding_box([shape])
        for number, (_, shape) in enumerate(solids)
        if shape.is_cylinder and shape.size[0] > 3 * shape.size[2]
    }
    crowding: Counter[int] = Counter()
    for one, other in itertools.combinations(wheels, 2):
        if np.all(wheels[one][0] <= wheels[other][1]) and np.all(
            wheels[other][0] <= wheels[one][1]
        ):
            crowding.update((one, other))
    return crowding


def _boxes(shape: Shape, clearance: float) -> list[Shape]:
    """A box itself; for a cylinder, the slabs that make up the regular prism inside it."""
    if not shape.is_cylinder:
        return [shape]
    size = (shape.size + np.array([2 * clearance, 2 * clearance, 0])) * _SLAB_SCALE
    position, axes = shape.frame
    return [Shape(Frame(position, axes @ turn), size, 0, shape.link) for turn in _SLAB_TURNS]


@compiled
def _first_overlap(
    centres: Array,
    axes: Array,
    halves: Array,
    owners: NDArray[np.int64],
    parents: NDArray[np.int64],
) -> tuple[int, int]:
    for i in range(len(owners)):
        for j in range(i):
            one, other = owners[j], owners[i]  # In this order, only `one` can be the parent.
            if one == other or parents[other] == one:
                continue
            if _boxes_overlap(centres[i], axes[i], halves[i], centres[j], axes[j], halves[j]):
                return one, other
    return -1, -1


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
