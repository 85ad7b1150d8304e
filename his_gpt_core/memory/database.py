"""One connection to two databases: new rows gather in RAM, and `flush` moves them to the file.

Reads see both. So with no file, or with one that cannot be written, everything else works the same.
"""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from his_gpt_core.memory.schema import TABLES, attach_file, create_tables, merge_rows
from his_gpt_core.world.errors import ErrorCode, HisError

Statement = tuple[str, Sequence[Any]]  # SQL with `{db}` before each table's name, and its values.
BRIEF_WAIT_S = 0.1  # An agent's rows can wait in RAM for another program's write; its poses cannot.


class Database:
    """Safe to use from several threads.

    Args:
        wait_s: How long to wait for another program's write.

    Attributes:
        problem: Why the file could not be written at the last try; empty if it could.
        lock: Held by each method. Hold it to make several of them one step.
    """

    def __init__(self, path: Path | None, wait_s: float = BRIEF_WAIT_S) -> None:
        self.path = path.absolute() if path else None
        self.problem = ""
        self.lock = threading.RLock()
        self._schemas = ["main"]
        self._revision = 0
        self._data_version = 0
        self._connection = sqlite3.connect(":memory:", wait_s, check_same_thread=False)
        self._connection.execute("PRAGMA temp_store = MEMORY")  # Nothing spills to the disk.
        create_tables(self._connection, "main")
        self._write()

    @property
    def revision(self) -> int:
        """Changes whenever the rows have changed in any way but by `put`, here or elsewhere."""
        with self.lock, self._refusing("read"):
            if "disk" in self._schemas:
                (version,) = self._connection.execute("PRAGMA disk.data_version").fetchone()
                if version != self._data_version:
                    self._data_version = version
                    self._revision += 1
            return self._revision

    def select(self, statement: str, values: Sequence[Any] = ()) -> list[tuple]:
        """The rows of the file, then the newer ones. `{db}` stands before each table's name."""
        rows: list[tuple] = []
        with self.lock, self._refusing("read"):
            for schema in self._schemas:
                rows += self._connection.execute(statement.format(db=schema), values)
        return rows

    def put(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """Add whole rows, as `merge_rows` does."""
        with self.lock, self._connection:
            merge_rows(self._connection, "main", table, rows)

    def change(self, statements: Iterable[Statement]) -> None:
        """Run statements on both databases, all or none of them."""
        with self.lock, self._refusing("changed"), self._connection:
            self._revision += 1
            for statement, values in statements:
                for schema in self._schemas:
                    self._connection.execute(statement.format(db=schema), values)

    def flush(self) -> None:
        """Move the new rows to the file. If that fails they stay, and `problem` says why."""
        with self.lock:
            try:
                self._write()
            except HisError as error:
                self.problem = str(error)

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        with self.lock, self._refusing("compacted"):
            self._connection.execute("VACUUM disk")
            checkpoint = self._connection.execute("PRAGMA disk.wal_checkpoint(TRUNCATE)")
            is_blocked, *_ = checkpoint.fetchone()
        if is_blocked:
            message = f"another program is reading {self.path}, so traces remain; erase again later"
            raise HisError(ErrorCode.BAD_FILE, message)

    def close(self) -> None:
        """Write what is left, and let go of the file. Later rows stay in RAM."""
        with self.lock:
            self.flush()
            self._detach()
            self.path = None

    @contextmanager
    def _refusing(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            message = f"the memory in {self.path} cannot be {verb}: {error}"
            raise HisError(ErrorCode.BAD_FILE, message) from error

    def _write(self) -> None:
        """Raises `HisError` only for a file that must be left alone."""
        if self.path is None:
            return
        try:
            if not self.path.exists():  # Rows written to a deleted file would be lost.
                self._detach()
            if "disk" not in self._schemas:
                attach_file(self._connection, self.path)
                self._schemas = ["disk", "main"]
                self._revision += 1
            self._move_rows()
            self.problem = ""
        except (OSError, sqlite3.DatabaseError) as error:
            self.problem = f"cannot write {self.path}: {error}"

    def _detach(self) -> None:
        if "disk" in self._schemas:
            self._connection.execute("DETACH disk")
            self._schemas = ["main"]
            self._revision += 1

    def _move_rows(self) -> None:
        with self._connection:
            for table in TABLES:
                rows = self._connection.execute(f"SELECT * FROM main.{table}")
                merge_rows(self._connection, "disk", table, rows)
                self._connection.execute(f"DELETE FROM main.{table}")
