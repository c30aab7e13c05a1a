"""Running a published experiment's studies, and writing their figures and numbers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evobot.analysis.reproductions.registry import REPRODUCTIONS
from evobot.analysis.reproductions.reproduction import (
    Finding,
    Replicate,
    Reproduction,
    Row,
    findings,
)
from evobot.analysis.style import rendered, styled
from evobot.api.runs import evolve, resume
from evobot.errors import EvobotError, quoted, suggestion
from evobot.examples import examples
from evobot.executors.cores import worker_count
from evobot.files import STORE, refuse_existing, unused_folder
from evobot.ledger import Ledger
from evobot.randomness import derived_seed
from evobot.runs.folder import sole_writer
from evobot.runs.progress import Listener, Progress
from evobot.runs.run import Run
from evobot.spreadsheet import csv_file

_STUDIES, _RUNS, _CLAIMS = "studies", "runs.csv", "claims.csv"


def reproduce(
    name: str, out: Path | None, overwrite: bool, seed: int, workers: int | None, progress: Listener
) -> dict[str, Any]:
    """Returns what `evobot reproduce --json` prints. Studies that are in `out` are resumed."""
    if name not in REPRODUCTIONS:
        raise EvobotError(
            f"there is no experiment {quoted(name)}; {suggestion(name, REPRODUCTIONS)}"
        )
    paper, workers = REPRODUCTIONS[name], worker_count(workers)
    folder = out or unused_folder(Path("runs", f"{name}-seed{seed}"))
    paths = [folder / file for file in (*paper.figures, _RUNS, *paper.tables, _CLAIMS)]
    with sole_writer(folder):
        refuse_existing(paths, overwrite)
        replicates = list(_replicates(paper, folder, overwrite, seed, workers, progress))
        claims = list(map(_claim_row, findings(paper.claims, replicates, seed)))
        runs = (one.values | {"seed": one.run.experiment.seed} | one.measures for one in replicates)
        files = {_RUNS: _csv(runs), _CLAIMS: _csv(claims)}
        files |= {file: _csv(rows(replicates)) for file, rows in paper.tables.items()}
        with styled():
            files |= {file: rendered(draw(replicates)) for file, draw in paper.figures.items()}
        Ledger(folder).write_all(files, overwrite)
    return {"out": str(folder), "seed": seed, "files": list(map(str, paths)), "claims": claims}


def _replicates(
    paper: Reproduction, folder: Path, overwrite: bool, seed: int, workers: int, progress: Listener
) -> Iterator[Replicate]:
    preparations = {one.preparation.name for one in paper.conditions if one.preparation}
    finished: dict[str, Run] = {}
    evaluations: dict[str, int] = {}

    def listen(own: Progress) -> None:
        evaluations[own.run] = max(own.evaluations, evaluations.get(own.run, 0))
        fraction = (len(finished) + own.fraction) / (len(preparations) + len(paper.conditions))
        progress(Progress(str(folder), fraction, sum(evaluations.values()), None, 0))

    def completed(name: str, example: str, changes: Row) -> Run:
        if name not in finished:
            # Its own seeds keep it independent of the others. Nine digits suit a spreadsheet.
            changes = changes | {"seed": derived_seed(seed, name) % 10**9}
            out = folder / _STUDIES / name
            finished[name] = _completed(example, changes, out, overwrite, workers, listen)
        return finished[name]

    for condition in paper.conditions:
        changes = {"study.replicates": condition.replicates}
        if first := condition.preparation:
            changes |= condition.prepared(completed(first.name, condition.example, first.changes))
        study = completed(condition.name, condition.example, changes | condition.changes)
        for member in study.table("runs")["folder"]:
            run = Run(study.folder / member)
            yield Replicate(condition.values, run, paper.measure(run))


def _completed(
    example: str, changes: Row, folder: Path, overwrite: bool, workers: int, progress: Listener
) -> Run:
    if overwrite or not os.path.exists(folder / STORE):
        return evolve(
            examples()[example] / "experiment.toml",  # A folder of its name would win over a name.
            out=folder,
            overwrite=overwrite,
            changes=changes,
            workers=workers,
            progress=progress,
        )
    if Run(folder).experiment.seed != changes["seed"]:
        problem = "this study was begun with another seed; use that one, or add `overwrite=True`"
        raise EvobotError(problem, str(folder))
    return resume(folder, workers=workers, progress=progress)


def _claim_row(finding: Finding) -> Row:
    claim, (difference, low, high) = finding.claim, finding.difference
    return {
        "claim": claim.text,
        "verdict": finding.verdict,
        "measure": claim.measure,
        "factor": claim.factor or "measure",
        "levels": list(claim.levels) or [claim.baseline, claim.measure],
        "means": finding.means,
        "difference": difference,
        "difference_low": low,
        "difference_high": high,
        "effect_size": finding.trend.size,
        "test": finding.test,
        "runs": finding.runs,
        "p": finding.trend.p,
    }


def _csv(rows: Iterable[Row]) -> bytes:
    table = list(rows)
    return csv_file([list(table[0]), *(map(_cell, row.values()) for row in table)])


def _cell(value: object) -> object:
    if isinstance(value, list):
        return " ".join(str(_cell(item)) for item in value)
    return float(f"{value:.6g}") if isinstance(value, float) else value
