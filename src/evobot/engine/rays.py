"""How far a ray goes. Every function gives the distance along a unit vector, or `reach` if less."""

from evobot.engine.algebra import dot, largest, smallest, square
from evobot.engine.datatypes import WIDTH, Vector
from evobot.engine.height_map import ray_to_height_map
from evobot.engine.lanes import each_lane, formula, lane, maximum, minimum, sqrt, stage
from evobot.engine.pack import Pack, Solid, origin_of, shapes_of, solid_of
from evobot.engine.scene import Scene, member_of
from evobot.engine.scenery import boxes_within, solid_box


@stage
def cast_ray(
    scene: Scene, member: int, group: int, start: Vector, direction: Vector, reach: float
) -> float:
    """To anything in a member's world, but for one group of the member's own shapes."""
    own = member_of(scene, member)
    reach = ray_to_scenery(scene, own.world, start, direction, reach)
    for ball in lane(scene.worlds, own.world).balls:
        reach = _ray_to_sphere(ball.centre - start, ball.radius, direction, reach)
    for pack in scene.packs:
        for n in each_lane(pack.world == own.world):
            unseen = group if pack.number * WIDTH + n == member else -1
            reach = _ray_to_member(lane(pack, n), unseen, start, direction, reach)
    return reach


@stage
def ray_to_scenery(
    scene: Scene, world: int, start: Vector, direction: Vector, reach: float
) -> float:
    scenery = scene.scenery
    if scenery.has_plane and direction.z < 0:
        reach = min(reach, max(start.z, 0.0) / -direction.z)
    for ground in scenery.height_maps:
        reach = ray_to_height_map(ground, start, direction, reach)
    end = start + direction * reach
    for number in boxes_within(scenery, minimum(start, end), maximum(start, end), scene.found):
        if not lane(scene.worlds, world).is_absent[number]:
            reach = _ray_to_solid(solid_box(scenery.boxes[number], start), direction, reach)
    return reach


@stage
def _ray_to_member(
    member: Pack, unseen: int, start: Vector, direction: Vector, reach: float
) -> float:
    start -= origin_of(member)
    for link in member.links:
        if _miss(link.middle - start, direction, reach) < link.radius * link.radius:
            for slot in shapes_of(link):
                shape = member.shapes[slot]
                centre = link.position + link.turn @ shape.centre - start
                is_seen = shape.group >= 0 and shape.group != unseen
                if is_seen and _miss(centre, direction, reach) < shape.radius * shape.radius:
                    solid = solid_of(link, shape)
                    seen = Solid(centre, solid.axes, solid.half, solid.is_cylinder)
                    reach = _ray_to_solid(seen, direction, reach)
    return reach


@formula
def _miss(point: Vector, direction: Vector, reach: float) -> float:
    """The square of the distance from a point to a ray from the origin."""
    return square(point - direction * minimum(maximum(dot(point, direction), 0.0), reach))


@stage
def _ray_to_sphere(centre: Vector, radius: float, direction: Vector, reach: float) -> float:
    """From the origin."""
    ahead = dot(centre, direction)
    chord = radius * radius - square(centre - direction * ahead)
    if chord <= 0 or ahead + sqrt(chord) < 0:
        return reach
    return min(reach, max(ahead - sqrt(chord), 0.0))


@stage
def _ray_to_solid(solid: Solid, direction: Vector, reach: float) -> float:
    """From the origin. The ray is inside while it is between each pair of faces."""
    start, along = solid.axes.T @ -solid.centre, solid.axes.T @ direction + 1e-12
    middle, spread = -start / along, solid.half / abs(along)
    enters, leaves = middle - spread, middle + spread
    first, last = largest(enters), smallest(leaves)
    if solid.is_cylinder:
        a, b = along.x * along.x + along.y * along.y, start.x * along.x + start.y * along.y
        chord = b * b - a * (start.x * start.x + start.y * start.y - solid.half.x * solid.half.x)
        if chord < 0:
            return reach
        first, last = max(enters.z, (-b - sqrt(chord)) / a), min(leaves.z, (sqrt(chord) - b) / a)
    return min(reach, max(first, 0.0)) if first <= last and last > 0 else reach
