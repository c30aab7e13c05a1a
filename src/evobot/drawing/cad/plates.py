"""The bevelled plate by which parts join, the groove that it slides into, and the connectors.

A plate is centred on its frame, with its wide face towards −X: that is the side of its neighbour.
"""

import functools
import math

from manifold3d import Manifold

from evobot.drawing.cad.pieces import CadPiece, Role
from evobot.drawing.cad.solids import (
    CLEARANCE,
    OVERCUT,
    Span,
    box,
    centred,
    corners,
    facing_back,
    hull,
    placed,
    rod,
    shifted,
    tapered,
    union,
)
from evobot.robot.catalogue import MM, PLATE_THICKNESS
from evobot.robot.geometry import Array, X, Z

THICKNESS = PLATE_THICKNESS / MM
FACE = THICKNESS / 2
"""The x of the narrow face, on which a part stands."""

WIDTH = 34.0
NARROW_WIDTH = WIDTH - 2 * THICKNESS

_HOLE_DIAMETER, _HOLE_INSET = 2.0, 4.5
_SLOT_LENGTH, _SLOT_WIDTH, _SLOT_INSET = 9.0, 3.0, 7.0
_TALLEST_PART = 150.0
_CLIP_WALL = 1.8
_CLIP_SNAP = 0.5


def on_plate(solid: Manifold, *, slots: bool = True) -> Manifold:
    """A solid that starts at x = 0, joined to a plate.

    Whatever is wider than the plate is cut back to 45°, to clear the groove and print unsupported.
    """
    flare = tapered((FACE, NARROW_WIDTH), (FACE + _TALLEST_PART, NARROW_WIDTH + 2 * _TALLEST_PART))
    root = box((0, FACE), centred(NARROW_WIDTH), centred(NARROW_WIDTH))
    return _plate(slots) + (solid ^ (flare + root))


def cable_slots(span: Span) -> Manifold:
    offset = WIDTH / 2 - _SLOT_INSET
    slots = (box(span, centred(_SLOT_LENGTH), centred(_SLOT_WIDTH, z)) for z in (-offset, offset))
    return union(*slots)


def groove(way_in: Array) -> Manifold:
    """The dovetail that holds a plate, open in one direction and stopped in the other."""
    return hull(_room(), shifted(_room(), 2 * WIDTH * way_in))


@functools.cache
def cube_connector() -> CadPiece:
    """Two plates, narrow face to narrow face at x = 0, for the grooves of two cubes."""
    plate = shifted(_plate(slots=True), -FACE * X)
    return CadPiece("cube-connector", Role.CONNECTOR, plate + placed(plate, facing_back(0)))


@functools.cache
def plate_clip() -> CadPiece:
    """A U that snaps over the edges of two plates, wide face to wide face at x = 0."""
    span = centred(2 * THICKNESS)
    outline = hull(*(rod(X, 2 * _CLIP_WALL, span, corner) for corner in corners(WIDTH / 2)))
    room = shifted(_room(), FACE * X).trim_by_plane(X, 0)
    both = hull(room, placed(room, facing_back(0)))
    mouth = shifted(both.scale((1, 1 - 2 * _CLIP_SNAP / WIDTH, 1)), WIDTH / 2 * Z)
    return CadPiece("plate-clip", Role.CONNECTOR, outline - both - mouth)


@functools.cache
def _plate(slots: bool) -> Manifold:
    through = centred(THICKNESS + 2 * OVERCUT)
    holes = (rod(X, _HOLE_DIAMETER, through, at) for at in corners(WIDTH / 2 - _HOLE_INSET))
    drilled = tapered((-FACE, WIDTH), (FACE, NARROW_WIDTH)) - union(*holes)
    return drilled - cable_slots(through) if slots else drilled


@functools.cache
def _room() -> Manifold:
    """A plate with clearance on every side, and open at its narrow face."""
    widest = WIDTH + 2 * CLEARANCE
    bevel_starts = -FACE + (math.sqrt(2) - 1) * CLEARANCE
    top = FACE + OVERCUT
    return tapered(
        (-FACE - CLEARANCE, widest),
        (bevel_starts, widest),
        (top, widest - 2 * (top - bevel_starts)),
    )
