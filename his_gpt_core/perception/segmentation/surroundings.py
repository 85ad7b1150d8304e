"""What lies around each patch, from a coarse occupancy grid of the room.

The shipped segmenter was trained on exactly these features.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy import ndimage

_CELL_M = 0.1
# The tops of a column's layers. The floor is one more layer under them, and the rest one above.
_LAYER_TOPS_M = np.array([0.2, 0.35, 0.55, 0.68, 0.82, 1.0, 1.3, 1.6, 1.9, 2.15])
_FLOOR_LAYER = 0

_DIRECTIONS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
_RAY_CELLS = 8
_MARGIN_CELLS = _RAY_CELLS + 1

# A column is a wall if it is this tall, or nearly as tall as anything in the room.
_WALL_HEIGHT_M = 2.15
_BELOW_TALLEST_M = 0.1


class Surroundings:
    """Which layers of each vertical column are occupied. All points are in the room's frame."""

    def __init__(
        self, voxels: Float[np.ndarray, "voxels 3"], floor: Float[np.ndarray, "points 3"]
    ) -> None:
        self._origin = voxels[:, :2].min(axis=0) - _MARGIN_CELLS * _CELL_M
        cells = self._cells_of(voxels)
        shape = cells.max(axis=0) + _MARGIN_CELLS + 1

        self._occupied = np.zeros((*shape, len(_LAYER_TOPS_M) + 2), bool)
        layers = 1 + np.searchsorted(_LAYER_TOPS_M, voxels[:, 2])
        self._occupied[cells[:, 0], cells[:, 1], layers] = True
        floor_cells = self._cells_of(floor)
        floor_cells = floor_cells[((floor_cells >= 0) & (floor_cells < shape)).all(axis=1)]
        self._occupied[floor_cells[:, 0], floor_cells[:, 1], _FLOOR_LAYER] = True

        self._top_m = np.zeros(shape, np.float32)
        np.maximum.at(self._top_m, tuple(cells.T), voxels[:, 2])

    def above_and_below(
        self, centres: Float[np.ndarray, "patches 3"]
    ) -> Float[np.ndarray, "patches features"]:
        """The occupied layers of each patch's own column, and of the nine columns around it."""
        x, y = self._cells_of(centres).T
        steps = (-1, 0, 1)
        around = np.sum([self._occupied[x + i, y + j] for i in steps for j in steps], axis=0)
        return np.hstack([self._occupied[x, y] - 0.5, np.sqrt(around) / 2 - 0.5])

    def sideways(
        self, centres: Float[np.ndarray, "patches 3"]
    ) -> list[Float[np.ndarray, "patches 4"]]:
        """Along rays towards +x, +y, -x and -y: floor, anything at all, height, and walls.

        Each of the first three is given for a near stretch of the ray and for a far one.
        """
        steps = _DIRECTIONS[:, None] * np.arange(1, _RAY_CELLS + 1)[:, None]
        ray_cells = self._cells_of(centres)[:, None, None] + steps
        rays = tuple(np.moveaxis(ray_cells, -1, 0))  # Indexes a grid as (patch, direction, step).

        has_floor = self._occupied[..., _FLOOR_LAYER][rays]
        has_anything = self._occupied.max(axis=2)[rays]
        tops_m = self._top_m[rays]
        wall_height_m = min(_WALL_HEIGHT_M, self._top_m.max() - _BELOW_TALLEST_M)
        is_wall = ndimage.maximum_filter(self._top_m, 2)[rays] > wall_height_m
        is_past_wall = np.maximum.accumulate(is_wall, axis=2)
        return [
            has_floor[..., :3].mean(axis=2) * 2 - 1,
            has_floor[..., 3:].mean(axis=2) * 2 - 1,
            has_anything[..., 1:4].mean(axis=2) * 2 - 1,
            has_anything[..., 4:].mean(axis=2) * 2 - 1,
            np.tanh(tops_m[..., 1:3].max(axis=2) - centres[:, 2:]),
            np.tanh(tops_m[..., 3:6].max(axis=2) - centres[:, 2:]),
            is_past_wall.mean(axis=2) * 2 - 0.5,
        ]

    def _cells_of(self, points: Float[np.ndarray, "points 3"]) -> Int[np.ndarray, "points 2"]:
        return ((points[:, :2] - self._origin) // _CELL_M).astype(int)
