"""`evobot evolve` and `evobot resume`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import evobot
from evobot.cli.auditing import verdict
from evobot.cli.stopping import watched
from evobot.cli.terminal import AsJson, Seed, Set, changes, print_json

Workers = Annotated[
    int | None, typer.Option(help="Threads; the result is the same. [default: one a core]")
]


Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, to work there instead.")
]


Servers = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST:PORT,...", help="evobot or RoboGen servers, to work there instead."),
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
    cluster: Cluster = None,
    servers: Servers = None,
    settings: Set = None,
    as_json: AsJson = False,
) -> None:
    """Run an experiment, and keep its whole history in a folder."""
    with watched() as listener:
        run = evobot.evolve(
            experiment,
            out=out,
            overwrite=overwrite,
            seed=seed,
            changes=changes(settings),
            workers=workers,
            cluster=cluster,
            servers=servers or (),
            progress=listener,
        )
    (print_json if as_json else _print_summary)(run.summary())


def resume(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's or a study's folder.")],
    workers: Workers = None,
    cluster: Cluster = None,
    servers: Servers = None,
    settings: Set = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a stopped run, or extend one with --set evolution.generations=N."""
    with watched() as listener:
        resumed = evobot.resume(
            run,
            changes=changes(settings),
            workers=workers,
            cluster=cluster,
            servers=servers or (),
            progress=listener,
        )
    (print_json if as_json else _print_summary)(resumed.summary())


def _print_summary(summary: Mapping[str, Any]) -> None:
    if "runs" in summary:
        print(f"{summary['runs']} runs; the study's table `runs` has a row for each.")
    print(f"Best fitness {summary['best_fitness']:.6g}, in {summary['evaluations']:,} evaluations.")
    if "stored_fitness" in summary:
        print(f"That is from fresh starts; on board it was {summary['stored_fitness']:.3f}.")
    if "mean_performance" in summary:
        mean, final = summary["mean_performance"], summary["final_performance"]
        print(f"Performance {mean:.3f} over the whole run, and {final:.3f} at its end.")
        if "runs" in summary:
            print("Those are means over all the runs; the report compares any conditions.")
    if "model_steps" in summary:
        share = summary["model_steps"] / summary["robot_steps"]
        print(f"The on-board simulators took {share:,.1f} steps for each real one.")
    if summary.get("rescues"):
        print(f"Times that a robot had to be stood up again: {summary['rescues']:,}.")
    if "audit_median" in summary:
        audit = (summary[f"audit_{name}"] for name in ("median", "worst", "kept", "flags"))
        print(*verdict(*audit), sep="\n")
    print(f"Champion: {summary['champion']}")
    print(f"Watch it:  evobot view {shlex.quote(summary['run'])}")
    print(f"Plot it:   evobot report {shlex.quote(summary['run'])}")
