"""Sorting runs into groups that differ only in seed, and naming each by what sets it apart."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from evobot.analysis.report.records import RunRecord
from evobot.experiment.data import flattened
from evobot.experiment.schema import scheme_of
from evobot.files import File
from evobot.worlds.world import RADIO

SettingTexts = dict[str, str]
"""Values as a label shows them, by dotted key."""

_RADIO = tuple(f"world.{name}" for name in (*RADIO, "walls_block_radio"))
"""These do not set a group apart unless its robots broadcast."""


@dataclass(frozen=True, eq=False)
class RunGroup:
    """Replicates.

    Attributes:
        label: What sets it apart, in its study's words if it has one.
        settings: Those that are not the same in all groups, by dotted key.
        runs: Those that count.
        repeats: Left out, since another run has their seed and so their history.
        unfinished: Left out, since they would hold the finished ones back to where they are.
    """

    label: str
    settings: SettingTexts
    runs: list[RunRecord]
    repeats: list[RunRecord]
    unfinished: list[RunRecord]

    @property
    def end(self) -> float:
        """As far as all its runs have come."""
        return min(run.curve.end for run in self.runs)


def comparable_sets(records: Iterable[RunRecord]) -> list[list[RunRecord]]:
    """Results share a scale only under one task, in one kind of world, all on-line or off-line."""
    sets = defaultdict(list)
    for record in records:
        task = record.experiment.task
        content = task.content if isinstance(task, File) else task
        sets[record.is_online, record.experiment.world.kind, content].append(record)
    return list(sets.values())


def groups_of(records: Sequence[RunRecord]) -> list[RunGroup]:
    """In the order in which they first appear."""
    names = _FileNames()
    alike: dict[tuple[tuple[str, str], ...], list[RunRecord]] = defaultdict(list)
    for record in records:
        alike[tuple(_settings(record, names).items())].append(record)
    settings = _with_unset_tables([dict(pairs) for pairs in alike])
    varied = _varied(settings)
    settings = [{key: value for key, value in own.items() if key in varied} for own in settings]
    labels = [runs[0].condition for runs in alike.values()]
    if not all(labels) or len(set(labels)) < len(labels):
        labels = _labels(settings)
    return list(map(_group, labels, settings, alike.values()))


def described(settings: SettingTexts) -> str:
    return ", ".join(f"{key} = {value}" for key, value in settings.items())


def _labels(settings: Sequence[SettingTexts]) -> list[str]:
    """A table's `kind` speaks for the rest of it, if that tells the groups apart."""
    tables = tuple(key.removesuffix("kind") for key in settings[0] if key.endswith(".kind"))
    brief = [
        described({k: v for k, v in own.items() if k.endswith(".kind") or not k.startswith(tables)})
        for own in settings
    ]
    labels = brief if len(set(brief)) == len(brief) else map(described, settings)
    return [label or "All runs" for label in labels]


class _FileNames:
    """A name for each content, since a file is the same under any name, and only then."""

    def __init__(self) -> None:
        self._names: dict[bytes, str] = {}

    def __call__(self, file: File) -> str:
        name = PurePath(file.name).name
        if name in self._names.values():
            name += f" (no. {len(self._names) + 1})"
        return self._names.setdefault(file.content, name)


def _settings(record: RunRecord, names: _FileNames) -> SettingTexts:
    data = record.experiment.model_dump(mode="json", exclude={"seed", "study"}, context=names)
    scheme = scheme_of(record.experiment)
    idle = () if scheme and scheme.radio_interval else _RADIO
    return {key: _written(value) for key, value in flattened(data) if key not in idle}


def _written(value: object) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _with_unset_tables(settings: list[SettingTexts]) -> list[SettingTexts]:
    """Where an optional table is left out, so is each setting that other groups have in it."""
    keys, unset = dict.fromkeys(key for own in settings for key in own), _written(None)
    for own in settings:
        tables = tuple(f"{key}." for key, value in own.items() if value == unset)
        own.update({key: unset for key in keys if key.startswith(tables)})
    return settings


def _varied(settings: Sequence[SettingTexts]) -> set[str]:
    """A key that only some schemes have counts only if it differs among those."""
    values = defaultdict(set)
    for own in settings:
        for key, value in own.items():
            values[key].add(value)
    return {key for key, seen in values.items() if len(seen) > 1}


def _group(label: str, settings: SettingTexts, records: Sequence[RunRecord]) -> RunGroup:
    by_seed: dict[int, RunRecord] = {}
    for record in sorted(records, key=lambda record: -record.curve.end):
        by_seed.setdefault(record.experiment.seed, record)
    distinct = [by_seed[seed] for seed in sorted(by_seed)]
    runs = [record for record in distinct if record.finished] or distinct
    repeats = [record for record in records if by_seed[record.experiment.seed] is not record]
    unfinished = [record for record in distinct if runs[0].finished and not record.finished]
    return RunGroup(label, settings, runs, repeats, unfinished)
