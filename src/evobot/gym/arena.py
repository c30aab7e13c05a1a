"""Rollouts of a wheeled robot in the arena. All the copies begin and end together."""

from collections.abc import Mapping

from evobot.drawing.replay import Replay
from evobot.experiment.evaluator import Evaluator
from evobot.gym.rollouts import Draw, Rewarded, Rollouts, share_of_mean
from evobot.worlds.arena.controller import Controller
from evobot.worlds.arena.trials import chosen_trials
from evobot.worlds.simulation import Floats


class ArenaRollouts(Rollouts):
    limit = 1.0

    def __init__(self, controller: Controller, evaluator: Evaluator) -> None:
        world = evaluator.world
        self._controller, self._reward = controller, evaluator.reward()
        self._arena, self._steps = world.settings, world.validation_steps
        self.observation_names = controller.input_names
        self.action_names = ["left wheel", "right wheel"]
        self.trials = world.trials
        self.control_step = self._arena.control_step

    def begin(self, draws: Mapping[int, Draw]) -> None:
        trials, seeds = zip(*draws.values(), strict=True)
        self._simulation = chosen_trials(self._arena, self._controller, trials, seeds)
        self._reward = self._reward.fresh()

    def step(self, actions: Floats) -> Rewarded:
        rewards = self._reward(self._simulation.step(actions))
        return share_of_mean(rewards, self._simulation.steps, self._steps)

    def observe(self) -> Floats:
        return self._simulation.observe()

    def still(self, copy: int) -> Replay:
        from evobot.drawing.replay_arena import still_of

        return still_of(self._simulation, copy)
