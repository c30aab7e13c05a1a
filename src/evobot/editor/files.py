"""The two files that a design is saved in, and the rules that keep all others out of reach."""

import itertools
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from evobot.editor.robot_text import with_comments_of
from evobot.errors import EvobotError, quoted
from evobot.experiment.robot_files import read_robot, robot_file
from evobot.files import File
from evobot.robot.robot import Robot

ROBOT_SUFFIXES = ".txt", ".json", ".dat"
EXPERIMENT_SUFFIXES = (".toml",)

_PLAIN_NAME = re.compile(r"\w[\w .,+()-]{0,100}")


@dataclass
class EditedFile:
    """Where one file is to be saved, and what it held when the editor last read or wrote it.

    Attributes:
        path: One that the user named, or else one that was free.
        content: None if the editor has neither read nor written it.
    """

    path: Path
    content: bytes | None = None

    @classmethod
    def unused(cls, stem: str, suffix: str) -> "EditedFile":
        numbers = itertools.chain([""], map(str, itertools.count(2)))
        paths = (Path(f"{stem}{number}{suffix}") for number in numbers)
        return cls(next(path for path in paths if not os.path.lexists(path)))

    def renamed(self, name: str | None, suffixes: tuple[str, ...]) -> "EditedFile":
        """For a name from the page, which may only be that of a new file in the same folder."""
        name = self.path.name if name is None else name.strip()
        if name == self.path.name:
            return self
        if not _PLAIN_NAME.fullmatch(name) or not name.lower().endswith(suffixes):
            rule = f"letters and digits, no folder, and the ending {' or '.join(suffixes)}"
            raise EvobotError(f"{quoted(name)} cannot be the file's name; use {rule}")
        return EditedFile(self.path.with_name(name))

    def changed_on_disk(self) -> File | None:
        """What is there now, if the file is open and another program has changed it."""
        if self.content is None or not os.path.isfile(self.path):
            return None
        file = File.read(self.path)
        return None if file.content == self.content else file

    def check_writable(self) -> None:
        if self.content is None and os.path.lexists(self.path):
            raise EvobotError("a file of this name exists; choose another", str(self.path))
        if self.changed_on_disk():
            problem = "another program has changed it; mend it there, or save under another name"
            raise EvobotError(problem, str(self.path))

    def with_line_ends(self, text: str) -> bytes:
        """As UTF-8, with the line ends that the file has."""
        return (text.replace("\n", "\r\n") if b"\r" in (self.content or b"") else text).encode()


def modular_robot(file: File, planar: bool | None) -> Robot:
    """Its parts may overlap, since the editor is where to mend that."""
    return editable(read_robot(file, planar), file.name)


def editable(robot: object, place: str) -> Robot:
    if not isinstance(robot, Robot):
        raise EvobotError("the editor is for modular robots, not the arena's controllers", place)
    return robot


def robot_content(robot: Robot, path: Path, old: EditedFile, planar: bool | None) -> bytes:
    """A robot's file, in the format of its name, and with the comments of the file it came from.

    Raises:
        EvobotError: If reading it back, with the experiment's `planar`, would give another body.
    """
    before = None if old.content is None else File(str(old.path), old.content)
    if before and before.suffix != path.suffix.lower():
        before = None
    former = modular_robot(before, planar) if before else None
    if before and former == robot:
        return before.content
    format = _format_of(path, before)
    content = robot_file(robot, format)
    if before and former and format == "text":
        ids = {*former.parts, *robot.parts}
        content = old.with_line_ends(with_comments_of(before.text, content.decode(), ids))
    if modular_robot(File(str(path), content), planar).body != robot.body:
        problem = "this format cannot say whether the body is planar; use a new name ending .json"
        raise EvobotError(problem, str(path))
    return content


def _format_of(path: Path, before: File | None) -> str:
    if path.suffix.lower() == ".dat":
        return "robogen-dat"
    if before and before.text.lstrip().startswith("{"):
        return "evobot" if "format" in json.loads(before.text) else "robogen-json"
    return "evobot" if path.suffix.lower() == ".json" else "text"
