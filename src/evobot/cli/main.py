"""The `evobot` command."""

from typing import Annotated

import typer

from evobot.cli import auditing, examples, reporting, reproduce, robots, runs, serving, viewing
from evobot.cli.terminal import plain_failures

app = typer.Typer(
    help="Evolve robots' bodies and brains. Start with: evobot evolve walker",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    runs.evolve,
    runs.resume,
    examples.new,
    robots.simulate,
    auditing.audit,
    viewing.view,
    robots.inspect,
    robots.export,
    reporting.report,
    reproduce.reproduce,
    serving.serve,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"evobot {version('evobot')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    with plain_failures():
        app(prog_name="evobot")
