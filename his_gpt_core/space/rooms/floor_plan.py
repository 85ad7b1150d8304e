"""A scene from above: its walls, the floor between them, and which of that floor is open."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import ndimage

from his_gpt_core.space.floor_map import DUCK_UNDER_M, FLOOR_HOLE_M, LOWEST_FLOOR_M, STEP_OVER_M
from his_gpt_core.space.voxels import columns_of
from his_gpt_core.world.grid import FREE, UNKNOWN, FloorGrid
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import NO_OBJECT, UNNAMED, Scene, SceneObject

PLAN_CELL_M = 0.1
_MARGIN_M = 1.0  # Of empty cells, around all that was seen.
_FARTHEST_M = 40.0  # From the scene's middle along x or y. What lies beyond is in no area.
_MIDDLE_SAMPLES = 1000
_WALL_KINDS = frozenset({"wall", "door", "window"})
_LOWEST_WALL_M = 0.3  # Lower points of a wall may be a threshold, or mislabelled floor.
_BRIDGED_M = 0.4  # Unseen gaps of up to twice this are taken for floor.
# Bands of height. They end at LOWEST_FLOOR_M, STEP_OVER_M, _LOWEST_WALL_M and DUCK_UNDER_M.
_BAND_COUNT = 5
_SUNKEN, _FLOOR, _LOW, _HIGH, _OVERHEAD = range(_BAND_COUNT)

# The index along x, and that along y, of each cell that an object has a point above.
CellsOfThings = Mapping[SceneObject, Int[np.ndarray, "2 _"]]


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Layers of one grid.

    Attributes:
        grid: Gives the cells their places. Its own values are not used.
        walls: With doors and windows. A doorway whose lintel was seen is wall too.
        indoors: The floor, with that under furniture and in small unseen gaps.
        open_floor: Floor that was seen, and that nothing stands on.
        footprints: Of each object that has a finite point.
    """

    grid: FloorGrid
    walls: Bool[np.ndarray, "x y"]
    indoors: Bool[np.ndarray, "x y"]
    open_floor: Bool[np.ndarray, "x y"]
    footprints: CellsOfThings

    def centres(self) -> Float[np.ndarray, "x y 2"]:
        """The place of every cell."""
        return self.grid.centre_of(np.moveaxis(np.indices(self.walls.shape), 0, -1))


def draw_plan(scene: Scene) -> FloorPlan:
    """Project the scene's points, and its live grid's free cells, onto the floor."""
    loose = [scene.clutter.points, _live_floor(scene)]
    items = [item for item in scene.objects if item.label != "ceiling"]
    items += [SceneObject(NO_OBJECT, UNNAMED, points) for points in loose]
    parts = {item: _finite(item) for item in items}
    parts = {item: part for item, part in parts.items() if len(part.points)}
    grid = _grid_around(list(parts.values()))

    layers = np.zeros((3, *grid.cells.shape), bool)
    walls, floor, obstacles = layers
    footprints = {}
    for item, part in parts.items():
        window, bands = _bands_under(part, grid, scene.floor_z)
        floor[window] |= bands[_FLOOR]
        obstacles[window] |= bands[_LOW] | bands[_HIGH]
        if kind_of(item.label) in _WALL_KINDS:
            walls[window] |= bands[_HIGH] | bands[_OVERHEAD]
        corner = [[side.start] for side in window]
        footprints[item] = np.array(np.nonzero(bands.any(axis=0))) + corner

    seen = floor | obstacles | walls
    bridged = distance_to_m(distance_to_m(seen) > _BRIDGED_M) > _BRIDGED_M
    indoors = (seen | bridged) & ~walls
    open_floor = indoors & ~obstacles & (distance_to_m(floor) <= FLOOR_HOLE_M)
    return FloorPlan(grid, walls, indoors, open_floor, footprints)


def _bands_under(
    part: SceneObject, grid: FloorGrid, floor_z: float
) -> tuple[tuple[slice, ...], Bool[np.ndarray, "bands x y"]]:
    """The window of the grid that a part covers, and which bands of height it fills there."""
    x, y, z = columns_of([part.points])
    z -= floor_z
    bands = (z > LOWEST_FLOOR_M).astype(np.int8)
    for is_higher in (z > STEP_OVER_M, z > _LOWEST_WALL_M, z >= DUCK_UNDER_M):
        bands += is_higher

    # All that is off the grid falls into a rim, which is then cut off.
    first, last = grid.index_of(part.bounds).clip(-1, grid.cells.shape)
    numbers = bands.astype(float)
    for axis, origin_m, low, high in zip((x, y), grid.origin, first, last, strict=True):
        axis -= origin_m
        axis /= grid.cell_m
        numbers *= high - low + 1
        numbers += np.floor(axis, out=axis).clip(low, high, out=axis) - low
    filled = np.zeros((_BAND_COUNT, *(last - first + 1)), bool)
    filled.ravel()[numbers.astype(np.int64)] = True
    start = first.clip(min=0)
    stop = (last + 1).clip(max=grid.cells.shape)
    inside = map(slice, start - first, stop - first)
    return tuple(map(slice, start, stop)), filled[(slice(None), *inside)]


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


def _finite(item: SceneObject) -> SceneObject:
    if len(item.points) == 0 or np.isfinite(item.bounds).all():
        return item
    return replace(item, points=item.points[np.isfinite(item.points).all(axis=1)])


def _live_floor(scene: Scene) -> Float[np.ndarray, "points 3"]:
    if scene.grid is None:
        return np.empty((0, 3))
    places = scene.grid.centre_of(np.argwhere(scene.grid.cells == FREE))
    return np.column_stack([places, np.full(len(places), scene.floor_z)])


def _middle_of(parts: list[Float[np.ndarray, "_ 3"]]) -> Float[np.ndarray, " 2"]:
    """The median of evenly spaced samples of all the points."""
    counts = np.array([len(part) for part in parts])
    stride = 1 + counts.sum() // _MIDDLE_SAMPLES
    firsts = (counts - counts.cumsum()) % stride
    samples = [part[first::stride] for part, first in zip(parts, firsts, strict=True)]
    return np.median(columns_of(samples)[:2], axis=1)


def _grid_around(parts: list[SceneObject]) -> FloorGrid:
    """Its cells line up with the frame's origin, so they stay in place as the map grows."""
    parts = parts or [SceneObject(NO_OBJECT, UNNAMED, np.zeros((1, 3)))]
    middle = _middle_of([part.points for part in parts])
    corners = np.concatenate([part.bounds[:, :2] for part in parts])
    low = np.maximum(corners.min(axis=0), middle - _FARTHEST_M) - _MARGIN_M
    high = np.minimum(corners.max(axis=0), middle + _FARTHEST_M) + _MARGIN_M
    origin = np.floor(low / PLAN_CELL_M) * PLAN_CELL_M
    shape = np.ceil((high - origin) / PLAN_CELL_M).astype(int).clip(min=1)
    return FloorGrid(np.full(shape, UNKNOWN, np.int8), origin, PLAN_CELL_M)
