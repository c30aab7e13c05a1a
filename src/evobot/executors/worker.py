"""One of this machine's workers, which begins as a thread and goes on as a process.

A thread costs nothing to start, and steps robots without the GIL. But threads share the GIL while
they breed robots, set them down and score them, which keeps all but a few cores waiting. A process
has a GIL of its own, but takes a second or two to start. So a worker moves into a process only once
it has done enough work to pay for one. If that process ends, for whatever reason, its job is done
here instead, where any fault shows itself as usual.
"""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from evobot.executors.executor import Result
from evobot.executors.process import (
    JobProcess,
    ProcessEndedError,
    Report,
    has_room_for_process,
    surroundings,
)
from evobot.experiment.evaluator import Evaluator
from evobot.subprocesses import Spares

SECONDS_AS_A_THREAD = 2.0
"""Of work. It is counted only between jobs or reports, so compiling is over and cached by then."""


class Worker:
    """Does one job at a time. Between calls of evobot it rests, and keeps its process."""

    def __init__(self) -> None:
        self._process: JobProcess | None = None
        self._seconds_left = self._patience = SECONDS_AS_A_THREAD
        self._is_closed = False
        self._surroundings = surroundings()

    @classmethod
    def hired(cls) -> "Worker":
        return RESTING.take(lambda worker: worker._surroundings == surroundings()) or cls()

    def close(self) -> None:
        """Any thread may call this, even during a job."""
        self._is_closed = True
        if process := self._process:
            process.close()

    def do(
        self, evaluator: Evaluator, job: Callable[..., Result], arguments: tuple[Any, ...]
    ) -> Result:
        with contextlib.suppress(ProcessEndedError):
            if process := self._ready_process():
                result: Result = process.call(evaluator, job, arguments)
                return result
        self._check_wanted()
        began = time.monotonic()
        result = job(evaluator, *arguments)
        # A new process loads the compiled code by doing this job again, unless a user might notice.
        rehearsal = (_nothing, ()) if evaluator.has_users_files else (job, arguments)
        self._count(time.monotonic() - began, evaluator, *rehearsal)
        return result

    def attend(
        self,
        evaluator: Evaluator,
        job: Callable[..., None],
        arguments: tuple[Any, ...],
        report: Report,
    ) -> None:
        """Do a long job, which takes a last argument like `report`, and often calls it.

        The job may be stopped at any time and begun again, and must then go on where it was.
        """
        counted = time.monotonic()

        def report_or_move(news: object) -> None:
            nonlocal counted
            report(news)
            seconds, counted = time.monotonic() - counted, time.monotonic()
            self._count(seconds, evaluator, _nothing, ())
            if self._ready_process():
                raise _MovingError

        while True:
            self._check_wanted()
            with contextlib.suppress(_MovingError, ProcessEndedError):
                if process := self._ready_process():
                    process.call(evaluator, job, arguments, report)
                else:
                    counted = time.monotonic()
                    job(evaluator, *arguments, report_or_move)
                return

    def _check_wanted(self) -> None:
        if self._is_closed:
            raise CancelledError

    def _ready_process(self) -> JobProcess | None:
        if self._process and self._process.has_ended:
            self._go_without_process()
        return self._process if self._process and self._process.is_ready else None

    def _count(self, seconds: float, *first_call: Any) -> None:
        self._seconds_left -= seconds
        if self._seconds_left > 0 or self._process or self._is_closed:
            return
        with contextlib.suppress(OSError):  # The system may allow no more processes.
            self._process = JobProcess(*first_call) if has_room_for_process() else None
        if self._process is None:
            self._go_without_process()

    def _go_without_process(self) -> None:
        self._patience *= 2  # Whatever has stopped one may stop the next.
        self._process, self._seconds_left = None, self._patience


class _MovingError(Exception):
    """Unwinds a long job whose worker's process has become ready."""


def _nothing(evaluator: Evaluator) -> None:
    pass


RESTING = Spares[Worker]()
