"""What does not move: the ground and the fixed boxes, with a grid to find those that are near."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evobot.engine.datatypes import Matrix, Record, Table, Vector
from evobot.engine.height_map import HeightMap
from evobot.engine.lanes import section, stage
from evobot.engine.pack import Solid

Array = NDArray[np.float64]

_MOST_CELLS, _MOST_ENTRIES = 128, 1_000_000


class Box(Record):
    centre: Vector
    axes: Matrix
    half: Vector
    low: Vector  # The corners of the upright box around it.
    high: Vector
    first_column: int
    first_row: int


class Scenery(Record):
    """It never changes, so any number of scenes and threads can share it."""

    has_plane: int
    height_maps: list[HeightMap]  # One, or none.
    boxes: Table[Box]
    corner: Vector  # Of a level grid, each cell of which lists the boxes that reach into it.
    cell: Vector
    side: int  # In cells.
    starts: Table[int]  # Where each cell's list begins in `entries`.
    entries: Table[int]

    def __init__(
        self,
        ground: HeightMap | Literal["plane"] | None,
        centres: Array,
        axes: Array,
        halves: Array,
    ) -> None:
        """The boxes' centres and half lengths are boxes × 3, and their axes boxes × 3 × 3."""
        reach = (np.abs(axes) * halves[:, None]).sum(axis=2)
        lows, highs = centres - reach, centres + reach
        boxes = Box.table(
            len(centres), centre=centres, axes=axes, half=halves, low=lows, high=highs
        )
        maps = [ground] if isinstance(ground, HeightMap) else []
        super().__init__(has_plane=ground == "plane", height_maps=maps, boxes=boxes)
        if len(centres):
            self._lay_grid(lows, highs)

    def _lay_grid(self, lows: Array, highs: Array) -> None:
        corner, side = lows.min(axis=0), min(4 * math.isqrt(len(lows)), _MOST_CELLS)
        while True:
            cell = np.maximum((highs.max(axis=0) - corner) / side, 1e-6)
            first, last = np.minimum(([lows, highs] - corner) / cell, side - 1).astype(int)
            if (last - first + 1)[:, :2].prod(axis=1).sum() <= _MOST_ENTRIES:
                break
            side //= 2
        numbers = np.arange(side * side).reshape(side, side)
        spans = zip(first.tolist(), (last + 1).tolist(), strict=True)
        cells = [numbers[low[1] : high[1], low[0] : high[0]].ravel() for low, high in spans]
        owners = np.repeat(np.arange(len(cells)), list(map(len, cells)))
        listed = np.concatenate(cells)
        order = np.argsort(listed, kind="stable")
        starts = np.searchsorted(listed[order], np.arange(side * side + 1))
        self.boxes["first_column"], self.boxes["first_row"] = first[:, 0], first[:, 1]
        self.put(corner=corner, cell=cell, side=side, starts=starts, entries=owners[order])


@stage
def solid_box(box: Box, origin: Vector) -> Solid:
    """As seen from `origin`."""
    return Solid(box.centre - origin, box.axes, box.half, box.half.x < 0)


@stage
def boxes_within(scenery: Scenery, low: Vector, high: Vector, found: Table[int]) -> Table[int]:
    """The numbers of the boxes that may reach into an upright box; written into `found`."""
    count = 0
    if len(scenery.boxes):
        left, front = _cell_at(scenery, low)
        right, back = _cell_at(scenery, high)
        for row in range(front, back + 1):
            for column in range(left, right + 1):
                for number in _listed(scenery, row * scenery.side + column):
                    box = scenery.boxes[number]
                    first_column, first_row = max(left, box.first_column), max(front, box.first_row)
                    is_first = column == first_column and row == first_row
                    if is_first and _is_below(low, box.high) and _is_below(box.low, high):
                        found[count] = number
                        count += 1
    return section(found, 0, count)


@stage
def _listed(scenery: Scenery, cell: int) -> Table[int]:
    start = scenery.starts[cell]
    return section(scenery.entries, start, scenery.starts[cell + 1] - start)


@stage
def _cell_at(scenery: Scenery, point: Vector) -> tuple[int, int]:
    """The nearest column and row."""
    place, last = (point - scenery.corner) / scenery.cell, scenery.side - 1
    column = int(min(place.x, last)) if place.x > 0 else 0
    return column, int(min(place.y, last)) if place.y > 0 else 0


@stage
def _is_below(a: Vector, b: Vector) -> bool:
    return a.x <= b.x and a.y <= b.y and a.z <= b.z
