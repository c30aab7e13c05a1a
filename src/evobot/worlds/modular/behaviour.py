"""Measures of how a robot behaved in a trial, whatever its task."""

import math

from evobot.robot.geometry import Array
from evobot.worlds.modular.episode import Episode

BEHAVIOUR_UNITS = {"distance": "m", "energy": "J", "cost_of_transport": "", "steadiness": ""}
"""Besides these, each limb has its share of time on the ground: `ground_time_1` and so on."""

_STANDARD_GRAVITY = 9.81
_LEAST_DISTANCE = 0.001
"""In metres. A robot that stays put has no cost of transport, and not one of 0."""


def distance_from(start: Array, positions: Array) -> float:
    """Horizontally, by whichever part is nearest, so that a long body gains nothing by falling."""
    return math.sqrt(min([x * x + y * y for x, y, _ in (positions - start).tolist()]))


def behaviour_in(episode: Episode, positions: Array) -> dict[str, float]:
    """Of a trial that has ended with the robot's parts at `positions`."""
    body, world, energy = episode.robot.body, episode.world, episode.work
    distance = distance_from(episode.placement.frame.position, positions)
    measures = {"distance": distance, "energy": energy, "steadiness": episode.steadiness}
    if distance >= _LEAST_DISTANCE:
        weight = body.mass * world.mass_scale * _STANDARD_GRAVITY
        measures["cost_of_transport"] = energy / (weight * distance)
    seconds = (episode.ticks - 1) // world.steps_per_control * world.control_step
    shares = (episode.ground_times / (seconds if seconds > 0 else math.inf)).tolist()
    return measures | {f"ground_time_{limb}": shares[tip] for limb, tip in enumerate(body.tips, 1)}
