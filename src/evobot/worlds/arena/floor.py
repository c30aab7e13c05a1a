"""A map at its real size: where its walls are, and where robots can stand."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.errors import EvobotError
from evobot.worlds.arena.arrays import Flags, Floats
from evobot.worlds.arena.maps import Map
from evobot.worlds.arena.walls import build_walls, clear_of_faces

Places = NDArray[np.float64]
"""Rows of x and y, in metres from the bottom left corner, and heading, in degrees from x to y."""

_MAX_SITES_A_SIDE = 1500
# Slightly over half a radius, so that robots four sites apart do not quite touch.
_SITE_SPACING_IN_RADII = 0.505


class Floor:
    """The walls of one map, and the places on it for robots of one size."""

    def __init__(self, drawn: Map, width: float, radius: float, reach: float) -> None:
        """Scale a map to `width`, for robots that notice walls up to `reach` from their centre."""
        rows, columns = drawn.solid.shape
        self.solid = drawn.solid[::-1]
        self.cell_size = width / columns
        self.width, self.height = width, rows * self.cell_size
        self.radius = radius
        self.walls = build_walls(self.solid, self.cell_size, reach)
        centres = [(mark.column + 0.5, rows - mark.row - 0.5, 0) for mark in drawn.marks]
        self.marked_starts: Places = np.reshape(centres, (-1, 3)) * self.cell_size
        for mark, fits in zip(drawn.marks, self.fits(self.marked_starts), strict=True):
            if not fits:
                raise EvobotError(
                    f"a robot {2 * radius:g} m across would start inside a wall here, with cells "
                    f"of {self.cell_size:.3g} m; move the start, or make the arena wider",
                    mark.place,
                )
        longest_side = max(self.width, self.height)
        self._spacing = max(_SITE_SPACING_IN_RADII * radius, longest_side / _MAX_SITES_A_SIDE)

    def fits(self, places: Places) -> Flags:
        """Whether a robot at each place would be wholly on the floor."""
        # Anything outside the map is moved into its edge, which is solid.
        inset = self.cell_size / 2
        x = np.clip(places[:, 0], inset, self.width - inset)
        y = np.clip(places[:, 1], inset, self.height - inset)
        rows, columns = (y / self.cell_size).astype(int), (x / self.cell_size).astype(int)
        in_wall: Flags = self.solid[rows, columns]
        radius = np.float32(self.radius)
        return ~in_wall & clear_of_faces(self.walls, x.astype("f4"), y.astype("f4"), radius)

    def room(self, wanted: int) -> int:
        """How many robots `scatter` can place, counting no further than `wanted`."""
        return len(self._occupy(np.flatnonzero(self._sites), wanted))

    def scatter(self, robots: int, random: np.random.Generator) -> Places:
        """Random places, with no two robots touching. There must be `room` for them."""
        sites = np.flatnonzero(self._sites)
        taken = self._occupy(random.permutation(sites), robots)
        if len(taken) < robots:  # too crowded for chance, so choose among tightly packed rows
            taken = random.choice(self._occupy(sites, len(sites)), robots, replace=False)
        return self._places(taken, random)

    def sample(self, count: int, random: np.random.Generator) -> Places:
        """Random places for robots that will each be alone."""
        return self._places(random.choice(np.flatnonzero(self._sites), count), random)

    def cleared(self, centres: Places, together: bool) -> Places:
        """Rows of x and y, with each that is in a wall moved to the nearest place that is free."""
        from scipy.spatial import KDTree  # Late, so that only the arena pays for it.

        centres, stuck, points = centres.copy(), ~self.fits(centres), self.free_points
        tree, apart = KDTree(points), 2.01 * self.radius
        taken = np.zeros(len(points), bool)
        for centre in centres[~stuck] if together else ():
            taken[tree.query_ball_point(centre, apart)] = True
        for robot in np.flatnonzero(stuck):
            distances = np.linalg.norm(points - centres[robot], axis=1)
            centres[robot] = points[np.argmin(distances + taken * (self.width + self.height))]
            taken[tree.query_ball_point(centres[robot], apart)] = together
        return centres

    @cached_property
    def free_points(self) -> Floats:
        """Rows of x and y, evenly spread over the largest area that a robot can drive around."""
        return np.ascontiguousarray(np.argwhere(self._sites)[:, ::-1] * self._spacing, np.float32)

    @property
    def free_area(self) -> float:
        return float(np.count_nonzero(self._sites) * self._spacing**2)

    @cached_property
    def _sites(self) -> Flags:
        """A fine lattice, set throughout the largest area that a robot can drive around."""
        from scipy import ndimage  # Late, so that only the arena pays for it.

        rows, columns = (math.ceil(side / self._spacing) for side in (self.height, self.width))
        y, x = np.indices((rows, columns)).reshape(2, -1) * self._spacing
        areas, count = ndimage.label(self.fits(np.column_stack([x, y])).reshape(rows, columns))
        sizes = np.bincount(areas.ravel())[1:]
        return np.asarray(areas == (1 + sizes.argmax() if count else -1))

    def _occupy(self, order: NDArray[np.intp], wanted: int) -> NDArray[np.intp]:
        return _take_sites(self._sites.copy(), order, 2.01 * self.radius / self._spacing, wanted)

    def _places(self, sites: NDArray[np.intp], random: np.random.Generator) -> Places:
        row, column = np.divmod(sites, self._sites.shape[1])
        headings = random.uniform(-180, 180, len(sites))
        return np.column_stack([column * self._spacing, row * self._spacing, headings])


@compiled
def _take_sites(
    vacant: Flags, order: NDArray[np.intp], apart: float, wanted: int
) -> NDArray[np.intp]:
    """Take sites in the given order, passing over any nearer than `apart` to one taken."""
    taken = np.empty(min(wanted, len(order)), np.intp)
    count = 0
    for site in order:
        row, column = divmod(site, vacant.shape[1])
        if count < wanted and vacant[row, column]:
            taken[count] = site
            count += 1
            _cover(vacant, row, column, apart)
    return taken[:count]


@compiled
def _cover(vacant: Flags, row: int, column: int, apart: float) -> None:
    span = int(apart)
    for y in range(max(row - span, 0), min(row + span + 1, vacant.shape[0])):
        for x in range(max(column - span, 0), min(column + span + 1, vacant.shape[1])):
            if (y - row) ** 2 + (x - column) ** 2 < apart**2:
                vacant[y, x] = False
