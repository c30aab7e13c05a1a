"""A short cut to the contacts that MuJoCo's search would find.

That search starts afresh at every step, although little has moved. Here each body has an odometer
that no point of it can outrun. Two shapes that were found some way apart are left alone until
their bodies have travelled that far between them. Those that may be touching go to MuJoCo's own
function for their types.

The odometers only save work. The contacts, and their order, depend on the present poses alone.
"""

import math
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from evobot.compiled import inlined
from evobot.physics.constraints import Counts, clear_contacts, view
from evobot.physics.engine import Engine, add_contact, collide, collide_all, colliders
from evobot.physics.gaps import FAR, Shapes, gap, gap_to_sphere
from evobot.robot.geometry import Array
from evobot.robot.vectors import Vector, cross, dot, length, minus, put, quaternion, scaled, vector

MOST_SHAPES = 600
"""The tables here grow with its square, so larger scenes are left to MuJoCo."""

_SLACK = 1e-7
"""Metres taken off every gap, so that rounding can never hide a contact."""


class Odometers(NamedTuple):
    """By body.

    Attributes:
        centre: Its centre of mass now.
        reach: The furthest that any of its shapes extends from there.
        previous: Its centre and quaternion at the last reading.
        travelled: No point of it has gone further, in all.
    """

    centre: Array
    reach: Array
    previous: Array
    travelled: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Odometers":
        offsets = model.geom_pos - model.body_ipos[model.geom_bodyid]
        reach = np.zeros(model.nbody)
        np.maximum.at(reach, model.geom_bodyid, np.linalg.norm(offsets, axis=1) + model.geom_rbound)
        return cls(data.xipos, reach, np.zeros((model.nbody, 7)), np.zeros(model.nbody))


class Blank(NamedTuple):
    """Views of one `mjContact`, to fill in and have copied. `place` is distance, point and frame."""

    place: Array
    friction: Array
    shapes: NDArray[np.int32]

    @classmethod
    def of(cls, model: mujoco.MjModel) -> "Blank":
        """All shapes in our models are of one material."""
        contact = mujoco.MjContact()
        contact.dim = model.geom_condim[0]
        contact.solref, contact.solimp = model.geom_solref[0], model.geom_solimp[0]
        contact.flex = contact.elem = contact.vert = -1, -1
        # The distance, which comes first, is a number and so has no address of its own in Python.
        place = view(contact.pos.ctypes.data - contact.pos.itemsize, np.float64, 13)
        return cls(place, contact.friction, contact.geom)


class Contacts(NamedTuple):
    """What the search keeps.

    Attributes:
        first_shape: For each body; and then the number of shapes.
        shapes_due: For two shapes, the sum of odometers at which they might touch.
        shape_due: The same for a shape and any of a body's shapes.
        bodies_due: The same for two bodies. All three are empty in a large scene.
        friction: The model's, by shape.
        colliders: MuJoCo's functions, by two types of shape.
        found: What one of those writes: rows of distance, point, normal and tangent.
    """

    shapes: Shapes
    odometers: Odometers
    first_shape: Counts
    shapes_due: Array
    shape_due: Array
    bodies_due: Array
    friction: Array
    colliders: NDArray[np.uintp]
    found: Array
    blank: Blank

    @classmethod
    def of(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Contacts":
        shapes, bodies = (model.ngeom, model.nbody) if model.ngeom <= MOST_SHAPES else (0, 0)
        meets = model.geom_contype[:shapes, None] & model.geom_conaffinity[:shapes]
        return cls(
            Shapes.of(model, data),
            Odometers.of(model, data),
            np.append(0, model.body_geomnum.cumsum()).astype(np.uint32),
            np.where(meets | meets.T, 0.0, math.inf),
            np.zeros((bodies, shapes)),
            np.zeros((bodies, bodies)),
            model.geom_friction,
            colliders(),
            np.zeros((mujoco.mjMAXCONPAIR, 10)),
            Blank.of(model),
        )


@inlined
def find_contacts(contacts: Contacts, engine: Engine) -> None:
    """Replace MuJoCo's contacts with those of the present poses."""
    due, travelled = contacts.bodies_due, contacts.odometers.travelled
    if not len(due):
        collide_all(engine)
        return
    clear_contacts(engine.constraints)
    for body in range(len(due)):
        _read_odometer(contacts.odometers, body, engine.xquat[body])
    for one in range(len(due)):
        for other in range(one + 1, len(due)):
            if travelled[one] + travelled[other] >= due[one, other]:
                due[one, other] = _check_bodies(contacts, engine, one, other)


@inlined
def _read_odometer(odometers: Odometers, body: int, turn: Array) -> None:
    centre, previous = vector(odometers.centre[body]), odometers.previous[body]
    squares = 0.0
    for k in range(4):
        squares += (turn[k] - previous[3 + k]) ** 2
    # A turn moves a point at unit radius by at most twice the change in the quaternion.
    swing = 2 * math.sqrt(squares) * odometers.reach[body]
    odometers.travelled[body] += length(minus(centre, vector(previous))) + swing
    put(previous, centre + quaternion(turn))


@inlined
def _check_bodies(contacts: Contacts, engine: Engine, body: int, other_body: int) -> float:
    """Check those of the first's shapes that are due, and return when the next will be."""
    first, due, travelled = contacts.first_shape, contacts.shape_due, contacts.odometers.travelled
    now, soonest = travelled[body] + travelled[other_body], math.inf
    for one in range(first[body], first[body + 1]):
        if now >= due[other_body, one]:
            due[other_body, one] = _check_shape(contacts, engine, one, other_body, now)
        soonest = min(soonest, due[other_body, one])
    return soonest


@inlined
def _check_shape(contacts: Contacts, engine: Engine, one: int, body: int, now: float) -> float:
    """Check it against those of a body's shapes that are due, and return when the next will be."""
    first, due, odometers = contacts.first_shape, contacts.shapes_due, contacts.odometers
    centre = vector(odometers.centre[body])
    clearance = gap_to_sphere(contacts.shapes, one, centre, odometers.reach[body]) - _SLACK
    if clearance > FAR:
        return now + clearance
    soonest = math.inf
    for other in range(first[body], first[body + 1]):
        if now >= due[one, other]:
            due[one, other] = now + _check_shapes(contacts, engine, one, other)
        soonest = min(soonest, due[one, other])
    return soonest


@inlined
def _check_shapes(contacts: Contacts, engine: Engine, one: int, other: int) -> float:
    """Add their contacts, if any; and return how far they must travel before they can have more."""
    kind = contacts.shapes.kind
    clearance = gap(contacts.shapes, one, other) - _SLACK
    if clearance > 0:
        return clearance
    if kind[one] > kind[other]:
        one, other = other, one
    collider = contacts.colliders[kind[one], kind[other]]
    for row in range(collide(engine, collider, one, other, contacts.found)):
        if contacts.found[row, 0] < 0:  # At no depth at all, MuJoCo gives a contact no force.
            _fill_in(contacts, one, other, contacts.found[row])
            add_contact(engine, contacts.blank.place)
    return 0.0


@inlined
def _fill_in(contacts: Contacts, one: int, other: int, found: Array) -> None:
    blank, normal = contacts.blank, _unit(vector(found[4:]))
    tangent = _tangent(normal, vector(found[7:]))
    put(blank.place, (found[0],) + vector(found[1:]) + normal + tangent + cross(normal, tangent))
    grip = max(contacts.friction[one, 0], contacts.friction[other, 0])
    put(blank.friction, (grip, grip))
    blank.shapes[0], blank.shapes[1] = one, other


@inlined
def _tangent(normal: Vector, hint: Vector) -> Vector:
    """As MuJoCo chooses it, which matters because a pyramid is not the same all round."""
    if length(hint) < 0.5:
        hint = (0.0, 1.0, 0.0) if abs(normal[1]) < 0.5 else (0.0, 0.0, 1.0)
    return _unit(minus(hint, scaled(normal, dot(normal, hint))))


@inlined
def _unit(a: Vector) -> Vector:
    return scaled(a, 1 / length(a))
