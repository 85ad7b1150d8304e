"""The live map of named objects."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.perception.cache_config import ObjectCacheConfig
from his_gpt_core.perception.live_map.detections import Detection
from his_gpt_core.perception.live_map.fusion import Fusion, People
from his_gpt_core.perception.live_map.localising.map_frame import PublishedMap
from his_gpt_core.perception.live_map.map_objects import MapObjects, MapSnapshot, moved_object
from his_gpt_core.perception.live_map.renaming import LONGEST_NAME, with_area_name, with_name
from his_gpt_core.perception.naming.background import BackgroundNamer
from his_gpt_core.perception.scene_builder import build_scene, has_instances
from his_gpt_core.sensors.cloud_feed import PlacedCloud
from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.world.areas import AreaName
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FloorGrid
from his_gpt_core.world.rgbd import Crop
from his_gpt_core.world.scene import Scene

__all__ = ["LONGEST_NAME", "Detection", "ObjectCache", "ObjectCacheConfig"]


class ObjectCache:
    """Turns a stream of clouds into revisions of a `Scene`, whose objects keep their ids.

    Clouds go in through `integrate`, which is quick. `refresh` is slow, and may run on another
    thread meanwhile.
    """

    def __init__(self, config: ObjectCacheConfig | None = None) -> None:
        self.config = config or ObjectCacheConfig()
        self.scene: Scene | None = None

        self._refreshing = threading.RLock()  # Guards these, and is taken first.
        self._objects = MapObjects(self.config.extra_names)
        self._T_objects_map = np.eye(4)  # Where the map's frame was when they were last placed.
        self._area_names: tuple[AreaName, ...] = ()
        self._namer = self._blank_namer()

        self._lock = threading.RLock()  # Guards the rest, and is never held for long.
        self._fusion = self._blank_fusion()
        self._earlier_upsets = 0
        self._labels: dict[int, str] | None = None
        self._last_labelled_map: Cloud | None = None
        self._grid: FloorGrid | None = None

        # What waits for the next refresh.
        self._labelled_map: Cloud | None = None
        self._detections: list[Detection] = []
        self._names: dict[int, str] = {}
        self._has_new_points = False
        self._must_publish = False

    @property
    def voxel_count(self) -> int:
        with self._lock:
            voxel_map = self._fusion.map
            return int(np.count_nonzero(voxel_map.voxels.strength[: voxel_map.count]))

    def integrate(
        self,
        cloud: Cloud,
        time_s: float,
        T_fixed_sensor: Float[np.ndarray, "4 4"] | None = None,
        people: People = (),
    ) -> None:
        """Fuse a cloud into the map.

        Args:
            cloud: In the fixed frame.
            time_s: The cloud's stamp, which may jump back.
            T_fixed_sensor: Only with the sensor's pose can a cloud show that something has gone.
            people: The joints of each person, in the fixed frame. They are cut out of the cloud.
        """
        _check_finite(time_s, T_fixed_sensor)
        if len(cloud) == 0:
            return
        is_labelled = not self.config.ignore_labels and has_instances(cloud)
        with self._lock:
            if T_fixed_sensor is None:
                self._fusion.settle_jump(cloud)
            if is_labelled and T_fixed_sensor is None:
                if not _is_same_cloud(cloud, self._last_labelled_map):
                    self._labelled_map = self._last_labelled_map = cloud
                return
            if is_labelled:
                self._labels = {**(self._labels or {}), **cloud.labels}
            else:
                self._labels = None
                cloud = cloud.without_labels()
            self._fusion.advance(time_s)
            if T_fixed_sensor is None:
                self._fusion.add_map(cloud, people)
            else:
                self._fusion.add_view(cloud, T_fixed_sensor[:3, 3], people)
            self._has_new_points = True

    def integrate_message(
        self, placed: PlacedCloud, conventions: Conventions, label_names: Mapping[int, str]
    ) -> None:
        """As `integrate` with the decoded cloud, but a fine depth image is fused whole."""
        image = placed.image(conventions, label_names)
        if image is None or not self._fusion.can_filter(image):
            cloud = placed.decode(conventions, label_names)
            self.integrate(cloud, placed.time_s, placed.T_fixed_sensor, placed.people)
            return
        _check_finite(placed.time_s, placed.T_fixed_frame)
        with self._lock:
            self._labels = None
            self._fusion.advance(placed.time_s)
            self._fusion.add_image(image, placed.T_fixed_frame[:3, 3], placed.people)
            self._has_new_points = True

    def add_crop(self, crop: Crop) -> None:
        """Take a picture of one object. Later calls of `refresh` name the object by it."""
        if not self._is_misplaced:
            self._namer.add_crop(crop)

    @property
    def is_naming(self) -> bool:
        """Whether another `refresh` would name more objects by their look."""
        return self._namer.has_work

    def refresh(self) -> Scene | None:
        """Segment what has changed. Returns the new revision, or None if none is needed."""
        with self._refreshing:
            self._take_labelled_map()
            with self._lock:
                self._apply_names()
                self._follow_the_frame()
                self._roll_back()
                snapshot = self._snapshot() if self._has_new_points or self._detections else None
                detections = self._detections
                must_publish = self._must_publish
                self._detections = []
                self._has_new_points = self._must_publish = False

            if snapshot is not None and len(snapshot.voxels.keys):
                must_publish |= self._update_objects(snapshot, detections)
            must_publish |= self._name_by_look()

            with self._lock:
                if not self._detections:  # The unused ones wait on, unless newer ones have come.
                    self._detections = detections
                was_misplaced = self.scene is not None and self.scene.is_misplaced
                must_publish |= self._is_misplaced != was_misplaced
                has_content = self.scene is not None or bool(self._objects.identities.tracks)
                return self._publish() if must_publish and has_content else None

    def restore(self, scene: Scene) -> None:
        """Go on from a saved scene, with its ids and names."""
        with self._refreshing:
            self._load(scene)
            self._area_names = scene.area_names
            with self._lock:
                self._grid = scene.grid or self._grid
                self._labelled_map = self._last_labelled_map = None
                revision = max(scene.revision, self._revision)
                self.scene = replace(scene, revision=revision, is_misplaced=False)

    def clear(self) -> None:
        """Forget every object, and the areas' names. The objects' ids are not used again."""
        self.restore(Scene(()))

    def rename(self, object_id: int, name: str) -> None:
        """Give one object a name of its own, or with "" take it away."""
        with self._lock:
            self._names[object_id] = with_name(self.scene, object_id, name).by_id[object_id].name
            self._must_publish = True

    def name_area(self, where: int | ArrayLike, name: str) -> None:
        """Correct the areas of `scene`, as the function `name_area` does."""
        with self._refreshing:
            named = with_area_name(self.scene, where, name)
            self._area_names = named.area_names
            with self._lock:
                self.scene = replace(named, revision=named.revision + 1)
                self._must_publish = True

    def set_detections(self, detections: Sequence[Detection]) -> None:
        """Name objects after a detector's boxes. Their names win, and stay.

        A box with no points in it yet waits for some, until the next call.
        """
        of_things = [detection for detection in detections if detection.is_of_a_thing]
        with self._lock:
            if not self._is_misplaced:
                self._detections = sorted(of_things, key=lambda detection: detection.confidence)

    def set_occupancy(self, grid: FloorGrid) -> None:
        """Give the scene a grid of free space, such as the robot's own navigation map."""
        with self._lock:
            self._must_publish |= not _is_same_grid(grid, self._grid)
            self._grid = grid

    def shift(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        """Move the whole map rigidly."""
        with self._lock:
            self._fusion.frame.shift(T_new_old)

    def note_jump(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        """The localiser has moved the robot by this much, as at a relocalisation or a loop closure.

        The next clouds tell whether the map must move too, and what was fused in the wrong place.
        """
        with self._lock:
            self._fusion.placer.note_jump(T_new_old)

    @property
    def upsets(self) -> int:
        """Rises whenever the localiser jumps or conflicts with the map, or the map moves far."""
        with self._lock:
            return self._earlier_upsets + self._fusion.placer.upsets

    @property
    def _is_misplaced(self) -> bool:
        with self._lock:
            return self._fusion.placer.is_misplaced(self._fusion.now_s)

    @property
    def _revision(self) -> int:
        return 0 if self.scene is None else self.scene.revision

    def _blank_fusion(self) -> Fusion:
        return Fusion(self.config.voxel_m, self.config.max_voxels, self.config.max_range_m)

    def _blank_namer(self) -> BackgroundNamer:
        return BackgroundNamer(self.config.extra_names, self.config.name_by_look)

    def _snapshot(self) -> MapSnapshot:
        fusion = self._fusion
        return MapSnapshot(fusion.map.snapshot(), self._T_objects_map, fusion.now_s, self._labels)

    def _follow_the_frame(self) -> None:
        """Move the objects and the areas' names as the voxels have moved."""
        T_new_old = self._fusion.frame.take_shift()
        if T_new_old is not None:
            self._shift_area_names(T_new_old)
            self._objects.shift(T_new_old)
            self._must_publish = True
        self._T_objects_map = self._fusion.frame.T_fixed_map

    def _roll_back(self) -> None:
        """Put back what wrongly placed views have worn away."""
        fusion = self._fusion
        for rollback in fusion.placer.take_rollbacks():
            island = rollback.island
            # Again, since a refresh that was under way may have given those voxels owners.
            fusion.map.erase_born(island.start_s, rollback.until_s)
            items = []
            if island.before is not None:
                scene = island.before.scene
                T_new_old = self._T_objects_map @ np.linalg.inv(island.before.T_fixed_map)
                fusion.reinstate(scene.to_cloud().transformed(T_new_old))
                items = [moved_object(item, T_new_old) for item in scene.objects]
            self._objects.roll_back(items, island.start_s, rollback.T_new_old, fusion.now_s)
            self._has_new_points = True

    def _update_objects(self, snapshot: MapSnapshot, detections: list[Detection]) -> bool:
        """Update the objects with no lock on the map, and then copy the voxels' edits back."""
        voxels = snapshot.voxels
        old_strength = voxels.strength.copy()
        old_owners = voxels.owners.copy()
        was_settled = voxels.settled.copy()
        has_changed = self._objects.update(snapshot, detections)

        cleared = voxels.strength != old_strength
        reassigned = (voxels.owners != old_owners) | (voxels.settled != was_settled)
        edited = np.flatnonzero(cleared | reassigned)
        edited = edited[np.argsort(voxels.keys[edited])]
        with self._lock:
            # Frames have come in meanwhile, and may have swept voxels away or to other slots.
            slots = self._fusion.map.slots_of(voxels.keys[edited])
            edited = edited[slots >= 0]
            slots = slots[slots >= 0]
            stored = self._fusion.map.voxels
            stored.owners[slots] = voxels.owners[edited]
            stored.settled[slots] = voxels.settled[edited]
            unseen_since = stored.seen_s[slots] <= snapshot.now_s
            stored.strength[slots[cleared[edited] & unseen_since]] = 0
        return has_changed

    def _name_by_look(self) -> bool:
        identities = self._objects.identities
        objects = tuple(track.item for track in identities.tracks.values())
        named = self._namer.name_some(Scene(objects, self._objects.clutter, self._objects.floor_z))
        for item in named:
            identities.take_look(item)
        return bool(named)

    def _publish(self) -> Scene:
        self._apply_names()
        identities = self._objects.identities
        self.scene = Scene(
            objects=tuple(identities.tracks[key].item for key in sorted(identities.tracks)),
            clutter=self._objects.clutter,
            floor_z=self._objects.floor_z,
            grid=self._grid,
            revision=self._revision + 1,
            next_id=identities.next_id,
            area_names=self._area_names,
            is_misplaced=self._is_misplaced,
        )
        self._fusion.placer.describe(PublishedMap(self.scene, self._T_objects_map))
        return self.scene

    def _take_labelled_map(self) -> None:
        """A labelled map replaces the scene. An object with its old id and label keeps its name."""
        with self._lock:
            cloud = self._labelled_map
            self._labelled_map = None
        if cloud is None:
            return
        self._apply_names()
        tracks = self._objects.identities.tracks
        names = {(key, track.item.label): track.item.name for key, track in tracks.items()}
        scene = build_scene(cloud, extra_names=self.config.extra_names, name_by_look=False)
        named = [replace(item, name=names.get((item.id, item.label), "")) for item in scene.objects]
        with self._lock:
            T_new_old = self._fusion.frame.take_shift()
        if T_new_old is not None:  # The new map is in the corrected frame already.
            self._shift_area_names(T_new_old)
        self._load(replace(scene, objects=tuple(named)))

    def _shift_area_names(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        floor_z = self._objects.floor_z
        self._area_names = tuple(entry.moved(T_new_old, floor_z) for entry in self._area_names)

    def _load(self, scene: Scene) -> None:
        fusion = self._blank_fusion()
        cloud = scene.to_cloud()
        if len(cloud):
            fusion.reinstate(cloud)
            fusion.placer.establish(PublishedMap(scene, fusion.frame.T_fixed_map))

        objects = MapObjects(self.config.extra_names)
        objects.clutter = scene.clutter
        objects.floor_z = scene.floor_z
        objects.identities.next_id = max(self._objects.identities.next_id, scene.next_id)
        for item in scene.objects:
            objects.identities.start(item, fusion.now_s, keep_id=True)

        with self._lock:
            self._earlier_upsets = self.upsets
            self._fusion = fusion
            self._objects = objects
            self._namer = self._blank_namer()
            self._must_publish = True

    def _apply_names(self) -> None:
        with self._lock:
            names = self._names
            self._names = {}
        for key, name in names.items():
            track = self._objects.identities.tracks.get(key)
            if track is not None:
                track.item = replace(track.item, name=name)


def _check_finite(time_s: float, T_fixed_sensor: Float[np.ndarray, "4 4"] | None) -> None:
    has_finite_pose = T_fixed_sensor is None or np.isfinite(T_fixed_sensor).all()
    if not (np.isfinite(time_s) and has_finite_pose):
        raise HisError(ErrorCode.BAD_CLOUD, "the cloud's time and the sensor's pose must be finite")


def _is_same_cloud(cloud: Cloud, other: Cloud | None) -> bool:
    return (
        other is not None
        and cloud.labels == other.labels
        and np.array_equal(cloud.points, other.points)
        and np.array_equal(np.asarray(cloud.instances), np.asarray(other.instances))
    )


def _is_same_grid(grid: FloorGrid, other: FloorGrid | None) -> bool:
    return (
        other is not None
        and np.array_equal(grid.cells, other.cells)
        and np.array_equal(grid.origin, other.origin)
        and grid.cell_m == other.cell_m
    )
