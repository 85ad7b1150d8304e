"""The room, the people in it and their memory, kept in step as poses arrive."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from his_gpt_core.memory.clock import FIRST_UNIX_TIME_S, Clock
from his_gpt_core.memory.history import History, Viewpoint
from his_gpt_core.memory.recorder import Recorder
from his_gpt_core.memory.store import Store
from his_gpt_core.tracking.events import ChangeDetector
from his_gpt_core.tracking.people import LONGEST_ID, People
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import ABSENT_AFTER_S, checked_pose
from his_gpt_core.world.answer import Event, PersonState
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene

_NO_SCENE = Scene(())
_LONGEST_NAME = 64
_MOST_LISTED = 16
_LAST_TIME_S = 4e9  # The year 2096. A later time is in milliseconds or nanoseconds.


class Household:
    """Safe to use from several threads, except that `update` wants just one."""

    def __init__(
        self, path: Path | None, time_zone: str, retention_s: float, window_s: float, most: int
    ) -> None:
        self.scene = _NO_SCENE
        self.store = Store(path)
        self.people = People(window_s, most, self._let_go, self._on_reset)
        self._recorder = Recorder(self.store, time_zone, retention_s, window_s)
        self._changes = ChangeDetector()
        self._most = most
        self._arriving_s = 0.0
        self._lock = threading.RLock()

    @property
    def has_scene(self) -> bool:
        return self.scene is not _NO_SCENE

    @property
    def clock(self) -> Clock:
        return self._recorder.clock

    def observe(self, joints: np.ndarray, time_s: float, tracker_id: str) -> None:
        if math.isfinite(time_s) and abs(time_s) > _LAST_TIME_S:
            message = f"a pose's time is in seconds, and {time_s:g} is too large for that"
            raise HisError(ErrorCode.BAD_POSE, message)
        with self._lock:
            self._arriving_s = float(time_s)
            if not self.clock.is_set:
                checked_pose(joints, time_s)
                self._begin()
            person = self.people.observe(joints, time_s, tracker_id)
        if person is not None and self._recorder.is_due(person, self.scene, is_update=False):
            self._recorder.record(person, person.situation(self.scene))
            self._keep_house(person.last_seen_s)

    def update(self, now_s: float) -> tuple[list[PersonState], list[Event]]:
        scene, seen = self.scene, self._seen()
        states, events = self._changes.update(seen, scene, now_s)
        for person in seen:
            if self._recorder.is_due(person, scene, is_update=True):
                self._recorder.record(person, person.running_situation(scene))
        if self.clock.is_set:
            self._keep_house(now_s)
        return states, events

    def _keep_house(self, now_s: float) -> None:
        for person in self._seen():
            if now_s - person.last_seen_s > ABSENT_AFTER_S and self.has_scene:
                self._recorder.finish(person, self.scene)
        self._recorder.keep_house(self.scene, now_s)

    def _seen(self) -> list[Person]:
        return [person for person in self.people.everyone() if person.has_poses]

    def _begin(self) -> None:
        for person in self._recorder.begin(self._arriving_s)[: self._most]:
            self.people.restore(person)

    def _let_go(self, person: Person) -> None:
        self._recorder.let_go(person, self.scene)

    def _on_reset(self) -> None:
        self.start_afresh()
        self._begin()

    def start_afresh(self) -> None:
        with self._lock:
            if self.store.database.path is not None:
                self._store_everything()
            self.people.clear()
            self._recorder.start_afresh()

    def _store_everything(self) -> None:
        for person in self._seen():
            self._let_go(person)

    def close(self) -> None:
        with self._lock:
            if self.store.database.path is not None:
                self._store_everything()
            self.store.database.close()

    def viewpoint(self, now_s: float | None) -> Viewpoint:
        """By default at the last pose. Before any has come, times are Unix time."""
        if now_s is not None and not (math.isfinite(now_s) and abs(now_s) < _LAST_TIME_S):
            raise HisError(ErrorCode.BAD_REQUEST, f"now_s must be a time in seconds, not {now_s}")
        seen = self._seen()
        if seen and now_s is None:
            now_s = max(person.last_seen_s for person in seen)
        if now_s is None or (not self.clock.is_set and now_s <= FIRST_UNIX_TIME_S):
            stored = self.store.people()
            now_s = max(time.time(), stored[0].last_seen_s if stored else 0.0) - self.clock.offset_s
        return Viewpoint(self.store, self.scene, now_s, self.clock.offset_s)

    def histories(self, viewpoint: Viewpoint) -> list[History]:
        return self._recorder.histories(self._seen(), viewpoint)

    def find(self, person_id: str, everyone: Sequence[History]) -> History:
        """By any id that the tracker has given them, or by their name."""
        tracked = self.people.find(person_id)
        by_key = [each for each in everyone if tracked and tracked.key in each.keys]
        by_id = [each for each in everyone if each.id == person_id]
        by_name = [each for each in everyone if each.name.casefold() == person_id.casefold()]
        if by_key or by_id or (by_name and person_id):
            return (by_key or by_id or by_name)[0]
        if tracked is not None and tracked.has_poses:  # Too new to be told from a ghost.
            viewpoint = everyone[0].viewpoint if everyone else self.viewpoint(None)
            return self._recorder.histories([tracked], viewpoint, with_stored=False)[0]
        known = ", ".join(repr(each.name or each.id) for each in everyone[:_MOST_LISTED])
        message = f"I haven't seen {person_id[:LONGEST_ID]!r}; I have seen {known or 'nobody'}"
        raise HisError(ErrorCode.UNKNOWN_PERSON, message)

    def name(self, person_id: str, name: str) -> None:
        name = " ".join(name.split())
        if len(name) > _LONGEST_NAME or not name.isprintable():
            message = f"a name is plain text of at most {_LONGEST_NAME} characters"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        with self._lock:
            everyone = self.histories(self.viewpoint(None))
            is_the_only_one = not person_id and len(everyone) == 1
            person = everyone[0] if is_the_only_one else self.find(person_id, everyone)
            _require_free(name, person, everyone)
            # Naming someone again corrects who this one is, and leaves their earlier selves alone.
            self._rename(person.keys[0], name, person.tracked)
        self.store.database.flush()

    def _rename(self, key: int, name: str, tracked: Person | None) -> None:
        for person in (*self.people.everyone(), *filter(None, [tracked])):
            if person.key == key:
                person.name = name
                person.is_confirmed = True
        stored = [each for each in self.store.people() if each.key == key]
        if stored:
            self.store.put_person(replace(stored[0], name=name))
        elif tracked is not None:
            self._recorder.save_person(tracked, tracked.last_seen_s)


def _require_free(name: str, person: History, everyone: Sequence[History]) -> None:
    for other in everyone:
        is_namesake = name and other is not person and other.name.casefold() == name.casefold()
        if is_namesake and other.is_present and person.is_present:
            message = f"{other.id!r} is called {other.name} and is in view too: rename them first"
            raise HisError(ErrorCode.BAD_REQUEST, message)
