"""Tasks that are ready to score batches of robots. A fault in a task fails only its own robot."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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
from evobot.worlds.modular.episode import Episode, run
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
        pairs = zip(robots, seeds, strict=True)
        scorers = [_Scorer(self, *pair, is_alone=len(robots) == 1) for pair in pairs]
        for turns in self._packs([one for one in scorers if one.error is None], world.settings):
            self._run(world.settings, [turn for turn in turns if turn[0].error is None])
        return [scorer.score() for scorer in scorers]

    def _has(self, hook: str) -> bool:
        return getattr(self.task, hook) is not getattr(Task, hook)

    def _packs(
        self, scorers: list["_Scorer"], world: ModularSettings
    ) -> Iterator[list[tuple["_Scorer", int]]]:
        """The trials that are run together. Hooks see one robot's trials one after another."""
        trials = range(world.trials)
        if self._has("before_trial") or self._has("after_step"):
            for places in by_size(scorer.robot for scorer in scorers):
                yield from ([(scorers[n], trial) for n in places] for trial in trials)
        else:
            turns = [(scorer, trial) for scorer in scorers for trial in trials]
            for places in by_size(scorer.robot for scorer, _ in turns):
                yield [turns[n] for n in places]

    def _run(self, world: ModularSettings, turns: list[tuple["_Scorer", int]]) -> None:
        if not turns:
            return
        entries = [Entry(scorer.robot, trial, scorer.seed) for scorer, trial in turns]
        simulation = ModularSimulation.of_trials(world, entries)
        pairs = zip(turns, simulation.episodes, strict=True)
        playing = [_Turn(scorer, episode, Trial(episode)) for (scorer, _), episode in pairs]
        for scorer, episode, trial in playing:
            if episode.ending is None:
                scorer.call(scorer.task.before_trial, trial)
        if self._has("after_step"):
            _step_together(playing)
        simulation.finish()
        for scorer, episode, trial in playing:
            scorer.call(functools.partial(scorer.conclude, episode), trial)


class _Scorer:
    """One robot, its own instance of the task, and what has come of its trials."""

    task: Task

    def __init__(self, fitness: TrialFitness, robot: Robot, seed: int, is_alone: bool) -> None:
        self.robot, self.seed, self._source, self._is_alone = robot, seed, fitness.source, is_alone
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
            self.error = error if self._is_alone else _without_tracebacks(error)
        if self.error is not None:
            trial.stop()

    def conclude(self, episode: Episode, trial: Trial) -> None:
        task, ending = self.task, episode.ending
        assert ending is not None
        time, lights = round(trial.time, 9), tuple(episode.light_changes)
        course = ending.name.lower(), time, lights, episode.placement.removed
        fitness = FAILED if ending.is_failure else finite_score(task.score(trial), task.score)
        self._trials.append(TrialScore(fitness, *course))
        self._measures.append(None if ending.is_failure else _measures(task, episode, trial))

    def score(self) -> Score:
        return _contained(self._combined) if self.error is None else _failure(self.error)

    def _combined(self) -> Score:
        trials, task = tuple(self._trials), self.task
        if None in self._measures:
            return Score.of_failure(trials[self._measures.index(None)].ended, trials)
        with traced_to(self._source):
            fitness = finite_score(task.combine([trial.fitness for trial in trials]), task.combine)
        return Score(fitness, trials, mean_measures(filter(None, self._measures)))


class _Turn(NamedTuple):
    """A trial that is under way: as the world has it, and as its task sees it."""

    scorer: _Scorer
    episode: Episode
    trial: Trial


def _step_together(playing: list[_Turn]) -> None:
    while playing := [turn for turn in playing if turn.episode.ending is None]:
        run([turn.episode for turn in playing], 1)
        for scorer, episode, trial in playing:
            if not (episode.ending and episode.ending.is_failure):
                scorer.call(scorer.task.after_step, trial)


def _without_tracebacks(error: EvobotError) -> EvobotError:
    """Through them, each failed robot's score would keep a whole simulation in memory."""
    cause: BaseException | None = error
    while cause is not None and cause.__traceback__ is not None:
        cause = cause.with_traceback(None).__context__
    return error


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


def _measures(task: Task, episode: Episode, trial: Trial) -> dict[str, float]:
    measures = task.measures(trial)
    if not isinstance(measures, Mapping) or not all(isinstance(name, str) for name in measures):
        problem = f"measures returned {quoted(measures)}; return a dictionary of numbers by name"
        raise EvobotError(problem, Source.of(task.measures).place)
    own = {name: finite_score(value, task.measures) for name, value in measures.items()}
    return behaviour_in(episode, trial.positions) | own
