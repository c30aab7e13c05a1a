"""Trials in a world that is a little different each time, as a real one would be."""

from evobot.physics.world import Start, World
from evobot.randomness import stream


def conditions(world: World, trial: int, seed: int) -> tuple[World, Start]:
    """The world and the start of one of `world.trials`. Each start's draws are consecutive."""
    if (variation := world.variation) is None:
        return world, world.starts[trial]
    start = world.starts[trial // world.draws]
    turn, grip, weight, strength = stream(seed, "conditions", trial).uniform(-1, 1, 4).tolist()
    drawn = {
        "friction": world.friction * (1 + grip * variation.friction),
        "mass_scale": world.mass_scale * (1 + weight * variation.mass),
        "motor_strength": world.motor_strength * (1 + strength * variation.motor_strength),
    }
    heading = start.heading + turn * variation.heading
    return world.model_copy(update=drawn), start.model_copy(update={"heading": heading})
