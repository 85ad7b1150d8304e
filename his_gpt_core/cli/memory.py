"""`his-gpt memory`: list, export and erase what a memory file holds."""

import math
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import tyro

from his_gpt_core.cli.options import FLAT
from his_gpt_core.memory.clock import FIRST_UNIX_TIME_S
from his_gpt_core.memory.erasing import erase
from his_gpt_core.memory.export import clock_text, export_rows, home_zone, write_csv, write_json
from his_gpt_core.memory.store import TIME_ZONE, Store, StoredPerson
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.intervals import Intervals

_WAIT_S = 10.0  # for a running agent's write
_OWNER_ONLY = 0o600
_MOST_LISTED = 16
_SECONDS_A_MINUTE = 60
_LAST_UNIX_TIME_S = 1e10  # A larger number is a date without dashes, or in milliseconds.


@dataclass(frozen=True)
class MemoryOptions:
    """List, export or erase what a memory file holds. An agent may be running on it."""

    action: tyro.conf.Positional[Literal["list", "export", "erase"]]
    file: tyro.conf.Positional[Path]
    """The agent's memory file."""
    person: str | None = None
    """Only this person, by name or id."""
    since: str | None = None
    """Only from this time on: 2026-05-17 or "2026-05-17 14:30" in the home's zone, or Unix time."""
    until: str | None = None
    """Only before this time. A date alone means the midnight that begins it."""
    everything: bool = False
    """Erase all people, at all times."""
    format: Literal["csv", "json"] | None = None
    """Of an export. By default json if --out ends in .json, and otherwise csv."""
    out: Path | None = None
    """Export to this file, and not to standard output."""

    def __post_init__(self) -> None:
        is_narrowed = any(each is not None for each in (self.person, self.since, self.until))
        if self.action == "erase" and is_narrowed == self.everything:
            message = "to erase, give --person, --since or --until, or else --everything alone"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        if self.action != "export" and (self.out or self.format):
            raise HisError(ErrorCode.BAD_REQUEST, "--out and --format are only for export")


def main(arguments: Sequence[str]) -> None:
    options = tyro.cli(MemoryOptions, args=arguments, prog="his-gpt memory", config=FLAT)
    path = options.file.expanduser()
    if not path.is_file() or not path.stat().st_size:
        raise HisError(ErrorCode.BAD_FILE, f"there is no memory file at {path}")
    store = Store(path, _WAIT_S)
    with closing(store.database):
        if store.database.problem:
            raise HisError(ErrorCode.BAD_FILE, store.database.problem)
        period_s = _period_s(options, store)
        people = _chosen(store.people(), options.person)
        act = {"list": _list, "export": _export, "erase": _erase}[options.action]
        act(options, store, people, period_s)


def _period_s(options: MemoryOptions, store: Store) -> tuple[float, float]:
    start_s = -math.inf if options.since is None else _clock_s(options.since, store)
    end_s = math.inf if options.until is None else _clock_s(options.until, store)
    if start_s >= end_s:
        message = f"--since {options.since} must be before --until {options.until}"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    return start_s, end_s


def _clock_s(text: str, store: Store) -> float:
    is_a_number = text.replace(".", "", 1).isdecimal()
    if is_a_number and FIRST_UNIX_TIME_S < float(text) < _LAST_UNIX_TIME_S:
        return float(text)
    try:
        moment = datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
        return moment.replace(tzinfo=moment.tzinfo or home_zone(store)).timestamp()
    except ValueError as error:
        message = f"{text!r:.80} is no time; give 2026-05-17, '2026-05-17 14:30' or Unix time"
        raise HisError(ErrorCode.BAD_REQUEST, message) from error


def _chosen(people: list[StoredPerson], wanted: str | None) -> list[StoredPerson]:
    """A name is all the bodies that have it. An id may have served several people, in turn."""
    if wanted is None:
        return people
    named = [each for each in people if each.name and each.name.casefold() == wanted.casefold()]
    found = named or [each for each in people if wanted and each.id == wanted]
    names = sorted({each.name for each in found if each.name}, key=str.casefold)
    if len({name.casefold() for name in names}) > 1:
        message = f"the id {wanted!r} has been used by {' and '.join(names)}; give a name"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    if not found:
        titles = list(dict.fromkeys(repr(each.name or each.id) for each in people))
        known = ", ".join(titles[:_MOST_LISTED]) or "nobody"
        raise HisError(ErrorCode.UNKNOWN_PERSON, f"there is no {wanted!r:.80}; there is {known}")
    return found


def _list(
    options: MemoryOptions, store: Store, people: list[StoredPerson], period_s: tuple[float, float]
) -> None:
    zone = home_zone(store)
    lines = [["Name", "Id", "First seen", "Last seen", "Minutes in view"]]
    for person in people:
        seen = Intervals.between(*period_s) & store.seen(person.key)
        if seen:
            times = [clock_text(each, zone, "seconds") for each in (seen.start_s, seen.end_s)]
            minutes = f"{seen.total_s / _SECONDS_A_MINUTE:.1f}"
            lines.append([person.name or "-", repr(person.id), *times, minutes])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"Time zone: {store.setting(TIME_ZONE) or 'that of this computer'}")
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    for watch in store.watches():
        print(f"Watch {watch.name!r} on {watch.person or 'anyone'}: {watch.condition}")


def _export(
    options: MemoryOptions, store: Store, people: list[StoredPerson], period_s: tuple[float, float]
) -> None:
    rows = export_rows(store, people, period_s, with_objects=options.person is None)
    suffix = options.out.suffix.lower() if options.out else ""
    is_json = options.format == "json" or (options.format is None and suffix == ".json")
    write = write_json if is_json else write_csv
    if options.out is None:
        write(rows, sys.stdout)
        return
    out = options.out.expanduser()
    if out.exists() and out.samefile(options.file.expanduser()):
        raise HisError(ErrorCode.BAD_REQUEST, "--out must not be the memory file itself")
    descriptor = os.open(out, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, _OWNER_ONLY)
    with open(descriptor, "w", encoding="utf-8", newline="") as stream:
        write(rows, stream)


def _erase(
    options: MemoryOptions, store: Store, people: list[StoredPerson], period_s: tuple[float, float]
) -> None:
    period = Intervals.between(*period_s)
    seconds = sum((period & store.seen(person.key)).total_s for person in people)
    keys = None if options.person is None else [person.key for person in people]
    erase(store, *period_s, keys)
    print(f"Erased {seconds / _SECONDS_A_MINUTE:.1f} minutes of observed time.")
    if options.since is None and options.until is None:
        _remove_watches_on(people, store)
    store.database.compact()


def _remove_watches_on(erased: list[StoredPerson], store: Store) -> None:
    """They would keep the names of people who are otherwise gone."""
    gone = _titles(erased) - _titles(store.people())
    for watch in store.watches():
        if watch.person.casefold() in gone:
            store.remove_watch(watch.name)
            print(f"Removed the watch {watch.name!r}.")


def _titles(people: list[StoredPerson]) -> set[str]:
    return {title.casefold() for each in people for title in (each.name, each.id) if title}
