"""The history of a study: a row of results for each of its runs that has finished."""

import contextlib
import itertools
import json
from typing import Any

from evobot.errors import EvobotError
from evobot.experiment.data import flattened
from evobot.experiment.study import conditions_of
from evobot.runs.database import Table
from evobot.runs.folder import INPUTS, member_name
from evobot.runs.scoring_history import NEW_PHYSICS, ScoringHistory
from evobot.runs.store import Store, Summary

_POOLED = {
    "runs": "count(*)",
    "best_fitness": "max(best_fitness)",
    "evaluations": "sum(evaluations)",
    "mean_performance": "avg(mean_performance)",
    "final_performance": "avg(final_performance)",
}
_RESULTS = (*list(_POOLED)[1:], "audit_median", "audit_worst")


class StudyHistory:
    """A study's champion is its best run's, and its summary pools them all."""

    TABLES = ("runs",)

    def __init__(self, store: Store) -> None:
        self.store, self._database = store, store.database

    def commit(self, condition: int, seed: int) -> Summary:
        """Take in the results of a run that has finished, and return them."""
        folder = member_name(condition, seed)
        with Store(self.store.folder / folder) as member:
            results = member.summary() or {}
        row = *map(results.get, _RESULTS), folder, json.dumps(results.get("failures", {}))
        with self.store.transaction():
            self._database.put("runs", [(condition, seed, *row)])
            self._pool()
        self.store.write_champion()
        return results

    def forget_old_physics(self) -> None:
        """Drop the results of the runs that must be scored afresh, until they have been."""
        changes = {}
        for row in self._database.rows("SELECT condition, seed FROM runs"):
            folder = member_name(*row)
            with contextlib.suppress(EvobotError), Store(self.store.folder / folder) as member:
                if change := ScoringHistory(member).physics_change():
                    changes[folder] = change
        with self.store.transaction():
            for folder in changes:
                self._database.rows("DELETE FROM runs WHERE folder = ?", folder)
            for change in dict.fromkeys(changes.values()):
                self.store.add_event(NEW_PHYSICS, change)
                self.store.set_finished(False)

    def _pool(self) -> None:
        [totals] = self._database.rows(f"SELECT {', '.join(_POOLED.values())} FROM runs")
        pooled = {name: n for name, n in zip(_POOLED, totals, strict=True) if n is not None}
        # A run whose robots all failed has no best fitness, and so comes last.
        query = "SELECT condition, seed FROM runs ORDER BY best_fitness DESC, 1, 2 LIMIT 1"
        best = member_name(*self._database.rows(query)[0])
        with Store(self.store.folder / best) as member, member.transaction():
            champion, own = member.require_champion(), member.summary() or {}
            if member.has_robot(champion.id):
                self.store.add_robots([(1, member.robot(champion.id))])
        query = "SELECT key, sum(value) FROM runs, json_each(failures) GROUP BY key"
        failures = dict(self._database.rows(query))
        summary = {"runs": None, "best_fitness": None} | pooled | {"failures": failures}
        summary |= {key: value for key, value in own.items() if key.startswith("audit_")}
        self.store.set_results(summary, {}, champion._replace(id=1, run=best))

    def table(self, name: str) -> Table:
        """One of `TABLES`. Each run has its condition's values and label, after its seed."""
        runs, grid = self._database.table(name), self.store.settings()["study"].get("grid", {})
        conditions = conditions_of({key: _column(values) for key, values in grid.items()})
        values = {key: [conditions[n - 1][key] for n in runs["condition"]] for key in grid}
        del runs["failures"]  # Each run's own summary has them.
        labels = self.labels()
        values["label"] = [labels[n - 1] for n in runs["condition"]]
        return {"condition": [], "seed": []} | values | runs

    def labels(self) -> list[str]:
        """For each condition, what sets it apart: its names, or its settings as they were typed."""
        study = self.store.settings()["study"]
        grid, names = study.get("grid", {}), study.get("names", {})
        varied = [key for key in grid if len(grid[key]) > 1 or key in names] or list(grid)
        axes = [names.get(key) or _described(key, grid[key]) for key in varied]
        return [", ".join(words) or "All runs" for words in itertools.product(*axes)]


def _described(key: str, values: list[Any]) -> list[str]:
    """Words for each value of an axis. A table shows only the settings that set it apart."""
    if not all(isinstance(value, dict) for value in values):
        return [f"{key} = {_as_typed(value)}" for value in values]
    tables = [[f"{name} = {_as_typed(value)}" for name, value in flattened(one)] for one in values]
    shared = set(tables[0]).intersection(*tables) if len(tables) > 1 else set()
    own = ([setting for setting in table if setting not in shared] for table in tables)
    return [", ".join(settings) or f"{key} = default" for settings in own]


def _as_typed(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_typed(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_typed, value))}]"
    return value.removeprefix(f"{INPUTS}/") if isinstance(value, str) else json.dumps(value)


def _column(values: list[Any]) -> list[Any]:
    """One axis as stored, as values of one type, which is what a data frame needs."""
    kinds = set(map(type, values))
    if kinds == {str}:
        return [value.removeprefix(f"{INPUTS}/") for value in values]
    if kinds == {int, float}:
        return list(map(float, values))
    if kinds in ({int}, {bool}):
        return list(map(int, values))
    return values if kinds == {float} else list(map(json.dumps, values))
