"""A design in viser's scene, with everything in it that can be clicked or dragged.

Nodes are named by numbers, never by anything from a user's file.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from evobot.drawing import meshes
from evobot.drawing.cad.meshes import body_meshes
from evobot.drawing.raster import Colour, Mesh, mesh_of
from evobot.drawing.replay import View
from evobot.drawing.replay_modular import MAX_DETAILED_PARTS, ground
from evobot.editor.design import Design
from evobot.editor.events import Events
from evobot.editor.workspace import SceneItem, Selected, Slot, items_of
from evobot.robot.assembly import PlacedPart, assemble, solids_of
from evobot.robot.catalogue import MM
from evobot.robot.geometry import UNROTATED, Array, Frame, X, Z, rotation
from evobot.robot.mirroring import slot_frame
from evobot.viewer.stage import add_mesh
from evobot.worlds.modular.placement import ground_level, outline, place
from evobot.worlds.modular.settings import LIGHT_RADIUS, Light, Obstacle

_FREE: Colour = (0, 190, 120)
_SELECTED: Colour = (30, 120, 255)
_FAULTY: Colour = (235, 20, 20)
_LIGHT: Colour = (255, 214, 0)
_START: Colour = (70, 90, 120)
_TINT = 0.5
_SKIN = 3 * MM
_AXLE = 80 * MM
"""The length of the rod that shows about which line a selected joint turns."""
_MARKER_RADIUS = 8 * MM
_MARKER_REACH = 17 * MM
_HANDLE_PIXELS = 130
_VIEW_DIRECTION = np.array([0.4, -0.4, 0.825])
_LEAST_IN_VIEW = 0.17


class _Node(NamedTuple):
    """What one thing looks like, as a value that changes when it does, and how to draw it."""

    look: Hashable
    draw: Callable[[str], None]


class Workbench:
    """Draws only what has changed since it last drew."""

    def __init__(
        self,
        scene: viser.SceneApi,
        events: Events,
        select: Callable[[Selected], None],
        move: Callable[[SceneItem, Frame], None],
    ) -> None:
        self._scene, self._events, self._select, self._move = scene, events, select, move
        self._root = scene.add_frame("/bench", show_axes=False)
        self._robot = scene.add_frame("/bench/robot", show_axes=False)
        self._drawn: dict[str, tuple[Hashable, viser.FrameHandle]] = {}
        self._shown: tuple[Design, Selected] | None = None
        self._handle: viser.TransformControlsHandle | None = None

    def set_visible(self, visible: bool) -> None:
        self._root.visible = visible

    def show(self, design: Design, selection: Selected) -> None:
        if (design, selection) == self._shown:
            return
        self._shown = design, selection
        self._robot.position, self._robot.wxyz = _pose(_standing(design))
        nodes = self._robot_nodes(design, selection) | self._world_nodes(design, selection)
        for name, (look, holder) in list(self._drawn.items()):
            if name not in nodes or nodes[name].look != look:
                holder.remove()
                del self._drawn[name]
        for name, node in nodes.items():
            if name not in self._drawn:
                self._drawn[name] = node.look, self._scene.add_frame(name, show_axes=False)
                node.draw(name)
        self._show_handle(design, selection)

    def _robot_nodes(self, design: Design, selection: Selected) -> dict[str, _Node]:
        body, nodes = design.robot.body, {}
        pieces = defaultdict(list)
        for piece in body_meshes(body) if len(body.parts) <= MAX_DETAILED_PARTS else ():
            pieces[piece.part].append(piece)
        faulty = {part for parts in design.faults.values() for part in parts}
        for number, placed in enumerate(assemble(body)):
            part, own = placed.part, pieces[placed.part.id]
            where = part, *(array.tobytes() for array in placed.frame)
            models = list(map(mesh_of, own))
            nodes[f"/bench/robot/models/{number}"] = _Node(
                (where, *(piece.name for piece in own)), functools.partial(self._draw, models)
            )
            state = part.id == selection, part.id in faulty, bool(models)
            nodes[f"/bench/robot/parts/{number}"] = _Node(
                (where, state), functools.partial(self._draw_shell, placed, *state)
            )
            for slot in (Slot(part.id, free) for free in body.free_slots(part)):
                centre = slot_frame(body, part, slot.number).point(_MARKER_REACH * X)
                colour = _SELECTED if slot == selection else _FREE
                nodes[f"/bench/robot/slots/{number}/{slot.number}"] = _Node(
                    (where, colour), functools.partial(self._draw_marker, centre, colour, slot)
                )
        return nodes

    def _world_nodes(self, design: Design, selection: Selected) -> dict[str, _Node]:
        world = design.world
        starts = np.array([start.position for start in world.starts]).round()
        nodes = {
            "/bench/ground": _Node(
                (world.terrain, starts.tobytes()),
                lambda name: self._draw(ground(world.terrain, starts), name),
            )
        }
        for item in items_of(design):
            nose = float(outline(design.robot.body, 0)[1][0]) if item == ("starts", 0) else 0.0
            nodes[f"/bench/{item.scenery}/{item.number}"] = _Node(
                (item.of(design), nose, world.terrain),
                functools.partial(self._draw_item, design, item, nose),
            )
        return nodes

    def _draw(
        self,
        pieces: Sequence[Mesh],
        name: str,
        selects: Selected = None,
        opacity: float | None = None,
    ) -> None:
        casts_shadow = opacity is None and all(mesh.casts_shadow for mesh in pieces)
        for number, mesh in enumerate(meshes.merged(pieces)):
            mesh = mesh._replace(casts_shadow=casts_shadow)
            handle = add_mesh(self._scene, f"{name}/{number}", mesh, opacity)
            if selects is not None:
                handle.on_click(self._events.calling(self._select, selects))

    def _draw_shell(
        self, placed: PlacedPart, is_selected: bool, is_faulty: bool, has_model: bool, name: str
    ) -> None:
        """Models are full of holes, so a part is clicked and tinted by its collision shapes."""
        tint = _FAULTY if is_faulty else _SELECTED if is_selected else None
        shapes = (shape._replace(size=shape.size + _SKIN) for shape in placed.shapes)
        shell = [meshes.solid(shape, tint or meshes.OBSTACLE) for shape in shapes]
        opacity = _TINT if tint else 0.0
        self._draw(shell, name, placed.part.id, opacity if has_model else None)
        if is_selected and placed.joints:
            ends = np.array([[-_AXLE / 2], [_AXLE / 2]])
            axles = np.array([joint.anchor + ends * joint.axis for joint in placed.joints])
            self._draw([meshes.rods(axles, 2 * MM, _SELECTED)], f"{name}/axles")

    def _draw_marker(self, centre: Array, colour: Colour, slot: Slot, name: str) -> None:
        ball = self._scene.add_icosphere(
            f"{name}/ball", _MARKER_RADIUS, colour, position=centre, receive_shadow=False
        )
        ball.on_click(self._events.calling(self._select, slot))

    def _draw_item(self, design: Design, item: SceneItem, nose: float, name: str) -> None:
        holder = self._drawn[name][1]
        holder.position, holder.wxyz = _pose(frame_of(design, item))
        match item.of(design):
            case Obstacle() as box:
                mesh = meshes.box(box.size, meshes.MOVABLE if box.is_movable else meshes.OBSTACLE)
            case Light():
                mesh = meshes.sphere(LIGHT_RADIUS, _LIGHT)
            case _:
                mesh = _arrow(nose)
        self._draw([mesh], name, item)

    def _show_handle(self, design: Design, selection: Selected) -> None:
        if self._handle:
            self._handle.remove()
            self._handle = None
        if not isinstance(selection, SceneItem):
            return
        position, wxyz = _pose(frame_of(design, selection))
        self._handle = self._scene.add_transform_controls(
            "/bench/handle",
            _HANDLE_PIXELS,
            fixed=True,
            line_width=4,
            active_axes=(True, True, selection.scenery != "starts"),
            disable_rotations=selection.scenery == "lights",
            depth_test=False,
            position=position,
            wxyz=wxyz,
        )
        holder = self._drawn[f"/bench/{selection.scenery}/{selection.number}"][1]

        async def follow(event: viser.TransformControlsEvent) -> None:
            holder.position, holder.wxyz = event.target.position, event.target.wxyz
            if event.phase == "end":
                axes = Rotation.from_quat(event.target.wxyz, scalar_first=True).as_matrix()
                self._events.put(self._move, selection, Frame(event.target.position.copy(), axes))

        self._handle.on_update(follow)


def frame_of(design: Design, item: SceneItem) -> Frame:
    match item.of(design):
        case Obstacle() as box:
            return box.shape.frame
        case Light() as light:
            return Frame(np.array(light.position), UNROTATED)
        case start:
            height = ground_level(design.world, start.position) + MM
            return Frame(np.array([*start.position, height]), rotation(Z, start.heading))


def view_of(design: Design, whole_world: bool) -> View:
    """A view of the robot, or of all that has been placed too."""
    lows, highs = solids_of(design.robot.body)[0].extents()
    root = _standing(design)
    points = [root.point(corner) for corner in (lows.min(axis=0), highs.max(axis=0))]
    if whole_world:
        points += [frame_of(design, item).position for item in items_of(design)]
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    radius = float(np.linalg.norm(high - low)) / 2 + (0.15 if whole_world else 0.05)
    return View(np.array([(low + high) / 2]), _VIEW_DIRECTION, max(radius, _LEAST_IN_VIEW))


def _standing(design: Design) -> Frame:
    """The root's frame as the first trial begins."""
    return place(design.robot.body, design.world, design.world.starts[0]).frame


def _pose(frame: Frame) -> tuple[Any, Any]:
    return frame.position, Rotation.from_matrix(frame.axes).as_quat(scalar_first=True)


def _arrow(nose: float) -> Mesh:
    """Flat on the ground along X, with its head beyond a robot that reaches to `nose`."""
    neck, shaft, head = nose + 0.06, 0.005, 0.018
    corners = [(0, -shaft), (neck, -shaft), (neck, shaft), (0, shaft)]
    corners += [(neck, -head), (neck + 0.035, 0), (neck, head)]
    faces = np.array([[0, 1, 2], [0, 2, 3], [4, 5, 6]])
    return Mesh(np.pad(corners, ((0, 0), (0, 1))), faces, _START, casts_shadow=False)
