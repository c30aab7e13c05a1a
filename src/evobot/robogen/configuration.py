"""What RoboGen's configurations share: their syntax, and their translation to our settings."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from evobot.errors import EvobotError, located, quoted, suggestion, warn
from evobot.files import File, number
from evobot.settings import Key, dotted

_REPEATABLE = ("socket", "addBodyPart")
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True)
_FLAGS |= dict.fromkeys(("false", "no", "off", "0"), False)
_OBSOLETE = {
    "lightsourceheight": "lightSourcesConfigFile",
    "sensornoisesigma": "sensorNoiseLevel",
    "motornoisesigma": "motorNoiseLevel",
    "disallowobstacleremoval": "obstacleOverlapPolicy=constraintViolation",
    "populationsize": "mu",
    "numselect": "mu",
    "numreplace": "lambda",
}


@dataclass(frozen=True)
class KeyValue:
    """One value, and ways to read it. `place` ends with the key."""

    text: str
    place: str
    folder: Path

    def error(self, fix: str) -> EvobotError:
        return EvobotError(f"{quoted(self.text)} is not valid; {fix}", self.place)

    def numbers(self, separator: str) -> list[float]:
        with located(self.place):
            return [number(word.strip(), "the value") for word in self.text.split(separator)]

    def number(self) -> float:
        return self.numbers("\n")[0]

    def whole(self) -> int:
        if not (value := self.number()).is_integer():
            raise self.error("write a whole number")
        return int(value)

    def bounds(self) -> list[float]:
        if self.text.count(":") != 1:
            raise self.error("write min:max, such as -3:3")
        return self.numbers(":")

    def flag(self) -> bool:
        if self.text.lower() not in _FLAGS:
            raise self.error("write true or false")
        return _FLAGS[self.text.lower()]

    def choice(self, meanings: dict[str, str]) -> str:
        for word, meaning in meanings.items():
            if word.lower() == self.text.lower():
                return meaning
        raise self.error(suggestion(self.text, meanings))

    def file(self) -> File:
        with located(self.place):
            return File.read(self._path())

    def _path(self) -> Path:
        """Relative to the naming file. A path from another machine is looked for beside it."""
        written, windows = self.folder / self.text, PureWindowsPath(self.text)
        tails = [self.folder.joinpath(*windows.parts[n:]) for n in range(len(windows.parts))]
        guesses = tails[1:] if windows.anchor else tails[:1]
        found = next((path for path in (written, *guesses) if os.path.isfile(path)), written)
        if found != written and windows.anchor:
            warn(f"{self.place}: {self.text} does not exist here; using {found}")
        return found


def fields(text: str) -> list[str]:
    """Blanks, semicolons or commas separate numbers; but a comma beside the others is decimal."""
    text = text.partition("#")[0].replace('"', "").strip().rstrip(",;")
    by_comma = [field.strip() for field in text.split(",")]
    if "," in text and not any(re.search(r"[\s;]", field) for field in by_comma):
        return by_comma
    return re.split(r"\s*;\s*|\s+", text) if text else []


def keys_in(file: File) -> list[str]:
    return [line.text.partition("#")[0].partition("=")[0].strip() for line in file.lines()]


def read_entries(file: File, known: Collection[str]) -> dict[str, list[KeyValue]]:
    """Each known key that has a value, however its letters were cased."""
    spelling = {key.lower(): key for key in known}
    entries: dict[str, list[KeyValue]] = defaultdict(list)
    for line in file.lines():
        written, equals, value = (p.strip() for p in line.text.partition("#")[0].partition("="))
        if not written and not equals:
            continue
        if not equals:
            raise EvobotError(f"{quoted(written)} has no value; write key=value", line.place)
        if not (key := spelling.get(written.lower())):
            raise EvobotError(_unknown(written, known), line.place)
        if key in entries and key not in _REPEATABLE:
            raise EvobotError(f"{key} is set a second time; keep one", line.place)
        if value := value.strip('"'):
            entries[key].append(KeyValue(value, f"{line.place}: {key}", Path(file.name).parent))
    return dict(entries)


def _unknown(key: str, known: Collection[str]) -> str:
    if key.lower() in _OBSOLETE:
        return f"the key {key} is obsolete; use {_OBSOLETE[key.lower()]}"
    hint = suggestion(key, known)
    if not hint.endswith("?"):
        hint = "remove it (it may belong to a fork of RoboGen, or to the other configuration file)"
    return f"there is no key {quoted(key)}; {hint}"


@dataclass
class Translation:
    """Our settings so far, by dotted key, and the files that they came from."""

    values: dict[str, Any] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    sources: list[File] = field(default_factory=list)

    def put(self, key: str, value: object, place: str | None = None) -> None:
        self.values[key] = value
        if place:
            self.places[key] = place

    def locate(self, key: Key) -> str:
        """Where the user wrote one of our keys, or else its table."""
        ancestors = (dotted(key[:length]) for length in range(len(key), 0, -1))
        places = (self.places[name] for name in ancestors if name in self.places)
        return next(places, f"{self.sources[0].name}: {dotted(key)}")


class Configuration:
    """One configuration file, being translated."""

    def __init__(self, file: File, known: tuple[str, ...], into: Translation) -> None:
        self.file, self.into = file, into
        self.entries = read_entries(file, known)
        into.sources.append(file)

    def get(self, key: str) -> KeyValue | None:
        return self.entries[key][0] if key in self.entries else None

    def require(self, *keys: str) -> KeyValue:
        """The first of these keys that is set."""
        for key in keys:
            if entry := self.get(key):
                others = [k for k in keys if (other := self.get(k)) and other.text != entry.text]
                self.warn_of_unused(*others, because=f"{key} is set too")
                return entry
        raise EvobotError(f"{' or '.join(keys)} is required; add it", self.file.name)

    def warn_of_unused(self, *keys: str, because: str) -> None:
        """One warning for those of these keys that are set."""
        if given := [key for key in keys if key in self.entries]:
            others = f"; nor has {', '.join(given[1:])}" if given[1:] else ""
            warn(f"{self.entries[given[0]][0].place}: it has no effect, because {because}{others}")

    def carry(
        self,
        entry: KeyValue | None,
        ours: str,
        read: Callable[[KeyValue], object],
        default: object = None,
    ) -> None:
        """Set one of our keys from an entry; without one, to RoboGen's default, if it has one."""
        if entry:
            self.into.put(ours, read(entry), entry.place)
        elif default is not None:
            self.into.put(ours, default)
