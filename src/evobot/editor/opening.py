"""Finding the robot and the experiment that the editor is to start from."""

import os
import tomllib
from pathlib import Path
from typing import NamedTuple

import tomlkit

from evobot.api.experiments import draft_of, is_in_a_run
from evobot.api.robots import load_robot
from evobot.editor.design import NEW_EXPERIMENT, Design
from evobot.editor.files import ROBOT_SUFFIXES, EditedFile, editable, modular_robot
from evobot.editor.settings_text import with_value
from evobot.errors import EvobotError
from evobot.experiment.draft import Draft, find_file
from evobot.files import File
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.robot.robot import Robot
from evobot.robot.standard import names_standard_body
from evobot.user_code import require_trust


class Opened(NamedTuple):
    """A design, and where it is to be saved.

    Attributes:
        attachments: Files that its settings name, and that are not yet beside them.
    """

    design: Design
    robot_file: EditedFile
    experiment_file: EditedFile
    attachments: dict[str, File]


class _Experiment(NamedTuple):
    text: str
    file: EditedFile
    attachments: dict[str, File]
    robot: File | None = None


def opened(robot: str | None, world: str | None, trust: bool) -> Opened:
    """Open a robot in a world, as `evobot edit` names them. A file that is not there is new."""
    if robot and not world and (_is_toml(robot) or os.path.isdir(robot)):
        robot, world = (None if _is_toml(robot) else robot), robot
    experiment = _experiment(world, trust)
    folder = experiment.file.path.parent
    planar, named = robot_settings(experiment.text)
    if not robot and named and experiment.file.content is not None:
        robot = named if names_standard_body(named, folder) else str(folder / named)
    body, robot_file = _robot(robot, experiment.robot, planar)
    text = experiment.text
    if text == NEW_EXPERIMENT and not HARDWARE_LIMITS["robogen"].excess(body.body, 0):
        text = with_value(text, ("robot", "hardware"), "robogen")

    def find(name: str) -> File:
        return experiment.attachments.get(name) or find_file(name, folder)

    design = Design(body, text, str(experiment.file.path), find)
    return Opened(design, robot_file, experiment.file, experiment.attachments)


def robot_settings(text: str) -> tuple[bool | None, str | None]:
    """What valid TOML gives as `robot.planar` and `robot.file`."""
    table = tomllib.loads(text).get("robot")
    planar, file = map((table if isinstance(table, dict) else {}).get, ("planar", "file"))
    return planar if isinstance(planar, bool) else None, file if isinstance(file, str) else None


def _is_toml(name: str) -> bool:
    return name.lower().endswith(".toml")


def _experiment(world: str | None, trust: bool) -> _Experiment:
    if not world:
        return _Experiment(NEW_EXPERIMENT, EditedFile.unused("experiment", ".toml"), {})
    if not _is_toml(world) or is_in_a_run(Path(world)):
        return _converted(world, trust)
    if not os.path.lexists(world):
        return _Experiment(NEW_EXPERIMENT, EditedFile(Path(world)), {})
    file = File.read(world)
    Draft.from_toml(file)  # For its errors, which give the line.
    return _Experiment(file.text, EditedFile(Path(world), file.content), {})


def _converted(world: str, trust: bool) -> _Experiment:
    """An example, a run or a RoboGen configuration, as a new TOML file."""
    experiment, attachments = draft_of(world, trust=trust).check(), dict[str, File]()
    if experiment.board and not experiment.board.is_trusted:
        problem = f"the port {experiment.board.port!r} came with the run"
        raise EvobotError(f"{problem}; if it is your board's, pass `trust=True`", world)

    def attach(file: File) -> str:
        name = Path(file.name).name
        while attachments.setdefault(name, file) != file:
            name = f"other-{name}"
        return name

    data = experiment.model_dump(
        mode="json",
        exclude={"robot": {"file"}},
        exclude_none=True,
        exclude_unset=True,
        context=attach,
    )
    for code in (file for file in attachments.values() if file.suffix == ".py"):
        require_trust(code)  # A copy beside the new file would pass for the user's own.
    text, file = tomlkit.dumps(data) or "seed = 1\n", EditedFile.unused("experiment", ".toml")
    return _Experiment(text, file, attachments, experiment.robot.file)


def _robot(
    name: str | None, fallback: File | None, planar: bool | None
) -> tuple[Robot, EditedFile]:
    unnamed = EditedFile.unused("robot", ".txt")
    if name and os.path.isfile(name):
        file = File.read(name)
        return modular_robot(file, planar), EditedFile(Path(name), file.content)
    if name and (os.path.lexists(name) or not name.lower().endswith(ROBOT_SUFFIXES)):
        return editable(load_robot(name, planar=planar), name), unnamed
    if fallback and not name:
        return modular_robot(fallback, planar), unnamed
    return Robot.core(planar=planar is not False), EditedFile(Path(name)) if name else unnamed
