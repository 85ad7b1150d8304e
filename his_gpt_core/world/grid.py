"""The floor seen from above."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int, Int8

UNKNOWN, FREE, OCCUPIED = -1, 0, 100  # as in nav_msgs/OccupancyGrid


@dataclass(frozen=True, eq=False)
class FloorGrid:
    """An occupancy grid. Cell `[i, j]` has its lowest corner at `origin + (i, j) * cell_m`."""

    cells: Int8[np.ndarray, "x y"]
    origin: Float[np.ndarray, " 2"]
    cell_m: float

    def index_of(self, points: Float[np.ndarray, "*points _"]) -> Int[np.ndarray, "*points 2"]:
        """The cell below each point, which may be outside the grid."""
        return np.floor((points[..., :2] - self.origin) / self.cell_m).astype(np.int64)

    def centre_of(self, index: Int[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points 2"]:
        """The x and y of each cell's centre."""
        return self.origin + (index + 0.5) * self.cell_m
