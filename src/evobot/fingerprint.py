"""Telling apart tasks and classes that were given from Python, of which a run keeps no code."""

import argparse
import contextlib
import dataclasses
import dis
import functools
import hashlib
import inspect
import numbers
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace

import numpy as np

_MOST_VALUES = 100_000
"""So that a task that holds a great deal of data does not delay its run."""

_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
_Plain = numbers.Number | str | bytes | range | PurePath | np.generic | None
_WRAPPERS: dict[type, tuple[str, ...]] = {
    functools.partial: ("func", "args", "keywords"),
    MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    type(functools.cache(id)): ("__wrapped__",),
    SimpleNamespace: ("__dict__",),
    argparse.Namespace: ("__dict__",),
}


def fingerprint(given: object) -> str:
    """Eight characters that depend on the code and the values of a function, class or instance.

    It follows attributes, closures and globals. Functions and classes from other modules count
    only by name, and comments and line numbers do not count at all.
    """
    digest, pending, seen = hashlib.blake2b(digest_size=4), deque([given]), {}
    code = given.func if isinstance(given, functools.partial) else given
    module = getattr(code, "__module__", "")
    for _ in range(_MOST_VALUES):
        if not pending:
            break
        value = pending.popleft()
        digest.update(_own_content(value) + b"\0")
        if id(value) not in seen:
            seen[id(value)] = value  # Held, so that no other value can be given its id.
            pending.extend(_held_by(value, module))
    return digest.hexdigest()


def _own_content(value: object) -> bytes:
    if isinstance(value, _Plain):
        return ascii(value).encode()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return str(value.shape).encode() + value.tobytes()
    if isinstance(value, CodeType):
        return value.co_code
    if isinstance(value, ModuleType):
        return value.__name__.encode()
    if isinstance(value, list | tuple | dict | set | frozenset):
        return f"{type(value).__qualname__} {len(value)}".encode()
    is_named = isinstance(value, type) or inspect.isroutine(value) or isinstance(value, np.ufunc)
    return str(getattr(value if is_named else type(value), "__name__", "")).encode()


def _held_by(value: object, module: str) -> Iterable[object]:
    """The values that another is made of."""
    match value:
        case list() | tuple():
            return value
        case dict():
            return [one for pair in value.items() for one in pair]
        case set() | frozenset():  # Their own order differs from process to process.
            return sorted(value, key=ascii)
        case CodeType():
            return *value.co_names, *value.co_consts
        case FunctionType() | type():
            return _definition(value) if value.__module__ == module else ()
    if names := _WRAPPERS.get(type(value)):
        return [getattr(value, name) for name in names]
    if dataclasses.is_dataclass(value):
        return type(value), *(getattr(value, f.name, None) for f in dataclasses.fields(value))
    # Any other object from another module may fill caches as it is used.
    is_own = type(value).__module__ == module
    return (type(value), getattr(value, "__dict__", None)) if is_own else ()


def _definition(code: FunctionType | type) -> Iterable[object]:
    if isinstance(code, FunctionType):
        return code.__code__, code.__defaults__, code.__kwdefaults__, *_outer_values(code)
    own = {name: one for name, one in vars(code).items() if callable(one) or name[:2] != "__"}
    return code.__bases__, own


def _outer_values(function: FunctionType) -> Iterator[object]:
    """What a function takes from its closure and from its module."""
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # A name that has no value yet.
            yield cell.cell_contents
    codes = [function.__code__]
    for code in codes:
        codes += [one for one in code.co_consts if isinstance(one, CodeType)]
        names = (one.argval for one in dis.get_instructions(code) if one.opname in _LOADS)
        yield from (function.__globals__[name] for name in names if name in function.__globals__)
