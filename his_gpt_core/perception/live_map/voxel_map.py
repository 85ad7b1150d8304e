"""A bounded set of voxels that grows where surfaces are seen, and shrinks where rays pass through."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.world.scene import NO_OBJECT

_KEY_BITS = 21
FULL_STRENGTH = 3  # a voxel survives one frame fewer than this of being seen through
_MOST_RECENT_KEYS = 30_000
_MOST_TESTED = 50_000
_BINS_PER_RADIAN = 72
_AZIMUTH_BINS = int(2 * np.pi * _BINS_PER_RADIAN) + 2


@dataclass(eq=False)
class Voxels:
    """Columns with one entry a voxel. One whose `strength` is 0 is gone, and waits to be swept away."""

    keys: Int[np.ndarray, " voxels"]
    points: Float[np.ndarray, "3 voxels"]
    colours: Int[np.ndarray, " voxels"]  # packed, or -1
    strength: Int[np.ndarray, " voxels"]
    range_m: Float[np.ndarray, " voxels"]  # the nearest that it was seen from
    born_s: Float[np.ndarray, " voxels"]
    seen_s: Float[np.ndarray, " voxels"]
    owners: Int[np.ndarray, " voxels"]
    settled: Bool[
        np.ndarray, " voxels"
    ]  # whether it was there when its surroundings were last segmented

    @classmethod
    def blank(cls, count: int) -> Voxels:
        types = (np.int32, np.int8, np.float32, np.float64, np.float64, np.int32, bool)
        columns = (np.zeros(count, dtype) for dtype in types)
        return cls(np.zeros(count, np.int64), np.zeros((3, count), np.float32), *columns)

    def take(self, index: Int[np.ndarray, " kept"]) -> Voxels:
        return Voxels(*(getattr(self, field.name).take(index, axis=-1) for field in fields(self)))


class VoxelMap:
    """Points are float32 with one row an axis, which keeps every pass over them contiguous."""

    # Sorted keys, and the slot of each.
    _index: tuple[np.ndarray, np.ndarray]
    _recent: tuple[np.ndarray, np.ndarray]

    def __init__(self, voxel_m: float, capacity: int) -> None:
        self.voxel_m, self.capacity = voxel_m, capacity
        self.voxels = Voxels.blank(capacity)
        self.count = 0
        self._carvings = 0
        self._reindex()

    def snapshot(self) -> Voxels:
        return self.voxels.take(np.arange(self.count))

    def slots_of(self, keys: Int[np.ndarray, " keys"]) -> Int[np.ndarray, " keys"]:
        """Where each key is stored, or -1."""
        slots = np.full(len(keys), -1)
        for known, stored in (self._index, self._recent):
            if len(known):
                at = np.searchsorted(known, keys).clip(max=len(known) - 1)
                slots = np.where(known[at] == keys, stored[at], slots)
        return slots

    def add(
        self,
        points: Float[np.ndarray, "3 points"],
        colours: np.ndarray,
        ranges_m: np.ndarray,
        now_s: float,
    ) -> tuple[Int[np.ndarray, " voxels"], Int[np.ndarray, " voxels"]]:
        """Returns the slot of each voxel that was hit, and one of the points that fell in it."""
        x, y, z = np.floor(points * np.float32(1 / self.voxel_m)).astype(np.int64)
        keys = (x << 2 * _KEY_BITS) + (y << _KEY_BITS) + z
        order = np.argsort(keys)
        keys = keys[order]
        first = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
        first = first[:: 1 + (len(first) - 1) // (self.capacity * 3 // 4) if len(first) else 1]
        keys, chosen = keys[first], order[first]
        slots = self.slots_of(keys)
        if self.count + np.count_nonzero(slots < 0) > self.capacity:
            self._sweep(room_for=len(keys))
            slots = self.slots_of(keys)
        self._append(keys, slots)
        voxels, ranges_m = self.voxels, ranges_m[chosen]
        strength = voxels.strength[slots]
        is_new = strength == 0
        born = slots[is_new]
        voxels.born_s[born], voxels.range_m[born] = now_s, np.inf
        nearest_m = voxels.range_m[slots]
        # A closer look moves a voxel's point more than a distant one does.
        pull = np.where(is_new, 1, np.where(ranges_m < 1.2 * nearest_m, 0.3, 0.03)).astype(
            np.float32
        )
        for stored, seen in zip(voxels.points, points, strict=True):
            old = stored[slots]
            stored[slots] = old + pull * (seen[chosen] - old)
        voxels.colours[slots] = colours[chosen]
        voxels.strength[slots] = np.minimum(strength + 1, FULL_STRENGTH)
        voxels.range_m[slots] = np.minimum(nearest_m, ranges_m)
        voxels.seen_s[slots] = now_s
        return slots, chosen

    def within(self, low: np.ndarray, high: np.ndarray) -> Int[np.ndarray, " slots"]:
        """The living voxels over a rectangle of floor."""
        x, y, _ = self.voxels.points[:, : self.count]
        (left, near), (right, far) = low[:2].tolist(), high[:2].tolist()
        alive = self.voxels.strength[: self.count] > 0
        return np.flatnonzero(alive & (x >= left) & (x <= right) & (y >= near) & (y <= far))

    def carve(
        self,
        eye: Float[np.ndarray, " 3"],
        rays: Float[np.ndarray, "3 points"],
        reach_m: float,
        now_s: float,
    ) -> None:
        """Weaken the voxels that this frame's rays passed through. Those behind something, or out of view, are kept."""
        bins, ranges_m = _directions(rays)
        nearest_m = np.full(_AZIMUTH_BINS * (2 * _BINS_PER_RADIAN + 2), np.inf, np.float32)
        np.minimum.at(nearest_m, bins, ranges_m)
        nearest_m[np.isinf(nearest_m)] = 0
        slots = self.within(
            eye + rays.min(axis=1).clip(-reach_m, 0), eye + rays.max(axis=1).clip(0, reach_m)
        )
        slots = slots[self.voxels.seen_s[slots] < now_s]
        stride = 1 + len(slots) // _MOST_TESTED
        self._carvings += 1
        slots = slots[self._carvings % stride :: stride]
        bins, ranges_m = _directions(self.voxels.points.take(slots, axis=1) - eye[:, None])
        margin_m = 0.06 + 0.006 * ranges_m**2  # depth error grows with the square of range
        passed = slots[(nearest_m[bins] > ranges_m + margin_m) & (ranges_m < reach_m)]
        self.voxels.strength[passed] = (self.voxels.strength[passed] - min(stride, 2)).clip(min=0)

    def _append(self, keys: np.ndarray, slots: np.ndarray) -> None:
        """Give a slot, in place, to each of the sorted keys that has none."""
        is_new = slots < 0
        keys, end = keys[is_new], self.count + int(is_new.sum())
        slots[is_new] = fresh = np.arange(self.count, end)
        voxels, span = self.voxels, slice(self.count, end)
        voxels.keys[span], voxels.strength[span], voxels.owners[span], voxels.settled[span] = (
            keys,
            0,
            NO_OBJECT,
            False,
        )
        self.count = end
        # Inserting into a long sorted array is slow, so new keys gather in a short one first.
        self._recent = _merged(self._recent, (keys, fresh))
        if len(self._recent[0]) > _MOST_RECENT_KEYS:
            self._index, self._recent = _merged(self._index, self._recent), (keys[:0], fresh[:0])

    def _sweep(self, room_for: int) -> None:
        """Drop the voxels that are gone, and then, if need be, those not seen for longest."""
        alive = np.flatnonzero(self.voxels.strength[: self.count] > 0)
        most = min(self.capacity * 9 // 10, self.capacity - room_for)
        kept = self.voxels.take(
            np.sort(alive[np.argsort(-self.voxels.seen_s[alive], kind="stable")[:most]])
        )
        self.count = len(kept.keys)
        for field in fields(Voxels):
            getattr(self.voxels, field.name)[..., : self.count] = getattr(kept, field.name)
        self._reindex()

    def _reindex(self) -> None:
        slots = np.argsort(self.voxels.keys[: self.count])
        self._index = (self.voxels.keys[slots], slots)
        self._recent = (self.voxels.keys[:0], slots[:0])


def _merged(
    old: tuple[np.ndarray, np.ndarray], new: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    at = np.searchsorted(old[0], new[0])
    return np.insert(old[0], at, new[0]), np.insert(old[1], at, new[1])


def _directions(
    rays: Float[np.ndarray, "3 rays"],
) -> tuple[Int[np.ndarray, " rays"], Float[np.ndarray, " rays"]]:
    """Each ray's bin on a sphere around the sensor, which fits any camera or lidar, and its length."""
    x, y, z = rays
    ranges_m = np.sqrt(x * x + y * y + z * z) + np.float32(1e-6)
    azimuth = ((np.arctan2(y, x) + np.float32(np.pi)) * _BINS_PER_RADIAN).astype(np.int32)
    return ((z / ranges_m + 1) * _BINS_PER_RADIAN).astype(
        np.int32
    ) * _AZIMUTH_BINS + azimuth, ranges_m


def pack_colours(colours: np.ndarray | None, count: int) -> Int[np.ndarray, " points"]:
    if colours is None:
        return np.full(count, -1, np.int32)
    red, green, blue = colours.T.astype(np.int32)
    return red << 16 | green << 8 | blue


def unpack_colours(packed: Int[np.ndarray, " points"]) -> np.ndarray | None:
    if not (packed >= 0).any():
        return None
    return (np.where(packed < 0, 0x808080, packed)[:, None] >> np.array([16, 8, 0])).astype(
        np.uint8
    )
