"""CMA-ES (Hansen and Ostermeier) as an on-line algorithm, in each robot or in a master.

The `cmaes` library adapts the distribution. Under noise CMA-ES shrinks until it learns nothing, or
stretches without end, and a robot cannot be restarted; so each axis is held between two lengths.
"""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from evobot.algorithms.cma_state import restore_state, state_of
from evobot.algorithms.online.mu_plus_one import Candidates, MuPlusOne
from evobot.algorithms.online.records import Record, Records, TrialKind
from evobot.algorithms.online.scheme import Retest, Robots
from evobot.algorithms.online.settings import PopulationSettings, PopulationSize
from evobot.settings import SettingError
from evobot.worlds.simulation import Floats

_FINEST_SIGMA = 1e-6
"""Genes are in single precision, so a narrower distribution would sample only their rounding."""


class OnlineCmaEsSettings(PopulationSettings):
    scheme: Literal["encapsulated", "master"] = "encapsulated"
    algorithm: Literal["cma-es"] = "cma-es"
    mu: PopulationSize = 6  # Hansen's default for the arena's 18 genes

    @model_validator(mode="after")
    def _check_cma_es(self) -> Self:
        if self.mu == 1:
            raise SettingError("mu", "CMA-ES needs several parents; use at least 2")
        if self.sigma_min < _FINEST_SIGMA:
            problem = f"{self.sigma_min:g} is too narrow for CMA-ES"
            raise SettingError("sigma_min", f"{problem}; use at least {_FINEST_SIGMA:g}")
        self.refuse_unused("tournament", "crossover_rate", because="CMA-ES picks no mates")
        return self


class OnlineCmaEs(MuPlusOne[OnlineCmaEsSettings]):
    """Challengers are drawn from a distribution, which adapts after each generation of them.

    The population has no children. It keeps the best genomes so far and retests them, as in
    (μ+1)-ONLINE, so that there is a champion, and a score that a challenger must approach.
    Under a master no robot waits: a late score joins the next generation.
    """

    settings_type = OnlineCmaEsSettings

    def _prepare(self) -> None:
        settings, genes, homes = self.settings, len(self._resting), self._populations
        # With fewer than its robots, most challengers would be several generations out of date.
        size = max(2 * self._mu, self._robots // homes)
        # A matrix of doubles each; and to adapt one, another for each genome of a generation.
        self._reserve(2 * genes * (homes + size), "algorithm", '"mu-plus-one"')
        mean = (self._lowest + self._highest) / 2 if self._start is None else self._start
        self._adapt = Adaptation(genes, size, settings.sigma_min, settings.sigma_max)
        self._gaussians = spheres(homes, mean, settings.sigma_initial)
        self._tried = np.zeros((homes, size, genes), np.float32)
        self._tried_scores = np.zeros((homes, size), np.float32)
        self._tried_count = np.zeros(homes, np.int64)
        self._saved += ["_gaussians", "_tried", "_tried_scores", "_tried_count"]
        super()._prepare()

    def rescore(self, retest: Retest) -> None:
        super().rescore(retest)
        self._tried_count[:] = 0

    def _conclude(self, robots: Robots) -> None:
        super()._conclude(robots)
        for robot in robots[self._trials["kind"][robots] == TrialKind.CHALLENGER.value]:
            self._add_to_generation(self._homes[robot], robot)

    def _add_to_generation(self, home: int, robot: int) -> None:
        genomes, scores = self._tried[home], self._tried_scores[home]
        place = self._tried_count[home]
        genomes[place], scores[place] = self._driving[robot], self._trials["score"][robot]
        self._tried_count[home] = (place + 1) % len(scores)
        if self._tried_count[home] == 0:
            self._adapt(self._gaussians[home], genomes, scores)

    def _breed(self, robots: Robots) -> Candidates:
        trials, genomes = candidates = super()._breed(robots)
        normal = self._normal(self._random("samples"), robots)
        for row in np.flatnonzero(candidates.challenging):
            gaussian = self._gaussians[self._homes[robots[row]]]
            genomes[row] = sample(gaussian, normal[row]).clip(self._lowest, self._highest)
            trials["sigma"][row] = spread(gaussian)
            trials["parent_id"][row] = 0
        return candidates


def _dtype(genes: int) -> np.dtype[Any]:
    """`axes` has a column for each principal axis, as long as the standard deviation along it."""
    vectors = [(name, "f8", (genes,)) for name in ("mean", "sigma_path", "covariance_path")]
    return np.dtype([*vectors, ("axes", "f8", (genes, genes)), ("generation", "i8")])


def spheres(count: int, mean: Floats, sigma: float) -> Records:
    """Distributions that have learnt nothing yet."""
    gaussians = np.zeros(count, _dtype(len(mean)))
    gaussians["mean"], gaussians["axes"] = mean, sigma * np.eye(len(mean))
    return gaussians


def spread(gaussian: Record) -> float:
    """The root mean square of the genes' standard deviations."""
    return float(np.linalg.norm(gaussian["axes"]) / np.sqrt(len(gaussian["mean"])))


def sample(gaussian: Record, normal: Floats) -> Floats:
    """A genome for each row of draws from N(0, 1)."""
    return np.asarray(gaussian["mean"] + normal @ gaussian["axes"].T, np.float32)


class Adaptation:
    """Moves any distribution on by a generation of `size` genomes. It keeps nothing itself."""

    def __init__(self, genes: int, size: int, sigma_min: float, sigma_max: float) -> None:
        from cmaes import CMA  # Late, since it brings in scipy.stats.

        self._search = CMA(np.zeros(genes), 1.0, population_size=size)
        self._variances = sigma_min**2, sigma_max**2

    def __call__(self, gaussian: Record, genomes: Floats, scores: Floats) -> None:
        self._load(gaussian)
        self._search.tell(list(zip(genomes.astype(float), -scores, strict=True)))
        self._store(gaussian)

    def _load(self, gaussian: Record) -> None:
        # How the scale is divided between σ and the matrix makes no difference to the search.
        sigma = spread(gaussian)
        shape = gaussian["axes"] / sigma
        state = {name: gaussian[name] for name in ("mean", "sigma_path", "generation")}
        scaled = {
            "sigma": sigma,
            "covariance": shape @ shape.T,
            "covariance_path": gaussian["covariance_path"] / sigma,
        }
        restore_state(self._search, state | scaled)

    def _store(self, gaussian: Record) -> None:
        state = state_of(self._search)
        for name in ("mean", "sigma_path", "generation"):
            gaussian[name] = state[name]
        variances, directions = np.linalg.eigh(state["sigma"] ** 2 * state["covariance"])
        gaussian["axes"] = directions * np.sqrt(variances.clip(*self._variances))
        gaussian["covariance_path"] = state["sigma"] * state["covariance_path"]
