"""Erasing a period or a person from the store."""

from __future__ import annotations

import math
from collections.abc import Sequence

from his_gpt_core.memory.database import Statement
from his_gpt_core.memory.records import SEEN
from his_gpt_core.memory.schema import to_ms
from his_gpt_core.memory.store import Store
from his_gpt_core.world.intervals import Intervals


def erase(
    store: Store,
    start_s: float = -math.inf,
    end_s: float = math.inf,
    keys: Sequence[int] | None = None,
) -> None:
    """Erase a period of clock time, and the people of whom nothing is then left, names and all.

    Args:
        keys: Only these people's records. By default everyone's, and where objects stood.
    """
    limits_ms = [to_ms(start_s), to_ms(end_s)]
    with store.database.lock:
        statements = _room_statements(limits_ms) if keys is None else []
        for person in store.people():
            is_chosen = keys is None or person.key in keys
            if is_chosen and person.first_seen_s <= end_s and person.last_seen_s >= start_s:
                statements += _record_statements(person.key, limits_ms)
                left = store.seen(person.key) - Intervals.between(start_s, end_s)
                if left or person.last_seen_s > end_s:
                    statements.append(_sightings_statement(person.key, limits_ms))
                else:
                    statements += _person_statements(person.key)
        store.database.change(statements)


def _room_statements(limits_ms: list[int]) -> list[Statement]:
    ended_stays = "DELETE FROM {db}.objects WHERE start_ms >= ?1 AND end_ms <= ?2"
    ended_runs = (
        "DELETE FROM {db}.runs WHERE start_ms >= ?1 "
        "AND start_ms < (SELECT max(start_ms) FROM {db}.runs WHERE start_ms <= ?2)"
    )
    return [(ended_stays, limits_ms), (ended_runs, limits_ms)]


def _record_statements(key: int, limits_ms: list[int]) -> list[Statement]:
    keep_what_follows = (
        "REPLACE INTO {db}.intervals SELECT person, channel, value, ?2, object_id, end_ms, "
        "label, x, y FROM {db}.intervals WHERE person = ?3 AND start_ms < ?2 AND end_ms > ?2"
    )
    keep_what_precedes = (
        "UPDATE {db}.intervals SET end_ms = ?1 WHERE person = ?3 AND start_ms < ?1 AND end_ms > ?1"
    )
    delete = "DELETE FROM {db}.intervals WHERE person = ?3 AND start_ms >= ?1 AND start_ms < ?2"
    return [(each, [*limits_ms, key]) for each in (keep_what_follows, keep_what_precedes, delete)]


def _sightings_statement(key: int, limits_ms: list[int]) -> Statement:
    """Move a first or last sighting that is in the period to the nearest that is left."""
    seen = "FROM {db}.intervals WHERE person = ?3 AND channel = ?4"
    statement = (
        "UPDATE {db}.people SET "
        "first_seen_ms = CASE WHEN first_seen_ms NOT BETWEEN ?1 AND ?2 THEN first_seen_ms "
        f"ELSE coalesce((SELECT min(start_ms) {seen}), last_seen_ms) END, "
        "last_seen_ms = CASE WHEN last_seen_ms NOT BETWEEN ?1 AND ?2 THEN last_seen_ms "
        f"ELSE coalesce((SELECT max(end_ms) {seen}), first_seen_ms) END "
        "WHERE person = ?3"
    )
    return statement, [*limits_ms, key, SEEN]


def _person_statements(key: int) -> list[Statement]:
    tables = ("intervals", "people")
    return [(f"DELETE FROM {{db}}.{table} WHERE person = ?", [key]) for table in tables]
