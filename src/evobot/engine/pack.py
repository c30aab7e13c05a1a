"""A pack: up to eight members, one in each lane. A member is a tree of rigid links on hinges.

Positions are measured from the member's root, along the world's axes, so that single precision is
enough wherever it goes. A *motion* is a spin, with the velocity of the point that is at the root.
"""

from typing import NamedTuple

from evobot.engine.algebra import cross
from evobot.engine.datatypes import Index, Lanes, Matrix, Quaternion, Table, Vector
from evobot.engine.lanes import section, stage

GROUND, OBSTACLE, BALL, ITSELF = -1, -2, -3, -4
"""What a contact is with, unless that is another member."""
NO_LINK = -1
FEATURES = 1024
"""A shape can have so many contacts with one other thing that are told apart."""


class Link(Lanes):
    """A rigid body, and the hinge that carries it. Its own frame has its origin on that hinge.

    Links are numbered depth first, so each carries exactly those from itself up to its `end`. A
    member with fewer links than its pack is padded with links that have no mass and no shapes.
    """

    # How it is built, in its own frame.
    parent: Index
    end: Index
    offset: Vector  # From the parent's origin.
    axis: Vector
    mass: float
    centre: Vector  # Of mass.
    inertia: Matrix  # About the centre.
    radius: float  # Of a sphere about the centre that holds its shapes; 0 if it has none.
    first_shape: int
    shape_count: int
    first_gap: int  # Its place in `Pack.gaps`.
    clear_from: float  # Between these angles it cannot touch its parent.
    clear_to: float

    # Its motor.
    strength: float  # The most torque; 0 for a free hinge.
    servo_speed: float  # The most speed of a servo; 0 for a motor whose target is a speed.
    target: float  # NaN brakes.
    wanted: float  # The speed that it is to reach in this step.
    torque: float  # In the last step.

    # Its state, and what follows from that.
    angle: float
    speed: float
    orientation: Quaternion
    turn: Matrix
    position: Vector
    middle: Vector  # Where the centre is.
    spin: Vector
    velocity: Vector
    travel: float  # No point of it moves further in this step, at its present speed.
    old_spin: Vector  # A step ago.
    old_velocity: Vector  # Of its own origin, a step ago.
    hinge_spin: Vector  # The motion that a unit speed of its hinge gives it.
    hinge_velocity: Vector
    spin_rate: Vector  # How its motion would change if no hinge changed its speed.
    acceleration: Vector

    # Together with all that it carries, about the root.
    total_mass: float
    total_moment: Vector
    total_inertia: Matrix
    bias_torque: Vector  # What it takes to keep the hinges at their speeds.
    bias_force: Vector
    recoil_spin: Vector  # The motion of the whole member that has the momentum of the hinge's.
    recoil_velocity: Vector

    # The solver's work on its hinge.
    brace: float
    most_impulse: float
    response: float
    effective_mass: float
    impulse: float
    icy_impulse: float
    gripping_impulse: float


class LinkShape(Lanes):
    """A box, or a cylinder along its own Z, in its link's frame."""

    centre: Vector
    axes: Matrix
    half: Vector
    radius: float  # Of a sphere that holds it.
    is_cylinder: float
    group: Index  # Shapes of one group pass through each other. It is −1 for padding.


class Contact(Lanes):
    """A point at which a member touches something. Its impulses are along its normal, then across.

    A contact between two members is in the lists of both, with the same normal and impulse.
    """

    key: Index  # Its shape × `FEATURES` + which of that shape's contacts it is.
    mate: Index  # The other member's number, or else `GROUND`, `OBSTACLE`, `BALL` or `ITSELF`.
    against: Index  # Which shape, obstacle or ball.
    mate_slot: Index  # Its place in the other member's list.
    pushed: Index  # The link that the normal points into, or `NO_LINK` if that is not ours.
    pushing: Index  # Likewise the link that it points out of.
    point: Vector
    normal: Vector
    depth: float  # Negative for a contact that only keeps a fast shape from passing through.

    # The solver's work on it.
    hinge_count: int  # No lane that has this contact has more hinges.
    linear: Matrix  # What a unit impulse along each direction adds to `Pack.linear`,
    angular: Matrix  # and to `Pack.angular`.
    wanted: float  # The speed at which it is to open.
    response: Vector  # The speed that a unit impulse gives it, in each direction,
    coupling: Vector  # and in another: first and second, first and third, second and third.
    effective_mass: Vector
    impulse: Vector
    icy_impulse: float
    gripping_impulse: Vector


class Touch(Lanes):
    """What is kept of a contact: for sensors, and for the solver to start from in the next step."""

    key: Index
    mate: Index
    against: Index
    depth: float
    icy_impulse: float
    gripping_impulse: Vector


class LinkPair(Lanes):
    """How one link lay in another's frame when the gap between them was last measured."""

    gap: float
    middle: Vector
    orientation: Quaternion


class Pack(Lanes):
    """Eight members. Every stage leaves the state of those that are not awake as it is."""

    number: int  # In its scene. Its members are numbered from `WIDTH` times this.
    world: Index  # Which of the scene's worlds each member is in; −1 for an empty lane.
    friction: float
    give: float  # The speed at which a contact yields to a unit impulse.
    links: Table[Link]
    shapes: Table[LinkShape]

    # State.
    position: Vector  # Of the root, in the world,
    position_error: Vector  # and what rounding has left out of that.
    momentum: Vector
    angular_momentum: Vector  # About the centre of mass.
    energy: float  # Twice the kinetic energy, less that of the centre of mass.
    is_awake: float
    idle_steps: Index
    touch_count: Index
    touches: Table[Touch]
    touch_rows: int  # No lane has more touches.

    # Totals since it was placed.
    work: float  # Of its motors, driving or braking.
    work_error: float
    deepest: float  # Of any contact.

    # Finding contacts.
    middle: Vector  # A sphere in the world that holds the member during this step.
    radius: float
    is_searched: float
    contact_count: Index
    shared_count: Index  # The contacts with other members come first.
    contacts: Table[Contact]
    contact_rows: int  # No lane has more contacts.
    pairs: Table[LinkPair]
    gaps: Table[float]  # A lower bound for each two shapes on different links.
    corners: Table[Vector]

    # The motion in coordinates whose squares add up to twice the kinetic energy.
    centre: Vector  # Of mass.
    root_mass: float  # The square root of the whole mass.
    root_inertia: Matrix  # The Cholesky factor of the whole inertia, about the centre.
    inverse_root_inertia: Matrix
    factor: Table[float]  # That of the hinges' mass matrix, row by row.
    inverse_factor: Table[float]  # Column by column.
    rows: Table[Vector]  # For each contact, what unit impulses add to `internal`.
    linear: Vector
    angular: Vector
    internal: Table[float]

    # The solver's progress.
    is_busy: float
    residual: float
    tolerance: float


class Solid(NamedTuple):
    """One box or cylinder, as it lies."""

    centre: Vector
    axes: Matrix
    half: Vector
    is_cylinder: bool


@stage
def solid_of(link: Link, shape: LinkShape) -> Solid:
    centre = link.position + link.turn @ shape.centre
    return Solid(centre, link.turn @ shape.axes, shape.half, shape.is_cylinder > 0)


@stage
def shapes_of(link: Link) -> range:
    return range(link.first_shape, link.first_shape + link.shape_count)


@stage
def hinged_links(pack: Pack) -> Table[Link]:
    """All but the root. Hinge h is that of link h + 1."""
    return section(pack.links, 1, len(pack.links) - 1)


@stage
def origin_of(member: Pack) -> Vector:
    """Where one member's root is in the world, to double precision."""
    return member.position + member.position_error


@stage
def velocity_at(link: Link, point: Vector) -> Vector:
    return link.velocity + cross(link.spin, point)


@stage
def add_contact(
    member: Pack,
    identity: tuple[int, int, int],
    links: tuple[int, int],
    point: Vector,
    normal: Vector,
    depth: float,
) -> None:
    """For one member. If there is no room the contact is only counted, and the step is not taken.

    Args:
        member: One lane of a pack.
        identity: The contact's `key`, `mate` and `against`.
        links: The link that is `pushed`, and the one that is `pushing`.
        point: From the member's root.
        normal: A unit vector.
        depth: In metres.
    """
    slot = member.contact_count
    member.contact_count = slot + 1
    if slot < len(member.contacts):
        contact = member.contacts[slot]
        contact.key, contact.mate, contact.against = identity
        contact.pushed, contact.pushing = links
        contact.point, contact.normal, contact.depth = point, normal, depth
