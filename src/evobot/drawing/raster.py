"""Pictures of triangle meshes, drawn in software so that they need no display and no OpenGL."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evobot.drawing.cad.meshes import PlacedMesh, body_meshes
from evobot.drawing.cad.pieces import Role
from evobot.drawing.pixels import SUN, develop, draw, lighting
from evobot.robot.body import Body
from evobot.robot.geometry import UNROTATED, Array, Frame, Z

Colour: TypeAlias = tuple[int, int, int]
Picture: TypeAlias = NDArray[np.uint8]
"""Rows from the top × columns × red, green and blue."""

WHITE: Colour = (255, 255, 255)
COLOURS: dict[Role, Colour] = {
    Role.CORE: (240, 175, 30),
    Role.STRUCTURE: (222, 222, 216),
    Role.JOINT: (222, 100, 40),
    Role.WHEEL: (90, 90, 100),
    Role.CONNECTOR: (86, 180, 233),
    Role.MOTOR: (0, 94, 178),
    Role.HORN: WHITE,
    Role.SENSOR: (190, 100, 160),
    Role.BOARD: (0, 130, 95),
    Role.FASTENER: (45, 45, 45),
}

_THREE_QUARTER_VIEW = np.array([0.5, -1.0, 0.8])
_SAMPLES = 2
"""Each pixel is the mean of this many squared."""


class Mesh(NamedTuple):
    """Triangles that are anticlockwise from outside; their insides are not drawn.

    Attributes:
        vertices: In metres, in `frame`; shape (n, 3).
        faces: Indices of vertices; shape (m, 3).
        colour: From 0 to 255: one for all, or a row for each face.
        frame: Its pose in the world.
        casts_shadow: False for the ground itself.
    """

    vertices: Array
    faces: NDArray[np.integer]
    colour: Colour | NDArray[np.integer] | Array
    frame: Frame = Frame(np.zeros(3), UNROTATED)
    casts_shadow: bool = True

    @property
    def points(self) -> Array:
        """Its vertices in the world."""
        return self.frame.position + self.vertices @ self.frame.axes.T


class Camera(NamedTuple):
    """An upright perspective camera; its field of view is vertical, in degrees."""

    position: Array
    target: Array
    field_of_view: float = 30.0

    @classmethod
    def framing(
        cls,
        points: Array,
        aspect: float,
        direction: Array = _THREE_QUARTER_VIEW,
        field_of_view: float = 20.0,
    ) -> Self:
        """As close as shows all the points, from a direction. `aspect` is width over height."""
        axes = cls(direction, np.zeros(3)).axes
        seen = points @ axes.T
        slopes = 0.94 * math.tan(math.radians(field_of_view / 2)) * np.array([aspect, 1.0])
        # Push each side of the viewing pyramid in until it touches a point.
        high = (seen[:, :2] - slopes * seen[:, 2:]).max(axis=0)
        low = (seen[:, :2] + slopes * seen[:, 2:]).min(axis=0)
        position = np.append((high + low) / 2, ((low - high) / (2 * slopes)).min()) @ axes
        return cls(position, position + axes[2], field_of_view)

    @property
    def axes(self) -> Array:
        """Rows: right, down and ahead. Looking straight down, x is to the right."""
        ahead = _unit(self.target - self.position)
        right = _unit(np.cross(ahead, Z)) if ahead[:2].any() else UNROTATED[0]
        return np.array([right, np.cross(ahead, right), ahead])

    def projection(self, width: int, height: int) -> Array:
        """The matrix from a point's offset from the camera to (column, row, 1) times its depth."""
        focus = height / 2 / math.tan(math.radians(self.field_of_view / 2))
        lens = np.array([[focus, 0, (width - 1) / 2], [0, focus, (height - 1) / 2], [0, 0, 1]])
        return np.asarray(lens @ self.axes)


def render(
    meshes: Iterable[Mesh],
    camera: Camera,
    size: tuple[int, int],
    *,
    ground: float | None = 0.0,
) -> Picture:
    """Draw meshes on white, flat shaded and outlined.

    Args:
        meshes: What to draw.
        camera: From where.
        size: The width and height, in pixels.
        ground: The height of the level plane on which shadows fall, whether or not a mesh lies
            in it; None for no shadows.
    """
    width, height = size[0] * _SAMPLES, size[1] * _SAMPLES
    projection = camera.projection(width, height).T
    nearness, shadows = np.zeros((2, height, width), np.float32)
    colours = np.zeros((height, width), np.uint32)
    colours[:] = _packed(np.array(WHITE))
    for mesh in meshes:
        points, faces = mesh.points, mesh.faces.astype(np.intp)
        light = lighting(points, faces, -camera.axes[2])
        paint = _packed(light[:, np.newaxis] * mesh.colour)
        draw((points - camera.position) @ projection, faces, paint, nearness, colours)
        if ground is not None and mesh.casts_shadow:
            shadow = _shadow_of(points, ground)
            draw((shadow - camera.position) @ projection, faces, paint, shadows, None)
    return develop(colours, nearness, shadows, _SAMPLES)


def mesh_of(piece: PlacedMesh) -> Mesh:
    """A piece of a body, in the colour of its role."""
    return Mesh(piece.vertices, piece.faces, COLOURS[piece.role], piece.frame)


def _points_of(meshes: Sequence[Mesh]) -> Array:
    return np.concatenate([mesh.points for mesh in meshes])


def _shadow_of(points: Array, ground: float) -> Array:
    heights = np.maximum(points[:, 2] - ground, 0)
    return np.asarray(points - np.outer(heights, SUN / SUN[2]))


def pictures_of(bodies: Sequence[Body], size: tuple[int, int]) -> list[Picture]:
    """Bodies at rest on white, all from one camera, so that their sizes can be compared."""
    scenes = [list(map(mesh_of, body_meshes(body))) for body in bodies]
    clouds = [_points_of(meshes) for meshes in scenes]
    grounds = [points[:, 2].min() for points in clouds]
    in_view = np.concatenate([*clouds, *map(_shadow_of, clouds, grounds)])
    camera = Camera.framing(in_view, size[0] / size[1])
    return [
        render(meshes, camera, size, ground=ground)
        for meshes, ground in zip(scenes, grounds, strict=True)
    ]


def picture_of(body: Body, size: tuple[int, int]) -> Picture:
    return pictures_of([body], size)[0]


def _unit(vector: Array) -> Array:
    return vector / float(np.linalg.norm(vector))


def _packed(colours: Array) -> NDArray[np.uint32]:
    """Each colour as one number, which is quicker to paint with than three."""
    return np.asarray(colours.round().astype(np.uint32) @ np.array([1, 2**8, 2**16], np.uint32))
