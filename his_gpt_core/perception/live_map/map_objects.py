"""The slow half of the object cache: bringing the objects up to date with a snapshot of the voxels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from jaxtyping import Bool, Float

from his_gpt_core.perception.levelling import find_room_frame
from his_gpt_core.perception.live_map import changes
from his_gpt_core.perception.live_map.detections import Detection
from his_gpt_core.perception.live_map.identities import Identities
from his_gpt_core.perception.live_map.voxel_map import Voxels, unpack_colours
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import NO_OBJECT, UNNAMED, SceneObject, plain_label

_CONTEXT_M = 1.2
_FEWEST_VOXELS = 5
_FLOOR_BAND_M = 0.05


class MapObjects:
    """Its methods edit the snapshot's `owners`, `settled` and `strength`, and leave the map itself alone."""

    def __init__(self, extra_names: Sequence[str] = ()) -> None:
        self.extra_names = extra_names
        self.identities = Identities()
        self.clutter = Cloud(np.empty((0, 3)))
        self.floor_z = 0.0
        self._T_room_map = np.eye(4)
        self._levelled_count = 0

    def update(
        self,
        voxels: Voxels,
        T_fixed_map: Float[np.ndarray, "4 4"],
        now_s: float,
        labels: dict[int, str] | None,
        detections: list[Detection],
    ) -> bool:
        """Whether anything changed. With `labels`, the voxels' owners are the sensor's own, and are not segmented.

        Detections that found their object are removed from the list.
        """
        taken_away = self._clear_remains(voxels)
        believed = changes.best_seen(voxels)
        changed = changes.changed_voxels(voxels, believed)
        if not (changed.any() or detections or taken_away):
            return False
        before = voxels.owners.copy()
        region = self._whole_objects(voxels, changes.near(voxels, changed, 0.3))
        if changed.any() and believed.any():
            if self._level(voxels, believed, T_fixed_map):
                region[:] = True
            if labels is None:
                self._segment(voxels, believed, region, now_s)
            else:
                self._adopt(voxels.owners[believed], labels, now_s)
        voxels.settled[region] = believed[region]
        fixed = Cloud(voxels.points.T).transformed(T_fixed_map).points
        renamed = self._apply_detections(voxels, fixed, believed, detections, now_s)
        moved = region | (before != voxels.owners)
        if not (moved.any() or renamed or taken_away):
            return False
        touched = {
            *np.unique(before[moved]).tolist(),
            *np.unique(voxels.owners[moved]).tolist(),
            *taken_away,
        }
        self._rebuild(voxels, fixed, believed & voxels.settled, touched, taken_away, now_s)
        for new_id, old_id in (
            self.identities.recognise(partial(changes.has_arrived, voxels)).items()
            if labels is None
            else ()
        ):
            voxels.owners[voxels.owners == new_id] = old_id
        return True

    def shift(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        heights = []
        for track in self.identities.tracks.values():
            moved = replace(
                track.item, points=Cloud(track.item.points).transformed(T_new_old).points
            )
            heights.append(moved.centre[2] - track.item.centre[2])
            track.item = moved
        self.clutter = self.clutter.transformed(T_new_old)
        self.floor_z += float(np.median(heights or [T_new_old[2, 3]]))

    def _things(self) -> list[int]:
        return [key for key, track in self.identities.tracks.items() if not track.item.is_structure]

    def _clear_remains(self, voxels: Voxels) -> set[int]:
        taken_away = set()
        for key in set(np.unique(voxels.owners[voxels.strength == 0]).tolist()) & set(
            self._things()
        ):
            members = np.flatnonzero(voxels.owners == key)
            remains = changes.remains_of(voxels, members)
            if remains is not None:
                gone = members[voxels.strength[members] == 0]
                self.identities.tracks[key].seen_s = float(np.percentile(voxels.seen_s[gone], 90))
                voxels.strength[remains], voxels.owners[members] = 0, NO_OBJECT
                taken_away.add(key)
        return taken_away

    def _whole_objects(self, voxels: Voxels, region: np.ndarray) -> Bool[np.ndarray, " voxels"]:
        return region | np.isin(
            voxels.owners, np.intersect1d(voxels.owners[region], self._things())
        )

    def _level(self, voxels: Voxels, believed: np.ndarray, T_fixed_map: np.ndarray) -> bool:
        """Look for the floor again as the map grows. True if it is elsewhere than was thought."""
        count = int(believed.sum())
        if 0.8 * count < self._levelled_count < 1.25 * count:
            return False
        points = voxels.points[:, believed].T
        old, self._T_room_map, self._levelled_count = (
            self._T_room_map,
            find_room_frame(points),
            count,
        )
        middle = np.array([*points.mean(axis=0), 1])
        self.floor_z = float((T_fixed_map @ middle)[2] - (self._T_room_map @ middle)[2])
        return bool(abs((old - self._T_room_map)[2] @ middle) > _FLOOR_BAND_M)

    def _segment(
        self, voxels: Voxels, believed: np.ndarray, region: np.ndarray, now_s: float
    ) -> None:
        """The region is segmented with its surroundings, and only the region takes the result."""
        from his_gpt_core.perception.segmentation.instances import STRUCTURE, segment

        seen = np.flatnonzero(believed & changes.near(voxels, region, _CONTEXT_M))
        if len(seen) == 0:
            return
        cloud = Cloud(voxels.points[:, seen].T, unpack_colours(voxels.colours[seen])).transformed(
            self._T_room_map
        )
        segments, inside = segment(cloud, self.extra_names), region[seen]
        old = np.where(voxels.settled[seen], voxels.owners[seen], NO_OBJECT)
        found = np.where(segments.instances < len(STRUCTURE), NO_OBJECT, segments.instances)
        matches = self.identities.match(old, found)
        counts = np.bincount(
            segments.instances[inside] + 1, minlength=segments.instances.max() + len(STRUCTURE) + 2
        )[1:]
        owner_of = np.full(len(counts) + 1, NO_OBJECT)
        for index, label in enumerate(STRUCTURE):
            if counts[index]:
                owner_of[index] = self.identities.id_of_structure(label, now_s)
        for item in segments.things:
            is_inside = counts[item.id] > 0.5 * len(item.points)
            if item.id in matches:
                owner_of[item.id] = matches[item.id]
                if is_inside:
                    self.identities.update(matches[item.id], item)
            elif is_inside:
                owner_of[item.id] = self.identities.start(item, now_s).item.id
        pinned = [key for key, track in self.identities.tracks.items() if track.is_pinned]
        inside &= ~np.isin(old, pinned)
        voxels.owners[seen[inside]] = owner_of[segments.instances[inside]]

    def _adopt(self, owners: np.ndarray, labels: dict[int, str], now_s: float) -> None:
        for key in np.unique(owners[owners >= 0]).tolist():
            track = self.identities.tracks.get(key)
            track = track or self.identities.start(
                SceneObject(key, UNNAMED, np.empty((0, 3))), now_s, keep_id=True
            )
            if key in labels:
                track.item = replace(track.item, label=plain_label(labels[key]))

    def _apply_detections(
        self,
        voxels: Voxels,
        fixed: np.ndarray,
        believed: np.ndarray,
        detections: list[Detection],
        now_s: float,
    ) -> bool:
        """A box names the object that fills it. Where none does, what is in the box becomes one."""
        tracks = self.identities.tracks
        before = {key: (track.item.label, track.item.confidence) for key, track in tracks.items()}
        standing = believed & (fixed[:, 2] > self.floor_z + _FLOOR_BAND_M)
        for detection in list(detections):
            reach_m = np.linalg.norm(detection.size) / 2 + 0.1
            near = np.flatnonzero(
                standing & (np.abs(fixed[:, 0] - detection.T_fixed_box[0, 3]) < reach_m)
            )
            held, label = near[detection.holds(fixed[near])], plain_label(detection.label)
            if len(held) < _FEWEST_VOXELS:
                continue
            detections.remove(detection)
            key = self._filling(voxels.owners[held], voxels.owners[believed], label)
            if key is None:
                key = self.identities.start(SceneObject(0, label, fixed[held]), now_s).item.id
                voxels.owners[held], voxels.settled[held] = key, True
            else:
                tracks[key].item = replace(tracks[key].item, label=label, confidence=1.0)
        return before != {
            key: (track.item.label, track.item.confidence) for key, track in tracks.items()
        }

    def _filling(self, in_box: np.ndarray, everywhere: np.ndarray, label: str) -> int | None:
        """The object that is mostly in a box; or partly, if it is what the box says: detectors often see one side."""
        keys, counts = np.unique(in_box[np.isin(in_box, self._things())], return_counts=True)
        for count, key in sorted(zip(counts.tolist(), keys.tolist(), strict=True), reverse=True):
            is_mostly_inside = count > 0.45 * np.count_nonzero(everywhere == key)
            agrees = is_a(self.identities.tracks[key].item.label, kind_of(label))
            if count > 0.2 * len(in_box) and (is_mostly_inside or agrees):
                return key
        return None

    def _rebuild(
        self,
        voxels: Voxels,
        fixed: np.ndarray,
        shown: np.ndarray,
        touched: set[int],
        taken_away: set[int],
        now_s: float,
    ) -> None:
        slots = np.flatnonzero(shown)
        slots = slots[np.argsort(voxels.owners[slots], kind="stable")]
        owners = voxels.owners[slots]
        if len(slots) and np.abs(fixed[slots[0]]).max() < 1000:
            fixed = fixed.astype(np.float32)
        for key, track in list(self.identities.tracks.items()):
            members = slots[np.searchsorted(owners, key) : np.searchsorted(owners, key, "right")]
            if key in touched or len(track.item.points) == 0:
                if len(members) < _FEWEST_VOXELS:
                    self.identities.retire(key, key in taken_away, now_s)
                    continue
                track.item = replace(
                    track.item,
                    points=fixed[members],
                    colours=unpack_colours(voxels.colours[members]),
                )
            track.seen_s = float(voxels.seen_s[members].max(initial=track.seen_s))
        loose = slots[~np.isin(owners, list(self.identities.tracks))]
        voxels.owners[loose] = NO_OBJECT
        self.clutter = Cloud(fixed[loose], unpack_colours(voxels.colours[loose]))
