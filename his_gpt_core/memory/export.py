"""The memory as a table for people and their programs, with clock time beside stream time."""

from __future__ import annotations

import csv
import json
import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields
from datetime import datetime, tzinfo
from typing import TextIO

from his_gpt_core.memory.clock import time_zone_named
from his_gpt_core.memory.records import PLACE, Record, joined
from his_gpt_core.memory.store import TIME_ZONE, Store, StoredPerson
from his_gpt_core.world.scene import NO_OBJECT

OBJECT_CHANNEL = "object"  # Its rows say where an object stood.
_TIME_DECIMALS = 3
_FORMULA_MARKS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class ExportRow:
    """One interval. `start` and `end` are ISO 8601 in the home's zone. None is left empty."""

    person_id: str | None
    name: str | None
    channel: str
    value: str
    start: str
    end: str | None
    stream_start_s: float
    stream_end_s: float | None
    seconds: float | None
    object_id: int | None
    label: str
    x: float | None
    y: float | None


def home_zone(store: Store) -> tzinfo | None:
    """None, where the file names no zone, is the computer's own."""
    return time_zone_named(store.setting(TIME_ZONE))


def clock_text(clock_s: float, zone: tzinfo | None, precision: str = "milliseconds") -> str:
    """ISO 8601, with the offset from UTC that held then."""
    moment = datetime.fromtimestamp(round(clock_s, _TIME_DECIMALS), zone).astimezone(zone)
    return moment.isoformat(timespec=precision)


def export_rows(
    store: Store, people: Sequence[StoredPerson], period_s: tuple[float, float], with_objects: bool
) -> list[ExportRow]:
    """By their start. People's records are cut to the period, and objects' stays are whole."""
    entries: list[tuple[Record, StoredPerson | None]] = []
    for person in people:
        records = joined(store.all_records(person.key, *period_s))
        entries += [(record.clipped(*period_s), person) for record in records]
    for stay in store.stays(*period_s) if with_objects else []:
        about = (stay.object_id, stay.label, stay.x, stay.y)
        entries.append((Record(OBJECT_CHANNEL, "", stay.start_s, stay.end_s, *about), None))
    entries.sort(key=lambda entry: entry[0].start_s)
    zone = home_zone(store)
    runs = store.runs()
    return [_row(record, person, zone, runs) for record, person in entries]


def _offset_s(runs: list[tuple[float, float]], clock_s: float) -> float:
    """Clock time less stream time, in the run that was going on then."""
    if not runs:
        return 0.0
    index = bisect_right(runs, (clock_s, math.inf)) - 1
    start_s, stream_start_s = runs[max(index, 0)]
    return start_s - stream_start_s


def _row(
    record: Record,
    person: StoredPerson | None,
    zone: tzinfo | None,
    runs: list[tuple[float, float]],
) -> ExportRow:
    stream = record.shifted(-_offset_s(runs, record.start_s))
    has_ended = math.isfinite(record.end_s)
    has_object = record.object_id != NO_OBJECT
    has_place = record.channel == PLACE or bool(record.x or record.y)
    return ExportRow(
        person_id=person.id if person else None,
        name=(person.name or "") if person else None,
        channel=record.channel,
        value=record.value,
        start=clock_text(record.start_s, zone),
        end=clock_text(record.end_s, zone) if has_ended else None,
        stream_start_s=round(stream.start_s, _TIME_DECIMALS),
        stream_end_s=round(stream.end_s, _TIME_DECIMALS) if has_ended else None,
        seconds=round(record.duration_s, _TIME_DECIMALS) if has_ended else None,
        object_id=record.object_id if has_object else None,
        label=record.label,
        x=record.x if has_place else None,
        y=record.y if has_place else None,
    )


def write_json(rows: Sequence[ExportRow], stream: TextIO) -> None:
    """A list of objects, one on each line."""
    lines = [json.dumps(asdict(row), ensure_ascii=False) for row in rows]
    stream.write("[\n" + ",\n".join(lines) + "\n]\n")


def write_csv(rows: Sequence[ExportRow], stream: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(stream)
    writer.writerow(column.name for column in fields(ExportRow))
    for row in rows:
        writer.writerow(map(_as_plain_text, astuple(row)))


def _as_plain_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_MARKS):
        return f"'{cell}"
    return cell
