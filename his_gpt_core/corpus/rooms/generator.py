"""Generated rooms and homes. The floor is at z = 0, and a seed always gives the same room."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike
from scipy import ndimage

from his_gpt_core.corpus.furniture.shape import ColouredMesh
from his_gpt_core.corpus.rooms.furnishing import ROOM_KINDS, furnish
from his_gpt_core.corpus.rooms.layout import FLOOR_ID, WALL_ID, Layout
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.corpus.rooms.scans import scan_surfaces
from his_gpt_core.corpus.rooms.shell import build_shell, split_into_cells
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.errors import require_choice
from his_gpt_core.world.grid import FREE, OCCUPIED, FloorGrid
from his_gpt_core.world.scene import Scene

_GRID_CELL_M = 0.05
_HEAD_HEIGHT_M = 1.75


@dataclass(frozen=True, eq=False)
class Room:
    """One room or several, from the origin to `size`. In its scans the floor has id 0 and the walls id 1."""

    kind: str
    size: Float[np.ndarray, " 2"]
    floor: ColouredMesh
    walls: ColouredMesh
    furniture: tuple[Piece, ...]

    @cached_property
    def by_id(self) -> dict[int, Piece]:
        return {piece.id: piece for piece in self.furniture}

    @cached_property
    def surfaces(self) -> Surfaces:
        parts = {FLOOR_ID: ("floor", self.floor), WALL_ID: ("wall", self.walls)}
        return Surfaces(parts | {piece.id: (piece.label, piece.placed) for piece in self.furniture})

    def free_floor(self, radius_m: float = 0.25) -> FloorGrid:
        """FREE where a standing body of this radius touches nothing, in the largest connected stretch of floor."""
        free = self._clearance_m > radius_m
        stretches, count = ndimage.label(free)
        if count:
            free = stretches == 1 + np.bincount(stretches[free] - 1).argmax()
        return FloorGrid(np.where(free, FREE, OCCUPIED).astype(np.int8), np.zeros(2), _GRID_CELL_M)

    def scan(
        self,
        seed: int = 0,
        style: str | None = None,
        spacing_m: float = 0.03,
        harshness: float = 1.0,
    ) -> Scene:
        """The room as a sensor sees it, truly labelled. By default the style is any but `view`."""
        places = np.argwhere(self.free_floor(0.15).cells == FREE)
        return scan_surfaces(
            self.surfaces, (places + 0.5) * _GRID_CELL_M, seed, style, spacing_m, harshness
        )

    def with_moved(self, piece_id: int, position: ArrayLike, yaw: float | None = None) -> Room:
        piece = self.by_id[piece_id]
        moved = replace(
            piece, position=np.array(position, float), yaw=piece.yaw if yaw is None else yaw
        )
        return replace(
            self, furniture=tuple(moved if other is piece else other for other in self.furniture)
        )

    def without(self, piece_id: int) -> Room:
        return replace(
            self, furniture=tuple(piece for piece in self.furniture if piece.id != piece_id)
        )

    @cached_property
    def _clearance_m(self) -> Float[np.ndarray, "x y"]:
        shape = np.ceil(self.size / _GRID_CELL_M).astype(int)
        centres = (np.moveaxis(np.indices(shape), 0, -1) + 0.5) * _GRID_CELL_M
        blocked = np.pad(np.zeros(shape - 2, bool), 1, constant_values=True)
        for corners in self.walls.vertices.reshape(-1, 8, 3):
            if corners[:, 2].min() < _HEAD_HEIGHT_M:
                low, high = (
                    (corners.min(axis=0) / _GRID_CELL_M).clip(min=0),
                    corners.max(axis=0) / _GRID_CELL_M,
                )
                blocked[int(low[0]) : int(high[0]) + 1, int(low[1]) : int(high[1]) + 1] = True
        for piece in self.furniture:
            if piece.label != "rug" and piece.position[2] < _HEAD_HEIGHT_M:
                local = np.abs((centres - piece.position[:2]) @ piece.rotation[:2, :2])
                half = (piece.size[:2] + _GRID_CELL_M) / 2
                blocked |= (local[..., 0] < half[0]) & (local[..., 1] < half[1])
        return (ndimage.distance_transform_edt(~blocked) - 0.5) * _GRID_CELL_M


def generate_room(seed: int, kind: str | None = None, catalogue: bool = True) -> Room:
    """One furnished room. Without `catalogue` all its furniture is procedural, and no meshes need be installed."""
    rng = np.random.default_rng([seed, 1])
    kind = kind or str(rng.choice(list(ROOM_KINDS), p=[share for *_, share in ROOM_KINDS.values()]))
    require_choice("kind of room", kind, ROOM_KINDS)
    return _build(rng, kind, rng.uniform(*ROOM_KINDS[kind][1], 2), [kind], catalogue)


def generate_home(seed: int, rooms: int | None = None, catalogue: bool = True) -> Room:
    """A home of up to six rooms, by default three to five."""
    rng = np.random.default_rng([seed, 2])
    extras = [str(kind) for kind in rng.permutation(["office", "bedroom", "gym", "dining room"])]
    kinds = ["living room", "bedroom", "kitchen", *extras][: min(rooms or rng.integers(3, 6), 6)]
    if len(kinds) > 3 and rng.random() < 0.6:
        kinds[-1] = "bathroom"
    aspect = rng.uniform(1, 1.6)
    size = np.sqrt(len(kinds) * rng.uniform(17, 24) * np.array([aspect, 1 / aspect]))
    return _build(rng, "home", size, kinds, catalogue)


def _build(
    rng: np.random.Generator, name: str, size: np.ndarray, kinds: list[str], catalogue: bool
) -> Room:
    layout = Layout(rng, catalogue)
    shell = build_shell(layout, split_into_cells(rng, size, len(kinds)), rng.uniform(2.4, 2.8))
    for layout.zone, kind in zip(shell.zones, kinds, strict=True):
        furnish(layout, kind)
    return Room(name, size, shell.floor, shell.walls, tuple(layout.pieces))
