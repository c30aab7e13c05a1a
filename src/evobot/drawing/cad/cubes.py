"""Cores and bricks: a shell with a groove in each side, and a lid that locks the plates in.

The pieces are modelled as they are printed, so their X is the cube's Z.
"""

import functools
from collections.abc import Collection

from manifold3d import Manifold

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import GLUE, PILOT_HOLE, countersink, sunk_screw
from evobot.drawing.cad.pieces import CadPiece, Item, Kit, Landmark, Role
from evobot.drawing.cad.solids import (
    CLEARANCE,
    OVERCUT,
    Span,
    box,
    centred,
    corners,
    hull,
    placed,
    pointing,
    rod,
    shifted,
    union,
)
from evobot.robot.catalogue import A
from evobot.robot.geometry import Array, Frame, X, Y, Z

TOP_SLOT, BOTTOM_SLOT = 4, 5

_WIDTH, _HEIGHT = 41.0, 35.5
_EDGE_RADIUS = 1.0
_CAVITY, _FLOOR = 34.0, 1.6
_WINDOW, _WINDOW_EDGE = 24.0, 10.0  # An octagon that shows a plate's slots, and bridges easily.
_SCREW_OFFSET, _POST_DIAMETER, _SCREW_LENGTH = 16.7, 4.4, 6
_BOARD_WIDTH, _BOARD_THICKNESS, _BOARD_TAPE = 30.0, 1.6, 1.0
_CHIP_WIDTH, _CHIP_HEIGHT = 10.0, 1.2

_PLATE_OFFSET = _WIDTH / 2 - plates.FACE
_RIM = plates.WIDTH / 2 + CLEARANCE
_LID_TOP = _WIDTH / 2 - plates.THICKNESS - CLEARANCE  # Level with the floor of a groove.


def cube(role: Role, used_slots: Collection[int], *, has_board: bool) -> Kit:
    """A cube, with a socket on top or underneath if that slot is used."""
    up, down = pointing(Z), pointing(-Z)
    lid = _socket("cube-top-socket", role, _RIM) if TOP_SLOT in used_slots else _lid(role)
    items = [Item(_shell(role), up), *_screwed_on(lid, up)]
    steps = ["Clear the `cube`'s four grooves, until a plate slides freely down each."]
    if has_board:
        items.append(Item(_board(), up))
        steps.append("Fix the board flat on the floor with foam tape, chips upward.")
    if BOTTOM_SLOT in used_slots:
        items += _screwed_on(_socket("cube-bottom-socket", role, _HEIGHT / 2), down)
        steps.append("Fix the `cube-bottom-socket` under the floor with four countersunk screws.")
    steps.append(f"Keep the `{lid.name}` and its four screws for later.")
    glue = (GLUE,) if {TOP_SLOT, BOTTOM_SLOT} & set(used_slots) else ()
    return Kit(tuple(items), tuple(steps), Landmark("its open top facing", Z), glue)


def _screwed_on(lid: CadPiece, side: Frame) -> list[Item]:
    heads = (pointing(X, _LID_TOP * X + corner) for corner in corners(_SCREW_OFFSET))
    screws = (Item(sunk_screw(_SCREW_LENGTH), head).within(side, A) for head in heads)
    return [Item(lid, side), *screws]


@functools.cache
def _shell(role: Role) -> CadPiece:
    bottom, through = -_HEIGHT / 2, centred(_WIDTH + 2 * OVERCUT)
    screws = corners(_SCREW_OFFSET)
    cavity = box((bottom + _FLOOR, _WIDTH), centred(_CAVITY), centred(_CAVITY))
    cavity -= union(*(rod(X, _POST_DIAMETER, centred(3 * _WIDTH), at) for at in screws))
    pilots = (rod(X, PILOT_HOLE, through, at) for at in screws)
    windows = (placed(_window(through), pointing(axis)) for axis in (X, Y, Z))
    grooves = (_groove_in(side) for side in (Y, -Y, Z, -Z))
    solid = _outline((bottom, _RIM)) - union(cavity, *pilots, *windows, *grooves)
    return CadPiece("cube", role, solid)


def _groove_in(side: Array) -> Manifold:
    plate = pointing(side, _PLATE_OFFSET * side)
    return placed(plates.groove(way_in=plate.axes.T @ X), plate)


@functools.cache
def _lid(role: Role) -> CadPiece:
    return CadPiece("cube-lid", role, _cover((_RIM, _LID_TOP)))


@functools.cache
def _socket(name: str, role: Role, seat: float) -> CadPiece:
    """A lid with a groove of its own, which lies on the shell at `seat` from the cube's centre."""
    groove = shifted(plates.groove(way_in=Y), _PLATE_OFFSET * X)
    return CadPiece(name, role, _cover((seat, _WIDTH / 2)) - groove)


def _cover(span: Span) -> Manifold:
    hole = countersink(depth=_LID_TOP - span[0], headroom=_WIDTH)
    holes = (shifted(hole, _LID_TOP * X + corner) for corner in corners(_SCREW_OFFSET))
    return _outline(span) - union(_window((0, _WIDTH)), *holes)


def _outline(span: Span) -> Manifold:
    edges = corners(_WIDTH / 2 - _EDGE_RADIUS)
    return hull(*(rod(X, 2 * _EDGE_RADIUS, span, at) for at in edges))


def _window(span: Span) -> Manifold:
    wide, narrow = centred(_WINDOW), centred(_WINDOW_EDGE)
    return hull(box(span, wide, narrow), box(span, narrow, wide))


@functools.cache
def _board() -> CadPiece:
    underside = -_HEIGHT / 2 + _FLOOR + _BOARD_TAPE
    top = underside + _BOARD_THICKNESS
    card = box((underside, top), centred(_BOARD_WIDTH), centred(_BOARD_WIDTH))
    chip = box((underside, top + _CHIP_HEIGHT), centred(_CHIP_WIDTH), centred(_CHIP_WIDTH))
    return CadPiece("NanoWii board (ATmega32U4 and MPU6050)", Role.BOARD, card + chip)
