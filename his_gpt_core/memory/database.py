"""One connection to two databases: new rows gather in RAM, and `flush` moves them to the file.

Reads see both. So with no file, or with one that cannot be written, everything else works the same.
"""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from his_gpt_core.memory.schema import TABLES, attach_file, create_tables
from his_gpt_core.world.errors import ErrorCode, HisError

_BUSY_WAIT_S = 0.25  # for another program's write, such as `his-gpt memory erase`


_UNLESS_NEWER = (
    "AND NOT EXISTS (SELECT 1 FROM main.intervals WHERE "
    "(person, channel, value, start_ms, object_id) = "
    "(row.person, row.channel, row.value, row.start_ms, row.object_id))"
)


class Database:
    """Safe to use from several threads.

    Attributes:
        problem: Why the file could not be written at the last try; empty if it could.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.problem = ""
        self._schemas = ["main"]
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(":memory:", _BUSY_WAIT_S, check_same_thread=False)
        create_tables(self._connection, "main")
        self.flush()

    def select(self, statement: str, values: Sequence[Any] = ()) -> list[tuple]:
        """The rows of the file, then the newer ones.

        Args:
            statement: `{db}` stands before each table's name. In a condition on `intervals AS row`,
                `{unless_newer}` leaves out a row that a newer one is about to replace.
        """
        rows: list[tuple] = []
        with self._lock:
            for schema in self._schemas:
                unless_newer = _UNLESS_NEWER if schema == "disk" else ""
                text = statement.format(db=schema, unless_newer=unless_newer)
                try:
                    rows += self._connection.execute(text, values)
                except sqlite3.DatabaseError as error:
                    message = f"the memory in {self.path} cannot be read: {error}"
                    raise HisError(ErrorCode.BAD_FILE, message) from error
        return rows

    def put(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        """Add whole rows, each in place of any with the same primary key."""
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            with self._lock, self._connection:
                self._connection.executemany(f"REPLACE INTO main.{table} VALUES ({marks})", rows)

    def change(self, statements: Iterable[tuple[str, Sequence[Any]]]) -> None:
        """Run statements on both databases, all or none of them. `{db}` is as in `select`."""
        try:
            with self._lock, self._connection:
                for statement, values in statements:
                    for schema in self._schemas:
                        self._connection.execute(statement.format(db=schema), values)
        except sqlite3.DatabaseError as error:
            message = f"the memory in {self.path} cannot be changed: {error}"
            raise HisError(ErrorCode.BAD_FILE, message) from error

    def flush(self) -> None:
        """Move the new rows to the file. If that fails they stay, and `problem` says why."""
        if self.path is None:
            return
        with self._lock:
            try:
                if "disk" not in self._schemas:
                    attach_file(self._connection, self.path)
                    self._schemas.insert(0, "disk")
                self._move_rows()
                self.problem = ""
            except (OSError, sqlite3.DatabaseError) as error:
                self.problem = f"cannot write {self.path}: {error}"

    def outside_writes(self) -> int:
        """A number that changes whenever another program has changed the file, or it is opened."""
        with self._lock:
            if "disk" not in self._schemas:
                return 0
            return self._connection.execute("PRAGMA disk.data_version").fetchone()[0]

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        with self._lock:
            if "disk" in self._schemas:
                self._connection.execute("VACUUM disk")
                self._connection.execute("PRAGMA disk.wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Write what is left, and let go of the file. Later rows stay in RAM."""
        with self._lock:
            self.flush()
            if "disk" in self._schemas:
                self._connection.execute("DETACH disk")
            self._schemas = ["main"]
            self.path = None

    def _move_rows(self) -> None:
        with self._connection:
            for table in TABLES:
                if self._connection.execute(f"SELECT 1 FROM main.{table} LIMIT 1").fetchone():
                    self._connection.execute(
                        f"REPLACE INTO disk.{table} SELECT * FROM main.{table}"
                    )
                    self._connection.execute(f"DELETE FROM main.{table}")
