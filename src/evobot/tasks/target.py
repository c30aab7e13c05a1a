"""Reach a target, which is at another bearing in each trial."""

import statistics
from collections.abc import Mapping, Sequence

import numpy as np

from evobot.robot.geometry import Array
from evobot.tasks.task import Task, Trial


class ReachTarget(Task):
    """How much nearer to its target the core has been, over the time that it took to arrive.

    If it has not arrived, the whole duration counts. Going astray costs nothing, or evolution would
    first learn to stand still. The gain is no more than the way of the part that moved least, so
    falling over or stretching out earns nothing. The fitness is the mean of all trials.
    """

    unit = "m/s"
    has_direction = False
    needs = ("targets",)

    def score(self, trial: Trial) -> float:
        assert trial.target is not None
        distances = _lengths(np.vstack([trial.start, trial.path])[:, :2] - trial.target)
        moved = _lengths(trial.positions - trial.start_positions)
        seconds = trial.time if trial.has_arrived else trial._episode.world.duration
        return float(min(distances[0] - distances.min(), moved.min())) / seconds

    def measures(self, trial: Trial) -> Mapping[str, float]:
        return {"reached": float(trial.has_arrived)}

    def combine(self, scores: Sequence[float]) -> float:
        return statistics.fmean(scores)


def _lengths(offsets: Array) -> Array:
    """The horizontal length of each row."""
    x, y = offsets[:, :2].T
    lengths: Array = np.sqrt(x * x + y * y)
    return lengths
