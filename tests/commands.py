"""Running the `evobot` command, in this process or another."""

import contextlib
import io
import json
import sqlite3
import subprocess
import sys
import warnings
from typing import NamedTuple
from unittest import mock

from evobot.cli.main import main

BRIEF = {"world.duration": 0.4, "evolution.mu": 4, "evolution.lambda": 6}
"""Makes an off-line example take a moment."""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def as_options(changes):
    return [
        word for key, value in changes.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


def evobot(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["evobot", *map(str, arguments)]),
        mock.patch("os._exit", sys.exit),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("always")
        warnings.showwarning = lambda *warning: err.write(warnings.formatwarning(*warning[:4]))
        try:
            main()
        except SystemExit as leaving:
            return Outcome(leaving.code or 0, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def evobot_process(*arguments, **options):
    command = [sys.executable, "-m", "evobot", *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


def everything_in(folder):
    """All that a run stored, and its champion's file."""
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite")) as store:
        tables = [
            name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        rows = {name: store.execute(f"SELECT * FROM {name}").fetchall() for name in tables}
    return rows | {
        "facts": dict(rows["facts"]),
        "champion": (folder / "champion.json").read_bytes(),
    }
