"""Free, occupied and unknown floor, from a scene's points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy import ndimage

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE, OCCUPIED, UNKNOWN, FloorGrid
from his_gpt_core.world.scene import Scene

CELL_M = 0.05
STEP_OVER_M = 0.12
DUCK_UNDER_M = 1.5
FLOOR_HOLE_M = 0.2  # scans miss patches of floor; a cell this near to seen floor counts as seen
MOST_CELLS = 9_000_000


@dataclass(frozen=True, eq=False)
class FloorMap:
    grid: FloorGrid
    clearance_m: Float[np.ndarray, "x y"]
    height_m: Float[np.ndarray, "x y"]

    def sample(self, layer: np.ndarray, places: Float[np.ndarray, "*places _"]) -> np.ndarray:
        """A layer's values at some places; the rim, which is unknown space, stands for all that is outside."""
        index = self.grid.index_of(places).clip(0, np.array(layer.shape) - 1)
        return layer[index[..., 0], index[..., 1]]


def map_floor(scene: Scene) -> FloorMap:
    points = scene.to_cloud().points
    heights = points[:, 2] - scene.floor_z
    kept = (heights > -0.2) & (heights < DUCK_UNDER_M)
    places, heights = points[kept, :2].astype(float), heights[kept]
    corners = [places.min(axis=0), places.max(axis=0)] if len(places) else [np.zeros(2)]
    if scene.grid is not None:
        known = scene.grid.centre_of(np.argwhere(scene.grid.cells != UNKNOWN))
        corners += [known.min(axis=0), known.max(axis=0)] if len(known) else []
    origin = np.min(corners, axis=0) - 0.5
    shape = np.ceil((np.max(corners, axis=0) + 0.5 - origin) / CELL_M).astype(int)
    if shape.prod() > MOST_CELLS:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"the scene spans {shape[0] * CELL_M:.0f} by {shape[1] * CELL_M:.0f} m; "
            f"routes are planned on at most {MOST_CELLS * CELL_M**2:.0f} square metres",
        )
    grid = FloorGrid(np.full(shape, UNKNOWN, np.int8), origin, CELL_M)
    index = grid.index_of(places)
    solid = heights > STEP_OVER_M

    unseen = np.ones(shape, bool)
    unseen[tuple(index[~solid].T)] = False
    if not unseen.all():
        grid.cells[ndimage.distance_transform_edt(unseen, sampling=CELL_M) <= FLOOR_HOLE_M] = FREE
    if scene.grid is not None:
        _overlay(grid, scene.grid)
    height = np.zeros(shape, np.float32)
    np.maximum.at(height, tuple(index[solid].T), heights[solid].astype(np.float32))
    grid.cells[height > 0] = OCCUPIED

    open_cells = grid.cells != OCCUPIED
    open_cells[0, 0] = False  # the transform needs one obstacle, and this corner is never walked on
    return FloorMap(grid, ndimage.distance_transform_edt(open_cells, sampling=CELL_M), height)


def _overlay(grid: FloorGrid, live: FloorGrid) -> None:
    index = live.index_of(grid.centre_of(np.moveaxis(np.indices(grid.cells.shape), 0, -1)))
    inside = ((index >= 0) & (index < live.cells.shape)).all(axis=-1)
    states = live.cells[tuple(index[inside].T)]
    grid.cells[inside] = np.where(states == UNKNOWN, grid.cells[inside], states)
