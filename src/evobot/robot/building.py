"""Changing a body by hand, and making its brain follow. `Robot`'s methods are made of these."""

import itertools
import math
import numbers
import re
from collections.abc import Container, Mapping
from dataclasses import replace

from evobot.errors import EvobotError, quoted, suggestion
from evobot.robot.assembly import assemble
from evobot.robot.body import Body, Part
from evobot.robot.brain import (
    Address,
    Brain,
    Kind,
    Neuron,
    motor_addresses,
    next_address,
    sensor_addresses,
)
from evobot.robot.catalogue import PartType
from evobot.robot.geometry import Motor
from evobot.robot.senses import inputs_of

DEFAULT_PARAMETERS = {"length": 0.04, "bend": 0.0, "twist": 0.0, "radius": 0.04}
DEFAULT_PERIOD = 1.0
DEFAULT_SPEED = 0.5

_OTHER_SIDE = {"Left": "Right", "Right": "Left", "left": "right", "right": "left"}


def checked_text(value: object, argument: str) -> str:
    if not isinstance(value, str):
        raise EvobotError(f"`{argument}=` is {quoted(value)}; give a string")
    return value


def checked_whole(value: object, argument: str) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise EvobotError(f"`{argument}=` is {quoted(value)}; give a whole number")
    return int(value)


def checked_real(
    value: object, argument: str, low: float = -math.inf, high: float = math.inf
) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise EvobotError(f"`{argument}=` is {quoted(value)}; give a finite number")
    if not low <= float(value) <= high:
        raise EvobotError(f"`{argument}=` is {float(value):g}; use {low:g} to {high:g}")
    return float(value)


def part_named(body: Body, name: object) -> Part:
    if not isinstance(name, str):
        raise EvobotError(f"{quoted(name)} is not a part's id; give one such as {body.root.id!r}")
    if name not in body.index:
        raise EvobotError(f"there is no part {quoted(name)}; {suggestion(name, body.index)}")
    return body[name]


def attached_part(body: Body, name: object, action: str) -> Part:
    """As `part_named`, for an action that makes no sense on the root."""
    part = part_named(body, name)
    if part is body.root:
        raise EvobotError(f"{quoted(name)} is the root, which cannot be {action}; name another")
    return part


def free_slot(body: Body, host: Part, slot: object) -> int:
    """The slot that was asked for, or for None the first that is free."""
    free = body.free_slots(host)
    if not free:
        raise EvobotError(f"part {quoted(host.id)} has no free slot; see the robot's `free_slots`")
    if slot is None:
        return free[0]
    if (number := checked_whole(slot, "slot")) not in free:
        choices = ", ".join(map(str, free))
        raise EvobotError(f"part {quoted(host.id)} has no free slot {number}; use one of {choices}")
    return number


def parameters_of(
    kind: PartType, given: Mapping[str, object], present: tuple[float, ...] = ()
) -> tuple[float, ...]:
    """A part's parameters in order: those given, and otherwise the present or default ones."""
    names = [parameter.name for parameter in kind.parameters]
    values = dict(zip(names, present or map(DEFAULT_PARAMETERS.__getitem__, names), strict=True))
    for name, value in given.items():
        if name not in values:
            hint = suggestion(name, names) if names else "it takes none"
            raise EvobotError(f"{kind} has no parameter {quoted(name)}; {hint}")
        values[name] = checked_real(value, name)
    return tuple(values.values())


def unused_id(stem: str, taken: Container[str]) -> str:
    names = (f"{stem}{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)


def without_part(body: Body, part: Part) -> Body:
    """Take a part out. Its children take its slot, and then its parent's other free ones."""
    orphans = body.children(part)
    slots = [part.slot, *body.free_slots(body[str(part.parent)])]
    if len(orphans) > len(slots):
        crowd = f"{len(orphans)} parts, and {quoted(part.parent)} has room for {len(slots)}"
        raise EvobotError(f"part {quoted(part.id)} carries {crowd}; remove some, or the whole limb")
    moves = zip(orphans, slots, strict=False)
    return body.changed([replace(p, parent=part.parent, slot=slot) for p, slot in moves], [part])


def ids_for_copy(body: Body, top: Part, other_side: bool = False) -> dict[str, str]:
    """A new id for each part of a limb: its own with another number, or for the other side."""
    taken, ids = set(body.index), {}
    for part in body.subtree(top):
        name = part.id
        if other_side:
            name = re.sub("|".join(_OTHER_SIDE), lambda side: _OTHER_SIDE[side[0]], name)
        if name in taken:
            name = unused_id(name.rstrip("0123456789"), taken)
        ids[part.id] = name
        taken.add(name)
    return ids


def with_copy(body: Body, top: Part, ids: Mapping[str, str], host: Part, slot: int) -> Body:
    first = replace(top, id=ids[top.id], parent=host.id, slot=slot)
    rest = (replace(p, id=ids[p.id], parent=ids[str(p.parent)]) for p in body.subtree(top)[1:])
    return body.changed([first, *rest])


def motor_named(body: Body, name: object) -> Address:
    """A motor, by its label or, if it is the only one there, its part's id."""
    motors = {str(address): address for address in motor_addresses(body)}
    name = checked_text(name, "motor")
    found = [address for address in motors.values() if address.part == name]
    if len(found) > 1:
        raise EvobotError(f"part {quoted(name)} has two motors; name '{found[0]}' or '{found[1]}'")
    if not found and name not in motors:
        hint = suggestion(name, motors) if motors else "the robot has none"
        raise EvobotError(f"there is no motor {quoted(name)}; {hint}")
    return found[0] if found else motors[name]


def shared_period(brain: Brain) -> float:
    """The period for a new oscillator, so that it keeps time with the others."""
    periods = (neuron.period for neuron in brain.neurons if neuron.kind.is_rhythmic)
    return next(filter(None, periods), DEFAULT_PERIOD)


def spinning(address: Address, speed: float) -> Neuron:
    """A sigmoid that, left alone, drives a rotation motor at so many turns a second."""
    almost = 1 - 1e-6  # A sigmoid never quite reaches its ends.
    return Neuron(address, Kind.SIGMOID, bias=0 - 2 * math.atanh(max(-almost, min(speed, almost))))


def with_neuron(brain: Brain, neuron: Neuron) -> Brain:
    """A brain in which this output takes the place of the old, and unless a CPG, hears nothing."""
    neurons = [neuron if old.address == neuron.address else old for old in brain.neurons]
    cut = None if neuron.kind is Kind.CPG else neuron.address
    weights = {pair: w for pair, w in brain.connections.items() if pair[1] != cut}
    outputs = len(brain.layout.outputs)
    return Brain.of(brain.layout.inputs, neurons[:outputs], neurons[outputs:], weights)


def fitted(
    brain: Brain,
    body: Body,
    ids: Mapping[str, str] | None = None,
    reversed_motors: Container[Address] = (),
) -> Brain:
    """A brain for a changed body, in which the neurons that remain are as they were.

    Args:
        brain: That of the body before the change.
        body: The body after it.
        ids: The id of each copy, by its original's. A copy listens to what its original does,
            except that within the limb it listens to the other copies.
        reversed_motors: Copied motors that are to do the opposite of their originals.
    """
    ids = ids or {}

    def copy(address: Address) -> Address:
        return address._replace(part=ids.get(address.part, address.part))

    neurons = {n.address: n for n in brain.neurons if n.address.part in body.index}
    weights = {
        (source, target): weight
        for (source, target), weight in brain.connections.items()
        if source.part in body.index and target.part in body.index
    }
    for old in [neuron for neuron in neurons.values() if neuron.address.part in ids]:
        new = old._replace(address=copy(old.address))
        neurons[new.address] = _reversed(new) if new.address in reversed_motors else new
    for (source, target), weight in list(weights.items()):
        if target.part in ids:
            sign = -1 if copy(target) in reversed_motors else 1
            weights[copy(source), copy(target)] = sign * weight
    period = shared_period(brain)
    outputs = [
        neurons.pop(address) if address in neurons else _new_output(body, address, period)
        for address in motor_addresses(body)
    ]
    return Brain.of(sensor_addresses(body), outputs, sorted(neurons.values()), weights)


def with_other_inputs(brain: Brain, old: Body, new: Body) -> Brain:
    """A brain for the same body with other senses. Each part's neurons are numbered again."""
    before, after = (
        {(p.id, one): Address(p.id, n) for p in body.parts for n, one in inputs_of(body, p).items()}
        for body in (old, new)
    )
    moved = {address: after[key] for key, address in before.items() if key in after}
    moved |= {address: address for address in brain.layout.outputs}
    for address in brain.layout.hidden:
        then, now = (next_address(body, address.part, ()).number for body in (old, new))
        moved[address] = address._replace(number=address.number + now - then)
    neurons = [neuron._replace(address=moved[neuron.address]) for neuron in brain.neurons]
    weights = {(moved[s], moved[t]): w for (s, t), w in brain.connections.items() if s in moved}
    outputs = len(brain.layout.outputs)
    return Brain.of(sensor_addresses(new), neurons[:outputs], neurons[outputs:], weights)


def _reversed(neuron: Neuron) -> Neuron:
    """A neuron whose value is one minus this one's, once its weights are negated too."""
    if neuron.kind == Kind.OSCILLATOR:
        return neuron._replace(phase=(neuron.phase + 0.5) % 1)
    if neuron.kind == Kind.CPG:  # Its drive changes sign, which must change only its offset.
        return neuron._replace(
            phase=(neuron.phase + 0.5) % 1,
            to_amplitude=0 - neuron.to_amplitude,
            to_frequency=0 - neuron.to_frequency,
        )
    offset = 1 / neuron.gain if neuron.kind == Kind.LINEAR and neuron.gain else 0
    return neuron._replace(bias=0 - neuron.bias - offset)


def _new_output(body: Body, address: Address, period: float) -> Neuron:
    """A new servo swings, and a new wheel rolls towards +X if it can."""
    joint = assemble(body)[body.index[address.part]].joints[address.number]
    if joint.motor == Motor.SERVO:
        return Neuron(address, Kind.OSCILLATOR, period=period)
    return spinning(address, -DEFAULT_SPEED if joint.axis[1] < -1e-6 else DEFAULT_SPEED)


def renamed(body: Body, brain: Brain, old: str, new: str) -> tuple[Body, Brain]:
    """Change one part's id, in the body and in its neurons' addresses."""
    children = [replace(child, parent=new) for child in body.children(body[old])]
    body = body.changed([replace(body[old], id=new), *children], [body[old]])

    def moved(address: Address) -> Address:
        return address._replace(part=new) if address.part == old else address

    neurons = [neuron._replace(address=moved(neuron.address)) for neuron in brain.neurons]
    weights = {(moved(s), moved(t)): weight for (s, t), weight in brain.connections.items()}
    outputs = len(brain.layout.outputs)
    inputs = sensor_addresses(body)
    return body, Brain.of(inputs, sorted(neurons[:outputs]), sorted(neurons[outputs:]), weights)


def new_id(body: Body, name: object) -> str:
    """An id that every robot file can hold, and that no part has yet."""
    name = checked_text(name, "id")
    if name.split() != [name] or not name.isprintable():
        raise EvobotError(f"the id {quoted(name)} is not one word; use one such as 'LeftHip'")
    if name in body.index:
        raise EvobotError(f"there is a part {quoted(name)} already; choose another id")
    return name
