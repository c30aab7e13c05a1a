"""Vectors, rotations and inertia, for all lanes or for one."""

import math

from evobot.engine.datatypes import Matrix, Quaternion, Value, Vector, where
from evobot.engine.lanes import formula, maximum, minimum, sqrt

ZERO, UP = Vector(0, 0, 0), Vector(0, 0, 1)
IDENTITY = Matrix(Vector(1, 0, 0), Vector(0, 1, 0), UP)
UNTURNED = Quaternion(1, ZERO)


@formula
def dot(a: Vector, b: Vector) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vector, b: Vector) -> Vector:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def square(a: Vector) -> float:
    return dot(a, a)


@formula
def norm(a: Vector) -> float:
    return sqrt(square(a))


@formula
def unit(a: Vector) -> Vector:
    """Of zero, it is zero."""
    return a * (1 / sqrt(square(a) + 1e-30))


@formula
def clamp(value: Value, limit: Value) -> Value:
    return minimum(maximum(value, -limit), limit)


@formula
def sign(x: float) -> float:
    """Of zero, it is 1."""
    return where(x >= 0, 1.0, -1.0)


@formula
def signs(a: Vector) -> Vector:
    return Vector(sign(a.x), sign(a.y), sign(a.z))


@formula
def largest(a: Vector) -> float:
    return maximum(maximum(a.x, a.y), a.z)


@formula
def smallest(a: Vector) -> float:
    return minimum(minimum(a.x, a.y), a.z)


@formula
def scaled_columns(matrix: Matrix, factors: Vector) -> Matrix:
    return Matrix(matrix.x * factors.x, matrix.y * factors.y, matrix.z * factors.z)


@formula
def frame_around(normal: Vector) -> Matrix:
    """A unit vector and two that are square to it, chosen as ODE chooses them."""
    is_steep = abs(normal.z) > 0.7071
    side = unit(where(is_steep, Vector(0, -normal.z, normal.y), Vector(-normal.y, normal.x, 0)))
    return Matrix(normal, side, cross(normal, side))


@formula
def product(a: Quaternion, b: Quaternion) -> Quaternion:
    return Quaternion(a.w * b.w - dot(a.v, b.v), b.v * a.w + a.v * b.w + cross(a.v, b.v))


@formula
def conjugate(q: Quaternion) -> Quaternion:
    return Quaternion(q.w, -q.v)


@formula
def magnitude(q: Quaternion) -> float:
    return sqrt(q.w * q.w + square(q.v))


@formula
def matrix_of(q: Quaternion) -> Matrix:
    twice, diagonal = q.v + q.v, q.w * q.w - square(q.v)
    skew = twice * q.w
    return Matrix(
        twice * q.v.x + Vector(diagonal, skew.z, -skew.y),
        twice * q.v.y + Vector(-skew.z, diagonal, skew.x),
        twice * q.v.z + Vector(skew.y, -skew.x, diagonal),
    )


@formula
def cos_sin(angle: float) -> tuple[float, float]:
    """By Taylor's series, to single precision, within a quarter turn of zero."""
    squared = angle * angle
    cos, sin = 1 / math.factorial(12), 1 / math.factorial(13)
    for power in range(10, -1, -2):
        cos = 1 / math.factorial(power) - squared * cos
        sin = 1 / math.factorial(power + 1) - squared * sin
    return cos, sin * angle


@formula
def turn_about(axis: Vector, angle: float) -> Quaternion:
    """For an angle within half a turn of zero."""
    cos, sin = cos_sin(angle * 0.5)
    return Quaternion(cos, axis * sin)


@formula
def turned_inertia(inertia: Matrix, turn: Matrix) -> Matrix:
    """R I Rᵀ, of which only one half need be worked out."""
    left, right = (turn @ inertia).T, turn.T
    xy, xz, yz = dot(left.x, right.y), dot(left.x, right.z), dot(left.y, right.z)
    return Matrix(
        Vector(dot(left.x, right.x), xy, xz),
        Vector(xy, dot(left.y, right.y), yz),
        Vector(xz, yz, dot(left.z, right.z)),
    )


@formula
def point_inertia(mass: float, position: Vector) -> Matrix:
    """Of a point mass about the origin, as in the parallel axis theorem."""
    moment = position * mass
    own = moment * position
    xy, xz, yz = -moment.x * position.y, -moment.x * position.z, -moment.y * position.z
    return Matrix(
        Vector(own.y + own.z, xy, xz), Vector(xy, own.x + own.z, yz), Vector(xz, yz, own.x + own.y)
    )


@formula
def cholesky(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """The lower triangle C for which a symmetric matrix is C Cᵀ, and its inverse."""
    a = 1 / sqrt(maximum(matrix.x.x, 1e-20))
    first = matrix.x * a
    rest = matrix.y - first * first.y
    b = 1 / sqrt(maximum(rest.y, 1e-20))
    second = Vector(0, rest.y * b, rest.z * b)
    last = sqrt(maximum(matrix.z.z - first.z * first.z - second.z * second.z, 1e-20))
    c = 1 / last
    below = -first.y * a * b
    inverse = Matrix(
        Vector(a, below, -(first.z * a + second.z * below) * c),
        Vector(0, b, -second.z * b * c),
        Vector(0, 0, c),
    )
    return Matrix(first, second, Vector(0, 0, last)), inverse
