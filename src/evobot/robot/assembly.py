"""Mating a body's parts: where every shape and joint is, with all joints at zero."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evobot.robot.body import Body, Part
from evobot.robot.catalogue import MM, PLATE_THICKNESS, TWIST, PartType
from evobot.robot.geometry import (
    UNROTATED,
    Frame,
    Geometry,
    Joint,
    Shape,
    Solids,
    X,
    carry,
    rotation,
    turned,
)

_ROOT = Frame(np.zeros(3), UNROTATED)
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
            Joint(links[parent], links[link], frame.point(anchor), turned(frame.axes, axis), motor)
            for parent, link, anchor, axis, motor in self.part.geometry.joints
        ]

    @property
    def mass(self) -> float:
        return self.part.geometry.mass


@functools.lru_cache(maxsize=256)
def assemble(body: Body) -> tuple[PlacedPart, ...]:
    """Place every part, in the order of `body.parts`."""
    return tuple(map(PlacedPart, body.parts, map(Frame, *frames_of(body)), links_of(body)))


def links_of(body: Body) -> list[tuple[int, ...]]:
    """For each part, the numbers that its own links have in the body. Link 0 is the root's."""
    links: list[tuple[int, ...]] = []
    next_link = 1
    for geometry, parent in zip(body.geometries, body.parents, strict=True):
        base = links[parent][body.geometries[parent].slot_link] if links else 0
        links.append((base, *range(next_link, next_link + geometry.moving_links)))
        next_link += geometry.moving_links
    return links


@functools.lru_cache(maxsize=256)
def frames_of(body: Body) -> Frame:
    """All the parts' positions and axes in the root's frame, a row for each."""
    mated, rolls = [_ROOT], [0 if body.root.type.is_core else body.root.orientation]
    for part, parent in zip(body.parts[1:], body.parents[1:], strict=True):
        host, turns = body.parts[parent], part.orientation
        if body.planar:
            turns, roll = _planar_turns(part, host, rolls[parent])
            rolls.append(roll)
        mated.append(_mated(host.type, body.geometries[parent], part.type, part.slot, turns))
    positions, axes = map(np.array, zip(*mated, strict=True))
    carry(positions[1:], axes[1:], np.array(body.parents[1:], np.intp), positions, axes)
    return Frame(positions, axes)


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


@functools.lru_cache(maxsize=2048)
def _mated(host: PartType, geometry: Geometry, kind: PartType, slot: int, turns: int) -> Frame:
    """The frame of a part in that of its host, whose `geometry` is given."""
    gap = 19 * MM if kind.is_cube else PLATE_THICKNESS / 2
    if kind.is_cube and host.is_cube:
        gap += 2 * PLATE_THICKNESS  # Both slots are sunk by a plate, and no plate is there.
    on_slot = Frame(gap * X, _QUARTER_TURNS[turns])
    return geometry.slots[slot + host.first_child_slot].compose(on_slot)


@functools.lru_cache(maxsize=256)
def solids_of(body: Body) -> tuple[Solids, NDArray[np.intp]]:
    """All of a body's shapes, part by part, in the root's frame; and each one's part."""
    own = [geometry.solids for geometry in body.geometries]
    solids = Solids(*map(np.concatenate, zip(*own, strict=True)))
    owners = np.arange(len(own)).repeat([part.type.shape_count for part in body.parts])
    carry(solids.centres, solids.axes, owners, *frames_of(body))
    return solids, owners
