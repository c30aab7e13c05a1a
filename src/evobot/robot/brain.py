"""A brain: a fully recurrent network, with inputs for sensors and outputs for motors."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evobot.errors import EvobotError, quoted, suggestion, warn
from evobot.robot.body import Body
from evobot.robot.senses import inputs_of

MAX_NEURONS = 2000
MAX_VALUE = 1e30

Singles = NDArray[np.float32]


class Kind(IntEnum):
    """What a neuron computes. The numbers are those of RoboGen's firmware, which has no CPG."""

    LINEAR = 0
    SIGMOID = 1
    CTRNN = 2
    OSCILLATOR = 3
    CPG = 4

    @property
    def is_rhythmic(self) -> bool:
        """Whether it has a period, a phase and an amplitude."""
        return self in (Kind.OSCILLATOR, Kind.CPG)

    def hears(self, source: "Kind | None") -> bool:
        """Whether it has a weight from a neuron of that kind; None stands for an input.

        CPGs affect each other only through their coupling.
        """
        return self is not Kind.OSCILLATOR and not (self is Kind.CPG and source is Kind.CPG)


PARAMETERS = ("bias", "gain", "tau", "period", "phase", "to_amplitude", "to_offset", "to_frequency")
BIAS, GAIN, TAU, PERIOD, PHASE, TO_AMPLITUDE, TO_OFFSET, TO_FREQUENCY = range(len(PARAMETERS))
"""The columns of `Brain.parameters`. The gain of an oscillator or a CPG is its amplitude."""

STEERING = (TO_AMPLITUDE, TO_OFFSET, TO_FREQUENCY)
"""How much a CPG's drive changes each of those three."""

TUNABLE = {
    Kind.LINEAR: (BIAS,),
    Kind.SIGMOID: (BIAS,),
    Kind.CTRNN: (BIAS, TAU),
    Kind.OSCILLATOR: (PERIOD, PHASE, GAIN),
    Kind.CPG: (PERIOD, PHASE, GAIN, *STEERING),
}
"""The parameters that evolve, in the order of the genome and of RoboGen's text files."""


class Address(NamedTuple):
    """A neuron's part, and its number there: sensors and motors first, then hidden neurons."""

    part: str
    number: int

    def __str__(self) -> str:
        return f"{self.part}-{self.number}"


class Neuron(NamedTuple):
    """An output or hidden neuron, as files describe one."""

    address: Address
    kind: Kind = Kind.SIGMOID
    bias: float = 0.0
    gain: float = 1.0
    tau: float = 0.0
    period: float = 0.0
    phase: float = 0.0
    to_amplitude: float = 0.0
    to_offset: float = 0.0
    to_frequency: float = 0.0

    @property
    def parameters(self) -> tuple[float, ...]:
        return self[2:]


@functools.lru_cache(maxsize=256)
def connected(inputs: int, kinds: tuple[Kind, ...]) -> NDArray[np.bool_]:
    """Which of `Brain.weights` have an effect. All others are zero."""
    rows = {source: [kind.hears(source) for kind in kinds] for source in (None, *Kind)}
    sources = [None] * inputs + [*kinds]
    return np.array([rows[source] for source in sources], bool).reshape(len(sources), len(kinds))


@dataclass(frozen=True)
class Layout:
    """Which neurons a brain has. `kinds` covers the outputs, then the hidden neurons."""

    inputs: tuple[Address, ...]
    outputs: tuple[Address, ...]
    hidden: tuple[Address, ...]
    kinds: tuple[Kind, ...]

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Callable[..., "Layout"], tuple[object, ...]]:
        return _restored_layout, self._plain

    @functools.cached_property
    def _plain(self) -> tuple[object, ...]:
        """Named tuples and enumerations are many times slower to pickle than plain ones."""
        layers = (tuple(map(tuple, layer)) for layer in (self.inputs, self.outputs, self.hidden))
        return tuple(layers), bytes(self.kinds)

    @functools.cached_property
    def _hash(self) -> int:
        return hash((self.inputs, self.outputs, self.hidden, self.kinds))

    @property
    def targets(self) -> tuple[Address, ...]:
        return self.outputs + self.hidden

    @property
    def sources(self) -> tuple[Address, ...]:
        return self.inputs + self.targets

    @functools.cached_property
    def row(self) -> dict[Address, int]:
        """Each neuron's row of `Brain.weights`."""
        return {address: row for row, address in enumerate(self.sources)}

    def connection(self, source: Address, target: Address) -> tuple[int, int]:
        """Where a connection is in `Brain.weights`."""
        for address in (source, target):
            if address not in self.row:
                hint = suggestion(str(address), map(str, self.sources))
                raise EvobotError(f"there is no neuron {quoted(str(address))}; {hint}")
        if self.row[target] < len(self.inputs):
            raise EvobotError(f"neuron {target} is an input; name an output or a hidden neuron")
        return self.row[source], self.row[target] - len(self.inputs)


@functools.lru_cache(maxsize=1024)
def _restored_layout(layers: tuple[tuple[tuple[str, int], ...], ...], kinds: bytes) -> Layout:
    inputs, outputs, hidden = (tuple(map(Address._make, layer)) for layer in layers)
    return Layout(inputs, outputs, hidden, tuple(map(Kind, kinds)))


@dataclass(frozen=True, eq=False)
class Brain:
    """Neurons and their values, in single precision as on the robot.

    Attributes:
        layout: The neurons.
        weights: From each of `layout.sources` (rows) to each of `layout.targets` (columns).
        parameters: A row of `PARAMETERS` for each target.
    """

    layout: Layout
    weights: Singles
    parameters: Singles

    @classmethod
    def of(
        cls,
        inputs: Iterable[Address],
        outputs: list[Neuron],
        hidden: list[Neuron],
        weights: Mapping[tuple[Address, Address], float],
    ) -> "Brain":
        """Build from a file's description. Weights not given, or without effect, are zero."""
        neurons = outputs + hidden
        layout = Layout(
            tuple(inputs),
            tuple(neuron.address for neuron in outputs),
            tuple(neuron.address for neuron in hidden),
            tuple(neuron.kind for neuron in neurons),
        )
        if len(layout.sources) > MAX_NEURONS:
            count = len(layout.sources)
            raise EvobotError(f"the brain has {count} neurons; the limit is {MAX_NEURONS}")
        matrix = np.zeros((len(layout.sources), len(neurons)), np.float32)
        for (source, target), weight in weights.items():
            check_value(weight, f"the weight from {source} to {target}")
            matrix[layout.connection(source, target)] = weight
        matrix[~connected(len(layout.inputs), layout.kinds)] = 0
        rows = [_parameter_row(neuron) for neuron in neurons]
        return cls(layout, matrix, np.array(rows, np.float32).reshape(-1, len(PARAMETERS)))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Brain)
            and self.layout == other.layout
            and np.array_equal(self.weights, other.weights)
            and np.array_equal(self.parameters, other.parameters)
        )

    def __hash__(self) -> int:
        return hash((self.layout, (self.parameters + 0).tobytes()))  # Adding 0 makes −0 into 0.

    def __reduce__(self) -> tuple[Callable[..., "Brain"], tuple[object, ...]]:
        return _restored_brain, (self.layout, self.weights.tobytes(), self.parameters.tobytes())

    @property
    def neurons(self) -> list[Neuron]:
        """The outputs, then the hidden neurons."""
        rows = zip(self.layout.targets, self.layout.kinds, decimals(self.parameters), strict=True)
        return [Neuron(address, kind, *values) for address, kind, values in rows]

    @property
    def connections(self) -> dict[tuple[Address, Address], float]:
        """Every weight that has an effect, by source and target."""
        sources, targets, weights = self.layout.sources, self.layout.targets, decimals(self.weights)
        cells = np.argwhere(connected(len(self.layout.inputs), self.layout.kinds)).tolist()
        return {(sources[row], targets[column]): weights[row][column] for row, column in cells}


def _restored_brain(layout: Layout, weights: bytes, parameters: bytes) -> Brain:
    targets = len(layout.kinds)
    return Brain(
        layout,
        np.ndarray((len(layout.inputs) + targets, targets), np.float32, bytearray(weights)),
        np.ndarray((targets, len(PARAMETERS)), np.float32, bytearray(parameters)),
    )


def decimals(matrix: Singles) -> list[list[float]]:
    """The shortest decimals that read back as the same single-precision values."""
    rows: list[list[float]] = matrix.astype(str).astype(float).tolist()
    return rows


def check_value(value: float, meaning: str) -> None:
    if not abs(value) <= MAX_VALUE:
        raise EvobotError(f"{meaning} is {value}; use a finite number within ±{MAX_VALUE:g}")


def warn_of_ignored(
    neurons: list[Neuron], weights: Mapping[tuple[Address, Address], float], place: str
) -> None:
    """Point out the first weight and the first parameter in a file that `Brain.of` would drop."""
    kinds = {neuron.address: neuron.kind for neuron in neurons}
    given_ends = (ends for ends, weight in weights.items() if weight and ends[1] in kinds)
    if lost := [ends for ends in given_ends if not kinds[ends[1]].hears(kinds.get(ends[0]))]:
        others = f" (and {len(lost) - 1} more)" if lost[1:] else ""
        weight = "the weight from {} to {}".format(*lost[0])
        is_cpg = kinds[lost[0][1]] is Kind.CPG
        reason = "a CPG takes no input from a CPG" if is_cpg else "an oscillator takes no input"
        warn(f"{place}: {reason}, so {weight}{others} has no effect")
    for neuron in neurons:
        for name, given, used in zip(PARAMETERS, neuron[2:], _parameter_row(neuron), strict=True):
            if given != used:
                kind = f"neuron {neuron.address} is of kind {neuron.kind.name.lower()}"
                warn(f"{place}: {kind}, so its {name} has no effect")
                return


def _parameter_row(neuron: Neuron) -> list[float]:
    """Its parameters, with those that its kind does not have at their defaults."""
    row = list(Neuron(neuron.address).parameters)
    for column in (GAIN, *TUNABLE[neuron.kind]):
        row[column] = neuron.parameters[column]
        check_value(row[column], f"the {PARAMETERS[column]} of neuron {neuron.address}")
    return row


def sensor_addresses(body: Body) -> list[Address]:
    """By part id, as RoboGen orders them."""
    return sorted(Address(p.id, n) for p in body.parts for n in inputs_of(body, p))


def motor_addresses(body: Body) -> list[Address]:
    return sorted(Address(p.id, n) for p in body.parts for n in range(len(p.type.motors)))


def next_address(body: Body, part_id: str, hidden: Iterable[Address]) -> Address:
    """The address for a part's next hidden neuron."""
    part = body[part_id]
    taken = [address.number + 1 for address in hidden if address.part == part_id]
    return Address(part_id, max([len(inputs_of(body, part)) + len(part.type.motors), *taken]))
