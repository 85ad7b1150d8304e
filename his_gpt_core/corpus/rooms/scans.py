"""A generated room as each kind of sensor would map it."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import KDTree

from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.layout import FLOOR_ID, WALL_ID
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import require_choice
from his_gpt_core.world.scene import Scene

STYLES = {
    "fused": "a depth camera carried around the room, with noise, drift and holes",
    "model": "an architect's model: every visible surface, exactly",
    "headset": "a smoothed, closed mesh with no colour and no thin parts",
    "view": "one to three frames of a depth camera",
}
_ON_LEGS = ("chair", "table", "desk", "stool")


def scan_surfaces(
    surfaces: Surfaces,
    places: Float[np.ndarray, "places 2"],
    seed: int,
    style: str | None,
    spacing_m: float,
    harshness: float,
) -> Scene:
    """`places` are where the sensor can stand. `harshness` over 1 makes a worse camera or headset."""
    rng = np.random.default_rng([seed, 3])
    style = style or str(rng.choice(["fused", "model", "headset"], p=[0.55, 0.25, 0.2]))
    require_choice("style of scan", style, STYLES)
    if len(places) == 0:
        places = surfaces.mesh.vertices[surfaces.mesh.faces[surfaces.owners == FLOOR_ID]].mean(
            axis=(0, 1)
        )[None, :2]
    if style == "view":
        cloud = _few_views(surfaces, places, rng, harshness)
    elif style == "headset":
        cloud = _headset(surfaces, places, rng, harshness)
    else:
        cloud = _walk_around(surfaces, places, rng, spacing_m, exact=style == "model")
    cloud = cloud.select(cloud.points[:, 2] < rng.uniform(2.28, 2.6))
    _, kept = np.unique(
        np.floor(cloud.points / spacing_m).astype(np.int64) @ [1, 4096, 4096**2], return_index=True
    )
    cloud = cloud.select(kept)
    colours = None
    if cloud.colours is not None and rng.random() < 0.7:
        colours = cloud.colours if style == "model" else _lit(cloud.points, cloud.colours, rng)
    return Scene.from_labelled(
        replace(cloud, points=cloud.points.astype(np.float32), colours=colours), floor_z=0.0
    )


def _walk_around(
    surfaces: Surfaces, places: np.ndarray, rng: Generator, spacing_m: float, exact: bool
) -> Cloud:
    cloud = surfaces.sample(0.8 * spacing_m, rng)
    outline = surfaces.mesh.vertices[
        surfaces.mesh.vertices[:, 2] < -0.01
    ]  # the underside of the floor
    is_outside = (
        np.abs(cloud.points[:, :2] - outline[:, :2].max(axis=0) / 2)
        > outline[:, :2].max(axis=0) / 2 - 0.001
    )
    is_outside = (is_outside[:, 0] | is_outside[:, 1]) & (cloud.instances == WALL_ID)
    cloud = cloud.select(np.flatnonzero((cloud.points[:, 2] > -0.01) & ~is_outside))
    count = max(3, int(len(places) / 400 * (4 if exact else rng.uniform(0.4, 2))))
    lowest = 0.6 if exact else rng.uniform(0.4, 1.5)
    heights = rng.uniform(lowest, 1.9 if exact else lowest + 0.4, count)
    eyes = np.column_stack([places[rng.integers(len(places), size=count)], heights]).astype(
        np.float32
    )
    # Each point is tried from a few of the stops near it, which costs far less than rendering every frame.
    tiles, tile = np.unique(np.floor(cloud.points[:, :2]) @ [1, 1j], return_inverse=True)
    nearest = np.argsort(np.abs(tiles[:, None] + 0.5 + 0.5j - eyes[:, :2] @ [1, 1j]), axis=1)[
        :, :12
    ]
    nearest = rng.permuted(nearest, axis=1)
    seen_from = np.full(len(cloud), -1)
    for attempt in range(min(count, 6 if exact else 4)):
        hidden = np.flatnonzero(seen_from < 0)
        eye = nearest[tile[hidden], attempt]
        visible = surfaces.are_visible(eyes[eye], cloud.points[hidden])
        seen_from[hidden[visible]] = eye[visible]
    cloud, seen_from = cloud.select(seen_from >= 0), seen_from[seen_from >= 0]
    if exact:
        return cloud
    rays = cloud.points - eyes[seen_from]
    ranges = np.linalg.norm(rays, axis=1, keepdims=True)
    error = (
        rays
        * rng.normal(0, 1, ranges.shape)
        * (0.001 / ranges + rng.uniform(0.0002, 0.0016) * ranges.clip(max=4))
    )
    drift = rng.normal(0, rng.uniform(0, 0.008), eyes.shape)[seen_from]
    cloud = replace(
        cloud, points=cloud.points + error + drift + ripples(cloud.points, rng, 1.5) * 0.008
    )
    return cloud.select(ripples(cloud.points, rng, 6.0)[:, 0] < rng.uniform(1.3, 3))


def _headset(surfaces: Surfaces, places: np.ndarray, rng: Generator, harshness: float) -> Cloud:
    cell_m = rng.uniform(0.033, 0.045) * harshness**0.3
    samples = surfaces.sample(0.6 * cell_m, rng)
    leggy = [
        key
        for key, label in surfaces.labels.items()
        if label.split()[-1] in _ON_LEGS and rng.random() < 0.4
    ]
    lost = np.isin(samples.instances, leggy) & (samples.points[:, 2] < 0.27)  # type: ignore[arg-type]
    samples = samples.select((samples.points[:, 2] < 2.39) & ~lost)
    low = samples.points.min(axis=0)
    cells = ((samples.points - low) / cell_m).astype(int)
    solid = np.zeros(cells.max(axis=0) + 1, bool)
    solid[tuple(cells.T)] = True
    if rng.random() < 0.4:  # narrow gaps are bridged
        solid = ndimage.minimum_filter(ndimage.maximum_filter(solid, 3), 3)
    blur = rng.uniform(1.0, 1.7)
    field = ndimage.gaussian_filter(solid.astype(np.float32), blur, mode="nearest", truncate=2.5)
    level = (
        rng.uniform(0.55, 0.78) * 0.4 / blur
    )  # below what a sheet blurs to, and above a thin leg
    spaces, _ = ndimage.label(field < level)
    stops = ((np.column_stack([places, np.full(len(places), 1.3)]) - low) / cell_m).astype(int)
    is_open = spaces == 1 + np.bincount(spaces[tuple(stops.T)], minlength=2)[1:].argmax()
    crossings, gradients = [], np.gradient(field)
    for axis, step in enumerate(np.eye(3, dtype=int)):
        edge = np.argwhere(np.diff(is_open, axis=axis))
        here, there = field[tuple(edge.T)], field[tuple((edge + step).T)]
        slope = np.column_stack(
            [gradient[tuple(edge.T)] + gradient[tuple((edge + step).T)] for gradient in gradients]
        )
        # The blur thickens everything, so the surface is pressed part of the way back.
        inward = 0.7 * slope / np.linalg.norm(slope, axis=1, keepdims=True).clip(min=0.1)
        crossings.append(edge + 0.5 + inward + ((level - here) / (there - here))[:, None] * step)
    points = low + cell_m * np.concatenate(crossings)
    samples = samples.select(rng.integers(len(samples), size=len(samples) // 4))
    _, nearest = KDTree(samples.points, balanced_tree=False, compact_nodes=False).query(
        points, eps=0.5
    )
    labelled = samples.select(nearest)
    points[:, 2] -= np.median(points[labelled.instances == FLOOR_ID, 2])
    points += ripples(points, rng, 7.0) * rng.uniform(0.002, 0.01) + rng.normal(
        0, 0.001, points.shape
    )
    return replace(labelled, points=points, colours=None)


def _few_views(surfaces: Surfaces, places: np.ndarray, rng: Generator, harshness: float) -> Cloud:
    camera = DepthCamera(
        224,
        168,
        rng.uniform(57, 90),
        7.0,
        rng.uniform(0.0003, 0.0015),
        rng.uniform(0, 0.003) + 0.002 * (harshness - 1),
    )
    furniture = np.flatnonzero(surfaces.owners > WALL_ID)
    target = surfaces.mesh.vertices[
        surfaces.mesh.faces[rng.choice(furniture) if len(furniture) else 0, 0]
    ]
    stops = places[rng.integers(len(places), size=6)]
    eye = np.array(
        [*stops[np.linalg.norm(stops - target[:2], axis=1).argmax()], rng.uniform(0.7, 1.7)]
    )
    heading = np.arctan2(*(target - eye)[1::-1]) + rng.normal(0, 0.2)
    views = []
    for turn in (0, 0.8, -0.8)[: rng.choice([1, 1, 2, 3])]:
        pose = look_at(
            eye,
            eye + np.array([np.cos(heading + turn), np.sin(heading + turn), rng.uniform(-0.5, 0)]),
        )
        views.append(camera.view(surfaces, pose, rng).transformed(pose))
    points, colours, instances = (
        np.concatenate([getattr(view, field) for view in views])
        for field in ("points", "colours", "instances")
    )
    return Cloud(points, colours, instances, surfaces.labels)


def ripples(
    points: Float[np.ndarray, "points 3"], rng: Generator, per_m: float
) -> Float[np.ndarray, "points 3"]:
    """Three smooth random fields of unit variance."""
    phases = points.astype(np.float32) @ rng.normal(0, per_m, (3, 8)).astype(np.float32)
    return np.sin(phases + rng.uniform(0, 7, 8).astype(np.float32)) @ rng.choice(
        [-0.5, 0.5], (8, 3)
    )


def _lit(points: np.ndarray, colours: np.ndarray, rng: Generator) -> np.ndarray:
    light = (
        rng.uniform(0.55, 1.1)
        * rng.uniform(0.92, 1.08, 3)
        * (1 + 0.13 * ripples(points, rng, 1.5)[:, :1])
    )
    return (colours * light + rng.normal(0, 4, colours.shape)).clip(0, 255).astype(np.uint8)
