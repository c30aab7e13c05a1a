"""A study: many ordinary runs, in folders within its own."""

import itertools
import os
import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evobot.errors import EvobotError
from evobot.executors.cores import CoreExecutor
from evobot.executors.executor import Executor
from evobot.experiment.data import code_of
from evobot.experiment.draft import BUDGETS, Draft
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.mapping import lacks_repertoire
from evobot.experiment.schema import Experiment, scheme_of
from evobot.experiment.study import Grid, StudySettings
from evobot.files import STORE, path_within
from evobot.runs import lifecycle
from evobot.runs.folder import member_name, sole_writer
from evobot.runs.loops import loop_for
from evobot.runs.progress import Listener, Progress
from evobot.runs.store import Store
from evobot.runs.study_history import StudyHistory

_SECONDS_BETWEEN_REPORTS = 0.2

_abandoned: set[Future[None]] = set()
"""The runs of a stopped study that have yet to finish a batch, and so still hold their folders."""
_SECONDS_FOR_ABANDONED = 30
"""The next study waits so long for them. After that, it is refused if it needs those folders."""


@dataclass(frozen=True)
class StudyRun:
    """One run of a study. Conditions are numbered from 1, and `values` are its grid's."""

    condition: int
    values: dict[str, Any]
    experiment: Experiment

    @property
    def name(self) -> str:
        return member_name(self.condition, self.experiment.seed)


def members_of(draft: Draft, study: StudySettings, seed: int) -> list[StudyRun]:
    """Replicate by replicate, so that a study stopped early is still balanced."""
    single = draft.changed({"study": None})
    budgets = {b: single.data["evolution"][b] for b in BUDGETS if b in single.data["evolution"]}
    _refuse_overridden(draft.changes, study.grid)

    def condition(values: dict[str, Any]) -> Draft:
        changes = dict(sorted(values.items()))  # A table goes before the keys within it.
        has_own = any(f"evolution.{budget}" in changes for budget in BUDGETS)
        if "evolution" in changes and not has_own and not _has_budget(changes["evolution"]):
            changes["evolution"] = budgets | changes["evolution"]
        return single.changed(changes, lambda key: draft.locate(("study", "grid", *key)))

    experiments = single.check_conditions(list(map(condition, study.conditions)))
    checked = list(zip(study.conditions, experiments, strict=True))
    return [
        StudyRun(number, values, experiment.model_copy(update={"seed": own_seed}))
        for own_seed in study.seeds(seed)
        for number, (values, experiment) in enumerate(checked, start=1)
    ]


def _has_budget(evolution: Any) -> bool:
    return not isinstance(evolution, dict) or any(budget in evolution for budget in BUDGETS)


def _refuse_overridden(changed: tuple[str, ...], grid: Grid) -> None:
    """A change that the grid would undo must not pass in silence."""
    budgets = {f"evolution.{budget}" for budget in BUDGETS}
    for key, (axis, values) in itertools.product(changed, grid.items()):
        if key in budgets:
            undone = axis in budgets or (axis == "evolution" and any(map(_has_budget, values)))
        else:
            undone = f"{key}.".startswith(f"{axis}.")
        if undone:
            problem = f"the study's grid sets {axis}, which would undo this; change the grid"
            raise EvobotError(problem, f"`changes=` {key}")


class _AbandonedError(Exception):
    """Unwinds a run whose study has stopped."""


class StudyLoop:
    """Has several runs going at once, and adds a row to the table `runs` as each one ends."""

    def __init__(self, draft: Draft, evaluator: Evaluator, executor: Executor) -> None:
        """Whatever is wrong with any condition is found here, before the first run."""
        study, seed = evaluator.experiment.study, evaluator.experiment.seed
        assert study is not None
        wait(_abandoned, _SECONDS_FOR_ABANDONED)
        _abandoned.clear()
        self._evaluator, self._executor = evaluator, executor
        self._members = members_of(draft, study, seed)
        for member in self._members[: len(study.conditions)]:
            with loop_for(replace(evaluator, experiment=member.experiment), Executor()):
                pass
        self._progress: dict[str, Progress] = {}
        self._stopped = threading.Event()

    def run(self, store: Store, listener: Listener) -> None:
        StudyHistory(store).forget_old_physics()
        pool = ThreadPoolExecutor(self._executor.runs_at_once, thread_name_prefix="evobot-study")
        queue, running = self._members[::-1], dict[Future[None], StudyRun]()
        try:
            listener(self._overall(store))
            while queue or running:
                while queue and len(running) < self._executor.runs_at_once:
                    member = queue.pop()
                    running[pool.submit(self._send, member, store.folder)] = member
                for future in wait(running, _SECONDS_BETWEEN_REPORTS, FIRST_COMPLETED).done:
                    future.result()
                    self._record(running.pop(future), store)
                listener(self._overall(store))
        finally:
            self._stopped.set()
            pool.shutdown(wait=False)
            _abandoned.update(wait(running, timeout=2).not_done)

    def _send(self, member: StudyRun, study: Path) -> None:
        def listen(progress: Progress) -> None:
            if self._stopped.is_set():
                raise _AbandonedError
            self._progress[member.name] = progress

        folder = path_within(study, f"{member.name}/{STORE}").parent
        evaluator = replace(self._evaluator, experiment=member.experiment)
        if isinstance(self._executor, CoreExecutor) and self._goes_whole(member):
            with self._executor.workers_for(evaluator) as workers:
                workers.do_reporting(_complete_alone, (folder,), listen)
        else:
            _complete(evaluator, folder, listen, self._executor)

    def _goes_whole(self, member: StudyRun) -> bool:
        """A run on a core of its own never waits. But the last few would leave cores idle."""
        spare = len(self._members) % self._executor.runs_at_once
        is_last = any(member is one for one in self._members[len(self._members) - spare :])
        experiment = member.experiment
        return not is_last or bool(scheme_of(experiment) and not lacks_repertoire(experiment))

    def _record(self, member: StudyRun, study: Store) -> None:
        summary = StudyHistory(study).commit(member.condition, member.experiment.seed)
        best, evaluations = summary["best_fitness"], summary["evaluations"]
        self._progress[member.name] = Progress(member.name, 1.0, evaluations, best, 0)

    def _overall(self, store: Store) -> Progress:
        parts = list(self._progress.values())
        fitnesses = [part.best_fitness for part in parts if part.best_fitness is not None]
        fraction = sum(part.fraction for part in parts) / len(self._members)
        evaluations = sum(part.evaluations for part in parts)
        finished = sum(part.fraction == 1 for part in parts)
        return Progress(
            str(store.folder), fraction, evaluations, max(fitnesses, default=None), finished
        )


def _complete(evaluator: Evaluator, folder: Path, listener: Listener, executor: Executor) -> None:
    """Begin one of a study's runs, or go on with it, and take it to its end."""
    experiment = evaluator.experiment
    with sole_writer(folder), loop_for(evaluator, executor, whole=True) as loop:
        is_new = not os.path.exists(folder / STORE)
        if is_new:
            lifecycle.create(folder, experiment, (), overwrite=False)
        with Store(folder) as store:
            is_stopped_beyond = _is_beyond(store, experiment) and not store.is_finished()
            if not is_new:
                _extend(store, experiment)
            if not store.is_finished():
                lifecycle.complete(store, loop, listener)
            if is_stopped_beyond:  # The study's part is done, but not the run's own budget.
                store.set_finished(False)


def _complete_alone(evaluator: Evaluator, folder: Path, listener: Listener) -> None:
    _complete(evaluator, folder, listener, Executor())


def _budgets(experiment: Experiment) -> dict[str, int]:
    budgets = {name: getattr(experiment.evolution, name, None) for name in BUDGETS}
    return {name: budget for name, budget in budgets.items() if budget is not None}


def _is_beyond(store: Store, wanted: Experiment) -> bool:
    """Whether the run has been taken further, by itself, than the study asks."""
    return any(store.spent().get(name, 0) > budget for name, budget in _budgets(wanted).items())


def _extend(store: Store, wanted: Experiment) -> None:
    """Take only the budgets and users' code from the study, whose defaults may be others by now."""
    budgets = {} if _is_beyond(store, wanted) else _budgets(wanted)
    changes: dict[str, Any] = {f"evolution.{name}": budget for name, budget in budgets.items()}
    changes |= {key: code for key, code in code_of(wanted).items() if key != "task"}
    experiment = store.draft().changed(changes).check()
    lifecycle.prepare_to_resume(store, experiment.model_copy(update={"task": wanted.task}))
