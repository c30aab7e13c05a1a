"""Mating a body's parts: where every shape and joint is, with all joints at zero."""

import functools
from dataclasses import dataclass

import numpy as np

from evobot.robot.body import Body, Part
from evobot.robot.catalogue import MM, PLATE_THICKNESS, TWIST
from evobot.robot.geometry import UNROTATED, Array, Frame, Joint, Shape, X, rotation

_QUARTER_TURNS = [rotation(X, -90 * turns) for turns in range(4)]
_ROLL_OF_CUBE_SLOT = (2, 0, 3, 3)
"""In a planar body: the quarter turns by which each slot of a cube is away from upright."""


@dataclass(frozen=True, eq=False)
class PlacedPart:
    """A part in the frame of the root. Its links are numbered across the whole body."""

    part: Part
    frame: Frame
    links: tuple[int, ...]

    @functools.cached_property
    def shapes(self) -> list[Shape]:
        return [
            Shape(self.frame.compose(frame), size, mass, self.links[link], is_cylinder)
            for frame, size, mass, link, is_cylinder in self.part.geometry.shapes
        ]

    @property
    def joints(self) -> list[Joint]:
        frame, links = self.frame, self.links
        return [
            Joint(links[parent], links[link], frame.point(anchor), frame.axes @ axis, motor)
            for parent, link, anchor, axis, motor in self.part.geometry.joints
        ]

    @property
    def mass(self) -> float:
        return sum(shape.mass for shape in self.part.geometry.shapes)


@functools.lru_cache(maxsize=64)
def assemble(body: Body) -> tuple[PlacedPart, ...]:
    """Place every part, in the order of `body.parts`. Link 0 is the root's."""
    placed: dict[str | None, PlacedPart] = {}
    rolls: dict[str | None, int] = {}
    next_link = 1
    for part in body.parts:
        if part.parent is None:
            frame, base_link = Frame(np.zeros(3), UNROTATED), 0
            rolls[part.id] = 0 if part.type.is_core else part.orientation
        else:
            parent = placed[part.parent]
            turns = part.orientation
            if body.planar:
                turns, rolls[part.id] = _planar_turns(part, parent.part, rolls[part.parent])
            frame = _mate(parent, part, turns)
            base_link = parent.links[parent.part.geometry.slot_link]
        moving = len({joint.link for joint in part.geometry.joints})
        links = (base_link, *range(next_link, next_link + moving))
        placed[part.id] = PlacedPart(part, frame, links)
        next_link += moving
    return tuple(placed.values())


def _planar_turns(part: Part, parent: Part, parent_roll: int) -> tuple[int, int]:
    """A part's quarter turns on its slot, and its resulting roll from upright.

    Cubes are turned upright, and parametric joints so that they bend in the horizontal plane.
    """
    roll = parent_roll
    if parent.type.is_cube:
        roll += _ROLL_OF_CUBE_SLOT[part.slot + parent.type.first_child_slot]
    if part.type.is_cube:
        return -roll % 4, 0
    if TWIST in part.type.parameters:
        return (1 - roll) % 4, 1
    return part.orientation, (part.orientation + roll) % 4


def _mate(parent: PlacedPart, part: Part, turns: int) -> Frame:
    slots = parent.part.geometry.slots
    slot = parent.frame.compose(slots[part.slot + parent.part.type.first_child_slot])
    gap = 19 * MM if part.type.is_cube else PLATE_THICKNESS / 2
    if part.type.is_cube and parent.part.type.is_cube:
        gap += 2 * PLATE_THICKNESS  # Both slots are sunk by a plate, and no plate is there.
    return Frame(slot.point(gap * X), slot.axes @ _QUARTER_TURNS[turns])


def extents(shapes: list[Shape], turn: Array = UNROTATED) -> tuple[Array, Array]:
    """The low and the high corner of the box around each shape, once turned about the origin."""
    centres = np.array([shape.frame.position for shape in shapes]).reshape(-1, 3) @ turn.T
    axes = turn @ np.array([shape.frame.axes for shape in shapes]).reshape(-1, 3, 3)
    reach = np.abs(axes) * np.array([shape.size for shape in shapes]).reshape(-1, 1, 3) / 2
    of_cylinder = np.hypot(reach[..., 0], reach[..., 1]) + reach[..., 2]
    is_cylinder = np.array([shape.is_cylinder for shape in shapes]).reshape(-1, 1)
    extent = np.where(is_cylinder, of_cylinder, reach.sum(axis=2))
    return centres - extent, centres + extent


def bounding_box(shapes: list[Shape], turn: Array = UNROTATED) -> tuple[Array, Array]:
    lows, highs = extents(shapes, turn)
    return lows.min(axis=0), highs.max(axis=0)
