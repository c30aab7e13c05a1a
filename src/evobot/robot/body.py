"""A body: a tree of parts, each attached to a slot of its parent."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from evobot.errors import EvobotError, quoted
from evobot.robot.catalogue import PartType, Sensor, part_type
from evobot.robot.geometry import Geometry

MAX_PARTS = 2000
MAX_DEPTH = 200

_Row = tuple[str, str, str | None, int, int, tuple[float, ...]]
"""A part as plain data, with its type's letter."""


class PartError(EvobotError):
    """A fault in one part, so that a file's reader can say on which line that part is."""

    def __init__(self, part: "Part", problem: str) -> None:
        super().__init__(f"part {quoted(part.id)} {problem}")
        self.part = part


def single(value: float) -> float:
    """The shortest decimal that is the same in single precision, in which RoboGen's files are.

    Gaits are chaotic, so a robot must not change by even a rounding when it is written out.
    """
    return float(str(np.float32(value))) + 0.0  # Equal bodies must be written alike, so no −0.


@dataclass(frozen=True)
class Part:
    """One part, and where it is attached.

    Attributes:
        id: Its name, unique in the body.
        type: Its row of the catalogue.
        parent: The id of the part that carries it; None for the root.
        slot: Which of the parent's child slots it is on, from 0.
        orientation: Quarter turns about the axis by which it is attached, 0 to 3.
        parameters: The values of `type.parameters`, in metres and degrees.
    """

    id: str
    type: PartType
    parent: str | None = None
    slot: int = 0
    orientation: int = 0
    parameters: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not self.id:
            raise PartError(self, "has no id; give it one")
        if self.orientation not in range(4):
            raise PartError(self, f"has orientation {self.orientation}; use 0, 1, 2 or 3")
        self._check_parameters()
        object.__setattr__(self, "parameters", tuple(map(single, self.parameters)))

    def _check_parameters(self) -> None:
        wanted = self.type.parameters
        if len(self.parameters) != len(wanted):
            names = ", ".join(parameter.name for parameter in wanted) or "none"
            given = f"has {len(self.parameters)} parameters"
            raise PartError(self, f"{given}, but {self.type} takes {len(wanted)} ({names})")
        for value, (name, unit, low, high) in zip(self.parameters, wanted, strict=True):
            rounding = 1e-6 * (high - low)
            if not low - rounding <= value <= high + rounding:
                raise PartError(self, f"has {name} {value:g}; use {low:g} to {high:g} {unit}")

    @property
    def geometry(self) -> Geometry:
        return self.type.geometry(self.parameters)


@dataclass(frozen=True, eq=False)
class Body:
    """A valid tree. `parts` may be given in any order, and is kept depth first, by slot.

    In a planar body, cubes stay upright and have no slots on top or underneath. `senses` are
    the kinds of input that it has without a part for them; see `robot.senses`.
    """

    parts: tuple[Part, ...]
    planar: bool = True
    senses: tuple[Sensor, ...] = ()

    def __post_init__(self) -> None:
        if len(self.parts) > MAX_PARTS:
            raise EvobotError(f"the body has {len(self.parts)} parts; the limit is {MAX_PARTS}")
        object.__setattr__(self, "parts", _depth_first(self.parts, self.planar))

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Body) and self._plain == other._plain)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Callable[..., "Body"], tuple[object, ...]]:
        return _restored_body, self._plain

    @functools.cached_property
    def _plain(self) -> tuple[tuple[_Row, ...], bool, tuple[Sensor, ...]]:
        """Bodies are keys of many caches and cross between processes, and this is quick at both."""
        rows = [
            (part.id, part.type.letter, part.parent, part.slot, part.orientation, part.parameters)
            for part in self.parts
        ]
        return tuple(rows), self.planar, self.senses

    @functools.cached_property
    def _hash(self) -> int:
        return hash(self._plain)

    @property
    def root(self) -> Part:
        return self.parts[0]

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """Each part's place in `parts`, by id."""
        return {part.id: number for number, part in enumerate(self.parts)}

    @functools.cached_property
    def parents(self) -> list[int]:
        """For each part, its parent's place in `parts`; −1 for the root."""
        return [-1, *(self.index[str(part.parent)] for part in self.parts[1:])]

    @functools.cached_property
    def tips(self) -> list[int]:
        """The places of the parts that end limbs."""
        carriers = set(self.parents)
        return [number for number in range(1, len(self.parts)) if number not in carriers]

    @functools.cached_property
    def geometries(self) -> list[Geometry]:
        return [part.geometry for part in self.parts]

    @functools.cached_property
    def mass(self) -> float:
        return sum(geometry.mass for geometry in self.geometries)

    def __getitem__(self, part_id: str) -> Part:
        return self.parts[self.index[part_id]]

    def children(self, parent: Part) -> list[Part]:
        return [part for part in self.parts if part.parent == parent.id]

    def free_slots(self, parent: Part) -> list[int]:
        taken = {child.slot for child in self.children(parent)}
        return [slot for slot in range(parent.type.child_slots(self.planar)) if slot not in taken]

    def subtree(self, top: Part) -> list[Part]:
        """A part and all its descendants, the part first."""
        found = {top.id: top}
        for part in self.parts[self.index[top.id] + 1 :]:
            if part.parent not in found:
                break
            found[part.id] = part
        return list(found.values())

    def changed(self, put: Iterable[Part] = (), remove: Iterable[Part] = ()) -> "Body":
        """A copy without some parts, and with others added or put in place of the same id."""
        gone = {part.id for part in remove}
        parts = {part.id: part for part in self.parts if part.id not in gone}
        parts.update((part.id, part) for part in put)
        return replace(self, parts=tuple(parts.values()))


@functools.lru_cache(maxsize=256)
def _restored_body(rows: tuple[_Row, ...], planar: bool, senses: tuple[Sensor, ...]) -> Body:
    """It was checked when it was first made, which takes ten times as long as this."""
    body, parts = object.__new__(Body), tuple(map(_restored_part, rows))
    vars(body).update(parts=parts, planar=planar, senses=senses, _plain=(rows, planar, senses))
    return body


def _restored_part(row: _Row) -> Part:
    fields = vars(part := object.__new__(Part))
    fields["id"], fields["type"], fields["parent"] = row[0], part_type(row[1]), row[2]
    fields["slot"], fields["orientation"], fields["parameters"] = row[3:]
    return part


def _depth_first(parts: tuple[Part, ...], planar: bool) -> tuple[Part, ...]:
    children = _children_by_slot(parts, planar)
    roots = [part for part in parts if part.parent is None]
    if not roots:
        raise EvobotError("the body has no root; it needs one part, a core, that has no parent")
    if len(roots) > 1:
        raise PartError(roots[1], f"has no parent, but {roots[0].id!r} is the root; attach it")
    ordered: dict[str, Part] = {}
    pending = [(roots[0], 1)]
    while pending:
        part, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise PartError(part, f"is on a limb longer than the limit of {MAX_DEPTH} parts")
        ordered[part.id] = part
        slots = children[part.id]
        pending += [(slots[slot], depth + 1) for slot in sorted(slots, reverse=True)]
    for part in parts:
        if part.id not in ordered:
            raise PartError(part, "hangs from a cycle of parts; attach it to the root's tree")
    return tuple(ordered.values())


def _children_by_slot(parts: tuple[Part, ...], planar: bool) -> dict[str, dict[int, Part]]:
    types: dict[str, PartType] = {}
    for part in parts:
        if part.id in types:
            raise PartError(part, "has a duplicate id; give each part its own")
        types[part.id] = part.type
    children: dict[str, dict[int, Part]] = {part.id: {} for part in parts}
    for part in parts:
        if part.parent is None:
            continue
        if part.parent not in types:
            raise PartError(part, f"is attached to {quoted(part.parent)}, which does not exist")
        _check_slot(part, types[part.parent].child_slots(planar), children[part.parent])
        children[part.parent][part.slot] = part
    return children


def _check_slot(part: Part, slots: int, taken: dict[int, Part]) -> None:
    if part.slot in taken:
        fault = f"which {quoted(taken[part.slot].id)} is on already; use a free slot"
    elif part.slot not in range(slots):
        valid = ", ".join(map(str, range(slots)))
        fault = f"whose slots are {valid}" if slots else "which has no slots; attach it elsewhere"
    else:
        return
    raise PartError(part, f"is on slot {part.slot} of {quoted(part.parent)}, {fault}")
