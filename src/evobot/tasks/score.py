"""The outcome of evaluating one robot."""

from dataclasses import dataclass, field

from evobot.physics.simulation import LightChange

FAILED = -10000.0
"""The score of a failed trial, and the fitness of its robot. It is RoboGen's."""


@dataclass(frozen=True)
class TrialScore:
    """One trial's score, why it `ended` (see docs/experiments.md), and after how many seconds."""

    fitness: float
    ended: str
    time: float
    light_changes: tuple[LightChange, ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True)
class Score:
    """A robot's fitness, and the trials that made it up: one from each start, or one a draw."""

    fitness: float
    trials: tuple[TrialScore, ...] = ()
