"""Scans made by walking around a room: the surfaces that can be seen from a number of stops."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int
from numpy.random import Generator

from his_gpt_core.corpus.rooms.layout import WALL_ID
from his_gpt_core.corpus.rooms.scanners.noise import ripples
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.cloud import Cloud

EXACT_STOPS_PER_M2 = 4
EXACT_EYE_HEIGHT_M = (0.6, 1.9)
EXACT_TRIES = 6


def scan_exactly(
    surfaces: Surfaces, places: Float[np.ndarray, "places 2"], rng: Generator, spacing_m: float
) -> Cloud:
    """What many stops at all heights can see, with no error."""
    cloud = _indoor_samples(surfaces, spacing_m, rng)
    eyes = _draw_eyes(places, EXACT_STOPS_PER_M2, EXACT_EYE_HEIGHT_M, rng)
    seen_from = _seen_from(surfaces, cloud.points, eyes, EXACT_TRIES, rng)
    return cloud.select(seen_from != UNSEEN)


HANDHELD_STOPS_PER_M2 = (0.4, 2)
HANDHELD_LOWEST_EYE_M = (0.4, 1.5)
HANDHELD_EYE_SPREAD_M = 0.4
HANDHELD_TRIES = 4
STOP_DRIFT_STD_M = (0, 0.008)
WARP_STD_M = 0.008
WARP_RAD_PER_M = 1.5
HOLE_RAD_PER_M = 6.0
HOLE_THRESHOLD = (1.3, 3)  # Points are lost where a field of unit variance is above this.


def scan_handheld(
    surfaces: Surfaces, places: Float[np.ndarray, "places 2"], rng: Generator, spacing_m: float
) -> Cloud:
    """What a depth camera fuses from a few stops at about one height: noisy, and with holes."""
    cloud = _indoor_samples(surfaces, spacing_m, rng)
    stops_per_m2 = rng.uniform(*HANDHELD_STOPS_PER_M2)
    lowest = rng.uniform(*HANDHELD_LOWEST_EYE_M)
    eyes = _draw_eyes(places, stops_per_m2, (lowest, lowest + HANDHELD_EYE_SPREAD_M), rng)
    seen_from = _seen_from(surfaces, cloud.points, eyes, HANDHELD_TRIES, rng)
    is_seen = seen_from != UNSEEN
    cloud = cloud.select(is_seen)
    seen_from = seen_from[is_seen]

    error = _range_error(cloud.points - eyes[seen_from], rng)
    drift_of_stop = rng.normal(0, rng.uniform(*STOP_DRIFT_STD_M), eyes.shape)
    warp = ripples(cloud.points, rng, WARP_RAD_PER_M) * WARP_STD_M
    cloud = replace(cloud, points=cloud.points + error + drift_of_stop[seen_from] + warp)

    hole_field = ripples(cloud.points, rng, HOLE_RAD_PER_M)[:, 0]
    return cloud.select(hole_field < rng.uniform(*HOLE_THRESHOLD))


SAMPLE_SPACING_SHARE = 0.8  # Of the scan's spacing.
UNDER_FLOOR_Z_M = -0.01
OUTER_FACE_TOLERANCE_M = 0.001


def _indoor_samples(surfaces: Surfaces, spacing_m: float, rng: Generator) -> Cloud:
    """Points on every surface but the floor's underside and the outside of the walls."""
    cloud = surfaces.sample(SAMPLE_SPACING_SHARE * spacing_m, rng)
    vertices = surfaces.mesh.vertices
    floor_underside = vertices[vertices[:, 2] < UNDER_FLOOR_Z_M]
    half_size = floor_underside[:, :2].max(axis=0) / 2  # The room starts at the origin.
    is_at_edge = np.abs(cloud.points[:, :2] - half_size) > half_size - OUTER_FACE_TOLERANCE_M
    is_outside = (is_at_edge[:, 0] | is_at_edge[:, 1]) & (cloud.instances == WALL_ID)
    return cloud.select(np.flatnonzero((cloud.points[:, 2] > UNDER_FLOOR_Z_M) & ~is_outside))


PLACES_PER_M2 = 400  # A room's places are 5 cm apart.
FEWEST_STOPS = 3


def _draw_eyes(
    places: np.ndarray, stops_per_m2: float, height_m: tuple[float, float], rng: Generator
) -> Float[np.ndarray, "stops 3"]:
    count = max(FEWEST_STOPS, int(len(places) / PLACES_PER_M2 * stops_per_m2))
    heights = rng.uniform(*height_m, count)
    stops = places[rng.integers(len(places), size=count)]
    return np.column_stack([stops, heights]).astype(np.float32)


UNSEEN = -1
NEARBY_STOPS = 12


def _seen_from(
    surfaces: Surfaces, points: np.ndarray, eyes: np.ndarray, tries: int, rng: Generator
) -> Int[np.ndarray, " points"]:
    """For each point, an eye that sees it, or `UNSEEN`.

    A point is tried from a few of the stops near its square metre of floor, which costs far less
    than rendering every frame.
    """
    as_complex = [1, 1j]  # One number for each place on the floor.
    tiles, tile_of_point = np.unique(np.floor(points[:, :2]) @ as_complex, return_inverse=True)
    tile_centres = tiles + (0.5 + 0.5j)
    distances = np.abs(tile_centres[:, None] - eyes[:, :2] @ as_complex)
    nearby_eyes = rng.permuted(np.argsort(distances, axis=1)[:, :NEARBY_STOPS], axis=1)

    seen_from = np.full(len(points), UNSEEN)
    for attempt in range(min(len(eyes), tries)):
        hidden = np.flatnonzero(seen_from == UNSEEN)
        eye = nearby_eyes[tile_of_point[hidden], attempt]
        is_visible = surfaces.are_visible(eyes[eye], points[hidden])
        seen_from[hidden[is_visible]] = eye[is_visible]
    return seen_from


CONSTANT_RANGE_STD_M = 0.001
RANGE_STD_AT_ONE_METRE_M = (0.0002, 0.0016)  # This part grows with the square of range...
QUADRATIC_ERROR_MAX_RANGE_M = 4  # ...as far as this, and then in proportion.


def _range_error(
    rays: Float[np.ndarray, "points 3"], rng: Generator
) -> Float[np.ndarray, "points 3"]:
    """A random displacement along each ray from the eye to its point."""
    ranges = np.linalg.norm(rays, axis=1, keepdims=True)
    unit_noise = rng.normal(0, 1, ranges.shape)
    growing = rng.uniform(*RANGE_STD_AT_ONE_METRE_M) * ranges.clip(max=QUADRATIC_ERROR_MAX_RANGE_M)
    relative_std = CONSTANT_RANGE_STD_M / ranges + growing
    return rays * unit_noise * relative_std
