"""A scene file's unit and up axis: converting them, and noticing when they were not given."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
# Rotations, never mirrors. A camera's optical frame has x to the right, y down and z ahead.
UP_AXES = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "camera": np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
}
_MOST_CHECKED_POINTS = 40_000

# The size of a home.
_EXTENT_PERCENTILES = (1, 99)
_WIDEST_M = 150.0
_TALLEST_M = 40.0
_NARROWEST_M = 0.3
# A scene is probably in millimetres if its longest and its middle side are both over these.
_MILLIMETRES_LONGEST_SIDE = 1500
_MILLIMETRES_MIDDLE_SIDE = 1000

# A labelled floor is on its side if its spread along Y is below this share of that along X and Z.
_FLAT_SPREAD_SHARE = 0.2
# An unlabelled cloud is tried with Y up only if it would then be shaped like a room.
_BOUNDS_PERCENTILES = (0.5, 99.5)
_LOWEST_ROOM_M = 0.6
_HIGHEST_ROOM_M = 4.0
_LEAST_ROOM_X_M = 1.0
_LEAST_ROOM_Z_M = 1.8
_LEAST_Y_UP_SCORE = 0.25
_LEAST_Y_UP_LEAD = 0.2  # Over the score of Z.

# The parts of `_up_score`.
_COLUMN_M = 0.25
_COLUMNS_PER_ROW = 1e4  # More than any home has, so that each column gets its own number.
_FLOOR_THICKNESS_M = 0.12
_SHELL_THICKNESS_M = 0.15  # Of floor, walls and ceiling. Furniture is what lies inside them.
_LEAST_FURNITURE_SHARE = 0.02
_FURNITURE_HEIGHT_M = 1.2
_HIGHEST_STOREY_M = 3.5
_OVER_A_STOREY_WEIGHT = 0.5


def to_metres_z_up(cloud: Cloud, up: str, unit: str) -> Cloud:
    """Turn and scale a cloud whose `up` is a key of `UP_AXES`, and whose `unit` one of `UNITS`."""
    if (up, unit) == ("z", "m"):
        return cloud
    conversion = UP_AXES[up].T * UNITS[unit]
    return replace(cloud, points=cloud.points @ conversion.astype(cloud.points.dtype))


def require_room_sized(points: Float[np.ndarray, "points 3"], source: str, unit: str) -> None:
    """Refuse points, already converted from `unit`, that are too large or too small for a home."""
    extent = np.ptp(np.percentile(_subsample(points), _EXTENT_PERCENTILES, axis=0), axis=0)
    longest = extent.max()
    if longest > _WIDEST_M or extent.min() > _TALLEST_M:
        if longest > _MILLIMETRES_LONGEST_SIDE and np.median(extent) > _MILLIMETRES_MIDDLE_SIDE:
            advice = "millimetres, so give --unit mm"
        else:
            advice = "centimetres, so give --unit cm"
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{source} is {longest:.0f} m across, too large for a home: it is probably in {advice}",
        )
    if unit != "m" and longest < _NARROWEST_M:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{source} is only {longest:.3f} m across: it is probably not in --unit {unit}",
        )


def require_upright(cloud: Cloud, source: str, up: str) -> None:
    """Refuse a room that lies on its side. Where the evidence is weak, the user's word stands."""
    if _lies_on_its_side(cloud):
        other = "y" if up == "z" else "z"
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the floor of {source} is not level: "
            f"it is probably {other.upper()}-up, so give --up {other}",
        )


def _lies_on_its_side(cloud: Cloud) -> bool:
    if cloud.instances is not None:
        floor_ids = [key for key, label in cloud.labels.items() if label.lower() == "floor"]
        floor = cloud.points[np.isin(cloud.instances, floor_ids)]
        if len(floor):
            spread_x, spread_y, spread_z = floor.std(axis=0, dtype=float)
            return bool(spread_y < _FLAT_SPREAD_SHARE * min(spread_x, spread_z))

    points = _subsample(cloud.points).astype(float)
    low, high = np.percentile(points, _BOUNDS_PERCENTILES, axis=0)
    size_x, size_y, size_z = high - low
    is_room_high = _LOWEST_ROOM_M < size_y < _HIGHEST_ROOM_M
    if not is_room_high or size_z < _LEAST_ROOM_Z_M or size_x < _LEAST_ROOM_X_M:
        return False
    y_last = points[:, [0, 2, 1]]
    y_score = max(_up_score(y_last), _up_score(y_last * [1, 1, -1]))
    return y_score > max(_LEAST_Y_UP_SCORE, _up_score(points) + _LEAST_Y_UP_LEAD)


def _up_score(points: Float[np.ndarray, "points 3"]) -> float:
    """How well the third axis does as up, from 0 to 1.

    It does well with a floor below most things, and furniture near that rather than overhead.
    """
    low, high = np.percentile(points, _BOUNDS_PERCENTILES, axis=0)
    heights = points[:, 2] - low[2]
    column_keys = np.floor(points[:, :2] / _COLUMN_M) @ [1, _COLUMNS_PER_ROW]
    _, column = np.unique(column_keys, return_inverse=True)
    floored_share = len(np.unique(column[heights < _FLOOR_THICKNESS_M])) / (column.max() + 1)

    inside = (points > low + _SHELL_THICKNESS_M) & (points < high - _SHELL_THICKNESS_M)
    furniture_heights = heights[inside.all(axis=1)]
    if len(furniture_heights) < _LEAST_FURNITURE_SHARE * len(points):
        return 0.0
    score = float(floored_share * np.mean(furniture_heights < _FURNITURE_HEIGHT_M))
    is_storey = high[2] - low[2] < _HIGHEST_STOREY_M
    return score if is_storey else score * _OVER_A_STOREY_WEIGHT


def _subsample(points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "fewer 3"]:
    return points[:: 1 + len(points) // _MOST_CHECKED_POINTS]
