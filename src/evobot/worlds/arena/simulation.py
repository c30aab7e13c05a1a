"""Wheeled robots in motion, and the timetable by which their arena changes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evobot.errors import EvobotError
from evobot.randomness import stream
from evobot.worlds.arena import loop
from evobot.worlds.arena.arrays import POSE, Floats, to_places, to_poses
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.ecology import (
    NEVER,
    PRESENT,
    Items,
    Metabolism,
    bring_back,
    new_items,
    refile,
)
from evobot.worlds.arena.floor import Places
from evobot.worlds.arena.grid import empty_grid
from evobot.worlds.arena.noise import Seeds, robot_seeds, step_keys
from evobot.worlds.arena.perceptron import SENSES, WHEELS
from evobot.worlds.arena.radio import Radio, listen
from evobot.worlds.arena.readings import Readings
from evobot.worlds.arena.settings import ArenaEvent, ArenaSettings, EnergySettings, ItemSettings
from evobot.worlds.simulation import NOBODY, Senders, State

MAX_ITEMS_IN_A_BATCH = 2**24

_OWN_ACTIONS = np.empty((0, 0), np.float32)


class ArenaSimulation:
    """The arena's `Simulation`."""

    def __init__(
        self,
        arena: ArenaSettings,
        controller: Controller,
        starts: Places,
        seeds: Seeds,
        together: bool,
    ) -> None:
        """Put a robot at each start.

        Args:
            arena: The world.
            controller: Every robot's, until `install` gives them others of its shape.
            starts: Robots × (x, y, heading in degrees).
            seeds: Of each robot's noise, as `robot_seeds` gives them.
            together: Whether the robots share the floor. If not, each has it to itself.
        """
        self.robots, self.steps = len(starts), 0
        self._seeds, self._together = seeds, together
        self._timetable, self._phases, self._phase = arena.timetable, arena.phases, 0
        self._brains, self._widths = _brains(controller, self.robots), _widths(controller, arena)
        floor = arena.floor
        size = floor.width, floor.height, self.robots
        self._now = loop.Changing(
            poses=to_poses(starts),
            grid=empty_grid(*size, reach=arena.diameter + arena.horizon),
            items=_items(arena, floors=1 if together else self.robots),
            energy=np.full(self.robots, arena.energy.initial if arena.energy else 1, np.float32),
            recharges=np.zeros(self.robots, np.int64),
            counts=np.zeros(2, np.int64),
        )
        reach = floor.width + floor.height if arena.radio_range is None else arena.radio_range
        loss, blocked = np.float32(arena.message_loss), arena.walls_block_radio
        self._radio = Radio(empty_grid(*size, reach), np.float32(reach), loss, blocked)
        self._around = self._surroundings()
        self._restock()
        self._meet_events()

    @classmethod
    def group(cls, arena: ArenaSettings, controller: Controller, seed: int) -> Self:
        """`arena.robots` robots on one floor, at `arena.starts` or else scattered."""
        if arena.starts:
            starts = np.array(arena.starts)
        else:
            starts = arena.floor.scatter(arena.robots, stream(seed, "arena", "starts"))
        return cls(arena, controller, starts, robot_seeds(seed, arena.robots), together=True)

    @property
    def arena(self) -> ArenaSettings:
        """The arena as the events so far have left it."""
        return self._phases[self._phase]

    @property
    def counts(self) -> Mapping[str, int]:
        """The items collected, and how often a robot ran out of energy, if there are such."""
        items, stoppages = self._now.counts.tolist()
        collected = {"items": items} if self.arena.items else {}
        return collected | ({"stoppages": stoppages} if self.arena.energy else {})

    @property
    def places(self) -> Floats:
        """Where the robots are now: robots × (x, y, heading in degrees)."""
        return to_places(self._now.poses.view(np.float32).reshape(-1, 4))

    @property
    def items(self) -> Floats:
        """Floors × items × (x, y), with NaN for those away. Lone robots have a floor each."""
        items = self._now.items.all
        places = np.stack([items["x"], items["y"]], axis=-1)
        return np.where((items["due"] == PRESENT)[..., np.newaxis], places, np.float32("nan"))

    @property
    def energy(self) -> Floats:
        return self._now.energy.copy()

    def install(self, genomes: ArrayLike) -> None:
        genes = self._brains.genes
        weights = np.asarray(genomes, np.float32)
        if weights.shape != genes.T.shape:
            expected = f"{self.robots} genomes of {len(genes)} genes"
            raise EvobotError(f"expected {expected}, but got an array of shape {weights.shape}")
        if not np.abs(weights).max() <= 1e9:  # more could overflow, and NaN would leave the grid
            raise EvobotError("a gene is NaN or enormous; keep every gene within ±1e9")
        genes[:] = weights.T

    def observe(self) -> Floats:
        keys, close = step_keys(self._seeds, self.steps), np.empty(self.robots, np.bool_)
        loop.sense(self._around, self._brains, self._now, keys, self._new_log(1), 0, close)
        return self._brains.inputs.T.copy()

    def step(self, actions: ArrayLike) -> Readings:
        wheels = np.asarray(actions, np.float32)
        if wheels.shape != (self.robots, WHEELS):
            expected = f"a left and a right speed for each of {self.robots} robots"
            raise EvobotError(f"expected {expected}, but got an array of shape {wheels.shape}")
        if np.isnan(wheels).any():
            raise EvobotError("a wheel's speed is NaN; give a number from -1 to 1")
        return self._run(1, np.ascontiguousarray(wheels.T.clip(-1, 1)))

    def advance(self, steps: int) -> Readings:
        return self._run(steps, _OWN_ACTIONS)

    def listen(self) -> Senders:
        if not self._together:
            return np.full(self.robots, NOBODY, np.int32)
        now, keys = self._now, step_keys(self._seeds, self.steps)
        return listen(self._radio, self._around.walls, now.poses, now.energy, keys)

    def state(self) -> State:
        return {"step": np.array(self.steps)} | {n: a.copy() for n, a in self._saved().items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.steps = int(state["step"])
        for name, array in self._saved().items():
            array[:] = state[name]
        self._phase = sum(self._step_of(event) <= self.steps for event in self._timetable)
        self._around = self._surroundings()
        if self.arena.items:
            refile(self._now.items)

    def _saved(self) -> State:
        now, arena = self._now, self.arena
        saved: State = {"poses": now.poses, "memory": self._brains.memory}
        if arena.items:
            saved |= {"items": now.items.all, "counts": now.counts}
        if arena.energy:
            saved |= {"energy": now.energy, "recharges": now.recharges, "counts": now.counts}
        return saved

    def _run(self, steps: int, actions: Floats) -> Readings:
        log, done = self._new_log(steps), 0
        while done < steps:
            count = min(steps - done, self._next_event - self.steps)
            rows = log if count == steps else _rows(log, slice(done, done + count))
            loop.run(self._around, self._brains, self._now, actions, self.steps, rows)
            done, self.steps = done + count, self.steps + count
            self._meet_events()
        proximity, light, *others, _ = (sense.swapaxes(1, 2) for sense in log.senses)
        poses = log.poses.view(np.float32).reshape(steps, self.robots, 4)
        motion = log.commands.swapaxes(1, 2), log.translation, log.rotation
        after = poses[..., :2], poses[..., 2:], log.collected, log.energy
        return Readings._make([proximity, light, *motion, *after, *others])

    def _new_log(self, steps: int) -> loop.Log:
        senses = tuple(np.zeros((steps, n, self.robots), np.float32) for n in self._widths)
        commands = np.empty((steps, WHEELS, self.robots), np.float32)
        translation, rotation, collected, energy = np.zeros((4, steps, self.robots), np.float32)
        poses = np.empty((steps, self.robots), POSE)
        return loop.Log(senses, commands, translation, rotation, poses, collected, energy)

    def _step_of(self, event: ArenaEvent) -> int:
        return self.arena.steps_in(event.time)

    @property
    def _next_event(self) -> int:
        is_last = self._phase == len(self._timetable)
        return NEVER if is_last else self._step_of(self._timetable[self._phase])

    def _meet_events(self) -> None:
        while self._next_event <= self.steps:
            event, self._phase = self._timetable[self._phase], self._phase + 1
            self._around = self._surroundings()
            if event.map:
                centres = self.arena.floor.cleared(self.places[:, :2].astype(float), self._together)
                self._now.poses["x"], self._now.poses["y"] = centres.T
            self._restock()

    def _restock(self) -> None:
        """Make the number of items right, and move any that is now in a wall."""
        if not self.arena.items:
            return
        items, count = self._now.items.all, self.arena.items.count
        places = np.column_stack([items["x"].ravel(), items["y"].ravel()])
        buried = (items["due"] == PRESENT) & ~self.arena.floor.fits(places).reshape(items.shape)
        items["due"][buried | (items["due"] == NEVER)] = self.steps
        items["due"][:, count:] = NEVER
        refile(self._now.items)
        keys = ~step_keys(self._seeds, self.steps)  # Other than those that the loop draws with.
        bring_back(self._now.items, self._around.item_points, keys, self.steps)

    def _surroundings(self) -> loop.Surroundings:
        arena, floor, bearings = self.arena, self.arena.floor, np.radians(self.arena.sensor_angles)
        energy = arena.energy or EnergySettings()
        downtime = NEVER if energy.recharge_after is None else arena.steps_in(energy.recharge_after)
        shares = energy.drain * arena.control_step, energy.per_item, energy.initial
        drain, per_item, initial = np.array(shares, np.float32)
        sensors, wheels = self._working_parts()
        return loop.Surroundings(
            walls=floor.walls,
            item_points=floor.free_points if arena.items else _points(()),
            lights=_points(arena.lights),
            light_reach=np.float32(arena.light_reach),
            shadows=arena.shadows,
            landmarks=_points(arena.landmarks),
            diagonal=np.float32(math.hypot(floor.width, floor.height)),
            chassis=arena.chassis,
            rays=np.array([np.cos(bearings), np.sin(bearings)], np.float32),
            e_puck_curve=arena.proximity_curve == "e-puck",
            slides=arena.contact == "slide",
            together=self._together,
            has_energy=arena.energy is not None,
            metabolism=Metabolism(drain, per_item, initial, downtime),
            working_sensors=sensors,
            working_wheels=wheels,
            seeds=self._seeds,
        )

    def _working_parts(self) -> tuple[Floats, Floats]:
        sensors = np.ones((len(self.arena.sensor_angles), self.robots), np.float32)
        wheels = np.ones((WHEELS, self.robots), np.float32)
        for event in self._timetable[: self._phase]:
            struck = slice(None) if event.robot is None else event.robot
            if event.dead_sensor is not None:
                sensors[event.dead_sensor, struck] = 0
            if event.dead_wheel:
                wheels[int(event.dead_wheel == "right"), struck] = 0
        return sensors[:0] if sensors.all() else sensors, wheels


def _brains(controller: Controller, robots: int) -> loop.Brains:
    layers = controller.shape
    genes = np.array(controller.weights, np.float32)[:, np.newaxis].repeat(robots, axis=1)
    memory = np.zeros((layers.first_layer, robots), np.float32)
    inputs = np.zeros((layers.inputs, robots), np.float32)
    reads = np.array([name in layers.senses for name in SENSES])
    return loop.Brains(genes, memory, inputs, reads, layers.recurrent, layers.hidden)


def _widths(controller: Controller, arena: ArenaSettings) -> list[int]:
    """How many values of each sense are logged. Robots are told from walls by seeing both."""
    logged = {"proximity", "light", *controller.sensors}
    logged |= {"walls"} if "robots" in logged else set()
    angles = len(arena.sensor_angles)
    return [(len(sense.names) or angles) * (name in logged) for name, sense in SENSES.items()]


def _items(arena: ArenaSettings, floors: int) -> Items:
    most = max(phase.items.count if phase.items else 0 for phase in arena.phases)
    if floors * most > MAX_ITEMS_IN_A_BATCH:
        problem = f"{floors:,} lone robots with {most:,} items each would take too much memory"
        raise EvobotError(f"{problem}; use fewer items, or try fewer controllers at once")
    items, floor = arena.items or ItemSettings(), arena.floor
    reach = arena.diameter / 2 + arena.horizon + items.radius
    absence = arena.steps_in(items.return_after)
    return new_items((floors, most), (floor.width, floor.height), reach, items.radius, absence)


def _points(points: Sequence[tuple[float, float]]) -> Floats:
    return np.array(points, np.float32).reshape(-1, 2)


def _rows(log: loop.Log, rows: slice) -> loop.Log:
    senses, *others = log
    return loop.Log._make([tuple(sense[rows] for sense in senses), *(one[rows] for one in others)])
