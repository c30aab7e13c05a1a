"""Scoring one robot."""

import os
from pathlib import Path

from evobot.api.experiments import Changes, Source, draft_of
from evobot.api.robots import holds_controller, load_robot
from evobot.arena.controller import Controller
from evobot.arena.settings import ArenaSettings
from evobot.errors import located
from evobot.files import File
from evobot.robot.hardware import check_hardware
from evobot.robot.robot import Robot
from evobot.runs.experiment import Experiment
from evobot.runs.genomes import as_controller, as_modular
from evobot.runs.robot_settings import RobotSettings
from evobot.runs.run import champion_of
from evobot.runs.scoring import Scorer, TaskClass
from evobot.runs.store import Store
from evobot.tasks.score import Score


def simulate(
    robot: Robot | Controller | str | os.PathLike[str],
    world: Source | None = None,
    *,
    seed: int | None = None,
    changes: Changes | None = None,
    task: TaskClass | None = None,
) -> Score:
    """Try a robot from each of a world's starts.

    Args:
        robot: A robot, its file, or a run's folder.
        world: An experiment, of which only the task, world and hardware count. By default it
            is 8 s of racing on flat ground, or for a controller fast-forward in the empty arena;
            for a run, the very trials that scored its champion.
        seed: For the noise; by default the experiment's.
        changes: Settings to change, by dotted key.
        task: A subclass of `Task`, or for the arena of `Reward`, in place of the experiment's.
    """
    if world is None and isinstance(robot, str | os.PathLike) and os.path.isdir(robot):
        with Store(Path(robot)) as store:
            champion = champion_of(store)
        world, seed = (
            Path(robot, champion.get("run", "")),
            champion["seed"] if seed is None else seed,
        )
    world = _default_world(robot) if world is None else world
    experiment = draft_of(world, changes, seed, task).check()
    scorer = Scorer(experiment, task)
    scorer.check()
    name = "robot"
    if isinstance(robot, str | os.PathLike):
        name, robot = (
            str(robot),
            load_robot(robot, planar=getattr(experiment.robot, "planar", None)),
        )
    with located(name):
        _check_fits(robot, experiment)
    return scorer(robot, experiment.seed)


def _default_world(robot: Robot | Controller | str | os.PathLike[str]) -> Source:
    if isinstance(robot, str | os.PathLike):
        if not holds_controller(File.read(robot)):
            return {}
        robot = load_robot(robot)
    if isinstance(robot, Controller):
        return {"world": {"kind": "arena", "sensor_angles": robot.sensor_angles}}
    return {}


def _check_fits(robot: Robot | Controller, experiment: Experiment) -> None:
    if isinstance(experiment.world, ArenaSettings):
        as_controller(robot).check_fits(experiment.world)
    if isinstance(experiment.robot, RobotSettings):
        check_hardware(as_modular(robot), experiment.robot.hardware)
