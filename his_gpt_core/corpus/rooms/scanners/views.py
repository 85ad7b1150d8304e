"""A scan of one to three frames, from a depth camera that stays in one place."""

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.layout import WALL_ID
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.cloud import Cloud

IMAGE_WIDTH_PX = 224
IMAGE_HEIGHT_PX = 168
FIELD_OF_VIEW_DEG = (57, 90)
MAX_RANGE_M = 7.0
DEPTH_NOISE_M = (0.0003, 0.0015)
DEPTH_STEP_M = (0, 0.003)
DEPTH_STEP_PER_HARSHNESS_M = 0.002

CANDIDATE_STOPS = 6  # The camera stands at the one that is farthest from its target.
EYE_HEIGHT_M = (0.7, 1.7)
HEADING_STD_RAD = 0.2
FRAME_COUNT_CHOICES = (1, 1, 2, 3)
FRAME_PANS_RAD = (0, 0.8, -0.8)
GAZE_SLOPE = (-0.5, 0)


def scan_few_views(
    surfaces: Surfaces, places: Float[np.ndarray, "places 2"], rng: Generator, harshness: float
) -> Cloud:
    """Look at some furniture from across the room, and perhaps to each side of it."""
    camera = _draw_camera(rng, harshness)
    target = _draw_target(surfaces, rng)
    stops = places[rng.integers(len(places), size=CANDIDATE_STOPS)]
    farthest = stops[np.linalg.norm(stops - target[:2], axis=1).argmax()]
    eye = np.array([*farthest, rng.uniform(*EYE_HEIGHT_M)])
    dx, dy, _ = target - eye
    heading = np.arctan2(dy, dx) + rng.normal(0, HEADING_STD_RAD)

    views = []
    for pan in FRAME_PANS_RAD[: rng.choice(FRAME_COUNT_CHOICES)]:
        gaze = np.array([np.cos(heading + pan), np.sin(heading + pan), rng.uniform(*GAZE_SLOPE)])
        T_room_camera = look_at(eye, eye + gaze)
        views.append(camera.view(surfaces, T_room_camera, rng).transformed(T_room_camera))
    points, colours, instances = (
        np.concatenate([getattr(view, field) for view in views])
        for field in ("points", "colours", "instances")
    )
    return Cloud(points, colours, instances, surfaces.labels)


def _draw_camera(rng: Generator, harshness: float) -> DepthCamera:
    return DepthCamera(
        width=IMAGE_WIDTH_PX,
        height=IMAGE_HEIGHT_PX,
        horizontal_fov_deg=rng.uniform(*FIELD_OF_VIEW_DEG),
        max_range_m=MAX_RANGE_M,
        noise_m=rng.uniform(*DEPTH_NOISE_M),
        step_m=rng.uniform(*DEPTH_STEP_M) + DEPTH_STEP_PER_HARSHNESS_M * (harshness - 1),
    )


def _draw_target(surfaces: Surfaces, rng: Generator) -> Float[np.ndarray, " 3"]:
    """A vertex of the furniture, or of the floor if there is none."""
    furniture_faces = np.flatnonzero(surfaces.owners > WALL_ID)
    face = rng.choice(furniture_faces) if len(furniture_faces) else 0
    return surfaces.mesh.vertices[surfaces.mesh.faces[face, 0]]
