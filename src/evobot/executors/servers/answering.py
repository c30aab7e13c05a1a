"""The server's half of an exchange: from a request, which may be anything at all, to a result."""

import functools
import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evobot.errors import EvobotError, quoted
from evobot.executors.servers.configuration import read_world
from evobot.executors.servers.limits import check_limits
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import Experiment
from evobot.files import File
from evobot.randomness import derived_seed
from evobot.robogen.messages import Message, new_message, parsed
from evobot.robogen.robot_message import robot_from_message
from evobot.robot.robot import Robot
from evobot.score import Score
from evobot.tasks.registry import SCRIPT_SUFFIX
from evobot.worlds.modular.settings import Variation

SCENARIOS = ("racing", "chasing")

_LONGEST_ERROR = 500
_log = logging.getLogger(__name__)
_LARGEST_FITNESS = float(np.finfo(np.float32).max)


class Answer(NamedTuple):
    """The result's `packet`, and what was scored to make it."""

    packet: bytes
    robot: Robot
    experiment: Experiment
    seed: int
    score: Score

    @property
    def fitness(self) -> float:
        return self.score.fitness


def _alone(experiment: Experiment, robot: Robot, seed: int) -> Score:
    return Evaluator(experiment)([robot], [seed])[0]


def answer(
    packet: bytes,
    height_maps: Path | None = None,
    evaluate: Callable[[Experiment, Robot, int], Score] = _alone,
) -> Answer:
    """Evaluate a request. The same request always gets the same answer, noise and all."""
    request = parsed("EvaluationRequest", packet)
    check_limits(request)
    robot = robot_from_message(request.robot, "a request")
    experiment = experiment_in(request.configuration, height_maps)
    seed = derived_seed(0, "noise", hashlib.blake2b(packet).hexdigest())
    result = new_message("EvaluationResult")
    if request.HasField("variation"):
        experiment, seed = _varied(experiment, request.variation), request.variation.seed
        result.varied = True
    score = evaluate(experiment, robot, seed)
    if score.error:  # The protocol has no word for what went wrong.
        _log.warning("a robot failed: %r", str(score.error)[:_LONGEST_ERROR])
    result.id = request.robot.id
    result.fitness = min(max(score.fitness, -_LARGEST_FITNESS), _LARGEST_FITNESS)
    return Answer(result.SerializeToString(), robot, experiment, seed, score)


def experiment_in(conf: Message, height_maps: Path | None = None) -> Experiment:
    for field in ("scenario", "terrainHeightFieldFileName"):
        if isinstance(getattr(conf, field), bytes):  # As protobuf hands over what is not UTF-8.
            raise EvobotError(f"{field} is not UTF-8 text")
    world = read_world(conf, functools.partial(_height_map, height_maps))
    return Experiment.checked({"task": _task(conf.scenario), "world": world})


def _varied(experiment: Experiment, asked: Message) -> Experiment:
    variation = Variation.checked({name: getattr(asked, name) for name in Variation.model_fields})
    world = experiment.world.model_copy(update={"variation": variation})
    return experiment.model_copy(update={"world": world})


def _task(scenario: str) -> str | File:
    """The file's name is ours, so nothing from the wire can choose Python, or name a path."""
    if scenario in SCENARIOS:
        return scenario
    return File(f"scenario{SCRIPT_SUFFIX}", scenario.encode())


def _height_map(folder: Path | None, name: str) -> File:
    if folder is None:
        fix = "start the server with --height-maps and its folder"
        raise EvobotError(f"the request needs the height map {quoted(name)}; {fix}")
    if os.path.isfile(folder / name):
        path = (folder / name).resolve()  # Links and `..` count by where they lead.
        if path.is_relative_to(folder.resolve()):
            return File.read(path)
    raise EvobotError(f"the height map {quoted(name)} is not a file under {folder}")
