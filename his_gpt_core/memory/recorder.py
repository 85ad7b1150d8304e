"""Writes what people do into the store, a few seconds behind the poses."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import replace

from his_gpt_core.memory.clock import Clock, time_zone_named
from his_gpt_core.memory.history import History, Viewpoint
from his_gpt_core.memory.observations import Observations
from his_gpt_core.memory.records import CHANNELS, PLACE, Record
from his_gpt_core.memory.store import ObjectStay, Store, StoredPerson
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.intervals import INSTANT_S
from his_gpt_core.world.scene import Scene

SETTLING_S = 3.0  # The newest moments may yet be read differently, so they are not stored.
_DUE_S = SETTLING_S + 1.0  # `update` stores once this much is unsettled.
_OVERDUE_S = SETTLING_S + 1.5  # Without `update` a pose does, so that a kill loses under 5 s.
_PRUNE_EVERY_S = 3600.0
_MOVED_M = 0.3  # An object's centre wanders by less as the map is refined.
_TIME_ZONE = "time_zone"


class Recorder:
    """Safe to use from several threads.

    Args:
        time_zone: If empty, the one that the store already has, or else the computer's.
    """

    def __init__(self, store: Store, time_zone: str, retention_s: float, window_s: float) -> None:
        self.store = store
        self.clock = Clock(time_zone_named(time_zone or store.setting(_TIME_ZONE)))
        self._retention_s = retention_s
        self._window_s = window_s
        self._last_places: dict[int, Record] = {}
        self._stays = {stay.object_id: stay for stay in store.stays() if stay.end_s == math.inf}
        self._noted_scene: Scene | None = None
        self._pruned_s = -math.inf
        self._lock = threading.RLock()
        if time_zone:
            store.put_setting(_TIME_ZONE, time_zone)

    def begin(self, stream_s: float) -> list[Person]:
        """Start a run at its first pose. Returns the people to expect, the likeliest first."""
        stored = self.store.people()
        self.clock.set(stream_s, stored[0].last_seen_s if stored else -math.inf)
        self.store.put_run(stream_s + self.clock.offset_s, stream_s)
        expected = []
        for each in sorted(stored, key=lambda each: not each.name):
            person = Person(each.id, self._window_s, each.key)
            person.name = each.name
            person.build = each.build
            person.first_seen_s = each.first_seen_s - self.clock.offset_s
            person.last_seen_s = min(each.last_seen_s - self.clock.offset_s, stream_s)
            expected.append(person)
        return expected

    def is_due(self, person: Person, scene: Scene, is_update: bool) -> bool:
        """Whether to store now. Until the room is known, a record would lack its object for good."""
        if not person.is_confirmed:
            return False
        if is_update and scene.objects:
            return person.unsettled_s > _DUE_S
        if self.store.database.path is not None and scene.objects:
            return person.unsettled_s > _OVERDUE_S
        return person.unsettled_s > self._window_s - SETTLING_S

    def record(self, person: Person, situation: Situation) -> None:
        """Store what has settled."""
        self._record(person, situation, situation.motion.end_s - SETTLING_S)

    def finish(self, person: Person, scene: Scene) -> None:
        """Store all that is left of someone who has gone, or is about to be forgotten."""
        if (
            person.is_confirmed
            and person.has_poses
            and person.settled_until_s <= person.last_seen_s
        ):
            situation = person.situation(scene)
            self._record(person, situation, situation.motion.end_s + INSTANT_S)

    def _record(self, person: Person, situation: Situation, until_s: float) -> None:
        with self._lock:
            if until_s <= person.settled_until_s:
                return
            last_place = self._last_places.get(person.key)
            observations = Observations(situation, person.settled_until_s, until_s, last_place)
            records = [record for channel in CHANNELS for record in observations.of(channel)]
            offset_s = self.clock.offset_s
            self.store.add(person.key, (record.shifted(offset_s) for record in records))
            self.save_person(person, until_s)
            person.settle(situation, until_s)
            if observations.of(PLACE):
                self._last_places[person.key] = observations.of(PLACE)[-1]
            self._note_objects(situation.scene, until_s + offset_s)
        self.store.database.flush()

    def save_person(self, person: Person, last_seen_s: float) -> None:
        first_s, last_s = (
            each + self.clock.offset_s for each in (person.first_seen_s, last_seen_s)
        )
        stored = StoredPerson(person.key, person.id, person.name, person.build, first_s, last_s)
        self.store.put_person(stored)

    def let_go(self, person: Person, scene: Scene) -> None:
        """Their poses are about to be forgotten."""
        self.finish(person, scene)
        self._last_places.pop(person.key, None)
        self.store.close_rows(person.key)

    def keep_house(self, scene: Scene, now_s: float) -> None:
        """Note moved objects, drop what is past its retention, and try the file again."""
        clock_s = now_s + self.clock.offset_s
        with self._lock:
            self._note_objects(scene, clock_s)
        if abs(clock_s - self._pruned_s) > _PRUNE_EVERY_S:
            self._pruned_s = clock_s
            # A stamp from the far future must not expire everything.
            self._prune(min(clock_s, time.time()) - self._retention_s)
        self.store.database.flush()

    def _prune(self, before_s: float) -> None:
        stored = self.store.people()
        if any(each.first_seen_s < before_s for each in stored):
            try:
                self.store.erase(end_s=before_s)
            except HisError as error:  # A full disk stops no answer.
                self.store.database.problem = str(error)

    def _note_objects(self, scene: Scene, clock_s: float) -> None:
        if scene is self._noted_scene or not scene.objects:
            return
        self._noted_scene = scene
        now = {
            item.id: ObjectStay(
                item.id, clock_s, math.inf, item.label, *item.centre[:2].round(2).tolist()
            )
            for item in scene.things
        }
        kept = {key: stay for key, stay in self._stays.items() if _is_same_stay(stay, now.get(key))}
        ended = [
            replace(stay, end_s=clock_s) for key, stay in self._stays.items() if key not in kept
        ]
        self.store.put_stays([*ended, *(stay for key, stay in now.items() if key not in kept)])
        self._stays = now | kept

    def start_afresh(self) -> None:
        """End the run. What is in a file stays there; with no file, all is forgotten."""
        with self._lock:
            if self.store.database.path is None:
                self.store.erase()
                self._stays = {}
            self._last_places.clear()
            self._noted_scene = None
            self.clock = Clock(self.clock.zone)

    def histories(
        self, tracked: list[Person], viewpoint: Viewpoint, with_stored: bool = True
    ) -> list[History]:
        """Of everyone in view or in the store, the most recently seen first."""
        groups: dict[str | int, list[Person | StoredPerson]] = {}
        clock_s = viewpoint.now_s + viewpoint.offset_s
        in_the_past = [
            each for each in self.store.people() if with_stored and each.first_seen_s <= clock_s
        ]
        for each in (*tracked, *in_the_past):
            groups.setdefault(each.name.casefold() or each.key, []).append(each)
        found = [
            self._history(
                group[0], [each for each in group if isinstance(each, StoredPerson)], viewpoint
            )
            for group in groups.values()
        ]
        return sorted(found, key=lambda each: (not each.is_present, -each.last_seen_s))

    def _history(
        self, person: Person | StoredPerson, stored: list[StoredPerson], viewpoint: Viewpoint
    ) -> History:
        keys = tuple(dict.fromkeys([person.key, *(each.key for each in stored)]))
        firsts_s = [each.first_seen_s - viewpoint.offset_s for each in stored]
        if isinstance(person, Person):
            first_s = min([*firsts_s, person.last_seen_s - person.visit_s])
            last_place = self._last_places.get(person.key)
            times_s = first_s, person.last_seen_s
            return History(viewpoint, keys, person.id, person.name, *times_s, person, last_place)
        last_s = min(person.last_seen_s - viewpoint.offset_s, viewpoint.now_s)
        return History(viewpoint, keys, person.id, person.name, min(firsts_s), last_s)


def _is_same_stay(stay: ObjectStay, now: ObjectStay | None) -> bool:
    return now is not None and math.hypot(now.x - stay.x, now.y - stay.y) < _MOVED_M
