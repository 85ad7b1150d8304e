"""The live map of named objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from his_gpt_core.perception.scene_builder import build_scene
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FloorGrid
from his_gpt_core.world.scene import Scene


@dataclass(frozen=True)
class ObjectCacheConfig:
    voxel_m: float = 0.03
    max_voxels: int = 1_500_000
    max_range_m: float = 6.0
    ignore_labels: bool = False
    extra_names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Detection:
    label: str
    T_fixed_box: np.ndarray
    size: np.ndarray
    confidence: float = 1.0


class ObjectCache:
    """Holds the objects of the latest cloud."""

    def __init__(self, config: ObjectCacheConfig | None = None) -> None:
        self.config = config or ObjectCacheConfig()
        self.scene: Scene | None = None
        self.voxel_count = 0
        self._cloud: Cloud | None = None
        self._next: Scene | None = None
        self._grid: FloorGrid | None = None
        self._detections: Sequence[Detection] = ()

    def integrate(
        self, cloud: Cloud, time_s: float, T_fixed_sensor: np.ndarray | None = None, people: Sequence[np.ndarray] = ()
    ) -> None:
        if len(cloud):
            self._cloud, self.voxel_count = cloud, len(cloud)

    def refresh(self) -> Scene | None:
        cloud, self._cloud = self._cloud, None
        scene, self._next = self._next if cloud is None else build_scene(cloud, self.config.ignore_labels), None
        if scene is None:
            return None
        self.scene = replace(scene, grid=self._grid, revision=(self.scene or scene).revision + 1)
        return self.scene

    def restore(self, scene: Scene) -> None:
        self.scene = self._next = scene

    def clear(self) -> None:
        self._next = Scene(())

    def rename(self, object_id: int, name: str) -> None:
        scene = self._next or self.scene
        if scene is None or object_id not in scene.by_id:
            raise HisError(ErrorCode.BAD_REQUEST, f"there is no object {object_id}")
        objects = tuple(replace(item, name=name) if item.id == object_id else item for item in scene.objects)
        self._next = replace(scene, objects=objects)

    def set_detections(self, detections: Sequence[Detection]) -> None:
        self._detections = detections

    def set_occupancy(self, grid: FloorGrid) -> None:
        self._grid, self._next = grid, self._next or self.scene

    def shift(self, T_new_old: np.ndarray) -> None:
        if self.scene is not None:
            self._next = Scene.from_labelled(self.scene.to_cloud().transformed(T_new_old))
