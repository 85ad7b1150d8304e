"""Voxels, normals and per-group sums, in NumPy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

_KEY_STEPS = np.array([1 << 42, 1 << 21, 1])  # Packs a cell's x, y and z into one integer.
_BLOCK_ROWS = 8192
_LEAF_POINTS = 24

# These keep the quotients finite where the points coincide or lie on a line.
_RADIUS_EPSILON = 1e-15
_AXIS_EPSILON = 1e-30
_EIGENVALUE_EPSILON = 1e-9


def voxel_groups(
    points: Float[np.ndarray, "points 3"], voxel_m: float
) -> Int[np.ndarray, " points"]:
    """Number the occupied voxels from 0, and give each point's."""
    cells = np.floor(points / voxel_m).astype(np.int64)
    return np.unique(cells @ _KEY_STEPS, return_inverse=True)[1]


def group_means(
    groups: Int[np.ndarray, " rows"],
    values: Float[np.ndarray, "rows ..."],
    weights: Float[np.ndarray, " rows"] | None = None,
) -> Float[np.ndarray, "groups ..."]:
    """The weighted mean of each group's rows. Groups are numbered from 0, and none is empty."""
    if weights is None:
        weights = np.ones(len(groups), np.float32)
    members = coo_matrix((weights, (groups, np.arange(len(groups)))))
    totals = np.bincount(groups, weights).astype(weights.dtype)
    return (members @ values) / totals.reshape(-1, *[1] * (values.ndim - 1))


def voxel_means(
    points: Float[np.ndarray, "points 3"], voxel_m: float
) -> Float[np.ndarray, "voxels 3"]:
    """`group_means` of `voxel_groups`, in a third of the time for a few thousand points."""
    keys = np.floor(points / voxel_m).astype(np.int64) @ _KEY_STEPS
    order = np.argsort(keys)
    keys = keys[order]
    edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    totals = np.add.reduceat(points.T.take(order, axis=1), edges[:-1], axis=1)
    return (totals / np.diff(edges)).T


def group_bounds(
    groups: Int[np.ndarray, " rows"], values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's least and greatest values. No group may be empty."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    ordered = values[order]
    return np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)


def row_dots(
    first: Float[np.ndarray, "rows width"], second: Float[np.ndarray, "rows width"]
) -> Float[np.ndarray, " rows"]:
    """The dot product of each row with its counterpart."""
    return np.einsum("rw,rw->r", first, second)


def components(count: int, pairs: Int[np.ndarray, "pairs 2"]) -> Int[np.ndarray, " count"]:
    """The connected component of each of `count` nodes, in the graph with these edges."""
    links = coo_matrix((np.ones(len(pairs), bool), pairs.T), (count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def distinct_pairs(pairs: Int[np.ndarray, "pairs 2"]) -> Int[np.ndarray, "fewer 2"]:
    """Each unordered pair of two different things once, the smaller first."""
    first, second = pairs.astype(np.int64).T
    keys = np.minimum(first, second) << 32 | np.maximum(first, second)
    keys = np.sort(keys[first != second])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def row_blocks(count: int) -> list[slice]:
    """Work on a whole home, done a block at a time, takes little memory and stays in cache."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, count, _BLOCK_ROWS)]


def quick_tree(points: np.ndarray) -> KDTree:
    """A k-d tree that is small and quick to build, for points that are seldom searched."""
    return KDTree(points, leafsize=_LEAF_POINTS, balanced_tree=False, compact_nodes=False)


@dataclass(frozen=True, eq=False)
class LocalShape:
    """Each point's nearest neighbours, and the plane through them.

    Attributes:
        neighbours: Nearest first, and so beginning with the point itself.
        distances: To each of them.
        normals: Unit vectors, whose sign means nothing.
        roughness: The neighbours' least spread over their greatest: 0 on a plane, 1 in a ball.
    """

    neighbours: Int[np.ndarray, "points k"]
    distances: Float[np.ndarray, "points k"]
    normals: Float[np.ndarray, "points 3"]
    roughness: Float[np.ndarray, " points"]

    @classmethod
    def of(
        cls,
        points: Float[np.ndarray, "points 3"],
        k: int = 10,
        at: Float[np.ndarray, "some 3"] | None = None,
    ) -> LocalShape:
        """By principal component analysis of the `k` nearest neighbours of all points, or some."""
        at = points if at is None else at
        ranks = list(range(1, min(k, len(points)) + 1))
        distances, neighbours = quick_tree(points).query(at, ranks)
        normals = np.empty((len(at), 3), np.float32)
        roughness = np.empty(len(at))
        for rows in row_blocks(len(at)):
            normals[rows], roughness[rows] = _planes(points[neighbours[rows]] - at[rows, None])
        return cls(neighbours, distances, normals, roughness)


def _planes(
    offsets: Float[np.ndarray, "points k 3"],
) -> tuple[Float[np.ndarray, "points 3"], Float[np.ndarray, " points"]]:
    """The normal and the roughness of each point's neighbours."""
    around = offsets.astype(np.float32)
    around -= around.mean(axis=1, keepdims=True)
    scatter = around.transpose(0, 2, 1) @ around

    # The eigenproblem is solved in closed form, as `eigh` is slow.
    entries = scatter.transpose(1, 2, 0).astype(float, order="C")
    least, greatest = _extreme_eigenvalues(entries)
    roughness = np.sqrt(least.clip(min=0) / (greatest + _EIGENVALUE_EPSILON))
    return _eigenvectors(entries, least), roughness


def _extreme_eigenvalues(
    matrices: Float[np.ndarray, "3 3 rows"],
) -> tuple[Float[np.ndarray, " rows"], Float[np.ndarray, " rows"]]:
    """The least and the greatest of symmetric matrices, by the cubic's trigonometric solution."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = matrices
    mean = (xx + yy + zz) / 3
    a = xx - mean
    b = yy - mean
    c = zz - mean
    squared_norm = a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)
    radius = np.sqrt(squared_norm / 6) + _RADIUS_EPSILON
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    angle = np.arccos((determinant / (2 * radius**3)).clip(-1, 1)) / 3
    least = mean + 2 * radius * np.cos(angle + 2 * np.pi / 3)
    greatest = mean + 2 * radius * np.cos(angle)
    return least, greatest


def _eigenvectors(
    matrices: Float[np.ndarray, "3 3 rows"], eigenvalues: Float[np.ndarray, " rows"]
) -> Float[np.ndarray, "rows 3"]:
    """Each row of the adjugate of (A - λI) lies along one, and the longest is the most exact."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = matrices
    a = xx - eigenvalues
    b = yy - eigenvalues
    c = zz - eigenvalues
    ab = xz * yz - xy * c
    ac = xy * yz - xz * b
    bc = xy * xz - a * yz
    adjugate = np.array(
        [
            [b * c - yz * yz, ab, ac],
            [ab, a * c - xz * xz, bc],
            [ac, bc, a * b - xy * xy],
        ]
    )
    diagonal = adjugate[[0, 1, 2], [0, 1, 2]]
    longest = np.abs(diagonal).argmax(axis=0)
    axes = adjugate[longest, :, np.arange(len(eigenvalues))]
    return axes / (np.linalg.norm(axes, axis=1, keepdims=True) + _AXIS_EPSILON)
