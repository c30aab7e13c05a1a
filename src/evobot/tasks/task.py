"""What a task for modular robots is, and what it can see and do."""

import abc
import difflib
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from evobot.errors import EvobotError, quoted, suggestion, warn
from evobot.randomness import stream
from evobot.robot.assembly import frames_of
from evobot.robot.geometry import Array, quaternion_of, turned
from evobot.robot.robot import Robot
from evobot.tasks.base import BaseTask
from evobot.worlds.modular.agent import Ending
from evobot.worlds.modular.episode import Episode
from evobot.worlds.modular.snapshot import bounding_box


class Trial:
    """One robot's attempt from one start, as its task sees it.

    Units are SI, in the world's frame; quaternions are w, x, y, z. Every array is a copy, in the
    order of `robot.parts`, `robot.sensors` or `robot.motors`.
    """

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._snapshot: np.void | None = None
        self._snapshot_ticks = 0

    def _present(self) -> np.void:
        """The snapshot, which is taken only if the task looks, and only once for each step."""
        if self._snapshot is None or self._snapshot_ticks != self._episode.ticks:
            self._snapshot, self._snapshot_ticks = self._episode.snapshot(), self._episode.ticks
        return self._snapshot

    def _now(self, group: str, quantity: str) -> Array:
        return np.array(self._present()[group][quantity])

    @property
    def robot(self) -> Robot:
        """The robot that is being tried."""
        return self._episode.robot

    @property
    def index(self) -> int:
        """Which of the world's starts this is, from 0."""
        return self._episode.trial // self._episode.world.draws

    @functools.cached_property
    def random(self) -> np.random.Generator:
        """The source of any chance that a task needs, so that runs repeat."""
        return stream(self._episode.seed, "task", self._episode.trial)

    @property
    def start(self) -> Array:
        """Where the core began."""
        return self._episode.placement.frame.position.copy()

    @property
    def start_positions(self) -> Array:
        """Where each part began: parts × 3, the core first."""
        origin, axes = self._episode.placement.frame
        return origin + turned(axes, frames_of(self.robot.body).position)

    @property
    def forward(self) -> Array:
        """The way that the core faced at the start, as a unit vector."""
        return self._episode.placement.frame.axes[:, 0].copy()

    @property
    def turned(self) -> float:
        """How far the core has turned to the left while it was the right way up, in radians."""
        return self._episode.turned

    @property
    def target(self) -> Array | None:
        """The X and Y of this trial's target; None unless the world has `targets`."""
        target = self._episode.placement.target
        return None if target is None else np.array(target)

    @property
    def has_arrived(self) -> bool:
        """Whether the trial has ended because the core reached its target."""
        return self._episode.ending is Ending.ARRIVED

    @property
    def time(self) -> float:
        """The seconds since the trial began."""
        return self._episode.ticks * self._episode.world.time_step

    @property
    def path(self) -> Array:
        """The core's position after each step so far: steps × 3."""
        return self._episode.path.copy()

    @property
    def positions(self) -> Array:
        """Parts × 3, the core first."""
        return self._now("parts", "position")

    @property
    def quaternions(self) -> Array:
        """Parts × 4, the core first."""
        return self._now("parts", "quaternion")

    @property
    def bounding_box(self) -> Array:
        """The low and the high corner of the box around the robot: 2 × 3."""
        return bounding_box(self.robot.body, self._present())

    @property
    def sensors(self) -> Array:
        """The readings, without noise."""
        return self._now("sensors", "reading")

    @property
    def motor_angles(self) -> Array:
        """One for each motor, in radians from its centre. A wheel's keeps growing as it turns."""
        return self._now("motors", "angle")

    @property
    def motor_speeds(self) -> Array:
        """One for each motor, in rad/s."""
        return self._now("motors", "speed")

    @property
    def motor_torques(self) -> Array:
        """One for each motor, in N·m, over the last step."""
        return self._now("motors", "torque")

    @property
    def obstacle_positions(self) -> Array:
        """Obstacles × 3, less any that were removed for being in the robot's way."""
        obstacles = self._episode.placement.obstacles
        positions = np.array([obstacle.position for obstacle in obstacles]).reshape(-1, 3)
        positions[[o.is_movable for o in obstacles]] = self._now("obstacles", "position")
        return positions

    @property
    def obstacle_quaternions(self) -> Array:
        """Obstacles × 4, in the order of `obstacle_positions`."""
        obstacles = self._episode.placement.obstacles
        turns = np.array([quaternion_of(o.shape.frame.axes) for o in obstacles]).reshape(-1, 4)
        turns[[o.is_movable for o in obstacles]] = self._now("obstacles", "quaternion")
        return turns

    @property
    def obstacle_sizes(self) -> Array:
        """Obstacles × 3: their full lengths."""
        obstacles = self._episode.placement.obstacles
        return np.array([obstacle.size for obstacle in obstacles]).reshape(-1, 3)

    @property
    def light_positions(self) -> Array:
        """Lights × 3, less any that were removed for being in the robot's way."""
        return self._episode.light_positions

    @property
    def light_intensities(self) -> Array:
        """One for each of `light_positions`."""
        return self._episode.light_intensities

    def position(self, part: str) -> Array:
        """The position of the part with this id."""
        index = self.robot.body.index
        if part not in index:
            hint = suggestion(str(part), index)
            raise EvobotError(f"the robot has no part {quoted(part)}; {hint}")
        position: Array = self.positions[index[part]]
        return position

    def set_light(
        self, index: int, position: Sequence[float] | None = None, intensity: float | None = None
    ) -> None:
        """Move a light or change its brightness, for the rest of this trial.

        Args:
            index: Its row of `light_positions`.
            position: Its new x, y and z in metres; by default it stays where it is.
            intensity: Its new brightness, where 1 is a usual light's; by default unchanged.

        Raises:
            EvobotError: If a number is not finite.
        """
        where = self.light_positions[index] if position is None else np.array(position, float)
        brightness = self.light_intensities[index] if intensity is None else intensity
        self._episode.set_light(index, where, brightness)

    def stop(self) -> None:
        """End this trial before its next step. It is scored as usual."""
        self._episode.stop()


class Task(BaseTask, abc.ABC):
    """Says how fit a robot is; higher is better. Subclass it, and define `score`.

    Each robot gets a new instance, made with no arguments, which lasts for all its trials.
    Instances run in several threads or processes at once, so keep state on `self`.
    """

    def __init_subclass__(cls) -> None:
        """Point out a misspelt hook, which would otherwise never be called."""
        methods = [name for name, value in vars(cls).items() if callable(value) and name[0] != "_"]
        for hook in {"before_trial", "after_step", "combine"} - set(methods):
            for name in difflib.get_close_matches(hook, methods, cutoff=0.8):
                if getattr(cls, hook) is getattr(Task, hook) and hook not in name:
                    warn(f"evobot never calls {cls.__name__}.{name}; did you mean {hook}?")

    def before_trial(self, trial: Trial) -> None:
        """Called with everything in place, before the first step."""

    def after_step(self, trial: Trial) -> None:
        """Called after every physics step. Without it, a trial runs wholly in compiled code."""

    @abc.abstractmethod
    def score(self, trial: Trial) -> float:
        """Called at the end of each trial that has not failed."""

    def measures(self, trial: Trial) -> Mapping[str, float]:
        """Called after `score`: other numbers to store, by name. Each is averaged over trials."""
        return {}

    def combine(self, scores: Sequence[float]) -> float:
        """The robot's fitness, from its trials' scores: by default, the worst."""
        return min(scores)
