"""One of this machine's workers, which begins as a thread and goes on as a process.

A thread costs nothing to start, and steps robots without the GIL. But threads share the GIL while
they breed robots, set them down and score them, which keeps all but a few cores waiting. A process
has a GIL of its own, but takes a second or two to start. So a worker moves into a process only once
it has done enough work to pay for one. If that process ends, for whatever reason, its job is done
here instead, where any fault shows itself as usual.
"""

import contextlib
import time
from concurrent.futures import CancelledError
from typing import Any

from evobot.executors.process import (
    Call,
    JobProcess,
    ProcessEndedError,
    Report,
    has_room_for_process,
    process_context,
)
from evobot.subprocesses import Spares

SECONDS_AS_A_THREAD = 2.0
"""Of work. It is counted only between jobs or reports, so compiling is over and cached by then."""


class LocalWorker:
    """Does one job at a time. Between calls of evobot it is `IDLE`, and keeps its process."""

    def __init__(self) -> None:
        self._process: JobProcess | None = None
        self._seconds_left = self._backoff = SECONDS_AS_A_THREAD
        self._is_closed = False
        self._context = process_context()

    @classmethod
    def acquire(cls) -> "LocalWorker":
        return IDLE.take(lambda worker: worker._context == process_context()) or cls()

    def close(self) -> None:
        """Any thread may call this, even during a job."""
        self._is_closed = True
        if process := self._process:
            process.close()

    def do(self, call: Call) -> Any:
        with contextlib.suppress(ProcessEndedError):
            if process := self._ready_process():
                return process.do(call)
        self._check_open()
        began = time.monotonic()
        result = call.job(call.evaluator, *call.arguments)
        self._seconds_left -= time.monotonic() - began
        # By doing this job again it loads the compiled code; but a user's code might notice that.
        self._start_process_if_due(_empty(call) if call.evaluator.has_users_code else call)
        return result

    def do_reporting(self, call: Call, report: Report) -> None:
        """Do a long job, which takes a last argument like `report`, and often calls it.

        The job may be stopped at any time and begun again, and must then go on where it was.
        """
        while True:
            self._check_open()
            with contextlib.suppress(_MovingError, ProcessEndedError):
                if process := self._ready_process():
                    process.do(call, report)
                else:
                    call.job(call.evaluator, *call.arguments, self._until_moving(call, report))
                return

    def _until_moving(self, call: Call, report: Report) -> Report:
        counted = time.monotonic()

        def report_or_move(news: object) -> None:
            nonlocal counted
            report(news)
            self._seconds_left -= time.monotonic() - counted
            counted = time.monotonic()
            self._start_process_if_due(_empty(call))
            if self._ready_process():
                raise _MovingError

        return report_or_move

    def _check_open(self) -> None:
        if self._is_closed:
            raise CancelledError

    def _ready_process(self) -> JobProcess | None:
        if self._process and self._process.has_ended:
            self._go_without_process()
        return self._process if self._process and self._process.is_ready else None

    def _start_process_if_due(self, rehearsal: Call) -> None:
        if self._seconds_left > 0 or self._process or self._is_closed:
            return
        with contextlib.suppress(OSError):  # The system may allow no more processes.
            self._process = JobProcess(rehearsal) if has_room_for_process() else None
        if self._process is None:
            self._go_without_process()
        elif self._is_closed:  # Since a moment ago.
            self._process.close()

    def _go_without_process(self) -> None:
        self._backoff *= 2  # Whatever has stopped one may stop the next.
        self._process, self._seconds_left = None, self._backoff


class _MovingError(Exception):
    """Unwinds a long job whose worker's process has become ready."""


def _empty(call: Call) -> Call:
    """One that only has the process load the evaluator."""
    return Call(id, call.evaluator, ())


IDLE = Spares[LocalWorker]()
