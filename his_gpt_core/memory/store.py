"""The memory's tables as records, people and watches. Every time here is clock time."""

from __future__ import annotations

import json
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from his_gpt_core.memory.database import Database
from his_gpt_core.memory.records import SEAM_S, SEEN, Record
from his_gpt_core.memory.schema import LONGEST_ROW_S
from his_gpt_core.world.answer import Watch

_MS_PER_S = 1000
_LAST_MS = 2**62
_OVERLAPPING = "start_ms < ? AND end_ms > ?"


@dataclass(frozen=True)
class StoredPerson:
    """One body, for as long as it could be followed. Those with the same name are one person.

    Attributes:
        key: Never given to anyone else, unlike `id`, which came from the tracker.
        build: The lengths of a few bones in metres, by which they are known again.
    """

    key: int
    id: str
    name: str
    build: tuple[float, ...]
    first_seen_s: float
    last_seen_s: float


@dataclass(frozen=True)
class ObjectStay:
    """Where an object stood, until it moved or went. `end_s` is infinite while it still does."""

    object_id: int
    start_s: float
    end_s: float
    label: str
    x: float
    y: float


def _ms(time_s: float) -> int:
    return round(min(max(time_s * _MS_PER_S, -_LAST_MS), _LAST_MS))


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _pieces(record: Record) -> Iterator[Record]:
    """A record, cut so that no piece is longer than a row may be."""
    for index in range(max(math.ceil(record.duration_s / LONGEST_ROW_S), 1)):
        start_s = record.start_s + index * LONGEST_ROW_S
        yield record._replace(start_s=start_s, end_s=min(start_s + LONGEST_ROW_S, record.end_s))


class Store:
    """With no `path`, nothing reaches the disk."""

    def __init__(self, path: Path | None = None) -> None:
        self.database = Database(path)
        # Each person's last rows, which the next records usually continue.
        self._open_rows: dict[int, dict[tuple, Record]] = {}
        self._outside_writes = self.database.outside_writes()
        self._people: dict[int, StoredPerson] | None = None
        self._people_lock = threading.Lock()

    def _notice_outside_writes(self) -> None:
        """Another program may have erased something, which continuing a row would undo."""
        outside_writes = self.database.outside_writes()
        if outside_writes != self._outside_writes:
            self._outside_writes = outside_writes
            self._open_rows.clear()
            self._people = None

    def add(self, key: int, records: Iterable[Record]) -> None:
        """Keep the next records of the person with this key, given in order of their start."""
        self._notice_outside_writes()
        earlier = self._open_rows.pop(key, {})
        written: dict[tuple, Record] = {}
        rows = []
        for record in records:
            last = written.get(record.subject) or earlier.get(record.subject)
            if last and last.start_s <= record.start_s <= last.end_s + SEAM_S:
                record = last._replace(end_s=max(last.end_s, record.end_s))
            for piece in _pieces(record):
                written[piece.subject] = piece
                channel, value, start_s, end_s, object_id, *rest = piece
                rows.append((key, channel, value, _ms(start_s), object_id, _ms(end_s), *rest))
        self._open_rows[key] = written
        self.database.put("intervals", rows)

    def close_rows(self, key: int) -> None:
        """Nothing will continue this person's last records."""
        self._open_rows.pop(key, None)

    def records(
        self,
        keys: Sequence[int],
        channel: str,
        values: Sequence[str],
        period_s: tuple[float, float],
        offset_s: float = 0.0,
    ) -> list[Record]:
        """The records with one of these values that overlap a period, whole and in no order.

        Args:
            offset_s: Taken off the times that are returned, and added to `period_s`.
        """
        start_s, end_s = (time_s + offset_s for time_s in period_s)
        statement = (
            "SELECT channel, value, start_ms / 1000.0 - ?, end_ms / 1000.0 - ?, object_id, label, "
            f"x, y FROM {{db}}.intervals WHERE person IN ({_marks(keys)}) AND channel = ? "
            f"AND value IN ({_marks(values)}) AND start_ms >= ? AND {_OVERLAPPING}"
        )
        limits_ms = _ms(start_s - LONGEST_ROW_S), _ms(end_s), _ms(start_s)
        arguments = [offset_s, offset_s, *keys, channel, *values, *limits_ms]
        return list(map(Record._make, self.database.select(statement, arguments)))

    def totals(
        self,
        keys: Sequence[int],
        channel: str,
        values: Sequence[str],
        period_s: tuple[float, float],
    ) -> list[tuple[tuple, float]]:
        """The `Record.subject` of what was so in a period, with its seconds; each may come twice.

        Places are rounded to half a metre.
        """
        start_ms, end_ms = map(_ms, period_s)
        chosen = f"person IN ({_marks(keys)}) AND channel = ? AND value IN ({_marks(values)})"
        statement = (
            "SELECT channel, value, object_id, label, round(2 * x) / 2, round(2 * y) / 2, "
            f"sum(min(end_ms, ?) - max(start_ms, ?)) / 1000.0 FROM {{db}}.intervals AS row "
            f"WHERE {chosen} AND start_ms >= ? AND {_OVERLAPPING} {{unless_newer}} "
            "GROUP BY 2, 3, 4, 5, 6"
        )
        earliest_ms = _ms(period_s[0] - LONGEST_ROW_S)
        arguments = [end_ms, start_ms, *keys, channel, *values, earliest_ms, end_ms, start_ms]
        return [(row[:-1], row[-1]) for row in self.database.select(statement, arguments)]

    def all_records(self, key: int, start_s: float, end_s: float) -> list[Record]:
        """Every channel's records of one person that overlap a period."""
        statement = (
            "SELECT channel, value, start_ms / 1000.0, end_ms / 1000.0, object_id, label, x, y "
            f"FROM {{db}}.intervals WHERE person = ? AND {_OVERLAPPING}"
        )
        rows = self.database.select(statement, [key, _ms(end_s), _ms(start_s)])
        return list(map(Record._make, rows))

    def put_person(self, person: StoredPerson) -> None:
        """A first sighting that has been erased stays erased."""
        with self._people_lock:
            known = self._people_by_key()
            if person.key in known:
                person = replace(person, first_seen_s=known[person.key].first_seen_s)
            known[person.key] = person
        times_ms = _ms(person.first_seen_s), _ms(person.last_seen_s)
        build = json.dumps([round(length_m, 4) for length_m in person.build])
        self.database.put("people", [(person.key, person.id, person.name, build, *times_ms)])

    def people(self) -> list[StoredPerson]:
        """The most recently seen first."""
        with self._people_lock:
            return sorted(self._people_by_key().values(), key=lambda person: -person.last_seen_s)

    def _people_by_key(self) -> dict[int, StoredPerson]:
        self._notice_outside_writes()
        people = self._people
        if people is None:
            rows = self.database.select("SELECT * FROM {db}.people")
            people = self._people = {
                key: StoredPerson(
                    key, id_, name, tuple(json.loads(build)), first / 1000, last / 1000
                )
                for key, id_, name, build, first, last in rows
            }
        return people

    def put_stays(self, stays: Iterable[ObjectStay]) -> None:
        rows = [
            (stay.object_id, _ms(stay.start_s), _ms(stay.end_s), stay.label, stay.x, stay.y)
            for stay in stays
        ]
        self.database.put("objects", rows)

    def stays(self, start_s: float = -math.inf, end_s: float = math.inf) -> list[ObjectStay]:
        """Where objects stood at any time in a period."""
        rows = {row[:2]: row for row in self.database.select("SELECT * FROM {db}.objects")}
        stays = [
            ObjectStay(id_, start / 1000, math.inf if end == _LAST_MS else end / 1000, *rest)
            for id_, start, end, *rest in rows.values()
        ]
        return [stay for stay in stays if stay.start_s < end_s and stay.end_s > start_s]

    def put_run(self, start_s: float, stream_start_s: float) -> None:
        """From clock time `start_s` on, the poses' own time counts on from `stream_start_s`."""
        self.database.put("runs", [(_ms(start_s), stream_start_s)])

    def runs(self) -> list[tuple[float, float]]:
        """The arguments of each `put_run`, by their start."""
        rows = self.database.select("SELECT start_ms / 1000.0, stream_start_s FROM {db}.runs")
        return sorted(set(rows))

    def watches(self) -> list[Watch]:
        rows = {row[0]: row for row in self.database.select("SELECT * FROM {db}.watches")}
        return [Watch(*row) for row in rows.values()]

    def put_watch(self, watch: Watch) -> None:
        self.database.put("watches", [(watch.name, watch.condition, watch.person)])
        self.database.flush()

    def remove_watch(self, name: str) -> None:
        self.database.change([("DELETE FROM {db}.watches WHERE name = ?", [name])])

    def setting(self, name: str) -> str:
        rows = self.database.select("SELECT value FROM {db}.settings WHERE name = ?", [name])
        return rows[-1][0] if rows else ""

    def put_setting(self, name: str, value: str) -> None:
        self.database.put("settings", [(name, value)])

    def erase(
        self, start_s: float = -math.inf, end_s: float = math.inf, keys: Sequence[int] | None = None
    ) -> None:
        """Erase a period, and the people of whom nothing is then left, names and all.

        Args:
            keys: Only these people's records. By default everyone's, and where objects stood.
        """
        start_ms, end_ms = _ms(start_s), _ms(end_s)
        whose = "1" if keys is None else f"person IN ({', '.join(map(str, map(int, keys)))})"
        rows = f"{{db}}.intervals WHERE {whose} AND {_OVERLAPPING}"
        keep_what_follows = (
            "REPLACE INTO {db}.intervals SELECT person, channel, value, ?, object_id, end_ms, "
            f"label, x, y FROM {rows}"
        )
        keep_what_precedes = (
            f"UPDATE {{db}}.intervals SET end_ms = ? WHERE {whose} AND {_OVERLAPPING}"
        )
        statements: list[tuple[str, Sequence[int]]] = [
            (keep_what_follows, [end_ms, end_ms, end_ms]),
            (keep_what_precedes, [start_ms, start_ms, start_ms]),
            (f"DELETE FROM {rows}", [end_ms, start_ms]),
        ]
        if keys is None:
            ended = "DELETE FROM {db}.objects WHERE start_ms >= ? AND end_ms <= ?"
            statements.append((ended, [start_ms, end_ms]))
        self.database.change(statements)
        self._open_rows.clear()
        self._tidy_people(keys)

    def _tidy_people(self, keys: Sequence[int] | None) -> None:
        """Bring first and last sightings into line with the records that are left."""
        extent = (
            "SELECT min(start_ms), max(end_ms) FROM {db}.intervals WHERE person = ? AND channel = ?"
        )
        update = "UPDATE {db}.people SET first_seen_ms = ?, last_seen_ms = ? WHERE person = ?"
        statements: list[tuple[str, Sequence[int]]] = []
        for person in self.people():
            if keys is None or person.key in keys:
                rows = self.database.select(extent, [person.key, SEEN])
                times_ms = [time_ms for row in rows for time_ms in row if time_ms is not None]
                if times_ms:
                    statements.append((update, [min(times_ms), max(times_ms), person.key]))
                else:
                    statements.append(("DELETE FROM {db}.people WHERE person = ?", [person.key]))
        self.database.change(statements)
        self._people = None
