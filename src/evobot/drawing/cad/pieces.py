"""The vocabulary of the models: pieces, where they go, and the kit that makes one part."""

import functools
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold
from numpy.typing import NDArray

from evobot.drawing.cad.solids import HOME
from evobot.robot.catalogue import MM, PLATE_THICKNESS, A
from evobot.robot.geometry import Array, Frame, Geometry

Faces = NDArray[np.uint32]

PARAMETRIC_PIECES_KEPT = 256
_SMALLEST_FEATURE = 1e-3


class Role(Enum):
    """What a piece is for. The first five are printed, and the rest bought."""

    CORE = "core"
    STRUCTURE = "structure"
    JOINT = "joint"
    WHEEL = "wheel"
    CONNECTOR = "connector"
    MOTOR = "motor"
    HORN = "horn"
    SENSOR = "sensor"
    BOARD = "board"
    FASTENER = "fastener"

    @property
    def is_printed(self) -> bool:
        return self in (Role.CORE, Role.STRUCTURE, Role.JOINT, Role.WHEEL, Role.CONNECTOR)


@dataclass(frozen=True, eq=False)
class CadPiece:
    """One printed or bought solid. One name has one shape, whose X points off a printer's bed.

    A motor's `shaft` is the direction in which that leaves its case.
    """

    name: str
    role: Role
    solid: Manifold
    needs_support: bool = False
    shaft: Array | None = None

    @functools.cached_property
    def mesh(self) -> tuple[Array, Faces]:
        """Vertices and triangles, without the slivers that single precision would collapse."""
        mesh = self.solid.as_original().simplify(_SMALLEST_FEATURE).to_mesh64()
        return np.array(mesh.vert_properties), np.array(mesh.tri_verts, dtype=np.uint32)


class Item(NamedTuple):
    """A piece in the frame of its part, on one of that part's links."""

    piece: CadPiece
    frame: Frame = HOME
    link: int = A

    def within(self, outer: Frame, link: int) -> "Item":
        return Item(self.piece, outer.compose(self.frame), link)


class Landmark(NamedTuple):
    """How a builder tells a part's four orientations apart: a phrase that a direction ends."""

    phrase: str
    direction: Array


class Kit(NamedTuple):
    """All that makes one part.

    Attributes:
        items: Its pieces.
        steps: How to put them together.
        landmark: None if its orientation does not matter.
        supplies: What it also needs, but is not modelled.
    """

    items: tuple[Item, ...]
    steps: tuple[str, ...]
    landmark: Landmark | None = None
    supplies: tuple[str, ...] = ()


def pivot_of(geometry: Geometry, joint: int = 0) -> float:
    """The x of a simulated joint."""
    return float(geometry.joints[joint].anchor[0] / MM)


def far_plate_of(geometry: Geometry) -> float:
    """The x of the middle of the plate that carries a straight part's child."""
    return float((geometry.slots[1].position[0] - PLATE_THICKNESS / 2) / MM)


def to_tenths(value: float) -> float:
    """A size as it is printed and named, so that parts which differ by less share a piece."""
    return round(value, 1) + 0.0  # The sum turns −0 into 0.
