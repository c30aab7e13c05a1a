"""Driving many episodes from outside, with as little Python as can be for each step."""

from collections.abc import Sequence

import numpy as np

from evobot.worlds.modular import loop
from evobot.worlds.modular.episode import Episode, run
from evobot.worlds.modular.snapshot import Snapshots


class Seats:
    """Each holds an episode of one robot, whose agent reads and writes these arrays in place.

    Attributes:
        actions: Seats × motors, from −1 to 1. Write them before each control step.
        episodes: By seat.
        snapshots: By seat, of each episode as it is now. Each lasts only until that runs again.
    """

    def __init__(self, seats: int, motors: int) -> None:
        self.actions = np.zeros((seats, motors), np.float32)
        self.episodes: dict[int, Episode] = {}
        self.snapshots: dict[int, np.void] = {}
        self._films: dict[int, Snapshots] = {}

    def seat(self, seat: int, episode: Episode) -> None:
        film = np.zeros(episode.world.steps_per_control, episode.snapshot_type)
        episode.agent.put(actions=self.actions[seat], snapshots=film.view(np.float64))
        self.episodes[seat], self._films[seat] = episode, film
        self.snapshots[seat] = episode.snapshot()

    def run(self, seats: Sequence[int], ticks: int) -> list[int]:
        """Take no more ticks than a control step has. Returns the seats that took any."""
        episodes = [self.episodes[seat] for seat in seats]
        firsts, moved = [episode.ticks for episode in episodes], []
        run(episodes, ticks, loop.OUTSIDE)
        for seat, episode, first in zip(seats, episodes, firsts, strict=True):
            if taken := episode.ticks - first:
                self.snapshots[seat] = self._films[seat][taken - 1]
                moved.append(seat)
        return moved
