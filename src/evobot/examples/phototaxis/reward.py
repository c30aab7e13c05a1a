"""A reward of your own: the one subclass of `evobot.Reward` in this file."""

from numpy.typing import ArrayLike

import evobot


class Bask(evobot.Reward):
    """Be near the light, without crowding the others."""

    def per_step(self, readings: evobot.Readings) -> ArrayLike:
        """The readings are steps × robots × sensors, and the reward is steps × robots."""
        brightness = readings.light.max(axis=-1)
        crowding = readings.proximity.max(axis=-1)
        reward: ArrayLike = brightness * (1 - crowding)
        return reward
