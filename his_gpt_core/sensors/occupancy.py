"""A `FloorGrid` from `nav_msgs/OccupancyGrid`."""

import numpy as np

from his_gpt_core.sensors.messages import Message, Transform, matrix_of_pose
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE, OCCUPIED, UNKNOWN, FloorGrid

MAX_CELLS = 25_000_000
_FREE_BELOW, _OCCUPIED_FROM = 25, 65  # the thresholds of Nav2's map saver


def decode_grid(message: Message, T_fixed_frame: Transform) -> FloorGrid:
    """Resampled where the map is turned against the fixed frame."""
    width, height, cell_m = message.info.width, message.info.height, float(message.info.resolution)
    if not (0.001 < cell_m < 10 and 0 < width * height == len(message.data)):
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"the grid of {width} x {height} cells of {cell_m:g} m came with {len(message.data)} values",
        )
    T_fixed_grid = T_fixed_frame @ matrix_of_pose(message.info.origin)
    turn, offset = T_fixed_grid[:2, :2], T_fixed_grid[:2, 3]
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ turn.T
    shape = np.ceil(np.ptp(corners, axis=0) - 1e-3).astype(int)
    if shape.prod() > MAX_CELLS:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"the grid has {shape.prod():,} cells, and the limit is {MAX_CELLS:,}",
        )
    values = np.frombuffer(message.data, np.int8).reshape(height, width).T
    cells = np.full(values.shape, UNKNOWN, np.int8)
    cells[(values >= 0) & (values < _FREE_BELOW)] = FREE
    cells[values >= _OCCUPIED_FROM] = OCCUPIED
    low = corners.min(axis=0)
    if not np.allclose(turn, np.eye(2), atol=1e-6):
        from scipy.ndimage import affine_transform

        start = turn.T @ (low + 0.5) - 0.5
        cells = affine_transform(
            cells, turn.T, start, tuple(shape), order=0, mode="grid-constant", cval=UNKNOWN
        )
    return FloorGrid(cells, offset + low * cell_m, cell_m)
