"""Describing a room's patches to the segmenter. All in the room's frame: floor at z = 0, walls along x and y."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Int
from scipy import ndimage

from his_gpt_core.model.scene.segmenter import PatchGraph
from his_gpt_core.perception.geometry import (
    LocalShape,
    components,
    distinct_pairs,
    group_bounds,
    group_means,
    quick_tree,
    voxel_groups,
)
from his_gpt_core.perception.levelling import FARTHEST_M
from his_gpt_core.perception.segmentation.patches import cut_into_patches

VOXEL_M = 0.04
FLOOR_BAND_M = 0.05
HIGHEST_M = 2.3
NO_PATCH = -1
_FEWEST_PATCH_VOXELS = 3
_COLUMN_M = 0.1
_LEVELS_M = np.array([0.2, 0.35, 0.55, 0.68, 0.82, 1.0, 1.3, 1.6, 1.9, 2.15])
_DIRECTIONS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
# Ranks among a patch's nearest others: those next to it, those within its object, and its surroundings.
_NEIGHBOUR_RANKS = np.array(
    [np.arange(1, 13), np.arange(1, 13) * 4 + 9, np.arange(1, 13) * 17 + 30]
)


@dataclass(frozen=True, eq=False)
class Patches:
    """`patch_of` is NO_PATCH for points on the floor, overhead, or in specks."""

    graph: PatchGraph
    patch_of: Int[np.ndarray, " points"]
    sizes: Int[np.ndarray, " patches"]


def describe_patches(
    points: Float[np.ndarray, "points 3"], colours: np.ndarray | None
) -> Patches | None:
    """None if there is next to nothing above the floor."""
    is_near = np.hypot(points[:, 0], points[:, 1]) < FARTHEST_M
    inside = np.flatnonzero(is_near & (points[:, 2] > FLOOR_BAND_M) & (points[:, 2] < HIGHEST_M))
    if len(inside) < _FEWEST_PATCH_VOXELS:
        return None
    voxel_of = voxel_groups(points[inside], VOXEL_M)
    voxels = group_means(voxel_of, points[inside].astype(np.float32))
    has_colour = colours is not None and np.ptp(colours[inside], axis=0).any()
    tints = (
        group_means(voxel_of, colours[inside].astype(np.float32))
        if colours is not None and has_colour
        else None
    )
    shape = LocalShape.of(voxels)
    patch, touching = cut_into_patches(voxels, tints, shape)
    large = np.bincount(patch) >= _FEWEST_PATCH_VOXELS
    if not large.any():
        return None
    renumbered = np.where(large, np.cumsum(large) - 1, NO_PATCH)
    patch, touching = renumbered[patch], renumbered[touching[large[touching].all(axis=1)]]
    patch_of = np.full(len(points), NO_PATCH)
    patch_of[inside] = patch[voxel_of]
    kept = patch >= 0
    floor = points[is_near & (np.abs(points[:, 2]) <= FLOOR_BAND_M)]
    surface = np.column_stack([shape.normals**2, shape.roughness])[kept]
    graph = _graph(
        voxels[kept], None if tints is None else tints[kept], surface, patch[kept], touching, floor
    )
    return Patches(graph, patch_of, np.bincount(patch[kept]))


def _graph(
    voxels: np.ndarray,
    tints: np.ndarray | None,
    surface: np.ndarray,
    patch: np.ndarray,
    touching: np.ndarray,
    floor: np.ndarray,
) -> PatchGraph:
    sizes, centres = np.bincount(patch), group_means(patch, voxels)
    offsets = voxels - centres[patch]
    covariance = group_means(
        patch, (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
    ).reshape(-1, 3, 3)
    spread, axes = np.linalg.eigh(covariance)
    spread, normals = np.sqrt(spread.clip(min=0)), axes[:, :, 0]
    low, high = group_bounds(patch, voxels)
    surface = group_means(patch, surface)
    plane = _planes(centres, normals, touching)
    plane_low, plane_high = group_bounds(plane, low)[0][plane], group_bounds(plane, high)[1][plane]
    columns, ahead = _surroundings(voxels, floor, centres)
    heights = np.column_stack(
        [centres[:, 2], low[:, 2], high[:, 2], plane_low[:, 2], plane_high[:, 2]]
    )
    scalars = [
        heights - 1,
        np.sin(centres[:, 2:] * [5, 10, 20]),
        np.cos(centres[:, 2:] * [5, 10, 20]),
        np.log(np.column_stack([sizes, np.bincount(plane, sizes)[plane]])) / 2 - [1.5, 2.5],
        np.log(spread + 0.004) + np.array([4.5, 3, 2.3]),
        np.column_stack([normals[:, 2] ** 2, axes[:, 2, 2] ** 2, surface[:, 2], 3 * surface[:, 3]])
        * 2
        - 1,
        np.tanh(2 * (voxels[:, 2].max() - plane_high[:, 2:])),
        columns,
    ]
    reaches = [
        np.hstack([top[:, :2] - centres[:, :2], centres[:, :2] - bottom[:, :2]])
        for bottom, top in ((low, high), (plane_low, plane_high))
    ]
    sideways = [
        5 * reaches[0] - 0.5,
        np.log(reaches[1] + 0.1) + 1,
        np.tile(surface[:, :2], 2) * 2 - 0.7,
        *ahead,
    ]
    colours = np.zeros((len(sizes), 5))
    if tints is not None:
        mean = group_means(patch, tints)
        variation = group_means(patch, np.abs(tints - mean[patch]).mean(axis=1))
        colours = np.column_stack([mean / 100 - 1.2, variation / 20, np.ones(len(sizes))])
    neighbours = _neighbours(centres)
    candidates = np.hstack([neighbours[0, :, :8], neighbours[1, :, ::3]])
    near = np.column_stack(
        [np.repeat(np.arange(len(sizes)), candidates.shape[1]), candidates.ravel()]
    )
    pairs = distinct_pairs(np.vstack([touching, near]))
    touches = np.isin(pairs @ [len(sizes), 1], touching @ [len(sizes), 1])
    floats = (
        centres,
        normals,
        np.stack([low, high], axis=1),
        np.hstack(scalars),
        np.stack(sideways, axis=2),
        colours,
    )
    return PatchGraph(
        *map(
            torch.from_numpy,
            [*(array.astype(np.float32) for array in floats), neighbours, pairs, touches],
        )
    )


def _planes(
    centres: np.ndarray, normals: np.ndarray, touching: np.ndarray
) -> Int[np.ndarray, " patches"]:
    """Group the patches of each flat face, such as a table top or a wall."""
    first, second = touching.T
    step = centres[first] - centres[second]
    off_plane = sum(np.abs(np.einsum("pc,pc->p", step, normals[end])) for end in (first, second))
    parallel = np.abs(np.einsum("pc,pc->p", normals[first], normals[second])) > 0.96
    return components(len(centres), touching[parallel & (off_plane < 0.045)])


def _surroundings(
    voxels: np.ndarray, floor: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """What stands above and below each patch; and in four directions, floor, height and the way to the nearest wall."""
    margin = 9
    origin = voxels[:, :2].min(axis=0) - margin * _COLUMN_M
    cells, here, floor_cells = (
        ((part[:, :2] - origin) // _COLUMN_M).astype(int) for part in (voxels, centres, floor)
    )
    levels = np.zeros((*(cells.max(axis=0) + margin + 1), len(_LEVELS_M) + 2), bool)
    levels[cells[:, 0], cells[:, 1], 1 + np.searchsorted(_LEVELS_M, voxels[:, 2])] = True
    floor_cells = floor_cells[((floor_cells >= 0) & (floor_cells < levels.shape[:2])).all(axis=1)]
    levels[floor_cells[:, 0], floor_cells[:, 1], 0] = True
    top = np.zeros(levels.shape[:2], np.float32)
    np.maximum.at(top, tuple(cells.T), voxels[:, 2])
    around = sum(
        levels[here[:, 0] + i, here[:, 1] + j] * 1.0 for i in (-1, 0, 1) for j in (-1, 0, 1)
    )
    columns = np.hstack([levels[tuple(here.T)] - 0.5, np.sqrt(around) / 2 - 0.5])
    rays = tuple(
        np.moveaxis(
            here[:, None, None] + _DIRECTIONS[:, None] * np.arange(1, margin)[:, None], -1, 0
        )
    )
    seen_floor, seen_any, tops = levels[..., 0][rays], levels.max(axis=2)[rays], top[rays]
    walled = ndimage.maximum_filter(top, 2)[rays] > min(2.15, top.max() - 0.1)
    ahead = [
        seen_floor[..., :3].mean(axis=2) * 2 - 1,
        seen_floor[..., 3:].mean(axis=2) * 2 - 1,
        seen_any[..., 1:4].mean(axis=2) * 2 - 1,
        seen_any[..., 4:].mean(axis=2) * 2 - 1,
        np.tanh(tops[..., 1:3].max(axis=2) - centres[:, 2:]),
        np.tanh(tops[..., 3:6].max(axis=2) - centres[:, 2:]),
        np.maximum.accumulate(walled, axis=2).mean(axis=2) * 2 - 0.5,
    ]
    return columns, ahead


def _neighbours(centres: Float[np.ndarray, "patches 3"]) -> Int[np.ndarray, "scales patches k"]:
    count = min(len(centres), _NEIGHBOUR_RANKS.max() + 1)
    _, nearest = quick_tree(centres).query(centres, list(range(1, count + 1)))
    return np.ascontiguousarray(nearest[:, _NEIGHBOUR_RANKS % count].transpose(1, 0, 2))
