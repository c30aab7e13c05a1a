"""`robogen-evolver`, `robogen-server` and `robogen-file-viewer`.

Their arguments are parsed by `argparse`, not Typer, because two must pass over unknown options.
"""

import argparse
import contextlib
import math
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from evobot.cli.exits import plain_exits, stoppable
from evobot.cli.listening import (
    HEIGHT_MAPS_HELP,
    HOST_HELP,
    LOOPBACK,
    announce_and_open,
    has_browser,
    serve_until_stopped,
)
from evobot.cli.terminal import say
from evobot.errors import EvobotError, quoted, warn

if TYPE_CHECKING:
    from evobot.api.robogen_programs import ViewedTrial
    from evobot.executors.servers.answering import Answer

FAILURE = 1
"""RoboGen's exit status for any error."""

_DEFAULT_SEED = -1
_SECONDS_FOR_A_BROWSER = 30.0
_SECONDS_FOR_A_RELOAD = 5.0


def evolver() -> None:
    with plain_exits(FAILURE), stoppable(FAILURE) as listener:
        arguments = evolver_arguments()
        from evobot.api.robogen_programs import run_evolver

        run_evolver(
            arguments.seed,
            arguments.out,
            arguments.conf,
            overwrite=arguments.overwrite,
            save_all=arguments.save_all,
            report=_print_now,
            progress=listener,
        )


def server() -> None:
    with plain_exits(FAILURE):
        arguments = server_arguments()
        unseen = contextlib.nullcontext(lambda answer: _print_fitness(answer.fitness))
        with _server_viewer(arguments.pause) if arguments.visualization else unseen as scored:
            serve_until_stopped(
                arguments.host,
                arguments.port,
                arguments.height_maps,
                ready=lambda: _print_now("Waiting for clients..."),
                scored=scored,
            )


@contextlib.contextmanager
def _server_viewer(paused: bool) -> Iterator[Callable[["Answer"], None]]:
    """Gives a function that prints an answer's fitness, and offers its trials to the viewer."""
    from evobot.api.playlists import RecentTrials
    from evobot.executors.servers.addresses import ServerAddress
    from evobot.viewer.player import watching

    recent = RecentTrials()

    def show(answer: "Answer") -> None:
        recent.add(answer)
        _print_fitness(answer.fitness)

    with watching(recent, ServerAddress(LOOPBACK, 0), announce_and_open, paused):
        yield show


def file_viewer() -> None:
    with plain_exits(FAILURE):
        arguments = viewer_arguments()
        from evobot.api.robogen_programs import view_trial

        trial = view_trial(arguments.robot, arguments.conf, arguments.start, arguments.seed)
        if arguments.record:
            _record(trial, arguments)
        if arguments.output:
            folder = trial.write_logs(arguments.output, arguments.overwrite, arguments.webgl)
            say(f"The logs are in {folder}")
        _print_fitness(trial.score.fitness)
        if not arguments.no_visualization:
            _show(trial, arguments)


def _record(trial: "ViewedTrial", arguments: argparse.Namespace) -> None:
    from evobot.cli.progress import with_progress

    steps, folder = arguments.record
    trial.write_pictures(steps, folder, arguments.overwrite, arguments.debug, with_progress)
    say(f"The pictures are in {folder}")


def _show(trial: "ViewedTrial", arguments: argparse.Namespace) -> None:
    """Like a window, the viewer ends when it is closed; and it never waits for nobody."""
    is_attended = os.isatty(0) and sys.stderr.isatty()
    if not (is_attended or has_browser()):
        say("There is no terminal or browser, so the viewer is not opened.")
        return
    from evobot.executors.servers.addresses import ServerAddress
    from evobot.viewer.controls import PlayerOptions
    from evobot.viewer.player import watch
    from evobot.viewer.playlist import SingleReplay

    options = PlayerOptions(
        paused=arguments.pause,
        speed=arguments.speed,
        debug=arguments.debug,
        connect_timeout=math.inf if is_attended else _SECONDS_FOR_A_BROWSER,
        idle_timeout=_SECONDS_FOR_A_RELOAD,
    )
    playlist = SingleReplay(trial.replay())
    with contextlib.suppress(KeyboardInterrupt):
        watch(playlist, ServerAddress(LOOPBACK, 0), announce_and_open, options)


def _print_fitness(fitness: float) -> None:
    _print_now(f"Fitness for the current solution: {fitness:g}")


def _print_now(line: str) -> None:
    """Scripts wait for these lines through pipes. One write keeps threads' lines apart."""
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


class _Parser(argparse.ArgumentParser):
    def __init__(self, program: str, description: str, lists_keys: bool = True) -> None:
        super().__init__(program, description=description, allow_abbrev=False)
        self._lists_keys = lists_keys

    def error(self, message: str) -> NoReturn:
        raise EvobotError(f"{message}; see {self.prog} --help")

    def format_help(self) -> str:
        return super().format_help() + (_keys() if self._lists_keys else "")

    def flag(self, name: str, meaning: str) -> None:
        self.add_argument(name, action="store_true", help=meaning)

    def parse_leniently(self) -> argparse.Namespace:
        arguments, unknown = self.parse_known_args()
        if unknown:
            warn(f"ignoring {quoted(' '.join(unknown))}; see {self.prog} --help")
        return arguments


def _keys() -> str:
    from evobot.robogen import evolver_conf, simulator_conf

    kinds = {"evolver": evolver_conf.KEYS, "simulator": simulator_conf.KEYS}
    return "".join(
        f"\nkeys of the {kind}'s configuration:\n"
        + textwrap.indent(textwrap.fill(", ".join(keys)), "  ")
        + "\n"
        for kind, keys in kinds.items()
    )


def evolver_arguments() -> argparse.Namespace:
    parser = _Parser("robogen-evolver", "Evolve robots on the socket= servers, or else here.")
    parser.add_argument("seed", metavar="SEED", type=_seed, help="The random seed.")
    parser.add_argument("out", metavar="OUTPUT_DIR", type=Path, help="Numbered if it exists.")
    parser.add_argument("conf", metavar="CONF", type=Path, help="An evolver's configuration.")
    parser.flag("--overwrite", "Replace a run that is in OUTPUT_DIR.")
    parser.flag("--save-all", "Write every survivor of each generation.")
    return parser.parse_args()


def _seed(text: str) -> int:
    """As C reads an unsigned number: whatever digits come first, or else 0."""
    digits = re.match(r"\s*[+-]?[0-9]{1,100}", text)
    seed = int(digits[0]) % 2**32 if digits else 0
    if not (digits and digits[0] == text and int(text) == seed):
        warn(f"the seed {quoted(text)} counts as {seed}, as in RoboGen")
    return seed


def server_arguments() -> argparse.Namespace:
    parser = _Parser("robogen-server", "Evaluate robots until stopped.", lists_keys=False)
    parser.add_argument("port", metavar="PORT", type=int, help="0 takes any that is free.")
    parser.flag("--visualization", "Show the latest trials in the browser.")
    parser.flag("--pause", "Open the viewer paused.")
    parser.add_argument("--host", default=LOOPBACK, help=HOST_HELP)
    parser.add_argument("--height-maps", metavar="DIR", type=Path, help=HEIGHT_MAPS_HELP)
    arguments = parser.parse_leniently()
    if arguments.pause and not arguments.visualization:
        parser.error("--pause needs --visualization")
    return arguments


def viewer_arguments() -> argparse.Namespace:
    parser = _Parser("robogen-file-viewer", "Score, log and show one trial of a robot.")
    parser.add_argument("robot", metavar="ROBOT", type=Path, help="A .txt, .json or .dat file.")
    parser.add_argument("conf", metavar="CONF", type=Path, help="A simulator's configuration.")
    parser.add_argument("start", metavar="START", type=int, nargs="?", default=1, help="From 1.")
    parser.flag("--no-visualization", "Do without the viewer.")
    parser.add_argument("--output", metavar="DIR", type=Path, help="Write the logs there.")
    parser.flag("--overwrite", "Replace earlier logs and pictures.")
    parser.flag("--webgl", "Write webGL.json too.")
    parser.add_argument("--seed", metavar="N", type=int, help="For the noise.")
    parser.add_argument("--speed", metavar="S", type=float, default=1.0, help="Times real time.")
    parser.flag("--pause", "Open the viewer paused.")
    parser.add_argument("--record", metavar=("N", "DIR"), nargs=2, help="Draw every Nth step.")
    parser.flag("--debug", "Show collision shapes and sensors' rays.")
    arguments = parser.parse_leniently()
    if arguments.overwrite and not (arguments.output or arguments.record):
        parser.error("--overwrite needs --output or --record")
    if arguments.webgl and not arguments.output:
        parser.error("--webgl needs --output")
    for option in ("pause", "record"):
        if getattr(arguments, option) and arguments.no_visualization:
            parser.error(f"--{option} needs a window, so leave out --no-visualization")
    if not 0 < arguments.speed < math.inf:
        parser.error(f"--speed is {arguments.speed:g}; use a number above 0, such as 0.5")
    if arguments.record:
        steps, folder = arguments.record
        if not re.fullmatch(r"[1-9][0-9]{0,8}", steps):
            parser.error(f"N of --record is {quoted(steps)}; use a number of steps, such as 8")
        arguments.record = int(steps), Path(folder)
    if arguments.seed == _DEFAULT_SEED:
        arguments.seed = None
    return arguments
