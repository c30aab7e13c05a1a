"""Reading RoboGen's BestAvgStd.txt, as it was written or as a spreadsheet saved it again."""

import itertools
import re
from typing import NamedTuple

from evobot.errors import EvobotError, located, quoted
from evobot.files import File, Line, number
from evobot.robogen.configuration import fields

_FORM = "the generation, and the best, mean and standard deviation of fitness"
_HEADINGS = ("gen", "best|max", "mean|av", "std|sd|dev")
_ROUNDING = 1e-4
_NUMBER = re.compile(r"[-+−]?[\d.,]+([eE][-+]?\d+)?")
_GENERATION_AND_MORE = re.compile(r"\d+[ ,](\D*\d+\b){3}")
# Unlike 1,234, these cannot be thousands.
_DECIMAL_COMMA = re.compile(r"\b0,\d|\d,(\d{1,2}|\d{4,})(?!\d)")


class LogEntry(NamedTuple):
    """The fitness of one generation's survivors."""

    generation: int
    best: float
    mean: float
    std: float


class _Layout(NamedTuple):
    width: int
    order: list[int]


def read_fitness_log(file: File) -> list[LogEntry]:
    """Lines of text above the numbers are skipped, but headings there give the columns' order."""
    rows = [(words, line) for line in file.lines() if (words := _words(line))]
    preamble = list(itertools.takewhile(lambda row: not _is_data(row[0]), rows))
    if not (rows := rows[len(preamble) :]):
        problem = f"it has no finished generation; each needs a line with {_FORM}"
        raise EvobotError(problem, file.name)
    layout = _layout(preamble[-1][0] if preamble else [], len(rows[0][0]))
    has_decimal_commas = any(_DECIMAL_COMMA.search(word) for words, _ in rows for word in words)
    entries: list[LogEntry] = []
    for words, line in rows:
        with located(line.place):
            plain = [word.replace(",", ".") for word in words] if has_decimal_commas else words
            entry = _entry(plain, layout)
            _check(entry, entries[-1].generation if entries else -1)
        entries.append(entry)
    return entries


def _words(line: Line) -> list[str]:
    return [word for word in fields(line.text) if word.strip(",")]


def _is_data(words: list[str]) -> bool:
    """Even with a faulty value, so that such a line is refused, and not skipped as a title."""
    is_mostly_numbers = 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) > len(words)
    return is_mostly_numbers or bool(_GENERATION_AND_MORE.match(" ".join(words)))


def _layout(headings: list[str], width: int) -> _Layout:
    """RoboGen's, unless there is a heading for each column, and one for each of the four."""
    matches = [
        [place for place, heading in enumerate(headings) if re.search(name, heading.lower())]
        for name in _HEADINGS
    ]
    order = [places[0] for places in matches if len(places) == 1]
    if len(headings) == width and len(set(order)) == len(_HEADINGS):
        return _Layout(width, order)
    return _Layout(4, [0, 1, 2, 3])


def _entry(words: list[str], layout: _Layout) -> LogEntry:
    width, order = layout
    if len(words) != width:
        raise EvobotError(f"the line has {len(words)} values; write {width}, with {_FORM}")
    generation, best, mean, std = (
        number(words[place], f"the {name}")
        for name, place in zip(LogEntry._fields, order, strict=True)
    )
    if not generation.is_integer() or not 0 <= generation < 2**53:
        raise EvobotError(f"the generation is {quoted(words[order[0]])}; count them from 1")
    return LogEntry(int(generation), best, mean, std)


def _check(entry: LogEntry, previous: int) -> None:
    if entry.generation <= previous:
        problem = f"generation {entry.generation} follows {previous}"
        raise EvobotError(f"{problem}; sort the lines, and keep each run in its own file")
    if entry.std < 0 or entry.mean > entry.best + _ROUNDING * abs(entry.best):
        _, best, mean, std = entry
        values = f"a best of {best:g}, a mean of {mean:g} and a deviation of {std:g}"
        raise EvobotError(f"no population has {values}; write, in this order, {_FORM}")
