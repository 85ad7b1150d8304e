"""Distances and rays against a scene's own points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from his_gpt_core.space.geometry import quick_tree
from his_gpt_core.space.voxels import (
    NOTHING,
    SIGHT_VOXEL_M,
    FilledVoxels,
    columns_of,
    precision_of,
    thinned,
)
from his_gpt_core.world.scene import WALL_LABELS, Scene, SceneObject

_FOOTPRINT_CELL_M = 0.04
_BOX_ANGLE_STEP_DEG = 2
_BOX_ANGLES_RAD = np.radians(np.arange(0, 180, _BOX_ANGLE_STEP_DEG))
_BOX_DIRECTIONS = np.array([np.cos(_BOX_ANGLES_RAD), np.sin(_BOX_ANGLES_RAD)])
_RAY_STEPS_PER_BATCH = 32  # Rays that have hit something are dropped between batches.

# The heights between which points are taken as wall: those of a labelled wall, and of clutter.
_WALL_HEIGHTS_M = (0.15, 1.3)
_TALL_CLUTTER_HEIGHTS_M = (1.2, 1.7)
_WALL_SPACING_M = 0.015
_WALL_HIT_M = 0.035  # A line that passes this near to a wall's point is blocked.
_WALL_CELL_M = 0.05
_WALL_CELLS = 1024  # A power of two.
_LINE_STEP_M = 0.02
_LINE_STEPS_PER_BATCH = 100  # Most long lines are blocked early, and are dropped between batches.
_LEAST_LINE_M = 1e-6


class ObjectShape:
    """One object's search trees, built when first needed."""

    def __init__(self, points: Float[np.ndarray, "points 3"]) -> None:
        self._points = points

    @cached_property
    def surface(self) -> KDTree:
        """A tree of all the points."""
        return quick_tree(self._points)

    @cached_property
    def from_above(self) -> Float[np.ndarray, "points 2"]:
        """The thinned points, seen from above."""
        return thinned(self._points[:, :2], _FOOTPRINT_CELL_M)

    @cached_property
    def footprint(self) -> KDTree:
        """A tree of those."""
        return KDTree(self.from_above)

    @cached_property
    def size_m(self) -> Float[np.ndarray, " 3"]:
        """Length, width and height of the tightest upright box."""
        extents = np.ptp(self.from_above @ _BOX_DIRECTIONS, axis=0)
        boxes = extents.reshape(2, -1)  # Each column is two extents at right angles.
        width, length = np.sort(boxes[:, boxes.sum(axis=0).argmin()])
        return np.array([length, width, np.ptp(self._points[:, 2])])

    def outline(self, most: int) -> Float[np.ndarray, "points 2"]:
        """The footprint, thinned to at most so many points."""
        return self.from_above[:: 1 + len(self.from_above) // most]

    def nearest_xy(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places 2"]:
        """The point of the footprint that is nearest to each place."""
        _, nearest = self.footprint.query(places[..., :2])
        return self.from_above[nearest]

    def gap_m(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places"]:
        """The horizontal distance to the nearest edge."""
        return self.footprint.query(places[..., :2])[0]


class Footprints:
    """Several objects' footprints in one array, to be measured all at once.

    Each is thinned to at most `most` points, and `counts` says how many it has.
    """

    def __init__(self, items: Sequence[SceneObject], most: int = 2**62) -> None:
        parts = [shape_of(item).outline(most) for item in items]
        self.points = np.concatenate([np.empty((0, 2)), *parts])
        self.counts = np.array([len(part) for part in parts], int)
        self._starts = self.counts.cumsum() - self.counts

    def least(self, values: Float[np.ndarray, " points"]) -> Float[np.ndarray, " objects"]:
        """The least of each object's values."""
        return np.minimum.reduceat(values, self._starts)

    def mean(self, values: Float[np.ndarray, "points dims"]) -> Float[np.ndarray, "objects dims"]:
        """The mean of each object's values."""
        return np.add.reduceat(values, self._starts) / self.counts[:, None]

    def nearest(
        self, place: np.ndarray
    ) -> tuple[Float[np.ndarray, " objects"], Float[np.ndarray, "objects 2"]]:
        """How far each object's nearest edge is, and where."""
        squares = (self.points[:, 0] - place[0]) ** 2 + (self.points[:, 1] - place[1]) ** 2
        least = self.least(squares)
        ties = np.flatnonzero(squares == least.repeat(self.counts))
        first_of_each = ties[np.searchsorted(ties, self._starts)]
        return np.sqrt(least), self.points[first_of_each]


def _wall_cells(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """The grid wraps around, so it has one size for every scene."""
    return tuple(
        np.floor(axis / _WALL_CELL_M).astype(np.int64) & (_WALL_CELLS - 1) for axis in (x, y)
    )


def _places_between(
    scene: Scene, parts: Sequence[Float[np.ndarray, "_ 3"]], heights_m: tuple[float, float]
) -> Float[np.ndarray, "2 places"]:
    """The x and y of those of some points that are between two heights above the floor."""
    columns = columns_of(parts, precision_of(scene))
    heights = columns[2] - scene.floor_z
    low, high = heights_m
    return columns[:2].compress((heights > low) & (heights < high), axis=1)


class Sight:
    """What stands between two places: voxels for rays, and the walls as seen from above."""

    def __init__(self, scene: Scene) -> None:
        self.voxels = FilledVoxels(scene)
        walls = [item.points for item in scene.objects if item.label in WALL_LABELS]
        labelled_wall = _places_between(scene, walls, _WALL_HEIGHTS_M)
        tall_clutter = _places_between(scene, [scene.clutter.points], _TALL_CLUTTER_HEIGHTS_M)
        wall_places = np.hstack([labelled_wall, tall_clutter]).T
        self._walls = KDTree(thinned(wall_places, _WALL_SPACING_M), balanced_tree=False)
        # The cells in or beside a wall. Looking here first spares most searches of the tree.
        self._near_wall = np.zeros((_WALL_CELLS, _WALL_CELLS), bool)
        neighbours = np.argwhere(np.ones((3, 3))) - 1
        for shift in _WALL_CELL_M * neighbours:
            x, y = (self._walls.data + shift).T
            self._near_wall[_wall_cells(x, y)] = True

    def cast(
        self,
        origin: Float[np.ndarray, " 3"],
        directions: Float[np.ndarray, "rays 3"],
        far_m: float,
        near_m: float = 0.2,
    ) -> tuple[Int[np.ndarray, " rays"], Float[np.ndarray, " rays"]]:
        """The id that each unit ray hits first, from `near_m` to `far_m`, and how far off.

        A ray that hits nothing gives NOTHING and infinity.
        """
        ranges = np.arange(near_m, max(far_m, near_m) + SIGHT_VOXEL_M, SIGHT_VOXEL_M / 2)
        ids = np.full(len(directions), NOTHING)
        hit_m = np.full(len(directions), np.inf)
        drop_m = origin[2] - self.voxels.lowest_z  # A ray that has sunk so far hits nothing more.
        for batch in np.array_split(ranges, 1 + len(ranges) // _RAY_STEPS_PER_BATCH):
            has_sunk = batch[0] * -directions[:, 2] > max(drop_m, 0)
            rays = np.flatnonzero((ids == NOTHING) & ~has_sunk)
            hits = self.voxels.at(origin + batch[:, None] * directions[rays, None, :])
            first = (hits != NOTHING).argmax(axis=1)
            ids[rays] = hits[np.arange(len(rays)), first]
            hit_m[rays] = batch[first]
        return ids, np.where(ids == NOTHING, np.inf, hit_m)

    def walls_between(
        self,
        start: Float[np.ndarray, " _"],
        ends: Float[np.ndarray, "lines _"],
        spare_m: float = 0.09,
    ) -> Bool[np.ndarray, " lines"]:
        """Whether a wall crosses the line from `start` to each end, seen from above.

        The last `spare_m` is not checked, since many things hang on a wall.
        """
        lines = ends[:, :2] - start[:2]
        lengths_m = np.linalg.norm(lines, axis=1)
        directions = lines.T / lengths_m.clip(_LEAST_LINE_M)
        checked_m = lengths_m - spare_m
        blocked = np.zeros(len(ends), bool)
        batch_m = _LINE_STEPS_PER_BATCH * _LINE_STEP_M
        for from_m in np.arange(0, lengths_m.max(initial=0) - spare_m, batch_m):
            rows = np.flatnonzero(~blocked & (checked_m > from_m))
            steps_m = from_m + np.arange(_LINE_STEPS_PER_BATCH) * _LINE_STEP_M
            x, y = start[:2, None, None] + directions[:, rows, None] * steps_m
            near = self._near_wall[_wall_cells(x, y)] & (steps_m < checked_m[rows, None])
            samples = np.column_stack([x[near], y[near]])
            gaps_m, _ = self._walls.query(samples, distance_upper_bound=_WALL_HIT_M)
            sample_rows, _ = np.nonzero(near)
            blocked[rows[sample_rows[np.isfinite(gaps_m)]]] = True
        return blocked

    def wall_between(self, start: Float[np.ndarray, " _"], end: Float[np.ndarray, " _"]) -> bool:
        """As `walls_between`, for one line."""
        return bool(self.walls_between(start, end[None])[0])


_shapes: WeakKeyDictionary[SceneObject, ObjectShape] = WeakKeyDictionary()
_sights: WeakKeyDictionary[Scene, Sight] = WeakKeyDictionary()


def shape_of(item: SceneObject) -> ObjectShape:
    """The object's search trees, which are kept for as long as it lives."""
    shape = _shapes.get(item)
    if shape is None:
        shape = _shapes.setdefault(item, ObjectShape(item.points))
    return shape


def keep_unchanged_shapes(earlier: Scene, scene: Scene) -> None:
    """Give each object whose points are as in an earlier revision the trees that it had there."""
    for item in scene.objects:
        before = earlier.by_id.get(item.id)
        if before is not None and np.array_equal(before.points, item.points):
            _shapes.setdefault(item, shape_of(before))


def sight_in(scene: Scene) -> Sight:
    """The scene's `Sight`, which is kept for as long as it lives."""
    sight = _sights.get(scene)
    if sight is None:
        sight = _sights.setdefault(scene, Sight(scene))
    return sight


def gap_between(first: SceneObject, second: SceneObject) -> float:
    """The horizontal distance between two objects' nearest edges."""
    return float(shape_of(second).gap_m(shape_of(first).from_above).min())
