"""Writing in a folder that a user may also write in, without ever losing the user's work."""

import contextlib
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from evobot.errors import warn
from evobot.files import append, disk_errors, path_within, refuse_existing, replacing, write_whole

LEDGER = ".evobot"


class Ledger:
    """A folder's record of what evobot wrote there: a line for each file's digest and name.

    Only a file that is, byte for byte, what evobot wrote is replaced or removed. Any other that is
    in the way is renamed. Names are relative to the folder, and no link within it is followed.

    Args:
        folder: Where the files are.
        gives_away: Whether what is written is the user's from then on, and so is not recorded.
    """

    def __init__(self, folder: Path, gives_away: bool = False) -> None:
        self.folder, self._gives_away = folder, gives_away
        self._entries: set[tuple[str, str]] = set()
        path = folder / LEDGER
        if _is_plain_file(path):
            with disk_errors(f"cannot read {path}"):
                lines = path.read_bytes().decode(errors="surrogateescape").split("\n")
            self._entries = {(line[:64], line[65:]) for line in lines if line}

    def adopt(self, name: str, content: bytes) -> None:
        """Count a content as evobot's, on other evidence than the ledger's."""
        self._entries.add((hashlib.sha256(content).hexdigest(), name))

    def owns(self, name: str) -> bool:
        parents = (self.folder / parent for parent in Path(name).parents[:-1])
        if Path(name).anchor or ".." in Path(name).parts or any(map(os.path.islink, parents)):
            return False
        path = self.folder / name
        return _is_plain_file(path) and (_digest(path), name) in self._entries

    def write(self, name: str, content: bytes) -> Path:
        path, digest = path_within(self.folder, name), hashlib.sha256(content).hexdigest()
        # An equal file may be the user's original, so it stays, and does not become ours.
        if not (_is_plain_file(path) and _digest(path) == digest):
            self._make_room(name)
            self._record(name, digest)  # First, so that no crash leaves our file unrecorded.
            write_whole(path, content)
        return path

    def write_all(self, files: Mapping[str, bytes], overwrite: bool) -> list[Path]:
        """Write every file; or none, if one is there already and `overwrite` is false."""
        refuse_existing([path_within(self.folder, name) for name in files], overwrite)
        return [self.write(name, content) for name, content in files.items()]

    @contextlib.contextmanager
    def stream(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that is too long to hold in memory."""
        self._make_room(name)
        with replacing(self.folder / name) as stream:
            yield stream
        self._record(name, _digest(self.folder / name))

    def append(self, name: str, content: bytes) -> None:
        """Add to a log of ours, or begin one."""
        if not self.owns(name):
            self._make_room(name)
        append(self.folder / name, content)
        self._record(name, _digest(self.folder / name))

    def clear(self, chosen: Callable[[str], object] = bool) -> None:
        """Remove the files that evobot wrote and nobody has changed; or only the `chosen` ones."""
        if not (names := {name for _, name in self._entries if chosen(name)}):
            return
        with disk_errors(f"cannot clear {self.folder}"):
            for name in names:
                if self.owns(name):
                    (self.folder / name).unlink()
            self._entries = {entry for entry in self._entries if not chosen(entry[1])}
            if self._entries:
                write_whole(self.folder / LEDGER, b"".join(map(_line, sorted(self._entries))))
            else:
                (self.folder / LEDGER).unlink(missing_ok=True)

    def _make_room(self, name: str) -> None:
        path = path_within(self.folder, name)
        with disk_errors(f"cannot write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(path) or self.owns(name):
                return
            names = (path.with_name(f"{path.name}.edit{number}") for number in itertools.count(1))
            kept = path.rename(next(name for name in names if not os.path.lexists(name)))
        warn(f"{path} is not as evobot wrote it, and is in the way; it is kept as {kept.name}")

    def _record(self, name: str, digest: str) -> None:
        if not self._gives_away:
            self._entries.add((digest, name))
            append(self.folder / LEDGER, _line((digest, name)))


def _line(entry: tuple[str, str]) -> bytes:
    return "{} {}\n".format(*entry).encode(errors="surrogateescape")


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def _digest(path: Path) -> str:
    with disk_errors(f"cannot read {path}"), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
