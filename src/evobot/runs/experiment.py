"""An experiment: what evolves, in which world, for which task, and by which scheme."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from evobot.errors import quoted, suggestion
from evobot.files import File
from evobot.offline.settings import OfflineEvolution
from evobot.physics.world import World
from evobot.robot.hardware import Profile
from evobot.runs.study_settings import StudySettings
from evobot.settings import Flag, NamedFile, SettingError, Settings, file_name, open_file
from evobot.tasks.builtin import BUILT_IN
from evobot.tasks.loading import LOADERS

TASK_FROM_PYTHON = "python:"
"""Begins the name of a task that was handed over as a class, and so is not in the run."""


def _task(value: object, info: pydantic.ValidationInfo) -> str | File:
    if isinstance(value, str) and (value in BUILT_IN or value.startswith(TASK_FROM_PYTHON)):
        return value
    if isinstance(value, File) or PurePath(str(value)).suffix.lower() in LOADERS:
        return open_file(value, info)
    files = " or ".join(LOADERS)
    hint = suggestion(str(value), [*BUILT_IN, f"the path of a {files} file"])
    raise ValueError(f"there is no task {quoted(value)}; {hint}")


def _task_name(task: str | File, info: pydantic.SerializationInfo) -> str:
    return task if isinstance(task, str) else file_name(task, info)


class RobotSettings(Settings):
    """The `[robot]` table: what evolution starts from, and what it must fit."""

    file: NamedFile | None = None
    keep_brain: Flag = False
    planar: Flag | None = None
    hardware: Profile = "any"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None:
            self.refuse_unused("keep_brain", because="no robot file is named")
        return self


class Experiment(Settings):
    """Checked settings, with every file that they name. Attributes mirror the TOML file.

    Without `evolution`, it can still score a robot.
    """

    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] = 1
    task: Annotated[str | File, PlainValidator(_task), PlainSerializer(_task_name)] = "racing"
    robot: RobotSettings = RobotSettings()
    world: World = World()
    evolution: OfflineEvolution | None = None
    study: StudySettings | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.task == "chasing" and not self.world.lights:
            raise SettingError("task", "there is no light to chase; add one to the world")
        if self.evolution and self.evolution.mode == "brain" and self.robot.file is None:
            raise SettingError("robot.file", "evolving only a brain needs a body; name a robot")
        if self.evolution and self.evolution.algorithm == "hyperneat":
            self.refuse_unused("robot.keep_brain", because="HyperNEAT paints every brain afresh")
        return self


def as_data(experiment: Experiment, name_file: Callable[[File], str]) -> dict[str, Any]:
    """Every setting, defaults too, so that a later change of default cannot change a run.

    A study keeps only what was written, since its grid may change which defaults apply.
    """
    sparse = experiment.study is not None
    return experiment.model_dump(
        mode="json", exclude_none=True, exclude_unset=sparse, context=name_file
    )
