"""Gymnasium's interfaces, for one robot and for many, over any world's rollouts."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Space
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from evobot.api.experiments import Changes, ExperimentLike
from evobot.api.robots import RobotLike
from evobot.errors import EvobotError, quoted, suggestion
from evobot.gym.arena import ArenaRollouts
from evobot.gym.modular import modular_rollouts
from evobot.gym.rollouts import COMPLETED, Draw, Rollouts, setting_of
from evobot.tasks.registry import PythonTask
from evobot.worlds.simulation import Floats

MAX_ENVS = 2**14
PICTURE_SIZE = 480, 368

Info = dict[str, Any]
Picture = NDArray[np.uint8]
Step = tuple[Floats, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]

_RENDER_MODES = ["rgb_array"]
_AUTORESET_MODES = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP


def _modular(
    copies: int,
    robot: RobotLike | None = None,
    world: ExperimentLike | None = None,
    *,
    observations: Sequence[str] = ("sensors", "joints", "tilt"),
    sparse: bool = False,
    task: PythonTask | None = None,
    changes: Changes | None = None,
    trust: bool = False,
) -> Rollouts:
    found, evaluator = setting_of("physics", robot, world, changes, task, trust, default="gecko")
    return modular_rollouts(found, evaluator, copies, observations, sparse)


def _arena(
    robot: RobotLike | None = None,
    world: ExperimentLike | None = None,
    *,
    task: PythonTask | None = None,
    changes: Changes | None = None,
    trust: bool = False,
) -> Rollouts:
    return ArenaRollouts(*setting_of("arena", robot, world, changes, task, trust))


class _Common:
    """What an environment of one robot shares with one of many."""

    metadata: dict[str, Any]

    def __init__(self, rollouts: Rollouts, render_mode: str | None) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            problem = f'{quoted(render_mode)} is not valid; use "rgb_array" or None'
            raise EvobotError(problem, "`render_mode=`")
        self._rollouts, self.render_mode = rollouts, render_mode
        self._has_begun = self._is_under_way = False
        self.observation_names = list(rollouts.observation_names)
        self.action_names = list(rollouts.action_names)
        self.metadata = self.metadata | {"render_fps": 1 / rollouts.control_step}

    def _spaces(self) -> tuple[Space[Any], Space[Any]]:
        limit, observed = self._rollouts.limit, len(self.observation_names)
        return Box(-limit, limit, (observed,)), Box(-1, 1, (len(self.action_names),))

    def _chosen_trial(self, options: Mapping[str, Any] | None) -> int | None:
        for name in options or ():
            if name != "trial":
                problem = f"there is no option {quoted(name)}; {suggestion(str(name), ['trial'])}"
                raise EvobotError(problem, "`options=`")
        trial, count = (options or {}).get("trial"), self._rollouts.trials
        if trial is None:
            return None
        if not isinstance(trial, numbers.Integral) or trial not in range(count):
            problem = f"there is no trial {quoted(trial)}; use 0 to {count - 1}"
            raise EvobotError(problem, "`options=`")
        return int(trial)

    def _draw(self, rng: Generator, seed: int | None = None, trial: int | None = None) -> Draw:
        """What is not given is drawn. A given seed is that of `simulate`, so its trials repeat."""
        drawn = Draw(int(rng.integers(self._rollouts.trials)), int(rng.integers(2**63)))
        return Draw(drawn.trial if trial is None else trial, drawn.seed if seed is None else seed)

    def _checked(self, actions: ArrayLike, *shape: int) -> Floats:
        if not self._is_under_way:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset first")
        shape = (*shape, len(self.action_names))
        try:
            given = np.asarray(actions, np.float32)
        except (TypeError, ValueError):
            problem = f"{quoted(actions)} is not an array of actions; give numbers"
            raise EvobotError(problem) from None
        if given.shape != shape:
            raise EvobotError(f"the actions have the shape {given.shape}; give {shape}")
        if np.isnan(given).any():
            raise EvobotError("an action is NaN; give numbers from -1 to 1")
        return given.clip(-1, 1).reshape(-1, shape[-1])

    def _pictures(self, copies: int) -> list[Picture]:
        from evobot.drawing.video import picture

        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("there is nothing to draw yet; call reset first")
        return [picture(self._rollouts.still(copy), 0, PICTURE_SIZE) for copy in range(copies)]

    def _begin(self, draws: Mapping[int, Draw]) -> None:
        self._rollouts.begin(draws)
        self._is_under_way = self._has_begun = True


class _Env(_Common, gymnasium.Env[Floats, Floats]):
    metadata = {"render_modes": _RENDER_MODES}  # noqa: RUF012

    def __init__(self, rollouts: Rollouts, render_mode: str | None) -> None:
        super().__init__(rollouts, render_mode)
        self.observation_space, self.action_space = self._spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Info]:
        """Begin a trial, and return the first observation and an empty `info`.

        Args:
            seed: As for `simulate`. Later episodes draw theirs from it.
            options: `{"trial": 0}` chooses among the world's trials; by default one is drawn.
        """
        trial = self._chosen_trial(options)
        super().reset(seed=seed)
        self._begin({0: self._draw(self.np_random, seed, trial)})
        return self._rollouts.observe()[0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        """Take a control step. At a trial's end, `info["ended"]` says why it ended.

        Args:
            action: A number for each motor. One beyond ±1 counts as ±1.

        Raises:
            EvobotError: If the action has the wrong shape or is NaN, or for a fault in the task.
        """
        rewards, ended = self._rollouts.step(self._checked(action))
        self._is_under_way, is_truncated = not ended, ended.get(0) == COMPLETED
        ends = bool(ended) and not is_truncated, is_truncated
        info = {"ended": ended[0]} if ended else {}
        return self._rollouts.observe()[0], float(rewards[0]), *ends, info

    def render(self) -> Any:
        """The present as rows × columns × red, green and blue; None if there is no render mode."""
        return self._pictures(1)[0] if self.render_mode else None


class _VectorEnv(_Common, VectorEnv[Floats, Floats, NDArray[Any]]):
    metadata = {"render_modes": _RENDER_MODES}  # noqa: RUF012

    def __init__(
        self,
        rollouts: Rollouts,
        num_envs: int,
        render_mode: str | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        super().__init__(rollouts, render_mode)
        modes = [mode for mode in _AUTORESET_MODES if autoreset_mode in (mode, mode.value)]
        if not modes:
            problem = f'{quoted(autoreset_mode)} is not valid; use "NextStep" or "SameStep"'
            raise EvobotError(problem, "`autoreset_mode=`")
        self.num_envs, self.metadata["autoreset_mode"] = num_envs, modes[0]
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._ended: list[int] = []

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, Info]:
        """Begin a trial for every copy, and return copies × observations and an empty `info`.

        Args:
            seed: One for each copy; or that of the first, and each next copy has one more.
            options: `{"trial": 0}` chooses among the world's trials; by default each draws one.
        """
        trial, seeds = self._chosen_trial(options), self._seeds(seed)
        super().reset(seed=seeds[0])
        for copy, own in enumerate(seeds):
            if own is not None:
                self._generators[copy] = seeding.np_random(own)[0]
        draws = (self._draw(*pair, trial) for pair in zip(self._generators, seeds, strict=True))
        self._begin(dict(enumerate(draws)))
        self._ended = []
        return self._rollouts.observe(), {}

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if not isinstance(seed, Iterable):
            return [None if seed is None else seed + copy for copy in range(self.num_envs)]
        if len(seeds := list(seed)) != self.num_envs:
            problem = f"there are {len(seeds)} for {self.num_envs} environments; give one for each"
            raise EvobotError(problem, "`seed=`")
        return seeds

    def step(self, actions: ArrayLike) -> Step:
        """Take a control step in every copy. One whose trial ends then begins another.

        Args:
            actions: Copies × motors. A number beyond ±1 counts as ±1.

        Raises:
            EvobotError: If the actions have the wrong shape or a NaN, or for a fault in the task.
        """
        given, waiting = self._checked(actions, self.num_envs), self._ended
        is_idle = len(waiting) == self.num_envs
        rewards, ended = (np.zeros(self.num_envs), {}) if is_idle else self._rollouts.step(given)
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        info: Info = {}
        is_at_once = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        last = self._rollouts.observe() if ended and is_at_once else None
        for copy, why in ended.items():
            (truncated if why == COMPLETED else terminated)[copy] = True
            own: Info = {"ended": why}
            own = own if last is None else {"final_obs": last[copy], "final_info": own}
            info = self._add_info(info, own, copy)
        due, self._ended = (list(ended), []) if is_at_once else (waiting, list(ended))
        if due:
            self._begin({copy: self._draw(self._generators[copy]) for copy in sorted(due)})
        return self._rollouts.observe(), rewards, terminated, truncated, info

    def render(self) -> Any:
        """A picture of each copy, as for one environment; None if there is no render mode."""
        return tuple(self._pictures(self.num_envs)) if self.render_mode else None


def _count(num_envs: object) -> int:
    if not isinstance(num_envs, numbers.Integral) or not 1 <= int(num_envs) <= MAX_ENVS:
        raise EvobotError(f"{quoted(num_envs)} is not valid; use 1 to {MAX_ENVS:,}", "`num_envs=`")
    return int(num_envs)


class ModularEnv(_Env):
    """`Modular-v0`: a modular robot in the 3-D world, whose motors your policy commands.

    An episode is one of the world's trials, and its rewards add up to that trial's score. An
    action is from −1 to 1 for each motor: ±45° for a servo, and ±1 turn a second for a wheel.

    Args:
        robot: A robot, its file, a standard body's name, or a run. Its brain is not used. By
            default it is the world's own robot, or else the gecko.
        world: An experiment, as for `evobot.simulate`; by default 8 s of racing on flat ground.
        render_mode: "rgb_array", or None.
        observations: Names from "sensors", "joints", "tilt", "velocity", "heading", "position",
            "contacts" and "time"; by default the first three.
        sparse: Whether the whole score is given at the last step. If not, the task's `score` is
            called after every step, and the reward is by how much it has risen.
        task: As for `evobot.simulate`, as are `changes` and `trust`.

    Attributes:
        observation_names: One for each number of an observation, which is in SI units.
        action_names: The robot's `motors`.

    Raises:
        EvobotError: For bad input.
    """

    def __init__(
        self,
        robot: RobotLike | None = None,
        world: ExperimentLike | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(_modular(1, robot, world, **options), render_mode)


class ArenaEnv(_Env):
    """`Arena-v0`: a wheeled robot alone in the arena, whose wheels your policy commands.

    An episode is one of the world's fresh trials. Its rewards add up to that trial's score, so
    each is the task's reward over `world.validation_steps`. An action is the left and the right
    wheel's speed, from −1 to 1.

    Args:
        robot: A controller, its file, or a run; only its sensors count. By default they are
            those of the world's `robot.sensors`.
        world: An experiment, as for `evobot.simulate`; by default fast-forward in the empty arena.
        render_mode: "rgb_array", or None.
        task: As for `evobot.simulate`, as are `changes` and `trust`.

    Attributes:
        observation_names: One for each of the controller's inputs, which are the observation.
        action_names: The two wheels.

    Raises:
        EvobotError: For bad input.
    """

    def __init__(
        self,
        robot: RobotLike | None = None,
        world: ExperimentLike | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(_arena(robot, world, **options), render_mode)


class ModularVectorEnv(_VectorEnv):
    """Many copies of `ModularEnv`, which the engine steps together on the calling thread.

    Args:
        num_envs: How many, up to 16,384. A multiple of 8 wastes nothing.
        autoreset_mode: Gymnasium's "NextStep" or "SameStep".
        options: Those of `ModularEnv`.
    """

    def __init__(
        self,
        num_envs: int,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        copies = _count(num_envs)
        super().__init__(_modular(copies, **options), copies, render_mode, autoreset_mode)


class ArenaVectorEnv(_VectorEnv):
    """Many copies of `ArenaEnv`, each with a floor to itself, which are stepped together.

    Args:
        num_envs: How many, up to 16,384.
        autoreset_mode: Gymnasium's "NextStep" or "SameStep".
        options: Those of `ArenaEnv`.
    """

    def __init__(
        self,
        num_envs: int,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        super().__init__(_arena(**options), _count(num_envs), render_mode, autoreset_mode)
