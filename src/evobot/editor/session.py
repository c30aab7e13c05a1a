"""An editing session: a design with its history, its files, and its unsaved edits."""

import os
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from evobot.editor.autosave import Autosave, Unsaved, digest
from evobot.editor.design import Design
from evobot.editor.files import (
    EXPERIMENT_SUFFIXES,
    ROBOT_SUFFIXES,
    EditedFile,
    modular_robot,
    robot_content,
)
from evobot.editor.opening import opened, robot_settings
from evobot.editor.settings_text import with_value
from evobot.errors import EvobotError, warn
from evobot.experiment.draft import Draft
from evobot.files import File, write_output

MAX_UNDOS = 500
_GESTURE_SECONDS = 1.5


class Session:
    """Opens what `evobot edit` is given, with any edits that an earlier session left unsaved.

    Attributes:
        design: The present one.
        arguments: Those of `evobot edit` that would open this session again.
        robot_file: Where the robot is saved.
        experiment_file: Where the settings are saved.
        is_restored: Whether it began with an earlier session's edits.
    """

    def __init__(
        self, robot: str | None = None, world: str | None = None, trust: bool = False
    ) -> None:
        found = opened(robot, world, trust)
        self.design, self.robot_file, self.experiment_file, self._attachments = found
        self.arguments = [name for name in (robot, world) if name]
        self._saved = self.design
        self._undos: deque[Design] = deque(maxlen=MAX_UNDOS)
        self._redos: list[Design] = []
        self._gesture: tuple[Hashable, float] = None, 0.0
        self._restore()
        self.is_restored = self.has_unsaved_edits

    @property
    def has_unsaved_edits(self) -> bool:
        return self.design != self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._undos)

    @property
    def can_redo(self) -> bool:
        return bool(self._redos)

    def edit(self, design: Design, gesture: Hashable = None) -> None:
        """Go on to a new design. Quick edits of one `gesture`, such as a drag, undo as one."""
        if design == self.design:
            return
        last, then = self._gesture
        if gesture is None or gesture != last or time.monotonic() - then > _GESTURE_SECONDS:
            self._undos.append(self.design)
        self._redos.clear()
        self._show(design, gesture)

    def undo(self) -> None:
        if self._undos:
            self._redos.append(self.design)
            self._show(self._undos.pop())

    def redo(self) -> None:
        if self._redos:
            self._undos.append(self.design)
            self._show(self._redos.pop())

    def save(self, robot_name: str | None = None, experiment_name: str | None = None) -> None:
        """Write both files, or neither if one may not be written. A new name stays in its folder.

        Raises:
            EvobotError: If a name is not plain or is another file's, or a file has changed on disk.
        """
        robot_file = self.robot_file.renamed(robot_name, ROBOT_SUFFIXES)
        experiment_file = self.experiment_file.renamed(experiment_name, EXPERIMENT_SUFFIXES)
        design = self._pointing_at(robot_file.path, experiment_file.path)
        planar = robot_settings(design.settings)[0]
        writes = [
            (robot_file, robot_content(design.robot, robot_file.path, self.robot_file, planar)),
            (experiment_file, self._experiment_content(design)),
            *self._attachments_to_write(),
        ]
        for file, _ in writes:
            file.check_writable()
        for file, content in writes:
            if file.content != content or not os.path.isfile(file.path):
                write_output(file.path, content)
            file.content = content
        self._autosave.clear()
        self.robot_file, self.experiment_file = robot_file, experiment_file
        self.arguments = [str(robot_file.path), str(experiment_file.path)]
        self._attachments.clear()
        self._saved = design
        self._show(design)

    def reload(self) -> list[Path]:
        """Take in the files that another program has changed, as an edit that can be undone.

        Returns:
            Their paths.

        Raises:
            EvobotError: For as long as one holds a mistake. The design then stays as it is.
        """
        robot_file = self.robot_file.changed_on_disk()
        experiment_file = self.experiment_file.changed_on_disk()
        if not (robot_file or experiment_file):
            return []
        design = _updated(self.design, robot_file, experiment_file)
        self._saved = _updated(self._saved, robot_file, experiment_file)
        if experiment_file and self._names_another_robot(design.settings):
            warn(f"the editor goes on with {self.robot_file.path}, and saves that as robot.file")
        pairs = (self.robot_file, robot_file), (self.experiment_file, experiment_file)
        for edited, file in pairs:
            edited.content = file.content if file else edited.content
        self.edit(design)
        return [edited.path for edited, file in pairs if file]

    def _names_another_robot(self, settings: str) -> bool:
        named, folder = robot_settings(settings)[1], self.experiment_file.path.parent
        return named is not None and not _is_same(folder / named, self.robot_file.path)

    def _pointing_at(self, robot: Path, experiment: Path) -> Design:
        """The design, with settings that name the robot's file and agree with it."""
        text = self.design.settings
        planar, named = robot_settings(text)
        if not _is_same(experiment.parent / (named or ""), robot):
            text = with_value(text, ("robot", "file"), _relative(robot, experiment.parent))
        if planar is not None:
            text = with_value(text, ("robot", "planar"), self.design.robot.body.planar)
        return replace(self.design, settings=text, name=str(experiment))

    def _experiment_content(self, design: Design) -> bytes:
        file = self.experiment_file
        if file.content is not None and File(design.name, file.content).text == design.settings:
            return file.content
        return file.with_line_ends(design.settings)

    def _attachments_to_write(self) -> list[tuple[EditedFile, bytes]]:
        """One that is there already, and the same, is left alone."""
        writes = []
        for name, file in self._attachments.items():
            path = self.experiment_file.path.with_name(name)
            if not os.path.isfile(path) or File.read(path).content != file.content:
                writes.append((EditedFile(path), file.content))
        return writes

    @property
    def _autosave(self) -> Autosave:
        return Autosave([os.curdir, *self.arguments])

    def _show(self, design: Design, gesture: Hashable = None) -> None:
        self.design, self._gesture = design, (gesture, time.monotonic())
        if not self.has_unsaved_edits:
            self._autosave.clear()
            return
        robot, base = design.robot.to_json().decode(), _digest_of(self._saved)
        try:
            self._autosave.write(Unsaved(robot=robot, settings=design.settings, base=base))
        except EvobotError as error:
            warn(f"{error}; save before you end the editor")

    def _restore(self) -> None:
        """Edits of files that have since changed are not applied, but offered as a redo."""
        if not (unsaved := self._autosave.read()):
            return
        try:
            robot = modular_robot(File("unsaved.json", unsaved.robot.encode()), None)
            design = replace(self.design, robot=robot, settings=unsaved.settings)
        except EvobotError as error:
            warn(f"the edits that were left unsaved cannot be restored: {error}")
            return
        if unsaved.base == _digest_of(self._saved):
            self.edit(design)
        else:
            self._redos.append(design)
            warn("the files have changed since you left edits unsaved; Redo brings those back")


def _updated(design: Design, robot_file: File | None, experiment_file: File | None) -> Design:
    settings = design.settings
    if experiment_file:
        Draft.from_toml(experiment_file)  # For its errors, which give the line.
        settings = experiment_file.text
    planar = robot_settings(settings)[0]
    robot = modular_robot(robot_file, planar) if robot_file else design.robot
    design = replace(design, robot=robot, settings=settings)
    return design.with_planar(planar) if experiment_file and planar is not None else design


def _is_same(path: Path, other: Path) -> bool:
    return os.path.realpath(path) == os.path.realpath(other)


def _digest_of(design: Design) -> str:
    return digest(design.robot.to_json().decode(), design.settings)


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # They are on different drives.
        return path.absolute().as_posix()
