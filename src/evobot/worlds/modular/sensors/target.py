"""The cosine and the sine of the target's bearing from a level core: how far ahead, and left."""

from evobot.engine.algebra import dot, norm
from evobot.engine.lanes import stage
from evobot.worlds.modular.agent import Agent, Batch, Channel, body_of
from evobot.worlds.modular.targets import way_to_target


@stage
def read_target(batch: Batch, agent: Agent, channel: Channel) -> float:
    """Both are 0 in a world that has no target."""
    if not agent.target_radius:
        return 0.0
    way, mount = way_to_target(batch, agent), agent.mounts[channel.part]
    axis = body_of(batch, agent).links[mount.link].turn @ mount.axes[channel.number]
    return dot(axis, way) / (norm(way) + 1e-30)
