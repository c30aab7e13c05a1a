"""`evobot audit`."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import evobot
from evobot.cli.terminal import AsJson, RobotPath, Seed, Set, WorldPath, changes, print_json

_BRITTLE = 0.8
_WARNINGS = {
    "flying": "It is flying: it leaves the ground for longer than a real one could.",
    "jittering": "It is jittering: a motor changes direction faster than a real one should.",
}


def audit(
    robot: RobotPath,
    world: WorldPath = None,
    seed: Seed = None,
    settings: Set = None,
    as_json: AsJson = False,
) -> None:
    """Score a robot again in slightly different worlds, to see if it can be trusted."""
    with contextlib.redirect_stdout(sys.stderr):  # A user's task may print.
        result = evobot.audit(robot, world, seed=seed, changes=changes(settings))
    (print_json if as_json else _print_audit)(result)


def _print_audit(result: Mapping[str, Any]) -> None:
    rows = {"as given": result["fitness"], **result["cases"]}
    for name, fitness in rows.items():
        print(f"{name:<{max(map(len, rows))}}  {fitness:10.4f}")
    print()
    print(*verdict(result["median"], result["worst"], result["kept"], result["flags"]), sep="\n")


def verdict(median: float, worst: float, kept: float | None, flags: Iterable[str]) -> Iterator[str]:
    share = "" if kept is None else f", so it keeps {kept:.0%} of its score"
    yield f"Audit: in changed worlds the median is {median:.4g}{share}; the worst is {worst:.4g}."
    if kept is not None and kept < _BRITTLE:
        yield "It is brittle: much of its score is luck, or suits this very world."
    yield from map(_WARNINGS.__getitem__, flags)
