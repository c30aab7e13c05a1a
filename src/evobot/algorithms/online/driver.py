"""The loop that joins a scheme to a simulation."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.lib.recfunctions import require_fields
from numpy.typing import ArrayLike, NDArray

from evobot.algorithms.online.records import (
    EVALUATION,
    History,
    Moment,
    Records,
    champion_dtype,
    finite_mean,
    series_dtype,
)
from evobot.algorithms.online.registry import scheme_type
from evobot.algorithms.online.scheme import Retest, SearchSpace, SurrogateModel
from evobot.algorithms.online.settings import SchemeSettings
from evobot.errors import EvobotError
from evobot.worlds.simulation import (
    Floats,
    RewardFunction,
    Simulation,
    State,
    fits,
    in_blocks,
    joined,
    part,
)


class Driver(ABC):
    """An on-line run. How it is cut into calls of `advance` makes no difference to it.

    Attributes:
        simulation: The robots in their world.
        last_step: The step at which the run ends.
    """

    def __init__(
        self, simulation: Simulation, reward: RewardFunction, last_step: int, genes: int
    ) -> None:
        self.simulation, self._reward, self.last_step = simulation, reward, last_step
        self._nothing = History(
            evaluations=np.empty(0, EVALUATION),
            champions=np.empty(0, champion_dtype(genes)),
            performance=np.empty(0),
            series=np.empty(0, series_dtype(simulation.counts)),
        )

    @property
    def step(self) -> int:
        return self.simulation.steps

    @property
    def finished(self) -> bool:
        return self.step >= self.last_step

    @property
    def model_steps(self) -> int:
        """The steps that all robots together have taken in their surrogate model."""
        return 0

    @abstractmethod
    def advance(self, steps: int) -> History:
        """Run for at least `steps`, or else to the end of the run."""

    @abstractmethod
    def watch(self, steps: int) -> Iterator[Moment]:
        """Run as `advance` does, but one step at a time."""

    @abstractmethod
    def state(self) -> State:
        """The state of the run, its world's included."""

    @abstractmethod
    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Go on from the `state` of a run that differs at most in its number of evaluations."""

    @abstractmethod
    def rescore(self, retest: Retest) -> None:
        """Replace the robots' stored fitnesses, after a change of the task or the physics."""


class SchemeDriver(Driver):
    """A run in which a `Scheme` evolves the robots."""

    def __init__(
        self,
        settings: SchemeSettings,
        simulation: Simulation,
        reward: RewardFunction,
        space: SearchSpace,
        seed: int,
        start: ArrayLike | None = None,
        model: SurrogateModel | None = None,
        last_change: int = 0,
    ) -> None:
        """Evolve the robots of a new simulation, from the genome `start` or else random ones.

        `reward` turns its readings into steps × robots rewards. Screening needs a `model`.
        Fitness earned before step `last_change` is marked as outdated.
        """
        self.settings = settings
        self._scheme = scheme_type(settings)(
            settings, simulation.robots, space, seed, start, model, last_change
        )
        super().__init__(simulation, reward, settings.steps, len(space.resting))
        self._reported = np.full_like(self._scheme.ask(), np.nan)

    @property
    def step(self) -> int:
        return self._scheme.step

    @property
    def model_steps(self) -> int:
        return self._scheme.model_steps

    def champions(self) -> tuple[Floats, Floats]:
        """Each robot's champion, and its stored fitness, which tends to flatter it."""
        return self._scheme.champions(np.arange(self.simulation.robots))

    def advance(self, steps: int | None = None) -> History:
        """Run for `steps`, rounded up to whole intervals, or at most to the end of the run."""
        stretches = [self._run_interval() for _ in self._intervals(steps)]
        return History.joined(stretches) if stretches else self._nothing

    def watch(self, steps: int) -> Iterator[Moment]:
        for _ in self._intervals(steps):
            self.simulation.install(self._scheme.ask())
            earned: list[Floats] = []
            for left in reversed(range(self.settings.interval)):
                readings = self.simulation.advance(1)
                earned.append(self._reward(readings))
                history = self._nothing if left else self._tell(earned)
                yield Moment(readings, earned[-1], history.births)

    def state(self) -> State:
        parts = {"world": self.simulation.state(), "scheme": self._scheme.state()}
        parts["reward"] = self._reward.state()
        return {"reported": self._reported.copy(), **joined(parts)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        if "world.physics" in state:  # Of format 1, which the world takes up as well as it can.
            self.simulation.restore(part(state, "world"))
            state = {**state, **joined({"world": self.simulation.state()})}
        expected = {k: own for k, own in self.state().items() if not k.startswith("reward.")}
        if "scheme.last_id" not in state:
            state = _without_ancestry(state, expected)
        for name, own in expected.items():
            if name not in state or not fits(name, state[name], own):
                raise EvobotError(
                    f"the saved state does not fit these settings (at {name}); "
                    "restore it with the settings that it was made with"
                )
        self._reported[:] = state["reported"]
        self.simulation.restore(part(state, "world"))
        self._scheme.restore(part(state, "scheme"))
        self._reward.restore(part(state, "reward"))

    def rescore(self, retest: Retest) -> None:
        self._scheme.rescore(retest)

    def _intervals(self, steps: int | None) -> range:
        end = self.last_step if steps is None else min(self.step + steps, self.last_step)
        return range(self.step, end, self.settings.interval)

    def _run_interval(self) -> History:
        self.simulation.install(self._scheme.ask())
        blocks = in_blocks(self.simulation, self.settings.interval)
        return self._tell(list(map(self._reward, blocks)))

    def _tell(self, blocks: list[Floats]) -> History:
        rewards = np.concatenate(blocks)
        evaluations = self._scheme.tell(rewards, self.simulation.listen())
        champions, births = self._new_champions(evaluations), self._scheme.take_births()
        return History(evaluations, champions, finite_mean(rewards), births, self._sample())

    def _sample(self) -> Records:
        if self.step % self.settings.trial_steps:
            return self._nothing.series
        genomes = self._scheme.champions(self._scheme.active)[0]
        diversity = np.sqrt(genomes.var(axis=0).mean()) if len(genomes) else 0
        row = self.step, len(genomes), diversity, *self.simulation.counts.values()
        return np.array([row], self._nothing.series.dtype)

    def _new_champions(self, evaluations: Records) -> Records:
        if not len(evaluations):
            return self._nothing.champions
        robots = evaluations["robot"].astype(np.intp)
        genomes, fitness = self._scheme.champions(robots)
        new = (genomes != self._reported[robots]).any(axis=1)
        self._reported[robots] = genomes
        records = np.empty(np.count_nonzero(new), self._nothing.champions.dtype)
        records["robot"], records["step"] = robots[new], self.step
        records["fitness"], records["genome"] = fitness[new], genomes[new]
        return records


def _without_ancestry(state: Mapping[str, NDArray[Any]], expected: State) -> State:
    """Format 1 numbered no births, so every genome in its states has the id 0: unknown."""
    whole = dict(state)
    for name, own in expected.items():
        if name.endswith(("_id", "_ids")):
            whole[name] = np.zeros_like(own)
        elif name in state and own.dtype.names:
            whole[name] = require_fields(state[name], own.dtype)
    return whole
