"""Giving a brain the neurons that a changed body, or a mutation, calls for."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evobot.robot.body import Body
from evobot.robot.brain import (
    PERIOD,
    Address,
    Brain,
    Kind,
    Layout,
    Neuron,
    motor_addresses,
    next_address,
    sensor_addresses,
)
from evobot.robot.building import with_other_inputs
from evobot.robot.genes import BrainVariation, Genes
from evobot.robot.robot import Robot

_DEFAULT_PARAMETERS = np.array([Neuron(Address("", 0)).parameters], np.float32)


def with_body(
    robot: Robot, body: Body, copies: Mapping[str, str], settings: BrainVariation, rng: Generator
) -> Robot:
    """Fit a robot's brain to a new body, in which `copies` gives each copied part's original."""
    old = robot.brain.layout
    if body.index.keys() == robot.body.index.keys():
        return Robot(body, robot.brain)
    copied = [Address(c, a.number) for c in copies for a in old.hidden if a.part == copies[c]]
    hidden = sorted([address for address in old.hidden if address.part in body.index] + copied)
    neurons = sensor_addresses(body), motor_addresses(body), hidden
    return Robot(body, _rewired(robot.brain, neurons, copies, settings, rng))


def with_graft(
    robot: Robot, body: Body, copies: Mapping[str, str], donor: Robot, settings: BrainVariation
) -> Robot:
    """Fit a robot's brain to a body with a donor's limb, whose originals `copies` gives.

    The limb keeps its neurons, its own wiring, and what it heard from the donor's root.
    """
    if donor.body.senses != body.senses:  # They decide how a part's neurons are numbered.
        alike = replace(donor.body, senses=body.senses)
        donor = Robot(alike, with_other_inputs(donor.brain, donor.body, alike))
    grafted = {old: new for new, old in copies.items()}
    kept = {part: part for part in robot.body.index if part in body.index}
    neurons, weights = {}, {}
    roots = {donor.body.root.id: body.root.id}
    for brain, ids, heard in ((robot.brain, kept, kept), (donor.brain, grafted, grafted | roots)):
        for neuron in (neuron for neuron in brain.neurons if neuron.address.part in ids):
            address = _moved(neuron.address, ids)
            neurons[address] = neuron._replace(address=address)
        for (source, target), weight in brain.connections.items():
            if source.part in heard and target.part in ids:
                weights[_moved(source, heard), _moved(target, ids)] = weight
    inputs = sensor_addresses(body)
    weights = {ends: w for ends, w in weights.items() if ends[0] in neurons or ends[0] in inputs}
    periods = [neuron.period for neuron in neurons.values() if neuron.period]
    if settings.shared_period and periods:
        neurons = {address: n._replace(period=periods[0]) for address, n in neurons.items()}
    outputs = [neurons.pop(address) for address in motor_addresses(body)]
    return Robot(body, Brain.of(inputs, outputs, sorted(neurons.values()), weights))


def _moved(address: Address, ids: Mapping[str, str]) -> Address:
    return Address(ids[address.part], address.number)


def with_hidden_neuron(robot: Robot, settings: BrainVariation, rng: Generator) -> Robot:
    body, old = robot.body, robot.brain.layout
    hidden = [*old.hidden, next_address(body, body.root.id, old.hidden)]
    neurons = list(old.inputs), list(old.outputs), hidden
    return Robot(body, _rewired(robot.brain, neurons, {}, settings, rng))


def with_oscillators(robot: Robot, share: float, rng: Generator) -> Robot:
    """With a share of its sigmoid motor neurons, rounded up, turned into oscillators at rest."""
    brain, motors = robot.brain, len(robot.motors)
    neurons = brain.neurons
    sigmoids = [n for n in range(motors) if neurons[n].kind == Kind.SIGMOID]
    chosen = rng.permutation(sigmoids)[: math.ceil(round(share * len(sigmoids), 9))]
    if not len(chosen):
        return robot
    for number in chosen:
        neurons[number] = Neuron(neurons[number].address, Kind.OSCILLATOR)
    heard = {neuron.address for neuron in neurons if neuron.kind != Kind.OSCILLATOR}
    weights = {ends: weight for ends, weight in brain.connections.items() if ends[1] in heard}
    outputs, hidden = neurons[:motors], neurons[motors:]
    return Robot(robot.body, Brain.of(brain.layout.inputs, outputs, hidden, weights))


def _rewired(
    old: Brain,
    neurons: tuple[list[Address], list[Address], list[Address]],
    copies: Mapping[str, str],
    settings: BrainVariation,
    rng: Generator,
) -> Brain:
    """A brain with these inputs, outputs and hidden neurons, which keeps what it can of the old.

    A new neuron gets random parameters and incoming weights, but at first no say in the old ones.
    """
    inputs, outputs, hidden = neurons
    sources = inputs + outputs + hidden
    originals = [Address(copies.get(part, part), number) for part, number in sources]
    old_rows = np.array([old.layout.row.get(address, -1) for address in originals], np.intp)
    old_columns = old_rows[len(inputs) :] - len(old.layout.inputs)
    kinds = _kinds(outputs + hidden, old_columns.tolist(), old.layout, settings, rng)
    layout = Layout(tuple(inputs), tuple(outputs), tuple(hidden), kinds)
    brain = _random_brain(layout, settings, rng)

    rows, columns = np.flatnonzero(old_rows >= 0), np.flatnonzero(old_columns >= 0)
    brain.parameters[columns] = old.parameters[old_columns[columns]]
    brain.weights[:, columns] = 0
    brain.weights[rows[:, None], columns] = old.weights[old_rows[rows, None], old_columns[columns]]
    _separate_copies(brain, copies)
    periods = old.parameters[[kind.is_rhythmic for kind in old.layout.kinds], PERIOD]
    if settings.shared_period and len(periods):
        brain.parameters[[kind.is_rhythmic for kind in kinds], PERIOD] = periods[0]
    return brain


def _kinds(
    targets: list[Address],
    old_columns: list[int],
    old: Layout,
    settings: BrainVariation,
    rng: Generator,
) -> tuple[Kind, ...]:
    """The new neurons of one part are all of one kind."""
    new = {target.part for target, column in zip(targets, old_columns, strict=True) if column < 0}
    share, oscillator = settings.oscillator_share, settings.oscillator_kind
    kinds = {part: oscillator if rng.random() < share else Kind.SIGMOID for part in sorted(new)}
    return tuple(
        old.kinds[column] if column >= 0 else kinds[part]
        for (part, _), column in zip(targets, old_columns, strict=True)
    )


def _random_brain(layout: Layout, settings: BrainVariation, rng: Generator) -> Brain:
    weights = np.zeros((len(layout.sources), len(layout.targets)), np.float32)
    genes = Genes.of(layout, settings)
    blank = Brain(layout, weights, _DEFAULT_PARAMETERS.repeat(len(layout.kinds), axis=0))
    return genes.write(blank, genes.random(rng))


def _separate_copies(brain: Brain, copies: Mapping[str, str]) -> None:
    """A copied limb is wired within itself as its original is, but not to that original."""
    if not copies:
        return
    layout = brain.layout
    for one, other in ((copies.keys(), copies.values()), (copies.values(), copies.keys())):
        rows = [row for row, source in enumerate(layout.sources) if source.part in one]
        columns = [column for column, target in enumerate(layout.targets) if target.part in other]
        brain.weights[np.ix_(rows, columns)] = 0
