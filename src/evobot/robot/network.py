"""Running a brain, as compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.compiled import compiled, inlined
from evobot.elementary import exponential, sine_of_turns
from evobot.robot.brain import (
    BIAS,
    GAIN,
    PARAMETERS,
    PERIOD,
    PHASE,
    TAU,
    TO_AMPLITUDE,
    TO_FREQUENCY,
    TO_OFFSET,
    Brain,
    Kind,
    Singles,
)

COUPLING = 5.0
"""How hard a CPG's neighbours pull its beat towards theirs, in 1/s."""
RESPONSE_TIME = 0.2
"""The seconds in which a CPG's drive follows its inputs, so that no motor is jerked."""

_LINEAR, _CTRNN, _OSCILLATOR = Kind.LINEAR.value, Kind.CTRNN.value, Kind.OSCILLATOR.value
_CPG = Kind.CPG.value
_COLUMNS = len(PARAMETERS)
_LINEAR_LIMIT = 1e6
"""Linear neurons in a loop can grow without bound."""


class Network(NamedTuple):
    """A brain and its state. The caller writes `inputs`, and reads the first of `values`.

    `weights` and `parameters` are the brain's, row by row, and `couplings` are from `robot.cpg`.
    A CPG keeps its drive in `potentials`, and its beat, in cycles, in `beats`.
    """

    kinds: NDArray[np.int64]
    weights: Singles
    parameters: Singles
    couplings: Singles
    inputs: Singles
    values: Singles
    sums: Singles
    potentials: Singles
    beats: Singles

    @classmethod
    def of(cls, brain: Brain, couplings: Singles | None = None) -> "Network":
        """A network at rest. Without `couplings`, each CPG keeps its own beat."""
        layout = brain.layout
        return cls(
            np.array(layout.kinds, np.int64),
            brain.weights.flatten(),
            brain.parameters.flatten(),
            np.zeros(0, np.float32) if couplings is None else couplings,
            np.zeros(len(layout.inputs), np.float32),
            *np.zeros((4, len(layout.kinds)), np.float32),
        )


@compiled
def update(network: Network, time: float, interval: float) -> None:
    """`update_neurons`, for calling from Python."""
    update_neurons(network, time, interval)


@inlined
def update_neurons(network: Network, time: float, interval: float) -> None:
    """Change all neurons together, from the present inputs and their own previous values."""
    has_cpg = False
    for target in range(len(network.kinds)):
        has_cpg |= network.kinds[target] == _CPG
        if network.kinds[target] != _OSCILLATOR:
            network.sums[target] = _weighted_sum(network, target)
    for target in range(len(network.kinds)):
        network.values[target] = _activation(network, target, time, interval)
    if has_cpg:
        _advance_beats(network, interval)


@inlined
def _weighted_sum(network: Network, target: int) -> np.float32:
    total, inputs, count = np.float32(0), len(network.inputs), len(network.values)
    for source in range(inputs):
        total += network.weights[source * count + target] * network.inputs[source]
    for source in range(count):
        total += network.weights[(inputs + source) * count + target] * network.values[source]
    return total


@inlined
def _activation(network: Network, target: int, time: float, interval: float) -> float:
    kind, parameters, row = network.kinds[target], network.parameters, target * _COLUMNS
    if kind == _OSCILLATOR:
        # A period of zero gives NaN, which spreads and stills the motors, as it does in RoboGen.
        cycles: float = time / parameters[row + PERIOD] - parameters[row + PHASE]
        return float(0.5 + 0.5 * parameters[row + GAIN] * sine_of_turns(cycles))
    if kind == _CPG:
        return _steered_wave(network, target, interval)
    total = network.sums[target]
    if kind == _CTRNN:
        tau = parameters[row + TAU]
        network.potentials[target] = _relaxed(network.potentials[target], total, tau, interval)
        total = network.potentials[target]
    drive = float(parameters[row + GAIN] * (total - parameters[row + BIAS]))
    if kind == _LINEAR:
        return math.copysign(_LINEAR_LIMIT, drive) if abs(drive) > _LINEAR_LIMIT else drive
    return 1 / (1 + exponential(-drive))


@inlined
def _steered_wave(network: Network, cpg: int, interval: float) -> float:
    parameters, row = network.parameters, cpg * _COLUMNS
    squashed = 2 / (1 + exponential(0.0 - network.sums[cpg])) - 1
    drive = _relaxed(network.potentials[cpg], squashed, RESPONSE_TIME, interval)
    network.potentials[cpg] = drive
    amplitude = parameters[row + GAIN] + parameters[row + TO_AMPLITUDE] * drive
    wave = sine_of_turns(network.beats[cpg] - parameters[row + PHASE] + 0.0)
    return float(0.5 + 0.5 * (parameters[row + TO_OFFSET] * drive + amplitude * wave))


@inlined
def _advance_beats(network: Network, interval: float) -> None:
    """All together, by way of `sums`. The pull is exact for a close pair, and always stable."""
    share = (1 - exponential(-2 * COUPLING * interval)) / 2
    for cpg in range(len(network.kinds)):
        if network.kinds[cpg] == _CPG:
            parameters, row = network.parameters, cpg * _COLUMNS
            haste = 1.0 + parameters[row + TO_FREQUENCY] * network.potentials[cpg]
            cycles = interval * haste / parameters[row + PERIOD] + share * _pull(network, cpg)
            beat = network.beats[cpg] + cycles
            network.sums[cpg] = beat - np.floor(beat)
    for cpg in range(len(network.kinds)):
        if network.kinds[cpg] == _CPG:
            network.beats[cpg] = network.sums[cpg]


@inlined
def _pull(network: Network, cpg: int) -> float:
    """About how many cycles its neighbours are ahead of it, on average."""
    total, count = 0.0, len(network.kinds)
    for other in range(count if len(network.couplings) else 0):
        share = network.couplings[cpg * count + other]
        if share != 0:
            total += share * sine_of_turns(network.beats[other] - network.beats[cpg] + 0.0)
    return total / (2 * math.pi)


@inlined
def _relaxed(potential: float, total: float, tau: float, interval: float) -> float:
    """The exact solution of tau·dy/dt = total − y, over one interval."""
    remaining = exponential(-interval / tau) if tau > 0 else 0.0
    return total + (potential - total) * remaining
