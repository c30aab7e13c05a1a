"""Ways to start sooner that affect the whole process, and so are only for the command to take."""

import contextlib
import gc
import importlib
import sys

_BLAS = "scipy.linalg.cython_blas"


def collect_garbage_less_often() -> None:
    """Or the collector takes a tenth of the time spent importing."""
    gc.set_threshold(50_000)


def load_numba_without_blas() -> None:
    """Numba would import much of SciPy, only to choose how to compile `np.convolve`."""
    if _BLAS in sys.modules:
        return
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        with contextlib.suppress(ImportError):  # A later Numba may have moved it.
            importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]
