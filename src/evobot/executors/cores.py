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
from evobot.executors.process import Call, Report
from evobot.executors.worker import IDLE, LocalWorker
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
    """A pool of threads, each of which has a `LocalWorker` do its jobs."""

    def __init__(self, count: int) -> None:
        self.count = self.runs_at_once = count
        self.pool = ThreadPoolExecutor(count, thread_name_prefix="evobot")
        self._acquired: list[LocalWorker] = []
        self._free: list[LocalWorker] = []

    def workers_for(self, evaluator: Evaluator) -> AbstractContextManager["CoreWorkers"]:
        return contextlib.nullcontext(CoreWorkers(evaluator, self))

    @contextlib.contextmanager
    def worker(self) -> Iterator[LocalWorker]:
        """The one that worked last, so that no more processes start than there is work for."""
        try:
            worker = self._free.pop()
        except IndexError:
            self._acquired.append(worker := LocalWorker.acquire())
        try:
            yield worker
        finally:
            self._free.append(worker)

    def close(self, is_idle: bool) -> None:
        """Its workers are kept for the next executor, unless they may still be at work."""
        self.pool.shutdown(wait=False, cancel_futures=True)
        for worker in self._acquired:
            if is_idle:
                IDLE.keep(worker)
            else:
                worker.close()


class CoreWorkers(Workers):
    def __init__(self, evaluator: Evaluator, executor: CoreExecutor) -> None:
        super().__init__(evaluator)
        self._executor = executor
        self._stay_threads = self.count == 1 or not evaluator.is_portable

    @property
    def count(self) -> int:
        return self._executor.count

    def start(
        self, job: Callable[..., Result], shares: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        return self._executor.pool.map(functools.partial(self._do, job), shares)

    def do_reporting(
        self, job: Callable[..., None], arguments: tuple[Any, ...], report: Report
    ) -> None:
        """Have one worker do a long job, and wait for it; see `LocalWorker.do_reporting`."""

        def do() -> None:
            if self._stay_threads:
                return job(self.evaluator, *arguments, report)
            with self._executor.worker() as worker:
                return worker.do_reporting(Call(job, self.evaluator, arguments), report)

        self._executor.pool.submit(do).result()

    def _do(self, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        if self._stay_threads:
            return job(self.evaluator, *arguments)
        with self._executor.worker() as worker:
            result: Result = worker.do(Call(job, self.evaluator, arguments))
            return result
