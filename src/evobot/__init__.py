"""Evolutionary robotics: bodies and brains, off-line and on board.

The names here are the whole public API. Submodules are internal, and change without notice.
"""

import lazy_loader

# Each name in __init__.pyi is imported on first use, so that `evobot --help` waits for nothing.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "Optimizer":
        raise AttributeError("evobot has no 'Optimizer'; it is spelt 'Optimiser'")
    if name == "__version__":
        from importlib.metadata import version

        return version("evobot")
    return _load(name)
