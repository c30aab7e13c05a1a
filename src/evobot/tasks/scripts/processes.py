"""The processes in which scripts run: one for each evaluation under way, kept for the next.

QuickJS cannot be held to a time limit inside our own process. It never interrupts some built-ins,
such as `new Array(4e9).join("")`, and its clock counts the time of every thread.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evobot.subprocesses import Spares, Subprocess

_PROGRAM = Path(__file__).with_name("interpreter.py")


class Interpreter(Subprocess):
    """A process that runs interpreter.py."""

    def __init__(self) -> None:
        super().__init__(str(_PROGRAM), environment={"TZ": "UTC"}, is_silent=True)

    def ask(self, request: tuple[object, ...]) -> dict[str, Any] | None:
        """The reply, or None if the process ended instead."""
        self.send(request)
        line = self.replies.readline()
        return json.loads(line) if line.endswith(b"\n") else None


IDLE = Spares[Interpreter]()


@contextlib.contextmanager
def borrowed_interpreter() -> Iterator[Interpreter]:
    """One for this thread alone. One that has seen an error is not used again."""
    interpreter = IDLE.take(lambda one: not one.has_ended) or Interpreter()
    try:
        yield interpreter
    except BaseException:
        interpreter.close()
        raise
    IDLE.keep(interpreter)
