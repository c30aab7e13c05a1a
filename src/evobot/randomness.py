"""Random streams that depend only on the seed and on what they are drawn for."""

import hashlib

import numpy as np


def derived_seed(seed: int, *identity: str | int) -> int:
    """A 63-bit seed for one purpose, such as `derived_seed(seed, "noise", individual)`."""
    name = "/".join(str(part) for part in (seed, *identity))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) >> 1


def stream(seed: int, *identity: str | int) -> np.random.Generator:
    """The generator for one purpose. Nothing drawn elsewhere, or earlier, changes it."""
    return np.random.default_rng(derived_seed(seed, *identity))
