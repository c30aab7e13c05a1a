"""The section on one run.

A run's writer waits while a transaction reads, so each holds only what must be of one moment.
"""

from pathlib import PurePath
from typing import Any

from evobot.analysis.report import offline, online
from evobot.analysis.report.anatomy import anatomy
from evobot.analysis.report.archive import archive
from evobot.analysis.report.front import trade_offs
from evobot.analysis.report.page import Exhibit, Section, columns_of
from evobot.analysis.report.paths import champion_paths, lived_paths
from evobot.analysis.report.records import RunRecord
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.schema import built_in_task, world_of
from evobot.plugins import Plugin
from evobot.runs.offline_history import OfflineHistory
from evobot.runs.online_history import OnlineHistory
from evobot.runs.store import Store
from evobot.score import FAILED
from evobot.worlds.arena.settings import ArenaSettings

_RESULTS = {
    "generations": "Generations",
    "evaluations": "Evaluations",
    "best_fitness": "Champion's fitness{unit}",
    "audit_median": "Its median in the audit",
    "audit_worst": "Its worst in the audit",
    "stored_fitness": "Its stored fitness",
    "mean_performance": "Mean performance",
    "final_performance": "Final performance",
    "model_steps": "Steps in on-board simulators",
    "rescues": "Rescues",
}
_SETTINGS = ("scheme", "algorithm", "mode")


def run_section(record: RunRecord, title: str) -> Section:
    cautions = [] if record.finished else ["This run is unfinished; here is what it has so far."]
    with Store(record.folder) as store:
        exhibits = _online(record, store) if record.is_online else _offline(record, store)
        cautions += [
            f"After {event.evaluations:,} evaluations, on {event.date[:10]}: {event.kind} "
            f"({event.detail}). Results from before and after may not be comparable."
            for event in store.events()
        ]
        versions = ", ".join(f"{name} {version}" for name, version in store.versions().items())
    is_in_arena = isinstance(record.experiment.world, ArenaSettings)
    if record.is_online and is_in_arena and not _can_be_lived_again(record):
        cautions.append(
            "The paths that the robots drove while they evolved are not drawn: that would take "
            "running a reward's own code or a board's firmware, which a report never does."
        )
    cautions += [
        f"The audit found the champion {flag}." for flag in record.summary.get("audit_flags", ())
    ]
    return Section(title, exhibits, _facts(record) | {"Versions": versions}, cautions)


def _can_be_lived_again(record: RunRecord) -> bool:
    return bool(built_in_task(record.experiment)) and record.experiment.board is None


def _facts(record: RunRecord) -> dict[str, object]:
    experiment, summary, unit = record.experiment, record.summary, record.unit_suffix
    summary = {
        key: "a failure" if key.startswith("audit_") and value == FAILED else value
        for key, value in summary.items()
    }
    settings = {name.capitalize(): getattr(experiment.evolution, name, None) for name in _SETTINGS}
    results = {text.format(unit=unit): key for key, text in _RESULTS.items()}
    return {
        "Task": record.task,
        **{name: _named(value) for name, value in settings.items() if value},
        **({"Robots": experiment.world.robots} if record.is_online else {}),
        "Seed": str(experiment.seed),
        **{text: summary[key] for text, key in results.items() if key in summary},
    }


def _named(setting: object) -> object:
    return PurePath(setting.name).name if isinstance(setting, Plugin) else setting


def _failures(record: RunRecord) -> list[Exhibit]:
    counts, evaluations = record.summary.get("failures", {}), record.summary["evaluations"]
    rows = [(reason, count, 100 * count / evaluations) for reason, count in counts.items()]
    columns = columns_of(("reason", "robots", "percent"), sorted(rows, key=lambda row: -row[1]))
    caption = "A robot that fails ranks last, and is left out of every mean and every scale."
    return [Exhibit("failures", "Failures", caption, columns)] if rows else []


def _offline(record: RunRecord, store: Store) -> list[Exhibit]:
    settings, history = record.experiment.evolution, OfflineHistory(store)
    population = offline.Population.read(history, record.summary["generations"])
    exhibits = [offline.fitness(record, population), *_failures(record)]
    if objectives := getattr(settings, "objectives", None):
        exhibits += trade_offs(record, history, population, objectives)
    if grid := getattr(settings, "archive", None):
        exhibits += archive(record, history, grid.cell_size)
    if (learning := getattr(settings, "learning", None)) and learning.evaluations:
        exhibits.append(offline.learning(record, population))
    if record.evolves_bodies:
        exhibits.append(offline.body_size(population))
    exhibits += offline.measures(record, history, population)
    exhibits.append(offline.diversity(record, history, population))
    champion = history.birth(int(population.champions.id[-1]))
    if champion.score.failed:
        return exhibits
    exhibits += offline.ancestry(record, history, champion.id)
    scores = [trial.fitness for trial in champion.score.trials]
    return exhibits + _champion(record, champion.robot, champion.seed, scores)


def _online(record: RunRecord, store: Store) -> list[Exhibit]:
    experiment, unit, history = record.experiment, record.unit_suffix, OnlineHistory(store)
    world = experiment.world
    timetable = world.timetable if isinstance(world, ArenaSettings) else world.faults
    with store.transaction():
        hall, crowned = history.hall_of_fame(), store.require_champion()
        champion = store.robot(crowned.id)
    spans = online.Spans.read(record, history)
    exhibits = [
        online.performance(spans, record.curve, timetable, unit),
        *_failures(record),
        *online.series(history, spans, timetable),
        *online.lineages(history, spans),
        online.robots(spans, timetable, unit),
        *online.sigma(spans),
    ]
    last_step = int(spans.ends[-1])
    if isinstance(world, ArenaSettings) and _can_be_lived_again(record):
        exhibits.append(lived_paths(Evaluator(experiment), store, world, last_step))
    [scores] = (member.starts for member in hall if member.champion == crowned.id)
    exhibits.append(online.hall_of_fame(hall, timetable, unit))
    return exhibits + _champion(record, champion, crowned.seed, scores)


def _champion(record: RunRecord, champion: Any, seed: int, scores: list[float]) -> list[Exhibit]:
    world = world_of(record.experiment)
    if not scores or not isinstance(world.settings, ArenaSettings):
        return anatomy(champion)
    paths = champion_paths(champion, world.settings, world.validation_steps, seed, scores)
    return [paths, *anatomy(champion)]
