"""Drive fast, straight and clear of things."""

import numpy as np

from evobot.compiled import compiled
from evobot.tasks.reward import Reward
from evobot.worlds.arena.readings import Readings
from evobot.worlds.simulation import Floats

_ONE = np.float32(1)


class FastForward(Reward):
    """Equation 5.1 of Eiben, Haasdijk and Bredèche."""

    has_direction = False

    def per_step(self, readings: Readings) -> Floats:
        nearest = strongest(readings.proximity.swapaxes(1, 2))
        return _fast_forward(readings.translation, readings.rotation, nearest)


@compiled
def _fast_forward(translation: Floats, rotation: Floats, nearest: Floats) -> Floats:
    rewards = np.empty_like(nearest)
    for step in range(len(rewards)):
        for robot in range(rewards.shape[1]):
            straightness, clearance = _ONE - abs(rotation[step, robot]), _ONE - nearest[step, robot]
            rewards[step, robot] = translation[step, robot] * straightness * clearance
    return rewards


@compiled
def strongest(readings: Floats) -> Floats:
    """The highest of steps × sensors × robots readings. NumPy's `max` is several times slower."""
    steps, sensors, robots = readings.shape
    found = np.zeros((steps, robots), np.float32)
    for step in range(steps):
        for sensor in range(sensors):
            for robot in range(robots):
                found[step, robot] = max(found[step, robot], readings[step, sensor, robot])
    return found
