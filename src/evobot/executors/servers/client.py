"""The executor that evaluates on servers, ours or RoboGen's."""

import asyncio
import functools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from evobot.errors import EvobotError
from evobot.executors.executor import Executor, Workers
from evobot.executors.servers.addresses import ServerAddress
from evobot.executors.servers.pool import NoServerError, Pool, Timeouts
from evobot.executors.servers.requests import RequestEncoder
from evobot.experiment.evaluator import Evaluator
from evobot.files import File
from evobot.score import FAILED, Score

_SLOW_STEP_SECONDS = 1e-3
_GO_ON = "`resume(...)` continues the run"


@dataclass(frozen=True)
class ServerExecutor(Executor):
    """Connects once for each address.

    Only a fitness comes back, so scores have no trials; and without variation, servers choose
    their own noise. They only score, so all other jobs are done on the calling thread.
    """

    addresses: Sequence[ServerAddress]
    timeouts: Timeouts = Timeouts()  # noqa: RUF009

    @contextmanager
    def workers_for(self, evaluator: Evaluator) -> Iterator[Workers]:
        """Refuses what the protocol cannot carry, and fails if no server can be reached."""
        requests = RequestEncoder(evaluator.experiment)
        pool = Pool(self.addresses, requests.steps * _SLOW_STEP_SECONDS, self.timeouts)

        def ask(robot: Any, seed: int) -> Future[float]:
            packet = requests.packet(robot, seed)
            return asyncio.run_coroutine_threadsafe(pool.fitness(packet), loop)

        with _running(pool) as loop:
            try:
                asyncio.run_coroutine_threadsafe(pool.reached(), loop).result()
            except NoServerError as error:
                fix = "start one with `evobot serve`, or correct the address"
                raise EvobotError(f"no server can be reached ({error}); {fix}") from None
            yield _Servers(evaluator, ask)


class _Servers(Workers):
    def __init__(self, evaluator: Evaluator, ask: Callable[[Any, int], Future[float]]) -> None:
        super().__init__(evaluator)
        self._ask = ask

    def evaluate(self, robots: Sequence[Any], seeds: Sequence[int]) -> Iterator[Score]:
        answers = list(map(self._ask, robots, seeds))
        return map(functools.partial(_score, self.evaluator), robots, seeds, answers)


@contextmanager
def _running(pool: Pool) -> Iterator[asyncio.AbstractEventLoop]:
    """Run a pool on a thread of its own, so that it works while the caller does."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    async def until_stopped() -> None:
        async with asyncio.TaskGroup() as tasks:
            work = tasks.create_task(pool.run())
            await stop.wait()
            work.cancel()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(until_stopped())

    thread = threading.Thread(target=run, name="evobot-servers", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(timeout=1)  # Looking up a host's name cannot be cancelled.


def _score(evaluator: Evaluator, robot: Any, seed: int, answer: Future[float]) -> Score:
    try:
        fitness = answer.result()
    except NoServerError as error:
        if not error.refused:
            raise EvobotError(f"no server is left ({error}); {_GO_ON}") from None
        problem = f"every server that is left drops a request ({error}), and logs why"
        [own] = evaluator([robot], [seed])
        raise own.error or EvobotError(f"{problem}; put that right, and {_GO_ON}") from None
    if math.isfinite(fitness) and fitness != FAILED:
        return Score(fitness, measures=evaluator.world.form_of(robot))
    # The protocol has no word for what went wrong, but a broken script will say it here.
    if isinstance(evaluator.experiment.task, File):
        [own] = evaluator([robot], [seed])
        if own.failed:
            return own
    return Score.of_failure("failed on a server")
