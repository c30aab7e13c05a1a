"""A robot and its world as MJCF that any MuJoCo tool can load and drive."""

import itertools
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from evobot.robot.assembly import assemble
from evobot.robot.catalogue import Sensor
from evobot.robot.geometry import Frame, Motor, quaternion_of
from evobot.robot.robot import Robot, motor_kinds
from evobot.worlds.modular.mjcf import mjcf, numbers
from evobot.worlds.modular.motors import ROTATION_SPEED, SERVO_RANGE
from evobot.worlds.modular.placement import place
from evobot.worlds.modular.settings import ModularSettings
from evobot.worlds.modular.terrain import Terrain, elevations

# Stiff enough to act as the real motors do, with the rotor inertia that keeps that stable.
_SPEED_GAIN, _ANGLE_GAIN, _ARMATURE = "0.15", "15", "2e-4"


def mjcf_file(robot: Robot, world: ModularSettings) -> bytes:
    """The robot is alone, at the world's first start."""
    start = place(robot.body, world, world.starts[0])
    root = ElementTree.fromstring(mjcf(robot.body, world, start.obstacles, start.lights))
    named = {element.get("name", ""): element for element in root.iter()}
    first = {element.tag: element for element in reversed(list(root.iter()))}
    first["option"].set("integrator", "implicitfast")
    named["link0"].attrib |= _pose(start.frame)
    SubElement(first["worldbody"], "light", pos="0 0 3", directional="true")
    _add_sites(robot, named, SubElement(root, "sensor"))
    _add_actuators(robot, named, SubElement(root, "actuator"))
    if world.terrain.picture:
        _embed_heights(world.terrain, named["terrain"], first["worldbody"][0])
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8")) + b"\n"


def _pose(frame: Frame) -> dict[str, str]:
    return {"pos": numbers(frame.position), "quat": numbers(quaternion_of(frame.axes))}


def _printable(names: Iterable[str]) -> list[str]:
    """XML cannot hold control characters, even escaped."""
    return [name if name.isprintable() else ascii(name) for name in names]


def _add_sites(robot: Robot, named: dict[str, Element], sensors: Element) -> None:
    """A site at each part, named by its id; and MuJoCo's own IMU on each core that has one."""
    for name, placed in zip(_printable(robot.parts), assemble(robot.body), strict=True):
        link = named[f"link{placed.links[0]}"]
        SubElement(link, "site", _pose(placed.frame), name=name, size="0.001")
        if placed.part.type.sensor is Sensor.IMU:
            for kind in ("accelerometer", "gyro"):
                SubElement(sensors, kind, name=f"{name} {kind}", site=name)


def _add_actuators(robot: Robot, named: dict[str, Element], actuators: Element) -> None:
    """In the order of the brain's outputs, and named as they are."""
    motors = _printable(robot.motors), robot.brain.layout.outputs, motor_kinds(robot)
    for name, (part, number), motor in zip(*motors, strict=True):
        joint = named[f"joint{robot.body.index[part]}.{number}"]
        del joint.attrib["solimpfriction"]
        joint.set("armature", _ARMATURE)
        drive = {"name": name, "joint": joint.attrib["name"], "kv": _SPEED_GAIN}
        drive["forcerange"] = _both_ways(float(joint.attrib.pop("frictionloss")))
        if motor is Motor.SERVO:
            drive["kp"] = _ANGLE_GAIN
            SubElement(actuators, "position", drive, ctrlrange=_both_ways(SERVO_RANGE))
        else:
            SubElement(actuators, "velocity", drive, ctrlrange=_both_ways(ROTATION_SPEED))


def _both_ways(limit: float) -> str:
    return numbers((-limit, limit))


def _embed_heights(terrain: Terrain, asset: Element, ground: Element) -> None:
    """MuJoCo stretches what it is given to span 0 to 1, so the size and place must undo that."""
    assert terrain.picture
    heights = elevations(terrain.picture) * terrain.height
    length, width, _, base = asset.attrib["size"].split()
    asset.set("size", f"{length} {width} {max(heights.max() - heights.min(), 1e-9):.12g} {base}")
    asset.set("elevation", numbers(itertools.chain(*heights[::-1].tolist())))
    ground.set("pos", numbers((0, 0, heights.min())))
