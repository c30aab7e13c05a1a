"""`evobot reproduce`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from evobot.cli.terminal import AsJson, print_json


def reproduce(
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder to write in. [default: a new one under runs/]"
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace results that are in that folder.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Every run's seed derives from it.")] = 1,
    workers: Annotated[
        int | None, typer.Option(help="Processes; the result is the same. [default: one a core]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rerun the published experiments on (mu+1)-ONLINE, and test their claims."""
    from evobot.api import reproducing
    from evobot.cli.progress import progress_display

    with progress_display() as listener:
        result = reproducing.reproduce(out, overwrite, seed, workers, listener)
    if as_json:
        print_json(result)
        return
    for claim in result["claims"]:
        _print_claim(claim)
    print("Each p is adjusted for the number of claims, by Holm's method.")
    print(f"Figures and numbers: {result['out']}")


def _print_claim(claim: Mapping[str, Any]) -> None:
    levels = zip(claim["levels"], claim["means"], strict=True)
    means = ", ".join(f"{level}: {mean:.3g}" for level, mean in levels)
    interval = f"{claim['difference_low']:+.3g} to {claim['difference_high']:+.3g}"
    print(f"{claim['claim']}: {claim['verdict'].upper()}")
    print(f"  {claim['measure']} by {claim['factor']} ({means})")
    print(f"  last less first {claim['difference']:+.3g} (95% interval {interval})")
    print(f"  Somers' D {claim['effect_size']:+.2f}", end="; ")
    print(f"{claim['test']}, {claim['runs']} runs, p = {claim['p']:.2g}\n")
