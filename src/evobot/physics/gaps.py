"""How far apart two shapes are, at the least: cheap, and never too much."""

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from evobot.compiled import inlined
from evobot.robot.geometry import Array
from evobot.robot.vectors import Vector, column, dot, length, minus, vector

_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)

FAR = 0.02
"""Beyond this gap between the spheres around two shapes, a closer estimate is not worth its cost."""


class Shapes(NamedTuple):
    """For each MuJoCo geom: its type, its pose now, and the sphere and the box that enclose it."""

    kind: NDArray[np.int32]
    centre: Array
    axes: Array
    radius: Array
    half: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Shapes":
        half = np.abs(model.geom_aabb[:, :3]) + model.geom_aabb[:, 3:]
        axes = data.geom_xmat.reshape(-1, 3, 3)
        return cls(model.geom_type, data.geom_xpos, axes, model.geom_rbound, half)


@inlined
def gap_to_sphere(shapes: Shapes, shape: int, centre: Vector, radius: float) -> float:
    offset = minus(centre, vector(shapes.centre[shape]))
    if shapes.kind[shape] == _PLANE:
        return dot(column(shapes.axes[shape], 2), offset) - radius
    of_spheres: float = length(offset) - shapes.radius[shape] - radius
    return of_spheres


@inlined
def gap(shapes: Shapes, one: int, other: int) -> float:
    """Not above zero if they may be touching. Only the first may be a plane."""
    offset = minus(vector(shapes.centre[other]), vector(shapes.centre[one]))
    if shapes.kind[one] == _PLANE:
        up = column(shapes.axes[one], 2)
        return dot(up, offset) - _extent(shapes, other, up)
    of_spheres: float = length(offset) - shapes.radius[one] - shapes.radius[other]
    if of_spheres > FAR:
        return of_spheres
    return max(_off_faces(shapes, one, other, offset), _off_faces(shapes, other, one, offset))


@inlined
def _off_faces(shapes: Shapes, one: int, other: int, offset: Vector) -> float:
    """The furthest that the other's box lies beyond any face of this one's."""
    widest = -np.inf
    for k in range(3):
        normal = column(shapes.axes[one], k)
        beyond = abs(dot(normal, offset)) - shapes.half[one, k] - _extent(shapes, other, normal)
        widest = max(widest, beyond)
    return widest


@inlined
def _extent(shapes: Shapes, shape: int, direction: Vector) -> float:
    """How far a shape's box reaches from its centre, along a unit vector."""
    reach = 0.0
    for k in range(3):
        reach += shapes.half[shape, k] * abs(dot(direction, column(shapes.axes[shape], k)))
    return reach
