"""Writing a report on runs."""

import os
from pathlib import Path

from evobot.analysis.report.compose import compose
from evobot.analysis.report.page import PAGE, files_linked_by
from evobot.arguments import check_flags, check_path, check_type
from evobot.errors import EvobotError
from evobot.files import refuse_existing, unused_folder
from evobot.ledger import Ledger


def report(
    *runs: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write one HTML page on runs, with each figure as PNG and PDF, and its numbers as CSV.

    Args:
        *runs: Runs or studies, finished or not; RoboGen's BestAvgStd.txt files, or their folders.
        out: The folder to write in. By default, a new one named `report`, `report-2` or so on.
        overwrite: Whether to replace a report that is in that folder. Its files are removed,
            unless you have changed them.

    Returns:
        The files written, the page first.

    Raises:
        EvobotError: If a run cannot be read, none has results yet, or a file is in the way.
    """
    for run in runs:
        check_type("runs", run, str | os.PathLike, "each run as an argument, as in report(*runs)")
    check_path("out", out, is_optional=True)
    check_flags(overwrite=overwrite)
    if not runs:
        raise EvobotError("there is nothing to report on; name at least one run")
    if out is not None and os.path.isfile(out):
        raise EvobotError("this is a file; name a folder as `out=`", str(out))
    if out is not None:
        refuse_existing([Path(out, PAGE)], overwrite)  # Before the work, as well as after it.
    files = compose([Path(run) for run in runs])
    folder = unused_folder(Path("report")) if out is None else Path(out)
    ledger = Ledger(folder)
    earlier = files_linked_by(folder / PAGE) if ledger.owns(PAGE) else set()
    paths = ledger.write_all(files, overwrite)
    ledger.clear(lambda name: name in earlier and name not in files)
    return paths
