"""Finding places for furniture so that nothing overlaps and everything can be reached."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.corpus.furniture.kinds import label_of, make_shape
from his_gpt_core.corpus.furniture.shape import ColouredMesh
from his_gpt_core.corpus.rooms.obstacles import PlacedBox, PlacedBoxes
from his_gpt_core.corpus.rooms.piece import Piece

FLOOR_ID = 0
WALL_ID = 1
_FIRST_PIECE_ID = 2

_TRIES = 25
_ZONE_TOLERANCE_M = 0.02
_CLEARANCE_HEIGHT_M = 1.0
_CLEARANCE_WIDTH_SHARE = 0.8  # Of the piece's width.

_WALL_OVERSHOOT = 1.25  # Draws beyond the wall's ends are clipped, and so land in a corner.
_SNUG_WALL_GAPS_M = (0.01, 0.03)  # Each is as likely as a loose gap.
_LOOSE_WALL_GAP_M = (0.02, 0.18)
_SNUG_NEIGHBOUR_GAP_M = 0.01
_LOOSE_NEIGHBOUR_GAP_M = (0.02, 0.2)

_SUPPORT_TRIES = 3
_MAX_OVERHANG_M = 0.15  # How much wider than its support a thing may be.
_SUPPORT_PROBES_M = 0.05 * np.array([[0, 0], [1, 1], [-1, -1]])  # Where its height is measured.
_SUPPORT_MIN_HEIGHT_M = 0.2
_SUPPORT_FLATNESS_M = 0.02
_AT_BACK_SLACK_SHARE = (0.3, 0.95)  # Of the way from the support's middle to its back.
_AT_BACK_YAW_STD_RAD = 0.12
_LOOSE_YAW_STD_RAD = 1.0

_SAME_HEADING_COSINE = 0.99
_BACK_TO_WALL_MAX_GAP_M = 0.2
_WALL_END_TOLERANCE_M = 0.01


@dataclass(frozen=True, eq=False)
class WallFace:
    """The side of a wall that a room sees. `yaw` points into the room."""

    middle: Float[np.ndarray, " 2"]
    yaw: float
    length: float

    def point(self, along: float, out: float, z: float = 0.0) -> Float[np.ndarray, " 3"]:
        """The place that is `along` the wall from its middle, and `out` into the room."""
        cos = np.cos(self.yaw)
        sin = np.sin(self.yaw)
        offset = np.array([-sin * along + cos * out, cos * along + sin * out])
        return np.array([*(self.middle + offset), z])


@dataclass(frozen=True, eq=False)
class Zone:
    """A rectangle of floor with one purpose, and the wall faces that look into it."""

    low: Float[np.ndarray, " 2"]
    high: Float[np.ndarray, " 2"]
    faces: list[WallFace]

    @property
    def area(self) -> float:
        """In square metres."""
        return float(np.prod(self.high - self.low))


class Layout:
    """The pieces placed so far, and the `zone` that is being furnished.

    Each `put…` method returns the new piece, or None if there was no room for it. `at` is the
    middle of a piece's underside, and `yaw` the heading of its front.
    """

    def __init__(self, rng: np.random.Generator, catalogue: bool) -> None:
        self.rng = rng
        self.catalogue = catalogue
        self.pieces: list[Piece] = []
        self.zone = Zone(np.zeros(2), np.zeros(2), [])
        self._boxes = PlacedBoxes()

    def chance(self, probability: float) -> bool:
        """Draw whether something happens."""
        return self.rng.random() < probability

    def count(self, fewest: int, most: int) -> int:
        """Draw a whole number, both ends included."""
        return int(self.rng.integers(fewest, most + 1))

    def pick(self, kinds: str) -> str:
        """Draw one of the comma-separated kinds."""
        return str(self.rng.choice(kinds.split(", ")))

    def shape(
        self, kind: str, width: float | None = None, height: float | None = None
    ) -> ColouredMesh | None:
        """Draw a shape, or None if the kind needs the catalogue and that is not in use."""
        return make_shape(kind, self.rng, self.catalogue, width, height)

    def block(
        self, at: ArrayLike, yaw: float, size: ArrayLike, owner: int = WALL_ID, clear: bool = False
    ) -> None:
        """Mark a box as solid, or with `clear` as space that must stay empty."""
        self._boxes.add(PlacedBox.standing(at, yaw, size), owner, clear)

    def is_free(
        self,
        at: ArrayLike,
        yaw: float,
        size: ArrayLike,
        ignore: Collection[int] = (),
        solids_only: bool = False,
    ) -> bool:
        """Whether a box is inside the zone and overlaps nothing but the pieces in `ignore`.

        With `solids_only`, it may also overlap space that is kept clear.
        """
        box = PlacedBox.standing(at, yaw, size)
        if not box.is_within(self.zone.low - _ZONE_TOLERANCE_M, self.zone.high + _ZONE_TOLERANCE_M):
            return False
        return self._boxes.are_clear_of(box, ignore, solids_only)

    def add(self, kind: str, shape: ColouredMesh, at: ArrayLike, yaw: float) -> Piece:
        """Place a piece without asking whether it fits."""
        piece_id = _FIRST_PIECE_ID + len(self.pieces)
        piece = Piece(piece_id, label_of(kind), shape, np.array(at, float), float(yaw))
        self.pieces.append(piece)
        if kind != "rug":
            self.block(at, yaw, shape.size, piece.id)
        return piece

    def put(
        self,
        kind: str,
        shape: ColouredMesh | None,
        at: ArrayLike,
        yaw: float,
        clear_m: float = 0,
        ignore: Collection[int] = (),
    ) -> Piece | None:
        """Exactly there. It may overlap the pieces in `ignore`.

        `clear_m` of floor in front must be free, and stays so.
        """
        if shape is None or not self.is_free(at, yaw, shape.size, ignore):
            return None
        if not clear_m:
            return self.add(kind, shape, at, yaw)

        ahead = np.array([np.cos(yaw), np.sin(yaw), 0]) * (shape.size[1] + clear_m) / 2
        clearance_at = (np.asarray(at) + ahead) * [1, 1, 0]
        clearance_size = (_CLEARANCE_WIDTH_SHARE * shape.size[0], clear_m, _CLEARANCE_HEIGHT_M)
        if not self.is_free(clearance_at, yaw, clearance_size, solids_only=True):
            return None
        piece = self.add(kind, shape, at, yaw)
        self.block(clearance_at, yaw, clearance_size, owner=piece.id, clear=True)
        return piece

    def put_at_wall(
        self, kind: str, clear_m: float = 0.55, z: float = 0.0, margin_m: float = 0.0
    ) -> Piece | None:
        """With its back to a wall, often in a corner, or hung on the wall at height `z`.

        `margin_m` is left between it and the wall's ends.
        """
        shape = self.shape(kind)
        if shape is None:
            return None
        width, depth, _ = shape.size
        faces = [face for face in self.zone.faces if face.length > width + 2 * margin_m]
        if not faces:
            return None
        for _ in range(_TRIES):
            face = faces[self.rng.integers(len(faces))]
            slack = (face.length - width) / 2 - margin_m
            along = np.clip(self.rng.uniform(-_WALL_OVERSHOOT, _WALL_OVERSHOOT), -1, 1) * slack
            gap = 0.0
            if not z:
                gap = self.rng.choice([*_SNUG_WALL_GAPS_M, self.rng.uniform(*_LOOSE_WALL_GAP_M)])
            piece = self.put(kind, shape, face.point(along, depth / 2 + gap, z), face.yaw, clear_m)
            if piece is not None:
                return piece
        return None

    def put_in_open(
        self, kind: str, around_m: float = 0.0, clear_m: float = 0.0, askew: float = 0.2
    ) -> Piece | None:
        """Anywhere with `around_m` free on all sides.

        It stands square to the walls, except with probability `askew`.
        """
        shape = self.shape(kind)
        if shape is None:
            return None
        size_with_surround = shape.size + 2 * around_m * np.array([1, 1, 0])
        for _ in range(_TRIES):
            at = [*self.rng.uniform(self.zone.low, self.zone.high), 0]
            if self.chance(askew):
                yaw = self.rng.uniform(0, 2 * np.pi)
            else:
                yaw = self.rng.integers(4) * np.pi / 2
            if not self.is_free(at, yaw, size_with_surround, solids_only=True):
                continue
            piece = self.put(kind, shape, at, yaw, clear_m)
            if piece is not None:
                return piece
        return None

    def put_beside(
        self, kind: str, other: Piece, side: int, shape: ColouredMesh | None = None
    ) -> Piece | None:
        """Next to `other`, their backs in line. `side` is the sign of x in `other`'s frame."""
        if shape is None:
            shape = self.shape(kind)
        if shape is None:
            return None
        gap = self.rng.choice([_SNUG_NEIGHBOUR_GAP_M, self.rng.uniform(*_LOOSE_NEIGHBOUR_GAP_M)])
        x = side * ((other.size[0] + shape.size[0]) / 2 + gap)
        y = (other.size[1] - shape.size[1]) / 2
        return self.put(kind, shape, other.point(x, y), other.yaw)

    def put_on(
        self, kind: str, support: Piece | None, at_back: bool = False, x: float | None = None
    ) -> Piece | None:
        """On a flat part of `support`.

        What stands `at_back` faces forwards, as a screen does, and is at `x` in the support's
        frame if that is given.
        """
        shape = self.shape(kind)
        if shape is None or support is None or shape.size[0] > support.size[0] + _MAX_OVERHANG_M:
            return None
        slack = ((support.size - shape.size)[:2] / 2).clip(min=0)
        yaw_std = _AT_BACK_YAW_STD_RAD if at_back else _LOOSE_YAW_STD_RAD
        for _ in range(_SUPPORT_TRIES):
            xy = self.rng.uniform(-slack, slack)
            if at_back:
                xy[0] = xy[0] / 2 if x is None else x
                xy[1] = slack[1] * self.rng.uniform(*_AT_BACK_SLACK_SHARE)
            heights = support.shape.heights_at(xy + _SUPPORT_PROBES_M)
            if heights.min() > _SUPPORT_MIN_HEIGHT_M and np.ptp(heights) < _SUPPORT_FLATNESS_M:
                at = support.point(xy[0], xy[1], heights[0])
                yaw = support.yaw + self.rng.normal(0, yaw_std)
                piece = self.put(kind, shape, at, yaw, ignore=[support.id])
                if piece is not None:
                    return piece
        return None

    def hang_behind(
        self, kind: str, other: Piece, z: float, width: float | None = None
    ) -> Piece | None:
        """At height `z` on the wall that `other` has its back to, if there is one."""
        for face in self.zone.faces:
            if not _has_back_to(other, face):
                continue
            shape = self.shape(kind, width)
            if shape is None:
                continue
            along = float((other.position[:2] - face.middle) @ other.rotation[:2, 0])
            if abs(along) + shape.size[0] / 2 <= face.length / 2 + _WALL_END_TOLERANCE_M:
                return self.put(kind, shape, face.point(along, shape.size[1] / 2, z), face.yaw)
        return None


def _has_back_to(piece: Piece, face: WallFace) -> bool:
    out = (piece.position[:2] - face.middle) @ piece.front
    is_near = 0 < out < piece.size[1] / 2 + _BACK_TO_WALL_MAX_GAP_M
    return is_near and np.cos(face.yaw - piece.yaw) > _SAME_HEADING_COSINE
