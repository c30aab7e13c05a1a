"""What every section of an experiment is made from: checked, immutable settings."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import pydantic
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator
from pydantic_core import ErrorDetails

from evobot.errors import EvobotError, quoted, suggestion
from evobot.files import CHAMPION, REPERTOIRE, File

Key = tuple[str | int, ...]
"""The way to a setting, such as `("world", "obstacles", 0, "size")`."""


class SettingError(ValueError):
    """Raised by a validator to blame `key`, dotted and relative to the validator's section."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key: Key = tuple(int(s) if s.isdecimal() else s for s in key.split("."))


class UnusedSettingError(SettingError):
    """The setting is valid, but the other settings would leave it without effect."""

    def __init__(self, key: str, because: str, fix: str = "remove it") -> None:
        super().__init__(key, f"it would have no effect, because {because}; {fix}")


class UnknownSettingError(SettingError):
    """Its table has no such setting, though another table may."""

    def __init__(self, name: object, known: list[str]) -> None:
        super().__init__(str(name), f"there is no such setting; {suggestion(str(name), known)}")
        self.name = str(name)


class NoEffectError(EvobotError):
    """What an `UnusedSettingError` becomes. Its `key` is from the top of the file."""

    key: Key


class Settings(pydantic.BaseModel):
    """A section of an experiment. A setting that may be absent defaults to None."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise UnknownSettingError(key, known)
        return data

    def refuse_unused(self, *names: str, because: str) -> None:
        """Refuse a change to any of these settings, which would otherwise be silently ignored."""
        for name in names:
            *tables, last = name.split(".")
            section = functools.reduce(getattr, tables, self)
            field = type(section).model_fields[last]
            if getattr(section, last) != field.get_default(call_default_factory=True):
                raise UnusedSettingError(".".join([*tables, field.alias or last]), because)

    @classmethod
    def checked(
        cls,
        data: Mapping[str, Any],
        locate: Callable[[Key], str] | None = None,
        find_file: Callable[[str], File] = File.read,
    ) -> Self:
        """Build from plain data, or raise an `EvobotError` about the first mistake.

        Args:
            data: Tables, lists and values, as TOML gives them.
            locate: Says where the user wrote a key, and how they spelt it.
            find_file: Finds a file that a setting names.
        """
        try:
            return cls.model_validate(data, context=find_file)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
        key, problem = _explain(first, data)
        place = (locate or dotted)(key)
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, UnknownSettingError) and "did you mean" not in problem:
            table = key[: len(key) - len(cause.key)]
            problem = _misplaced(cause.name, table, set(cls._keys())) or problem
        if isinstance(cause, UnusedSettingError):
            unused = NoEffectError(problem, place)
            unused.key = key
            raise unused
        raise EvobotError(problem, place)

    @classmethod
    def _tables(cls) -> Iterator[tuple[str, type["Settings"]]]:
        """The name of each table within this one, with each class that it can have."""
        for name, field in cls.model_fields.items():
            for kind in (field.annotation, *get_args(field.annotation)):
                if isinstance(kind, type) and not get_args(kind) and issubclass(kind, Settings):
                    yield field.alias or name, kind

    @classmethod
    def _keys(cls) -> Iterator[str]:
        """The dotted key of every setting that can be within it."""
        yield from (field.alias or name for name, field in cls.model_fields.items())
        yield from (f"{name}.{key}" for name, table in cls._tables() for key in table._keys())


def _misplaced(name: str, table: Key, keys: set[str]) -> str | None:
    """What to say of a setting that is unknown in its table, if it is known in another."""
    if "." in name and dotted((*table, name)) in keys:
        outer, _, inner = name.partition(".")
        return f"here a key cannot have a dot; put {inner} within a table {outer}"
    if name in keys:
        return "there is no such setting in this table; it goes at the top, above the first table"
    homes = sorted((key for key in keys if key.endswith(f".{name}")), key=lambda k: (len(k), k))
    if len(table) > 1:  # Deep within a table, a likeness to a distant one is only chance.
        homes = [key for key in homes if dotted(table).startswith(key.removesuffix(name))]
    return f"there is no such setting; did you mean {' or '.join(homes[:2])}?" if homes else None


@contextmanager
def within(table: str) -> Iterator[None]:
    """Make the key of a `SettingError` from the block relative to the table's parent."""
    try:
        yield
    except SettingError as error:
        error.key = (table, *error.key)
        raise


def dotted(key: Key) -> str:
    return ".".join(str(step) for step in key)


def holds(data: Any, key: Key) -> bool:
    """Whether plain data has a value at a key."""
    for step in key:
        in_table = isinstance(data, Mapping) and step in data
        if not (in_table or (isinstance(data, list | tuple) and step in range(len(data)))):
            return False
        data = data[step]
    return True


def _explain(error: ErrorDetails, data: Any) -> tuple[Key, str]:
    key = _written_key(error["loc"], data)
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        return key + cause.key, str(cause)
    if cause is not None:
        return key, str(cause)
    if error["type"] == "missing":
        lacking = error["loc"][-1]
        if isinstance(lacking, int):
            return key, f"{quoted(error['input'])} has too few numbers"
        return (*key, lacking), "this setting is required; add it"
    if error["type"] in {"model_type", "dict_type"}:
        return key, f"{quoted(error['input'])} is not valid; it should be a table of settings"
    expected = error["msg"].replace("Input", "it").replace("Tuple", "it")
    expected = expected.replace("a valid tuple", "a list").replace(" after validation", "")
    return key, f"{quoted(error['input'])} is not valid; {expected}"


def _written_key(location: Key, data: Any) -> Key:
    """Pydantic's location, less the names of union members that it puts among the keys."""
    key: list[str | int] = []
    for step in location:
        if holds(data, (step,)):
            key.append(step)
            data = data[step]
    return tuple(key)


def open_file(value: object, info: pydantic.ValidationInfo) -> File:
    if isinstance(value, File):
        return value
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError(f"{quoted(value)} is not valid; it should be a file's path, in quotes")
    try:
        return (info.context or File.read)(value)
    except EvobotError as error:
        raise ValueError(str(error)) from None


def open_repertoire(value: object, info: pydantic.ValidationInfo) -> File:
    """As `open_file`, but a run stands for its repertoire, and not for its champion."""
    file = open_file(value, info)
    if (path := Path(file.name)).name != CHAMPION:
        return file
    if not os.path.isfile(path.with_name(REPERTOIRE)):
        problem = f"the run in {path.parent} has no {REPERTOIRE}"
        raise ValueError(f"{problem}; name a finished MAP-Elites run in which only genes evolved")
    return File.read(path.with_name(REPERTOIRE))


def file_name(file: File, info: pydantic.SerializationInfo) -> str:
    """The file's name, or whatever the `context` of `model_dump` calls it."""
    return str(info.context(file)) if info.context else file.name


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"{list(bounds)} is not valid; put the lower bound first")
    return bounds


# Strict, so that `true` or "3" is not taken for a number; small enough to square in float32.
Real = Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]
Positive = Annotated[float, Field(strict=True, gt=0, le=1e9)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=1e9)]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]
Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Whole = Annotated[int, Field(strict=True, ge=0, le=10**9)]
Flag = Annotated[bool, Field(strict=True)]
Bounds = Annotated[tuple[Real, Real], AfterValidator(_ordered)]
WholeBounds = Annotated[tuple[Whole, Whole], AfterValidator(_ordered)]
NamedFile = Annotated[File, PlainValidator(open_file), PlainSerializer(file_name)]
"""A path in an experiment; once checked, the file itself."""
