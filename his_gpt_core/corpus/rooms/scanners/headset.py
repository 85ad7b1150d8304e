"""The mesh that a headset makes of a room: an isosurface of its blurred voxels."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import KDTree

from his_gpt_core.corpus.rooms.layout import FLOOR_ID
from his_gpt_core.corpus.rooms.scanners.noise import ripples
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.cloud import Cloud

VOXEL_M = (0.033, 0.045)
VOXEL_HARSHNESS_POWER = 0.3
SAMPLE_SPACING_VOXELS = 0.6
WEARER_HEIGHT_M = 1.3
WARP_RAD_PER_M = 7.0
WARP_STD_M = (0.002, 0.01)
NOISE_STD_M = 0.001


def scan_with_headset(
    surfaces: Surfaces, places: Float[np.ndarray, "places 2"], rng: Generator, harshness: float
) -> Cloud:
    """The boundary of the air that the wearer is in: smooth, with no colour and no thin parts."""
    voxel_m = rng.uniform(*VOXEL_M) * harshness**VOXEL_HARSHNESS_POWER
    samples = _noticed_samples(surfaces, SAMPLE_SPACING_VOXELS * voxel_m, rng)
    low = samples.points.min(axis=0)
    field, level = _blurred_occupancy(((samples.points - low) / voxel_m).astype(int), rng)
    wearer = np.column_stack([places, np.full(len(places), WEARER_HEIGHT_M)])
    is_air = _region_around(field < level, ((wearer - low) / voxel_m).astype(int))
    points = low + voxel_m * _isosurface(field, level, is_air)

    labelled = _nearest_samples(samples, points, rng)
    points[:, 2] -= np.median(points[labelled.instances == FLOOR_ID, 2])
    warp = ripples(points, rng, WARP_RAD_PER_M) * rng.uniform(*WARP_STD_M)
    points += warp + rng.normal(0, NOISE_STD_M, points.shape)
    return replace(labelled, points=points, colours=None)


ON_LEGS = ("chair", "table", "desk", "stool")  # The last word of a label.
LEGS_MISSED_CHANCE = 0.4
LEGS_MISSED_BELOW_M = 0.27
TOP_Z_M = 2.39  # Just under the top of the lowest walls, so that the air stays inside them.


def _noticed_samples(surfaces: Surfaces, spacing_m: float, rng: Generator) -> Cloud:
    """Points on every surface, except the lower legs of some furniture."""
    samples = surfaces.sample(spacing_m, rng)
    assert samples.instances is not None
    on_legs = [key for key, label in surfaces.labels.items() if label.split()[-1] in ON_LEGS]
    legless = np.array(on_legs, int)[rng.random(len(on_legs)) < LEGS_MISSED_CHANCE]
    heights = samples.points[:, 2]
    is_missed = np.isin(samples.instances, legless) & (heights < LEGS_MISSED_BELOW_M)
    return samples.select((heights < TOP_Z_M) & ~is_missed)


BRIDGED_GAPS_CHANCE = 0.4
BRIDGE_VOXELS = 3
BLUR_STD_VOXELS = (1.0, 1.7)
BLUR_TRUNCATE_STDS = 2.5
GAUSSIAN_PEAK = 0.4  # About 1 / sqrt(2 pi): a sheet blurs to this, over the blur's deviation.
LEVEL_SHARE = (0.55, 0.78)  # Of what a sheet blurs to, which is still above a thin leg.


def _blurred_occupancy(
    voxels: Int[np.ndarray, "points 3"], rng: Generator
) -> tuple[Float[np.ndarray, "x y z"], float]:
    """A smooth field around the occupied voxels, and the level above which it counts as solid."""
    solid = np.zeros(voxels.max(axis=0) + 1, bool)
    solid[tuple(voxels.T)] = True
    if rng.random() < BRIDGED_GAPS_CHANCE:
        dilated = ndimage.maximum_filter(solid, BRIDGE_VOXELS)
        solid = ndimage.minimum_filter(dilated, BRIDGE_VOXELS)
    blur = rng.uniform(*BLUR_STD_VOXELS)
    field = ndimage.gaussian_filter(
        solid.astype(np.float32), blur, mode="nearest", truncate=BLUR_TRUNCATE_STDS
    )
    return field, rng.uniform(*LEVEL_SHARE) * GAUSSIAN_PEAK / blur


def _region_around(
    is_empty: Bool[np.ndarray, "x y z"], voxels: Int[np.ndarray, "places 3"]
) -> Bool[np.ndarray, "x y z"]:
    """The connected empty region that holds the most of `voxels`."""
    regions, _ = ndimage.label(is_empty)
    votes = np.bincount(regions[tuple(voxels.T)], minlength=2)[1:]  # Region 0 is the solid.
    return regions == 1 + votes.argmax()


SHRINK_VOXELS = 0.7  # The blur thickens everything, so the surface is pressed part of the way back.
FULL_SHRINK_MIN_SLOPE = 0.1


def _isosurface(
    field: Float[np.ndarray, "x y z"], level: float, is_air: Bool[np.ndarray, "x y z"]
) -> Float[np.ndarray, "points 3"]:
    """Where the field crosses `level` between each voxel of air and a solid one, in voxels."""
    gradients = np.gradient(field)
    crossings = []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        edges = np.argwhere(np.diff(is_air, axis=axis))
        here = tuple(edges.T)
        there = tuple((edges + step).T)
        share_of_step = (level - field[here]) / (field[there] - field[here])
        slope = np.column_stack([gradient[here] + gradient[there] for gradient in gradients])
        steepness = np.linalg.norm(slope, axis=1, keepdims=True).clip(min=FULL_SHRINK_MIN_SLOPE)
        inward = SHRINK_VOXELS * slope / steepness
        crossings.append(edges + 0.5 + inward + share_of_step[:, None] * step)
    return np.concatenate(crossings)


# Labels are looked up roughly, for speed.
LABEL_SAMPLE_THINNING = 4
LABEL_DISTANCE_TOLERANCE = 0.5  # A neighbour may be this share farther than the nearest.


def _nearest_samples(samples: Cloud, points: np.ndarray, rng: Generator) -> Cloud:
    """A sample close to each point, which lends it its object."""
    few = samples.select(rng.integers(len(samples), size=len(samples) // LABEL_SAMPLE_THINNING))
    tree = KDTree(few.points, balanced_tree=False, compact_nodes=False)
    _, nearest = tree.query(points, eps=LABEL_DISTANCE_TOLERANCE)
    return few.select(nearest)
