"""The ways in which a body mutates or is crossed. Each is one random try; None if it fails."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from numpy.random import Generator

from evobot.encodings.settings import BodyVariation
from evobot.robot.body import Body, Part
from evobot.robot.catalogue import TWIST, Parameter, PartType, part_type

Item = TypeVar("Item")


@dataclass(frozen=True)
class Edit:
    """Parts to add or replace, parts to remove, and the original of each that is a copy."""

    put: Sequence[Part] = ()
    remove: Sequence[Part] = ()
    copies: dict[str, str] = field(default_factory=dict)


Operator = Callable[[Body, BodyVariation, Generator], Edit | None]


def remove_subtree(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    top = _pick(body.parts, rng)
    return None if top is body.root else Edit(remove=body.subtree(top))


def duplicate_subtree(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    top, host = _pick(body.parts, rng), _pick(body.parts, rng)
    limb = body.subtree(top)
    if top is body.root or len(body.parts) + len(limb) > settings.max_parts:
        return None
    if not (slots := body.free_slots(host)):
        return None
    return _copied(limb, body, host, _pick(slots, rng))


def swap_subtrees(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    one, other = _pick(body.parts, rng), _pick(body.parts, rng)
    if one in body.subtree(other) or other in body.subtree(one):
        return None
    moves = (one, other), (other, one)
    return Edit([replace(part, parent=place.parent, slot=place.slot) for part, place in moves])


def insert_part(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    """On any slot; a part that was there moves to the new one."""
    if len(body.parts) >= settings.max_parts:
        return None
    host, kind = _pick(body.parts, rng), part_type(_pick(settings.parts, rng))
    host_slots = range(host.type.child_slots(body.planar))
    if not host_slots:
        return None
    values = tuple(rng.uniform(low, high) for _, _, low, high in free_parameters(kind, body.planar))
    slot, orientation = _pick(host_slots, rng), _pick(range(4), rng)
    new = Part(next(_new_ids(body)), kind, host.id, slot, orientation, values)
    displaced = [child for child in body.children(host) if child.slot == slot]
    own_slots = range(kind.child_slots(body.planar))
    if displaced and not own_slots:
        return None
    return Edit([new, *(replace(p, parent=new.id, slot=_pick(own_slots, rng)) for p in displaced)])


def remove_part(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    """Its children move up to its parent's free slots."""
    part = _pick(body.parts, rng)
    if part.parent is None:
        return None
    slots, orphans = sorted([part.slot, *body.free_slots(body[part.parent])]), body.children(part)
    if len(orphans) > len(slots):
        return None
    moves = zip(orphans, slots, strict=False)
    return Edit([replace(orphan, parent=part.parent, slot=slot) for orphan, slot in moves], [part])


def modify_part(body: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    """One parameter takes a Gaussian step, or else the orientation is drawn again."""
    part = _pick(body.parts, rng)
    parameters = free_parameters(part.type, body.planar)
    which = _pick(range(len(parameters) + 1), rng)
    if which < len(parameters):
        values, (_, _, low, high) = list(part.parameters), parameters[which]
        step = rng.normal(0, settings.parameter_sigma * (high - low))
        values[which] = min(max(values[which] + step, low), high)
        changed = replace(part, parameters=tuple(values))
    elif _orientation_matters(part, body.planar):
        changed = replace(part, orientation=_pick(range(4), rng))
    else:
        return None
    return None if changed == part else Edit([changed])


OPERATORS: tuple[Operator, ...] = (
    remove_subtree,
    duplicate_subtree,
    swap_subtrees,
    insert_part,
    remove_part,
    modify_part,
)
"""In the order in which they are applied. Each is named as the setting that holds its chance."""


def graft(body: Body, donor: Body, settings: BodyVariation, rng: Generator) -> Edit | None:
    """A limb of the donor takes any slot, in place of what was there. `copies` name its parts."""
    top, host = _pick(donor.parts, rng), _pick(body.parts, rng)
    slots, limb = range(host.type.child_slots(body.planar)), donor.subtree(top)
    if top is donor.root or not slots:
        return None
    slot = _pick(slots, rng)
    lost = [part for old in body.children(host) if old.slot == slot for part in body.subtree(old)]
    if len(body.parts) - len(lost) + len(limb) > settings.max_parts:
        return None
    return replace(_copied(limb, body, host, slot), remove=lost)


def _copied(limb: Sequence[Part], body: Body, host: Part, slot: int) -> Edit:
    ids = dict(zip((part.id for part in limb), _new_ids(body), strict=False))
    first = replace(limb[0], id=ids[limb[0].id], parent=host.id, slot=slot)
    rest = (replace(part, id=ids[part.id], parent=ids[str(part.parent)]) for part in limb[1:])
    return Edit([first, *rest], copies={new: old for old, new in ids.items()})


def _pick(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.random() * len(items))]


def _new_ids(body: Body) -> Iterator[str]:
    names = (f"part{number}" for number in itertools.count(1))
    return (name for name in names if name not in body.index)


def free_parameters(kind: PartType, planar: bool) -> list[Parameter]:
    return [p._replace(high=0) if planar and p is TWIST else p for p in kind.parameters]


def _orientation_matters(part: Part, planar: bool) -> bool:
    is_set_upright = planar and (part.type.is_cube or TWIST in part.type.parameters)
    return part.parent is not None and not is_set_upright
