"""The live map of named objects."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.perception.live_map.detections import Detection
from his_gpt_core.perception.live_map.fusion import Fusion
from his_gpt_core.perception.live_map.map_objects import MapObjects
from his_gpt_core.perception.live_map.voxel_map import FULL_STRENGTH, Voxels
from his_gpt_core.perception.scene_builder import build_scene, has_instances
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FloorGrid
from his_gpt_core.world.scene import Scene

__all__ = ["Detection", "ObjectCache", "ObjectCacheConfig"]

LONGEST_NAME = 100


@dataclass(frozen=True)
class ObjectCacheConfig:
    voxel_m: float = 0.03
    max_voxels: int = 1_500_000
    """At this many, what has not been seen for longest is forgotten."""
    max_range_m: float = 6.0
    ignore_labels: bool = False
    extra_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        limits = {
            "voxel_m": (0.01, 0.06),
            "max_voxels": (1000, 50_000_000),
            "max_range_m": (0.5, 100),
        }
        for name, (least, most) in limits.items():
            if not least <= getattr(self, name) <= most:
                raise HisError(
                    ErrorCode.BAD_REQUEST,
                    f"{name} must be from {least} to {most}, not {getattr(self, name)}",
                )


class ObjectCache:
    """Clouds go in through `integrate`, which is quick. `refresh` is slow, and may run on another thread meanwhile."""

    def __init__(self, config: ObjectCacheConfig | None = None) -> None:
        self.config = config or ObjectCacheConfig()
        self.scene: Scene | None = None
        # `_refreshing` guards the objects, and is taken first. `_lock` guards the rest, and is never held for long.
        self._refreshing, self._lock = threading.RLock(), threading.RLock()
        self._objects = MapObjects(self.config.extra_names)
        self._fusion = self._blank_fusion()
        self._labels: dict[int, str] | None = None
        self._labelled_map: Cloud | None = None
        self._last_labelled_map: Cloud | None = None
        self._detections: list[Detection] = []
        self._names: dict[int, str] = {}
        self._grid: FloorGrid | None = None
        self._T_fixed_published: np.ndarray | None = None
        self._has_new_points = self._must_publish = False

    @property
    def voxel_count(self) -> int:
        with self._lock:
            return int(np.count_nonzero(self._fusion.map.voxels.strength[: self._fusion.map.count]))

    def integrate(
        self,
        cloud: Cloud,
        time_s: float,
        T_fixed_sensor: Float[np.ndarray, "4 4"] | None = None,
        people: Sequence[Float[np.ndarray, "22 3"]] = (),
    ) -> None:
        """Fuse a cloud that is in the fixed frame. Only with the sensor's pose can it show that something has gone."""
        if not np.isfinite(time_s) or (
            T_fixed_sensor is not None and not np.isfinite(T_fixed_sensor).all()
        ):
            raise HisError(
                ErrorCode.BAD_CLOUD, "the cloud's time and the sensor's pose must be finite"
            )
        if len(cloud) == 0:
            return
        is_labelled = not self.config.ignore_labels and has_instances(cloud)
        with self._lock:
            if is_labelled and T_fixed_sensor is None:
                if not _is_same(cloud, self._last_labelled_map):
                    self._labelled_map = self._last_labelled_map = cloud
                return
            self._labels = {**(self._labels or {}), **cloud.labels} if is_labelled else None
            cloud = cloud if is_labelled else cloud.without_labels()
            self._fusion.advance(time_s)
            if T_fixed_sensor is None:
                self._fusion.add_map(cloud, people)
            else:
                self._fusion.add_view(cloud, T_fixed_sensor[:3, 3], people)
            self._has_new_points = True

    def refresh(self) -> Scene | None:
        """Segment what has changed. Returns the new revision, or None if there is no need for one."""
        with self._refreshing:
            with self._lock:
                labelled_map, self._labelled_map = self._labelled_map, None
            if labelled_map is not None:
                self._take_labelled(labelled_map)
            with self._lock:
                fusion, labels, detections, self._detections = (
                    self._fusion,
                    self._labels,
                    self._detections,
                    [],
                )
                voxels = fusion.map.snapshot() if self._has_new_points or detections else None
                T_fixed_map, now_s, T_fixed_published = (
                    fusion.T_fixed_map,
                    fusion.now_s,
                    self._T_fixed_published,
                )
                must_publish, self._T_fixed_published = self._must_publish, None
                self._has_new_points = self._must_publish = False
            if T_fixed_published is not None:
                self._objects.shift(T_fixed_published)
            self._apply_names()
            if voxels is not None and len(voxels.keys):
                must_publish |= self._update(voxels, T_fixed_map, now_s, labels, detections)
            with self._lock:
                self._detections = self._detections or detections
                if not must_publish or (self.scene is None and not self._objects.identities.tracks):
                    return None
                self._apply_names()
                objects = tuple(
                    track.item for _, track in sorted(self._objects.identities.tracks.items())
                )
                revision = 1 if self.scene is None else self.scene.revision + 1
                next_id = self._objects.identities.next_id
                self.scene = Scene(
                    objects,
                    self._objects.clutter,
                    self._objects.floor_z,
                    self._grid,
                    revision,
                    next_id,
                )
                return self.scene

    def restore(self, scene: Scene) -> None:
        """Go on from a saved scene, with its ids and names."""
        with self._refreshing:
            self._load(scene)
            with self._lock:
                self._grid = scene.grid or self._grid
                self._labelled_map = self._last_labelled_map = None
                self.scene = replace(
                    scene, revision=max(scene.revision, self.scene.revision if self.scene else 0)
                )

    def clear(self) -> None:
        """Forget every object. Their ids are not used again."""
        self.restore(Scene(()))

    def rename(self, object_id: int, name: str) -> None:
        """Give one object a name of its own, or with "" take it away."""
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"a name has at most {LONGEST_NAME} characters, not {len(name)}",
            )
        with self._lock:
            known = sorted(self.scene.by_id) if self.scene else []
            if object_id not in known:
                raise HisError(
                    ErrorCode.BAD_REQUEST, f"there is no object {object_id}; the ids are {known}"
                )
            self._names[object_id], self._must_publish = name, True

    def set_detections(self, detections: Sequence[Detection]) -> None:
        """Their names win, and stay. A box with no points in it yet waits for some, until the next call."""
        with self._lock:
            self._detections = sorted(
                (each for each in detections if each.is_of_a_thing),
                key=lambda each: each.confidence,
            )

    def set_occupancy(self, grid: FloorGrid) -> None:
        with self._lock:
            old, self._grid = self._grid, grid
            self._must_publish |= old is None or not all(
                np.array_equal(getattr(old, field), getattr(grid, field))
                for field in ("cells", "origin", "cell_m")
            )

    def shift(self, T_new_old: Float[np.ndarray, "4 4"]) -> None:
        """Move the whole map with the robot when its pose jumps at a loop closure, so that nothing is doubled."""
        with self._lock:
            self._fusion.T_fixed_map = T_new_old @ self._fusion.T_fixed_map
            earlier = self._T_fixed_published
            self._T_fixed_published = T_new_old if earlier is None else T_new_old @ earlier
            self._must_publish = True

    def _blank_fusion(self) -> Fusion:
        return Fusion(self.config.voxel_m, self.config.max_voxels, self.config.max_range_m)

    def _update(
        self,
        voxels: Voxels,
        T_fixed_map: np.ndarray,
        now_s: float,
        labels: dict[int, str] | None,
        detections: list[Detection],
    ) -> bool:
        before = voxels.take(np.arange(len(voxels.keys)))
        has_changed = self._objects.update(voxels, T_fixed_map, now_s, labels, detections)
        cleared = voxels.strength != before.strength
        edited = np.flatnonzero(
            cleared | (voxels.owners != before.owners) | (voxels.settled != before.settled)
        )
        edited = edited[np.argsort(voxels.keys[edited])]
        with self._lock:  # frames have come in meanwhile, and may have swept voxels to other slots
            stored, slots = self._fusion.map.voxels, self._fusion.map.slots_of(voxels.keys[edited])
            edited, slots = edited[slots >= 0], slots[slots >= 0]
            stored.owners[slots], stored.settled[slots] = (
                voxels.owners[edited],
                voxels.settled[edited],
            )
            stored.strength[slots[cleared[edited] & (stored.seen_s[slots] <= now_s)]] = 0
        return has_changed

    def _take_labelled(self, cloud: Cloud) -> None:
        """A labelled map replaces the scene. An object that keeps its id and label keeps its user's name too."""
        self._apply_names()
        names = {
            (key, track.item.label): track.item.name
            for key, track in self._objects.identities.tracks.items()
        }
        scene = build_scene(cloud, extra_names=self.config.extra_names)
        named = tuple(
            replace(item, name=names.get((item.id, item.label), "")) for item in scene.objects
        )
        self._load(replace(scene, objects=named))

    def _load(self, scene: Scene) -> None:
        fusion, objects = self._blank_fusion(), MapObjects(self.config.extra_names)
        if len(cloud := scene.to_cloud()):
            fusion.add_map(cloud, ())
        fusion.map.voxels.settled[: fusion.map.count] = True
        fusion.map.voxels.strength[: fusion.map.count] = FULL_STRENGTH
        objects.clutter, objects.floor_z = scene.clutter, scene.floor_z
        objects.identities.next_id = max(self._objects.identities.next_id, scene.next_id)
        for item in scene.objects:
            objects.identities.start(item, fusion.now_s, keep_id=True)
        with self._lock:
            self._fusion, self._objects, self._T_fixed_published, self._must_publish = (
                fusion,
                objects,
                None,
                True,
            )

    def _apply_names(self) -> None:
        with self._lock:
            names, self._names = self._names, {}
        for key, name in names.items():
            if track := self._objects.identities.tracks.get(key):
                track.item = replace(track.item, name=name)


def _is_same(cloud: Cloud, other: Cloud | None) -> bool:
    return (
        other is not None
        and cloud.labels == other.labels
        and np.array_equal(cloud.points, other.points)
        and np.array_equal(np.asarray(cloud.instances), np.asarray(other.instances))
    )
