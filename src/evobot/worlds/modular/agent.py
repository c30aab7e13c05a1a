"""All that the compiled loop knows of robots: each is an agent, and a batch of them shares a scene.

A *tick* is one step of the physics. As in RoboGen, a brain is first updated after one tick, and
then after every `Rules.period` more; the ticks between two updates are a control step.
"""

from enum import Enum

from evobot.engine.datatypes import Quaternion, Record, Single, Table, Vector
from evobot.engine.lanes import stage
from evobot.engine.mechanism import Hinge
from evobot.engine.pack import Pack, origin_of
from evobot.engine.scene import Scene, member_of
from evobot.worlds.modular.model import Mount


class Ending(Enum):
    """Why a trial ended. The names, in lower case, are stored and shown."""

    COMPLETED = 0
    STOPPED = 1
    BURNOUT = 2
    ACCELERATION = 3
    COLLISION = 4
    OVERLAP = 5
    UNSTABLE = 6
    FELL = 7
    CROWDED = 8
    ARRIVED = 9

    @property
    def is_failure(self) -> bool:
        return self in _FAILURES


_FAILURES = Ending.ACCELERATION, Ending.COLLISION, Ending.OVERLAP, Ending.UNSTABLE, Ending.CROWDED

RUNNING = -1

# What an agent may wait for Python to deal with.
NOTHING, IN_FLIGHT, LANDED, LOST, OVERTURNED, IN_TROUBLE = range(6)

# Who steps a batch's scene: our engine; or another, from Python, one step at a time.
OWN_ENGINE, STEP_AWAITED, STEP_TAKEN = range(3)


class Channel(Record):
    """One of a brain's inputs."""

    kind: int  # Its row of `sensors.registry.SENSORS`.
    part: int
    number: int  # Among that part's values of this kind.
    is_dead: int


class Drive(Record):
    """One of a brain's outputs, and its motor."""

    link: int
    is_servo: int
    is_dead: int
    output: float  # What it was last told, noise included; nominally 0 to 1.


class Strike(Record):
    """What a fault does to one motor or sensor, or to the world."""

    step: int
    kind: int
    victim: int
    value: float


class Motion(Record):
    """What a robot's odometer measures in one control step. See `BodyReadings`."""

    translation: float
    rotation: float
    upright: float
    forward: float
    sideways: float


class Neurons(Record):
    """The arrays of a `Network`."""

    kinds: Table[int]
    weights: Table[Single]
    parameters: Table[Single]
    couplings: Table[Single]
    inputs: Table[Single]
    values: Table[Single]
    sums: Table[Single]
    potentials: Table[Single]
    beats: Table[Single]


class Agent(Record):
    """One robot in its world."""

    member: int
    world: int
    mounts: Table[Mount]
    links: Table[int]  # For each of the assembly's links, the engine's.
    hinges: Table[Hinge]
    channels: Table[Channel]
    drives: Table[Drive]
    neurons: Neurons
    boxes: Table[int]  # The members that are its world's movable obstacles.
    intensities: Table[float]  # Of its world's lights.
    strikes: Table[Strike]  # In the order of their steps.
    abyss: float  # Its root is below all ground when it is further than this along gravity.
    target: Vector  # The centre of the place that it is to reach,
    target_radius: float  # which is 0 if it has none.

    # State.
    seed: int
    ticks: int
    ending: int
    is_due: int  # Whether its sensors have been read, and its motors await a command.
    struck: int  # How many of the strikes.
    motor_history: Table[float]  # Each motor's targets in the burnout window, the newest first.
    lands_at: int  # The tick before which it is known not to be falling.
    steps_on_back: int
    rescues: int
    odometer: Vector  # The X, Y and turn that it has added up,
    trail: Table[Vector]  # and a ring of what those were in the last control steps.
    last_position: Vector
    last_orientation: Quaternion

    # Totals over its control steps.
    distance: float
    upright: float
    turned: float  # Its root's heading, in radians from that at its start.
    grounded: Table[int]  # For each part, the steps at whose end it touched something,
    last_grounded: Table[int]  # and the tick of the last.

    # What it is to do in one call of the loop.
    until: int  # The tick at which it pauses.
    request: int
    is_scout: int  # If so, it only pauses once it has landed or is lost.

    # Logs. One that is empty is not kept.
    path: Table[Vector]  # Its root after each tick.
    present: Table[float]  # One snapshot, on demand.
    snapshots: Table[float]  # After each tick of this call.
    inputs: Table[Single]  # For each control step of this call,
    actions: Table[Single]
    motion: Table[Motion]  # and what its odometer measured.
    first_tick: int  # Of this call.


class Rules(Record):
    """The world's settings. A limit is infinite where there is none."""

    time_step: float
    period: int
    last_tick: int  # 0 for a life, which has no end.
    sensor_noise: float
    motor_noise: float
    velocity_change: float  # In m/s for each tick.
    spin_change: float
    reversals: float  # Within the burnout window.
    forbids_collisions: int
    patience: float  # The control steps on its back after which a robot is rescued.


class Batch(Record):
    """Up to eight robots that are each alone, or a group that is together."""

    scene: Scene
    agents: list[Agent]
    rules: Rules
    stepper: int


@stage
def body_of(batch: Batch, agent: Agent) -> Pack:
    return member_of(batch.scene, agent.member)


@stage
def position_of(body: Pack, mount: Mount) -> Vector:
    """Of a part, in the world."""
    link = body.links[mount.link]
    return origin_of(body) + link.position + link.turn @ mount.position


@stage
def step_of(batch: Batch, agent: Agent) -> int:
    """How many control steps it has finished."""
    return max(agent.ticks - 1, 0) // batch.rules.period
