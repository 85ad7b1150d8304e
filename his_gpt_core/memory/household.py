"""The room, the people in it and their memory, kept in step as poses arrive."""

from __future__ import annotations

import math
import threading
import time
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from his_gpt_core.memory.clock import FIRST_UNIX_TIME_S, Clock
from his_gpt_core.memory.history import History, Viewpoint, histories, tracked_history
from his_gpt_core.memory.past import as_it_was
from his_gpt_core.memory.recorder import Recorder
from his_gpt_core.memory.store import Store
from his_gpt_core.tracking.events import ChangeDetector
from his_gpt_core.tracking.people import LONGEST_ID, People
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.right_of_way import RightOfWay
from his_gpt_core.tracking.window import ABSENT_AFTER_S, checked_pose
from his_gpt_core.world.answer import Event, PersonState
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

_NO_SCENE = Scene(())
_LONGEST_NAME = 64
_MOST_LISTED = 16
_LAST_TIME_S = 4e9  # The year 2096. A later time is in milliseconds or nanoseconds.
_BELIEVED_VISIT_S = 1.0  # Poses that have run on for this long carry no stray stamp.
_STORED_LAG_S = 1.0  # Where updates are only late, a pose stores their work, and measures nothing.
_UPDATE_PATIENCE_S = 0.1  # The most that questions may delay an update, and so an alarm.


class Household:
    """Safe to use from several threads. Reading, as a question does, never waits for a pose.

    Args:
        path: The memory file, if there is one.
        window_s: How long exact poses are kept.
        most: How many people are tracked at once.

    Attributes:
        recordings: Where the poses come from files, all of them, by the tracker's id.
        right_of_way: `update` pauses for whoever takes it.
    """

    def __init__(
        self, path: Path | None, time_zone: str, retention_s: float, window_s: float, most: int
    ) -> None:
        self.scene = _NO_SCENE
        self.recordings: Mapping[str, Motion] = {}
        self.right_of_way = RightOfWay()
        self.store = Store(path)
        self.people = People(window_s, most, self._let_go, self._on_reset)
        self._recorder = Recorder(self.store, time_zone, retention_s, window_s)
        self._changes = ChangeDetector()
        self._most = most
        self._arriving_s = 0.0
        self._revision = -1
        self._lock = threading.RLock()

    @property
    def has_scene(self) -> bool:
        return self.scene is not _NO_SCENE

    @property
    def clock(self) -> Clock:
        return self._recorder.clock

    def observe(self, joints: np.ndarray, time_s: float, tracker_id: str) -> None:
        """Take one pose, and store what is overdue."""
        if math.isfinite(time_s) and abs(time_s) > _LAST_TIME_S:
            message = f"a pose's time is in seconds, and {time_s:g} is too large for that"
            raise HisError(ErrorCode.BAD_POSE, message)
        with self._lock:
            self._arriving_s = float(time_s)
            if not self.clock.is_set:
                checked_pose(joints, time_s)
                self._begin()
            person = self.people.observe(joints, time_s, tracker_id)
            if person is not None and person.visit_s >= _BELIEVED_VISIT_S:
                self._follow(person)

    def _follow(self, person: Person) -> None:
        if person.last_seen_s > FIRST_UNIX_TIME_S and not self.clock.is_unix:
            self.start_afresh()  # The tracker's clock has just been set.
            return
        scene = self.scene
        if self._recorder.is_due(person, scene, is_update=False):
            self._recorder.record(person, person.running_situation(scene, _STORED_LAG_S))
        self._upkeep(person.last_seen_s)

    def update(self, now_s: float) -> tuple[list[PersonState], list[Event]]:
        """Everyone's state, and the changes since the last call. It stores what has settled."""
        _check_now(now_s)
        scene = self.scene
        give_way = self.right_of_way.giving_way(_UPDATE_PATIENCE_S)
        self._changes.measure(self._seen(), scene, give_way)  # With no lock, so no pose waits.
        with self._lock:
            seen = self._seen()
            states, events = self._changes.update(seen, scene, now_s)
        for person in seen:
            give_way()
            with self._lock:
                if self._recorder.is_due(person, scene, is_update=True) and person in self._seen():
                    self._recorder.record(person, person.kept_situation(scene))
        with self._lock:
            self._upkeep(now_s)
        return states, events

    def _upkeep(self, now_s: float) -> None:
        if not self._recorder.is_upkeep_due(now_s):
            return
        if self.clock.is_set or now_s > FIRST_UNIX_TIME_S:
            self._recorder.upkeep(self._seen(), self.scene, now_s)
        else:
            self._recorder.upkeep([], _NO_SCENE, now_s=0.0)  # Only the file is tried again.
        self._follow_the_store(now_s)

    def _follow_the_store(self, now_s: float) -> None:
        """Take over the names in the store, and forget whoever has been erased from it."""
        revision = self.store.database.revision
        if revision == self._revision:
            return
        self._revision = revision
        stored = {each.key: each for each in self.store.people()}
        for person in self.people.everyone():
            kept = stored.get(person.key)
            person.name = (kept.name or "") if kept else ""
            was_stored = person.settled_until_s > person.last_seen_s
            if kept is None and was_stored and now_s - person.last_seen_s > ABSENT_AFTER_S:
                person.clear_poses()

    def _seen(self) -> list[Person]:
        return [person for person in self.people.everyone() if person.has_poses]

    def _begin(self) -> None:
        for person in self._recorder.begin(self._arriving_s)[: self._most]:
            self.people.restore(person)

    def _let_go(self, person: Person) -> None:
        if self.clock.is_unix or person.last_seen_s <= FIRST_UNIX_TIME_S:
            self._recorder.let_go(person, self.scene)

    def _on_reset(self) -> None:
        self.start_afresh()
        self._begin()

    def start_afresh(self) -> None:
        """Forget all poses. What is in a file stays there; with no file, all is forgotten."""
        with self._lock:
            self._store_everything()
            self.people.clear()
            self.recordings = {}
            self._recorder.start_afresh()

    def _store_everything(self) -> None:
        if self.store.database.path is not None:
            for person in self._seen():
                self._let_go(person)

    def close(self) -> None:
        """Store the last few seconds, and let go of the file."""
        with self._lock:
            self._store_everything()
            self.store.database.close()

    def viewpoint(self, now_s: float | None) -> Viewpoint:
        """By default at the last pose. Before any has come, times are Unix time."""
        clock = self.clock
        if now_s is None:
            now_s = max((person.last_seen_s for person in self._seen()), default=None)
        else:
            _check_now(now_s)
        if now_s is None or (not clock.is_set and now_s <= FIRST_UNIX_TIME_S):
            stored_s = [person.last_seen_s for person in self.store.people()[:1]]
            now_s = max([time.time(), *stored_s]) - clock.offset_s
        return Viewpoint(self.store, self.scene, now_s, clock.offset_s, self._recorder.last_places)

    def histories(self, viewpoint: Viewpoint) -> list[History]:
        """Of everyone in view or in the store, the most recently seen first."""
        return histories(self._seen(), viewpoint)

    def rewound(self, present: Viewpoint, at_s: float) -> tuple[Viewpoint, list[History]]:
        """The viewpoint of an earlier moment, and `histories` as they were then."""
        _check_now(at_s, "at_s")
        then = replace(present, now_s=min(at_s, present.now_s))
        found = (as_it_was(each, then, self._recording(each)) for each in self.histories(present))
        return then, sorted(filter(None, found), key=lambda each: -each.last_seen_s)

    def _recording(self, person: History) -> Motion | None:
        for tracker_id, motion in self.recordings.items():
            tracked = self.people.find(tracker_id)
            if tracker_id == person.id or (tracked and tracked.key in person.keys):
                return motion
        return None

    def find(self, person_id: str, everyone: Sequence[History]) -> History:
        """By any id that the tracker has given them, or by their name."""
        tracked = self.people.find(person_id)
        by_key = [each for each in everyone if tracked and tracked.key in each.keys]
        by_id = [each for each in everyone if each.id == person_id]
        by_name = [each for each in everyone if _is_called(each, person_id)]
        found = by_key + by_id + by_name
        if found:
            return found[0]
        if tracked is not None and tracked.has_poses:  # Too new to be told from a ghost.
            viewpoint = everyone[0].viewpoint if everyone else self.viewpoint(None)
            return tracked_history(tracked, viewpoint)
        known = ", ".join(repr(each.name or each.id) for each in everyone[:_MOST_LISTED])
        message = f"I haven't seen {person_id[:LONGEST_ID]!r}; I have seen {known or 'nobody'}"
        raise HisError(ErrorCode.UNKNOWN_PERSON, message)

    def name(self, person_id: str, name: str) -> None:
        """Name one body by its id, or by their old name all the bodies that are one person."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if len(name) > _LONGEST_NAME or not name.isprintable():
            message = f"a name is plain text of at most {_LONGEST_NAME} characters"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        with self._lock:
            everyone = self.histories(self.viewpoint(None))
            is_the_only_one = not person_id and len(everyone) == 1
            person = everyone[0] if is_the_only_one else self.find(person_id, everyone)
            _require_free(name, person, everyone)
            self._rename(self._keys_meant(person_id, person), name, person.tracked)
            self.store.database.flush()

    def _keys_meant(self, person_id: str, person: History) -> Sequence[int]:
        tracked = self.people.find(person_id)
        if tracked is not None and tracked.key in person.keys:
            return [tracked.key]
        return person.keys if _is_called(person, person_id) else person.keys[:1]

    def _rename(self, keys: Sequence[int], name: str, tracked: Person | None) -> None:
        stored = {each.key: each for each in self.store.people() if each.key in keys}
        if tracked is not None and tracked.key in keys:
            tracked.is_confirmed = True
            sighting = self._recorder.sighting(tracked, tracked.last_seen_s, tracked.last_seen_s)
            stored.setdefault(tracked.key, sighting)
        for each in stored.values():
            self.store.put_person(replace(each, name=name))
        for person in self.people.everyone():
            if person.key in keys:
                person.name = name


def _check_now(now_s: float, name: str = "now_s") -> None:
    if not abs(now_s) < _LAST_TIME_S:
        raise HisError(ErrorCode.BAD_REQUEST, f"{name} must be a time in seconds, not {now_s}")


def _is_called(person: History, name: str) -> bool:
    return bool(name) and person.name.casefold() == name.casefold()


def _require_free(name: str, person: History, everyone: Sequence[History]) -> None:
    for other in everyone:
        is_namesake = other is not person and _is_called(other, name)
        if is_namesake and other.is_present and person.is_present:
            message = f"{other.id!r} is called {other.name} and is in view too: rename them first"
            raise HisError(ErrorCode.BAD_REQUEST, message)
