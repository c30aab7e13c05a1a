"""A run's folder: which files are the run's, and who may write them."""

import contextlib
import itertools
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import tomli_w

from evobot.errors import EvobotError
from evobot.files import File, disk_errors, write_whole

STORE = "run.sqlite"
CHAMPION = "champion.json"
EXPERIMENT = "experiment.toml"
INPUTS = "inputs"
MEMBERS = "runs"

_LOCK = ".lock"
_OWN_FILES = (CHAMPION, EXPERIMENT, f"{STORE}-journal", STORE)


def unused_folder(wanted: Path, separator: str = "-", first: int = 2) -> Path:
    """Create `wanted`, or else the first of `wanted-2`, `wanted-3`, ... that does not exist."""
    numbered = (Path(f"{wanted}{separator}{number}") for number in itertools.count(first))
    candidates = itertools.chain([wanted], numbered)
    with disk_errors(f"cannot create {wanted}"):
        wanted.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                (folder := next(candidates)).mkdir()
                return folder


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. The system releases it even if this process is killed."""
    lock = filelock.FileLock(folder / _LOCK)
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


def refuse_if_taken(folder: Path, overwrite: bool) -> None:
    """A run may replace another when asked to, but never a file that is not a run's."""
    if os.path.isfile(folder):
        raise EvobotError("this is a file; choose another --out", str(folder))
    if os.path.exists(folder / STORE):
        if not overwrite:
            raise EvobotError(
                "a run is here; `evobot resume` it, choose another --out, or add --overwrite",
                str(folder),
            )
        return
    if not overwrite and members_in(folder):
        problem = "the runs of a study are here; choose another --out, or add --overwrite"
        raise EvobotError(problem, str(folder))
    for name in (CHAMPION, EXPERIMENT, INPUTS):
        if os.path.exists(folder / name):
            raise EvobotError(f"a run would replace its {name}; choose another --out", str(folder))


def members_in(folder: Path) -> list[Path]:
    """The folders of a study's runs."""
    return [store.parent for store in folder.glob(f"{MEMBERS}/condition*-seed*/{STORE}")]


def clear(folder: Path, inputs: list[str]) -> None:
    """Remove what a run wrote, and nothing else. The store goes last: it marks the rest as ours."""
    with disk_errors(f"cannot clear {folder}"):
        for name in inputs:
            _input_path(folder, name).unlink(missing_ok=True)
        remove_if_empty(folder / INPUTS)
        remove_if_empty(folder / MEMBERS)
        for name in _OWN_FILES:
            (folder / name).unlink(missing_ok=True)


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        (folder / _LOCK).unlink(missing_ok=True)
        folder.rmdir()


def edited_copies(
    folder: Path, settings: Mapping[str, Any], files: Mapping[str, bytes]
) -> list[Path]:
    """The copies that `write_experiment` made, and that somebody has changed since."""
    inputs = {_input_path(folder, name): content for name, content in files.items()}
    edited = [p for p in inputs if os.path.isfile(p) and File.read(p).content != inputs[p]]
    if os.path.isfile(path := folder / EXPERIMENT):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(File.read(path).text) == settings:
                return edited
        edited.append(path)
    return edited


def write_experiment(folder: Path, settings: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Copies of what the store holds, for people to read, and to run again as they are."""
    for name, content in files.items():
        with disk_errors(f"cannot write in {folder}"):
            (folder / INPUTS).mkdir(exist_ok=True)
        write_whole(_input_path(folder, name), content)
    write_whole(folder / EXPERIMENT, tomli_w.dumps(settings).encode())


def _input_path(folder: Path, name: str) -> Path:
    return folder / INPUTS / Path(name).name  # A store from elsewhere cannot reach outside.
