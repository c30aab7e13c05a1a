"""From 0 for nothing in range to 1 for touching, by the distance to the nearest thing ahead."""

from evobot.engine.datatypes import Vector
from evobot.engine.lanes import stage
from evobot.engine.rays import cast_ray
from evobot.robot.catalogue import SENSING_POINT
from evobot.worlds.modular.agent import Agent, Batch, Channel, body_of, position_of

INFRARED_RANGE = 0.255

_SENSING_DEPTH = float(SENSING_POINT[0])


@stage
def line_of_sight(batch: Batch, agent: Agent, channel: Channel) -> tuple[Vector, Vector]:
    """Where a sensor looks from, in the world, and which way."""
    body, mount = body_of(batch, agent), agent.mounts[channel.part]
    axis = body.links[mount.link].turn @ mount.axes.x
    return position_of(body, mount) + axis * _SENSING_DEPTH, axis


@stage
def read_infrared(batch: Batch, agent: Agent, channel: Channel) -> float:
    point, axis = line_of_sight(batch, agent, channel)
    distance = cast_ray(batch.scene, agent.member, channel.part, point, axis, INFRARED_RANGE)
    return 1 - distance / INFRARED_RANGE
