"""The built-in tasks, and loading any task: by its name, from a file, or from Python."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

from evobot.errors import EvobotError, quoted
from evobot.files import File
from evobot.tasks.base import BaseTask
from evobot.tasks.chasing import Chasing
from evobot.tasks.fast_forward import FastForward
from evobot.tasks.fitness import Fitness, RewardFitness, ScriptFitness, TrialFitness
from evobot.tasks.foraging import Foraging
from evobot.tasks.forward import Forward, ForwardSpeed
from evobot.tasks.phototaxis import Phototaxis
from evobot.tasks.pushing import Pushing
from evobot.tasks.racing import Racing, Speed
from evobot.tasks.reward import Reward
from evobot.tasks.scripts.evaluation import check_script
from evobot.tasks.target import ReachTarget
from evobot.tasks.task import Task
from evobot.tasks.turning import Turning
from evobot.user_code import Source, check_complete, subclass_in, subclasses_in


class BuiltIn(NamedTuple):
    """One name may have both a `Task` for off-line runs and a `Reward` for on-line ones."""

    name: str
    world: str
    task: type[Task] | type[Reward]
    measures: tuple[str, ...] = ()  # the names of those that it adds


TASKS = (
    BuiltIn("racing", "physics", Racing),
    BuiltIn("racing", "physics", Speed),
    BuiltIn("forward", "physics", Forward),
    BuiltIn("target", "physics", ReachTarget, ("reached",)),
    BuiltIn("turning", "physics", Turning),
    BuiltIn("pushing", "physics", Pushing),
    BuiltIn("chasing", "physics", Chasing),
    BuiltIn("forward", "physics", ForwardSpeed),
    BuiltIn("phototaxis", "physics", Phototaxis),
    BuiltIn("fast-forward", "arena", FastForward),
    BuiltIn("phototaxis", "arena", Phototaxis),
    BuiltIn("foraging", "arena", Foraging),
)
"""Each world's first is its default."""

SCRIPT_SUFFIX = ".js"

Style: TypeAlias = type[Task] | type[Reward]
"""Which of the two an experiment needs."""

PythonTask: TypeAlias = Style | Task | Reward | Callable[[Any], Any]
"""A subclass of `Task` or `Reward`, an instance of one, or its one method as a function."""

_USES: dict[type, str] = {
    Task: "evobot.Task, which scores whole trials, off-line in the 3-D world",
    Reward: "evobot.Reward, which scores each step, on-line or in the arena",
}
_METHODS: dict[type, str] = {Task: "score", Reward: "per_step"}


def built_in_tasks(world: str, style: type[BaseTask] = BaseTask) -> dict[str, Style]:
    """The built-in tasks of one kind of world, by name."""
    rows = (row for row in TASKS if row.world == world and issubclass(row.task, style))
    return {row.name: row.task for row in rows}


def name_of(task: object) -> str:
    """What to call a `PythonTask`; anything else is refused."""
    if isinstance(task, str | File) or hasattr(task, "__fspath__"):
        fix = 'a name or a file goes in `changes={"task": ...}`'
    elif inspect.isclass(task) and issubclass(task, Task | Reward):
        check_complete(task)
        return task.__qualname__
    elif isinstance(task, Task | Reward) or (callable(task) and not inspect.isclass(task)):
        return str(getattr(task, "__qualname__", type(task).__qualname__))
    else:
        fix = "pass a function, or a subclass or an instance of evobot.Task or evobot.Reward"
    raise EvobotError(f"{quoted(task)} is not a task; {fix}")


def load_built_in(task: Style) -> Fitness:
    return _fitness(task, task, None)


def load_file(file: File, style: Style) -> Fitness:
    """Load a user's task, or refuse a broken file. It is quick when it meets a file again."""
    if file.suffix == SCRIPT_SUFFIX:
        check_script(file)
        return ScriptFitness(BaseTask, file)
    [other] = _USES.keys() - {style}
    if subclasses_in(file, other) and not subclasses_in(file, style):
        problem = f"it defines an evobot.{other.__name__}, but this experiment needs an"
        raise EvobotError(f"{problem} {_USES[style]}", file.name)
    return load_python(subclass_in(file, style), style)


def load_python(task: PythonTask, style: Style) -> Fitness:
    """Load a `PythonTask`. An instance is copied for each use, so the user's never changes."""
    method, kind, new = _METHODS[style], cast(Any, task), cast(Any, task)
    if isinstance(task, Task | Reward):
        kind, new = type(task), functools.partial(copy.deepcopy, task)
    elif not inspect.isclass(task):
        kind = new = type(name_of(task), (style,), {method: staticmethod(task)})
    if not issubclass(kind, style):
        problem = f"{kind.__qualname__} is not a task for this world and scheme"
        raise EvobotError(f"{problem}; pass a subclass of {_USES[style]}")
    return _fitness(kind, new, Source.of(getattr(kind, method)))


def _fitness(kind: Style, new: Callable[[], Any], source: Source | None) -> Fitness:
    return (TrialFitness if issubclass(kind, Task) else RewardFitness)(kind, new, source)
