"""The figures of an off-line run's population, and of its champion's ancestry."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from evobot.algorithms.offline.learning import LEARN
from evobot.analysis.report.bodies import SAMPLE, body_diversity, draw_bodies, sample_of
from evobot.analysis.report.page import Exhibit, counted
from evobot.analysis.report.records import RunRecord, spread_out
from evobot.analysis.statistics import quantiles
from evobot.analysis.style import (
    BLUE,
    GREEN,
    GREY,
    RED,
    band,
    count_along,
    legend_above,
    line,
    mark_number,
    panels_in_rows,
    stacked,
    strips,
    wrapped,
)
from evobot.robot.body import Body
from evobot.robot.brain import TUNABLE
from evobot.robot.geometry import Array
from evobot.robot.robot import Robot
from evobot.runs.offline_history import Cohort, OfflineHistory
from evobot.worlds.arena.controller import Controller

_FEWEST_GENERATIONS, _MOST_GENERATIONS, _MOST_INDIVIDUALS = 50, 1000, 200_000
"""A long run is read at evenly spaced generations, so that its length does not slow a report."""
_MOST_BARS = 100
_MOST_MEASURES = 24
_MOST_PICTURES, _PICTURES_A_ROW = 6, 3
_QUARTILES = ("lower_quartile", "median", "upper_quartile")


class Population(NamedTuple):
    """A run at some of its generations. Each array has a column for each generation.

    Attributes:
        generations: Their numbers.
        evaluations: How many had been made by then.
        champions: The best so far.
        survivors: The quartiles of their fitness.
        parts: The fewest, the median and the most among the survivors.
        newborn: The quartiles of the offspring's fitness, before any learning.
        learned: The same, after it.
        failed: The share of the offspring that failed.
    """

    generations: NDArray[np.int64]
    evaluations: NDArray[np.int64]
    champions: Cohort
    survivors: Array
    parts: Array
    newborn: Array
    learned: Array
    failed: Array

    @classmethod
    def read(cls, history: OfflineHistory, last: int) -> Self:
        size = len(history.born_in(last).id) + len(history.surviving(last).id)
        count = min(max(_MOST_INDIVIDUALS // size, _FEWEST_GENERATIONS), _MOST_GENERATIONS)
        standings = [history.standing(n + 1) for n in spread_out(last, count)]
        numbers, spent, champions, _ = zip(*standings, strict=True)
        columns = zip(*(_statistics(history, number) for number in numbers), strict=True)
        best = history.cohort(champions)
        return cls(np.array(numbers), np.array(spent), best, *map(np.transpose, columns))

    @property
    def sparse(self) -> list[int]:
        """The places of a few of its generations, for what is slow to read."""
        return spread_out(len(self.generations), _FEWEST_GENERATIONS)


def _statistics(history: OfflineHistory, generation: int) -> tuple[Any, ...]:
    """One generation's column of a `Population`, from `survivors` on."""
    survivors, born = history.surviving(generation), history.born_in(generation)
    is_newborn = born.operators != LEARN
    return (
        quantiles(survivors.fitness),
        quantiles(survivors.parts, (0, 0.5, 1)),
        quantiles(born.fitness[is_newborn]),
        quantiles(_learned(born)[is_newborn]),
        np.isnan(born.fitness[is_newborn]).mean(),
    )


def _learned(born: Cohort) -> Array:
    """For each of a generation's individuals, the best of its own fitness and its lessons'."""
    best, is_lesson = born.fitness.copy(), born.operators == LEARN
    np.fmax.at(best, born.parent[is_lesson] - born.id[0], born.fitness[is_lesson])
    return best


def _quartile_columns(prefix: str, rows: Iterable[Array]) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{name}": row for name, row in zip(_QUARTILES, rows, strict=True)}


def _draw_population(axes: Axes, x: NDArray[np.int64], best: Array, spread: Array, of: str) -> None:
    low, median, high = spread
    line(axes, x, best, RED, "Best so far")
    line(axes, x, median, BLUE, "Survivors' median", "--")
    band(axes, x, low, high, BLUE, f"Survivors' {of}")
    count_along(axes)


def fitness(record: RunRecord, population: Population) -> Exhibit:
    x, best, failed = population.generations, population.champions.fitness, population.failed
    figure, panels = stacked(2.6, *[0.9] * bool(failed.any()), x_label="Generation")
    _draw_population(panels[0], x, best, population.survivors, "middle half")
    size, median = 3 if len(x) <= _MOST_BARS else 1, population.newborn[1]
    if not np.array_equal(median, population.survivors[1]):  # They would hide behind that line.
        panels[0].plot(x, median, ".", color=GREY, ms=size, zorder=1, label="Offspring's median")
    panels[0].set_ylabel(record.heading("fitness"))
    legend_above(figure, panels[0])
    caption = "No robot failed."
    if record.summary["failures"]:
        caption = "Robots that failed have no fitness, and are left out."
    if failed.any():
        _draw_failures(panels[1], x, failed)
        caption += " Below is their share of the offspring."
    if len(x) < x[-1]:
        caption += f" This shows {len(x):,} of the {x[-1]:,} generations, evenly spaced."
    columns = {"generation": x, "evaluations": population.evaluations, "best_so_far": best}
    columns |= _quartile_columns("survivors", population.survivors)
    columns |= {"newborn_median": median, "newborn_failed_share": failed}
    return Exhibit("fitness", "Fitness", caption, columns, figure)


def _draw_failures(axes: Axes, generations: NDArray[np.int64], shares: Array) -> None:
    bars = np.array_split(np.arange(len(shares)), min(len(shares), _MOST_BARS))
    edges = np.array([0, *(generations[bar[-1]] for bar in bars)]) + 0.5
    axes.stairs([shares[bar].mean() for bar in bars], edges, fill=True, color=GREY)
    axes.set_ylabel("Failed")
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def learning(record: RunRecord, population: Population) -> Exhibit:
    x = population.generations
    figure, [axes] = stacked(2.2, x_label="Generation")
    for (low, median, high), colour, label, style in (
        (population.newborn, GREY, "At birth", "--"),
        (population.learned, BLUE, "After learning", "-"),
    ):
        line(axes, x, median, colour, label, style)
        band(axes, x, low, high, colour)
    axes.set_ylabel(record.heading("fitness"))
    count_along(axes)
    legend_above(figure, axes)
    columns = {"generation": x} | _quartile_columns("at_birth", population.newborn)
    columns |= _quartile_columns("learned", population.learned)
    caption = "The offspring's median and middle half, before and after they tuned their brains."
    return Exhibit("learning", "Learning", caption, columns, figure)


def body_size(population: Population) -> Exhibit:
    x, champion = population.generations, population.champions.parts.astype(float)
    figure, [axes] = stacked(1.9, x_label="Generation")
    _draw_population(axes, x, champion, population.parts, "range")
    axes.set(ylabel="Parts", ylim=(0, max(population.parts.max(), champion.max()) + 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(figure, axes)
    names = "survivors_fewest", "survivors_median", "survivors_most"
    columns = {"generation": x, "best_so_far": champion}
    columns |= dict(zip(names, population.parts, strict=True))
    return Exhibit("body-size", "Body size", "The number of parts in a body.", columns, figure)


def measures(record: RunRecord, history: OfflineHistory, population: Population) -> list[Exhibit]:
    """Nothing, if none of the champion's measures ever differs among the survivors."""
    x = population.generations[population.sparse]
    best = history.measures(population.champions.id[population.sparse].tolist())
    names = [name for name in best if np.isfinite(best[name][-1]) and name != "parts"]
    rows = defaultdict(list)
    for generation in x.tolist():
        survivors = history.surviving(generation)
        values = history.measures(survivors.id[np.isfinite(survivors.fitness)].tolist())
        for name in names:
            rows[name].append(quantiles(values[name]))
    spreads = {name: np.transpose(rows[name]) for name in names}
    varied = [name for name in names if np.ptp(quantiles(spreads[name], (0, 1))) > 0]
    if not varied:
        return []
    figure, panels = panels_in_rows(len(varied[:_MOST_MEASURES]), min(len(varied), 4), 1.45)
    for axes, name in zip(panels, varied, strict=False):
        _draw_population(axes, x, best[name], spreads[name], "middle half")
        axes.set_title(wrapped(record.heading(name), 24))
        axes.locator_params(nbins=3)
        axes.set_xlim(left=0)
    figure.supxlabel("Generation")
    legend_above(figure, panels[0])
    columns = {"measure": np.repeat(varied, len(x)), "generation": np.tile(x, len(varied))}
    columns["best_so_far"] = np.concatenate([best[name] for name in varied])
    columns |= _quartile_columns("survivors", np.hstack([spreads[name] for name in varied]))
    caption = "The measures of form and behaviour that changed. The best is the fittest robot's."
    if any(name.startswith("ground_time") for name in varied):
        caption += " Ground times are of the limbs' last parts, in the order of the body's tree."
    return [Exhibit("measures", "Measures", caption, columns, figure)]


def diversity(record: RunRecord, history: OfflineHistory, population: Population) -> Exhibit:
    x, of_bodies, values = population.generations[population.sparse], record.evolves_bodies, []
    for generation in x.tolist():
        robots = sample_of(history.store, history.surviving(generation).id.tolist())
        bodies = [robot.body for robot in robots if of_bodies]
        values.append(body_diversity(bodies) if of_bodies else brain_diversity(robots))
    name = "Body diversity" if of_bodies else "Brain diversity"
    figure, [axes] = stacked(1.6, x_label="Generation")
    line(axes, x, np.array(values), GREEN)
    axes.set(ylabel=name, ylim=(0, 1 if of_bodies else None))
    count_along(axes)
    definition = (
        "The share of two survivors' parts that they do not have in common, averaged over all "
        "pairs. A part is in common if both have its type at the same place in the tree."
        if of_bodies
        else "The standard deviation of a weight or a neuron's parameter among the survivors, "
        "averaged over those that all of them have."
    )
    sample = f"up to {SAMPLE} survivors in up to {_FEWEST_GENERATIONS} generations"
    caption = f"{definition} It is 0 when all are alike, and is measured on {sample}."
    return Exhibit("diversity", name, caption, {"generation": x, "diversity": values}, figure)


def brain_diversity(genomes: Sequence[Robot | Controller]) -> float:
    values = defaultdict(list)
    for genome in genomes:
        for name, value in _genes(genome).items():
            values[name].append(value)
    shared = [row for row in values.values() if len(row) == len(genomes)]
    return float(np.std(shared, axis=1).mean()) if shared else 0.0


def _genes(genome: Robot | Controller) -> dict[Hashable, float]:
    if isinstance(genome, Controller):
        return dict(enumerate(genome.weights))
    genes: dict[Hashable, float] = dict(genome.brain.connections.items())
    for neuron in genome.brain.neurons:
        genes.update({(neuron.address, n): neuron.parameters[n] for n in TUNABLE[neuron.kind]})
    return genes


def ancestry(record: RunRecord, history: OfflineHistory, champion: int) -> list[Exhibit]:
    """Nothing, if the champion is of the initial population."""
    ancestors = _ancestors(history, champion, record)
    if len(ancestors.id) < 2:
        return []
    pictured = _new_bodies(history, ancestors) if record.evolves_bodies else {}
    heights = [2.2, 1.9 * math.ceil(len(pictured) / _PICTURES_A_ROW)][: 1 + bool(pictured)]
    figure, (top, *bottom) = strips(heights)
    axes, titles = top.subplots(), []
    line(axes, ancestors.generation, ancestors.fitness, RED)
    for number, n in enumerate(pictured, start=1):
        generation, earned = ancestors.generation[n], ancestors.fitness[n]
        mark_number(axes, number, (generation, earned))
        outcome = "failed" if np.isnan(earned) else f"fitness {earned:.3g}"
        parts = counted(ancestors.parts[n], "part")
        titles.append(f"{number}. Generation {generation:,}\n{parts}, {outcome}")
    axes.set(xlabel="Generation", ylabel=record.heading("fitness"), ymargin=0.1)
    axes.grid(axis="y")
    count_along(axes)
    caption = (
        f"The champion and its {counted(len(ancestors.id) - 1, 'ancestor')}, at the generations of "
        "their births. "
    )
    if getattr(record.experiment.evolution, "algorithm", None) == "cma-es":
        caption += "CMA-ES has no parents, so the best of the generation before stands for one."
    else:
        caption += "After a crossover, the line follows the first parent."
    if pictured:
        draw_bodies(bottom[0], list(pictured.values()), titles, _PICTURES_A_ROW)
        caption += " The pictures are some of the bodies along it, at rest and all to one scale."
    names = "id", "generation", "fitness", "parts", "operators"
    columns = {name: getattr(ancestors, name) for name in names}
    return [Exhibit("ancestry", "The champion's ancestry", caption, columns, figure)]


def _ancestors(history: OfflineHistory, champion: int, record: RunRecord) -> Cohort:
    """A lesson counts as its learner, and each learner has the fitness that it learned."""
    descent = history.line_of_descent(champion)
    ancestors = Cohort._make(np.compress(descent.operators != LEARN, one) for one in descent)
    if getattr(record.experiment.evolution, "learning", None):
        for n, generation in enumerate(ancestors.generation.tolist()):
            born = history.born_in(generation)
            ancestors.fitness[n] = _learned(born)[ancestors.id[n] - born.id[0]]
    return ancestors


def _new_bodies(history: OfflineHistory, ancestors: Cohort) -> dict[int, Body]:
    """The first, some whose bodies were new, and the champion; by their places in the line."""
    ids, store = ancestors.id.tolist(), history.store
    places = (n for n in spread_out(len(ids), _FEWEST_GENERATIONS) if store.has_robot(ids[n]))
    bodies = {n: store.robot(ids[n]).body for n in places}
    firsts = (next(same) for _, same in itertools.groupby(bodies, bodies.get))
    changed = sorted({*firsts, *list(bodies)[-1:]})
    return {changed[n]: bodies[changed[n]] for n in spread_out(len(changed), _MOST_PICTURES)}
