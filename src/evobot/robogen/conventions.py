"""What RoboGen's text and binary robots have in common: names, and what they leave unsaid."""

from collections.abc import Sequence

from evobot.errors import EvobotError, quoted, suggestion, warn
from evobot.robot.body import Body, Part
from evobot.robot.brain import Kind
from evobot.robot.catalogue import TWIST

KIND_NAMES = {
    Kind.SIGMOID: "sigmoid",
    Kind.OSCILLATOR: "oscillator",
    Kind.CTRNN: "ctrnn_sigmoid",
    Kind.LINEAR: "simple",
}
_KINDS = {name: kind for kind, name in KIND_NAMES.items()} | {"logistic": Kind.SIGMOID}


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
    """Before writing a body that would be read back as planar, though it is not."""
    if not body.planar and looks_planar(body.parts):
        warn("RoboGen's formats cannot say that this body is not planar; load it as non-planar")
