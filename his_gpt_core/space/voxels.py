"""Points grouped by voxel, and which object of a scene fills each voxel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.world.scene import NO_OBJECT, WALL_LABELS, Scene

SIGHT_VOXEL_M = 0.08
NOTHING = -2  # A ray's result where it hits no point at all. Clutter is NO_OBJECT.

_KEY_BITS_PER_AXIS = 21  # Three axes fit in an int64.
_LOWEST_HIT_M = 0.1  # Rays pass through anything lower, such as the floor.
_MARGIN_M = 2 * SIGHT_VOXEL_M  # Points this far apart share no voxel, whatever the rounding.


def point_sets(scene: Scene) -> list[np.ndarray]:
    """Each object's points, and then the clutter."""
    return [*(item.points for item in scene.objects), scene.clutter.points]


def precision_of(scene: Scene) -> np.dtype:
    """The type that holds all the scene's points."""
    return np.result_type(*{points.dtype for points in point_sets(scene)})


def columns_of(
    parts: Sequence[Float[np.ndarray, "_ 3"]], dtype: np.dtype | type = float
) -> Float[np.ndarray, "3 points"]:
    """All the points' x, then y, then z. NumPy is many times faster along these than along rows."""
    columns = np.empty((3, sum(map(len, parts))), dtype)
    return np.concatenate([np.empty((3, 0)), *(part.T for part in parts)], axis=1, out=columns)


def _voxel_keys(
    points: Float[np.ndarray, "*points dims"], voxel_m: float
) -> Int[np.ndarray, "*points"]:
    """One integer for each point, the same for all the points of a voxel."""
    keys = np.zeros(points.shape[:-1], np.int64)
    for axis in range(points.shape[-1]):
        index = np.floor(points[..., axis] / voxel_m).astype(np.int64)
        keys += index << (_KEY_BITS_PER_AXIS * axis)
    return keys


def _least_by_key(
    keys: Int[np.ndarray, " values"], values: Int[np.ndarray, " values"]
) -> tuple[Int[np.ndarray, " keys"], Int[np.ndarray, " keys"]]:
    """Each key once, in order, and the least of its values."""
    order = np.argsort(keys)
    keys = keys[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    starts = np.flatnonzero(is_first)
    return keys[starts], np.minimum.reduceat(values[order], starts)


def thinned(
    points: Float[np.ndarray, "points dims"], voxel_m: float
) -> Float[np.ndarray, "kept dims"]:
    """The first point of each voxel."""
    _, firsts = _least_by_key(_voxel_keys(points, voxel_m), np.arange(len(points)))
    return points[firsts].astype(float)


class _Table(NamedTuple):
    """The voxels of the parts that have been read, in order, and the first part to fill each."""

    is_read: Bool[np.ndarray, " parts"]
    keys: Int[np.ndarray, " voxels"]
    parts: Int[np.ndarray, " voxels"]


class FilledVoxels:
    """An object is read when a place near it is first looked up, so other rooms cost nothing.

    Safe to use from several threads, since the table is replaced whole.
    """

    def __init__(self, scene: Scene) -> None:
        # Pictures and windows share voxels with their wall, and should be what a ray reports.
        walls = [item for item in scene.objects if item.label in WALL_LABELS]
        others = [item for item in scene.objects if item.label not in WALL_LABELS]
        ids = [*(item.id for item in others), NO_OBJECT, *(item.id for item in walls)]
        self._ids = np.array(ids, np.int32)
        self._points = [*(item.points for item in others), scene.clutter.points]
        self._points += [item.points for item in walls]
        everywhere = np.array([[-np.inf] * 3, [np.inf] * 3])
        bounds = [*(item.bounds for item in others), everywhere, *(item.bounds for item in walls)]
        self._lows, self._highs = np.array(bounds).swapaxes(0, 1)
        self._floor_z = scene.floor_z
        self._precision = precision_of(scene)
        none = np.empty(0, np.int64)
        self._table = _Table(np.zeros(len(ids), bool), none, none)

    @property
    def lowest_z(self) -> float:
        """No place below this is in a filled voxel."""
        return self._floor_z + _LOWEST_HIT_M - _MARGIN_M

    def read_all(self) -> None:
        """Do now what later look-ups would wait for."""
        self._table_with(np.ones(len(self._ids), bool))

    def at(self, places: Float[np.ndarray, "*places 3"]) -> Int[np.ndarray, "*places"]:
        """The id of the object at each place, NO_OBJECT for clutter, or NOTHING."""
        table = self._table
        if not table.is_read.all():
            table = self._table_with(self._parts_near(places))
        keys = _voxel_keys(places, SIGHT_VOXEL_M)
        if len(table.keys) == 0:
            return np.full(keys.shape, NOTHING)
        found = np.searchsorted(table.keys, keys).clip(max=len(table.keys) - 1)
        return np.where(table.keys[found] == keys, self._ids[table.parts[found]], NOTHING)

    def _parts_near(self, places: Float[np.ndarray, "*places 3"]) -> Bool[np.ndarray, " parts"]:
        columns = columns_of([places.reshape(-1, 3)])
        low = np.fmin.reduce(columns, axis=1, initial=np.inf) - _MARGIN_M
        high = np.fmax.reduce(columns, axis=1, initial=-np.inf) + _MARGIN_M
        return ~((self._lows > high) | (self._highs < low)).any(axis=1)

    def _table_with(self, is_wanted: Bool[np.ndarray, " parts"]) -> _Table:
        table = self._table
        unread = np.flatnonzero(is_wanted & ~table.is_read)
        if len(unread) == 0:
            return table
        points = [self._points[part] for part in unread]
        columns = columns_of(points, self._precision)
        is_raised = columns[2] - self._floor_z > _LOWEST_HIT_M
        keys = _voxel_keys(columns.T, SIGHT_VOXEL_M)[is_raised]
        parts = np.repeat(unread, list(map(len, points)))[is_raised]
        merged = _least_by_key(np.r_[table.keys, keys], np.r_[table.parts, parts])
        table = self._table = _Table(table.is_read | is_wanted, *merged)
        return table
