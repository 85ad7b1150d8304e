"""The memory file's format: a SQLite database, which docs/memory.md describes."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from his_gpt_core.memory.records import SEAM_S
from his_gpt_core.world.errors import ErrorCode, HisError

FORMAT_VERSION = 1
MS_PER_S = 1000
LAST_MS = 2**62  # Stands for "no end yet".
# No interval is longer, so all that overlap a period lie in one range of the primary key.
LONGEST_ROW_S = 3600.0
_APPLICATION_ID = int.from_bytes(b"HISM", "big")
_OWNER_ONLY = 0o600
_SMALLEST_DATABASE_BYTES = 512  # SQLite would take a file of one byte for an empty database.

# Times are whole milliseconds of Unix time.
TABLES = {
    "intervals": """(
        person INTEGER, channel TEXT, value TEXT, start_ms INTEGER, object_id INTEGER,
        end_ms INTEGER, label TEXT, x REAL, y REAL,
        PRIMARY KEY (person, channel, value, start_ms, object_id)) WITHOUT ROWID""",
    "people": """(
        person INTEGER PRIMARY KEY, id TEXT, name TEXT, build TEXT,
        first_seen_ms INTEGER, last_seen_ms INTEGER)""",
    "objects": """(
        object_id INTEGER, start_ms INTEGER, end_ms INTEGER, label TEXT, x REAL, y REAL,
        PRIMARY KEY (object_id, start_ms)) WITHOUT ROWID""",
    "runs": "(start_ms INTEGER PRIMARY KEY, stream_start_s REAL)",
    "watches": "(name TEXT PRIMARY KEY, condition TEXT, person TEXT)",
    "settings": "(name TEXT PRIMARY KEY, value TEXT)",
}

# A new row only adds to what is there, so it never brings back what another program has erased.
# Its statements are tried in turn, until one changes something.
_MERGES = {
    "intervals": (
        "UPDATE {db}.intervals SET end_ms = max(end_ms, ?6) "
        "WHERE person = ?1 AND channel = ?2 AND value = ?3 "
        f"AND start_ms BETWEEN ?6 - {round(LONGEST_ROW_S * MS_PER_S)} AND ?4 "
        f"AND end_ms >= ?4 - {round(SEAM_S * MS_PER_S)} "
        "AND object_id = ?5 AND label = ?7 AND x = ?8 AND y = ?9",
        "INSERT INTO {db}.intervals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (person, channel, value, start_ms, object_id) "
        "DO UPDATE SET end_ms = max(end_ms, excluded.end_ms)",
    ),
    "people": (
        "UPDATE {db}.people SET id = ?2, name = coalesce(?3, name), build = ?4, "
        "first_seen_ms = min(first_seen_ms, ?5), last_seen_ms = max(last_seen_ms, ?6) "
        "WHERE person = ?1",
        "INSERT INTO {db}.people VALUES (?, ?, ?, ?, ?, ?)",
    ),
}


def to_ms(time_s: float) -> int:
    """As the file keeps a time. An infinite one becomes `LAST_MS`, or its negative."""
    return round(min(max(time_s * MS_PER_S, -LAST_MS), LAST_MS))


def create_tables(connection: sqlite3.Connection, schema: str) -> None:
    for name, columns in TABLES.items():
        connection.execute(f"CREATE TABLE IF NOT EXISTS {schema}.{name} {columns}")


def merge_rows(
    connection: sqlite3.Connection, schema: str, table: str, rows: Iterable[Sequence[Any]]
) -> None:
    """Intervals and people extend the rows that they continue. Others replace by primary key."""
    for row in rows:
        marks = ", ".join("?" * len(row))
        for statement in _MERGES.get(table, [f"REPLACE INTO {{db}}.{table} VALUES ({marks})"]):
            cursor = connection.execute(statement.format(db=schema), row)
            if cursor.rowcount:
                break


def attach_file(connection: sqlite3.Connection, path: Path) -> None:
    """Open the file as the schema `disk`, and make it if it is new.

    Raises:
        HisError: It is some other file, damaged, or of a later release. It is left as it is.
        OSError, sqlite3.OperationalError: It cannot be written now.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(_OWNER_ONLY)  # SQLite gives its -wal and -shm files the same permissions.
    if not path.is_file() or 0 < path.stat().st_size < _SMALLEST_DATABASE_BYTES:
        raise HisError(ErrorCode.BAD_FILE, f"{path} is not a memory file")
    try:
        connection.execute("ATTACH ? AS disk", [str(path.absolute())])
        _prepare_or_detach(connection, path)
    except sqlite3.OperationalError:
        raise
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        message = f"{path} is not a memory file, or is damaged: {error}"
        raise HisError(ErrorCode.BAD_FILE, message) from error


def _prepare_or_detach(connection: sqlite3.Connection, path: Path) -> None:
    try:
        is_new = _check(connection, path)
        _restrict_to_owner(path)
        connection.execute("PRAGMA disk.journal_mode = WAL")
        connection.execute("PRAGMA disk.synchronous = NORMAL")
        connection.execute("PRAGMA disk.secure_delete = ON")
        if is_new:
            connection.execute("BEGIN IMMEDIATE")
            create_tables(connection, "disk")
            connection.execute(f"PRAGMA disk.application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA disk.user_version = {FORMAT_VERSION}")
            connection.commit()
    except BaseException:
        connection.rollback()
        connection.execute("DETACH disk")
        raise


def _check(connection: sqlite3.Connection, path: Path) -> bool:
    """Refuse all but a sound memory file or an empty database. Returns whether it is empty."""
    names = {name for (name,) in connection.execute("SELECT name FROM disk.sqlite_master")}
    (application,) = connection.execute("PRAGMA disk.application_id").fetchone()
    (version,) = connection.execute("PRAGMA disk.user_version").fetchone()
    if application != _APPLICATION_ID and (names or application or version):
        raise HisError(ErrorCode.BAD_FILE, f"{path} is a database, but not a memory file")
    if version > FORMAT_VERSION:
        message = f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise HisError(ErrorCode.BAD_FILE, message)
    verdicts = connection.execute("PRAGMA disk.quick_check(1)").fetchall()
    if verdicts != [("ok",)] or (names and not names >= TABLES.keys()):
        raise HisError(ErrorCode.BAD_FILE, f"{path} is damaged; move it away to start a new one")
    return not names


def _restrict_to_owner(path: Path) -> None:
    """A copy may have lost its permissions. On a read-only disk they cannot be put right."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path.resolve()}{suffix}").chmod(_OWNER_ONLY)
