"""Keeping the meaning of experiments that were stored in format 1, under other defaults."""

import copy
from typing import Any

from evobot.encodings.settings import PLAIN_BRAIN

_OLD_DEFAULTS: list[tuple[str, str, str, dict[str, Any]]] = [
    ("world.kind", "physics", "world", {"on_overlap": "remove", "overlap_test": "bounding-boxes"}),
    ("world.kind", "physics", "robot", {"keep_brain": False}),
    ("evolution.mode", "full", "evolution.brain", PLAIN_BRAIN),
    ("world.kind", "arena", "world", {"contact": "stick", "shadows": False}),
    ("evolution.algorithm", "medea", "evolution", {"inherit": "message", "sigma_step": 0.0}),
]
"""Where a setting makes a certain choice, a table and those of its defaults that have changed."""

_WORLD_KEYS = {
    "physics": {
        *("robots", "duration", "time_step", "control_frequency", "gravity", "friction"),
        *("mass_scale", "motor_strength", "sensor_noise", "motor_noise", "on_overlap"),
    },
    "arena": {
        *("map", "width", "robots", "control_step", "diameter", "axle", "top_speed"),
        *("sensor_angles", "sensor_range", "sensor_noise", "motor_noise", "light_reach"),
    },
}
_LATER_KEYS = {"overlap_test", "contact"}


def with_old_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """The experiment in a store of format 1. A study stored no defaults, so all are added."""
    settings = copy.deepcopy(settings)
    grid = settings.get("study", {}).get("grid", {})
    for key, choice, name, defaults in _OLD_DEFAULTS:
        owner, tag = key.split(".")
        base = settings.get(owner, {}).get(tag, "physics")  # No other choice above is a default.
        outer, _, inner = name.partition(".")
        for table in (settings.setdefault(outer, {}), *grid.get(outer, ())):
            if choice in grid.get(key, [table.get(tag, base) if outer == owner else base]):
                own = table.setdefault(inner, {}) if inner else table
                for one in (own, *(grid.get(name, ()) if inner else ())):
                    one.update(defaults | one)
    return settings


def restore_old_defaults(data: dict[str, Any]) -> None:
    """If this is the experiment.toml of a run of format 1, add the settings that came later.

    Such a file has no version, but it names every setting of its time and none of the later ones.
    """
    tables = {name: table for name, table in data.items() if isinstance(table, dict)}
    world = tables.get("world", {})
    keys = _WORLD_KEYS.get(str(world.get("kind")))
    if not keys or keys - world.keys() or _LATER_KEYS & world.keys():
        return
    for key, choice, name, defaults in _OLD_DEFAULTS:
        owner, tag = key.split(".")
        if name in tables and tables.get(owner, {}).get(tag) == choice:
            tables[name].update(defaults | tables[name])
