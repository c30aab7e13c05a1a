"""The program in which scripts run: QuickJS, answering requests from standard input.

It is started by its path and imports nothing of evobot, so that it starts quickly.
"""

import base64
import faulthandler
import json
import pickle
import signal
import sys
import time
from typing import Any

import quickjs

_GRACE = 0.5
"""The seconds that QuickJS has to interrupt a script, and so find its line, before all ends."""

_LONGEST_ERROR = 10_000


class Engine:
    """A fresh QuickJS runtime. `host` is source that defines `call` and `report`."""

    def __init__(self, host: str, memory: int, stack: int) -> None:
        self._memory = memory
        self._context = quickjs.Context()
        self._context.set_max_stack_size(stack)
        self._context.eval(host)
        self._call, self._report = map(self._context.get, ("call", "report"))
        self._context.eval("delete globalThis.call; delete globalThis.report")

    def call(self, name: str, argument: str, numbers: bytes, seconds: float) -> dict[str, Any]:
        error, began = None, time.thread_time()
        self._context.set_time_limit(seconds)
        self._context.set_memory_limit(self._memory)
        try:
            # The binding takes no buffers, and of all text, QuickJS decodes Base64 fastest.
            self._call(name, argument, base64.b64encode(numbers).decode())
        except quickjs.JSException as thrown:
            error = _abridged(str(thrown))
        # A script that has used everything up must still be able to report what it printed.
        self._context.set_time_limit(-1)
        self._context.set_memory_limit(2 * self._memory)
        report = json.loads(self._report())
        return {"report": report, "error": error, "seconds": time.thread_time() - began}


def _abridged(error: str) -> str:
    """Keep both ends: the message comes first, and the stack last."""
    half = _LONGEST_ERROR // 2
    return error if len(error) <= _LONGEST_ERROR else error[:half] + error[-half:]


def _die_after(seconds: float | None) -> None:
    """Set or cancel the end of this process. Neither way needs the interpreter's help."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds or 0)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    while True:
        try:
            fresh, name, argument, numbers, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        _die_after(seconds + _GRACE)
        if fresh:
            engine = Engine(*fresh)
        reply = engine.call(name, argument, numbers, seconds)
        _die_after(None)
        sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
