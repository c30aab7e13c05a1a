"""M2 screws and their holes. A screw's head is towards +X, and its length is below x = 0."""

import functools

from manifold3d import Manifold

from evobot.drawing.cad.pieces import CadPiece, Role
from evobot.drawing.cad.solids import OVERCUT, cone, rod
from evobot.robot.geometry import X

PILOT_HOLE = 1.7
FREE_HOLE = 2.3
HEAD_ROOM = 4.2
GLUE = "Glue for plastic"

_SHANK = 1.6  # Without its thread, which cuts into the pilot hole.
_HEAD_DIAMETER, _HEAD_HEIGHT = 3.6, 1.4
_SUNK_HEAD_HEIGHT = (_HEAD_DIAMETER - _SHANK) / 2
_NUT_DIAMETER, _NUT_HEIGHT = 4.4, 2.6


@functools.cache
def screw(length: int) -> CadPiece:
    return CadPiece(f"M2 × {length} self-tapping screw", Role.FASTENER, _pan_headed(length))


@functools.cache
def bolt(length: int) -> CadPiece:
    return CadPiece(f"M2 × {length} bolt", Role.FASTENER, _pan_headed(length))


@functools.cache
def sunk_screw(length: int) -> CadPiece:
    head = cone(X, (_SHANK, _HEAD_DIAMETER), (-_SUNK_HEAD_HEIGHT, 0))
    solid = head + rod(X, _SHANK, (-length, 0))
    return CadPiece(f"M2 × {length} countersunk self-tapping screw", Role.FASTENER, solid)


@functools.cache
def lock_nut() -> CadPiece:
    span = (0, _NUT_HEIGHT)
    return CadPiece("M2 lock nut", Role.FASTENER, rod(X, _NUT_DIAMETER, span) - rod(X, 2, span))


def countersink(depth: float, headroom: float) -> Manifold:
    """The hole for a sunk screw, and the way to it from above."""
    bevel = (HEAD_ROOM - FREE_HOLE) / 2
    funnel = cone(X, (FREE_HOLE, HEAD_ROOM), (-bevel, 0)) + rod(X, HEAD_ROOM, (0, headroom))
    return funnel + rod(X, FREE_HOLE, (-depth - OVERCUT, 0))


def _pan_headed(length: int) -> Manifold:
    return rod(X, _HEAD_DIAMETER, (0, _HEAD_HEIGHT)) + rod(X, _SHANK, (-length, 0))
