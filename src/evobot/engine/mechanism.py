"""What a member is made of, and loading that into a lane of a pack."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from evobot.engine.algebra import (
    IDENTITY,
    ZERO,
    norm,
    point_inertia,
    scaled_columns,
    turned_inertia,
)
from evobot.engine.datatypes import Matrix, Record, Table, Vector
from evobot.engine.lanes import maximum, stage
from evobot.engine.pack import Link, Pack
from evobot.engine.solver import COMPLIANCE

_HEAVY = 2.0
"""In kg. Contacts are stiffer in proportion for a heavier member, so that it sinks no deeper."""


class Hinge(Record):
    """What carries a link, as assembled. The root's has only zeros."""

    parent: int
    anchor: Vector
    axis: Vector
    strength: float  # Its motor's most torque, in N·m; 0 for none.
    servo_speed: float  # A servo's most speed, in rad/s; 0 if the motor's target is a speed.


class Piece(Record):
    """A uniform box, or a cylinder along its own Z, as assembled."""

    link: int
    centre: Vector
    axes: Matrix
    half: Vector
    is_cylinder: int
    mass: float
    group: int  # Pieces of one group pass through each other. With −1 it has no surface.


class Mechanism(Record):
    """A tree of links, in the frame of its root and with every hinge at zero.

    Attributes:
        hinges: One for each link, depth first from the root.
        pieces: What the links are made of, in any order.
    """

    hinges: Table[Hinge]
    pieces: Table[Piece]

    def __init__(self, hinges: Table[Hinge], pieces: Table[Piece]) -> None:
        super().__init__(hinges=hinges, pieces=pieces)
        links = pieces["link"][pieces["group"] >= 0]
        self.shape_counts: list[int] = np.bincount(links, minlength=len(hinges)).tolist()

    @classmethod
    def box(cls, half: ArrayLike, mass: float) -> Self:
        return cls(Hinge.table(1), Piece.table(1, axes=np.eye(3), half=half, mass=mass))


@stage
def load(member: Pack, mechanism: Mechanism, scale: tuple[float, float], time_step: float) -> None:
    """Build an empty lane into a mechanism, with its masses and strengths scaled."""
    hinges, mass = mechanism.hinges, 0.0
    for number in range(len(hinges)):
        link, hinge = member.links[number], hinges[number]
        link.parent, link.axis, link.end = hinge.parent, hinge.axis, number + 1
        link.offset = hinge.anchor - hinges[hinge.parent].anchor
        link.strength, link.servo_speed = hinge.strength * scale[1], hinge.servo_speed
        _weigh_link(link, mechanism, number, scale[0])
        _load_shapes(member, mechanism, number)
        mass += link.mass
    for number in range(len(hinges) - 1, 0, -1):
        parent = member.links[hinges[number].parent]
        parent.end = max(parent.end, member.links[number].end)
    member.give = COMPLIANCE / time_step * min(_HEAVY / mass, 1.0)


@stage
def _weigh_link(link: Link, mechanism: Mechanism, number: int, scale: float) -> None:
    mass, moment, inertia = 0.0, ZERO, IDENTITY * 0.0
    for piece in mechanism.pieces:
        if piece.link == number:
            arm = piece.centre - mechanism.hinges[number].anchor
            mass, moment = mass + piece.mass, moment + arm * piece.mass
            inertia += _own_inertia(piece) + point_inertia(piece.mass, arm)
    centre = moment / maximum(mass, 1e-30)
    link.mass, link.centre = mass * scale, centre
    link.inertia = (inertia - point_inertia(mass, centre)) * scale


@stage
def _own_inertia(piece: Piece) -> Matrix:
    across = 1 / 4 if piece.is_cylinder else 1 / 3
    spread = piece.half * piece.half * Vector(across, across, 1 / 3) * piece.mass
    moments = Vector(spread.y + spread.z, spread.x + spread.z, spread.x + spread.y)
    return turned_inertia(scaled_columns(IDENTITY, moments), piece.axes)


@stage
def _load_shapes(member: Pack, mechanism: Mechanism, number: int) -> None:
    link = member.links[number]
    slot = link.first_shape
    for piece in mechanism.pieces:
        if piece.link == number and piece.group >= 0:
            shape, half = member.shapes[slot], piece.half
            shape.centre = piece.centre - mechanism.hinges[number].anchor
            shape.axes, shape.half = piece.axes, half
            shape.is_cylinder, shape.group = piece.is_cylinder, piece.group
            shape.radius = norm(Vector(half.x, 0, half.z) if piece.is_cylinder else half)
            link.radius = max(link.radius, norm(shape.centre - link.centre) + shape.radius)
            slot += 1
