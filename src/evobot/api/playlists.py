"""What the viewer can play of a run, a study, or a server's work."""

import functools
import math
import threading
from collections import deque
from pathlib import Path

import numpy as np

from evobot.analysis.report.front import front_of
from evobot.analysis.report.records import Curve, fitness_unit, runs_in, spread_out, unit_of
from evobot.api.experiments import draft_of, warn_of_old_physics
from evobot.api.replays import Request, one_trial, scored_afresh, scored_before
from evobot.drawing.filming import filming_of, quantity, replay_of
from evobot.drawing.replay import Replay, ScoredRobot
from evobot.errors import EvobotError
from evobot.executors.servers.answering import Answer
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import has_python_task, scheme_of, style_of, worlds_of
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.online_history import OnlineHistory
from evobot.runs.replay import rewound
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Store
from evobot.tasks.registry import PythonTask
from evobot.tasks.reward import Reward
from evobot.viewer.playlist import Playlist, ProgressCurve, Selection, check_time

_TRIALS_KEPT = 200
_OLD_PHYSICS = "The physics has changed since, so this is not just what happened"
_OLD_TASK = "The task has changed since, so this is not just what happened"
_MAX_POINTS = 200
_MAX_MEMBERS = 1000
_LEAD_IN = 0.35
"""The share of a stretch that comes before the fault or event at which the viewer opens."""


def playlist_in(folder: Path, request: Request) -> Playlist:
    """Of a run; or of a study's best run, from which the others can be reached."""
    with Store(folder) as store:
        if "study" in store.settings():
            return _Study(folder, request).leader()
        store.require_champion()
    return _run_playlist(folder, folder.resolve().name, request)


def _run_playlist(folder: Path, title: str, request: Request) -> Playlist:
    """An on-line history cannot be changed, so another trial of it is one of its champion's."""
    if scheme_of(draft_of(folder, trust=request.trust).check()) is None:
        warn_of_old_physics(folder)
        return _OfflineRun(folder, title, request)
    if request.trial is None and not request.changes_the_trial:
        warn_of_old_physics(folder)
        return _OnlineRun(folder, title, request.task)
    return one_trial(folder, None, title, request)


def _with_unit(title: str, unit: str) -> str:
    return f"{title} ({unit})" if unit else title


class _OfflineRun(Playlist):
    """Any individual, and by default a generation's champion, in the trial that scored it."""

    counts = "Generation"

    def __init__(self, folder: Path, title: str, request: Request) -> None:
        self._folder, self._title, self._request = folder, title, request
        self._experiment = draft_of(folder).check()
        self._replay_of = functools.lru_cache(maxsize=8)(self._make_replay)

    def latest(self) -> int:
        with Store(self._folder) as store:
            return OfflineHistory(store).standing().generation

    def select(
        self, generation: int | None, individual: int | None, time: float | None
    ) -> Selection:
        if generation is not None and individual is not None:
            problem = "this picks a robot, and so does `generation=`; give one"
            raise EvobotError(problem, "`individual=`")
        with Store(self._folder) as store:
            now = OfflineHistory(store).standing()
        for name, value, last in (
            ("generation", generation, now.generation),
            ("individual", individual, now.evaluations),
        ):
            if value is not None and not 1 <= value <= last:
                raise EvobotError(f"there is no {name} {value}; use 1 to {last}", f"`{name}=`")
        selection = Selection(generation or now.generation, individual, time)
        if time is not None:
            check_time(time, self.replay(selection).end, "trial")
        return selection

    def replay(self, selection: Selection) -> Replay:
        with Store(self._folder) as store:
            champion = OfflineHistory(store).standing(selection.number).champion
        return self._replay_of(selection.individual or champion)

    def _make_replay(self, individual: int) -> Replay:
        with Store(self._folder) as store, store.transaction():
            history, unit = OfflineHistory(store), self._unit(store)
            birth, [born] = history.birth(individual), history.cohort([individual]).generation
            was_champion = history.standing(int(born)).champion == individual
            is_old = individual <= ScoringHistory(store).spent_in_old_physics()
        if birth.robot is None:
            raise EvobotError(f"individual {individual} never developed a body; choose another")
        request, stored = self._request, birth.score
        changes = {"seed": birth.seed, **(request.changes or {})}
        experiment = draft_of(self._folder, changes, request.seed, request.task).check()
        # The store says how the trials went, but only a champion's say what became of the lights.
        has_lights = any(world.settings.lights for world in worlds_of(experiment).worlds.values())
        is_known = was_champion or not has_lights or style_of(experiment) is Reward
        is_as_stored = not (request.changes_the_trial or request.task)
        if has_python_task(experiment) and is_known and is_as_stored:
            scored = scored_before(birth.robot, experiment, stored, unit)
        else:
            scored = scored_afresh(birth.robot, experiment, str(self._folder), request.task)
        heading = [self._title, f"Individual {individual}, born in generation {born}"]
        if quantity(stored.fitness) != quantity(scored.score.fitness):
            was = "it failed" if stored.failed else f"it scored {quantity(stored.fitness, unit)}"
            heading.append(f"In the run {was}")
        if is_old:
            heading.append(_OLD_PHYSICS)
        return replay_of(scored, request.trial_number, tuple(heading))

    def _unit(self, store: Store) -> str:
        return fitness_unit(self._experiment, store.summary() or {})

    def progress(self) -> ProgressCurve:
        with Store(self._folder) as store:
            table, unit = OfflineHistory(store).table("generations"), self._unit(store)
        rows = spread_out(len(table["generation"]), _MAX_POINTS)
        names = "generation", "champion_fitness", "mean"
        numbers, best, mean = (np.array(table[name], float)[rows] for name in names)
        return ProgressCurve(_with_unit("Fitness", unit), numbers, {"champion": best, "mean": mean})

    def members(self, number: int) -> dict[int, str]:
        """A front is that generation's. An archive is kept only as it stands now."""
        with Store(self._folder) as store, store.transaction():
            history, unit = OfflineHistory(store), self._unit(store)
            if objectives := getattr(self._experiment.evolution, "objectives", None):
                front = front_of(history, number, objectives).items()
                found = {id: dict(zip(objectives, values, strict=True)) for id, values in front}
            else:
                fittest = sorted(history.elites(), key=lambda elite: -elite.fitness)[:_MAX_MEMBERS]
                found = {
                    elite.individual: {**elite.descriptors, "fitness": elite.fitness}
                    for elite in sorted(fittest, key=lambda elite: elite.cell)
                }
        return {
            id: ", ".join(
                f"{name} {quantity(value, unit if name == 'fitness' else unit_of(name), 3)}"
                for name, value in measures.items()
            )
            for id, measures in found.items()
        }


class _OnlineRun(Playlist):
    """The stretch of life that leads up to the end of each evaluation, or on from any moment."""

    counts = "Evaluation"

    def __init__(self, folder: Path, title: str, task: PythonTask | None) -> None:
        self._folder, self._title, self._task = folder, title, task
        evaluator = self._evaluator()
        self._unit = evaluator.fitness().task.unit  # If it is not trusted, this says so at once.
        self._world, self._filming = evaluator.world, filming_of(evaluator.world)
        scheme = scheme_of(evaluator.experiment)
        assert scheme
        self._trial_steps, self._interval = scheme.trial_steps, self._world.settings.control_step
        self._stretch_steps = self._filming.stretch_steps(self._world.settings)

    def _evaluator(self) -> Evaluator:
        """Anew each time, since the run may have been extended."""
        return Evaluator(draft_of(self._folder).check(), self._task)

    def latest(self) -> int:
        with Store(self._folder) as store:
            return store.spent().get("evaluations", 0)

    def starting_at(self, time: float) -> Selection:
        latest = self.latest()
        check_time(time, latest * self._trial_steps * self._interval, "run")
        last = time / self._interval + self._stretch_steps
        return Selection(min(math.ceil(last / self._trial_steps), latest), time=time)

    def highlight(self) -> Selection:
        change = self._world.last_change
        if not 0 < change < self.latest() * self._trial_steps:
            return super().highlight()
        first = max(change - _LEAD_IN * self._stretch_steps, 0)
        return self.starting_at(round(first * self._interval))

    def replay(self, selection: Selection) -> Replay:
        last = selection.number * self._trial_steps
        if selection.time is not None:
            chosen = math.floor(selection.time / self._interval + 1e-6)
            last = min(last, chosen + self._stretch_steps)
        first, evaluator = max(last - self._stretch_steps, 0), self._evaluator()
        with Store(self._folder) as store, rewound(evaluator, store, first) as driver:
            caption = self._title, *self._performance(store, first, last)
            if first < ScoringHistory(store).spent_in_old_physics() * self._trial_steps:
                caption += (_OLD_PHYSICS,)
            elif first < ScoringHistory(store).spent_on_other_task() * self._trial_steps:
                caption += (_OLD_TASK,)
            return self._filming.stretch(self._world.settings, driver, first, last, caption)

    def _performance(self, store: Store, first: int, last: int) -> list[str]:
        curve = Curve(*OnlineHistory(store).performance())
        if not len(curve.x) or curve.end <= first:
            return []
        [mean] = curve.means(np.array([first, min(last, curve.end)]))
        return [f"Mean reward {quantity(mean, self._unit, 3)}"]

    def progress(self) -> ProgressCurve | None:
        with Store(self._folder) as store:
            curve = Curve(*OnlineHistory(store).performance())
        if not len(curve.x):
            return None
        ends = curve.x[spread_out(len(curve.x), _MAX_POINTS)]
        series = {"mean reward": curve.means(np.append(0, ends))}
        change = self._world.last_change / self._trial_steps or None
        title = _with_unit("Reward", self._unit)
        return ProgressCurve(title, ends / self._trial_steps, series, change)


class _Study:
    """The runs that a study has begun."""

    def __init__(self, folder: Path, request: Request) -> None:
        self._folder, self._request = folder, request
        self._runs: dict[str, Path] = {}
        with Store(folder) as store:
            self._has_conditions = bool(store.settings()["study"].get("grid"))

    def names(self) -> list[str]:
        for run, label in runs_in(self._folder)[0].items():
            seed = f"Seed {run.name.rpartition('seed')[2]}"
            self._runs[f"{seed}, {label}" if self._has_conditions else seed] = run
        return list(self._runs)

    def playlist(self, name: str) -> Playlist:
        title = f"{self._folder.resolve().name}: {name}"
        playlist = _run_playlist(self._runs[name], title, self._request)
        playlist.study, playlist.name = self, name
        return playlist

    def leader(self) -> Playlist:
        """Of the best run that has finished; until one has, of the first that has results."""
        with Store(self._folder) as store:
            best = store.champions_run() if store.champion() else None
        for name in sorted(self.names(), key=lambda name: self._runs[name] != best):
            with Store(self._runs[name]) as run:
                if run.champion():
                    return self.playlist(name)
        raise EvobotError("its runs have no results yet; let it run longer", str(self._folder))


class RecentTrials(Playlist):
    """The last trials that a server scored. Any thread may add to them."""

    counts = "Trial"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._trials: deque[tuple[ScoredRobot, int]] = deque(maxlen=_TRIALS_KEPT)
        self._count = 0

    def add(self, answer: Answer) -> None:
        unit = fitness_unit(answer.experiment, {})
        scored = scored_before(answer.robot, answer.experiment, answer.score, unit)
        scored = scored._replace(seed=answer.seed)
        trials = range(1, len(scored.score.trials) + 1)
        with self._lock:
            self._trials.extend((scored, trial) for trial in trials)
            self._count += len(trials)

    def latest(self) -> int:
        return self._count

    def replay(self, selection: Selection) -> Replay:
        with self._lock:
            age = self._count - selection.number
            if age >= len(self._trials):
                raise EvobotError(f"only the last {_TRIALS_KEPT} trials are kept; choose one")
            scored, trial = self._trials[-1 - age]
        return replay_of(scored, trial, (f"Trial {selection.number:,}",))
