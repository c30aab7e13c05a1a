"""Directed locomotion: get far in the direction that the robot faces at its start."""

from evobot.robot.geometry import Array
from evobot.tasks.reward import Reward
from evobot.tasks.task import Task, Trial
from evobot.worlds.modular.readings import BodyReadings
from evobot.worlds.simulation import Floats


class Forward(Task):
    """How far the robot has advanced along its start's heading, by the part that advanced least.

    A body that falls over or stretches out leaves some part where it was, and so gains nothing.
    """

    unit = "m"

    def score(self, trial: Trial) -> float:
        return least_advance(trial, trial.positions - trial.start_positions)


class ForwardSpeed(Reward):
    """The net speed along the robot's own heading."""

    unit = "m/s"
    has_direction = False

    def per_step(self, readings: BodyReadings) -> Floats:
        return readings.forward


def least_advance(trial: Trial, moves: Array) -> float:
    """The least that any row of `moves` goes along the start's heading."""
    return float((moves * trial.forward).sum(axis=1).min())
