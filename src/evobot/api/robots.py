"""Reading and writing robots, in any format."""

import os
from pathlib import Path

from evobot.arguments import check_flags, check_path, check_type
from evobot.errors import EvobotError, located, quoted, suggestion
from evobot.experiment.robot_files import (
    WRITERS,
    AnyRobot,
    Format,
    read_robot,
    reassembled,
    robot_file,
)
from evobot.files import File, write_output
from evobot.robot.standard import STANDARD_BODIES, names_standard_body, standard_body
from evobot.runs.run import Run

RobotLike = AnyRobot | str | os.PathLike[str]
"""A robot or a controller, its file, a standard body's name, or a run's folder."""


def load_robot(path: str | os.PathLike[str], *, planar: bool | None = None) -> AnyRobot:
    """Read a RoboGen `.txt`, `.json` or `.dat` file, a file of ours, or a run's champion.

    What evolved in the arena is a `Controller`; all else is a modular `Robot`.

    Args:
        path: The file, or the run's folder. Unless a file has that name, `snake`, `spider`,
            `gecko`, `hexapod` or `rover` gives a standard body.
        planar: How to assemble the body. RoboGen's files do not say, so by default one is
            planar unless it twists a joint or uses the top or bottom of a cube.

    Raises:
        EvobotError: If it is not a valid robot. As in RoboGen, parts that overlap are an error
            in a text file, and only a warning in the formats that programs write.
    """
    check_path("path", path)
    check_flags(planar=planar)
    if os.path.isdir(path):
        with located(str(path)):
            return reassembled(Run(path).champion, planar)
    if names_standard_body(path):
        return read_robot(standard_body(str(path)), planar)
    if isinstance(path, str) and path.isidentifier() and not os.path.lexists(path):
        hint = suggestion(path, STANDARD_BODIES)
        raise EvobotError(f"there is no file, run or standard body {quoted(path)} here; {hint}")
    return read_robot(File.read(path), planar, refuse_overlap=True)


def save_robot(
    robot: AnyRobot, path: str | os.PathLike[str], *, format: Format | None = None
) -> None:
    """Write a robot to a file, which `load_robot` reads. A file of that name is replaced.

    Args:
        robot: A modular robot, or a controller for the arena.
        path: The file to write.
        format: "evobot", "text", "robogen-json", "robogen-txt" or "robogen-dat". By default
            `.txt` is text, `.dat` is RoboGen's, and all else is our JSON.

    Raises:
        EvobotError: If the format cannot hold this robot, or the file cannot be written.
    """
    check_type("robot", robot, AnyRobot, "a robot, such as `load_robot(...)` or a run's champion")
    check_path("path", path)
    check_type("format", format, str | None, "a format's name")
    by_suffix = {".txt": "text", ".dat": "robogen-dat"}
    name = format or by_suffix.get(Path(path).suffix.lower(), "evobot")
    if name not in WRITERS:
        raise EvobotError(f"there is no format {quoted(name)}; {suggestion(name, WRITERS)}")
    with located(str(path)):
        content = robot_file(robot, name)
    write_output(Path(path), content)


def check_robot_like(robot: object) -> None:
    if not isinstance(robot, str | os.PathLike | AnyRobot):
        hint = "; to score a list, use `evaluate`" if isinstance(robot, list | tuple) else ""
        raise TypeError(f"expected a robot, its file or a run's folder, not {quoted(robot)}{hint}")


def as_robot(robot: RobotLike, planar: bool | None = None) -> AnyRobot:
    check_robot_like(robot)
    if isinstance(robot, AnyRobot):
        return reassembled(robot, planar)
    return load_robot(robot, planar=planar)
