"""Reading maps: small text files, black-and-white pictures, and the built-in ones."""

import io
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from evobot.errors import EvobotError, quoted
from evobot.files import File, Line
from evobot.worlds.arena.arrays import Flags

BUILT_IN = ("maze", "arena1", "arena2", "arena3", "arena4", "round")
MAX_CELLS_A_SIDE = 2048

_PICTURE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".tif", ".tiff"}
_WALL, _FLOOR, _DIGITS, _COMMENT = "#", ". \N{NO-BREAK SPACE}", "123456789", ";"


class Mark(NamedTuple):
    """A numbered start in a text map."""

    row: int
    column: int
    place: str


@dataclass(frozen=True)
class Map:
    """Square cells, with the top row first, and the numbered starts in their order."""

    solid: Flags
    marks: tuple[Mark, ...] = ()


def built_in_map(name: str) -> File:
    return File(name, resources.files(__package__).joinpath(f"built_in/{name}.txt").read_bytes())


def read_map(file: File) -> Map:
    return _read_picture(file) if file.suffix in _PICTURE_SUFFIXES else _read_text(file)


def _read_text(file: File) -> Map:
    stripped = (Line(line.text.partition(_COMMENT)[0].strip(), line.place) for line in file.lines())
    rows = [line for line in stripped if line.text]
    if not rows:
        raise EvobotError("the map is empty; draw walls with '#' and floor with '.'", file.name)
    usual_length = Counter(len(row.text) for row in rows).most_common(1)[0][0]
    _check_size(usual_length, len(rows), file)
    for row in rows:
        _check_row(row, usual_length)
    solid = np.array([[cell == _WALL for cell in row.text] for row in rows])
    _check_closed(solid, lambda row, column: f"{rows[row].place}, cell {column + 1}", "put '#'")
    return Map(solid, _find_marks(rows))


def _check_row(row: Line, length: int) -> None:
    for column, cell in enumerate(row.text, start=1):
        if cell not in _WALL + _FLOOR + _DIGITS:
            raise EvobotError(
                f"cell {column} is {quoted(cell)}; write '#' for wall, '.' for floor or 1 to 9 "
                f"for a start, and begin a comment with {_COMMENT!r}",
                row.place,
            )
    if len(row.text) != length:
        raise EvobotError(
            f"this row has {len(row.text)} cells where others have {length}; "
            "make all rows equally long, with '#' at both ends",
            row.place,
        )


def _find_marks(rows: list[Line]) -> tuple[Mark, ...]:
    marks: dict[str, Mark] = {}
    for index, row in enumerate(rows):
        for column, cell in enumerate(row.text):
            if cell in marks:
                raise EvobotError(f"start {cell} is marked twice; use each digit once", row.place)
            if cell in _DIGITS:
                marks[cell] = Mark(index, column, f"{row.place}, cell {column + 1}")
    return tuple(marks[digit] for digit in sorted(marks))


def _read_picture(file: File) -> Map:
    try:
        with Image.open(io.BytesIO(file.content)) as picture:
            _check_size(picture.width, picture.height, file)
            solid = _dark_pixels(ImageOps.exif_transpose(picture))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise EvobotError("the picture cannot be read; save it again as a PNG", file.name) from None
    _check_closed(solid, lambda row, column: f"{file.name}, pixel ({column}, {row})", "paint black")
    return Map(solid)


def _dark_pixels(picture: Image.Image) -> Flags:
    if picture.mode.startswith("I"):  # 16 bits, which Pillow's conversions clip rather than scale
        return np.asarray(picture) < 2**15
    white = Image.new("RGBA", picture.size, "white")
    on_white = Image.alpha_composite(white, picture.convert("RGBA"))
    return np.asarray(on_white.convert("L")) < 128


def _check_size(columns: int, rows: int, file: File) -> None:
    if max(columns, rows) > MAX_CELLS_A_SIDE:
        raise EvobotError(
            f"the map is {columns} by {rows} cells; keep each side within {MAX_CELLS_A_SIDE}",
            file.name,
        )


def _check_closed(solid: Flags, place: Callable[[int, int], str], fix: str) -> None:
    gaps = ~solid
    gaps[1:-1, 1:-1] = False
    if gaps.any():
        row, column = np.argwhere(gaps)[0]
        raise EvobotError(f"the arena is not closed; {fix} all round its edge", place(row, column))
