"""`evobot evolve`."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from evobot.cli.terminal import AsJson, Seed, Set, changes, print_json

Workers = Annotated[
    int | None, typer.Option(help="Threads; the result is the same. [default: one a core]")
]


def evolve(
    experiment: Annotated[
        str,
        typer.Argument(
            metavar="EXPERIMENT",
            help="A TOML file, a RoboGen evolver configuration, or an example's name.",
        ),
    ],
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder. [default: a new one under runs/]"),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a run that is in that folder.")
    ] = False,
    workers: Workers = None,
    settings: Set = None,
    as_json: AsJson = False,
) -> None:
    """Run an experiment, and keep its whole history in a folder."""
    from evobot.api import evolving
    from evobot.cli.progress import progress_display

    with progress_display() as listener, contextlib.redirect_stdout(sys.stderr):
        run = evolving.evolve(
            experiment,
            out=out,
            seed=seed,
            changes=changes(settings),
            workers=workers,
            overwrite=overwrite,
            progress=listener,
        )
    (print_json if as_json else _print_summary)(run.summary())


def _print_summary(summary: Any) -> None:
    print(f"Best fitness {summary['best_fitness']:.6g}, in {summary['evaluations']:,} evaluations.")
    print(f"Champion: {summary['champion']}")
    print(f"Look at it with: evobot inspect {shlex.quote(summary['run'])}")
