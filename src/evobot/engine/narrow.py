"""Two solids, in double precision: the gap between them, or else where they touch."""

import numpy as np

from evobot.engine.algebra import (
    IDENTITY,
    ZERO,
    clamp,
    cross,
    dot,
    largest,
    norm,
    scaled_columns,
    sign,
    signs,
    smallest,
    unit,
)
from evobot.engine.datatypes import Matrix, Record, Table, Vector, where
from evobot.engine.lanes import formula, maximum, section, sqrt, stage
from evobot.engine.pack import Solid

_MOST_POINTS = 10
_FAVOUR = 1.05
"""A face gives steadier contacts than an edge, so it is chosen unless it is this much deeper."""
LONGEST_TRAVEL = 0.25
"""Contacts look no further ahead than so many metres."""


class Manifold(Record):
    """Where two solids touch. The normal points from the first into the second."""

    count: int
    normal: Vector
    points: Table[Vector]
    depths: Table[float]
    polygons: Table[Vector]

    def __init__(self) -> None:
        points, polygons = np.zeros((_MOST_POINTS, 3)), np.zeros((2 * _MOST_POINTS, 3))
        super().__init__(points=points, depths=np.zeros(_MOST_POINTS), polygons=polygons)


@stage
def _add_point(manifold: Manifold, point: Vector, depth: float) -> None:
    manifold.points[manifold.count], manifold.depths[manifold.count] = point, depth
    manifold.count += 1


@stage
def meet(manifold: Manifold, a: Solid, b: Solid, travel: float) -> None:
    """Find the contacts of two solids that may close by `travel` metres in this step.

    If that could carry one through the other, they get contacts before they touch. The depth of
    these is minus the distance that they may close by, which leaves them overlapping a little.
    """
    overlap = (smallest(a.half) + smallest(b.half)) / 2
    margin = min(travel, LONGEST_TRAVEL) - overlap
    if collide(manifold, a, b) < margin and not manifold.count and margin > 0:
        collide(manifold, Solid(a.centre, a.axes, a.half + margin, a.is_cylinder), b)
        for k in range(manifold.count):
            manifold.depths[k] = min(manifold.depths[k] - margin, 0.0) - overlap


@stage
def collide(manifold: Manifold, a: Solid, b: Solid) -> float:
    """Fill the manifold. Returns a lower bound on the gap, which is negative if they overlap."""
    manifold.count = 0
    if not (a.is_cylinder or b.is_cylinder):
        return _collide_boxes(manifold, a, b)
    if b.is_cylinder:
        return _collide_with_cylinder(manifold, a, b)
    gap = _collide_with_cylinder(manifold, b, a)
    manifold.normal = -manifold.normal
    return gap


@stage
def collide_with_sphere(manifold: Manifold, centre: Vector, radius: float, solid: Solid) -> None:
    manifold.count = 0
    local = solid.axes.T @ (centre - solid.centre)
    nearest = clamp(local, solid.half)
    if solid.is_cylinder:
        shrink = min(solid.half.x / sqrt(local.x * local.x + local.y * local.y + 1e-30), 1.0)
        nearest = Vector(local.x * shrink, local.y * shrink, nearest.z)
    distance = norm(nearest - local)
    if distance < radius:
        manifold.normal = solid.axes @ unit(nearest - local if distance > 0 else -local)
        _add_point(manifold, solid.centre + solid.axes @ nearest, radius - distance)


@formula
def distance_outside(half: Vector, point: Vector) -> float:
    """From a box to a point in its own frame; 0 inside it."""
    return norm(maximum(abs(point) - half, 0.0))


@formula
def face_gaps(
    half_a: Vector, half_b: Vector, centre: Vector, axes: Matrix
) -> tuple[Vector, Vector]:
    """Between two boxes, along each axis of each. The second lies so in the frame of the first."""
    of_a = abs(centre) - half_a - abs(axes) @ half_b
    return of_a, abs(axes.T @ centre) - half_b - abs(axes).T @ half_a


@formula
def corner_edges(axes: Matrix, half: Vector, is_cylinder: bool, up: Vector) -> Matrix:
    """Half the edges of the box whose corners meet a plane as this solid does.

    For a cylinder that is the square prism inside it which has an edge lowest.
    """
    uphill = unit(axes.x * (dot(axes.x, up) + 1e-9) + axes.y * dot(axes.y, up))
    across = cross(axes.z, uphill)
    prism = Matrix((uphill + across) * 0.5, (uphill - across) * 0.5, axes.z)
    return scaled_columns(where(is_cylinder, prism, axes), half)


@stage
def corner_signs(corner: int) -> Vector:
    return Vector((corner & 1) * 2 - 1, (corner & 2) - 1, (corner >> 1 & 2) - 1)


@stage
def _largest_axis(vector: Vector) -> int:
    axis = 0 if vector.x >= vector.y else 1
    return axis if vector[axis] >= vector.z else 2


# Two boxes, by the separating axis theorem.


@stage
def _collide_boxes(manifold: Manifold, a: Solid, b: Solid) -> float:
    centre, axes = a.axes.T @ (b.centre - a.centre), a.axes.T @ b.axes
    of_a, of_b = face_gaps(a.half, b.half, centre, axes)
    gap = max(largest(of_a), largest(of_b))
    if gap > 0:
        return gap
    edge_gap, i, j = _edge_gap(a.half, b.half, centre, axes)
    if edge_gap > 0:
        return edge_gap
    if edge_gap * _FAVOUR > gap:
        _cross_edges(manifold, a, i, b, j, -edge_gap)
    elif largest(of_a) >= largest(of_b) * (1 / _FAVOUR):
        _clip_to_face(manifold, a, _largest_axis(of_a), b)
    else:
        _clip_to_face(manifold, b, _largest_axis(of_b), a)
        manifold.normal = -manifold.normal
    return gap


@stage
def _edge_gap(
    half_a: Vector, half_b: Vector, centre: Vector, axes: Matrix
) -> tuple[float, int, int]:
    """The widest gap square to an edge of each box, and the axes that those edges are along."""
    widest, best_i, best_j = -np.inf, 0, 0
    for j in range(3):
        edge, second, third = axes[j], (j + 1) % 3, (j + 2) % 3
        normals = Matrix(cross(IDENTITY.x, edge), cross(IDENTITY.y, edge), cross(IDENTITY.z, edge))
        reach = abs(axes[second]) * half_b[third] + abs(axes[third]) * half_b[second]
        gaps = abs(normals.T @ centre) - abs(normals).T @ half_a - reach
        for i in range(3):
            length = norm(normals[i])
            if length > 3e-3 and gaps[i] > widest * length:
                widest, best_i, best_j = gaps[i] / length, i, j
    return widest, best_i, best_j


@stage
def _cross_edges(manifold: Manifold, a: Solid, i: int, b: Solid, j: int, depth: float) -> None:
    along_a, along_b = a.axes[i], b.axes[j]
    normal = unit(cross(along_a, along_b))
    manifold.normal = normal = normal * sign(dot(normal, b.centre - a.centre))
    corner = _furthest(a, normal)
    between, cos = _furthest(b, -normal) - corner, dot(along_a, along_b)
    place = dot(along_a, corner - a.centre)
    shift = (dot(along_a, between) - cos * dot(along_b, between)) / (1 - cos * cos)
    _add_point(manifold, corner + along_a * (clamp(place + shift, a.half[i]) - place), depth)


@stage
def _clip_to_face(manifold: Manifold, box: Solid, axis: int, other: Solid) -> None:
    """The contacts are the corners of the other box's nearest face, cut down to this one's face."""
    centre, axes = box.axes.T @ (other.centre - box.centre), box.axes.T @ other.axes
    normal = IDENTITY[axis] * sign(centre[axis])
    slopes, edges = axes.T @ normal, scaled_columns(axes, other.half)
    k = _largest_axis(abs(slopes))
    middle, u, v = centre - edges[k] * sign(slopes[k]), edges[(k + 1) % 3], edges[(k + 2) % 3]
    points = section(manifold.polygons, 0, _MOST_POINTS)
    spare, count = section(manifold.polygons, _MOST_POINTS, _MOST_POINTS), 4
    points[0], points[1] = middle + u + v, middle + u - v
    points[2], points[3] = middle - u - v, middle - u + v
    for turn in range(1, 3):
        side = (axis + turn) % 3
        count = _clip(section(points, 0, count), spare, IDENTITY[side], box.half[side])
        count = _clip(section(spare, 0, count), points, -IDENTITY[side], box.half[side])
    manifold.normal = box.axes @ normal
    for point in section(points, 0, count):
        depth = box.half[axis] - dot(point, normal)
        if depth > 0:
            _add_point(manifold, box.centre + box.axes @ point, depth)


@stage
def _clip(polygon: Table[Vector], kept: Table[Vector], outward: Vector, limit: float) -> int:
    """Sutherland and Hodgman's method, for one plane. Returns how many corners are kept."""
    count, before = 0, polygon[max(len(polygon) - 1, 0)]
    for point in polygon:
        was, now = dot(before, outward) - limit, dot(point, outward) - limit
        if (was > 0) != (now > 0) and count < len(kept):
            kept[count] = before + (point - before) * (was / (was - now))
            count += 1
        if now <= 0 and count < len(kept):
            kept[count] = point
            count += 1
        before = point
    return count


# A cylinder, with a box or another cylinder.


@stage
def _extent(solid: Solid, direction: Vector) -> float:
    """How far it reaches from its centre along a unit vector."""
    reach = abs(solid.axes.T @ direction) * solid.half
    flat = sqrt(reach.x * reach.x + reach.y * reach.y) if solid.is_cylinder else reach.x + reach.y
    return flat + reach.z


@stage
def _furthest(solid: Solid, direction: Vector) -> Vector:
    local = solid.axes.T @ direction
    corner = signs(local)
    if solid.is_cylinder:
        scale = 1 / sqrt(local.x * local.x + local.y * local.y + 1e-30)
        corner = Vector(local.x * scale, local.y * scale, corner.z)
    return solid.centre + solid.axes @ (corner * solid.half)


@stage
def _collide_with_cylinder(manifold: Manifold, a: Solid, cylinder: Solid) -> float:
    between, gap, face = cylinder.centre - a.centre, -np.inf, 0
    for axis in range(2 if a.is_cylinder else 0, 4):
        line = a.axes[axis] if axis < 3 else cylinder.axes.z
        own = abs(dot(line, between)) - _extent(a, line) - _extent(cylinder, line)
        if own > gap + 1e-9:
            gap, face, manifold.normal = own, axis, line * sign(dot(line, between))
    if gap > 0:
        return gap
    if face < 3 and not a.is_cylinder and _stand_on_face(manifold, a, face, cylinder):
        return gap
    portal_gap, point, normal = _refine_portal(a, cylinder)
    if portal_gap * _FAVOUR > gap or portal_gap >= 0:
        gap, manifold.normal, manifold.count = portal_gap, normal, 0
    if gap < 0 and not manifold.count:
        _add_point(manifold, point, -gap)
    return gap


@stage
def _stand_on_face(manifold: Manifold, box: Solid, axis: int, cylinder: Solid) -> bool:
    """Touch the face as if it were the ground. Says whether no contact was beyond its edge."""
    normal, is_whole = manifold.normal, True
    edges = corner_edges(cylinder.axes, cylinder.half, cylinder.is_cylinder, normal)
    for corner in range(8):
        point = cylinder.centre + edges @ corner_signs(corner)
        depth = box.half[axis] - dot(point - box.centre, normal)
        outside = abs(box.axes.T @ (point - box.centre)) - box.half
        if depth > 0 and max(outside[(axis + 1) % 3], outside[(axis + 2) % 3]) > 0:
            is_whole = False
        elif depth > 0:
            _add_point(manifold, point, depth)
    return is_whole and manifold.count > 0


@stage
def _support(a: Solid, b: Solid, direction: Vector) -> tuple[Vector, Vector]:
    """The furthest point of the difference a − b, and the point of `b` that gave it."""
    on_b = _furthest(b, -direction)
    return _furthest(a, direction) - on_b, on_b


@stage
def _inner_point(a: Solid, b: Solid) -> Vector:
    """A point well inside a − b, and near to where they meet even if `a` is a long wall."""
    room = ZERO if a.is_cylinder else a.half - min(smallest(a.half), largest(b.half))
    inside = a.centre + a.axes @ clamp(a.axes.T @ (b.centre - a.centre), room)
    return inside - b.centre + Vector(1e-7, 2e-7, 3e-7)


@stage
def _refine_portal(a: Solid, b: Solid) -> tuple[float, Vector, Vector]:
    """Minkowski portal refinement: a lower bound on the gap, a point, and a normal.

    The solids overlap if their difference holds the origin. The ray to it from an inner point
    passes through a triangle, the portal, which is moved outwards until it is on the surface.
    """
    inner = _inner_point(a, b)
    first, on_first = _support(a, b, -inner)
    second, on_second = _support(a, b, unit(cross(inner, first)))
    if dot(cross(first - inner, second - inner), inner) > 0:
        first, on_first, second, on_second = second, on_second, first, on_first
    third, on_third, normal = second, on_second, ZERO
    for _ in range(16):
        normal = unit(cross(first - inner, second - inner))
        third, on_third = _support(a, b, normal)
        if dot(third, normal) <= 0:
            return -dot(third, normal), on_third, normal
        if dot(cross(first, third), inner) < 0:
            second, on_second = third, on_third
        elif dot(cross(third, second), inner) < 0:
            first, on_first = third, on_third
        else:
            break
    portal, on_b = Matrix(first, second, third), Matrix(on_first, on_second, on_third)
    return _advance_portal(a, b, inner, portal, on_b)


@stage
def _advance_portal(
    a: Solid, b: Solid, inner: Vector, portal: Matrix, on_b: Matrix
) -> tuple[float, Vector, Vector]:
    reach, normal = 0.0, ZERO
    for _ in range(24):
        normal = unit(cross(portal.y - portal.x, portal.z - portal.x))
        new, on_new = _support(a, b, normal)
        reach = dot(new, normal)
        if reach <= 0 or reach - dot(portal.x, normal) < 1e-6:
            break
        sides = portal.T @ cross(new, inner)
        corner = 2 if sides.x > 0 >= sides.y else 1 if sides.x <= 0 < sides.z else 0
        portal, on_b = _with_column(portal, corner, new), _with_column(on_b, corner, on_new)
    faces = Matrix(cross(portal.y, portal.z), cross(portal.z, portal.x), cross(portal.x, portal.y))
    weights = abs(faces.T @ inner) + 1e-30
    return -reach, on_b @ weights / (weights.x + weights.y + weights.z), normal


@formula
def _with_column(matrix: Matrix, column: int, new: Vector) -> Matrix:
    x, y = where(column == 0, new, matrix.x), where(column == 1, new, matrix.y)
    return Matrix(x, y, where(column == 2, new, matrix.z))
