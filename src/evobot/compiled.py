"""The decorators for hot loops: compiled by Numba, cached on disk, and run without the GIL."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import UserWideCacheLocator
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(r"^from evobot\.([\w.]+) import", re.MULTILINE)
# Inlined, a small function costs nothing; called, it would count references to all its arrays.
_OPTIONS: dict[str, Any] = {"forceinline": True, "error_model": "numpy"}
# `_nrt` is that counting. Left unsaid, it would be as in whichever caller was compiled first.
_compile = numba.njit(cache=True, nogil=True, _nrt=True, **_OPTIONS)


def compiled(function: Function) -> Function:
    """Compile on first call. Division by zero gives infinity or NaN, as in NumPy."""
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheBySource"
    try:
        return cast(Function, _compile(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


class CacheBySource(UserWideCacheLocator):  # type: ignore[misc]
    """Names each cache folder after all the source that it may contain, wherever that is installed.

    Numba only notices changes to a function's own file, and would go on running old copies of
    what it calls in others.
    """

    def get_cache_path(self) -> str:
        root = numba.config.CACHE_DIR or user_cache_path("evobot")
        return str(Path(root, numba.__version__, _fingerprint(Path(self._py_file))))


def inlined(function: Function) -> Function:
    """For a function that only compiled code calls, and that makes no arrays.

    It needs no wrapper for Python, which is most of the cost of compiling one that takes many
    arrays; and it counts no references to them, which would be most of the cost of running it.
    """
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


@contextmanager
def watching_compilation(told: Callable[[int], None]) -> Iterator[None]:
    """Tell how many functions Numba has begun to compile, on any thread. Cached ones are not."""
    with event.install_listener("numba:compile", _Counter(told)):
        yield


class _Counter(event.Listener):  # type: ignore[misc]
    def __init__(self, told: Callable[[int], None]) -> None:
        self._told, self._count = told, 0

    def on_start(self, _: object) -> None:
        self._count += 1
        self._told(self._count)

    def on_end(self, _: object) -> None:
        pass


@functools.cache
def _fingerprint(module: Path) -> str:
    """A digest of a module, and of every evobot module that it imports, directly or not."""
    source = module.read_text(encoding="utf-8")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source))
    whole = source + "".join(_fingerprint(path) for path in imported if path.is_file())
    return hashlib.blake2b(whole.encode(), digest_size=8).hexdigest()
