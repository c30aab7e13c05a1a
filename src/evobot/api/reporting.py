"""Writing a report on runs."""

import os
from collections.abc import Iterable
from pathlib import Path

from evobot.api.robots import read_robot
from evobot.errors import EvobotError
from evobot.files import disk_errors, write_whole
from evobot.runs.folder import unused_folder
from evobot.runs.run import Run
from evobot.show.report.compose import compose
from evobot.show.report.page import PAGE


def report(
    *runs: Run | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write one HTML page on runs, with each figure as PNG and PDF, and its numbers as CSV.

    Args:
        *runs: Runs or studies, finished or not; RoboGen's BestAvgStd.txt files, or their folders.
        out: The folder to write in. By default, a new one named `report`, `report-2` or so on.
        overwrite: Whether to replace files that are in that folder.

    Returns:
        The files written, the page first.

    Raises:
        EvobotError: If a run cannot be read, none has results yet, or a file is in the way.
    """
    if not runs:
        raise EvobotError("there is nothing to report on; name at least one run")
    if out is not None:
        _refuse_if_taken(Path(out), [PAGE], overwrite)  # Before the work, as well as after it.
    files = compose([run.folder if isinstance(run, Run) else Path(run) for run in runs], read_robot)
    folder = unused_folder(Path("report")) if out is None else Path(out)
    _refuse_if_taken(folder, files, overwrite)
    with disk_errors(f"cannot create {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)
    return [folder / name for name in files]


def _refuse_if_taken(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    if os.path.isfile(folder):
        raise EvobotError("this is a file; name a folder as --out", str(folder))
    for name in () if overwrite else names:
        if os.path.lexists(folder / name):
            problem = "this file exists; choose another --out, or add --overwrite"
            raise EvobotError(problem, str(folder / name))
