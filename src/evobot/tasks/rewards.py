"""Tasks for wheeled robots. Each turns a block of readings into a reward per step and robot."""

import numpy as np

from evobot.arena.arrays import Floats
from evobot.arena.readings import Readings, Reward


def fast_forward(readings: Readings) -> Floats:
    """Drive fast, straight and clear of things: equation 5.1 of Eiben, Haasdijk and Bredèche."""
    clearance = 1 - readings.proximity.max(axis=2)
    return np.asarray(readings.translation * (1 - np.abs(readings.rotation)) * clearance)


def phototaxis(readings: Readings) -> Floats:
    """Get close to a light: the brightest light sensor's reading."""
    return np.asarray(readings.light.max(axis=2))


REWARDS: dict[str, Reward] = {"fast_forward": fast_forward, "phototaxis": phototaxis}
