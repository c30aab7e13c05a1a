"""RoboGen's `Robot` message, as a `.json` file, a `.dat` file, or part of a request."""

import json
import re
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from evobot.errors import EvobotError, quoted, suggestion, warn
from evobot.robogen.messages import Message, new_message
from evobot.robot.body import Body, Part
from evobot.robot.brain import (
    BIAS,
    GAIN,
    PERIOD,
    PHASE,
    TAU,
    TUNABLE,
    Address,
    Brain,
    Neuron,
    warn_of_ignored,
)
from evobot.robot.catalogue import part_type
from evobot.robot.robot import Robot, refuse_extensions
from evobot.robot.text import KIND_NAMES, looks_planar, neuron_kind, orientation, warn_if_ambiguous

_FIELDS = {BIAS: "bias", GAIN: "gain", TAU: "tau", PERIOD: "period", PHASE: "phaseOffset"}


def robot_from_json(data: dict[str, Any], name: str, planar: bool | None = None) -> Robot:
    message = new_message("Robot")
    try:
        json_format.ParseDict(_upgraded(data), message)
    except (json_format.ParseError, TypeError, OverflowError) as error:
        reason = " ".join(str(error).replace("robogenMessage.", "").split())
        reason = re.sub(r"Failed to parse \w+ field: ", "", reason).rstrip(".")
        reason = reason.replace("Available Fields(except extensions):", "Its fields are")
        raise EvobotError(f"this is not a robot as RoboGen writes one: {reason[:400]}") from None
    return robot_from_message(message, name, planar)


def _upgraded(data: dict[str, Any]) -> dict[str, Any]:
    """Early files call the bias `biasWeight`, and give neither a type nor a gain."""
    brain = data.get("brain")
    neurons = brain.get("neuron") if isinstance(brain, dict) else None
    for neuron in neurons if isinstance(neurons, list) else ():
        if isinstance(neuron, dict) and ("type" not in neuron or "biasWeight" in neuron):
            neuron.setdefault("bias", neuron.pop("biasWeight", 0))
            neuron.setdefault("type", "simple" if neuron.get("layer") == "input" else "sigmoid")
            neuron.setdefault("gain", 1)
    return data


def robot_from_dat(content: bytes, name: str, planar: bool | None = None) -> Robot:
    message = new_message("Robot")
    try:
        message.ParseFromString(content)
    except DecodeError:
        message.Clear()
    if not message.IsInitialized():
        raise EvobotError("this is not a whole RoboGen robot: it is cut short, or in a 2013 format")
    return robot_from_message(message, name, planar)


def robot_from_message(message: Message, name: str, planar: bool | None = None) -> Robot:
    """`name` is where it came from, for warnings. Planarity is inferred unless given."""
    _check_text(message)
    parts = _parts(message.body, name)
    body = Body(tuple(parts), looks_planar(parts) if planar is None else planar)
    neurons = message.brain.neuron
    if lacking := [n.id for n in neurons if n.layer != "input" and not n.HasField("gain")]:
        warn(f"{name}: neuron {quoted(lacking[0])} has no gain; as in RoboGen, that counts as 0")
    return Robot.checked(body, _brain(message.brain, name))


def _check_text(message: Message) -> None:
    """Protobuf hands over a string that is not UTF-8 as bytes."""
    for field, value in message.ListFields():
        if isinstance(value, bytes):
            raise EvobotError(f"the {field.name} {quoted(value)} is not UTF-8 text; rename it")
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                _check_text(inner)


def _parts(body: Message, name: str) -> list[Part]:
    types = {part.id: part_type(part.type) for part in body.part}
    attached: dict[str, tuple[str | None, int]] = {}
    for link in body.connection:
        for end in (link.src, link.dest):
            if end not in types:
                hint = suggestion(end, types)
                raise EvobotError(f"a connection names part {quoted(end)}; {hint}")
        if link.dest in attached:
            raise EvobotError(f"part {quoted(link.dest)} has two parents; a body must be a tree")
        if link.destSlot != 0:
            wrong = f"part {quoted(link.dest)} has destSlot {link.destSlot}"
            raise EvobotError(f"{wrong}; a part always attaches by slot 0")
        if link.srcSlot < types[link.src].first_child_slot:
            wrong = f"part {quoted(link.dest)} has srcSlot {link.srcSlot}"
            raise EvobotError(f"{wrong}, which {quoted(link.src)} does not offer; use a higher one")
        attached[link.dest] = link.src, link.srcSlot - types[link.src].first_child_slot
    for part in body.part:
        if part.root and part.id in attached:
            raise EvobotError(f"the root {quoted(part.id)} has a parent; remove that connection")
    return [
        Part(
            part.id,
            types[part.id],
            *attached.get(part.id, (None, 0)),
            orientation(part.orientation, part.id, name),
            tuple(parameter.paramValue for parameter in part.evolvableParam),
        )
        for part in body.part
    ]


def _brain(brain: Message, name: str) -> Brain:
    layers: dict[str, list[Neuron]] = {"input": [], "output": [], "hidden": []}
    addresses: dict[str, Address] = {}
    for entry in brain.neuron:
        if entry.layer.lower() not in layers:
            wrong = f"neuron {quoted(entry.id)} is in layer {quoted(entry.layer)}"
            raise EvobotError(f"{wrong}; {suggestion(entry.layer, layers)}")
        if entry.id in addresses:
            raise EvobotError(f"neuron {quoted(entry.id)} has a duplicate id; give each its own")
        if entry.ioId < 0:
            raise EvobotError(f"neuron {quoted(entry.id)} has ioId {entry.ioId}; count from 0")
        addresses[entry.id] = address = Address(entry.bodyPartId, entry.ioId)
        values = (getattr(entry, field) for field in _FIELDS.values())
        layers[entry.layer.lower()].append(Neuron(address, neuron_kind(entry.type), *values))
    weights = {}
    for link in brain.connection:
        for end in (link.src, link.dest):
            if end not in addresses:
                hint = suggestion(end, addresses)
                raise EvobotError(f"a connection names neuron {quoted(end)}; {hint}")
        weights[addresses[link.src], addresses[link.dest]] = link.weight
    inputs = [neuron.address for neuron in layers["input"]]
    warn_of_ignored(layers["output"] + layers["hidden"], weights, name)
    return Brain.of(inputs, layers["output"], layers["hidden"], weights)


def robot_to_message(robot: Robot) -> Message:
    refuse_extensions(robot, "RoboGen's formats and servers", "use evobot's own")
    warn_if_ambiguous(robot.body)
    message = new_message("Robot")
    message.id = 1
    _write_body(robot.body, message.body)
    _write_brain(robot.brain, message.brain)
    return message


def _write_body(body: Body, message: Message) -> None:
    for part in body.parts:
        message.part.add(
            id=part.id,
            type=part.type.name,
            root=part.parent is None,
            evolvableParam=[{"paramValue": value} for value in part.parameters],
            orientation=part.orientation,
        )
        if part.parent is not None:
            slot = part.slot + body[part.parent].type.first_child_slot
            message.connection.add(src=part.parent, dest=part.id, srcSlot=slot, destSlot=0)


def _write_brain(brain: Brain, message: Message) -> None:
    message.SetInParent()  # The brain is required, even with no neuron in it.
    layout = brain.layout
    entries = [(a, {"layer": "input", "type": "simple", "gain": 1}) for a in layout.inputs]
    for neuron in brain.neurons:
        layer = "output" if neuron.address in layout.outputs else "hidden"
        values = {_FIELDS[c]: neuron.parameters[c] for c in (GAIN, *TUNABLE[neuron.kind])}
        fields = {"layer": layer, "type": KIND_NAMES[neuron.kind], **values}
        entries.append((neuron.address, fields))
    # RoboGen sorts by address, mixing the layers. That must not reorder any one layer.
    layers = layout.inputs, layout.outputs, layout.hidden
    if all(list(addresses) == sorted(addresses) for addresses in layers):
        entries.sort(key=lambda entry: entry[0])
    for address, fields in entries:
        message.neuron.add(id=str(address), bodyPartId=address.part, ioId=address.number, **fields)
    named = ((str(source), str(target), w) for (source, target), w in brain.connections.items())
    for source, target, weight in sorted(named):
        message.connection.add(src=source, dest=target, weight=weight)


def robot_to_robogen_json(robot: Robot) -> bytes:
    document = json_format.MessageToDict(robot_to_message(robot), preserving_proto_field_name=True)
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


def robot_to_dat(robot: Robot) -> bytes:
    return bytes(robot_to_message(robot).SerializeToString())
