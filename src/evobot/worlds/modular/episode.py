"""One robot's time in its world: a trial, or a life. How it is advanced changes nothing."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evobot.engine.datatypes import WIDTH
from evobot.errors import EvobotError
from evobot.robot.geometry import Array
from evobot.score import LightChange
from evobot.worlds.modular import loop
from evobot.worlds.modular.agent import IN_FLIGHT, LOST, NOTHING, RUNNING, Agent, Ending
from evobot.worlds.modular.falling import LONGEST_FLIGHT
from evobot.worlds.modular.rescue import rescue
from evobot.worlds.modular.rigging import WorldCopy, changing, rig
from evobot.worlds.modular.snapshot import Snapshots, snapshot_type
from evobot.worlds.simulation import State, joined, part

_TICKS_PER_CALL = 4096
"""Bounds how long Python cannot see a Ctrl-C."""
_NO_SNAPSHOTS = np.zeros(0)
_ENDINGS = {RUNNING: None} | {ending.value: ending for ending in Ending}


class Runner:
    """Runs one batch, and deals with whatever its compiled loop cannot."""

    def __init__(self, copies: Sequence[WorldCopy], is_life: bool) -> None:
        self.copies, self.batch = copies, rig(copies, is_life)

    def run(self, agents: Sequence[Agent], ticks: int, mode: int = loop.EAGER) -> None:
        """Advance each of these agents by so many ticks, or to its end."""
        for agent in agents:
            agent.put(first_tick=agent.whole("ticks"))
        try:
            for left in reversed(range(0, ticks, _TICKS_PER_CALL)):
                for agent in agents:
                    agent.put(until=agent.whole("first_tick") + ticks - left)
                while self._run_to_request(mode):
                    self._meet_requests(mode)
        finally:
            for agent in agents:
                agent.put(until=0)

    def _run_to_request(self, mode: int) -> bool:
        while (result := loop.run(self.batch, mode, 0)) == loop.NO_STEP:
            self._enable_step()
        return result == loop.REQUEST

    def _enable_step(self) -> None:
        self.batch.scene.make_room()

    def _meet_requests(self, mode: int) -> None:
        for agent in self.batch.agents:
            if agent["request"] == IN_FLIGHT:
                self._scout(agent, mode)
            elif agent["request"] != NOTHING:
                group = [other for other in self.batch.agents if other["world"] == agent["world"]]
                rescue(self.batch, self.copies[agent.whole("world")], group, group.index(agent))

    def _scout(self, agent: Agent, mode: int) -> None:
        """Follow a robot's flight, to learn whether it has fallen, and then undo that."""
        agents, state, ticks = self.batch.agents, self.state(), agent.whole("ticks")
        plans = [(other.whole("until"), other.whole("request")) for other in agents]
        for other in agents:
            other.put(until=0, request=NOTHING)
        longest = round(LONGEST_FLIGHT / float(self.batch.rules["time_step"]))
        agent.put(until=ticks + longest, is_scout=1, ending=RUNNING)
        self._run_to_request(mode)
        has_fallen, lands_at = agent["request"] == LOST, agent.whole("ticks")
        self.restore(state, agent.whole("world"))
        for other, (until, request) in zip(agents, plans, strict=True):
            other.put(until=until, request=request)
        agent.put(is_scout=0, request=NOTHING, lands_at=lands_at)
        if has_fallen:
            agent.put(ending=Ending.FELL.value)

    def state(self) -> State:
        agents = {
            f"robot{number}": {name: array.copy() for name, array in changing(agent).items()}
            for number, agent in enumerate(self.batch.agents)
        }
        return joined({"scene": self.batch.scene.state(), **agents})

    def restore(self, state: Mapping[str, NDArray[Any]], world: int | None = None) -> None:
        """In one of the batch's worlds, or in all."""
        self.batch.scene.restore(part(state, "scene"), world)
        for number, agent in enumerate(self.batch.agents):
            if world is None or agent["world"] == world:
                for name, array in changing(agent).items():
                    array[...] = state[f"robot{number}.{name}"]


class Episode:
    """One of a simulation's robots. Time is counted here in ticks, the steps of the physics.

    Attributes:
        robot: As it began.
        world: Its world's settings, with whatever variation was drawn.
        placement: Where it began, and what is in its world.
        trial: Which of the world's trials this is.
        seed: That of the evaluation.
        light_changes: With `ticks`, all that a task has done, and so all that a replay needs.
    """

    def __init__(self, runner: Runner, number: int, trial: int = 0, seed: int = 0) -> None:
        self.runner, self.number, self.trial, self.seed = runner, number, trial, seed
        self.agent = agent = runner.batch.agents[number]
        self._world = agent.whole("world")
        self.world, self.placement, robots, _ = runner.copies[self._world]
        self.robot = robots[number - self._world]
        self.light_changes: list[LightChange] = []
        self.snapshot_type = snapshot_type(agent)
        self._present = np.empty(self.snapshot_type.itemsize // 8)
        agent.put(present=self._present)

    @property
    def ticks(self) -> int:
        return self.agent.whole("ticks")

    @property
    def ending(self) -> Ending | None:
        """Why it is over; None until then."""
        return _ENDINGS[self.agent.whole("ending")]

    @property
    def path(self) -> Array:
        """The root's position after each tick of a trial so far."""
        return self.agent.path[: self.ticks]

    @property
    def light_positions(self) -> Array:
        centres = self.runner.batch.scene.worlds.balls["centre"]
        return centres[: len(self.placement.lights), :, self._world].astype(float)

    @property
    def light_intensities(self) -> Array:
        return self.agent.intensities[:].copy()

    @property
    def distance(self) -> float:
        """The length of the root's way over the ground, in metres, by control steps."""
        return float(self.agent["distance"])

    @property
    def turned(self) -> float:
        """How far the root has turned to the left, in radians, by control steps."""
        return float(self.agent["turned"])

    @property
    def work(self) -> float:
        """What its motors have done, driving or braking, in joules."""
        return self._total("work") + self._total("work_error")

    @property
    def deepest(self) -> float:
        """The furthest that any of its shapes has been inside anything, in metres."""
        return self._total("deepest")

    @property
    def steadiness(self) -> float:
        """The mean over its control steps of 1 for a level core, down to −1 for one upside down."""
        steps = (self.ticks - 1) // self.world.steps_per_control
        return float(self.agent["upright"]) / steps if steps > 0 else 1.0

    @property
    def ground_times(self) -> Array:
        """For each part, the seconds for which it touched anything but its own robot."""
        times: Array = self.agent.grounded[:] * self.world.control_step
        return times

    def _total(self, name: str) -> float:
        pack, lane = divmod(self.agent.whole("member"), WIDTH)
        return float(self.runner.batch.scene.packs[pack][name][lane])

    def snapshot(self) -> np.void:
        loop.run(self.runner.batch, loop.LOOK, self.number)
        snapshot: np.void = np.frombuffer(self._present.copy(), self.snapshot_type)[0]
        return snapshot

    def set_light(self, light: int, position: Array, intensity: float) -> None:
        if position.shape != (3,) or not np.all(np.abs([*position, intensity]) < 1e9):
            given = f"{position.tolist()} and {intensity}"
            raise EvobotError(f"a light needs a finite x, y, z and intensity, not {given}")
        scene = self.runner.batch.scene
        self.agent.intensities[light] = intensity
        self.light_changes.append(LightChange(self.ticks, light, (*position.tolist(),), intensity))
        centre = scene.worlds.balls["centre"][: len(self.placement.lights)][light, :, self._world]
        if not np.array_equal(position.astype(centre.dtype), centre):
            centre[:] = position
            scene.wake(self._world)

    def repeat_light_changes(self, changes: Sequence[LightChange]) -> float:
        """Make those of a scored trial's changes that are now due. Returns the tick of the next."""
        while len(self.light_changes) < len(changes):
            change = changes[len(self.light_changes)]
            if change.steps > self.ticks:
                return change.steps
            self.set_light(change.light, np.array(change.position), change.intensity)
        return math.inf

    def stop(self) -> None:
        if self.ending is None:
            self.agent.put(ending=Ending.STOPPED.value)

    def finish(self) -> None:
        """Run this trial alone to its end."""
        run([self], self.world.steps)

    def record(self, ticks: int | None = None) -> Snapshots:
        """Run this trial alone for so many ticks, or to its end. Returns a snapshot after each."""
        return record([self], self.world.steps if ticks is None else ticks)[0]


def run(episodes: Sequence[Episode], ticks: int, mode: int = loop.EAGER) -> None:
    """Advance these episodes together by so many ticks, or to their ends."""
    plans: dict[Runner, list[Agent]] = {}
    for episode in episodes:
        plans.setdefault(episode.runner, []).append(episode.agent)
    for runner, agents in plans.items():
        runner.run(agents, ticks, mode)


def record(episodes: Sequence[Episode], ticks: int) -> list[Snapshots]:
    """Likewise, and return for each a snapshot after every tick that it took."""
    firsts = [episode.ticks for episode in episodes]
    films = [np.empty(min(ticks, one.world.steps), one.snapshot_type) for one in episodes]
    for episode, film in zip(episodes, films, strict=True):
        episode.agent.put(snapshots=film.view(np.float64))
    try:
        run(episodes, len(films[0]))
    finally:
        for episode in episodes:
            episode.agent.put(snapshots=_NO_SNAPSHOTS)
    taken = (episode.ticks - first for episode, first in zip(episodes, firsts, strict=True))
    return [film[:length] for film, length in zip(films, taken, strict=True)]
