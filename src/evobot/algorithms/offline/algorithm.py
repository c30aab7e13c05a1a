"""What an off-line algorithm is: it asks for genotypes to be tried, and is told how they did."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.random import Generator, default_rng

from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.encodings.encoding import ConfiguredEncoding
from evobot.errors import UnresumableError, quoted, suggestion
from evobot.robot.morphology import FORM_UNITS, measures_of
from evobot.robot.phenotype import Phenotype
from evobot.robot.robot import Robot
from evobot.score import Score

OwnSettings = TypeVar("OwnSettings", bound=OfflineEvolution)

State = dict[str, Any]
"""Plain data that JSON can hold."""

Past = Iterable[tuple[Generator, Sequence[Score]]]
"""For each generation so far, the generator that `ask` was given, and the scores that followed."""


class Candidate(NamedTuple):
    """A genotype to be evaluated, the ids of its parents, and the operators that made it.

    If it has a `mutation_seed`, it has yet to be mutated. That is most of the work of breeding, and
    with a seed of its own it can be done by any worker.
    """

    genotype: Any
    parents: tuple[int, ...] = ()
    operators: tuple[str, ...] = ()
    mutation_seed: int | None = None

    def completed(self, encoding: ConfiguredEncoding[Any]) -> "Candidate":
        if self.mutation_seed is None:
            return self
        mutant, operators = encoding.mutate_named(self.genotype, default_rng(self.mutation_seed))
        return Candidate(mutant, self.parents, self.operators + operators)


@dataclass(frozen=True)
class Individual:
    """A genotype, the robot that it developed into if any, and that robot's score.

    Under Baldwinian learning, the score was `earned_by` one of its learning steps.
    """

    id: int
    genotype: Any
    robot: Phenotype | None
    score: Score
    earned_by: int | None = None

    def measure(self, name: str) -> float:
        """One of its measures, or its "fitness"; NaN if it has none of that name."""
        if name == "fitness":
            return self.score.merit
        if name not in self.score.measures and name in FORM_UNITS and isinstance(self.robot, Robot):
            return measures_of(self.robot.body)[name]  # A store of format 1 holds no measures.
        return self.score.measures.get(name, math.nan)


class Niche(NamedTuple):
    """A cell of an archive, and the measures that put an individual there."""

    cell: tuple[int, ...]
    descriptors: Mapping[str, float]


def ranked(individuals: Iterable[Individual]) -> list[Individual]:
    """The fittest first; of equals the youngest, so that a population can drift on a plateau."""
    return sorted(individuals, key=lambda one: (one.score.merit, one.id), reverse=True)


def check_measured(keys: Mapping[str, str], individuals: Sequence[Individual]) -> None:
    """Refuse a measure that no robot has. Under a user's task, only scores can tell."""
    finished = [one for one in individuals if not one.score.failed]
    for name, key in keys.items() if finished else ():
        if all(
            name not in one.score.measures and math.isnan(one.measure(name)) for one in finished
        ):
            hint = suggestion(name, ["fitness", *finished[0].score.measures])
            problem = f"this world and task give no measure {quoted(name)}; {hint}"
            raise UnresumableError(problem, key)


class Algorithm(ABC, Generic[OwnSettings]):
    """Proposes a generation, and is told its scores. All its chance comes from `ask`'s `rng`.

    Attributes:
        settings: The `[evolution]` table.
        encoding: Makes, varies and develops its genotypes.
        seed: The experiment's seed, for an algorithm that must hand a generator to other code.
        population: The survivors of the last generation, the fittest first.
    """

    def __init__(self, settings: OwnSettings, encoding: ConfiguredEncoding[Any], seed: int) -> None:
        self.settings = settings
        self.encoding = encoding
        self.seed = seed
        self.population: list[Individual] = []

    def ask(self, rng: Generator) -> list[Candidate]:
        """The next generation. Each is to be `completed` before it is developed."""
        return self.offspring(rng) if self.population else self.initial_population(rng)

    @abstractmethod
    def tell(self, evaluated: Sequence[Individual]) -> None:
        """Take what `ask` last returned, in the same order, and choose the new `population`."""

    def state(self) -> State:
        """Whatever it needs besides `population` to go on, between a `tell` and an `ask`."""
        return {}

    def restore(self, population: list[Individual], state: State, past: Past) -> None:
        """Go on from a `state`. Only one whose state is not data need go through its `past`."""
        self.population = population

    def rescore(self, population: list[Individual]) -> None:
        """Take the same individuals with new scores, which cannot be compared with the old."""
        self.population = self.select_survivors(population)

    def select_survivors(self, individuals: Sequence[Individual]) -> list[Individual]:
        """Those that are to form a `population`, the fittest first; by default all."""
        return ranked(individuals)

    def niche(self, individual: Individual) -> Niche | None:
        """Where an individual belongs, if the algorithm keeps an archive."""
        return None

    def initial_population(self, rng: Generator) -> list[Candidate]:
        """`mu` random genotypes; or the ancestor and its mutants, if its brain is kept."""
        encoding, origin, count = self.encoding, self.encoding.origin, self.settings.mu
        given = encoding.encode(origin.ancestor) if origin.ancestor and origin.keep_brain else None
        if given is None:
            return [Candidate(encoding.random(rng), (), ("random",)) for _ in range(count)]
        copies = [Candidate(given, mutation_seed=_seed(rng)) for _ in range(count - 1)]
        return [Candidate(given, (), ("given",)), *(copy.completed(encoding) for copy in copies)]

    @abstractmethod
    def offspring(self, rng: Generator) -> list[Candidate]:
        """A later generation, made from `population`."""

    def bred(
        self, select: Callable[[Individual | None], Individual], rng: Generator
    ) -> list[Candidate]:
        """`lambda` offspring by the encoding's crossover and mutation.

        `select(None)` chooses a parent, and `select(parent)` its mate.
        """
        offspring = self._fresh_starts(rng)
        while len(offspring) < self.settings.lambda_:
            parent = select(None)
            if rng.random() < self.settings.brain.crossover_rate:
                mate = select(parent)
                crossed = self.encoding.crossover(parent.genotype, mate.genotype, rng)
                pairs = zip(crossed, [(parent.id, mate.id), (mate.id, parent.id)], strict=False)
                offspring += [Candidate(one, ids, ("crossover",), _seed(rng)) for one, ids in pairs]
            else:
                offspring.append(Candidate(parent.genotype, (parent.id,), (), _seed(rng)))
        return offspring[: self.settings.lambda_]

    def _fresh_starts(self, rng: Generator) -> list[Candidate]:
        """While a kept brain and all its kin fail, nothing leads away from it but random ones."""
        if not self.encoding.origin.keep_brain or not all(o.score.failed for o in self.population):
            return []
        count = math.ceil(self.settings.lambda_ / 2)
        return [Candidate(self.encoding.random(rng), (), ("random",)) for _ in range(count)]


def _seed(rng: Generator) -> int:
    return int(rng.bit_generator.random_raw())
