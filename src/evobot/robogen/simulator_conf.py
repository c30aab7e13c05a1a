"""RoboGen's simulator configuration and the tables that it names, as our task and world."""

import itertools
from collections.abc import Iterator
from typing import Any

from evobot.errors import EvobotError, located, warn
from evobot.files import File, Line, number
from evobot.robogen.configuration import Configuration, KeyValue, Translation, fields
from evobot.worlds.modular.settings import MAX_OBSTACLES

TERRAINS = {"empty": "empty", "flat": "flat", "rugged": "height-map"}
OVERLAP_POLICIES = {
    "removeObstacles": "remove",
    "constraintViolation": "fail",
    "elevateRobot": "elevate",
}
MAX_LINEAR_ACCELERATION, MAX_ANGULAR_ACCELERATION = 15.0, 25.0

Row = tuple[dict[str, Any], str]
"""The settings of one obstacle, light or start, and the place of its line."""

THINNEST = 1e-6
"""RoboGen takes a box of no thickness; our settings do not."""

KEYS = (
    *("scenario", "timeStep", "nTimeSteps", "simulationTime", "actuationFrequency", "gravity"),
    *("terrainType", "terrainFriction", "terrainLength", "terrainWidth"),
    *("terrainHeightField", "terrainHeight", "sensorNoiseLevel", "motorNoiseLevel"),
    *("capAcceleration", "maxLinearAcceleration", "maxAngularAcceleration"),
    *("maxDirectionShiftsPerSecond", "disallowObstacleCollisions", "obstacleOverlapPolicy"),
    *("obstaclesConfigFile", "lightSourcesConfigFile", "startPositionConfigFile"),
)


def translate_simulator(file: File, into: Translation) -> None:
    conf = Configuration(file, KEYS, into)
    into.put("robot.hardware", "robogen")
    conf.carry(conf.require("scenario"), "task", _scenario)
    _times(conf)
    _terrain(conf)
    _limits(conf)
    conf.carry(conf.get("gravity"), "world.gravity", _gravity)
    conf.carry(conf.get("sensorNoiseLevel"), "world.sensor_noise", _noise)
    conf.carry(conf.get("motorNoiseLevel"), "world.motor_noise", _noise)
    policy = conf.get("obstacleOverlapPolicy")
    conf.carry(policy, "world.on_overlap", lambda entry: entry.choice(OVERLAP_POLICIES), "remove")
    into.put("world.overlap_test", "bounding-boxes")
    _tables(conf)


def _tables(conf: Configuration) -> None:
    into = conf.into
    for key, ours, read in (
        ("obstaclesConfigFile", "world.obstacles", _obstacles),
        ("lightSourcesConfigFile", "world.lights", _lights),
        ("startPositionConfigFile", "world.starts", _starts),
    ):
        if entry := conf.get(key):
            into.sources.append(table := entry.file())
            rows = list(itertools.islice(read(table), MAX_OBSTACLES + 1))
            into.put(ours, [row for row, _ in rows], entry.place)
            into.places |= {f"{ours}.{number}": place for number, (_, place) in enumerate(rows)}


def _scenario(entry: KeyValue) -> str | File:
    if entry.text.lower().endswith((".js", ".py")):
        return entry.file()
    return entry.choice({"racing": "racing", "chasing": "chasing"})


def _times(conf: Configuration) -> None:
    step = conf.require("timeStep")
    if step.number() <= 0:
        raise step.error("write a time above 0, such as 0.005")
    if conf.get("nTimeSteps") and (other := conf.get("simulationTime")):
        raise EvobotError("nTimeSteps is set too; keep one of the two", other.place)
    length = conf.require("nTimeSteps", "simulationTime")
    conf.carry(step, "world.time_step", KeyValue.number)
    if conf.get("nTimeSteps"):
        conf.carry(length, "world.duration", lambda steps: round(steps.whole() * step.number(), 9))
    else:
        conf.carry(length, "world.duration", KeyValue.number)
    frequency, every_step = conf.get("actuationFrequency"), 1 / step.number()
    conf.carry(frequency, "world.control_frequency", KeyValue.number, every_step)


def _terrain(conf: Configuration) -> None:
    kind = conf.require("terrainType").choice(TERRAINS)
    conf.into.put("world.terrain.kind", kind)
    conf.carry(conf.require("terrainFriction"), "world.friction", KeyValue.number)
    if kind != "height-map":
        conf.warn_of_unused("terrainHeightField", because="terrainType is not rugged")
    if kind == "empty":
        return
    sides = conf.require("terrainLength"), conf.require("terrainWidth")
    if kind == "height-map" or all(side.number() > 0 for side in sides):
        conf.into.put("world.terrain.size", [side.number() for side in sides])
        conf.into.places |= {f"world.terrain.size.{n}": side.place for n, side in enumerate(sides)}
    if kind == "height-map":
        conf.carry(conf.require("terrainHeightField"), "world.terrain.picture", KeyValue.file)
        conf.carry(conf.require("terrainHeight"), "world.terrain.height", KeyValue.number)


def _limits(conf: Configuration) -> None:
    if (cap := conf.get("capAcceleration")) and cap.flag():
        linear, angular = conf.get("maxLinearAcceleration"), conf.get("maxAngularAcceleration")
        conf.carry(linear, "world.limits.velocity_change", KeyValue.number, MAX_LINEAR_ACCELERATION)
        conf.carry(angular, "world.limits.spin_change", KeyValue.number, MAX_ANGULAR_ACCELERATION)
    elif not cap:
        caps = "maxLinearAcceleration", "maxAngularAcceleration"
        conf.warn_of_unused(*caps, because="capAcceleration=true is missing")
    if (shifts := conf.get("maxDirectionShiftsPerSecond")) and shifts.whole() != -1:
        conf.carry(shifts, "world.limits.motor_reversals", KeyValue.whole)
    forbidden = conf.get("disallowObstacleCollisions")
    conf.carry(forbidden, "world.limits.forbid_collisions", KeyValue.flag)


def _gravity(entry: KeyValue) -> list[float]:
    values = entry.numbers(",")
    if len(values) not in (1, 3):
        raise entry.error("write z or x,y,z, such as -9.81 or 0,0,-9.81")
    return [0.0, 0.0, *values][-3:]


def _noise(entry: KeyValue) -> float:
    if entry.number() < 0:
        warn(f"{entry.place}: a level below 0 means no noise")
    return max(entry.number(), 0.0)


def _obstacles(file: File) -> Iterator[Row]:
    forms = "x y [z] sizeX sizeY sizeZ density, and with z optionally axisX axisY axisZ angle"
    for values, line in _rows(file):
        _check_count(values, (6, 7, 11), forms, line)
        if len(values) == 6:
            values.insert(2, values[4] / 2)
        size = [length or THINNEST for length in values[3:6]]
        obstacle = {"position": values[:3], "size": size, "density": values[6]}
        if any(values[7:10]):
            obstacle |= {"axis": values[7:10], "angle": values[10]}
        elif any(values[10:]):
            warn(f"{line.place}: the angle has no effect without an axis; 0 0 1 is the vertical")
        yield obstacle, line.place


def _lights(file: File) -> Iterator[Row]:
    for values, line in _rows(file):
        _check_count(values, (3, 4), "x y z, and optionally an intensity", line)
        yield {"position": values[:3], "intensity": [*values, 1.0][3]}, line.place


def _starts(file: File) -> Iterator[Row]:
    """Triples of x, y and heading; as in RoboGen, line breaks do not matter."""
    numbers = [(value, line) for values, line in _rows(file) for value in values]
    if not numbers:
        raise EvobotError("the file has no starts; write x, y and a heading for each", file.name)
    if spare := len(numbers) % 3:
        problem = f"the last start has only {spare} of its numbers; write x, y and a heading"
        raise EvobotError(problem, numbers[-1][1].place)
    before_last = itertools.takewhile(lambda line: line != numbers[-1][1], file.lines())
    if comment := next((line for line in before_last if "#" in line.text), None):
        warn(f"{comment.place}: RoboGen ignores the starts after a comment; here they all count")
    for (x, first), (y, _), (heading, _) in zip(*[iter(numbers)] * 3, strict=True):
        yield {"position": [x, y], "heading": heading}, first.place


def _rows(file: File) -> Iterator[tuple[list[float], Line]]:
    for line in file.lines():
        with located(line.place):
            values = [number(word, f"value {n}") for n, word in enumerate(fields(line.text), 1)]
        if values:
            yield values, line


def _check_count(values: list[float], counts: tuple[int, ...], forms: str, line: Line) -> None:
    if len(values) not in counts:
        raise EvobotError(f"the line has {len(values)} numbers; write {forms}", line.place)
