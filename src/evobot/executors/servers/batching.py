"""Scoring together those of a server's requests that wait for a worker at the same time."""

import threading
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

from evobot.engine.datatypes import WIDTH
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import Experiment
from evobot.robot.robot import Robot
from evobot.score import Score

LARGEST_BATCH = WIDTH


@dataclass(eq=False)
class _Request:
    experiment: Experiment
    robot: Robot
    seed: int
    outcome: Future[Score] = field(default_factory=Future)


class Batcher:
    """Any thread may call it. No request is held back for others, and no score depends on them."""

    def __init__(self, workers: Executor) -> None:
        self._workers, self._lock = workers, threading.Lock()
        self._waiting: list[_Request] = []

    def __call__(self, experiment: Experiment, robot: Robot, seed: int) -> Score:
        request = _Request(experiment, robot, seed)
        with self._lock:
            self._waiting.append(request)
        self._workers.submit(self._work, request).result()
        return request.outcome.result()

    def _work(self, first: _Request) -> None:
        """Score a request with others of its experiment, unless an earlier batch has taken it."""
        with self._lock:
            if first not in self._waiting:
                return
            self._waiting.remove(first)
            alike = [one for one in self._waiting if one.experiment == first.experiment]
            batch = [first, *alike][:LARGEST_BATCH]
            self._waiting = [one for one in self._waiting if one not in batch]
        _settle(batch)


def _settle(batch: list[_Request]) -> None:
    """An exception goes only to the requests that also cause it by themselves."""
    try:
        robots, seeds = [one.robot for one in batch], [one.seed for one in batch]
        scores = Evaluator(batch[0].experiment)(robots, seeds)
    except Exception as error:
        if len(batch) == 1:
            batch[0].outcome.set_exception(error)
        else:
            for request in batch:
                _settle([request])
    else:
        for request, score in zip(batch, scores, strict=True):
            request.outcome.set_result(score)
