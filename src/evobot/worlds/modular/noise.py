"""Noise that depends only on a robot's seed, the control step, and what it is drawn for."""

import numpy as np

from evobot.engine.lanes import stage

SENSOR_NOISE, MOTOR_NOISE, ODOMETER_NOISE = range(3)
"""What a number can be drawn for."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@stage
def _mixed(state: np.uint64) -> np.uint64:
    """One output of SplitMix64."""
    state += _GOLDEN
    state = (state ^ (state >> np.uint64(30))) * _FIRST
    state = (state ^ (state >> np.uint64(27))) * _SECOND
    return state ^ (state >> np.uint64(31))


@stage
def _bits(seed: int, step: int, purpose: int, number: int) -> np.uint64:
    of_step = _mixed(_mixed(np.uint64(seed)) + np.uint64(step))
    return _mixed(of_step + np.uint64(4 * number + purpose))


@stage
def uniform(seed: int, step: int, purpose: int, number: int) -> float:
    """From −1 to 1."""
    return float(_bits(seed, step, purpose, number) >> np.uint64(11)) / 2.0**52 - 1


@stage
def normal(seed: int, step: int, purpose: int, number: int) -> float:
    """With a variance of 1: the sum of twelve uniform numbers, which needs no logarithm."""
    state, total = _bits(seed, step, purpose, number), 0.0
    for _ in range(3):
        state = _mixed(state)
        for shift in range(0, 64, 16):
            total += float((state >> np.uint64(shift)) & np.uint64(0xFFFF)) + 0.5
    return total / 65536 - 6
