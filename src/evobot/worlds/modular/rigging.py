"""Setting robots down, and wiring their sensors, brains and motors to the engine."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.engine.datatypes import WIDTH, Table
from evobot.engine.scene import Member, Scene
from evobot.engine.solver import Solver
from evobot.robot.body import Body
from evobot.robot.brain import Layout
from evobot.robot.cpg import couplings
from evobot.robot.geometry import quaternion_of
from evobot.robot.network import Network
from evobot.robot.robot import Robot
from evobot.robot.senses import inputs_at
from evobot.worlds.modular import odometry
from evobot.worlds.modular.agent import (
    RUNNING,
    Agent,
    Batch,
    Channel,
    Drive,
    Ending,
    Neurons,
    Rules,
)
from evobot.worlds.modular.falling import abyss_of
from evobot.worlds.modular.faults import timetable
from evobot.worlds.modular.model import model_of
from evobot.worlds.modular.motors import BURNOUT_WINDOW
from evobot.worlds.modular.placement import Placement
from evobot.worlds.modular.scenery import movable_box, scenery_of
from evobot.worlds.modular.sensors.registry import CODES
from evobot.worlds.modular.settings import LIGHT_RADIUS, ModularSettings

SOLVERS = {
    "fast": Solver(tolerance=2e-4, relative_tolerance=0.015, sweeps=16, shared_sweeps=50),
    "converged": Solver(
        tolerance=1e-5, relative_tolerance=1e-4, sweeps=500, shared_sweeps=500, is_coulomb=1
    ),
}
"""By the setting `solver`."""

_CHANGING = (
    *("seed", "ticks", "ending", "is_due", "struck", "lands_at", "steps_on_back", "rescues"),
    *("odometer", "last_position", "last_orientation", "distance", "upright", "turned"),
)


class WorldCopy(NamedTuple):
    """One copy of a world, and the robots in it.

    Attributes:
        world: With whatever variation was drawn for this copy.
        placement: With a frame for each robot.
        robots: One, or a group.
        seeds: Of each robot's noise.
    """

    world: ModularSettings
    placement: Placement
    robots: Sequence[Robot]
    seeds: Sequence[int]


def rig(copies: Sequence[WorldCopy], is_life: bool) -> Batch:
    """Up to `WIDTH` copies of a world, which differ by no more than variation can make them."""
    world = copies[0].world
    members = [member for w, copy in enumerate(copies) for member in _members(copy, w)]
    boxes = _movable_boxes(copies)
    scenery, solver = scenery_of(world.terrain, world.obstacles), SOLVERS[world.solver]
    scene = Scene(
        [members, boxes], scenery, solver, world.gravity, world.time_step, len(world.lights)
    )
    first_box = math.ceil(len(members) / WIDTH) * WIDTH
    agents: list[Agent] = []
    for w, copy in enumerate(copies):
        intensities = _furnish(scene, w, copy)
        own_boxes = np.array([first_box + n for n, box in enumerate(boxes) if box.world == w], int)
        for number in range(len(copy.robots)):
            agent, member = _agent(copy, number, is_life), members[len(agents)]
            agent.put(member=len(agents), world=w, intensities=intensities, boxes=own_boxes)
            agent.put(last_position=member.position, last_orientation=member.orientation)
            agents.append(agent)
    return Batch(scene=scene, agents=agents, rules=_rules(world, is_life))


def _members(copy: WorldCopy, number: int) -> Iterator[Member]:
    """The robots of the copy that has this number in its scene."""
    drawn = copy.world.friction, copy.world.mass_scale, copy.world.motor_strength
    for robot, (position, axes) in zip(copy.robots, copy.placement.frames, strict=True):
        yield Member(model_of(robot.body).mechanism, number, position, quaternion_of(axes), *drawn)


def _movable_boxes(copies: Sequence[WorldCopy]) -> list[Member]:
    """Each box's copies are side by side, since they tend to be awake at the same time."""
    by_world = [
        [
            movable_box(obstacle)._replace(world=w, friction=one.world.friction)
            for obstacle in one.placement.obstacles
            if obstacle.is_movable
        ]
        for w, one in enumerate(copies)
    ]
    return [box for copies in itertools.zip_longest(*by_world) for box in copies if box]


def _furnish(scene: Scene, number: int, copy: WorldCopy) -> NDArray[np.float64]:
    """Put in a world's lights, and take out the obstacles that were in the way."""
    placement, balls = copy.placement, scene.worlds.balls
    if lights := placement.lights:
        balls["centre"][: len(lights), :, number] = [light.position for light in lights]
        balls["radius"][: len(lights), number] = LIGHT_RADIUS
    if placement.removed:
        kept = set(placement.obstacles)
        fixed = (obstacle for obstacle in copy.world.obstacles if not obstacle.is_movable)
        scene.worlds.is_absent[:][:, number] = [obstacle not in kept for obstacle in fixed]
    return np.array([light.intensity for light in lights], float)


def _agent(copy: WorldCopy, number: int, is_life: bool) -> Agent:
    world, robot, target = copy.world, copy.robots[number], copy.placement.target
    body, layout, model = robot.body, robot.brain.layout, model_of(robot.body)
    channels, drives = _wiring(body, layout)
    window = 0
    if world.limits.motor_reversals is not None and not is_life:
        window = max(1, math.floor(BURNOUT_WINDOW * world.control_frequency + 1e-6))
    agent = Agent(
        mounts=model.mounts,
        links=model.links,
        hinges=model.mechanism.hinges,
        channels=channels[:].copy(),
        drives=drives[:].copy(),
        neurons=Neurons(**Network.of(robot.brain, couplings(body, layout))._asdict()),
        strikes=timetable(robot, world, number),
        abyss=abyss_of(body, world, copy.placement),
        seed=copy.seeds[number],
        ending=Ending.OVERLAP.value if copy.placement.blocked else RUNNING,
        motor_history=np.array([math.nan] * (window * len(drives))),
        trail=np.zeros((max(1, round(odometry.WINDOW / world.control_step)), 3)),
        grounded=np.zeros(len(body.parts), np.int64),
        last_grounded=np.zeros(len(body.parts), np.int64),
        path=np.empty((0 if is_life else world.steps, 3)),
    )
    if target and world.targets:
        agent.put(target=(*target, 0.0), target_radius=world.targets.radius)
    return agent


@functools.lru_cache(maxsize=256)
def _wiring(body: Body, layout: Layout) -> tuple[Table[Channel], Table[Drive]]:
    """Where a brain's inputs come from, and where its outputs go. Each agent changes a copy."""
    model, inputs = model_of(body), inputs_at(body, layout.inputs)
    channels = Channel.table(
        len(inputs),
        kind=[CODES[one.sensor] for one in inputs],
        part=[body.index[address.part] for address in layout.inputs],
        number=[one.place for one in inputs],
    )
    first_joints = model.mounts["first_joint"].tolist()
    links = [first_joints[body.index[part]] + n for part, n in layout.outputs]
    is_servo = model.mechanism.hinges["servo_speed"].take(links) > 0
    return channels, Drive.table(len(links), link=links, is_servo=is_servo)


def _rules(world: ModularSettings, is_life: bool) -> Rules:
    def limit(value: float | None) -> float:
        return math.inf if value is None or is_life else value

    return Rules(
        time_step=world.time_step,
        period=world.steps_per_control,
        last_tick=0 if is_life else world.steps,
        sensor_noise=world.sensor_noise,
        motor_noise=world.motor_noise,
        velocity_change=limit(world.limits.velocity_change),
        spin_change=limit(world.limits.spin_change),
        reversals=limit(world.limits.motor_reversals) * BURNOUT_WINDOW,
        forbids_collisions=world.limits.forbid_collisions and not is_life,
        patience=(world.rescue_after or math.inf) / world.control_step,
    )


def changing(agent: Agent) -> dict[str, NDArray[Any]]:
    """The memory of all that changes in an agent, but for its path and its brain's genes."""
    neurons = agent.neurons
    return {name: agent[name] for name in _CHANGING} | {
        "inputs": neurons.inputs[:],
        "values": neurons.values[:],
        "potentials": neurons.potentials[:],
        "beats": neurons.beats[:],
        "dead_sensors": agent.channels["is_dead"],
        "dead_motors": agent.drives["is_dead"],
        "outputs": agent.drives["output"],
        "targets": agent.motor_history[:],
        "trail": agent.trail[:],
        "grounded": agent.grounded[:],
        "last_grounded": agent.last_grounded[:],
        "intensities": agent.intensities[:],
    }
