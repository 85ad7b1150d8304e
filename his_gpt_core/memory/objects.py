"""Where objects stood, and which object of today's map a stored record is about."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from his_gpt_core.memory.records import PLACE_DECIMALS, Record
from his_gpt_core.memory.store import ObjectStay, Store
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.kinds import family_of, kind_of
from his_gpt_core.world.scene import NO_OBJECT, Scene, SceneObject

_MOVED_M = 0.3  # An object's centre wanders by less as the map is refined.
_BESIDE_M = 0.1  # An object whose outline is this near to a place still stands there.


def _shift_m(item: SceneObject, x: float, y: float) -> float:
    return math.dist(item.centre[:2].tolist(), (x, y))


def id_today(scene: Scene, object_id: int, label: str, x: float, y: float) -> int:
    """The id of the object that once had this id, label and centre, or else `NO_OBJECT`.

    A map that is made anew has other ids, so an id alone is never enough.
    """
    holder = scene.by_id.get(object_id)
    if holder is not None and family_of(holder.label) != family_of(label):
        holder = None
    has_place = bool(x or y)  # A wall has none.
    if holder is not None and (not has_place or _shift_m(holder, x, y) < _MOVED_M):
        return holder.id
    alike = [item for item in scene.objects if kind_of(item.label) == kind_of(label)]
    place = np.array([[x, y]])
    there = [item for item in alike if shape_of(item).gap_m(place)[0] < _BESIDE_M]
    if there:
        return min(there, key=lambda item: _shift_m(item, x, y)).id
    return object_id if alike == [holder] else NO_OBJECT  # The only one of its kind has moved.


class ObjectLog:
    """Keeps the store's table of where objects stood in step with the scene."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._scene: Scene | None = None
        self._revision = -1
        self._stays: dict[int, ObjectStay] = {}

    def note(self, scene: Scene, clock_s: float) -> None:
        """End the stays of objects that have moved or gone, and begin the new ones."""
        revision = self._store.database.revision
        if not scene.objects or (scene is self._scene and revision == self._revision):
            return
        if revision != self._revision:
            going_on = [stay for stay in self._store.stays() if stay.end_s == math.inf]
            self._stays = {stay.object_id: stay for stay in going_on}
        self._scene = scene
        self._revision = revision
        ended = [stay for stay in self._stays.values() if not _goes_on(stay, scene)]
        for stay in ended:
            del self._stays[stay.object_id]
        begun = [_new_stay(item, clock_s) for item in scene.things if item.id not in self._stays]
        self._stays.update({stay.object_id: stay for stay in begun})
        self._store.put_stays(replace(stay, end_s=max(clock_s, stay.start_s)) for stay in ended)
        self._store.put_stays(begun)

    def located(self, record: Record) -> Record:
        """With the centre of its object, by which `id_today` finds that again."""
        stay = self._stays.get(record.object_id)
        return record._replace(x=stay.x, y=stay.y) if stay else record


def _new_stay(item: SceneObject, clock_s: float) -> ObjectStay:
    x, y = (round(each, PLACE_DECIMALS) for each in item.centre[:2].tolist())
    return ObjectStay(item.id, clock_s, math.inf, item.label, x, y)


def _goes_on(stay: ObjectStay, scene: Scene) -> bool:
    item = scene.by_id.get(stay.object_id)
    if item is None or item.label != stay.label:
        return False
    return _shift_m(item, stay.x, stay.y) < _MOVED_M
