"""Measures of a body's form.

Eight are those of Miras, Haasdijk, Glette and Eiben (2018), as their Revolve computes them. They
see a body as *modules*, which are all its parts but the sensors, each in one cell of a grid.
"""

import functools
import math
from collections import Counter

from evobot.robot.assembly import frames_of, solids_of
from evobot.robot.body import Body, Part

FORM_UNITS = {
    "parts": "",
    "motors": "",
    "limbs": "",
    "length": "m",
    "width": "m",
    "mass": "kg",
    "size": "",
    "branching": "",
    "relative_limbs": "",
    "length_of_limbs": "",
    "joints": "",
    "coverage": "",
    "proportion": "",
    "symmetry": "",
}
"""The name and unit of every measure of form."""

Cell = tuple[int, ...]


def measures_of(body: Body) -> dict[str, float]:
    """Every measure in `FORM_UNITS`, with all joints at zero. docs/measures.md defines them."""
    return dict(_measures(body))


@functools.lru_cache(maxsize=256)
def _measures(body: Body) -> dict[str, float]:
    others = (part for part in body.parts[1:] if part.type.is_cube or not part.type.sensor)
    modules = [body.root, *others]
    return _amounts(body) | _tree_measures(modules, body.planar) | _grid_measures(body, modules)


def _amounts(body: Body) -> dict[str, float]:
    low, high = solids_of(body)[0].bounds()
    # To the micrometre, so that no rounding error can move a body to another cell of an archive.
    sides = [round(side, 6) for side in (high - low)[:2].tolist()]
    return {
        "parts": len(body.parts),
        "motors": sum(len(part.type.motors) for part in body.parts),
        "limbs": len(body.tips),
        "length": max(sides),
        "width": min(sides),
        "mass": body.mass,
    }


def _tree_measures(modules: list[Part], planar: bool) -> dict[str, float]:
    """Each is a count, over the most that a body of so many modules could have."""
    size, root, others = len(modules), modules[0], modules[1:]
    children = Counter(part.parent for part in others)
    forks = (children[root.id] >= 4) + sum(children[part.id] >= 3 for part in others)
    tips = sum(not children[part.id] for part in others)
    links = sum(children[part.id] == 1 for part in others)
    joints = sum(bool(children[part.id] and part.type.motors) for part in others)
    fewest_carriers = max(1, math.ceil((size - 2) / (3 if planar else 5)))
    return {
        "size": size,
        "branching": _share(forks, (size - 2) // 3),
        "relative_limbs": _share(tips, size - fewest_carriers),
        "length_of_limbs": _share(links, size - 2),
        "joints": _share(joints, size - 2),
    }


def _grid_measures(body: Body, modules: list[Part]) -> dict[str, float]:
    cells = _cells(body, modules)
    sides = [max(axis) - min(axis) + 1 for axis in zip(*cells, strict=True)]
    across_x = [(-x, y, z) in cells for x, y, z in cells if x]
    across_y = [(x, -y, z) in cells for x, y, z in cells if y]
    return {
        "coverage": len(cells) / math.prod(sides),
        "proportion": min(sides[:2]) / max(sides[:2]),
        "symmetry": max(_share(sum(twins), len(twins)) for twins in (across_x, across_y)),
    }


def _cells(body: Body, modules: list[Part]) -> set[Cell]:
    """Each module is one step from its parent, along the axis nearest to the way it points."""
    directions = frames_of(body).axes[:, :, 0].tolist()
    cells: dict[str | None, Cell] = {body.root.id: (0, 0, 0)}
    for part in modules[1:]:
        direction = directions[body.index[part.id]]
        reaches = list(map(abs, direction))
        # At 45° the first axis wins, whatever the rounding, so that mirror images agree.
        nearest = max(reaches) - 1e-6
        axis = 0 if reaches[0] > nearest else 1 if reaches[1] > nearest else 2
        cell = list(cells[part.parent])
        cell[axis] += 1 if direction[axis] > 0 else -1
        cells[part.id] = tuple(cell)
    return set(cells.values())


def _share(count: int, most: int) -> float:
    return count / most if count else 0.0
