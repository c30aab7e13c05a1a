"""Intelligent trial and error (Cully, Clune, Tarapore and Mouret, 2015).

A robot carries a repertoire of gaits, with a prediction of each one's reward. A Gaussian process
corrects the predictions by what the robot measures, so that one poor trial rules out all the gaits
that are like it. The paper leaves open how a robot knows when to search; here it watches its score.
"""

import functools
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import Retest, Robots, Scheme, retested
from evobot.algorithms.online.settings import SchemeSettings, Share
from evobot.files import File
from evobot.robot.geometry import Array
from evobot.settings import Count, NonNegative, Positive, file_name, open_repertoire
from evobot.worlds.simulation import Floats

_SLOW_TRIALS = 2
"""So many in a row start a search. One alone may be a stumble, or straddle the fault."""

_ROBOT = np.dtype(
    [
        ("gait", "i8"),  # the one that is driving
        ("champion", "i8"),
        ("fitness", "f4"),  # the champion's latest score
        ("outdated", "?"),
        ("usual", "f4"),  # its score when the robot settled on it
        ("slow_trials", "i4"),
        ("tried", "i4"),  # the gaits in the latest search
    ]
)
_OBSERVATION = np.dtype([("gait", "i8"), ("score", "f4")])

RepertoireFile = Annotated[File, PlainValidator(open_repertoire), PlainSerializer(file_name)]


class TrialAndErrorSettings(SchemeSettings):
    """Without a `repertoire`, the run first makes one, in `repertoire_evaluations`."""

    scheme: Literal["encapsulated"] = "encapsulated"
    algorithm: Literal["trial-and-error"] = "trial-and-error"
    repertoire: RepertoireFile | None = None
    repertoire_evaluations: Count = 20_000
    length_scale: Positive = 0.2
    noise: Annotated[float, Field(strict=True, ge=1e-6, le=1e3)] = 0.001
    exploration: NonNegative = 0.05
    stop_at: Share = 0.9
    max_trials: Annotated[int, Field(strict=True, ge=1, le=200)] = 20
    slowdown: Share = 0.2

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.repertoire:
            self.refuse_unused("repertoire_evaluations", because="a repertoire is named")
        return self

    @model_serializer(mode="wrap")
    def _without_unused(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        data: dict[str, Any] = serialize(self)
        if self.repertoire:
            data.pop("repertoire_evaluations", None)
        return data


def posterior(
    points: Array,
    prior: Array,
    tried: NDArray[np.int64],
    scores: Array,
    length: float,
    noise: float,
) -> tuple[Array, Array]:
    """The mean and standard deviation at each point, of a Gaussian process with a variance of 1.

    Args:
        points: Points × dimensions.
        prior: The mean at each, before any observation.
        tried: The numbers of the points that were observed.
        scores: What was observed there.
        length: The length scale of the Matérn 5/2 kernel.
        noise: The variance of an observation.
    """
    from scipy.linalg import cholesky, solve_triangular  # Late, since they are slow to import.
    from scipy.spatial.distance import cdist

    distances = np.sqrt(5) * cdist(points[tried], points) / length
    kernel = (1 + distances + distances**2 / 3) * np.exp(-distances)
    factor = cholesky(kernel[:, tried] + noise * np.eye(len(tried)), lower=True)
    weights = solve_triangular(factor, kernel, lower=True)
    surprises = solve_triangular(factor, scores - prior[tried], lower=True)
    return prior + surprises @ weights, np.sqrt(np.maximum(1 - (weights**2).sum(axis=0), 0))


class TrialAndError(Scheme[TrialAndErrorSettings]):
    """Each robot either searches, with challengers, or walks, which retests its champion."""

    settings_type = TrialAndErrorSettings

    def champions(self, robots: Robots) -> tuple[Floats, Floats]:
        return self._genomes[self._own["champion"][robots]], self._own["fitness"][robots]

    def rescore(self, retest: Retest) -> None:
        """Earlier trials are forgotten, and any search begins again."""
        own = self._own
        own["fitness"] = retested(own["fitness"], self._genomes[own["champion"]], retest)
        own["usual"], own["tried"], own["slow_trials"] = own["fitness"], 0, 0

    def _untested_since_change(self, robots: Robots) -> NDArray[np.bool_]:
        return np.asarray(self._own["outdated"][robots])

    def _prepare(self) -> None:
        if self._repertoire is None:
            raise ValueError("trial and error needs a repertoire")
        genomes, descriptors, self._prior = self._repertoire
        spans = np.ptp(descriptors, axis=0)
        self._points = descriptors / np.where(spans > 0, spans, 1)
        self._genomes = np.vstack([genomes, self._resting if self._start is None else self._start])
        self._unmapped = len(genomes)
        """In place of a gait's number: the genome that the robots began with, if it is no gait."""
        self._own = np.zeros(self._robots, _ROBOT)
        self._own["champion"], self._own["outdated"] = self._unmapped, True
        self._own["fitness"] = self._own["usual"] = -np.inf
        self._observed = np.zeros((self._robots, self.settings.max_trials), _OBSERVATION)
        self._saved += ["_own", "_observed"]
        robots = np.arange(self._robots)
        if self._start is None:
            self._propose(robots)
        else:
            self._trials["id"] = self._record_births(robots)
            gait = np.isclose(self._genomes, self._start, atol=1e-5).all(axis=1).argmax()
            for robot in robots.tolist():
                self._drive(robot, int(gait), TrialKind.REEVALUATION)

    def _conclude(self, robots: Robots) -> None:
        for robot in robots:
            own, trial = self._own[robot], self._trials[robot]
            is_challenger, score = trial["kind"] == TrialKind.CHALLENGER, trial["score"]
            trial["accepted"] = is_challenger and score > own["fitness"]
            if is_challenger:
                self._observe(robot)
            if trial["accepted"]:
                own["usual"] = score
            if trial["accepted"] or (not is_challenger and np.isfinite(score)):
                own["champion"], own["fitness"] = own["gait"], score
                own["outdated"] = self._scores_predate_change
                self._watch_speed(robot)

    def _observe(self, robot: int) -> None:
        own = self._own[robot]
        self._observed[robot, own["tried"]] = own["gait"], self._trials["score"][robot]
        own["tried"] += 1

    def _watch_speed(self, robot: int) -> None:
        """Once the champion has proved slow, all that the robot had observed is out of date."""
        own = self._own[robot]
        if own["usual"] == -np.inf:
            own["usual"] = own["fitness"]
        is_slow = own["fitness"] < own["usual"] - self.settings.slowdown * abs(own["usual"])
        own["slow_trials"] = own["slow_trials"] + 1 if is_slow else 0
        if own["slow_trials"] == _SLOW_TRIALS:
            own["tried"], own["usual"] = 0, own["fitness"]
            if own["champion"] != self._unmapped:
                self._observe(robot)

    def _propose(self, robots: Robots) -> None:
        for robot in robots:
            own = self._own[robot]
            was_walking = self._trials["kind"][robot] == TrialKind.REEVALUATION
            has_slowed = own["slow_trials"] == _SLOW_TRIALS
            gait = self._next_gait(robot) if has_slowed or not was_walking else None
            if has_slowed:
                own["slow_trials"] = 0
            if gait is None:
                self._drive(robot, own["champion"], TrialKind.REEVALUATION)
            else:
                self._drive(robot, gait, TrialKind.CHALLENGER)
                [self._trials["id"][robot]] = self._record_births(np.array([robot]))

    def _drive(self, robot: int, gait: int, kind: TrialKind) -> None:
        self._own["gait"][robot], self._trials["kind"][robot] = gait, kind
        self._driving[robot] = self._genomes[gait]

    def _next_gait(self, robot: int) -> int | None:
        """The untried gait with the highest upper confidence bound; None if the search is over."""
        settings, own = self.settings, self._own[robot]
        observed = self._observed[robot, : own["tried"]]
        if len(observed) >= min(settings.max_trials, len(self._prior)):
            return None
        mean, deviation = self._predictions(observed[np.isfinite(observed["score"])])
        mean[observed["gait"]] = -np.inf
        if own["fitness"] >= mean.max() - (1 - settings.stop_at) * abs(mean.max()):
            return None
        return int(np.argmax(mean + settings.exploration * self._scale * deviation))

    def _predictions(self, observed: NDArray[np.void]) -> tuple[Array, Array]:
        if not len(observed):
            return self._prior.copy(), np.ones_like(self._prior)
        gaits, scores, settings = observed["gait"], observed["score"].astype(float), self.settings
        kernel = settings.length_scale, settings.noise
        return posterior(self._points, self._prior, gaits, scores, *kernel)

    @functools.cached_property
    def _scale(self) -> float:
        """The size of rewards, so that `exploration` means the same in any unit."""
        return float(np.abs(self._prior).max())
