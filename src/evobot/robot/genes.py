"""A brain as a string of bounded numbers."""

import functools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import model_validator

from evobot.robot.brain import (
    BIAS,
    GAIN,
    PARAMETERS,
    PERIOD,
    PHASE,
    STEERING,
    TAU,
    TUNABLE,
    Brain,
    Kind,
    Layout,
    Singles,
    connected,
)
from evobot.robot.geometry import Array
from evobot.settings import Bounds, Flag, NonNegative, Probability, SettingError, Settings

if TYPE_CHECKING:
    from evobot.robot.robot import Robot

_NAMES = {BIAS: "bias", TAU: "tau", PERIOD: "period", PHASE: "phase", GAIN: "amplitude"}
_NAMES |= dict.fromkeys(STEERING, "steering")


class BrainVariation(Settings):
    """How brains vary. Each kind of gene has its bounds, and the σ of its Gaussian mutation."""

    mutation_rate: Probability = 0.3
    crossover_rate: Probability = 0.0
    add_hidden: Probability = 0.0
    oscillator_share: Probability = 0.0
    cpg: Flag = False
    shared_period: Flag = False
    weight_bounds: Bounds = (-3.0, 3.0)
    weight_sigma: NonNegative = 0.7
    bias_bounds: Bounds = (-3.0, 3.0)
    bias_sigma: NonNegative = 0.7
    tau_bounds: Bounds = (0.1, 0.5)
    tau_sigma: NonNegative = 0.1
    period_bounds: Bounds = (0.2, 2.0)
    period_sigma: NonNegative = 0.2
    phase_bounds: Bounds = (-1.0, 1.0)
    phase_sigma: NonNegative = 0.4
    amplitude_bounds: Bounds = (0.0, 1.0)
    amplitude_sigma: NonNegative = 0.2
    steering_bounds: Bounds = (-1.0, 1.0)
    steering_sigma: NonNegative = 0.2

    @property
    def oscillator_kind(self) -> Kind:
        return Kind.CPG if self.cpg else Kind.OSCILLATOR

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.period_bounds[0] <= 0:
            raise SettingError("period_bounds", "a period must be above 0 s; raise the bounds")
        if not 0 <= self.amplitude_bounds[0] <= self.amplitude_bounds[1] <= 1:
            raise SettingError("amplitude_bounds", "an amplitude is 0 to 1; narrow the bounds")
        if self.add_hidden:
            self.refuse_unused("crossover_rate", because="new hidden neurons make brains unalike")
        return self


@dataclass(frozen=True, eq=False)
class GeneRanges:
    """The genotypes of all brains of one shape.

    Attributes:
        low: Each gene's lower bound.
        high: Its upper bound.
        sigma: The size of its mutations.
        gene_of_cell: The gene for each number in the brain. A shared period is one gene.
    """

    low: Array
    high: Array
    sigma: Array
    gene_of_cell: NDArray[np.intp]

    @staticmethod
    @functools.lru_cache(maxsize=256)
    def of_kinds(kinds: tuple[str, ...], settings: BrainVariation) -> "GeneRanges":
        """The ranges for a brain whose numbers are of these kinds, such as "weight"."""
        genes: list[str] = []
        gene_of_cell = []
        for kind in kinds:
            is_shared = kind == "period" and settings.shared_period and kind in genes
            gene_of_cell.append(genes.index(kind) if is_shared else len(genes))
            genes += [] if is_shared else [kind]
        bounds = np.array([getattr(settings, f"{kind}_bounds") for kind in genes]).reshape(-1, 2)
        sigma = np.array([getattr(settings, f"{kind}_sigma") for kind in genes])
        return GeneRanges(bounds[:, 0], bounds[:, 1], sigma, np.array(gene_of_cell, np.intp))

    def __len__(self) -> int:
        return len(self.low)

    @property
    def movable(self) -> NDArray[np.intp]:
        """The genes that a mutation can change. A brain is in single precision."""
        largest = np.maximum(np.abs(self.low), np.abs(self.high))
        step = np.minimum(self.sigma, self.high - self.low)
        return np.flatnonzero(step > largest * np.finfo(np.float32).eps)

    def gathered(self, numbers: Array | Singles) -> Array:
        """The genes of a brain that holds these numbers."""
        values = np.empty(len(self))
        values[self.gene_of_cell] = numbers
        return values

    def point(self, values: Array) -> Array:
        """Where genes lie between their bounds, as a point of the unit cube."""
        span = self.high - self.low
        return ((values - self.low) / np.where(span > 0, span, 1)).clip(0, 1)

    def at(self, point: Array) -> Array:
        """The genes at a point of the unit cube."""
        return (self.low + point * (self.high - self.low)).clip(self.low, self.high)

    def random(self, rng: Generator) -> Array:
        return self.at(rng.random(len(self)))

    def mutated(self, values: Array, rate: float, rng: Generator) -> Array:
        """Genes that are not chosen stay as they are, even outside their bounds."""
        moved = values + self.sigma * rng.standard_normal(len(self))
        return np.where(rng.random(len(self)) < rate, moved.clip(self.low, self.high), values)

    def crossed(self, one: Array, other: Array, rng: Generator) -> list[Array]:
        """Both offspring of a one-point crossover. The first begins as `one` does."""
        is_head = np.arange(len(self)) < rng.integers(1, max(len(self), 2))
        return [np.where(is_head, one, other), np.where(is_head, other, one)]


@dataclass(frozen=True, eq=False)
class Genes(GeneRanges):
    """The genes of modular brains with one layout: the weights by source, then each neuron's own.

    Attributes:
        cells: The places that genes fill, in the weights and parameters laid end to end.
        kinds: What the number in each of those is.
    """

    cells: NDArray[np.intp]
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, layout: Layout, settings: BrainVariation) -> "Genes":
        return _genes(len(layout.inputs), layout.kinds, settings)

    def read(self, brain: Brain) -> Array:
        return self.gathered(_flat(brain)[self.cells])

    def write(self, brain: Brain, values: Array) -> Brain:
        """A brain like this one, with other genes."""
        flat, split = _flat(brain), brain.weights.size
        flat[self.cells] = values[self.gene_of_cell]
        weights = flat[:split].reshape(brain.weights.shape)
        return Brain(brain.layout, weights, flat[split:].reshape(brain.parameters.shape))


def _flat(brain: Brain) -> NDArray[np.float32]:
    return np.concatenate([brain.weights.ravel(), brain.parameters.ravel()])


@functools.lru_cache(maxsize=256)
def _genes(inputs: int, kinds: tuple[Kind, ...], settings: BrainVariation) -> Genes:
    cells = np.flatnonzero(connected(inputs, kinds)).tolist()
    names = ["weight"] * len(cells)
    first_parameter = (inputs + len(kinds)) * len(kinds)
    for neuron, kind in enumerate(kinds):
        cells += [first_parameter + neuron * len(PARAMETERS) + column for column in TUNABLE[kind]]
        names += [_NAMES[column] for column in TUNABLE[kind]]
    ranges = GeneRanges.of_kinds(tuple(names), settings)
    return Genes(**vars(ranges), cells=np.array(cells, np.intp), kinds=tuple(names))


UNITS = {
    "weight_sigma": 0.75,
    "bias_sigma": 0.75,
    "tau_sigma": 0.05,
    "period_sigma": 0.05,
    "phase_sigma": 0.2,
    "amplitude_sigma": 0.1,
    "steering_sigma": 0.1,
}
"""What a change of 1 in each kind of gene amounts to. All alter a gait about as much."""


@dataclass(frozen=True)
class BrainSpace:
    """The `GeneSpace` of a modular robot's brain, in which on-line schemes search.

    Each gene is measured from the middle of its usual range, in units that let one σ suit all.
    Oscillators whose periods are equal in `ancestor` share one gene.
    """

    ancestor: "Robot"
    _genes: Genes

    @classmethod
    def of(cls, ancestor: "Robot") -> Self:
        brain = ancestor.brain
        periods = brain.parameters[[kind.is_rhythmic for kind in brain.layout.kinds], PERIOD]
        return cls._sharing(ancestor, shared_period=len(set(periods.tolist())) == 1)

    @classmethod
    def fitting(cls, relative: "Robot", genes: Singles) -> Self:
        """That of the run that made both, whose periods may have become equal by chance."""
        free = cls._sharing(relative, shared_period=False)
        return free if len(free._genes) == len(genes) else cls._sharing(relative, True)

    @classmethod
    def _sharing(cls, ancestor: "Robot", shared_period: bool) -> Self:
        settings = BrainVariation.checked({"shared_period": shared_period, **UNITS})
        return cls(ancestor, Genes.of(ancestor.brain.layout, settings))

    @property
    def inherited(self) -> Singles:
        return self.genes_of(self.ancestor)

    @property
    def resting(self) -> Singles:
        return self._scaled(np.clip(0, self._genes.low, self._genes.high))

    @property
    def bounds(self) -> tuple[Singles, Singles]:
        """Widened where the ancestor's own values lie outside the usual range."""
        low, high = self._scaled(self._genes.low), self._scaled(self._genes.high)
        return np.minimum(self.inherited, low), np.maximum(self.inherited, high)

    def robot(self, genes: Singles) -> "Robot":
        values = self._middle + self._genes.sigma * genes
        return replace(self.ancestor, brain=self._genes.write(self.ancestor.brain, values))

    def genes_of(self, robot: "Robot") -> Singles:
        return self._scaled(self._genes.read(robot.brain))

    @property
    def _middle(self) -> Array:
        return (self._genes.low + self._genes.high) / 2

    def _scaled(self, values: Array) -> Singles:
        return np.asarray((values - self._middle) / self._genes.sigma, np.float32)
