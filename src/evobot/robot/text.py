"""The robot text format: a body, hidden neurons, weights and neurons' parameters.

It is RoboGen's, whose other robot files share its names and conventions. RoboGen tells the four
sections apart by counting blank lines. Each kind of line also has a shape of its own, and we go by
that, so that a blank line more or less does no harm. Lines for CPGs and for senses are our own.
"""

import itertools
import re
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from evobot.errors import EvobotError, located, quoted, suggestion, warn
from evobot.files import File, Line, number
from evobot.robot.body import MAX_PARTS, Body, Part, PartError
from evobot.robot.brain import (
    MAX_NEURONS,
    PARAMETERS,
    TUNABLE,
    Address,
    Brain,
    Kind,
    Neuron,
    check_value,
    motor_addresses,
    next_address,
    sensor_addresses,
    warn_of_ignored,
)
from evobot.robot.building import part_named
from evobot.robot.catalogue import TWIST, part_type
from evobot.robot.robot import Robot
from evobot.robot.senses import ADDED_SENSES, with_added_senses

KIND_NAMES = {
    Kind.SIGMOID: "sigmoid",
    Kind.OSCILLATOR: "oscillator",
    Kind.CTRNN: "ctrnn_sigmoid",
    Kind.LINEAR: "simple",
    Kind.CPG: "cpg",
}
_KINDS = {name: kind for kind, name in KIND_NAMES.items()} | {"logistic": Kind.SIGMOID}
_SENSES = {sense.value for sense in ADDED_SENSES}

_BODY_LINE = "slot, type, id, orientation and any parameters, as in `0 CoreComponent Core 0`"


def neuron_kind(name: str) -> Kind:
    if name.lower() not in _KINDS:
        raise EvobotError(f"there is no neuron type {quoted(name)}; {suggestion(name, _KINDS)}")
    return _KINDS[name.lower()]


def orientation(value: int, part_id: str, place: str) -> int:
    if value in range(4):
        return value
    warn(f"{place}: part {quoted(part_id)} has orientation {value}, which counts as 0; use 0 to 3")
    return 0


def looks_planar(parts: Sequence[Part]) -> bool:
    """RoboGen's files do not say; but a twist, or a cube's top or bottom slot, rules it out."""
    types = {part.id: part.type for part in parts}
    for part in parts:
        if TWIST in part.type.parameters and part.parameters[-1] != 0:
            return False
        parent = types.get(part.parent or "")
        if parent and parent.child_slots(True) <= part.slot < parent.child_slots(False):
            return False
    return True


def warn_if_ambiguous(body: Body) -> None:
    """Warn of a body that would be read back as planar, though it is not."""
    if not body.planar and looks_planar(body.parts):
        warn("RoboGen's formats cannot say that this body is not planar; load it as non-planar")


def robot_from_text(file: File, planar: bool | None = None) -> Robot:
    """Read a robot. Whether it is planar is inferred, unless that is given."""
    body_lines: list[Line] = []
    brain_lines: list[Line] = []
    ids: set[str] = set()
    for line in file.lines():
        if not (words := _words(line, ids)):
            continue
        if not brain_lines and _is_part(words, ids):
            body_lines.append(line)
            ids.update(words[2:3])
        else:
            brain_lines.append(line)
        if len(body_lines) > MAX_PARTS:
            raise EvobotError(f"the body passes the limit of {MAX_PARTS} parts", line.place)
    if not body_lines:
        raise EvobotError(f"the file has no parts; each needs a line of {_BODY_LINE}")
    body = _body(body_lines, planar)
    senses = {line: _sense(line, body) for line in brain_lines}  # They decide neurons' numbers.
    body = with_added_senses(body, filter(None, senses.values()))
    return Robot(body, _BrainReader(body).read([one for one in brain_lines if not senses[one]]))


def _sense(line: Line, body: Body) -> str | None:
    """What a line such as `Core target` adds to the body."""
    part, *rest = _words(line, body.index)
    if len(rest) != 1 or rest[0].lower() not in _SENSES:
        return None
    if part != body.root.id:
        fix = f"write `{body.root.id} {rest[0]}`"
        raise EvobotError(f"a sense is the whole robot's, and goes on its root; {fix}", line.place)
    return rest[0].lower()


def _words(line: Line, ids: Container[str]) -> list[str]:
    """A line's words before any comment. An id may itself begin with `#`."""
    words = line.words
    is_part = len(words) > 3 and words[0].isdecimal() and words[3][0].isdecimal()
    declared = words[2] if is_part else ""
    return list(itertools.takewhile(lambda w: w[0] != "#" or w in ids or w == declared, words))


def _is_part(words: list[str], ids: Container[str]) -> bool:
    """A brain's lines start with a part's id, and then have a number or just a neuron's type."""
    has_neuron_number = len(words) > 1 and words[1].isdecimal()
    if words[0] in ids:
        return len(words) > 3 and not has_neuron_number
    return not ids or not (has_neuron_number or (len(words) == 2 and not words[0].isdecimal()))


def _body(lines: list[Line], planar: bool | None) -> Body:
    parts: list[Part] = []
    lineage: list[str] = []
    for line, level in zip(lines, _levels(lines), strict=True):
        with located(line.place):
            if parts and level < 1:
                raise EvobotError("only the root may be unindented; indent this under its parent")
            del lineage[level:]
            parts.append(_part(line, lineage[-1] if lineage else None))
            lineage.append(parts[-1].id)
    try:
        return Body(tuple(parts), looks_planar(parts) if planar is None else planar)
    except PartError as error:
        error.place = next(lines[n].place for n, part in enumerate(parts) if part is error.part)
        raise


def _levels(lines: list[Line]) -> list[int]:
    """How deep each line is: in tabs, or in as many spaces as the first child has."""
    indents = [line.text[: len(line.text) - len(line.text.lstrip())] for line in lines]
    indents = [indent.removeprefix(indents[0]) for indent in indents]
    first = next(filter(None, indents), "\t")
    unit = "\t" if "\t" in first else first
    for line, indent in zip(lines, indents, strict=True):
        if indent.replace(unit, ""):
            usual = "tabs" if unit == "\t" else f"steps of {len(unit)} spaces"
            problem = f"its indent {indent!r} leaves its parent unclear"
            raise EvobotError(f"{problem}; indent all parts by {usual}", line.place)
    return [indent.count(unit) for indent in indents]


def _part(line: Line, parent: str | None) -> Part:
    words = _words(line, ())
    if words[0] in ("Fitness:", "Robot-Body"):
        raise EvobotError("this is the layout of 2013, which RoboGen itself no longer reads")
    is_setting = ("=" in line.text or words[0].startswith("[")) and not words[0].isdecimal()
    if parent is None and is_setting:
        raise EvobotError("this is a configuration, not a robot; name the robot first")
    if len(words) < 4:
        raise EvobotError(f"{quoted(' '.join(words))} is not a whole part; write its {_BODY_LINE}")
    slot, kind, name = _whole(words[0], "the slot"), part_type(words[1]), words[2]
    given = words[3:]
    if len(given) == len(kind.parameters) and not given[0].isdecimal():
        # RoboGen takes one digit for the orientation, and so reads 0.05 as 0 and .05.
        joined = re.fullmatch(r"([0-3])(\.\d+)", given[0])
        given[:1] = joined.groups() if joined else ("0", given[0])
    turns = orientation(_whole(given[0], "the orientation"), name, line.place)
    values = tuple(number(word, f"a parameter of {quoted(name)}") for word in given[1:])
    return Part(name, kind, parent, slot if parent else 0, turns, values)


def _whole(word: str, meaning: str) -> int:
    if not word.isdecimal() or len(word) > 9:
        raise EvobotError(f"{meaning} is {quoted(word)}; write a whole number from 0")
    return int(word)


def _value(word: str, name: str) -> float:
    check_value(value := number(word, f"the {name}"), f"the {name}")
    return value


class _BrainReader:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._inputs, self._outputs = sensor_addresses(body), motor_addresses(body)
        self._neurons = {address: Neuron(address) for address in self._outputs}
        self._weights: dict[tuple[Address, Address], float] = {}
        self._place = ""
        self._weight_places: dict[tuple[Address, Address], str] = {}
        self._tuned: set[Address] = set()

    def read(self, lines: list[Line]) -> Brain:
        for line in lines:
            self._place = line.place
            with located(line.place):
                self._read_line(_words(line, self._body.index))
        for neuron in self._neurons.values():
            self._disconnect_if_oscillator(neuron)
        cpgs = {address for address, neuron in self._neurons.items() if neuron.kind is Kind.CPG}
        for ends, place in self._weight_places.items():
            if cpgs.issuperset(ends) and ends in self._weights:
                neurons = [self._neurons[end] for end in ends]
                warn_of_ignored(neurons, {ends: self._weights[ends]}, place)
        outputs = [self._neurons.pop(address) for address in self._outputs]
        return Brain.of(self._inputs, outputs, sorted(self._neurons.values()), self._weights)

    def _read_line(self, words: list[str]) -> None:
        is_ctrnn = len(words) == 5 and words[2].lower() == "ctrnn_sigmoid"
        if len(words) == 2 and not words[1].isdecimal():
            self._add_hidden(*words)
        elif len(words) == 5 and (words[2] in self._body.index or not is_ctrnn):
            self._set_weight(words)
        elif len(words) == 3 and words[1].isdecimal():
            self._set_parameters(words, Kind.SIGMOID, words[2:])
        elif len(words) > 3 and words[1].isdecimal():
            self._set_parameters(words, neuron_kind(words[2]), words[3:])
        else:
            forms = "`part type`, `part number part number weight` or `part number type values`"
            raise EvobotError(f"{quoted(' '.join(words))} is not a line of a brain; write {forms}")

    def _add_hidden(self, part: str, kind: str) -> None:
        if len(self._neurons) >= MAX_NEURONS:
            raise EvobotError(f"the brain passes the limit of {MAX_NEURONS} neurons")
        address = next_address(self._body, part_named(self._body, part).id, self._neurons)
        self._neurons[address] = Neuron(address, neuron_kind(kind))

    def _set_weight(self, words: list[str]) -> None:
        if words[2].lower() in ("oscillator", "cpg") and words[2] not in self._body.index:
            self._set_parameters(words, neuron_kind(words[2]), words[3:])  # It has too few values.
        source, target = self._address(*words[:2]), self._target(*words[2:4])
        weight = _value(words[4], "weight")
        if self._weights.get((source, target), weight) != weight:
            warn(f"{self._place}: this replaces an earlier weight from {source} to {target}")
        self._weights[source, target], self._weight_places[source, target] = weight, self._place

    def _set_parameters(self, words: list[str], kind: Kind, values: list[str]) -> None:
        address, names = self._target(*words[:2]), [PARAMETERS[c] for c in TUNABLE[kind]]
        if len(values) != len(names):
            wanted = ", ".join(names).replace("gain", "amplitude")
            raise EvobotError(f"{len(values)} values are given, but this neuron takes {wanted}")
        given = {name: _value(word, name) for name, word in zip(names, values, strict=True)}
        old, new = self._neurons[address], Neuron(address, kind, **given)
        if address in self._tuned and new != old:
            warn(f"{self._place}: this replaces the earlier parameters of neuron {address}")
        self._disconnect_if_oscillator(old)  # As in RoboGen, it has lost its inputs for good.
        self._neurons[address] = new
        self._tuned.add(address)

    def _disconnect_if_oscillator(self, neuron: Neuron) -> None:
        if neuron.kind == Kind.OSCILLATOR:
            pairs = [(source, neuron.address) for source in (*self._inputs, *self._neurons)]
            if lost := {pair: w for pair in pairs if (w := self._weights.pop(pair, 0))}:
                warn_of_ignored([neuron], lost, self._weight_places[next(iter(lost))])

    def _address(self, part: str, word: str) -> Address:
        address = Address(part_named(self._body, part).id, _whole(word, "the neuron's number"))
        count = next_address(self._body, part, ()).number
        if address.number >= count and address not in self._neurons:
            count = next_address(self._body, part, self._neurons).number
            has = f"its neurons are 0 to {count - 1}" if count else "it has none"
            raise EvobotError(f"part {quoted(part)} has no neuron {address.number}; {has}")
        return address

    def _target(self, part: str, word: str) -> Address:
        if (address := self._address(part, word)) not in self._neurons:
            raise EvobotError(f"neuron {address} is an input; name an output or a hidden neuron")
        return address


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
        [f"{robot.body.root.id} {sense.value}" for sense in robot.body.senses]
        + [f"{n.address.part} {KIND_NAMES[n.kind]}" for n in neurons[len(layout.outputs) :]],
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
    if not neuron.kind.is_rhythmic and neuron.gain != 1:
        raise EvobotError(f"the text format cannot hold the gain of {neuron.address}; use JSON")
    return f"{KIND_NAMES[neuron.kind]} {_plain(neuron.parameters[c] for c in TUNABLE[neuron.kind])}"


def _plain(values: Iterable[float]) -> str:
    """Write numbers without exponents, which RoboGen refuses."""
    return " ".join(np.format_float_positional(value, trim="-") for value in values)
