"""Traces of sensors and motors in the viewer's panel, one chart at a time."""

import itertools

import numpy as np
import viser
from viser import uplot

from evobot.robot.geometry import Array
from evobot.show.replay import Chart, Replay
from evobot.show.style import PALETTE
from evobot.show.viewer.widgets import set_value

_NONE = "None"
_DASHES = (), (6, 3), (2, 2)
_MAX_TRACES = len(PALETTE) * len(_DASHES)
_PAGE_FRAMES = 150
"""A chart shows so many at a time: three seconds of a gait."""


class Charts:
    """A chart turns its page as the replay goes on, and what has been played is shaded."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self._gui = gui
        self._folder = gui.add_folder("Traces")
        with self._folder:
            self._choice = gui.add_dropdown("Chart", [_NONE])
        self._charts: dict[str, Chart] = {}
        self._times = np.zeros(1)
        self._plot: viser.GuiUplotHandle | None = None
        self._plotted: Chart | None = None
        self._frame = -1

    def load(self, replay: Replay) -> None:
        """Keep to the kind of chart that was chosen, if this replay has it."""
        chosen = self._choice.value if self._charts else None
        self._charts, self._times = {chart.title: chart for chart in replay.charts}, replay.times
        self._choice.options = options = (*self._charts, _NONE)
        set_value(self._choice, chosen if chosen in options else options[0])

    def show(self, frame: int) -> None:
        chart = self._charts.get(self._choice.value)
        if chart is not self._plotted:
            self._replace_plot(chart)
        if chart and self._plot and frame != self._frame:
            self._plot.data, self._frame = self._page(chart, frame), frame

    def _page(self, chart: Chart, frame: int) -> tuple[Array, ...]:
        """Its times, whether each has been played, and the traces."""
        first = max(min(frame - frame % _PAGE_FRAMES, len(self._times) - _PAGE_FRAMES - 1), 0)
        rows = slice(first, first + _PAGE_FRAMES + 1)
        played = self._times[rows] <= self._times[frame]
        return self._times[rows], played.astype(float), *chart.values[rows, :_MAX_TRACES].T

    def _replace_plot(self, chart: Chart | None) -> None:
        if self._plot:
            self._plot.remove()
        self._plot, self._plotted, self._frame = None, chart, -1
        if chart:
            with self._folder:
                self._plot = self._add_plot(chart)

    def _add_plot(self, chart: Chart) -> viser.GuiUplotHandle:
        names = chart.names[:_MAX_TRACES]
        styles = itertools.product(_DASHES, PALETTE)
        # uPlot sets a label as text, never as HTML.
        traces = [
            uplot.Series(label=name, stroke=colour, dash=dash, width=1.25)
            for name, (dash, colour) in zip(names, styles, strict=False)
        ]
        played = uplot.Series(label="played", scale="played", fill="#0000001a", width=0)
        return self._gui.add_uplot(
            self._page(chart, 0),
            (uplot.Series(label="time (s)"), played, *traces),
            title=f"The first {len(names)} traces" if len(chart.names) > len(names) else None,
            scales={"x": uplot.Scale(time=False), "played": uplot.Scale(range=(0, 1))},
            axes=(uplot.Axis(label="Time (s)", labelSize=20, size=32), uplot.Axis(size=50)),
            legend=uplot.Legend(live=False),
            height=190,
        )
