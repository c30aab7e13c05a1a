"""Pictures of triangle meshes, drawn in software so that they need no display and no OpenGL.

Triangles are filled in homogeneous coordinates (Olano and Greer, 1997), so one that reaches
behind the camera, as a large ground does, need not be cut up first.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.export.cad.pieces import Role
from evobot.robot.body import Body
from evobot.robot.geometry import UNROTATED, Array, Frame, Z
from evobot.robot.vectors import Vector, cross, dot, length, minus, vector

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

NEAR = 0.005
"""What is closer to the camera than this, in metres, is not drawn."""

SUN = np.array([-2.0, -3.0, 6.0]) / 7
"""The direction from which the light comes."""

THREE_QUARTER_VIEW = np.array([0.5, -1.0, 0.8])

_AMBIENT, _SUNLIGHT, _HEADLIGHT = 0.45, 0.45, 0.2
_SHADOW, _OUTLINE = 0.82, 0.5
_OUTLINED_STEP = 0.004
"""A surface is outlined where it stands out by this share of its distance."""
_SAME_DEPTH = 1 - 1e-4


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
        direction: Array = THREE_QUARTER_VIEW,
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
    background: Colour = WHITE,
    ground: float | None = 0.0,
    samples: int = 2,
) -> Picture:
    """Draw meshes, flat shaded and outlined.

    Args:
        meshes: What to draw.
        camera: From where.
        size: The width and height, in pixels.
        background: The colour where there is no mesh.
        ground: The height of the level plane on which shadows fall, whether or not a mesh lies
            in it; None for no shadows.
        samples: Each pixel is the mean of this many squared.
    """
    width, height = size[0] * samples, size[1] * samples
    projection = camera.projection(width, height).T
    nearness, shadows = np.zeros((2, height, width), np.float32)
    colours = np.zeros((height, width), np.uint32)
    colours[:] = _packed(np.array(background))
    for mesh in meshes:
        points, faces = mesh.points, mesh.faces.astype(np.intp)
        light = _lighting(points, faces, -camera.axes[2])
        paint = _packed(light[:, np.newaxis] * mesh.colour)
        _draw((points - camera.position) @ projection, faces, paint, nearness, colours)
        if ground is not None and mesh.casts_shadow:
            shadow = shadow_of(points, ground)
            _draw((shadow - camera.position) @ projection, faces, paint, shadows, None)
    return _develop(colours, nearness, shadows, samples)


def meshes_of(body: Body) -> list[Mesh]:
    """A body's pieces in the frame of its root, with all joints at zero."""
    # Numba keeps this module's names alive past exit, when Manifold would report cached solids.
    from evobot.export.cad.meshes import body_meshes

    return [
        Mesh(piece.vertices, piece.faces, COLOURS[piece.role], piece.frame)
        for piece in body_meshes(body)
    ]


def points_of(meshes: Sequence[Mesh]) -> Array:
    return np.concatenate([mesh.points for mesh in meshes])


def shadow_of(points: Array, ground: float) -> Array:
    heights = np.maximum(points[:, 2] - ground, 0)
    return np.asarray(points - np.outer(heights, SUN / SUN[2]))


def pictures_of(bodies: Sequence[Body], size: tuple[int, int]) -> list[Picture]:
    """Bodies at rest on white, all from one camera, so that their sizes can be compared."""
    scenes = [meshes_of(body) for body in bodies]
    clouds = [points_of(meshes) for meshes in scenes]
    grounds = [points[:, 2].min() for points in clouds]
    in_view = np.concatenate([*clouds, *map(shadow_of, clouds, grounds)])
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


@compiled
def _corners(points: Array, faces: NDArray[np.intp], face: int) -> tuple[Vector, Vector, Vector]:
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    return vector(points[a]), vector(points[b]), vector(points[c])


@compiled
def _lighting(points: Array, faces: NDArray[np.intp], to_camera: Array) -> Array:
    """How bright each face is, from 0 to 1."""
    light = np.empty(len(faces))
    for face in range(len(faces)):
        a, b, c = _corners(points, faces, face)
        normal = cross(minus(b, a), minus(c, a))
        sunlit = _SUNLIGHT * max(dot(normal, vector(SUN)), 0.0)
        headlit = _HEADLIGHT * max(dot(normal, vector(to_camera)), 0.0)
        light[face] = min(_AMBIENT + (sunlit + headlit) / max(length(normal), 1e-30), 1.0)
    return light


@compiled
def _draw(
    points: Array,
    faces: NDArray[np.intp],
    paint: NDArray[np.uint32],
    nearness: NDArray[np.float32],
    colours: NDArray[np.uint32] | None,
) -> None:
    """Fill projected faces wherever they are nearest. Nearness is one over depth."""
    height, width = nearness.shape
    for face in range(len(faces)):
        a, b, c = _corners(points, faces, face)
        edges = cross(c, b), cross(a, c), cross(b, a)
        volume = dot(a, edges[0])
        if not volume > 0 or max(a[2], b[2], c[2]) < NEAR:
            continue
        plane = cross(minus(c, a), minus(b, a))
        top, bottom = _rows(a, b, c, height)
        for row in range(top, bottom):
            at_left, slope = (plane[1] * row + plane[2]) / volume, plane[0] / volume
            left, right = _columns(edges, row, width)
            for column in range(left, right):
                here = at_left + slope * column
                if nearness[row, column] < here <= 1 / NEAR:
                    nearness[row, column] = here
                    if colours is not None:
                        colours[row, column] = paint[face]


@compiled
def _rows(a: Vector, b: Vector, c: Vector, height: int) -> tuple[int, int]:
    if min(a[2], b[2], c[2]) < NEAR:
        return 0, height
    rows = a[1] / a[2], b[1] / b[2], c[1] / c[2]
    return _pixels_between(min(rows) - 1e-6, max(rows) + 1e-6, height)


@compiled
def _columns(edges: tuple[Vector, Vector, Vector], row: int, width: int) -> tuple[int, int]:
    """The stretch of a row that is on the inner side of all three edges."""
    left, right = -math.inf, math.inf
    for across, down, constant in edges:
        offset = down * row + constant
        if across > 0:
            left = max(left, -offset / across)
        elif across < 0:
            right = min(right, -offset / across)
        elif offset < 0:
            return 0, 0
    return _pixels_between(left, right, width)


@compiled
def _pixels_between(low: float, high: float, count: int) -> tuple[int, int]:
    return math.ceil(min(max(low, 0), count)), math.floor(min(max(high, -1), count - 1)) + 1


@compiled
def _develop(
    colours: NDArray[np.uint32],
    nearness: NDArray[np.float32],
    shadows: NDArray[np.float32],
    samples: int,
) -> Picture:
    """Darken outlines and shadows, and average each pixel's samples."""
    picture = np.empty((len(colours) // samples, colours.shape[1] // samples, 3), np.uint8)
    for y, x in np.ndindex(picture.shape[:2]):
        red = green = blue = 0.0
        for row in range(y * samples, (y + 1) * samples):
            for column in range(x * samples, (x + 1) * samples):
                share = _OUTLINE if _stands_out(nearness, row, column) else 1.0
                if shadows[row, column] > _SAME_DEPTH * nearness[row, column]:
                    share *= _SHADOW
                colour = colours[row, column]
                red += share * (colour & 255)
                green += share * (colour >> 8 & 255)
                blue += share * (colour >> 16)
        for channel, total in enumerate((red, green, blue)):
            picture[y, x, channel] = round(total / samples**2)
    return picture


@compiled
def _stands_out(nearness: NDArray[np.float32], row: int, column: int) -> bool:
    """Across a plane, however steep, a sample's nearness is the mean of its neighbours'."""
    if not (0 < row < nearness.shape[0] - 1 and 0 < column < nearness.shape[1] - 1):
        return False
    beside = nearness[row, column - 1] + nearness[row, column + 1]
    around = beside + nearness[row - 1, column] + nearness[row + 1, column]
    return bool(around < (4 - _OUTLINED_STEP) * nearness[row, column])
