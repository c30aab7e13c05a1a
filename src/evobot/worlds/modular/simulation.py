"""Many modular robots in motion: each in a copy of the world of its own, or all in one."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evobot.engine.datatypes import WIDTH
from evobot.errors import EvobotError, located
from evobot.randomness import derived_seed, stream
from evobot.robot.brain import Brain
from evobot.robot.genes import BrainSpace
from evobot.robot.robot import Robot
from evobot.worlds.modular import group, loop
from evobot.worlds.modular.agent import Motion
from evobot.worlds.modular.episode import Episode, Runner, run
from evobot.worlds.modular.model import size_of
from evobot.worlds.modular.placement import place
from evobot.worlds.modular.readings import BodyReadings
from evobot.worlds.modular.rigging import WorldCopy
from evobot.worlds.modular.settings import ModularSettings, Start
from evobot.worlds.modular.targets import with_target
from evobot.worlds.modular.variation import case_of, conditions
from evobot.worlds.simulation import NOBODY, Floats, Senders, State, joined, part

_NO_LOGS = {
    "inputs": np.zeros(0, np.float32),
    "actions": np.zeros(0, np.float32),
    "motion": np.zeros(0, Motion.dtype),
}

_SETTING_UP = threading.Lock()
"""Threads that set trials up at once would share the GIL, and all begin to step late."""


class Entry(NamedTuple):
    """A robot, in one of a world's trials, under the seed of its evaluation."""

    robot: Robot
    trial: int = 0
    seed: int = 0


class ModularSimulation:
    """A `Simulation`. No robot that is alone is affected by the others, not even in its last bit.

    Arrays are as wide as the robot with the most sensors or motors needs, and are otherwise zero.

    Attributes:
        episodes: One for each robot, in the order in which they were given.
        onlooker: If set, it is called after each control step of `advance`.
    """

    onlooker: Callable[[], None] | None = None

    def __init__(
        self, copies: Sequence[WorldCopy], is_life: bool, entries: Sequence[Entry]
    ) -> None:
        """Use `of_trials`, `of_lives` or `of_group`. There is an entry for each robot."""
        self._arguments, self._seed = (copies, is_life, entries), entries[0].seed
        self._runners, episodes = [], {}
        for places, runner in _runners(copies, is_life):
            self._runners.append(runner)
            for number, n in enumerate(places if len(copies) > 1 else range(len(entries))):
                episodes[n] = Episode(runner, number, entries[n].trial, entries[n].seed)
        self.episodes = [episodes[n] for n in range(len(entries))]

    @classmethod
    def of_trials(cls, world: ModularSettings, entries: Sequence[Entry]) -> Self:
        """Each robot alone, under the world's limits and variation, until its trial ends."""
        with _SETTING_UP:
            return cls([_trial(world, *entry) for entry in entries], False, entries)

    @classmethod
    def of_lives(
        cls, world: ModularSettings, entries: Sequence[Entry], apart: bool = False
    ) -> Self:
        """Each robot alone and without end, from the start whose number is its `trial`.

        If `apart`, each start has noise of its own.
        """
        lives = []
        for robot, trial, seed in entries:
            own, noise = case_of(world, seed), derived_seed(seed, "start", trial) if apart else seed
            lives.append(_life(own, [robot], [own.starts[trial]], noise))
        return cls(lives, True, entries)

    @classmethod
    def of_group(cls, world: ModularSettings, robots: Sequence[Robot], seed: int) -> Self:
        """All in one world, without end. There is one for each of its `robots`, all of one body."""
        if len(robots) != world.robots or any(robot.body != robots[0].body for robot in robots):
            raise EvobotError(f"the world holds {world.robots} robots, which must have one body")
        life = _life(world, robots, group.starts_of(robots[0].body, world), seed)
        return cls([life], True, [Entry(robot, 0, seed) for robot in robots])

    @property
    def robots(self) -> int:
        return len(self.episodes)

    @property
    def steps(self) -> int:
        """How many control steps the robot that is furthest on has taken."""
        ticks = max(episode.ticks for episode in self.episodes)
        return max(ticks - 1, 0) // self._period

    @property
    def _period(self) -> int:
        return self.episodes[0].world.steps_per_control

    @property
    def counts(self) -> Mapping[str, int]:
        return {"rescues": sum(int(episode.agent["rescues"]) for episode in self.episodes)}

    def observe(self) -> Floats:
        self._take_first_tick()
        inputs: Floats = _stacked([one.agent.neurons.inputs[:][None] for one in self.episodes])[0]
        return inputs

    def step(self, actions: ArrayLike) -> BodyReadings:
        """An action beyond ±1 counts as ±1, and NaN holds its motor still."""
        rows = np.asarray(actions, np.float32).clip(-1, 1)
        shape = self.robots, max(len(episode.agent.drives) for episode in self.episodes)
        if rows.shape != shape:
            problem = f"`actions` has the shape {rows.shape}"
            raise EvobotError(f"{problem}; give robots × motors, {shape}")
        return self._take_steps(1, rows)

    def advance(self, steps: int) -> BodyReadings:
        """A robot whose trial has ended stays as it is, and its readings are zero."""
        if self.onlooker is None or not steps:
            return self._take_steps(steps, None)
        readings = []
        for _ in range(steps):
            readings.append(self._take_steps(1, None))
            self.onlooker()
        return BodyReadings(*map(np.concatenate, zip(*readings, strict=True)))

    def finish(self) -> None:
        """Run every trial to its end."""
        run(self.episodes, self.episodes[0].world.steps)

    def _take_first_tick(self) -> None:
        run([episode for episode in self.episodes if not episode.ticks], 1, loop.LAZY)

    def _take_steps(self, steps: int, given: Floats | None) -> BodyReadings:
        self._take_first_tick()
        agents = [episode.agent for episode in self.episodes]
        inputs = [np.zeros((steps, len(agent.channels)), np.float32) for agent in agents]
        actions = [np.zeros((steps, len(agent.drives)), np.float32) for agent in agents]
        motion = np.zeros((self.robots, steps), Motion.dtype)
        for n, agent in enumerate(agents):
            if given is not None:
                actions[n][:] = given[n, : len(agent.drives)]
            agent.put(inputs=inputs[n].ravel(), actions=actions[n].ravel(), motion=motion[n])
        try:
            run(self.episodes, steps * self._period, loop.LAZY if given is None else loop.OUTSIDE)
        finally:
            for agent in agents:
                agent.put(**_NO_LOGS)
        kinds = _stacked([agent.channels["kind"][None] + 1 for agent in agents])[0] - 1
        return BodyReadings.of(kinds, _stacked(inputs), _stacked(actions), motion.swapaxes(0, 1))

    def install(self, genomes: Floats) -> None:
        for number, genome in enumerate(genomes):
            self.install_brain(number, self._genes.robot(genome).brain)

    @functools.cached_property
    def _genes(self) -> BrainSpace:
        return BrainSpace.of(self.episodes[0].robot)

    def install_brain(self, robot: int, brain: Brain) -> None:
        """Give one robot other weights and parameters. Its neurons keep their state."""
        neurons = self.episodes[robot].agent.neurons
        neurons.weights[:], neurons.parameters[:] = brain.weights.ravel(), brain.parameters.ravel()

    def listen(self) -> Senders:
        if len(self._arguments[0]) > 1:
            return np.full(self.robots, NOBODY, np.int32)
        positions = np.array([episode.agent["last_position"] for episode in self.episodes])
        rng = stream(self._seed, "life", "radio", self.steps)
        return group.listen(positions, self.episodes[0].world, rng)

    def state(self) -> State:
        """Copies of all that changes, but for the brains that were installed and trials' paths."""
        return joined({f"batch{n}": runner.state() for n, runner in enumerate(self._runners)})

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        if "physics" in state:
            self._start_late(int(state["step"]), state["rescues"])
            return
        for number, runner in enumerate(self._runners):
            runner.restore(part(state, f"batch{number}"))

    def _start_late(self, steps: int, rescues: NDArray[Any]) -> None:
        """Format 1 stored another engine's state, of which only the time and counts can be used."""
        self._take_first_tick()
        for episode, count in zip(self.episodes, rescues, strict=True):
            episode.agent.put(ticks=1 + steps * self._period, rescues=count)

    def reset(self, robot: int, seed: int | None = None) -> None:
        """Put one robot's world back as it began; with other noise, if there is a `seed`."""
        episode = self.episodes[robot]
        first_state = self._first_states[self._runners.index(episode.runner)]
        episode.runner.restore(first_state, int(episode.agent["world"]))
        episode.light_changes.clear()
        if seed is not None:
            episode.seed = seed
            episode.agent.put(seed=derived_seed(seed, "noise", episode.trial))

    @functools.cached_property
    def _first_states(self) -> list[State]:
        return [runner.state() for runner in ModularSimulation(*self._arguments)._runners]


def episode_of(robot: Robot, world: ModularSettings, trial: int = 0, seed: int = 0) -> Episode:
    """One trial by itself."""
    return ModularSimulation.of_trials(world, [Entry(robot, trial, seed)]).episodes[0]


def by_size(robots: Iterable[Robot]) -> Iterator[list[int]]:
    """The robots' places, in packs of those that waste least when they are stepped together."""
    sizes = [size_of(robot.body) for robot in robots]
    order = sorted(range(len(sizes)), key=sizes.__getitem__)
    first = len(order) % WIDTH  # The pack that is not full is of the smallest.
    ends = range(first or WIDTH, len(order) + 1, WIDTH)
    return (order[max(end - WIDTH, 0) : end] for end in ends)


def _runners(copies: Sequence[WorldCopy], is_life: bool) -> Iterator[tuple[list[int], Runner]]:
    """Each comes with the places of the copies that it runs."""
    if copies[0].world.engine == "mujoco":
        from evobot.worlds.modular.mujoco_engine import MujocoRunner  # It needs an extra.

        yield from (([n], MujocoRunner([one], is_life)) for n, one in enumerate(copies))
        return
    for places in by_size(copy.robots[0] for copy in copies):
        yield places, Runner([copies[n] for n in places], is_life)


def _trial(world: ModularSettings, robot: Robot, trial: int, seed: int) -> WorldCopy:
    own, start = conditions(world, trial, seed)
    # No draw moves an obstacle, and what is known of the undrawn world's is cached.
    placement = with_target(place(robot.body, world, start), own.targets, start, trial, seed)
    return WorldCopy(own, placement, [robot], [derived_seed(seed, "noise", trial)])


def _life(
    world: ModularSettings, robots: Sequence[Robot], starts: Sequence[Start], seed: int
) -> WorldCopy:
    placement = place(robots[0].body, world, *starts)
    with located("world.starts"):
        group.refuse_blocked(placement)
    seeds = [derived_seed(seed, "life", n) for n in range(len(robots))]
    return WorldCopy(world, placement, robots, seeds)


def _stacked(logs: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """From each robot's steps × values, to steps × robots × values."""
    whole = np.zeros((len(logs[0]), len(logs), max(log.shape[1] for log in logs)), logs[0].dtype)
    for robot, log in enumerate(logs):
        whole[:, robot, : log.shape[1]] = log
    return whole
