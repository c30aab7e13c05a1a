"""What can be seen of a robot at one moment, as a NumPy record made only of float64."""

import functools
from collections.abc import Sized

import numpy as np
from numpy.typing import NDArray

from evobot.engine.algebra import product
from evobot.engine.datatypes import Quaternion, Table, Vector
from evobot.engine.lanes import stage
from evobot.engine.pack import FEATURES, origin_of
from evobot.engine.scene import member_of
from evobot.robot.assembly import links_of, solids_of
from evobot.robot.body import Body
from evobot.robot.geometry import Array, Frame, Solids, composed, matrix_of, turned
from evobot.worlds.modular.agent import Agent, Batch, body_of, position_of
from evobot.worlds.modular.guards import is_outward, touches_of
from evobot.worlds.modular.sensors.registry import read

Snapshots = NDArray[np.void]

POSE = np.dtype([("position", float, 3), ("quaternion", float, 4)])
SENSOR = np.dtype([("reading", float), ("input", float)])
"""The true reading, and the one with noise that the brain last had."""
MOTOR = np.dtype([("output", float), ("angle", float), ("speed", float), ("torque", float)])
CONTACT = np.dtype([("count", float), ("force", float)])
"""At how many points a part touches anything but its own robot, and how hard in all, in newtons."""


def snapshot_type(agent: Agent) -> np.dtype[np.void]:
    """A link's pose takes whatever is on it from where that was assembled to where it is now."""
    tables: tuple[Sized, ...] = agent.mounts, agent.links, agent.boxes, agent.channels, agent.drives
    return _snapshot_type(*map(len, tables))


@functools.lru_cache(maxsize=1024)
def _snapshot_type(
    parts: int, links: int, boxes: int, sensors: int, motors: int
) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("parts", POSE, (parts,)),
            ("links", POSE, (links,)),
            ("obstacles", POSE, (boxes,)),
            ("sensors", SENSOR, (sensors,)),
            ("motors", MOTOR, (motors,)),
            ("contacts", CONTACT, (parts,)),
        ]
    )


def as_numbers(snapshots: Snapshots) -> Array:
    """The same memory, as a row of numbers for each snapshot."""
    return snapshots.view(np.float64).reshape(len(snapshots), snapshots.dtype.itemsize // 8)


def link_frames(snapshot: np.void) -> Frame:
    """The origins and the axes of all the links."""
    return Frame(snapshot["links"]["position"], matrix_of(snapshot["links"]["quaternion"]))


def bounding_box(body: Body, snapshot: np.void) -> Array:
    """The low and the high corner of the box around all a robot's shapes."""
    solids, _ = solids_of(body)
    parts = zip(body.geometries, links_of(body), strict=True)
    links = [own[shape.link] for geometry, own in parts for shape in geometry.shapes]
    origins, turns = (column[links] for column in link_frames(snapshot))
    centres, axes = origins + turned(turns, solids.centres), composed(turns, solids.axes)
    return np.array(Solids(centres, axes, solids.sizes, solids.is_cylinder).bounds())


@stage
def write_snapshot(batch: Batch, agent: Agent, row: Table[float]) -> None:
    """In the order of `snapshot_type`. Before the first tick, every sensor reads zero."""
    body, at = body_of(batch, agent), _write_poses(batch, agent, row)
    for sensor in range(len(agent.channels)):
        row[at] = read(batch, agent, agent.channels[sensor]) if agent.ticks else 0.0
        row[at + 1] = agent.neurons.inputs[sensor] + 0.0
        at += 2
    for drive in agent.drives:
        link = body.links[drive.link]
        row[at], row[at + 1] = drive.output, link.angle
        row[at + 2], row[at + 3] = link.speed, link.torque
        at += 4
    for place in range(at, len(row)):
        row[place] = 0.0
    for touch in touches_of(body):
        if is_outward(touch):
            place = at + 2 * body.shapes[touch.key // FEATURES].group
            row[place] += 1
            row[place + 1] += touch.gripping_impulse.x / batch.rules.time_step


@stage
def _write_poses(batch: Batch, agent: Agent, row: Table[float]) -> int:
    body, at = body_of(batch, agent), 0
    for mount in agent.mounts:
        orientation = product(body.links[mount.link].orientation, mount.orientation)
        at = _write_pose(row, at, position_of(body, mount), orientation)
    for number in agent.links:
        link = body.links[number]
        position = origin_of(body) + link.position - link.turn @ agent.hinges[number].anchor
        at = _write_pose(row, at, position, link.orientation)
    for number in agent.boxes:
        box = member_of(batch.scene, number)
        at = _write_pose(row, at, origin_of(box), box.links[0].orientation)
    return at


@stage
def _write_pose(row: Table[float], at: int, position: Vector, orientation: Quaternion) -> int:
    row[at + 3] = orientation.w
    for axis in range(3):
        row[at + axis], row[at + 4 + axis] = position[axis], orientation.v[axis]
    return at + 7
