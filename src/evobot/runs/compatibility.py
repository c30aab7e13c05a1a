"""Mistakes that lie between two tables of an experiment. Keys are from the top of the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from evobot.arena.perceptron import GENE_LIMIT
from evobot.arena.settings import ArenaSettings
from evobot.errors import warn
from evobot.files import File
from evobot.offline.settings import BrainVariation, OfflineEvolution
from evobot.offline.vectors import USED_SETTINGS
from evobot.online.settings import OnlineSettings
from evobot.physics.world import World
from evobot.runs.robot_settings import ControllerSettings, RobotSettings
from evobot.settings import SettingError, dotted

Evolution = OfflineEvolution | OnlineSettings

RADIO = ("radio_range", "message_loss")
"""The world's settings that matter only to a scheme that broadcasts."""


def check_physics(
    world: World, robot: RobotSettings, task: str | File, evolution: Evolution | None
) -> None:
    if task == "chasing" and not world.lights:
        raise SettingError("task", "there is no light to chase; add one to the world")
    if evolution is None:
        return
    if task == "chasing" and world.limits.motor_reversals is not None:
        warn("chasing rewards a robot for burning out early; `evobot new chase` has a fairer task")
    if not isinstance(evolution, OfflineEvolution):
        raise SettingError(
            "evolution.scheme",
            f"{evolution.scheme!r} is not available for modular robots; "
            'use "offline", or set world.kind to "arena"',
        )
    if evolution.mode == "brain" and robot.file is None:
        raise SettingError("robot.file", "evolving only a brain needs a body; name a robot")
    if evolution.algorithm == "hyperneat":
        with _within("robot"):
            robot.refuse_unused("keep_brain", because="HyperNEAT paints every brain afresh")


def check_arena(
    arena: ArenaSettings, robot: ControllerSettings, task: str | File, evolution: Evolution | None
) -> None:
    _check_lights(arena, robot, task, evolves=evolution is not None)
    if evolution is None:
        return
    if isinstance(evolution, OfflineEvolution):
        _check_offline(arena, evolution)
    if isinstance(evolution, OfflineEvolution) or not evolution.radio_interval:
        with _within("world"):
            because = f"the {evolution.scheme} scheme does not use the robots' radio"
            arena.refuse_unused(*RADIO, because=because)
    elif arena.robots == 1:
        raise SettingError(
            "world.robots",
            f"the {evolution.scheme} scheme needs robots to meet, but there is only one; "
            "add robots, or use the encapsulated scheme",
        )


def check_model(model: World | ArenaSettings | None, evolution: Evolution | None) -> None:
    screens = getattr(evolution, "screening", None) is not None
    if screens and not model:
        problem = "screening needs an on-board simulator"
        fix = "add a [model] table, which says how that differs from the world"
        raise SettingError("evolution.screening", f"{problem}; {fix}")
    if model and not screens:
        problem = "it would have no effect, because nothing is screened"
        raise SettingError("model", f"{problem}; add [evolution.screening] to an on-line scheme")
    if model:
        with _within("model"):
            model.refuse_unused("robots", *RADIO, because="a robot is alone in its model")


def _check_lights(
    arena: ArenaSettings, robot: ControllerSettings, task: str | File, evolves: bool
) -> None:
    fix = "add one, as in world.lights = [[0.5, 0.5]]"
    if task == "phototaxis" and not arena.lights:
        raise SettingError("task", f"there is no light to seek; {fix}")
    if "light" in robot.sensors and not arena.lights:
        raise SettingError("robot.sensors", f"there is no light to sense; {fix}")
    if evolves and task == "fast-forward" and not (robot.file or "light" in robot.sensors):
        with _within("world"):
            arena.refuse_unused("lights", because="neither the task nor robot.sensors uses light")


def _check_offline(arena: ArenaSettings, evolution: OfflineEvolution) -> None:
    if evolution.algorithm == "hyperneat":
        problem = 'HyperNEAT needs a modular body; in the arena use "es" or "cma-es"'
        raise SettingError("evolution.algorithm", problem)
    if arena.robots > 1:
        raise SettingError(
            "world.robots",
            f"off-line, each controller is tried alone, not among {arena.robots} robots; "
            "remove this, or choose an on-line evolution.scheme",
        )
    with _within("world"):
        arena.refuse_unused("starts", because="off-line trials begin at the validation_starts")
    with _within("evolution"):
        unused = (name for name in BrainVariation.model_fields if name not in USED_SETTINGS)
        because = "in the arena only a perceptron's weights evolve"
        evolution.refuse_unused("mode", *(f"brain.{name}" for name in unused), because=because)
    if max(map(abs, bounds := evolution.brain.weight_bounds)) > GENE_LIMIT:
        problem = f"{list(bounds)} is too wide for a perceptron; stay within ±{GENE_LIMIT:g}"
        raise SettingError("evolution.brain.weight_bounds", problem)


@contextmanager
def _within(table: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(dotted((table, *error.key)), str(error)) from None
