"""The compiled loop: physics, guards, sensors, brains and motors, in RoboGen's order."""

import math

import numpy as np

from evobot.compiled import compiled
from evobot.engine.algebra import clamp, norm
from evobot.engine.lanes import lane, section, stage
from evobot.engine.pack import origin_of
from evobot.engine.stepping import step
from evobot.robot.network import update_neurons
from evobot.worlds.modular.agent import (
    IN_FLIGHT,
    IN_TROUBLE,
    LANDED,
    LOST,
    NOTHING,
    OVERTURNED,
    OWN_ENGINE,
    RUNNING,
    STEP_AWAITED,
    STEP_TAKEN,
    Agent,
    Batch,
    Ending,
    body_of,
    step_of,
)
from evobot.worlds.modular.falling import CHECK_INTERVAL, is_lost, is_safe
from evobot.worlds.modular.faults import strike
from evobot.worlds.modular.guards import UNSTABLE_SPEED, failure
from evobot.worlds.modular.motors import command, most_reversals
from evobot.worlds.modular.noise import SENSOR_NOISE, normal
from evobot.worlds.modular.odometry import add_step, measure
from evobot.worlds.modular.sensors.registry import read
from evobot.worlds.modular.snapshot import write_snapshot
from evobot.worlds.modular.targets import has_arrived

EAGER, LAZY, OUTSIDE, LOOK = range(4)
"""How `run` treats the brains. Each is updated as soon as its sensors are read; or only before the
next tick; or not at all, because `Agent.actions` has been filled in; or nothing moves, and a
snapshot is taken."""

# Why it returns.
DONE, NO_STEP, REQUEST = range(3)

_ON_ITS_BACK = -0.5
"""A core's `upright` reading when it has tipped by 120°."""
_COMPLETED, _BURNOUT = Ending.COMPLETED.value, Ending.BURNOUT.value
_ARRIVED = Ending.ARRIVED.value


@compiled
def run(batch: Batch, mode: int, looker: int) -> int:
    """Take each agent on to its tick `until`. After any other result than `DONE`, call it again.

    All is in one entry point, because each would be compiled together with all that it reaches.
    """
    if mode == LOOK:
        write_snapshot(batch, batch.agents[looker], batch.agents[looker].present)
        return DONE
    while _start_tick(batch, mode):
        if not _step(batch):
            return NO_STEP
        requests = 0
        for agent in batch.agents:
            if _is_active(agent):
                _finish_tick(batch, agent, mode)
                requests += agent.request
        if requests:
            return REQUEST
    return DONE


@stage
def _step(batch: Batch) -> bool:
    """Says whether the step has been taken. If not, it needs room, or another engine."""
    if batch.stepper == OWN_ENGINE:
        return step(batch.scene)
    is_taken, batch.stepper = batch.stepper == STEP_TAKEN, STEP_AWAITED
    return is_taken


@stage
def _is_active(agent: Agent) -> bool:
    return agent.ending == RUNNING and agent.ticks < agent.until


@stage
def _start_tick(batch: Batch, mode: int) -> bool:
    """Says whether any world is to be stepped."""
    worlds, is_any = batch.scene.worlds, False
    worlds.is_running = 0.0
    for agent in batch.agents:
        if _is_active(agent) and not agent.ticks:
            strike(batch, agent)
        if _is_active(agent) and agent.is_due:
            _act(batch, agent, mode)
        if _is_active(agent):
            lane(worlds, agent.world).is_running, is_any = 1.0, True
    return is_any


@stage
def _finish_tick(batch: Batch, agent: Agent, mode: int) -> None:
    rules = batch.rules
    if agent.ticks < len(agent.path):
        agent.path[agent.ticks] = origin_of(body_of(batch, agent))
    agent.ticks += 1
    ending = failure(batch, agent)
    if rules.last_tick:
        agent.ending = ending
    elif ending != RUNNING:
        agent.request = IN_TROUBLE
    if (agent.ticks - 1) % rules.period == 0 and agent.ending == RUNNING:
        _finish_step(batch, agent)
        if mode == EAGER:
            _act(batch, agent, mode)
    if rules.last_tick and agent.ending == RUNNING:
        _watch_trial(batch, agent)
    if len(agent.snapshots) and not agent.is_scout:
        size, row = len(agent.present), agent.ticks - 1 - agent.first_tick
        write_snapshot(batch, agent, section(agent.snapshots, row * size, size))


@stage
def _row(batch: Batch, agent: Agent) -> int:
    """Of the logs that have one for each control step."""
    return (agent.ticks - agent.first_tick) // batch.rules.period


@stage
def _finish_step(batch: Batch, agent: Agent) -> None:
    """In a world that is in trouble nothing can be measured, so the last readings stand."""
    agent.is_due = 1
    strike(batch, agent)
    if agent.request == IN_TROUBLE:
        return
    if agent.ticks > 1:
        net = add_step(batch, agent)
        if len(agent.motion) and not agent.is_scout:
            measure(batch, agent, net, agent.motion[_row(batch, agent) - 1])
    if not batch.rules.last_tick:
        _watch_life(batch, agent)
    noise, inputs, now = batch.rules.sensor_noise, agent.neurons.inputs, step_of(batch, agent)
    for number in range(len(agent.channels)):
        channel = agent.channels[number]
        gain = 1 + noise * normal(agent.seed, now, SENSOR_NOISE, number) if noise else 1.0
        inputs[number] = 0.0 if channel.is_dead else read(batch, agent, channel) * gain


@stage
def _act(batch: Batch, agent: Agent, mode: int) -> None:
    """A brain's actions are rounded as those from outside are, so that either repeats the other."""
    rules, neurons, motors = batch.rules, agent.neurons, len(agent.drives)
    is_logged, row = len(agent.motion) and not agent.is_scout, _row(batch, agent)
    agent.is_due = 0
    if mode != OUTSIDE:
        interval = rules.period * rules.time_step
        update_neurons(neurons, (agent.ticks - 1) * rules.time_step, interval)  # type: ignore[arg-type]
    for motor in range(motors):
        action = agent.actions[motor] if mode == OUTSIDE else _action(neurons.values[motor])
        command(batch, agent, motor, action + 0.0)
        if is_logged:
            agent.actions[row * motors + motor] = action
    for sensor in range(len(neurons.inputs) if is_logged else 0):
        agent.inputs[row * len(neurons.inputs) + sensor] = neurons.inputs[sensor]
    if len(agent.motor_history) and most_reversals(agent) > rules.reversals and not agent.is_scout:
        agent.ending = _BURNOUT


@stage
def _action(value: float) -> float:
    return np.float32(math.nan if math.isnan(value) else clamp(2.0 * value - 1, 1.0))  # type: ignore[return-value]


@stage
def _watch_trial(batch: Batch, agent: Agent) -> None:
    is_last = agent.ticks == batch.rules.last_tick and not agent.is_scout
    if agent.is_scout and is_lost(batch, agent):
        agent.request = LOST
    elif agent.is_scout:
        agent.request = LANDED if is_safe(batch, agent) else NOTHING
    elif agent.abyss < math.inf and _is_check_due(batch, agent):
        agent.request = NOTHING if is_safe(batch, agent) else IN_FLIGHT
    if is_last:
        agent.ending = _COMPLETED
    if not agent.is_scout and has_arrived(batch, agent):
        agent.ending = _ARRIVED


@stage
def _is_check_due(batch: Batch, agent: Agent) -> bool:
    """Whether it is time to see that the robot has support."""
    interval = max(1, int(CHECK_INTERVAL / batch.rules.time_step + 0.5))
    is_time = agent.ticks == batch.rules.last_tick or agent.ticks % interval == 0
    return is_time and agent.ticks >= agent.lands_at


@stage
def _watch_life(batch: Batch, agent: Agent) -> None:
    root = body_of(batch, agent).links[0]
    agent.steps_on_back = agent.steps_on_back + 1 if root.turn.z.z < _ON_ITS_BACK else 0
    if is_lost(batch, agent) or norm(root.velocity) > UNSTABLE_SPEED:
        agent.request = LOST
    elif agent.steps_on_back >= batch.rules.patience:
        agent.request = OVERTURNED
