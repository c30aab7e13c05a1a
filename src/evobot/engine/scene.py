"""A scene: up to eight separate worlds on one scenery, whose members are stepped together.

Nothing in one world has any effect on another, not even on the last bit of a result.
"""

import functools
import itertools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evobot.compiled import compiled
from evobot.engine.algebra import ZERO
from evobot.engine.datatypes import (
    WIDTH,
    Index,
    Lanes,
    Quaternion,
    Record,
    Table,
    Vector,
    lane_table,
)
from evobot.engine.dynamics import halt, locate
from evobot.engine.lanes import lane, lane_numbers, most, stage
from evobot.engine.mechanism import Mechanism, load
from evobot.engine.narrow import Manifold
from evobot.engine.pack import Contact, Link, LinkPair, LinkShape, Pack, Touch
from evobot.engine.scenery import Scenery
from evobot.engine.self_contact import find_clear_angles
from evobot.engine.solver import Solver

MAX_CONTACTS = 4096
"""For one member. A world that needs more is stopped, and its `trouble` says so."""
EXPLODED, CROWDED = 1, 2

_FIRST_ROOM = 24
_CHANGING = {
    "members": (
        *("position", "position_error", "momentum", "angular_momentum", "energy", "friction"),
        *("idle_steps", "touch_count", "work", "work_error", "deepest"),
    ),
    "links": (
        *("orientation", "spin", "velocity", "old_spin", "old_velocity", "angle", "speed"),
        *("target", "strength", "torque", "icy_impulse", "gripping_impulse"),
    ),
    "growing": tuple(Touch.fields),
}


class Member(NamedTuple):
    """A mechanism, where it starts, and in which of the scene's worlds."""

    mechanism: Mechanism
    world: int = 0
    position: ArrayLike = (0.0, 0.0, 0.0)
    orientation: ArrayLike = (1.0, 0.0, 0.0, 0.0)
    friction: float = 1.0
    mass_scale: float = 1.0
    strength_scale: float = 1.0


class Ball(Lanes):
    """A solid sphere that only its owner moves. It is not in a world where it has no radius."""

    centre: Vector
    radius: float


class Worlds(Lanes):
    """What differs between a scene's worlds, one in each lane."""

    is_running: float
    trouble: Index  # 0, `EXPLODED` or `CROWDED`. A world in trouble is to be stepped no further.
    balls: Table[Ball]
    is_absent: Table[float]  # For each of the scenery's boxes.


class Scene(Record):
    """Its owner sets motors' targets and `worlds.is_running`, and calls `stepping.step`."""

    packs: list[Pack]
    worlds: Worlds
    scenery: Scenery
    solver: Solver
    gravity: Vector
    time_step: float
    is_shared: int  # Whether any world has several members.

    # Room to work in.
    manifold: Manifold
    found: Table[int]
    queue: Table[int]
    awake_packs: Table[int]
    awake_count: int

    def __init__(
        self,
        groups: Sequence[Sequence[Member]],
        scenery: Scenery,
        solver: Solver,
        gravity: ArrayLike,
        time_step: float,
        balls: int = 0,
    ) -> None:
        """Fill packs with members, in order. Each group begins a new pack.

        A member's number is `WIDTH` × its pack + its lane.
        """
        crews = [group[at : at + WIDTH] for group in groups for at in range(0, len(group), WIDTH)]
        worlds = [member.world for crew in crews for member in crew]
        absent = lane_table(float, len(scenery.boxes))
        super().__init__(
            packs=[_empty_pack(number, crew) for number, crew in enumerate(crews)],
            worlds=Worlds(is_running=1, balls=Ball.table(balls), is_absent=absent),
            scenery=scenery,
            solver=solver,
            gravity=gravity,
            time_step=time_step,
            is_shared=len(set(worlds)) < len(worlds),
            manifold=Manifold(),
            found=np.zeros(len(scenery.boxes), np.int64),
            queue=np.zeros(len(worlds), np.int64),
            awake_packs=np.zeros(len(crews), np.int64),
        )
        for number, (pack, crew) in enumerate(zip(self.packs, crews, strict=True)):
            for n, member in enumerate(crew):
                scale = float(member.mass_scale), float(member.strength_scale)
                _load(pack, n, member.mechanism, scale, float(time_step), n == len(crew) - 1)
                self.place(WIDTH * number + n, member.position, member.orientation)

    def place(self, member: int, position: ArrayLike, orientation: ArrayLike) -> None:
        """Put a member somewhere, at rest and as it was assembled."""
        pose = np.concatenate([position, orientation], dtype=float)
        _place(self.packs[member // WIDTH], member % WIDTH, pose)

    def wake(self, world: int) -> None:
        """After a change from outside, which may have left a sleeping member with no support."""
        for pack in self.packs:
            pack["idle_steps"][pack["world"] == world] = 0

    def make_room(self) -> None:
        """For the contacts of a step that could not be taken."""
        for pack in self.packs:
            if (needed := int(pack["contact_rows"])) > len(pack.contacts):
                _resize(pack, min(2 * needed, MAX_CONTACTS))

    def state(self) -> dict[str, NDArray[Any]]:
        """Copies of all that changes. Those named "growing" get longer as room is made."""
        return {name: array.copy() for name, array in self._changing().items()}

    def restore(self, state: Mapping[str, NDArray[Any]], world: int | None = None) -> None:
        """Go back to the `state` of a scene that was built alike, in one world or in all."""
        for number, pack in enumerate(self.packs):
            if (room := len(state[f"{number}.growing.key"])) > len(pack.touches):
                _resize(pack, room)
        lanes = {str(n): pack["world"] for n, pack in enumerate(self.packs)}
        for name, array in self._changing().items():
            owners = lanes.get(name.partition(".")[0], np.arange(WIDTH))
            chosen = True if world is None else owners == world
            if name.endswith("growing.key"):
                np.copyto(array, -1, where=chosen)
            np.copyto(array[: len(state[name])], state[name], where=chosen)
        for pack in self.packs:
            _refresh(pack)

    def _changing(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "worlds.trouble": self.worlds["trouble"],
            "worlds.balls": self.worlds.balls["centre"],
        }
        for number, pack in enumerate(self.packs):
            tables: dict[str, Any] = {"members": pack, "links": pack.links, "growing": pack.touches}
            for table, names in _CHANGING.items():
                arrays |= {f"{number}.{table}.{name}": tables[table][name] for name in names}
        return arrays


@stage
def member_of(scene: Scene, number: int) -> Pack:
    return lane(scene.packs[number // WIDTH], number % WIDTH)


def _empty_pack(number: int, crew: Sequence[Member]) -> Pack:
    """With room on each link for as many shapes as any of these members has there."""
    own_counts = (member.mechanism.shape_counts for member in crew)
    counts = list(map(max, itertools.zip_longest(*own_counts, fillvalue=0)))
    *firsts, shapes = itertools.accumulate(counts, initial=0)
    *first_gaps, gaps = itertools.accumulate(map(operator.mul, firsts, counts), initial=0)
    hinges = len(counts) - 1
    links = Link.table(
        len(counts), first_shape=firsts, shape_count=counts, first_gap=first_gaps, target=np.nan
    )
    links["orientation"][:, 0] = 1
    floats = functools.partial(lane_table, float)
    pack = Pack(
        number=number,
        world=-1,
        links=links,
        shapes=LinkShape.table(shapes, group=-1),
        touches=Touch.table(0),
        pairs=LinkPair.table(len(counts) * hinges // 2),
        gaps=floats(gaps),
        corners=lane_table(Vector, 8),
        factor=floats(hinges * hinges),
        inverse_factor=floats(hinges * hinges),
        internal=floats(hinges),
    )
    pack["world"][: len(crew)] = [member.world for member in crew]
    pack["friction"][: len(crew)] = [member.friction for member in crew]
    _resize(pack, _FIRST_ROOM + 2 * hinges)
    return pack


def _resize(pack: Pack, room: int) -> None:
    touches = Touch.table(room, key=-1)
    if len(pack.touches):
        touches[: len(pack.touches)] = pack.touches
    rows = lane_table(Vector, room * len(pack.internal))
    pack.put(contacts=Contact.table(room), touches=touches, rows=rows)


@compiled
def _load(
    pack: Pack,
    n: int,
    mechanism: Mechanism,
    scale: tuple[float, float],
    time_step: float,
    is_last: bool,
) -> None:
    load(lane(pack, n), mechanism, scale, time_step)
    if is_last:
        find_clear_angles(pack)


@compiled
def _place(pack: Pack, n: int, pose: NDArray[np.float64]) -> None:
    member, position = lane(pack, n), Vector(pose[0], pose[1], pose[2])
    member.position = position
    member.position_error = position - member.position
    member.links[0].orientation = Quaternion(pose[3], Vector(pose[4], pose[5], pose[6]))
    member.idle_steps, member.touch_count = 0, 0
    member.work, member.work_error, member.deepest = 0.0, 0.0, 0.0
    for link in member.links:
        link.angle, link.torque, link.icy_impulse, link.gripping_impulse = 0.0, 0.0, 0.0, 0.0
    for touch in member.touches:
        touch.key = -1
    halt(pack, lane_numbers() == n)
    _forget_gaps(pack)


@compiled
def _refresh(pack: Pack) -> None:
    locate(pack)
    pack.touch_rows = most(pack.touch_count)
    _forget_gaps(pack)


@stage
def _forget_gaps(pack: Pack) -> None:
    for pair in pack.pairs:
        pair.gap, pair.middle, pair.orientation = 0.0, ZERO, Quaternion(0, ZERO)
    for k in range(len(pack.gaps)):
        pack.gaps[k] = 0.0
