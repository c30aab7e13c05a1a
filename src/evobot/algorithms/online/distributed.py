"""What the schemes with one genome a robot share. Evolution happens where robots meet."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import OwnSettings, Retest, Robots, Scheme, retested
from evobot.algorithms.online.settings import RadioSettings
from evobot.worlds.simulation import Floats


class DistributedSettings(RadioSettings):
    scheme: Literal["distributed"] = "distributed"


def empty_spans(robots: int) -> Floats:
    """For each robot, the lowest and the highest fitness that it has had or heard of."""
    return np.full((robots, 2), np.nan, np.float32)


def widen(spans: Floats, robots: Robots, fitness: Floats) -> None:
    known = np.where(np.isfinite(fitness), fitness, np.nan)
    spans[robots, 0] = np.fmin(spans[robots, 0], known)
    spans[robots, 1] = np.fmax(spans[robots, 1], known)


def relative_fitness(spans: Floats, robots: Robots, fitness: Floats) -> Floats:
    """A fitness as these robots see it, whatever the task's scale: 0 is the worst, 1 the best."""
    lowest, highest = spans[robots].T
    undecided = np.where(np.isfinite(fitness), np.float32(0.5), np.float32(0))
    np.divide(fitness - lowest, highest - lowest, out=undecided, where=highest > lowest)
    return undecided.clip(0, 1)


class Resident(Scheme[OwnSettings]):
    """A robot's one genome always drives, and its fitness is its latest score."""

    def champions(self, robots: Robots) -> tuple[Floats, Floats]:
        return self._genomes[robots], self._fitness[robots]

    def rescore(self, retest: Retest) -> None:
        self._fitness[:] = retested(self._fitness, self._genomes, retest)

    def _prepare(self) -> None:
        self._driving[:] = self._first_genomes(self._robots)
        self._trials["kind"] = TrialKind.RESIDENT
        self._trials["id"] = self._record_births(np.arange(self._robots))
        # The genome that earned each fitness, which the one driving may since have replaced.
        self._genomes, self._genome_ids = self._driving.copy(), self._trials["id"].copy()
        self._fitness = np.full(self._robots, -np.inf, np.float32)
        self._outdated = np.zeros(self._robots, bool)
        self._saved += ["_genomes", "_genome_ids", "_fitness"]
        self._saved += ["_outdated"] * bool(self._last_change)

    def _conclude(self, robots: Robots) -> None:
        robots = robots[self._trials["kind"][robots] == TrialKind.RESIDENT]
        self._credit(robots, self._trials["score"][robots])

    def _credit(self, robots: Robots, fitness: Floats) -> None:
        """Give the genomes that are driving these robots a fitness, earned just now."""
        self._genomes[robots] = self._driving[robots]
        self._genome_ids[robots] = self._trials["id"][robots]
        self._fitness[robots], self._outdated[robots] = fitness, self._scores_predate_change

    def _untested_since_change(self, robots: Robots) -> NDArray[np.bool_]:
        return self._outdated[robots]

    def _mutated(self, genomes: Floats, robots: Robots, sigma: Floats | float) -> Floats:
        """`sigma` is one for all these robots, or one for each."""
        normal = self._random("mutation").standard_normal(self._driving.shape, np.float32)[robots]
        mutants = genomes + np.asarray(sigma, np.float32).reshape(-1, 1) * normal
        return np.asarray(mutants.clip(self._lowest, self._highest))
