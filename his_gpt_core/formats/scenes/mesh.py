"""Mesh files, through trimesh, and even samples of a mesh's surface."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.world.cloud import Cloud

if TYPE_CHECKING:
    import trimesh

SAMPLE_SPACING_M = 0.02
MOST_SAMPLES = 2_000_000


def read_mesh(path: Path) -> tuple[Cloud, Int[np.ndarray, "faces 3"]]:
    import trimesh  # slow to import, and not needed for clouds

    return merge_parts(trimesh.load_scene(path, process=False))


def merge_parts(scene: trimesh.Scene) -> tuple[Cloud, Int[np.ndarray, "faces 3"]]:
    """All parts of a mesh file as one: its vertices, with their colours, and its triangles."""
    import trimesh

    points: list[np.ndarray] = []
    colours, faces = [], [np.empty((0, 3), int)]
    coloured = False
    for part in scene.dump():
        if not isinstance(part, trimesh.Trimesh | trimesh.PointCloud):
            continue
        if isinstance(part, trimesh.Trimesh):
            faces.append(part.faces + sum(map(len, points)))
        points.append(np.asarray(part.vertices))
        visual: Any = part.visual
        coloured |= visual.kind is not None
        visual = visual.to_color() if visual.kind == "texture" else visual
        colour = (
            np.asarray(visual.vertex_colors)[..., :3]
            if visual.kind is not None
            else np.full(3, 128)
        )
        colours.append(np.broadcast_to(colour if colour.size else 128, (len(part.vertices), 3)))
    if not points:
        raise ValueError("it holds no mesh")
    cloud = Cloud(
        np.concatenate(points), np.concatenate(colours).astype(np.uint8) if coloured else None
    )
    return cloud, np.concatenate(faces)


def sample_triangles(
    corners: Float[np.ndarray, "faces 3 3"],
    spacing_m: float,
    rng: np.random.Generator,
    most: int = MOST_SAMPLES,
) -> tuple[Int[np.ndarray, " samples"], Float[np.ndarray, "samples 3"]]:
    """Each sample's triangle and barycentric weights, about `spacing_m` apart."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.nan_to_num(np.linalg.norm(normals, axis=1) / 2, posinf=0.0).cumsum(dtype=float)
    count = int(min(areas[-1] / spacing_m**2, most))
    triangle = np.searchsorted(areas, (np.arange(count) + 0.5) * areas[-1] / max(count, 1))
    # A Kronecker sequence leaves fewer gaps than random draws do. Its upper half is folded into the triangle.
    u, v = (np.arange(count) * np.array([[0.7548776662], [0.5698402910]]) + rng.random((2, 1))) % 1
    folded = u + v > 1
    u, v = np.where(folded, 1 - u, u), np.where(folded, 1 - v, v)
    return triangle, np.column_stack([1 - u - v, u, v])


def sample_surface(vertices: Cloud, faces: Int[np.ndarray, "faces 3"]) -> Cloud:
    """Points all over a mesh, since a modelled wall has only four vertices. A dense scan keeps its own vertices."""
    if len(faces) == 0:
        return vertices
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(f"a face names vertex {faces.max()}, but there are {len(vertices)}")
    corners = vertices.points[faces]
    coarse = (
        np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        > 3 * SAMPLE_SPACING_M
    )
    if not coarse.any():
        return vertices
    triangle, weights = sample_triangles(
        corners[coarse], SAMPLE_SPACING_M / 1.5, np.random.default_rng(0)
    )
    nearest_corner = faces[coarse][triangle, weights.argmax(axis=1)]
    sampled = vertices.select(np.concatenate([np.arange(len(vertices)), nearest_corner]))
    sampled.points[len(vertices) :] = np.einsum("sc,scd->sd", weights, corners[coarse][triangle])
    return sampled
