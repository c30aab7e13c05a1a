"""The tables of an off-line run: writing a generation, and reading back where the run stands."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evobot.offline.algorithm import Candidate, Individual, State
from evobot.runs.genomes import packed, part_count, read_genome, write_champion
from evobot.runs.store import Store
from evobot.tasks.score import Score

TABLES = """
CREATE TABLE individuals (
    id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, fitness REAL NOT NULL,
    parent INTEGER, other_parent INTEGER, operators TEXT NOT NULL, parts INTEGER NOT NULL,
    seed INTEGER NOT NULL
);
CREATE TABLE trials (
    individual INTEGER NOT NULL, start INTEGER NOT NULL, fitness REAL NOT NULL,
    ended TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (individual, start)
) WITHOUT ROWID;
CREATE TABLE survivors (
    generation INTEGER NOT NULL, rank INTEGER NOT NULL, individual INTEGER NOT NULL,
    PRIMARY KEY (generation, rank)
) WITHOUT ROWID;
CREATE TABLE generations (
    generation INTEGER PRIMARY KEY, evaluations INTEGER NOT NULL,
    best REAL NOT NULL, mean REAL NOT NULL, std REAL NOT NULL,
    champion INTEGER NOT NULL, champion_fitness REAL NOT NULL
);
"""


class Standing(NamedTuple):
    """A run after some generations. Individuals are numbered from 1, one to an evaluation."""

    generation: int = 0
    evaluations: int = 0
    champion: int | None = None
    champion_fitness: float | None = None


class Birth(NamedTuple):
    id: int
    candidate: Candidate[Any]
    seed: int
    score: Score


@dataclass(frozen=True)
class Generation:
    """All that one commit adds."""

    standing: Standing
    births: list[Birth]
    survivors: list[Individual[Any]]
    state: State


def standing(store: Store) -> Standing:
    columns = ", ".join(Standing._fields)
    rows = store.rows(f"SELECT {columns} FROM generations ORDER BY generation DESC LIMIT 1")
    return Standing(*rows[0]) if rows else Standing()


def commit(store: Store, generation: Generation) -> None:
    births, now = generation.births, generation.standing
    fitnesses = np.array([one.fitness for one in generation.survivors])
    spread = fitnesses.max(), fitnesses.mean(), fitnesses.std()
    genomes = packed((birth.id, birth.candidate.genome) for birth in births)
    ranks = [(now.generation, rank, one.id) for rank, one in enumerate(generation.survivors, 1)]
    crowned = next((birth for birth in births if birth.id == now.champion), None)
    with store.transaction():
        store.insert("individuals", [_individual_row(birth, now.generation) for birth in births])
        store.insert("genomes", genomes)
        store.insert("trials", [row for birth in births for row in _trial_rows(birth)])
        store.insert("survivors", ranks)
        store.insert("generations", [(*now[:2], *spread, *now[2:])])
        store.set_fact("checkpoint", generation.state)
        spent = {"generations": now.generation, "evaluations": now.evaluations}
        store.set_fact("summary", {"best_fitness": now.champion_fitness, **spent})
        store.set_fact("spent", spent)
        if crowned:
            store.set_fact("champion", {"id": crowned.id, "seed": crowned.seed})
    if crowned:
        write_champion(store)


def _individual_row(birth: Birth, generation: int) -> tuple[object, ...]:
    child = birth.candidate
    origin = *(*child.parents, None, None)[:2], " ".join(child.operators)
    return birth.id, generation, birth.score.fitness, *origin, part_count(child.genome), birth.seed


def _trial_rows(birth: Birth) -> list[tuple[object, ...]]:
    trials = enumerate(birth.score.trials)
    return [(birth.id, start, trial.fitness, trial.ended, trial.time) for start, trial in trials]


def survivors(store: Store, generation: int) -> list[Individual[Any]]:
    query = (
        "SELECT id, fitness FROM survivors JOIN individuals ON id = individual"
        " WHERE survivors.generation = ? ORDER BY rank"
    )
    rows = store.rows(query, generation)
    return [Individual(number, read_genome(store, number), fitness) for number, fitness in rows]
