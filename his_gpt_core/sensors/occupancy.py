"""A `FloorGrid` from `nav_msgs/OccupancyGrid`."""

import numpy as np
from jaxtyping import Int8

from his_gpt_core.sensors.messages import Message, Transform, matrix_of_pose
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE, OCCUPIED, UNKNOWN, FloorGrid

MAX_CELLS = 25_000_000
_SMALLEST_CELL_M = 0.001
_LARGEST_CELL_M = 10
# The thresholds of Nav2's map saver.
_FREE_BELOW_PERCENT = 25
_OCCUPIED_FROM_PERCENT = 65
_ROUNDING_CELLS = 1e-3  # So that a rounding error adds no row or column.
_ALIGNED_RAD = 1e-6  # A map that is turned by less is not resampled.


def decode_grid(message: Message, T_fixed_frame: Transform) -> FloorGrid:
    """The grid along the fixed frame's axes, resampled where the map is turned against them."""
    width = message.info.width
    height = message.info.height
    cell_m = float(message.info.resolution)
    is_complete = 0 < width * height == len(message.data)
    if not (_SMALLEST_CELL_M < cell_m < _LARGEST_CELL_M and is_complete):
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the grid of {width} x {height} cells of {cell_m:g} m "
            f"came with {len(message.data)} values",
        )
    T_fixed_grid = T_fixed_frame @ matrix_of_pose(message.info.origin)
    rotation = T_fixed_grid[:2, :2]
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ rotation.T
    shape = np.ceil(np.ptp(corners, axis=0) - _ROUNDING_CELLS).astype(int)
    if shape.prod() > MAX_CELLS:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"the grid has {shape.prod():,} cells, and the limit is {MAX_CELLS:,}",
        )
    cells = _thresholded(np.frombuffer(message.data, np.int8).reshape(height, width).T)
    low_corner = corners.min(axis=0)
    if not np.allclose(rotation, np.eye(2), atol=_ALIGNED_RAD):
        from scipy.ndimage import affine_transform

        first_cell = rotation.T @ (low_corner + 0.5) - 0.5  # SciPy counts from a cell's centre.
        cells = affine_transform(
            cells, rotation.T, first_cell, tuple(shape), order=0, mode="grid-constant", cval=UNKNOWN
        )
    return FloorGrid(cells, T_fixed_grid[:2, 3] + low_corner * cell_m, cell_m)


def _thresholded(percents: Int8[np.ndarray, "x y"]) -> Int8[np.ndarray, "x y"]:
    cells = np.full(percents.shape, UNKNOWN, np.int8)
    cells[(percents >= 0) & (percents < _FREE_BELOW_PERCENT)] = FREE
    cells[percents >= _OCCUPIED_FROM_PERCENT] = OCCUPIED
    return cells
