"""Scoring robots, one or many, and auditing a score."""

import itertools
import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.api.experiments import (
    Changes,
    ExperimentLike,
    default_world,
    draft_of,
    robot_and_experiment,
)
from evobot.api.robots import RobotLike, load_robot
from evobot.errors import EvobotError, located, quoted, warn
from evobot.executors.cores import cores
from evobot.executors.executor import LARGEST_SHARE, Workers, even_slices
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.robot_files import AnyRobot, warn_of_overlap
from evobot.experiment.schema import Experiment, style_of
from evobot.robot.robot import Robot
from evobot.runs.audit import audit_of
from evobot.score import Score, check_errors
from evobot.tasks.registry import PythonTask
from evobot.tasks.reward import Reward
from evobot.worlds.world import Sampling

MAX_RECORDING = 2 * 10**9
"""In bytes, for one call of `evaluate`."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` returns. Every array has one item for each robot, in the order given.

    Attributes:
        fitness: Higher is better. It reads −10000 for a robot that failed.
        failed: Whether each robot failed.
        measures: Arrays by name, such as "distance". They hold NaN where a robot has no value.
        scores: Each robot's whole score, as `simulate` returns it.
        recordings: For each robot, a `BodyRecording` or an `ArenaRecording` of each of its score's
            `trials`. It is empty unless `record=` asked for them.
    """

    fitness: NDArray[np.float64]
    failed: NDArray[np.bool_]
    measures: Mapping[str, NDArray[np.float64]] = field(repr=False)
    scores: Sequence[Score] = field(repr=False)
    recordings: Sequence[Sequence[Any]] = field(repr=False)

    @classmethod
    def of(cls, scores: Sequence[Score], recordings: Sequence[Sequence[Any]] = ()) -> "Evaluation":
        names = dict.fromkeys(itertools.chain.from_iterable(score.measures for score in scores))
        return cls(
            np.array([score.fitness for score in scores], float),
            np.array([score.failed for score in scores], bool),
            {n: np.array([s.measures.get(n, np.nan) for s in scores], float) for n in names},
            scores,
            recordings,
        )


def evaluate(
    robots: Iterable[RobotLike],
    world: ExperimentLike | None = None,
    *,
    task: PythonTask | None = None,
    seed: int | None = None,
    changes: Changes | None = None,
    workers: int | None = None,
    record: bool | float = False,
    trust: bool = False,
) -> Evaluation:
    """Score many robots at once, on all cores. Each gets the score that `simulate` would give it.

    Args:
        robots: Robots or controllers, their files, standard bodies' names, or runs' folders.
            A run stands for its champion alone: it does not bring its world.
        world: An experiment, of which only the task, world and hardware count. By default it is
            8 s of racing on flat ground, or for controllers fast-forward in the empty arena.
        task: In place of the experiment's, as for `simulate`.
        seed: For the noise, which is the same for every robot; by default the experiment's.
        changes: Settings to change, by dotted key.
        workers: How many cores to use; by default all. The result does not depend on it.
        record: True also records every trial, with a frame at each control step. A number gives
            the seconds between frames instead, to the simulator's nearest step.
        trust: Whether to run Python that is stored in a run, and that you have not run before.

    Returns:
        Arrays of the robots' `fitness`, `measures` and whether they `failed`; and any `recordings`.

    Raises:
        EvobotError: For bad input; for recordings that could take over 2 GB; or, with its line,
            for a task that can score no robot at all.
    """
    if not (given := _listed(robots)):
        return Evaluation.of([])
    if world is None:
        is_run = isinstance(given[0], str | os.PathLike) and os.path.isdir(given[0])
        world = default_world(load_robot(given[0]) if is_run else given[0])  # type: ignore[arg-type]
    evaluator = Evaluator(draft_of(world, changes, seed, task, trust).check(), task)
    evaluator.fitness()
    batch = [checked_robot(robot, evaluator, f"robots[{n}]") for n, robot in enumerate(given)]
    bodies = {robot.body: n for n, robot in enumerate(given) if isinstance(robot, Robot)}
    for n in bodies.values():
        warn_of_overlap(batch[n], f"robots[{n}]")
    sampling = _sampling(record, evaluator, batch)
    with cores(workers) as executor, executor.workers_for(evaluator) as team:
        scores = list(team.evaluate(batch, [evaluator.experiment.seed] * len(batch)))
        if errors := check_errors(scores):
            warn(f"some robots have failed, and read −10000, because of this: {errors[0]}")
        recordings = _recordings(team, batch, scores, sampling) if sampling else ()
    return Evaluation.of(scores, recordings)


def _listed(robots: Iterable[RobotLike]) -> list[RobotLike]:
    if isinstance(robots, str | AnyRobot | Mapping) or not isinstance(robots, Iterable):
        raise TypeError(f"expected a list of robots, not {quoted(robots)}; put it in a list")
    given = list(robots)
    for n, robot in enumerate(given):
        if not isinstance(robot, str | os.PathLike | AnyRobot):
            fix = "give a robot, or for an array of genes use robot.with_genes"
            raise TypeError(f"robots[{n}] is {quoted(robot)}; {fix}")
    return given


def _sampling(record: object, evaluator: Evaluator, batch: Sequence[AnyRobot]) -> Sampling | None:
    if record is False:
        return None
    if not isinstance(record, numbers.Real) or not 0 < float(record) < math.inf:
        problem = f"{quoted(record)} is not valid; give True, or the seconds between frames"
        raise EvobotError(problem, "`record=`")
    interval = None if isinstance(record, bool) else float(record)
    sampling = Sampling(style_of(evaluator.experiment) is Reward, interval)
    if (size := evaluator.worlds.recording_size(batch, sampling)) > MAX_RECORDING:
        problem = f"these could take {size / 1e9:,.1f} GB, and the limit is {MAX_RECORDING / 1e9:g}"
        fix = "record fewer robots at once, or give more seconds between frames"
        raise EvobotError(f"{problem}; {fix}", "`record=`")
    return sampling


def _recordings(
    workers: Workers, batch: Sequence[AnyRobot], scores: Sequence[Score], sampling: Sampling
) -> list[list[Any]]:
    pieces = even_slices(len(batch), max(workers.count, math.ceil(len(batch) / LARGEST_SHARE)))
    shares = [(batch[piece], scores[piece], sampling) for piece in pieces]
    return list(itertools.chain.from_iterable(workers.start(_record, shares)))


def _record(
    evaluator: Evaluator, robots: Sequence[AnyRobot], scores: Sequence[Score], sampling: Sampling
) -> list[list[Any]]:
    return evaluator.worlds.record(robots, scores, evaluator.experiment.seed, sampling)


def simulate(
    robot: RobotLike,
    world: ExperimentLike | None = None,
    *,
    seed: int | None = None,
    changes: Changes | None = None,
    task: PythonTask | None = None,
    trust: bool = False,
) -> Score:
    """Try a robot from each of a world's starts.

    Args:
        robot: A robot or a controller, its file, a standard body's name, or a run's folder.
        world: An experiment, of which only the task, world and hardware count. By default it
            is 8 s of racing on flat ground, or for a controller fast-forward in the empty arena;
            for a run, the very trials that scored its champion.
        seed: For the noise; by default the experiment's.
        changes: Settings to change, by dotted key.
        task: In place of the experiment's: a subclass or an instance of `Task` or `Reward`, or a
            function that stands for its one method.
        trust: Whether to run Python that is stored in a run, and that you have not run before.

    Returns:
        The robot's `fitness`, its `measures`, and how each of its `trials` went.

    Raises:
        EvobotError: For bad input, or for a fault in the task, with its line.
    """
    return _score(*_checked(robot, world, changes, seed, task, trust))


def score_in(experiment: Experiment, robot: AnyRobot, task: PythonTask | None = None) -> Score:
    """As `simulate`, for a robot that has been loaded already, with any warnings."""
    evaluator = Evaluator(experiment, task)
    return _score(evaluator, checked_robot(robot, evaluator, "robot"))


def _score(evaluator: Evaluator, robot: AnyRobot) -> Score:
    [score] = evaluator([robot], [evaluator.experiment.seed])
    if score.error:
        raise score.error
    return score


def audit(
    robot: RobotLike,
    world: ExperimentLike | None = None,
    *,
    seed: int | None = None,
    changes: Changes | None = None,
    task: PythonTask | None = None,
    trust: bool = False,
) -> dict[str, Any]:
    """Score a robot as `simulate` does, and again in worlds that differ a little.

    The arguments are those of `simulate`: `robot`, `world`, `seed`, `changes`, `task` and `trust`.

    Returns:
        A dictionary of its `fitness`; its score in each of the `cases`, with their `median` and
        `worst`; the reason for each of their `failures`; the share of its score that is `kept`,
        or None if a share would mean nothing; its `conduct`; and any `flags` that it raises.

    Raises:
        EvobotError: For bad input, or for a fault in the task, with its line.
    """
    evaluator, loaded = _checked(robot, world, changes, seed, task, trust)
    return audit_of(Workers(evaluator), loaded, evaluator.experiment.seed)


def _checked(
    robot: RobotLike,
    world: ExperimentLike | None,
    changes: Changes | None,
    seed: int | None,
    task: PythonTask | None,
    trust: bool,
) -> tuple[Evaluator, AnyRobot]:
    loaded, experiment = robot_and_experiment(robot, world, changes, seed, task, trust)
    evaluator = Evaluator(experiment, task)
    evaluator.fitness()
    return evaluator, checked_robot(loaded, evaluator, "robot" if robot is loaded else str(robot))


def checked_robot(robot: RobotLike, evaluator: Evaluator, name: str) -> AnyRobot:
    if isinstance(robot, str | os.PathLike):
        robot = load_robot(robot, planar=evaluator.experiment.robot.planar)
    with located(name):
        evaluator.check_robot(robot)
    return robot
