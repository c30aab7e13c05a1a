"""An experiment: what evolves, in which world, for which task, and by which scheme."""

import re
from collections.abc import Iterator, Set
from pathlib import PurePath
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    SerializationInfo,
    SerializeAsAny,
    ValidationInfo,
    model_validator,
)

from evobot.algorithms.offline.registry import OFFLINE_SETTINGS
from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.algorithms.online.registry import ONLINE_TABLES
from evobot.algorithms.online.settings import SchemeSettings
from evobot.encodings.settings import GaitVariation
from evobot.errors import quoted, suggestion
from evobot.experiment.board import BoardSettings, check_board
from evobot.experiment.compatibility import check_measures, check_model, check_offline, check_task
from evobot.experiment.study import StudySettings
from evobot.files import File
from evobot.plugins import is_from_python
from evobot.robot.genes import BrainVariation
from evobot.settings import Key, SettingError, Settings, UnusedSettingError, file_name, open_file
from evobot.tasks.registry import SCRIPT_SUFFIX, TASKS, Style, built_in_tasks
from evobot.tasks.reward import Reward
from evobot.tasks.task import Task
from evobot.variants import Variants
from evobot.worlds.registry import WORLDS
from evobot.worlds.world import RADIO, Usage, World
from evobot.worlds.world_set import Across, WorldSet

_WORLD_TABLES = Variants("world.kind", {kind: w.settings_type for kind, w in WORLDS.items()})
_ROBOT_TABLES = Variants("world.kind", {kind: w.robot_settings_type for kind, w in WORLDS.items()})
SCHEMES = Variants("evolution.scheme", {"offline": OFFLINE_SETTINGS, **ONLINE_TABLES})

VARIED_TABLES = {"world": _WORLD_TABLES, "robot": _ROBOT_TABLES, "evolution": SCHEMES}

MAX_WORLDS = 32

_UNKNOWN_TO_A_MODEL = {
    "robots",
    "starts",
    "validation_starts",
    "validation_steps",
    "faults",
    "events",
    "walls_block_radio",
    *RADIO,
}


def _default_world() -> Any:
    return WORLDS[_WORLD_TABLES.default].settings_type()


def _world_kind(info: ValidationInfo) -> str:
    return str(info.data["world"].kind) if "world" in info.data else _WORLD_TABLES.default


def _robot(table: object, info: ValidationInfo) -> Settings:
    return _ROBOT_TABLES.checked_as(_world_kind(info), {} if table is None else table, info)


def _evolution(table: Any, info: ValidationInfo) -> Settings:
    """A given robot may have sensors or wheels, so it gets no defaults that are for walkers."""
    is_given = getattr(info.data.get("robot"), "file", None) is not None
    evolution = SCHEMES.by_own_tag(table, info)
    if is_given and isinstance(brain := getattr(evolution, "brain", None), GaitVariation):
        plain = BrainVariation(**brain.model_dump(exclude_unset=True))
        evolution = evolution.model_copy(update={"brain": plain})
    return evolution


def _model(table: object, info: ValidationInfo) -> Settings:
    """The world, less what a robot alone cannot know, and with the table's differences."""
    return _other_world(table, info, _UNKNOWN_TO_A_MODEL)


def _other_world(table: object, info: ValidationInfo, without: Set[str] = frozenset()) -> Settings:
    world = info.data.get("world") or _default_world()
    known = {name: getattr(world, name) for name in world.model_fields_set - without}
    if not isinstance(table, dict):
        return _WORLD_TABLES.checked_as(world.kind, table, info)
    other = _WORLD_TABLES.checked_as(world.kind, known | table, info)
    # A study stores what was written, and this must go on following the worlds of its grid.
    other.model_fields_set.intersection_update(table)
    return other


def _task(value: object, info: ValidationInfo) -> str | File:
    kind = _world_kind(info)
    names = built_in_tasks(kind)
    suffixes = (".py", SCRIPT_SUFFIX) if WORLDS[kind].has_trial_tasks else (".py",)
    if value is None:
        return next(iter(names))
    if callable(value) or isinstance(value, Task | Reward):
        raise ValueError(f"{quoted(value)} is not a setting; pass it as task=")
    if isinstance(value, str) and (value in names or is_from_python(value)):
        return value
    if PurePath(value.name if isinstance(value, File) else str(value)).suffix.lower() in suffixes:
        return open_file(value, info)
    files = [name for suffix in suffixes if _can_open(name := f"{value}{suffix}", info)]
    choices = [*names, f"the path of a {' or '.join(suffixes)} file"]
    hint = f"did you mean {files[0]!r}?" if files else suggestion(str(value), choices)
    if any(value == task.name for task in TASKS):
        raise ValueError(f"{quoted(value)} is not a task where world.kind is {kind!r}; {hint}")
    raise ValueError(f"there is no task {quoted(value)}; {hint}")


def _can_open(name: str, info: ValidationInfo) -> bool:
    try:
        open_file(name, info)
    except ValueError:
        return False
    return True


def _task_name(task: str | File, info: SerializationInfo) -> str:
    return task if isinstance(task, str) else file_name(task, info)


class Experiment(Settings):
    """Checked settings, with every file that they name. Attributes mirror the TOML file.

    Get one from `load_experiment`. Without `evolution`, it can still score a robot.

    Attributes:
        seed: From which all chance is derived.
        world: The `[world]` table, of the 3-D world or of the arena.
        worlds: Several worlds to score each robot in, by name; or None.
        across_worlds: Whether its fitness is the "worst" or the "mean" of those.
        task: A built-in task's name, or a task's file.
        robot: The `[robot]` table: what evolution starts from.
        evolution: The `[evolution]` table, with only the keys of its own algorithm; or None.
        model: The world of an on-board simulator; or None.
        board: The `[board]` table, for evolving on a microcontroller; or None.
        study: The `[study]` table, of replicates and a grid; or None.
    """

    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] = 1
    # The world comes first, since it decides what the task and the robot may be.
    world: Annotated[Any, PlainValidator(_WORLD_TABLES.by_own_tag), SerializeAsAny()] = Field(
        default_factory=_default_world
    )
    worlds: (
        Annotated[
            dict[str, Annotated[Any, PlainValidator(_other_world), SerializeAsAny()]],
            Field(min_length=1, max_length=MAX_WORLDS),
        ]
        | None
    ) = None
    across_worlds: Across | None = None
    task: Annotated[str | File, PlainValidator(_task), PlainSerializer(_task_name)] = Field(
        None, validate_default=True
    )
    robot: Annotated[Any, PlainValidator(_robot), SerializeAsAny()] = Field(
        None, validate_default=True
    )
    evolution: (
        Annotated[OfflineEvolution | SchemeSettings, PlainValidator(_evolution), SerializeAsAny()]
        | None
    ) = None
    model: Annotated[Any, PlainValidator(_model), SerializeAsAny()] | None = None
    board: BoardSettings | None = None
    study: StudySettings | None = None
    _set_aside: dict[str, Any] = PrivateAttr(default_factory=dict)
    """A study's settings that only some of its conditions can use, as they were written."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.board:
            check_board(self.board, self.world, self.evolution, in_study=self.study is not None)
        try:
            _check_across_tables(self)
        except UnusedSettingError:
            # What one condition of a study has no use for, another may need. Each is checked alone.
            if not (self.study and self.study.grid):
                raise
        return self

    @classmethod
    def _tables(cls) -> Iterator[tuple[str, type[Settings]]]:
        yield from super()._tables()
        for name, variants in VARIED_TABLES.items():
            yield from ((name, form) for form in variants.classes())


def _check_across_tables(experiment: Experiment) -> None:
    task, evolution, worlds = experiment.task, experiment.evolution, worlds_of(experiment)
    _check_worlds_table(experiment)
    if not is_from_python(task):
        check_task(task, style_of(experiment), worlds)
    for name, own in worlds.worlds.items():
        try:
            own.check(experiment.robot, _usage(experiment))
        except SettingError as error:
            error.key = _as_written(error.key, name, own)
            raise
    if isinstance(evolution, OfflineEvolution):
        check_offline(evolution, experiment.robot, experiment.world)
        has_grid = experiment.study and experiment.study.grid  # It may change the task or worlds.
        if not has_grid and (built_in := built_in_task(experiment)):
            check_measures(evolution, built_in, worlds)
    # Last, or the model would be blamed for the mistakes that it copies from the world.
    scheme = scheme_of(experiment)
    check_model(model_of(experiment), worlds.first, screens=bool(scheme and scheme.screens))


def doubts_about(experiment: Experiment) -> Iterator[tuple[Key, str]]:
    """Settings that can be run but are probably mistakes, each with its key."""
    for name, world in worlds_of(experiment).worlds.items():
        for key, doubt in world.doubts(experiment.robot, _usage(experiment)):
            yield _as_written(key, name, world), doubt


def _as_written(key: Key, name: str, world: World[Any, Any]) -> Key:
    """A key of `[world]`, moved to the table of one of several worlds if it was set there."""
    is_own = name and key[0] == "world" and key[1] in world.settings.model_fields_set
    return ("worlds", name, *key[1:]) if is_own else key


def _check_worlds_table(experiment: Experiment) -> None:
    if not experiment.worlds:
        experiment.refuse_unused("across_worlds", because="there is no [worlds] table")
    elif scheme_of(experiment):
        raise UnusedSettingError("worlds", "on-line, a robot lives in one world")
    for name in experiment.worlds or ():
        if not re.fullmatch(r"[^\W\d][\w-]{0,39}", name):
            problem = f"{quoted(name)} cannot end a measure's name"
            raise SettingError("worlds", f"{problem}; use up to 40 letters, digits, - and _")


def _usage(experiment: Experiment) -> Usage:
    task, evolution, scheme = built_in_task(experiment), experiment.evolution, scheme_of(experiment)
    return Usage(
        scheme=evolution.scheme if evolution else None,
        is_online=scheme is not None,
        uses_radio=bool(scheme and scheme.radio_interval),
        needs=task.needs if task else None,
        bodies_evolve=isinstance(evolution, OfflineEvolution) and evolution.mode == "full",
    )


def scheme_of(experiment: Experiment) -> SchemeSettings | None:
    """The `[evolution]` table, if the experiment is on-line."""
    return experiment.evolution if isinstance(experiment.evolution, SchemeSettings) else None


def worlds_of(experiment: Experiment) -> WorldSet:
    """The experiment's worlds. The scheme decides how long a fresh trial is, unless they do."""
    usual = (scheme_of(experiment) or SchemeSettings()).validation_steps
    worlds = {
        name: WORLDS[table.kind](table, getattr(table, "validation_steps", None) or usual)
        for name, table in (experiment.worlds or {"": experiment.world}).items()
    }
    return WorldSet(worlds, experiment.across_worlds or "worst")


def world_of(experiment: Experiment) -> World[Any, Any]:
    """The experiment's world, or the first of several."""
    return worlds_of(experiment).first


def model_of(experiment: Experiment) -> World[Any, Any] | None:
    """The robots' surrogate model of their world."""
    return experiment.model and WORLDS[experiment.model.kind](experiment.model)


def style_of(experiment: Experiment) -> Style:
    """Whether the task must score whole trials, or each step."""
    has_trials = WORLDS[experiment.world.kind].has_trial_tasks and not scheme_of(experiment)
    return Task if has_trials else Reward


def built_in_task(experiment: Experiment) -> Style | None:
    """The class of the experiment's task; None if the task is a user's."""
    tasks = built_in_tasks(experiment.world.kind, style_of(experiment))
    return tasks.get(experiment.task) if isinstance(experiment.task, str) else None


def has_python_task(experiment: Experiment) -> bool:
    task = experiment.task
    return task.suffix == ".py" if isinstance(task, File) else is_from_python(task)
