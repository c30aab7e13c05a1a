"""`evobot report`."""

from pathlib import Path
from typing import Annotated

import typer

from evobot.cli.terminal import AsJson, print_json


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="Folders of runs or studies, or RoboGen's BestAvgStd.txt files."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to write in. [default: a new one, report/]"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a report that is in that folder.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Plot runs and compare them: one HTML page, with its figures and numbers as files."""
    from evobot.api import reporting

    page, *others = reporting.report(*runs, out=out, overwrite=overwrite)
    if as_json:
        files = [str(path) for path in (page, *others)]
        print_json({"out": str(page.parent), "page": str(page), "files": files})
    else:
        print(f"Report: {page}")
        print(f"Its figures and numbers are beside it, in {len(others)} PNG, PDF and CSV files.")
