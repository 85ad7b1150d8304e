"""One person: the window of poses, and the log of activities that outlives it."""

from __future__ import annotations

import threading
from dataclasses import replace

import numpy as np

from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.window import MotionWindow
from his_gpt_core.world.activities import Span
from his_gpt_core.world.scene import Scene

MOST_LOGGED = 5000
_SETTLING_S = 3.0  # the newest moments may yet be read differently, so they are not logged
_LOG_EVERY_S = 1.0
_FRESH_S = 0.35


class Person:
    """Safe to use from several threads; no lock is held while a situation is measured."""

    def __init__(self, person_id: str, window_s: float) -> None:
        self.id, self._window_s = person_id, window_s
        self._window = MotionWindow()
        self._log: tuple[Span, ...] = ()
        self._logged_until_s = -np.inf
        self._situation: Situation | None = None
        self._kept: Situation | None = None
        self._lock = threading.Lock()

    @property
    def last_seen_s(self) -> float:
        with self._lock:
            return self._window.end_s

    @property
    def joints(self) -> np.ndarray:
        with self._lock:
            return self._window.joints

    def observe(self, joints: np.ndarray, time_s: float, scene: Scene) -> None:
        if len(self._window) and time_s - self._unlogged_from_s() > self._window_s - _SETTLING_S:
            self._extend_log(
                self.situation(scene),
                0.0 if time_s - self.last_seen_s > _SETTLING_S else _SETTLING_S,
            )
        with self._lock:
            if len(self._window) and time_s <= self._window.end_s:
                self._kept = None
            self._window.add(joints, time_s)
            self._window.drop_before(self._window.end_s - self._window_s)
            self._situation = None

    def transform(self, T_new_old: np.ndarray) -> None:
        with self._lock:
            self._window.transform(T_new_old)
            self._situation = self._kept = None

    def situation(self, scene: Scene) -> Situation:
        with self._lock:
            if self._situation is None or self._situation.scene is not scene:
                self._situation = Situation(scene, self._window.motion(), earlier=self._log)
            return self._situation

    def running_situation(self, scene: Scene) -> Situation:
        """The one that was last kept, whose facts are ready, unless it lags the poses by more than a moment."""
        kept = self._kept
        if (
            kept is not None
            and kept.scene is scene
            and self.last_seen_s - kept.motion.end_s <= _FRESH_S
        ):
            return kept
        return self.situation(scene)

    def keep(self, situation: Situation) -> None:
        """Also logs it in good time, so that `observe` never has to, and only a few seconds are ever left to measure.

        Until the room is known, a logged span would lack its object for good.
        """
        self._kept = situation
        unlogged_s = _LOG_EVERY_S if situation.scene.objects else self._window_s / 2
        if situation.motion.end_s - self._unlogged_from_s() > unlogged_s + _SETTLING_S:
            self._extend_log(situation, _SETTLING_S)

    def _unlogged_from_s(self) -> float:
        with self._lock:
            return max(self._logged_until_s, self._window.start_s)

    def _extend_log(self, situation: Situation, unsettled_s: float) -> None:
        until_s = situation.motion.end_s - unsettled_s
        spans = [
            replace(span, end_s=min(span.end_s, until_s))
            for span in situation.timeline
            if span.start_s <= until_s
        ]
        with self._lock:
            if until_s > self._logged_until_s:
                self._log, self._logged_until_s = tuple(spans[-MOST_LOGGED:]), until_s
