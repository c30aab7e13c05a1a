"""Writing a robot as RoboGen's text, in the strict form that RoboGen reads."""

from collections.abc import Iterable, Iterator

import numpy as np

from evobot.errors import EvobotError, quoted
from evobot.robogen.conventions import KIND_NAMES, warn_if_ambiguous
from evobot.robot.body import Body
from evobot.robot.brain import TUNABLE, Address, Kind, Neuron, next_address
from evobot.robot.robot import Robot


def robot_to_text(robot: Robot) -> bytes:
    warn_if_ambiguous(robot.body)
    layout, neurons = robot.brain.layout, robot.brain.neurons
    names = {address: f"{address.part} {address.number}" for address in layout.sources}
    numbered: list[Address] = []
    for address in layout.hidden:  # The text can only number them as they come.
        numbered.append(next_address(robot.body, address.part, numbered))
        names[address] = f"{address.part} {numbered[-1].number}"
    weights = robot.brain.connections.items()
    sections = (
        _body_lines(robot.body),
        (f"{n.address.part} {KIND_NAMES[n.kind]}" for n in neurons[len(layout.outputs) :]),
        (f"{names[s]} {names[t]} {_plain([weight])}" for (s, t), weight in weights if weight),
        (f"{names[neuron.address]} {_parameters(neuron)}" for neuron in neurons),
    )
    return "\n".join("".join(f"{line}\n" for line in section) for section in sections).encode()


def _body_lines(body: Body) -> Iterator[str]:
    depths: dict[str | None, int] = {None: -1}
    for part in body.parts:
        if part.id.split() != [part.id]:
            raise EvobotError(f"the text format cannot hold the id {quoted(part.id)}; use JSON")
        depths[part.id] = depths[part.parent] + 1
        fields = f"{part.slot} {part.type} {part.id} {part.orientation} {_plain(part.parameters)}"
        yield "\t" * depths[part.id] + fields.rstrip()


def _parameters(neuron: Neuron) -> str:
    if neuron.kind != Kind.OSCILLATOR and neuron.gain != 1:
        raise EvobotError(f"the text format cannot hold the gain of {neuron.address}; use JSON")
    return f"{KIND_NAMES[neuron.kind]} {_plain(neuron.parameters[c] for c in TUNABLE[neuron.kind])}"


def _plain(values: Iterable[float]) -> str:
    """Without exponents, which RoboGen refuses."""
    return " ".join(np.format_float_positional(value, trim="-") for value in values)
