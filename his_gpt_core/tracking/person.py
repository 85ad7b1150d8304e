"""One person: their window of poses, and what is measured from it."""

from __future__ import annotations

import secrets
import threading
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.window import MotionWindow
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene

_FRESH_S = 0.35  # A situation may lag the poses by this much, and still answer a question.
_KEY_BITS = 48  # Random, so that no two runs need agree on keys.


class Person:
    """Safe to use from several threads; no lock is held while a situation is measured.

    Attributes:
        key: Names them in the memory.
        id: What users call them by: the first id that the tracker gave them.
        name: What a user named them, if anything.
        build: The lengths of a few bones in metres; empty until they are measured.
        is_confirmed: False while they may yet be a tracker's ghost, or someone already known.
        settled_until_s: What they did up to this time is final, and in the memory.
    """

    def __init__(self, person_id: str, window_s: float, key: int | None = None) -> None:
        self.key = secrets.randbits(_KEY_BITS) if key is None else key
        self.id = person_id
        self.name = ""
        self.build: tuple[float, ...] = ()
        self.is_confirmed = True
        self.first_seen_s = np.inf
        self.last_seen_s = -np.inf
        self.settled_until_s = -np.inf
        self._window_s = window_s
        self._window = MotionWindow()
        self._settled: tuple[Span, ...] = ()
        self._situation: Situation | None = None
        self._kept: Situation | None = None
        self._lock = threading.Lock()

    @property
    def has_poses(self) -> bool:
        return len(self._window) > 0

    @property
    def joints(self) -> Float[np.ndarray, "22 3"]:
        """The newest pose."""
        with self._lock:
            return self._window.joints

    @property
    def unsettled_s(self) -> float:
        """How much of the motion is not in the memory yet."""
        with self._lock:
            if not self.has_poses:
                return 0.0
            return self._window.end_s - max(self.settled_until_s, self._window.start_s)

    def observe(self, joints: Float[np.ndarray, "22 3"], time_s: float) -> None:
        """Add a pose. The window must never hold an absence: `clear_poses` comes first."""
        with self._lock:
            if time_s <= self.last_seen_s:
                self._kept = None
            self._window.add(joints, time_s)
            self._window.drop_before(self._window.end_s - self._window_s)
            self._situation = None
            self.first_seen_s = min(self.first_seen_s, time_s)
            self.last_seen_s = self._window.end_s

    def clear_poses(self) -> None:
        """Start a new visit, so that nothing is ever measured across the time away."""
        with self._lock:
            self._window = MotionWindow()
            self._settled = ()
            self.settled_until_s = -np.inf
            self._situation = self._kept = None

    def transform(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        with self._lock:
            if self.has_poses:
                self._window.transform(T_new_old)
            self._situation = self._kept = None

    def situation(self, scene: Scene) -> Situation:
        """As of the newest pose."""
        with self._lock:
            if not self.has_poses:
                raise HisError(ErrorCode.NO_PERSON, f"I hold no recent pose of {self.id!r}")
            if self._situation is None or self._situation.scene is not scene:
                self._situation = Situation(scene, self._window.motion(), earlier=self._settled)
            return self._situation

    def running_situation(self, scene: Scene) -> Situation:
        """The one that was last kept, whose facts are ready, unless it lags the poses."""
        kept = self._kept
        if kept is None or kept.scene is not scene:
            return self.situation(scene)
        return kept if self.last_seen_s - kept.motion.end_s <= _FRESH_S else self.situation(scene)

    def keep(self, situation: Situation) -> None:
        self._kept = situation

    def settle(self, situation: Situation, until_s: float) -> None:
        """Take the timeline up to `until_s` as final, so that it is never measured again."""
        spans = [
            replace(span, end_s=min(span.end_s, until_s))
            for span in situation.timeline
            if span.start_s <= until_s and span.end_s >= situation.motion.start_s
        ]
        with self._lock:
            self._settled = tuple(spans)
            self.settled_until_s = until_s
