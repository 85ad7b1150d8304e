"""One person: their window of poses, and what is measured from it."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.window import MotionWindow
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

_FRESH_S = 0.35  # A situation may lag the poses by this much, and still answer a question.
_KEY_BITS = 48  # Random, so that no two runs need agree on keys.


@dataclass(frozen=True, eq=False)
class Visit:
    """A person's poses and times, set aside in case what follows them must be taken back."""

    window: MotionWindow
    settled: tuple[Span, ...]
    settled_until_s: float
    first_seen_s: float
    last_seen_s: float


class Person:
    """Safe to use from several threads; no lock is held while a situation is measured.

    Attributes:
        key: Names them in the memory.
        id: What users call them by: the first id that the tracker gave them.
        name: What a user named them, if anything.
        build: The lengths of a few bones in metres, 0 for one never seen; at first empty.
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
        self._rewrites = 0  # How often poses have changed, other than by a newer one.
        self._lock = threading.Lock()

    @property
    def has_poses(self) -> bool:
        return len(self._window) > 0

    @property
    def pose_count(self) -> int:
        return len(self._window)

    @property
    def visit_s(self) -> float:
        """The time that the window's poses span."""
        with self._lock:
            return self._window.end_s - self._window.start_s if self.has_poses else 0.0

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

    def joints_at(self, time_s: float) -> Float[np.ndarray, "22 3"]:
        with self._lock:
            return self._window.joints_at(time_s)

    def recent_motion(self, seconds: float = np.inf) -> Motion:
        with self._lock:
            return self._window.motion(self._window.end_s - seconds)

    def observe(self, joints: Float[np.ndarray, "22 3"], time_s: float) -> None:
        """Add a pose. The window must never hold an absence: `clear_poses` comes first."""
        with self._lock:
            if time_s <= self.last_seen_s:
                self._note_rewrite()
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
            self._note_rewrite()

    def visit(self) -> Visit:
        """What `resume` needs to undo a `clear_poses` that comes next."""
        with self._lock:
            times = (self.settled_until_s, self.first_seen_s, self.last_seen_s)
            return Visit(self._window, self._settled, *times)

    def resume(self, visit: Visit) -> None:
        with self._lock:
            self._window = visit.window
            self._settled = visit.settled
            self.settled_until_s = visit.settled_until_s
            self.first_seen_s = visit.first_seen_s
            self.last_seen_s = visit.last_seen_s
            self._note_rewrite()

    def mirror_since(self, time_s: float) -> None:
        """Exchange left and right in the poses from this time on."""
        with self._lock:
            self._window.mirror_since(time_s)
            self._note_rewrite()

    def transform(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        with self._lock:
            self._window.transform(T_new_old)
            self._note_rewrite()

    def _note_rewrite(self) -> None:
        self._rewrites += 1
        self._situation = self._kept = None

    def situation(self, scene: Scene) -> Situation:
        """As of the newest pose."""
        with self._lock:
            if not self.has_poses:
                raise HisError(ErrorCode.NO_PERSON, f"I hold no recent pose of {self.id!r}")
            if self._situation is None or self._situation.scene is not scene:
                self._situation = Situation(scene, self._window.motion(), earlier=self._settled)
            return self._situation

    def running_situation(self, scene: Scene, most_lag_s: float = _FRESH_S) -> Situation:
        """The one that was last kept, whose facts are ready, unless it lags the poses."""
        kept = self._kept
        if kept is None or kept.scene is not scene:
            return self.situation(scene)
        is_fresh = self.last_seen_s - kept.motion.end_s <= most_lag_s
        return kept if is_fresh else self.situation(scene)

    def kept_situation(self, scene: Scene) -> Situation:
        """The same, however far it lags."""
        return self.running_situation(scene, most_lag_s=np.inf)

    def measure_and_keep(self, scene: Scene, measure: Callable[[Situation], None]) -> None:
        """Keep the newest situation once it is measured, unless its poses changed meanwhile."""
        rewrites = self._rewrites
        situation = self.situation(scene)
        measure(situation)
        with self._lock:
            if rewrites == self._rewrites:
                self._kept = situation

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
