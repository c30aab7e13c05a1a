"""Simple meshes: boxes, cylinders, spheres, rods and ground."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import trimesh.creation
from numpy.typing import ArrayLike, NDArray

from evobot.drawing.raster import Colour, Mesh
from evobot.robot.geometry import Array, Shape, Z

OBSTACLE: Colour = (128, 132, 140)
MOVABLE: Colour = (200, 165, 120)

_SQUARES: tuple[Colour, Colour] = (186, 200, 214), (172, 187, 203)
_MAX_SQUARES_A_SIDE = 120
_SQUARE_SIDE = 0.1
_EDGE_THICKNESS = 0.004
_MAX_HEIGHTS_A_SIDE = 257

_CUBE = trimesh.creation.box()
_CYLINDER = trimesh.creation.cylinder(radius=0.5, height=1, sections=24)
_SPHERE = trimesh.creation.icosphere(subdivisions=2)


def box(size: ArrayLike, colour: Colour, centre: ArrayLike = 0.0) -> Mesh:
    return Mesh(_CUBE.vertices.view(np.ndarray) * size + centre, np.array(_CUBE.faces), colour)


def cylinder(size: ArrayLike, colour: Colour, centre: ArrayLike = 0.0) -> Mesh:
    """Along Z, within a box of this size."""
    vertices = _CYLINDER.vertices.view(np.ndarray) * size + centre
    return Mesh(vertices, np.array(_CYLINDER.faces), colour)


def sphere(radius: float, colour: Colour, centre: ArrayLike = 0.0) -> Mesh:
    vertices = _SPHERE.vertices.view(np.ndarray) * radius + centre
    return Mesh(vertices, np.array(_SPHERE.faces), colour)


def solid(shape: Shape, colour: Colour) -> Mesh:
    return (cylinder if shape.is_cylinder else box)(shape.size, colour)._replace(frame=shape.frame)


def copies(mesh: Mesh, origins: Array, axes: Array) -> Mesh:
    """One mesh of many copies. `axes` is copies × 3 × 3, and may stretch as well as turn."""
    vertices = origins[:, np.newaxis] + mesh.points @ axes.swapaxes(1, 2)
    faces = mesh.faces + len(mesh.vertices) * np.arange(len(origins)).reshape(-1, 1, 1)
    return Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), mesh.colour)


def rods(segments: Array, thickness: float, colour: Colour) -> Mesh:
    """Line segments (n × 2 × 3) as thin bars."""
    along = segments[:, 1] - segments[:, 0]
    across = _unit(np.cross(Z + 1e-6 * np.arange(3), along))  # Askew, for upright segments.
    axes = np.stack([along, thickness * across, thickness * _unit(np.cross(along, across))], -1)
    return copies(box(1.0, colour), segments.mean(axis=1), axes)._replace(casts_shadow=False)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30))


def merged(meshes: Iterable[Mesh]) -> tuple[Mesh, ...]:
    """One mesh for each colour, with its pieces' frames applied. Few meshes are quick to draw."""
    by_colour: defaultdict[Colour, list[Mesh]] = defaultdict(list)
    for mesh in meshes:
        by_colour[colour_of(mesh)].append(mesh)
    return tuple(map(_joined, by_colour.values()))


def colour_of(mesh: Mesh) -> Colour:
    """Every mesh of a replay has just one."""
    red, green, blue = map(int, mesh.colour)
    return red, green, blue


def _joined(meshes: list[Mesh]) -> Mesh:
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]
    points = np.concatenate([mesh.points for mesh in meshes])
    return Mesh(points, np.concatenate(faces), meshes[0].colour)


def chequered_ground(low: Array, high: Array) -> tuple[Mesh, ...]:
    """Covers a rectangle at height 0 with squares of 10 cm; or 1 m or more, if it is large."""
    side = _square_side(float((high - low).max()))
    x: Array = np.arange(low[0] // side, high[0] // side + 2)
    y: Array = np.arange(low[1] // side, high[1] // side + 2)
    return _chequered(side * x, side * y, np.zeros((len(y), len(x))), side)


def hills(heights: Array, size: tuple[float, float]) -> tuple[Mesh, ...]:
    """Ground about the origin, from heights with a row for each Y. A fine map is thinned."""
    rows, columns = (
        np.linspace(0, count - 1, min(count, _MAX_HEIGHTS_A_SIDE)).round().astype(int)
        for count in heights.shape
    )
    x = size[0] * (columns / columns[-1] - 0.5)
    y = size[1] * (rows / rows[-1] - 0.5)
    # A whole number of cells to a square, so that the squares come out even.
    cell = size[0] / (len(x) - 1)
    side = cell * max(round(_square_side(max(size)) / cell), 1)
    return _chequered(x, y, heights[np.ix_(rows, columns)], side)


def uneven_ground(x: Array, y: Array, heights: Array) -> tuple[Mesh, ...]:
    """From a grid that may be very fine. Its lines are kept where it bends, or squares meet."""
    side = _square_side(max(np.ptp(x), np.ptp(y)))
    rows, columns = _bends(y, heights, side), _bends(x, heights.T, side)
    new_y = y[rows] if np.diff(y).max() <= side else np.arange(y[0], y[-1] + side / 2, side)
    kept = heights[np.ix_(rows, columns)][np.abs(new_y[:, None] - y[rows]).argmin(axis=1)]
    return *_step_edges(x[columns], new_y, kept), *_chequered(x[columns], new_y, kept, side)


def _step_edges(x: Array, y: Array, heights: Array) -> tuple[Mesh, ...]:
    """A line along the top of each stair, since no riser can be seen from above it."""
    rises = np.diff(heights[0])
    risers = np.flatnonzero(np.abs(rises) > np.diff(x))
    if not len(risers) or np.ptp(heights, axis=0).any():
        return ()
    tops = risers + (rises[risers] > 0)
    ends = [[(x[top], end, heights[0, top]) for end in (y[0], y[-1])] for top in tops]
    return (rods(np.array(ends), _EDGE_THICKNESS, OBSTACLE),)


def _bends(line: Array, heights: Array, side: float) -> NDArray[np.intp]:
    bends = np.abs(np.diff(heights, 2, axis=0)).max(axis=1) > 1e-9
    squares = np.diff((line - line[0] + 1e-9) // side)[:-1] > 0
    kept = np.flatnonzero([True, *(bends | squares), True])
    return kept[:: math.ceil(len(kept) / (2 * _MAX_HEIGHTS_A_SIDE))]


def _square_side(extent: float) -> float:
    return max(10.0 ** math.ceil(math.log10(extent / _MAX_SQUARES_A_SIDE)), _SQUARE_SIDE)


def _chequered(x: Array, y: Array, heights: Array, side: float) -> tuple[Mesh, ...]:
    """A surface over a grid, as a mesh for each shade. The squares show its slope and scale."""
    vertices = np.stack([*np.meshgrid(x, y), heights], axis=-1).reshape(-1, 3)
    corners = np.arange(len(vertices)).reshape(heights.shape)[:-1, :-1, np.newaxis]
    cells = corners + np.array([0, 1, len(x) + 1, 0, len(x) + 1, len(x)])
    rows, columns = (((line[:-1] + line[1:]) / 2 - line[0]) // side for line in (y, x))
    shades = np.add.outer(rows, columns) % 2
    return tuple(
        Mesh(vertices, cells[shades == shade].reshape(-1, 3), colour, casts_shadow=False)
        for shade, colour in enumerate(_SQUARES)
    )
