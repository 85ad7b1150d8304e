"""One person's past and present as one account, on the poses' clock."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.observations import PART_NAMES, Observations
from his_gpt_core.memory.records import PASSING, STOPPED, Record, intervals_of, joined
from his_gpt_core.memory.store import Store
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.people import ABSENT_AFTER_S
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.activities import ACTIVITY_TABLE, POSTURES
from his_gpt_core.world.intervals import INSTANT_S, Intervals
from his_gpt_core.world.scene import Scene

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
    """

    store: Store
    scene: Scene
    now_s: float
    offset_s: float


@dataclass(frozen=True, eq=False)
class History:
    """The stored records, and after them those of the poses that are too new to be stored.

    Attributes:
        keys: The store's keys of the bodies that are this person.
        tracked: Their recent poses, unless they were last seen in an earlier run or long ago.
        last_place: The last stored record of where they were.
    """

    viewpoint: Viewpoint
    keys: tuple[int, ...]
    id: str
    name: str
    first_seen_s: float
    last_seen_s: float
    tracked: Person | None = None
    last_place: Record | None = None

    @property
    def is_present(self) -> bool:
        is_recent = self.viewpoint.now_s - self.last_seen_s <= ABSENT_AFTER_S
        return is_recent and self.tracked is not None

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
        return self.tracked.running_situation(self.viewpoint.scene) if self.tracked else None

    @cached_property
    def _unstored(self) -> Observations | None:
        if self.tracked is None or self.situation is None:
            return None
        start_s = min(self.tracked.settled_until_s, self.situation.now_s)
        return Observations(self.situation, start_s, self.latest_s + INSTANT_S, self.last_place)

    def records(
        self, channel: str, period: Intervals, values: Sequence[str] | None = None
    ) -> list[Record]:
        """The records from a period's start to its end, by their start. They may run past either.

        Args:
            values: Only records with one of these. By default, all.
        """
        return joined(self._pieces(channel, period, values))

    def totals(self, channel: str, period: Intervals) -> list[Record]:
        """A record for each thing that was so in a period, from 0 to its seconds; longest first."""
        seconds: dict[tuple, float] = {}
        newest = self._unstored.of(channel) if self._unstored else []
        stored_until_s = newest[0].start_s if newest else period.end_s
        store, offset_s = self.viewpoint.store, self.viewpoint.offset_s
        for start_s, end_s in period:
            limits_s = (start_s + offset_s, min(end_s, stored_until_s) + offset_s)
            parts = store.totals(self.keys, channel, _VALUES[channel], limits_s)
            parts += [
                (record.subject, min(record.end_s, end_s) - max(record.start_s, start_s))
                for record in newest
            ]
            for subject, part_s in parts:
                if part_s > 0:
                    seconds[subject] = seconds.get(subject, 0.0) + part_s
        ranked = sorted(seconds.items(), key=lambda pair: -pair[1])
        return [Record(*subject[:2], 0.0, total_s, *subject[2:]) for subject, total_s in ranked]

    def seen(self, period: Intervals) -> Intervals:
        """When, in a period, the person was in view."""
        return intervals_of(self._pieces(channels.SEEN, period, None)) & period

    def _pieces(
        self, channel: str, period: Intervals, values: Sequence[str] | None
    ) -> list[Record]:
        if not period:
            return []
        wanted = _VALUES.get(channel, ("",)) if values is None else values
        start_s, end_s = period.start_s, period.end_s
        # These come first: whatever is stored meanwhile is then read twice, and not missed.
        newest = self._unstored.of(channel) if self._unstored else []
        stored = self.viewpoint.store.records(
            self.keys, channel, wanted, (start_s, end_s), self.viewpoint.offset_s
        )
        return stored + [
            record
            for record in newest
            if record.value in wanted and record.start_s < end_s and record.end_s > start_s
        ]
