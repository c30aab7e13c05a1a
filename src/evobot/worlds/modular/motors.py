"""Servos and rotation motors: from actions to targets, and burnout. As in RoboGen."""

import math

from evobot.engine.algebra import clamp
from evobot.engine.datatypes import Table
from evobot.engine.lanes import section, stage
from evobot.worlds.modular.agent import Agent, Batch, body_of, step_of
from evobot.worlds.modular.noise import MOTOR_NOISE, uniform

SERVO_RANGE = math.pi / 4
ROTATION_SPEED = 2 * math.pi
BURNOUT_WINDOW = 0.5


@stage
def command(batch: Batch, agent: Agent, motor: int, action: float) -> None:
    """An action is from −1 to 1. With NaN the motor holds still."""
    drive, output = agent.drives[motor], (action + 1) / 2
    noise = batch.rules.motor_noise
    if noise:
        output *= 1 + noise * uniform(agent.seed, step_of(batch, agent), MOTOR_NOISE, motor)
    drive.output = math.nan if drive.is_dead else output
    reach = SERVO_RANGE if drive.is_servo else ROTATION_SPEED
    target = math.nan if math.isnan(drive.output) else clamp(2 * output - 1, 1.0) * reach
    body_of(batch, agent).links[drive.link].target = target
    targets = _targets(agent, motor)
    for age in range(len(targets) - 1, -1, -1):
        targets[age] = targets[age - 1] if age else target


@stage
def _targets(agent: Agent, motor: int) -> Table[float]:
    window = len(agent.motor_history) // len(agent.drives)
    return section(agent.motor_history, motor * window, window)


@stage
def most_reversals(agent: Agent) -> int:
    """How often the busiest motor has been told to change direction, in the burnout window."""
    most = 0
    for motor in range(len(agent.drives)):
        most = max(most, _reversals(_targets(agent, motor), agent.drives[motor].is_servo))
    return most


@stage
def _reversals(targets: Table[float], are_angles: int) -> int:
    count, previous = 0, 0.0
    for age in range(len(targets) - are_angles):
        direction = targets[age] - targets[age + 1] if are_angles else targets[age]
        if abs(direction) > 0:
            count += direction * previous < 0
            previous = direction
    return count
