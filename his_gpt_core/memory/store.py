"""The memory's tables as records, people and watches. Every time here is clock time."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from his_gpt_core.memory.database import BRIEF_WAIT_S, Database
from his_gpt_core.memory.records import PLACE, SEAM_S, SEEN, Record
from his_gpt_core.memory.schema import LAST_MS, LONGEST_ROW_S, MS_PER_S, to_ms
from his_gpt_core.world.answer import Watch
from his_gpt_core.world.intervals import Intervals

TIME_ZONE = "time_zone"  # The name of a setting.
_BUILD_DECIMALS = 4
_PLACE_CELLS_PER_M = 2  # Time is summed over squares of floor.
_RECORD = "channel, value, start_ms / 1000.0, end_ms / 1000.0, object_id, label, x, y"


@dataclass(frozen=True)
class StoredPerson:
    """One body, for as long as it could be followed. Those with the same name are one person.

    Attributes:
        key: Never given to anyone else, unlike `id`, which came from the tracker.
        name: None, in one that is being stored, keeps the name that they have.
        build: The lengths of a few bones in metres, by which they are known again.
    """

    key: int
    id: str
    name: str | None
    build: tuple[float, ...]
    first_seen_s: float
    last_seen_s: float

    def merged(self, newer: StoredPerson) -> StoredPerson:
        return replace(
            newer,
            name=self.name if newer.name is None else newer.name,
            first_seen_s=min(self.first_seen_s, newer.first_seen_s),
            last_seen_s=max(self.last_seen_s, newer.last_seen_s),
        )


@dataclass(frozen=True)
class ObjectStay:
    """Where an object stood, until it moved or went. `end_s` is infinite while it still does."""

    object_id: int
    start_s: float
    end_s: float
    label: str
    x: float
    y: float


class _IntervalRow(NamedTuple):
    """The columns of the table `intervals`."""

    person: int
    channel: str
    value: str
    start_ms: int
    object_id: int
    end_ms: int
    label: str
    x: float
    y: float


def _rows_of(key: int, record: Record) -> Iterator[_IntervalRow]:
    """A record, cut so that no piece is longer than a row may be."""
    channel, value, _, _, object_id, label, x, y = record
    for index in range(math.ceil(record.duration_s / LONGEST_ROW_S)):
        start_s = record.start_s + index * LONGEST_ROW_S
        start_ms = to_ms(start_s)
        end_ms = to_ms(min(start_s + LONGEST_ROW_S, record.end_s))
        yield _IntervalRow(key, channel, value, start_ms, object_id, end_ms, label, x, y)


@dataclass(frozen=True)
class Selection:
    """Some people's records on one channel that have one of some values."""

    keys: tuple[int, ...]
    channel: str
    values: tuple[str, ...]

    def overlapping(self, start_s: float, end_s: float) -> tuple[str, list]:
        """SQL for those that share time with a period, from `FROM` on, and its values."""
        key_marks = ", ".join("?" * len(self.keys))
        value_marks = ", ".join("?" * len(self.values))
        text = (
            f"FROM {{db}}.intervals WHERE person IN ({key_marks}) AND channel = ? "
            f"AND value IN ({value_marks}) AND start_ms >= ? AND start_ms < ? AND end_ms > ?"
        )
        limits_ms = [to_ms(start_s - LONGEST_ROW_S), to_ms(end_s), to_ms(start_s)]
        return text, [*self.keys, self.channel, *self.values, *limits_ms]


class Store:
    """With no `path`, nothing reaches the disk. Safe to use from several threads.

    Args:
        wait_s: How long to wait for another program's write.
    """

    def __init__(self, path: Path | None = None, wait_s: float = BRIEF_WAIT_S) -> None:
        self.database = Database(path, wait_s)
        # Every question needs these two, so they are kept for as long as the revision is.
        self._revision = -1
        self._people: dict[int, StoredPerson] = {}
        self._seen: dict[int, Intervals] = {}

    def _refresh(self) -> None:
        revision = self.database.revision
        if revision == self._revision:
            return
        self._seen = {}
        self._people = {}
        rows = self.database.select("SELECT * FROM {db}.people")
        for key, person_id, name, lengths, first_ms, last_ms in rows:
            build = tuple(json.loads(lengths))
            times_s = (first_ms / MS_PER_S, last_ms / MS_PER_S)
            self._note_person(StoredPerson(key, person_id, name, build, *times_s))
        self._revision = revision

    def _note_person(self, person: StoredPerson) -> None:
        self._people[person.key] = self._people.get(person.key, person).merged(person)

    def put_person(self, person: StoredPerson) -> None:
        """Keep a sighting of a person, which is merged with their earlier ones."""
        build = json.dumps([round(length_m, _BUILD_DECIMALS) for length_m in person.build])
        times_ms = (to_ms(person.first_seen_s), to_ms(person.last_seen_s))
        with self.database.lock:
            self.database.put("people", [(person.key, person.id, person.name, build, *times_ms)])
            self._note_person(person)

    def add(self, key: int, records: Iterable[Record]) -> None:
        """Keep the next records of the person with this key, given in order of their start."""
        rows = [row for record in records for row in _rows_of(key, record)]
        with self.database.lock:
            self.database.put("intervals", rows)
            if key in self._seen:
                # From the rows, so that it is rounded just as the other channels are.
                added_ms = [(row.start_ms, row.end_ms) for row in rows if row.channel == SEEN]
                either = self._seen[key] | Intervals.of(np.array(added_ms) / MS_PER_S)
                self._seen[key] = Intervals.of(either.bounds, SEAM_S)

    def people(self) -> list[StoredPerson]:
        """The most recently seen first."""
        with self.database.lock:
            self._refresh()
            return sorted(self._people.values(), key=lambda person: -person.last_seen_s)

    def seen(self, key: int) -> Intervals:
        """All the time that one person was in view."""
        with self.database.lock:
            self._refresh()
            if key not in self._seen:
                rows = self.rows(Selection((key,), SEEN, ("",)), -math.inf, math.inf)
                self._seen[key] = Intervals.of([row[2:4] for row in rows], SEAM_S)
            return self._seen[key]

    def rows(self, selection: Selection, start_s: float, end_s: float) -> list[tuple]:
        """The fields of each `Record` that overlaps a period, whole and in no order."""
        source, values = selection.overlapping(start_s, end_s)
        return self.database.select(f"SELECT {_RECORD} {source}", values)

    def totals(self, selection: Selection, start_s: float, end_s: float) -> list[tuple]:
        """As `rows`, but summed: each runs from 0 to its seconds in the period. They may repeat."""
        place = "x, y"
        if selection.channel == PLACE:
            cells = _PLACE_CELLS_PER_M
            place = f"round({cells} * x) / {cells}, round({cells} * y) / {cells}"
        source, values = selection.overlapping(start_s, end_s)
        statement = (
            "SELECT channel, value, 0.0, sum(min(end_ms, ?) - max(start_ms, ?)) / 1000.0, "
            f"object_id, label, {place} {source} GROUP BY 2, 5, 6, 7, 8"
        )
        return self.database.select(statement, [to_ms(end_s), to_ms(start_s), *values])

    def all_records(self, key: int, start_s: float, end_s: float) -> list[Record]:
        """Every channel's records of one person that overlap a period."""
        statement = (
            f"SELECT {_RECORD} FROM {{db}}.intervals "
            "WHERE person = ? AND start_ms < ? AND end_ms > ?"
        )
        rows = self.database.select(statement, [key, to_ms(end_s), to_ms(start_s)])
        return list(map(Record._make, rows))

    def put_stays(self, stays: Iterable[ObjectStay]) -> None:
        rows = [
            (stay.object_id, to_ms(stay.start_s), to_ms(stay.end_s), stay.label, stay.x, stay.y)
            for stay in stays
        ]
        self.database.put("objects", rows)

    def stays(self, start_s: float = -math.inf, end_s: float = math.inf) -> list[ObjectStay]:
        """Where objects stood at any time in a period."""
        newest = {row[:2]: row for row in self.database.select("SELECT * FROM {db}.objects")}
        stays = []
        for object_id, start_ms, end_ms, *label_and_place in newest.values():
            until_s = math.inf if end_ms == LAST_MS else end_ms / MS_PER_S
            stays.append(ObjectStay(object_id, start_ms / MS_PER_S, until_s, *label_and_place))
        return [stay for stay in stays if stay.start_s < end_s and stay.end_s > start_s]

    def put_run(self, start_s: float, stream_start_s: float) -> None:
        """From clock time `start_s` on, the poses' own time counts on from `stream_start_s`."""
        self.database.put("runs", [(to_ms(start_s), stream_start_s)])

    def runs(self) -> list[tuple[float, float]]:
        """The arguments of each `put_run`, by their start."""
        rows = self.database.select("SELECT start_ms / 1000.0, stream_start_s FROM {db}.runs")
        return sorted(set(rows))

    def watches(self) -> list[Watch]:
        newest = {row[0]: row for row in self.database.select("SELECT * FROM {db}.watches")}
        return [Watch(*row) for row in newest.values()]

    def put_watch(self, watch: Watch) -> None:
        self.database.put("watches", [(watch.name, watch.condition, watch.person)])
        self.database.flush()

    def remove_watch(self, name: str) -> None:
        self.database.change([("DELETE FROM {db}.watches WHERE name = ?", [name])])

    def setting(self, name: str) -> str:
        """Empty if it was never set."""
        rows = self.database.select("SELECT value FROM {db}.settings WHERE name = ?", [name])
        return rows[-1][0] if rows else ""

    def put_setting(self, name: str, value: str) -> None:
        self.database.put("settings", [(name, value)])
        self.database.flush()
