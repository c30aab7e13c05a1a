"""Ground that is given by a grid of heights, with two triangles to each cell.

Shapes are sampled against it, eight points at a time, so the cost does not depend on how fine the
grid is. Most shapes are ruled out sooner by a *roof*: a plane that no ground near them rises above.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.engine.algebra import (
    UP,
    ZERO,
    cos_sin,
    dot,
    norm,
    scaled_columns,
    signs,
    square,
    unit,
)
from evobot.engine.datatypes import WIDTH, Record, Single, Table, Vector, where
from evobot.engine.lanes import (
    bits,
    each_lane,
    floor,
    formula,
    gather,
    lane,
    lane_numbers,
    maximum,
    minimum,
    sqrt,
    stage,
)
from evobot.engine.narrow import corner_edges
from evobot.engine.pack import (
    FEATURES,
    GROUND,
    NO_LINK,
    Pack,
    Solid,
    add_contact,
    shapes_of,
    solid_of,
)

_BASE = 0.1
"""The map is solid down to so many metres below its lowest point."""
_REACHES = (0.025, 0.035, 0.06, 0.12)
"""There are roofs for shapes of up to each of these radii. Larger ones are always sampled."""
_TILES = 256
"""The most roofs along a side, for each reach."""
_SPACING, _MOST_INTERVALS = 0.012, 30
"""Of the points that are sampled on a face."""
_TREAD = 3
"""Of a shape's sides, the round one of a cylinder."""
_PROUD = 1e-4
"""A point on a face or an edge touches only if it is this much deeper than every corner."""
_SHEER = 1e6
"""The roughness at the map's edge, or where nothing is known."""
_SUSPECT = 0.003
"""A point that seems deeper than this may have come in through a cliff."""


class HeightMap(Record):
    """Centred on the origin. Row 0 is at the lowest Y, and column 0 at the lowest X."""

    heights: Table[Single]
    rows: int
    columns: int
    length: float
    width: float
    is_periodic: int
    lowest: float
    highest: float
    roof_heights: Table[Single]  # At the middle of each tile.
    roof_slopes_x: Table[Single]
    roof_slopes_y: Table[Single]
    roughness: Table[Single]  # The most that the ground's slope differs from its roof's.

    def __init__(
        self, heights: NDArray[np.floating], size: tuple[float, float], *, periodic: bool = False
    ) -> None:
        """Prepare a map, which any number of scenes can then share.

        Args:
            heights: Rows × columns, in metres; at least two of each.
            size: Along X and Y, in metres. Unless `periodic`, the outer heights lie on its edges,
                and there is nothing beyond them.
            periodic: The map repeats without end; its first row and column follow its last.
        """
        grid = np.pad(heights, (0, int(periodic)), "wrap").astype(np.float32)
        roofs = np.zeros((4, len(_REACHES) * _TILES * _TILES), np.float32)
        super().__init__(heights=grid.ravel(), rows=grid.shape[0], columns=grid.shape[1])
        self.put(length=size[0], width=size[1], is_periodic=periodic)
        self.put(lowest=grid.min(), highest=grid.max())
        self.put(roof_heights=roofs[0], roof_slopes_x=roofs[1], roof_slopes_y=roofs[2])
        self.put(roughness=roofs[3])
        _build_roofs(self)


@formula
def _cell(x: float, side: float, cells: float, is_periodic: int) -> tuple[float, float, bool]:
    """Along one side: the nearest cell, the place from its start, and whether it is the cell."""
    place = (x + side / 2) * (cells / side)
    place -= where(is_periodic > 0, floor(place * (1 / cells)) * cells, 0.0)
    cell = minimum(maximum(floor(place), 0.0), cells - 1)
    return cell, place - cell, (is_periodic > 0) | ((place >= 0) & (place <= cells))


@stage
def _depths(ground: HeightMap, points: Vector) -> tuple[float, Vector]:
    """How far eight points are below the surface, vertically; and normals, whose Z is 1."""
    i, u, is_on_x = _cell(points.x, ground.length, ground.columns - 1, ground.is_periodic)
    j, v, is_on_y = _cell(points.y, ground.width, ground.rows - 1, ground.is_periodic)
    heights, stride, is_lower = ground.heights, ground.columns, u > v
    first, last = gather(heights, j, i, stride), gather(heights, j + 1, i + 1, stride)
    middle = gather(heights, where(is_lower, j, j + 1), where(is_lower, i + 1, i), stride)
    rise_x = where(is_lower, middle - first, last - middle)
    rise_y = where(is_lower, last - middle, middle - first)
    is_over = is_on_x & is_on_y & (points.z > ground.lowest - _BASE)
    slope_x = rise_x * ((ground.columns - 1) / ground.length)
    slope_y = rise_y * ((ground.rows - 1) / ground.width)
    depths = where(is_over, first + rise_x * u + rise_y * v - points.z, -1.0)
    return depths, Vector(-slope_x, -slope_y, 1.0)


# Roofs.


@formula
def _tile_count(side: float, reach: float) -> float:
    return minimum(floor(side * 2 / reach + 0.5) + 1, _TILES)


@compiled
def _build_roofs(ground: HeightMap) -> None:
    for level in range(len(_REACHES)):
        reach = _REACHES[level]
        counts = lane(_tile_counts(ground, lane_numbers() * 0 + reach), 0)
        tile = Vector(ground.length, ground.width, 0) / counts
        for row in range(int(counts.y)):
            for column in range(int(counts.x)):
                middle = (Vector(column, row, 0) + 0.5 - counts / 2) * tile
                number = (level * _TILES + row) * _TILES + column
                _build_roof(ground, number, middle, tile / 2 + reach)


@stage
def _tile_counts(ground: HeightMap, reach: float) -> Vector:
    return Vector(_tile_count(ground.length, reach), _tile_count(ground.width, reach), 1.0)


@stage
def _build_roof(ground: HeightMap, tile: int, middle: Vector, reach: Vector) -> None:
    """Tilt a plane as the ground is tilted within reach, and raise it above all of that."""
    step = Vector(ground.length / (ground.columns - 1), ground.width / (ground.rows - 1), 1)
    place = (middle + Vector(ground.length, ground.width, 0) / 2) / step
    left, right = _span(ground, place.x, reach.x / step.x, ground.columns)
    front, back = _span(ground, place.y, reach.y / step.y, ground.rows)
    i, j = (left + right) // 2, (front + back) // 2
    rise_x = (_height(ground, j, right) - _height(ground, j, left)) / (right - left)
    rise_y = (_height(ground, back, i) - _height(ground, front, i)) / (back - front)
    highest, rough_x, rough_y = -math.inf, 0.0, 0.0
    for row in range(front, back + 1):
        for column in range(left, right + 1):
            height = _height(ground, row, column)
            highest = max(highest, height - rise_x * (column - place.x) - rise_y * (row - place.y))
            if column > left:
                rough_x = max(rough_x, abs(height - _height(ground, row, column - 1) - rise_x))
            if row > front:
                rough_y = max(rough_y, abs(height - _height(ground, row - 1, column) - rise_y))
    outside = abs(middle) + reach - Vector(ground.length, ground.width, 0) / 2
    has_edge = not ground.is_periodic and max(outside.x, outside.y) > 0
    ground.roughness[tile] = _SHEER if has_edge else norm(Vector(rough_x, rough_y, 0) / step)
    ground.roof_heights[tile] = highest + 1e-5
    ground.roof_slopes_x[tile], ground.roof_slopes_y[tile] = rise_x / step.x, rise_y / step.y


@stage
def _span(ground: HeightMap, place: float, reach: float, points: int) -> tuple[int, int]:
    first, last = math.floor(place - reach), math.ceil(place + reach)
    return (first, last) if ground.is_periodic else (max(first, 0), min(last, points - 1))


@stage
def _height(ground: HeightMap, row: int, column: int) -> float:
    if ground.is_periodic:
        row, column = row % (ground.rows - 1), column % (ground.columns - 1)
    return ground.heights[row * ground.columns + column] + 0.0


@stage
def _roof(ground: HeightMap, centre: Vector, radius: float) -> tuple[float, Vector, float]:
    """For each lane's shape: its centre's height above its roof, the normal, and the tile or −1."""
    level, reach = 0.0 * radius, _REACHES[0] + 0.0 * radius
    for larger in range(1, len(_REACHES)):
        level = where(radius > reach, larger, level)
        reach = where(radius > reach, _REACHES[larger], reach)
    counts = _tile_counts(ground, reach)
    column, u, _ = _cell(centre.x, ground.length, counts.x, ground.is_periodic)
    row, v, _ = _cell(centre.y, ground.width, counts.y, ground.is_periodic)
    row += level * _TILES
    slope_x = gather(ground.roof_slopes_x, row, column, _TILES)
    slope_y = gather(ground.roof_slopes_y, row, column, _TILES)
    height = gather(ground.roof_heights, row, column, _TILES)
    height += slope_x * (u - 0.5) * ground.length / counts.x
    height += slope_y * (v - 0.5) * ground.width / counts.y
    fits = radius <= reach
    up, tile = where(fits, Vector(-slope_x, -slope_y, 1.0), UP), row * _TILES + column
    return centre.z - where(fits, height, ground.highest), up, where(fits, tile, -1.0)


# Contacts.


class _Probe(NamedTuple):
    """One member's shape that is under its roof: `level` + `up` · offset is a point's height."""

    member: Pack
    link: int
    slot: int
    solid: Solid
    up: Vector
    level: float
    roughness: float


@stage
def touch_height_map(pack: Pack, ground: HeightMap) -> None:
    for number in range(len(pack.links)):
        link = pack.links[number]
        for slot in shapes_of(link):
            shape = pack.shapes[slot]
            centre = pack.position + link.position + link.turn @ shape.centre
            level, up, tile = _roof(ground, centre, shape.radius)
            is_low = level < dot(abs(shape.axes.T @ (link.turn.T @ up)), shape.half)
            for n in each_lane(is_low & (shape.group >= 0) & (pack.is_awake > 0)):
                solid, own = solid_of(lane(link, n), lane(shape, n)), int(lane(tile, n))
                roughness = ground.roughness[own] + 0.0 if own >= 0 else _SHEER
                member, own_up = lane(pack, n), lane(up, n)
                probe = _Probe(member, number, slot, solid, own_up, lane(level, n), roughness)
                _touch(ground, probe)


@stage
def _touch(ground: HeightMap, probe: _Probe) -> None:
    """Corners touch as on flat ground. Crests touch the faces that are turned towards them."""
    solid = probe.solid
    allowed = _touch_corners(ground, probe) + _PROUD
    lowest = scaled_columns(solid.axes, -signs(solid.axes.T @ probe.up) * solid.half)
    if solid.is_cylinder:
        edges = corner_edges(solid.axes, solid.half, solid.is_cylinder, probe.up)
        down, across = -(edges.x + edges.y), edges.x - edges.y
        _touch_surface(ground, probe, _TREAD, across, lowest.z, down, allowed)
        if not _is_steep(probe, down):
            _touch_surface(ground, probe, 0, across, down, lowest.z, allowed)
        return
    steep = -1
    for axis in range(3):
        steep = axis if _is_steep(probe, lowest[axis]) else steep
    for axis in range(3):
        if steep < 0 or axis == steep:
            u, v = lowest[(axis + 1) % 3], lowest[(axis + 2) % 3]
            _touch_surface(ground, probe, axis, u, v, lowest[axis], allowed)


@stage
def _is_steep(probe: _Probe, way: Vector) -> bool:
    """Whether this way down only ever leads deeper, so that only its end need be sampled."""
    return -dot(probe.up, way) > probe.roughness * sqrt(way.x * way.x + way.y * way.y)


@formula
def _corner_signs(number: float) -> Vector:
    half, quarter = floor(number * 0.5), floor(number * 0.25)
    return Vector(number - 2 * half, half - 2 * quarter, quarter) * 2 - 1


@stage
def _touch_corners(ground: HeightMap, probe: _Probe) -> float:
    """Returns the greatest depth."""
    solid, deepest = probe.solid, 0.0
    edges = corner_edges(solid.axes, solid.half, solid.is_cylinder, probe.up)
    points = solid.centre + edges @ _corner_signs(lane_numbers())
    depths, normals = _depths(ground, points + probe.member.position)
    for corner in each_lane(depths > 0):
        point = lane(points, corner)
        normal, depth = _way_out(ground, probe, point, lane(normals, corner), lane(depths, corner))
        _add(probe, corner, point, normal, depth)
        deepest = max(deepest, depth)
    return deepest


@stage
def _touch_surface(
    ground: HeightMap,
    probe: _Probe,
    side: int,
    u: Vector,
    v: Vector,
    outward: Vector,
    allowed: float,
) -> None:
    """Sample a lattice on a face, or on a cylinder's cap or tread.

    The surface spans ±`u` and ±`v`, and is `outward` from the centre. Each batch of points gives
    one contact at most, which counts by how much deeper it is than `allowed`.
    """
    is_tread, arc = side == _TREAD, math.pi / 2
    if is_tread:  # Further round, it rises more steeply than any ground here.
        arc *= min(probe.roughness * norm(u) / (1e-9 - dot(probe.up, outward)), 1.0)
    columns = 0 if _is_steep(probe, u) else _intervals(norm(u))
    if is_tread:
        columns = max(_intervals(norm(u) * arc), 2)
    rows = 0 if _is_steep(probe, v) else _intervals(norm(v))
    count = (rows + 1) * (columns + 1)
    for first in range(0, count if count > 1 else 0, WIDTH):
        number = minimum(lane_numbers() + first, count - 1)
        row = floor((number + 0.5) * (1 / (columns + 1)))
        s = 1 - (number - row * (columns + 1)) * (2 / max(columns, 1))
        t = 1 - row * (2 / max(rows, 1))
        if is_tread:
            cos, sin = cos_sin(s * arc)
            offsets = u * sin + outward * cos + v * t
        else:
            shrink = minimum(1 / sqrt(s * s + t * t), 1.0) if probe.solid.is_cylinder else 1.0
            offsets = outward + (u * s + v * t) * shrink
        if bits(probe.level + dot(probe.up, offsets) < -allowed):
            feature = 8 + side * (FEATURES // 4) + first // WIDTH
            _touch_batch(ground, probe, feature, probe.solid.centre + offsets, allowed)


@stage
def _intervals(half: float) -> int:
    return min(math.ceil(2 * half / _SPACING), _MOST_INTERVALS)


@stage
def _touch_batch(
    ground: HeightMap, probe: _Probe, feature: int, points: Vector, allowed: float
) -> None:
    depths, normals = _depths(ground, points + probe.member.position)
    square_depths, best, deepest = depths / norm(normals), -1, allowed
    for n in each_lane(square_depths > allowed):
        if lane(square_depths, n) > deepest:
            best, deepest = n, lane(square_depths, n)
    if best >= 0:
        point = lane(points, best)
        normal, depth = _way_out(ground, probe, point, lane(normals, best), lane(depths, best))
        if depth > allowed:
            _add(probe, feature, point, _square_to(probe.solid, point, normal), depth - allowed)


@stage
def _square_to(solid: Solid, point: Vector, normal: Vector) -> Vector:
    """A crest pushes an edge or a face square to itself, whatever the slopes beside the crest."""
    local, pushed = solid.axes.T @ (point - solid.centre), solid.axes.T @ normal
    inside = solid.half - abs(local)
    along_z = pushed.z if inside.z < 1e-6 else 0.0
    if solid.is_cylinder:
        radial = Vector(local.x, local.y, 0) / solid.half.x
        kept = radial * (dot(radial, pushed) if square(radial) > 0.999 else 0.0) + UP * along_z
    else:
        along_x = pushed.x if inside.x < 1e-6 else 0.0
        along_y = pushed.y if inside.y < 1e-6 else 0.0
        kept = Vector(along_x, along_y, along_z)
    return solid.axes @ unit(kept) if square(kept) > 0.25 else normal


@stage
def _way_out(
    ground: HeightMap, probe: _Probe, point: Vector, slope: Vector, below: float
) -> tuple[Vector, float]:
    """The normal and the depth. A point that came in through a cliff must leave by it too."""
    normal = unit(slope)
    depth, reach = below * normal.z, 0.0005
    if depth <= _SUSPECT:
        return normal, depth
    cos, sin = cos_sin((lane_numbers() - 4) * (math.pi / 8))
    ring = Vector(cos * cos - sin * sin, 2 * cos * sin, 0.0)
    while reach < depth:
        way = ZERO
        for n in each_lane(_depths(ground, point + probe.member.position + ring * reach)[0] < 0):
            way += lane(ring, n)
        if norm(way) > 0.5:
            return unit(way), min(reach * 0.7, _SUSPECT)
        reach *= 1.5
    return normal, depth


@stage
def _add(probe: _Probe, feature: int, point: Vector, normal: Vector, depth: float) -> None:
    identity = probe.slot * FEATURES + feature, GROUND, 0
    add_contact(probe.member, identity, (probe.link, NO_LINK), point, normal, depth)


# Questions about the ground.


@stage
def ray_to_height_map(ground: HeightMap, start: Vector, direction: Vector, reach: float) -> float:
    """The distance along a unit vector to the ground, or `reach` if that is less."""
    stride, travelled = max(0.004, reach / 4096), 0.0
    while travelled < reach:
        if direction.z >= 0 and start.z + direction.z * travelled > ground.highest:
            break
        depths, _ = _depths(ground, start + direction * (lane_numbers() * stride + travelled))
        for n in each_lane(depths > 0):
            above, below = lane(depths, max(n - 1, 0)), lane(depths, n)
            return min(reach, travelled + stride * (n - (below / (below - above) if n else 0.0)))
        travelled += stride * (WIDTH - 1)
    return reach


@compiled
def highest_within(
    ground: HeightMap, lows: NDArray[np.float64], highs: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The highest ground in each of some rectangles, or −∞ for one that is off the map."""
    result = np.empty(len(lows))
    for n in range(len(lows)):
        low, high = Vector(lows[n, 0], lows[n, 1], 0), Vector(highs[n, 0], highs[n, 1], 0)
        result[n] = _highest_within(ground, low, high)
    return result


@stage
def _highest_within(ground: HeightMap, low: Vector, high: Vector) -> float:
    step, floor_level, deepest = 0.002, ground.lowest - _BASE / 2, 0.0
    for row in range(math.ceil((high.y - low.y) / step) + 1):
        for first in range(0, math.ceil((high.x - low.x) / step) + 1, WIDTH):
            x = minimum(low.x + (lane_numbers() + first) * step, high.x)
            y = min(low.y + row * step, high.y)
            depths, _ = _depths(ground, Vector(x, y, floor_level))
            for n in each_lane(depths > deepest):
                deepest = max(deepest, lane(depths, n))
    return floor_level + deepest if deepest > 0 else -math.inf
