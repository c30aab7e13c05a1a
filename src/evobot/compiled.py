"""The decorator for hot loops: compiled by Numba, cached on disk, and run without the GIL."""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(r"^from evobot\.([\w.]+) import", re.MULTILINE)
# Inlined, a small function costs nothing; called, it would count references to all its arrays.
_compile = numba.njit(cache=True, nogil=True, forceinline=True, error_model="numpy")


def compiled(function: Function) -> Function:
    """Compile on first call. Division by zero gives infinity or NaN, as in NumPy.

    Numba only notices changes to a function's own file, and would go on running old copies of
    what it calls in others. So each cache folder is named after all the source it may contain.
    """
    chosen = numba.config.CACHE_DIR
    root = Path(chosen) if chosen else user_cache_path("evobot")
    numba.config.CACHE_DIR = str(root / _fingerprint(Path(function.__code__.co_filename)))
    try:
        return cast(Function, _compile(function))
    finally:
        numba.config.CACHE_DIR = chosen


@functools.cache
def _fingerprint(module: Path) -> str:
    """A digest of a module, and of every evobot module that it imports, directly or not."""
    source = module.read_text(encoding="utf-8")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source))
    whole = source + "".join(_fingerprint(path) for path in imported if path.is_file())
    return hashlib.blake2b(whole.encode(), digest_size=8).hexdigest()
