"""Deciding what a report says about the runs, studies and RoboGen files that it is given."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from evobot.analysis.report.comparison import comparison
from evobot.analysis.report.groups import comparable_sets
from evobot.analysis.report.logs import log_sections
from evobot.analysis.report.page import Section, counted, listed, report_files
from evobot.analysis.report.records import RunRecord, read_record, runs_in
from evobot.analysis.report.single import run_section
from evobot.analysis.style import styled
from evobot.errors import EvobotError
from evobot.files import STORE, File
from evobot.robogen.fitness_log import read_fitness_log
from evobot.robogen.outputs.generations import STATISTICS
from evobot.runs.scoring_history import ScoringHistory
from evobot.runs.store import Store

_WANTED = f"name the folder of a run or a study, or RoboGen's {STATISTICS}"
_NOT_COMPARED = (
    "These runs are not all comparable, so the sections below are not compared with each other. "
    "Results share a scale only under one task, in one kind of world, and when all are on-line, "
    "all off-line, or all RoboGen's."
)


def compose(paths: Sequence[Path]) -> dict[str, bytes]:
    """The content of each of the report's files, by name; the page first."""
    sources = _distinct(map(_source, paths))
    logs = {str(path): read_fitness_log(File.read(path)) for path in sources if not path.is_dir()}
    found = {path: runs_in(path) for path in sources if path.is_dir()}
    labels = {run: label for runs, _ in found.values() for run, label in runs.items()}
    records = {folder: read_record(folder, labels[folder]) for folder in _distinct(labels)}
    sets = comparable_sets(filter(None, records.values()))
    if not sets and not logs:
        problem = "no generation has finished yet, so there is nothing to report"
        advice = "let it run longer, or `resume(...)` it if it has stopped"
        raise EvobotError(f"{problem}; {advice}", listed(list(map(str, sources))))
    cautions = [_NOT_COMPARED] if len(sets) + bool(logs) > 1 else []
    cautions += [
        f"{study} has begun only {len(begun):,} of its {planned:,} runs."
        for study, (begun, planned) in found.items()
        if len(begun) < planned
    ]
    if empty := [str(folder) for folder, record in records.items() if record is None]:
        cautions.append(f"No results yet from {counted(len(empty), 'run')}: {listed(empty)}.")
    cautions += _old_physics(folder for folder, record in records.items() if record)
    with styled():
        sections = [section for runs in sets for section in _sections(runs)]
        sections += log_sections(logs) if logs else []
        return report_files(listed(list(map(str, sources)), most=3), sections, cautions)


def _source(path: Path) -> Path:
    """The folder of a run or study, or one of RoboGen's files."""
    if os.path.isfile(path / STORE):
        return path
    if os.path.isfile(path / STATISTICS):
        return path / STATISTICS
    if os.path.isdir(path):
        raise EvobotError(f"it has neither {STORE} nor {STATISTICS}; {_WANTED}", str(path))
    if not os.path.exists(path):
        raise EvobotError(f"there is no such file or folder; {_WANTED}", str(path))
    if path.suffix.lower() in (".sqlite", ".json", ".toml"):
        raise EvobotError(f"this file is not a run; {_WANTED}", str(path))
    return path


def _distinct(paths: Iterable[Path]) -> list[Path]:
    return list({os.path.realpath(path): path for path in paths}.values())


def _sections(runs: Sequence[RunRecord]) -> list[Section]:
    if len(runs) == 1:
        return [run_section(runs[0], str(runs[0].folder))]
    best = max(runs, key=lambda run: (run.finished, run.result))
    title = f"The best of them: {best.folder}" + (f" ({best.condition})" if best.condition else "")
    return [comparison(runs), run_section(best, title)]


def _old_physics(folders: Iterable[Path]) -> list[str]:
    runs: dict[str, list[str]] = {}
    for folder in folders:
        with Store(folder) as store:
            if change := ScoringHistory(store).physics_change():
                runs.setdefault(change, []).append(str(folder))
    return [
        f"The physics has changed, {change}. The scores of {listed(names)} are as they were stored,"
        " and cannot be compared with today's."
        for change, names in runs.items()
    ]
