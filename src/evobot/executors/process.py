"""A process that does jobs for this one: both ends of the pipes between them.

It is a fresh interpreter, which does not run the user's script again as `multiprocessing` would.
Its prints and warnings come out here. It ends when this process does, however that ends.
"""

import contextlib
import functools
import io
import os
import pickle
import queue
import sys
import threading
import warnings
from collections.abc import Callable
from typing import IO, Any, NamedTuple, NoReturn

import psutil

from evobot.errors import EvobotWarning, warn
from evobot.subprocesses import Subprocess

Report = Callable[[Any], None]

_IDLE_SECONDS = 120
"""It ends after so long without a job, since it holds about 200 MB."""
_BYTES_EACH, _BYTES_LEFT_FREE = 250 * 10**6, 10**9

_starting: set["JobProcess"] = set()


class ProcessEndedError(Exception):
    """The process has gone, before or during a job."""


class _Request(NamedTuple):
    shared: bytes | None
    """The job's first argument, pickled; None if it is the same as last time."""
    job: Callable[..., Any]
    arguments: tuple[Any, ...]
    reports: bool


def surroundings() -> object:
    """All that a process takes from this one as it starts."""
    return os.path.realpath(os.curdir), list(sys.path), dict(os.environ)


def has_room_for_process() -> bool:
    """In memory. Those that are still starting have yet to take theirs."""
    needed = _BYTES_EACH * (len(_starting) + 1) + _BYTES_LEFT_FREE
    return bool(psutil.virtual_memory().available > needed)


class JobProcess(Subprocess):
    """Starts in the background, and `is_ready` once it has answered a first call unheard."""

    def __init__(self, shared: object, job: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        path = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        super().__init__("-c", f"from {__name__} import serve; serve()", environment=path)
        self.is_ready = False
        self._shared: object = None
        _starting.add(self)
        threading.Thread(target=self._rehearse, args=(shared, job, arguments), daemon=True).start()

    def _rehearse(self, shared: object, job: Callable[..., Any], arguments: Any) -> None:
        with contextlib.suppress(ProcessEndedError):
            self._request(shared, job, arguments, reports=False)
            while self._receive()[0] != "result":
                pass
            self.is_ready = True
        _starting.discard(self)

    def call(
        self,
        shared: object,
        job: Callable[..., Any],
        arguments: tuple[Any, ...],
        report: Report | None = None,
    ) -> Any:
        """Return `job(shared, *arguments)`; with `report` as a last argument, if there is one."""
        listeners = {
            "report": report or print,
            "warning": warn,
            "stdout": functools.partial(print, end=""),
            "stderr": functools.partial(print, end="", file=sys.stderr),
        }
        try:
            self._request(shared, job, arguments, reports=report is not None)
            while (message := self._receive())[0] != "result":
                listeners[message[0]](message[1])
        except BaseException:
            self.close()  # It is still at the job, and would answer the next with this one's.
            raise
        return message[1]

    def _request(
        self, shared: object, job: Callable[..., Any], arguments: Any, reports: bool
    ) -> None:
        new, self._shared = None if shared is self._shared else pickle.dumps(shared), shared
        self.send(_Request(new, job, arguments, reports))

    def _receive(self) -> tuple[str, Any]:
        try:
            message: tuple[str, Any] = pickle.load(self.replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.close()
            raise ProcessEndedError from None
        return message


def serve() -> NoReturn:
    """The program at the other end. On any fault it just ends, and its caller finds out why."""
    try:
        requests, replies = _take_streams()
        _answer(requests, functools.partial(_reply, replies, threading.Lock()))
    finally:
        os._exit(1)


def _take_streams() -> tuple[queue.SimpleQueue[_Request], IO[bytes]]:
    """Put the pipes out of the reach of users' code, and of libraries that are not Python."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    return requests, outgoing


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[_Request]) -> NoReturn:
    """On a thread of its own, so that the caller's end is noticed even during a job."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(1)


def _reply(replies: IO[bytes], lock: threading.Lock, kind: str, value: object) -> None:
    with lock:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()


def _answer(requests: queue.SimpleQueue[_Request], reply: Callable[[str, Any], None]) -> NoReturn:
    sys.stdout, sys.stderr = _by_line(_Relay(reply, "stdout")), _by_line(_Relay(reply, "stderr"))
    unpickled = functools.lru_cache(maxsize=8)(pickle.loads)
    while True:
        request = requests.get(timeout=_IDLE_SECONDS)
        if request.shared is not None:
            shared = unpickled(request.shared)
        report = [functools.partial(reply, "report")] * request.reports
        with warnings.catch_warnings():
            warnings.showwarning = functools.partial(_relay_warning, reply)
            result = request.job(shared, *request.arguments, *report)
        sys.stdout.flush()
        sys.stderr.flush()
        reply("result", result)


def _relay_warning(
    reply: Callable[[str, Any], None], message: Warning, category: type[Warning], *place: Any
) -> None:
    if issubclass(category, EvobotWarning):
        reply("warning", str(message))
    else:
        reply("stderr", warnings.formatwarning(message, category, *place[:2]))


class _Relay(io.RawIOBase):
    """A standard stream whose text is printed by the caller, which a notebook may be showing."""

    def __init__(self, reply: Callable[[str, Any], None], name: str) -> None:
        self._reply, self.name = reply, name

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._reply(self.name, bytes(content).decode(errors="replace"))
        return len(content)


def _by_line(relay: _Relay) -> io.TextIOWrapper:
    """So that two workers' lines are not mixed."""
    buffer = io.BufferedWriter(relay)
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "\n", line_buffering=True)
