"""The `[study]` table: replicates of an experiment, over a grid of its settings."""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, PlainSerializer, PlainValidator, model_validator

from evobot.errors import quoted, suggestion
from evobot.plugins import FROM_PYTHON, Plugin, open_plugin, plugin_name
from evobot.settings import Count, SettingError, Settings, open_file, open_repertoire

MAX_RUNS = 100_000

Grid = dict[str, list[Any]]

_FILE_NAME = re.compile(rf"(?!{FROM_PYTHON}).*(/.*|\.[A-Za-z]+)", re.DOTALL)


def _grid(table: object, info: pydantic.ValidationInfo) -> Grid:
    """Values that name files become those files, so that a study carries them as a run does."""

    def opened(key: str, value: Any) -> Any:
        if value is None:
            raise SettingError(key, "None is not a value; give the default itself")
        is_object = not isinstance(value, str | int | os.PathLike)
        if is_object and key.endswith(("algorithm", "encoding")):
            return open_plugin(value, info)
        if key.endswith("repertoire"):
            return open_repertoire(value, info)
        is_name = isinstance(value, str) and (key.endswith("file") or _FILE_NAME.fullmatch(value))
        return open_file(value, info) if is_name or isinstance(value, os.PathLike) else value

    if not isinstance(table, dict):
        raise ValueError(f"{quoted(table)} is not valid; it should be a table of lists")
    grid: Grid = {}
    for key, values in _axes(table, ""):
        if key in grid:
            raise SettingError(key, "it is on the grid twice; keep one")
        grid[key] = _mapped(opened, key, values)
    return grid


def _names(table: object) -> object:
    if not isinstance(table, dict):
        raise ValueError(f"{quoted(table)} is not valid; give each key of the grid a list of names")
    return dict(_axes(table, ""))


def _axes(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """A dotted key arrives as nested tables, unless it was quoted."""
    for name, values in table.items():
        key = prefix + name
        if isinstance(values, dict):
            yield from _axes(values, f"{key}.")
        elif key.partition(".")[0] in ("seed", "study"):
            raise SettingError(key, "it cannot be on the grid; each replicate has its own seed")
        elif not isinstance(values, list | tuple) or not values:
            raise SettingError(key, f"{quoted(values)} is not valid; list the values to try")
        elif any(value in values[:number] for number, value in enumerate(values)):
            raise SettingError(key, "a value is listed twice; raise `replicates` instead")
        else:
            yield key, list(values)


def _mapped(change: Callable[[str, Any], Any], key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(change, name, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(change, key, inner) for inner in value]
    return change(key, value)


def _named(grid: Grid, info: pydantic.SerializationInfo) -> Any:
    return _mapped(lambda _, v: plugin_name(v, info) if isinstance(v, Plugin) else v, "", grid)


class StudySettings(Settings):
    """Each combination of the grid's values is a condition, run once for each replicate."""

    replicates: Count = 1
    grid: Annotated[Grid, PlainValidator(_grid), PlainSerializer(_named)] = {}  # noqa: RUF012
    names: Annotated[dict[str, list[str]], BeforeValidator(_names)] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (runs := self.replicates * math.prod(map(len, self.grid.values()))) > MAX_RUNS:
            raise SettingError("replicates", f"that makes {runs:,} runs; the limit is {MAX_RUNS:,}")
        for key, names in self.names.items():
            if key not in self.grid:
                hint = suggestion(key, self.grid) if self.grid else "add it there"
                raise SettingError(f"names.{key}", f"it is not on the grid; {hint}")
            if len(names) != len(self.grid[key]):
                problem = f"the grid has {len(self.grid[key])} values; give one name for each"
                raise SettingError(f"names.{key}", problem)
        return self

    def seeds(self, first: int) -> list[int]:
        return [(first + replicate) % 2**63 for replicate in range(self.replicates)]

    @property
    def conditions(self) -> list[dict[str, Any]]:
        return conditions_of(self.grid)


def conditions_of(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
