"""Distances and rays against a scene's own points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from his_gpt_core.world.scene import NO_OBJECT, WALL_LABELS, Scene, SceneObject

SIGHT_VOXEL_M = 0.08
_WALL_CELL_M, _WALL_CELLS = 0.05, 1024
NOTHING = -2  # a ray's result where it hits no point at all; clutter is NO_OBJECT


def _voxel_keys(
    points: Float[np.ndarray, "*points dims"], voxel_m: float
) -> Int[np.ndarray, "*points"]:
    index = np.floor(points / voxel_m).astype(np.int64)
    return index @ (1 << (21 * np.arange(points.shape[-1], dtype=np.int64)))


def thinned(
    points: Float[np.ndarray, "points dims"], voxel_m: float
) -> Float[np.ndarray, "kept dims"]:
    """One point from each voxel."""
    return points[np.unique(_voxel_keys(points, voxel_m), return_index=True)[1]].astype(float)


class ObjectShape:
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
        extents = np.ptp(
            self.footprint.data @ np.array([np.cos(angles), np.sin(angles)]), axis=0
        ).reshape(2, -1)
        width, length = np.sort(extents[:, extents.sum(axis=0).argmin()])
        return np.array([length, width, np.ptp(self._points[:, 2])])

    def outline(self, most: int) -> Float[np.ndarray, "points 2"]:
        """The footprint, thinned to at most so many points."""
        return self.footprint.data[:: 1 + self.footprint.n // most]

    def nearest_xy(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places 2"]:
        return self.footprint.data[self.footprint.query(places[..., :2])[1]]

    def gap_m(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places"]:
        """The horizontal distance to the nearest edge."""
        return self.footprint.query(places[..., :2])[0]


class Footprints:
    """Several objects' footprints in one array, to be measured all at once. Each has at most `most` points."""

    def __init__(self, items: Sequence[SceneObject], most: int = 2**62) -> None:
        parts = [shape_of(item).outline(most) for item in items]
        self.points = np.concatenate([np.empty((0, 2)), *parts])
        self.counts = np.array([len(part) for part in parts], int)
        self._starts = self.counts.cumsum() - self.counts

    def least(self, values: Float[np.ndarray, " points"]) -> Float[np.ndarray, " objects"]:
        return np.minimum.reduceat(values, self._starts)

    def mean(self, values: Float[np.ndarray, "points dims"]) -> Float[np.ndarray, "objects dims"]:
        return np.add.reduceat(values, self._starts) / self.counts[:, None]

    def nearest(
        self, place: np.ndarray
    ) -> tuple[Float[np.ndarray, " objects"], Float[np.ndarray, "objects 2"]]:
        """How far each object's nearest edge is, and where."""
        squares = (self.points[:, 0] - place[0]) ** 2 + (self.points[:, 1] - place[1]) ** 2
        least = self.least(squares)
        found = np.flatnonzero(squares == least.repeat(self.counts))
        return np.sqrt(least), self.points[found[np.searchsorted(found, self._starts)]]


def _wall_cells(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """The grid wraps around, so it has one size for every scene."""
    return tuple(
        np.floor(axis / _WALL_CELL_M).astype(np.int64) & (_WALL_CELLS - 1) for axis in (x, y)
    )


class Sight:
    """What stands between two places."""

    def __init__(self, scene: Scene) -> None:
        cloud = scene.to_cloud()
        assert cloud.instances is not None
        heights = cloud.points[:, 2] - scene.floor_z
        wall = np.isin(
            cloud.instances, [item.id for item in scene.objects if item.label in WALL_LABELS]
        )
        # Pictures and windows share voxels with their wall, and should be what a ray reports.
        order = np.argsort(wall, kind="stable")
        order = order[heights[order] > 0.1]
        self._keys, first = np.unique(
            _voxel_keys(cloud.points[order], SIGHT_VOXEL_M), return_index=True
        )
        self._ids = cloud.instances[order][first]
        tall_clutter = (cloud.instances == NO_OBJECT) & (heights > 1.2) & (heights < 1.7)
        self._walls = KDTree(
            thinned(
                cloud.points[wall & (heights > 0.15) & (heights < 1.3) | tall_clutter, :2], 0.015
            )
        )
        self._near_wall = np.zeros(
            (_WALL_CELLS, _WALL_CELLS), bool
        )  # spares most searches of the tree
        for shift in _WALL_CELL_M * (np.argwhere(np.ones((3, 3))) - 1):
            self._near_wall[_wall_cells(*(self._walls.data + shift).T)] = True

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
        ids, hit_m = np.full(len(directions), NOTHING), np.full(len(directions), np.inf)
        for stretch in np.array_split(ranges, 1 + len(ranges) // 32):
            rays = np.flatnonzero(ids == NOTHING)
            hits = self.along(origin + stretch[:, None] * directions[rays, None, :])
            first = (hits != NOTHING).argmax(axis=1)
            ids[rays], hit_m[rays] = hits[np.arange(len(rays)), first], stretch[first]
        return ids, np.where(ids == NOTHING, np.inf, hit_m)

    def walls_between(
        self,
        start: Float[np.ndarray, " _"],
        ends: Float[np.ndarray, "lines _"],
        spare_m: float = 0.09,
    ) -> Bool[np.ndarray, " lines"]:
        """The last `spare_m` is not checked, since many things hang on a wall."""
        lines = ends[:, :2] - start[:2]
        lengths = np.linalg.norm(lines, axis=1)
        directions, blocked = lines.T / lengths.clip(1e-6), np.zeros(len(ends), bool)
        for from_m in np.arange(
            0, lengths.max(initial=0) - spare_m, 2.0
        ):  # most long lines are blocked early
            steps, rows = (
                from_m + np.arange(100) * 0.02,
                np.flatnonzero(~blocked & (lengths - spare_m > from_m)),
            )
            x, y = start[:2, None, None] + directions[:, rows, None] * steps
            near = self._near_wall[_wall_cells(x, y)] & (steps < lengths[rows, None] - spare_m)
            gaps = self._walls.query(
                np.column_stack([x[near], y[near]]), distance_upper_bound=0.035
            )[0]
            blocked[rows[np.nonzero(near)[0][np.isfinite(gaps)]]] = True
        return blocked

    def wall_between(self, start: Float[np.ndarray, " _"], end: Float[np.ndarray, " _"]) -> bool:
        return bool(self.walls_between(start, end[None])[0])


_shapes: WeakKeyDictionary[SceneObject, ObjectShape] = WeakKeyDictionary()
_sights: WeakKeyDictionary[Scene, Sight] = WeakKeyDictionary()


def shape_of(item: SceneObject) -> ObjectShape:
    return _shapes.get(item) or _shapes.setdefault(item, ObjectShape(item.points))


def sight_in(scene: Scene) -> Sight:
    return _sights.get(scene) or _sights.setdefault(scene, Sight(scene))


def gap_between(first: SceneObject, second: SceneObject) -> float:
    """The horizontal distance between two objects' nearest edges."""
    return float(shape_of(second).gap_m(shape_of(first).footprint.data).min())
