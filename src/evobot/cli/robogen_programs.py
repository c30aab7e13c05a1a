"""`robogen-evolver`, `robogen-server` and `robogen-file-viewer`."""

import sys

from evobot.cli.robogen_arguments import evolver_arguments, server_arguments, viewer_arguments
from evobot.cli.serving import serve_until_stopped
from evobot.cli.stopping import stoppable
from evobot.cli.terminal import plain_failures, say

FAILURE = 1
"""RoboGen's exit status for any error."""

_NO_WINDOW = "This program has no window, and runs without one."


def evolver() -> None:
    with plain_failures(FAILURE), stoppable(FAILURE) as listener:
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
    with plain_failures(FAILURE):
        arguments = server_arguments()
        if arguments.visualization:
            say(_NO_WINDOW)
        serve_until_stopped(
            arguments.host,
            arguments.port,
            arguments.height_maps,
            ready=lambda: _print_now("Waiting for clients..."),
            scored=_print_fitness,
        )


def file_viewer() -> None:
    with plain_failures(FAILURE), stoppable(FAILURE):
        arguments = viewer_arguments()
        from evobot.api.robogen_programs import view_trial

        trial = view_trial(arguments.robot, arguments.conf, arguments.start, arguments.seed)
        if not arguments.no_visualization:
            say(_NO_WINDOW + (" No pictures are recorded." if arguments.record else ""))
        if arguments.output:
            folder = trial.write_logs(arguments.output, arguments.overwrite, arguments.webgl)
            say(f"The logs are in {folder}")
        _print_fitness(trial.score.fitness)


def _print_fitness(fitness: float) -> None:
    _print_now(f"Fitness for the current solution: {fitness:g}")


def _print_now(line: str) -> None:
    """Scripts wait for these lines through pipes. One write keeps threads' lines apart."""
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()
