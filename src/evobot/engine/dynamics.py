"""Poses, inertia and integration, for all of a pack's members at once.

A member's kinetic energy is the sum of three parts: that of its centre of mass, that of its
turning as one rigid body, and that of its hinges moving in a way that carries no momentum. Each
part is given coordinates (`linear`, `angular` and `internal`) in which it is half a sum of squares,
so that the mass matrix is the identity wherever the solver works.
"""

import math

from evobot.engine.algebra import (
    ZERO,
    cholesky,
    cross,
    dot,
    magnitude,
    matrix_of,
    point_inertia,
    product,
    square,
    turn_about,
    turned_inertia,
)
from evobot.engine.datatypes import Quaternion, Table, Value, Vector, where
from evobot.engine.lanes import distinct, floor, formula, maximum, minimum, section, sqrt, stage
from evobot.engine.pack import Link, Pack, hinged_links


@stage
def locate(pack: Pack) -> None:
    """Find every link's pose and motion from the root's, and the hinges' angles and speeds."""
    root = pack.links[0]
    root.turn = matrix_of(root.orientation)
    root.middle = root.turn @ root.centre
    for link in hinged_links(pack):
        _copy_parent(pack.links, link)
        _swing(link)


@stage
def _copy_parent(links: Table[Link], link: Link) -> None:
    for number in distinct(link.parent):
        parent, mine = links[number], link.parent == number
        link.orientation = where(mine, parent.orientation, link.orientation)
        link.position = where(mine, parent.position, link.position)
        link.spin = where(mine, parent.spin, link.spin)
        link.velocity = where(mine, parent.velocity, link.velocity)
        link.spin_rate = where(mine, parent.spin_rate, link.spin_rate)
        link.acceleration = where(mine, parent.acceleration, link.acceleration)


@stage
def _swing(link: Link) -> None:
    """Add the hinge's own share to the pose and motion that the link has from its parent."""
    carried = matrix_of(link.orientation)
    link.position += carried @ link.offset
    link.hinge_spin = carried @ link.axis
    link.hinge_velocity = cross(link.position, link.hinge_spin)
    link.orientation = product(link.orientation, turn_about(link.axis, link.angle))
    link.turn = matrix_of(link.orientation)
    link.middle = link.position + link.turn @ link.centre
    spin, velocity = link.hinge_spin * link.speed, link.hinge_velocity * link.speed
    link.spin_rate += cross(link.spin, spin)
    link.acceleration += cross(link.spin, velocity) + cross(link.velocity, spin)
    link.spin += spin
    link.velocity += velocity


@stage
def weigh(pack: Pack) -> None:
    """Add up inertias and forces from the leaves to the root, and factorise the mass matrix."""
    links = pack.links
    for link in links:
        _weigh_alone(link)
    for number in range(len(links) - 1, 0, -1):
        _add_to_parent(links, links[number])
    root = links[0]
    mass = maximum(root.total_mass, 1e-12)
    pack.centre, pack.root_mass = root.total_moment * (1 / mass), sqrt(mass)
    inertia = root.total_inertia - point_inertia(mass, pack.centre)
    pack.root_inertia, pack.inverse_root_inertia = cholesky(inertia)
    for hinge in range(len(links) - 1):
        _fill_mass_row(pack, hinge)
        _factorise_row(pack, hinge)


@stage
def _weigh_alone(link: Link) -> None:
    """The bias is by Newton's and Euler's equations, at the link's centre."""
    inertia, middle, spin = turned_inertia(link.inertia, link.turn), link.middle, link.spin
    link.total_mass, link.total_moment = link.mass, middle * link.mass
    link.total_inertia = inertia + point_inertia(link.mass, middle)
    velocity = link.velocity + cross(spin, middle)
    force = (link.acceleration + cross(link.spin_rate, middle) + cross(spin, velocity)) * link.mass
    link.bias_force = force
    link.bias_torque = inertia @ link.spin_rate + cross(spin, inertia @ spin) + cross(middle, force)


@stage
def _add_to_parent(links: Table[Link], link: Link) -> None:
    for number in distinct(link.parent):
        parent, share = links[number], where(link.parent == number, 1.0, 0.0)
        parent.total_mass += link.total_mass * share
        parent.total_moment += link.total_moment * share
        parent.total_inertia += link.total_inertia * share
        parent.bias_torque += link.bias_torque * share
        parent.bias_force += link.bias_force * share


@stage
def _fill_mass_row(pack: Pack, hinge: int) -> None:
    """By the composite rigid body algorithm, less the share of the member's recoil."""
    links = hinged_links(pack)
    link, row = links[hinge], section(pack.factor, hinge * len(links), hinge + 1)
    linear = link.hinge_velocity * link.total_mass + cross(link.hinge_spin, link.total_moment)
    angular = link.total_inertia @ link.hinge_spin + cross(link.total_moment, link.hinge_velocity)
    inverse = pack.inverse_root_inertia
    link.recoil_spin = inverse.T @ (inverse @ (angular - cross(pack.centre, linear)))
    drift = linear * (1 / (pack.root_mass * pack.root_mass))
    link.recoil_velocity = drift - cross(link.recoil_spin, pack.centre)
    for k in range(hinge + 1):
        other = links[k]
        carries = other.end > hinge + 1
        spin = where(carries, other.hinge_spin, 0.0) - other.recoil_spin
        velocity = where(carries, other.hinge_velocity, 0.0) - other.recoil_velocity
        row[k] = dot(spin, angular) + dot(velocity, linear)
    row[hinge] += where(link.end > 0, link.brace, 1.0)


@stage
def _factorise_row(pack: Pack, i: int) -> None:
    """Turn a row of the hinges' mass matrix into that of its Cholesky factor, and invert it."""
    count, inverse = len(pack.internal), pack.inverse_factor
    row = section(pack.factor, i * count, i + 1)
    diagonal = row[i]
    for k in range(i):
        above, total = section(pack.factor, k * count, k), row[k]
        for m in range(k):
            total -= row[m] * above[m]
        row[k] = total * inverse[k * count + k]
        diagonal -= row[k] * row[k]
    row[i] = sqrt(maximum(diagonal, 1e-12))
    scale = 1 / row[i]
    inverse[i * count + i] = scale
    for k in range(i):
        column = section(inverse, k * count, count)
        total = row[k] * column[k]
        for m in range(k + 1, i):
            total += row[m] * column[m]
        column[i] = -total * scale


@stage
def push_hinge(pack: Pack, internal: Table[float], hinge: int, impulse: float) -> None:
    """`internal` is as many of `Pack.internal` as matter."""
    column = section(pack.inverse_factor, hinge * len(pack.internal), len(internal))
    for i in range(hinge, len(internal)):
        internal[i] += column[i] * impulse


@stage
def hinge_speed(pack: Pack, internal: Table[float], hinge: int) -> float:
    column = section(pack.inverse_factor, hinge * len(pack.internal), len(internal))
    speed = column[hinge] * internal[hinge]
    for i in range(hinge + 1, len(internal)):
        speed += column[i] * internal[i]
    return speed


@stage
def coast(pack: Pack, gravity: Vector, time_step: float) -> None:
    """Find the motion that the step would end with, if there were no contacts and no motors."""
    links, root = hinged_links(pack), pack.links[0]
    for k in range(len(links)):
        total = pack.factor[k * len(links) + k] * links[k].speed
        for i in range(k + 1, len(links)):
            total += pack.factor[i * len(links) + k] * links[i].speed
        pack.internal[k] = total
    for hinge in range(len(links)):
        link = links[hinge]
        own = dot(link.hinge_spin, link.bias_torque) + dot(link.hinge_velocity, link.bias_force)
        whole = dot(link.recoil_spin, root.bias_torque) + dot(link.recoil_velocity, root.bias_force)
        push_hinge(pack, pack.internal, hinge, (whole - own) * time_step)
    pack.linear = pack.momentum * (1 / pack.root_mass) + gravity * time_step * pack.root_mass
    pack.angular = pack.inverse_root_inertia @ pack.angular_momentum
    _limit_energy(pack)


@stage
def _limit_energy(pack: Pack) -> None:
    """Euler's method gains energy, enough to make a limp, spinning member explode."""
    scale = sqrt(minimum(pack.energy / (_energy(pack.angular, pack.internal) + 1e-30), 1.0))
    pack.angular *= scale
    for i in range(len(pack.internal)):
        pack.internal[i] *= scale


@stage
def _energy(angular: Vector, internal: Table[float]) -> float:
    total = square(angular)
    for speed in internal:
        total += speed * speed
    return total


@stage
def integrate(pack: Pack, time_step: float) -> None:
    """Take up the motion that the solver has found, and move by it: semi-implicit Euler."""
    is_awake, root = pack.is_awake > 0, pack.links[0]
    for link in pack.links:
        velocity = link.velocity + cross(link.spin, link.position)
        link.old_velocity = where(is_awake, velocity, link.old_velocity)
        link.old_spin = where(is_awake, link.spin, link.old_spin)
    pack.momentum = where(is_awake, pack.linear * pack.root_mass, pack.momentum)
    pack.angular_momentum = where(is_awake, pack.root_inertia @ pack.angular, pack.angular_momentum)
    pack.energy = where(is_awake, _energy(pack.angular, pack.internal), pack.energy)
    spin = pack.inverse_root_inertia.T @ pack.angular
    velocity = pack.linear * (1 / pack.root_mass) - cross(spin, pack.centre)
    for hinge in range(len(pack.internal)):
        link = pack.links[hinge + 1]
        _turn_hinge(pack, link, hinge_speed(pack, pack.internal, hinge), time_step)
        spin -= link.recoil_spin * link.speed
        velocity -= link.recoil_velocity * link.speed
    root.spin = where(is_awake, spin, root.spin)
    root.velocity = where(is_awake, velocity, root.velocity)
    _move_root(pack, time_step)


@stage
def _turn_hinge(pack: Pack, link: Link, speed: float, time_step: float) -> None:
    is_awake = pack.is_awake > 0
    angle = link.angle + speed * time_step
    angle -= floor(angle * (0.5 / math.pi) + 0.5) * (2 * math.pi)
    link.angle, link.speed = where(is_awake, angle, link.angle), where(is_awake, speed, link.speed)
    impulse = link.impulse + link.brace * (link.wanted - speed)
    impulse = minimum(maximum(impulse * (1 / time_step), -link.strength), link.strength)
    link.torque = where(is_awake, impulse, link.torque)
    work, error = _add_exactly(pack.work, pack.work_error, abs(link.torque * speed) * time_step)
    is_working = is_awake & (link.strength > 0)
    pack.work = where(is_working, work, pack.work)
    pack.work_error = where(is_working, error, pack.work_error)


@stage
def _move_root(pack: Pack, time_step: float) -> None:
    is_awake, root = pack.is_awake > 0, pack.links[0]
    position, error = _add_exactly(pack.position, pack.position_error, root.velocity * time_step)
    pack.position = where(is_awake, position, pack.position)
    pack.position_error = where(is_awake, error, pack.position_error)
    turned = product(Quaternion(1.0, root.spin * (time_step / 2)), root.orientation)
    root.orientation = where(is_awake, turned * (1 / magnitude(turned)), root.orientation)


@formula
def _add_exactly(total: Value, error: Value, term: Value) -> tuple[Value, Value]:
    """Kahan's summation: the new total, and what rounding has left out of it."""
    term = term + error
    new = total + term
    return new, term - (new - total)


@stage
def halt(pack: Pack, chosen: bool) -> None:
    """Bring the chosen members to rest where they are."""
    pack.momentum = where(chosen, ZERO, pack.momentum)
    pack.angular_momentum = where(chosen, ZERO, pack.angular_momentum)
    pack.energy = where(chosen, 0.0, pack.energy)
    for link in pack.links:
        link.speed = where(chosen, 0.0, link.speed)
        link.spin = where(chosen, ZERO, link.spin)
        link.old_spin = where(chosen, ZERO, link.old_spin)
        link.velocity = where(chosen, ZERO, link.velocity)
        link.old_velocity = where(chosen, ZERO, link.old_velocity)
    locate(pack)
