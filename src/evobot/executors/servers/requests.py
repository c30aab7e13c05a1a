"""Requests to evaluate an experiment's robots, and the fitness in their results."""

import math
from collections.abc import Iterator
from typing import Any

from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.errors import EvobotError, warn
from evobot.executors.servers.answering import SCENARIOS
from evobot.executors.servers.configuration import read_world, with_positive_angle, write_world
from evobot.executors.servers.framing import check_size
from evobot.experiment.schema import Experiment
from evobot.files import File
from evobot.robogen.messages import Message, new_message, parsed
from evobot.robogen.robot_message import robot_to_message
from evobot.robot.body import single
from evobot.robot.robot import Robot
from evobot.robot.text import looks_planar
from evobot.tasks.registry import SCRIPT_SUFFIX
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.world import RobotSettings


class RequestEncoder:
    """Makes an experiment's requests. What the protocol cannot carry is refused at once.

    Attributes:
        steps: The most that one request takes, over all its trials.
    """

    def __init__(self, experiment: Experiment) -> None:
        world, robot, evolution = experiment.world, experiment.robot, experiment.evolution
        if not (isinstance(world, ModularSettings) and isinstance(robot, RobotSettings)):
            raise _cannot_carry(f"a world of kind {world.kind!r}")
        bodies_evolve = isinstance(evolution, OfflineEvolution) and evolution.mode == "full"
        if bodies_evolve and robot.planar is False:
            raise _cannot_carry("the setting robot.planar = false")
        if experiment.worlds:
            raise _cannot_carry("several worlds")
        if world.terrain.is_generated:
            raise _cannot_carry(f"the terrain {world.terrain.kind!r}")
        if senses := sorted(set(robot.senses or ()) - {"imu"}):
            raise _cannot_carry(f"the sense {senses[0]!r}")
        if isinstance(evolution, OfflineEvolution) and evolution.brain.cpg:
            raise _cannot_carry("CPG neurons")
        self.steps = world.steps * world.trials
        self._variation = world.variation
        self._conf = new_message("SimulatorConf")
        self._conf.scenario = _scenario(experiment.task)
        write_world(world, self._conf)
        check_size(self._conf.ByteSize())
        _check_arrival(world, self._conf)

    def packet(self, robot: Robot, seed: int = 0) -> bytes:
        """The `seed` is sent only with variation."""
        if not robot.body.planar and looks_planar(robot.body.parts):
            raise _cannot_carry("a non-planar body that could be taken for a planar one")
        request = new_message("EvaluationRequest")
        request.robot.CopyFrom(robot_to_message(robot))
        request.configuration.CopyFrom(self._conf)
        if self._variation:
            request.variation.CopyFrom(type(request.variation)(seed=seed, **dict(self._variation)))
        check_size(request.ByteSize())
        return bytes(request.SerializeToString())


def fitness_in(packet: bytes, request: bytes) -> float:
    result = parsed("EvaluationResult", packet)
    if not result.varied and parsed("EvaluationRequest", request).HasField("variation"):
        raise EvobotError("it ignores world.variation, which only evobot's servers know")
    return single(result.fitness)


def _cannot_carry(what: str) -> EvobotError:
    return EvobotError(f"RoboGen's protocol cannot carry {what}; run this without servers")


def _scenario(task: str | File) -> str:
    if isinstance(task, File) and task.suffix == SCRIPT_SUFFIX:
        return task.text
    if isinstance(task, str) and task in SCENARIOS:
        return task
    name = task.name if isinstance(task, File) else task
    raise _cannot_carry(f"the task {name}, but only {', '.join(SCENARIOS)} or JavaScript")


def _check_arrival(world: ModularSettings, conf: Message) -> None:
    """Compare the world with the one that a server will read, so that nothing is lost unseen."""
    picture = world.terrain.picture
    table = read_world(conf, lambda path: picture or File.read(path))
    arrived = _effects(ModularSettings.checked(table))
    changed = {key: value for key, value in _effects(world).items() if value != arrived.get(key)}
    for key, value in changed.items():
        if not (isinstance(value, float) and math.isclose(value, arrived[key], rel_tol=1e-6)):
            raise _cannot_carry(f"the setting {key} = {value}")
    if changed:
        key = next(iter(changed))
        rounding = f"{key} reaches servers as {arrived[key]}, in single precision"
        warn(f"{rounding}; scores may differ from local ones, unless you write it so")


def _effects(world: ModularSettings) -> dict[str, Any]:
    """Each setting that bears on a trial, by dotted key, with times counted in steps."""
    settings = world.model_dump(exclude={"variation"})
    settings["duration"], settings["control_frequency"] = world.steps, world.steps_per_control
    settings["obstacles"] = [with_positive_angle(box).model_dump() for box in world.obstacles]
    if world.terrain.kind == "empty":
        del settings["terrain"]["size"]
    return dict(_leaves("world", settings))


def _leaves(key: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(f"{key}.{name}", inner)
    else:
        yield key, value
