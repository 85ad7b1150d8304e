"""The map seen from above, as a coarse grid of vertical columns."""

import numpy as np
from jaxtyping import Bool, Float, Int

_COLUMN_M = 0.3
_KEY_BITS = 24


def column_keys(points: Float[np.ndarray, "3 points"]) -> Int[np.ndarray, " points"]:
    """A number for each point, which is the same for all those in one column."""
    x, y = np.floor(points[:2] / _COLUMN_M).astype(np.int64)
    return (x << _KEY_BITS) + y


def near(
    points: Float[np.ndarray, "3 points"], marked: Bool[np.ndarray, " points"], reach_m: float
) -> Bool[np.ndarray, " points"]:
    """The points within about `reach_m` of the marked ones, seen from above."""
    reach = round(reach_m / _COLUMN_M)
    steps = np.arange(-reach, reach + 1)
    key_steps = ((steps[:, None] << _KEY_BITS) + steps).ravel()
    keys = column_keys(points)
    return np.isin(keys, np.unique(keys[marked])[:, None] + key_steps)
