"""An experiment before it is checked: plain data that remembers where each value was written."""

import bisect
import contextlib
import functools
import operator
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evobot.errors import EvobotError, located, quoted, warn
from evobot.experiment.data import flattened
from evobot.experiment.format_1 import restore_old_defaults
from evobot.experiment.robot_files import AnyRobot, file_of, stands_for_object
from evobot.experiment.schema import SCHEMES, Experiment, doubts_about, scheme_of, world_of
from evobot.files import CHAMPION, STORE, File
from evobot.robogen.evolver_conf import read_configuration
from evobot.robot.standard import names_standard_body, standard_body
from evobot.settings import Key, NoEffectError, dotted, holds
from evobot.trust import is_trusted
from evobot.worlds.world import RADIO

BUDGETS = ("generations", "evaluations")

_TAGS = ("kind", "scheme", "algorithm")
"""The settings that choose which others their table has."""

_TOML_HINTS = {
    r"[\u2018-\u201e]": 'use straight quotes, "like these", and not curly ones',
    r'"[^"]*\\': "in a path, write / for each backslash, or put it in 'single quotes'",
    r"^\[[^[].*(?:obstacles|lights|starts|faults|events)\]": (
        "begin each item of a list with double brackets, as in [[world.obstacles]]"
    ),
    "": "write key = value, with text in quotes, true or false, and numbers like 0.5",
}
"""The remedy for a line that is not valid TOML, by the first pattern that is found in it."""


def find_file(name: str | Path, folder: Path = Path()) -> File:
    """Read a file or standard body that an experiment names. A run stands for its champion."""
    if names_standard_body(name, folder):
        return standard_body(str(name))
    path = folder / name
    if os.path.isfile(path / STORE) and not os.path.isfile(path / CHAMPION):
        raise EvobotError(f"the run in {path} has no {CHAMPION} yet; resume it")
    return File.read(path / CHAMPION if os.path.isfile(path / CHAMPION) else path)


def in_changes(key: Key) -> str:
    return f"`changes=` {dotted(key)}"


@dataclass(frozen=True)
class Draft:
    """Settings from any source.

    Attributes:
        name: A short name, for the run's folder.
        data: Tables, lists and values, as TOML gives them.
        locate: Says where the user wrote a key, and how they spelt it.
        find_file: Reads a file that a setting names.
        sources: The files that the settings were read from.
        changes: The keys that have been given other values since.
        trusts_port: Whether any `board.port` is the user's own choice.
        may_end_early: Whether the run may end before a fault or an event. One that is stored must
            open, and one that was given another budget may be extended later.
    """

    name: str
    data: dict[str, Any]
    locate: Callable[[Key], str] = dotted
    find_file: Callable[[str], File] = find_file
    sources: tuple[File, ...] = ()
    changes: tuple[str, ...] = ()
    trusts_port: bool = True
    may_end_early: bool = False

    @classmethod
    def from_toml(cls, file: File) -> "Draft":
        path = Path(file.name)

        def locate(key: Key) -> str:
            line = _line_of(key, file.text.split("\n"))
            return f"{file.place(line) if line else file.name}: {dotted(key)}"

        name = path.resolve().parent.name if path.stem == "experiment" else path.stem
        restore_old_defaults(data := _parse(file))
        return cls(name, data, locate, lambda n: find_file(n, path.parent), (file,))

    @classmethod
    def from_robogen(cls, file: File) -> "Draft":
        """Read the configuration of RoboGen's evolver, or of its simulator."""
        read = read_configuration(file)
        data = cls("", {}).changed(read.values).data
        return cls(Path(file.name).stem, data, read.locate, sources=tuple(read.sources))

    def received(self) -> "Draft":
        """A copy for settings that came in a run, whose code and port may not be the user's own."""

        def find(name: str) -> File:
            file = self.find_file(name)
            return replace(file, trusted=is_trusted(file.content))

        return replace(self, find_file=find, trusts_port=False, may_end_early=True)

    def changed(
        self, changes: Mapping[str, Any], origin: Callable[[Key], str] = in_changes
    ) -> "Draft":
        """A copy with other values; None removes one. Their paths start at the working folder."""
        data, changes = _plain(self.data), self._with_one_budget(_plain(changes))
        changes = {**dict.fromkeys(self._left_behind(changes)), **changes}
        for name, value in changes.items():
            with located(origin((name,))):
                _put(data, name, value)
        paths = _strings(changes)

        def locate(key: Key) -> str:
            if any(_is_in(dotted(key), n) or _is_in(n, dotted(key)) for n in changes):
                return origin(key)
            return self.locate(key)

        def find(name: str) -> File:
            return find_file(name) if name in paths else self.find_file(name)

        return replace(
            self, data=data, locate=locate, find_file=find, changes=(*self.changes, *changes)
        )

    def warn_of_dropped(self, changes: Mapping[str, Any]) -> None:
        """A table among `changes` replaces the whole of the old one, which is seldom meant.

        It is meant if the new one is empty, or is for another kind of thing.
        """
        for name, new in changes.items():
            way = tuple(_steps(self.data, str(name)))
            if not (isinstance(new, Mapping) and new and holds(self.data, way)):
                continue
            old = functools.reduce(operator.getitem, way, self.data)
            if not isinstance(old, dict) or any(new[t] != old.get(t) for t in _TAGS if t in new):
                continue
            kept = {key for key, _ in flattened(_plain(new), f"{name}.")}
            kept |= changes.keys() - {name}
            written = (key for key, _ in flattened(old, f"{name}."))
            if lost := [key for key in written if not any(_is_in(key, str(k)) for k in kept)]:
                listed = ", ".join(lost[:4]) + (f" and {len(lost) - 4} more" if lost[4:] else "")
                example = f"{name}.{next(iter(new))}"
                fix = f"to keep the rest, name each setting by its dotted key, such as {example}"
                warn(f"`changes=` replaces the whole table {name}, and so drops {listed}; {fix}")

    def _with_one_budget(self, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        """Make a new budget replace the old, of either kind, which might cut it short."""
        is_new = [changes.get(f"evolution.{budget}") is not None for budget in BUDGETS]
        old = (f"evolution.{b}" for b in BUDGETS if holds(self.data, ("evolution", b)))
        return {**dict.fromkeys(old), **changes} if any(is_new) else changes

    def _left_behind(self, changes: Mapping[str, Any]) -> list[str]:
        """The keys to drop when the scheme changes, because only the old scheme has them."""
        table, new = self.data.get("evolution"), changes.get(SCHEMES.tag)
        if not isinstance(table, dict) or not isinstance(new, str) or new not in SCHEMES.forms:
            return []
        if (old := table.get("scheme", SCHEMES.default)) == new:
            return []
        own = (name for name in table if old in SCHEMES.owners(name))
        keys = [f"evolution.{name}" for name in own if not SCHEMES.allows(new, name, table[name])]
        if "evolution.screening" in keys and "model" in self.data:
            keys.append("model")
        if new not in SCHEMES.owners("broadcast_steps"):
            keys += [f"world.{name}" for name in RADIO if holds(self.data, ("world", name))]
        if keys := [key for key in keys if key not in changes]:
            warn(f"leaving out {', '.join(keys)}, which the {new} scheme cannot use")
        return keys

    def check(self) -> Experiment:
        if not holds(self.data, ("study", "grid")) or not self.data["study"]["grid"]:
            return self._checked()
        # A study's own algorithm may have no use for a setting that one on its grid needs.
        experiment, unused = self._check_condition(self)
        _warn_of_unnamed_robots(self.data["study"])
        for key, error in unused.items():
            if not key.startswith("evolution."):
                raise error
            written = functools.reduce(dict.__getitem__, key.split("."), self.data)
            experiment._set_aside[key] = written
        return experiment

    def _checked(self) -> Experiment:
        experiment = Experiment.checked(self.data, self.locate, self.find_file)
        if experiment.board and not self.trusts_port:
            experiment.board.distrust()
        if not (experiment.study and experiment.study.grid):  # Each condition is checked alone.
            self._check_timetable(experiment)
            self._warn_of_doubts(experiment)
        return experiment

    def _warn_of_doubts(self, experiment: Experiment) -> None:
        if not self.may_end_early:  # A run that is stored has been warned of them already.
            for key, doubt in doubts_about(experiment):
                warn(f"{self.locate(key)}: {doubt}")

    def _check_timetable(self, experiment: Experiment) -> None:
        scheme, world = scheme_of(experiment), world_of(experiment)
        for key, step in world.timetable.items():
            if scheme is None or step < scheme.steps:
                continue
            end, time = (n * world.settings.control_step for n in (scheme.steps, step))
            problem = f"the run ends at {end:g} s, before this happens at {time:g} s"
            place = self.locate(("world", *key))
            if not self.may_end_early and "evolution.evaluations" not in self.changes:
                fix = "make it earlier, or raise evolution.evaluations"
                later = "for a short run that you will extend, set that in `changes=`"
                raise EvobotError(f"{problem}; {fix}; {later}", place)
            warn(f"{place}: {problem}, unless it is extended")

    def check_conditions(self, conditions: Sequence["Draft"]) -> list[Experiment]:
        """Check a study's variants of this draft. Each leaves out what only the others can use."""
        checked, unused = zip(*map(self._check_condition, conditions), strict=True)
        for key, error in unused[0].items():
            if all(key in others for others in unused):
                raise error
        return list(checked)

    def _check_condition(self, draft: "Draft") -> tuple[Experiment, dict[str, NoEffectError]]:
        unused: dict[str, NoEffectError] = {}
        while True:
            try:
                return draft._checked(), unused
            except NoEffectError as error:
                key = dotted(error.key)
                on_grid = [k for k in draft.changes[len(self.changes) :] if k not in unused]
                if not holds(draft.data, error.key) or any(_is_in(key, k) for k in on_grid):
                    raise
                unused[key] = error
                draft = draft.changed({key: None})


def _warn_of_unnamed_robots(study: dict[str, Any]) -> None:
    named = dict(flattened(study.get("names", {})))
    for key, values in flattened(study["grid"]):
        if key not in named and any(map(stands_for_object, values)):
            fix = f'give them names, as in study.names = {{"{key}": ["snake", "gecko"]}}'
            warn(f"the robots on the grid will be labelled by digests of their files; {fix}")


def _is_in(key: str, table: str) -> bool:
    return f"{key}.".startswith(f"{table}.")


def parse_change(text: str) -> tuple[str, Any]:
    """Read `section.key=value`. The value is TOML, or else bare text; none at all means None."""
    name, equals, value = (piece.strip() for piece in text.partition("="))
    if not name or not equals:
        raise EvobotError(f"{quoted(text)} is not a setting; write section.key=value")
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    if re.fullmatch(r"\d{1,9}[eE]\d", value):
        return name, int(float(value))  # A count, as in 1e5.
    with contextlib.suppress(ValueError, RecursionError):
        return name, tomllib.loads(f"value = {value}")["value"]
    with contextlib.suppress(ValueError):
        return name, float(value)  # TOML has no .5 or 2.
    if words := re.fullmatch(r"\[([\w ,-]+)\]", value):  # A shell has taken away their quotes.
        return name, [parse_change(f"{name}={word}")[1] for word in words[1].split(",")]
    return name, value or None


def _plain(value: Any) -> Any:
    """A copy in TOML's types, of what Python may give: `np.linspace`, say, or a robot."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, AnyRobot):
        return file_of(value)
    if isinstance(value, list | tuple | range):
        return [_plain(inner) for inner in value]
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        inners = value.values() if isinstance(value, dict) else value
        return [text for inner in inners for text in _strings(inner)]
    return [str(value)] if isinstance(value, str | Path) else []


def _steps(data: dict[str, Any], name: str) -> list[Any]:
    """The way to a dotted key. The keys of a study's grid may have dots of their own."""
    words = name.split(".")
    for end in range(4, len(words) + 1):
        if holds(data, way := (*words[:2], ".".join(words[2:end]))):
            words = [*way, *words[end:]]
            break
    return [int(word) if word.isdecimal() else word for word in words]


def _put(data: dict[str, Any], name: str, value: Any) -> None:
    *way, last = steps = _steps(data, name)
    table: Any = data
    for depth, step in enumerate(steps):
        if isinstance(step, int) and not holds(table, (step,)):
            problem = f"{dotted(tuple(steps[:depth]))} has no item {step}; set the whole list"
            raise EvobotError(problem)
        if isinstance(step, str) and not isinstance(table, dict):
            raise EvobotError(f"{dotted(tuple(steps[:depth]))} is not a table")
        if depth < len(way):
            table = table.setdefault(step, {}) if isinstance(step, str) else table[step]
    if value is not None:
        table[last] = value
    elif holds(table, (last,)):
        del table[last]
    else:
        raise EvobotError("there is no value, and none to remove; give one")


def _parse(file: File) -> dict[str, Any]:
    try:
        data = tomllib.loads(file.text)
    except RecursionError:
        raise EvobotError("its lists or tables are nested too deeply", file.name) from None
    except ValueError as error:
        reason, _, position = str(error).partition(" (at ")
        lines = file.text.rstrip().split("\n")
        found = re.match(r"line (\d+)", position)
        number = min(int(found[1]), len(lines)) if found else len(lines)
        line = lines[number - 1].strip()
        shown = quoted(line).replace("\\\\", "\\")  # As it was typed, and not as Python would.
        problem = f"{shown} is not valid TOML: {reason.lower()}"
        hint = next(hint for slip, hint in _TOML_HINTS.items() if re.search(slip, line))
        raise EvobotError(f"{problem}; {hint}", file.place(number)) from None
    if not data:
        raise EvobotError("the file has no settings; `new(...)` writes examples", file.name)
    return data


def _line_of(key: Key, lines: list[str]) -> int | None:
    """Where a key, or else its table, is written. TOML parsers keep no lines, so bisect."""

    def written_by(count: int, key: Key) -> bool:
        for end in range(count, min(count + 500, len(lines)) + 1):
            try:
                return holds(tomllib.loads("\n".join(lines[:end])), key)
            except tomllib.TOMLDecodeError:  # The cut fell within a value of several lines.
                continue
        return True

    while key and not written_by(len(lines), key):
        key = key[:-1]
    return bisect.bisect_left(range(len(lines)), True, key=lambda n: written_by(n, key)) or None
