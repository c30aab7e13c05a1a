"""The parts of an on-line `[evolution]` table that several schemes share."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evobot.settings import Count, NonNegative, Positive, Probability, Real, SettingError, Settings

Steps = Annotated[int, Field(strict=True, ge=1, le=100_000)]
RecoverySteps = Annotated[int, Field(strict=True, ge=0, le=100_000)]
PopulationSize = Annotated[int, Field(strict=True, ge=1, le=1000)]
Share = Annotated[float, Field(strict=True, gt=0, le=1)]


class Screening(Settings):
    """A challenger is the best of `candidates`, each tried for `steps` in the robot's model."""

    candidates: Annotated[int, Field(strict=True, ge=2, le=1000)] = 5
    steps: Steps = 100


class SchemeSettings(Settings):
    """What all schemes share. The defaults are those of the chapter's tables 5.2 and 5.3."""

    scheme: str = "encapsulated"
    evaluations: Count = 1000
    recovery_steps: RecoverySteps = 30
    evaluation_steps: Steps = 30

    @property
    def screens(self) -> bool:
        """Whether the robots need a model of their world."""
        return False

    @property
    def trial_steps(self) -> int:
        return self.recovery_steps + self.evaluation_steps

    @property
    def steps(self) -> int:
        """The length of the run. Time saved by stopping early goes into further evaluations."""
        return self.evaluations * self.trial_steps

    @property
    def validation_steps(self) -> int:
        """How long the chapter tries a champion from a fresh start."""
        return 10 * self.evaluation_steps

    @property
    def radio_interval(self) -> int | None:
        """The steps between broadcasts, or None if the scheme does not use the robots' radio."""
        return None

    @property
    def interval(self) -> int:
        """The longest stretch of steps within which no robot ever has anything to decide."""
        return math.gcd(self.trial_steps, self.radio_interval or 0)


class RadioSettings(SchemeSettings):
    """What the schemes in which robots broadcast share."""

    broadcast_steps: Steps = 10

    @property
    def radio_interval(self) -> int:
        return self.broadcast_steps


class ChallengeSettings(SchemeSettings):
    """What the schemes in which a challenger must beat a stored fitness share."""

    sigma_initial: Positive = 1.0
    sigma_min: Positive = 0.01
    sigma_max: Positive = 4.0

    reevaluation_rate: Probability = 0.2
    combine: Literal["overwrite", "average", "moving-average"] = "overwrite"
    moving_average_weight: Share = 0.5

    early_stop_steps: Steps | None = None
    early_stop_margin: NonNegative = 0.1

    screening: Screening | None = None

    @property
    def candidates(self) -> int:
        """How many genomes are bred for each that gets a trial."""
        return self.screening.candidates if self.screening else 1

    @property
    def retests(self) -> bool:
        return self.reevaluation_rate > 0

    @property
    def screens(self) -> bool:
        return self.screening is not None

    @property
    def interval(self) -> int:
        checks = (self.recovery_steps, self.early_stop_steps) if self.early_stop_steps else ()
        return math.gcd(super().interval, *checks)

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        if not self.sigma_min <= self.sigma_initial <= self.sigma_max:
            too_low = self.sigma_initial < self.sigma_min
            bound = "sigma_min" if too_low else "sigma_max"
            raise SettingError(
                bound if bound in self.model_fields_set else "sigma_initial",
                f"sigma_initial ({self.sigma_initial:g}) is {'below' if too_low else 'above'} "
                f"{bound} ({getattr(self, bound):g}); change one of them",
            )
        if not self.retests:
            self.refuse_unused("combine", because="reevaluation_rate is 0")
        if self.combine != "moving-average":
            self.refuse_unused("moving_average_weight", because=f"combine is {self.combine!r}")
        if self.early_stop_steps is None:
            self.refuse_unused("early_stop_margin", because="early_stop_steps is not set")
        elif self.early_stop_steps >= self.evaluation_steps:
            raise SettingError(
                "early_stop_steps",
                f"{self.early_stop_steps} steps would stop nothing early; "
                f"use fewer than evaluation_steps ({self.evaluation_steps})",
            )
        return self


class PopulationSettings(ChallengeSettings):
    """What the schemes that keep a population share."""

    mu: PopulationSize = 1
    tournament: PopulationSize = 1
    crossover_rate: Probability = 0.0
    reevaluate: Literal["parent", "champion"] = "parent"
    good_enough: Real | None = None

    @property
    def retests(self) -> bool:
        return super().retests or self.good_enough is not None

    @model_validator(mode="after")
    def _check_population(self) -> Self:
        if self.mu == 1:
            self.refuse_unused("tournament", "crossover_rate", "reevaluate", because="mu is 1")
        if self.reevaluation_rate == 0:
            self.refuse_unused("reevaluate", because="reevaluation_rate is 0")
        return self
