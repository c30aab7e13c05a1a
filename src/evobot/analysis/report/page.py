"""What a report is made of, and its files: the page, and each exhibit's figure and numbers."""

import base64
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import jinja2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from evobot.analysis.style import rendered
from evobot.files import disk_errors
from evobot.spreadsheet import as_text, csv_file, one_line

PAGE = "report.html"

_MOST_ROWS = 100

Columns: TypeAlias = Mapping[str, Sequence[Any] | NDArray[Any]]
"""Numbers or text, by heading. None and NaN stand for no value."""


@dataclass(frozen=True)
class Exhibit:
    """A figure with the numbers behind it; or, without a figure, a table.

    Attributes:
        name: The stem of its files' names. It never comes from a user.
        title: A few words.
        caption: How to read it.
        columns: Its numbers.
        figure: Its drawing.
    """

    name: str
    title: str
    caption: str
    columns: Columns
    figure: Figure | None = None


@dataclass(frozen=True)
class Section:
    """The part of a report on one run, or on one comparison. `cautions` come before all else."""

    title: str
    exhibits: Sequence[Exhibit]
    facts: Mapping[str, object] = field(default_factory=dict)
    cautions: Sequence[str] = ()


def columns_of(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    table = list(rows)
    return {heading: [row[n] for row in table] for n, heading in enumerate(headings)}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def report_files(
    title: str, sections: Sequence[Section], cautions: Sequence[str]
) -> dict[str, bytes]:
    """The content of each, by name; the page first."""
    files: dict[str, bytes] = {}
    uses = Counter[str]()

    def shown(exhibit: Exhibit) -> dict[str, Any]:
        uses[exhibit.name] += 1
        stem = exhibit.name + (f"-{uses[exhibit.name]}" if uses[exhibit.name] > 1 else "")
        own = _files_of(exhibit)
        files.update({f"{stem}.{suffix}": content for suffix, content in own.items()})
        view = {"exhibit": exhibit, "stem": stem, "suffixes": list(own)}
        if exhibit.figure:
            return view | {"picture": base64.b64encode(own["png"]).decode()}
        rows = list(_rows(exhibit.columns))
        return view | {"rows": rows[:_MOST_ROWS], "omitted": len(rows[_MOST_ROWS:])}

    parts = [(section, list(map(shown, section.exhibits))) for section in sections]
    page = _template().render(title=title, cautions=cautions, parts=parts)
    return {PAGE: page.encode(), **files}


def files_linked_by(page: Path) -> set[str]:
    """The names of the figures and tables that belong to a report's page."""
    with disk_errors(f"cannot read {page}"):
        return set(re.findall(r'<a href="([^"]+)"', page.read_text(encoding="utf-8")))


def _files_of(exhibit: Exhibit) -> dict[str, bytes]:
    figure, columns = exhibit.figure, exhibit.columns
    pictures = {suffix: rendered(figure, suffix) for suffix in ("png", "pdf")} if figure else {}
    rows = ([as_text(v) if isinstance(v, str) else v for v in row] for row in _rows(columns))
    return pictures | {"csv": csv_file(itertools.chain([map(as_text, columns)], rows))}


def _rows(columns: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*(map(_plain, column) for column in columns.values()), strict=True)


def _plain(value: Any) -> Any:
    """A value of Python's own; None if it is not finite."""
    if isinstance(value, np.generic):
        value = float(str(value)) if isinstance(value, np.float32) else value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _legible(value: object) -> str:
    match value:
        case None:
            return "–"
        case float() if abs(value) < 1000:
            return f"{value:.3g}".replace("-", "−")
        case int() | float():
            return f"{value:,.0f}".replace("-", "−")
    return one_line(str(value))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["legible"] = _legible
    return environment.get_template("page.html")
