"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from evobot.errors import located

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")]
Seed = Annotated[int | None, typer.Option(help="The random seed, in place of the experiment's.")]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, such as evolution.mu=10. Repeatable. No value removes it.",
    ),
]
Trust = Annotated[
    bool,
    typer.Option("--trust", help="Run the Python stored in someone else's run. Read it first."),
]
RobotPath = Annotated[
    str,
    typer.Argument(
        metavar="ROBOT",
        help="A .json, .txt or .dat file, a run's folder, or a standard body:"
        " snake, spider, gecko, hexapod or rover.",
    ),
]
WorldPath = Annotated[
    str | None,
    typer.Argument(
        metavar="[WORLD]",
        help="A TOML file or RoboGen configuration. [default: a run's own world;"
        " otherwise 8 s of racing on flat ground]",
    ),
]
Planar = Annotated[
    bool | None,
    typer.Option("--planar/--non-planar", help="How to assemble the body. [default: inferred]"),
]
Workers = Annotated[
    int | None, typer.Option(help="Cores to use; the result is the same. [default: all]")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, to work there instead.")
]
Servers = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST:PORT,...", help="evobot or RoboGen servers, to work there instead."),
]
RunFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder to write in. [default: a new one under runs/]"),
]
Port = Annotated[int, typer.Option(help="0 takes any that is free.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the page's address.")]


def changes_in(settings: list[str] | None) -> dict[str, Any]:
    """What `--set` gave, as `changes=` takes it."""
    from evobot.experiment.draft import parse_change

    with located("--set"):
        return dict(map(parse_change, settings or ()))
