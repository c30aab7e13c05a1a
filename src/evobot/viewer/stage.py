"""A replay in viser's scene. No name from a user's file is used here."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import viser
from numpy.typing import ArrayLike, NDArray

from evobot.drawing.meshes import colour_of, sphere
from evobot.drawing.pixels import SUN
from evobot.drawing.raster import WHITE, Colour, Mesh
from evobot.drawing.replay import RAY, TRAIL, Group, Replay, View
from evobot.robot.geometry import Array

_FIELD_OF_VIEW = 40.0
_MARGIN = 1.15
_LINE_PIXELS = 2.5
_SHAPE_OPACITY = 0.55


class Display(NamedTuple):
    """What is switched on."""

    follow: bool = True
    trail: bool = True
    models: bool = True
    shapes: bool = False
    rays: bool = False


def light_up(scene: viser.SceneApi) -> None:
    scene.configure_default_lights(enabled=False)
    scene.configure_environment_map(None)
    scene.add_light_hemisphere("/sky", ground_color=(110, 110, 110), intensity=1.3, position=SUN)
    x, y, z = SUN
    scene.add_light_directional("/sun", intensity=2.3, cast_shadow=True, position=(x, y, z))


def aim(
    camera: viser.InitialCameraConfig | viser.CameraHandle,
    view: View,
    target: ArrayLike = (0, 0, 0),
) -> None:
    """By default at the origin, to which a `Stage` brings the view's target."""
    camera.fov = math.radians(_FIELD_OF_VIEW)
    camera.position = np.add(target, _MARGIN * view.offset(_FIELD_OF_VIEW))
    camera.look_at = np.asarray(target, float)


class Stage:
    """To follow the robot it moves the world, which leaves the camera in the user's hands."""

    def __init__(self, scene: viser.SceneApi, replay: Replay) -> None:
        self._replay = replay
        self._world = scene.add_frame("/world", show_axes=False, position=-replay.view.target(0))
        for number, mesh in enumerate(replay.scenery):
            add_mesh(scene, f"/world/scenery/{number}", mesh)
        self._figures = [
            _figure(scene, f"/world/{kind}/{number}", group)
            for kind, groups in (("robot", replay.robot), ("obstacles", replay.movables))
            for number, group in enumerate(groups)
        ]
        self._faults = [
            scene.add_frame(f"/world/faults/{number}", show_axes=False, visible=False)
            for number in range(len(replay.faults))
        ]
        self._figures += [
            _figure(scene, f"{holder.name}/{number}", group)
            for holder, mark in zip(self._faults, replay.faults, strict=True)
            for number, group in enumerate(mark.covers)
        ]
        self._lights = _add_lights(scene, replay) if replay.lights.intensities.size else None
        self._trail = _add_lines(scene, "/world/trail", replay.trails.segments(0), TRAIL)
        self._rays = _add_lines(scene, "/world/rays", replay.rays[0], RAY)

    def show(self, frame: int, display: Display) -> None:
        replay = self._replay
        if display.follow:
            self._world.position = -replay.view.targets[frame]
        elif replay.view.overview is not None:
            self._world.position = -replay.view.overview
        for figure in self._figures:
            figure.show(frame, display)
        for holder, mark in zip(self._faults, replay.faults, strict=True):
            holder.visible = mark.has_struck(replay.times[frame])
        if self._lights:
            self._lights.batched_positions = replay.lights.positions[frame]
            self._lights.batched_colors = _linear(replay.lights.colours(frame))
        self._trail.visible, self._rays.visible = display.trail, display.rays
        if display.trail:
            self._trail.points = replay.trails.segments(frame).astype(np.float32)
        if display.rays:
            self._rays.points = replay.rays[frame].astype(np.float32)

    def remove(self) -> None:
        self._world.remove()


class _Figure:
    """A group of one copy, whose meshes all hang on one frame."""

    def __init__(self, scene: viser.SceneApi, name: str, group: Group) -> None:
        self._group = group
        self._frame = scene.add_frame(name, show_axes=False)
        self._models = _add_meshes(scene, f"{name}/models", group.meshes)
        self._shapes = _add_meshes(scene, f"{name}/shapes", group.shapes, _SHAPE_OPACITY)

    def show(self, frame: int, display: Display) -> None:
        self._frame.position = self._group.positions[frame, 0]
        self._frame.wxyz = self._group.quaternions[frame, 0]
        self._models.visible = display.models or not self._group.shapes
        self._shapes.visible = display.shapes


class _Crowd:
    """A group of many copies, which the graphics card draws from one."""

    def __init__(self, scene: viser.SceneApi, name: str, group: Group) -> None:
        self._group = group
        self._models = _add_batches(scene, name, group, group.meshes)
        self._shapes = _add_batches(scene, f"{name}/shapes", group, group.shapes, _SHAPE_OPACITY)

    def show(self, frame: int, display: Display) -> None:
        self._pose(self._models, frame, display.models or not self._group.shapes)
        self._pose(self._shapes, frame, display.shapes)

    def _pose(self, batches: list[viser.BatchedMeshHandle], frame: int, visible: bool) -> None:
        for batch in batches:
            batch.visible = visible
            if visible:
                batch.batched_positions = self._group.positions[frame]
                batch.batched_wxyzs = self._group.quaternions[frame]


def _figure(scene: viser.SceneApi, name: str, group: Group) -> _Figure | _Crowd:
    is_single = group.positions.shape[1] == 1 and group.scales is None
    return (_Figure if is_single else _Crowd)(scene, name, group)


def _add_batches(
    scene: viser.SceneApi,
    name: str,
    group: Group,
    meshes: Sequence[Mesh],
    opacity: float | None = None,
) -> list[viser.BatchedMeshHandle]:
    return [
        scene.add_batched_meshes_simple(
            f"{name}/{number}",
            mesh.vertices,
            mesh.faces,
            group.quaternions[0],
            group.positions[0],
            batched_scales=group.scales,
            batched_colors=_linear(mesh.colour),
            opacity=opacity,
            lod="off",
            flat_shading=True,
        )
        for number, mesh in enumerate(meshes)
    ]


def _add_meshes(
    scene: viser.SceneApi, name: str, meshes: Sequence[Mesh], opacity: float | None = None
) -> viser.FrameHandle:
    holder = scene.add_frame(name, show_axes=False)
    for number, mesh in enumerate(meshes):
        add_mesh(scene, f"{name}/{number}", mesh, opacity)
    return holder


def add_mesh(
    scene: viser.SceneApi, name: str, mesh: Mesh, opacity: float | None = None
) -> viser.MeshHandle:
    return scene.add_mesh_simple(
        name,
        mesh.vertices,
        mesh.faces,
        color=colour_of(mesh),
        opacity=opacity,
        flat_shading=True,
        cast_shadow=mesh.casts_shadow,
        receive_shadow=not mesh.casts_shadow,  # Only the ground: elsewhere shadows show seams.
    )


def _add_lights(scene: viser.SceneApi, replay: Replay) -> viser.BatchedMeshHandle:
    ball, positions = sphere(replay.lights.radius, WHITE), replay.lights.positions[0]
    return scene.add_batched_meshes_simple(
        "/world/lights",
        ball.vertices,
        ball.faces,
        np.tile([1.0, 0, 0, 0], (len(positions), 1)),
        positions,
        batched_colors=_linear(replay.lights.colours(0)),
        lod="off",
        receive_shadow=False,
    )


def _linear(colours: ArrayLike) -> NDArray[np.uint8]:
    """Viser takes the colours of a batch as linear light, and all others as sRGB."""
    return np.asarray(np.round(255 * np.divide(colours, 255) ** 2.2), np.uint8)


def _add_lines(
    scene: viser.SceneApi, name: str, segments: Array, colour: Colour
) -> viser.LineSegmentsHandle:
    return scene.add_line_segments(
        name, segments, colour, thickness=_LINE_PIXELS, thickness_units="screen"
    )
