"""Contacts between the members of one world.

Such a contact is in both members' lists, so that each half is prepared with all the others. Only
its impulse is found one contact at a time.
"""

from evobot.engine.algebra import dot, norm, square
from evobot.engine.datatypes import WIDTH, Vector
from evobot.engine.lanes import each_lane, lane, stage
from evobot.engine.narrow import Manifold, meet
from evobot.engine.obstacles import is_within
from evobot.engine.pack import (
    FEATURES,
    NO_LINK,
    Pack,
    Solid,
    add_contact,
    origin_of,
    shapes_of,
    solid_of,
)
from evobot.engine.scene import Scene, member_of
from evobot.engine.solver import contact_speeds, push_contact, within_cone, within_pyramid


@stage
def touch_others(scene: Scene) -> None:
    """Search outwards from the members that are awake, and wake whichever they touch."""
    queued = 0
    for pack in scene.packs:
        pack.is_searched = 0.0
        for n in each_lane(pack.is_awake > 0):
            scene.queue[queued] = pack.number * WIDTH + n
            queued += 1
    searched = 0
    while searched < queued:
        queued = _search_around(scene, scene.queue[searched], queued)
        searched += 1
    for pack in scene.packs:
        pack.shared_count = pack.contact_count


@stage
def _search_around(scene: Scene, number: int, queued: int) -> int:
    """Returns the new length of the queue."""
    member = member_of(scene, number)
    member.is_searched = 1.0
    for pack in scene.packs:
        reach = pack.radius + member.radius
        is_near = square(pack.middle - member.middle) < reach * reach
        for n in each_lane(is_near & (pack.world == member.world) & (pack.is_searched == 0)):
            other, mate, before = lane(pack, n), pack.number * WIDTH + n, member.contact_count
            _touch_members(scene, min(number, mate), max(number, mate))
            if member.contact_count == before:
                continue
            # Members that touch fall asleep together, or one could be left in the air.
            member.idle_steps = other.idle_steps = min(member.idle_steps, other.idle_steps)
            if not other.is_awake:
                other.is_awake, scene.queue[queued] = 1.0, mate
                queued += 1
    return queued


@stage
def _touch_members(scene: Scene, one: int, other: int) -> None:
    """Positions here are from the first member's root."""
    a, b = member_of(scene, one), member_of(scene, other)
    offset = origin_of(b) - origin_of(a)
    for j in range(len(b.links)):
        link = b.links[j]
        distance = norm(link.middle + offset - a.links[0].middle)
        if link.radius > 0 and distance < a.radius + link.radius + link.travel:
            for t in shapes_of(link):
                if b.shapes[t].group >= 0:
                    own = solid_of(link, b.shapes[t])
                    solid = Solid(own.centre + offset, own.axes, own.half, own.is_cylinder)
                    _touch_shape(scene, one, (other, j, t), solid, link.travel)


@stage
def _touch_shape(
    scene: Scene, one: int, theirs: tuple[int, int, int], solid: Solid, travel: float
) -> None:
    """`theirs` is the number of the solid's member, link and shape."""
    member = member_of(scene, one)
    for i in range(len(member.links)):
        link = member.links[i]
        closing = link.travel + travel
        if link.radius > 0 and is_within(solid, link.middle, link.radius + closing):
            for s in shapes_of(link):
                shape = member.shapes[s]
                centre = link.position + link.turn @ shape.centre
                if shape.group >= 0 and is_within(solid, centre, shape.radius + closing):
                    meet(scene.manifold, solid, solid_of(link, shape), closing)
                    _share_contacts(scene, scene.manifold, (one, i, s), theirs)


@stage
def _share_contacts(
    scene: Scene, manifold: Manifold, ours: tuple[int, int, int], theirs: tuple[int, int, int]
) -> None:
    (one, i, s), (other, j, t) = ours, theirs
    a, b, normal = member_of(scene, one), member_of(scene, other), manifold.normal
    for k in range(manifold.count):
        point, depth = manifold.points[k], manifold.depths[k]
        if a.contact_count < len(a.contacts):
            a.contacts[a.contact_count].mate_slot = b.contact_count
        add_contact(a, (s * FEATURES + k, other, t), (i, NO_LINK), point, normal, depth)
        point += origin_of(a) - origin_of(b)
        add_contact(b, (t * FEATURES + k, one, s), (NO_LINK, j), point, normal, depth)


@stage
def sweep_shared(scene: Scene, pack: Pack, is_icy: bool) -> None:
    """Relax each contact of a pack's members with later ones, if either is not yet solved."""
    for n in each_lane(pack.shared_count > 0):
        member = lane(pack, n)
        for slot in range(member.shared_count):
            mate = member.contacts[slot].mate
            if mate > pack.number * WIDTH + n:
                other = member_of(scene, mate)
                if member.is_busy or other.is_busy:
                    _relax(member, slot, other, is_icy, scene.solver.is_coulomb > 0)


@stage
def _relax(a: Pack, slot: int, b: Pack, is_icy: bool, is_coulomb: bool) -> None:
    ours, mate_slot, give = a.contacts[slot], a.contacts[slot].mate_slot, max(a.give, b.give)
    theirs, old = b.contacts[mate_slot], ours.impulse
    speeds = contact_speeds(a, slot) + contact_speeds(b, mate_slot)
    lack = Vector(ours.wanted, 0, 0) - old * give - speeds
    response, coupling = ours.response + theirs.response, ours.coupling + theirs.coupling
    mass = Vector(1, 1, 1) / (response + give)
    if is_coulomb:
        best = within_cone(old, lack, mass, coupling, a.friction)
    else:
        grip = 0.0 if is_icy else a.friction * ours.icy_impulse
        best = within_pyramid(old, lack, mass, coupling, grip)
    ours.impulse = theirs.impulse = best
    change = best - old
    push_contact(a, slot, change)
    push_contact(b, mate_slot, change)
    a.residual += dot(change * change, ours.response)
    b.residual += dot(change * change, theirs.response)
