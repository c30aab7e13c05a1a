"""Two experiments on swarms: foraging by HIT, and survival under mEDEA."""

import functools

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from evobot.analysis.reproductions.reproduction import (
    Claim,
    Condition,
    Replicates,
    Reproduction,
    Row,
    select,
)
from evobot.analysis.style import PALETTE, band, legend_above, line, stacked
from evobot.runs.run import Run

_LAST_SPANS = 5
_SPANS_BEFORE_FORAGING = 30

# The proportions of Bredèche and Montanier's world, in which a lifetime is 400 steps.
_OPEN_WORLD: Row = {
    "world.map": "round",
    "world.width": 15.4,
    "world.robots": 200,
    "world.control_step": 0.23,
    "world.sensor_range": 0.237,
    "world.radio_range": 0.311,
    "world.landmarks": [[7.7, 7.7]],
    "robot.sensors": ["proximity", "landmark"],
    "evolution.recovery_steps": 0,
    "evolution.evaluation_steps": 400,
    "evolution.lifetime_evaluations": 1,
    "evolution.evaluations": 200,
}
# These amounts are ours. A full battery lasts for three quarters of a lifetime.
_FORAGING_WORLD: Row = _OPEN_WORLD | {
    "robot.sensors": ["proximity", "items", "landmark", "energy"],
    "world.items": {"count": 200, "radius": 0.11, "return_after": 2.3},
    "world.energy": {"drain": 0.0, "per_item": 0.5, "recharge_after": 23.0},
    "world.events": [{"time": _SPANS_BEFORE_FORAGING * 400 * 0.23, "drain": 0.015}],
}


def _per_robot(run: Run, series: str) -> NDArray[np.float64]:
    """A value for each span of 400 steps."""
    return np.asarray(np.divide(run.table("series")[series], run.experiment.world.robots))


def _foraging(run: Run) -> dict[str, float]:
    items = _per_robot(run, "items")
    return {"first": items[0], "twice_first": 2 * items[0], "last": items[-_LAST_SPANS:].mean()}


def _survival(run: Run) -> dict[str, float]:
    """Shares of the robots that are active: at first, around the change, and at the end."""
    active = _per_robot(run, "active")
    before, after = np.split(active, [min(_SPANS_BEFORE_FORAGING, len(active) // 2)])
    spans = before[:1], before[-_LAST_SPANS:], after[:_LAST_SPANS], active[-_LAST_SPANS:]
    return dict(zip(("first", "before", "after", "last"), map(np.mean, spans), strict=True))


def _curves(
    replicates: Replicates, series: str, labels: dict[str, Row], legend: dict[str, Row]
) -> Figure:
    """A panel for each of `labels`, with the median and quartiles of each of `legend`."""
    figure, panels = stacked(*[2.4] * len(labels), x_label="Steps")
    for axes, (label, panel) in zip(panels, labels.items(), strict=True):
        for (name, own), colour in zip(legend.items(), PALETTE, strict=False):
            runs = [one.run for one in select(replicates, **panel, **own)]
            steps = np.array(runs[0].table("series")["step"])
            values = [_per_robot(run, series) for run in runs]
            low, median, high = np.percentile(values, [25, 50, 75], axis=0)
            line(axes, steps, median, colour, f"{name} (median and quartiles of {len(runs)} runs)")
            band(axes, steps, low, high, colour)
        axes.set(ylabel=label, ylim=(0, None))
    legend_above(figure, panels[0], columns=1)
    return figure


_WITH, _WITHOUT = {"transfer": "on"}, {"transfer": "off"}
HIT = Reproduction(
    conditions=[
        Condition(_WITH, "foraging", {}, 32),
        Condition(_WITHOUT, "foraging", {"world.radio_range": 0}, 32),
    ],
    measure=_foraging,
    claims=(
        Claim(
            "The swarm ends collecting over twice what it did at first",
            "last",
            "rises",
            strata=(_WITH,),
            baseline="twice_first",
        ),
        Claim(
            "Without transfer it does not",
            "last",
            "falls",
            strata=(_WITHOUT,),
            baseline="twice_first",
        ),
        Claim(
            "It collects more with transfer than without",
            "last",
            "rises",
            "transfer",
            ("off", "on"),
        ),
    ),
    figures={
        "items.png": functools.partial(
            _curves,
            series="items",
            labels={"Items for each robot, in 400 steps": {}},
            legend={"HIT": _WITH, "No transfer": _WITHOUT},
        )
    },
)

_FREE, _FORAGED = {"energy": "free"}, {"energy": "foraged"}
_MEDEA, _CONTROL = {"inherit": "sender"}, {"inherit": "own"}
MEDEA = Reproduction(
    conditions=[
        Condition(energy | draw, "medea", world | {"evolution.inherit": draw["inherit"]}, 10)
        for energy, world in ((_FREE, _OPEN_WORLD), (_FORAGED, _FORAGING_WORLD))
        for draw in (_MEDEA, _CONTROL)
    ],
    measure=_survival,
    claims=(
        Claim(
            "The share of active robots rises",
            "last",
            "rises",
            strata=(_FREE | _MEDEA,),
            baseline="first",
        ),
        Claim(
            "It ends higher than if robots keep their own genomes",
            "last",
            "rises",
            "inherit",
            ("own", "sender"),
            (_FREE,),
        ),
        Claim(
            "It falls when energy must be foraged",
            "after",
            "falls",
            strata=(_FORAGED | _MEDEA,),
            baseline="before",
        ),
        Claim("It then recovers", "last", "rises", strata=(_FORAGED | _MEDEA,), baseline="after"),
        Claim(
            "It recovers further than if robots keep their own genomes",
            "last",
            "rises",
            "inherit",
            ("own", "sender"),
            (_FORAGED,),
        ),
    ),
    figures={
        "active.png": functools.partial(
            _curves,
            series="active",
            labels={
                "Share active, with free energy": _FREE,
                "Share active, with foraged energy": _FORAGED,
            },
            legend={"mEDEA": _MEDEA, "Each robot keeps its own genome": _CONTROL},
        )
    },
)
