"""Fusing clouds into the voxel map: the part of the object cache that runs on every frame."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.perception.live_map.body_mask import inside_body
from his_gpt_core.perception.live_map.voxel_map import VoxelMap, pack_colours
from his_gpt_core.world.cloud import Cloud

POINTS_PER_FRAME = 48_000
_FARTHEST_M = 10_000.0  # from where the map began; voxel keys hold no more
_BODY_MARGIN_M = 0.13  # clothes, the tracker's error, and its lag behind the cloud
_UNTRACKED_S = 2.0
_COLUMN_M = 0.3


class Fusion:
    """The map has a frame of its own, near its points: float32 is then enough, and a loop closure moves no voxel."""

    def __init__(self, voxel_m: float, max_voxels: int, max_range_m: float) -> None:
        self.map = VoxelMap(voxel_m, max_voxels)
        self.max_range_m = max_range_m
        self.T_fixed_map = np.eye(4)
        self.now_s = 0.0
        self._last_stamp_s: float | None = None

    def advance(self, stamp_s: float) -> None:
        """Keep a clock that only runs forward, even when a bag loops."""
        passed_s = 0.0 if self._last_stamp_s is None else stamp_s - self._last_stamp_s
        self.now_s += max(passed_s, 1e-3) if passed_s < 60 else 60
        self._last_stamp_s = stamp_s

    def add_view(
        self, cloud: Cloud, eye: Float[np.ndarray, " 3"], people: Sequence[np.ndarray]
    ) -> None:
        """One frame of a sensor at `eye`. People hide what is behind them, so they count when carving."""
        cloud = (
            _taken(cloud, _spread_sample(len(cloud))) if len(cloud) > POINTS_PER_FRAME else cloud
        )
        self._anchor(eye)
        cloud, points = self._in_map(cloud)
        if len(cloud) == 0:
            return
        eye = self._to_map(eye[None])[:, 0]
        rays = points - eye[:, None]
        ranges_m = np.sqrt(np.einsum("dp,dp->p", rays, rays))
        wanted = (
            (ranges_m < self.max_range_m) & (ranges_m > 0.05) & ~self._on_people(points, people)
        )
        self._add(cloud, points, ranges_m, np.flatnonzero(wanted))
        self.map.carve(eye, rays, self.max_range_m, self.now_s)

    def add_map(self, cloud: Cloud, people: Sequence[np.ndarray]) -> None:
        """A cloud with no viewpoint. If it covers most of what is known, it is a newer map and replaces that part."""
        self._anchor(np.median(cloud.points[:: 1 + len(cloud) // 100], axis=0))
        cloud, points = self._in_map(cloud)
        voxels = self.map.voxels
        old = np.flatnonzero(voxels.strength[: self.map.count] > 0)
        covered = old[np.isin(_columns(voxels.points[:, old]), _columns(points))]
        if len(covered) > 0.7 * len(old):
            voxels.strength[covered[~self._on_people(voxels.points[:, covered], people)]] = 0
        self._add(
            cloud,
            points,
            np.ones(len(cloud), np.float32),
            np.flatnonzero(~self._on_people(points, people)),
        )

    def _add(
        self, cloud: Cloud, points: np.ndarray, ranges_m: np.ndarray, wanted: np.ndarray
    ) -> None:
        colours = pack_colours(cloud.colours, len(cloud))[wanted]
        slots, chosen = self.map.add(
            points.take(wanted, axis=1), colours, ranges_m[wanted], self.now_s
        )
        if cloud.instances is not None:
            voxels, owners = self.map.voxels, cloud.instances[wanted[chosen]]
            voxels.settled[slots[voxels.owners[slots] != owners]] = False
            voxels.owners[slots] = owners

    def _on_people(
        self, points: Float[np.ndarray, "3 points"], people: Sequence[np.ndarray]
    ) -> np.ndarray:
        """Also takes back what was fused of each body in the moments before the tracker found it."""
        on_people = np.zeros(points.shape[1], bool)
        voxels = self.map.voxels
        for joints in people:
            local = self._to_map(np.asarray(joints, float)).T
            seen = local[np.isfinite(local).all(axis=1)]
            if len(seen):
                on_people |= inside_body(points, local, _BODY_MARGIN_M)
                near = self.map.within(seen.min(axis=0) - 0.3, seen.max(axis=0) + 0.3)
                young = near[
                    (voxels.born_s[near] > self.now_s - _UNTRACKED_S) & (voxels.born_s[near] > 0)
                ]
                voxels.strength[
                    young[inside_body(voxels.points.take(young, axis=1), local, 0.03)]
                ] = 0
        return on_people

    def _anchor(self, place: np.ndarray) -> None:
        if self.map.count == 0 and np.isfinite(place).all():
            self.T_fixed_map = np.eye(4)
            self.T_fixed_map[:2, 3] = np.round(place[:2] / self.map.voxel_m) * self.map.voxel_m

    def _in_map(self, cloud: Cloud) -> tuple[Cloud, Float[np.ndarray, "3 points"]]:
        with np.errstate(invalid="ignore", over="ignore"):
            points = self._to_map(cloud.points)
        usable = (np.abs(points) < _FARTHEST_M).all(axis=0)
        return (cloud, points) if usable.all() else (cloud.select(usable), points[:, usable])

    def _to_map(self, points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "3 points"]:
        T_map_fixed = np.linalg.inv(self.T_fixed_map)
        return (T_map_fixed[:3, :3] @ points.T + T_map_fixed[:3, 3:]).astype(np.float32)


def _taken(cloud: Cloud, index: Int[np.ndarray, " kept"]) -> Cloud:
    """As `Cloud.select`, but `take` copies rows several times faster than indexing does."""
    colours, instances = (
        None if part is None else part.take(index, axis=0)
        for part in (cloud.colours, cloud.instances)
    )
    return Cloud(cloud.points.take(index, axis=0), colours, instances)


def _spread_sample(count: int) -> Int[np.ndarray, " kept"]:
    """One point from each stretch of the cloud. A fixed stride would line up with an image's columns."""
    return (_offsets() * count).astype(np.int64)


@lru_cache(maxsize=1)
def _offsets() -> Float[np.ndarray, " kept"]:
    return (
        np.arange(POINTS_PER_FRAME) + np.random.default_rng(0).random(POINTS_PER_FRAME)
    ) / POINTS_PER_FRAME


def _columns(points: Float[np.ndarray, "3 points"]) -> Int[np.ndarray, " points"]:
    x, y = np.floor(points[:2] / _COLUMN_M).astype(np.int64)
    return (x << 24) + y
