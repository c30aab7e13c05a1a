"""Loading a user's Python file, and reporting its faults by its own lines."""

import ast
import functools
import hashlib
import inspect
import numbers
import os
import sys
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple, Self, TypeVar

from evobot import trust
from evobot.errors import EvobotError, located, quoted
from evobot.files import File

Base = TypeVar("Base")

LARGEST_SCORE = 1e100
"""In size. Means, deviations and the scales of plots must not overflow."""

_STATELESS = {
    *("evobot", "numpy", "scipy", "numba", "math", "cmath", "statistics", "__future__", "abc"),
    *("collections", "copy", "dataclasses", "enum", "functools", "itertools", "operator", "typing"),
}
"""Libraries that are the same in any process, whatever a user's script has done."""


class Source(NamedTuple):
    """Where a user's function is written."""

    name: str
    file: str
    line: int

    @classmethod
    def of(cls, function: Callable[..., object]) -> Self:
        while isinstance(function, functools.partial):
            function = function.func
        code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)  # type: ignore[operator]
        if code is None:
            return cls("the function", quoted(function), 1)
        return cls(code.co_name, code.co_filename, code.co_firstlineno)

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


def subclass_in(file: File, base: type[Base]) -> type[Base]:
    """Run a file, and return the one class in it that completes `base`."""
    defined = subclasses_in(file, base)
    found = [one for one in defined if not any(one in other.__mro__[1:] for other in defined)]
    if len(found) != 1:
        names = ", ".join(one.__name__ for one in found) or "none"
        raise EvobotError(f"define one subclass of evobot.{base.__name__}, not {names}", file.name)
    with located(file.name):
        check_complete(found[0])
    return found[0]


def check_complete(subclass: type) -> None:
    if lacking := getattr(subclass, "__abstractmethods__", None):
        raise EvobotError(f"{subclass.__name__} needs a method {min(lacking)}")


def subclasses_in(file: File, base: type[Base]) -> list[type[Base]]:
    """Those that the file defines, and not those that it imports."""
    module = _run(file)
    return [
        value
        for value in dict.fromkeys(filter(inspect.isclass, vars(module).values()))
        if issubclass(value, base) and value.__module__ == module.__name__
    ]


def is_self_contained(file: File) -> bool:
    """Whether a Python file can be expected to act alike in every process that runs it."""
    try:
        return not any(map(_reaches_out, ast.walk(ast.parse(file.text))))
    except (SyntaxError, ValueError, RecursionError):  # Running it will report that.
        return False


def _reaches_out(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=names):
            return any(alias.name.partition(".")[0] not in _STATELESS for alias in names)
        case ast.ImportFrom(module=module):
            return str(module).partition(".")[0] not in _STATELESS
        case ast.Global() | ast.Name(id="open" | "input" | "breakpoint"):
            return True
    return False


def require_trust(file: File) -> None:
    if not file.trusted:
        problem = "this Python came with the run, and you have not run it before"
        raise EvobotError(f"{problem}; read it, and if it is safe, pass `trust=True`", file.name)


@functools.cache
def _run(file: File) -> types.ModuleType:
    require_trust(file)
    trust.remember(file.content)
    digest = hashlib.blake2b(os.fsencode(file.name) + file.content, digest_size=8).hexdigest()
    module = types.ModuleType(f"evobot_user_{digest}")  # The same in every process.
    module.__file__ = file.name
    sys.modules[module.__name__] = module  # Dataclasses look their module up there.
    with blamed_on(file.name):
        exec(compile(file.text, file.name, "exec"), vars(module))
    return module


@contextmanager
def blamed_on(file_name: str) -> Iterator[None]:
    """Turn any exception into an error that names the last line of that file it came through."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, EvobotError) and error.place:
            raise
        frames = traceback.walk_tb(error.__traceback__)
        lines: list[int | None] = [n for at, n in frames if at.f_code.co_filename == file_name]
        kind = "" if isinstance(error, EvobotError) else f"{type(error).__name__}: "
        problem = f"{kind}{error}"
        if isinstance(error, SyntaxError) and error.filename == file_name:
            lines, problem = [error.lineno], f"SyntaxError: {error.msg}"
        place = f"{file_name}, line {lines[-1]}" if lines else file_name
        raise EvobotError(problem, place) from error


def traced_to(source: Source | None) -> AbstractContextManager[None]:
    """Blame a user's function for any exception. Without a source, the code is our own."""
    return blamed_on(source.file) if source else nullcontext()


def finite_score(value: object, method: Callable[..., object]) -> float:
    """What a user's method returned, if that can serve as a fitness."""
    if isinstance(value, numbers.Real) and abs(float(value)) <= LARGEST_SCORE:
        return float(value)
    source, fix = Source.of(method), f"return a finite number within ±{LARGEST_SCORE:g}"
    raise EvobotError(f"{source.name} returned {quoted(value)}; {fix}", source.place)
