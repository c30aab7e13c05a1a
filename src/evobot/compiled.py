"""The decorators for hot loops: compiled by Numba, cached on disk, and run without the GIL."""

import functools
import hashlib
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, UserWideCacheLocator
from numba.extending import register_jitable
from platformdirs import user_cache_path

from evobot.errors import reason, warn

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(r"^from evobot\.([\w.]+) import", re.MULTILINE)
# Inlined, a small function costs nothing; called, it would count references to all its arrays.
_OPTIONS: dict[str, Any] = {"forceinline": True, "error_model": "numpy"}
# `_nrt` is that counting. Left unsaid, it would be as in whichever caller was compiled first.
_compile = numba.njit(nogil=True, _nrt=True, **_OPTIONS)


def compiled(function: Function) -> Function:
    """Compile on first call. Division by zero gives infinity or NaN, as in NumPy."""
    dispatcher = _compile(function)
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheBySource"
    try:
        # This is all that `cache=True` does, and Numba has no public way to choose the class.
        dispatcher._cache = _OptionalCache(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual
    return cast(Function, dispatcher)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, unwritable or on a full disk only costs the time to compile."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        try:
            super().save_overload(signature, code)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _warn_once(reason(error) if isinstance(error, OSError) else "it is damaged")


@functools.cache
def _warn_once(why: str) -> None:
    warn(
        f"cannot keep compiled code in {_cache_root()}: {why}; to spare compiling at every start,"
        " set the environment variable NUMBA_CACHE_DIR to a folder that can be written"
    )


def _cache_root() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("evobot"))


class CacheBySource(UserWideCacheLocator):  # type: ignore[misc]
    """Names each cache folder after all the source that it may contain, wherever that is installed.

    Numba only notices changes to a function's own file, and would go on running old copies of
    what it calls in others. The module's name counts too, since cached code imports it.
    """

    def __init__(self, function: object, file: str) -> None:
        super().__init__(function, file)
        self._module = function.__module__

    @classmethod
    def from_function(cls, function: object, file: str) -> Self:
        """Unlike Numba's, this makes no folder on import, and accepts one that is read-only."""
        return cls(function, file)

    def get_cache_path(self) -> str:
        folder = f"{self._module}-{_fingerprint(Path(self._py_file))}"
        return str(_cache_root() / numba.__version__ / folder)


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
