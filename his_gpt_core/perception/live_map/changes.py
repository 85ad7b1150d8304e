"""Which voxels of the live map to believe, and where it has changed since it was segmented."""

import numpy as np
from jaxtyping import Bool, Int

from his_gpt_core.perception.geometry import group_bounds, voxel_groups
from his_gpt_core.perception.live_map.voxel_map import Voxels

# A voxel is believed if its range is not much more than the least range in its cell.
_RANGE_CELL_M = 0.15
_MOST_RANGE_RATIO = 1.3
_RANGE_SLACK_M = 1.0

_CHANGE_CELL_M = 0.3
_FEWEST_CHANGED_VOXELS = 10  # Fewer are taken for sensor noise.
_LEAST_CHANGED_SHARE = 0.2

# An object has been taken away when much of it is gone, and little of it has been seen since.
_LEAST_GONE_SHARE = 0.35
_LEAST_GONE_PER_SEEN = 3
_LAST_SEEN_PERCENTILE = 90

_FIRST_SEEN_PERCENTILE = 2
_SUPPORT_DEPTH_M = 0.3  # What an object stands on is at most this far under its lowest point.
_LEAST_EARLIER_SHARE = 0.3


def best_seen(voxels: Voxels) -> Bool[np.ndarray, " voxels"]:
    """The living voxels, less those seen only from afar where there is also a close look.

    Distant depth is noisy.
    """
    believed = voxels.strength > 0
    alive = np.flatnonzero(believed)
    if len(alive):
        cell = voxel_groups(voxels.points[:, alive].T, _RANGE_CELL_M)
        ranges_m = voxels.range_m[alive]
        nearest_m, _ = group_bounds(cell, ranges_m)
        believed[alive] = ranges_m < _MOST_RANGE_RATIO * nearest_m[cell] + _RANGE_SLACK_M
    return believed


def changed_voxels(
    voxels: Voxels, believed: Bool[np.ndarray, " voxels"]
) -> Bool[np.ndarray, " voxels"]:
    """Those that came or went since they were last segmented, where that is more than noise."""
    differs = believed != voxels.settled
    cell = voxel_groups(voxels.points.T, _CHANGE_CELL_M)
    changes = np.bincount(cell, differs)
    present = np.bincount(cell, believed | differs)
    has_changed = (changes >= _FEWEST_CHANGED_VOXELS) & (changes >= _LEAST_CHANGED_SHARE * present)
    return differs & has_changed[cell]


def last_seen_s(voxels: Voxels, slots: Int[np.ndarray, " slots"]) -> float:
    """When some voxels were last seen, the latest few aside."""
    return float(np.percentile(voxels.seen_s[slots], _LAST_SEEN_PERCENTILE))


def remains_of(
    voxels: Voxels, members: Int[np.ndarray, " members"]
) -> Int[np.ndarray, " fewer"] | None:
    """What is left of an object that has been taken away: the parts that no ray passed through.

    Args:
        voxels: The whole map.
        members: The slots of the object's voxels, living or gone.

    Returns:
        The slots that are left, or None if the object is still there.
    """
    is_gone = voxels.strength[members] == 0
    if is_gone.sum() < max(_FEWEST_CHANGED_VOXELS, _LEAST_GONE_SHARE * len(members)):
        return None
    seen_since = ~is_gone & (voxels.seen_s[members] > last_seen_s(voxels, members[is_gone]))
    if is_gone.sum() <= _LEAST_GONE_PER_SEEN * seen_since.sum():
        return None
    return members[~is_gone & ~seen_since]


def has_arrived(voxels: Voxels, owner: int) -> bool:
    """Whether the surface that an object stands on was seen, without it, before the object was."""
    is_member = (voxels.owners == owner) & (voxels.strength > 0)
    if not is_member.any():
        return False
    points = voxels.points[:, is_member]
    low = points.min(axis=1) - [0, 0, _SUPPORT_DEPTH_M]
    high = np.append(points[:2].max(axis=1), points[2].min())
    beneath = ((low <= voxels.points.T) & (high >= voxels.points.T)).all(axis=1) & ~is_member
    first_seen_s = np.percentile(voxels.born_s[is_member], _FIRST_SEEN_PERCENTILE)
    earlier = voxels.born_s[beneath] < first_seen_s
    return bool(earlier.sum() > max(_FEWEST_CHANGED_VOXELS, _LEAST_EARLIER_SHARE * len(earlier)))
