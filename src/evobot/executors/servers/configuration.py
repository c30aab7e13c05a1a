"""A world as RoboGen's `SimulatorConf` message, and back. The scenario is left to the caller."""

import math
import os
from collections.abc import Callable
from typing import Any

from evobot.errors import EvobotError
from evobot.files import File
from evobot.robogen.messages import Message
from evobot.robogen.simulator_conf import (
    MAX_ANGULAR_ACCELERATION,
    MAX_LINEAR_ACCELERATION,
    THINNEST,
)
from evobot.robot.body import single
from evobot.worlds.modular.settings import Limits, ModularSettings, Obstacle
from evobot.worlds.modular.terrain import Terrain

# In the order of their numbers on the wire.
_TERRAINS = ("empty", "flat", "height-map")
_OVERLAP_POLICIES = ("remove", "fail", "elevate")

_NO_BURNOUT = -1
_NO_CAP = 1e30
"""One flag turns on both caps on acceleration, so a lone cap is sent with one out of reach."""

_POSITION = ("x", "y", "z")
_SIZE = ("xSize", "ySize", "zSize")
_AXIS = ("xRotation", "yRotation", "zRotation")
_GRAVITY = ("gravityX", "gravityY", "gravityZ")


def write_world(world: ModularSettings, conf: Message) -> None:
    conf.timeStep, conf.nTimeSteps = world.time_step, world.nominal_steps
    conf.actuationPeriod = world.steps_per_control
    conf.terrainFriction = world.friction
    conf.sensorNoiseLevel, conf.motorNoiseLevel = world.sensor_noise, world.motor_noise
    conf.gravityX, conf.gravityY, conf.gravityZ = world.gravity
    _write_overlap(world, conf)
    _write_terrain(world.terrain, conf)
    _write_limits(world.limits, conf)
    for obstacle in map(with_positive_angle, world.obstacles):
        axis = obstacle.axis if obstacle.angle else (0.0, 0.0, 0.0)
        values = obstacle.position + obstacle.size + axis
        fields = dict(zip(_POSITION + _SIZE + _AXIS, values, strict=True))
        conf.obstacles.add(**fields, density=obstacle.density, rotationAngle=obstacle.angle)
    for light in world.lights:
        x, y, z = light.position
        conf.lightSources.add(x=x, y=y, z=z, intensity=light.intensity)
    for start in world.starts:
        x, y = start.position
        conf.startPositions.add(x=x, y=y, azimuth=start.heading)


def with_positive_angle(obstacle: Obstacle) -> Obstacle:
    """The same box, as it is sent, since RoboGen's servers ignore a negative angle."""
    if obstacle.angle > 0:
        return obstacle
    axis = tuple(-part for part in obstacle.axis) if obstacle.angle else (0.0, 0.0, 1.0)
    return obstacle.model_copy(update={"axis": axis, "angle": abs(obstacle.angle)})


def _write_overlap(world: ModularSettings, conf: Message) -> None:
    """RoboGen's servers skip the fields that are ours, and so elevate by bounding boxes."""
    steps_up = world.on_overlap == "step-up"
    policy = "elevate" if steps_up else world.on_overlap
    conf.obstacleOverlapPolicy = _OVERLAP_POLICIES.index(policy)
    if steps_up:
        conf.stepUp = True
    if world.overlap_test == "shapes":
        conf.overlapByShapes = True


def _write_terrain(terrain: Terrain, conf: Message) -> None:
    conf.terrainType = _TERRAINS.index(terrain.kind)
    conf.terrainLength, conf.terrainWidth = (0, 0) if terrain.kind == "empty" else terrain.size
    conf.terrainHeight = terrain.height
    picture = terrain.picture
    conf.terrainHeightFieldFileName = os.path.realpath(picture.name) if picture else ""


def _write_limits(limits: Limits, conf: Message) -> None:
    caps = limits.velocity_change, limits.spin_change
    conf.capAcceleration = caps != (None, None)
    if not conf.capAcceleration:
        caps = MAX_LINEAR_ACCELERATION, MAX_ANGULAR_ACCELERATION
    linear, angular = (_NO_CAP if cap is None else cap for cap in caps)
    conf.maxLinearAcceleration, conf.maxAngularAcceleration = linear, angular
    reversals = limits.motor_reversals
    conf.maxDirectionShiftsPerSecond = _NO_BURNOUT if reversals is None else reversals
    conf.disallowObstacleCollisions = limits.forbid_collisions


def read_world(conf: Message, open_picture: Callable[[str], File]) -> dict[str, Any]:
    """The `[world]` table that a message stands for, still to be checked."""
    step = single(conf.timeStep)
    if not (0 < step < math.inf and conf.actuationPeriod > 0):
        times = f"timeStep is {step:g} and actuationPeriod is {conf.actuationPeriod}"
        raise EvobotError(f"{times}; both must be finite and above 0")
    policy = _choice(conf, "obstacleOverlapPolicy", _OVERLAP_POLICIES)
    return {
        "time_step": step,
        "duration": round(conf.nTimeSteps * step, 9),
        "control_frequency": 1 / (conf.actuationPeriod * step),
        "gravity": _floats(conf, *_GRAVITY),
        "friction": single(conf.terrainFriction),
        "sensor_noise": max(single(conf.sensorNoiseLevel), 0.0),
        "motor_noise": max(single(conf.motorNoiseLevel), 0.0),
        "on_overlap": "step-up" if conf.stepUp else policy,
        "overlap_test": "shapes" if conf.overlapByShapes else "bounding-boxes",
        "terrain": _terrain(conf, open_picture),
        "limits": _limits(conf),
        "obstacles": [_obstacle(box) for box in conf.obstacles],
        "lights": [
            {"position": _floats(light, *_POSITION), "intensity": single(light.intensity)}
            for light in conf.lightSources
        ],
        "starts": [
            {"position": _floats(start, "x", "y"), "heading": single(start.azimuth)}
            for start in conf.startPositions
        ],
    }


def _floats(message: Message, *fields: str) -> list[float]:
    return [single(getattr(message, field)) for field in fields]


def _choice(message: Message, field: str, meanings: tuple[str, ...]) -> str:
    number: int = getattr(message, field)
    if number not in range(len(meanings)):
        raise EvobotError(f"{field} is {number}; use 0 to {len(meanings) - 1}")
    return meanings[number]


def _terrain(conf: Message, open_picture: Callable[[str], File]) -> dict[str, Any]:
    kind = _choice(conf, "terrainType", _TERRAINS)
    size = _floats(conf, "terrainLength", "terrainWidth")
    if kind == "height-map":
        picture = open_picture(conf.terrainHeightFieldFileName)
        height = single(conf.terrainHeight)
        return {"kind": kind, "size": size, "picture": picture, "height": height}
    return {"kind": kind, "size": size} if min(size) > 0 else {"kind": kind}


def _limits(conf: Message) -> dict[str, Any]:
    limits: dict[str, Any] = {"forbid_collisions": conf.disallowObstacleCollisions}
    if conf.capAcceleration:
        caps = _floats(conf, "maxLinearAcceleration", "maxAngularAcceleration")
        named = zip(("velocity_change", "spin_change"), caps, strict=True)
        limits |= {name: None if cap >= _NO_CAP else cap for name, cap in named}
    if conf.maxDirectionShiftsPerSecond != _NO_BURNOUT:
        limits["motor_reversals"] = conf.maxDirectionShiftsPerSecond
    return limits


def _obstacle(box: Message) -> dict[str, Any]:
    obstacle = {
        "position": _floats(box, *_POSITION),
        "size": [length or THINNEST for length in _floats(box, *_SIZE)],
        "density": single(box.density),
    }
    axis, angle = _floats(box, *_AXIS), single(box.rotationAngle)
    return obstacle | {"axis": axis, "angle": angle} if angle and any(axis) else obstacle
