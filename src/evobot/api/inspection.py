"""A robot as plain data, for `evobot inspect`."""

from typing import Any

from evobot.api.robots import RobotLike, as_robot
from evobot.arguments import check_flags
from evobot.robot.assembly import PlacedPart, assemble
from evobot.robot.brain import PARAMETERS, TUNABLE, Neuron
from evobot.robot.geometry import Frame, quaternion_of
from evobot.robot.hardware import HARDWARE_LIMITS
from evobot.robot.robot import Robot, extensions_of, motor_kinds
from evobot.worlds.arena.controller import Controller, neurons_of
from evobot.worlds.modular.placement import place
from evobot.worlds.modular.settings import ModularSettings, Start


def inspect(robot: RobotLike, *, planar: bool | None = None) -> dict[str, Any]:
    """Describe a robot as plain data, as `evobot inspect --json` does. Units are SI.

    Args:
        robot: A robot or a controller, its file, a standard body's name, or a run's folder.
        planar: How to assemble the body, as for `load_robot`.

    Returns:
        A dictionary of its `sensors` and `neurons`. A modular robot's also has its `parts`, posed
        as at the default start, and its `total_mass`, `motors` and `connections`.

    Raises:
        EvobotError: If the robot cannot be read.
    """
    check_flags(planar=planar)
    loaded = as_robot(robot, planar)
    return _robot(loaded) if isinstance(loaded, Robot) else _controller(loaded)


def _robot(robot: Robot) -> dict[str, Any]:
    start, placed = place(robot.body, ModularSettings(), Start()).frame, assemble(robot.body)
    layout, weights = robot.brain.layout, robot.brain.connections.items()
    return {
        "parts": [_part(part, start) for part in placed],
        "total_mass": round(sum(part.mass for part in placed), 12),
        "planar": robot.body.planar,
        "sensors": robot.sensors,
        "motors": [
            {"part": part, "number": number, "kind": kind.value}
            for (part, number), kind in zip(layout.outputs, motor_kinds(robot), strict=True)
        ],
        "neurons": [_neuron(n, n.address in layout.outputs) for n in robot.brain.neurons],
        "connections": [
            {"source": str(source), "target": str(target), "weight": weight}
            for (source, target), weight in weights
            if weight
        ],
        "robogen_hardware_excess": HARDWARE_LIMITS["robogen"].excess(robot.body, len(layout.hidden))
        or next(iter(extensions_of(robot)), None),
    }


def _controller(controller: Controller) -> dict[str, Any]:
    neurons = [
        {"id": name, "weights": weights, "bias": bias, "sources": sources}
        for name, sources, weights, bias in neurons_of(controller)
    ]
    return {"sensors": controller.input_names, "neurons": neurons}


def _part(placed: PlacedPart, start: Frame) -> dict[str, Any]:
    part, (position, axes) = placed.part, start.compose(placed.frame)
    names = (parameter.name for parameter in part.type.parameters)
    return vars(part) | {
        "type": part.type.name,
        "parameters": dict(zip(names, part.parameters, strict=True)),
        "mass": round(placed.mass, 12),
        "position": position.round(12).tolist(),
        "quaternion": quaternion_of(axes).round(12).tolist(),
    }


def _neuron(neuron: Neuron, is_output: bool) -> dict[str, Any]:
    values = {PARAMETERS[column]: neuron.parameters[column] for column in TUNABLE[neuron.kind]}
    if neuron.kind.is_rhythmic:
        values = {name.replace("gain", "amplitude"): value for name, value in values.items()}
    else:
        values["gain"] = neuron.gain
    layer = "output" if is_output else "hidden"
    kind = neuron.kind.name.lower()
    return {"id": str(neuron.address), "layer": layer, "kind": kind, "parameters": values}
