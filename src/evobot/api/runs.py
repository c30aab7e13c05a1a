"""Starting, resuming and opening runs."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from evobot.api.experiments import Changes, ExperimentLike, draft_of
from evobot.arguments import check_flags, check_path, check_type
from evobot.errors import EvobotError, located
from evobot.executors.cores import cores
from evobot.executors.executor import Executor
from evobot.executors.servers.addresses import parse_addresses
from evobot.executors.servers.client import ServerExecutor
from evobot.experiment.data import users_code
from evobot.experiment.draft import Draft
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import Experiment
from evobot.files import unused_folder
from evobot.plugins import stored_name
from evobot.runs import folder as folders
from evobot.runs import lifecycle
from evobot.runs.loops import loop_for
from evobot.runs.progress import Listener
from evobot.runs.run import Run
from evobot.runs.store import Store
from evobot.runs.study import StudyLoop
from evobot.tasks.registry import PythonTask, name_of


def evolve(
    experiment: ExperimentLike,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int | None = None,
    changes: Changes | None = None,
    task: PythonTask | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    servers: Sequence[str] = (),
    progress: Listener | None = None,
    trust: bool = False,
) -> Run:
    """Run an experiment, or a whole study, to its end, committing as it goes.

    Args:
        experiment: A TOML file, a RoboGen evolver configuration, an example's name, the tables
            of a TOML file as a dictionary, or an `Experiment`.
        out: The run's folder; by default a new one under `runs/`.
        overwrite: Whether to replace a run that is in `out`.
        seed: In place of the experiment's.
        changes: Settings to change, such as `{"evolution.mu": 10}`. Here or in a dictionary,
            `robot.file` may be a robot itself, which the run then stores.
        task: In place of the experiment's: a subclass or an instance of `Task` or `Reward`, or a
            function that stands for its one method. The run keeps its name and a fingerprint.
        workers: How many cores to use; by default all. The result does not depend on it.
        cluster: The address of a Dask scheduler, to work there instead.
        servers: The `host:port` of each connection to an evobot or RoboGen server, likewise.
        progress: Called often with the `fraction` done, `evaluations` and `best_fitness`, as the
            attributes of one object.
        trust: Whether to run Python that is stored in a run, and that you have not run before.

    Returns:
        The finished run.

    Raises:
        EvobotError: For bad input, before anything is written; or when the run cannot go on.
    """
    check_path("out", out, is_optional=True)
    check_flags(overwrite=overwrite)
    _check_listener(progress)
    draft = _with_fingerprint(draft_of(experiment, changes, seed, task, trust), task)
    folder = None if out is None else Path(out)
    return start(draft, folder, overwrite, task, executor_for(workers, cluster, servers), progress)


def resume(
    run: str | os.PathLike[str],
    *,
    changes: Changes | None = None,
    task: PythonTask | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    servers: Sequence[str] = (),
    progress: Listener | None = None,
    trust: bool = False,
) -> Run:
    """Go on with a run or study from its last commit, exactly as if it had never stopped.

    Args:
        run: Its folder, or a `Run`.
        changes: A larger budget, such as `{"evolution.generations": 200}`, or a mended task,
            encoding or optimiser. Give here again any such class that was given from Python.
        task: The task again, if it was given from Python.
        workers: How many cores to use; by default all.
        cluster: The address of a Dask scheduler, to work there instead.
        servers: The `host:port` of each connection to a server, likewise.
        progress: As for `evolve`.
        trust: Whether to run Python that is stored in the run, and that you have not run before.

    Returns:
        The finished run.

    Raises:
        EvobotError: If the run cannot be read or is being written, if a change is not allowed, or
            when the run cannot go on.
    """
    check_path("run", run)
    _check_listener(progress)
    folder = Run(run).folder
    with folders.sole_writer(folder), Store(folder) as store:
        draft = _with_fingerprint(draft_of(folder, changes, None, task, trust), task)
        experiment = draft.check()
        lifecycle.warn_before_resuming(store, experiment, is_changed=bool(changes))
        with (
            _lines_of(draft),
            executor_for(workers, cluster, servers) as executor,
            _loop(draft, experiment, task, executor) as loop,
        ):
            lifecycle.prepare_to_resume(store, experiment)
            _complete(store, loop, experiment, progress)
    return Run(folder)


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Open a run or study to read it. That is safe while it is still being written.

    Args:
        folder: The run's own, which holds `run.sqlite`.

    Raises:
        EvobotError: If there is no run there, or it is damaged.
    """
    return Run(folder)


def _with_fingerprint(draft: Draft, task: PythonTask | None) -> Draft:
    """So that a report, and a later `resume`, can tell it from another task of the same name."""
    return draft if task is None else draft.changed({"task": stored_name(name_of(task), task)})


def _check_listener(progress: object) -> None:
    check_type("progress", progress, Callable | None, "a function of one argument, such as print")


def start(
    draft: Draft,
    out: Path | None,
    overwrite: bool,
    task: PythonTask | None,
    where: AbstractContextManager[Executor],
    progress: Listener | None,
) -> Run:
    experiment = draft.check()
    if experiment.evolution is None:
        problem = "this has a world, but no evolution; name an experiment, or an evolver's file"
        raise EvobotError(problem, draft.sources[0].name if draft.sources else None)
    if out:
        lifecycle.refuse_if_taken(out, experiment, overwrite)
    with _lines_of(draft), where as executor, _loop(draft, experiment, task, executor) as loop:
        folder = out or unused_folder(Path("runs", f"{draft.name}-seed{experiment.seed}"))
        with folders.sole_writer(folder):
            lifecycle.create(folder, experiment, draft.sources, overwrite)
            with Store(folder) as store:
                _complete(store, loop, experiment, progress)
    return Run(folder)


def executor_for(
    workers: int | None, cluster: str | None = None, servers: Sequence[str] = ()
) -> AbstractContextManager[Executor]:
    check_type("cluster", cluster, str | None, "the address of a Dask scheduler, as a string")
    for server in servers if isinstance(servers, list | tuple) else [servers]:
        check_type("servers", server, str | None, 'a list of addresses, each as "host:port"')
    if (workers is not None) + (cluster is not None) + bool(servers) > 1:
        raise EvobotError("`workers=`, `cluster=` and `servers=` each say where to work; give one")
    if cluster is not None:
        from evobot.executors import cluster as dask

        return dask.cluster(cluster)
    if servers:
        with located("`servers=`"):
            addresses = parse_addresses(servers if isinstance(servers, str) else ",".join(servers))
        return contextlib.nullcontext(ServerExecutor(addresses))
    return cores(workers)


@contextlib.contextmanager
def _lines_of(draft: Draft) -> Iterator[None]:
    """Some settings prove wrong only once robots are tried. Say where they were written."""
    try:
        yield
    except EvobotError as error:
        if error.place and error.place.startswith("evolution.") and " " not in error.place:
            error.place = draft.locate(tuple(error.place.split(".")))
        raise


def _loop(
    draft: Draft, experiment: Experiment, task: PythonTask | None, executor: Executor
) -> AbstractContextManager[lifecycle.Loop]:
    evaluator = Evaluator(experiment, task)
    if experiment.study:
        return contextlib.nullcontext(StudyLoop(draft, evaluator, executor))
    return loop_for(evaluator, executor)


def _complete(
    store: Store, loop: lifecycle.Loop, experiment: Experiment, progress: Listener | None
) -> None:
    try:
        lifecycle.complete(store, loop, progress or (lambda _: None))
    except EvobotError as error:
        for key, file in users_code(experiment).items():
            if (error.place or "").startswith(file.name):
                error.to_mend = key, file.name
        raise
