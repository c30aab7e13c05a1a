"""Trying genomes alone from fresh starts: to score them, or in a robot's on-board simulator."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evobot.randomness import stream
from evobot.worlds.arena.arrays import Floats
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.floor import Places
from evobot.worlds.arena.noise import robot_seeds
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.simulation import ArenaSimulation
from evobot.worlds.simulation import RewardFunction, in_blocks

RANDOM_STARTS = 6


def validation_starts(arena: ArenaSettings, seed: int) -> Places:
    """The starts in the settings, or else those marked on the map, or else six random ones."""
    arena = arena.settled
    if arena.validation_starts:
        return np.array(arena.validation_starts)
    if len(arena.floor.marked_starts):
        return arena.floor.marked_starts.copy()
    return arena.floor.sample(RANDOM_STARTS, stream(seed, "arena", "validation"))


def trial_paths(arena: ArenaSettings, controller: Controller, steps: int, seed: int) -> Floats:
    """Where those trials take a controller: starts × (steps + 1) × (x, y, heading in degrees)."""
    simulation = validation_trials(arena, [controller], [seed])
    places = [simulation.places[np.newaxis], *(one.places for one in in_blocks(simulation, steps))]
    return np.concatenate(places).swapaxes(0, 1)


def validation_trials(
    arena: ArenaSettings, alike: Sequence[Controller], seeds: Sequence[int]
) -> ArenaSimulation:
    """A lone robot for each controller and start, the first controller's starts first."""
    starts = {seed: validation_starts(arena, seed) for seed in set(seeds)}
    noise = {seed: robot_seeds(seed, len(places)) for seed, places in starts.items()}
    simulation = ArenaSimulation(
        arena.settled,
        alike[0],
        np.concatenate([starts[seed] for seed in seeds]),
        np.concatenate([noise[seed] for seed in seeds]),
        together=False,
    )
    simulation.install(np.repeat([one.weights for one in alike], len(starts[seeds[0]]), axis=0))
    return simulation


def chosen_trials(
    arena: ArenaSettings, controller: Controller, trials: Sequence[int], seeds: Sequence[int]
) -> ArenaSimulation:
    """A lone robot for each seed, in the one of its `validation_trials` that has that number."""
    pairs = list(zip(trials, seeds, strict=True))
    starts = np.array([validation_starts(arena, seed)[trial] for trial, seed in pairs])
    noise = np.array([robot_seeds(seed, trial + 1)[trial] for trial, seed in pairs])
    return ArenaSimulation(arena.settled, controller, starts, noise, together=False)


def screening_trials(
    arena: ArenaSettings, shape: Controller, genomes: Floats, seed: int
) -> ArenaSimulation:
    """A lone robot for each genome, all with the same noise and at the same random place.

    It is random because a robot that runs its on-board simulator does not know where it is.
    """
    starts = arena.floor.sample(1, stream(seed, "arena", "model")).repeat(len(genomes), axis=0)
    noise = robot_seeds(seed, 1).repeat(len(genomes))
    simulation = ArenaSimulation(arena.settled, shape, starts, noise, together=False)
    simulation.install(genomes)
    return simulation


def mean_rewards(
    simulation: ArenaSimulation, reward: RewardFunction, steps: int
) -> NDArray[np.float64]:
    """Advance a new simulation, and return each robot's mean reward."""
    totals, reward = np.zeros(simulation.robots), reward.fresh()
    for readings in in_blocks(simulation, steps):
        # Step by step, so that rounding does not depend on the size of the blocks.
        totals = np.vstack([totals, reward(readings)]).cumsum(axis=0)[-1]
    return totals / steps
