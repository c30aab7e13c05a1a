"""A run with several objectives: its Pareto front, and that front's hypervolume over time."""

import math
from collections.abc import Mapping

import moocore
import numpy as np

from evobot.analysis.report.bodies import draw_bodies
from evobot.analysis.report.offline import Population
from evobot.analysis.report.page import Exhibit, counted
from evobot.analysis.report.records import RunRecord, spread_out
from evobot.analysis.style import (
    BLUE,
    GREEN,
    GREY,
    count_along,
    line,
    mark_number,
    stacked,
    strips,
    wrapped,
)
from evobot.robot.geometry import Array
from evobot.runs.offline_history import OfflineHistory

Objectives = Mapping[str, str]
"""Whether each measure is to be "max" or "min"."""
Front = Mapping[int, Array]
"""By id, the objectives' values; in the order of the first."""

_MOST_PICTURES, _PICTURES_A_ROW = 8, 4
_REFERENCE = 1.1
"""On each objective's scale from 0 at best to 1 at worst, so that a front's ends count too."""
_MOST_EXACT_OBJECTIVES = 5


def trade_offs(
    record: RunRecord, history: OfflineHistory, population: Population, objectives: Objectives
) -> list[Exhibit]:
    """Nothing, while no survivor has every objective."""
    generations = population.generations[population.sparse].tolist()
    fronts = {n: front for n in generations if (front := front_of(history, n, objectives))}
    if not fronts:
        return []
    return [_drawn(record, history, fronts, objectives), _hypervolume(fronts, objectives)]


def _signs(objectives: Objectives) -> Array:
    """What turns each objective into a cost."""
    return np.array([-1.0 if aim == "max" else 1.0 for aim in objectives.values()])


def front_of(history: OfflineHistory, generation: int, objectives: Objectives) -> Front:
    """The survivors that no other dominates."""
    survivors = history.surviving(generation)
    measures = history.measures(survivors.id.tolist()) | {"fitness": survivors.fitness}
    absent = np.full(len(survivors.id), np.nan)
    points = np.column_stack([measures.get(name, absent) for name in objectives])
    known = np.flatnonzero(np.isfinite(points).all(axis=1) & np.isfinite(survivors.fitness))
    if not len(known):
        return {}
    best = known[moocore.is_nondominated(points[known] * _signs(objectives))]
    return {int(survivors.id[n]): points[n] for n in best[np.argsort(points[best, 0])]}


def _drawn(
    record: RunRecord, history: OfflineHistory, fronts: Mapping[int, Front], objectives: Objectives
) -> Exhibit:
    first, last = min(fronts), max(fronts)
    ids, points = list(fronts[last]), np.array(list(fronts[last].values()))
    pictured = spread_out(len(ids), _MOST_PICTURES) if record.evolves_bodies else []
    heights = [3.2, 1.35 * math.ceil(len(pictured) / _PICTURES_A_ROW)][: 1 + bool(pictured)]
    figure, (top, *bottom) = strips(heights)
    axes = top.subplots()
    if first < last:
        earliest = np.array(list(fronts[first].values()))
        axes.plot(*earliest.T[:2], "x", color=GREY, ms=4, label=f"Generation {first:,}")
    marks = "o-" if len(objectives) == 2 else "o"
    axes.plot(*points.T[:2], marks, color=BLUE, ms=4, label=f"Generation {last:,}")
    x_label, y_label, *_ = (
        wrapped(f"{record.heading(name)}, {'higher' if aim == 'max' else 'lower'} is better", 44)
        for name, aim in objectives.items()
    )
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid()
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    caption = f"The {counted(len(ids), 'survivor')} that no other beats in every objective."
    if len(objectives) > 2:
        caption += f" The axes are two of the {len(objectives)} objectives; the CSV file has all."
    if pictured:
        for number, n in enumerate(pictured, start=1):
            mark_number(axes, number, tuple(points[n, :2]))
        titles = ["{}. ({:.3g}, {:.3g})".format(k, *points[n]) for k, n in enumerate(pictured, 1)]
        bodies = [history.store.robot(ids[n]).body for n in pictured]
        draw_bodies(bottom[0], bodies, titles, _PICTURES_A_ROW)
        caption += " The pictures are some of their bodies, at rest and all to one scale."
    columns = {"id": np.array(ids)} | dict(zip(objectives, points.T, strict=True))
    return Exhibit("front", "The Pareto front", caption, columns, figure)


def _hypervolume(fronts: Mapping[int, Front], objectives: Objectives) -> Exhibit:
    costs = [np.array(list(front.values())) * _signs(objectives) for front in fronts.values()]
    best, worst = np.quantile(np.concatenate(costs), [0, 1], axis=0)
    span, reference = np.where(worst > best, worst - best, 1), np.full(len(best), _REFERENCE)
    is_exact = len(objectives) <= _MOST_EXACT_OBJECTIVES
    volumes = [
        moocore.hypervolume(one, ref=reference) if is_exact else moocore.hv_approx(one, reference)
        for one in ((cost - best) / span for cost in costs)
    ]
    x, shares = np.array(list(fronts)), np.divide(volumes, reference.prod())
    figure, [axes] = stacked(1.8, x_label="Generation")
    line(axes, x, shares, GREEN)
    axes.set(ylabel="Hypervolume", ylim=(0, None))
    count_along(axes)
    caption = (
        "The share of a box that each generation's front dominates. The box runs from the best "
        "value of each objective on any of these fronts to a tenth beyond the worst, so the "
        "number is for following this run, and not for comparing it with another."
    )
    if not is_exact:
        caption += " With so many objectives, it is an estimate."
    columns = {"generation": x, "hypervolume": shares}
    return Exhibit("hypervolume", "Hypervolume", caption, columns, figure)
