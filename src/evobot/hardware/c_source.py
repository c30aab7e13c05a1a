"""Writing firmware: exact numbers, harmless comments, and the sources in the package."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from evobot.experiment.schema import Experiment
from evobot.robot.robot import Robot
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.modular.settings import ModularSettings

_FIRMWARE = Path(__file__).parent / "firmware"
_LINE_WIDTH = 96
# All but printable ASCII; and what could end a comment, form a trigraph or join two lines.
_UNSAFE = re.compile(r"[^ -~]|[*?\\]")


def shipped(folder: str) -> dict[str, bytes]:
    """Every file under a folder of the package's firmware, by its path from there."""
    root = _FIRMWARE / folder
    # A file browser may leave hidden files here, and Windows sorts paths without regard to case.
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("[!.]*")}
    return {name: path.read_bytes() for name, path in sorted(files.items()) if path.is_file()}


def commented(text: str) -> str:
    """A user's text, made safe for either kind of comment."""
    return _UNSAFE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def floats(values: ArrayLike) -> list[str]:
    """The shortest literals that give exactly these single-precision values."""
    return [f"{value!s}f" for value in np.asarray(values, np.float32).ravel()]


def array(declaration: str, items: Iterable[object]) -> str:
    texts = [f"{item}," for item in items]
    count = max(1, _LINE_WIDTH // (1 + max(map(len, texts), default=0)))
    lines = ("    " + " ".join(texts[at : at + count]) for at in range(0, len(texts), count))
    return "\n".join([f"{declaration} = {{", *lines, "};"])


def defines(**macros: object) -> str:
    return "\n".join(f"#define {name} {value}" for name, value in macros.items())


def control_period(robot: Robot | Controller, experiment: Experiment) -> float:
    """In seconds: the experiment's, if its world is for such robots, or else the default."""
    world = experiment.world
    if isinstance(robot, Controller):
        return (world if isinstance(world, ArenaSettings) else ArenaSettings()).control_step
    return (world if isinstance(world, ModularSettings) else ModularSettings()).control_step
