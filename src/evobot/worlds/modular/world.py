"""The 3-D world of modular robots."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from evobot.engine.datatypes import WIDTH
from evobot.errors import EvobotError, located, warn
from evobot.randomness import stream
from evobot.robot.genes import BrainSpace
from evobot.robot.geometry import Array
from evobot.robot.hardware import Profile, check_hardware
from evobot.robot.morphology import FORM_UNITS, measures_of
from evobot.robot.phenotype import Phenotype
from evobot.robot.robot import Robot, check_has_motor
from evobot.robot.senses import Sense
from evobot.score import Score, TrialScore
from evobot.settings import Flag, Key, NamedFile, SettingError, Settings, within
from evobot.versions import PHYSICS
from evobot.worlds.modular.behaviour import BEHAVIOUR_UNITS
from evobot.worlds.modular.conduct import conduct_in
from evobot.worlds.modular.group import refuse_blocked, starts_of
from evobot.worlds.modular.model import check_size, size_of
from evobot.worlds.modular.placement import ground_level, place
from evobot.worlds.modular.readings import readings_of
from evobot.worlds.modular.recording import BodyRecording, Course, frame_size, recordings_of
from evobot.worlds.modular.settings import NO_LIVES_IN_MUJOCO, ModularSettings, Start, Variation
from evobot.worlds.modular.simulation import Entry, ModularSimulation, by_size, episode_of
from evobot.worlds.modular.terrain import relief_of
from evobot.worlds.modular.variation import common_part, merged, varied
from evobot.worlds.simulation import Floats, RewardFunction
from evobot.worlds.world import (
    RADIO,
    Conduct,
    FitnessFunction,
    GeneSpace,
    Sampling,
    Usage,
    World,
    check_radio,
    other_headings,
    scaled,
)

_ONLINE_ONLY = ("robots", "rescue_after", *RADIO)
_OFFLINE_ONLY = ("duration", "limits", "variation", "targets")
_NO_TRIALS = "a life has no end, and no trials to fail or vary"

_TOWERING = 0.5
"""In metres. Bumps or stairs so high were probably meant in a smaller unit."""

_MIXTURES = 5
_USUAL = Variation()
_FACTORS = {
    "friction": ("friction", _USUAL.friction),
    "mass": ("mass_scale", _USUAL.mass),
    "motor strength": ("motor_strength", _USUAL.motor_strength),
}


class RobotSettings(Settings):
    """The `[robot]` table: what evolution starts from, and what it must fit.

    Unless `keep_brain` says otherwise, a brain is kept if the file gives one. Unless `senses`
    are given, they are the file's, or for grown bodies the IMU alone.
    """

    file: NamedFile | None = None
    keep_brain: Flag | None = None
    planar: Flag | None = None
    hardware: Profile = "any"
    senses: tuple[Sense, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.keep_brain:
            self.refuse_unused("keep_brain", because="no robot file is named")
        return self


def as_modular(robot: Phenotype) -> Robot:
    if not isinstance(robot, Robot):
        problem = "this is a controller for the arena, and a modular robot is needed here"
        raise EvobotError(f'{problem}; name one, or use a world of kind "arena"')
    return robot


def _refuse_mujoco(world: ModularSettings) -> None:
    if world.engine == "mujoco":
        raise SettingError("engine", NO_LIVES_IN_MUJOCO)


def _mean_rewards(
    begin: Callable[[Sequence[Entry]], ModularSimulation],
    entries: Sequence[Entry],
    reward: RewardFunction,
    steps: int,
) -> Array:
    """Of each entry's life. The lives are stepped together, and each is rewarded by itself."""
    means = np.zeros(len(entries))
    for places in by_size(entry.robot for entry in entries):
        readings = begin([entries[n] for n in places]).advance(steps)
        for number, n in enumerate(places):
            own = readings_of(readings, number, entries[n].robot)
            means[n] = reward.fresh()(own).mean(dtype=float)
    return means


class ModularWorld(World[ModularSettings, Robot]):
    settings_type = ModularSettings
    robot_settings_type = RobotSettings
    robot_type = Robot
    has_trial_tasks = True
    form_measures = tuple(FORM_UNITS)
    behaviour_measures = (*BEHAVIOUR_UNITS, "ground_time_1")

    @property
    def trials(self) -> int:
        return self.settings.trials

    @property
    def is_noise_free(self) -> bool:
        world = self.settings
        return not (world.sensor_noise or world.motor_noise or world.variation or world.targets)

    @property
    def pack_size(self) -> int:
        return max(WIDTH // self.trials, 1) if self.settings.engine == "evobot" else 1

    def size_of(self, robot: Robot) -> tuple[int, ...]:
        return size_of(robot.body)

    def open(self, robots: Sequence[Robot], seed: int) -> ModularSimulation:
        return ModularSimulation.of_group(self.settings, robots, seed)

    def validate(
        self, robots: Sequence[Robot], reward: RewardFunction, seeds: Sequence[int]
    ) -> list[Score]:
        steps, starts = self.validation_steps, range(len(self.settings.starts))
        pairs = zip(robots, seeds, strict=True)
        entries = [Entry(robot, start, seed) for robot, seed in pairs for start in starts]
        means = _mean_rewards(self.fresh_lives, entries, reward, steps).reshape(len(robots), -1)
        seconds = round(steps * self.settings.control_step, 9)
        return [
            Score(sum(row) / len(row), tuple(TrialScore(one, "completed", seconds) for one in row))
            for row in means.tolist()
        ]

    def fresh_lives(self, entries: Sequence[Entry]) -> ModularSimulation:
        """Each robot alone at a start, with every fault that strikes all robots already there."""
        world = self.settings
        shared = (fault for fault in world.faults if fault.robot is None or world.robots == 1)
        in_order = sorted(shared, key=lambda fault: fault.time)
        faults = tuple(fault.model_copy(update={"time": 0.0}) for fault in in_order)
        alone = self.changed(robots=1, faults=faults).settings
        return ModularSimulation.of_lives(alone, entries, apart=True)

    def begin(self, entries: Sequence[Entry], is_rewarded: bool) -> ModularSimulation:
        """The very trials in which a `Task`, or else a reward, scores these entries."""
        if is_rewarded:
            return self.fresh_lives(entries)
        return ModularSimulation.of_trials(self.settings, entries)

    def record(
        self, robots: Sequence[Robot], scores: Sequence[Score], seed: int, sampling: Sampling
    ) -> list[list[BodyRecording]]:
        world, is_life = self.settings, sampling.is_rewarded
        stride = sampling.stride(world.time_step, world.control_step)
        turns = [(n, trial) for n, score in enumerate(scores) for trial in range(len(score.trials))]
        made: dict[tuple[int, int], BodyRecording] = {}
        for places in by_size(robots[n] for n, _ in turns):
            pack = [turns[place] for place in places]
            simulation = self.begin([Entry(robots[n], trial, seed) for n, trial in pack], is_life)
            courses = [Course.of(scores[n].trials[trial], world, is_life) for n, trial in pack]
            made.update(zip(pack, recordings_of(simulation.episodes, courses, stride), strict=True))
        return [[made[n, t] for t in range(len(score.trials))] for n, score in enumerate(scores)]

    def recording_size(self, robots: Sequence[Robot], sampling: Sampling) -> int:
        world = self.settings
        life = self.validation_steps * world.steps_per_control
        ticks = life if sampling.is_rewarded else world.steps - 1
        frames = math.ceil(ticks / sampling.stride(world.time_step, world.control_step)) + 1
        return world.trials * frames * sum(frame_size(robot, world) for robot in robots)

    def predict_rewards(
        self, space: GeneSpace, reward: RewardFunction, genes: Floats, steps: int, seed: int
    ) -> Floats:
        entries = [Entry(space.robot(row), 0, seed) for row in genes]
        lives = functools.partial(ModularSimulation.of_lives, self.settings)
        return _mean_rewards(lives, entries, reward, steps).astype(np.float32)

    def gene_space(self, ancestor: Robot) -> BrainSpace:
        return BrainSpace.of(ancestor)

    def ancestor(self, robot_settings: RobotSettings, given: Robot | None) -> Robot | None:
        senses = robot_settings.senses
        return given if given is None or senses is None else given.with_senses(*senses)

    def at_rest(self, robot: Robot) -> Robot:
        return Robot.at_rest(robot.body)

    def form_of(self, robot: Robot) -> Mapping[str, float]:
        return measures_of(robot.body)

    @property
    def physics(self) -> str:
        if self.settings.engine == "evobot":
            return PHYSICS
        from evobot.worlds.modular import mujoco_engine  # It needs an extra.

        return mujoco_engine.PHYSICS

    @property
    def timetable(self) -> Mapping[Key, int]:
        faults, step = enumerate(self.settings.faults), self.settings.control_step
        return {("faults", n, "time"): fault.striking_step(step) for n, fault in faults}

    def perturbed(self, seed: int, turned: bool) -> dict[str, Self]:
        """The draws are the audit's own, so that no evolution has met them."""
        plain, rng = self.changed(variation=None), stream(seed, "audit")
        turned = turned and self._is_alike_all_round
        cases = {
            name: plain.changed(starts=tuple(start.turned(turn) for start in plain.settings.starts))
            for name, turn in (other_headings(rng) if turned else {}).items()
        }
        cases["half the time step"] = plain.changed(time_step=plain.settings.time_step / 2)
        if (plain.settings.engine, plain.settings.solver) == ("evobot", "fast"):
            cases["converged solver, Coulomb friction"] = plain.changed(solver="converged")
        cases |= scaled(plain, _FACTORS)
        spreads = _USUAL if turned else _USUAL.model_copy(update={"heading": 0.0})
        for number in range(1, _MIXTURES + 1):
            drawn = varied(plain.settings, spreads, rng)
            cases[f"all at random, draw {number}"] = plain.changed(**dict(drawn))
        return cases

    def evaluate_cases(
        self, robot: Robot, task: FitnessFunction, cases: Mapping[int, Self]
    ) -> dict[int, Score]:
        batches: dict[ModularSettings, list[int]] = {}
        for seed, case in cases.items():
            batches.setdefault(common_part(case.settings), []).append(seed)
        scores: dict[int, Score] = {}
        for seeds in batches.values():
            world = self.changed(**dict(merged([cases[seed].settings for seed in seeds], seeds)))
            scored = world.evaluate([robot] * len(seeds), task, seeds)
            scores.update(zip(seeds, scored, strict=True))
        return scores

    @property
    def _is_alike_all_round(self) -> bool:
        """Stairs or a slope give even racing a direction."""
        world = self.settings
        return world.terrain.kind == "flat" and not (world.obstacles or any(world.gravity[:2]))

    def conduct(self, robot: Robot, score: Score, seed: int) -> Conduct:
        trials = enumerate(score.trials)
        return conduct_in((episode_of(robot, self.settings, n, seed), one) for n, one in trials)

    def check(self, robot_settings: RobotSettings, usage: Usage) -> None:
        world = self.settings
        if not usage.is_online:
            with within("world"):
                world.refuse_unused(*_ONLINE_ONLY, because="evolution.scheme is not an on-line one")
            self._check_faults_in_trials(usage)
            return
        if robot_settings.file is None:
            fix = 'name a robot, or set world.kind to "arena" for e-pucks'
            raise SettingError("robot.file", f"on-line evolution needs a body; {fix}")
        with within("world"):
            world.refuse_unused(*_OFFLINE_ONLY, because=_NO_TRIALS)
            _refuse_mujoco(world)
        if 1 < len(world.starts) < world.robots:
            problem = f"there are {len(world.starts)} starts for {world.robots} robots"
            raise SettingError("world.starts", f"{problem}; give one for each, or one for a grid")
        self._check_faults()
        check_radio(world, usage)

    def doubts(self, robot_settings: RobotSettings, usage: Usage) -> Iterator[tuple[Key, str]]:
        world, terrain = self.settings, self.settings.terrain
        if terrain.is_generated and terrain.height >= _TOWERING:
            doubt = f"{terrain.height:g} m is far taller than a robot; lengths are in metres"
            yield ("world", "terrain", "height"), doubt
        for number, box in enumerate(world.obstacles if relief_of(terrain) else ()):
            (x, y, z), halves = box.position, box.shape.size / 2
            top, ground = z + abs(box.shape.frame.axes[2]) @ halves, ground_level(world, (x, y))
            if top < ground:
                doubt = f"it is buried: its top is at {top:.3g} m, and the ground at {ground:.3g} m"
                yield ("world", "obstacles", number), f"{doubt}; Z is not measured from the ground"
                break

    def _check_faults(self) -> None:
        last = self.settings.robots - 1
        for number, fault in enumerate(self.settings.faults):
            if (fault.robot or 0) > last:
                problem = f"there is no robot {fault.robot}; they are numbered 0 to {last}"
                raise SettingError(f"world.faults.{number}.robot", problem)

    def _check_faults_in_trials(self, usage: Usage) -> None:
        for number, fault in enumerate(self.settings.faults):
            key = f"world.faults.{number}"
            if fault.robot:
                raise SettingError(f"{key}.robot", "a robot is alone in its trials; remove this")
            if fault.time >= self.settings.duration:
                problem = f"a trial ends at {self.settings.duration:g} s, before this would strike"
                raise SettingError(f"{key}.time", f"{problem}; make it earlier")
            if fault.part and usage.bodies_evolve:
                problem = "an evolving body could just lose the part that is struck"
                raise SettingError(f"{key}.part", f'{problem}; use evolution.mode = "brain"')

    def check_as_model(self, real: Self) -> None:
        model = self.settings
        model.refuse_unused("faults", because="a robot is never told of its faults")
        model.refuse_unused(*_OFFLINE_ONLY, because=_NO_TRIALS)
        _refuse_mujoco(model)
        if len(model.starts) > 1:
            raise SettingError("starts", "every screening begins at the same start; give only one")

    def check_robot(self, robot: Phenotype, robot_settings: RobotSettings) -> None:
        check_hardware(as_modular(robot), robot_settings.hardware)
        check_size(as_modular(robot).body)
        for number, fault in enumerate(self.settings.faults):
            with located(f"world.faults.{number}.part"):
                fault.victims(as_modular(robot))

    def check_life(self, robot: Robot, needs: tuple[str, ...], table: str) -> None:
        """At the group's starts, and at each one alone, as validation will use it."""
        check_has_motor(robot)
        world, key = self.settings, f"{table}.starts"
        together = starts_of(robot.body, world)
        with located(key):
            for starts in (together, *((start,) for start in world.starts)):
                placement = place(robot.body, world, *starts)
                refuse_blocked(placement)
                if "lights" in needs and not placement.lights:
                    problem = "a robot would begin on top of every light, which leaves none to seek"
                    raise EvobotError(f"{problem}; move the light or the start")
        if lost := next(filter(self._is_off_the_map, (*together, *world.starts)), None):
            x, y = lost.position
            warn(f"{key}: a robot begins off the height map, at [{x:.3g}, {y:.3g}], and may fall")

    def _is_off_the_map(self, start: Start) -> bool:
        terrain = self.settings.terrain
        return terrain.kind == "height-map" and any(2 * np.abs(start.position) > terrain.size)
