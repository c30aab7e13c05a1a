"""Writing a robot in a form for another program, a printer or a board."""

import os
from collections.abc import Callable
from pathlib import Path

from evobot.api.experiments import Changes
from evobot.api.robots import WRITERS, robot_file
from evobot.api.subject import robot_and_experiment
from evobot.arena.controller import Controller
from evobot.errors import EvobotError, located, quoted, suggestion
from evobot.files import write_files
from evobot.physics.world import World
from evobot.robot.robot import Robot
from evobot.runs.experiment import Experiment
from evobot.runs.genomes import as_modular

Files = dict[str, bytes]
Exporter = Callable[[Robot | Controller, Experiment, str], Files]
"""From a robot, its experiment and its name, to files by relative path."""


def export(
    robot: str, world: str | None, changes: Changes, format: str, out: Path, overwrite: bool
) -> list[Path]:
    """Return the paths written."""
    if format not in EXPORTERS:
        raise EvobotError(f"there is no format {quoted(format)}; {suggestion(format, EXPORTERS)}")
    loaded, experiment = robot_and_experiment(robot, world, changes)
    path = Path(robot).resolve()
    with located(robot):
        files = EXPORTERS[format](
            loaded, experiment, path.name if os.path.isdir(path) else path.stem
        )
    return write_files(out, files, overwrite)


def _robot_file(format: str) -> Exporter:
    return lambda robot, _, name: {name + WRITERS[format][0]: robot_file(robot, format)}


def _mjcf(robot: Robot | Controller, experiment: Experiment, name: str) -> Files:
    from evobot.export.mjcf import mjcf_file

    if not isinstance(experiment.world, World):
        raise EvobotError("MJCF is for modular robots in the 3-D world, not for the arena")
    return {f"{name}.xml": mjcf_file(as_modular(robot), experiment.world)}


def _print(robot: Robot | Controller, experiment: Experiment, name: str) -> Files:
    from evobot.export.printing import print_files

    return print_files(as_modular(robot))


EXPORTERS: dict[str, Exporter] = {
    "print": _print,
    "mjcf": _mjcf,
    **{format: _robot_file(format) for format in WRITERS},
}
