"""Voxels, normals and per-group sums, in NumPy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

_KEY_STEPS = np.array([1 << 42, 1 << 21, 1])


def voxel_groups(
    points: Float[np.ndarray, "points 3"], voxel_m: float
) -> Int[np.ndarray, " points"]:
    """Number the occupied voxels from 0, and give each point's."""
    cells = np.floor(points / voxel_m).astype(np.int64)
    return np.unique(cells @ _KEY_STEPS, return_inverse=True)[1]


def group_means(
    groups: Int[np.ndarray, " rows"], values: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    weights = np.ones(len(groups), np.float32) if weights is None else weights
    members = coo_matrix((weights, (groups, np.arange(len(groups)))))
    return (members @ values) / np.bincount(groups, weights).astype(weights.dtype).reshape(
        -1, *[1] * (values.ndim - 1)
    )


def group_bounds(
    groups: Int[np.ndarray, " rows"], values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's least and greatest values. No group may be empty."""
    order = np.argsort(groups, kind="stable")
    starts, ordered = np.flatnonzero(np.diff(groups[order], prepend=-1)), values[order]
    return np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)


def components(count: int, pairs: Int[np.ndarray, "pairs 2"]) -> Int[np.ndarray, " count"]:
    links = coo_matrix((np.ones(len(pairs), bool), pairs.T), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def distinct_pairs(pairs: Int[np.ndarray, "pairs 2"]) -> Int[np.ndarray, "fewer 2"]:
    """Each unordered pair of two different things once, the smaller first."""
    first, second = pairs.astype(np.int64).T
    keys = np.sort((np.minimum(first, second) << 32 | np.maximum(first, second))[first != second])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def quick_tree(points: np.ndarray) -> KDTree:
    return KDTree(points, leafsize=24, balanced_tree=False, compact_nodes=False)


@dataclass(frozen=True, eq=False)
class LocalShape:
    """Each point's nearest neighbours, itself first, and the plane through them. A normal's sign means nothing."""

    neighbours: Int[np.ndarray, "points k"]
    distances: Float[np.ndarray, "points k"]
    normals: Float[np.ndarray, "points 3"]
    roughness: Float[np.ndarray, " points"]

    @classmethod
    def of(cls, points: Float[np.ndarray, "points 3"], k: int = 10) -> LocalShape:
        distances, neighbours = quick_tree(points).query(
            points, list(range(1, min(k, len(points)) + 1))
        )
        around = (points[neighbours] - points[:, None]).astype(np.float32)
        around -= around.mean(axis=1, keepdims=True)
        return cls(neighbours, distances, *_thinnest_axes(around.transpose(0, 2, 1) @ around))


def _thinnest_axes(scatter: Float[np.ndarray, "rows 3 3"]) -> tuple[np.ndarray, np.ndarray]:
    """The least eigenvector, and the root of least over greatest eigenvalue. In closed form, as `eigh` is slow."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = scatter.transpose(1, 2, 0).astype(float, order="C")
    mean = (xx + yy + zz) / 3
    a, b, c = xx - mean, yy - mean, zz - mean
    radius = np.sqrt((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-15
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    angle = np.arccos((determinant / (2 * radius**3)).clip(-1, 1)) / 3
    least, greatest = (
        mean + 2 * radius * np.cos(angle + 2 * np.pi / 3),
        mean + 2 * radius * np.cos(angle),
    )
    # Every row of the adjugate of (scatter - least) lies along the eigenvector; the longest is the most exact.
    a, b, c = xx - least, yy - least, zz - least
    ab, ac, bc = xz * yz - xy * c, xy * yz - xz * b, xy * xz - a * yz
    adjugate = np.array(
        [[b * c - yz * yz, ab, ac], [ab, a * c - xz * xz, bc], [ac, bc, a * b - xy * xy]]
    )
    axes = adjugate[np.abs(adjugate[[0, 1, 2], [0, 1, 2]]).argmax(axis=0), :, np.arange(len(mean))]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-30
    return axes.astype(np.float32), np.sqrt(least.clip(min=0) / (greatest + 1e-9))
