"""What programs may rely on, as listed in public.txt. A release may add lines, but none may go.

To see the present list, run `python -m tests.test_public`.
"""

import argparse
import dataclasses
import inspect
import tomllib
import typing
from pathlib import Path
from unittest import mock

import pytest
import typer

import evobot
from evobot.api.viewer import Animation
from evobot.cli import robogen_programs
from evobot.cli.commands import app
from evobot.examples import examples
from evobot.experiment.schema import VARIED_TABLES
from evobot.score import TrialScore
from evobot.settings import Settings
from evobot.worlds.arena.recording import ArenaRecording
from evobot.worlds.modular.readings import BodyReadings
from evobot.worlds.modular.recording import BodyRecording

HERE = Path(__file__).parent
HANDED_OUT = (
    Animation,
    ArenaRecording,
    BodyReadings,
    BodyRecording,
    TrialScore,
)
"""Not exported, but users are given them."""
INTERNAL = {
    "Evaluation.of",
    "Robot.at_rest",
    "Robot.body",
    "Robot.brain",
    "Robot.checked",
    "Robot.part_count",
    "Score.of_failure",
    "TrialScore.light_changes",
}


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def members(cls):
    if hasattr(cls, "_fields"):
        yield from cls._fields
    elif issubclass(cls, Settings):
        yield from cls.model_fields
    else:
        yield from (
            (f.name for f in dataclasses.fields(cls)) if dataclasses.is_dataclass(cls) else ()
        )
        for name, value in vars(cls).items():
            if not name.startswith("_") or name == "__fspath__":
                yield name + signature(value) if inspect.isfunction(value) else name


def python_names():
    for thing in (*(getattr(evobot, name) for name in evobot.__all__), *HANDED_OUT):
        if inspect.isfunction(thing):
            yield f"evobot.{thing.__name__}{signature(thing)}"
            continue
        yield from [f"evobot.{thing.__name__}"] * (thing not in HANDED_OUT)
        yield from {f"{thing.__name__}.{member}" for member in members(thing)} - INTERNAL


def command_lines():
    for name, command in typer.main.get_command(app).commands.items():
        places = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        yield " ".join(["evobot", name, *places])
        for option in command.params:
            flags = option.opts + option.secondary_opts
            yield from (f"evobot {name} {flag}" for flag in flags if flag.startswith("-"))


def parser_of(read_arguments):
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True) as parse,
        pytest.raises(ValueError, match="unpack"),
    ):
        read_arguments()
    return parse.call_args.args[0]


def robogen_command_lines():
    for program in ("evolver", "server", "viewer"):
        parser = parser_of(getattr(robogen_programs, f"{program}_arguments"))
        yield " ".join([parser.prog, *(a.metavar for a in parser._actions if not a.option_strings)])
        yield from (f"{parser.prog} {flag}" for a in parser._actions for flag in a.option_strings)


def inner_types(annotation):
    yield annotation
    if typing.get_origin(annotation) is not typing.Literal:
        for inner in typing.get_args(annotation):
            yield from inner_types(inner)


def settings_of(table, prefix):
    for name, field in table.model_fields.items():
        key = prefix + (field.alias or name)
        yield f"setting {key}"
        for inner in inner_types(field.annotation):
            if typing.get_origin(inner) is typing.Literal:
                yield from (f"setting {key} = {choice}" for choice in typing.get_args(inner))
            elif inspect.isclass(inner) and issubclass(inner, Settings) and key != "model":
                yield from settings_of(inner, f"{key}.")


def surface():
    programs = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]["scripts"]
    lines = {*python_names(), *command_lines(), *robogen_command_lines()}
    lines |= {*settings_of(evobot.Experiment, "")}
    for table, variants in VARIED_TABLES.items():
        lines |= {line for form in variants.classes() for line in settings_of(form, f"{table}.")}
    lines |= {f"example {name}" for name in examples()} | {f"program {name}" for name in programs}
    return sorted(lines)


def pinned():
    return (HERE / "public.txt").read_text(encoding="utf-8").splitlines()


def test_nothing_that_was_released_has_gone():
    assert sorted({*pinned()} - {*surface()}) == []


def test_nothing_becomes_public_by_accident():
    assert sorted({*surface()} - {*pinned()}) == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
