"""The SQLite file under a store. Only the store and its histories speak to it."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evobot.errors import EvobotError
from evobot.files import disk_errors
from evobot.runs import schema

Table = dict[str, list[Any]]
"""Columns of one length, by name."""

_PATIENCE = 600
"""Seconds to wait for a reader to let a commit through, or the other way about."""
_ROWS_A_CHUNK = 50_000
_BULKY = ("genomes", "genotypes", "measures", "light_changes", "genes", "states")
"""These are checked as they are read, since checking them whole could take minutes."""

_ADVICE = {
    "SQLITE_FULL": "the disk is full; free some space, then resume the run",
    "SQLITE_IOERR": "the disk failed or is full; put that right, then resume the run",
    "SQLITE_READONLY": "it is read-only; copy the run somewhere writable",
    "SQLITE_CANTOPEN": "it cannot be opened; check the folder's permissions",
    "SQLITE_BUSY": "another program keeps it locked; close that program",
}


def is_store(path: Path) -> bool:
    """Whether a file bears evobot's mark, damaged or not."""
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with disk_errors(f"cannot read {path}"), path.open("rb") as stream:
        header = stream.read(72)
    return header.startswith(b"SQLite") and int.from_bytes(header[68:]) == schema.APPLICATION_ID


class Database:
    """A connection whose faults are told in the user's terms. Every format reads as the newest."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection = path, connection

    @classmethod
    def in_memory(cls, path: Path) -> Self:
        """An empty one, whose `content` is to be saved at `path`."""
        connection = sqlite3.connect(":memory:", isolation_level=None)
        schema.create(connection)
        return cls(path, connection)

    @classmethod
    def open(cls, path: Path) -> Self:
        # A plain path, since SQLite refuses the URI of a network drive. It opens for writing where
        # it may, so that even a reader can undo what a killed writer began.
        with _errors(path):
            database = cls(path, sqlite3.connect(path.absolute(), _PATIENCE, isolation_level=None))
        try:
            database._read_format()
        except EvobotError:
            database.close()
            raise
        return database

    def close(self) -> None:
        self._connection.close()

    def _read_format(self) -> None:
        self.rows("PRAGMA trusted_schema = OFF")
        self.rows("PRAGMA temp_store = MEMORY")
        with self.transaction(), _errors(self.path):
            if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
                raise self.damaged("it is not an evobot store")
            if self.version > schema.VERSION:
                newer = f"its format is version {self.version}, and this evobot reads up to"
                raise EvobotError(f"{newer} {schema.VERSION}; upgrade evobot", str(self.path))
            if self.is_old:
                schema.overlay(self._connection)

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA main.user_version"))

    @property
    def is_old(self) -> bool:
        return self.version < schema.VERSION

    def migrate(self) -> None:
        with self.transaction(), _errors(self.path):
            schema.migrate(self._connection)

    def check(self) -> None:
        """Refuse a file that is not fit to be written further."""
        present = {name for (name,) in self.rows("SELECT name FROM main.sqlite_master")}
        if not self.is_old and (lost := schema.TABLES.keys() - present):
            raise self.damaged(f"it has lost its {min(lost)}")
        for table in present.intersection(schema.TABLES).difference(_BULKY):
            if (verdict := self.value(f"PRAGMA main.quick_check({table})")) != "ok":
                raise self.damaged(" ".join(verdict.split())[:200])

    def damaged(self, reason: str) -> EvobotError:
        return _damaged(self.path, reason)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes are kept, or none; and its reads see one moment."""
        if self._connection.in_transaction:
            yield
            return
        with _errors(self.path), self._connection:
            self._connection.execute("BEGIN")
            yield

    def rows(self, query: str, *values: object) -> list[Any]:
        with _errors(self.path):
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row; None if there is no row."""
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def pairs(self, query: str, *values: object) -> NDArray[np.float64]:
        """Two columns of numbers as the rows of an array, with NaN for NULL."""
        with _errors(self.path):
            rows = np.fromiter(self._connection.execute(query, values), np.dtype((float, 2)))
        return np.asarray(rows.T, float)

    def chunks(self, table: str, columns: str) -> Iterator[list[Any]]:
        """A long table, piece by piece. Between the pieces, its writer is free to go on."""
        count = self.value(f"SELECT max(rowid) FROM {table}") or 0
        query = f"SELECT {columns} FROM {table} WHERE rowid > ? AND rowid <= ?"
        for first in range(0, count, _ROWS_A_CHUNK):
            yield self.rows(query, first, min(first + _ROWS_A_CHUNK, count))

    def table(self, name: str) -> Table:
        with _errors(self.path):
            cursor = self._connection.execute(f"SELECT * FROM {name}")
            table: Table = {column[0]: [] for column in cursor.description}
            while rows := cursor.fetchmany(_ROWS_A_CHUNK):
                for column, values in zip(table.values(), zip(*rows, strict=True), strict=True):
                    column.extend(values)
        return table

    def put(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add rows, in place of any that have their keys."""
        if rows:
            places = ", ".join("?" * len(rows[0]))
            with _errors(self.path):
                self._connection.executemany(f"REPLACE INTO {table} VALUES ({places})", rows)

    def fact(self, name: str) -> Any:
        """A JSON value by name; None if there is none."""
        try:
            return json.loads(self.value("SELECT value FROM facts WHERE name = ?", name) or "null")
        except ValueError:
            raise self.damaged(f"its {name} is not JSON") from None

    def set_fact(self, name: str, value: object) -> None:
        self.put("facts", [(name, json.dumps(value))])

    def content(self) -> bytes:
        """The whole file, as of its last commit."""
        with _errors(self.path):
            return self._connection.serialize()

    def replace_content(self, content: bytes) -> None:
        """Replace the whole file, in one commit."""
        with _errors(self.path), contextlib.closing(sqlite3.connect(":memory:")) as source:
            source.deserialize(content)
            source.backup(self._connection)


@contextlib.contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise  # Our fault, and not the store's.
    except sqlite3.Error as error:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if family in _ADVICE:
            raise EvobotError(_ADVICE[family], str(path)) from error
        raise _damaged(path, str(error)) from error


def _damaged(path: Path, reason: str) -> EvobotError:
    advice = "restore it from a copy, or run the experiment.toml beside it again"
    return EvobotError(f"the store is damaged ({reason}); {advice}", str(path))
