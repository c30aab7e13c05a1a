"""An experiment as plain data, which is how a run stores it and compares it with another."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from evobot.experiment.schema import Experiment
from evobot.files import File
from evobot.plugins import is_from_python

_CODE = ("task", "evolution.algorithm", "evolution.encoding")
"""The settings that may name a file of code."""


def as_data(experiment: Experiment, name_file: Callable[[File], str]) -> dict[str, Any]:
    """Every setting, defaults too, so that a later change of default cannot change a run.

    A study keeps only what was written, since its grid may change which defaults apply.
    """
    sparse = experiment.study is not None
    data = experiment.model_dump(
        mode="json", exclude_none=True, exclude_unset=sparse, context=name_file
    )
    for key, value in experiment._set_aside.items():
        *tables, name = key.split(".")
        functools.reduce(lambda table, step: table.setdefault(step, {}), tables, data)[name] = value
    return data


def flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting in nested tables, under its dotted key. An empty table is a setting too."""
    for name, value in table.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def users_code(experiment: Experiment) -> dict[str, File]:
    """The files of code that the experiment names, by key."""
    return {key: code for key, code in code_of(experiment).items() if isinstance(code, File)}


def code_of(experiment: Experiment) -> dict[str, File | str]:
    """The user's code by key: files, and names from Python. A run may go on with mended code."""
    files: dict[str, File] = {}
    settings = by_key(as_data(experiment, lambda file: files.setdefault(file.name, file).name))
    names = {key: str(name) for key, name in settings.items() if _role_of(key) in _CODE}
    return {k: files.get(n, n) for k, n in names.items() if n in files or is_from_python(n)}


def by_key(data: dict[str, Any]) -> dict[str, Any]:
    """Settings by dotted key. Each piece of code on a study's grid has a key of its own."""
    flat: dict[str, Any] = {}
    for key, value in flattened(data):
        if isinstance(value, list) and _role_of(key) in _CODE:
            flat |= {f"{key}.{number}": one for number, one in enumerate(value)}
        else:
            flat[key] = value
    return flat


def _role_of(key: str) -> str:
    """The setting that a key stands for, if it is an item of a study's grid; or else the key."""
    return key.removeprefix("study.grid.").rstrip(".0123456789")
