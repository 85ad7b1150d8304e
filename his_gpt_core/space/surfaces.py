"""Distances and rays against a scene's own points."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial import KDTree

from his_gpt_core.world.scene import NO_OBJECT, WALL_LABELS, Scene, SceneObject

SIGHT_VOXEL_M = 0.08
NOTHING = -2  # a ray's result where it hits no point at all; clutter is NO_OBJECT


def _voxel_keys(points: Float[np.ndarray, "*points dims"], voxel_m: float) -> Int[np.ndarray, "*points"]:
    index = np.floor(points / voxel_m).astype(np.int64)
    return index @ (1 << (21 * np.arange(points.shape[-1], dtype=np.int64)))


def thinned(points: Float[np.ndarray, "points dims"], voxel_m: float) -> Float[np.ndarray, "kept dims"]:
    """One point from each voxel."""
    return points[np.unique(_voxel_keys(points, voxel_m), return_index=True)[1]].astype(float)


class Shape:
    """One object's search trees, built when first needed."""

    def __init__(self, points: Float[np.ndarray, "points 3"]) -> None:
        self._points = points

    @cached_property
    def surface(self) -> KDTree:
        return KDTree(self._points, balanced_tree=False, compact_nodes=False)

    @cached_property
    def footprint(self) -> KDTree:
        return KDTree(thinned(self._points[:, :2], 0.04))

    @cached_property
    def size_m(self) -> Float[np.ndarray, " 3"]:
        """Length, width and height of the tightest upright box."""
        angles = np.radians(np.arange(0, 180, 2))
        extents = np.ptp(self.footprint.data @ np.array([np.cos(angles), np.sin(angles)]), axis=0).reshape(2, -1)
        width, length = np.sort(extents[:, extents.sum(axis=0).argmin()])
        return np.array([length, width, np.ptp(self._points[:, 2])])

    def nearest_xy(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places 2"]:
        return self.footprint.data[self.footprint.query(places[..., :2])[1]]

    def gap_m(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places"]:
        """The horizontal distance to the nearest edge."""
        return self.footprint.query(places[..., :2])[0]


class Sight:
    """What stands between two places."""

    def __init__(self, scene: Scene) -> None:
        cloud = scene.to_cloud()
        assert cloud.instances is not None
        heights = cloud.points[:, 2] - scene.floor_z
        wall = np.isin(cloud.instances, [item.id for item in scene.objects if item.label in WALL_LABELS])
        # Pictures and windows share voxels with their wall, and should be what a ray reports.
        order = np.argsort(wall, kind="stable")
        order = order[heights[order] > 0.1]
        self._keys, first = np.unique(_voxel_keys(cloud.points[order], SIGHT_VOXEL_M), return_index=True)
        self._ids = cloud.instances[order][first]
        tall_clutter = (cloud.instances == NO_OBJECT) & (heights > 1.2) & (heights < 1.7)
        self._walls = KDTree(thinned(cloud.points[wall & (heights > 0.15) & (heights < 1.3) | tall_clutter, :2], 0.015))

    def along(self, places: Float[np.ndarray, "*places 3"]) -> Int[np.ndarray, "*places"]:
        """The id of the object at each place, NO_OBJECT for clutter, or NOTHING."""
        keys = _voxel_keys(places, SIGHT_VOXEL_M)
        if len(self._keys) == 0:
            return np.full(keys.shape, NOTHING)
        found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == keys, self._ids[found], NOTHING)

    def cast(
        self,
        origin: Float[np.ndarray, " 3"],
        directions: Float[np.ndarray, "rays 3"],
        far_m: float,
        near_m: float = 0.2,
    ) -> tuple[Int[np.ndarray, " rays"], Float[np.ndarray, " rays"]]:
        """What each unit ray hits first, and how far off."""
        ranges = np.arange(near_m, max(far_m, near_m) + SIGHT_VOXEL_M, SIGHT_VOXEL_M / 2)
        hits = self.along(origin + ranges[:, None] * directions[:, None, :])
        first = (hits != NOTHING).argmax(axis=1)
        ids = hits[np.arange(len(directions)), first]
        return ids, np.where(ids == NOTHING, np.inf, ranges[first])

    def wall_between(self, start: Float[np.ndarray, " _"], end: Float[np.ndarray, " _"], spare_m: float = 0.09) -> bool:
        """The last `spare_m` is not checked, since many things hang on a wall."""
        line = end[:2] - start[:2]
        length = float(np.linalg.norm(line))
        steps = np.arange(0, length - spare_m, 0.02)[:, None] / max(length, 1e-6)
        gaps = self._walls.query(start[:2] + steps * line, distance_upper_bound=0.05)[0]
        return bool((gaps < 0.035).any())


_shapes: WeakKeyDictionary[SceneObject, Shape] = WeakKeyDictionary()
_sights: WeakKeyDictionary[Scene, Sight] = WeakKeyDictionary()


def shape_of(item: SceneObject) -> Shape:
    return _shapes.get(item) or _shapes.setdefault(item, Shape(item.points))


def sight_in(scene: Scene) -> Sight:
    return _sights.get(scene) or _sights.setdefault(scene, Sight(scene))


def gap_between(first: SceneObject, second: SceneObject) -> float:
    """The horizontal distance between two objects' nearest edges."""
    return float(shape_of(second).gap_m(shape_of(first).footprint.data).min())
