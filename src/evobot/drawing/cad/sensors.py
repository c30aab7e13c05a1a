"""Holders for the light, infrared and touch sensors. The leads leave through the plate."""

import functools

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import GLUE
from evobot.drawing.cad.pieces import CadPiece, Item, Kit, Landmark, Role
from evobot.drawing.cad.solids import (
    CLEARANCE,
    OVERCUT,
    box,
    centred,
    pointing,
    rod,
    shifted,
    union,
)
from evobot.robot.geometry import Geometry, X, Y

_BEHIND = -plates.THICKNESS

_LIGHT_BASE_WIDTH, _LIGHT_BASE_TOP = 16.0, 2.75
_HOOD_DIAMETER, _HOOD_TOP = 8.0, 8.75
# A T-1 package with its flange. Its lens reaches the top of the hood, which would narrow its view.
_CELL_DIAMETER, _CELL, _CELL_LEADS = 3.4, (4.25, _HOOD_TOP), 3.1

_TRAY_WIDTH, _TRAY_HEIGHT, _TRAY_TOP = 23.3, 23.0, 6.25
_CARD_WIDTH, _CARD_HEIGHT, _CARD = 20.5, 18.0, (3.4, 5.0)
_CARD_LEDGE = 1.5
_CHIP_WIDTH, _CHIP_HEIGHT, _CHIP_TOP = 4.8, 2.8, 6.0

_PAD_OFFSET, _PAD_WIDTH = 8.5, 16.0
_SWITCH_WIDTH, _SWITCH = 12.0, (2.0, 5.8)
_BUTTON_DIAMETER, _BUTTON_TOP = 9.0, 9.25
_LEG_SLOT_LENGTH, _LEG_SLOT_WIDTH = 7.0, 2.0


@functools.cache
def light_sensor(_: Geometry) -> Kit:
    base = box((0, _LIGHT_BASE_TOP), centred(_LIGHT_BASE_WIDTH), centred(_LIGHT_BASE_WIDTH))
    hood = rod(X, _HOOD_DIAMETER, (0, _HOOD_TOP))
    seat = rod(X, _CELL_DIAMETER + 2 * CLEARANCE, (_CELL[0], _HOOD_TOP + OVERCUT))
    solid = plates.on_plate(base + hood) - seat - rod(X, _CELL_LEADS, (_BEHIND, _HOOD_TOP))
    holder = CadPiece("light-sensor-holder", Role.STRUCTURE, solid)
    cell = CadPiece("BPW85B phototransistor (3 mm)", Role.SENSOR, rod(X, _CELL_DIAMETER, _CELL))
    step = (
        "Solder wires to the phototransistor, mark the collector's, insulate them, and glue it "
        f"into the `{holder.name}`, wires first."
    )
    return Kit((Item(holder), Item(cell)), (step,), supplies=("10 kΩ resistor", GLUE))


@functools.cache
def infrared_sensor(_: Geometry) -> Kit:
    above = _TRAY_TOP + OVERCUT
    tray = box((0, _TRAY_TOP), centred(_TRAY_WIDTH), centred(_TRAY_HEIGHT))
    seat, window = (
        box((floor, above), centred(_CARD_WIDTH + margin), centred(_CARD_HEIGHT + margin))
        for floor, margin in ((_CARD[0], 2 * CLEARANCE), (_BEHIND, -2 * _CARD_LEDGE))
    )
    solid = plates.on_plate(tray, slots=False) - seat - window
    holder = CadPiece("infrared-sensor-holder", Role.STRUCTURE, solid)
    card = box(_CARD, centred(_CARD_WIDTH), centred(_CARD_HEIGHT))
    chip = box((_CARD[0], _CHIP_TOP), centred(_CHIP_WIDTH), centred(_CHIP_HEIGHT))
    name = "VL6180X distance sensor board (20.5 × 18 mm, all pins fit for 5 V; sure to 100 mm)"
    sensor = CadPiece(name, Role.SENSOR, card + chip)
    step = (
        f"Solder wires to the back of the sensor's board, pass them through the `{holder.name}`, "
        "and glue the board to the ledge, chip outward."
    )
    return Kit((Item(holder), Item(sensor)), (step,), supplies=(GLUE,))


@functools.cache
def touch_sensor(_: Geometry) -> Kit:
    pads = (-_PAD_OFFSET * Y, _PAD_OFFSET * Y)
    block = box((0, _SWITCH[1]), centred(2 * _PAD_OFFSET + _PAD_WIDTH), centred(_PAD_WIDTH))
    room = centred(_SWITCH_WIDTH + 2 * CLEARANCE)
    legs = (
        box((_BEHIND, _BUTTON_TOP), centred(_LEG_SLOT_LENGTH), centred(_LEG_SLOT_WIDTH, z))
        for z in centred(_SWITCH_WIDTH)
    )
    seat = union(box((_SWITCH[0], _BUTTON_TOP), room, room), *legs)
    solid = plates.on_plate(block) - union(*(shifted(seat, pad) for pad in pads))
    holder = CadPiece("touch-sensor-holder", Role.STRUCTURE, solid)
    case = box(_SWITCH, centred(_SWITCH_WIDTH), centred(_SWITCH_WIDTH))
    button = rod(X, _BUTTON_DIAMETER, (_SWITCH[0], _BUTTON_TOP))
    switch = CadPiece("12 mm tactile switch", Role.SENSOR, case + button)
    step = (
        f"Solder wires to two switches, pass them through the `{holder.name}`, and glue the "
        "switches in. Mark one as the left."
    )
    items = (Item(holder), *(Item(switch, pointing(X, pad)) for pad in pads))
    return Kit(items, (step,), Landmark("its left switch on the side that is", -Y), (GLUE,))
