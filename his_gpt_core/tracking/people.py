"""Everyone who has been seen, under ids that stay with the same body."""

from __future__ import annotations

import threading

import numpy as np

from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import TIME_JUMP_S, checked_pose, shows_trunk
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene

ABSENT_AFTER_S = 2.0
LONGEST_ID = 128
_SAME_BODY_M = 0.3
_OTHER_BODY_M = 0.6


def _apart_m(first: np.ndarray, second: np.ndarray) -> float:
    gaps = np.linalg.norm(first - second, axis=1)
    return float(np.nanmean(gaps)) if np.isfinite(gaps).any() else np.inf


class People:
    def __init__(self, window_s: float, most: int) -> None:
        self._window_s, self._most = window_s, most
        self._by_tracker_id: dict[str, Person] = {}
        self._lock = threading.RLock()

    def everyone(self) -> list[Person]:
        """The most recently seen first."""
        with self._lock:
            return sorted(
                self._by_tracker_id.values(), key=lambda person: (-person.last_seen_s, person.id)
            )

    def find(self, person_id: str) -> Person | None:
        """An empty id means whoever was seen last, and None that nobody was."""
        everyone = self.everyone()
        if not person_id:
            return next(iter(everyone), None)
        for person in everyone:
            if person.id == person_id:
                return person
        known = ", ".join(repr(person.id) for person in everyone) or "nobody"
        raise HisError(
            ErrorCode.UNKNOWN_PERSON,
            f"I haven't seen {person_id[:LONGEST_ID]!r}; I have seen {known}",
        )

    def clear(self) -> None:
        with self._lock:
            self._by_tracker_id.clear()

    def observe(self, joints: np.ndarray, time_s: float, tracker_id: str, scene: Scene) -> None:
        joints = checked_pose(joints, time_s)
        if len(tracker_id) > LONGEST_ID:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"a person's id may have {LONGEST_ID} characters, not {len(tracker_id)}",
            )
        if not shows_trunk(joints):
            return
        with self._lock:
            person = self._by_tracker_id.get(tracker_id)
            if person is None or time_s < person.last_seen_s - TIME_JUMP_S:
                person = self._admit(tracker_id, time_s)
            elif time_s - person.last_seen_s < 0.5 and len(self._by_tracker_id) > 1:
                person = self._unswapped(tracker_id, joints, time_s)
            person.observe(joints, time_s, scene)

    def _admit(self, tracker_id: str, time_s: float) -> Person:
        known = self._by_tracker_id
        if tracker_id not in known and len(known) >= self._most:
            oldest = min(known, key=lambda key: known[key].last_seen_s)
            if time_s - known[oldest].last_seen_s < ABSENT_AFTER_S:
                raise HisError(
                    ErrorCode.OVER_LIMIT,
                    f"at most {self._most} people are tracked at once (max_people)",
                )
            del known[oldest]
        for key, person in known.items():  # an id that was swapped away goes back to its tracker
            if person.id == tracker_id != key:
                person.id = known[tracker_id].id if tracker_id in known else key
        known[tracker_id] = Person(tracker_id, self._window_s)
        return known[tracker_id]

    def _unswapped(self, tracker_id: str, joints: np.ndarray, time_s: float) -> Person:
        """A body that lands exactly where another just stood is that other: the tracker swapped their ids."""
        known = self._by_tracker_id
        if _apart_m(known[tracker_id].joints, joints) > _OTHER_BODY_M:
            for key, other in known.items():
                if (
                    0 < time_s - other.last_seen_s < 0.5
                    and _apart_m(other.joints, joints) < _SAME_BODY_M
                ):
                    known[key], known[tracker_id] = known[tracker_id], other
                    break
        return known[tracker_id]
