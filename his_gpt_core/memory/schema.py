"""The memory file's format: a SQLite database, which docs/memory.md describes."""

import os
import sqlite3
from pathlib import Path

from his_gpt_core.world.errors import ErrorCode, HisError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"HISM", "big")
_OWNER_ONLY = 0o600
# No interval is longer, so all that overlap a period lie in one range of the primary key.
LONGEST_ROW_S = 3600.0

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


def create_tables(connection: sqlite3.Connection, schema: str) -> None:
    for name, columns in TABLES.items():
        connection.execute(f"CREATE TABLE {schema}.{name} {columns}")


def attach_file(connection: sqlite3.Connection, path: Path) -> None:
    """Open the file as the schema `disk`, and make it if it is new.

    Raises:
        HisError: It is some other file, damaged, or of a later release. It is left as it is.
        OSError, sqlite3.OperationalError: It cannot be written now.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        # SQLite gives its -wal and -shm files the same permissions.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, _OWNER_ONLY))
    try:
        connection.execute("ATTACH ? AS disk", [str(path)])
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        message = f"{path} is not a memory file, or is damaged: {error}"
        raise HisError(ErrorCode.BAD_FILE, message) from error
    try:
        _prepare(connection, path)
    except BaseException:
        connection.rollback()
        connection.execute("DETACH disk")
        raise


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (table_count,) = connection.execute("SELECT count(*) FROM disk.sqlite_master").fetchone()
    (application,) = connection.execute("PRAGMA disk.application_id").fetchone()
    (version,) = connection.execute("PRAGMA disk.user_version").fetchone()
    if table_count and application != _APPLICATION_ID:
        raise HisError(ErrorCode.BAD_FILE, f"{path} is a database, but not a memory file")
    if version > FORMAT_VERSION:
        message = f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise HisError(ErrorCode.BAD_FILE, message)
    if not table_count:
        path.chmod(_OWNER_ONLY)
    connection.execute("PRAGMA disk.journal_mode = WAL")
    connection.execute("PRAGMA disk.synchronous = NORMAL")
    connection.execute("PRAGMA disk.secure_delete = ON")
    if not table_count:
        connection.execute("BEGIN")
        create_tables(connection, "disk")
        connection.execute(f"PRAGMA disk.application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA disk.user_version = {FORMAT_VERSION}")
        connection.commit()
