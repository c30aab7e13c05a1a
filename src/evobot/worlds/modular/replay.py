"""Going through a scored trial again, step by step, without its task."""

from collections.abc import Iterator

import numpy as np

from evobot.score import TrialScore
from evobot.worlds.modular.episode import Episode
from evobot.worlds.modular.snapshot import Snapshots


def replay(episode: Episode, trial: TrialScore) -> Iterator[np.void]:
    """Advance a new episode as the task advanced its own, yielding a snapshot of each step.

    Given the robot, world, start and seed that were scored, it is the very same trial.
    """
    return (film[0] for film in replay_in_stretches(episode, trial, 1))


def replay_in_stretches(episode: Episode, trial: TrialScore, longest: int) -> Iterator[Snapshots]:
    """Likewise, but many times faster, by yielding up to `longest` snapshots at a time."""
    next_change = episode.repeat_light_changes(trial.light_changes)
    left = round(trial.time / episode.world.time_step)
    while left > 0:
        film = episode.record(int(min(left, longest, next_change - episode.ticks)))
        if not len(film):  # Another physics scored it, and there it lasted longer.
            film = np.array([episode.snapshot()])
        left -= len(film)
        next_change = episode.repeat_light_changes(trial.light_changes)
        yield film
