"""What is selected in the editor, and what each of its controls does. It has no widgets."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from evobot.editor.design import Design, SceneryKind
from evobot.editor.session import Session
from evobot.robot.body import Part
from evobot.robot.geometry import Frame, Z, rotation
from evobot.robot.robot import Robot
from evobot.settings import Key
from evobot.worlds.modular.placement import ground_level, outline
from evobot.worlds.modular.settings import Light, Obstacle, Start

_SPACING = 0.25
"""New scenery is set down so far from the robot and from the last of its kind, in metres."""
_NEW_OBSTACLE = 0.1, 0.1, 0.04
_LIGHT_HEIGHT = 0.1


class Slot(NamedTuple):
    part: str
    number: int

    def __str__(self) -> str:
        return f"slot {self.number} of {self.part}"


class SceneItem(NamedTuple):
    """An obstacle, a light or a start."""

    scenery: SceneryKind
    number: int

    def __str__(self) -> str:
        return f"{self.scenery.removesuffix('s').capitalize()} {self.number + 1}"

    def of(self, design: Design) -> Obstacle | Light | Start:
        thing: Obstacle | Light | Start = getattr(design.world, self.scenery)[self.number]
        return thing


Selected = str | Slot | SceneItem | None
"""A string is a part's id."""


def items_of(design: Design) -> list[SceneItem]:
    lists: tuple[SceneryKind, ...] = "starts", "obstacles", "lights"
    return [SceneItem(name, n) for name in lists for n in range(len(getattr(design.world, name)))]


class Workspace:
    """A session, and what the user is working on in it.

    Attributes:
        copying: The first part of a limb that is to be copied to the next slot that is clicked.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.copying: str | None = None
        self._selection: Selected = None

    @property
    def design(self) -> Design:
        return self.session.design

    @property
    def robot(self) -> Robot:
        return self.design.robot

    @property
    def selection(self) -> Selected:
        """None while what was selected is gone, as after an undo."""
        there = *self.robot.parts, *self.robot.free_slots, *items_of(self.design)
        return self._selection if self._selection in there else None

    @property
    def part(self) -> Part:
        """The part that is selected."""
        return self.robot.body[str(self.selection)]

    def select(self, selection: Selected) -> None:
        limb, self.copying, self._selection = self.copying, None, selection
        if limb and isinstance(selection, Slot):
            self._grow(self.robot.copy_limb(limb, *selection))

    def attach(self, type: str, slot: Slot) -> None:
        self._grow(self.robot.attach(type, *slot))

    def mirror(self) -> None:
        self._grow(self.robot.mirror_limb(self.part.id))

    def begin_copy(self) -> None:
        self.copying = self.part.id

    def turn(self) -> None:
        self.change_robot(self.robot.turn(self.part.id))

    def rename(self, name: str) -> None:
        self.change_robot(self.robot.rename(self.part.id, name), "rename")
        self._selection = name

    def remove_part(self) -> None:
        self.change_robot(self.robot.remove_part(self.part.id))

    def delete(self) -> None:
        """The selected limb, or piece of scenery."""
        match self.selection:
            case SceneItem() as item:
                self.session.edit(self.design.without_item(*item))
                self._selection = None
            case str(part):
                self.change_robot(self.robot.remove_limb(part))

    def change_robot(self, robot: Robot, gesture: Hashable = None) -> None:
        self.session.edit(self.design.with_robot(robot), gesture)

    def change_settings(self, values: Mapping[Key, object]) -> None:
        self.session.edit(self.design.with_settings(values), tuple(values))

    def change_item(self, item: SceneItem, **values: Any) -> None:
        self.session.edit(self.design.with_item(*item, values), (item, *values))

    def add(self, scenery: SceneryKind) -> None:
        """Set down a new obstacle ahead of the robot, a light to its left, or a start behind."""
        world = self.design.world
        item, start = SceneItem(scenery, len(getattr(world, scenery))), world.starts[0]
        low, high = outline(self.robot.body, 0)
        away = _SPACING * (item.number + (scenery != "starts"))
        offset = {
            "obstacles": (high[0] + away, 0, _NEW_OBSTACLE[2] / 2),
            "lights": (0, high[1] + away, _LIGHT_HEIGHT),
            "starts": (low[0] - away, 0, 0),
        }[scenery]
        x, y, height = (*start.position, 0) + rotation(Z, start.heading) @ offset
        position = (x, y) if scenery == "starts" else (x, y, ground_level(world, (x, y)) + height)
        size = {"size": _NEW_OBSTACLE} if scenery == "obstacles" else {}
        self.session.edit(self.design.with_item(*item, {"position": _rounded(position, 2), **size}))
        self._selection = item

    def move(self, item: SceneItem, frame: Frame) -> None:
        """Put a piece of scenery where its handle was let go, to the millimetre and the degree."""
        if item not in items_of(self.design):  # It was deleted during the drag.
            return
        values: dict[str, object] = {"position": _rounded(frame.position, 3)}
        turn = Rotation.from_matrix(frame.axes).as_rotvec(degrees=True)
        match item.of(self.design):
            case Start():
                values["position"] = _rounded(frame.position[:2], 3)
                values["heading"] = round(float(turn[2]), 0)
            case Obstacle() as box if not np.allclose(box.shape.frame.axes, frame.axes, atol=1e-4):
                angle = float(np.linalg.norm(turn)) * (-1 if turn[2] < 0 else 1)
                values["axis"] = _rounded(turn / angle if angle else Z, 3)
                values["angle"] = round(angle, 0)
        self.session.edit(self.design.with_item(*item, values))

    def _grow(self, robot: Robot) -> None:
        """Go on to a robot with more parts, and select the first of them."""
        self._selection = next(part for part in robot.parts if part not in self.robot.body.index)
        self.change_robot(robot)


def _rounded(values: Any, digits: int) -> tuple[float, ...]:
    return tuple(round(float(value), digits) + 0.0 for value in values)
