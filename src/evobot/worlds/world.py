"""What every world offers. Nothing outside the worlds needs to know which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from numpy.random import Generator

from evobot.robot.phenotype import Phenotype
from evobot.score import Score
from evobot.settings import Key, SettingError, Settings, within
from evobot.worlds.simulation import Floats, RewardFunction, Simulation

OwnSettings = TypeVar("OwnSettings", bound=Settings)
OwnRobot = TypeVar("OwnRobot", bound=Phenotype)

RADIO = ("radio_range", "message_loss")
"""The settings of any world that matter only to a scheme that broadcasts."""

_HEADINGS = 4


class FitnessFunction(Protocol):
    """A task that is ready to run. See `tasks.registry`."""

    def __call__(
        self, world: "World[Any, Any]", robots: Sequence[Any], seeds: Sequence[int]
    ) -> list[Score]: ...


class GeneSpace(Protocol):
    """The brains of one shape as rows of genes, all on one scale, as on-line schemes need them."""

    @property
    def inherited(self) -> Floats:
        """The ancestor's own genes."""

    @property
    def resting(self) -> Floats:
        """Genes under which a robot does nothing."""

    @property
    def bounds(self) -> tuple[Floats, Floats]: ...

    def robot(self, genes: Floats) -> Any: ...

    def genes_of(self, robot: Any) -> Floats:
        """The genes of another robot with the ancestor's shape."""


@dataclass(frozen=True)
class Usage:
    """What an experiment does with its world, which decides the settings that make sense.

    Attributes:
        scheme: The scheme's name; None if nothing evolves.
        is_online: Whether the robots live one life, and not many trials.
        uses_radio: Whether the scheme has the robots broadcast.
        needs: The settings that the task depends on; None if it is a user's, and may use any.
        bodies_evolve: Whether the robots may have any body.
    """

    scheme: str | None = None
    is_online: bool = False
    uses_radio: bool = False
    needs: tuple[str, ...] | None = None
    bodies_evolve: bool = False


class Conduct(NamedTuple):
    """How a robot moved, and the `flags` for whatever a real robot would not match."""

    measures: Mapping[str, float]
    flags: list[str]


class Sampling(NamedTuple):
    """How scored trials are to be recorded.

    Attributes:
        is_rewarded: Whether they were fresh trials under a reward, and not those of a `Task`.
        interval: The seconds between frames; None for a frame at each control step.
    """

    is_rewarded: bool
    interval: float | None = None

    def stride(self, step: float, control_step: float) -> int:
        """The nearest whole number of a simulator's steps between frames."""
        return max(round((self.interval or control_step) / step), 1)


@dataclass(frozen=True)
class World(ABC, Generic[OwnSettings, OwnRobot]):
    """A kind of robot, and the place in which it is tried. `worlds.registry` lists the kinds.

    Attributes:
        settings: The experiment's `[world]` table.
        validation_steps: How many control steps a fresh trial lasts under a reward.
    """

    settings: OwnSettings
    validation_steps: int = 300

    settings_type: ClassVar[type[Settings]]
    robot_settings_type: ClassVar[type[Settings]]
    robot_type: ClassVar[type]
    has_trial_tasks: ClassVar[bool]
    """Whether a `Task` scores whole trials off-line. If not, a `Reward` serves there too."""
    form_measures: ClassVar[tuple[str, ...]] = ()
    behaviour_measures: ClassVar[tuple[str, ...]] = ()
    """The names of its measures under any task. A number in one stands for any number."""

    def evaluate(
        self, robots: Sequence[OwnRobot], task: FitnessFunction, seeds: Sequence[int]
    ) -> list[Score]:
        """Score each robot alone, under its own seed. No score depends on the rest of the batch."""
        scores = task(self, robots, seeds) if robots else []
        return [
            replace(score, measures={**self.form_of(robot), **score.measures})
            for robot, score in zip(robots, scores, strict=True)
        ]

    def changed(self, **settings: object) -> Self:
        return replace(self, settings=self.settings.model_copy(update=settings))

    @property
    @abstractmethod
    def trials(self) -> int:
        """How many trials make a score."""

    @property
    def is_noise_free(self) -> bool:
        """Whether it is certain that a robot's trials are the same under every seed."""
        return False

    @property
    def pack_size(self) -> int:
        """How many robots are scored in little more time than one, if they are of one size."""
        return 1

    def size_of(self, robot: OwnRobot) -> tuple[int, ...]:
        """What to sort robots by, so that neighbours take about as long to simulate."""
        return ()

    @abstractmethod
    def open(self, robots: Sequence[OwnRobot], seed: int) -> Simulation:
        """Set the robots down together, one for each of the world's `robots`."""

    @abstractmethod
    def validate(
        self, robots: Sequence[OwnRobot], reward: RewardFunction, seeds: Sequence[int]
    ) -> list[Score]:
        """Score each robot by its mean reward in fresh trials, alone, from every start."""

    @abstractmethod
    def record(
        self, robots: Sequence[OwnRobot], scores: Sequence[Score], seed: int, sampling: Sampling
    ) -> list[list[Any]]:
        """For each robot, a named tuple of arrays for each of the trials that gave its score."""

    @abstractmethod
    def recording_size(self, robots: Sequence[OwnRobot], sampling: Sampling) -> int:
        """The most bytes that `record` can return for these robots."""

    @abstractmethod
    def predict_rewards(
        self, space: GeneSpace, reward: RewardFunction, genes: Floats, steps: int, seed: int
    ) -> Floats:
        """Serve as a surrogate model: give the mean reward of each row of genes, tried alike."""

    @abstractmethod
    def gene_space(self, ancestor: OwnRobot) -> GeneSpace:
        """Lay out the genes of the brains that have the ancestor's shape."""

    @abstractmethod
    def ancestor(self, robot_settings: Any, given: OwnRobot | None) -> OwnRobot | None:
        """The robot that evolution starts from, if any. `given` is from `robot.file`."""

    @abstractmethod
    def at_rest(self, robot: OwnRobot) -> OwnRobot:
        """The same robot with a brain that does nothing."""

    @classmethod
    def table_for(cls, robot: OwnRobot) -> dict[str, Any]:
        """The settings that this robot needs of a default world."""
        return {}

    def form_of(self, robot: OwnRobot) -> Mapping[str, float]:
        """The measures that need no trial."""
        return {}

    @property
    def physics(self) -> str | None:
        """Its engine and that engine's version; None if it has only ever had one."""
        return None

    @property
    def timetable(self) -> Mapping[Key, int]:
        """The first control step of each change in a life, by the key of its time."""
        return {}

    @property
    def last_change(self) -> int:
        """The control step of a life after which the world stays the same."""
        return max(self.timetable.values(), default=0)

    @abstractmethod
    def perturbed(self, seed: int, turned: bool) -> dict[str, Self]:
        """Slightly different worlds for an audit, by name; with other headings, if `turned`."""

    def evaluate_cases(
        self, robot: OwnRobot, task: FitnessFunction, cases: Mapping[int, Self]
    ) -> dict[int, Score]:
        """Score one robot in some `perturbed` worlds, each under the seed that is its key."""
        return {seed: case.evaluate([robot], task, [seed])[0] for seed, case in cases.items()}

    def conduct(self, robot: OwnRobot, score: Score, seed: int) -> Conduct | None:
        """Watch the trials of a `Task` again, for exploits of the simulator."""
        return None

    @abstractmethod
    def check(self, robot_settings: Any, usage: Usage) -> None:
        """Raise a `SettingError`, keyed from the top of the file, for what makes no sense."""

    def doubts(self, robot_settings: Any, usage: Usage) -> Iterator[tuple[Key, str]]:
        """Settings that can be run but are probably mistakes, each with its key from the top."""
        return iter(())

    @abstractmethod
    def check_as_model(self, real: Self) -> None:
        """As `check`, for a `[model]` of the `real` world. Keys are from that table."""

    @abstractmethod
    def check_robot(self, robot: Phenotype, robot_settings: Any) -> None:
        """Raise an `EvobotError` if the robot cannot be tried here."""

    def check_life(self, robot: OwnRobot, needs: tuple[str, ...], table: str) -> None:
        """Raise an `EvobotError` if copies of the robot could not begin a life in this `table`."""


def check_radio(settings: Any, usage: Usage) -> None:
    if not usage.uses_radio:
        with within("world"):
            because = f"the {usage.scheme} scheme does not use the robots' radio"
            settings.refuse_unused(*RADIO, because=because)
    elif settings.robots == 1:
        raise SettingError(
            "world.robots",
            f"the {usage.scheme} scheme needs robots to meet, but there is only one; "
            "add robots, or use the encapsulated scheme",
        )


def other_headings(rng: Generator) -> dict[str, float]:
    """A turn in each part of the circle, and none at a right angle, where friction is the same."""
    sectors = range(-180, 180, 360 // _HEADINGS)
    turns = (sector + int(rng.integers(10, 80)) for sector in sectors)
    return {f"heading {turn:+d}°": float(turn) for turn in turns}


Perturbed = TypeVar("Perturbed", bound=World[Any, Any])


def scaled(world: Perturbed, factors: Mapping[str, tuple[str, float]]) -> dict[str, Perturbed]:
    """For each named setting and spread, the world with that much less of it, and more."""
    return {
        f"{name} {change:+.0%}": world.changed(**{key: getattr(world.settings, key) * (1 + change)})
        for name, (key, spread) in factors.items()
        for change in (-spread, spread)
    }
