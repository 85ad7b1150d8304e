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
_WIDEST_M = 150.0
_TALLEST_M = 40.0


def to_metres_z_up(cloud: Cloud, up: str, unit: str) -> Cloud:
    if (up, unit) == ("z", "m"):
        return cloud
    return replace(
        cloud, points=cloud.points @ (UP_AXES[up].T * UNITS[unit]).astype(cloud.points.dtype)
    )


def require_room_sized(points: Float[np.ndarray, "points 3"], source: str, unit: str) -> None:
    extent = np.ptp(np.percentile(_some(points), [1, 99], axis=0), axis=0)
    if extent.max() > _WIDEST_M or extent.min() > _TALLEST_M:
        likely = "mm" if extent.max() > 1500 and np.median(extent) > 1000 else "cm"
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{source} is {extent.max():.0f} m across, too large for a home: it is probably in "
            f"{'millimetres' if likely == 'mm' else 'centimetres'}, so give --unit {likely}",
        )
    if unit != "m" and extent.max() < 0.3:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{source} is only {extent.max():.3f} m across: it is probably not in --unit {unit}",
        )


def require_upright(cloud: Cloud, source: str, up: str) -> None:
    """Refuse a room that lies on its side. Where the evidence is weak, the user's word stands."""
    if _lies_on_its_side(cloud):
        other = "y" if up == "z" else "z"
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the floor of {source} is not level: it is probably {other.upper()}-up, so give --up {other}",
        )


def _lies_on_its_side(cloud: Cloud) -> bool:
    floor_ids = [key for key, label in cloud.labels.items() if label.lower() == "floor"]
    if (
        cloud.instances is not None
        and (floor := cloud.points[np.isin(cloud.instances, floor_ids)]).size
    ):
        spread = floor.std(axis=0, dtype=float)
        return bool(spread[1] < 0.2 * min(spread[0], spread[2]))
    points = _some(cloud.points).astype(float)
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    height = high - low
    if not 0.6 < height[1] < 4.0 or height[2] < 1.8 or height[0] < 1.0:
        return False
    along_y = max(_floor_likeness(points[:, [0, 2, 1]] * [1, 1, sign]) for sign in (1, -1))
    return along_y > max(0.25, _floor_likeness(points) + 0.2)


def _floor_likeness(points: Float[np.ndarray, "points 3"]) -> float:
    """How well the third axis does as up: a floor below most things, and furniture near it rather than overhead."""
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    heights = points[:, 2] - low[2]
    _, column = np.unique(np.floor(points[:, :2] / 0.25) @ [1, 1e4], return_inverse=True)
    covered = len(np.unique(column[heights < 0.12])) / (column.max() + 1)
    margin = 0.15
    inner = heights[((points > low + margin) & (points < high - margin)).all(axis=1)]
    if len(inner) < 0.02 * len(points):
        return 0.0
    is_storey = high[2] - low[2] < 3.5
    return float(covered * np.mean(inner < 1.2) * (1.0 if is_storey else 0.5))


def _some(points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "fewer 3"]:
    return points[:: 1 + len(points) // 40_000]
