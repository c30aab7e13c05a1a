"""The commands that take one robot: `simulate`, `inspect` and `export`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from evobot.cli.terminal import AsJson, RobotPath, Seed, Set, changes, print_json
from evobot.errors import EvobotError, quoted, suggestion
from evobot.files import disk_errors

Planar = Annotated[
    bool | None,
    typer.Option("--planar/--non-planar", help="How to assemble the body. [default: inferred]"),
]


def simulate(
    robot: RobotPath,
    world: Annotated[
        str | None,
        typer.Argument(
            metavar="[WORLD]",
            help="A TOML file or RoboGen configuration. [default: a run's own world;"
            " otherwise 8 s of racing on flat ground, or for a controller the empty arena]",
        ),
    ] = None,
    seed: Seed = None,
    settings: Set = None,
    as_json: AsJson = False,
) -> None:
    """Score one robot, from each of a world's starts."""
    from evobot.api import simulating

    with contextlib.redirect_stdout(sys.stderr):  # A user's task may print.
        score = simulating.simulate(robot, world, seed=seed, changes=changes(settings))
    if as_json:
        trials = [{"fitness": t.fitness, "ended": t.ended, "time": t.time} for t in score.trials]
        print_json({"fitness": score.fitness, "trials": trials})
        return
    for number, trial in enumerate(score.trials, start=1):
        print(f"Start {number}: {trial.fitness:.6g} ({trial.ended}, at {trial.time:g} s)")
    print(f"Fitness: {score.fitness:.6g}")


def inspect(robot: RobotPath, planar: Planar = None, as_json: AsJson = False) -> None:
    """Print a robot's parts, sensors, motors and brain."""
    from evobot.api.describing import describe_controller, describe_robot
    from evobot.api.robots import load_robot
    from evobot.arena.controller import Controller
    from evobot.cli.robot_tables import print_controller, print_robot

    loaded = load_robot(robot, planar=planar)
    if isinstance(loaded, Controller):
        (print_json if as_json else print_controller)(describe_controller(loaded))
    else:
        (print_json if as_json else print_robot)(describe_robot(loaded))


def export(
    robot: RobotPath,
    format: Annotated[
        str, typer.Option(help="One of robogen-json, robogen-txt, robogen-dat and evobot.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write in.")] = Path(),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file of the same name.")
    ] = False,
    planar: Planar = None,
) -> None:
    """Write a robot in another format."""
    from evobot.api.robots import WRITERS, load_robot, save_robot

    if format not in WRITERS:
        raise EvobotError(f"there is no format {quoted(format)}; {suggestion(format, WRITERS)}")
    loaded = load_robot(robot, planar=planar)
    path = out / (Path(robot).resolve().stem + WRITERS[format][0])
    with disk_errors(f"cannot write in {out}"):
        if path.exists() and not overwrite:
            raise EvobotError(
                "this file exists; choose another --out, or add --overwrite", str(path)
            )
        out.mkdir(parents=True, exist_ok=True)
    save_robot(loaded, path, format=format)  # type: ignore[arg-type]
    print(f"Wrote {path}")
