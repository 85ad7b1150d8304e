"""Everyone who has been seen lately, under ids that stay with the same body."""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np

from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import TIME_JUMP_S, checked_pose, shows_trunk
from his_gpt_core.world.errors import ErrorCode, HisError

ABSENT_AFTER_S = 2.0
LONGEST_ID = 128


class People:
    """Decides whose each pose is.

    Args:
        before_forgetting: Called with a confirmed person just before their poses are let go.
        on_reset: Called when the poses' clock has really been set back, before anything changes.
            It must call `clear`.
    """

    def __init__(
        self,
        window_s: float,
        most: int,
        before_forgetting: Callable[[Person], None],
        on_reset: Callable[[], None],
    ) -> None:
        self._window_s = window_s
        self._most = most
        self._before_forgetting = before_forgetting
        self._on_reset = on_reset
        self._by_tracker_id: dict[str, Person] = {}
        self._lock = threading.RLock()

    def everyone(self) -> list[Person]:
        """Those who can be spoken of, the most recently seen first. Ghosts are left out."""
        with self._lock:
            people = list(self._by_tracker_id.values())
        return sorted(people, key=lambda person: (-person.last_seen_s, person.id))

    def find(self, person_id: str) -> Person | None:
        """By their own id, or by one that the tracker has given them since."""
        return next((person for person in self.everyone() if person.id == person_id), None)

    def restore(self, person: Person) -> None:
        """Expect someone from the memory, who has a key, an id and a build, but no poses."""
        with self._lock:
            self._by_tracker_id.setdefault(person.id, person)

    def clear(self) -> None:
        with self._lock:
            self._by_tracker_id.clear()

    def observe(self, joints: np.ndarray, time_s: float, tracker_id: str) -> Person | None:
        """Returns whoever the pose was given to, or None if it was dropped or is held back."""
        joints = checked_pose(joints, time_s)
        if len(tracker_id) > LONGEST_ID:
            message = f"a person's id may have {LONGEST_ID} characters, not {len(tracker_id)}"
            raise HisError(ErrorCode.OVER_LIMIT, message)
        if not shows_trunk(joints):
            return None
        with self._lock:
            person = self._by_tracker_id.get(tracker_id)
            if person and person.has_poses and time_s < person.last_seen_s - TIME_JUMP_S:
                self._on_reset()
            person = self._by_tracker_id.get(tracker_id) or self._admit(tracker_id, time_s)
            if person.has_poses and time_s - person.last_seen_s > ABSENT_AFTER_S:
                self._before_forgetting(person)
                person.clear_poses()
            person.observe(joints, time_s)
            return person

    def _admit(self, tracker_id: str, time_s: float) -> Person:
        known = self._by_tracker_id
        if len(known) >= self._most:
            oldest = min(known, key=lambda key: known[key].last_seen_s)
            if known[oldest].has_poses and time_s - known[oldest].last_seen_s < ABSENT_AFTER_S:
                message = f"at most {self._most} people are tracked at once (max_people)"
                raise HisError(ErrorCode.OVER_LIMIT, message)
            self._before_forgetting(known.pop(oldest))
        known[tracker_id] = Person(tracker_id, self._window_s)
        return known[tracker_id]
