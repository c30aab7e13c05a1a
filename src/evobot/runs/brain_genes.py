"""A modular robot's brain as on-line schemes want it: genes that are all on one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evobot.arena.perceptron import GENE_LIMIT
from evobot.offline.genes import Genes
from evobot.offline.settings import BrainVariation
from evobot.online.world import Floats
from evobot.robot.brain import PERIOD, Kind
from evobot.robot.geometry import Array
from evobot.robot.robot import Robot


@dataclass(frozen=True)
class BrainGenes:
    """The usual range of each weight or parameter spans ±4, as a perceptron's weights do.

    So one σ suits them all. Oscillators whose periods are equal in `ancestor` share one gene.
    """

    ancestor: Robot
    _genes: Genes

    @classmethod
    def of(cls, ancestor: Robot) -> Self:
        brain = ancestor.brain
        periods = brain.parameters[np.equal(brain.layout.kinds, Kind.OSCILLATOR), PERIOD]
        return cls._sharing(ancestor, shared_period=len(set(periods.tolist())) == 1)

    @classmethod
    def fitting(cls, relative: Robot, genes: Floats) -> Self:
        """Those of the run that made both, whose periods may have become equal by chance."""
        free = cls._sharing(relative, shared_period=False)
        return free if len(free._genes) == len(genes) else cls._sharing(relative, True)

    @classmethod
    def _sharing(cls, ancestor: Robot, shared_period: bool) -> Self:
        settings = BrainVariation(shared_period=shared_period)
        return cls(ancestor, Genes.of(ancestor.brain.layout, settings))

    @property
    def inherited(self) -> Floats:
        return self._scaled(self._genes.read(self.ancestor.brain))

    @property
    def resting(self) -> Floats:
        return self._scaled(np.clip(0, self._genes.low, self._genes.high))

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """Widened where the ancestor's own values lie outside the usual range."""
        return np.minimum(self.inherited, -GENE_LIMIT), np.maximum(self.inherited, GENE_LIMIT)

    def robot(self, genes: Floats) -> Robot:
        low, high = self._genes.low, self._genes.high
        values = low + (high - low) * (genes.astype(float) / GENE_LIMIT + 1) / 2
        return Robot(self.ancestor.body, self._genes.write(self.ancestor.brain, values))

    def _scaled(self, values: Array) -> Floats:
        share = (values - self._genes.low) / (self._genes.high - self._genes.low)
        return np.asarray((2 * share - 1) * GENE_LIMIT, np.float32)
