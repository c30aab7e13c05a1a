"""The parametric joint: an elbow that sets the bend, glued into an arm that sets the rest."""

import functools

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import GLUE
from evobot.drawing.cad.pieces import (
    PARAMETRIC_PIECES_KEPT,
    CadPiece,
    Item,
    Kit,
    Landmark,
    Role,
    to_tenths,
)
from evobot.drawing.cad.solids import (
    CLEARANCE,
    HOME,
    OVERCUT,
    box,
    centred,
    facing_back,
    hull,
    lug,
    placed,
    rod,
    rolled,
)
from evobot.robot.catalogue import MM
from evobot.robot.geometry import Frame, Geometry, X, Y, Z, rotation

_PIVOT, _KNUCKLE_DIAMETER = 6.75, 10.0
_WIDTH, _DEPTH = 20.0, 9.0
_BORE_WIDTH, _BORE_DEPTH = 16.0, 5.0
_SHOULDER, _TONGUE = 5.0, 10.0
_GLUE_LINE = 0.1  # Also takes up the rounding of the arm's length.
_STEEPEST_OVERHANG = 45.0


def parametric_joint(geometry: Geometry, length: float, bend: float, twist: float) -> Kit:
    elbow = _elbow(to_tenths(abs(bend)))
    arm = _arm(to_tenths(length / MM), to_tenths(twist))
    slot = geometry.slots[1]
    tip = Frame(slot.position / MM, slot.axes).compose(facing_back(-plates.FACE))
    # One elbow serves for both signs of a bend.
    items = (Item(elbow, HOME if bend >= 0 else rolled(180)), Item(arm, tip))
    step = f"Glue the tongue of the `{elbow.name}` into the `{arm.name}`, up to its shoulder."
    landmark = Landmark("the elbow nearest, and bending", -Z if bend >= 0 else Z)
    if to_tenths(bend) == 0:
        landmark = Landmark("the elbow nearest, and a broad side of the arm facing", Z)
    return Kit(items, (step,), landmark, (GLUE,))


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _elbow(bend: float) -> CadPiece:
    width = centred(_WIDTH)
    shoulder = hull(rod(Y, _DEPTH, width), box((0, _SHOULDER), width, centred(_DEPTH)))
    section = centred(_BORE_WIDTH - 2 * CLEARANCE), centred(_BORE_DEPTH - 2 * CLEARANCE)
    tongue = box((0, _SHOULDER + _TONGUE), *section)
    bent = placed(shoulder + tongue, Frame(_PIVOT * X, rotation(Y, bend)))
    solid = plates.on_plate(lug(Y, _KNUCKLE_DIAMETER, width, _PIVOT)) + bent
    return CadPiece(f"joint-elbow-bend{bend:g}", Role.STRUCTURE, solid, bend > _STEEPEST_OVERHANG)


@functools.lru_cache(PARAMETRIC_PIECES_KEPT)
def _arm(length: float, twist: float) -> CadPiece:
    end = plates.FACE + length - _GLUE_LINE
    tube = placed(box((0, end), centred(_WIDTH), centred(_DEPTH)), rolled(twist))
    bore = box((-plates.THICKNESS, end + OVERCUT), centred(_BORE_WIDTH), centred(_BORE_DEPTH))
    # A twisted tube would stand on the cable slots.
    solid = plates.on_plate(tube, slots=twist == 0) - placed(bore, rolled(twist))
    twisted = f"-twist{twist:g}" if twist else ""
    return CadPiece(f"joint-arm-length{length:g}{twisted}", Role.STRUCTURE, solid)
