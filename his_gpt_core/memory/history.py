"""One person's past and present as one account, on the poses' clock."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.objects import id_today
from his_gpt_core.memory.observations import PART_NAMES, Observations
from his_gpt_core.memory.records import PASSING, SEAM_S, STOPPED, Record, bounds_of, joined
from his_gpt_core.memory.store import Selection, Store, StoredPerson
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import ABSENT_AFTER_S
from his_gpt_core.world.activities import ACTIVITY_TABLE, POSTURES
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.intervals import INSTANT_S, NEVER, Intervals
from his_gpt_core.world.scene import NO_OBJECT, Scene

_LEFT_AFTER_S = 300.0
_VALUES = {
    channels.POSTURE: POSTURES,
    channels.ACTIVITY: tuple(name for name in ACTIVITY_TABLE if name not in POSTURES),
    channels.TOUCH: PART_NAMES,
    channels.PLACE: (STOPPED, PASSING),
}


@dataclass(frozen=True)
class Viewpoint:
    """The memory, the room and the moment from which the past is seen.

    Attributes:
        offset_s: Clock time less the poses' time.
        last_places: By a person's key, the last stored record of where they were.
    """

    store: Store
    scene: Scene
    now_s: float
    offset_s: float
    last_places: Mapping[int, Record] = field(default_factory=dict)
    _today: dict[tuple, tuple] = field(default_factory=dict)

    def records_of(self, rows: Iterable[tuple], offset_s: float) -> list[Record]:
        """Stored rows with `offset_s` taken off their times, and with the ids of today's map."""
        records = []
        for row in rows:
            about = row[4:]
            if row[4] != NO_OBJECT:
                about = self._today.get(about) or self._look_up(about)
            records.append(Record(row[0], row[1], row[2] - offset_s, row[3] - offset_s, *about))
        return records

    def _look_up(self, about: tuple) -> tuple:
        self._today[about] = (id_today(self.scene, *about), about[1])
        return self._today[about]


@dataclass(eq=False)
class History:
    """The stored records, and after them those of the poses that are too new to be stored.

    Attributes:
        keys: The store's keys of the bodies that are this person, the latest first.
        tracked: Their recent poses, unless they were last seen in an earlier run or long ago.
    """

    viewpoint: Viewpoint
    keys: tuple[int, ...]
    id: str
    name: str
    first_seen_s: float
    last_seen_s: float
    tracked: Person | None = None

    @property
    def is_present(self) -> bool:
        if self.tracked is None:
            return False
        return self.viewpoint.now_s - self.last_seen_s <= ABSENT_AFTER_S

    @property
    def has_left(self) -> bool:
        """Out of view for so long that their last place is no use to measure from."""
        return self.viewpoint.now_s - self.last_seen_s > _LEFT_AFTER_S

    @property
    def latest_s(self) -> float:
        """The last moment that anything is known of: now, or else when they were last seen."""
        if self.is_present:
            return max(self.viewpoint.now_s, self.last_seen_s)
        return self.last_seen_s if self.tracked else self.last_seen_s - INSTANT_S

    @cached_property
    def situation(self) -> Situation | None:
        """As of their last pose, if that is still held."""
        if self.tracked is None:
            return None
        try:
            return self.tracked.running_situation(self.viewpoint.scene)
        except HisError:  # Another thread has just ended their visit.
            return None

    @cached_property
    def _unstored(self) -> Observations | None:
        """Read it before the store: what is stored meanwhile is then read twice, and not missed."""
        if self.tracked is None or self.situation is None:
            return None
        start_s = min(self.tracked.settled_until_s, self.situation.now_s)
        last_place = self.viewpoint.last_places.get(self.tracked.key)
        return Observations(self.situation, start_s, self.latest_s + INSTANT_S, last_place)

    def _newest(self, channel: str) -> list[Record]:
        return self._unstored.of(channel) if self._unstored else []

    @cached_property
    def _all_seen(self) -> Intervals:
        newest = bounds_of(self._newest(channels.SEEN))
        stored = [self.viewpoint.store.seen(key).bounds for key in self.keys]
        earlier = np.concatenate(stored) - self.viewpoint.offset_s
        return Intervals.of(np.concatenate([earlier, newest]), SEAM_S)

    def seen(self, period: Intervals) -> Intervals:
        """When, in a period, the person was in view."""
        return period & self._all_seen if self._may_overlap(period) else NEVER

    def _may_overlap(self, period: Intervals) -> bool:
        return bool(period) and period.start_s <= self.latest_s + SEAM_S

    def records(
        self, channel: str, period: Intervals, values: Sequence[str] | None = None
    ) -> list[Record]:
        """The records from a period's start to its end, by their start. They may run past either.

        Args:
            values: Only records with one of these. By default, all.
        """
        if not self._may_overlap(period):
            return []
        selection = self._selection(channel, values)
        start_s = period.start_s
        end_s = period.end_s
        newest = [
            record
            for record in self._newest(channel)
            if record.value in selection.values and record.start_s < end_s
            if record.end_s > start_s
        ]
        offset_s = self.viewpoint.offset_s
        rows = self.viewpoint.store.rows(selection, start_s + offset_s, end_s + offset_s)
        return joined(self.viewpoint.records_of(rows, offset_s) + newest)

    def totals(self, channel: str, period: Intervals) -> list[Record]:
        """A record for each thing that was so in a period, from 0 to its seconds; longest first."""
        selection = self._selection(channel, None)
        newest = self._newest(channel)
        stored_until_s = newest[0].start_s if newest else period.end_s
        offset_s = self.viewpoint.offset_s
        parts = []
        for start_s, end_s in period:
            limits_s = (start_s + offset_s, min(end_s, stored_until_s) + offset_s)
            rows = self.viewpoint.store.totals(selection, *limits_s)
            parts += self.viewpoint.records_of(rows, offset_s=0.0)
            parts += [record.clipped(start_s, end_s) for record in newest]
        seconds: dict[tuple, float] = {}
        for part in parts:
            if part.duration_s > 0:
                seconds[part.subject] = seconds.get(part.subject, 0.0) + part.duration_s
        ranked = sorted(seconds.items(), key=lambda pair: -pair[1])
        return [
            Record(channel, value, 0.0, total_s, *about) for (_, value, *about), total_s in ranked
        ]

    def _selection(self, channel: str, values: Sequence[str] | None) -> Selection:
        wanted = _VALUES.get(channel, ("",)) if values is None else values
        return Selection(self.keys, channel, tuple(wanted))


def tracked_history(person: Person, viewpoint: Viewpoint) -> History:
    """Of one body, from the start of the poses that are held."""
    last_seen_s = person.last_seen_s
    times_s = (last_seen_s - person.visit_s, last_seen_s)
    return History(viewpoint, (person.key,), person.id, person.name, *times_s, person)


def _stored_history(person: StoredPerson, viewpoint: Viewpoint) -> History:
    first_s = person.first_seen_s - viewpoint.offset_s
    last_s = min(person.last_seen_s - viewpoint.offset_s, viewpoint.now_s)
    return History(viewpoint, (person.key,), person.id, person.name or "", first_s, last_s)


def histories(tracked: Sequence[Person], viewpoint: Viewpoint) -> list[History]:
    """Of everyone in view or in the store, the most recently seen first. One name is one person."""
    stored = [_stored_history(each, viewpoint) for each in viewpoint.store.people()]
    bodies = {each.keys: each for each in stored if each.first_seen_s <= viewpoint.now_s}
    for person in tracked:
        history = tracked_history(person, viewpoint)
        if stored and not (person.is_confirmed or history.is_present):
            continue  # A ghost must not hide those who were seen before a restart.
        earlier = bodies.get(history.keys, history)
        history.first_seen_s = min(history.first_seen_s, earlier.first_seen_s)
        bodies[history.keys] = history

    found = []
    by_name: dict[str, History] = {}
    for body in sorted(bodies.values(), key=lambda each: (not each.is_present, -each.last_seen_s)):
        latest = by_name.setdefault(body.name.casefold(), body) if body.name else body
        if latest is body or body.is_present:  # Two who are in view together are two people.
            found.append(body)
        else:
            latest.keys += body.keys
            latest.first_seen_s = min(latest.first_seen_s, body.first_seen_s)
    return found
