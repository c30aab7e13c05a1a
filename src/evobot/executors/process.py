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
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, NoReturn

import psutil

from evobot.errors import EvobotWarning, warn
from evobot.subprocesses import Subprocess

if TYPE_CHECKING:
    from evobot.experiment.evaluator import Evaluator

Report = Callable[[Any], None]

_IDLE_SECONDS = 120
"""It ends after so long without a job, since it holds about 200 MB."""
_BYTES_EACH, _BYTES_LEFT_FREE = 250 * 10**6, 10**9
_CGROUP = Path("/sys/fs/cgroup")
_KNOWN_WARNINGS = ("builtins", "evobot.", "numpy", "scipy", "numba")
"""The modules whose warnings a job can give."""

_starting: set["JobProcess"] = set()


class ProcessEndedError(Exception):
    """The process has gone, before or during a job."""


class Call(NamedTuple):
    """A job, with all its arguments."""

    job: Callable[..., Any]
    evaluator: "Evaluator"
    arguments: tuple[Any, ...]


class _Request(NamedTuple):
    """A call as it is sent.

    Attributes:
        job: The function.
        evaluator: Pickled; None if it is the same as last time.
        arguments: The others.
        reports: Whether the job takes a last argument, to report by.
        folder: The caller's working folder.
        filters: The caller's filters of warnings, which may make errors of some.
    """

    job: Callable[..., Any]
    evaluator: bytes | None
    arguments: tuple[Any, ...]
    reports: bool
    folder: Path
    filters: list[Any]


def process_context() -> object:
    """All that a process takes from this one only as it starts."""
    return list(sys.path), dict(os.environ)


def has_room_for_process() -> bool:
    """In memory. Those that are still starting have yet to take theirs."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):  # A container may have a limit of its own.
        limit = int((_CGROUP / "memory.max").read_text())
        uses = dict(map(str.split, (_CGROUP / "memory.stat").read_text().splitlines()))
        free = min(free, limit - int(uses["anon"]))  # Cached files would give way.
    return free > _BYTES_EACH * (len(_starting) + 1) + _BYTES_LEFT_FREE


class JobProcess(Subprocess):
    """Starts in the background, and `is_ready` once it has done a `rehearsal` unheard."""

    def __init__(self, rehearsal: Call) -> None:
        path = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        super().__init__("-c", f"from {__name__} import serve; serve()", environment=path)
        self.is_ready = False
        self._evaluator: Evaluator | None = None
        _starting.add(self)
        threading.Thread(target=self._rehearse, args=(rehearsal,), daemon=True).start()

    def _rehearse(self, call: Call) -> None:
        with contextlib.suppress(ProcessEndedError):
            self._request(call, reports=False)
            while self._receive()[0] != "result":
                pass
            self.is_ready = True
        _starting.discard(self)

    def do(self, call: Call, report: Report | None = None) -> Any:
        """Return the job's result. If there is a `report`, that is the job's last argument."""
        listeners: dict[str, Any] = {
            "report": report,
            "warning": warn,
            "stdout": functools.partial(print, end=""),
            "stderr": functools.partial(print, end="", file=sys.stderr),
        }
        try:
            self._request(call, reports=report is not None)
            while (message := self._receive())[0] != "result":
                listeners[message[0]](message[1])
        except BaseException:
            self.close()  # It is still at the job, and would answer the next with this one's.
            raise
        return message[1]

    def _request(self, call: Call, reports: bool) -> None:
        is_new, self._evaluator = call.evaluator is not self._evaluator, call.evaluator
        filters = [one for one in warnings.filters if one[2].__module__.startswith(_KNOWN_WARNINGS)]
        with self._ending_on_fault():
            evaluator = pickle.dumps(call.evaluator) if is_new else None
            self.send(_Request(call.job, evaluator, call.arguments, reports, Path.cwd(), filters))

    def _receive(self) -> tuple[str, Any]:
        with self._ending_on_fault():
            message: tuple[str, Any] = pickle.load(self.replies)
        return message

    @contextlib.contextmanager
    def _ending_on_fault(self) -> Iterator[None]:
        """What cannot be sent or received, for any reason, can still be done by the caller."""
        try:
            yield
        except Exception as error:
            self.close()
            raise ProcessEndedError from error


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
    show = functools.partial(_relay_warning, reply, set())
    os.chdir(os.sep)  # On Windows, a folder that a process is in cannot be removed.
    while True:
        request = requests.get(timeout=_IDLE_SECONDS)
        if request.evaluator is not None:
            evaluator = unpickled(request.evaluator)
        report = [functools.partial(reply, "report")] * request.reports
        with contextlib.chdir(request.folder), warnings.catch_warnings():
            warnings.filters = request.filters
            warnings.showwarning = show
            result = request.job(evaluator, *request.arguments, *report)
        sys.stdout.flush()
        sys.stderr.flush()
        reply("result", result)


def _relay_warning(
    reply: Callable[[str, Any], None],
    shown: set[str],
    message: Warning,
    category: type[Warning],
    *place: Any,
) -> None:
    """New filters make Python forget, at every job, which warnings it has shown."""
    if issubclass(category, EvobotWarning):
        reply("warning", str(message))
    elif (text := warnings.formatwarning(message, category, *place[:2])) not in shown:
        shown.add(text)
        reply("stderr", text)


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
