"""Running a brain, as compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled
from evobot.robot.brain import BIAS, GAIN, PARAMETERS, PERIOD, PHASE, TAU, Brain, Kind, Singles

_LINEAR, _CTRNN, _OSCILLATOR = Kind.LINEAR.value, Kind.CTRNN.value, Kind.OSCILLATOR.value
_LINEAR_LIMIT = 1e6
"""Linear neurons in a loop can grow without bound."""


class Network(NamedTuple):
    """Brains of one layout, and their state, as one network with no links between them.

    The caller writes `inputs`, and reads the first of `values`: each brain's outputs in turn.
    """

    kinds: NDArray[np.int64]
    weights: Singles
    parameters: Singles
    inputs: Singles
    values: Singles
    sums: Singles
    potentials: Singles

    @classmethod
    def of(cls, brain: Brain, copies: int = 1) -> "Network":
        inputs, count = copies * len(brain.layout.inputs), copies * len(brain.layout.kinds)
        network = cls(
            np.zeros(count, np.int64),
            np.zeros((inputs + count, count), np.float32),
            np.zeros((count, len(PARAMETERS)), np.float32),
            np.zeros(inputs, np.float32),
            *(np.zeros(count, np.float32) for _ in range(3)),
        )
        for copy in range(copies):
            network.install(brain, copy)
        return network

    def install(self, brain: Brain, copy: int) -> None:
        """Change one brain's weights and parameters, leaving its neurons' state as it is."""
        layout = brain.layout
        all_outputs = len(self.kinds) // max(len(layout.kinds), 1) * len(layout.outputs)
        hidden = all_outputs + _share(copy, len(layout.hidden))
        targets = np.concatenate([_share(copy, len(layout.outputs)), hidden])
        sources = np.concatenate([_share(copy, len(layout.inputs)), len(self.inputs) + targets])
        self.kinds[targets] = layout.kinds
        self.weights[sources[:, np.newaxis], targets] = brain.weights
        self.parameters[targets] = brain.parameters


def _share(copy: int, count: int) -> NDArray[np.int64]:
    return np.arange(copy * count, (copy + 1) * count)


@compiled
def update(network: Network, time: float, interval: float) -> None:
    """Change all neurons together, from the present inputs and their own previous values."""
    for target in range(len(network.kinds)):
        network.sums[target] = _weighted_sum(network, target)
    for target in range(len(network.kinds)):
        network.values[target] = _activation(network, target, time, interval)


@compiled
def _weighted_sum(network: Network, target: int) -> np.float32:
    total = np.float32(0)
    inputs = len(network.inputs)
    for source in range(inputs):
        total += network.weights[source, target] * network.inputs[source]
    for source in range(len(network.values)):
        total += network.weights[inputs + source, target] * network.values[source]
    return total


@compiled
def _activation(network: Network, target: int, time: float, interval: float) -> float:
    kind, own = network.kinds[target], network.parameters[target]
    if kind == _OSCILLATOR:
        # A period of zero gives NaN, which spreads and stills the motors, as it does in RoboGen.
        cycles: float = time / own[PERIOD] - own[PHASE]
        return float(0.5 + 0.5 * own[GAIN] * math.sin(2 * math.pi * cycles))
    total = network.sums[target]
    if kind == _CTRNN:
        network.potentials[target] = _relaxed(network.potentials[target], total, own[TAU], interval)
        total = network.potentials[target]
    drive = float(own[GAIN] * (total - own[BIAS]))
    if kind == _LINEAR:
        return math.copysign(_LINEAR_LIMIT, drive) if abs(drive) > _LINEAR_LIMIT else drive
    return 1 / (1 + math.exp(-drive))


@compiled
def _relaxed(potential: float, total: float, tau: float, interval: float) -> float:
    """The exact solution of tau·dy/dt = total − y, over one interval."""
    remaining = math.exp(-interval / tau) if tau > 0 else 0.0
    return total + (potential - total) * remaining
