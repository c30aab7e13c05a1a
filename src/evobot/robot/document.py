"""evobot's own robot file: JSON that holds every robot exactly. See docs/robots.md."""

from typing import Any, Literal

import numpy as np
import pydantic_core
from pydantic import StrictInt, StrictStr

from evobot.errors import EvobotError
from evobot.robot.body import Body, Part
from evobot.robot.brain import (
    GAIN,
    PARAMETERS,
    TUNABLE,
    Address,
    Brain,
    Kind,
    Neuron,
    Singles,
    warn_of_ignored,
)
from evobot.robot.catalogue import part_type
from evobot.robot.robot import Robot, extensions_of
from evobot.robot.senses import with_added_senses
from evobot.settings import Flag, Settings, Whole

FORMAT = "evobot-robot"
VERSION = 2
"""The newest. A robot with no CPG and no added sense is written as version 1."""

_NAMES = {kind: kind.name.lower() for kind in Kind}


class _Part(Settings):
    id: StrictStr
    type: StrictStr
    parent: StrictStr | None = None
    slot: StrictInt = 0
    orientation: StrictInt = 0
    parameters: tuple[float, ...] = ()


class _Input(Settings):
    part: StrictStr
    number: Whole

    @property
    def address(self) -> Address:
        return Address(self.part, self.number)


class _Neuron(_Input):
    """`weights` come from the inputs, then the outputs, then the hidden neurons."""

    kind: Literal["sigmoid", "oscillator", "linear", "ctrnn", "cpg"]
    bias: float = 0
    gain: float = 1
    tau: float = 0
    period: float = 0
    phase: float = 0
    to_amplitude: float = 0
    to_offset: float = 0
    to_frequency: float = 0
    weights: tuple[float, ...] = ()

    @property
    def neuron(self) -> Neuron:
        values = (getattr(self, name) for name in PARAMETERS)
        return Neuron(self.address, Kind[self.kind.upper()], *values)


class _Document(Settings):
    format: Literal["evobot-robot"]
    version: Literal[1, 2]
    planar: Flag
    senses: tuple[StrictStr, ...] = ()
    parts: tuple[_Part, ...]
    inputs: tuple[_Input, ...]
    outputs: tuple[_Neuron, ...]
    hidden: tuple[_Neuron, ...]


def robot_from_document(data: dict[str, Any]) -> Robot:
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise EvobotError(f"the file is of version {version}; upgrade evobot to read it")
    try:
        document = _Document.checked(data)
    except EvobotError as error:
        raise EvobotError(str(error)) from None  # The key goes after the name of the file.
    parts = (
        Part(p.id, part_type(p.type), p.parent, p.slot, p.orientation, p.parameters)
        for p in document.parts
    )
    outputs, hidden = ([n.neuron for n in layer] for layer in (document.outputs, document.hidden))
    weights = _weights(document)
    brain = Brain.of([entry.address for entry in document.inputs], outputs, hidden, weights)
    warn_of_ignored(outputs + hidden, weights, "the robot's file")
    body = with_added_senses(Body(tuple(parts), document.planar), document.senses)
    return Robot.checked(body, brain)


def _weights(document: _Document) -> dict[tuple[Address, Address], float]:
    targets = document.outputs + document.hidden
    sources = [entry.address for entry in document.inputs + targets]
    weights = {}
    for target in targets:
        if len(target.weights) not in (0, len(sources)):
            count = f"{len(target.weights)} weights; it needs {len(sources)}, one from each neuron"
            raise EvobotError(f"neuron {target.address} has {count}")
        for source, weight in zip(sources, target.weights, strict=False):
            weights[source, target.address] = weight
    return weights


def robot_to_json(robot: Robot, indent: int | None = None) -> bytes:
    layout = robot.brain.layout
    rows = _nine_digits(np.concatenate([robot.brain.parameters, robot.brain.weights.T], axis=1))
    neurons = list(map(_neuron_entry, layout.targets, layout.kinds, rows))
    senses = [sense.value for sense in robot.body.senses]
    document = {
        "format": FORMAT,
        "version": VERSION if extensions_of(robot) else 1,
        "planar": robot.body.planar,
        **({"senses": senses} if senses else {}),
        "parts": [vars(part) | {"type": part.type.name} for part in robot.body.parts],
        "inputs": [{"part": part, "number": number} for part, number in layout.inputs],
        "outputs": neurons[: len(layout.outputs)],
        "hidden": neurons[len(layout.outputs) :],
    }
    return pydantic_core.to_json(document, indent=indent)


def _neuron_entry(address: Address, kind: Kind, values: list[float]) -> dict[str, Any]:
    """`values` are its parameters, and then the weights to it."""
    entry: dict[str, Any] = {"part": address.part, "number": address.number, "kind": _NAMES[kind]}
    for column in (*TUNABLE[kind], GAIN):
        entry[PARAMETERS[column]] = values[column]
    if kind is not Kind.OSCILLATOR:
        entry["weights"] = values[len(PARAMETERS) :]
    return entry


def _nine_digits(values: Singles) -> list[list[float]]:
    """Enough digits to identify any single-precision value; far quicker than the fewest."""
    exact = values.astype(np.float64)
    scale = 10.0 ** (8 - np.floor(np.log10(np.abs(exact) + (exact == 0))))
    rows: list[list[float]] = (np.rint(exact * scale) / scale).tolist()
    return rows
