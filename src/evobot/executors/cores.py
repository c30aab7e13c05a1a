"""The executor that uses this machine's cores."""

import contextlib
import functools
import numbers
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

from evobot.errors import EvobotError, quoted
from evobot.executors.executor import Executor, Result, Workers
from evobot.executors.process import Report
from evobot.executors.worker import RESTING, Worker
from evobot.experiment.evaluator import Evaluator

MAX_WORKERS = 1024


def worker_count(wanted: int | None) -> int:
    """As many as wanted; by default, one for each core that this process may use."""
    if wanted is None:
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
        return len(allowed) or os.cpu_count() or 1
    if not isinstance(wanted, numbers.Integral) or not 1 <= wanted <= MAX_WORKERS:
        raise EvobotError(f"{quoted(wanted)} is not valid; use 1 to {MAX_WORKERS}", "`workers=`")
    return int(wanted)


@contextlib.contextmanager
def cores(workers: int | None) -> Iterator["CoreExecutor"]:
    executor, is_idle = CoreExecutor(worker_count(workers)), False
    try:
        yield executor
        is_idle = True
    finally:
        executor.close(is_idle)


class CoreExecutor(Executor):
    """A pool of threads, each of which has a `Worker` do its jobs."""

    def __init__(self, count: int) -> None:
        self.runs_at_once = count
        self.pool = ThreadPoolExecutor(count, thread_name_prefix="evobot")
        self._hired: list[Worker] = []
        self._free: list[Worker] = []
        self._has_run_users_code = False

    def workers_for(self, evaluator: Evaluator) -> AbstractContextManager["CoreWorkers"]:
        self._has_run_users_code |= evaluator.has_users_files
        return contextlib.nullcontext(CoreWorkers(evaluator, self))

    @contextlib.contextmanager
    def worker(self) -> Iterator[Worker]:
        """The one that worked last, so that no more processes start than there is work for."""
        try:
            worker = self._free.pop()
        except IndexError:
            self._hired.append(worker := Worker.hired())
        try:
            yield worker
        finally:
            self._free.append(worker)

    def close(self, is_idle: bool) -> None:
        """A user's file may import others, which could be edited before a worker is next hired."""
        self.pool.shutdown(wait=False, cancel_futures=True)
        for worker in self._hired:
            if is_idle and not self._has_run_users_code:
                RESTING.keep(worker)
            else:
                worker.close()


class CoreWorkers(Workers):
    def __init__(self, evaluator: Evaluator, executor: CoreExecutor) -> None:
        super().__init__(evaluator)
        self._executor = executor
        # An object from Python may depend on anything in this process, and a board cannot move.
        is_tied = bool(evaluator.python_objects or evaluator.experiment.board)
        self._stays_here = is_tied or self.count == 1

    @property
    def count(self) -> int:
        return self._executor.runs_at_once

    def start(
        self, job: Callable[..., Result], shares: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        return self._executor.pool.map(functools.partial(self._do, job), shares)

    def attend(self, job: Callable[..., None], arguments: tuple[Any, ...], report: Report) -> None:
        """Have one worker do a long job; see `Worker.attend`."""
        self._executor.pool.submit(self._attend, job, arguments, report).result()

    def _do(self, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        if self._stays_here:
            return job(self.evaluator, *arguments)
        with self._executor.worker() as worker:
            return worker.do(self.evaluator, job, arguments)

    def _attend(self, job: Callable[..., None], arguments: tuple[Any, ...], report: Report) -> None:
        if self._stays_here:
            return job(self.evaluator, *arguments, report)
        with self._executor.worker() as worker:
            return worker.attend(self.evaluator, job, arguments, report)
