"""The impulses of motors and contacts, by projected Gauss-Seidel.

The model is ODE's, as RoboGen sets it up. A contact is a stiff spring, and its friction is limited
by the load that it would bear on ice; so each step is solved twice, first without friction.
"""

from evobot.engine.algebra import ZERO, clamp, cross, dot, frame_around, square
from evobot.engine.datatypes import Matrix, Record, Table, Vector, where
from evobot.engine.dynamics import hinge_speed, push_hinge
from evobot.engine.lanes import formula, maximum, minimum, most, section, sqrt, stage
from evobot.engine.pack import ITSELF, Contact, Pack, hinged_links

ERROR_REDUCTION = 0.96
"""The share of its depth that a contact opens by in one step."""
COMPLIANCE = 0.01
"""How fast a contact yields, in m/s for each newton, along its normal and across it."""
SERVO_GAIN = 0.5
"""The share of its error that a servo closes in one step."""

_SELF_OPENING = 0.2
"""In m/s. Faster, a contact within a member would fling light links about."""
_OPENING = 5.0
_BRACE_SPEED = 8.0
"""In rad/s. A brace is the inertia whose speed its motor could change by this much in one step."""


class Solver(Record):
    """How closely each step is solved. Every member stops on its own.

    Attributes:
        tolerance: A member is solved once a sweep changes its speeds by less than this, in m/s,
        relative_tolerance: or by less than this share of what the first sweep did.
        sweeps: The most sweeps in each of a step's two solutions,
        shared_sweeps: and the most for members that touch each other.
        is_coulomb: If 1, friction is limited to a cone around the real load, in one solution.
    """

    tolerance: float
    relative_tolerance: float
    sweeps: int
    shared_sweeps: int
    is_coulomb: int


@stage
def command_motors(pack: Pack, time_step: float) -> None:
    """Find each motor's speed for this step.

    Sweeps pass a load slowly along light links. So a motor is braced: some of its grip on that
    speed goes into the mass matrix, and is taken off again in `_relax_motors`. The solution is the
    same.
    """
    for link in hinged_links(pack):
        closing = clamp((link.target - link.angle) * (SERVO_GAIN / time_step), link.servo_speed)
        wanted = where(link.servo_speed > 0, closing, link.target)
        link.wanted = where(link.target == link.target, wanted, 0.0)
        link.brace = minimum(link.strength, 1.0) * (time_step / _BRACE_SPEED)


@stage
def pose_problem(pack: Pack, time_step: float) -> None:
    """Work out how each motor and each contact moves the member."""
    count = len(pack.internal)
    for hinge in range(count):
        link, column = pack.links[hinge + 1], section(pack.inverse_factor, hinge * count, count)
        response = column[hinge] * column[hinge]
        for i in range(hinge + 1, count):
            response += column[i] * column[i]
        link.response, link.effective_mass = response, 1 / response
        link.most_impulse = link.strength * time_step
    for slot in range(pack.contact_rows):
        contact, is_live = pack.contacts[slot], pack.contact_count > slot
        _clear_unless(contact, is_live)
        contact.hinge_count = most(where(is_live, pack.links[0].end - 1, 0))
        _build_rows(pack, contact, _rows_of(pack, slot))
        is_own = is_live & (contact.mate < 0)
        contact.effective_mass = where(is_own, Vector(1, 1, 1) / (contact.response + pack.give), 0)
        fastest = where(contact.mate == ITSELF, _SELF_OPENING, _OPENING)
        contact.wanted = minimum(contact.depth * (ERROR_REDUCTION / time_step), fastest)
        _recall(pack, contact)


@stage
def _rows_of(pack: Pack, slot: int) -> Table[Vector]:
    return section(pack.rows, slot * len(pack.internal), pack.contacts[slot].hinge_count)


@stage
def _clear_unless(contact: Contact, is_live: bool) -> None:
    """A lane that has no such contact gets one that does nothing."""
    contact.key, contact.mate = where(is_live, contact.key, -1), where(is_live, contact.mate, -1)
    contact.point = where(is_live, contact.point, 0.0)
    contact.normal = where(is_live, contact.normal, 0.0)
    contact.depth = where(is_live, contact.depth, 0.0)


@formula
def _side(pushed: int, pushing: int, first: int, end: int) -> float:
    """1 if these links include the pushed one, −1 if the pushing one, and 0 for both or neither."""
    has_pushed = (pushed >= first) & (pushed < end)
    has_pushing = (pushing >= first) & (pushing < end)
    return where(has_pushed, 1.0, 0.0) - where(has_pushing, 1.0, 0.0)


@formula
def _products(row: Vector) -> tuple[Vector, Vector]:
    return row * row, Vector(row.x * row.y, row.x * row.z, row.y * row.z)


@stage
def _build_rows(pack: Pack, contact: Contact, rows: Table[Vector]) -> None:
    """The contact's Jacobian, in the coordinates in which the mass matrix is the identity."""
    frame, point, count = frame_around(contact.normal), contact.point, len(rows)
    whole = _side(contact.pushed, contact.pushing, 0, pack.links[0].end)
    arm, inverse_mass = (point - pack.centre) * whole, 1 / pack.root_mass
    torques = Matrix(cross(arm, frame.x), cross(arm, frame.y), cross(arm, frame.z))
    contact.linear = frame * (whole * inverse_mass)
    contact.angular = angular = pack.inverse_root_inertia @ torques
    response = Vector(square(angular.x), square(angular.y), square(angular.z))
    response += abs(whole) * inverse_mass * inverse_mass
    coupling = Vector(
        dot(angular.x, angular.y), dot(angular.x, angular.z), dot(angular.y, angular.z)
    )
    for hinge in range(count):
        link = pack.links[hinge + 1]
        side = _side(contact.pushed, contact.pushing, hinge + 1, link.end)
        spin = link.hinge_spin * side - link.recoil_spin * whole
        velocity = link.hinge_velocity * side - link.recoil_velocity * whole
        rows[hinge] = frame.T @ (velocity + cross(spin, point))
    for i in range(count - 1, -1, -1):
        row = rows[0] * pack.inverse_factor[i]
        for k in range(1, i + 1):
            row += rows[k] * pack.inverse_factor[k * len(pack.internal) + i]
        rows[i] = row
    for row in rows:
        squares, products = _products(row)
        response, coupling = response + squares, coupling + products
    contact.response, contact.coupling = response, coupling


@stage
def _recall(pack: Pack, contact: Contact) -> None:
    """Start from the impulses that the same contact had in the last step."""
    key, mate, against = contact.key, contact.mate, contact.against
    icy, gripping = 0.0, ZERO
    for touch in section(pack.touches, 0, pack.touch_rows):
        is_same = (touch.key == key) & (touch.mate == mate) & (touch.against == against)
        icy = where(is_same, touch.icy_impulse, icy)
        gripping = where(is_same, touch.gripping_impulse, gripping)
    contact.icy_impulse = where(key >= 0, icy, 0.0)
    contact.gripping_impulse = where(key >= 0, gripping, 0.0)


@stage
def remember(pack: Pack) -> None:
    """Keep this step's contacts. A member that is not awake keeps those that it had."""
    is_awake = pack.is_awake > 0
    for link in hinged_links(pack):
        link.gripping_impulse = where(is_awake, link.impulse, link.gripping_impulse)
    for slot in range(pack.contact_rows):
        contact, touch = pack.contacts[slot], pack.touches[slot]
        touch.key = where(is_awake, contact.key, touch.key)
        touch.mate = where(is_awake, contact.mate, touch.mate)
        touch.against = where(is_awake, contact.against, touch.against)
        touch.depth = where(is_awake, contact.depth, touch.depth)
        touch.icy_impulse = where(is_awake, contact.icy_impulse, touch.icy_impulse)
        touch.gripping_impulse = where(is_awake, contact.impulse, touch.gripping_impulse)
        pack.deepest = maximum(contact.depth, pack.deepest)
    for slot in range(pack.contact_rows, pack.touch_rows):
        pack.touches[slot].key = where(is_awake, -1, pack.touches[slot].key)
    pack.touch_count = where(is_awake, pack.contact_count, pack.touch_count)
    pack.touch_rows = most(pack.touch_count)


@stage
def begin(pack: Pack) -> None:
    """Start from the impulses that solved the last step on ice."""
    pack.is_busy = pack.is_awake
    for hinge in range(len(pack.internal)):
        link = pack.links[hinge + 1]
        link.impulse = link.icy_impulse
        braced = link.brace * (link.wanted - link.speed)
        push_hinge(pack, pack.internal, hinge, link.impulse + braced)
    for slot in range(pack.contact_rows):
        contact, rows = pack.contacts[slot], _rows_of(pack, slot)
        contact.impulse = Vector(contact.icy_impulse, 0, 0)
        pack.linear += contact.linear.x * contact.icy_impulse
        pack.angular += contact.angular.x * contact.icy_impulse
        for i in range(len(rows)):
            pack.internal[i] += rows[i].x * contact.icy_impulse


@stage
def add_friction(pack: Pack) -> None:
    """Keep the solution on ice, and add the difference that friction made in the last step."""
    pack.is_busy = pack.is_awake
    for hinge in range(len(pack.internal)):
        link = pack.links[hinge + 1]
        difference = link.gripping_impulse - link.icy_impulse
        link.icy_impulse = where(pack.is_awake > 0, link.impulse, link.icy_impulse)
        link.impulse += difference
        push_hinge(pack, pack.internal, hinge, difference)
    for slot in range(pack.contact_rows):
        contact = pack.contacts[slot]
        extra = contact.gripping_impulse - Vector(contact.icy_impulse, 0, 0)
        contact.icy_impulse = contact.impulse.x
        contact.impulse += extra
        push_contact(pack, slot, extra)


@stage
def contact_speeds(pack: Pack, slot: int) -> Vector:
    contact, rows = pack.contacts[slot], _rows_of(pack, slot)
    speeds = contact.linear.T @ pack.linear + contact.angular.T @ pack.angular
    for i in range(len(rows)):
        speeds += rows[i] * pack.internal[i]
    return speeds


@stage
def push_contact(pack: Pack, slot: int, impulse: Vector) -> None:
    contact, rows = pack.contacts[slot], _rows_of(pack, slot)
    pack.linear += contact.linear @ impulse
    pack.angular += contact.angular @ impulse
    for i in range(len(rows)):
        pack.internal[i] += dot(rows[i], impulse)


@formula
def within_pyramid(
    old: Vector, lack: Vector, mass: Vector, coupling: Vector, grip: float
) -> Vector:
    """A contact's best impulse, one direction after another, given the speeds that it lacks."""
    x = maximum(old.x + lack.x * mass.x, 0.0)
    y = clamp(old.y + (lack.y - coupling.x * (x - old.x)) * mass.y, grip)
    z = old.z + (lack.z - coupling.y * (x - old.x) - coupling.z * (y - old.y)) * mass.z
    return Vector(x, y, clamp(z, grip))


@formula
def within_cone(
    old: Vector, lack: Vector, mass: Vector, coupling: Vector, friction: float
) -> Vector:
    """The same under Coulomb's law. One step size for both tangents keeps friction against slip."""
    x = maximum(old.x + lack.x * mass.x, 0.0)
    step = 1 / (maximum(1 / mass.y, 1 / mass.z) + abs(coupling.z))
    y = old.y + (lack.y - coupling.x * (x - old.x)) * step
    z = old.z + (lack.z - coupling.y * (x - old.x)) * step
    scale = minimum(friction * x / sqrt(y * y + z * z + 1e-30), 1.0)
    return Vector(x, y * scale, z * scale)


@stage
def sweep(pack: Pack, solver: Solver, is_icy: bool) -> None:
    """Give each motor and then each contact the impulse that is best while the rest stay fixed.

    Rows that no busy member has are left out, which changes nothing but the time taken. That
    time is mostly spent waiting for the last row's result, so where it helps, the loop that applies
    an impulse also adds up the next row's speed.
    """
    is_busy = pack.is_busy > 0
    hinges = most(where(is_busy, pack.links[0].end - 1, 0))
    contacts = most(where(is_busy, pack.contact_count, 0))
    _relax_motors(pack, section(pack.internal, 0, hinges))
    if is_icy:
        _relax_on_ice(pack, contacts, hinges)
    elif contacts:
        _relax_with_friction(pack, contacts, hinges, solver.is_coulomb > 0)


@stage
def _relax_motors(pack: Pack, internal: Table[float]) -> None:
    if not len(internal):
        return
    speed = hinge_speed(pack, internal, 0)
    for hinge in range(len(internal)):
        link = pack.links[hinge + 1]
        lack = link.wanted - speed
        braced = link.brace * lack
        best = clamp(link.impulse + lack * link.effective_mass + braced, link.most_impulse) - braced
        change = where(pack.is_busy > 0, best - link.impulse, 0.0)
        link.impulse += change
        speed = _push_towards_next(pack, internal, hinge, change)
        pack.residual += change * change * link.response


@stage
def _push_towards_next(pack: Pack, internal: Table[float], hinge: int, impulse: float) -> float:
    """`push_hinge`, and the next hinge's `hinge_speed`, in one pass."""
    count, speed = len(pack.internal), -0.0
    column = section(pack.inverse_factor, hinge * count, count)
    next_column = section(pack.inverse_factor, (hinge + 1) * count, count)
    internal[hinge] += column[hinge] * impulse
    for i in range(hinge + 1, len(internal)):
        internal[i] = pushed = internal[i] + column[i] * impulse
        speed += next_column[i] * pushed
    return speed


@stage
def _busy_rows(pack: Pack, slot: int, hinges: int) -> Table[Vector]:
    """No contact has more than the one before it."""
    return section(_rows_of(pack, slot), 0, min(pack.contacts[slot].hinge_count, hinges))


@stage
def _relax_on_ice(pack: Pack, contacts: int, hinges: int) -> None:
    linear, angular, internal = pack.linear, pack.angular, pack.internal
    for slot in range(contacts):
        contact, rows = pack.contacts[slot], _busy_rows(pack, slot, hinges)
        old = contact.impulse.x
        speed = dot(contact.linear.x, linear) + dot(contact.angular.x, angular)
        for i in range(len(rows)):
            speed += rows[i].x * internal[i]
        lack = contact.wanted - old * pack.give - speed
        best = maximum(old + lack * contact.effective_mass.x, 0.0)
        change = where((pack.is_busy > 0) & (contact.mate < 0), best - old, 0.0)
        contact.impulse = Vector(old + change, 0, 0)
        linear, angular = linear + contact.linear.x * change, angular + contact.angular.x * change
        for i in range(len(rows)):
            internal[i] += rows[i].x * change
        pack.residual += change * change * contact.response.x
    pack.linear, pack.angular = linear, angular


@stage
def _relax_with_friction(pack: Pack, contacts: int, hinges: int, is_coulomb: bool) -> None:
    linear, angular, internal = pack.linear, pack.angular, pack.internal
    lack, rows = _aim(pack, 0), _busy_rows(pack, 0, hinges)
    for i in range(len(rows)):
        lack -= rows[i] * internal[i]
    for slot in range(contacts):
        contact, following = pack.contacts[slot], min(slot + 1, contacts - 1)
        old, mass, coupling = contact.impulse, contact.effective_mass, contact.coupling
        lack -= contact.linear.T @ linear + contact.angular.T @ angular
        if is_coulomb:
            best = within_cone(old, lack, mass, coupling, pack.friction)
        else:
            best = within_pyramid(old, lack, mass, coupling, pack.friction * contact.icy_impulse)
        change = where((pack.is_busy > 0) & (contact.mate < 0), best - old, 0.0)
        contact.impulse = old + change
        lack, next_rows = _aim(pack, following), _busy_rows(pack, following, hinges)
        for i in range(len(next_rows)):
            internal[i] = pushed = internal[i] + dot(rows[i], change)
            lack -= next_rows[i] * pushed
        for i in range(len(next_rows), len(rows)):
            internal[i] += dot(rows[i], change)
        rows = next_rows
        linear, angular = linear + contact.linear @ change, angular + contact.angular @ change
        pack.residual += dot(change * change, contact.response)
    pack.linear, pack.angular = linear, angular


@stage
def _aim(pack: Pack, slot: int) -> Vector:
    """The speeds that a contact should have, under its present impulse."""
    contact = pack.contacts[slot]
    return Vector(contact.wanted, 0, 0) - contact.impulse * pack.give
