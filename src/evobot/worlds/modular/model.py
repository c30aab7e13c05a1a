"""A body as the engine takes it, and where on that each part is."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from evobot.engine.datatypes import Matrix, Quaternion, Record, Table, Vector
from evobot.engine.mechanism import Hinge, Mechanism, Piece
from evobot.errors import EvobotError
from evobot.robot.assembly import frames_of, links_of, solids_of
from evobot.robot.body import Body
from evobot.robot.catalogue import PLATE_THICKNESS
from evobot.robot.geometry import Array, Geometry, Joint, Motor, quaternion_of, turned

MAX_PARTS, MAX_JOINTS = 500, 200
"""Of a body that is simulated. A step's cost grows with the cube of its joints."""

# RoboGen's motors, in N·m and rad/s.
TORQUE = {Motor.SERVO: 0.17658, Motor.ROTATION: 0.3924}
SERVO_SPEED = 50 * 2 * np.pi / 60

_NO_JOINT = Joint(0, 0, np.zeros(3), np.zeros(3), None)


class Mount(Record):
    """A part's pose on the engine's link that carries its base."""

    link: int
    position: Vector
    axes: Matrix
    orientation: Quaternion
    last_shape: int  # Among that link's shapes, the place of the last that is this part's.
    first_joint: int  # The engine's link that its first joint turns.


@dataclass(frozen=True, eq=False)
class Model:
    """It never changes, so all the robots of one body share it.

    Attributes:
        mechanism: With a link for each joint, and a group of pieces for each part.
        mounts: One for each part.
        links: For each of the assembly's links, the engine's.
    """

    mechanism: Mechanism
    mounts: Table[Mount]
    links: Table[int]


@functools.lru_cache(maxsize=256)
def model_of(body: Body) -> Model:
    """Raises an `EvobotError` if the body is too large to simulate."""
    check_size(body)
    part_links, (origins, axes) = links_of(body), frames_of(body)
    link_of, parents, joints, owners, first_joints = {0: 0}, [0], [_NO_JOINT], [0], []
    for number, (geometry, own) in enumerate(zip(body.geometries, part_links, strict=True)):
        first_joints.append(len(joints))
        for joint in geometry.joints:
            # Where two joints turn one link, the first turns a link that has no mass.
            link, parent = own[joint.link], own[joint.parent_link]
            parents.append(link_of.get(link, link_of[parent]))
            link_of[link] = len(joints)
            joints.append(joint)
            owners.append(number)
    hinges = _hinges(joints, parents, origins.take(owners, 0), axes.take(owners, 0))
    engine_links = [[link_of[link] for link in own] for own in part_links]
    pieces, last_shapes = _pieces(body, engine_links)
    bases = [own[0] for own in engine_links]
    mounts = Mount.table(
        len(bases),
        link=bases,
        position=origins - hinges["anchor"].take(bases, 0),
        axes=axes,
        orientation=quaternion_of(axes),
        last_shape=last_shapes,
        first_joint=first_joints,
    )
    links = np.array([link_of[link] for link in range(len(link_of))], np.int64)
    return Model(Mechanism(hinges, pieces), mounts, links)  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def size_of(body: Body) -> tuple[int, int]:
    """Its joints and its shapes. Bodies of one size are stepped together with least waste."""
    joints = shapes = 0
    for part in body.parts:
        joints += part.type.joint_count
        shapes += part.type.shape_count
    return joints, shapes


def check_size(body: Body) -> None:
    parts, (joints, _) = len(body.parts), size_of(body)
    if parts > MAX_PARTS or joints > MAX_JOINTS:
        limits = f"at most {MAX_PARTS} parts and {MAX_JOINTS} joints can be simulated"
        raise EvobotError(f"the body has {parts} parts and {joints} joints; {limits}")


def _hinges(joints: list[Joint], parents: list[int], origins: Array, axes: Array) -> Table[Hinge]:
    return Hinge.table(
        len(joints),
        parent=parents,
        anchor=origins + turned(axes, np.array([joint.anchor for joint in joints])),
        axis=turned(axes, np.array([joint.axis for joint in joints])),
        strength=[TORQUE[joint.motor] if joint.motor else 0.0 for joint in joints],
        servo_speed=[SERVO_SPEED * (joint.motor is Motor.SERVO) for joint in joints],
    )


def _pieces(body: Body, part_links: list[list[int]]) -> tuple[Table[Piece], list[int]]:
    """And each part's `Mount.last_shape`. `part_links` are the engine's, for each part's own."""
    solids, _ = solids_of(body)
    rows, last_shapes, counts = [], [], [0] * (MAX_JOINTS + 1)
    for number, (own, sunk) in enumerate(zip(part_links, sunk_plates(body), strict=True)):
        for index, shape in enumerate(body.geometries[number].shapes):
            link, is_sunk = own[shape.link], index in sunk
            rows.append((link, shape.mass, -1 if is_sunk else number))
            counts[link] += not is_sunk
        last_shapes.append(counts[own[0]] - 1)
    links, masses, groups = zip(*rows, strict=True)
    pieces = Piece.table(len(rows), link=links, mass=masses, group=groups)
    pieces["centre"], pieces["axes"] = solids.centres, solids.axes
    pieces["half"], pieces["is_cylinder"] = solids.sizes / 2, solids.is_cylinder
    return pieces, last_shapes


def sunk_plates(body: Body) -> list[tuple[int, ...]]:
    """For each part, its plates that lie wholly within a cube, and so add mass but no outline."""
    cubes = {number for number, part in enumerate(body.parts) if part.type.is_cube}
    carriers = {body.parents[number] for number in cubes}
    return [
        _plates(geometry, body.parents[number] in cubes, number in carriers)
        for number, geometry in enumerate(body.geometries)
    ]


@functools.lru_cache(maxsize=1024)
def _plates(geometry: Geometry, *chosen: bool) -> tuple[int, ...]:
    """A part's first shape is the plate towards its parent, and its second that to its child."""
    shapes = zip(geometry.shapes, chosen, strict=False)
    is_sunk = (is_chosen and shape.size[0] == PLATE_THICKNESS for shape, is_chosen in shapes)
    return tuple(itertools.compress(itertools.count(), is_sunk))
