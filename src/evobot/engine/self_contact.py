"""Contacts between the links of one member.

Every lane keeps a lower bound on the gap between each two links, and each two of their shapes, and
looks again only when they may have moved by that much. What is remembered only saves work.
"""

import math

from evobot.engine.algebra import (
    conjugate,
    cross,
    largest,
    magnitude,
    matrix_of,
    norm,
    product,
    square,
    turn_about,
)
from evobot.engine.datatypes import Matrix, Vector, where
from evobot.engine.lanes import bits, distinct, each_bit, lane, maximum, minimum, stage
from evobot.engine.narrow import Manifold, collide, distance_outside, face_gaps
from evobot.engine.pack import (
    FEATURES,
    ITSELF,
    Link,
    LinkPair,
    LinkShape,
    Pack,
    add_contact,
    hinged_links,
    shapes_of,
    solid_of,
)

_ROUNDING, _FAR = 2e-6, 1e9
_CLEARANCE = 3e-4
_SERVO_SWING = 1.0
"""In radians: as far as it is worth knowing that a servo's link is clear."""


@stage
def touch_itself(pack: Pack, manifold: Manifold) -> None:
    for j in range(1, len(pack.links)):
        b = pack.links[j]
        is_clear = (b.angle > b.clear_from) & (b.angle < b.clear_to)
        for i in range(j):
            a = pack.links[i]
            reach = a.radius + b.radius
            is_close = (square(b.middle - a.middle) < reach * reach) & (a.radius * b.radius > 0)
            near = bits(is_close & (pack.is_awake > 0)) & ~bits(is_clear & (b.parent == i))
            if near:
                _watch_links(pack, manifold, (i, j), near)


@stage
def _watch_links(pack: Pack, manifold: Manifold, links: tuple[int, int], near: int) -> None:
    """A turn moves a point at unit radius by at most twice the change in its quaternion."""
    i, j = links
    a, b, pair = pack.links[i], pack.links[j], pack.pairs[j * (j - 1) // 2 + i]
    middle = a.turn.T @ (b.middle - a.position)
    orientation = product(conjugate(a.orientation), b.orientation)
    swing = 2 * magnitude(orientation - pair.orientation) * b.radius
    moved = norm(middle - pair.middle) + swing + _ROUNDING
    if near & ~bits(moved < pair.gap):
        pair.middle, pair.orientation = middle, orientation
        pair.gap = _watch_shapes(pack, manifold, links, near, pair, moved)


@stage
def _watch_shapes(
    pack: Pack, manifold: Manifold, links: tuple[int, int], near: int, pair: LinkPair, moved: float
) -> float:
    """Returns the least gap."""
    a, b = pack.links[links[0]], pack.links[links[1]]
    turn = matrix_of(pair.orientation)
    origin, least = pair.middle - turn @ b.centre, _FAR + 0 * b.radius
    for t in shapes_of(b):
        theirs, row = pack.shapes[t], b.first_gap + (t - b.first_shape) * b.first_shape
        centre = origin + turn @ theirs.centre
        whole_gap = _link_gap(a, theirs, centre)
        if not near & ~bits(whole_gap > 0):
            for s in shapes_of(a):
                pack.gaps[row + s] = whole_gap
            least = minimum(whole_gap, least)
            continue
        for s in shapes_of(a):
            gap = pack.gaps[row + s] - moved
            if near & ~bits(gap > 0):
                gap = maximum(gap, _sphere_gap(pack.shapes[s], theirs, centre))
            if near & ~bits(gap > 0):
                pack.gaps[row + s] = maximum(gap, _box_gap(pack.shapes[s], theirs, centre, turn))
                for n in each_bit(near & bits(pack.gaps[row + s] <= 0)):
                    member = lane(pack, n)
                    member.gaps[row + s] = _touch_shapes(member, manifold, links, s, t)
                gap = pack.gaps[row + s]
            pack.gaps[row + s], least = gap, minimum(gap, least)
    return least


@stage
def _link_gap(a: Link, b: LinkShape, centre: Vector) -> float:
    """Shape b has this centre in the frame of link a."""
    return where(b.group >= 0, norm(centre - a.centre) - a.radius - b.radius - _ROUNDING, _FAR)


@stage
def _can_touch(a: LinkShape, b: LinkShape) -> bool:
    return (a.group >= 0) & (b.group >= 0) & (a.group != b.group)


@stage
def _sphere_gap(a: LinkShape, b: LinkShape, centre: Vector) -> float:
    """Shape b has this centre in the frame of a's link."""
    gap = distance_outside(a.half, a.axes.T @ (centre - a.centre)) - b.radius
    return where(_can_touch(a, b), gap - _ROUNDING, _FAR)


@stage
def _box_gap(a: LinkShape, b: LinkShape, centre: Vector, turn: Matrix) -> float:
    """And its link has this turn."""
    of_a, of_b = face_gaps(
        a.half, b.half, a.axes.T @ (centre - a.centre), a.axes.T @ (turn @ b.axes)
    )
    return where(_can_touch(a, b), largest(maximum(of_a, of_b)) - _ROUNDING, _FAR)


@stage
def _touch_shapes(
    member: Pack, manifold: Manifold, links: tuple[int, int], s: int, t: int
) -> float:
    i, j = links
    a, b = solid_of(member.links[i], member.shapes[s]), solid_of(member.links[j], member.shapes[t])
    gap = collide(manifold, a, b)
    for k in range(manifold.count):
        identity, point = (t * FEATURES + k, ITSELF, s), manifold.points[k]
        add_contact(member, identity, (j, i), point, manifold.normal, manifold.depths[k])
    return gap - _ROUNDING


@stage
def find_clear_angles(pack: Pack) -> None:
    """How far each link can turn either way and surely not touch its ever-near parent."""
    for link in hinged_links(pack):
        link.clear_from = -_clear_angle(pack, link, -1.0)
        link.clear_to = _clear_angle(pack, link, 1.0)


@stage
def _clear_angle(pack: Pack, link: Link, way: float) -> float:
    """By conservative advancement: no turn is longer than one that could close the gap."""
    limit = where(link.servo_speed > 0, _SERVO_SWING, math.pi)
    for parent in distinct(link.parent):
        for t in shapes_of(link):
            theirs = pack.shapes[t]
            lever = norm(cross(link.axis, theirs.centre)) + theirs.radius + 1e-9
            for s in shapes_of(pack.links[parent]):
                angle = where(link.parent == parent, 0.0, _FAR)
                while bits(angle < limit):
                    turn = matrix_of(turn_about(link.axis, minimum(angle, limit) * way))
                    gap = _box_gap(pack.shapes[s], theirs, link.offset + turn @ theirs.centre, turn)
                    limit = where(gap > _CLEARANCE, limit, minimum(angle, limit))
                    angle += maximum(gap, 0.0) / lever
    return limit
