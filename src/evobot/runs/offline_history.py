"""The tables of an off-line run: writing a generation, and reading back where the run stands."""

import json
import statistics
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from evobot.files import write_whole
from evobot.offline.algorithm import Candidate, Genome, Individual, State
from evobot.runs.folder import CHAMPION
from evobot.runs.store import Store
from evobot.tasks.score import Score

TABLES = """
CREATE TABLE individuals (
    id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, fitness REAL NOT NULL,
    parent INTEGER, other_parent INTEGER, operators TEXT NOT NULL, parts INTEGER NOT NULL,
    seed INTEGER NOT NULL
);
CREATE TABLE genomes (individual INTEGER PRIMARY KEY, genome BLOB NOT NULL);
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


@dataclass(frozen=True)
class Codec(Generic[Genome]):
    """How one sort of genome is kept: as the JSON of its file, at some indent."""

    to_json: Callable[[Genome, int | None], bytes]
    from_document: Callable[[dict[str, Any]], Genome]
    parts: Callable[[Genome], int]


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


def commit(store: Store, codec: Codec[Any], generation: Generation) -> None:
    births, now = generation.births, generation.standing
    fitnesses = [one.fitness for one in generation.survivors]
    summary = max(fitnesses), statistics.fmean(fitnesses), statistics.pstdev(fitnesses)
    genomes = [(b.id, zlib.compress(codec.to_json(b.candidate.genome, None), 1)) for b in births]
    trials = [
        (birth.id, start, trial.fitness, trial.ended, trial.time)
        for birth in births
        for start, trial in enumerate(birth.score.trials)
    ]
    ranks = [(now.generation, rank, one.id) for rank, one in enumerate(generation.survivors, 1)]
    with store.transaction():
        store.insert("individuals", [_row(birth, now.generation, codec) for birth in births])
        store.insert("genomes", genomes)
        store.insert("trials", trials)
        store.insert("survivors", ranks)
        store.insert("generations", [(*now[:2], *summary, *now[2:])])
        store.set_fact("checkpoint", generation.state)
    if any(birth.id == now.champion for birth in births):
        write_champion(store, codec)


def _row(birth: Birth, generation: int, codec: Codec[Any]) -> tuple[object, ...]:
    child = birth.candidate
    parents = (*child.parents, None, None)[:2]
    origin = *parents, " ".join(child.operators)
    return birth.id, generation, birth.score.fitness, *origin, codec.parts(child.genome), birth.seed


def write_champion(store: Store, codec: Codec[Any]) -> None:
    if champion := standing(store).champion:
        document = codec.to_json(genome(store, codec, champion), 1)
        write_whole(store.folder / CHAMPION, document + b"\n")


def genome(store: Store, codec: Codec[Genome], individual: int) -> Genome:
    packed = store.value("SELECT genome FROM genomes WHERE individual = ?", individual)
    try:
        return codec.from_document(json.loads(zlib.decompress(packed)))
    except (zlib.error, TypeError, ValueError):
        raise store.damaged(f"the genome of individual {individual} is unreadable") from None


def survivors(store: Store, codec: Codec[Genome], generation: int) -> list[Individual[Genome]]:
    query = (
        "SELECT id, fitness FROM survivors JOIN individuals ON id = individual"
        " WHERE survivors.generation = ? ORDER BY rank"
    )
    rows = store.rows(query, generation)
    return [Individual(number, genome(store, codec, number), fitness) for number, fitness in rows]
