"""The outcome of evaluating one robot."""

import math
import statistics
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from evobot.errors import EvobotError

FAILED = -10000.0
"""What a failed robot's fitness reads, as in RoboGen. Never rank by it: see `Score.merit`."""


class LightChange(NamedTuple):
    """What a task made of a light, after so many steps."""

    steps: int
    light: int
    position: tuple[float, ...]
    intensity: float


@dataclass(frozen=True)
class TrialScore:
    """One trial's `fitness`, why it `ended`, and its `time` in seconds.

    `removed` names the obstacles and lights that were taken out of the robot's way at its start.
    """

    fitness: float
    ended: str
    time: float
    light_changes: tuple[LightChange, ...] = field(default=(), repr=False, compare=False)
    removed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Score:
    """How well one robot did.

    Attributes:
        fitness: Higher is better. It reads −10000 if the robot failed.
        trials: One from each start, or from each draw of a varied world.
        measures: Other numbers about the robot and its behaviour, by name.
        failure: Why the robot has no fitness, such as "collision"; None if it has one.
        error: If the fault was its task's, the error, with the file and the line.
    """

    fitness: float
    trials: tuple[TrialScore, ...] = ()
    measures: Mapping[str, float] = field(default_factory=dict, hash=False)
    failure: str | None = None
    error: EvobotError | None = field(default=None, compare=False)

    @classmethod
    def of_failure(
        cls, reason: str, trials: tuple[TrialScore, ...] = (), error: EvobotError | None = None
    ) -> Self:
        """The score of a robot that failed for this `reason`, after any `trials` or `error`."""
        return cls(FAILED, trials, failure=reason, error=error)

    @property
    def failed(self) -> bool:
        """Whether there is a `failure`."""
        return self.failure is not None

    @property
    def merit(self) -> float:
        """What to rank by: the fitness, or minus infinity, so that a failure is always last."""
        return -math.inf if self.failed else self.fitness


def check_errors(scores: Collection[Score]) -> list[EvobotError]:
    """Raise the first if every robot has one, since the code is then at fault; else return them."""
    errors = [score.error for score in scores if score.error]
    if errors and len(errors) == len(scores):
        raise errors[0]
    return errors


def mean_measures(trials: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each measure's mean, over the trials that gave it."""
    values: dict[str, list[float]] = {}
    for trial in trials:
        for name, value in trial.items():
            values.setdefault(name, []).append(value)
    return {name: statistics.fmean(each) for name, each in values.items()}
