"""Mistakes that lie between two tables of an experiment. Keys are from the top of the file."""

import re
from typing import Any

from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.errors import quoted, suggestion
from evobot.files import File
from evobot.settings import SettingError, UnusedSettingError, within
from evobot.tasks.registry import SCRIPT_SUFFIX, TASKS, Style, built_in_tasks
from evobot.tasks.reward import Reward
from evobot.worlds.arena.perceptron import GENE_LIMIT
from evobot.worlds.world import RADIO, World
from evobot.worlds.world_set import WorldSet


def check_task(task: str | File, style: Style, worlds: WorldSet) -> None:
    suitable = built_in_tasks(worlds.first.settings.kind, style)
    if isinstance(task, File):
        is_suitable = style is not Reward or task.suffix != SCRIPT_SUFFIX
    else:
        is_suitable = task in suitable
    if not is_suitable:
        why = "off-line, a task must score whole trials, and this is a reward for on-line schemes"
        if style is Reward:
            why = "on-line, a robot must reward itself at each step"
        names = "".join(f'"{name}", ' for name in suitable)
        fix = f"use {names}or a .py file with an evobot.{style.__name__}"
        raise SettingError("task", f"{why}; {fix}")
    if isinstance(task, str) and (need := worlds.unmet_need(suitable[task].needs)):
        raise SettingError("task", f"{task} needs {need}")


def check_measures(evolution: OfflineEvolution, task: Style, worlds: WorldSet) -> None:
    """Refuse a measure that a built-in task lacks. A user's task is checked by its scores."""
    known = worlds.measure_names(next(row.measures for row in TASKS if row.task is task))
    for name, key in evolution.measures.items():
        if name not in known and re.sub(r"_[1-9]\d*", "_1", name, count=1) not in known:
            problem = f"this world and task give no measure {quoted(name)}"
            raise SettingError(key, f"{problem}; {suggestion(name, known)}")


def check_model(model: World[Any, Any] | None, world: World[Any, Any], screens: bool) -> None:
    if screens and not model:
        problem = "screening needs an on-board simulator"
        fix = "add a [model] table, which says how that differs from the world"
        raise SettingError("evolution.screening", f"{problem}; {fix}")
    if model and not screens:
        fix = "add [evolution.screening] to an on-line scheme"
        raise UnusedSettingError("model", "nothing is screened", fix)
    if model:
        with within("model"):
            model.settings.refuse_unused("robots", *RADIO, because="a robot is alone in its model")
            model.check_as_model(world)
            # A model may be wrong about anything, but must give the brain its inputs.
            if world.settings.lights and not model.settings.lights:
                raise SettingError("lights", "the world has light, and so must its model; add one")


def check_offline(evolution: OfflineEvolution, robot: Any, world: Any) -> None:
    if world.kind == "arena":
        with within("evolution"):
            evolution.check_controllers(GENE_LIMIT)
    else:
        if not isinstance(evolution.encoding, str):
            with within("robot"):
                robot.refuse_unused("senses", because="your encoding makes each robot whole")
        is_extended = evolution.brain.cpg or set(robot.senses or ()) - {"imu"}
        if is_extended and robot.hardware == "robogen":
            problem = "RoboGen's board has no CPG neurons, and no sense but the IMU"
            raise SettingError("robot.hardware", f'{problem}; use "any"')
        evolution.check_robot(robot.file is not None, bool(robot.keep_brain))
