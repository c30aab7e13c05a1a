"""The store's tables, and how a store of format 1 is read as, or made into, the present format."""

import json
import re
from collections.abc import Iterator
from importlib import resources
from sqlite3 import Connection

from evobot.score import FAILED

VERSION = 2
APPLICATION_ID = int.from_bytes(b"EVOB")

_SQL = resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
TABLES: dict[str, str] = dict(re.findall(r"CREATE TABLE (\w+) ([^;]+);", _SQL))
"""The definition of each, by name."""

_FROM_FORMAT_1 = {
    "individuals": f"""
        SELECT id, generation, fitness, parent, other_parent, operators, parts, seed,
        CASE WHEN fitness = {FAILED} THEN coalesce((
            SELECT ended FROM main.trials WHERE individual = id
            AND ended NOT IN ('completed', 'stopped', 'burnout') ORDER BY trial
        ), 'unknown') END AS failure FROM main.individuals""",
    "generations": "SELECT * FROM main.generations",
    "runs": f"""
        SELECT condition, seed, nullif(best_fitness, {FAILED}) AS best_fitness, evaluations,
        mean_performance, final_performance, audit_median, audit_worst, folder,
        NULL AS failures FROM main.runs""",
}
"""The rows of each table that has changed. Format 1 had only the tables of its kind of run."""


def create(connection: Connection) -> None:
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
    connection.executescript(f"BEGIN; {_SQL} COMMIT;")


def overlay(connection: Connection) -> None:
    """Make format 1 read as the present one. Temporary tables hide the file's, and leave it be."""
    present = _names(connection, "main")
    for table, definition in TABLES.items():
        if table in present and table in _FROM_FORMAT_1:
            connection.execute(f"CREATE TEMP VIEW {table} AS {_FROM_FORMAT_1[table]}")
        elif table not in present or table == "archive":
            connection.execute(f"CREATE TEMP TABLE {table} {definition}")
    if "archive" in present:
        connection.executemany("INSERT INTO temp.archive VALUES (?, ?, ?, ?)", _elites(connection))


def migrate(connection: Connection) -> None:
    """Write the overlay into the file. Call this within a transaction."""
    overlaid = _names(connection, "temp")
    for table in overlaid:
        connection.execute(f"CREATE TABLE main.new_{table} {TABLES[table]}")
        connection.execute(f"INSERT INTO main.new_{table} SELECT * FROM temp.{table}")
    for table, kind in overlaid.items():
        connection.execute(f"DROP {kind} temp.{table}")
        connection.execute(f"DROP TABLE IF EXISTS main.{table}")
    for table in overlaid:
        connection.execute(f"ALTER TABLE main.new_{table} RENAME TO {table}")
    connection.execute(f"PRAGMA main.user_version = {VERSION}")


def _names(connection: Connection, schema: str) -> dict[str, str]:
    """Whether each is a table or a view."""
    query = f"SELECT name, type FROM {schema}.sqlite_master WHERE type IN ('table', 'view')"
    return dict(connection.execute(query).fetchall())


def _elites(connection: Connection) -> Iterator[tuple[str, int, float, str]]:
    """Format 1 had two dimensions, and a column for each descriptor."""
    cursor = connection.execute("SELECT * FROM main.archive")
    names = [column[0] for column in cursor.description[4:]]
    for x, y, individual, fitness, *values in cursor.fetchall():
        descriptors = dict(zip(names, values, strict=True))
        yield json.dumps([x, y]), individual, fitness, json.dumps(descriptors)
