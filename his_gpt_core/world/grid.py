"""The floor seen from above."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int, Int8

UNKNOWN, FREE, OCCUPIED = -1, 0, 100  # as in nav_msgs/OccupancyGrid


@dataclass(frozen=True, eq=False)
class FloorGrid:
    """`cells[i, j]` covers x from `origin[0] + i * cell_m`, and y from `origin[1] + j * cell_m`."""

    cells: Int8[np.ndarray, "x y"]
    origin: Float[np.ndarray, " 2"]
    cell_m: float

    def index_of(self, points: Float[np.ndarray, "*points _"]) -> Int[np.ndarray, "*points 2"]:
        return np.floor((points[..., :2] - self.origin) / self.cell_m).astype(np.int64)

    def centre_of(self, index: Int[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points 2"]:
        return self.origin + (index + 0.5) * self.cell_m
