"""What an environment needs of a world: copies of one robot, each in a trial of its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.api.evaluation import checked_robot
from evobot.api.experiments import Changes, ExperimentLike, draft_of, robot_and_experiment
from evobot.api.robots import RobotLike, load_robot
from evobot.drawing.replay import Replay
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.tasks.registry import PythonTask
from evobot.worlds.simulation import Floats

COMPLETED = "completed"
"""How a trial ends when its time is up."""

Rewarded = tuple[NDArray[np.float64], dict[int, str]]
"""A step's reward for each copy, and why any of their trials have now ended."""


class Draw(NamedTuple):
    """Which of a world's trials, under which seed of an evaluation."""

    trial: int
    seed: int


class Rollouts(ABC):
    """The copies are numbered from 0. A trial's rewards add up to the score that its task gives.

    Attributes:
        observation_names: One for each number that a copy observes.
        action_names: One for each of its motors.
        trials: How many the world has.
        control_step: In seconds.
        limit: No observation is larger in size.
    """

    observation_names: list[str]
    action_names: list[str]
    trials: int
    control_step: float
    limit: float = np.inf

    @abstractmethod
    def begin(self, draws: Mapping[int, Draw]) -> None:
        """Start new trials for these copies: at first for all, and then for all that have ended."""

    @abstractmethod
    def step(self, actions: Floats) -> Rewarded:
        """Advance the trials that have not ended."""

    @abstractmethod
    def observe(self) -> Floats:
        """A new array of copies × observations."""

    @abstractmethod
    def still(self, copy: int) -> Replay:
        """One frame, of a copy as it is now."""


def share_of_mean(rewards: Floats, step: int, steps: int) -> Rewarded:
    """For trials of so many `steps`, whose score is their mean reward and which end together."""
    ended = range(rewards.shape[1]) if step == steps else ()
    return rewards[0].astype(float) / steps, dict.fromkeys(ended, COMPLETED)


def setting_of(
    kind: str,
    robot: RobotLike | None,
    world: ExperimentLike | None,
    changes: Changes | None,
    task: PythonTask | None,
    trust: bool,
    default: str | None = None,
) -> tuple[Any, Evaluator]:
    """The robot, or else the world's own or a `default`; and its world, which must be of `kind`."""
    if robot is None:
        source = {"world": {"kind": kind}} if world is None else world
        loaded, experiment = None, draft_of(source, changes, None, task, trust).check()
    else:
        loaded, experiment = robot_and_experiment(robot, world, changes, None, task, trust)
    if (found := experiment.world.kind) != kind:
        problem = f'this environment needs a world of kind "{kind}", not "{found}"'
        raise EvobotError(f"{problem}; Modular-v0 is for the 3-D world, and Arena-v0 for the arena")
    if experiment.worlds:
        problem = "this experiment has several worlds, and an environment has one"
        raise EvobotError(f'{problem}; give that one\'s settings, as `world={{"world": ...}}`')
    evaluator = Evaluator(experiment, task)
    if loaded is not None:
        driven: Any = checked_robot(loaded, evaluator, "robot" if robot is loaded else str(robot))
    elif default and experiment.robot.file is None:
        driven = evaluator.world.ancestor(experiment.robot, load_robot(default))
    else:
        driven = evaluator.ancestor()[0]
    evaluator.fitness().task.check_robot(driven)
    return driven, evaluator
