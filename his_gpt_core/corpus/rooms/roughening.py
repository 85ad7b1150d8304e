"""Making generated rooms as irregular as real ones, so that the segmenter needs no tidiness."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import fabric, finish
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, padded
from his_gpt_core.corpus.rooms.generator import Room
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.corpus.rooms.scanners.noise import ripples
from his_gpt_core.corpus.rooms.shell import wall_boxes
from his_gpt_core.formats.scenes.mesh import sample_triangles
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.grid import FREE

FULL_WALL_MIN_HEIGHT_M = 2
MOST_RELIEFS = 8
PARTITION_CHANCE = 0.3
PARTITION_FREE_RADIUS_M = 0.7
PARTITION_THICKNESS_M = (0.06, 0.25)
PARTITION_LENGTH_M = (1.2, 2.4)
PARTITION_HEIGHT_M = (1.3, 2.6)


def roughen_room(room: Room, rng: Generator) -> Room:
    """Add panels, ledges and beams to the walls, odd parts to the furniture, maybe a partition."""
    boxes = wall_boxes(room.walls)
    slabs = boxes[np.ptp(boxes[:, :, 2], axis=1) > FULL_WALL_MIN_HEIGHT_M]
    count = rng.integers(MOST_RELIEFS + 1)
    walls = [room.walls]
    for index in rng.integers(len(slabs), size=count):
        walls.append(_relief(slabs[index], room.walls.colours[0], rng))

    floor = room.free_floor(PARTITION_FREE_RADIUS_M)
    places = floor.centre_of(np.argwhere(floor.cells == FREE))
    if len(places) and rng.random() < PARTITION_CHANCE:
        walls.append(_partition(places, rng))
    furniture = tuple(_with_odd_parts(piece, rng) for piece in room.furniture)
    return replace(room, walls=joined(walls), furniture=furniture)


def _partition(places: Float[np.ndarray, "places 2"], rng: Generator) -> ColouredMesh:
    """A freestanding wall along either axis, at one of the places."""
    thickness = rng.uniform(*PARTITION_THICKNESS_M)
    length = rng.uniform(*PARTITION_LENGTH_M)
    footprint = rng.permutation([thickness, length])
    height = rng.uniform(*PARTITION_HEIGHT_M)
    return box([*footprint, height], [*rng.choice(places), 0], finish(rng))


WAINSCOT_HEIGHT_M = (0.8, 1.3)
WAINSCOT_DEPTH_M = (0.02, 0.08)
PANEL_HEIGHT_M = 2.6
PANEL_DEPTH_M = (0.02, 0.15)
LEDGE_Z_M = (0.6, 2.1)
LEDGE_HEIGHT_M = (0.04, 0.15)
LEDGE_DEPTH_M = (0.02, 0.1)
BEAM_Z_M = (1.95, 2.2)
BEAM_HEIGHT_M = 0.5
BEAM_DEPTH_M = (0.1, 0.5)
RELIEF_LENGTH_SHARE = (0.2, 1)  # Of the slab's length.
RELIEF_PAINTED_CHANCE = 0.6


def _relief(slab: Float[np.ndarray, "8 3"], paint: np.ndarray, rng: Generator) -> ColouredMesh:
    """A box that stands out from both sides of a slab of wall."""
    wainscot = (0.0, rng.uniform(*WAINSCOT_HEIGHT_M), rng.uniform(*WAINSCOT_DEPTH_M))
    panel = (0.0, PANEL_HEIGHT_M, rng.uniform(*PANEL_DEPTH_M))
    ledge = (rng.uniform(*LEDGE_Z_M), rng.uniform(*LEDGE_HEIGHT_M), rng.uniform(*LEDGE_DEPTH_M))
    beam = (rng.uniform(*BEAM_Z_M), BEAM_HEIGHT_M, rng.uniform(*BEAM_DEPTH_M))
    styles = (wainscot, panel, ledge, beam)
    bottom, height, depth = styles[rng.integers(len(styles))]

    low = slab.min(axis=0)
    high = slab.max(axis=0)
    slab_size = high - low
    along = int(np.argmax(slab_size[:2]))
    across = 1 - along
    size = np.array([0, 0, height])
    size[along] = rng.uniform(*RELIEF_LENGTH_SHARE) * slab_size[along]
    size[across] = slab_size[across] + 2 * depth
    at = np.array([*(low + high)[:2] / 2, bottom])
    at[along] += rng.uniform(-0.5, 0.5) * (slab_size[along] - size[along])
    return box(size, at, paint if rng.random() < RELIEF_PAINTED_CHANCE else finish(rng))


THIN_PIECE_M = 0.18
SMALL_PIECE_M = 0.5
UNTOUCHED_PIECE_CHANCE = 0.3
ODD_PART_SPACING_M = 0.1
ODD_PARTS_PER_M2 = 4  # At most, over the piece's front, taken as at least a metre high.
ODD_PART_MIN_SIZE_M = 0.04
ODD_PART_MAX_SIZE_M = 0.4  # Nor over half the piece's width.
ODD_PART_THICKNESS_M = (0.03, 0.12)
ODD_PART_ROUNDNESS = (0.05, 0.8)


def _with_odd_parts(piece: Piece, rng: Generator) -> Piece:
    """The piece with flattened lumps on its surface, unless it is thin or small."""
    if piece.size.min() < THIN_PIECE_M or piece.size.max() < SMALL_PIECE_M:
        return piece
    if rng.random() < UNTOUCHED_PIECE_CHANCE:
        return piece
    corners = piece.shape.vertices[piece.shape.faces]
    faces, weights = sample_triangles(corners, ODD_PART_SPACING_M, rng)
    places = rng.permutation(np.einsum("sc,scd->sd", weights, corners[faces]))
    width, _, height = piece.size
    count = rng.integers(1, 2 + ODD_PARTS_PER_M2 * width * max(1, height))

    parts = []
    for place in places[:count]:
        size = rng.uniform(ODD_PART_MIN_SIZE_M, min(width / 2, ODD_PART_MAX_SIZE_M), 3)
        thickness = rng.uniform(*ODD_PART_THICKNESS_M)
        size[rng.integers(3)] = thickness
        at = place - [0, 0, size[2] / 2]
        parts.append(padded(size, at, finish(rng), rng.uniform(*ODD_PART_ROUNDNESS)))
    return replace(piece, shape=joined([piece.shape, *parts]))


def roughen_scan(cloud: Cloud, rng: Generator) -> Cloud:
    """Warped surfaces, and patterns and shadows that cut across objects. The floor stays level."""
    points = _warped(cloud.points, rng)
    if cloud.colours is None:
        return replace(cloud, points=points)
    return replace(cloud, points=points, colours=_patterned(cloud.points, cloud.colours, rng))


BROAD_WARP_M = (0, 0.025)
BROAD_WARP_RAD_PER_M = 2.0
FINE_WARP_M = (0, 0.012)
FINE_WARP_RAD_PER_M = 7.0
FULL_WARP_HEIGHT_M = 0.25  # Below this the warp fades...
FLOOR_WARP_SHARE = 0.3  # ...to this.


def _warped(points: np.ndarray, rng: Generator) -> np.ndarray:
    broad = rng.uniform(*BROAD_WARP_M) * ripples(points, rng, BROAD_WARP_RAD_PER_M)
    fine = rng.uniform(*FINE_WARP_M) * ripples(points, rng, FINE_WARP_RAD_PER_M)
    strength = (points[:, 2:] / FULL_WARP_HEIGHT_M).clip(FLOOR_WARP_SHARE, 1)
    return points + (broad + fine) * strength


TILE_SIDE_M = (0.15, 0.9)
TILE_HASH_STRIDES = (1, 37, 1009)
TILE_COLOURS = 251
TINTED_TILE_SHARE = (0, 0.3)
SHADOW_LOG_AMPLITUDE = (0, 0.35)
SHADOW_RAD_PER_M = 5.0


def _patterned(points: np.ndarray, colours: np.ndarray, rng: Generator) -> np.ndarray:
    """The colours with some tiles of a 3D grid tinted, under patchy light."""
    cells = np.floor(points / rng.uniform(*TILE_SIDE_M, 3))
    tile = (cells @ TILE_HASH_STRIDES).astype(int) % TILE_COLOURS
    tints = np.array([fabric(rng) for _ in range(TILE_COLOURS)])
    is_tinted = rng.random(TILE_COLOURS) < rng.uniform(*TINTED_TILE_SHARE)
    tinted = np.where(is_tinted[tile, None], (tints[tile] + colours) / 2, colours)

    amplitude = rng.uniform(*SHADOW_LOG_AMPLITUDE)
    light = np.exp(amplitude * ripples(points, rng, SHADOW_RAD_PER_M)[:, :1])
    return (tinted * light).clip(0, 255).astype(np.uint8)
