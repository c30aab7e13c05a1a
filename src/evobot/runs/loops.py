"""From an experiment to the loop that carries it out. Whatever can be refused is refused here."""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evobot.algorithms.offline.registry import make_algorithm
from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.errors import EvobotError, warn
from evobot.executors.executor import Executor, Workers
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.mapping import lacks_repertoire, mapping_experiment
from evobot.experiment.schema import scheme_of
from evobot.files import REPERTOIRE, STORE, File, path_within
from evobot.runs import lifecycle
from evobot.runs.audit import audit_of
from evobot.runs.folder import MAPPING, sole_writer
from evobot.runs.lifecycle import Loop
from evobot.runs.offline_loop import OfflineLoop
from evobot.runs.online_loop import OnlineLoop, check_life, driver_of
from evobot.runs.progress import Listener, Progress
from evobot.runs.store import Store, Summary, versions_for

SECONDS_PER_LEG = 60.0
"""A run that is sent away comes home this often, which bounds what a lost worker costs."""

_MAPPING_SHARE = 0.95
"""Of the progress of a run that makes its own repertoire."""


@contextlib.contextmanager
def loop_for(evaluator: Evaluator, executor: Executor, whole: bool = False) -> Iterator[Loop]:
    """The loop of one run. If `whole`, an executor that can takes the run, not its batches.

    An on-line run is one life, which cannot be divided, so it always goes whole.
    """
    experiment = evaluator.experiment
    if lacks_repertoire(experiment):
        check_life(evaluator, evaluator.ancestor()[0])
        mapper = Evaluator(mapping_experiment(evaluator))
        with executor.workers_for(evaluator):  # Servers must refuse now, and not after the map.
            pass
        yield _MappingFirstLoop(evaluator, mapper, executor, whole)
        return
    if executor.is_remote and (whole or scheme_of(experiment)):
        if experiment.board and not experiment.board.is_emulated:
            problem = "a cluster's workers cannot reach the board; leave this out"
            raise EvobotError(problem, "`cluster=`")
        with loop_for(evaluator, Executor()), executor.workers_for(evaluator) as workers:
            yield _RemoteLoop(workers)
        return
    if (settings := experiment.evolution) is None:
        raise EvobotError("there is no evolution to run; add an [evolution] table")
    unit = evaluator.fitness().task.unit
    versions_for(experiment)  # An engine that is an extra may not be installed.
    if not isinstance(settings, OfflineEvolution):
        # The executor has nothing to do, but servers must refuse.
        with executor.workers_for(evaluator), driver_of(evaluator) as driver:
            yield _SummedUpLoop(OnlineLoop(evaluator, driver), unit)
        return
    algorithm = make_algorithm(settings, evaluator.encoding, experiment.seed)
    with executor.workers_for(evaluator) as workers:
        yield _SummedUpLoop(OfflineLoop(algorithm, workers), unit, workers)


@dataclass(frozen=True)
class _SummedUpLoop:
    """Ends by adding to the run's summary.

    Attributes:
        loop: The run itself.
        unit: That of the fitness, which a report could not ask a user's task for.
        auditors: Those that audit the champion, if it is to be audited.
    """

    loop: Loop
    unit: str
    auditors: Workers | None = None

    def run(self, store: Store, listener: Listener) -> None:
        self.loop.run(store, listener)
        additions = _champions_audit(store, self.auditors) if self.auditors else {}
        if self.unit:
            additions["unit"] = str(self.unit)
        if additions:
            store.extend_summary(additions)


def _champions_audit(store: Store, workers: Workers) -> Summary:
    if (store.summary() or {}).get("best_fitness") is None:
        return {}
    champion = store.require_champion()
    try:
        audit = audit_of(workers, store.robot(champion.id), champion.seed)
    except EvobotError as error:
        warn(f"the run is complete, but its champion could not be audited: {error}")
        return {}
    return {f"audit_{name}": audit[name] for name in ("median", "worst", "kept", "flags")}


@dataclass(frozen=True)
class _MappingFirstLoop:
    """Makes a repertoire, by an ordinary run in a folder within its own, and then lives."""

    evaluator: Evaluator
    mapper: Evaluator
    executor: Executor
    whole: bool

    def run(self, store: Store, listener: Listener) -> None:
        mapped = 0

        def while_mapping(now: Progress) -> None:
            nonlocal mapped
            mapped = now.evaluations
            listener(Progress(str(store.folder), _MAPPING_SHARE * now.fraction, mapped, None, 0))

        def while_living(now: Progress) -> None:
            fraction = 1 - (1 - _MAPPING_SHARE) * (1 - now.fraction)
            listener(replace(now, fraction=fraction, evaluations=mapped + now.evaluations))

        if not store.has_made_repertoire():
            file = self._mapped(
                path_within(store.folder, f"{MAPPING}/{STORE}").parent, while_mapping
            )
            changes = {"evolution.repertoire": file, "evolution.repertoire_evaluations": None}
            store.adopt_repertoire(store.draft().changed(changes).check())
        evolution = store.draft().check().evolution
        experiment = self.evaluator.experiment.model_copy(update={"evolution": evolution})
        with loop_for(replace(self.evaluator, experiment=experiment), self.executor) as loop:
            loop.run(store, while_living)

    def _mapped(self, folder: Path, listener: Listener) -> File:
        experiment = self.mapper.experiment
        with sole_writer(folder), loop_for(self.mapper, self.executor, self.whole) as loop:
            if not os.path.exists(folder / STORE):
                lifecycle.create(folder, experiment, (), overwrite=False)
            with Store(folder) as store:
                lifecycle.prepare_to_resume(store, experiment)
                lifecycle.complete(store, loop, listener)
        if not os.path.exists(folder / REPERTOIRE):
            problem = "every gait failed its trial, so there is no repertoire; see its report"
            raise EvobotError(problem, str(folder))
        return File.read(folder / REPERTOIRE)


@dataclass(frozen=True)
class _RemoteLoop:
    """Has a worker take a copy of the store on, a leg at a time."""

    workers: Workers

    def run(self, store: Store, listener: Listener) -> None:
        fraction = 0.0
        listener(Progress(str(store.folder), 0.0, 0, None, 0))
        while fraction < 1:
            leg = store.content(), SECONDS_PER_LEG
            [(content, progress)] = self.workers.start(_run_leg, [leg])
            store.replace_content(content)
            listener(replace(progress, run=str(store.folder)))
            fraction = progress.fraction


class _LegOverError(Exception):
    pass


def _run_leg(evaluator: Evaluator, content: bytes, seconds: float) -> tuple[bytes, Progress]:
    """Take a copy of a store on to its first commit after so many seconds, or to its end."""
    deadline, reports = time.monotonic() + seconds, list[Progress]()

    def listen(progress: Progress) -> None:
        has_committed = bool(reports) and progress.commits > reports[0].commits
        reports[:] = [progress]
        is_ending = progress.fraction == 1  # No later leg would audit the champion.
        if has_committed and not is_ending and time.monotonic() > deadline:
            raise _LegOverError

    with tempfile.TemporaryDirectory(prefix="evobot-") as folder:
        Path(folder, STORE).write_bytes(content)
        with Store(Path(folder)) as store, loop_for(evaluator, Executor()) as loop:
            with contextlib.suppress(_LegOverError):
                loop.run(store, listen)
            return store.content(), reports[0]
