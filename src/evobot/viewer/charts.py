"""The plots in the viewer's panel: a replay's traces, and a run's progress."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import viser
from viser import uplot

from evobot.analysis.style import PALETTE
from evobot.drawing.replay import FAULT, Chart, Replay
from evobot.robot.geometry import Array
from evobot.viewer.playlist import ProgressCurve
from evobot.viewer.widgets import set_value

_NONE = "None"
_DASHES = (), (6, 3), (2, 2)
_MAX_TRACES = len(PALETTE) * len(_DASHES)
_MARGIN = 0.05
_FAULT_BAR = 0.05
"""The height of the bar that runs on from a fault, as a share of the plot's."""
_PAGE_FRAMES = 150
"""A chart shows so many at a time: three seconds of a gait."""


class Traces:
    """One of a replay's charts at a time. It turns its page as the replay goes on."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._replay: Replay | None = None
        self._shown: tuple[Replay, str, int] | None = None
        with gui.add_folder("Traces"):
            self._choice = gui.add_dropdown("Chart", [_NONE])
            self._plot = _Plot(gui, height=150)

    def load(self, replay: Replay) -> None:
        """Keep to the kind of chart that was chosen, if this replay has it."""
        chosen = self._choice.value if self._replay else None
        self._replay = replay
        self._choice.options = options = (*(chart.title for chart in replay.charts), _NONE)
        set_value(self._choice, chosen if chosen in options else options[0])

    def show(self, frame: int) -> None:
        replay, title = self._replay, self._choice.value
        if replay is None or (replay, title, frame) == self._shown:
            return
        self._shown = replay, title, frame
        if chart := next((chart for chart in replay.charts if chart.title == title), None):
            self._show_page(replay, chart, frame)
        else:
            self._plot.hide()

    def _show_page(self, replay: Replay, chart: Chart, frame: int) -> None:
        times, values = replay.times, chart.values[:, :_MAX_TRACES]
        length = _PAGE_FRAMES if chart.is_paged else len(times)
        first = max(min(frame - frame % length, len(times) - length - 1), 0)
        rows = slice(first, first + length + 1)
        title = f"The first {_MAX_TRACES} traces" if len(chart.names) > _MAX_TRACES else None
        layout = _Layout(title, "Time (s)", None, chart.names[:_MAX_TRACES], _range_of(values))
        fault = max((mark.time for mark in replay.faults), default=None)
        self._plot.show(layout, times[rows], values[rows].T, times[frame], fault)


class ProgressChart:
    """A run's curve, shaded as far as the replay that is shown."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._plot = _Plot(gui, height=135)

    def show(self, curve: ProgressCurve | None, counts: str, number: int) -> None:
        if curve is None or len(curve.numbers) < 2:
            self._plot.hide()
            return
        values = np.array([*curve.series.values()])
        layout = _Layout(None, counts, curve.title, (*curve.series,), _range_of(values))
        self._plot.show(layout, curve.numbers, values, number, curve.last_change)


class _Layout(NamedTuple):
    title: str | None
    x_label: str
    y_label: str | None
    names: tuple[str, ...]
    y_range: tuple[float, float]


class _Plot:
    """Lines, with what has been played shaded, and a red bar from the last fault or event on.

    It is reused for any data, since a browser reports an error if a plot is removed as it changes.
    Its ranges are always given: left to find its own, it goes blank at a leading NaN, and takes new
    data for a zoom.
    """

    def __init__(self, gui: viser.GuiApi, height: int) -> None:
        self._laid_out: object = None
        self._handle = gui.add_uplot(
            (np.zeros(1), np.zeros(1)),
            _series((), has_fault=False),
            scales=_scales((0, 1), (0, 1)),
            legend=uplot.Legend(live=False),
            height=height,
            padding=(8, 16, 0, 0),
            visible=False,
        )
        self._handle.data = _padded(np.zeros(1))

    def hide(self) -> None:
        self._handle.visible = False

    def show(self, layout: _Layout, x: Array, ys: Array, now: float, fault: float | None) -> None:
        plot, x_range = self._handle, (float(x[0]), float(x[-1] if len(x) > 1 else x[0] + 1))
        bars = [] if fault is None else [np.where(x >= fault, _FAULT_BAR, 0.0)]
        plot.data = _padded(x, (x <= now).astype(float), *bars, *ys)
        if (layout, x_range, bool(bars)) != self._laid_out:  # A browser then builds it anew.
            self._laid_out = layout, x_range, bool(bars)
            plot.title, plot.series = layout.title, _series(layout.names, bool(bars))
            plot.axes = _axis(layout.x_label, 28), _axis(layout.y_label, 46)
            plot.scales = _scales(x_range, layout.y_range)
        plot.visible = True


def _padded(x: Array, *ys: Array) -> tuple[Array, ...]:
    """Data for the most series there can be: a busy browser may get new series before new data."""
    return x, *ys, *[x] * (_MAX_TRACES + 2 - len(ys))


def _range_of(values: Array) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = float(known.min(initial=0)), float(known.max(initial=0))
    margin = _MARGIN * (high - low or 1)
    return low - margin, high + margin


def _scales(x: tuple[float, float], y: tuple[float, float]) -> dict[str, uplot.Scale]:
    return {
        "x": uplot.Scale(time=False, range=x),
        "y": uplot.Scale(range=y),
        "share": uplot.Scale(range=(0, 1)),
    }


def _axis(label: str | None, size: int) -> uplot.Axis:
    if label is None:
        return uplot.Axis(size=size)
    return uplot.Axis(size=size, label=label, labelSize=16, labelFont="12px sans-serif")


def _series(names: Sequence[str], has_fault: bool) -> tuple[uplot.Series, ...]:
    """The plotting library sets a label as text, never as HTML."""
    styles = itertools.product(_DASHES, PALETTE)
    traces = (
        uplot.Series(label=name, stroke=colour, dash=dash, width=1.25)
        for name, (dash, colour) in zip(names, styles, strict=False)
    )
    shades = {"so far": "#0000001a"} | ({"fault or event": f"rgb{FAULT}"} if has_fault else {})
    areas = (
        uplot.Series(label=name, scale="share", fill=fill, width=0, points={"show": False})
        for name, fill in shades.items()
    )
    return uplot.Series(), *areas, *traces
