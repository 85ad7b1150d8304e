"""The time of a stream of poses: which stamps are late or stray, and when it was set back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")

_LATE_S = 1.0  # A stamp no further behind the stream than this is merely out of order.
_OUT_OF_STEP_S = 5.0  # One this far from the stream's time may be on another clock.
_AGREEING_STAMPS = 3  # No jump is believed on fewer.
_SAME_START_S = 0.5  # A bag that loops comes back this near to its first stamp, or before it.
_LOOP_EVIDENCE_S = 1.5  # How long it must then play on.
_LOOP_EVIDENCE_SHARE = 0.5  # Of a short bag, this share is enough.
_SET_BACK_EVIDENCE_S = 5.0  # How long a stream must play on from any other time in its past.
_LONGEST_STEP_S = 0.5  # A longer pause between stamps counts as only this much playing.
_REMEMBERED_SOURCES = 4096
_MOST_HELD = 20_000  # Ten seconds of sixteen people at 125 Hz.


@dataclass
class Admission(Generic[Item]):
    """What to do, now that one more item has come.

    Attributes:
        items: Those to use now, in order.
        strays: Items that were held back, and are now dropped.
        is_reset: Time starts afresh before `items`.
        is_ahead: The new item is held back, because it is far in the future.
    """

    items: Sequence[Item] = ()
    strays: Sequence[Item] = ()
    is_reset: bool = False
    is_ahead: bool = False


@dataclass
class _Stamped(Generic[Item]):
    source: str
    stamp_s: float
    item: Item


@dataclass
class _Source(Generic[Item]):
    latest_s: float = -math.inf
    ahead: list[_Stamped[Item]] = field(default_factory=list)


@dataclass
class _Rerun(Generic[Item]):
    """Items in a row from times that their sources had already passed."""

    entries: list[_Stamped[Item]] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)
    latest_s: float = -math.inf
    played_s: float = 0.0

    def add(self, entry: _Stamped[Item]) -> None:
        if self.entries and entry.stamp_s > self.latest_s:
            self.played_s += min(entry.stamp_s - self.latest_s, _LONGEST_STEP_S)
        self.latest_s = max(self.latest_s, entry.stamp_s)
        self.entries.append(entry)
        self.sources.add(entry.source)


class StreamClock(Generic[Item]):
    """Follows the stamps, and runs on between them.

    An item that is out of step is held back until those after it show whether time has jumped.
    Each source, such as one tracker's id, may lag the others by any steady amount.
    `arrival_s` is always on the receiver's clock. A receiver with no clock leaves it out.

    Args:
        ahead_s: A stamp this far past the stream's time is out of step.
    """

    def __init__(self, ahead_s: float = _OUT_OF_STEP_S) -> None:
        self._ahead_s = ahead_s
        self._rerun: _Rerun[Item]
        self._start_afresh()

    def now_s(self, arrival_s: float) -> float | None:
        """The stream's time, or None before its first stamp."""
        if self._latest_s == -math.inf:
            return None
        return self._latest_s + max(arrival_s - self._arrival_s, 0.0)

    def admit(
        self, source: str, stamp_s: float, item: Item, arrival_s: float = 0.0
    ) -> Admission[Item]:
        """Take one item from a source, such as one person's pose."""
        entry = _Stamped(source, stamp_s, item)
        own = self._source(source)
        strays: list[Item] = []
        if own.ahead and stamp_s < own.ahead[-1].stamp_s - _LATE_S:
            strays += _items(own.ahead)
            own.ahead = []

        is_rerun = self._is_rerun(entry, own)
        if self._rerun.entries and self._ends_rerun(entry, is_rerun):
            strays += _items(self._rerun.entries)
            self._rerun = _Rerun()
        if is_rerun:
            self._rerun.add(entry)
            if self._rerun_is_reset():
                return self._reset(self._rerun.entries, strays, arrival_s)
            return Admission(strays=strays)

        entries = [*own.ahead, entry]
        if self._is_ahead(stamp_s, arrival_s) and len(entries) < _AGREEING_STAMPS:
            own.ahead = entries
            return Admission(strays=strays, is_ahead=True)
        own.ahead = []
        self._note_lag(stamp_s, arrival_s)
        if self._is_left_behind(arrival_s):
            return self._reset([*self._rerun.entries, *entries], strays, arrival_s)
        self._advance(entries, arrival_s)
        return Admission(_items(entries), strays)

    def _start_afresh(self) -> None:
        self._first_s = math.inf
        self._latest_s = -math.inf
        self._arrival_s = 0.0
        self._sources: dict[str, _Source[Item]] = {}
        self._rerun = _Rerun()
        self._lagging_stamps = 0
        self._lagging_since_s = 0.0

    def _source(self, name: str) -> _Source[Item]:
        """Its record, which becomes the last to be forgotten."""
        source = self._sources.pop(name, None) or _Source()
        self._sources[name] = source
        if len(self._sources) > _REMEMBERED_SOURCES:
            del self._sources[next(iter(self._sources))]
        return source

    def _is_rerun(self, entry: _Stamped[Item], own: _Source[Item]) -> bool:
        if entry.stamp_s > own.latest_s:
            return False
        return entry.stamp_s < self._latest_s - _LATE_S or entry.source in self._rerun.sources

    def _ends_rerun(self, entry: _Stamped[Item], is_rerun: bool) -> bool:
        """Whether the old time goes on after all, or another rerun begins."""
        rerun = self._rerun
        if is_rerun:
            return entry.stamp_s < rerun.latest_s - _LATE_S or len(rerun.entries) >= _MOST_HELD
        return entry.stamp_s > self._latest_s or entry.source in rerun.sources

    def _rerun_is_reset(self) -> bool:
        rerun = self._rerun
        if len(rerun.entries) < _AGREEING_STAMPS:
            return False
        if rerun.entries[0].stamp_s <= self._first_s + _SAME_START_S:
            length_s = self._latest_s - self._first_s
            return rerun.played_s >= min(_LOOP_EVIDENCE_S, _LOOP_EVIDENCE_SHARE * length_s)
        is_far_behind = rerun.latest_s < self._latest_s - _OUT_OF_STEP_S
        return is_far_behind and rerun.played_s >= _SET_BACK_EVIDENCE_S

    def _is_ahead(self, stamp_s: float, arrival_s: float) -> bool:
        now_s = self.now_s(arrival_s)
        return now_s is not None and stamp_s > now_s + self._ahead_s

    def _note_lag(self, stamp_s: float, arrival_s: float) -> None:
        if not self._lagging_stamps:
            self._lagging_since_s = arrival_s
        is_lagging = stamp_s < self._latest_s - _OUT_OF_STEP_S
        self._lagging_stamps = self._lagging_stamps + 1 if is_lagging else 0

    def _is_left_behind(self, arrival_s: float) -> bool:
        """Whether only old stamps have come for a while, as from a bag that loops under new ids."""
        has_lasted = arrival_s - self._lagging_since_s >= _SET_BACK_EVIDENCE_S
        return has_lasted and self._lagging_stamps >= _AGREEING_STAMPS

    def _reset(
        self, entries: list[_Stamped[Item]], strays: list[Item], arrival_s: float
    ) -> Admission[Item]:
        self._start_afresh()
        self._advance(entries, arrival_s)
        return Admission(_items(entries), strays, is_reset=True)

    def _advance(self, entries: list[_Stamped[Item]], arrival_s: float) -> None:
        for entry in entries:
            own = self._source(entry.source)
            own.latest_s = max(own.latest_s, entry.stamp_s)
            self._first_s = min(self._first_s, entry.stamp_s)
            if entry.stamp_s >= self._latest_s:
                self._latest_s = entry.stamp_s
                self._arrival_s = arrival_s


def _items(entries: list[_Stamped[Item]]) -> list[Item]:
    return [entry.item for entry in entries]
