"""A piece of furniture in a room, and where people sit and lie on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.furniture.shape import ColouredMesh, turn_about_z

_SEAT_LABELS = frozenset(
    {"chair", "armchair", "office chair", "stool", "bench", "sofa", "toilet", "wheelchair"}
)


@dataclass(frozen=True, eq=False)
class Seat:
    """`position` is on the surface, under a sitter's pelvis."""

    position: Float[np.ndarray, " 3"]
    facing: Float[np.ndarray, " 2"]


@dataclass(frozen=True, eq=False)
class Bed:
    """A surface to lie on; `centre` is on it."""

    centre: Float[np.ndarray, " 3"]
    towards_head: Float[np.ndarray, " 2"]
    length_m: float
    width_m: float


@dataclass(frozen=True, eq=False)
class Piece:
    """`position` is the middle of the underside, and `yaw` the heading of the front. `shape` is in its own frame."""

    id: int
    label: str
    shape: ColouredMesh
    position: Float[np.ndarray, " 3"]
    yaw: float

    @property
    def size(self) -> Float[np.ndarray, " 3"]:
        """Width, depth and height."""
        return self.shape.size

    @cached_property
    def rotation(self) -> Float[np.ndarray, "3 3"]:
        return turn_about_z(self.yaw + np.pi / 2)

    @property
    def front(self) -> Float[np.ndarray, " 2"]:
        return -self.rotation[:2, 1]

    @cached_property
    def placed(self) -> ColouredMesh:
        return self.shape.moved(self.position, self.yaw + np.pi / 2)

    def point(self, x: float, y: float, z: float = 0.0) -> Float[np.ndarray, " 3"]:
        """A point of the piece's own frame, in the room's."""
        return self.position + self.rotation @ np.array([x, y, z])

    @cached_property
    def seats(self) -> tuple[Seat, ...]:
        width, depth, _ = self.size
        if self.label == "bed":
            return self._bed_edges()
        if self.label not in _SEAT_LABELS:
            return ()
        count = max(1, int((width - 0.3) / 0.55))
        along = np.linspace(-depth / 2, depth / 2, 24)
        seats = []
        for x in (np.arange(count) - (count - 1) / 2) * 0.55:
            heights = self.shape.heights_at(np.column_stack([np.full(len(along), x), along]))
            low_enough = (heights > 0.25) & (heights < (0.85 if self.label == "stool" else 0.62))
            if low_enough.sum() >= 4:
                level = np.median(heights[low_enough])
                span = along[np.abs(heights - level) < 0.08]
                if len(span):
                    y = span[0] + min(0.28, 0.55 * (span[-1] - span[0]))
                    seats.append(Seat(self.point(x, y, level), self.front))
        return tuple(seats)

    @cached_property
    def bed(self) -> Bed | None:
        width, depth, _ = self.size
        if self.label == "bed":
            places = np.array([[x, y] for x in (-0.2, 0, 0.2) for y in (-0.5, -0.2, 0.1)])
            level = float(np.median(self.shape.heights_at(places, below=0.9)))
            return (
                Bed(self.point(0, 0, level), -self.front, depth - 0.1, width - 0.1)
                if level > 0.2
                else None
            )
        if self.label == "sofa" and width >= 1.9 and depth < 1.25 and len(self.seats) >= 2:
            centre = np.mean([seat.position for seat in self.seats], axis=0)
            return Bed(centre, self.rotation[:2, 0], width - 0.3, 0.55)
        return None

    def _bed_edges(self) -> tuple[Seat, ...]:
        if self.bed is None or self.size[2] > 1.45:
            return ()
        level, reach = self.bed.centre[2] - self.position[2], self.size[0] / 2 - 0.22
        return tuple(
            Seat(self.point(side * reach, -0.1, level), side * self.rotation[:2, 0])
            for side in (-1, 1)
        )
