"""How a robot is moving, as an optical-flow sensor and an IMU on its core would tell it."""

import math

from evobot.elementary import angle_of
from evobot.engine.algebra import conjugate, norm, product
from evobot.engine.datatypes import Quaternion, Vector
from evobot.engine.lanes import stage
from evobot.engine.pack import FEATURES, origin_of
from evobot.worlds.modular.agent import Agent, Batch, Motion, body_of, step_of
from evobot.worlds.modular.guards import is_outward, touches_of
from evobot.worlds.modular.noise import ODOMETER_NOISE, normal

WINDOW = 2.0
"""Speeds are net, over so many seconds: longer than a stride, so that shaking earns nothing."""


@stage
def add_step(batch: Batch, agent: Agent) -> Vector:
    """Add a control step to the robot's totals, and return its net speeds: X, Y and turning."""
    body, step, rules = body_of(batch, agent), step_of(batch, agent), batch.rules
    root, position = body.links[0], origin_of(body)
    moved = position - agent.last_position
    turn = product(root.orientation, conjugate(agent.last_orientation))
    if root.turn.z.z > 0:  # On its back, a robot has no heading.
        agent.turned += change_of_heading(agent.last_orientation, root.orientation)
    agent.last_position, agent.last_orientation = position, root.orientation
    sine = norm(turn.v) + 1e-30
    turned = turn.v.z * math.copysign(2 * angle_of(abs(turn.w), sine), turn.w) / sine
    agent.odometer += Vector(moved.x, moved.y, turned)
    agent.distance += norm(Vector(moved.x, moved.y, 0))
    agent.upright += root.turn.z.z
    _count_grounded(batch, agent)
    oldest, seconds = step % len(agent.trail), len(agent.trail) * rules.period * rules.time_step
    net = (agent.odometer - agent.trail[oldest]) / seconds
    agent.trail[oldest] = agent.odometer
    return net


@stage
def measure(batch: Batch, agent: Agent, net: Vector, motion: Motion) -> None:
    """Fill in a measurement from the `net` speeds. The robot faces along its core's X axis."""
    axes = body_of(batch, agent).links[0].turn
    level = norm(Vector(axes.x.x, axes.x.y, 0)) + 1e-30
    cosine, sine = axes.x.x / level, axes.x.y / level
    motion.translation = norm(Vector(net.x, net.y, 0)) * _gain(batch, agent, 0)
    motion.rotation = net.z * _gain(batch, agent, 1)
    motion.upright = axes.z.z * _gain(batch, agent, 2)
    motion.forward = (net.x * cosine + net.y * sine) * _gain(batch, agent, 3)
    motion.sideways = (net.y * cosine - net.x * sine) * _gain(batch, agent, 4)


@stage
def _gain(batch: Batch, agent: Agent, reading: int) -> float:
    noise, step = batch.rules.sensor_noise, step_of(batch, agent)
    return normal(agent.seed, step, ODOMETER_NOISE, reading) * noise + 1 if noise else 1.0


@stage
def change_of_heading(before: Quaternion, after: Quaternion) -> float:
    """In radians. Unlike a gyroscope's rate, it adds up to nothing while a body only rocks."""
    cosine = before.w * after.w + before.v.z * after.v.z
    sine = before.w * after.v.z - before.v.z * after.w
    return 2 * angle_of(abs(cosine) + 1e-30, sine if cosine > 0 else -sine)


@stage
def _count_grounded(batch: Batch, agent: Agent) -> None:
    body = body_of(batch, agent)
    for touch in touches_of(body):
        part = body.shapes[touch.key // FEATURES].group
        if is_outward(touch) and agent.last_grounded[part] != agent.ticks:
            agent.grounded[part] += 1
            agent.last_grounded[part] = agent.ticks
