"""The commands of `evobot`, and their options."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evobot
from evobot.cli import results
from evobot.cli.exits import plain_exits, stoppable
from evobot.cli.listening import (
    HEIGHT_MAPS_HELP,
    HOST_HELP,
    LOOPBACK,
    announce,
    announce_and_open,
    has_browser,
    has_terminal,
    serve_until_stopped,
)
from evobot.cli.options import (
    AsJson,
    Cluster,
    NoBrowser,
    Overwrite,
    Planar,
    Port,
    RobotPath,
    RunFolder,
    Seed,
    Servers,
    Set,
    Trust,
    Workers,
    WorldPath,
    changes_in,
)
from evobot.cli.terminal import command_line
from evobot.errors import warn
from evobot.files import CHAMPION, STORE

if TYPE_CHECKING:
    from evobot.runs.progress import Listener, Progress

app = typer.Typer(
    help="Evolve robots' bodies and brains. Start with: evobot evolve walker",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def run() -> None:
    with plain_exits():
        app(prog_name="evobot")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"evobot {evobot.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def evolve(
    experiment: Annotated[
        str,
        typer.Argument(
            metavar="EXPERIMENT",
            help="A TOML file, a RoboGen evolver configuration, or an example's name.",
        ),
    ],
    seed: Seed = None,
    out: RunFolder = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a run that is in that folder.")
    ] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    servers: Servers = None,
    settings: Set = None,
    trust: Trust = False,
    as_json: AsJson = False,
    then_view: Annotated[
        bool, typer.Option("--view", help="Then watch it, if there is a browser and a terminal.")
    ] = False,
) -> None:
    """Run an experiment, and keep its whole history in a folder."""
    with _running() as listener:
        run = evobot.evolve(
            experiment,
            out=out,
            overwrite=overwrite,
            seed=seed,
            changes=changes_in(settings),
            workers=workers,
            cluster=cluster,
            servers=servers or (),
            progress=listener,
            trust=trust,
        )
    (results.print_json if as_json else results.print_summary)(run.summary())
    if then_view and has_terminal() and has_browser():
        view(str(run.folder), trust=trust, port=0)


@app.command()
def resume(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's or a study's folder.")],
    workers: Workers = None,
    cluster: Cluster = None,
    servers: Servers = None,
    settings: Set = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a stopped run, or extend one with --set evolution.generations=N.

    After a fault in a task, mend its file and give it with --set task=FILE.
    """
    with _running() as listener:
        resumed = evobot.resume(
            run,
            changes=changes_in(settings),
            trust=trust,
            workers=workers,
            cluster=cluster,
            servers=servers or (),
            progress=listener,
        )
    (results.print_json if as_json else results.print_summary)(resumed.summary())


@app.command()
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
    from evobot.examples import describe, examples

    if example is None:
        width = max(map(len, examples()))
        for name in examples():
            print(f"{name:{width}}  {describe(name)}")
        return
    folder = folder or Path(example)
    _print_written(evobot.new(example, folder, overwrite=overwrite))
    print("Run it with:", command_line("evolve", folder / "experiment.toml"))


@app.command()
def simulate(
    robot: RobotPath,
    world: WorldPath = None,
    seed: Seed = None,
    settings: Set = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Score one robot, from each of a world's starts."""
    _warn_of_default_world(robot, world)
    with _scoring():
        score = evobot.simulate(robot, world, seed=seed, changes=changes_in(settings), trust=trust)
    (results.print_score_json if as_json else results.print_score)(score)


@app.command()
def audit(
    robot: RobotPath,
    world: WorldPath = None,
    seed: Seed = None,
    settings: Set = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Score a robot again in slightly different worlds, to see if it can be trusted."""
    _warn_of_default_world(robot, world)
    with _scoring():
        result = evobot.audit(robot, world, seed=seed, changes=changes_in(settings), trust=trust)
    (results.print_json if as_json else results.print_audit)(result)


@app.command()
def view(
    robot: RobotPath,
    world: WorldPath = None,
    generation: Annotated[
        int | None, typer.Option(metavar="N", help="Show the champion as of this generation.")
    ] = None,
    individual: Annotated[
        int | None, typer.Option(metavar="ID", help="Show this robot of an off-line run.")
    ] = None,
    time: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Begin at this moment of the trial or on-line run."),
    ] = None,
    trial: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Which trial to show, as `simulate` numbers them. [default: 1]"
        ),
    ] = None,
    seed: Seed = None,
    settings: Set = None,
    trust: Trust = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page that opens off-line, instead.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an .mp4 or a .gif, instead.")
    ] = None,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a .png of the end, or of --time, instead."),
    ] = None,
    overwrite: Overwrite = False,
    port: Port = 8080,
    host: Annotated[
        str, typer.Option(help="The interface to listen on. Whoever can reach it can watch.")
    ] = LOOPBACK,
    no_browser: NoBrowser = False,
) -> None:
    """Watch a robot's trial, or a run's history, in the browser."""
    _warn_of_default_world(robot, world)
    with contextlib.redirect_stdout(sys.stderr):  # A user's task may print.
        from evobot.api import viewer
        from evobot.api.replays import Request
        from evobot.cli.progress import with_progress
        from evobot.executors.servers.addresses import ServerAddress
        from evobot.viewer.controls import PlayerOptions
        from evobot.viewer.player import watch

        paths = {"html": html, "video": video, "picture": picture}
        files = viewer.encoders_for(paths, overwrite, with_progress)
        request = Request(trial, seed, changes_in(settings), trust=trust)
        playlist = viewer.playlist_of(robot, world, request)
        selection = playlist.select(generation, individual, time)
        if files:
            viewer.write_files(files, playlist.chosen_or_latest(selection), time)
        else:
            ready = announce if no_browser else announce_and_open
            with contextlib.suppress(KeyboardInterrupt):
                watch(playlist, ServerAddress(host, port), ready, PlayerOptions(selection))
    _print_written(files)


@app.command()
def edit(
    robot: Annotated[
        str | None,
        typer.Argument(
            metavar="[ROBOT]",
            help="A robot's file (which may be new), a standard body or a run."
            " [default: a bare core]",
        ),
    ] = None,
    world: Annotated[
        str | None,
        typer.Argument(metavar="[WORLD]", help="An experiment. [default: racing on flat ground]"),
    ] = None,
    port: Port = 8080,
    no_browser: NoBrowser = False,
    trust: Trust = False,
) -> None:
    """Design a robot and its world in the browser, then try it and evolve it."""
    from evobot.editor.editor import editing
    from evobot.executors.servers.addresses import ServerAddress

    with editing(robot, world, trust, ServerAddress(LOOPBACK, port)) as editor:
        ready = announce if no_browser else announce_and_open
        ready(ServerAddress(LOOPBACK, editor.port), "editor")
        with contextlib.suppress(KeyboardInterrupt):
            editor.run()
    if editor.session.has_unsaved_edits:
        again = command_line("edit", *editor.session.arguments)
        print(f"Your unsaved edits are kept. To go on with them, run here: {again}")


@app.command()
def inspect(robot: RobotPath, planar: Planar = None, as_json: AsJson = False) -> None:
    """Print a robot's parts, sensors, motors and brain."""
    described = evobot.inspect(robot, planar=planar)
    for_people = results.print_robot if "parts" in described else results.print_controller
    (results.print_json if as_json else for_people)(described)


@app.command()
def export(
    robot: RobotPath,
    format: Annotated[
        str,
        typer.Option(
            help="print, arduino, onboard, mjcf, png, text, evobot, robogen-json, robogen-txt"
            " or robogen-dat."
        ),
    ],
    world: WorldPath = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write in, or a single file's name.")
    ] = Path(),
    overwrite: Overwrite = False,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="On board, evolve from random genomes.")
    ] = False,
    settings: Set = None,
) -> None:
    """Write a robot for a printer, a board or another program, or as a picture."""
    paths = evobot.export(
        robot,
        world,
        format=format,
        out=out,
        changes=changes_in(settings),
        from_scratch=from_scratch,
        overwrite=overwrite,
    )
    _print_written(paths)


@app.command()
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
    page, *others = evobot.report(*runs, out=out, overwrite=overwrite)
    if as_json:
        files = [str(path) for path in (page, *others)]
        results.print_json({"out": str(page.parent), "page": str(page), "files": files})
    else:
        print(f"Report: {page}")
        print(f"Its figures and numbers are beside it, in {len(others)} PNG, PDF and CSV files.")


@app.command()
def reproduce(
    experiment: Annotated[str, typer.Argument(help="chapter, hit, medea or recovery.")] = "chapter",
    out: RunFolder = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace results that are in that folder.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Every run's seed derives from it.")] = 1,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Rerun a published experiment, and test its claims. Repeat the command to resume."""
    from evobot.api import reproducing
    from evobot.cli.progress import progress_display

    with progress_display() as listener:
        result = reproducing.reproduce(experiment, out, overwrite, seed, workers, listener)
    (results.print_json if as_json else results.print_claims)(result)


@app.command()
def serve(
    port: Port = 8001,
    host: Annotated[str, typer.Option(help=HOST_HELP)] = LOOPBACK,
    height_maps: Annotated[Path | None, typer.Option(metavar="DIR", help=HEIGHT_MAPS_HELP)] = None,
    workers: Workers = None,
) -> None:
    """Evaluate robots for evolvers, ours or RoboGen's, until stopped."""
    serve_until_stopped(host, port, height_maps, workers)


def _warn_of_default_world(robot: str, world: str | None) -> None:
    """A run's summary prints its champion's file, which is then easily named in its place."""
    folder = Path(robot).parent
    if world is None and Path(robot).name == CHAMPION and os.path.isfile(folder / STORE):
        warn(f"a robot's file is tried in the default world; for the run's own, name {folder}")


def _print_written(paths: Iterable[Path]) -> None:
    for path in paths:
        print(f"Wrote {path}")


@contextlib.contextmanager
def _running() -> Iterator["Listener"]:
    """Show a run's progress, and stop it cleanly. What a task prints goes to standard error."""
    from evobot.cli.progress import progress_display

    with stoppable() as note, contextlib.redirect_stdout(sys.stderr), progress_display() as display:

        def listen(progress: "Progress") -> None:
            note(progress)
            display(progress)

        yield listen


@contextlib.contextmanager
def _scoring() -> Iterator[None]:
    """Show any compiling. What a task prints goes to standard error."""
    from evobot.cli.progress import compilation_display

    with compilation_display(), contextlib.redirect_stdout(sys.stderr):
        yield
