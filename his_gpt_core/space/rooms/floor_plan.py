"""A scene from above: its walls, the floor between them, and which of that floor is open."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import ndimage

from his_gpt_core.space.floor_map import DUCK_UNDER_M, FLOOR_HOLE_M, LOWEST_FLOOR_M, STEP_OVER_M
from his_gpt_core.world.grid import FREE, UNKNOWN, FloorGrid
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import Scene

PLAN_CELL_M = 0.1
_MARGIN_M = 1.0  # Of empty cells, around all that was seen.
_FARTHEST_M = 40.0  # From the scene's middle along x or y. What lies beyond is in no area.
_MIDDLE_SAMPLES = 1000
_WALL_KINDS = frozenset({"wall", "door", "window"})
_LOWEST_WALL_M = 0.3  # Lower points of a wall may be a threshold, or mislabelled floor.
_BRIDGED_M = 0.4  # Unseen gaps of up to twice this are taken for floor.


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Layers of one grid.

    Attributes:
        grid: Gives the cells their places. Its own values are not used.
        walls: With doors and windows. A doorway whose lintel was seen is wall too.
        indoors: The floor, with that under furniture and in small unseen gaps.
        open_floor: Floor that was seen, and that nothing stands on.
    """

    grid: FloorGrid
    walls: Bool[np.ndarray, "x y"]
    indoors: Bool[np.ndarray, "x y"]
    open_floor: Bool[np.ndarray, "x y"]

    def centres(self) -> Float[np.ndarray, "x y 2"]:
        """The place of every cell."""
        return self.grid.centre_of(np.moveaxis(np.indices(self.walls.shape), 0, -1))


def draw_plan(scene: Scene) -> FloorPlan:
    """Project the scene's points, and its live grid's free cells, onto the floor."""
    parts = [item.points for item in scene.objects if item.label != "ceiling"]
    points = _finite([*parts, scene.clutter.points, _live_floor(scene)])
    heights = points[:, 2] - scene.floor_z
    wall_points = _finite(
        [item.points for item in scene.objects if kind_of(item.label) in _WALL_KINDS]
    )
    grid = _grid_around(points)

    walls = cells_under(grid, wall_points[wall_points[:, 2] - scene.floor_z > _LOWEST_WALL_M])
    floor = cells_under(grid, points[(heights > LOWEST_FLOOR_M) & (heights <= STEP_OVER_M)])
    obstacles = cells_under(grid, points[(heights > STEP_OVER_M) & (heights < DUCK_UNDER_M)])
    seen = floor | obstacles | walls
    bridged = distance_to_m(distance_to_m(seen) > _BRIDGED_M) > _BRIDGED_M
    indoors = (seen | bridged) & ~walls
    open_floor = indoors & ~obstacles & (distance_to_m(floor) <= FLOOR_HOLE_M)
    return FloorPlan(grid, walls, indoors, open_floor)


def cells_under(grid: FloorGrid, points: Float[np.ndarray, "points _"]) -> Bool[np.ndarray, "x y"]:
    """Which cells have a point above them."""
    x, y = grid.index_of(points).T
    width, depth = grid.cells.shape
    on_grid = (x >= 0) & (x < width) & (y >= 0) & (y < depth)
    cells = np.zeros((width, depth), bool)
    cells[x[on_grid], y[on_grid]] = True
    return cells


def distance_to_m(cells: Bool[np.ndarray, "x y"]) -> Float[np.ndarray, "x y"]:
    """From every cell to the nearest of these, which is infinite if there are none."""
    if not cells.any():
        return np.full(cells.shape, np.inf)
    return ndimage.distance_transform_edt(~cells, sampling=PLAN_CELL_M)


def spread(ids: Int[np.ndarray, "x y"], reach_m: float = np.inf) -> Int[np.ndarray, "x y"]:
    """Give each cell whose id is negative the nearest other id, if one is within reach."""
    if (ids < 0).all():
        return ids
    gaps_m, nearest = ndimage.distance_transform_edt(ids < 0, PLAN_CELL_M, return_indices=True)
    return np.where(gaps_m <= reach_m, ids[tuple(nearest)], ids)


def _finite(parts: list[np.ndarray]) -> Float[np.ndarray, "points 3"]:
    points = np.concatenate([np.empty((0, 3)), *parts])
    return points if np.isfinite(points).all() else points[np.isfinite(points).all(axis=1)]


def _live_floor(scene: Scene) -> Float[np.ndarray, "points 3"]:
    if scene.grid is None:
        return np.empty((0, 3))
    places = scene.grid.centre_of(np.argwhere(scene.grid.cells == FREE))
    return np.column_stack([places, np.full(len(places), scene.floor_z)])


def _grid_around(points: Float[np.ndarray, "points 3"]) -> FloorGrid:
    """Its cells line up with the frame's origin, so they stay in place as the map grows."""
    places = points[:, :2] if len(points) else np.zeros((1, 2))
    middle = np.median(places[:: 1 + len(places) // _MIDDLE_SAMPLES], axis=0)
    low = np.maximum([axis.min() for axis in places.T], middle - _FARTHEST_M) - _MARGIN_M
    high = np.minimum([axis.max() for axis in places.T], middle + _FARTHEST_M) + _MARGIN_M
    origin = np.floor(low / PLAN_CELL_M) * PLAN_CELL_M
    shape = np.ceil((high - origin) / PLAN_CELL_M).astype(int).clip(min=1)
    return FloorGrid(np.full(shape, UNKNOWN, np.int8), origin, PLAN_CELL_M)
