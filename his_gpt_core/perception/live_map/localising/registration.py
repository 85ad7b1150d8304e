"""Point-to-plane ICP of one view against the voxel map.

It is not Open3D's, which would move a view along a bare wall, where nothing holds it, and cannot
be told that walls count for more than furniture.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial.transform import Rotation

from his_gpt_core.perception.live_map.voxel_map import VoxelMap
from his_gpt_core.space.geometry import (
    LocalShape,
    group_means,
    quick_tree,
    row_dots,
    voxel_groups,
    voxel_means,
)

Rigid = Float[np.ndarray, "4 4"]
CellMask = Bool[np.ndarray, " cells"]

MAP_CELL_M = 0.08
_MOST_MAP_VOXELS = 300_000  # A larger map is thinned first.

FACET_M = 0.14
MOST_VIEW_POINTS = 3000
_MOST_FACETS = 400
_NORMAL_NEIGHBOURS = 7
_MOST_ROUGHNESS = 0.2
_UPRIGHT_COSINE = 0.5  # Between an upright facet's normal and the vertical, at most.

_KERNEL_WIDTHS_M = (0.2, 0.1, 0.05, 0.03)  # One round each. A facet this far off counts a quarter.
_IN_PLACE_M = 0.01  # A view that a round leaves this near to where it was given needs no more.
_REACH_KERNELS = 2  # A facet is paired with nothing that is farther than this, and a cell.
# Sought from this far in front at first, a facet finds its own side of a thin wall.
_NEAR_FACE_M = 0.03
_MOST_ASIDE_M = 0.055  # A facet beyond the map's edge must not be drawn to that edge.
_HALF_WEIGHT_RANGE_M = 4.0  # Distant depth is noisy.
_WALL_WEIGHT = 4.0  # Furniture may have been pushed since it was mapped.
# While the map grows, height and tilt are corrected only in part, or the first view's would pass
# to all the others. A view of what is this old is corrected in full.
_UPRIGHT_GAIN = 0.7
_REVISIT_S = 30.0
_LEVER_M = 2.0  # A turn counts as the movement that it gives at this distance.
# The view moves only in directions that this many facets, and this share of them, push along.
_FEWEST_HOLDING_FACETS = 1.5
_LEAST_HOLDING_SHARE = 0.005

# A correction's size is how far it moves things that are this far from the sensor.
_REACH_M = 3.0
_NEGLIGIBLE_M = 0.02  # Registration's own error, which would otherwise add up.
# Noisy depth makes thick surfaces, in which a view can slide 5 cm and fit no better. Fused there,
# it would draw the map after it. So a correction must improve the fit by more than chance would.
_LEAST_GAIN_SIGMAS = 3.0
_LEAST_GAIN_AT_REST_SIGMAS = 6.0  # A fixed camera gives chance 100,000 tries a day.

_ON_SURFACE_M = 0.05
_ALONG_SURFACE_M = 0.12
AGREEING_SHARE = 0.5  # Of a view's upright facets.
_FEWEST_CROSSWISE_FACETS = 4  # With fewer across the rest, the view could have slid along a wall.


@dataclass(frozen=True, eq=False)
class Facets:
    """Small flat pieces of what was seen from `eye`, whose normals point to its side."""

    eye: Float[np.ndarray, " 3"]
    centres: Float[np.ndarray, "facets 3"]
    normals: Float[np.ndarray, "facets 3"]
    facet_m2: float

    @classmethod
    def of(cls, points: Float[np.ndarray, "points 3"], eye: Float[np.ndarray, " 3"]) -> Facets:
        if len(points) > MOST_VIEW_POINTS:  # A fixed stride would line up with an image's columns.
            points = points[np.random.default_rng(0).integers(0, len(points), MOST_VIEW_POINTS)]
        if len(points) == 0:
            return cls(eye, points, points, 0.0)
        patches = np.ascontiguousarray(voxel_means(points, FACET_M))
        count = min(len(patches), _MOST_FACETS)
        centres = patches[np.arange(count) * len(patches) // count]
        shape = LocalShape.of(patches, _NORMAL_NEIGHBOURS, at=centres)
        is_flat = (shape.roughness < _MOST_ROUGHNESS) & shape.normals.any(axis=1)
        centres = centres[is_flat]
        normals = shape.normals[is_flat].astype(float)
        normals[row_dots(normals, eye - centres) < 0] *= -1
        return cls(eye, centres, normals, len(patches) / count * FACET_M**2)

    @property
    def is_upright(self) -> Bool[np.ndarray, " facets"]:
        """Only these say where the view is: a floor fits anywhere."""
        return np.abs(self.normals[:, 2]) < _UPRIGHT_COSINE

    def moved(self, T_new_old: Rigid) -> Facets:
        rotation, translation = T_new_old[:3, :3], T_new_old[:3, 3]
        eye = rotation @ self.eye + translation
        centres = self.centres @ rotation.T + translation
        return Facets(eye, centres, self.normals @ rotation.T, self.facet_m2)


class MapSurfaces:
    """The map, thinned to one point a cell and ready to be searched.

    Attributes:
        born_s: When each cell was first seen.
        newest_s: When any was last seen.
        floor_z: In the map's frame.
    """

    def __init__(self, voxel_map: VoxelMap, wall_ids: Collection[int], floor_z: float) -> None:
        voxels = voxel_map.voxels
        alive = np.flatnonzero(voxels.strength[: voxel_map.count] > 0)
        alive = alive[:: 1 + len(alive) // _MOST_MAP_VOXELS]
        points = voxels.points.take(alive, axis=1).T
        cell = voxel_groups(points, MAP_CELL_M)
        self.points = group_means(cell, points) if len(alive) else points
        self.born_s = np.full(len(self.points), np.inf)
        np.minimum.at(self.born_s, cell, voxels.born_s[alive])
        self.is_wall = np.zeros(len(self.points), bool)
        self.is_wall[cell[np.isin(voxels.owners[alive], list(wall_ids))]] = True
        self.newest_s = float(voxels.seen_s[alive].max(initial=0))
        self.floor_z = floor_z
        self._tree = quick_tree(self.points)

    def pairs(
        self, places: Float[np.ndarray, "places 3"], reach_m: float, among: CellMask | None = None
    ) -> tuple[Int[np.ndarray, " pairs"], Int[np.ndarray, " pairs"]]:
        """The places whose nearest cell is within reach and `among` these, and those cells."""
        gaps_m, cells = self._tree.query(places, distance_upper_bound=reach_m)
        paired = np.flatnonzero(np.isfinite(gaps_m))
        if among is not None:
            paired = paired[among[cells[paired]]]
        return paired, cells[paired]


@dataclass(frozen=True, eq=False)
class ViewFit:
    """How a view fits the map.

    Attributes:
        view: Where it was fitted.
        T_fitted_given: The correction.
        is_on_map: Which of its facets lie on the map's surfaces.
        agrees_since_s: From when on the map held enough of them to fix the view's place. Infinite
            if it still does not.
    """

    view: Facets
    T_fitted_given: Rigid
    is_on_map: Bool[np.ndarray, " facets"]
    agrees_since_s: float

    @property
    def agrees(self) -> bool:
        return self.agrees_since_s < np.inf

    @property
    def share(self) -> float:
        """Of the upright facets, those on the map."""
        is_on_map = self.is_on_map[self.view.is_upright]
        return float(is_on_map.mean()) if len(is_on_map) else 0.0

    @property
    def on_map_m2(self) -> float:
        return np.count_nonzero(self.is_on_map & self.view.is_upright) * self.view.facet_m2


def register(
    view: Facets, surfaces: MapSurfaces, among: CellMask | None = None, is_at_rest: bool = False
) -> ViewFit:
    """Fit a view to the map, or to some of its cells. A needless correction is left out."""
    least_sigmas = _LEAST_GAIN_AT_REST_SIGMAS if is_at_rest else _LEAST_GAIN_SIGMAS
    T_fitted_given = _correction(view, surfaces, among)
    is_negligible = size_m(T_fitted_given, view.eye) < _NEGLIGIBLE_M
    if is_negligible or _gain_sigmas(view, T_fitted_given, surfaces, among) < least_sigmas:
        return fit_in_place(view, surfaces, np.eye(4), among)
    fit = fit_in_place(view.moved(T_fitted_given), surfaces, T_fitted_given, among)
    if fit.agrees_since_s < surfaces.newest_s - _REVISIT_S:
        return fit

    shift = fit.view.eye - view.eye
    turn = Rotation.from_matrix(T_fitted_given[:3, :3]).as_rotvec()
    shift[2] *= _UPRIGHT_GAIN
    turn[:2] *= _UPRIGHT_GAIN
    T_fitted_given = twist_about(view.eye, shift, turn)
    if size_m(T_fitted_given, view.eye) < _NEGLIGIBLE_M:
        T_fitted_given = np.eye(4)
    return fit_in_place(view.moved(T_fitted_given), surfaces, T_fitted_given, among)


def fit_in_place(
    view: Facets, surfaces: MapSurfaces, T_fitted_given: Rigid, among: CellMask | None = None
) -> ViewFit:
    """How well a view fits where it is, which `T_fitted_given` has brought it to."""
    paired, cells, off_m = _offsets_m(view, surfaces, among)
    is_on = np.abs(off_m) < _ON_SURFACE_M
    born_s = np.full(len(view.centres), np.inf)
    born_s[paired[is_on]] = surfaces.born_s[cells[is_on]]
    agrees_since_s = _agrees_since_s(view.normals[view.is_upright], born_s[view.is_upright])
    return ViewFit(view, T_fitted_given, np.isfinite(born_s), agrees_since_s)


def twist_about(
    pivot: Float[np.ndarray, " 3"], shift: Float[np.ndarray, " 3"], turn: Float[np.ndarray, " 3"]
) -> Rigid:
    """A turn about the pivot, given as a rotation vector, and then a shift."""
    T_new_old = np.eye(4)
    T_new_old[:3, :3] = _rotation(turn)
    T_new_old[:3, 3] = pivot + shift - T_new_old[:3, :3] @ pivot
    return T_new_old


def size_m(T_new_old: Rigid, eye: Float[np.ndarray, " 3"]) -> float:
    """The most that a correction moves what a sensor at `eye` sees."""
    # The trace of a rotation is 1 + 2 cos(angle), and this is the chord of that angle.
    chord = np.sqrt(max(3 - np.trace(T_new_old[:3, :3]), 0))
    return float(np.linalg.norm(shift_at(eye, T_new_old)) + _REACH_M * chord)


def shift_at(place: Float[np.ndarray, " 3"], T_new_old: Rigid) -> Float[np.ndarray, " 3"]:
    return T_new_old[:3, :3] @ place + T_new_old[:3, 3] - place


def _rotation(turn: Float[np.ndarray, " 3"]) -> Float[np.ndarray, "3 3"]:
    """By Rodrigues's formula, in a fifth of SciPy's time."""
    angle = math.hypot(*turn)
    x, y, z = (turn / (angle or 1)).tolist()
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def _correction(view: Facets, surfaces: MapSurfaces, among: CellMask | None) -> Rigid:
    T_fitted_given = np.eye(4)
    for width_m in _KERNEL_WIDTHS_M:
        T_step = _step(view.moved(T_fitted_given), surfaces, width_m, among)
        T_fitted_given = T_step @ T_fitted_given
        if size_m(T_fitted_given, view.eye) < _IN_PLACE_M:
            break
    return T_fitted_given


def _gain_sigmas(
    view: Facets, T_fitted_given: Rigid, surfaces: MapSurfaces, among: CellMask | None
) -> float:
    """A paired test's statistic, on the facets' Cauchy weights before and after a correction."""
    weights = np.zeros((2, len(view.centres)))
    for row, placed in zip(weights, (view, view.moved(T_fitted_given)), strict=True):
        paired, _, off_m = _offsets_m(placed, surfaces, among)
        row[paired] = 1 / (1 + (off_m / _KERNEL_WIDTHS_M[-1]) ** 2)
    gains = weights[1] - weights[0]
    return float(gains.sum() / (np.linalg.norm(gains) or 1))


def _offsets_m(
    view: Facets, surfaces: MapSurfaces, among: CellMask | None
) -> tuple[Int[np.ndarray, " pairs"], Int[np.ndarray, " pairs"], Float[np.ndarray, " pairs"]]:
    """The facets that are by a cell of the map, those cells, and how far off they lie."""
    paired, cells = surfaces.pairs(view.centres, _ALONG_SURFACE_M, among)
    off_m = row_dots(view.centres[paired] - surfaces.points[cells], view.normals[paired])
    return paired, cells, off_m


def _step(view: Facets, surfaces: MapSurfaces, width_m: float, among: CellMask | None) -> Rigid:
    """One Gauss-Newton step about the eye, with Geman and McClure's weights."""
    reach_m = _REACH_KERNELS * width_m + MAP_CELL_M
    in_front = view.centres + _NEAR_FACE_M * (width_m > MAP_CELL_M) * view.normals
    paired, cells = surfaces.pairs(in_front, reach_m, among)
    centres = view.centres.take(paired, axis=0)
    normals = view.normals.take(paired, axis=0)
    offsets = centres - surfaces.points.take(cells, axis=0)
    residuals_m = row_dots(offsets, normals)
    is_abreast = row_dots(offsets, offsets) - residuals_m**2 < _MOST_ASIDE_M**2
    arms = centres - view.eye
    jacobian = np.hstack([normals, np.cross(arms, normals) / _LEVER_M])
    weights = is_abreast / (1 + row_dots(arms, arms) / _HALF_WEIGHT_RANGE_M**2)
    weights /= (1 + (residuals_m / width_m) ** 2) ** 2
    holding = (jacobian.T * weights) @ jacobian
    weights *= np.where(surfaces.is_wall[cells], _WALL_WEIGHT, 1.0)

    holds, directions = np.linalg.eigh(holding)
    least_hold = max(_FEWEST_HOLDING_FACETS, _LEAST_HOLDING_SHARE * np.count_nonzero(is_abreast))
    held = directions[:, holds > least_hold]
    jacobian = jacobian @ held
    weighted = jacobian.T * weights
    twist = held @ np.linalg.solve(weighted @ jacobian, -weighted @ residuals_m)
    return twist_about(view.eye, twist[:3], twist[3:] / _LEVER_M)


def _agrees_since_s(
    normals: Float[np.ndarray, "upright 3"], born_s: Float[np.ndarray, " upright"]
) -> float:
    """The first time that enough upright facets had a surface, and faced two ways."""
    oldest_first = np.argsort(born_s)
    directions = normals[oldest_first, 0] + 1j * normals[oldest_first, 1]
    # The lesser eigenvalue of the normals' running scatter, seen from above.
    crosswise = (np.cumsum(np.abs(directions) ** 2) - np.abs(np.cumsum(directions**2))) / 2
    is_enough = np.arange(1, len(born_s) + 1) >= AGREEING_SHARE * len(born_s)
    times_s = born_s[oldest_first][is_enough & (crosswise >= _FEWEST_CROSSWISE_FACETS)]
    return float(times_s.min(initial=np.inf))
