"""The `[world]` table for modular robots. Lengths are in metres, and angles in degrees."""

import functools
import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StrictStr, model_validator

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.geometry import UNROTATED, Frame, Shape, rotation
from evobot.robot.robot import Robot
from evobot.settings import (
    Flag,
    NonNegative,
    Positive,
    Probability,
    Real,
    SettingError,
    Settings,
    Whole,
)
from evobot.worlds.modular.terrain import Terrain

MAX_STEPS = 2_000_000
MAX_OBSTACLES = 10_000
MAX_MOVABLE = 1000
MAX_LIGHTS = 1000
MAX_STARTS = 1000
MAX_ROBOTS = 50
MAX_FAULTS = 1000
MAX_DRAWS = 100

LIGHT_RADIUS = 0.02

NO_LIVES_IN_MUJOCO = 'MuJoCo runs only trials, and not the lives of on-line evolution; use "evobot"'

_FAULT_VERBS = {"jam": "jams", "limp": "goes limp", "dead-sensor": "goes dead"}

Coordinate = Annotated[float, Field(strict=True, ge=-1e5, le=1e5)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Share = Annotated[float, Field(strict=True, ge=0, le=0.9)]
Scale = Annotated[float, Field(strict=True, ge=0.01, le=100)]


class Obstacle(Settings):
    """A box: its centre, its full lengths, and a turn about an axis. Fixed if it has no density."""

    position: Point
    size: tuple[Positive, Positive, Positive]
    density: NonNegative = 0.0
    axis: Point = (0.0, 0.0, 1.0)
    angle: Real = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.angle and math.hypot(*self.axis) < 1e-9:
            raise SettingError("axis", "a turn needs an axis; use 0, 0, 1 for the vertical")
        return self

    @property
    def is_movable(self) -> bool:
        return self.density >= 1e-5

    @property
    def shape(self) -> Shape:
        axes = UNROTATED
        if self.angle:
            axes = rotation(np.divide(self.axis, math.hypot(*self.axis)), self.angle)
        mass = self.density * math.prod(self.size)
        return Shape(Frame(np.array(self.position), axes), np.array(self.size), mass, link=0)


class Light(Settings):
    """A small, solid, shining sphere."""

    position: Point
    intensity: NonNegative = 1.0


class Start(Settings):
    """Where a trial begins. The heading is anticlockwise from X."""

    position: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    heading: Real = 0.0

    def turned(self, degrees: float) -> Self:
        return self.model_copy(update={"heading": self.heading + degrees})


class Limits(Settings):
    """Guards against behaviour that a real robot could not match, each off unless set.

    Attributes:
        velocity_change: The trial fails if the core's velocity changes by more m/s in one step.
        spin_change: Likewise for its angular velocity, in rad/s.
        motor_reversals: A motor that reverses more often per second burns out, ending the trial.
        forbid_collisions: The trial fails if the robot touches an obstacle.
    """

    velocity_change: NonNegative | None = None
    spin_change: NonNegative | None = None
    motor_reversals: Whole | None = None
    forbid_collisions: Flag = False


class Variation(Settings):
    """Each start is tried in so many `draws` of the world, each anywhere within these spreads.

    Attributes:
        heading: Degrees either way.
        friction: A share of the world's own value, either way; so are `mass` and `motor_strength`.
    """

    draws: Annotated[int, Field(strict=True, ge=1, le=MAX_DRAWS)] = 2
    heading: Annotated[float, Field(strict=True, ge=0, le=180)] = 180.0
    friction: Share = 0.2
    mass: Share = 0.1
    motor_strength: Share = 0.1


class Targets(Settings):
    """Each start is tried with so many targets, one in each trial. A trial ends at its target.

    Attributes:
        distance: From the start to a target's centre.
        radius: The core has arrived when it is this near the centre, horizontally.
        bearing: The middle of the bearings that are drawn, anticlockwise from the start's heading.
        spread: How far they range either way.
    """

    count: Annotated[int, Field(strict=True, ge=1, le=MAX_DRAWS)] = 4
    distance: Annotated[Positive, Field(le=1e5)] = 0.8
    radius: Positive = 0.1
    bearing: Annotated[float, Field(strict=True, ge=-360, le=360)] = 0.0
    spread: Annotated[float, Field(strict=True, ge=0, le=180)] = 180.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.radius >= self.distance:
            problem = f"a robot would begin within {self.radius:g} m of its target"
            raise SettingError("distance", f"{problem}; make this more than the radius")
        return self


class Fault(Settings):
    """From `time` seconds into a life, and for good. It strikes one `robot`, or else all."""

    time: NonNegative = 0.0
    kind: Literal["jam", "limp", "dead-sensor", "friction"]
    part: StrictStr | None = None
    robot: Whole | None = None
    friction: Annotated[float, Field(strict=True, ge=0.01, le=100)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "friction":
            self.refuse_unused("part", "robot", because="the friction changes everywhere")
            if self.friction is None:
                raise SettingError("friction", "the fault needs the new friction; give it")
        else:
            self.refuse_unused("friction", because=f"the fault's kind is {self.kind!r}")
            if self.part is None:
                raise SettingError("part", "the fault needs a part to strike; give its id")
        return self

    def __str__(self) -> str:
        victim = self.part if self.robot is None else f"robot {self.robot}'s {self.part}"
        if self.kind == "friction":
            return f"the friction becomes {self.friction:g}"
        return f"{victim} {_FAULT_VERBS[self.kind]}"

    def striking_step(self, control_step: float) -> int:
        """The first control step that it affects."""
        return math.ceil(round(self.time / control_step, 6))

    def victims(self, robot: Robot) -> list[int]:
        """The numbers of the motors or sensors struck: all of a part's, or the one so labelled."""
        if self.kind == "friction":
            return []
        layout, is_sensor = robot.brain.layout, self.kind == "dead-sensor"
        labels = robot.sensors if is_sensor else robot.motors
        parts = [address.part for address in (layout.inputs if is_sensor else layout.outputs)]
        pairs = zip(parts, labels, strict=True)
        if struck := [number for number, names in enumerate(pairs) if self.part in names]:
            return struck
        problem = f"the robot has no {'sensor' if is_sensor else 'motor'} {quoted(self.part)}"
        hint = suggestion(str(self.part), dict.fromkeys(parts)) if parts else "remove the fault"
        raise EvobotError(f"{problem}; {hint}")


class ModularSettings(Settings):
    """Everything about a trial, or a life, but the robot and its task."""

    kind: Literal["physics"] = "physics"
    robots: Annotated[int, Field(strict=True, ge=1, le=MAX_ROBOTS)] = 1
    duration: Positive = 8.0
    time_step: Annotated[float, Field(strict=True, ge=1e-5, le=1)] = 0.005
    control_frequency: Positive = 25.0
    gravity: Point = (0.0, 0.0, -9.81)
    friction: NonNegative = 1.0
    mass_scale: Scale = 1.0
    motor_strength: Scale = 1.0
    sensor_noise: NonNegative = 0.0
    motor_noise: NonNegative = 0.0
    engine: Literal["evobot", "mujoco"] = "evobot"
    solver: Literal["fast", "converged"] = "fast"
    on_overlap: Literal["step-up", "elevate", "fail", "remove"] = "step-up"
    overlap_test: Literal["shapes", "bounding-boxes"] = "shapes"
    radio_range: NonNegative | None = None
    message_loss: Probability = 0.0
    rescue_after: Positive | None = None
    terrain: Terrain = Terrain()
    limits: Limits = Limits()
    variation: Variation | None = None
    targets: Targets | None = None
    faults: Annotated[tuple[Fault, ...], Field(max_length=MAX_FAULTS)] = ()
    obstacles: Annotated[tuple[Obstacle, ...], Field(max_length=MAX_OBSTACLES)] = ()
    lights: Annotated[tuple[Light, ...], Field(max_length=MAX_LIGHTS)] = ()
    starts: Annotated[tuple[Start, ...], Field(min_length=1, max_length=MAX_STARTS)] = (Start(),)

    @model_validator(mode="after")
    def _check_movable(self) -> Self:
        if (count := sum(obstacle.is_movable for obstacle in self.obstacles)) > MAX_MOVABLE:
            raise SettingError("obstacles", f"{count:,} are movable; the limit is {MAX_MOVABLE:,}")
        return self

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.nominal_steps > MAX_STEPS:
            length = f"{self.nominal_steps:,} steps; the limit is {MAX_STEPS:,}"
            raise SettingError("duration", f"a trial would take {length}")
        spans = {"duration": self.duration, "control_frequency": 1 / self.control_frequency}
        for key, span in spans.items():
            steps = max(1, round(min(span / self.time_step, MAX_STEPS)))
            rounding = min(1e-5, self.time_step / 4) + 1e-7 * span
            if abs(steps * self.time_step - span) > rounding:
                multiple = f"a multiple of the time step, {self.time_step:g} s"
                raise SettingError(key, f"{span:g} s is not {multiple}; change either")
        return self

    @model_validator(mode="after")
    def _check_engine(self) -> Self:
        if self.engine == "mujoco":
            self.refuse_unused("solver", because="MuJoCo has its own")
            self.refuse_unused("robots", because="MuJoCo takes only one robot at a time")
            if self.faults:
                raise SettingError("faults", 'MuJoCo cannot model them; use the engine "evobot"')
            if self.terrain.is_generated:
                problem = f"MuJoCo has no endless {self.terrain.kind} ground"
                raise SettingError("terrain.kind", f"{problem}; use a height map")
        return self

    @property
    def trials(self) -> int:
        return len(self.starts) * self.draws

    @property
    def draws(self) -> int:
        """The trials from each start."""
        targets = self.targets.count if self.targets else 1
        return targets * (self.variation.draws if self.variation else 1)

    @property
    def control_step(self) -> float:
        return self.steps_per_control * self.time_step

    @property
    def nominal_steps(self) -> int:
        return round(self.duration / self.time_step)

    @property
    def steps(self) -> int:
        """RoboGen's single-precision clock often adds one, and scripts count on that."""
        return _clocked_steps(self.nominal_steps, self.time_step)

    @property
    def steps_per_control(self) -> int:
        return round(1 / (self.control_frequency * self.time_step))


@functools.lru_cache(maxsize=64)
def _clocked_steps(nominal_steps: int, time_step: float) -> int:
    step = np.float32(time_step)
    return math.ceil(float(np.float32(nominal_steps) * step) / float(step))
