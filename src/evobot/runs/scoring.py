"""The off-line seam: genomes and seeds go in, and scores come out."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from evobot.errors import EvobotError, quoted
from evobot.files import File
from evobot.robot.robot import Robot
from evobot.runs.experiment import TASK_FROM_PYTHON, Experiment
from evobot.tasks.builtin import BUILT_IN
from evobot.tasks.evaluation import evaluate
from evobot.tasks.loading import LOADERS, Evaluation
from evobot.tasks.score import Score
from evobot.tasks.task import Task

MAX_WORKERS = 1024


class Job(NamedTuple):
    genome: Any
    seed: int


@dataclass(frozen=True)
class Scorer:
    """A pure function of a genome and a seed. It carries all it needs to any other process."""

    experiment: Experiment
    task_class: type[Task] | None = None

    def check(self) -> None:
        """Report a task that cannot be loaded, before any work."""
        self._evaluation()

    def __call__(self, genome: Robot, seed: int) -> Score:
        return self._evaluation()(self.experiment.world, genome, seed)

    def _evaluation(self) -> Evaluation:
        task = self.experiment.task
        if isinstance(task, File):
            return LOADERS[task.suffix](task)
        if not task.startswith(TASK_FROM_PYTHON):
            return functools.partial(evaluate, BUILT_IN[task])
        if self.task_class is None:
            name = task.removeprefix(TASK_FROM_PYTHON)
            raise EvobotError(f"the task {name} was given from Python; pass it again as task=")
        return functools.partial(evaluate, self.task_class)


Evaluator = Callable[[Sequence[Job]], Iterator[Score]]
"""Sets a batch going when called; the scores then come in the order of the jobs."""

Backend = Callable[[Scorer], AbstractContextManager[Evaluator]]
"""Somewhere to evaluate: threads, a cluster, or servers."""


def worker_count(wanted: int | None) -> int:
    """As many as wanted; by default, one for each core that this process may use."""
    if wanted is None:
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(allowed) or os.cpu_count() or 1
    if not isinstance(wanted, int) or not 1 <= wanted <= MAX_WORKERS:
        raise EvobotError(f"{quoted(wanted)} is not valid; use 1 to {MAX_WORKERS}", "--workers")
    return wanted


@contextmanager
def threads(workers: int) -> Iterator[Backend]:
    """The step loop releases the GIL, so threads fill the cores and share one copy of all else."""
    pool = ThreadPoolExecutor(workers, thread_name_prefix="evobot")

    def evaluate(scorer: Scorer, jobs: Sequence[Job]) -> Iterator[Score]:
        return pool.map(lambda job: scorer(*job), jobs)

    try:
        yield lambda scorer: nullcontext(functools.partial(evaluate, scorer))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_turn(scorer: Scorer) -> AbstractContextManager[Evaluator]:
    """The backend that evaluates on the calling thread."""
    return nullcontext(lambda jobs: (scorer(*job) for job in jobs))
