"""Which voxels of the live map to believe, and where it has changed enough to be segmented again."""

import numpy as np
from jaxtyping import Bool, Int

from his_gpt_core.perception.geometry import group_bounds, voxel_groups
from his_gpt_core.perception.live_map.voxel_map import Voxels

_CELL_M = 0.3
_FEWEST_CHANGED = 10
_LEAST_CHANGED_SHARE = 0.2


def best_seen(voxels: Voxels) -> Bool[np.ndarray, " voxels"]:
    """The living voxels, less those seen only from afar where there is a close look: distant depth is noisy."""
    believed = voxels.strength > 0
    alive = np.flatnonzero(believed)
    if len(alive):
        cell, ranges_m = voxel_groups(voxels.points[:, alive].T, _CELL_M / 2), voxels.range_m[alive]
        believed[alive] = ranges_m < 1.3 * group_bounds(cell, ranges_m)[0][cell] + 1.0
    return believed


def changed_voxels(voxels: Voxels, believed: np.ndarray) -> Bool[np.ndarray, " voxels"]:
    """Those that came or went since they were last segmented, in cells where that is more than sensor noise."""
    differs = believed != voxels.settled
    cell = voxel_groups(voxels.points.T, _CELL_M)
    changes, present = np.bincount(cell, differs), np.bincount(cell, believed | differs)
    return (
        differs & ((changes >= _FEWEST_CHANGED) & (changes >= _LEAST_CHANGED_SHARE * present))[cell]
    )


def near(voxels: Voxels, marked: np.ndarray, reach_m: float) -> Bool[np.ndarray, " voxels"]:
    """The voxels within about `reach_m` of the marked ones, seen from above."""
    x, y = np.floor(voxels.points[:2] / _CELL_M).astype(np.int64)
    columns, steps = (
        (x << 24) + y,
        np.arange(-round(reach_m / _CELL_M), round(reach_m / _CELL_M) + 1),
    )
    return np.isin(
        columns, np.unique(columns[marked])[:, None] + ((steps[:, None] << 24) + steps).ravel()
    )


def remains_of(
    voxels: Voxels, members: Int[np.ndarray, " members"]
) -> Int[np.ndarray, " fewer"] | None:
    """If an object has been taken away, what is left of it: the parts that no ray happened to pass through."""
    is_gone = voxels.strength[members] == 0
    if is_gone.sum() < max(_FEWEST_CHANGED, 0.35 * len(members)):
        return None
    seen_since = ~is_gone & (
        voxels.seen_s[members] > np.percentile(voxels.seen_s[members[is_gone]], 90)
    )
    return members[~is_gone & ~seen_since] if is_gone.sum() > 3 * seen_since.sum() else None


def has_arrived(voxels: Voxels, owner: int) -> bool:
    """Whether the surface that an object stands on was seen, without it, before the object was."""
    is_member = (voxels.owners == owner) & (voxels.strength > 0)
    if not is_member.any():
        return False
    points = voxels.points[:, is_member]
    low, high = points.min(axis=1) - [0, 0, 0.3], np.append(points[:2].max(axis=1), points[2].min())
    beneath = ((low <= voxels.points.T) & (high >= voxels.points.T)).all(axis=1) & ~is_member
    earlier = voxels.born_s[beneath] < np.percentile(voxels.born_s[is_member], 2)
    return bool(earlier.sum() > max(_FEWEST_CHANGED, 0.3 * len(earlier)))
