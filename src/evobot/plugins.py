"""Settings that name a user's own class: as a Python file, or as an object given from Python."""

import copy
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import SerializationInfo, ValidationInfo

from evobot.errors import EvobotError
from evobot.files import File
from evobot.fingerprint import fingerprint
from evobot.settings import file_name, open_file
from evobot.user_code import blamed_on, check_complete, subclass_in

Base = TypeVar("Base")

FROM_PYTHON = "python:"
"""Begins the stored name of a task or a class that was given from Python."""


def is_from_python(setting: object) -> bool:
    return isinstance(setting, str) and setting.startswith(FROM_PYTHON)


def stored_name(name: str, given: object) -> str:
    """What a run keeps of a task or a class from Python: its name, and then its fingerprint."""
    return f"{FROM_PYTHON}{name}@{fingerprint(given)}"


def own_name(stored: str) -> str:
    """The name within a `stored_name`."""
    return stored.removeprefix(FROM_PYTHON).partition("@")[0]


@dataclass(frozen=True)
class PythonObject:
    """A class or an instance. A run can store only its name, so a stored one has no `value`."""

    stored_name: str
    value: Any = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return own_name(self.stored_name)


Plugin = File | PythonObject


def names_plugin(value: object, base: type) -> bool:
    """Whether a setting's value stands for a user's subclass of `base`."""
    if isinstance(value, str | os.PathLike):
        return str(value).startswith(FROM_PYTHON) or PurePath(value).suffix.lower() == ".py"
    if isinstance(value, File):
        return value.suffix == ".py"
    return isinstance(value, PythonObject) or issubclass(_class_of(value), base)


def open_plugin(value: object, info: ValidationInfo) -> Plugin:
    """The checked form of a value that `names_plugin`. No user's code is run."""
    if isinstance(value, PythonObject):
        return value
    if is_from_python(value):
        return PythonObject(str(value))
    if isinstance(value, str | os.PathLike | File):
        return open_file(value, info)
    return PythonObject(stored_name(_class_of(value).__name__, value), value)


def plugin_name(value: Plugin | str, info: SerializationInfo) -> str:
    """How a setting that may be a plugin is stored."""
    if isinstance(value, PythonObject):
        return value.stored_name
    return file_name(value, info) if isinstance(value, File) else value


def instantiate(plugin: Plugin, base: type[Base], key: str, *arguments: object) -> Base:
    """A new instance for one run. One that was given is copied, so that no two runs share it."""
    if isinstance(plugin, File):
        given: Callable[..., Base] = subclass_in(plugin, base)
    elif (given := plugin.value) is None:
        problem = f"{plugin.name} was given from Python, so the run holds only its name"
        raise EvobotError(f'{problem}; pass it again as `changes={{"{key}": ...}}`', key)
    check_complete(_class_of(given))
    with blamed_on(source_of(plugin)):
        return given(*arguments) if isinstance(given, type) else copy.deepcopy(given)  # type: ignore[return-value]


def source_of(plugin: Plugin) -> str:
    """The name of the file, or of the notebook's cell, in which a plugin's lines are."""
    if isinstance(plugin, File):
        return plugin.name
    own = _class_of(plugin.value)
    codes = (getattr(method, "__code__", None) for method in vars(own).values())
    module = sys.modules.get(own.__module__)
    return next((c.co_filename for c in codes if c), getattr(module, "__file__", plugin.name))


def _class_of(value: object) -> type:
    return value if isinstance(value, type) else type(value)
