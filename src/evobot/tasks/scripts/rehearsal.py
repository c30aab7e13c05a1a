"""Trials that are run together before any script sees them, since few scripts alter them."""

from collections.abc import Sequence

import numpy as np

from evobot.errors import EvobotError
from evobot.files import File
from evobot.robot.robot import Robot
from evobot.worlds.modular.agent import Ending
from evobot.worlds.modular.episode import Episode, record
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import Entry, ModularSimulation
from evobot.worlds.modular.snapshot import Snapshots

_MOST_BYTES = 64 * 2**20
"""Of all that is kept for one pack of robots."""


class Rehearsal:
    """A finished trial, which is gone through again as an `Episode` would be.

    Attributes:
        episode: As it ended.
        first: The snapshot before its first tick.
        film: One after each tick; None if they were not kept.
    """

    def __init__(self, episode: Episode, first: np.void, film: Snapshots | None) -> None:
        self.episode, self.first, self.film = episode, first, film
        self.ticks, self.light_changes = 0, episode.light_changes
        self.ending: Ending | None = None if episode.ticks else episode.ending

    def record(self, ticks: int) -> Snapshots:
        assert self.film is not None
        stretch = self.film[self.ticks : self.ticks + ticks]
        self.ticks += len(stretch)
        self.ending = self.episode.ending if self.ticks == len(self.film) else None
        return stretch

    def stop(self) -> None:
        self.ending = self.ending or Ending.STOPPED


class Rehearsals:
    """The trials of a pack of robots. Each is run, for all of them, when one first needs it."""

    def __init__(
        self, script: File, world: ModularSettings, robots: Sequence[tuple[Robot, int]]
    ) -> None:
        """Each robot comes with its seed."""
        self._world, self._robots, self._room = world, robots, _MOST_BYTES
        self._is_watched = "afterSimulationStep" in script.text
        self._trials: dict[int, list[tuple[Episode, np.void, Snapshots | None]] | None] = {}
        if len(robots) == 1 or (world.lights and "setPosition" in script.text):
            self._room = 0

    def of(self, robot: int, trial: int) -> Rehearsal | None:
        """A robot's finished trial; None if that must be run by itself."""
        if trial not in self._trials:
            self._trials[trial] = self._rehearse(trial) if self._room > 0 else None
        rehearsals = self._trials[trial]
        return Rehearsal(*rehearsals[robot]) if rehearsals else None

    def _rehearse(self, trial: int) -> list[tuple[Episode, np.void, Snapshots | None]] | None:
        entries = [Entry(robot, trial, seed) for robot, seed in self._robots]
        try:
            simulation = ModularSimulation.of_trials(self._world, entries)
        except EvobotError:
            return None  # By themselves, only the robot that is at fault will fail.
        episodes = simulation.episodes
        firsts = [episode.snapshot() for episode in episodes]
        size = sum(first.nbytes * self._is_watched + 24 for first in firsts) * self._world.steps
        self._room -= size + 2**20
        if self._room < 0:
            return None
        films = record(episodes, self._world.steps) if self._is_watched else [None] * len(episodes)
        simulation.finish()
        return list(zip(episodes, firsts, films, strict=True))
