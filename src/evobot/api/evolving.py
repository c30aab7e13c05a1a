"""Starting a run."""

import contextlib
import functools
import os
from contextlib import AbstractContextManager
from pathlib import Path

from evobot.api.experiments import Changes, Source, draft_of
from evobot.api.robots import read_robot
from evobot.errors import EvobotError
from evobot.runs import folder as folders
from evobot.runs.draft import Draft
from evobot.runs.experiment import Experiment
from evobot.runs.plans import Loop, loop_for
from evobot.runs.progress import Listener
from evobot.runs.run import Run
from evobot.runs.scoring import Backend, Scorer, threads, worker_count
from evobot.runs.store import Store
from evobot.tasks.task import Task


def evolve(
    experiment: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    changes: Changes | None = None,
    task: type[Task] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Listener | None = None,
) -> Run:
    """Run an experiment to its end, committing each generation.

    Args:
        experiment: A TOML file, a RoboGen evolver configuration, an example's name, the tables
            of a TOML file as a dictionary, or an `Experiment`.
        out: The run's folder; by default a new one under `runs/`.
        seed: In place of the experiment's.
        changes: Settings to change, such as `{"evolution.mu": 10}`.
        task: A subclass of `Task`, in place of the experiment's.
        workers: Threads; by default one for each core. The result does not depend on it.
        overwrite: Whether to replace a run that is in `out`.
        progress: Called with a `Progress` as the run goes.

    Raises:
        EvobotError: For bad input, before anything is written.
    """
    backend = functools.partial(threads, workers=worker_count(workers))
    draft = draft_of(experiment, changes, seed, task)
    return start(draft, None if out is None else Path(out), overwrite, task, backend, progress)


def start(
    draft: Draft,
    out: Path | None,
    overwrite: bool,
    task: type[Task] | None,
    backend: Backend,
    progress: Listener | None,
) -> Run:
    experiment = draft.check()
    if experiment.evolution is None:
        problem = (
            "this describes a world, but no evolution; name an experiment, or an evolver's file"
        )
        raise EvobotError(problem, draft.sources[0].name if draft.sources else None)
    if out:
        folders.refuse_if_taken(out, overwrite)
    with _loop(experiment, task, backend) as loop:
        folder = out or folders.unused_folder(Path("runs", f"{draft.name}-seed{experiment.seed}"))
        with folders.sole_writer(folder):
            _make_room(folder, overwrite)
            Store.create(folder, experiment, draft.sources, loop.tables)
            with Store(folder) as store:
                store.write_copies()
                loop.run(store, progress or (lambda _: None))
    return Run(folder)


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Open a run to read it. That is safe while it is still being written."""
    return Run(folder)


def _loop(
    experiment: Experiment, task: type[Task] | None, backend: Backend
) -> AbstractContextManager[Loop]:
    robot = experiment.robot
    ancestor = read_robot(robot.file, robot.planar) if robot.file else None
    return loop_for(Scorer(experiment, task), ancestor, backend)


def _make_room(folder: Path, overwrite: bool) -> None:
    folders.refuse_if_taken(folder, overwrite)  # Again, now that nobody else can be writing.
    if (folder / folders.STORE).exists():
        inputs = []
        with contextlib.suppress(EvobotError), Store(folder) as old:  # It may be damaged.
            inputs = list(old.files())
        folders.clear(folder, inputs)
