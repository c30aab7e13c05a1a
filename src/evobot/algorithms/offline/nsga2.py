"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002): the best trade-offs among some measures."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import AfterValidator, Field

from evobot.algorithms.offline.algorithm import (
    Algorithm,
    Candidate,
    Individual,
    check_measured,
    ranked,
)
from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.robot.geometry import Array

MAX_OBJECTIVES = 16

Objectives = dict[str, Literal["max", "min"]]


def _several(objectives: Objectives) -> Objectives:
    if not 2 <= len(objectives) <= MAX_OBJECTIVES:
        example = 'as in { distance = "max", energy = "min" }'
        raise ValueError(f"name 2 to {MAX_OBJECTIVES} measures, not {len(objectives)}, {example}")
    return objectives


class Nsga2Settings(OfflineEvolution):
    algorithm: Literal["nsga2"] = "nsga2"
    objectives: Annotated[Objectives, AfterValidator(_several)] = Field(
        default_factory=lambda: Objectives(fitness="max", energy="min")
    )

    @property
    def measures(self) -> dict[str, str]:
        return dict.fromkeys(self.objectives, "evolution.objectives")


class Nsga2(Algorithm[Nsga2Settings]):
    """Prefers the earlier Pareto front, and within a front the less crowded individual."""

    def offspring(self, rng: Generator) -> list[Candidate]:
        order = self._by_preference(self.population)
        return self.bred(lambda _: order[rng.integers(len(order), size=2).min()], rng)

    def tell(self, evaluated: Sequence[Individual]) -> None:
        self.population = self.select_survivors([*self.population, *evaluated])

    def select_survivors(self, individuals: Sequence[Individual]) -> list[Individual]:
        check_measured(self.settings.measures, individuals)
        return ranked(self._by_preference(individuals)[: self.settings.mu])

    def _by_preference(self, individuals: Sequence[Individual]) -> list[Individual]:
        """Sort by front. Then come repeats of a point, those that lack a measure, and failures."""
        from moocore import pareto_rank  # Late, since few runs need it.

        signs = {name: -1 if aim == "max" else 1 for name, aim in self.settings.objectives.items()}
        points: dict[tuple[float, ...], Individual] = {}
        repeats, pointless = [], []
        for one in ranked(individuals):
            costs = tuple(sign * one.measure(name) for name, sign in signs.items())
            if one.score.failed or not np.isfinite(costs).all():
                pointless.append(one)
            elif points.setdefault(costs, one) is not one:
                repeats.append(one)
        if not points:
            return pointless
        distinct, table = list(points.values()), np.array(list(points), float)
        fronts, room = pareto_rank(table), np.empty(len(table))
        for front in np.unique(fronts):
            room[fronts == front] = crowding_distances(table[fronts == front])
        return [distinct[n] for n in np.lexsort((-room, fronts))] + repeats + pointless


def crowding_distances(front: Array) -> Array:
    """For each row, the summed gaps between its neighbours, each as a share of the front's span."""
    distances = np.zeros(len(front))
    for values in front.T:
        order, span = np.argsort(values, kind="stable"), np.ptp(values)
        if span > 0:
            distances[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / span
            distances[order[[0, -1]]] = np.inf
    return distances
