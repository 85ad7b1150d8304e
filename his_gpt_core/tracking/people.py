"""Everyone who has been seen lately, under ids that stay with the same body."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from jaxtyping import Float

from his_gpt_core.sensors.stream_clock import StreamClock
from his_gpt_core.tracking.identifier import Identifier, Sighting
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.roster import Roster
from his_gpt_core.tracking.window import ABSENT_AFTER_S, checked_pose, shows_trunk
from his_gpt_core.world.errors import ErrorCode, HisError

__all__ = ["ABSENT_AFTER_S", "LONGEST_ID", "People"]

LONGEST_ID = 128


class People:
    """Takes poses as a tracker gives them. Safe to use from several threads.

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
        self._lock = threading.RLock()
        self.clear()

    def everyone(self) -> list[Person]:
        """Those who can be spoken of, the most recently seen first. Ghosts are left out."""
        with self._lock:
            return self._roster.everyone()

    def find(self, person_id: str) -> Person | None:
        """By their own id, or by one that the tracker has given them since."""
        with self._lock:
            return self._roster.find(person_id)

    def restore(self, person: Person) -> None:
        """Expect someone from the memory, who has a key, an id and a build, but no poses."""
        with self._lock:
            self._roster.restore(person)

    def clear(self) -> None:
        with self._lock:
            self._roster = Roster(self._window_s, self._most)
            self._identifier = Identifier(self._roster, self._before_forgetting)
            self._clock: StreamClock[Sighting] = StreamClock(ahead_s=ABSENT_AFTER_S)

    def transform(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        """Move all poses along with the map, also of those whom `everyone` leaves out."""
        with self._lock:
            for track in self._roster.tracks:
                track.person.transform(T_new_old)
                if track.earlier_visit is not None:
                    track.earlier_visit.window.transform(T_new_old)

    def observe(self, joints: np.ndarray, time_s: float, tracker_id: str) -> Person | None:
        """Returns whoever the pose was given to, or None if it was dropped or is held back."""
        joints = checked_pose(joints, time_s)
        if len(tracker_id) > LONGEST_ID:
            message = f"a person's id may have {LONGEST_ID} characters, not {len(tracker_id)}"
            raise HisError(ErrorCode.OVER_LIMIT, message)
        if not shows_trunk(joints):
            return None
        with self._lock:
            return self._admit(Sighting(joints, float(time_s), tracker_id))

    def _admit(self, sighting: Sighting) -> Person | None:
        admission = self._clock.admit(sighting.tracker_id, sighting.time_s, sighting)
        for stray in reversed(admission.strays):
            if stray.undo is not None:
                stray.undo()
        if admission.is_reset:
            clock = self._clock
            self._on_reset()
            self._clock = clock  # It has started afresh already, from the poses that it held.
        # A program may ask right after one pose, so one from the future is used until disproved.
        sighting.is_on_trial = admission.is_ahead
        if not (admission.items or admission.is_ahead):
            return None
        for held in admission.items[:-1]:
            if not held.is_on_trial:
                with suppress(HisError):  # One person too many is refused at their next pose.
                    self._identifier.assign(held)
        return self._identifier.assign(sighting)
