"""A study: many ordinary runs, in folders within its own."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from evobot.files import File
from evobot.runs import lifecycle
from evobot.runs.draft import BUDGETS, Draft
from evobot.runs.experiment import Experiment
from evobot.runs.folder import MEMBERS, STORE, sole_writer
from evobot.runs.genomes import write_champion
from evobot.runs.progress import Listener, Progress
from evobot.runs.store import Store
from evobot.runs.study_settings import StudySettings
from evobot.runs.work import Loop

_RESULTS = ("best_fitness", "evaluations", "mean_performance", "final_performance")
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Member:
    """One run of a study. Conditions are numbered from 1, and `values` are its grid's."""

    condition: int
    values: dict[str, Any]
    experiment: Experiment

    @property
    def name(self) -> str:
        return f"condition{self.condition}-seed{self.experiment.seed}"


def members_of(draft: Draft, study: StudySettings, seed: int) -> list[Member]:
    """Replicate by replicate, so that a study stopped early is still balanced."""
    single = draft.changed({"study": None})

    def condition(values: dict[str, Any]) -> Experiment:
        return single.changed(values, lambda key: draft.locate(("study", "grid", *key))).check()

    checked = [(values, condition(values)) for values in study.conditions]
    return [
        Member(number, values, experiment.model_copy(update={"seed": (seed + replicate) % 2**63}))
        for replicate in range(study.replicates)
        for number, (values, experiment) in enumerate(checked, start=1)
    ]


class _AbandonedError(Exception):
    """Unwinds a run whose study has stopped."""


class StudyLoop:
    """Has several runs going at once, and adds a row to the table `runs` as each one ends."""

    def __init__(
        self,
        members: list[Member],
        loop_for: Callable[[Experiment], AbstractContextManager[Loop]],
        lanes: int,
    ) -> None:
        self._members, self._loop_for, self._lanes = members, loop_for, lanes
        self._progress: dict[str, Progress] = {}
        self._stopped = threading.Event()

    @property
    def tables(self) -> str:
        # The keys have all been checked as settings, so they need no escaping.
        grid = "".join(f'"{key}", ' for key in self._members[0].values)
        columns = f"condition INTEGER, seed INTEGER, {grid}{', '.join(_RESULTS)}, folder TEXT"
        return f"CREATE TABLE runs ({columns}, PRIMARY KEY (condition, seed)) WITHOUT ROWID;"

    def run(self, store: Store, listener: Listener) -> None:
        store.set_fact("members", [member.name for member in self._members])
        pool = ThreadPoolExecutor(self._lanes, thread_name_prefix="evobot-study")
        queue, running = self._members[::-1], dict[Future[None], Member]()
        try:
            while queue or running:
                while queue and len(running) < self._lanes:
                    member = queue.pop()
                    running[pool.submit(self._complete, member, store.folder)] = member
                for future in wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                    future.result()
                    self._record(running.pop(future), store)
                listener(self._overall(store))
        finally:
            self._stopped.set()
            pool.shutdown(wait=False)
            wait(running, timeout=2)  # Long enough for most to let go of their folders.

    def _complete(self, member: Member, study: Path) -> None:
        def listen(progress: Progress) -> None:
            if self._stopped.is_set():
                raise _AbandonedError
            self._progress[member.name] = progress

        folder = study / MEMBERS / member.name
        with sole_writer(folder), self._loop_for(member.experiment) as loop:
            is_new = not os.path.exists(folder / STORE)
            if is_new:
                lifecycle.create(folder, member.experiment, loop, (), overwrite=False)
            with Store(folder) as store:
                if not is_new:
                    _extend(store, member.experiment)
                if not store.fact("finished"):
                    lifecycle.carry_on(store, loop, listen)

    def _record(self, member: Member, study: Store) -> None:
        folder = f"{MEMBERS}/{member.name}"
        with Store(study.folder / folder) as store:
            summary, champion = store.fact("summary"), store.fact("champion")
            genome = store.value("SELECT genome FROM genomes WHERE id = ?", champion["id"])
        identity = member.condition, member.experiment.seed
        row = (*identity, *map(_cell, member.values.values()), *map(summary.get, _RESULTS), folder)
        with study.transaction():
            study.rows("DELETE FROM runs WHERE condition = ? AND seed = ?", *identity)
            study.insert("runs", [row])
            is_best = _summarise(study) == folder
            if is_best:
                study.rows("REPLACE INTO genomes VALUES (1, ?)", genome)
                study.set_fact("champion", champion | {"id": 1, "run": folder})
        if is_best:
            write_champion(study)
        best, evaluations = summary["best_fitness"], summary["evaluations"]
        self._progress[member.name] = Progress(folder, 1.0, evaluations, best, 0)

    def _overall(self, store: Store) -> Progress:
        parts = list(self._progress.values())
        fitnesses = [part.best_fitness for part in parts if part.best_fitness is not None]
        fraction = sum(part.fraction for part in parts) / len(self._members)
        evaluations = sum(part.evaluations for part in parts)
        finished = sum(part.fraction == 1 for part in parts)
        return Progress(
            str(store.folder), fraction, evaluations, max(fitnesses, default=None), finished
        )


def _extend(store: Store, wanted: Experiment) -> None:
    """Take only the budgets from the study, whose other settings may have new defaults by now."""
    budgets = {f"evolution.{name}": getattr(wanted.evolution, name, None) for name in BUDGETS}
    changes = {key: value for key, value in budgets.items() if value is not None}
    lifecycle.prepare_to_resume(store, store.draft().changed(changes).check())


def _summarise(study: Store) -> str:
    """Bring the summary up to date; return the best run's folder."""
    query = (
        "SELECT COUNT(*), MAX(best_fitness), SUM(evaluations),"
        " AVG(mean_performance), AVG(final_performance) FROM runs"
    )
    totals = zip(("runs", *_RESULTS), study.rows(query)[0], strict=True)
    study.set_fact("summary", {name: value for name, value in totals if value is not None})
    return str(study.value("SELECT folder FROM runs ORDER BY best_fitness DESC, condition, seed"))


def _cell(value: Any) -> Any:
    if isinstance(value, File):
        return PurePath(value.name).name
    return json.dumps(value, default=_cell) if isinstance(value, list | dict) else value
