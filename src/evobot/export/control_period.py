"""How often exported firmware must update a network, for it to behave as it was simulated."""

from evobot.arena.controller import Controller
from evobot.arena.settings import ArenaSettings
from evobot.physics.world import World
from evobot.robot.robot import Robot
from evobot.runs.experiment import Experiment


def control_period(robot: Robot | Controller, experiment: Experiment | None) -> float:
    """In seconds: the experiment's, if its world is for such robots, or else the default."""
    world = experiment.world if experiment else None
    if isinstance(robot, Controller):
        return (world if isinstance(world, ArenaSettings) else ArenaSettings()).control_step
    return (world if isinstance(world, World) else World()).control_step
