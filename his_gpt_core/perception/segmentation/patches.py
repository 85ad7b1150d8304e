"""Cutting a cloud into small patches that seldom straddle two objects. Flat, plain surfaces get large ones."""

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.perception.geometry import LocalShape, components, distinct_pairs, group_means

_PATCH_SCALE_M = 0.45
_OFF_PLANE_SCALE_M = 0.05
_COLOUR_SCALE = 70.0
_TOUCH_M = 0.11
_MERGE_LIMITS = (0.15, 0.5, 1.5, 3.5, 7.0, 11.0, 12.0)
_ROWS, _COLUMNS = np.array([0, 1, 2, 0, 0, 1]), np.array([0, 1, 2, 1, 2, 2])
_OFF_DIAGONAL = np.array([1, 1, 1, *[2**0.5] * 3], np.float32)


def cut_into_patches(
    points: Float[np.ndarray, "points 3"],
    colours: Float[np.ndarray, "points 3"] | None,
    shape: LocalShape,
) -> tuple[Int[np.ndarray, " points"], Int[np.ndarray, "pairs 2"]]:
    """Each point's patch, and the pairs of patches that touch.

    In each round every patch joins its most similar neighbour, if Ward's cost of doing so is under the round's limit.
    """
    near = shape.distances[:, 1:7] < _TOUCH_M
    pairs = distinct_pairs(np.column_stack([np.nonzero(near)[0], shape.neighbours[:, 1:7][near]]))
    columns = [
        points / _PATCH_SCALE_M,
        _outer(shape.normals),
        *([] if colours is None else [colours / _COLOUR_SCALE]),
    ]
    features = np.hstack(columns).astype(np.float32)
    sizes = np.ones(len(points), np.float32)
    patch_of = np.arange(len(points))
    for limit in _MERGE_LIMITS:
        first, second = pairs.T
        here, there = features[first], features[second]
        step = here - there
        off_plane = np.einsum("pc,pc->p", _outer(step[:, :3]), here[:, 3:9] + there[:, 3:9]) / 2
        cost = (
            np.einsum("pc,pc->p", step, step)
            + off_plane * (_PATCH_SCALE_M / _OFF_PLANE_SCALE_M) ** 2
        )
        cost *= sizes[first] * sizes[second] / (sizes[first] + sizes[second])
        cheap = np.flatnonzero(cost < limit)
        dearest_first = cheap[np.argsort(-cost[cheap])]
        best = np.full(len(sizes), -1)
        best[pairs[dearest_first].ravel()] = np.repeat(dearest_first, 2)
        merged = components(len(sizes), pairs[best[best >= 0]])
        features, sizes = (
            group_means(merged, features, sizes),
            np.bincount(merged, sizes).astype(np.float32),
        )
        patch_of, pairs = merged[patch_of], distinct_pairs(merged[pairs])
    return patch_of, pairs


def _outer(vectors: Float[np.ndarray, "rows 3"]) -> Float[np.ndarray, "rows 6"]:
    """v vᵀ, flattened so that dot products are kept. It is the same for v and -v."""
    return vectors[:, _ROWS] * vectors[:, _COLUMNS] * _OFF_DIAGONAL
