"""A design: the robot and the experiment that the editor shows. Each edit makes a new one."""

import functools
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from evobot.editor.settings_text import with_value
from evobot.errors import EvobotError
from evobot.experiment.draft import Draft
from evobot.experiment.schema import Experiment
from evobot.files import File
from evobot.robot.hardware import HARDWARE_LIMITS, Profile
from evobot.robot.robot import Robot
from evobot.settings import Key, NoEffectError, holds
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.terrain import Terrain

SceneryKind = Literal["obstacles", "lights", "starts"]
"""The lists of the `[world]` table whose items have a place."""

NEW_EXPERIMENT = """\
# Find a gait for this body, with CMA-ES.

seed = 1
task = "racing"  # What earns fitness.

[robot]
file = "robot.txt"
keep_brain = false  # Whether to start from the robot's own brain, or from random ones.
hardware = "any"

[world]
duration = 8.0  # Seconds.

[evolution]
mode = "brain"
algorithm = "cma-es"
mu = 20  # Random brains; the search starts from the best.
lambda = 12  # Samples in each later generation.
generations = 60
step_size = 0.1  # The first spread, as a share of each gene's range.

[evolution.brain]
shared_period = true  # One beat for all oscillators, without which gaits are slow to appear.
period_bounds = [0.4, 1.2]  # Seconds.
"""


@dataclass(frozen=True)
class Design:
    """A robot, and an experiment that is valid for it.

    Attributes:
        robot: It stands in for whatever the settings give as `robot.file`.
        settings: The text of the experiment's TOML file.
        name: That file's path, for messages.
        find_file: Reads a file that the settings name.

    Raises:
        EvobotError: On being made, if the settings are not valid or not for modular robots.
    """

    robot: Robot
    settings: str
    name: str = field(compare=False)
    find_file: Callable[[str], File] = field(compare=False)

    def __post_init__(self) -> None:
        _ = self.world

    @functools.cached_property
    def experiment(self) -> Experiment:
        draft = self._draft
        if holds(draft.data, ("world", "kind")) and draft.data["world"]["kind"] == "arena":
            raise EvobotError("the editor is for modular robots, not the arena", self.name)
        return draft.check()

    @property
    def world(self) -> ModularSettings:
        world = self.experiment.world
        assert isinstance(world, ModularSettings)
        return world

    @property
    def hardware(self) -> Profile:
        profile: Profile = getattr(self.experiment.robot, "hardware", "any")
        return profile

    @property
    def _draft(self) -> Draft:
        draft = Draft.from_toml(File(self.name, self.settings.encode()))
        if isinstance(table := draft.data.get("robot", {}), dict):
            file = File("robot.json", self.robot.to_json())
            draft.data["robot"] = table | {"file": file, "planar": self.robot.body.planar}
        return replace(draft, find_file=self.find_file)

    @functools.cached_property
    def faults(self) -> dict[str, list[str]]:
        """What keeps the robot from being tried, each with the ids of the parts concerned."""
        robot, board = self.robot, HARDWARE_LIMITS[self.hardware]
        faults = {f"{one} and {other} overlap.": [one, other] for one, other in robot.overlaps}
        if excess := board.excess(robot.body, len(robot.brain.layout.hidden)):
            fault = f"The robot has {excess}. Remove some, or set Board to “any”."
            faults[fault] = [part.id for part in board.crowded_parts(robot.body)]
        return faults

    def to_try(self) -> Experiment:
        """The experiment, unless the robot has `faults`."""
        if self.faults:
            raise EvobotError(f"mend the red parts first. {next(iter(self.faults))}")
        return self.experiment

    def to_evolve(self) -> Experiment:
        """Likewise, with the evolution of a new experiment if it has none."""
        if self.to_try().evolution is not None:
            return self.experiment
        evolution = tomllib.loads(NEW_EXPERIMENT)["evolution"]
        return self._draft.changed({"evolution": evolution}).check()

    def with_robot(self, robot: Robot) -> "Design":
        return replace(self, robot=robot)

    def with_planar(self, planar: bool) -> "Design":
        return self.with_robot(Robot(replace(self.robot.body, planar=planar), self.robot.brain))

    def with_settings(self, values: Mapping[Key, object]) -> "Design":
        """With other values at these keys; None removes one."""
        text = self.settings
        for key, value in values.items():
            text = with_value(text, key, value)
        try:
            return replace(self, settings=text)
        except EvobotError as error:  # Its line is one of a text that nobody will see.
            raise EvobotError(error.problem, str(error.place).rpartition(": ")[2]) from None

    @property
    def terrain_numbers(self) -> tuple[str, ...]:
        """The names of the numbers that shape this kind of terrain."""
        terrain = self.world.terrain
        return tuple(name for name, value in terrain if _has_effect(terrain, name, value))

    def with_terrain(self, kind: str) -> "Design":
        """The old kind's own settings go with it."""
        own = self.world.terrain.model_fields_set - {"kind", "size"}
        gone: dict[Key, object] = {("world", "terrain", name): None for name in own}
        return self.with_settings(gone | {("world", "terrain", "kind"): kind})

    def with_item(
        self, scenery: SceneryKind, number: int, values: Mapping[str, object]
    ) -> "Design":
        """With some values of an obstacle, light or start changed; or, just past the end, added."""
        key, design = ("world", scenery, number), self._with_starts_written(scenery)
        if number == len(getattr(self.world, scenery)):
            return design.with_settings({key: values})
        return design.with_settings({(*key, name): value for name, value in values.items()})

    def without_item(self, scenery: SceneryKind, number: int) -> "Design":
        if scenery == "starts" and len(self.world.starts) == 1:
            raise EvobotError("a world needs a start; add another before you delete this one")
        return self.with_settings({("world", scenery, number): None})

    def _with_starts_written(self, scenery: SceneryKind) -> "Design":
        """A world has one start even if its file says nothing of it."""
        if scenery != "starts" or "starts" in self.world.model_fields_set:
            return self
        return self.with_settings({("world", "starts", 0): self.world.starts[0].model_dump()})


@functools.lru_cache(maxsize=64)
def _has_effect(terrain: Terrain, name: str, value: object) -> bool:
    """Whether a setting is a number that this kind of terrain would not refuse to have changed."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    written = {key: getattr(terrain, key) for key in terrain.model_fields_set}
    try:
        Terrain.checked(written | {name: value + 1})
    except EvobotError as error:
        return not isinstance(error, NoEffectError)
    return True
