"""How much of the room a map holds."""

from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Bool, Float
from scipy import ndimage
from scipy.spatial import ConvexHull, Delaunay

from his_gpt_core.space.floor_map import CELL_M, LOWEST_FLOOR_M, MOST_CELLS, STEP_OVER_M
from his_gpt_core.world.grid import FREE, UNKNOWN, FloorGrid
from his_gpt_core.world.scene import WALL_LABELS, Scene, has_given_label

WHOLE_SHARE = 0.8  # Even a full scan lacks the floor behind furniture, and has open doorways.

_CELL_M = 0.2
_BORDER_CELLS = 2
_GAP_CELLS = 1  # An outline this near to a wall is walled, since scans have holes.
_WALL_HEIGHTS_M = (1.2, 2.0)  # Whatever is this high bounds the room, as a wardrobe or a door does.
_LEAST_INDOOR_SHARE = 0.1  # A part with less seen is outside, as in the crook of an L-shaped home.
_CELL_CORNERS = 0.5 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])

Cells = Bool[np.ndarray, "x y"]

_shares: WeakKeyDictionary[Scene, float] = WeakKeyDictionary()


def seen_share(scene: Scene) -> float:
    """An estimate from 0 to 1, for the rooms that the map reaches into."""
    if scene not in _shares:
        _shares[scene] = 1.0 if _is_an_inventory(scene) else _estimate(scene)
    return _shares[scene]


def _is_an_inventory(scene: Scene) -> bool:
    """Objects that were all given, with no walls, are all that their giver means there to be."""
    are_given = all(
        has_given_label(item) and item.label not in WALL_LABELS for item in scene.objects
    )
    return bool(scene.things) and are_given


def _estimate(scene: Scene) -> float:
    cloud = scene.to_cloud()
    heights_m = cloud.points[:, 2] - scene.floor_z
    is_kept = (heights_m > LOWEST_FLOOR_M) & (heights_m < _WALL_HEIGHTS_M[1])
    if not is_kept.any():
        return 0.0
    wall_ids = [item.id for item in scene.objects if item.label in WALL_LABELS]
    is_labelled_wall = np.isin(np.asarray(cloud.instances), wall_ids) & (heights_m > STEP_OVER_M)
    is_wall = is_labelled_wall | (heights_m > _WALL_HEIGHTS_M[0])

    grid = _grid_around(cloud.points[is_kept, :2])
    seen = _cells_with(grid, cloud.points[is_kept])
    walls = _cells_with(grid, cloud.points[is_kept & is_wall])
    share = _share_within_walls(seen, walls)
    if scene.grid is not None and (scene.grid.cells == FREE).any():
        share = min(share, _share_of_free(scene.grid, grid, ndimage.binary_dilation(seen)))
    return share


def _share_within_walls(seen: Cells, walls: Cells) -> float:
    """Of the floor that the seen cells span, less what may lie beyond where no wall ends it.

    An area grows with the square of its outline. So with half of the outline walled, about a
    quarter of the room has been seen.
    """
    parts, _ = ndimage.label(_hull_of(seen) & ~walls)
    seen_counts = np.bincount(parts[seen], minlength=parts.max() + 1)
    is_indoors = seen_counts > _LEAST_INDOOR_SHARE * np.bincount(parts.ravel())
    room = is_indoors[parts] & (parts > 0)
    if not room.any():
        return 0.0
    outline = ndimage.binary_dilation(room) & ~room
    is_walled = ndimage.binary_dilation(walls, iterations=_GAP_CELLS)[outline]
    return float(seen[room].mean() * is_walled.mean() ** 2)


def _share_of_free(robots: FloorGrid, grid: FloorGrid, seen: Cells) -> float:
    """The robot's own map knows of floor that the camera has never faced."""
    index = grid.index_of(robots.centre_of(np.argwhere(robots.cells == FREE)))
    index = index.clip(0, np.array(seen.shape) - 1)  # The border is never seen.
    return float(seen[tuple(index.T)].mean())


def _grid_around(places: Float[np.ndarray, "places 2"]) -> FloorGrid:
    """Of a map that is too large for routes, it holds the middle."""
    reach_m = np.sqrt(MOST_CELLS) * CELL_M / 2
    middle = np.median(places, axis=0)
    low = np.maximum(places.min(axis=0), middle - reach_m) - _BORDER_CELLS * _CELL_M
    high = np.minimum(places.max(axis=0), middle + reach_m)
    shape = ((high - low) / _CELL_M).astype(int) + _BORDER_CELLS + 1
    return FloorGrid(np.full(shape, UNKNOWN, np.int8), low.astype(float), _CELL_M)


def _cells_with(grid: FloorGrid, points: Float[np.ndarray, "points 3"]) -> Cells:
    index = grid.index_of(points)
    is_inside = ((index >= 0) & (index < grid.cells.shape)).all(axis=1)
    cells = np.zeros(grid.cells.shape, bool)
    cells[tuple(index[is_inside].T)] = True
    return cells


def _hull_of(cells: Cells) -> Cells:
    corners = (np.argwhere(cells)[:, None] + _CELL_CORNERS).reshape(-1, 2)
    hull = Delaunay(corners[ConvexHull(corners).vertices])
    return hull.find_simplex(np.moveaxis(np.indices(cells.shape), 0, -1)) >= 0
