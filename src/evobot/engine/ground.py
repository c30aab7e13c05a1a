"""Contacts with the endless plane z = 0."""

from evobot.engine.algebra import UP, dot, scaled_columns
from evobot.engine.datatypes import WIDTH, Vector
from evobot.engine.lanes import bits, each_bit, lane, stage
from evobot.engine.narrow import corner_edges, corner_signs
from evobot.engine.pack import FEATURES, GROUND, NO_LINK, Link, Pack, add_contact, shapes_of


@stage
def touch_plane(pack: Pack) -> None:
    for number in range(len(pack.links)):
        link = pack.links[number]
        if not bits((pack.position.z + link.middle.z < link.radius) & (pack.is_awake > 0)):
            continue
        up, height = link.turn.T.z, pack.position.z + link.position.z
        for slot in shapes_of(link):
            shape = pack.shapes[slot]
            is_low = height + dot(up, shape.centre) < dot(abs(shape.axes.T @ up), shape.half)
            is_near = is_low & (shape.group >= 0) & (pack.is_awake > 0)
            if bits(is_near):
                _add_corners(pack, number, slot, _sunken_corners(pack, link, slot, up, is_near))


@stage
def _sunken_corners(pack: Pack, link: Link, slot: int, up: Vector, is_near: bool) -> int:
    """Write down a shape's corners. Returns a bit for each corner and lane that is underground."""
    shape, sunken = pack.shapes[slot], 0
    if bits(is_near & (shape.is_cylinder > 0)):
        edges = link.turn @ corner_edges(shape.axes, shape.half, shape.is_cylinder > 0, up)
    else:
        edges = link.turn @ scaled_columns(shape.axes, shape.half)
    centre = link.position + link.turn @ shape.centre
    for corner in range(4):  # Each with the one at the other end of its edge along Z.
        signs = corner_signs(corner)
        across = edges.x * signs.x + edges.y * signs.y
        sunken |= _note_corner(pack, corner, centre + (across - edges.z), is_near)
        sunken |= _note_corner(pack, corner + 4, centre + (across + edges.z), is_near)
    return sunken


@stage
def _note_corner(pack: Pack, corner: int, point: Vector, is_near: bool) -> int:
    pack.corners[corner] = point
    return bits(is_near & (point.z + pack.position.z < 0)) << (WIDTH * corner)


@stage
def _add_corners(pack: Pack, link: int, slot: int, sunken: int) -> None:
    for bit in each_bit(sunken):
        corner, member = bit // WIDTH, lane(pack, bit % WIDTH)
        point = member.corners[corner]
        identity, depth = (slot * FEATURES + corner, GROUND, 0), -(point.z + member.position.z)
        add_contact(member, identity, (link, NO_LINK), point, UP, depth)
