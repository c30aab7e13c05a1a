"""The history of an on-line run: its trials, births and champions. See docs/online.md."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evobot.algorithms.online.records import History, Records, TrialKind
from evobot.runs.database import Table
from evobot.runs.store import Store
from evobot.score import Score
from evobot.worlds.simulation import Floats, State

_GENE = np.dtype("<f4")
_KIND_NAMES = np.array([kind.name.lower() for kind in TrialKind], object)
_TRIAL = np.dtype(
    [(name, np.int64) for name in ("step", "robot", "scored_steps")]
    + [(name, float) for name in ("score", "sigma", "champion_fitness")]
)
_BIRTH = np.dtype([(name, np.int64) for name in ("id", "step", "robot", "parent", "other_parent")])


class Series(NamedTuple):
    """Values over time, each for the stretch that ends at its step. NaN stands for none."""

    steps: NDArray[np.float64]
    values: NDArray[np.float64]


class HallMember(NamedTuple):
    """A member of the hall of fame, with its fitness from each fresh start."""

    rank: int
    champion: int
    robot: int
    stored_fitness: float
    validated_fitness: float
    starts: list[float]


class OnlineHistory:
    """A commit is any of the writing methods and `Store.set_results`, in one transaction."""

    TABLES = (
        *("evaluations", "champions", "births", "performance", "series"),
        *("hall_of_fame", "validations"),
    )

    def __init__(self, store: Store) -> None:
        self.store, self._database = store, store.database

    def add_trials(self, history: History, champions: NDArray[np.int64], first_id: int) -> None:
        """Add evaluations, with their robots' `champions`; and new champions, from `first_id`."""
        ended, crowned, put = history.evaluations, history.champions, self._database.put
        names = "scored_steps", "score", "accepted", "sigma", "champion_fitness"
        results = _KIND_NAMES[ended["kind"]], *(ended[name] for name in names)
        put("evaluations", _rows(ended["step"], ended["robot"], *results, champions))
        ids = first_id + np.arange(len(crowned))
        put("champions", _rows(ids, crowned["step"], crowned["robot"], crowned["fitness"]))
        genes = map(np.ndarray.tobytes, crowned["genome"].astype(_GENE))
        put("genes", list(zip(ids.tolist(), genes, strict=True)))

    def add_births(self, births: Records) -> None:
        """Take records of `id` (from 1), `step`, `robot`, `parent` and `other_parent` (or 0)."""
        parents = (births[name] for name in ("parent", "other_parent"))
        known = (np.where(ids > 0, ids, np.array(None)) for ids in parents)
        self._database.put("births", _rows(births["id"], births["step"], births["robot"], *known))

    def add_performance(self, by_trial: NDArray[np.float64], end: int, length: int) -> None:
        """Add the means of spans of `length` steps, of which the last closes at step `end`."""
        steps = end - length * np.arange(len(by_trial))[::-1]
        known = np.isfinite(by_trial)
        self._database.put("performance", _rows(steps[known], by_trial[known]))

    def add_series(self, steps: ArrayLike, series: Mapping[str, ArrayLike]) -> None:
        """Add to each named series a value for each of the steps."""
        for name, values in series.items():
            pairs = _rows(np.asarray(steps), np.asarray(values, float))
            self._database.put("series", [(name, *pair) for pair in pairs])

    def replace_hall_of_fame(
        self, members: Records, robots: Sequence[Any], scores: Sequence[Score]
    ) -> None:
        for table in ("hall_of_fame", "validations", "genomes"):
            self._database.rows(f"DELETE FROM {table}")
        ranks, ids = 1 + np.arange(len(members)), members["id"]
        fitnesses = members["fitness"], np.array([score.merit for score in scores])
        self._database.put("hall_of_fame", _rows(ranks, ids, members["robot"], *fitnesses))
        for number, score in zip(ids.tolist(), scores, strict=True):
            trials = enumerate(score.trials)
            self._database.put("validations", [(number, n, trial.fitness) for n, trial in trials])
        self.store.add_robots(zip(ids.tolist(), robots, strict=True))

    def add_state(self, step: int, state: State, keyframe_steps: int, lasting: int = 0) -> None:
        """Add the checkpoint. Of earlier ones, only those at multiples of `keyframe_steps` stay.

        So does the one at step `lasting`.
        """
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **state)
        query = "DELETE FROM states WHERE step % ? AND step != ?"
        self._database.rows(query, keyframe_steps, lasting)
        self._database.put("states", [(step, content.getvalue())])

    def state(self, latest_step: float = np.inf) -> State | None:
        """The last state kept at or before a step."""
        query = "SELECT state FROM states WHERE step <= ? ORDER BY step DESC LIMIT 1"
        if (content := self._database.value(query, latest_step)) is None:
            return None
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                return dict(arrays)
        except (zipfile.BadZipFile, EOFError, TypeError, ValueError):
            raise self._database.damaged("its checkpoint is unreadable") from None

    def genes(self, champion: int) -> Floats | None:
        content = self._database.value("SELECT genes FROM genes WHERE id = ?", champion)
        return None if content is None else np.frombuffer(content, _GENE)

    def trials(self) -> Iterator[Records]:
        """All the trials in order, in pieces, with the numeric columns of `evaluations`."""
        for rows in self._database.chunks("evaluations", ", ".join(_TRIAL.names or ())):
            yield np.array(rows, _TRIAL)

    def births(self) -> Iterator[Records]:
        """All the births in order, in pieces, as `add_births` took them."""
        columns = "id, step, robot, coalesce(parent, 0), coalesce(other_parent, 0)"
        for rows in self._database.chunks("births", columns):
            yield np.array(rows, _BIRTH)

    def performance(self) -> Series:
        return Series(*self._database.pairs("SELECT * FROM performance ORDER BY step"))

    def series(self) -> dict[str, Series]:
        query = "SELECT step, value FROM series WHERE name = ? ORDER BY step"
        names = self._database.rows("SELECT DISTINCT name FROM series")
        return {name: Series(*self._database.pairs(query, name)) for (name,) in names}

    def hall_of_fame(self) -> list[HallMember]:
        """The members, by rank."""
        query = "SELECT fitness FROM validations WHERE champion = ? ORDER BY start"
        with self.store.transaction():
            return [
                HallMember._make([*row, [score for (score,) in self._database.rows(query, row[1])]])
                for row in self._database.rows("SELECT * FROM hall_of_fame ORDER BY rank")
            ]

    def table(self, name: str) -> Table:
        """One of `TABLES`."""
        if name != "series":
            return self._database.table(name)
        values: dict[str, dict[int, float]] = {}
        for series, step, value in self._database.rows("SELECT * FROM series"):
            values.setdefault(series, {})[step] = value
        steps = sorted({step for own in values.values() for step in own})
        return {"step": steps} | {key: list(map(own.get, steps)) for key, own in values.items()}


def _rows(*columns: NDArray[Any]) -> list[tuple[Any, ...]]:
    # SQLite's driver takes a slow path for anything but plain numbers, even for bool.
    plain = (column.astype(np.int8) if column.dtype == bool else column for column in columns)
    return list(zip(*(column.tolist() for column in plain), strict=True))
