"""The on-line run: let the robots live a while, and commit what happened."""

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.algorithms.online.driver import Driver, SchemeDriver
from evobot.algorithms.online.hall_of_fame import HallOfFame, HallSinceChange, validation_seed
from evobot.algorithms.online.records import WINDOW_STEPS, History, Records, finite_mean
from evobot.algorithms.online.scheme import SearchSpace
from evobot.errors import EvobotError, located
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import model_of, scheme_of
from evobot.hardware.board.driver import board_driver
from evobot.runs.online_history import OnlineHistory
from evobot.runs.progress import Listener, Progress
from evobot.runs.repertoire import repertoire_of
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Champion, Store
from evobot.score import Score
from evobot.worlds.simulation import Floats, State, joined, part

_TRIALS_BETWEEN_KEYFRAMES = 100
_TRIALS_ON_A_BOARD = 5  # between commits, since a board is slow and may fail at any time
_ROBOT_STEPS_BETWEEN_COMMITS = 2**22
_ROBOT_STEPS_BETWEEN_REPORTS = 2**18
_INTERVALS_BETWEEN_REPORTS = 200
_TRIAL_RUN_STEPS = 2


@contextlib.contextmanager
def driver_of(evaluator: Evaluator) -> Iterator[Driver]:
    """The experiment's robots at the beginning of their lives, and what evolves them."""
    experiment, world, model = evaluator.experiment, evaluator.world, model_of(evaluator.experiment)
    settings, (ancestor, keep_brain) = scheme_of(experiment), evaluator.ancestor()
    assert settings is not None
    check_life(evaluator, ancestor)
    if experiment.board:
        with board_driver(evaluator) as driver:
            yield driver
        return
    space, model_reward = world.gene_space(ancestor), evaluator.reward(lenient=True)
    yield SchemeDriver(
        settings,
        world.open([ancestor] * world.settings.robots, experiment.seed),
        evaluator.reward(lenient=True),
        SearchSpace(*space.bounds, space.resting, repertoire_of(evaluator, ancestor)),
        experiment.seed,
        space.inherited if keep_brain else None,
        functools.partial(model.predict_rewards, space, model_reward) if model else None,
        world.last_change,
    )


def check_life(evaluator: Evaluator, ancestor: Any) -> None:
    """Find a mistake in the robot, its starts or its reward before a run is begun."""
    experiment, task = evaluator.experiment, evaluator.fitness().task
    homes = {"world": evaluator.world, "model": model_of(experiment)}
    with located(experiment.robot.file.name if experiment.robot.file else "robot"):
        task.check_robot(ancestor)
        for table, home in homes.items():
            if home:
                home.check_life(ancestor, task.needs, table)
                life = home.open([ancestor] * home.settings.robots, experiment.seed)
                reward = evaluator.reward(lenient=True)
                if not np.isfinite(reward(life.advance(_TRIAL_RUN_STEPS))).all(axis=0).any():
                    raise reward.not_finite()


class OnlineLoop:
    """Takes a store from wherever it stands to the end of its budget.

    It commits at multiples of a fixed number of steps, and at the end. What is stored does not
    depend on where the commits fell, so an extended run equals one that was always that long.
    """

    def __init__(self, evaluator: Evaluator, driver: Driver) -> None:
        experiment, world = evaluator.experiment, evaluator.world
        settings = scheme_of(experiment)
        assert settings is not None
        self._evaluator, self._driver, self._settings = evaluator, driver, settings
        self._robots = robots = driver.simulation.robots
        self._space = world.gene_space(evaluator.ancestor()[0])
        self._validation_seed = validation_seed(experiment.seed)
        hall = HallSinceChange if world.last_change else HallOfFame
        self._hall = hall(robots, len(self._space.resting))
        self._totals = _Totals()
        trials = _trials_between_commits(robots * settings.trial_steps)
        self._commit_steps = settings.trial_steps * (
            _TRIALS_ON_A_BOARD if experiment.board else trials
        )

    def run(self, store: Store, listener: Listener) -> None:
        if state := OnlineHistory(store).state():
            self._driver.restore(part(state, "driver"))
            self._hall.restore(part(state, "hall"))
            self._totals.restore(part(state, "totals"))
            scoring = ScoringHistory(store)
            if scoring.spent_in_old_physics() == store.spent()["evaluations"]:
                self._rescore(store)
            elif self._has_other_task(store):
                scoring.note_unseen_change(self._totals.evaluations)
                scoring.note_other_task()
                self._rescore(store)
        while True:
            listener(self._progress(store))
            if self._driver.finished:
                return
            counted = dict(self._driver.simulation.counts)
            self._commit(store, self._live(store, listener), counted)

    def _has_other_task(self, store: Store) -> bool:
        """Whether the task may just have changed, and scores the hall of fame otherwise."""
        has_changed = ScoringHistory(store).changed_at() == self._totals.evaluations
        if not has_changed and self._evaluator.python_task is None:
            return False
        then = [member.validated_fitness for member in OnlineHistory(store).hall_of_fame()]
        now = self._validated(self._hall.members()["genome"])
        return any(old not in (-math.inf, new.merit) for old, new in zip(then, now, strict=True))

    def _validated(self, genomes: Floats) -> list[Score]:
        robots = [self._space.robot(genes) for genes in genomes]
        return self._evaluator(robots, [self._validation_seed] * len(robots))

    def _rescore(self, store: Store) -> None:
        """Under a new task or physics, every stored fitness gives way to one from fresh trials."""

        def retest(genomes: Floats) -> Floats:
            return np.array([score.merit for score in self._validated(genomes)], np.float32)

        self._driver.rescore(retest)
        self._hall.rescore(retest)
        self._commit(store, self._driver.advance(0), self._driver.simulation.counts)

    def _live(self, store: Store, listener: Listener) -> History:
        """Advance to the next commit."""
        driver, before, stretches = self._driver, self._progress(store), list[History]()
        end = min((driver.step // self._commit_steps + 1) * self._commit_steps, driver.last_step)
        longest = _INTERVALS_BETWEEN_REPORTS * self._settings.interval
        stride = min(math.ceil(_ROBOT_STEPS_BETWEEN_REPORTS / self._robots), longest)
        evaluations = before.evaluations
        while driver.step < end:
            stretches.append(driver.advance(min(stride, end - driver.step)))
            self._check_first_trials(stretches[-1].evaluations)
            evaluations += len(stretches[-1].evaluations)
            share = min(driver.step / driver.last_step, 0.99)
            listener(Progress(before.run, share, evaluations, before.best_fitness, before.commits))
        return History.joined(stretches)

    def _check_first_trials(self, evaluations: Records) -> None:
        """A reward that fails for every robot from the beginning has a mistake in it."""
        scores = evaluations["score"][evaluations["step"] == self._settings.trial_steps]
        if len(scores) and not np.isfinite(scores).any():
            raise self._evaluator.reward().not_finite()

    def _commit(self, store: Store, history: History, counted: Mapping[str, int]) -> None:
        step, trial_steps = self._driver.step, self._settings.trial_steps
        first_id = self._hall.reigns + 1
        champions = self._hall.add(history)
        self._totals.add(history)
        by_trial = finite_mean(history.performance.reshape(-1, trial_steps))
        members = self._hall.members()
        if not len(members):
            problem = f"by step {step:,}, no robot has a genome that has completed a trial"
            raise EvobotError(f"{problem}; give the robots more energy, or mend the reward")
        genomes = [self._space.robot(genes) for genes in members["genome"]]
        scores = self._validated(members["genome"])
        best = int(np.argmax([score.merit for score in scores]))
        summary = self._summary(scores[best], members["fitness"][best])
        champion = Champion(int(members["id"][best]), self._validation_seed)
        stored = OnlineHistory(store)
        with store.transaction():
            stored.add_trials(history, champions, first_id)
            stored.add_births(history.births)
            stored.add_series(history.series["step"], _columns(history.series, counted))
            stored.add_performance(by_trial, step, trial_steps)
            stored.replace_hall_of_fame(members, genomes, scores)
            scoring = ScoringHistory(store)
            rescored = max(scoring.spent_in_old_physics(), scoring.spent_on_other_task())
            spans = _TRIALS_BETWEEN_KEYFRAMES, rescored
            stored.add_state(step, self._state(), *(trials * trial_steps for trials in spans))
            store.set_results(summary, {"evaluations": step // trial_steps}, champion)
        store.write_champion()

    def _state(self) -> State:
        parts = self._driver.state(), self._hall.state(), self._totals.state()
        return joined(dict(zip(("driver", "hall", "totals"), parts, strict=True)))

    def _summary(self, validated: Score, stored: float) -> dict[str, Any]:
        step, totals = self._driver.step, self._totals
        return {
            "best_fitness": None if validated.failed else validated.fitness,
            "stored_fitness": float(stored),
            "evaluations": totals.evaluations,
            "robot_steps": step * self._robots,
            **({"model_steps": self._driver.model_steps} if self._settings.screens else {}),
            **self._driver.simulation.counts,
            "mean_performance": totals.performance / max(step - totals.blank_steps, 1),
            "final_performance": float(totals.latest.mean()),
            **({"failures": {"NaN or infinity": totals.failures}} if totals.failures else {}),
        }

    def _progress(self, store: Store) -> Progress:
        """As of the last commit."""
        step, best = self._driver.step, (store.summary() or {}).get("best_fitness")
        share = 1.0 if self._driver.finished else min(step / self._driver.last_step, 0.99)
        commits = math.ceil(step / self._commit_steps)
        return Progress(str(store.folder), share, self._totals.evaluations, best, commits)


class _Totals:
    """What the summary needs of the whole history."""

    def __init__(self) -> None:
        self.evaluations, self.performance, self.latest = 0, 0.0, np.empty(0)
        self.failures = self.blank_steps = 0  # In a blank step, no robot's reward was finite.

    def add(self, history: History) -> None:
        self.evaluations += len(history.evaluations)
        self.failures += int(np.isinf(history.evaluations["score"]).sum())
        performance = history.performance[np.isfinite(history.performance)]
        self.blank_steps += len(history.performance) - len(performance)
        # One step after another, so that rounding does not depend on where a stretch ends.
        self.performance = float(np.append(self.performance, performance).cumsum()[-1])
        self.latest = np.append(self.latest, performance)[-WINDOW_STEPS:]

    def state(self) -> State:
        return {name: np.array(value) for name, value in vars(self).items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.evaluations, self.performance = int(state["evaluations"]), float(state["performance"])
        self.latest = state["latest"]
        self.failures = int(state.get("failures", 0))
        self.blank_steps = int(state.get("blank_steps", 0))


def _trials_between_commits(robot_steps_a_trial: int) -> int:
    """A divisor of the trials between keyframes, so that every keyframe is a commit."""
    affordable = min(_ROBOT_STEPS_BETWEEN_COMMITS // robot_steps_a_trial, _TRIALS_BETWEEN_KEYFRAMES)
    return next((n for n in range(affordable, 0, -1) if _TRIALS_BETWEEN_KEYFRAMES % n == 0), 1)


def _columns(series: Records, counted: Mapping[str, int]) -> dict[str, NDArray[Any]]:
    """Counts, which stood at `counted` before these spans, become events in each span."""
    events = {name: np.diff(series[name], prepend=before) for name, before in counted.items()}
    return {name: series[name] for name in ("active", "diversity")} | events
