"""Rollouts of a modular robot, on the batch engine."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from evobot.drawing.replay import Replay
from evobot.errors import EvobotError
from evobot.experiment.evaluator import Evaluator
from evobot.gym.features import Present, chosen, gathered, servos_of
from evobot.gym.rollouts import Draw, Rewarded, Rollouts, share_of_mean
from evobot.robot.robot import Robot
from evobot.score import FAILED
from evobot.tasks.fitness import RewardFitness, TrialFitness
from evobot.tasks.task import Task, Trial
from evobot.user_code import finite_score, traced_to
from evobot.worlds.modular.episode import Episode
from evobot.worlds.modular.seats import Seats
from evobot.worlds.modular.simulation import Entry, ModularSimulation
from evobot.worlds.modular.world import ModularWorld
from evobot.worlds.simulation import Floats


def modular_rollouts(
    robot: Robot, evaluator: Evaluator, copies: int, observations: Sequence[str], is_sparse: bool
) -> Rollouts:
    if not robot.motors:
        raise EvobotError("it has no motor, so a policy could do nothing; add one", "`robot=`")
    fitness, world = evaluator.fitness(), evaluator.world
    assert isinstance(world, ModularWorld)
    if isinstance(fitness, TrialFitness):
        return _Trials(robot, world, copies, observations, fitness, is_sparse)
    if not isinstance(fitness, RewardFitness):
        fix = 'pass a Python task as `task=`, or name one in `changes={"task": "racing"}`'
        raise EvobotError(f"a RoboGen script cannot reward single steps; {fix}", "task")
    if is_sparse:
        problem = "this experiment is on-line, and its task rewards each step; leave this out"
        raise EvobotError(problem, "`sparse=True`")
    return _Lives(robot, world, copies, observations, fitness)


class _Observed(Rollouts):
    """What is seen of the copies, whatever rewards them."""

    def __init__(
        self, robot: Robot, world: ModularWorld, copies: int, observations: Sequence[str]
    ) -> None:
        self._robot, self._world, self._servos = robot, world, servos_of(robot)
        self._features = chosen(observations)
        self._starts, self._cores, self._velocities = np.zeros((3, copies, 3))
        self._steps = np.zeros(copies, int)
        self.observation_names = [name for one in self._features for name in one.names(robot)]
        if not self.observation_names:
            problem = 'the robot has no sensor, so it would observe nothing; add "joints"'
            raise EvobotError(problem, "`observations=`")
        self.action_names = robot.motors
        self.trials, self.control_step = world.settings.trials, world.settings.control_step

    @abstractmethod
    def _episode(self, copy: int) -> Episode: ...

    def _look(self, snapshots: Sequence[np.void], begun: Sequence[int] = ()) -> None:
        """Take in every copy's snapshot: after a step, or else after some have `begun`."""
        self._present = gathered(snapshots)
        cores = self._present["parts"]["position"][:, 0]
        if begun:
            self._starts[begun], self._velocities[begun], self._steps[begun] = cores[begun], 0, 0
        else:
            self._velocities = (cores - self._cores) / self.control_step
            self._steps += 1
        self._cores = cores

    def observe(self) -> Floats:
        """The last state of a trial that the solver failed may not be finite."""
        travel, times = self._cores - self._starts, self._steps * self.control_step
        now = Present(self._present, travel, self._velocities, times, self._servos)
        values = np.concatenate([one.values(now) for one in self._features], axis=1, dtype="f4")
        return np.where(np.isfinite(values), values, np.float32(0))

    def still(self, copy: int) -> Replay:
        from evobot.drawing.replay_modular import still_of

        return still_of(self._episode(copy))


class _SeatedTrial(Trial):
    """A trial that shows its task the snapshot that `Seats` has already taken."""

    def __init__(self, seats: Seats, seat: int) -> None:
        super().__init__(seats.episodes[seat])
        self._snapshots, self._seat = seats.snapshots, seat

    def _present(self) -> np.void:
        return self._snapshots[self._seat]


class _Trials(_Observed):
    """Rollouts under a `Task`. A step's reward is what it added to the score so far."""

    def __init__(
        self,
        robot: Robot,
        world: ModularWorld,
        copies: int,
        observations: Sequence[str],
        fitness: TrialFitness,
        is_sparse: bool,
    ) -> None:
        super().__init__(robot, world, copies, observations)
        self._fitness, self._is_sparse, self._copies = fitness, is_sparse, range(copies)
        self._watches_ticks = fitness.task.after_step is not Task.after_step  # type: ignore[attr-defined]
        self._seats = Seats(copies, len(robot.motors))
        self._homes: dict[int, tuple[ModularSimulation, int]] = {}
        self._playing: dict[int, tuple[Task, Trial]] = {}
        self._scores = np.zeros(copies)

    def _episode(self, copy: int) -> Episode:
        return self._seats.episodes[copy]

    def begin(self, draws: Mapping[int, Draw]) -> None:
        self._set_down(draws)
        with traced_to(self._fitness.source):
            for copy in draws:
                task, trial = self._fitness.new(), _SeatedTrial(self._seats, copy)
                self._playing[copy], self._scores[copy] = (task, trial), 0
                if self._episode(copy).ending is None:
                    task.before_trial(trial)
        self._run(list(draws), 1)  # Sensors are first read after one tick.
        self._look([self._seats.snapshots[copy] for copy in self._copies], list(draws))

    def _set_down(self, draws: Mapping[int, Draw]) -> None:
        """A copy that ends early stays in its batch if it can, since one alone is slow to step."""
        world = self._world.settings
        is_redrawn = world.variation or world.targets
        may_stay = len(draws) < len(self._copies) and not is_redrawn
        moving = []
        for copy, (trial, seed) in draws.items():
            if may_stay and trial == self._episode(copy).trial:
                simulation, number = self._homes[copy]
                simulation.reset(number, seed)
            else:
                moving.append(copy)
        if moving:
            entries = [Entry(self._robot, *draws[copy]) for copy in moving]
            simulation = self._world.begin(entries, is_rewarded=False)
            self._homes |= {copy: (simulation, number) for number, copy in enumerate(moving)}
        for copy in draws:
            simulation, number = self._homes[copy]
            self._seats.seat(copy, simulation.episodes[number])

    def step(self, actions: Floats) -> Rewarded:
        self._seats.actions[:] = actions
        self._run(list(self._playing), self._world.settings.steps_per_control)
        self._look([self._seats.snapshots[copy] for copy in self._copies])
        before, ended = self._scores.copy(), {}
        with traced_to(self._fitness.source):
            for copy, (task, trial) in list(self._playing.items()):
                if ending := self._episode(copy).ending:
                    ended[copy] = ending.name.lower()
                    del self._playing[copy]
                if ending and ending.is_failure:
                    self._scores[copy] = FAILED
                elif ending or not self._is_sparse:
                    self._scores[copy] = finite_score(task.score(trial), task.score)
        return self._scores - before, ended

    def _run(self, copies: list[int], ticks: int) -> None:
        if not self._watches_ticks:
            self._seats.run(copies, ticks)
            return
        for _ in range(ticks):
            copies = self._seats.run(copies, 1)
            with traced_to(self._fitness.source):
                for copy in copies:
                    (task, trial), ending = self._playing[copy], self._episode(copy).ending
                    if not (ending and ending.is_failure):
                        task.after_step(trial)


class _Lives(_Observed):
    """Rollouts under an on-line experiment's `Reward`. All the copies begin and end together."""

    def __init__(
        self,
        robot: Robot,
        world: ModularWorld,
        copies: int,
        observations: Sequence[str],
        fitness: RewardFitness,
    ) -> None:
        super().__init__(robot, world, copies, observations)
        self._reward = fitness.reward()

    def _episode(self, copy: int) -> Episode:
        return self._simulation.episodes[copy]

    def begin(self, draws: Mapping[int, Draw]) -> None:
        entries = [Entry(self._robot, *draw) for draw in draws.values()]
        self._simulation: ModularSimulation = self._world.begin(entries, is_rewarded=True)
        self._simulation.observe()
        self._reward = self._reward.fresh()
        self._look([episode.snapshot() for episode in self._simulation.episodes], list(draws))

    def step(self, actions: Floats) -> Rewarded:
        rewards = self._reward(self._simulation.step(actions))
        self._look([episode.snapshot() for episode in self._simulation.episodes])
        return share_of_mean(rewards, self._simulation.steps, self._world.validation_steps)
