"""Writing a robot in a form for another program, a printer or a board."""

import functools
import os
from collections.abc import Callable
from pathlib import Path

from evobot.api.experiments import Changes, ExperimentLike, load_experiment, robot_and_experiment
from evobot.api.robots import RobotLike
from evobot.arguments import check_flags, check_path, check_type
from evobot.errors import EvobotError, located, quoted, suggestion
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.robot_files import WRITERS, AnyRobot, robot_file
from evobot.experiment.schema import Experiment
from evobot.ledger import Ledger
from evobot.robot.robot import Robot
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.world import as_modular

Files = dict[str, bytes]
Exporter = Callable[[AnyRobot, Experiment, str], Files]
"""From a robot, its experiment and its name, to files by relative path."""


def export(
    robot: RobotLike,
    world: ExperimentLike | None = None,
    *,
    format: str,
    out: str | os.PathLike[str] = ".",
    name: str | None = None,
    changes: Changes | None = None,
    from_scratch: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write a robot for a printer, a board or another program.

    Args:
        robot: A robot or a controller, its file, a standard body's name, or a run for its
            champion. For "onboard", it may also be the TOML file of an experiment in the arena.
        world: The experiment whose settings the files follow; by default as for `simulate`.
        format: "print" for meshes and a guide to assembly, "arduino" for a sketch that runs the
            brain, "onboard" for firmware that evolves it, "mjcf" for MuJoCo, "png" for a picture;
            or a robot's file, as "evobot", "text", "robogen-json", "robogen-txt" or "robogen-dat".
        out: The folder to write in. It is made if need be. For a format of one file, a path with
            that file's suffix names the file itself.
        name: For a format of one file, its name without the suffix. By default it is that of the
            robot's own file or run, or else "robot".
        changes: Settings to change, by dotted key.
        from_scratch: For "onboard", whether to evolve from random genomes, and not this brain.
        overwrite: Whether to replace files of the same names. With "print", the STL files that an
            earlier export left and that this robot does not need are removed.

    Returns:
        The paths of the files that were written.

    Raises:
        EvobotError: For bad input, for a robot that the format cannot hold, or if a file exists.
            Nothing is then written.
    """
    check_type("format", format, str, "a format's name")
    check_type("name", name, str | None, "a file's name, without its suffix")
    check_path("out", out)
    check_flags(from_scratch=from_scratch, overwrite=overwrite)
    if format not in EXPORTERS:
        raise EvobotError(f"there is no format {quoted(format)}; {suggestion(format, EXPORTERS)}")
    if from_scratch and format != "onboard":
        raise EvobotError('only `format="onboard"` evolves; leave this out', "`from_scratch=True`")
    place = os.fspath(robot) if isinstance(robot, str | os.PathLike) else "robot"
    if format == "onboard" and place.lower().endswith(".toml") and not world and not from_scratch:
        return Ledger(Path(out)).write_all(_experiments_firmware(place, changes), overwrite)
    loaded, experiment = robot_and_experiment(robot, world, changes)
    exporter = functools.partial(_onboard, from_scratch=True) if from_scratch else EXPORTERS[format]
    name = name or (place if robot is loaded else _name_of(place))
    with located(place):
        files = exporter(loaded, experiment, name)
    return _write(files, Path(out), overwrite)


def _write(files: Files, out: Path, overwrite: bool) -> list[Path]:
    first = next(iter(files))
    if len(files) == 1 and Path(first).suffix == out.suffix.lower() and not os.path.isdir(out):
        files, out = {out.name: files[first]}, out.parent
    ledger = Ledger(out)
    paths = ledger.write_all(files, overwrite)
    if overwrite and any(map(_is_stl, files)):  # Another robot's pieces would be printed too.
        ledger.clear(lambda name: _is_stl(name) and name not in files)
    return paths


def _is_stl(name: str) -> bool:
    return name.endswith(".stl")


def _name_of(place: str) -> str:
    path = Path(place).resolve()
    return path.name if os.path.isdir(path) else path.stem


def _experiments_firmware(path: str, changes: Changes | None) -> Files:
    from evobot.hardware.onboard import experiment_firmware

    experiment = load_experiment(path, changes)
    if isinstance(experiment.world, ModularSettings):
        raise EvobotError("this experiment is not in the arena; name a robot before it", path)
    return experiment_firmware(Evaluator(experiment)).files()


def _png(robot: AnyRobot, experiment: Experiment, name: str) -> Files:
    from evobot.drawing.portrait import png, portrait

    return {f"{name}.png": png(portrait(robot))}


def _robot_file(format: str) -> Exporter:
    return lambda robot, _, name: {name + WRITERS[format][0]: robot_file(robot, format)}


def _mjcf(robot: AnyRobot, experiment: Experiment, name: str) -> Files:
    from evobot.hardware.mjcf import mjcf_file

    if not isinstance(experiment.world, ModularSettings):
        raise EvobotError("MJCF is for modular robots in the 3-D world, not for the arena")
    return {f"{name}.xml": mjcf_file(as_modular(robot), experiment.world)}


def _print(robot: AnyRobot, experiment: Experiment, name: str) -> Files:
    from evobot.hardware.printing import print_files

    if not isinstance(robot, Robot):
        raise EvobotError("the arena's robots have no parts to print; name a modular robot")
    return print_files(robot)


def _arduino(robot: AnyRobot, experiment: Experiment, name: str) -> Files:
    from evobot.hardware.arduino import arduino_files

    return arduino_files(robot, experiment)


def _onboard(
    robot: AnyRobot, experiment: Experiment, name: str, from_scratch: bool = False
) -> Files:
    from evobot.hardware.onboard import onboard_files

    return onboard_files(robot, experiment, from_scratch=from_scratch)


EXPORTERS: dict[str, Exporter] = {
    "print": _print,
    "arduino": _arduino,
    "onboard": _onboard,
    "mjcf": _mjcf,
    "png": _png,
    **{format: _robot_file(format) for format in WRITERS},
}
