"""The demo room through a depth camera, ray cast in NumPy alone."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.demo_furniture import FURNITURE, yaw_matrix
from his_gpt_core.world.cloud import Cloud

_FOCAL_LENGTH_IN_WIDTHS = 0.7
_DEPTH_NOISE_M = 0.003
_NEARLY_PARALLEL = 1e-12  # Keeps a ray along a box's face from dividing by zero.


def camera_pose(
    position: tuple[float, float, float], yaw_rad: float, pitch_rad: float = 0.4
) -> Float[np.ndarray, "4 4"]:
    """`T_room_camera` of an optical frame that looks `pitch_rad` below the horizon."""
    cos = np.cos(pitch_rad)
    sin = np.sin(pitch_rad)
    R_level_camera = np.array([[0, -sin, cos], [-1, 0, 0], [0, -cos, -sin]])
    T_room_camera = np.eye(4)
    T_room_camera[:3, :3] = yaw_matrix(yaw_rad) @ R_level_camera
    T_room_camera[:3, 3] = position
    return T_room_camera


def demo_view(
    T_room_camera: Float[np.ndarray, "4 4"], width: int = 640, height: int = 480, seed: int = 0
) -> Cloud:
    """A point for each pixel, row by row, in the optical frame; NaN where the ray meets nothing.

    `seed` is for the noise in depth.
    """
    rays = _pixel_rays(width, height)
    depths = np.full(width * height, np.inf, np.float32)
    colours = np.zeros((width * height, 3), np.uint8)
    for piece in FURNITURE:
        # Along the piece's axes, with the camera at the origin.
        R_piece_room = piece.R_room_piece.T
        camera = R_piece_room @ (T_room_camera[:3, 3] - piece.position)
        boxes = piece.bounds - camera[:, None]
        R_piece_camera = (R_piece_room @ T_room_camera[:3, :3]).astype(np.float32)
        inverse_rays = 1 / (R_piece_camera @ rays + _NEARLY_PARALLEL)

        # Only the rays that meet the piece's bounding box are cast at its parts.
        whole = np.stack([boxes[..., 0].min(axis=0), boxes[..., 1].max(axis=0)], axis=1)
        pixels = np.flatnonzero(np.isfinite(_entry_depths(whole, inverse_rays, from_inside=True)))
        for box in boxes:
            entries = _entry_depths(box, inverse_rays[:, pixels])
            is_nearer = entries < depths[pixels]
            depths[pixels[is_nearer]] = entries[is_nearer]
            colours[pixels[is_nearer]] = piece.colour
    depths[np.isinf(depths)] = np.nan
    depths += np.random.default_rng(seed).normal(0, _DEPTH_NOISE_M, len(depths))
    return Cloud((rays * depths).T.copy(), colours)


def _pixel_rays(width: int, height: int) -> Float[np.ndarray, "3 rays"]:
    """A pinhole camera's rays, each with a depth of 1."""
    rows, columns = np.indices((height, width), np.float32).reshape(2, -1)
    focal_length = _FOCAL_LENGTH_IN_WIDTHS * width
    right = (columns - width / 2) / focal_length
    down = (rows - height / 2) / focal_length
    return np.stack([right, down, np.ones_like(rows)])


def _entry_depths(
    box: Float[np.ndarray, "3 2"],
    inverse_rays: Float[np.ndarray, "3 rays"],
    from_inside: bool = False,
) -> Float[np.ndarray, " rays"]:
    """Where rays from the origin enter a box, by the slab method; infinite for those that miss it.

    With `from_inside`, a ray that starts in the box counts too, and its depth is negative.
    """
    low, high = box.astype(np.float32).T[:, :, None] * inverse_rays
    entries = np.minimum(low, high).max(axis=0)
    exits = np.maximum(low, high).min(axis=0)
    is_ahead = (exits if from_inside else entries) > 0
    return np.where((entries <= exits) & is_ahead, entries, np.inf)
