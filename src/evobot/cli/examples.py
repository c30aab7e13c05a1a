"""`evobot new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import evobot
from evobot.cli.terminal import Overwrite
from evobot.examples import describe, examples


def new(
    example: Annotated[
        str | None, typer.Argument(metavar="[EXAMPLE]", help="Without one, list them all.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="[default: the example's name]")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write an example's commented files, to edit."""
    if example is None:
        width = max(map(len, examples()))
        for name in examples():
            print(f"{name:{width}}  {describe(name)}")
        return
    folder = folder or Path(example)
    for path in evobot.new(example, folder, overwrite=overwrite):
        print(f"Wrote {path}")
    print(f"Run it with: evobot evolve {shlex.quote(str(folder / 'experiment.toml'))}")
