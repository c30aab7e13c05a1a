"""What an executor is, and how work is shared among its workers. No result depends on either."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from evobot.experiment.evaluator import Evaluator
from evobot.robot.phenotype import Phenotype
from evobot.score import Score

Item = TypeVar("Item")
Result = TypeVar("Result")

LARGEST_SHARE = 128
"""Of a batch, in robots. This bounds memory, and how long Ctrl-C and the progress bar wait."""

Evaluate = Callable[[Sequence[Phenotype], Sequence[int]], Iterator[Score]]
"""Sets a batch of robots and seeds going; the scores then come in their order."""


class Workers:
    """Those that do the jobs of one evaluator. Here, that is the calling thread alone.

    A job is a function, found by its name in its module, whose first argument is the evaluator.
    It may be done in another process, and more than once, so it must do nothing but return.

    Attributes:
        evaluator: Whose jobs they do.
        least_to_map: Breeding fewer robots than this takes no longer than asking a worker to.
    """

    least_to_map = 8

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    @property
    def count(self) -> int:
        return 1

    def start(
        self, job: Callable[..., Result], shares: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """Set a job going once for each share of arguments. The results come in their order."""
        return (job(self.evaluator, *share) for share in shares)

    def map(
        self, job: Callable[[Evaluator, Sequence[Item]], list[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """Share out a job that takes about as long for each item, and far less than a trial."""
        pieces = min(self.count, len(items) // self.least_to_map)
        if pieces < 2:
            return job(self.evaluator, items)
        shares = [(items[piece],) for piece in even_slices(len(items), pieces)]
        return list(itertools.chain.from_iterable(self.start(job, shares)))

    def evaluate(self, robots: Sequence[Phenotype], seeds: Sequence[int]) -> Iterator[Score]:
        """An `Evaluate`, which sends out whole packs of similar robots."""
        rounds, most = [], self.count * LARGEST_SHARE
        for first in range(0, len(robots), most):
            shares = self.shares_of(
                self._packs(robots, range(first, min(first + most, len(robots))))
            )
            batches = [([robots[n] for n in own], [seeds[n] for n in own]) for own in shares]
            rounds.append(_in_order(shares, self.start(_scores, batches)))
        return itertools.chain.from_iterable(rounds)

    def _packs(self, robots: Sequence[Phenotype], places: range) -> list[list[int]]:
        """The largest robots first. A user's task may be so slow that splitting packs pays."""
        world = self.evaluator.world
        by_size = sorted(places, key=lambda n: world.size_of(robots[n]), reverse=True)
        fewest = 1 if self.evaluator.has_built_in_task else self.count
        count = max(math.ceil(len(places) / world.pack_size), fewest)
        return [by_size[pack] for pack in even_slices(len(places), count)]

    def shares_of(self, packs: list[list[int]]) -> list[list[int]]:
        """Join packs into shares, which workers take in turn as they come free.

        The shares shrink, so that the workers finish together (guided self-scheduling).
        """
        shares, parts = [], 2 * self.count - 1
        while packs:
            size = math.ceil(len(packs) / parts)
            shares.append(list(itertools.chain.from_iterable(packs[:size])))
            packs = packs[size:]
        return shares


class Executor:
    """Where work goes. Here, it stays on the calling thread.

    Attributes:
        runs_at_once: How many of a study's runs it takes to keep it busy.
        is_remote: Whether its workers take whole runs, but cannot see this machine's disk.
    """

    runs_at_once = 1
    is_remote = False

    def workers_for(self, evaluator: Evaluator) -> AbstractContextManager[Workers]:
        """Raises an `EvobotError` if it cannot do that evaluator's work."""
        return nullcontext(Workers(evaluator))


def even_slices(count: int, pieces: int) -> list[slice]:
    """Split so many things as evenly as can be, leaving out any piece that would be empty."""
    ends = sorted({count * piece // pieces for piece in range(pieces + 1)})
    return list(itertools.starmap(slice, itertools.pairwise(ends)))


def _scores(evaluator: Evaluator, robots: list[Phenotype], seeds: list[int]) -> list[Score]:
    return evaluator(robots, seeds)


def _in_order(shares: list[list[int]], scores: Iterator[list[Score]]) -> Iterator[Score]:
    by_place = dict(zip(itertools.chain(*shares), itertools.chain(*scores), strict=True))
    yield from (by_place[n] for n in sorted(by_place))
