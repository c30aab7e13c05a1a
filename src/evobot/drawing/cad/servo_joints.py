"""The active hinge and the active cardan: a 9 g servo in a holder, which turns in a fork.

The servo's shaft is along +Y in every frame here, and heights along it are from the part's axis.
"""

import functools
import math

from manifold3d import Manifold

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import FREE_HOLE, HEAD_ROOM, PILOT_HOLE, screw
from evobot.drawing.cad.pieces import CadPiece, Item, Kit, Landmark, Role, far_plate_of, pivot_of
from evobot.drawing.cad.solids import (
    CLEARANCE,
    OVERCUT,
    RUNNING_GAP,
    along,
    box,
    centred,
    facing_back,
    hull,
    lug,
    pointing,
    rod,
    shifted,
    union,
)
from evobot.robot.catalogue import A, B, C
from evobot.robot.geometry import Frame, Geometry, X, Y, Z, rotation

# An SG90, with its shaft at x = 0 and its case towards −X.
_CASE_WIDTH, _CASE_FRONT, _CASE_BACK = 12.0, 6.0, -16.5
_TAB_END, _TAB_HOLE = -21.25, -19.15
_CASE_BOTTOM = -13.2
_TAB_BOTTOM, _TAB_TOP = _CASE_BOTTOM + 16.0, _CASE_BOTTOM + 18.5
_CASE_TOP, _GEARS_TOP = _CASE_BOTTOM + 22.5, _CASE_BOTTOM + 26.7
_SHAFT_TOP, _SHAFT_DIAMETER = _CASE_BOTTOM + 29.9, 4.8
_HORN_BOTTOM, _ARM_BOTTOM, _HORN_TOP = _CASE_BOTTOM + 27.2, _CASE_BOTTOM + 30, _CASE_BOTTOM + 31.5
_HORN_HUB, _ARM_WIDTH, _ARM_LENGTH = 7.0, 5.0, 8.5

_POCKET_CLEARANCE = 0.3  # Servos of this size differ a little from maker to maker.
_HOLDER_WALL, _HOLDER_FLOOR, _HOLDER_WALL_FRONT = 1.7, 3.4, 3.0
_FLOOR_BOTTOM = _CASE_BOTTOM - _HOLDER_FLOOR

_FORK_WIDTH, _PIVOT_CHEEK, _HORN_CHEEK = 13.0, 2.4, 3.4
_FORK_INSIDE = (_FLOOR_BOTTOM - RUNNING_GAP, _ARM_BOTTOM)
_FORK_OUTSIDE = (_FORK_INSIDE[0] - _PIVOT_CHEEK, _FORK_INSIDE[1] + _HORN_CHEEK)
_SWING_RADIUS = math.hypot(_CASE_FRONT, _CASE_WIDTH / 2) + RUNNING_GAP

_CROSS_HOLE = 3.5 * (Y - Z)
_CROSS_SCREW_SEAT = 1.3
_CROSS_SCREW, _TAB_SCREW, _PIVOT_SCREW, _HORN_SCREW = 4, 6, 6, 8

_DRIVE_STEPS = (
    "Snip off the servo's mounting tab at the shaft end. Cut its single-armed horn to "
    f"{_ARM_LENGTH:g} mm from the centre.",
    "Slide the servo into the holder, shaft end last, and fix its other tab with an "
    f"M2 × {_TAB_SCREW} screw.",
    "Power the servo and centre it. Press the horn on with its arm pointing straight away from "
    "the holder's plate.",
    f"Slide the horn into the fork's slot. Drive an M2 × {_HORN_SCREW} screw through the fork into "
    f"the shaft, and an M2 × {_PIVOT_SCREW} through the other cheek as the pivot, not quite tight.",
)


def active_hinge(geometry: Geometry) -> Kit:
    pivot, far = pivot_of(geometry), far_plate_of(geometry)
    driven = (Item(_hinge_fork(pivot)), *_fork_fittings(pivot))
    holder = _loaded_holder("hinge-servo-holder", far - pivot)
    items = (*driven, *(item.within(facing_back(far), B) for item in holder))
    steps = ("Take a `hinge-servo-holder` and a `hinge-fork`.", *_DRIVE_STEPS)
    return Kit(items, steps, Landmark("the fork nearest, and the servo's horn facing", Y))


def active_cardan(geometry: Geometry) -> Kit:
    """Two like halves, whose forks are screwed back to back at right angles."""
    reach, far = pivot_of(geometry), far_plate_of(geometry)
    pivot = far / 2 - reach
    fastening = Item(screw(_CROSS_SCREW), pointing(X, _CROSS_SCREW_SEAT * X + _CROSS_HOLE))
    fork = (Item(_cardan_fork(pivot)), fastening, *_fork_fittings(pivot))
    holder = _loaded_holder("cardan-servo-holder", reach)
    far_half = (
        *(item.within(along(far / 2), C) for item in fork),
        *(item.within(facing_back(far), B) for item in holder),
    )
    end_for_end = Frame(far * X, rotation((Y + Z) / math.sqrt(2), 180))
    near_half = (item.within(end_for_end, A if item.link == B else C) for item in far_half)
    steps = (
        "Put two `cardan-fork` pieces back to back at right angles, each wide hole over a narrow "
        f"one, and join them with an M2 × {_CROSS_SCREW} screw from each side. "
        "Then do the following for each fork, with a `cardan-servo-holder`.",
        *_DRIVE_STEPS,
    )
    return Kit((*near_half, *far_half), steps, Landmark("the nearer servo's horn facing", Z))


def _loaded_holder(name: str, pivot: float) -> tuple[Item, ...]:
    tab_screw = Item(screw(_TAB_SCREW), pointing(Y, (pivot + _TAB_HOLE) * X + _TAB_TOP * Y))
    return Item(_holder(name, pivot)), Item(_servo(), along(pivot)), tab_screw


def _fork_fittings(pivot: float) -> tuple[Item, ...]:
    below, above = (pivot * X + y * Y for y in _FORK_OUTSIDE)
    return (
        Item(_horn(), along(pivot)),
        Item(screw(_HORN_SCREW), pointing(Y, above)),
        Item(screw(_PIVOT_SCREW), pointing(-Y, below)),
    )


@functools.cache
def _holder(name: str, pivot: float) -> CadPiece:
    """A pocket that is open at the shaft end, where the servo's cable leaves it."""
    inside = _CASE_WIDTH + 2 * _POCKET_CLEARANCE
    outside = centred(inside + 2 * _HOLDER_WALL)
    walls = box((0, pivot + _HOLDER_WALL_FRONT), (_FLOOR_BOTTOM, _TAB_BOTTOM), outside)
    floor = lug(Y, _CASE_WIDTH, (_FLOOR_BOTTOM, _CASE_BOTTOM), pivot)
    top, tab = plates.WIDTH, (_TAB_BOTTOM, _TAB_TOP + _POCKET_CLEARANCE)
    cuts = union(
        box((_CASE_BACK - _POCKET_CLEARANCE, pivot), (_CASE_BOTTOM, top), centred(inside)),
        box((_TAB_END - CLEARANCE, 0), tab, centred(inside)),
        rod(Y, PILOT_HOLE, (_TAB_TOP - _TAB_SCREW - OVERCUT, top), _TAB_HOLE * X),
        rod(Y, HEAD_ROOM, (_TAB_TOP, top), _TAB_HOLE * X),
        rod(Y, PILOT_HOLE, (-top, 0)),
    )
    return CadPiece(name, Role.JOINT, plates.on_plate(walls + floor) - shifted(cuts, pivot * X))


@functools.cache
def _hinge_fork(pivot: float) -> CadPiece:
    return CadPiece("hinge-fork", Role.JOINT, plates.on_plate(_fork(pivot)))


@functools.cache
def _cardan_fork(pivot: float) -> CadPiece:
    through = (-OVERCUT, pivot)
    holes = union(
        rod(X, FREE_HOLE, through, _CROSS_HOLE),
        rod(X, HEAD_ROOM, (_CROSS_SCREW_SEAT, pivot), _CROSS_HOLE),
        rod(X, PILOT_HOLE, through, -_CROSS_HOLE),
    )
    return CadPiece("cardan-fork", Role.JOINT, _fork(pivot) - holes)


def _fork(pivot: float) -> Manifold:
    """Two cheeks on a bar at x = 0. The horn slides into one from its tip, and keys it."""
    seat = (_ARM_BOTTOM - OVERCUT, _HORN_TOP)
    hub = rod(Y, _HORN_HUB + 2 * CLEARANCE, seat)
    cuts = union(
        box((-_SWING_RADIUS, _FORK_WIDTH), _FORK_INSIDE, centred(plates.WIDTH)),
        hull(hub, shifted(hub, _FORK_WIDTH * X)),
        box((-_ARM_LENGTH - CLEARANCE, 0), seat, centred(_ARM_WIDTH + CLEARANCE)),
        rod(Y, FREE_HOLE, centred(2 * plates.WIDTH)),
    )
    return lug(Y, _FORK_WIDTH, _FORK_OUTSIDE, pivot) - shifted(cuts, pivot * X)


@functools.cache
def _servo() -> CadPiece:
    width = centred(_CASE_WIDTH)
    solid = union(
        box((_CASE_BACK, _CASE_FRONT), (_CASE_BOTTOM, _CASE_TOP), width),
        box((_TAB_END, 0), (_TAB_BOTTOM, _TAB_TOP), width),
        rod(Y, _CASE_WIDTH - CLEARANCE, (0, _GEARS_TOP)),
        rod(Y, _SHAFT_DIAMETER, (0, _SHAFT_TOP)),
    )
    holes = (
        rod(Y, PILOT_HOLE, (_CASE_TOP, _HORN_TOP)),
        rod(Y, FREE_HOLE, (0, _CASE_TOP), _TAB_HOLE * X),
    )
    name = "9 g micro servo (SG90: 180° of travel, 0.18 N·m, 0.1 s for 60°)"
    return CadPiece(name, Role.MOTOR, solid - union(*holes), shaft=Y)


@functools.cache
def _horn() -> CadPiece:
    hub = rod(Y, _HORN_HUB, (_HORN_BOTTOM, _HORN_TOP))
    arm = box((-_ARM_LENGTH, 0), (_ARM_BOTTOM, _HORN_TOP), centred(_ARM_WIDTH))
    socket = rod(Y, _SHAFT_DIAMETER + CLEARANCE, (0, _SHAFT_TOP))
    solid = hub + arm - socket - rod(Y, FREE_HOLE, (0, _HORN_TOP + OVERCUT))
    return CadPiece("Single-armed servo horn (sold with the servo)", Role.HORN, solid)
