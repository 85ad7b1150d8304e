"""Finding places for furniture so that nothing overlaps and everything can be reached."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.corpus.furniture.kinds import label_of, make_shape
from his_gpt_core.corpus.furniture.shape import ColouredMesh
from his_gpt_core.corpus.rooms.piece import Piece

FLOOR_ID, WALL_ID = 0, 1
_TRIES = 25
_CLEARANCE_HEIGHT_M = 1.0


@dataclass(frozen=True, eq=False)
class WallFace:
    """The side of a wall that a room sees. `yaw` points into the room."""

    middle: Float[np.ndarray, " 2"]
    yaw: float
    length: float

    def point(self, along: float, out: float, z: float = 0.0) -> Float[np.ndarray, " 3"]:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array(
            [*(self.middle + np.array([-sin * along + cos * out, cos * along + sin * out])), z]
        )


@dataclass(frozen=True, eq=False)
class Zone:
    """A rectangle of floor with one purpose, and the wall faces that look into it."""

    low: Float[np.ndarray, " 2"]
    high: Float[np.ndarray, " 2"]
    faces: list[WallFace]

    @property
    def area(self) -> float:
        return float(np.prod(self.high - self.low))


class Layout:
    """Each `put…` method returns the new piece, or None if there was no room for it."""

    def __init__(self, rng: np.random.Generator, catalogue: bool) -> None:
        self.rng = rng
        self.catalogue = catalogue
        self.pieces: list[Piece] = []
        self.zone = Zone(np.zeros(2), np.zeros(2), [])
        # One row a box: x, y, yaw, half depth, half width, bottom, top, owner, and whether it is only kept clear.
        self._boxes = np.empty((0, 9))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, kinds: str) -> str:
        return str(self.rng.choice(kinds.split(", ")))

    def shape(
        self, kind: str, width: float | None = None, height: float | None = None
    ) -> ColouredMesh | None:
        return make_shape(kind, self.rng, self.catalogue, width, height)

    def block(
        self, at: ArrayLike, yaw: float, size: ArrayLike, owner: int = WALL_ID, clear: bool = False
    ) -> None:
        self._boxes = np.vstack([self._boxes, [*_box(at, yaw, size), owner, clear]])

    def is_free(
        self,
        at: ArrayLike,
        yaw: float,
        size: ArrayLike,
        ignore: Collection[int] = (),
        solids_only: bool = False,
    ) -> bool:
        x, y, yaw, depth, width, bottom, top = _box(at, yaw, size)
        reach = np.abs([[np.cos(yaw), np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]]) @ [depth, width]
        if (np.subtract([x, y], reach) < self.zone.low - 0.02).any() or (
            np.add([x, y], reach) > self.zone.high + 0.02
        ).any():
            return False
        others = self._boxes[(self._boxes[:, 5] < top - 0.01) & (self._boxes[:, 6] > bottom + 0.01)]
        for owner in ignore:
            others = others[others[:, 7] != owner]
        if solids_only:
            others = others[others[:, 8] == 0]
        # Two rectangles are apart if one of their four axes separates them.
        dx, dy, turn = others[:, 0] - x, others[:, 1] - y, others[:, 2]
        cos, sin = np.abs(np.cos(turn - yaw)), np.abs(np.sin(turn - yaw))
        gaps = [
            np.abs(dx * np.cos(yaw) + dy * np.sin(yaw))
            - depth
            - others[:, 3] * cos
            - others[:, 4] * sin,
            np.abs(dy * np.cos(yaw) - dx * np.sin(yaw))
            - width
            - others[:, 3] * sin
            - others[:, 4] * cos,
            np.abs(dx * np.cos(turn) + dy * np.sin(turn))
            - others[:, 3]
            - depth * cos
            - width * sin,
            np.abs(dy * np.cos(turn) - dx * np.sin(turn))
            - others[:, 4]
            - depth * sin
            - width * cos,
        ]
        return bool((np.max(gaps, axis=0) > -0.005).all())

    def add(self, kind: str, shape: ColouredMesh, at: ArrayLike, yaw: float) -> Piece:
        """Place a piece without asking whether it fits."""
        piece = Piece(len(self.pieces) + 2, label_of(kind), shape, np.array(at, float), float(yaw))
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
        """`clear_m` of floor in front must be free, and stays so. `ignore` names pieces that it may overlap."""
        if shape is None or not self.is_free(at, yaw, shape.size, ignore):
            return None
        ahead = np.array([np.cos(yaw), np.sin(yaw), 0]) * (shape.size[1] + clear_m) / 2
        clearance = (
            (np.asarray(at) + ahead) * [1, 1, 0],
            yaw,
            (0.8 * shape.size[0], clear_m, _CLEARANCE_HEIGHT_M),
        )
        if clear_m and not self.is_free(*clearance, solids_only=True):
            return None
        piece = self.add(kind, shape, at, yaw)
        if clear_m:
            self.block(*clearance, owner=piece.id, clear=True)
        return piece

    def put_at_wall(
        self, kind: str, clear_m: float = 0.55, z: float = 0.0, margin_m: float = 0.0
    ) -> Piece | None:
        """With its back to a wall, often in a corner. `margin_m` is left between it and the wall's ends."""
        shape = self.shape(kind)
        if shape is None:
            return None
        faces = [face for face in self.zone.faces if face.length > shape.size[0] + 2 * margin_m]
        for _ in range(_TRIES if faces else 0):
            face = faces[self.rng.integers(len(faces))]
            slack = (face.length - shape.size[0]) / 2 - margin_m
            along = np.clip(self.rng.uniform(-1.25, 1.25), -1, 1) * slack
            gap = 0.0 if z else self.rng.choice([0.01, 0.03, self.rng.uniform(0.02, 0.18)])
            if piece := self.put(
                kind, shape, face.point(along, shape.size[1] / 2 + gap, z), face.yaw, clear_m
            ):
                return piece
        return None

    def put_in_open(
        self, kind: str, around_m: float = 0.0, clear_m: float = 0.0, askew: float = 0.2
    ) -> Piece | None:
        """Anywhere with `around_m` free on all sides; square to the walls except with probability `askew`."""
        shape = self.shape(kind)
        if shape is None:
            return None
        for _ in range(_TRIES):
            at = [*self.rng.uniform(self.zone.low, self.zone.high), 0]
            yaw = (
                self.rng.uniform(0, 2 * np.pi)
                if self.chance(askew)
                else self.rng.integers(4) * np.pi / 2
            )
            roomy = self.is_free(
                at, yaw, shape.size + 2 * around_m * np.array([1, 1, 0]), solids_only=True
            )
            if roomy and (piece := self.put(kind, shape, at, yaw, clear_m)):
                return piece
        return None

    def put_beside(
        self, kind: str, other: Piece, side: int, shape: ColouredMesh | None = None
    ) -> Piece | None:
        """Next to `other`, their backs in line."""
        shape = shape or self.shape(kind)
        if shape is None:
            return None
        gap = self.rng.choice([0.01, self.rng.uniform(0.02, 0.2)])
        at = other.point(
            side * ((other.size[0] + shape.size[0]) / 2 + gap), (other.size[1] - shape.size[1]) / 2
        )
        return self.put(kind, shape, at, other.yaw)

    def put_on(
        self, kind: str, support: Piece | None, at_back: bool = False, x: float | None = None
    ) -> Piece | None:
        """On a flat part of `support`. What stands `at_back` faces forwards, as a screen does."""
        shape = self.shape(kind)
        if shape is None or support is None or shape.size[0] > support.size[0] + 0.15:
            return None
        slack = ((support.size - shape.size)[:2] / 2).clip(min=0)
        for _ in range(3):
            xy = self.rng.uniform(-slack, slack)
            if at_back:
                xy = np.array(
                    [xy[0] / 2 if x is None else x, slack[1] * self.rng.uniform(0.3, 0.95)]
                )
            heights = support.shape.heights_at(xy + 0.05 * np.array([[0, 0], [1, 1], [-1, -1]]))
            if heights.min() > 0.2 and np.ptp(heights) < 0.02:
                yaw = support.yaw + self.rng.normal(0, 0.12 if at_back else 1.0)
                if piece := self.put(
                    kind, shape, support.point(xy[0], xy[1], heights[0]), yaw, ignore=[support.id]
                ):
                    return piece
        return None

    def hang_behind(
        self, kind: str, other: Piece, z: float, width: float | None = None
    ) -> Piece | None:
        """On the wall that `other` has its back to, if there is one."""
        for face in self.zone.faces:
            offset = other.position[:2] - face.middle
            along = float(offset @ other.rotation[:2, 0])
            if (
                np.cos(face.yaw - other.yaw) > 0.99
                and 0 < offset @ other.front < other.size[1] / 2 + 0.2
            ):
                shape = self.shape(kind, width)
                if shape is not None and abs(along) + shape.size[0] / 2 <= face.length / 2 + 0.01:
                    return self.put(kind, shape, face.point(along, shape.size[1] / 2, z), face.yaw)
        return None


def _box(at: ArrayLike, yaw: float, size: ArrayLike) -> tuple[float, ...]:
    (x, y, z), (width, depth, height) = np.asarray(at, float), np.asarray(size, float)
    return x, y, yaw, depth / 2, width / 2, z, z + height
