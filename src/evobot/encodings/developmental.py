"""The CPPN encoding: a pattern over space, which grows a body and paints a brain onto it."""

import functools
from typing import Any

import numpy as np
from numpy.random import Generator

from evobot.encodings.body_operators import free_parameters
from evobot.encodings.cppn import Cppn, CppnOperators
from evobot.encodings.direct import REGROWTHS, bare_core
from evobot.encodings.encoding import ConfiguredEncoding, Origin
from evobot.encodings.settings import BOUNDS, CPPN, BodyVariation, EncodingSettings
from evobot.robot.assembly import assemble
from evobot.robot.body import Body, Part, PartError
from evobot.robot.brain import (
    BIAS,
    GAIN,
    PARAMETERS,
    PERIOD,
    PHASE,
    STEERING,
    TAU,
    TO_AMPLITUDE,
    TO_FREQUENCY,
    TO_OFFSET,
    Brain,
    Kind,
    Neuron,
    motor_addresses,
    sensor_addresses,
)
from evobot.robot.catalogue import PartType, part_type
from evobot.robot.genes import BrainVariation, Genes
from evobot.robot.geometry import Array
from evobot.robot.overlap import overlapping_parts
from evobot.robot.robot import Robot

_UNITS_PER_METRE = 10
_UNITS_PER_NEURON = 0.1

# Which of the CPPN's outputs says what.
_IS_CONNECTED, _WEIGHT = 0, 1
_OUTPUT_OF_PARAMETER = {BIAS: 2, TAU: 3, PERIOD: 2, PHASE: 3, GAIN: 4}
_OUTPUT_OF_PARAMETER |= {TO_AMPLITUDE: 2, TO_OFFSET: 3, TO_FREQUENCY: 4}
_BRAIN_OUTPUTS = 5
_IS_OSCILLATOR, _IS_FILLED, _IS_TURNED, _SIZE, _BEND, _FIRST_TYPE = range(5, 11)

_DEPTHS_PER_UNIT = 4


def coordinates(robot: Robot) -> Array:
    """A row for each of the brain's `sources`: its part's x and y, and its number on that part."""
    origins = {placed.part.id: placed.frame.position for placed in assemble(robot.body)}
    rows = [(*origins[part][:2], number) for part, number in robot.brain.layout.sources]
    scale: Array = np.array([_UNITS_PER_METRE, _UNITS_PER_METRE, _UNITS_PER_NEURON])
    return np.array(rows, np.float64) * scale


class Substrate:
    """One robot's neurons, as a query for each weight and parameter that evolves."""

    def __init__(self, robot: Robot, settings: BrainVariation) -> None:
        brain = robot.brain
        self._robot = robot
        self._genes = Genes.of(brain.layout, settings)
        cells = self._genes.cells
        self._is_weight = cells < brain.weights.size
        source, target = np.unravel_index(cells[self._is_weight], brain.weights.shape)
        neuron, column = np.divmod(cells[~self._is_weight] - brain.weights.size, len(PARAMETERS))

        sources = coordinates(robot)
        targets = sources[len(brain.layout.inputs) :]
        of_weights = np.hstack([sources[source], targets[target]])
        # A CPG's steering shares outputs with its rhythm, so it is asked for at another place.
        is_steering = np.isin(column, STEERING)
        of_parameters = np.hstack([targets[neuron], np.outer(is_steering, np.ones(3))])
        self._queries = np.vstack([np.vstack([of_weights, of_parameters]).T, np.ones(len(cells))])
        outputs = [_WEIGHT] * len(source) + [_OUTPUT_OF_PARAMETER[c] for c in column]
        self._answer_to_query = np.array(outputs), np.arange(len(cells))

    def paint(self, cppn: Cppn) -> Robot:
        """The robot, with this CPPN's brain. A shared period is the mean of the oscillators'."""
        genes, outputs = self._genes, cppn.query(self._queries)
        totals = np.bincount(genes.gene_of_cell, outputs[self._answer_to_query])
        values = genes.low + (genes.high - genes.low) * totals / np.bincount(genes.gene_of_cell)
        unconnected = self._is_weight & (outputs[_IS_CONNECTED] < 0.5)
        values[genes.gene_of_cell[unconnected]] = 0
        return Robot(self._robot.body, genes.write(self._robot.brain, values))


def grown_body(cppn: Cppn, settings: BodyVariation, origin: Origin) -> Body:
    """Grow outwards from a core, asking the CPPN at each free slot what it is to carry.

    A part that would not fit the board, or would run through another, is left out.
    """
    body = _core(origin)
    hosts, depth = [body.root], 0
    while slots := [(host, slot) for host in hosts for slot in body.free_slots(host)]:
        answers = cppn.query(np.array([_slot_query(body, *slot, depth) for slot in slots]).T).T
        wanted = [
            _part(f"part{len(body.parts)}-{number}", *slots[number], answer, settings, body.planar)
            for number, answer in enumerate(answers)
            if answer[_IS_FILLED] > 0.5
        ]
        before, depth = body, depth + 1
        body = _with_those_that_fit(body, wanted, settings.max_parts, origin)
        hosts = [part for part in body.parts if part.id not in before.index]
    return body


@functools.lru_cache(maxsize=16)
def _core(origin: Origin) -> Body:
    return bare_core(origin).body


def _slot_query(body: Body, host: Part, slot: int, depth: int) -> list[float]:
    """Where a slot is, how far from the middle and along the limb, and whether it is on a joint."""
    own = host.geometry.slots[slot + host.type.first_child_slot]
    x, y, z = _UNITS_PER_METRE * assemble(body)[body.index[host.id]].frame.point(own.position)
    return [x, y, z, abs(y), depth / _DEPTHS_PER_UNIT, 1 if host.geometry.joints else -1, 1]


def _part(
    name: str, host: Part, slot: int, answer: Array, settings: BodyVariation, planar: bool
) -> Part:
    kind = _part_types(settings.parts)[answer[_FIRST_TYPE:].argmax()]
    shares = answer[_SIZE], answer[_BEND], 0
    ranges = zip(free_parameters(kind, planar), shares, strict=False)
    values = tuple(float(p.low + share * (p.high - p.low)) for p, share in ranges)
    return Part(name, kind, host.id, slot, int(answer[_IS_TURNED] > 0.5), values)


@functools.cache
def _part_types(names: tuple[str, ...]) -> list[PartType]:
    return [part_type(name) for name in dict.fromkeys(names)]


def _with_those_that_fit(body: Body, parts: list[Part], most: int, origin: Origin) -> Body:
    """Add each part in turn if it fits. Usually all do, which takes only one check to find."""
    if not parts or len(body.parts) >= most:
        return body
    if len(body.parts) + len(parts) <= most:
        try:
            larger = body.changed(parts)
        except PartError:  # The limbs have reached the limit of depth.
            return body
        if not origin.board.excess(larger, 0) and not overlapping_parts(larger):
            return larger
    for part in parts if len(parts) > 1 else ():
        body = _with_those_that_fit(body, [part], most, origin)
    return body


def with_neurons(body: Body, cppn: Cppn, settings: BrainVariation) -> Robot:
    """A body with a neuron for each motor, of the kind that the CPPN gives, yet to be painted."""
    resting = Robot.at_rest(body)
    if not resting.motors:
        return resting
    places = coordinates(resting)[-len(resting.motors) :]
    queries = np.vstack([places.T, np.zeros((3, len(places))), np.ones(len(places))])
    share = settings.oscillator_share
    oscillates = (cppn.query(queries)[_IS_OSCILLATOR] < share) | (share == 1)
    kinds = (settings.oscillator_kind if one else Kind.SIGMOID for one in oscillates)
    outputs = list(map(Neuron, motor_addresses(body), kinds))
    return Robot(body, Brain.of(sensor_addresses(body), outputs, [], {}))


class CppnEncoding(ConfiguredEncoding[Cppn]):
    """Paints the neurons of the ancestor, or in full mode those of a body that it grows.

    Attributes:
        outputs: How many outputs its CPPNs have.
    """

    uses = BOUNDS | CPPN | {"body.parts", "body.max_parts"}

    def __init__(self, settings: EncodingSettings, origin: Origin) -> None:
        super().__init__(settings, origin)
        self._substrate, self.outputs = None, _FIRST_TYPE + len(_part_types(settings.body.parts))
        if isinstance(origin.ancestor, Robot):
            self._substrate = Substrate(origin.ancestor, settings.brain)
            self.outputs = _BRAIN_OUTPUTS

    def random(self, rng: Generator) -> Cppn:
        return self.minimal(CppnOperators(self.settings.cppn, [], rng))

    def minimal(self, operators: CppnOperators) -> Cppn:
        """One with no hidden node. If it grows no motor, it is drawn again, a few times."""
        for _ in range(REGROWTHS):
            cppn = operators.minimal(self.outputs)
            if self._substrate or motor_addresses(self._grown(cppn)):
                break
        return cppn

    def mutate_named(self, genotype: Cppn, rng: Generator) -> tuple[Cppn, tuple[str, ...]]:
        return CppnOperators(self.settings.cppn, [genotype], rng).mutated(genotype)

    def crossover(self, one: Cppn, other: Cppn, rng: Generator) -> list[Cppn]:
        return [CppnOperators(self.settings.cppn, [], rng).crossed(one, other)]

    def develop(self, genotype: Cppn) -> Robot:
        if self._substrate:
            return self._substrate.paint(genotype)
        brain = self.settings.brain
        robot = with_neurons(self._grown(genotype), genotype, brain)
        return Substrate(robot, brain).paint(genotype) if robot.motors else robot

    def _grown(self, cppn: Cppn) -> Body:
        return grown_body(cppn, self.settings.body, self.origin)

    def to_data(self, genotype: Cppn) -> Any:
        return genotype.to_lists()

    def from_data(self, data: Any) -> Cppn:
        return Cppn.from_lists(data, self.outputs)
