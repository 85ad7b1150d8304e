"""Making tidy generated rooms as irregular as real ones, so that the segmenter does not lean on their tidiness."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import fabric, finish
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, padded
from his_gpt_core.corpus.rooms.generator import Room
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.corpus.rooms.scans import ripples
from his_gpt_core.formats.scenes.mesh import sample_triangles
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.grid import FREE


def roughen_room(room: Room, rng: Generator) -> Room:
    """Panels, ledges and beams on the walls, now and then a partition, and odd parts on the furniture."""
    slabs = [
        corners for corners in room.walls.vertices.reshape(-1, 8, 3) if np.ptp(corners[:, 2]) > 2
    ]
    relief = [
        _relief(slabs[i], room.walls.colours[0], rng)
        for i in rng.integers(len(slabs), size=rng.integers(9))
    ]
    floor = room.free_floor(0.7)
    places = floor.centre_of(np.argwhere(floor.cells == FREE))
    if len(places) and rng.random() < 0.3:
        size = [
            *rng.permutation([rng.uniform(0.06, 0.25), rng.uniform(1.2, 2.4)]),
            rng.uniform(1.3, 2.6),
        ]
        relief.append(box(size, [*rng.choice(places), 0], finish(rng)))
    furniture = tuple(_with_odd_parts(piece, rng) for piece in room.furniture)
    return replace(room, walls=joined([room.walls, *relief]), furniture=furniture)


def roughen_scan(cloud: Cloud, rng: Generator) -> Cloud:
    """Warped surfaces, and patterns and shadows that cut across objects. The floor stays level."""
    warp = rng.uniform(0, 0.025) * ripples(cloud.points, rng, 2.0) + rng.uniform(
        0, 0.012
    ) * ripples(cloud.points, rng, 7.0)
    points = cloud.points + warp * (4 * cloud.points[:, 2:]).clip(0.3, 1)
    if cloud.colours is None:
        return replace(cloud, points=points)
    tile = (np.floor(cloud.points / rng.uniform(0.15, 0.9, 3)) @ [1, 37, 1009]).astype(int) % 251
    palette = np.array([fabric(rng) for _ in range(251)])
    is_painted = (rng.random(251) < rng.uniform(0, 0.3))[tile, None]
    shadows = np.exp(rng.uniform(0, 0.35) * ripples(cloud.points, rng, 5.0)[:, :1])
    colours = np.where(is_painted, (palette[tile] + cloud.colours) / 2, cloud.colours) * shadows
    return replace(cloud, points=points, colours=colours.clip(0, 255).astype(np.uint8))


def _relief(slab: np.ndarray, paint: np.ndarray, rng: Generator) -> ColouredMesh:
    low, high = slab.min(axis=0), slab.max(axis=0)
    along = int(np.argmax((high - low)[:2]))
    bottom, height, depth = (
        (0.0, rng.uniform(0.8, 1.3), rng.uniform(0.02, 0.08)),
        (0.0, 2.6, rng.uniform(0.02, 0.15)),
        (rng.uniform(0.6, 2.1), rng.uniform(0.04, 0.15), rng.uniform(0.02, 0.1)),
        (rng.uniform(1.95, 2.2), 0.5, rng.uniform(0.1, 0.5)),
    )[rng.integers(4)]
    size, at = np.array([0, 0, height]), np.array([*(low + high)[:2] / 2, bottom])
    size[along], size[1 - along] = (
        rng.uniform(0.2, 1) * (high - low)[along],
        (high - low)[1 - along] + 2 * depth,
    )
    at[along] += rng.uniform(-0.5, 0.5) * ((high - low)[along] - size[along])
    return box(size, at, paint if rng.random() < 0.6 else finish(rng))


def _with_odd_parts(piece: Piece, rng: Generator) -> Piece:
    if piece.size.min() < 0.18 or piece.size.max() < 0.5 or rng.random() < 0.3:
        return piece
    corners = piece.shape.vertices[piece.shape.faces]
    faces, weights = sample_triangles(corners, 0.1, rng)
    places = np.einsum("sc,scd->sd", weights, corners[faces])
    parts = []
    for place in rng.permutation(places)[
        : rng.integers(1, 2 + 4 * piece.size[0] * max(1, piece.size[2]))
    ]:
        size = rng.uniform(0.04, 0.5 * min(piece.size[0], 0.8), 3)
        size[rng.integers(3)] = rng.uniform(0.03, 0.12)
        parts.append(padded(size, place - [0, 0, size[2] / 2], finish(rng), rng.uniform(0.05, 0.8)))
    return replace(piece, shape=joined([piece.shape, *parts]))
