"""A cross-entropy method: new brains are drawn around the best few so far."""

import numpy as np
from numpy.typing import NDArray

import evobot

Array = NDArray[np.float64]

ELITES = 4
LEAST_SPREAD = 0.04  # As a share of each gene's range, so that the search never stops.


class CrossEntropy(evobot.Optimiser):
    def __init__(self, low: Array, high: Array, rng: np.random.Generator) -> None:
        super().__init__(low, high, rng)
        self.elites = np.empty((0, len(low)))
        self.fitness = np.empty(0)

    def tell(self, genes: Array, fitness: Array) -> None:
        genes, fitness = np.vstack([self.elites, genes]), np.append(self.fitness, fitness)
        best = np.argsort(-fitness, kind="stable")[:ELITES]
        self.elites, self.fitness = genes[best], fitness[best]

    def ask(self, count: int) -> Array:
        spread = np.maximum(self.elites.std(axis=0), LEAST_SPREAD * (self.high - self.low))
        return self.rng.normal(self.elites.mean(axis=0), spread, (count, len(spread)))
