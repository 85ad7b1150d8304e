"""Writes what people do into the store, a few seconds behind the poses."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from his_gpt_core.memory.clock import RESTART_GAP_S, Clock, time_zone_named
from his_gpt_core.memory.erasing import erase
from his_gpt_core.memory.objects import ObjectLog
from his_gpt_core.memory.observations import Observations
from his_gpt_core.memory.records import CHANNELS, PLACE, Record
from his_gpt_core.memory.store import TIME_ZONE, Store, StoredPerson
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import ABSENT_AFTER_S
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.intervals import INSTANT_S
from his_gpt_core.world.scene import Scene

SETTLING_S = 3.0  # The newest moments may yet be read differently, so they are not stored.
_DUE_S = SETTLING_S + 1  # `update` stores once this much is unsettled.
_OVERDUE_S = 4.5  # Without `update` a pose does, so that a kill loses under 5 s.
_FEWEST_POSES = 3  # Fewer may carry stray stamps.
_UPKEEP_EVERY_S = 1.0
_PRUNE_EVERY_S = 3600.0
_JUMP_S = 60.0  # After a larger step in time, nothing expires
_STEADY_S = 3.0  # until time has run on for this long.


class Recorder:
    """Use it from one thread at a time.

    Args:
        time_zone: If empty, the one that the store already has, or else the computer's.

    Attributes:
        last_places: By a person's key, the last stored record of where they were.
    """

    def __init__(self, store: Store, time_zone: str, retention_s: float, window_s: float) -> None:
        self.clock = Clock(time_zone_named(time_zone or store.setting(TIME_ZONE)))
        self.last_places: dict[int, Record] = {}
        self._store = store
        self._retention_s = retention_s
        self._window_s = window_s
        self._objects = ObjectLog(store)
        self._upkeep_s = -math.inf
        self._steady_since_s = -math.inf
        self._pruned_s = -math.inf
        if time_zone:
            store.put_setting(TIME_ZONE, time_zone)

    def begin(self, stream_s: float) -> list[Person]:
        """Start a run at its first pose. Returns the people to expect, the likeliest first."""
        stored = self._store.people()
        self.clock.set(stream_s, stored[0].last_seen_s if stored else -math.inf)
        offset_s = self.clock.offset_s
        start_s = stream_s - RESTART_GAP_S  # Poses that were held back come before this one.
        self._store.put_run(start_s + offset_s, start_s)
        expected = []
        for each in sorted(stored, key=lambda each: not each.name):
            person = Person(each.id, self._window_s, each.key)
            person.name = each.name or ""
            person.build = each.build
            person.first_seen_s = each.first_seen_s - offset_s
            person.last_seen_s = min(each.last_seen_s - offset_s, stream_s)
            expected.append(person)
        return expected

    def is_due(self, person: Person, scene: Scene, is_update: bool) -> bool:
        """Whether to store now. Before the room is known, a record would lack its object."""
        if not person.is_confirmed:
            return False
        if is_update and scene.objects:
            return person.unsettled_s > _DUE_S
        if self._store.database.path is not None and scene.objects:
            return person.unsettled_s > _OVERDUE_S
        return person.unsettled_s > self._window_s - SETTLING_S

    def record(self, person: Person, situation: Situation) -> None:
        """Store what has settled."""
        self._record(person, situation, situation.motion.end_s - SETTLING_S)

    def finish(self, person: Person, scene: Scene) -> None:
        """Store all that is left of someone who has gone, or is about to be forgotten."""
        is_real = person.is_confirmed and person.pose_count >= _FEWEST_POSES
        if is_real and person.settled_until_s <= person.last_seen_s:
            situation = person.situation(scene)
            self._record(person, situation, situation.motion.end_s + INSTANT_S)

    def let_go(self, person: Person, scene: Scene) -> None:
        """Their poses are about to be forgotten."""
        self.finish(person, scene)
        self.last_places.pop(person.key, None)

    def _record(self, person: Person, situation: Situation, until_s: float) -> None:
        start_s = max(person.settled_until_s, situation.motion.start_s)
        if until_s <= start_s:
            return
        offset_s = self.clock.offset_s
        self._objects.note(situation.scene, start_s + offset_s)
        observations = Observations(situation, start_s, until_s, self.last_places.get(person.key))
        records = [
            self._objects.located(record).shifted(offset_s)
            for channel in CHANNELS
            for record in observations.of(channel)
        ]
        with self._store.database.lock:  # No flush may write records that are nobody's.
            self._store.put_person(self.sighting(person, start_s, until_s))
            self._store.add(person.key, records)
        person.settle(situation, until_s)
        if observations.of(PLACE):
            self.last_places[person.key] = observations.of(PLACE)[-1]
        self._store.database.flush()

    def sighting(self, person: Person, start_s: float, end_s: float) -> StoredPerson:
        """What the store keeps of a person who was seen between two times of the poses."""
        times_s = (start_s + self.clock.offset_s, end_s + self.clock.offset_s)
        return StoredPerson(person.key, person.id, None, person.build, *times_s)

    def is_upkeep_due(self, now_s: float) -> bool:
        return abs(now_s - self._upkeep_s) >= _UPKEEP_EVERY_S

    def upkeep(self, people: Sequence[Person], scene: Scene, now_s: float) -> None:
        """Store those who have left, note moved objects, drop what has expired, and write."""
        if abs(now_s - self._upkeep_s) > _JUMP_S:
            self._steady_since_s = now_s
        self._upkeep_s = now_s
        for person in people:
            if now_s - person.last_seen_s > ABSENT_AFTER_S and scene.objects:
                self.finish(person, scene)
        if now_s - self._steady_since_s >= _STEADY_S:
            self._objects.note(scene, now_s + self.clock.offset_s)
            if abs(now_s - self._pruned_s) > _PRUNE_EVERY_S:
                self._prune(people, now_s)
        self._store.database.flush()

    def _prune(self, people: Sequence[Person], now_s: float) -> None:
        self._pruned_s = now_s
        # A tracker whose clock is ahead must not expire everything.
        before_s = min(now_s + self.clock.offset_s, time.time()) - self._retention_s
        for person in people:
            if person.is_confirmed and abs(now_s - person.last_seen_s) <= ABSENT_AFTER_S:
                # Someone who has just come back keeps their name.
                seen_s = person.last_seen_s
                self._store.put_person(self.sighting(person, seen_s, seen_s))
        self._store.database.flush()
        try:
            erase(self._store, end_s=before_s)
        except HisError as error:  # A full disk stops no answer.
            self._store.database.problem = str(error)

    def start_afresh(self) -> None:
        """End the run. What is in a file stays there; with no file, all is forgotten."""
        if self._store.database.path is None:
            erase(self._store)
        self.last_places = {}
        self.clock = Clock(self.clock.zone)
