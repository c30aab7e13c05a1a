"""What a reproduction is: its conditions, and the rule by which runs support a paper's claims."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from evobot.analysis.statistics import (
    ALPHA,
    Estimate,
    Samples,
    Trend,
    difference,
    holm,
    mean_of,
    trend,
)
from evobot.randomness import stream
from evobot.runs.run import Run

MARGIN = 0.05
"""A difference in fitness within which two conditions count as alike."""

Row: TypeAlias = dict[str, Any]
Expectation = Literal["rises", "falls", "alike"]
Verdict = Literal["supported", "contradicted", "inconclusive"]


class Preparation(NamedTuple):
    """One run of a condition's example, which is made first. Those of one name are made once."""

    name: str
    changes: Row


class Condition(NamedTuple):
    """One study: replicates of an example with some `changes`. `values` name it in the results.

    If it has a `preparation`, then `prepared` gives further changes from that run.
    """

    values: Row
    example: str
    changes: Row
    replicates: int
    preparation: Preparation | None = None
    prepared: Callable[[Run], Row] = lambda _: {}

    @property
    def name(self) -> str:
        return "-".join(map(str, self.values.values()))


class Replicate(NamedTuple):
    """A finished run, its condition's `values`, and what was measured of it."""

    values: Row
    run: Run
    measures: dict[str, float]


Replicates: TypeAlias = Sequence[Replicate]


def select(replicates: Replicates, **wanted: object) -> list[Replicate]:
    return [one for one in replicates if wanted.items() <= one.values.items()]


class Claim(NamedTuple):
    """That a measure of a run rises or falls along the levels of a factor, or does neither.

    Attributes:
        strata: The values of other factors. Levels are compared within each such row.
        baseline: If given, there is no factor: the measure is held against this other measure of
            the same run.
        among: With a baseline, only the runs in which this measure is not 0 count.
    """

    text: str
    measure: str
    expected: Expectation
    factor: str = ""
    levels: tuple[str | int, ...] = ()
    strata: tuple[Row, ...] = ({},)
    baseline: str | None = None
    among: str | None = None

    def samples(self, replicates: Replicates) -> Samples:
        """The unit is the run, since the robots of one run are not independent."""
        if self.baseline:
            runs = [one for stratum in self.strata for one in select(replicates, **stratum)]
            runs = [one for one in runs if self.among is None or one.measures[self.among]]
            return np.array(
                [[[r.measures[self.baseline]], [r.measures[self.measure]]] for r in runs]
            )

        def cell(wanted: Row) -> list[float]:
            return [one.measures[self.measure] for one in select(replicates, **wanted)]

        return np.array([[cell(s | {self.factor: n}) for n in self.levels] for s in self.strata])


@dataclass(frozen=True)
class Reproduction:
    """A row of `registry.REPRODUCTIONS`. `figures` and `tables` are by the names of their files."""

    conditions: Sequence[Condition]
    measure: Callable[[Run], dict[str, float]]
    claims: Sequence[Claim]
    figures: Mapping[str, Callable[[Replicates], Figure]]
    tables: Mapping[str, Callable[[Replicates], Iterable[Row]]] = field(default_factory=dict)


class Finding(NamedTuple):
    """A claim put to the test. `trend.p` is adjusted for the number of claims."""

    claim: Claim
    runs: int
    means: list[float]
    difference: Estimate
    trend: Trend

    @property
    def test(self) -> str:
        if self.claim.baseline:
            return "sign test"
        return "Mann-Whitney" if len(self.claim.levels) == 2 else "rank trend within strata"

    @property
    def verdict(self) -> Verdict:
        _, low, high = self.difference
        if self.claim.expected == "alike" and max(-low, high) < MARGIN:
            return "supported"
        if self.trend.p >= ALPHA:
            return "inconclusive"
        found = "rises" if self.trend.size > 0 else "falls"
        return "supported" if found == self.claim.expected else "contradicted"


def findings(claims: Sequence[Claim], replicates: Replicates, seed: int) -> list[Finding]:
    found = []
    for number, claim in enumerate(claims):
        values, rng = claim.samples(replicates), stream(seed, "claim", number)
        if claim.baseline:
            runs, estimate = len(values), mean_of(values[:, 1, 0] - values[:, 0, 0], rng)
        else:
            runs, estimate = values.size, difference(values, rng)
        means = values.mean(axis=(0, 2)).tolist()
        found.append(Finding(claim, runs, means, estimate, trend(values, rng)))
    adjusted = holm([one.trend.p for one in found])
    return [
        one._replace(trend=one.trend._replace(p=p)) for one, p in zip(found, adjusted, strict=True)
    ]
