"""Other Python processes that answer requests from this one, and keeping them for the next."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import IO, Generic, Protocol, TypeVar, cast


class Subprocess:
    """A new interpreter, with a pipe each way. Its program must end when its input closes.

    Attributes:
        process: The process itself.
        replies: Its standard output.
    """

    def __init__(
        self, *arguments: str, environment: Mapping[str, str], is_silent: bool = False
    ) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if is_silent else None,
            env={**os.environ, **environment},
            # Ctrl-C is ours to handle. Each of these two keeps it away on its own systems.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.replies = cast(IO[bytes], self.process.stdout)

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def send(self, request: object) -> None:
        """Pickle it. If the process has ended, that shows as the end of its `replies`."""
        content, requests = pickle.dumps(request), cast(IO[bytes], self.process.stdin)
        with contextlib.suppress(OSError, ValueError):
            requests.write(content)
            requests.flush()

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass  # Leaving the block closes the pipes, and waits.


class _Closable(Protocol):
    def close(self) -> None: ...


Spare = TypeVar("Spare", bound=_Closable)


class Spares(Generic[Spare]):
    """Things that own a subprocess, while nobody is using them. Any thread may take or keep one."""

    def __init__(self) -> None:
        self._spares: list[Spare] = []
        atexit.register(self.close)
        if sys.platform != "win32":  # The subprocesses are not a forked copy's to use.
            os.register_at_fork(after_in_child=self._spares.clear)

    def keep(self, spare: Spare) -> None:
        self._spares.append(spare)

    def take(self, is_fit: Callable[[Spare], bool]) -> Spare | None:
        """The last that was kept and is fit for use, if any. Those that are not are closed."""
        with contextlib.suppress(IndexError):
            while not is_fit(spare := self._spares.pop()):
                spare.close()
            return spare
        return None

    def close(self) -> None:
        self.take(lambda _: False)
