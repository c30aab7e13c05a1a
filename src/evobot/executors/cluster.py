"""A Dask cluster as the executor. Everything travels with it, so no disk is shared."""

import asyncio
import contextlib
import functools
import inspect
import itertools
import logging
import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from typing import Any

from evobot.errors import EvobotError, quoted, warn
from evobot.executors.executor import Executor, Result, Workers
from evobot.experiment.evaluator import Evaluator
from evobot.extras import needs_extra
from evobot.versions import current_versions

with needs_extra("cluster", "a cluster"):
    import cloudpickle
    import distributed

_CONNECT_SECONDS = 5
_SECONDS_BETWEEN_COUNTS = 1
"""Of the workers. Asking the scheduler takes as long as a trial or two."""
_RESUBMISSIONS = 5
"""Dask gives up on work that was on a few dying workers; on a cluster, that may be bad luck."""


@contextlib.contextmanager
def cluster(address: str) -> Iterator["DaskExecutor"]:
    client = _connected(address)
    try:
        yield DaskExecutor(client, address)
    finally:
        with contextlib.suppress(OSError):  # The scheduler may be gone.
            client.close(timeout=_CONNECT_SECONDS)


def _connected(address: str) -> Any:
    for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own.
        logging.getLogger(name).setLevel(logging.CRITICAL)  # We report its failures.
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        advice = "start `dask scheduler`, and give the address that it prints"
        problem = f"no Dask scheduler answers at {quoted(address)}; {advice}"
        raise EvobotError(problem, "`cluster=`") from error


class DaskExecutor(Executor):
    """It puts Dask's failures in the user's terms."""

    runs_at_once = 512
    is_remote = True

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._thread_count, self._counted_at = 0, -math.inf
        self._latest: list[Any] = []
        if not self.threads():
            warn(f"the scheduler at {address} has no workers yet; waiting for one to join")

    def workers_for(self, evaluator: Evaluator) -> AbstractContextManager[Workers]:
        return contextlib.nullcontext(_DaskWorkers(evaluator, self))

    def sent(self, evaluator: Evaluator) -> Any:
        """Sends the evaluator once. As a task, and not scattered data, it outlives any worker."""
        with self._errors():
            return self._client.submit(bytes, bytearray(_pickled(evaluator)), pure=False)

    def threads(self) -> int:
        if time.monotonic() > self._counted_at + _SECONDS_BETWEEN_COUNTS:
            with self._errors():
                self._thread_count = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return self._thread_count

    def start(self, calls: list[tuple[Any, ...]]) -> Iterator[Any]:
        """All go in one message, and come back in one, since each costs some milliseconds."""
        with self._errors():
            futures = self._client.map(_on_worker, *zip(*calls, strict=True), pure=False)
        # Dask pauses after each message, so freeing the last results any sooner would delay this.
        self._latest = futures
        return self._results(futures, calls)

    def _results(self, futures: list[Any], calls: list[tuple[Any, ...]]) -> Iterator[Any]:
        with self._errors():
            outcomes = self._client.gather(list(map(self._settled, futures, calls)))
        for versions, result in map(pickle.loads, outcomes):
            for name, ours in current_versions().items():
                if name != "python" and (theirs := versions.get(name)) != ours:
                    warn(f"a worker has {name} {theirs}, not {ours}; results may differ")
            yield result

    def _settled(self, future: Any, call: tuple[Any, ...]) -> Any:
        for _ in range(_RESUBMISSIONS):
            if not isinstance(future.exception(), distributed.KilledWorker):
                break
            future = self._client.submit(_on_worker, *call, pure=False)
        return future

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            problem = "every worker that took up one piece of work died; see the workers' logs"
            raise EvobotError(problem, self._address) from error
        except ImportError as error:
            problem = f"a worker lacks a module ({error}); install the same packages as here"
            raise EvobotError(problem, self._address) from error
        except (Exception, asyncio.CancelledError) as error:
            # Once the link is down, Dask's own methods fail in ways of every sort.
            is_cut_off = isinstance(error, CancelledError | asyncio.CancelledError | OSError)
            if self._client.status == "running" and not is_cut_off:
                raise
            problem = "the scheduler was lost; start it again, and `resume(...)` the run"
            raise EvobotError(problem, self._address) from error


class _DaskWorkers(Workers):
    least_to_map = 24

    def __init__(self, evaluator: Evaluator, executor: DaskExecutor) -> None:
        super().__init__(evaluator)
        self._executor = executor

    @property
    def count(self) -> int:
        return max(self._executor.threads(), 1)

    @functools.cached_property
    def _shared(self) -> Any:
        return self._executor.sent(self.evaluator)

    def shares_of(self, packs: list[list[int]]) -> list[list[int]]:
        """One share for each worker, since every task costs milliseconds; dealt to and fro."""
        shares: list[list[int]] = [[] for _ in range(min(self.count, len(packs)))]
        for share, pack in zip(itertools.cycle(shares + shares[::-1]), packs):
            share += pack
        return shares

    def start(
        self, job: Callable[..., Result], shares: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """As bytes, which Dask does not search for its own objects."""
        return self._executor.start([(self._shared, pickle.dumps((job, one))) for one in shares])


def _pickled(evaluator: Evaluator) -> bytes:
    """An object from Python goes with its module's source, which the workers may not have."""
    for module in map(inspect.getmodule, evaluator.python_objects):
        if module and not module.__name__.startswith("evobot."):
            cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(evaluator))


_unpickled = functools.lru_cache(maxsize=8)(pickle.loads)


def _on_worker(shared: bytes, call: bytes) -> bytes:
    job, arguments = pickle.loads(call)
    return pickle.dumps((current_versions(), job(_unpickled(shared), *arguments)))
