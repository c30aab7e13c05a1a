"""Tasks that users keep in files."""

import functools
from collections.abc import Callable

from evobot.files import File
from evobot.physics.world import World
from evobot.robot.robot import Robot
from evobot.tasks.evaluation import evaluate
from evobot.tasks.score import Score
from evobot.tasks.scripts.evaluation import check_script, evaluate_script
from evobot.tasks.task import Task
from evobot.tasks.user_code import subclass_in

Evaluation = Callable[[World, Robot, int], Score]
"""Scores a robot in a world, given the seed of its noise."""


def _python(file: File) -> Evaluation:
    return functools.partial(evaluate, subclass_in(file, Task))


def _javascript(file: File) -> Evaluation:
    check_script(file)
    return functools.partial(evaluate_script, file)


LOADERS: dict[str, Callable[[File], Evaluation]] = {".py": _python, ".js": _javascript}
"""By suffix. Each refuses a broken file, and is quick when it meets a file again."""
