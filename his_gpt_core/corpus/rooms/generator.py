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
from his_gpt_core.corpus.rooms.shell import build_shell, split_into_cells, wall_boxes
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.errors import require_choice
from his_gpt_core.world.grid import FREE, OCCUPIED, FloorGrid
from his_gpt_core.world.scene import Scene

_GRID_CELL_M = 0.05
_HEAD_HEIGHT_M = 1.75
_SENSOR_RADIUS_M = 0.15
_CEILING_HEIGHT_M = (2.4, 2.8)

# A seed starts one random stream with each of these.
_ROOM_STREAM = 1
_HOME_STREAM = 2

_FIRST_HOME_ROOMS = ("living room", "bedroom", "kitchen")
_FURTHER_HOME_ROOMS = ("office", "bedroom", "gym", "dining room")
_FEWEST_DRAWN_ROOMS = 3
_MOST_DRAWN_ROOMS = 5
_MOST_ROOMS = 6
_BATHROOM_CHANCE = 0.6  # That it takes the place of the last of the further rooms.
_HOME_ELONGATION = (1, 1.6)  # A home's length over its width.
_AREA_PER_ROOM_M2 = (17, 24)


@dataclass(frozen=True, eq=False)
class Room:
    """One room or several, from the origin to `size`.

    In its scans the floor has id 0 and the walls id 1.
    """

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
        """Every triangle of the floor, the walls and the furniture."""
        parts = {FLOOR_ID: ("floor", self.floor), WALL_ID: ("wall", self.walls)}
        return Surfaces(parts | {piece.id: (piece.label, piece.placed) for piece in self.furniture})

    def free_floor(self, radius_m: float = 0.25) -> FloorGrid:
        """FREE where a standing body of this radius touches nothing.

        Only the largest connected stretch of such floor counts.
        """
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
        """The room as a sensor sees it, truly labelled.

        `scans.scan_surfaces` explains the arguments.
        """
        return scan_surfaces(self.surfaces, self.sensor_places(), seed, style, spacing_m, harshness)

    def sensor_places(self) -> Float[np.ndarray, "places 2"]:
        """Where a sensor can stand."""
        cells = np.argwhere(self.free_floor(_SENSOR_RADIUS_M).cells == FREE)
        return (cells + 0.5) * _GRID_CELL_M

    def with_moved(self, piece_id: int, position: ArrayLike, yaw: float | None = None) -> Room:
        """A copy with one piece elsewhere, whether or not it fits there."""
        piece = self.by_id[piece_id]
        yaw = piece.yaw if yaw is None else yaw
        moved = replace(piece, position=np.array(position, float), yaw=yaw)
        furniture = tuple(moved if other is piece else other for other in self.furniture)
        return replace(self, furniture=furniture)

    def without(self, piece_id: int) -> Room:
        """A copy that lacks one piece."""
        furniture = tuple(piece for piece in self.furniture if piece.id != piece_id)
        return replace(self, furniture=furniture)

    @cached_property
    def _clearance_m(self) -> Float[np.ndarray, "x y"]:
        """From each cell of the floor to the nearest thing below head height."""
        shape = np.ceil(self.size / _GRID_CELL_M).astype(int)
        blocked = np.pad(np.zeros(shape - 2, bool), 1, constant_values=True)
        for corners in wall_boxes(self.walls):
            if corners[:, 2].min() < _HEAD_HEIGHT_M:
                low = (corners.min(axis=0) / _GRID_CELL_M).clip(min=0).astype(int)
                high = (corners.max(axis=0) / _GRID_CELL_M).astype(int)
                blocked[low[0] : high[0] + 1, low[1] : high[1] + 1] = True

        centres = (np.moveaxis(np.indices(shape), 0, -1) + 0.5) * _GRID_CELL_M
        for piece in self.furniture:
            if piece.label != "rug" and piece.position[2] < _HEAD_HEIGHT_M:
                local = np.abs((centres - piece.position[:2]) @ piece.rotation[:2, :2])
                half = (piece.size[:2] + _GRID_CELL_M) / 2
                blocked |= (local[..., 0] < half[0]) & (local[..., 1] < half[1])
        return (ndimage.distance_transform_edt(~blocked) - 0.5) * _GRID_CELL_M


def generate_room(seed: int, kind: str | None = None, catalogue: bool = True) -> Room:
    """One furnished room, of a kind in `ROOM_KINDS` or by default of a random one.

    Without `catalogue` all its furniture is procedural, and no meshes need be installed.
    """
    rng = np.random.default_rng([seed, _ROOM_STREAM])
    if not kind:
        shares = [room_kind.share for room_kind in ROOM_KINDS.values()]
        kind = str(rng.choice(list(ROOM_KINDS), p=shares))
    require_choice("kind of room", kind, ROOM_KINDS)
    size = rng.uniform(*ROOM_KINDS[kind].side_m, 2)
    return _build(rng, kind, size, [kind], catalogue)


def generate_home(seed: int, rooms: int | None = None, catalogue: bool = True) -> Room:
    """A home of up to six rooms, by default three to five."""
    rng = np.random.default_rng([seed, _HOME_STREAM])
    further = [str(kind) for kind in rng.permutation(_FURTHER_HOME_ROOMS)]
    if not rooms:
        rooms = int(rng.integers(_FEWEST_DRAWN_ROOMS, _MOST_DRAWN_ROOMS + 1))
    kinds = [*_FIRST_HOME_ROOMS, *further][: min(rooms, _MOST_ROOMS)]
    if len(kinds) > len(_FIRST_HOME_ROOMS) and rng.random() < _BATHROOM_CHANCE:
        kinds[-1] = "bathroom"

    elongation = rng.uniform(*_HOME_ELONGATION)
    area = len(kinds) * rng.uniform(*_AREA_PER_ROOM_M2)
    size = np.sqrt(area * np.array([elongation, 1 / elongation]))
    return _build(rng, "home", size, kinds, catalogue)


def _build(
    rng: np.random.Generator, name: str, size: np.ndarray, kinds: list[str], catalogue: bool
) -> Room:
    """Divide the floor into one room for each of `kinds`, the first the largest, and fill them."""
    layout = Layout(rng, catalogue)
    cells = split_into_cells(rng, size, len(kinds))
    shell = build_shell(layout, cells, height=rng.uniform(*_CEILING_HEIGHT_M))
    for zone, kind in zip(shell.zones, kinds, strict=True):
        layout.zone = zone
        furnish(layout, kind)
    return Room(name, size, shell.floor, shell.walls, tuple(layout.pieces))
