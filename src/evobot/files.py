"""Users' files, read once and carried whole, so that nothing later needs their disk."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Self

from evobot.errors import EvobotError, quoted

MAX_FILE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Line:
    """One line of a text file, and how a message refers to it."""

    text: str
    place: str

    @property
    def words(self) -> list[str]:
        return self.text.split()


@dataclass(frozen=True)
class File:
    """A file's content, with the name by which the user knows it."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        with disk_errors(f"cannot read {path}"), Path(path).open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise EvobotError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB", str(path))
        return cls(str(path), content)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def text(self) -> str:
        """The content with any BOM dropped and LF line ends; stray bytes become U+FFFD."""
        if b"\0" in self.content:
            raise EvobotError("this is a binary or UTF-16 file; save it as UTF-8 text", self.name)
        return io.TextIOWrapper(io.BytesIO(self.content), "utf-8-sig", "replace").read()

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def lines(self) -> Iterator[Line]:
        for number, text in enumerate(self.text.split("\n"), start=1):
            yield Line(text, self.place(number))


def number(word: str, meaning: str) -> float:
    """A finite number from a text file; `meaning` names it in the message otherwise."""
    try:
        value = float(word.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise EvobotError(f"{meaning} is {quoted(word)}; write a finite number, such as 0.5")
    return value


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves either the old one or the new."""
    partial = path.with_name(f".{path.name}.partial")
    with disk_errors(f"cannot write {path}"):
        partial.write_bytes(content)
        partial.replace(path)


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    if not overwrite and (taken := next(filter(os.path.lexists, paths), None)):
        raise EvobotError("this file exists; write elsewhere, or add --overwrite", str(taken))


def write_files(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> list[Path]:
    """Write files by relative name; or none, if one is there already and may not be replaced."""
    paths = [folder / name for name in files]
    refuse_existing(paths, overwrite)
    for path, content in zip(paths, files.values(), strict=True):
        with disk_errors(f"cannot write in {folder}"):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    return paths


@contextmanager
def disk_errors(attempt: str) -> Iterator[None]:
    """Report a refusal by the operating system as the user's to put right."""
    try:
        yield
    except OSError as error:
        raise EvobotError(f"{attempt}: {(error.strerror or str(error)).lower()}") from error
