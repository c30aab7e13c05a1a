"""Tasks that are ready to score batches of robots. A fault in a task fails only its own robot."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evobot.errors import EvobotError, quoted
from evobot.files import File
from evobot.robot.robot import Robot
from evobot.score import FAILED, Score, TrialScore, mean_measures
from evobot.tasks.base import BaseTask
from evobot.tasks.reward import Reward, RunningReward
from evobot.tasks.scripts.evaluation import evaluate_script
from evobot.tasks.scripts.rehearsal import Rehearsals
from evobot.tasks.task import Task, Trial
from evobot.user_code import Source, finite_score, traced_to
from evobot.worlds.modular.behaviour import behaviour_in
from evobot.worlds.modular.episode import run
from evobot.worlds.modular.model import check_size
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.simulation import Entry, ModularSimulation, by_size
from evobot.worlds.world import World

_LONGEST_REASON = 80


@dataclass(frozen=True)
class Fitness(ABC):
    """A `FitnessFunction`, and the class whose attributes say what its task is like."""

    task: type[BaseTask]

    @abstractmethod
    def __call__(
        self, world: World[Any, Any], robots: Sequence[Any], seeds: Sequence[int]
    ) -> list[Score]: ...


@dataclass(frozen=True)
class TrialFitness(Fitness):
    """A `Task`. Each robot gets a `new` one, and any fault is traced to a user's `source`."""

    new: Callable[[], Task]
    source: Source | None = None

    def __call__(
        self, world: World[ModularSettings, Robot], robots: Sequence[Robot], seeds: Sequence[int]
    ) -> list[Score]:
        candidates = [_Candidate(self, *pair) for pair in zip(robots, seeds, strict=True)]
        for turns in self._packs([one for one in candidates if one.error is None], world.settings):
            self._run(world.settings, [turn for turn in turns if turn[0].error is None])
        return [candidate.score() for candidate in candidates]

    def _has(self, hook: str) -> bool:
        return getattr(self.task, hook) is not getattr(Task, hook)

    def _packs(
        self, candidates: list["_Candidate"], world: ModularSettings
    ) -> Iterator[list[tuple["_Candidate", int]]]:
        """The trials that are run together. Hooks see one robot's trials one after another."""
        trials = range(world.trials)
        if self._has("before_trial") or self._has("after_step"):
            for places in by_size(candidate.robot for candidate in candidates):
                yield from ([(candidates[n], trial) for n in places] for trial in trials)
        else:
            turns = [(candidate, trial) for candidate in candidates for trial in trials]
            for places in by_size(candidate.robot for candidate, _ in turns):
                yield [turns[n] for n in places]

    def _run(self, world: ModularSettings, turns: list[tuple["_Candidate", int]]) -> None:
        if not turns:
            return
        entries = [Entry(candidate.robot, trial, candidate.seed) for candidate, trial in turns]
        simulation = ModularSimulation.of_trials(world, entries)
        playing = [(c, Trial(e)) for (c, _), e in zip(turns, simulation.episodes, strict=True)]
        for candidate, trial in playing:
            if trial._episode.ending is None:
                candidate.call(candidate.task.before_trial, trial)
        if self._has("after_step"):
            _step_together(playing)
        simulation.finish()
        for candidate, trial in playing:
            candidate.call(candidate.conclude, trial)


class _Candidate:
    """One robot, its own instance of the task, and what has come of its trials."""

    task: Task

    def __init__(self, fitness: TrialFitness, robot: Robot, seed: int) -> None:
        self.robot, self.seed, self._source = robot, seed, fitness.source
        self.error: EvobotError | None = None
        self._trials: list[TrialScore] = []
        self._measures: list[dict[str, float] | None] = []
        try:
            check_size(robot.body)
            with traced_to(self._source):
                fitness.task.check_robot(robot)
                self.task = fitness.new()
        except EvobotError as error:
            self.error = error

    def call(self, method: Callable[[Trial], object], trial: Trial) -> None:
        """A fault in the task ends this robot's trials, and no other's."""
        try:
            if self.error is None:
                with traced_to(self._source):
                    method(trial)
        except EvobotError as error:
            self.error = error
        if self.error is not None:
            trial.stop()

    def conclude(self, trial: Trial) -> None:
        episode, task = trial._episode, self.task
        assert episode.ending is not None
        lights, has_failed = tuple(episode.light_changes), episode.ending.is_failure
        course = (
            episode.ending.name.lower(),
            round(trial.time, 9),
            lights,
            episode.placement.removed,
        )
        fitness = FAILED if has_failed else finite_score(task.score(trial), task.score)
        self._trials.append(TrialScore(fitness, *course))
        self._measures.append(None if has_failed else _measures(task, trial))

    def score(self) -> Score:
        return _contained(self._combined) if self.error is None else _failure(self.error)

    def _combined(self) -> Score:
        trials, task = tuple(self._trials), self.task
        if None in self._measures:
            return Score.of_failure(trials[self._measures.index(None)].ended, trials)
        with traced_to(self._source):
            fitness = finite_score(task.combine([trial.fitness for trial in trials]), task.combine)
        return Score(fitness, trials, mean_measures(filter(None, self._measures)))


def _step_together(playing: list[tuple[_Candidate, Trial]]) -> None:
    while playing := [pair for pair in playing if pair[1]._episode.ending is None]:
        run([trial._episode for _, trial in playing], 1)
        for candidate, trial in playing:
            ending = trial._episode.ending
            if not (ending and ending.is_failure):
                candidate.call(candidate.task.after_step, trial)


@dataclass(frozen=True)
class ScriptFitness(Fitness):
    """One of RoboGen's JavaScript scenarios."""

    script: File

    def __call__(
        self, world: World[ModularSettings, Robot], robots: Sequence[Robot], seeds: Sequence[int]
    ) -> list[Score]:
        script, settings, scores = self.script, world.settings, {}
        for places in by_size(robots):
            pack = Rehearsals(script, settings, [(robots[n], seeds[n]) for n in places])
            for number, n in enumerate(places):
                rehearsed = functools.partial(pack.of, number)
                scores[n] = _contained(
                    evaluate_script, script, settings, robots[n], seeds[n], rehearsed
                )
        return [scores[n] for n in range(len(robots))]


@dataclass(frozen=True)
class RewardFitness(Fitness):
    """A `Reward`, averaged over fresh trials."""

    new: Callable[[], Reward]
    source: Source | None = None

    def __call__(
        self, world: World[Any, Any], robots: Sequence[Any], seeds: Sequence[int]
    ) -> list[Score]:
        try:
            with traced_to(self.source):
                for robot in robots:
                    self.task.check_robot(robot)
            return world.validate(robots, self.reward(), seeds)
        except EvobotError as error:
            if len(robots) == 1:
                return [_failure(error)]
        half = len(robots) // 2  # A reward sees all robots at once, so find the one at fault.
        return self(world, robots[:half], seeds[:half]) + self(world, robots[half:], seeds[half:])

    def reward(self, lenient: bool = False) -> RunningReward:
        """For one simulation. If `lenient`, a reward that is not finite is passed on."""
        return RunningReward(self.new, self.source, lenient)


def _contained(score: Callable[..., Score], *arguments: object) -> Score:
    try:
        return score(*arguments)
    except EvobotError as error:
        return _failure(error)


def _failure(error: EvobotError) -> Score:
    reason = error.problem.partition(";")[0][:_LONGEST_REASON]
    return Score.of_failure(reason, error=error)


def _measures(task: Task, trial: Trial) -> dict[str, float]:
    measures = task.measures(trial)
    if not isinstance(measures, Mapping) or not all(isinstance(name, str) for name in measures):
        problem = f"measures returned {quoted(measures)}; return a dictionary of numbers by name"
        raise EvobotError(problem, Source.of(task.measures).place)
    own = {name: finite_score(value, task.measures) for name, value in measures.items()}
    return behaviour_in(trial._episode, trial.positions) | own
