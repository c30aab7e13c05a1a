"""The `[world]` table of an experiment in the arena."""

import functools
import itertools
import math
from pathlib import PurePath
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from evobot.errors import EvobotError, located, quoted, suggestion
from evobot.files import File
from evobot.settings import (
    Flag,
    NamedFile,
    NonNegative,
    Probability,
    Real,
    SettingError,
    Settings,
    Whole,
    within,
)
from evobot.worlds.arena.arrays import Chassis
from evobot.worlds.arena.floor import Floor, Places
from evobot.worlds.arena.maps import BUILT_IN, built_in_map, read_map
from evobot.worlds.arena.motion import MAX_TURN_DEGREES
from evobot.worlds.arena.noise import MAX_SENSORS

MAX_ROBOTS = MAX_ITEMS = 100_000
# Here float32 still resolves a hundredth of a millimetre.
MAX_SIDE = 150.0
# This bounds the number of robots that one can have in sight.
MAX_RANGE_IN_DIAMETERS = 20


def _open_map(value: object, open_file: ValidatorFunctionWrapHandler) -> File:
    if isinstance(value, str) and value.lower() in BUILT_IN:
        return built_in_map(value.lower())
    try:
        file: File = open_file(value)
    except ValueError:
        if isinstance(value, str) and not PurePath(value).suffix:
            problem = f"{quoted(value)} is neither a file nor a built-in map"
            raise ValueError(f"{problem}; {suggestion(value, BUILT_IN)}") from None
        raise
    return file


MapFile = Annotated[NamedFile, WrapValidator(_open_map)]
Size = Annotated[float, Field(strict=True, ge=0.001, le=MAX_SIDE)]
Start = tuple[Real, Real, Real]
Starts = Annotated[tuple[Start, ...], Field(min_length=1)]
Angles = Annotated[tuple[Real, ...], Field(min_length=1, max_length=MAX_SENSORS)]
Points = Annotated[tuple[tuple[Real, Real], ...], Field(max_length=64)]
ItemCount = Annotated[int, Field(strict=True, ge=0, le=MAX_ITEMS)]


class ItemSettings(Settings):
    """Discs that a robot collects by touching them, and that then come back elsewhere."""

    count: ItemCount = 10
    radius: Size = 0.02
    return_after: NonNegative = 1.0


class EnergySettings(Settings):
    """A battery in each robot. Amounts are shares of a full one, and `drain` is for a second."""

    initial: Annotated[float, Field(strict=True, gt=0, le=1)] = 1.0
    drain: NonNegative = 0.01
    per_item: Probability = 0.25
    recharge_after: NonNegative | None = None


class ArenaEvent(Settings):
    """What changes at one `time` of a life. What it leaves out stays as it was."""

    time: NonNegative
    map: MapFile | None = None
    lights: Points | None = None
    items: ItemCount | None = None
    drain: NonNegative | None = None
    dead_sensor: Whole | None = None
    dead_wheel: Literal["left", "right"] | None = None
    robot: Whole | None = None

    @property
    def is_fault(self) -> bool:
        return self.dead_sensor is not None or self.dead_wheel is not None

    def __str__(self) -> str:
        owner = "every robot's" if self.robot is None else f"robot {self.robot}'s"
        phrases = {
            "map": f"the map becomes {PurePath(self.map.name).name if self.map else None}",
            "lights": "the lights change",
            "items": f"the number of items becomes {self.items}",
            "drain": f"the drain becomes {self.drain}",
            "dead_sensor": f"{owner} sensor {self.dead_sensor} goes dead",
            "dead_wheel": f"{owner} {self.dead_wheel} wheel goes dead",
        }
        return " and ".join(text for key, text in phrases.items() if getattr(self, key) is not None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.is_fault:
            self.refuse_unused("robot", because="no sensor or wheel fails")
            if (self.map, self.lights, self.items, self.drain) == (None,) * 4:
                changes = "map, lights, items, drain, dead_sensor or dead_wheel"
                raise SettingError("time", f"nothing happens then; add {changes}")
        return self


class ArenaSettings(Settings):
    """The arena and its robots, in metres, seconds and degrees. By default they are e-pucks."""

    kind: Literal["arena"] = "arena"
    map: MapFile = Field(default_factory=lambda: built_in_map("arena1"))
    width: Size = 1.0
    robots: Annotated[int, Field(strict=True, ge=1, le=MAX_ROBOTS)] = 1
    starts: Starts | None = None
    validation_starts: Starts | None = None
    validation_steps: Annotated[int, Field(strict=True, ge=1, le=10**6)] | None = None
    control_step: Annotated[float, Field(strict=True, ge=0.001, le=10)] = 0.1

    diameter: Size = 0.074
    axle: Size = 0.053
    top_speed: Size = 0.129
    sensor_angles: Angles = (150.0, 90.0, 50.0, 17.0, -17.0, -50.0, -90.0, -150.0)
    sensor_range: Size = 0.07
    sensor_noise: Probability = 0.02
    motor_noise: Probability = 0.02
    proximity_curve: Literal["linear", "e-puck"] = "linear"
    contact: Literal["slide", "stick"] = "slide"

    lights: Points = ()
    light_reach: Size = 0.3
    shadows: Flag = True
    landmarks: Points = ()

    radio_range: NonNegative | None = None
    message_loss: Probability = 0.0
    walls_block_radio: Flag = False

    items: ItemSettings | None = None
    energy: EnergySettings | None = None
    events: Annotated[tuple[ArenaEvent, ...], Field(max_length=200)] = ()

    @property
    def chassis(self) -> Chassis:
        stride = self.top_speed * self.control_step
        return Chassis(
            radius=np.float32(self.diameter / 2),
            stride=np.float32(stride),
            spin=np.float32(2 * stride / self.axle),
            sensor_range=np.float32(self.sensor_range),
            sensor_noise=np.float32(self.sensor_noise),
            motor_noise=np.float32(self.motor_noise),
        )

    @property
    def horizon(self) -> float:
        """The widest gap across which a robot can sense a thing, or meet it within a step."""
        return max(self.sensor_range, 2 * self.top_speed * self.control_step)

    @property
    def floor(self) -> Floor:
        return _floor(self.map, self.width, self.diameter / 2, self.horizon)

    def steps_in(self, seconds: float) -> int:
        """The first step that begins no sooner."""
        return math.ceil(round(seconds / self.control_step, 6))

    @property
    def timetable(self) -> list[ArenaEvent]:
        return sorted(self.events, key=lambda event: event.time)

    @property
    def phases(self) -> list[Self]:
        """The arena as it begins, and after each event of the `timetable`."""
        return list(itertools.accumulate(self.timetable, type(self)._after, initial=self))

    @property
    def settled(self) -> Self:
        """The arena of a fresh trial: the last phase, with the faults that all robots share."""
        shared = (e for e in self.events if e.is_fault and (e.robot is None or self.robots == 1))
        faults = [
            ArenaEvent(time=0, dead_sensor=e.dead_sensor, dead_wheel=e.dead_wheel) for e in shared
        ]
        return self.phases[-1].model_copy(update={"events": tuple(faults)})

    def _after(self, event: ArenaEvent) -> Self:
        changes: dict[str, object] = {"map": event.map, "lights": event.lights}
        if self.items and event.items is not None:
            changes["items"] = self.items.model_copy(update={"count": event.items})
        if self.energy and event.drain is not None:
            changes["energy"] = self.energy.model_copy(update={"drain": event.drain})
        return self.model_copy(update={k: new for k, new in changes.items() if new is not None})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(phase.lights for phase in self.phases):
            self.refuse_unused("light_reach", because="there are no lights")
        if self.energy and not self.items:
            self.refuse_unused("energy.per_item", because="there are no items")
        if self.radio_range == 0:
            self.refuse_unused("message_loss", "walls_block_radio", because="radio_range is 0")
        if self.sensor_range > MAX_RANGE_IN_DIAMETERS * self.diameter:
            raise SettingError(
                "sensor_range" if "sensor_range" in self.model_fields_set else "diameter",
                f"a sensor range of {self.sensor_range:g} m is too long for robots of "
                f"{self.diameter:g} m; keep it within {MAX_RANGE_IN_DIAMETERS} diameters",
            )
        self._check_stride()
        self._check_map()
        self._check_items("items.count")
        for event, phase in zip(self.timetable, self.phases[1:], strict=True):
            with within(f"events.{self.events.index(event)}"):
                self._check_event(event, phase)
        self.settled._check_starts("validation_starts", self.validation_starts or ())
        self._check_starts("starts", self.starts or ())
        if self.starts:
            self._check_group(np.array(self.starts))
        else:
            self._check_room()
        return self

    def _check_stride(self) -> None:
        longest = min(self.diameter, self.axle * math.radians(MAX_TURN_DEGREES)) / 2
        if self.top_speed * self.control_step > longest:
            causes = ("control_step", "top_speed", "diameter", "axle")
            raise SettingError(
                next(name for name in causes if name in self.model_fields_set),
                f"in a step of {self.control_step:g} s, a robot could move by more than its radius "
                f"or turn by more than {MAX_TURN_DEGREES}°; lower top_speed, or set control_step "
                f"below {longest / self.top_speed:.3g}",
            )

    def _check_map(self) -> None:
        try:
            height = self.floor.height
        except EvobotError as error:
            raise SettingError("map", str(error)) from None
        if height > MAX_SIDE:
            problem = f"the map would be {height:g} m from top to bottom"
            raise SettingError("width", f"{problem}; keep it within {MAX_SIDE:g} m")

    def _check_items(self, key: str) -> None:
        if not (items := self.items):
            return
        room = int(self.floor.free_area / (2 * items.radius) ** 2)
        if items.count > room:
            raise SettingError(
                key,
                f"{self.map.name} has room for {room} items of radius {items.radius:g} m, not "
                f"{items.count}; use fewer or smaller items, or a greater width",
            )

    def _check_event(self, event: ArenaEvent, after: Self) -> None:
        for key, table in {"items": "items", "drain": "energy"}.items():
            if getattr(event, key) is not None and not getattr(self, table):
                raise SettingError(key, f"the world has no {table}; add a [world.{table}] table")
        for key, count in {"dead_sensor": len(self.sensor_angles), "robot": self.robots}.items():
            if (number := getattr(event, key) or 0) >= count:
                problem = f"there is no {key.removeprefix('dead_')} {number}"
                raise SettingError(key, f"{problem}; they are numbered 0 to {count - 1}")
        if event.map:
            after._check_map()
            if not math.isclose(height := after.floor.height, self.floor.height):
                problem = f"it is {height:g} m high, and the first is {self.floor.height:g}"
                raise SettingError("map", f"{problem}; give all maps the same proportions")
            if after.floor.room(2 * self.robots) < 2 * self.robots:
                problem = f"{event.map.name} is too crowded for robots to be moved out of its walls"
                raise SettingError("map", f"{problem}; leave room for twice as many as there are")
        after._check_items("map" if event.items is None else "items")

    def _check_starts(self, key: str, starts: tuple[Start, ...]) -> None:
        floor = self.floor
        for index in np.flatnonzero(~floor.fits(np.reshape(starts, (-1, 3)))):
            raise SettingError(
                f"{key}.{index}",
                f"a robot at {list(starts[index][:2])} would be inside a wall, or outside the map "
                f"of {floor.width:g} by {floor.height:g} m; put it on the floor, at least "
                f"{floor.radius:g} m from any wall",
            )

    def _check_group(self, starts: Places) -> None:
        from scipy.spatial import KDTree  # Late, so that only the arena pays for it.

        if len(starts) != self.robots:
            problem = f"there are {len(starts)} starts, but robots is {self.robots}"
            raise SettingError("starts", f"{problem}; give one start for each robot")
        centres = starts[:, :2]
        nearest = KDTree(centres).query(centres, k=2)[0][:, 1]
        for index in np.flatnonzero(nearest < self.diameter):
            problem = f"a robot at {centres[index].tolist()} would overlap another"
            raise SettingError(f"starts.{index}", f"{problem}; keep {self.diameter:g} m between")

    def _check_room(self) -> None:
        room = self.floor.room(self.robots)
        if room < self.robots:
            raise SettingError(
                "robots" if room else "map",
                f"{self.map.name} has room for {room} robots at a width of {self.width:g} m, not "
                f"{self.robots}; use fewer robots, more open floor or a greater width",
            )


@functools.lru_cache(maxsize=8)
def _floor(file: File, width: float, radius: float, horizon: float) -> Floor:
    with located(file.name):
        return Floor(read_map(file), width, radius, radius + horizon)
