"""A champion's body, its tree of parts and its brain."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from evobot.analysis.report.page import Exhibit, columns_of, counted
from evobot.analysis.style import GREY, legend_above, new_figure
from evobot.drawing.cad.pieces import Role
from evobot.drawing.raster import COLOURS, picture_of
from evobot.robot.body import Body, Part
from evobot.robot.brain import BIAS, PARAMETERS, STEERING, TUNABLE, Kind, Singles
from evobot.robot.geometry import Array
from evobot.robot.robot import Robot
from evobot.spreadsheet import one_line
from evobot.worlds.arena.controller import Controller, neurons_of

_MOST_LABELS = 50
_NODES = {
    Role.CORE: ("Core", "s"),
    Role.STRUCTURE: ("Rigid", "s"),
    Role.JOINT: ("Passive joint", "o"),
    Role.MOTOR: ("Motor", "D"),
    Role.SENSOR: ("Sensor", "^"),
}


def anatomy(champion: Robot | Controller) -> list[Exhibit]:
    if isinstance(champion, Controller):
        return [_weights(*controller_weights(champion), bias="a neuron's bias")]
    exhibits = [_body(champion.body)]
    sources, targets, weights = robot_weights(champion)
    if targets:
        bias = "minus the bias, since a neuron subtracts its bias"
        exhibits.append(_weights(sources, targets, weights, bias))
    if champion.brain.neurons:
        exhibits.append(_neurons(champion))
    return exhibits


def _body(body: Body) -> Exhibit:
    parts = body.parts[:_MOST_LABELS]
    height = max(2.6, 0.17 * len(parts))
    figure = new_figure(height + 0.4)
    picture, tree = figure.subplots(1, 2)
    picture.imshow(picture_of(body, (700, round(200 * min(height, 4)))))
    picture.set_axis_off()
    _draw_tree(tree, parts)
    legend_above(figure, tree, len(_NODES))
    caption = f"Its {counted(len(body.parts), 'part')} at rest, and the tree that they form."
    if len(parts) < len(body.parts):
        caption += f" The tree stops after {len(parts)}; the CSV file has all."
    rows = [(p.id, p.type.name, p.parent, p.slot, p.orientation) for p in body.parts]
    columns = columns_of(("id", "type", "parent", "slot", "orientation"), rows)
    return Exhibit("body", "The champion's body", caption, columns, figure)


def _draw_tree(axes: Axes, parts: Sequence[Part]) -> None:
    """As an outline, a row for each part, which stays legible however long a limb is."""
    places: dict[str, tuple[int, int]] = {}
    for row, part in enumerate(parts):
        depth = 0
        if part.parent:
            x, y = places[part.parent]
            depth = x + 1
            axes.plot([x, x, depth], [y, row, row], color=GREY, linewidth=0.6)
        places[part.id] = depth, row
        text = f"{part.type.name}  {_short(part.id, 16)}"
        axes.annotate(text, (depth, row), (7, 0), textcoords="offset points", va="center", size=7.5)
    for role, (label, marker) in _NODES.items():
        if own := [places[part.id] for part in parts if _role(part) is role]:
            face = np.divide(COLOURS[role], 255)
            axes.plot(*np.transpose(own), marker, mfc=face, mec="black", mew=0.4, ms=6, label=label)
    deepest = max(depth for depth, _ in places.values())
    margin = max(1, (15 - len(parts)) / 2)
    axes.set(xlim=(-1, max(20, 2 * deepest)), ylim=(len(parts) - 1 + margin, -margin))
    axes.set_axis_off()


def _role(part: Part) -> Role:
    if part.type.is_core:
        return Role.CORE
    if part.type.motors:
        return Role.MOTOR
    if part.type.sensor:
        return Role.SENSOR
    return Role.JOINT if part.geometry.joints else Role.STRUCTURE


def robot_weights(robot: Robot) -> tuple[list[str], list[str], Singles]:
    """The sources, the neurons that listen to them, and the weights; a row for each neuron."""
    brain, layout = robot.brain, robot.brain.layout
    listening = [n for n, kind in enumerate(layout.kinds) if kind != Kind.OSCILLATOR]
    neurons = list(map(str, layout.targets))
    # A neuron subtracts its bias, so as the weight of a constant 1 it has the other sign.
    weights = np.column_stack([brain.weights.T, -brain.parameters[:, BIAS]])[listening]
    return [*robot.sensors, *neurons, "constant 1"], [neurons[n] for n in listening], weights


def controller_weights(controller: Controller) -> tuple[list[str], list[str], Array]:
    """Likewise; NaN where there is no connection."""
    neurons, sensors = list(neurons_of(controller)), controller.input_names
    targets = [name for name, *_ in neurons]
    heard = [name for name in targets if any(name in sources for _, sources, *_ in neurons)]
    matrix = np.full((len(targets), len(sensors) + len(heard) + 1), np.nan)
    for row, (_, sources, weights, bias) in zip(matrix, neurons, strict=True):
        first = len(sensors) if sources == heard else 0
        row[first : first + len(weights)], row[-1] = weights, bias
    return [*sensors, *heard, "constant 1"], targets, matrix


def _weights(
    sources: list[str], targets: list[str], weights: Array | Singles, bias: str
) -> Exhibit:
    figure = new_figure(1.5 + 0.22 * min(max(len(targets), 3), 30))
    axes = figure.subplots()
    limit = float(np.nanmax(np.abs(weights))) or 1.0
    image = axes.imshow(
        weights, "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label="Weight", aspect=4 + min(len(targets), 20), pad=0.02)
    axes.set(xlabel="From", ylabel="To", facecolor="#BBBBBB")
    if len(sources) <= _MOST_LABELS:
        axes.set_xticks(range(len(sources)))
        axes.set_xticklabels(
            map(_short, sources), size=7.5, rotation=50, ha="right", rotation_mode="anchor"
        )
    if len(targets) <= _MOST_LABELS:
        axes.set_yticks(range(len(targets)), map(_short, targets), size=7.5)
    rows = [
        (sources[column], targets[row], weights[row, column])
        for row, column in np.argwhere(~np.isnan(weights))
    ]
    caption = f"The weight of each connection. That from the constant is {bias}."
    if np.isnan(weights).any():
        caption += " Grey is no connection."
    columns = columns_of(("from", "to", "weight"), rows)
    return Exhibit("brain", "The champion's brain", caption, columns, figure)


def _neurons(robot: Robot) -> Exhibit:
    outputs = robot.brain.layout.outputs
    shown = len(PARAMETERS) if Kind.CPG in robot.brain.layout.kinds else STEERING[0]
    rows = [
        (
            str(one.address),
            "motor" if one.address in outputs else "hidden",
            one.kind.name.lower(),
            *(one.parameters[n] if n in TUNABLE[one.kind] else None for n in range(shown)),
        )
        for one in robot.brain.neurons
    ]
    caption = "The gain of an oscillator or a CPG is its amplitude. Times are in seconds."
    columns = columns_of(("neuron", "layer", "kind", *PARAMETERS[:shown]), rows)
    return Exhibit("neurons", "The champion's neurons", caption, columns)


def _short(name: str, most: int = 24) -> str:
    """The CSV file has it in full."""
    text = one_line(name)
    return text if len(text) <= most else text[: most - 1] + "…"
