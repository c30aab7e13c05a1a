"""The figures of an on-line run: what its robots believed and achieved, and their lineages."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from evobot.analysis.report.page import Exhibit, columns_of
from evobot.analysis.report.records import Curve, RunRecord
from evobot.analysis.statistics import quantiles
from evobot.analysis.style import (
    BLUE,
    GREEN,
    GREY,
    PALETTE,
    RED,
    band,
    legend_above,
    line,
    new_figure,
    stacked,
    wrapped,
)
from evobot.robot.geometry import Array
from evobot.runs.online_history import HallMember, OnlineHistory
from evobot.score import FAILED
from evobot.worlds.arena.settings import ArenaEvent
from evobot.worlds.modular.settings import Fault

_TIME = "Simulated time (min)"
_REWARD = "Mean reward"
_STORED = "Champion's stored fitness"
_MOST_SPANS = 100
_MOST_ROBOTS = 6
_MOST_CHANGES = 10
_MOST_SIGMAS = 100_000
_MOST_SERIES = 12
_SERIES = {"active": "Active robots", "items": "Items collected"}

Timetable = Sequence[Fault | ArenaEvent]
"""What changes during a life: a modular robot's faults, or the arena's events."""


class Spans(NamedTuple):
    """A run's trials, gathered into the spans of time in which they ended.

    Attributes:
        ends: Each span's last step.
        edges: The spans' bounds, in minutes.
        stored: Robots × spans: the mean stored fitness of the robot's champion.
        score: Likewise, the mean reward in all its trials.
        sigma: The quartiles of the mutations' σ, with a column for each span.
    """

    ends: NDArray[np.int64]
    edges: Array
    stored: Array
    score: Array
    sigma: Array

    @classmethod
    def read(cls, record: RunRecord, history: OnlineHistory) -> Self:
        """A piece at a time, so that memory does not grow with the run."""
        x = record.curve.x
        width = math.ceil(len(x) / _MOST_SPANS)
        edges = np.r_[0, x[width - 1 : -1 : width], x[-1]]
        ends = np.rint(edges[1:] / record.minutes_a_step).astype(np.int64)
        totals = np.zeros((2, 2, record.experiment.world.robots * len(ends)))
        stride, sigmas = record.summary["evaluations"] // _MOST_SIGMAS + 1, []
        for piece in history.trials():
            trials = piece[piece["step"] <= ends[-1]]  # The run may have gone on since.
            spans = np.searchsorted(ends, trials["step"])
            cells = trials["robot"] * len(ends) + spans
            _add(totals[0], cells, trials["champion_fitness"], np.ones(len(cells)))
            _add(totals[1], cells, trials["score"], trials["scored_steps"])
            sampled = np.flatnonzero(trials["sigma"] > 0)[::stride]
            sigmas.append([spans[sampled], trials["sigma"][sampled]])
        spans, sigma = np.hstack([np.empty((2, 0)), *sigmas])
        spread = np.transpose([quantiles(sigma[spans == n]) for n in range(len(ends))])
        with np.errstate(invalid="ignore"):
            stored, score = (totals[:, 0] / totals[:, 1]).reshape(2, -1, len(ends))
        return cls(ends, edges, stored, score, spread)

    @property
    def minutes(self) -> Array:
        """When each span ends."""
        return self.edges[1:]

    @property
    def length(self) -> str:
        """That of a span, for a caption."""
        return f"{60 * self.edges[1]:,.6g} s"


def _add(totals: Array, cells: NDArray[np.intp], values: Array, weights: Array) -> None:
    """Add to each cell's weighted sum, and to its weight. Failures are left out."""
    known = np.isfinite(values) & (values != FAILED)
    totals[0] += np.bincount(cells[known], weights[known] * values[known], totals.shape[1])
    totals[1] += np.bincount(cells[known], weights[known], totals.shape[1])


def performance(spans: Spans, curve: Curve, timetable: Timetable, unit: str) -> Exhibit:
    x, actual = spans.minutes, curve.means(spans.edges)
    stored = np.ma.masked_invalid(spans.stored).mean(axis=0).filled(np.nan)
    figure, [axes] = stacked(2.4, x_label=_TIME)
    line(axes, x, stored, RED, _STORED, "--")
    line(axes, x, actual, BLUE, "Performance")
    past = _mark_changes(axes, timetable, x[-1])
    axes.set(ylabel=_REWARD + unit, xlim=(0, None))
    legend_above(figure, axes)
    caption = (
        "Performance is what the robots really earned, whatever was driving them, recovery "
        f"included. Each point is a mean over the robots, and over {spans.length}."
    )
    caption += "".join(f" At {one.time:g} s, {one}." for one in past[:_MOST_CHANGES])
    columns = {"minutes": x, "performance": actual, "champion_fitness": stored}
    return Exhibit("performance", "Performance", caption, columns, figure)


def _mark_changes(axes: Axes, timetable: Timetable, minutes: float) -> Timetable:
    """Draw those that have happened by then, and return them."""
    past = [one for one in timetable if one.time < 60 * minutes]
    for number, one in enumerate(past):
        label = "Fault" if isinstance(one, Fault) else "Event"
        axes.axvline(one.time / 60, color=GREY, linestyle=":", label=None if number else label)
    return past


def robots(spans: Spans, timetable: Timetable, unit: str) -> Exhibit:
    x, stored, actual = spans.minutes, spans.stored, spans.score
    count = len(stored)
    shown = min(count, _MOST_ROBOTS)
    figure, panels = stacked(*[max(1.0, 2 / shown)] * shown, x_label=_TIME)
    for robot, axes in enumerate(panels):
        line(axes, x, stored[robot], RED, _STORED, "--")
        line(axes, x, actual[robot], BLUE, "Score of all its trials")
        _mark_changes(axes, [one for one in timetable if one.robot in (None, robot)], x[-1])
        axes.set_title(f"Robot {robot}" if count > 1 else "", pad=2)
        axes.sharey(panels[0])
    panels[0].autoscale(axis="y")
    panels[0].set_xlim(0, None)
    figure.supylabel(_REWARD + unit)
    legend_above(figure, max(panels, key=lambda axes: len(axes.lines)))
    caption = (
        "What each robot holds its champion to be worth, beside what it scored with champions and "
        f"challengers alike. Each point is a mean over {spans.length}."
    )
    if shown < count:
        caption += f" These are the first {shown} of {count:,} robots; the CSV file has all."
    columns = {"robot": np.arange(count).repeat(len(x)), "minutes": np.tile(x, count)}
    columns |= {"champion_fitness": stored.ravel(), "score": actual.ravel()}
    return Exhibit("robots", "Each robot", caption, columns, figure)


def sigma(spans: Spans) -> list[Exhibit]:
    """Nothing, if no genome was made by mutation."""
    x, (low, median, high) = spans.minutes, spans.sigma
    if np.isnan(median).all():
        return []
    figure, [axes] = stacked(1.9, x_label=_TIME)
    line(axes, x, median, GREEN, "Median")
    band(axes, x, low, high, GREEN, "Middle half")
    axes.set(ylabel="Mutation size σ", yscale="log", xlim=(0, None))
    axes.set_ylim(np.nanmin(low) / 2, np.nanmax(high) * 2)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    legend_above(figure, axes)
    caption = f"The σ of the mutants that all robots tried over {spans.length}, on a log scale."
    columns = {"minutes": x, "lower_quartile": low, "median": median, "upper_quartile": high}
    return [Exhibit("sigma", "Mutation size", caption, columns, figure)]


def series(history: OnlineHistory, spans: Spans, timetable: Timetable) -> list[Exhibit]:
    """Nothing, if the run has recorded no series."""
    x, columns = spans.minutes, dict[str, Array]()
    for name, (steps, values) in history.series().items():
        totals, past = np.zeros((2, len(x))), steps <= spans.ends[-1]
        cells = np.searchsorted(spans.ends, steps[past])
        _add(totals, cells, values[past], np.ones(len(cells)))
        columns[name] = totals[0] / np.where(totals[1], totals[1], np.nan)
    if not (shown := list(columns)[:_MOST_SERIES]):
        return []
    figure, panels = stacked(*[1.2] * len(shown), x_label=_TIME)
    for axes, name in zip(panels, shown, strict=True):
        known = np.isfinite(columns[name])
        line(axes, x[known], columns[name][known], BLUE)
        _mark_changes(axes, timetable, x[-1])
        label = _SERIES.get(name, name.replace("_", " ").capitalize())
        axes.update_datalim([(0, 0)])
        axes.set(ylabel=wrapped(label, 16), xlim=(0, None))
    caption = f"Each point is a mean over {spans.length}."
    return [Exhibit("population", "The population", caption, {"minutes": x} | columns, figure)]


def lineages(history: OnlineHistory, spans: Spans) -> list[Exhibit]:
    """Nothing, if no genome had a parent."""
    if not (births := _births_by_founder(history, spans.ends)):
        return []
    x, counts = spans.minutes[list(births)], np.array(list(map(len, births.values())), float)
    shares = [{founder: n / own.total() for founder, n in own.items()} for own in births.values()]
    weight = Counter[int]()
    for own in shares:
        weight.update(own)
    largest = [founder for founder, _ in weight.most_common(len(PALETTE) - 1)]
    layers = {f"genome_{n}": np.array([own.get(n, 0) for own in shares]) for n in largest}
    if len(weight) > len(largest):
        layers["others"] = np.maximum(1 - np.sum(list(layers.values()), axis=0), 0).round(12)
    figure, (top, bottom) = stacked(2.0, 1.1, x_label=_TIME)
    labels = [name.replace("_", " ").capitalize() for name in layers]
    steps = [np.append(layer[0], layer) for layer in layers.values()]
    colours = [*PALETTE[: len(largest)], "#DDDDDD"]
    top.stackplot(np.append(0, x), steps, labels=labels, colors=colours, step="pre", lw=0)
    top.set(ylabel="Share of births", xlim=(0, x[-1]), ylim=(0, 1))
    line(bottom, x, counts, GREEN)
    bottom.set(ylabel="Lineages\nwith a birth", ylim=(0, 1.1 * counts.max()))
    bottom.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    legend_above(figure, top)
    caption = (
        "A lineage is the descendants of one genome that had no parent, by way of first parents. "
        f"Above are the largest; below is how many had a birth over {spans.length}."
    )
    columns = {"minutes": x, "lineages": counts} | layers
    return [Exhibit("lineages", "Lineages", caption, columns, figure)]


def _births_by_founder(history: OnlineHistory, ends: NDArray[np.int64]) -> dict[int, Counter[int]]:
    """For each span, how many genomes were born to each founder's lineage."""
    founders, births = np.zeros(1, np.int64), dict[int, Counter[int]]()
    for piece in history.births():
        ids, parents = piece["id"], piece["parent"]
        founders = np.pad(founders, (0, max(ids.max() + 1 - len(founders), 0)))
        founders[ids] = np.where((parents > 0) & (parents < ids), parents, ids)
        # Each pass halves the way from every genome to its founder.
        while (founders[ids] != (above := founders[founders[ids]])).any():
            founders[ids] = above
        born = piece[(parents > 0) & (piece["step"] <= ends[-1])]
        spans = np.searchsorted(ends, born["step"])
        for span in np.unique(spans).tolist():
            own = founders[born["id"][spans == span]].tolist()
            births.setdefault(span, Counter()).update(own)
    return dict(sorted(births.items()))


def hall_of_fame(members: Sequence[HallMember], timetable: Timetable, unit: str) -> Exhibit:
    columns = columns_of(HallMember._fields, members)
    ranks, scores = columns["rank"], np.array(columns.pop("starts"))
    for name in ("stored_fitness", "validated_fitness"):
        columns[name] = [np.nan if value == FAILED else value for value in columns[name]]
    scores[scores == FAILED] = np.nan
    rank_of_trial = np.repeat(ranks, scores.shape[1])
    figure = new_figure(2.8)
    axes = figure.subplots()
    axes.plot(ranks, columns["stored_fitness"], "v", color=RED, label="Stored fitness")
    axes.plot(ranks, columns["validated_fitness"], "D", color=BLUE, label="Mean from fresh starts")
    axes.plot(rank_of_trial + 0.18, scores.ravel(), ".", color=GREY, ms=4, label="One start")
    axes.set(xlabel="Rank by stored fitness", ylabel=_REWARD + unit)
    axes.set(xticks=ranks, xlim=(ranks[0] - 0.5, ranks[-1] + 0.5))
    axes.grid(axis="y")
    legend_above(figure, axes)
    for start, own in enumerate(scores.T):
        columns[f"start_{start}"] = own.tolist()
    caption = (
        "The champions with the highest stored fitness, each tried again alone from fresh starts. "
        "Stored fitness flatters, since it keeps lucky trials. The best mean is the run's champion."
    )
    if timetable:
        caption += (
            " Fresh starts are in the world as the run leaves it, with every fault that strikes "
            "all the robots."
        )
    return Exhibit("hall-of-fame", "Hall of fame", caption, columns, figure)
