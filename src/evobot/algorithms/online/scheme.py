"""What all schemes do alike: ask and tell for every robot at once, keep time, and count births."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import ArrayLike, NDArray

from evobot.algorithms.online.records import BIRTH, EVALUATION, Records, TrialKind
from evobot.algorithms.online.settings import SchemeSettings
from evobot.algorithms.online.trial import TRIAL, Timing, score_trials
from evobot.errors import EvobotError
from evobot.randomness import stream
from evobot.worlds.simulation import NO_POWER, NOBODY, Floats, Senders, State

Robots: TypeAlias = NDArray[np.intp]
Ids: TypeAlias = NDArray[np.int64]
Retest: TypeAlias = Callable[[Floats], Floats]
"""Gives the fitness of each of some genomes."""
OwnSettings = TypeVar("OwnSettings", bound=SchemeSettings)

MAX_STORED_GENES = 2**28
"""A gigabyte of float32."""


class Repertoire(NamedTuple):
    """Genomes made off-line, with a row of descriptors and a predicted reward for each."""

    genomes: Floats
    descriptors: NDArray[np.float64]
    predictions: NDArray[np.float64]


class SearchSpace(NamedTuple):
    """Each gene's bounds, a genome under which a robot does nothing, and any `Repertoire`."""

    lowest: Floats
    highest: Floats
    resting: Floats
    repertoire: Repertoire | None = None


class SurrogateModel(Protocol):
    """A robot's rough idea of its world, in which it can try genomes without spending real time."""

    def __call__(self, genomes: Floats, steps: int, seed: int) -> Floats:
        """Each genome's mean reward over so many steps, alone. All meet the same conditions."""


def retested(fitness: Floats, genomes: Floats, retest: Retest) -> Floats:
    """A new fitness for each genome that has one."""
    new, is_tested = fitness.copy(), np.isfinite(fitness)
    new[is_tested] = retest(genomes[is_tested])
    return new


class Scheme(ABC, Generic[OwnSettings]):
    """`ask` for genomes, let them drive for `settings.interval` steps, and `tell` what happened.

    Random numbers are drawn for all robots and indexed by robot, so that one robot's luck never
    depends on what the others are doing.

    Attributes:
        step: How many steps it has been told of.
        model_steps: The steps that all robots together have taken in their surrogate model.
    """

    settings_type: ClassVar[type[SchemeSettings]]

    def __init__(
        self,
        settings: OwnSettings,
        robots: int,
        space: SearchSpace,
        seed: int,
        start: ArrayLike | None = None,
        model: SurrogateModel | None = None,
        last_change: int = 0,
    ) -> None:
        """Begin from the genome `start`, or else from random ones."""
        if settings.screens and model is None:
            raise ValueError("screening needs a model")
        self.settings, self.step, self.model_steps = settings, 0, 0
        self._robots, self._seed, self._model, self._last_change = robots, seed, model, last_change
        self._lowest, self._highest, self._resting, self._repertoire = space
        self._start = None if start is None else self._checked_start(start)
        scored = settings.evaluation_steps
        self._timing = Timing(settings.recovery_steps, scored, early_stop_steps=scored)
        self._trials = np.zeros(robots, TRIAL)
        self._trials["bar"] = -np.inf
        self._driving = np.tile(self._resting, (robots, 1))
        self._powered = np.ones(robots, bool)
        self._last_id, self._births = np.zeros((), np.int64), [np.empty(0, BIRTH)]
        # For each robot, the genome whose genes it last took from the radio, and who sent them.
        self._heard_ids, self._sender_ids = np.zeros((2, robots), np.int64)
        self._saved = ["_trials", "_driving", "_last_id", "_heard_ids", "_sender_ids"]
        """The arrays that change during a run. `_prepare` adds its own."""
        self._prepare()

    @property
    def active(self) -> Robots:
        """The robots that have both a genome and power."""
        return np.flatnonzero(self._powered & (self._trials["kind"] != TrialKind.WAITING.value))

    def ask(self) -> Floats:
        """The genome that drives each robot now. The array is valid until `tell`."""
        return self._driving

    def tell(self, rewards: Floats, heard: Senders) -> Records:
        """Take steps × robots rewards, and whom each robot hears. Returns the trials that ended."""
        expected = (self.settings.interval, self._robots)
        if rewards.shape != expected:
            raise ValueError(f"expected rewards of shape {expected}, but got {rewards.shape}")
        self.step += len(rewards)
        self._powered = heard != NO_POWER
        self._after_interval(rewards)
        interval = self.settings.radio_interval
        if interval and self.step % interval == 0:
            listeners = np.flatnonzero(heard >= 0)
            self._receive(listeners, heard[listeners].astype(np.intp))
        finished = score_trials(self._trials, rewards, self._timing)
        if not len(finished):
            return np.empty(0, EVALUATION)
        self._conclude(finished)
        evaluations = self._report(finished)
        self._propose(finished)
        return evaluations

    def take_births(self) -> Records:
        """A `BIRTH` for each genome made since the last call."""
        births, self._births = self._births, self._births[:1]
        return births[-1] if len(births) <= 2 else np.concatenate(births, dtype=BIRTH)

    def state(self) -> State:
        # Repacked, since the padding between a record's fields holds whatever was in memory.
        arrays = {n.lstrip("_"): repack_fields(getattr(self, n).copy()) for n in self._saved}
        if self.settings.screens:
            arrays["model_steps"] = np.array(self.model_steps)
        return {"step": np.array(self.step), **arrays}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.step, self.model_steps = int(state["step"]), int(state.get("model_steps", 0))
        for name in self._saved:
            getattr(self, name)[...] = state[name.lstrip("_")]
        if self.step:
            self.take_births()  # The first genomes were reported long ago.

    @abstractmethod
    def champions(self, robots: Robots) -> tuple[Floats, Floats]:
        """The best genome that each of these robots has, and its fitness (-inf if untested)."""

    @abstractmethod
    def rescore(self, retest: Retest) -> None:
        """Replace or forget every fitness, since those to come cannot be compared with them."""

    @abstractmethod
    def _prepare(self) -> None:
        """Create the scheme's arrays, and every robot's first trial."""

    @abstractmethod
    def _conclude(self, robots: Robots) -> None:
        """Act on the scores of these robots' trials."""

    @abstractmethod
    def _propose(self, robots: Robots) -> None:
        """Set these robots' next trials, and the genomes driving them."""

    @abstractmethod
    def _untested_since_change(self, robots: Robots) -> NDArray[np.bool_]:
        """Whether each robot's champion was last scored before the world's last change."""

    def _after_interval(self, rewards: Floats) -> None:
        """Take an interval's rewards. Only a scheme that acts within trials needs this."""

    def _receive(self, listeners: Robots, senders: Robots) -> None:
        """Deliver radio messages. On board, only here may one robot's data reach another."""
        raise TypeError(f"{type(self).__name__} has no use for a radio")

    @property
    def _scores_predate_change(self) -> bool:
        """Whether a trial that ends now may have been scored, in part, before the last change."""
        first_scored = self.step - self.settings.evaluation_steps
        return self._last_change > 0 and first_scored < self._last_change

    def _note_heard(self, listeners: Robots, senders: Robots, ids: Ids) -> None:
        self._heard_ids[listeners], self._sender_ids[listeners] = ids, senders

    def _record_births(self, robots: Robots, parents: Ids | int = 0, mates: Ids | int = 0) -> Ids:
        """Record the birth of a genome in each of these robots, and return their ids."""
        births = np.empty(len(robots), BIRTH)
        births["id"] = ids = self._last_id + 1 + np.arange(len(robots))
        births["step"], births["robot"] = self.step, robots
        births["parent"], births["other_parent"] = parents, mates
        heard = self._heard_ids[robots]
        by_radio = (heard > 0) & ((heard == parents) | (heard == mates))
        births["sender"] = np.where(by_radio, self._sender_ids[robots], NOBODY)
        self._last_id += len(robots)
        self._births.append(births)
        return ids

    def _reserve(self, genomes: int, key: str, remedy: str) -> None:
        """Refuse, blaming a setting, if there would be no room for so many genomes."""
        if genomes * (genes := len(self._resting)) > MAX_STORED_GENES:
            raise EvobotError(
                f"with genomes of {genes:,} genes, this would take over 1 GB; "
                f"use {remedy}, fewer robots or a smaller controller",
                f"evolution.{key}",
            )

    def _random(self, purpose: str) -> np.random.Generator:
        return stream(self._seed, "online", purpose, self.step)

    def _random_genomes(self, purpose: str, *shape: int) -> Floats:
        size = (*shape, len(self._lowest))
        return self._random(purpose).uniform(self._lowest, self._highest, size).astype(np.float32)

    def _first_genomes(self, *shape: int) -> Floats:
        if self._start is None:
            return self._random_genomes("first genomes", *shape)
        return np.tile(self._start, (*shape, 1))

    def _report(self, robots: Robots) -> Records:
        evaluations, trials = np.empty(len(robots), EVALUATION), self._trials.take(robots)
        evaluations["robot"], evaluations["step"] = robots, self.step
        evaluations["champion_fitness"] = self.champions(robots)[1]
        evaluations["outdated"] = self._last_change and self._untested_since_change(robots)
        for field in ("kind", "scored_steps", "score", "accepted", "sigma"):
            evaluations[field] = trials[field]
        return evaluations

    def _checked_start(self, start: ArrayLike) -> Floats:
        genome = np.asarray(start, np.float32)
        if genome.shape != self._lowest.shape:
            raise EvobotError(
                f"the starting genome has {genome.size} genes, but this controller takes "
                f"{self._lowest.size}; use the controller settings that it was evolved with"
            )
        for gene in np.flatnonzero(~((self._lowest <= genome) & (genome <= self._highest))):
            raise EvobotError(
                f"gene {gene + 1} of the starting genome is {genome[gene]:g}; "
                f"keep it between {self._lowest[gene]:g} and {self._highest[gene]:g}"
            )
        return genome
