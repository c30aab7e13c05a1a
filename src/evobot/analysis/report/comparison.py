"""The section on a study, or on several runs of one task."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from evobot.algorithms.online.records import WINDOW_STEPS
from evobot.analysis.report.bodies import draw_bodies, form_spread
from evobot.analysis.report.groups import RunGroup, described, groups_of
from evobot.analysis.report.page import Exhibit, Section, columns_of, counted, listed
from evobot.analysis.report.records import RunRecord, spread_out
from evobot.analysis.statistics import (
    ALPHA,
    FEWEST_FOR_INTERVAL,
    Medians,
    cliffs_delta,
    holm,
    least_p,
    medians,
    rank_test,
)
from evobot.analysis.style import (
    PALETTE,
    band,
    count_along,
    legend_above,
    line,
    new_figure,
    panels_in_rows,
    stacked,
    strips,
    wrapped,
)
from evobot.robot.geometry import Array
from evobot.runs.offline_history import Birth, OfflineHistory
from evobot.runs.store import Store
from evobot.score import FAILED

Measure = Callable[[RunRecord, float], float]
"""A run's result, had it stopped at some point."""

BANDS = (
    "A band is the median's 95% confidence interval, point by point. It takes "
    f"{FEWEST_FOR_INTERVAL} runs; where there are fewer, each run is a faint line instead."
)

_MOST_DRAWN = 2 * len(PALETTE)
_LINE_STYLES = ("-", "--", "-.", ":")
_POINTS, _SPANS = 400, 25
_MOST_MEASURES = 24
_PICTURES_A_GROUP = 5
_SPREAD = "spread_of_forms"
_TESTS = (
    "Each pair is compared at the largest budget that all its runs have reached, by a two-sided "
    "Mann–Whitney test. Cliff's δ runs from −1 to 1, and is positive when the first group's runs "
    "tend to be higher; low and high bound its 95% interval, which is not adjusted. Holm's method "
    "adjusts p for the {tests} here, and the verdict is at 0.05. “Inconclusive” does not mean that "
    "the groups are alike."
)


class Scale(NamedTuple):
    """How one kind of run is followed and judged.

    Attributes:
        budget: What it spends, as a column's heading.
        x_label: The same, for an axis.
        y_label: What its curve shows.
        sample: Gives places along a group's curves, and a row of values for each run.
        measures: By name.
    """

    budget: str
    x_label: str
    y_label: str
    sample: Callable[[RunGroup], tuple[Array, Array]]
    measures: Mapping[str, Measure]


def _scale_of(record: RunRecord) -> Scale:
    if record.is_online:
        measures = {"Mean performance": _mean_performance, "Final performance": _final_performance}
        return Scale("minutes", "Simulated time (min)", "Performance", _span_means, measures)
    best = f"Best fitness{record.unit_suffix}"
    return Scale("evaluations", "Evaluations", best, _best_so_far, {best: _best_fitness})


def _results(group: RunGroup, measure: Measure, end: float) -> Array:
    return np.array([measure(run, end) for run in group.runs])


def _best_so_far(group: RunGroup) -> tuple[Array, Array]:
    places = np.unique(np.linspace(1, group.end, _POINTS).round().astype(int))
    return places, np.array([run.curve.latest(places) for run in group.runs])


def _span_means(group: RunGroup) -> tuple[Array, Array]:
    trials = min(len(run.curve.x) for run in group.runs)
    edges = np.linspace(0, group.end, min(trials, _SPANS) + 1)
    return edges[1:], np.array([run.curve.means(edges) for run in group.runs])


def _best_fitness(run: RunRecord, end: float) -> float:
    return float(run.curve.latest(np.array([end]))[0])


def _mean_performance(run: RunRecord, end: float) -> float:
    return float(run.curve.means(np.array([0, end]))[0])


def _final_performance(run: RunRecord, end: float) -> float:
    start = max(end - WINDOW_STEPS * run.minutes_a_step, 0)
    return float(run.curve.means(np.array([start, end]))[0])


def comparison(records: Sequence[RunRecord]) -> Section:
    groups, scale = groups_of(records), _scale_of(records[0])
    tests, too_few = _pairwise_tests(groups, scale)
    end = min(group.end for group in groups)
    drawn = _best_groups(groups, scale, end)
    exhibits = [
        _group_table(groups, scale),
        _progress(groups, drawn, scale),
        _outcomes(groups, drawn, scale, end),
        *tests,
        *_champions(groups, drawn),
        _run_table(groups),
    ]
    kind = "on-line" if records[0].is_online else "off-line"
    title = f"{counted(len(records), f'{kind} run')} of {records[0].task}"
    return Section(title, exhibits, cautions=[*_cautions(groups, scale), *too_few])


def draw_median(axes: Axes, x: Array, values: Array, label: str, place: int = 0) -> Medians:
    """Of a row of values for each run. `place` chooses the colour and the style of line."""
    colour, style = PALETTE[place % len(PALETTE)], _LINE_STYLES[place % len(_LINE_STYLES)]
    middle = medians(values)
    line(axes, x, middle.value, colour, label, style)
    if len(values) >= FEWEST_FOR_INTERVAL:
        band(axes, x, middle.low, middle.high, colour)
    elif len(values) > 1:
        axes.plot(x, values.T, color=colour, linewidth=0.5, alpha=0.4)
    return middle


def _cautions(groups: Sequence[RunGroup], scale: Scale) -> list[str]:
    def names(runs: Sequence[RunRecord]) -> str:
        return listed([str(run.folder) for run in runs])

    cautions = []
    if worlds := sorted({key for g in groups for key in g.settings if key.startswith("world.")}):
        cautions.append(
            f"The groups earned their results in different worlds ({listed(worlds)}). A "
            "difference between them may only mean that one world is easier."
        )
    if len(ends := sorted({group.end for group in groups})) > 1:
        cautions.append(
            f"The groups reached different budgets, from {ends[0]:,.10g} to {ends[-1]:,.10g} "
            f"{scale.budget}. They are compared only as far as they have in common."
        )
    if runs := [run for group in groups for run in group.runs if not run.finished]:
        cautions.append(f"Unfinished, and counted as far as they have come: {names(runs)}.")
    if runs := [run for group in groups for run in group.unfinished]:
        cautions.append(f"Left out, as unfinished: {names(runs)}.")
    if runs := [run for group in groups for run in group.repeats]:
        cautions.append(f"Left out, as having another run's settings and seed: {names(runs)}.")
    if runs := [run for group in groups for run in group.runs if run.curve.y[-1] == -np.inf]:
        cautions.append(f"Ranked last and not drawn, as every individual failed: {names(runs)}.")
    if len(groups) > _MOST_DRAWN:
        cautions.append(f"Only the best {_MOST_DRAWN} groups are drawn; the CSV files have all.")
    return cautions


def _best_groups(groups: Sequence[RunGroup], scale: Scale, end: float) -> list[RunGroup]:
    measure = next(iter(scale.measures.values()))
    ranked = sorted(groups, key=lambda group: -np.median(_results(group, measure, end)))
    return [group for group in groups if group in ranked[:_MOST_DRAWN]]


def _row_labels(drawn: Sequence[RunGroup]) -> list[str]:
    return [wrapped(group.label, 32) for group in drawn]


def _rows_height(drawn: Sequence[RunGroup]) -> float:
    """In inches, enough for a row for each group beside its label."""
    lines = max(label.count("\n") + 1 for label in _row_labels(drawn))
    return len(drawn) * max(0.35, 0.08 + 0.15 * lines)


def _group_table(groups: Sequence[RunGroup], scale: Scale) -> Exhibit:
    rows = [
        (
            group.label,
            len(group.runs),
            group.end,
            name,
            *map(float, medians(_results(group, measure, group.end))),
            described(group.settings),
        )
        for name, measure in scale.measures.items()
        for group in groups
    ]
    headings = "group", "runs", scale.budget, "measure", "median", "low", "high", "settings"
    caption = (
        "The runs of a group differ only in seed. Low and high bound the 95% confidence interval "
        f"of the median at the group's own end, given at least {FEWEST_FOR_INTERVAL} runs."
    )
    columns = columns_of(headings, rows)
    if columns["settings"] == columns["group"] or len(groups) == 1:
        del columns["settings"]
    else:
        caption += " The settings are all those that differ, defaults too."
    return Exhibit("groups", "Groups", caption, columns)


def _progress(groups: Sequence[RunGroup], drawn: Sequence[RunGroup], scale: Scale) -> Exhibit:
    labels = [wrapped(group.label, 90) for group in drawn]
    lines = "\n".join(labels).split("\n")
    columns = max(1, min(4, 100 // (max(map(len, lines)) + 8)))
    figure, [axes] = stacked(2.8 + 0.18 * len(lines) / columns, x_label=scale.x_label)
    rows = []
    for group in groups:
        x, values = scale.sample(group)
        if group in drawn:
            draw_median(axes, x, values, labels[drawn.index(group)], drawn.index(group))
        rows += [(group.label, *row) for row in zip(x, *medians(values), strict=True)]
    axes.set(ylabel=scale.y_label, xlim=(0, None))
    if not groups[0].runs[0].is_online:
        count_along(axes)
    legend_above(figure, axes, columns)
    numbers = columns_of(("group", scale.budget, "median", "low", "high"), rows)
    return Exhibit("progress", "Progress", f"The median of each group. {BANDS}", numbers, figure)


def _outcomes(
    groups: Sequence[RunGroup], drawn: Sequence[RunGroup], scale: Scale, end: float
) -> Exhibit:
    figure = new_figure(0.8 + _rows_height(drawn))
    panels = figure.subplots(1, len(scale.measures), sharey=True, squeeze=False)[0]
    rows = []
    for axes, (name, measure) in zip(panels, scale.measures.items(), strict=True):
        for group in groups:
            values = _results(group, measure, end)
            seeds = (run.experiment.seed for run in group.runs)
            rows += [(name, group.label, end, *pair) for pair in zip(seeds, values, strict=True)]
            if group in drawn:
                _draw_outcome(axes, drawn.index(group), values)
        axes.set(xlabel=name, ylim=(len(drawn) - 0.4, -0.6))
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(drawn)), _row_labels(drawn))
    caption = (
        f"After {end:,.10g} {scale.budget}. A dot is a run, the diamond is the median, and the "
        "bar, given enough runs, is its 95% confidence interval."
    )
    numbers = columns_of(("measure", "group", scale.budget, "seed", "value"), rows)
    return Exhibit("outcomes", "Outcomes", caption, numbers, figure)


def _draw_outcome(axes: Axes, row: int, values: Array) -> None:
    middle, colour = medians(values), PALETTE[row % len(PALETTE)]
    heights = row + np.linspace(-0.28, -0.02, len(values))  # So that equal runs can all be seen.
    axes.plot(values, heights, "o", color=colour, markersize=3.5, alpha=0.75, markeredgewidth=0)
    axes.plot([middle.low, middle.high], [row + 0.2] * 2, color="black")
    axes.plot(middle.value, row + 0.2, "D", color="black", markersize=4)


def _run_table(groups: Sequence[RunGroup]) -> Exhibit:
    names = ["evaluations", "best_fitness"]
    if groups[0].runs[0].is_online:
        names += ["mean_performance", "final_performance"]
    rows = [
        (group.label, str(run.experiment.seed), *map(run.summary.get, names), str(run.folder))
        for group in groups
        for run in group.runs
    ]
    columns = columns_of(("group", "seed", *names, "folder"), rows)
    summaries = [run.summary for group in groups for run in group.runs]
    if any("audit_median" in summary for summary in summaries):
        for name in ("audit_median", "audit_worst"):
            scores = (summary.get(name) for summary in summaries)
            columns[name] = [None if score == FAILED else score for score in scores]
        columns["audit_flags"] = [", ".join(one.get("audit_flags", ())) for one in summaries]
    failures = [summary.get("failures", {}) for summary in summaries]
    for reason in sorted({reason for counts in failures for reason in counts}):
        columns[f"failed: {reason}"] = [counts.get(reason, 0) for counts in failures]
    caption = "Every run that counts, with its results at its own end."
    return Exhibit("runs", "Runs", caption, columns)


def _pairwise_tests(groups: Sequence[RunGroup], scale: Scale) -> tuple[list[Exhibit], list[str]]:
    """The table, if any pair has enough runs; and cautions about those that do not."""
    possible = list(itertools.combinations(groups, 2))
    testable = [pair for pair in possible if _least_p(*pair) <= ALPHA]
    tests = len(testable) * len(scale.measures)
    cautions = []
    if untested := len(possible) - len(testable):
        which = f"{untested:,} of the {len(possible):,} pairs of groups" if tests else "the groups"
        cautions.append(
            f"There are too few runs to test {which}: no outcome could reach p ≤ 0.05, and any "
            "difference may be chance. A test needs at least four runs in each group."
        )
    if tests and min(_least_p(*pair) for pair in testable) * tests > ALPHA:
        cautions.append(
            f"There are too few runs for {tests:,} tests: once adjusted, no outcome could "
            "reach p ≤ 0.05. Raise study.replicates, or compare fewer groups."
        )
    return [_test_table(testable, scale)] if tests else [], cautions


def _least_p(first: RunGroup, second: RunGroup) -> float:
    sizes = len(first.runs), len(second.runs)
    return least_p(*sizes) if min(sizes) > 1 else 1.0


def _test_table(pairs: Sequence[tuple[RunGroup, RunGroup]], scale: Scale) -> Exhibit:
    rows = []
    for (name, measure), (first, second) in itertools.product(scale.measures.items(), pairs):
        end = min(first.end, second.end)
        one, other = _results(first, measure, end), _results(second, measure, end)
        outcome = *cliffs_delta(one, other), rank_test(one, other)
        rows.append((name, first.label, second.label, end, *outcome))
    headings = "measure", "first", "second", scale.budget, "cliffs_delta", "low", "high", "p"
    columns = columns_of(headings, rows)
    columns["adjusted_p"] = holm(columns["p"])
    columns["verdict"] = [
        "inconclusive" if p > ALPHA else f"the {'first' if delta > 0 else 'second'} is higher"
        for p, delta in zip(columns["adjusted_p"], columns["cliffs_delta"], strict=True)
    ]
    caption = _TESTS.format(tests=counted(len(rows), "test"))
    return Exhibit("tests", "Pairwise tests", caption, columns)


def _champions(groups: Sequence[RunGroup], drawn: Sequence[RunGroup]) -> list[Exhibit]:
    """The measures and the bodies of off-line runs' champions."""
    runs = [run for group in groups for run in group.runs]
    scored = [run for run in runs if not run.is_online and run.result > -np.inf]
    champions = {run: _champion_of(run) for run in scored}
    exhibits = _measures(groups, drawn, champions)
    if pictured := [g for g in drawn if any(r.evolves_bodies and r in champions for r in g.runs)]:
        exhibits.append(_bodies(pictured, champions))
    return exhibits


def _champion_of(run: RunRecord) -> Birth:
    """Where bodies evolve, its measures include the spread of forms among the last survivors."""
    with Store(run.folder) as store:
        history = OfflineHistory(store)
        champion = history.birth(store.require_champion().id)
        if not run.evolves_bodies:
            return champion
        survivors = history.surviving(history.standing().generation).id
        measures = {_SPREAD: form_spread(store, survivors.tolist()), **champion.score.measures}
    return champion._replace(score=replace(champion.score, measures=measures))


def _measures(
    groups: Sequence[RunGroup], drawn: Sequence[RunGroup], champions: Mapping[RunRecord, Birth]
) -> list[Exhibit]:
    """Nothing, if no measure that all the champions have differs among them."""
    values = {run: champion.score.measures for run, champion in champions.items()}
    names = [
        name
        for name in next(iter(values.values()), ())
        if all(name in own for own in values.values())
        and len({own[name] for own in values.values()}) > 1
    ]
    if not names:
        return []
    shown, across = names[:_MOST_MEASURES], min(len(names), 4)
    figure, panels = panels_in_rows(len(shown), across, 0.55 + _rows_height(drawn))
    for number, (axes, name) in enumerate(zip(panels, shown, strict=True)):
        for row, group in enumerate(drawn):
            if own := [values[run][name] for run in group.runs if run in values]:
                _draw_outcome(axes, row, np.array(own))
        labels = _row_labels(drawn) if number % across == 0 else []
        axes.set_yticks(range(len(drawn)), labels, size=8)
        axes.set(title=wrapped(groups[0].runs[0].heading(name), 18), ylim=(len(drawn) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=2)
        axes.tick_params(axis="x", labelsize=7)
        axes.grid(axis="x")
    rows = [
        (group.label, str(run.experiment.seed), name, values[run][name])
        for group in groups
        for run in group.runs
        for name in (names if run in values else ())
    ]
    caption = "A dot is a run's champion at the run's end, and the rest is as for the outcomes."
    if _SPREAD in names:
        caption += (
            " The spread of forms is of each run's last survivors: the mean distance between two "
            "of them in the seven of Miras's measures of form that run from 0 to 1."
        )
    columns = columns_of(("group", "seed", "measure", "value"), rows)
    return [Exhibit("champion-measures", "The champions' measures", caption, columns, figure)]


def _bodies(groups: Sequence[RunGroup], champions: Mapping[RunRecord, Birth]) -> Exhibit:
    heights = [1.25 + 0.17 * wrapped(group.label, 90).count("\n") for group in groups]
    (figure, parts), rows = strips(heights), []
    for strip, group in zip(parts, groups, strict=True):
        ranked = sorted((run for run in group.runs if run in champions), key=lambda r: -r.result)
        runs = [ranked[n] for n in spread_out(len(ranked), _PICTURES_A_GROUP)]
        titles = [f"Seed {run.experiment.seed}: {run.result:.3g}" for run in runs]
        bodies = [champions[run].robot.body for run in runs]
        strip.suptitle(wrapped(group.label, 90), x=0.01, ha="left", size=9, weight="bold")
        draw_bodies(strip, bodies, titles, _PICTURES_A_GROUP)
        rows += [(group.label, str(run.experiment.seed), run.result) for run in runs]
    caption = (
        f"Up to {_PICTURES_A_GROUP} champions of each group, from the best to the worst, with "
        "their fitness. They are at rest, and each row is to one scale."
    )
    columns = columns_of(("group", "seed", "fitness"), rows)
    return Exhibit("champion-bodies", "The champions' bodies", caption, columns, figure)
