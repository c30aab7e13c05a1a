"""Parts that spin about X: both wheels, the wheg and the rotator."""

import functools

from manifold3d import Manifold

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import FREE_HOLE, PILOT_HOLE, screw
from evobot.drawing.cad.pieces import (
    PARAMETRIC_PIECES_KEPT,
    CadPiece,
    Item,
    Kit,
    Landmark,
    Role,
    far_plate_of,
    pivot_of,
    to_tenths,
)
from evobot.drawing.cad.solids import (
    CLEARANCE,
    OVERCUT,
    RUNNING_GAP,
    Span,
    along,
    box,
    centred,
    facing_back,
    hull,
    placed,
    rod,
    rolled,
    union,
)
from evobot.robot.catalogue import MM, B
from evobot.robot.geometry import Geometry, X, Y, Z

_THICKNESS, _HUB_DIAMETER, _RIM_DEPTH = 4.0, 18.0, 5.0
_DISC = centred(_THICKNESS)
_SPOKE_ANGLES = (60, 180, 300)
_SPOKE_SLENDERNESS = 9.0
_NOTCH_PITCH, _NOTCH_WIDTH, _NOTCH_DEPTH = 10, 1.6, 1.0
_WHEG_HUB, _WHEG_REACH = 0.3, 1.3  # Of the nominal radius, as simulated.
_BOSS_DIAMETER, _BOSS_HEIGHT, _SET_SCREW_PILOT = 12.0, 5.0, 2.6
_ROTATOR_BOSS_HEIGHT = 7.5

# An N20 gear motor, in the frame of its part.
_MOTOR_WIDTH, _MOTOR_HEIGHT = 12.0, 10.0
_MOTOR_BACK, _GEARBOX_BACK, _MOTOR_FRONT = 1.8, 16.8, 25.8
_SHAFT_DIAMETER, _SHAFT_END = 3.0, 35.8
_MOUNT_WALL, _MOUNT_FRONT, _BUSH_ROOM = 1.6, 27.1, 4.4

_AXLE_DIAMETER, _SHOULDER_DIAMETER = 8.0, 12.0
_CAP_THICKNESS, _CAP_SCREW = 1.6, 8

_DRIVE_SUPPLIES = ("M3 × 5 set screw", "Small cable tie", "H-bridge channel (half a DRV8833)")
_MOUNT_STEP = (
    "Solder leads to the gear motor, lay it in the `motor-mount`, and hold it with a cable tie."
)


def active_wheel(geometry: Geometry, radius: float) -> Kit:
    return _driven(Item(_driven_wheel(to_tenths(radius / MM)), along(pivot_of(geometry)), B))


def active_wheg(geometry: Geometry, radius: float) -> Kit:
    kit = _driven(Item(_wheg(to_tenths(radius / MM)), along(pivot_of(geometry)), B))
    return kit._replace(landmark=Landmark("one leg pointing", -Z))


def rotator(geometry: Geometry) -> Kit:
    kit = _driven(Item(_rotator_head(), facing_back(far_plate_of(geometry)), B))
    return kit._replace(landmark=Landmark("the motor nearest, and its mount open", Z))


def passive_wheel(geometry: Geometry, radius: float) -> Kit:
    middle = pivot_of(geometry)
    axle_end = middle + _THICKNESS / 2 + RUNNING_GAP
    wheel = _free_wheel(to_tenths(radius / MM))
    items = (
        Item(_axle(middle - _THICKNESS / 2 - RUNNING_GAP, axle_end)),
        Item(wheel, along(middle), B),
        Item(_axle_cap(), along(axle_end)),
        Item(screw(_CAP_SCREW), along(axle_end + _CAP_THICKNESS)),
    )
    step = f"Put the `{wheel.name}` on the `wheel-axle`, and screw the `wheel-cap` to its end."
    return Kit(items, (step,))


def _driven(load: Item) -> Kit:
    step = (
        f"Push the `{load.piece.name}` on to the shaft, just clear of the mount, and tighten "
        "the set screw in its boss against the shaft's flat."
    )
    items = (Item(_motor_mount()), Item(_gear_motor()), load)
    return Kit(items, (_MOUNT_STEP, step), supplies=_DRIVE_SUPPLIES)


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _driven_wheel(radius: float) -> CadPiece:
    return CadPiece(f"driven-wheel-r{radius:g}", Role.WHEEL, _with_boss(_wheel(radius)))


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _free_wheel(radius: float) -> CadPiece:
    bore = rod(X, _AXLE_DIAMETER + 2 * CLEARANCE, centred(2 * _THICKNESS))
    return CadPiece(f"free-wheel-r{radius:g}", Role.WHEEL, _wheel(radius) - bore)


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _wheg(radius: float) -> CadPiece:
    width = _spoke_width(radius)
    tip = (_WHEG_REACH * radius - width / 2) * Z
    leg = hull(rod(X, width, _DISC), rod(X, width, _DISC, tip))
    solid = rod(X, 2 * _WHEG_HUB * radius, _DISC) + _around(leg, *_SPOKE_ANGLES)
    return CadPiece(f"wheg-r{radius:g}", Role.WHEEL, _with_boss(solid))


def _wheel(radius: float) -> Manifold:
    through = centred(2 * _THICKNESS)
    notch = box(through, centred(_NOTCH_WIDTH), (radius - _NOTCH_DEPTH, radius + OVERCUT))
    rim = rod(X, 2 * radius, _DISC) - rod(X, 2 * (radius - _RIM_DEPTH), through)
    spoke = box(_DISC, centred(_spoke_width(radius)), (0, radius - _RIM_DEPTH / 2))
    wheel = union(rim, rod(X, _HUB_DIAMETER, _DISC), _around(spoke, *_SPOKE_ANGLES))
    return wheel - _around(notch, *range(0, 360, _NOTCH_PITCH))


def _spoke_width(radius: float) -> float:
    return max(_THICKNESS, (radius - _HUB_DIAMETER / 2) / _SPOKE_SLENDERNESS)


def _around(solid: Manifold, *angles: float) -> Manifold:
    return union(*(placed(solid, rolled(angle)) for angle in angles))


def _with_boss(disc: Manifold) -> Manifold:
    boss = (_THICKNESS / 2, _THICKNESS / 2 + _BOSS_HEIGHT)
    return disc + rod(X, _BOSS_DIAMETER, (0, boss[1])) - _shaft_holes(boss)


def _shaft_holes(boss: Span) -> Manifold:
    bore = rod(X, _SHAFT_DIAMETER + CLEARANCE, (-_THICKNESS, boss[1] + OVERCUT))
    return bore + rod(Y, _SET_SCREW_PILOT, (0, _BOSS_DIAMETER), sum(boss) / 2 * X)


@functools.cache
def _rotator_head() -> CadPiece:
    boss = (plates.FACE, plates.FACE + _ROTATOR_BOSS_HEIGHT)
    solid = plates.on_plate(rod(X, _BOSS_DIAMETER, (0, boss[1]))) - _shaft_holes(boss)
    return CadPiece("rotator-head", Role.JOINT, solid)


@functools.cache
def _motor_mount() -> CadPiece:
    """A trough, open towards +Z, whose ends keep the motor from sliding."""
    width, height = _MOTOR_WIDTH + 2 * CLEARANCE, _MOTOR_HEIGHT + 2 * CLEARANCE
    floor, top = -height / 2, _MOTOR_HEIGHT / 2
    block = box((0, _MOUNT_FRONT), centred(width + 2 * _MOUNT_WALL), (floor - _MOUNT_WALL, top))
    length = (_MOTOR_BACK - CLEARANCE, _MOTOR_FRONT + CLEARANCE)
    pocket = box(length, centred(width), (floor, height))
    front = (_MOTOR_FRONT, _SHAFT_END)
    notch = hull(rod(X, _BUSH_ROOM, front), rod(X, _BUSH_ROOM, front, height * Z))
    return CadPiece("motor-mount", Role.JOINT, plates.on_plate(block - pocket - notch))


@functools.cache
def _gear_motor() -> CadPiece:
    section = centred(_MOTOR_WIDTH), centred(_MOTOR_HEIGHT)
    can = rod(X, _MOTOR_WIDTH - CLEARANCE, (_MOTOR_BACK, _MOTOR_FRONT))
    solid = union(
        can ^ box((_MOTOR_BACK, _MOTOR_FRONT), *section),
        box((_GEARBOX_BACK, _MOTOR_FRONT), *section),
        rod(X, _SHAFT_DIAMETER, (_GEARBOX_BACK, _SHAFT_END)),
    )
    name = (
        "N20 gear motor (12 × 10 × 24 mm, 3 mm D shaft; at 6 V, 100 rpm and 0.39 N·m stalled; "
        "driven at up to 60 rpm)"
    )
    return CadPiece(name, Role.MOTOR, solid, shaft=X)


@functools.cache
def _axle(shoulder: float, end: float) -> CadPiece:
    post = rod(X, _SHOULDER_DIAMETER, (0, shoulder)) + rod(X, _AXLE_DIAMETER, (0, end))
    pilot = rod(X, PILOT_HOLE, (-plates.THICKNESS, end + OVERCUT))
    return CadPiece("wheel-axle", Role.JOINT, plates.on_plate(post) - pilot)


@functools.cache
def _axle_cap() -> CadPiece:
    hole = rod(X, FREE_HOLE, (-OVERCUT, _CAP_THICKNESS + OVERCUT))
    return CadPiece("wheel-cap", Role.JOINT, rod(X, _SHOULDER_DIAMETER, (0, _CAP_THICKNESS)) - hole)
