"""Finding which way is up, where the floor is, and how the walls run."""

import numpy as np
from jaxtyping import Float
from scipy import ndimage
from scipy.spatial.transform import Rotation

from his_gpt_core.perception.geometry import LocalShape, group_means, voxel_groups

FARTHEST_M = 150.0  # points farther than this from the middle of a cloud are strays
_VOXEL_M = 0.08
_MOST_POINTS = 120_000
_HEIGHT_BIN_M = 0.02
_LEAST_FLOOR_M2 = 0.7


def find_level(
    points: Float[np.ndarray, "points 3"], most_tilt_deg: float = 60.0
) -> Float[np.ndarray, "4 4"]:
    """`T_level_cloud`: the least turn that levels the room, and the shift that puts its floor at z = 0."""
    samples, normals = _flat_samples(points)
    return _level(samples, normals, most_tilt_deg)


def find_room_frame(points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "4 4"]:
    """`T_room_cloud` for a cloud that is nearly level: floor at z = 0, walls along x and y, origin in the room."""
    samples, normals = _flat_samples(points)
    T_level_cloud = _level(samples, normals, most_tilt_deg=5.0)
    T_room_level = np.eye(4)
    T_room_level[:3, :3] = Rotation.from_euler(
        "z", -wall_heading(normals @ T_level_cloud[:3, :3].T)
    ).as_matrix()
    T_room_cloud = T_room_level @ T_level_cloud
    T_room_cloud[:2, 3] = -T_room_cloud[:2, :3] @ samples.mean(axis=0)
    return T_room_cloud


def wall_heading(normals: Float[np.ndarray, "points 3"]) -> float:
    """The direction, up to quarter turns, that most upright surfaces face."""
    return float(np.angle(np.sum((normals[:, 0] + 1j * normals[:, 1]) ** 4)) / 4)


def _flat_samples(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread points, and their normals, which are zero where the surface is not flat."""
    points = points[:: 1 + len(points) // _MOST_POINTS].astype(float)
    middle = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
    points = points[(np.abs(points - middle) < FARTHEST_M).all(axis=1)]
    samples = group_means(voxel_groups(points, _VOXEL_M), points)
    shape = LocalShape.of(samples, 12)
    return samples, shape.normals * (shape.roughness < 0.25)[:, None]


def _level(
    samples: np.ndarray, normals: np.ndarray, most_tilt_deg: float
) -> Float[np.ndarray, "4 4"]:
    up = _find_up(normals[normals.any(axis=1)], most_tilt_deg)
    up = _along_the_floor(samples, np.abs(normals @ up) > 0.9, up)
    axis = np.cross(up, [0, 0, 1])
    T_level_cloud = np.eye(4)
    T_level_cloud[:3, :3] = Rotation.from_rotvec(
        axis / np.sinc(np.arccos(up[2].clip(max=1)) / np.pi)
    ).as_matrix()
    T_level_cloud[2, 3] = -_floor_height(samples @ up, np.abs(normals @ up) > 0.9)
    return T_level_cloud


def _find_up(
    normals: Float[np.ndarray, "points 3"], most_tilt_deg: float
) -> Float[np.ndarray, " 3"]:
    """In a room, nearly every surface faces along the vertical or at right angles to it."""
    normals = normals[:: 1 + len(normals) // 4000].astype(float)
    up = np.array([0.0, 0, 1])
    if len(normals) < 30:
        return up
    if most_tilt_deg > 10:
        steps = np.radians(np.arange(-most_tilt_deg, most_tilt_deg + 1, 4))
        tilts = np.array(
            [[x, y, 0] for x in steps for y in steps if np.hypot(x, y) <= np.radians(most_tilt_deg)]
        )
        candidates = Rotation.from_rotvec(tilts).apply(up)
        along = (candidates @ normals.T) ** 2
        support = (np.exp(-(1 - along) / 0.02) + np.exp(-along / 0.02)).mean(axis=1)
        # A wall's normal fits as well as the floor's, so of equal fits the least tilted wins.
        up = candidates[np.argmax(support * candidates[:, 2] ** 0.3)]
    for width in (0.03, 0.02, 0.01, 0.005, 0.005):
        along = (normals @ up) ** 2
        weights = np.exp(-along / width) - np.exp(-(1 - along) / width)
        # The last term holds still any direction that the surfaces leave open.
        moments = (normals.T * weights) @ normals - 0.01 * len(normals) * np.outer(up, up)
        up = np.linalg.eigh(moments)[1][:, 0]
        up *= np.sign(up[2])
    return up if up[2] > np.cos(np.radians(most_tilt_deg + 1)) else np.array([0.0, 0, 1])


def _along_the_floor(
    samples: np.ndarray, is_flat: np.ndarray, up: Float[np.ndarray, " 3"]
) -> Float[np.ndarray, " 3"]:
    """Depth cameras skew walls against floors by a few degrees. Heights matter most, so a wide floor decides."""
    flat, normal, level = samples[is_flat], up, _floor_height(samples @ up, is_flat)
    for band_m in (0.1, 0.07, 0.05, 0.04):
        floor = flat[np.abs(flat @ normal - level) < band_m]
        if len(floor) * _VOXEL_M**2 < _LEAST_FLOOR_M2:
            return up
        spread, axes = np.linalg.eigh(np.cov(floor.T))
        normal = axes[:, 0] * np.sign(axes[:, 0] @ up)
        level = float(floor.mean(axis=0) @ normal)
    return normal if spread[1] > 0.2**2 and normal @ up > np.cos(np.radians(7)) else up


def _floor_height(heights: Float[np.ndarray, " points"], is_flat: np.ndarray) -> float:
    """The lowest sizeable level surface with next to nothing under it; failing that, the lowest points."""
    lowest = float(np.percentile(heights, 0.3))
    flat = heights[
        is_flat & (heights > lowest - 0.1) & (heights < np.percentile(heights, 4) + 0.15)
    ]
    if len(flat) < 8:
        return lowest
    counts = np.bincount(((flat - flat.min()) / _HEIGHT_BIN_M).astype(int))
    peak = flat.min() + _HEIGHT_BIN_M * (
        0.5 + ndimage.gaussian_filter1d(counts * 1.0, 1.0, mode="constant").argmax()
    )
    return float(np.median(flat[np.abs(flat - peak) < 0.06]))
