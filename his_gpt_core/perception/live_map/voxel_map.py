"""A bounded set of voxels: it grows where surfaces are seen, and shrinks where rays pass."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from his_gpt_core.perception.live_map.range_image import RangeImage
from his_gpt_core.world.scene import NO_OBJECT

FULL_STRENGTH = 3  # A voxel is gone after at most this many tests that see through it.

_KEY_BITS = 21  # For each axis.
_NO_SLOT = -1
_NO_COLOUR = -1
_PACKED_GREY = 0x808080
# Inserting into a long sorted array is slow, so this many new keys gather in a short one first.
_MOST_RECENT_KEYS = 30_000

# Shares of the map's capacity.
_MOST_ADDED_PERCENT = 75  # By one cloud; a larger one is thinned.
_MOST_KEPT_PERCENT = 90  # By a sweep.

# A voxel's point is a moving average, in which a close look weighs more than a distant one.
_CLOSE_RANGE_RATIO = 1.2  # Of the nearest range that the voxel has been seen from.
_CLOSE_WEIGHT = 0.3
_DISTANT_WEIGHT = 0.03

# Depth error puts a point up to this many voxels along its ray from the surface that it is of.
_STEPS_ALONG_RAY = (1, -1, 2, -2)
_FINER_RANGE_RATIO = 0.7  # From this much nearer, a point may add detail beside that surface.

_MOST_TESTED_VOXELS = 50_000  # When carving more than this, frames take turns at them.
_MOST_STRENGTH_LOST = 2  # In one frame, by a voxel that is not tested in every frame.


@dataclass(eq=False)
class Voxels:
    """Columns with one entry for each voxel. An entry's index is the voxel's slot.

    Attributes:
        keys: The voxel's cell, packed into one integer.
        points: The running mean of the points that fell in it, in the map's frame.
        colours: As `pack_colours` gives them.
        strength: Rises when the voxel is seen, and falls when it is seen through. At 0 the voxel
            is gone, and waits to be swept away.
        range_m: The nearest that it was seen from.
        born_s: When it was first seen, on the map's clock.
        seen_s: When it was last seen.
        owners: The id of its object, or NO_OBJECT.
        settled: Whether it was there when its surroundings were last segmented.
    """

    keys: Int[np.ndarray, " voxels"]
    points: Float[np.ndarray, "3 voxels"]
    colours: Int[np.ndarray, " voxels"]
    strength: Int[np.ndarray, " voxels"]
    range_m: Float[np.ndarray, " voxels"]
    born_s: Float[np.ndarray, " voxels"]
    seen_s: Float[np.ndarray, " voxels"]
    owners: Int[np.ndarray, " voxels"]
    settled: Bool[np.ndarray, " voxels"]

    @classmethod
    def blank(cls, count: int) -> Voxels:
        return cls(
            keys=np.zeros(count, np.int64),
            points=np.zeros((3, count), np.float32),
            colours=np.zeros(count, np.int32),
            strength=np.zeros(count, np.int8),
            range_m=np.zeros(count, np.float32),
            born_s=np.zeros(count, np.float64),
            seen_s=np.zeros(count, np.float64),
            owners=np.zeros(count, np.int32),
            settled=np.zeros(count, bool),
        )

    def take(self, slots: Int[np.ndarray, " kept"]) -> Voxels:
        """A copy of some voxels."""
        return Voxels(*(getattr(self, field.name).take(slots, axis=-1) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class _KeyIndex:
    """Sorted keys, and the slot of each."""

    keys: Int[np.ndarray, " keys"]
    slots: Int[np.ndarray, " keys"]

    @classmethod
    def empty(cls) -> _KeyIndex:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    def slots_of(self, keys: Int[np.ndarray, " sought"]) -> Int[np.ndarray, " sought"]:
        if len(self.keys) == 0:
            return np.full(len(keys), _NO_SLOT)
        at = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[at] == keys, self.slots[at], _NO_SLOT)

    def merged(self, other: _KeyIndex) -> _KeyIndex:
        at = np.searchsorted(self.keys, other.keys)
        return _KeyIndex(
            np.insert(self.keys, at, other.keys), np.insert(self.slots, at, other.slots)
        )


class VoxelMap:
    """At most `capacity` voxels, in arrays that are allocated once. The first `count` are in use.

    Points are float32 with one row for each axis, which keeps every pass over them contiguous.
    `births` counts every voxel that there has been.
    """

    _index: _KeyIndex
    _recent: _KeyIndex

    def __init__(self, voxel_m: float, capacity: int) -> None:
        self.voxel_m = voxel_m
        self.capacity = capacity
        self.voxels = Voxels.blank(capacity)
        self.count = 0
        self.births = 0
        self._carvings = 0
        self._reindex()

    def snapshot(self) -> Voxels:
        """A copy of the slots in use, with the voxels that are gone but not yet swept away."""
        return self.voxels.take(np.arange(self.count))

    def keys_of(self, points: Float[np.ndarray, "3 points"]) -> Int[np.ndarray, " points"]:
        x, y, z = np.floor(points * np.float32(1 / self.voxel_m)).astype(np.int64)
        return (x << 2 * _KEY_BITS) + (y << _KEY_BITS) + z

    def are_alive(self, slots: Int[np.ndarray, " slots"]) -> Bool[np.ndarray, " slots"]:
        return (slots >= 0) & (self.voxels.strength[slots] > 0)

    def slots_of(self, keys: Int[np.ndarray, " keys"]) -> Int[np.ndarray, " keys"]:
        """Where each key is stored, or -1."""
        slots = self._index.slots_of(keys)
        missing = np.flatnonzero(slots < 0)
        slots[missing] = self._recent.slots_of(keys[missing])
        return slots

    def add(
        self,
        points: Float[np.ndarray, "3 points"],
        colours: Int[np.ndarray, " points"],
        ranges_m: Float[np.ndarray, " points"],
        now_s: float,
        eye: Float[np.ndarray, " 3"] | None = None,
    ) -> tuple[Int[np.ndarray, " voxels"], Int[np.ndarray, " voxels"]]:
        """Strengthen the voxels that the points fall in.

        Args:
            points: In the map's frame.
            colours: As `pack_colours` gives them.
            ranges_m: How far each point was from the sensor.
            now_s: On the map's clock.
            eye: If it is known, a point just before or behind a voxel counts as of that voxel, so
                that noise does not thicken surfaces.

        Returns:
            The slot of each voxel that was hit, and the index of one point that fell in it.
        """
        keys, chosen = self._one_point_per_voxel(points)
        slots = self.slots_of(keys)
        if self.count + np.count_nonzero(slots < 0) > self.capacity:
            self._sweep(room_for=len(keys))
            slots = self.slots_of(keys)
        if eye is not None:
            strays = np.flatnonzero(~self.are_alive(slots))
            of_strays = chosen[strays]
            places = points.take(of_strays, axis=1)
            own = np.ones(len(slots), bool)
            own[strays] = self._snap_along_rays(places, eye, ranges_m[of_strays], now_s)
            keys, slots, chosen = keys[own], slots[own], chosen[own]
        self._append(keys, slots)
        points = points.take(chosen, axis=1)
        self._observe(slots, points, colours[chosen], ranges_m[chosen], now_s)
        return slots, chosen

    def erase_born(self, start_s: float, end_s: float) -> None:
        """Take back the voxels that were first seen from one time until before another."""
        born_s = self.voxels.born_s[: self.count]
        slots = np.flatnonzero((born_s >= start_s) & (born_s < end_s))
        self.voxels.strength[slots] = 0
        self.voxels.owners[slots] = NO_OBJECT
        self.voxels.settled[slots] = False

    def within(self, low: np.ndarray, high: np.ndarray) -> Int[np.ndarray, " slots"]:
        """The living voxels over the rectangle of floor that has these two corners."""
        x, y, _ = self.voxels.points[:, : self.count]
        low_x, low_y = low[:2].tolist()
        high_x, high_y = high[:2].tolist()
        alive = self.voxels.strength[: self.count] > 0
        return np.flatnonzero(alive & (x >= low_x) & (x <= high_x) & (y >= low_y) & (y <= high_y))

    def carve(
        self,
        eye: Float[np.ndarray, " 3"],
        rays: Float[np.ndarray, "3 points"],
        reach_m: float,
        now_s: float,
    ) -> None:
        """Space carving: weaken the voxels that a frame's rays passed through.

        Those behind something, or out of view, are kept.

        Args:
            eye: The sensor's position, in the map's frame.
            rays: From the sensor to each point that it saw.
            reach_m: Voxels farther than this from the sensor are kept.
            now_s: The frame's time. Voxels that the frame itself hit are kept.
        """
        low = eye + rays.min(axis=1).clip(-reach_m, 0)
        high = eye + rays.max(axis=1).clip(0, reach_m)
        slots = self.within(low, high)
        slots = slots[self.voxels.seen_s[slots] < now_s]

        stride = 1 + len(slots) // _MOST_TESTED_VOXELS
        self._carvings += 1
        slots = slots[self._carvings % stride :: stride]

        offsets = self.voxels.points.take(slots, axis=1) - eye[:, None]
        passed = slots[RangeImage(rays).sees_through(offsets, reach_m)]
        weakened = self.voxels.strength[passed] - min(stride, _MOST_STRENGTH_LOST)
        self.voxels.strength[passed] = weakened.clip(min=0)

    def _one_point_per_voxel(
        self, points: Float[np.ndarray, "3 points"]
    ) -> tuple[Int[np.ndarray, " voxels"], Int[np.ndarray, " voxels"]]:
        """The sorted keys of the voxels that the points fall in, and a point's index for each."""
        keys = self.keys_of(points)
        order = np.argsort(keys, kind="stable")  # Quick for an image, which comes sorted.
        keys = keys[order]
        first = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1) > 0)
        most = self.capacity * _MOST_ADDED_PERCENT // 100
        if len(first) > most:
            stride = 1 + (len(first) - 1) // most
            first = first[::stride]
        return keys[first], order[first]

    def _snap_along_rays(
        self,
        points: Float[np.ndarray, "3 points"],
        eye: Float[np.ndarray, " 3"],
        ranges_m: Float[np.ndarray, " points"],
        now_s: float,
    ) -> Bool[np.ndarray, " points"]:
        """A point with no voxel strengthens the next one along its ray. Returns the others."""
        voxels = self.voxels
        strays = np.arange(len(ranges_m))
        beside = np.full(len(ranges_m), _NO_SLOT)
        for steps in _STEPS_ALONG_RAY:
            places = points.take(strays, axis=1)
            places += (places - eye[:, None]) * (steps * self.voxel_m / ranges_m[strays])
            found = self.slots_of(self.keys_of(places))
            is_no_finer = ranges_m[strays] > _FINER_RANGE_RATIO * voxels.range_m[found]
            snaps = self.are_alive(found) & is_no_finer
            beside[strays[snaps]] = found[snaps]
            strays = strays[~snaps]

        snapped = beside[beside >= 0]
        voxels.strength[snapped] = np.minimum(voxels.strength[snapped] + 1, FULL_STRENGTH)
        voxels.seen_s[snapped] = now_s
        return beside < 0

    def _observe(
        self,
        slots: Int[np.ndarray, " hit"],
        points: Float[np.ndarray, "3 hit"],
        colours: Int[np.ndarray, " hit"],
        ranges_m: Float[np.ndarray, " hit"],
        now_s: float,
    ) -> None:
        voxels = self.voxels
        strength = voxels.strength[slots]
        is_new = strength == 0
        born = slots[is_new]
        self.births += len(born)
        voxels.born_s[born] = now_s
        voxels.range_m[born] = np.inf

        nearest_m = voxels.range_m[slots]
        is_close = ranges_m < _CLOSE_RANGE_RATIO * nearest_m
        weights = np.where(is_close, np.float32(_CLOSE_WEIGHT), np.float32(_DISTANT_WEIGHT))
        weights[is_new] = 1
        for stored, seen in zip(voxels.points, points, strict=True):
            old = stored[slots]
            stored[slots] = old + weights * (seen - old)

        voxels.colours[slots] = colours
        voxels.strength[slots] = np.minimum(strength + 1, FULL_STRENGTH)
        voxels.range_m[slots] = np.minimum(nearest_m, ranges_m)
        voxels.seen_s[slots] = now_s

    def _append(self, keys: np.ndarray, slots: np.ndarray) -> None:
        """Give a slot, in place, to each of the sorted keys that has none."""
        is_new = slots < 0
        new_keys = keys[is_new]
        if len(new_keys) == 0:
            return
        end = self.count + len(new_keys)
        new_slots = np.arange(self.count, end)
        slots[is_new] = new_slots

        span = slice(self.count, end)
        self.voxels.keys[span] = new_keys
        self.voxels.strength[span] = 0
        self.voxels.owners[span] = NO_OBJECT
        self.voxels.settled[span] = False
        self.count = end

        self._recent = self._recent.merged(_KeyIndex(new_keys, new_slots))
        if len(self._recent.keys) > _MOST_RECENT_KEYS:
            self._index = self._index.merged(self._recent)
            self._recent = _KeyIndex.empty()

    def _sweep(self, room_for: int) -> None:
        """Drop the voxels that are gone, and then, if need be, those not seen for longest."""
        alive = np.flatnonzero(self.voxels.strength[: self.count] > 0)
        newest_first = alive[np.argsort(-self.voxels.seen_s[alive], kind="stable")]
        most = min(self.capacity * _MOST_KEPT_PERCENT // 100, self.capacity - room_for)
        kept = self.voxels.take(np.sort(newest_first[:most]))
        self.count = len(kept.keys)
        for field in fields(Voxels):
            getattr(self.voxels, field.name)[..., : self.count] = getattr(kept, field.name)
        self._reindex()

    def _reindex(self) -> None:
        slots = np.argsort(self.voxels.keys[: self.count])
        self._index = _KeyIndex(self.voxels.keys[slots], slots)
        self._recent = _KeyIndex.empty()


def pack_colours(
    colours: UInt8[np.ndarray, "points 3"] | None, count: int
) -> Int[np.ndarray, " points"]:
    """Each of `count` colours as 0xRRGGBB, or -1 where a cloud has none."""
    if colours is None:
        return np.full(count, _NO_COLOUR, np.int32)
    red, green, blue = colours.T.astype(np.int32)
    return red << 16 | green << 8 | blue


def unpack_colours(packed: Int[np.ndarray, " points"]) -> UInt8[np.ndarray, "points 3"] | None:
    """None if no point has a colour. Otherwise those without one are grey."""
    if not (packed >= 0).any():
        return None
    filled = np.where(packed < 0, _PACKED_GREY, packed)
    return (filled[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
