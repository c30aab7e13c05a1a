"""Scoring one robot."""

import os
from pathlib import Path

from evobot.api.experiments import Changes, Source, draft_of
from evobot.api.robots import load_robot
from evobot.errors import located
from evobot.robot.hardware import check_hardware
from evobot.robot.robot import Robot
from evobot.runs.run import champion_of
from evobot.runs.scoring import Scorer
from evobot.runs.store import Store
from evobot.tasks.score import Score
from evobot.tasks.task import Task


def simulate(
    robot: Robot | str | os.PathLike[str],
    world: Source | None = None,
    *,
    seed: int | None = None,
    changes: Changes | None = None,
    task: type[Task] | None = None,
) -> Score:
    """Try a robot from each of a world's starts.

    Args:
        robot: A robot, its file, or a run's folder.
        world: An experiment, of which only the task, world and hardware count. By default it
            is 8 s of racing on flat ground; for a run, the very trials that scored its champion.
        seed: For the noise; by default the experiment's.
        changes: Settings to change, by dotted key.
        task: A subclass of `Task`, in place of the experiment's.
    """
    if world is None and not isinstance(robot, Robot) and os.path.isdir(robot):
        with Store(Path(robot)) as store:
            champion = champion_of(store)
        world, seed = (
            Path(robot, champion.get("run", "")),
            champion["seed"] if seed is None else seed,
        )
    experiment = draft_of({} if world is None else world, changes, seed, task).check()
    scorer = Scorer(experiment, task)
    scorer.check()
    name = "robot" if isinstance(robot, Robot) else str(robot)
    if not isinstance(robot, Robot):
        robot = load_robot(robot, planar=experiment.robot.planar)
    with located(name):
        check_hardware(robot, experiment.robot.hardware)
    return scorer(robot, experiment.seed)
