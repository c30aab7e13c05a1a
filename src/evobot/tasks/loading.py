"""Tasks that users keep in files."""

import functools
from collections.abc import Callable

from evobot.files import File
from evobot.physics.world import World
from evobot.robot.robot import Robot
from evobot.tasks.evaluation import evaluate
from evobot.tasks.score import Score
from evobot.tasks.task import Task
from evobot.tasks.user_code import subclass_in

Evaluation = Callable[[World, Robot, int], Score]
"""Scores a robot in a world, given the seed of its noise."""


def _python(file: File) -> Evaluation:
    return functools.partial(evaluate, subclass_in(file, Task))


LOADERS: dict[str, Callable[[File], Evaluation]] = {".py": _python}
"""By suffix. Each refuses a broken file, and is quick when it meets a file again."""
