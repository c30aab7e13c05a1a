"""Contacts with the scenery's boxes and with balls."""

from evobot.engine.algebra import norm, square
from evobot.engine.datatypes import Vector, where
from evobot.engine.lanes import each_lane, lane, maximum, minimum, stage
from evobot.engine.narrow import (
    LONGEST_TRAVEL,
    Manifold,
    collide_with_sphere,
    distance_outside,
    meet,
)
from evobot.engine.pack import (
    BALL,
    FEATURES,
    NO_LINK,
    OBSTACLE,
    Pack,
    Solid,
    add_contact,
    origin_of,
    shapes_of,
    solid_of,
    velocity_at,
)
from evobot.engine.scene import Scene
from evobot.engine.scenery import boxes_within, solid_box


@stage
def bound(pack: Pack, time_step: float) -> None:
    """Find how far each link can travel in this step, and a sphere that holds the whole member."""
    centre, radius = pack.links[0].middle, 0.0
    for link in pack.links:
        speed = norm(velocity_at(link, link.middle)) + norm(link.spin) * link.radius
        link.travel = minimum(speed * time_step, LONGEST_TRAVEL)
        reach = norm(link.middle - centre) + link.radius + link.travel
        radius = where(link.radius > 0, maximum(reach, radius), radius)
    pack.middle = pack.position + centre
    pack.radius = radius + norm(pack.position) * 1e-6  # For the rounding of its middle.


@stage
def touch_obstacles(scene: Scene, pack: Pack) -> None:
    for n in each_lane(pack.is_awake > 0):
        member = lane(pack, n)
        world, origin = lane(scene.worlds, member.world), origin_of(member)
        low, high = member.middle - member.radius, member.middle + member.radius
        for number in boxes_within(scene.scenery, low, high, scene.found):
            if not world.is_absent[number]:
                box = solid_box(scene.scenery.boxes[number], origin)
                _touch_box(member, scene.manifold, box, number)
        for number in range(len(world.balls)):
            ball = world.balls[number]
            reach = member.radius + ball.radius
            if ball.radius > 0 and square(ball.centre - member.middle) < reach * reach:
                _touch_ball(member, scene.manifold, ball.centre - origin, ball.radius, number)


@stage
def is_within(solid: Solid, centre: Vector, reach: float) -> bool:
    """Whether a sphere reaches the box around a solid."""
    return distance_outside(solid.half, solid.axes.T @ (centre - solid.centre)) < reach


@stage
def _touch_box(member: Pack, manifold: Manifold, box: Solid, number: int) -> None:
    for j in range(len(member.links)):
        link = member.links[j]
        if link.radius > 0 and is_within(box, link.middle, link.radius + link.travel):
            for slot in shapes_of(link):
                shape = member.shapes[slot]
                centre = link.position + link.turn @ shape.centre
                if shape.group >= 0 and is_within(box, centre, shape.radius + link.travel):
                    meet(manifold, box, solid_of(link, shape), link.travel)
                    _add_contacts(member, manifold, j, slot, (OBSTACLE, number))


@stage
def _touch_ball(
    member: Pack, manifold: Manifold, centre: Vector, radius: float, number: int
) -> None:
    for j in range(len(member.links)):
        link = member.links[j]
        if norm(link.middle - centre) < link.radius + radius:
            for slot in shapes_of(link):
                if member.shapes[slot].group >= 0:
                    solid = solid_of(link, member.shapes[slot])
                    collide_with_sphere(manifold, centre, radius, solid)
                    _add_contacts(member, manifold, j, slot, (BALL, number))


@stage
def _add_contacts(
    member: Pack, manifold: Manifold, link: int, slot: int, other: tuple[int, int]
) -> None:
    for k in range(manifold.count):
        identity, point = (slot * FEATURES + k, other[0], other[1]), manifold.points[k]
        add_contact(member, identity, (link, NO_LINK), point, manifold.normal, manifold.depths[k])
