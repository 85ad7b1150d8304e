"""The demo room through a depth camera, cast in NumPy alone."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.demo import FURNITURE, turned
from his_gpt_core.world.cloud import Cloud

_FOCAL_LENGTH_IN_WIDTHS = 0.7
_DEPTH_NOISE_M = 0.003


def camera_pose(
    position: tuple[float, float, float], yaw_rad: float, pitch_rad: float = 0.4
) -> Float[np.ndarray, "4 4"]:
    """`T_room_camera` of an optical frame that looks `pitch_rad` below the horizon."""
    cos, sin = np.cos(pitch_rad), np.sin(pitch_rad)
    T_room_camera = np.eye(4)
    T_room_camera[:3, :3] = turned(yaw_rad) @ np.array(
        [[0, -sin, cos], [-1, 0, 0], [0, -cos, -sin]]
    )
    T_room_camera[:3, 3] = position
    return T_room_camera


def demo_view(
    T_room_camera: Float[np.ndarray, "4 4"], width: int = 640, height: int = 480, seed: int = 0
) -> Cloud:
    """A point for each pixel, row by row, in the optical frame; NaN where the ray meets nothing."""
    rows, columns = np.indices((height, width), np.float32).reshape(2, -1)
    focal_length = _FOCAL_LENGTH_IN_WIDTHS * width
    rays = np.stack(
        [
            (columns - width / 2) / focal_length,
            (rows - height / 2) / focal_length,
            np.ones_like(rows),
        ]
    )
    depths, colours = np.full(len(rows), np.inf, np.float32), np.zeros((len(rows), 3), np.uint8)
    for _, colour, x, y, heading_deg, boxes in FURNITURE:
        R_piece_room = turned(np.radians(heading_deg)).T
        spans = (
            np.reshape(boxes, (-1, 3, 2))
            - (R_piece_room @ (T_room_camera[:3, 3] - [x, y, 0]))[:, None]
        )
        slowness = 1 / ((R_piece_room @ T_room_camera[:3, :3]).astype(np.float32) @ rays + 1e-12)
        whole = np.stack([spans[..., 0].min(axis=0), spans[..., 1].max(axis=0)], axis=1)
        pixels = np.flatnonzero(np.isfinite(_entry_depths(whole, slowness, from_inside=True)))
        for span in spans:
            entries = _entry_depths(span, slowness[:, pixels])
            is_nearer = entries < depths[pixels]
            depths[pixels[is_nearer]], colours[pixels[is_nearer]] = entries[is_nearer], colour
    depths[np.isinf(depths)] = np.nan
    depths += np.random.default_rng(seed).normal(0, _DEPTH_NOISE_M, len(depths))
    return Cloud((rays * depths).T.copy(), colours)


def _entry_depths(
    span: Float[np.ndarray, "3 2"], slowness: Float[np.ndarray, "3 rays"], from_inside: bool = False
) -> Float[np.ndarray, " rays"]:
    """Where rays from the origin enter a box, by the slab method; infinite for those that miss it."""
    low, high = span.astype(np.float32).T[:, :, None] * slowness
    entry, exit_ = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
    return np.where((entry <= exit_) & ((exit_ if from_inside else entry) > 0), entry, np.inf)
