"""The best champions that a run has had, by the fitness stored when each was last champion."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.records import History, Records, champion_dtype
from evobot.algorithms.online.scheme import Retest, retested
from evobot.randomness import derived_seed
from evobot.worlds.simulation import State, joined, part

SIZE = 10


def validation_seed(run_seed: int) -> int:
    """All members meet the same starts and noise, which are not those of the run."""
    return derived_seed(run_seed, "validation")


class HallOfFame:
    """Numbers each reign of a champion from 1. How the history is cut up makes no difference."""

    def __init__(self, robots: int, genes: int) -> None:
        self._reigning = np.zeros(robots, [("id", "i8"), *champion_dtype(genes).descr])
        self._reigning["fitness"] = -np.inf
        self._deposed = self._reigning[:0]

    @property
    def reigns(self) -> int:
        """How many have begun."""
        return int(self._reigning["id"].max())

    def members(self) -> Records:
        """Records of `champion_dtype`, each with its `id`; the fittest first, and none alike."""
        return best_distinct(np.concatenate([self._deposed, self._reigning]))

    def add(self, history: History) -> NDArray[np.int64]:
        """Take the next stretch. Returns, for each evaluation, its robot's champion afterwards."""
        crowned = np.empty(len(history.champions), self._reigning.dtype)
        crowned["id"] = self.reigns + 1 + np.arange(len(crowned))
        for field in history.champions.dtype.names or ():
            crowned[field] = history.champions[field]
        reigns, robots = np.concatenate([self._reigning, crowned]), len(self._reigning)
        current = _reign_after_each(history, robots)
        reigns["fitness"][current] = history.evaluations["champion_fitness"]  # The last one stays.
        latest = np.arange(robots)
        latest[history.evaluations["robot"]] = current
        self._reigning = reigns[latest]
        self._deposed = best_distinct(np.concatenate([self._deposed, np.delete(reigns, latest)]))
        ids: NDArray[np.int64] = reigns["id"][current]
        return ids

    def rescore(self, retest: Retest) -> None:
        for reigns in (self._reigning, self._deposed):
            reigns["fitness"] = retested(reigns["fitness"], reigns["genome"], retest)

    def state(self) -> State:
        return {"reigning": self._reigning.copy(), "deposed": self._deposed.copy()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._reigning, self._deposed = state["reigning"].copy(), state["deposed"].copy()


class HallSinceChange(HallOfFame):
    """The hall of a world that changes. Champions scored since the change displace all others."""

    def __init__(self, robots: int, genes: int) -> None:
        super().__init__(robots, genes)
        self._since = HallOfFame(robots, genes)

    def members(self) -> Records:
        recent = self._since.members()
        return recent if len(recent) else super().members()

    def add(self, history: History) -> NDArray[np.int64]:
        evaluations = history.evaluations.copy()
        evaluations["champion_fitness"][evaluations["outdated"]] = -np.inf
        self._since.add(history._replace(evaluations=evaluations))
        return super().add(history)

    def rescore(self, retest: Retest) -> None:
        super().rescore(retest)
        self._since.rescore(retest)

    def state(self) -> State:
        return joined({"ever": super().state(), "since": self._since.state()})

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(part(state, "ever"))
        self._since.restore(part(state, "since"))


def best_distinct(reigns: Records) -> Records:
    """A genome that reigned more than once, or in several robots, counts by its best reign."""
    places: dict[bytes, int] = {}
    for index in np.lexsort((reigns["id"], -reigns["fitness"])):
        if len(places) == SIZE or reigns["fitness"][index] == -np.inf:
            break
        places.setdefault(reigns["genome"][index].tobytes(), index)
    return reigns[list(places.values())]


def _reign_after_each(history: History, robots: int) -> NDArray[np.intp]:
    """For each evaluation, an index into the robots' earlier champions followed by the new ones."""
    evaluations, champions = history.evaluations, history.champions

    def moments(records: Records) -> NDArray[np.int64]:
        return np.array(records["step"] * robots + records["robot"])

    reign = evaluations["robot"].astype(np.intp)
    crownings = np.searchsorted(moments(evaluations), moments(champions))
    reign[crownings] = robots + np.arange(len(champions))
    # Each robot's indices only rise, and the offset keeps one's from running on into the next's.
    order = np.argsort(evaluations["robot"], kind="stable")
    offset = evaluations["robot"][order].astype(np.intp) * (robots + len(champions))
    reign[order] = np.maximum.accumulate(reign[order] + offset) - offset
    return reign
