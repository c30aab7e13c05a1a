"""The passive hinge and the passive cardan. Each has two halves that are alike."""

import functools

from evobot.drawing.cad import plates
from evobot.drawing.cad.fasteners import FREE_HOLE, PILOT_HOLE, bolt, lock_nut, screw
from evobot.drawing.cad.pieces import CadPiece, Item, Kit, Landmark, Role, far_plate_of, pivot_of
from evobot.drawing.cad.solids import (
    OVERCUT,
    RUNNING_GAP,
    along,
    box,
    centred,
    facing_back,
    lug,
    pointing,
    rod,
    rolled,
    union,
)
from evobot.robot.catalogue import B
from evobot.robot.geometry import Geometry, X, Y, Z

_LEAF_THICKNESS, _LEAF_WIDTH = 5.6, 17.0
_KNUCKLES = 4
_PIN_LENGTH = 20

_YOKE_INSIDE, _YOKE_OUTSIDE, _YOKE_WIDTH, _YOKE_BASE = 24.0, 31.0, 10.0, 3.0
_SPIDER_THICKNESS = 6.0
_SPIDER_SCREW = 8


def passive_hinge(geometry: Geometry) -> Kit:
    pivot = pivot_of(geometry)
    end = _LEAF_WIDTH / 2 * Z
    items = (
        Item(_leaf(pivot)),
        Item(_leaf(pivot), facing_back(far_plate_of(geometry)), B),
        Item(bolt(_PIN_LENGTH), pointing(Z, pivot * X + end)),
        Item(lock_nut(), pointing(-Z, pivot * X - end)),
    )
    steps = (
        "Mesh the knuckles of two `hinge-leaf` pieces, and pass the bolt through them as a pin.",
        "Tighten the lock nut only so far that the hinge still swings under its own weight.",
    )
    return Kit(items, steps, Landmark("the head of its pin facing", Z))


def passive_cardan(geometry: Geometry) -> Kit:
    pivot = pivot_of(geometry)
    heads = (pointing(side, pivot * X + _YOKE_OUTSIDE / 2 * side) for side in (Y, -Y))
    half = (Item(_yoke(pivot)), *(Item(screw(_SPIDER_SCREW), head) for head in heads))
    far_side = facing_back(far_plate_of(geometry)).compose(rolled(90))
    # The simulation has no link for the spider, so it stays with the parent's yoke.
    items = (*half, Item(_spider(), along(pivot)), *(item.within(far_side, B) for item in half))
    steps = (
        "Hold the `cardan-spider` between the arms of a `cardan-yoke`, and drive a screw through "
        "each arm into it, leaving it free to turn.",
        "Fix the second yoke to the spider's other two ends in the same way.",
    )
    return Kit(items, steps, Landmark("a screw of the nearer yoke facing", Y))


@functools.cache
def _leaf(pivot: float) -> CadPiece:
    pitch = _LEAF_WIDTH / _KNUCKLES
    reach = centred(_LEAF_THICKNESS + 2 * RUNNING_GAP, pivot)
    # Every other knuckle is left out, for those of a leaf that is turned end for end.
    middles = (-_LEAF_WIDTH / 2 + (n + 0.5) * pitch for n in range(1, _KNUCKLES, 2))
    gaps = (box(reach, centred(_LEAF_WIDTH), centred(pitch + RUNNING_GAP, z)) for z in middles)
    bore = rod(Z, FREE_HOLE, centred(_LEAF_WIDTH + 2 * OVERCUT), pivot * X)
    leaf = lug(Z, _LEAF_THICKNESS, centred(_LEAF_WIDTH), pivot) - union(bore, *gaps)
    return CadPiece("hinge-leaf", Role.JOINT, plates.on_plate(leaf))


@functools.cache
def _yoke(pivot: float) -> CadPiece:
    block = lug(Y, _YOKE_WIDTH, centred(_YOKE_OUTSIDE), pivot)
    gap = box((_YOKE_BASE, 2 * pivot), centred(_YOKE_INSIDE), centred(plates.WIDTH))
    bore = rod(Y, FREE_HOLE, centred(plates.WIDTH), pivot * X)
    return CadPiece("cardan-yoke", Role.JOINT, plates.on_plate(block - gap - bore))


@functools.cache
def _spider() -> CadPiece:
    long, thick = centred(_YOKE_INSIDE - 2 * RUNNING_GAP), centred(_SPIDER_THICKNESS)
    cross = box(thick, long, thick) + box(thick, thick, long)
    hole = (_SPIDER_THICKNESS, _YOKE_INSIDE)
    pilots = (rod(side, PILOT_HOLE, hole) for side in (Y, -Y, Z, -Z))
    return CadPiece("cardan-spider", Role.JOINT, cross - union(*pilots))
