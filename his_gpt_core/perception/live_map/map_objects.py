"""The slow half of the object cache: bringing the objects up to date with the voxels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.perception.live_map import changes
from his_gpt_core.perception.live_map.box_naming import apply_detections
from his_gpt_core.perception.live_map.columns import near
from his_gpt_core.perception.live_map.detections import Detection
from his_gpt_core.perception.live_map.identities import FEWEST_OBJECT_VOXELS, Identities
from his_gpt_core.perception.live_map.steadiness import Resegmented
from his_gpt_core.perception.live_map.voxel_map import Voxels, unpack_colours
from his_gpt_core.space.levelling import FLOOR_BAND_M, find_room_frame
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import NO_OBJECT, UNNAMED, SceneObject, plain_label

if TYPE_CHECKING:
    from his_gpt_core.perception.segmentation.instances import Segments

VoxelMask = Bool[np.ndarray, " voxels"]

_REGION_MARGIN_M = 0.3  # Around a change: what is segmented again.
_CONTEXT_M = 1.2  # Around that region: what the segmenter is also shown.
_LEAST_INSIDE_SHARE = 0.5  # Of a segment, in the region, for it to start or relabel an object.
# The floor is not sought again while the map's former size is within these ratios of its size.
_LEAST_SIZE_RATIO = 0.8
_MOST_SIZE_RATIO = 1.25
_FLOAT32_REACH_M = 1000  # Farther from the fixed frame's origin, points stay in float64.


@dataclass(frozen=True, eq=False)
class MapSnapshot:
    """A copy of the voxel map at one moment, which can be worked on while frames come in.

    Attributes:
        voxels: In the map's frame.
        T_fixed_map: Where that frame was.
        now_s: On the map's clock.
        labels: If the sensor labels its own points, the label of each of its ids. The voxels'
            owners are then those ids, and nothing is segmented.
    """

    voxels: Voxels
    T_fixed_map: Float[np.ndarray, "4 4"]
    now_s: float
    labels: dict[int, str] | None


class MapObjects:
    """The objects, the clutter and the floor's height, in the fixed frame."""

    def __init__(self, extra_names: Sequence[str] = ()) -> None:
        self.extra_names = extra_names
        self.identities = Identities()
        self.clutter = Cloud(np.empty((0, 3)))
        self.floor_z = 0.0
        self._T_room_map = np.eye(4)
        self._levelled_count = 0
        self._is_stale = False  # Voxels have gone that `changes` cannot see.

    def update(self, snapshot: MapSnapshot, detections: list[Detection]) -> bool:
        """Bring the objects up to date, and say whether anything changed.

        Args:
            snapshot: Its voxels' `owners`, `settled` and `strength` are edited.
            detections: Those that found their object are removed from the list.
        """
        voxels = snapshot.voxels
        self._note_judged_shapes(voxels)
        departed, taken_away = self._clear_vacated(voxels)
        if self._is_stale:
            departed |= set(self.identities.tracks)
            self._is_stale = False
        believed = changes.best_seen(voxels)
        changed = changes.changed_voxels(voxels, believed)
        if not (changed.any() or detections or departed):
            return False

        old_owners = voxels.owners.copy()
        region = self._settle_changes(snapshot, believed, changed)
        fixed_points = Cloud(voxels.points.T).transformed(snapshot.T_fixed_map).points
        above_floor = fixed_points[:, 2] > self.floor_z + FLOOR_BAND_M
        renamed = apply_detections(
            detections, self.identities, voxels, fixed_points, believed, above_floor, snapshot.now_s
        )
        edited = region | (old_owners != voxels.owners)
        if not (edited.any() or renamed or departed):
            return False

        touched = departed | set(np.union1d(old_owners[edited], voxels.owners[edited]).tolist())
        self._rebuild(snapshot, fixed_points, believed & voxels.settled, touched, taken_away)
        if snapshot.labels is None:
            renumbered = self.identities.recognise(partial(changes.has_arrived, voxels))
            for new_id, old_id in renumbered.items():
                voxels.owners[voxels.owners == new_id] = old_id
        return True

    def shift(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        """Move everything rigidly. The floor rises as much as the median object does."""
        rises_m = []
        for track in self.identities.tracks.values():
            moved = moved_object(track.item, T_new_old)
            rises_m.append(moved.centre[2] - track.item.centre[2])
            track.item = moved
        self.clutter = self.clutter.transformed(T_new_old)
        self.floor_z += float(np.median(rises_m) if rises_m else T_new_old[2, 3])

    def roll_back(
        self,
        items: Sequence[SceneObject],
        since_s: float,
        T_new_old: Float[np.ndarray, "4 4"],
        now_s: float,
    ) -> None:
        """Undo what came of wrongly placed views, whose voxels have been erased.

        Args:
            items: The objects as they were before those views.
            T_new_old: Where the objects that were found since really are. The next `update` loses
                them, and if they are found there they get their ids and names back.
        """
        for track in self.identities.tracks.values():
            if track.born_s >= since_s:
                track.item = moved_object(track.item, T_new_old)
        for item in items:
            self.identities.reinstate(item, now_s)
        self._is_stale = True

    def _note_judged_shapes(self, voxels: Voxels) -> None:
        for key in self.identities.thing_ids():
            track = self.identities.tracks[key]
            if track.judged_points is None:
                track.judged_points = voxels.points[:, (voxels.owners == key) & voxels.settled].T

    def _clear_vacated(self, voxels: Voxels) -> tuple[set[int], set[int]]:
        """Erase the places that objects have left, even the parts that are now hidden.

        Returns:
            The ids of those objects, and of the ones among them that were taken away.
        """
        departed = set()
        taken_away = set()
        with_losses = set(np.unique(voxels.owners[voxels.strength == 0]).tolist())
        for key in with_losses & set(self.identities.thing_ids()):
            members = np.flatnonzero(voxels.owners == key)
            departure = changes.find_departure(voxels, members)
            if departure is None:
                continue
            departed.add(key)
            voxels.strength[departure.vacated] = 0
            voxels.owners[departure.vacated] = NO_OBJECT
            if departure.is_taken_away:
                taken_away.add(key)
                voxels.owners[members] = NO_OBJECT
                self.identities.tracks[key].seen_s = departure.seen_s
            else:
                self.identities.tracks[key].is_label_stale = True
        return departed, taken_away

    def _settle_changes(
        self, snapshot: MapSnapshot, believed: VoxelMask, changed: VoxelMask
    ) -> VoxelMask:
        """Find the owners of the voxels in the region around the changes, and return the region."""
        voxels = snapshot.voxels
        region = near(voxels.points, changed, _REGION_MARGIN_M)
        things_in_region = np.intersect1d(voxels.owners[region], self.identities.thing_ids())
        region |= np.isin(voxels.owners, things_in_region)
        if changed.any() and believed.any():
            floor_has_moved = self._level(snapshot, believed)
            if floor_has_moved:
                region[:] = True
            if snapshot.labels is None:
                self._segment(voxels, believed, region, snapshot.now_s)
            else:
                self._adopt(voxels, believed, snapshot.labels, snapshot.now_s)
        voxels.settled[region] = believed[region]
        return region

    def _level(self, snapshot: MapSnapshot, believed: VoxelMask) -> bool:
        """Look for the floor again as the map grows. True if it is elsewhere than was thought."""
        count = int(believed.sum())
        if _LEAST_SIZE_RATIO * count < self._levelled_count < _MOST_SIZE_RATIO * count:
            return False
        points = snapshot.voxels.points[:, believed].T
        T_old_room_map = self._T_room_map
        self._T_room_map = find_room_frame(points)
        self._levelled_count = count

        middle = np.array([*points.mean(axis=0), 1])
        self.floor_z = float((snapshot.T_fixed_map @ middle)[2] - (self._T_room_map @ middle)[2])
        rise_m = (T_old_room_map - self._T_room_map)[2] @ middle
        return bool(abs(rise_m) > FLOOR_BAND_M)

    def _segment(
        self, voxels: Voxels, believed: VoxelMask, region: VoxelMask, now_s: float
    ) -> None:
        """The region is segmented with its surroundings, and only the region takes the result."""
        from his_gpt_core.perception.segmentation.instances import segment

        slots = np.flatnonzero(believed & near(voxels.points, region, _CONTEXT_M))
        if len(slots) == 0:
            return
        cloud = Cloud(voxels.points[:, slots].T, unpack_colours(voxels.colours[slots]))
        segments = segment(cloud.transformed(self._T_room_map), self.extra_names)

        inside = region[slots]
        is_new = ~voxels.settled[slots]
        old_owners = np.where(is_new, NO_OBJECT, voxels.owners[slots])
        resegmented = Resegmented(cloud.points, old_owners, is_new, segments.instances)
        tracks = self.identities.tracks
        shown = np.intersect1d(old_owners, self.identities.thing_ids()).tolist()
        steady_ids = [key for key in shown if resegmented.is_unchanged(tracks[key])]
        owner_of = self._associate(segments, resegmented, steady_ids, inside, now_s)
        structure_ids = self.identities.structure_ids()
        owners = resegmented.steadied(owner_of[segments.instances], steady_ids, structure_ids)
        free = inside & ~np.isin(old_owners, self.identities.pinned_ids())
        voxels.owners[slots[free]] = owners[free]

    def _associate(
        self,
        segments: Segments,
        resegmented: Resegmented,
        steady_ids: list[int],
        inside: Bool[np.ndarray, " points"],
        now_s: float,
    ) -> Int[np.ndarray, " segments"]:
        """The id of each segment's object, old or new. The last entry serves for NO_OBJECT."""
        from his_gpt_core.perception.segmentation.instances import STRUCTURE

        identities = self.identities
        instances = segments.instances
        things_only = np.where(instances < len(STRUCTURE), NO_OBJECT, instances)
        matches = identities.match(resegmented.owners, things_only, segments.things)
        segment_count = max(instances.max() + 1, len(STRUCTURE))
        points_inside = np.bincount(instances[inside & (instances >= 0)], minlength=segment_count)

        owner_of = np.full(segment_count + 1, NO_OBJECT)
        for index, label in enumerate(STRUCTURE):
            if points_inside[index]:
                owner_of[index] = identities.id_of_structure(label, now_s)
        for item in segments.things:
            is_inside = points_inside[item.id] > _LEAST_INSIDE_SHARE * len(item.points)
            if item.id in matches:
                owner_of[item.id] = matches[item.id]
                if is_inside and matches[item.id] not in steady_ids:
                    identities.update(matches[item.id], item)
            elif is_inside:
                key = resegmented.holder_of(item.id, steady_ids, identities.structure_ids())
                owner_of[item.id] = identities.start(item, now_s).item.id if key is None else key
        return owner_of

    def _adopt(
        self, voxels: Voxels, believed: VoxelMask, labels: dict[int, str], now_s: float
    ) -> None:
        """Track the sensor's own objects, under its ids and labels."""
        for key in np.unique(voxels.owners[believed & (voxels.owners >= 0)]).tolist():
            if key not in self.identities.tracks:
                empty = SceneObject(key, UNNAMED, np.empty((0, 3)))
                self.identities.start(empty, now_s, keep_id=True)
                # What had gone before it was found is no sign that it is leaving.
                voxels.owners[(voxels.owners == key) & (voxels.strength == 0)] = NO_OBJECT
            if key in labels:
                track = self.identities.tracks[key]
                track.item = replace(track.item, label=plain_label(labels[key]))

    def _rebuild(
        self,
        snapshot: MapSnapshot,
        fixed_points: Float[np.ndarray, "voxels 3"],
        shown: VoxelMask,
        touched: set[int],
        taken_away: set[int],
    ) -> None:
        """Give the touched objects and the clutter their points. An object with too few is lost."""
        voxels = snapshot.voxels
        slots = np.flatnonzero(shown)
        slots = slots[np.argsort(voxels.owners[slots], kind="stable")]
        owners = voxels.owners[slots]
        if len(slots) and np.abs(fixed_points[slots[0]]).max() < _FLOAT32_REACH_M:
            fixed_points = fixed_points.astype(np.float32)

        for key, track in list(self.identities.tracks.items()):
            members = slots[np.searchsorted(owners, key) : np.searchsorted(owners, key, "right")]
            if key in touched or len(track.item.points) == 0:
                if len(members) < FEWEST_OBJECT_VOXELS:
                    self.identities.retire(key, key in taken_away, snapshot.now_s)
                    continue
                colours = unpack_colours(voxels.colours[members])
                track.item = replace(track.item, points=fixed_points[members], colours=colours)
            track.seen_s = float(voxels.seen_s[members].max(initial=track.seen_s))

        loose = slots[~np.isin(owners, list(self.identities.tracks))]
        voxels.owners[loose] = NO_OBJECT
        self.clutter = Cloud(fixed_points[loose], unpack_colours(voxels.colours[loose]))


def moved_object(item: SceneObject, T_new_old: Float[np.ndarray, "4 4"]) -> SceneObject:
    return replace(item, points=Cloud(item.points).transformed(T_new_old).points)
