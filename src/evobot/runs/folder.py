"""A run's folder: its files' names, its lock, and the copies that people can read."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any, NamedTuple

import filelock
import tomli_w

from evobot.errors import EvobotError
from evobot.files import STORE, File, disk_errors, write_whole
from evobot.ledger import Ledger

JOURNAL = f"{STORE}-journal"
EXPERIMENT = "experiment.toml"
INPUTS = "inputs"
MEMBERS = "runs"
MAPPING = "repertoire"
LOCK = ".lock"

_NOT_ON_WINDOWS = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[ .]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))', re.IGNORECASE
)
"""Characters that a file's name cannot have there, and the start of a name that is a device's."""


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. The system releases it even if this process is killed."""
    refuse_links(folder)
    lock = filelock.FileLock(folder / LOCK)
    with disk_errors(f"cannot write in {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            problem = "another process is writing this run; wait for it, or stop it"
            raise EvobotError(problem, str(folder)) from None
    try:
        yield
    finally:
        lock.release()


def refuse_links(folder: Path) -> None:
    """These are written in place, so a link would lead the writing out of the folder."""
    for name in (LOCK, STORE, JOURNAL, INPUTS):
        if os.path.islink(folder / name):
            problem = "this is a link, which evobot does not write through; remove it"
            raise EvobotError(problem, str(folder / name))


def member_name(condition: int, seed: int) -> str:
    """The folder of one of a study's runs, within the study's."""
    return f"{MEMBERS}/condition{condition}-seed{seed}"


def members_in(folder: Path) -> list[Path]:
    """The folders of a study's runs."""
    return [store.parent for store in folder.glob(f"{MEMBERS}/condition*-seed*/{STORE}")]


def study_of(folder: Path) -> Path | None:
    """The folder of the study that a run is one of, if any."""
    study = Path(os.path.normpath(folder / ".." / ".."))
    is_member = folder.absolute().match(f"{MEMBERS}/condition*-seed*")
    return study if is_member and os.path.isfile(study / STORE) else None


def input_name(file: File, files: Mapping[str, bytes]) -> str:
    """A file's name among a run's `files`: its own, or a numbered one if another has that."""
    own, number = PurePath(_portable(PurePath(file.name).name)), 1
    taken = {name.casefold() for name in files}  # Some disks do not tell cases apart.
    name = f"{INPUTS}/{own}"
    while files.get(name) != file.content and name.casefold() in taken:
        number += 1
        name = f"{INPUTS}/{own.stem}-{number}{own.suffix}"
    return name


def _portable(name: str) -> str:
    """A name that any system can give a file. One that is not UTF-8 is taken as Latin-1."""
    try:
        name.encode()
    except UnicodeError:
        name = os.fsencode(name).decode("latin-1")
    return _NOT_ON_WINDOWS.sub("_", name)


class Copies(NamedTuple):
    """A store's experiment and inputs as files, for people to read and to run again."""

    folder: Path
    settings: Mapping[str, Any]
    files: Mapping[str, bytes]

    def contents(self) -> dict[str, bytes]:
        # Only the last part of a name counts, so that a store from elsewhere cannot reach outside.
        inputs = {f"{INPUTS}/{PureWindowsPath(n).name}": data for n, data in self.files.items()}
        return inputs | {EXPERIMENT: tomli_w.dumps(self.settings).encode()}

    def edited(self) -> list[Path]:
        """The files that no longer say what the store does. A comment does not count."""
        contents = {self.folder / name: content for name, content in self.contents().items()}
        if self._is_same_experiment():
            del contents[self.folder / EXPERIMENT]
        return [p for p in contents if os.path.isfile(p) and File.read(p).content != contents[p]]

    def edited_among(self, given: Iterable[File]) -> dict[str, bytes]:
        """Those of the given files that are inputs' copies, changed where they lie; by name."""
        contents = {os.path.realpath(file.name): file.content for file in given}
        return {
            name: now
            for name, stored in self.files.items()
            if (now := contents.get(os.path.realpath(self.folder / name), stored)) != stored
        }

    def write(self, ledger: Ledger) -> None:
        for name, content in self.contents().items():
            if name != EXPERIMENT or not self._is_same_experiment():
                ledger.write(name, content)

    def update_commented(self, settings: Mapping[str, Any]) -> None:
        """If the user has commented the experiment's file, give it other settings in place."""
        path = self.folder / EXPERIMENT
        if self._is_same_experiment() and File.read(path).content != self.contents()[EXPERIMENT]:
            import tomlkit  # Late, since few runs need it.

            document = tomlkit.parse(File.read(path).text)
            _update(document, self.settings, settings)
            write_whole(path, tomlkit.dumps(document).encode())

    def _is_same_experiment(self) -> bool:
        try:
            path = self.folder / EXPERIMENT
            return not os.path.islink(path) and tomllib.loads(File.read(path).text) == self.settings
        except (EvobotError, ValueError, RecursionError):
            return False


def _update(
    table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]
) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = value
