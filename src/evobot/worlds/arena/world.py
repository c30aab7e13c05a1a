"""The 2-D world of wheeled robots."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from evobot.errors import EvobotError, quoted
from evobot.randomness import stream
from evobot.robot.hardware import Profile
from evobot.robot.phenotype import Phenotype
from evobot.score import Score, TrialScore
from evobot.settings import Flag, Key, NamedFile, SettingError, within
from evobot.worlds.arena.controller import Controller, missing_input
from evobot.worlds.arena.perceptron import GENE_LIMIT, PerceptronSettings
from evobot.worlds.arena.recording import ArenaRecording, frame_size, recordings_of
from evobot.worlds.arena.settings import ArenaSettings
from evobot.worlds.arena.simulation import ArenaSimulation
from evobot.worlds.arena.trials import (
    mean_rewards,
    screening_trials,
    validation_starts,
    validation_trials,
)
from evobot.worlds.simulation import Floats, RewardFunction
from evobot.worlds.world import (
    GeneSpace,
    Sampling,
    Usage,
    World,
    check_radio,
    other_headings,
    scaled,
)

_FACTORS = {"wheel speed": ("top_speed", 0.1), "sensor range": ("sensor_range", 0.2)}
_FAR_OFF = 3
"""In widths or heights of the map, from its middle."""


class ControllerSettings(PerceptronSettings):
    """The `[robot]` table: the controller's shape, or a controller to start from."""

    file: NamedFile | None = None
    keep_brain: Flag = True

    planar: ClassVar[None] = None
    hardware: ClassVar[Profile] = "any"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None:
            self.refuse_unused("keep_brain", because="no robot file is named")
        return self


@dataclass(frozen=True)
class _WeightSpace:
    """A perceptron's weights are its genes, just as they are."""

    ancestor: Controller

    @property
    def inherited(self) -> Floats:
        return self.genes_of(self.ancestor)

    @property
    def resting(self) -> Floats:
        return np.zeros_like(self.inherited)

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.resting - GENE_LIMIT, self.resting + GENE_LIMIT

    def robot(self, genes: Floats) -> Controller:
        return self.ancestor.with_weights(genes)

    def genes_of(self, robot: Controller) -> Floats:
        return np.array(robot.weights, np.float32)


def _by_shape(controllers: Sequence[Controller]) -> Iterator[list[int]]:
    """Their places, in the groups that can share a simulation."""
    for shape in dict.fromkeys(controller.shape for controller in controllers):
        yield [n for n, controller in enumerate(controllers) if controller.shape == shape]


class ArenaWorld(World[ArenaSettings, Controller]):
    settings_type = ArenaSettings
    robot_settings_type = ControllerSettings
    robot_type = Controller
    has_trial_tasks = False

    @property
    def trials(self) -> int:
        return len(validation_starts(self.settings, seed=0))

    @property
    def pack_size(self) -> int:
        return 8

    def open(self, robots: Sequence[Controller], seed: int) -> ArenaSimulation:
        simulation = ArenaSimulation.group(self.settings, robots[0], seed)
        simulation.install(np.array([controller.weights for controller in robots], np.float32))
        return simulation

    def validate(
        self, robots: Sequence[Controller], reward: RewardFunction, seeds: Sequence[int]
    ) -> list[Score]:
        scores: dict[int, Score] = {}
        for alike in _by_shape(robots):
            own = self._validated([robots[n] for n in alike], reward, [seeds[n] for n in alike])
            scores.update(zip(alike, own, strict=True))
        return [scores[n] for n in range(len(robots))]

    def _validated(
        self, alike: list[Controller], reward: RewardFunction, seeds: list[int]
    ) -> list[Score]:
        steps, simulation = self.validation_steps, validation_trials(self.settings, alike, seeds)
        rows = mean_rewards(simulation, reward, steps).reshape(len(alike), -1)
        seconds = round(steps * self.settings.control_step, 9)
        trials = (tuple(TrialScore(s, "completed", seconds) for s in row) for row in rows.tolist())
        return [Score(float(row.mean()), own) for row, own in zip(rows, trials, strict=True)]

    def record(
        self, robots: Sequence[Controller], scores: Sequence[Score], seed: int, sampling: Sampling
    ) -> list[list[ArenaRecording]]:
        made: dict[int, list[ArenaRecording]] = {}
        arena = self.settings
        stride = sampling.stride(arena.control_step, arena.control_step)
        for alike in _by_shape(robots):
            simulation = validation_trials(arena, [robots[n] for n in alike], [seed] * len(alike))
            recordings = recordings_of(simulation, self.validation_steps, stride)
            starts = len(recordings) // len(alike)
            made |= {n: recordings[k * starts : (k + 1) * starts] for k, n in enumerate(alike)}
        return [made[n][: len(score.trials)] for n, score in enumerate(scores)]

    def recording_size(self, robots: Sequence[Controller], sampling: Sampling) -> int:
        arena, step = self.settings, self.settings.control_step
        frames = math.ceil(self.validation_steps / sampling.stride(step, step)) + 1
        return self.trials * frames * sum(frame_size(controller, arena) for controller in robots)

    def predict_rewards(
        self, space: GeneSpace, reward: RewardFunction, genes: Floats, steps: int, seed: int
    ) -> Floats:
        simulation = screening_trials(self.settings, space.robot(space.resting), genes, seed)
        return mean_rewards(simulation, reward, steps).astype(np.float32)

    def gene_space(self, ancestor: Controller) -> GeneSpace:
        return _WeightSpace(ancestor)

    def ancestor(self, robot_settings: ControllerSettings, given: Controller | None) -> Controller:
        if given is None:
            return Controller.at_rest(robot_settings, self.settings)
        # The file's shape holds, so a setting that asks for another would be ignored.
        for name, field in PerceptronSettings.model_fields.items():
            wanted, its_own = getattr(robot_settings, name), getattr(given, name)
            if wanted not in (field.default, its_own):
                problem = f"its {name} is {quoted(its_own)}, but robot.{name} is {quoted(wanted)}"
                raise EvobotError(f"{problem}; remove that setting, or name another controller")
        return given

    def at_rest(self, robot: Controller) -> Controller:
        return robot.with_weights(np.zeros(len(robot.weights)))

    @classmethod
    def table_for(cls, robot: Controller) -> dict[str, Any]:
        return {"sensor_angles": robot.sensor_angles}

    @property
    def timetable(self) -> Mapping[Key, int]:
        events = enumerate(self.settings.events)
        return {("events", n, "time"): self.settings.steps_in(event.time) for n, event in events}

    def perturbed(self, seed: int, turned: bool) -> dict[str, Self]:
        starts = validation_starts(self.settings, seed).tolist()
        plain = self.changed(validation_starts=tuple(map(tuple, starts)))
        cases = {
            name: self.changed(validation_starts=tuple((x, y, h + turn) for x, y, h in starts))
            for name, turn in (other_headings(stream(seed, "audit")) if turned else {}).items()
        }
        halved = plain.changed(control_step=self.settings.control_step / 2)
        cases["half the time step"] = replace(halved, validation_steps=2 * self.validation_steps)
        return cases | scaled(plain, _FACTORS)

    def check(self, robot_settings: ControllerSettings, usage: Usage) -> None:
        arena, senses_light = self.settings, "light" in robot_settings.sensors
        if problem := missing_input(robot_settings.sensors, arena):
            raise SettingError("robot.sensors", f"it names {problem}")
        if usage.scheme is None:
            return
        with within("world"):
            may_use_light = usage.needs is None or "lights" in usage.needs or robot_settings.file
            if not (may_use_light or senses_light):
                because = "neither the task nor robot.sensors uses light"
                arena.refuse_unused("lights", because=because)
            if not usage.is_online:
                self._check_alone()
            if not usage.uses_radio:
                arena.refuse_unused("walls_block_radio", because="no robot uses its radio")
        check_radio(arena, usage)

    def doubts(self, robot_settings: ControllerSettings, usage: Usage) -> Iterator[tuple[Key, str]]:
        is_blind = "light" not in robot_settings.sensors and not robot_settings.file
        if usage.scheme and is_blind and "lights" in (usage.needs or ()):
            yield (
                ("robot", "sensors"),
                'the robots cannot see the light that they seek; add "light"',
            )
        floor = self.settings.floor
        size = f"the map is {floor.width:g} by {floor.height:g} m, and lengths are in metres"
        for name in ("lights", "landmarks"):
            for number, (x, y) in enumerate(getattr(self.settings, name)):
                # One may lie beyond the walls, to be sensed from afar.
                if max(abs(x / floor.width - 0.5), abs(y / floor.height - 0.5)) > _FAR_OFF:
                    yield ("world", name, number), f"[{x:g}, {y:g}] is far outside; {size}"

    def _check_alone(self) -> None:
        if (robots := self.settings.robots) > 1:
            problem = f"off-line, each controller is tried alone, not among {robots} robots"
            fix = "remove this, or choose an on-line evolution.scheme"
            raise SettingError("robots", f"{problem}; {fix}")
        because = "off-line trials begin at the validation_starts"
        self.settings.refuse_unused("starts", because=because)
        self.settings.refuse_unused("events", because="evolution.scheme is not an on-line one")

    def check_as_model(self, real: Self) -> None:
        model, sensors = self.settings, len(real.settings.sensor_angles)
        because = "screening begins at a random place, and lasts evolution.screening.steps"
        model.refuse_unused("starts", "validation_starts", "validation_steps", because=because)
        model.refuse_unused("events", because="a robot is never told what will happen")
        if len(model.sensor_angles) != sensors:
            problem = f"the robots have {sensors} sensors; give an angle for each"
            raise SettingError("sensor_angles", problem)

    def check_robot(self, robot: Phenotype, robot_settings: ControllerSettings) -> None:
        if not isinstance(robot, Controller):
            problem = "this is a modular robot, which cannot drive in the arena"
            raise EvobotError(f'{problem}; name a controller, or use a world of kind "physics"')
        robot.check_fits(self.settings)
