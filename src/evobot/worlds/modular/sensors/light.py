"""From 0 to 1: the ambient light, and that of each light in sight."""

import math

from evobot.elementary import angle_of, exponential, sine_of_turns
from evobot.engine.algebra import cross, dot, norm
from evobot.engine.lanes import lane, stage
from evobot.engine.rays import cast_ray
from evobot.worlds.modular.agent import Agent, Batch, Channel
from evobot.worlds.modular.sensors.infrared import line_of_sight

AMBIENT_LIGHT = 0.04

_COSINE_OF_WIDEST = sine_of_turns((90 - 42) / 360)
_ROUNDING = 1e-5


@stage
def read_light(batch: Batch, agent: Agent, channel: Channel) -> float:
    point, axis = line_of_sight(batch, agent, channel)
    total, balls = AMBIENT_LIGHT, lane(batch.scene.worlds, agent.world).balls
    for light in range(len(agent.intensities)):
        distance = norm(balls[light].centre - point)
        direction, way = (balls[light].centre - point) / distance, distance - balls[light].radius
        if not dot(direction, axis) > _COSINE_OF_WIDEST:
            continue
        clear = cast_ray(batch.scene, agent.member, channel.part, point, direction, way)
        if clear > way - _ROUNDING:
            degrees = angle_of(dot(direction, axis), norm(cross(direction, axis))) * (180 / math.pi)
            by_angle = 1 / (1 + exponential(0.26530016 * degrees - 4.80599073))
            by_distance = min(1.0, 0.15634027 / (distance * distance))
            total += agent.intensities[light] * by_angle * by_distance
    return min(total, 1.0)
