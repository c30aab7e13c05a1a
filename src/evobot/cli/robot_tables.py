"""What `evobot inspect` prints for people."""

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Any


def print_robot(robot: Mapping[str, Any]) -> None:
    assembly = "planar" if robot["planar"] else "not planar"
    print(f"Body: {len(robot['parts'])} parts, {robot['total_mass'] * 1000:.1f} g, {assembly}")
    _print_rows(_part_rows(robot["parts"]))
    print(f"\nSensors: {len(robot['sensors'])}")
    _print_rows([[label] for label in robot["sensors"]])
    print(f"\nMotors: {len(robot['motors'])}")
    _print_rows(
        [[f"{motor['part']}-{motor['number']}", motor["kind"]] for motor in robot["motors"]]
    )
    print(f"\nBrain: {len(robot['neurons'])} neurons, {len(robot['connections'])} connections")
    fan_in = Counter(connection["target"] for connection in robot["connections"])
    _print_rows([_neuron_row(neuron, fan_in[neuron["id"]]) for neuron in robot["neurons"]])
    excess = robot["robogen_hardware_excess"]
    print(f"\nRoboGen's board: {f'does not fit, with {excess}' if excess else 'fits'}")


def print_controller(controller: Mapping[str, Any]) -> None:
    sensors, neurons = controller["sensors"], controller["neurons"]
    print(f"Controller for the arena: {len(sensors)} sensors, {len(neurons)} tanh neurons")
    for sources, group in itertools.groupby(neurons, lambda neuron: neuron["sources"]):
        layer = list(group)
        weights = zip(*([*neuron["weights"], neuron["bias"]] for neuron in layer), strict=True)
        rows = [
            [source, *(f"{weight:6.3f}" for weight in row)]
            for source, row in zip([*sources, "bias"], weights, strict=True)
        ]
        print()
        _print_rows([["weight from, to", *(neuron["id"] for neuron in layer)], *rows])


def _part_rows(parts: list[dict[str, Any]]) -> list[list[str]]:
    depths: dict[str | None, int] = {None: -1}
    rows = []
    for part in parts:
        depths[part["id"]] = depth = depths[part["parent"]] + 1
        attachment = f"slot {part['slot']}, orientation {part['orientation']}" if depth else ""
        rows.append(["  " * depth + part["id"], part["type"], attachment, _values(part)])
    return rows


def _neuron_row(neuron: dict[str, Any], inputs: int) -> list[str]:
    listens = f", {inputs} inputs" if inputs else ""
    return [neuron["id"], neuron["layer"], neuron["kind"], _values(neuron) + listens]


def _values(owner: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in owner["parameters"].items())


def _print_rows(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
