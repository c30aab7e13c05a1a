"""Random numbers computed from what they are for, so that there is no generator to save.

SplitMix64 turns a robot's seed and the step into a key, and MurmurHash3's finaliser turns the
key and a channel into a number. The second is the cheaper, as it vectorises in 32 bits.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.randomness import stream
from evobot.worlds.arena.arrays import ONE, TWO, Float

Seeds: TypeAlias = NDArray[np.uint64]
Keys: TypeAlias = NDArray[np.uint32]
Key: TypeAlias = Any

MAX_SENSORS = 64
# The first channel of each use. The radio and the items may need a great many.
MOTORS, PROXIMITY = 0, 2
LIGHT = PROXIMITY + MAX_SENSORS
RADIO = LIGHT + MAX_SENSORS
TOLD_APART, ITEMS = 2**29, 2**30


def robot_seeds(seed: int, robots: int) -> Seeds:
    return stream(seed, "arena", "noise").integers(2**64, size=robots, dtype=np.uint64)


@compiled
def step_keys(seeds: Seeds, step: int) -> Keys:
    keys = np.empty(len(seeds), np.uint32)
    for robot in range(len(seeds)):
        bits = seeds[robot] + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        keys[robot] = bits ^ (bits >> np.uint64(31))
    return keys


@compiled
def uniform(key: Key, channel: int) -> Float:
    """A random number that is at least 0, and below 1."""
    # Numba widens every result to 64 bits, so each is narrowed again.
    bits = np.uint32(key + channel * 0x9E3779B9)
    bits = np.uint32(np.uint32(bits ^ (bits >> 16)) * 0x85EBCA6B)
    bits = np.uint32(np.uint32(bits ^ (bits >> 13)) * 0xC2B2AE35)
    return np.float32(np.int32((bits ^ (bits >> 16)) >> 8)) * np.float32(2.0**-24)


@compiled
def jitter(key: Key, channel: int) -> Float:
    """A random number between -1 and 1."""
    return TWO * uniform(key, channel) - ONE
