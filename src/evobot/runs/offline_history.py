"""The history of an off-line run: its individuals, and who survived each generation."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evobot.robot.phenotype import Phenotype
from evobot.runs.database import Table
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Champion, Store, packed_robot
from evobot.score import LightChange, Score, TrialScore

RETEST = "retest"
"""The operator of a robot that is scored again, since the run's task or physics has changed."""

_MEASURE = np.dtype([("name", "<u4"), ("value", "<f8")])
"""An individual's measures are such pairs. A name is its place in the fact `measures`."""

_BORN = """SELECT id FROM individuals
    WHERE id > coalesce((SELECT evaluations FROM generations WHERE generation = ?1 - 1), 0)
    AND id <= (SELECT evaluations FROM generations WHERE generation = ?1)"""
_SURVIVED = "SELECT individual FROM survivors WHERE generation = ?1 ORDER BY rank"
_CHOSEN = "SELECT value FROM json_each(?1)"


class Packed(NamedTuple):
    """A robot and its genotype, as they are stored. Either may be lacking."""

    robot: bytes | None
    genotype: bytes | None

    @classmethod
    def of(cls, robot: Phenotype | None, genotype: Any) -> Self:
        packed_genotype = None if genotype is None else _packed(genotype)
        return cls(None if robot is None else packed_robot(robot), packed_genotype)


class Birth(NamedTuple):
    """One evaluation. Individuals are numbered from 1, in the order of their evaluations.

    Attributes:
        id: Its number.
        robot: What was tried; None if the genotype developed into nothing.
        score: How it did.
        seed: Of the noise that it was scored under.
        parents: The ids of none, one or two.
        operators: The names of those that made it, each one word.
        genotype: Plain data that JSON can hold; None if the robot is its own genotype.
        packed: Those two, if a worker has packed them already.
    """

    id: int
    robot: Any
    score: Score
    seed: int
    parents: tuple[int, ...] = ()
    operators: tuple[str, ...] = ()
    genotype: Any = None
    packed: Packed | None = None


class Elite(NamedTuple):
    """The holder of a cell of an archive, with its descriptors by name in the cell's order."""

    cell: tuple[int, ...]
    individual: int
    fitness: float
    descriptors: Mapping[str, float]


class Standing(NamedTuple):
    """A run after some generations. While all have failed, the champion's fitness is None."""

    generation: int = 0
    evaluations: int = 0
    champion: int | None = None
    champion_fitness: float | None = None

    def after(self, births: Sequence[Birth]) -> Self:
        """The standing one generation later."""
        champion, fitness = self.champion or births[0].id, self.champion_fitness
        for birth in births:
            if not birth.score.failed and (fitness is None or birth.score.fitness > fitness):
                champion, fitness = birth.id, birth.score.fitness
        return type(self)(self.generation + 1, self.evaluations + len(births), champion, fitness)


class Generation(NamedTuple):
    """All that one commit adds.

    Attributes:
        standing: The run's, afterwards.
        births: Every evaluation, in order.
        survivors: By rank, the ids of the individuals that earned the survivors' scores.
        checkpoint: What else the algorithm needs to go on, as plain data.
        elites: Those that have taken a cell of the archive.
    """

    standing: Standing
    births: Sequence[Birth]
    survivors: Sequence[int]
    checkpoint: Mapping[str, Any]
    elites: Sequence[Elite] = ()


class Cohort(NamedTuple):
    """Some individuals, as arrays. A failure's `fitness` is NaN, and no `parent` is 0."""

    id: NDArray[np.int64]
    generation: NDArray[np.int64]
    fitness: NDArray[np.float64]
    parent: NDArray[np.int64]
    operators: NDArray[np.object_]
    parts: NDArray[np.int64]


class OfflineHistory:
    """Nothing but `table` reads the whole history at once, so memory does not grow with it."""

    TABLES = ("individuals", "trials", "survivors", "generations", "archive")

    def __init__(self, store: Store) -> None:
        self.store, self._database = store, store.database

    def commit(self, generation: Generation) -> None:
        now, births = generation.standing, generation.births
        ranks = [(now.generation, n, one) for n, one in enumerate(generation.survivors, start=1)]
        crowned = next((birth for birth in births if birth.id == now.champion), None)
        with self.store.transaction():
            self._add_births(births, now.generation)
            self._database.put("survivors", ranks)
            self._database.put("generations", [(*now[:2], *self._spread(now.generation), *now[2:])])
            if RETEST in births[0].operators:  # Its measures may have moved any elite.
                self._database.rows("DELETE FROM archive")
            self._database.put("archive", list(map(_archive_row, generation.elites)))
            self._database.set_fact("checkpoint", generation.checkpoint)
            self._set_results(now, births, self._crown(crowned))
        if crowned:
            self.store.write_champion(crowned.robot)

    def _add_births(self, births: Sequence[Birth], generation: int) -> None:
        put = self._database.put
        put("individuals", [_individual_row(birth, generation) for birth in births])
        put("trials", [row for birth in births for row in _trial_rows(birth)])
        packed = {b.id: b.packed or Packed.of(b.robot, b.genotype) for b in births}
        put("genotypes", [(n, one.genotype) for n, one in packed.items() if one.genotype])
        put("genomes", [(n, one.robot) for n, one in packed.items() if one.robot])
        places = {name: place for place, name in enumerate(self.measure_names())}
        known, rows = len(places), []
        for birth in births:
            if measures := birth.score.measures.items():
                pairs = [(places.setdefault(name, len(places)), value) for name, value in measures]
                rows.append((birth.id, np.array(pairs, _MEASURE).tobytes()))
        put("measures", rows)
        if len(places) > known:
            self._database.set_fact("measures", list(places))

    def _crown(self, birth: Birth | None) -> Champion:
        """Keep what its task did to the lights, so that watching it takes none of the task."""
        if birth is None:
            return self.store.require_champion()
        if any(changes := [trial.light_changes for trial in birth.score.trials]):
            self._database.put("light_changes", [(birth.id, _packed(changes))])
        return Champion(birth.id, birth.seed)

    def _spread(self, generation: int) -> tuple[float | None, ...]:
        """The best, mean and standard deviation of the survivors that finished."""
        query = """SELECT fitness FROM survivors JOIN individuals ON id = individual
            WHERE survivors.generation = ? AND failure ISNULL ORDER BY rank"""
        fitness = np.ravel(self._database.rows(query, generation))
        return (fitness.max(), fitness.mean(), fitness.std()) if len(fitness) else (None,) * 3

    def _set_results(self, now: Standing, births: Sequence[Birth], champion: Champion) -> None:
        failures = Counter[str]((self.store.summary() or {}).get("failures", {}))
        failures.update(filter(None, (birth.score.failure for birth in births)))
        spent = {"generations": now.generation, "evaluations": now.evaluations}
        counts = dict(sorted(failures.items()))
        summary = {"best_fitness": now.champion_fitness, **spent, "failures": counts}
        self.store.set_results(summary, spent, champion)

    def standing(self, generation: int | None = None) -> Standing:
        """After a generation; by default, the last."""
        query = """SELECT g.generation, evaluations, champion, iif(failure ISNULL, fitness, NULL)
            FROM generations AS g JOIN individuals ON id = champion
            WHERE g.generation = coalesce(?, (SELECT max(generation) FROM generations))"""
        rows = self._database.rows(query, generation)
        return Standing(*rows[0]) if rows else Standing()

    def checkpoint(self) -> dict[str, Any]:
        return self._database.fact("checkpoint") or {}

    def birth(self, individual: int) -> Birth:
        """All that is known of an individual, as committed. Only champions keep light changes."""
        query = "SELECT seed, parent, other_parent, operators FROM individuals WHERE id = ?"
        if not (rows := self._database.rows(query, individual)):
            raise self._database.damaged(f"it has lost individual {individual}")
        [(seed, *parents, operators)], [score] = rows, self.scores([individual])
        query = "SELECT changes FROM light_changes WHERE individual = ?"
        if changes := self._unpacked(query, individual):
            score = replace(score, trials=tuple(map(_with_light_changes, score.trials, changes)))
        robot = self.store.robot(individual) if self.store.has_robot(individual) else None
        origin = tuple(filter(None, parents)), tuple(operators.split())
        return Birth(individual, robot, score, seed, *origin, self.genotype(individual))

    def survivors(self, generation: int) -> list[Birth]:
        """By rank."""
        return [self.birth(number) for number in self._ids(_SURVIVED, generation)]

    def genotype(self, individual: int) -> Any:
        """None if the robot is its own."""
        return self._unpacked("SELECT genotype FROM genotypes WHERE id = ?", individual)

    def _unpacked(self, query: str, individual: int) -> Any:
        content = self._database.value(query, individual)
        try:
            return content and json.loads(zlib.decompress(content))
        except (zlib.error, TypeError, ValueError):
            raise self._database.damaged(f"individual {individual} is unreadable") from None

    def scores(self, individuals: Sequence[int]) -> list[Score]:
        chosen, names = json.dumps(list(individuals)), self.measure_names()
        trials: dict[int, list[TrialScore]] = {number: [] for number in individuals}
        query = f"SELECT * FROM trials WHERE individual IN ({_CHOSEN}) ORDER BY individual, trial"
        for number, _, *outcome in self._database.rows(query, chosen):
            trials[number].append(TrialScore(*outcome))
        query = f"""SELECT id, fitness, failure, measures FROM individuals
            LEFT JOIN measures ON individual = id WHERE id IN ({_CHOSEN})"""
        scores = {}
        for number, fitness, failure, content in self._database.rows(query, chosen):
            measures = {names[n]: value for n, value in self._pairs(content or b"").tolist()}
            scores[number] = Score(fitness, tuple(trials[number]), measures, failure)
        return [scores[number] for number in individuals]

    def scores_by_generation(self) -> Iterator[tuple[int, list[Score]]]:
        """Those of the generations that the algorithm asked for."""
        retests = self._retests()
        for generation in range(1, self.standing().generation + 1):
            if generation not in retests:
                yield generation, self.scores(self._ids(_BORN, generation))

    def _retests(self) -> list[int]:
        """The generations in which the survivors were scored again."""
        if not ScoringHistory(self.store).changed_at():
            return []
        query = "SELECT DISTINCT generation FROM individuals WHERE operators = ? ORDER BY 1"
        return [generation for (generation,) in self._database.rows(query, RETEST)]

    def cohort(self, individuals: Sequence[int]) -> Cohort:
        query = """SELECT individuals.id, generation, iif(failure ISNULL, fitness, NULL),
            coalesce(individuals.parent, 0), operators, parts
            FROM json_each(?) JOIN individuals ON individuals.id = value ORDER BY key"""
        rows = self._database.rows(query, json.dumps(list(individuals)))
        columns = zip(*rows, strict=True) if rows else [()] * len(Cohort._fields)
        types = np.int64, np.int64, float, np.int64, object, np.int64
        return Cohort(*map(np.array, columns, types))

    def born_in(self, generation: int) -> Cohort:
        return self.cohort(self._ids(_BORN, generation))

    def surviving(self, generation: int) -> Cohort:
        """By rank."""
        return self.cohort(self._ids(_SURVIVED, generation))

    def _ids(self, query: str, generation: int) -> list[int]:
        return [number for (number,) in self._database.rows(query, generation)]

    def line_of_descent(self, individual: int) -> Cohort:
        """From the initial population to an individual, through each one's first parent."""
        query = """WITH RECURSIVE line(id) AS (
                VALUES (?) UNION SELECT parent FROM individuals JOIN line USING (id)
            ) SELECT id FROM line WHERE id NOTNULL ORDER BY id"""
        return self.cohort([number for (number,) in self._database.rows(query, individual)])

    def improvements(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The id and the fitness of each individual that beat all before it, under one scoring."""
        first = max(self._retests(), default=0)
        query = """SELECT id, fitness FROM generations AS now
            LEFT JOIN generations AS before ON before.generation = now.generation - 1
            JOIN individuals ON id > coalesce(before.evaluations, 0) AND id <= now.champion
            WHERE now.champion IS NOT before.champion AND failure ISNULL AND now.generation >= ?1
            AND (fitness > before.champion_fitness OR before.champion_fitness ISNULL
                OR now.generation = ?1
                OR (SELECT failure NOTNULL FROM individuals WHERE id = before.champion))
            ORDER BY id"""
        ids, fitness = self._database.pairs(query, first)
        is_record = fitness > np.append(-np.inf, np.maximum.accumulate(fitness)[:-1])
        return ids[is_record], fitness[is_record]

    def measure_names(self) -> list[str]:
        """In the order in which they first appeared."""
        return self._database.fact("measures") or []

    def measures(self, individuals: Sequence[int]) -> dict[str, NDArray[np.float64]]:
        """An array for each measure that the run has; NaN where an individual lacks it."""
        query = "SELECT key, measures FROM json_each(?) JOIN measures ON individual = value"
        rows = self._database.rows(query, json.dumps(list(individuals)))
        names = self.measure_names()
        values = np.full((len(names), len(individuals)), np.nan)
        if rows:
            places, contents = zip(*rows, strict=True)
            pairs = self._pairs(b"".join(contents))
            owners = np.repeat(places, [len(one) // _MEASURE.itemsize for one in contents])
            values[pairs["name"], owners] = pairs["value"]
        return dict(zip(names, values, strict=True))

    def _pairs(self, content: bytes) -> NDArray[np.void]:
        if len(content) % _MEASURE.itemsize:
            raise self._database.damaged("its measures are unreadable")
        return np.frombuffer(content, _MEASURE)

    def elites(self) -> list[Elite]:
        """The archive, in the order of its cells."""
        elites = [
            Elite(tuple(json.loads(cell)), individual, fitness, json.loads(descriptors))
            for cell, individual, fitness, descriptors in self._database.rows(
                "SELECT * FROM archive"
            )
        ]
        return sorted(elites, key=lambda elite: elite.cell)

    def table(self, name: str) -> Table:
        """One of `TABLES`."""
        if name == "archive":
            return archive_table(self.elites())
        with self.store.transaction():
            table = self._database.table(name)
            measures = self.measures(table["id"]) if name == "individuals" else {}
        for measure, values in measures.items():
            _add_column(table, measure, np.where(np.isnan(values), np.array(None), values).tolist())
        return table


def archive_table(elites: Sequence[Elite]) -> Table:
    """A cell's coordinates are `x`, `y` and `z`, and then `cell4` and so on."""
    cells = zip(*(elite.cell for elite in elites), strict=True)
    table = {"xyz"[n] if n < 3 else f"cell{n + 1}": list(axis) for n, axis in enumerate(cells)}
    table["individual"] = [elite.individual for elite in elites]
    table["fitness"] = [elite.fitness for elite in elites]
    for name in elites[0].descriptors if elites else ():
        _add_column(table, name, [elite.descriptors[name] for elite in elites])
    return table


def _add_column(table: Table, name: str, values: list[Any]) -> None:
    """A measure may have the name of a column, and must not displace it."""
    while table.setdefault(name, values) != values:
        name = f"measure_{name}"


def _individual_row(birth: Birth, generation: int) -> tuple[object, ...]:
    origin = *(*birth.parents, None, None)[:2], " ".join(birth.operators)
    parts = 0 if birth.robot is None else birth.robot.part_count
    score = birth.score
    return birth.id, generation, score.fitness, *origin, parts, birth.seed, score.failure


def _trial_rows(birth: Birth) -> list[tuple[object, ...]]:
    trials = enumerate(birth.score.trials)
    return [(birth.id, number, trial.fitness, trial.ended, trial.time) for number, trial in trials]


def _with_light_changes(trial: TrialScore, changes: list[Any]) -> TrialScore:
    own = (LightChange(step, light, tuple(at), intensity) for step, light, at, intensity in changes)
    return replace(trial, light_changes=tuple(own))


def _archive_row(elite: Elite) -> tuple[object, ...]:
    cell, descriptors = json.dumps(list(map(int, elite.cell))), json.dumps(dict(elite.descriptors))
    return cell, elite.individual, elite.fitness, descriptors


def _packed(data: object) -> bytes:
    return zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 1)
