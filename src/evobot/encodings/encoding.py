"""What an encoding is, and what evolution starts from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from numpy.random import Generator

from evobot.encodings.settings import EncodingSettings
from evobot.errors import EvobotError
from evobot.robot.hardware import HARDWARE_LIMITS, HardwareLimits
from evobot.robot.phenotype import Phenotype
from evobot.robot.senses import Sense

Genotype = TypeVar("Genotype")


@dataclass(frozen=True)
class Origin:
    """What evolution starts from, and what its robots must fit.

    Attributes:
        ancestor: A robot or a controller; None to grow bodies from a bare core.
        keep_brain: Whether the ancestor's genes are a starting point, or only its shape.
        planar: Whether grown bodies are planar.
        board: The limits of the hardware.
        senses: Those of grown bodies.
    """

    ancestor: Phenotype | None = None
    keep_brain: bool = False
    planar: bool = True
    board: HardwareLimits = HARDWARE_LIMITS["any"]
    senses: tuple[Sense, ...] = ("imu",)


class Encoding(ABC, Generic[Genotype]):
    """A kind of genotype: how one is made and varied, and how it develops into a robot.

    Write a subclass with `random`, `mutate` and `develop`. Set `evolution.encoding` to its file or,
    from Python, to the class or an instance. So that a run can be resumed exactly, take all chance
    from the `rng` that a method is given, and keep no changing state in `self`. Several workers
    call `mutate` and `develop` at once.

    A run holds genotypes as JSON does, so tuples come back as lists, and the keys of dictionaries
    as strings. NumPy arrays come back as they were. For any other object, also write `to_data`
    and `from_data`.
    """

    @abstractmethod
    def random(self, rng: Generator) -> Genotype:
        """Return a genotype for the initial population."""

    @abstractmethod
    def mutate(self, genotype: Genotype, rng: Generator) -> Genotype:
        """Return a varied copy of a genotype."""

    def crossover(self, one: Genotype, other: Genotype, rng: Generator) -> Sequence[Genotype]:
        """Return a list of one or two offspring. It is needed only if `crossover_rate` is set."""
        raise EvobotError("the encoding has no crossover; write one, or remove crossover_rate")

    @abstractmethod
    def develop(self, genotype: Genotype) -> Phenotype:
        """Return the robot that a genotype stands for, which must always be the same one.

        If this raises an exception, or the robot cannot be built, that one individual fails.
        """

    def to_data(self, genotype: Genotype) -> Any:
        """Return a genotype as data that JSON can hold, for the run to store."""
        return genotype

    def from_data(self, data: Any) -> Genotype:
        """Return the genotype for which `to_data` gave this."""
        genotype: Genotype = data
        return genotype


class ConfiguredEncoding(Encoding[Genotype]):
    """An encoding as a run uses it, fitted to the experiment. These are the rows of the registry.

    Attributes:
        modes: The values of `evolution.mode` in which it works.
        uses: The keys of `EncodingSettings` that it reads.
        is_direct: Whether any robot of its kind has a genotype, which `encode` finds.
    """

    modes: ClassVar[tuple[str, ...]] = ("brain", "full")
    uses: ClassVar[frozenset[str]]
    is_direct: ClassVar[bool] = False

    def __init__(self, settings: EncodingSettings, origin: Origin) -> None:
        self.settings = settings
        self.origin = origin

    @abstractmethod
    def mutate_named(self, genotype: Genotype, rng: Generator) -> tuple[Genotype, tuple[str, ...]]:
        """A mutant, and the names of the operators that made it, for the history."""

    def mutate(self, genotype: Genotype, rng: Generator) -> Genotype:
        return self.mutate_named(genotype, rng)[0]

    def encode(self, robot: Phenotype) -> Genotype | None:
        """The genotype of a robot, if the encoding is direct."""
        return None
