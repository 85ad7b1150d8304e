"""A piece of furniture in a room, and where people sit and lie on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.furniture.shape import SIDES, ColouredMesh, centred_steps, turn_about_z

_SEAT_LABELS = frozenset(
    {"chair", "armchair", "office chair", "stool", "bench", "sofa", "toilet", "wheelchair"}
)

_SITTER_WIDTH_M = 0.55
_ARMS_WIDTH_M = 0.3  # Both arms of a sofa together.

# A seat is found by measuring heights along a line from the front to the back.
_SEAT_PROBES = 24
_SEAT_MIN_PROBES = 4
_SEAT_MIN_HEIGHT_M = 0.25
_SEAT_MAX_HEIGHT_M = 0.62
_STOOL_MAX_HEIGHT_M = 0.85
_SEAT_FLATNESS_M = 0.08
_PELVIS_DEPTH_SHARE = 0.55  # Of the way from the seat's front edge to its back.
_PELVIS_MAX_DEPTH_M = 0.28

_MATTRESS_PROBES_M = np.array([[x, y] for x in (-0.2, 0, 0.2) for y in (-0.5, -0.2, 0.1)])
_MATTRESS_MIN_HEIGHT_M = 0.2
_MATTRESS_MAX_HEIGHT_M = 0.9
_MATTRESS_SMALLER_M = 0.1  # Than the bed, in length and in width.
_SITTABLE_BED_MAX_HEIGHT_M = 1.45
_BED_EDGE_INSET_M = 0.22
_BED_EDGE_Y_M = -0.1

_LYING_SOFA_MIN_WIDTH_M = 1.9
_LYING_SOFA_MAX_DEPTH_M = 1.25  # Corner sofas are deeper.
_LYING_SOFA_MIN_SEATS = 2
_LYING_SOFA_SURFACE_WIDTH_M = 0.55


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
    """`position` is the middle of the underside, and `yaw` the heading of the front.

    `shape` is in the piece's own frame, where the front is towards -y.
    """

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
        """From the piece's own frame to the room's."""
        return turn_about_z(self.yaw + np.pi / 2)

    @property
    def front(self) -> Float[np.ndarray, " 2"]:
        """The unit direction that it faces."""
        return -self.rotation[:2, 1]

    @cached_property
    def placed(self) -> ColouredMesh:
        """Its shape in the room's frame."""
        return self.shape.moved(self.position, self.yaw + np.pi / 2)

    def point(self, x: float, y: float, z: float = 0.0) -> Float[np.ndarray, " 3"]:
        """A point of the piece's own frame, in the room's."""
        return self.position + self.rotation @ np.array([x, y, z])

    @cached_property
    def seats(self) -> tuple[Seat, ...]:
        """The places to sit: side by side across a seat, or one on each side of a bed."""
        if self.label == "bed":
            return self._bed_edges()
        if self.label not in _SEAT_LABELS:
            return ()
        count = max(1, int((self.size[0] - _ARMS_WIDTH_M) / _SITTER_WIDTH_M))
        seats = [self._seat_at(x) for x in centred_steps(count) * _SITTER_WIDTH_M]
        return tuple(seat for seat in seats if seat is not None)

    @cached_property
    def bed(self) -> Bed | None:
        """The place to lie, on a bed or a long, straight sofa."""
        if self.label == "bed":
            return self._mattress()
        width, depth, _ = self.size
        is_long_and_straight = width >= _LYING_SOFA_MIN_WIDTH_M and depth < _LYING_SOFA_MAX_DEPTH_M
        if self.label != "sofa" or not is_long_and_straight:
            return None
        if len(self.seats) < _LYING_SOFA_MIN_SEATS:
            return None
        centre = np.mean([seat.position for seat in self.seats], axis=0)
        return Bed(centre, self.rotation[:2, 0], width - _ARMS_WIDTH_M, _LYING_SOFA_SURFACE_WIDTH_M)

    def _seat_at(self, x: float) -> Seat | None:
        """The seat at `x` across the piece, if there is a level stretch at sitting height."""
        depth = self.size[1]
        probes_y = np.linspace(-depth / 2, depth / 2, _SEAT_PROBES)
        heights = self.shape.heights_at(np.column_stack([np.full(_SEAT_PROBES, x), probes_y]))
        highest = _STOOL_MAX_HEIGHT_M if self.label == "stool" else _SEAT_MAX_HEIGHT_M
        is_sitting_height = (heights > _SEAT_MIN_HEIGHT_M) & (heights < highest)
        if is_sitting_height.sum() < _SEAT_MIN_PROBES:
            return None

        level = np.median(heights[is_sitting_height])
        level_y = probes_y[np.abs(heights - level) < _SEAT_FLATNESS_M]
        if len(level_y) == 0:
            return None
        seat_depth = level_y[-1] - level_y[0]
        y = level_y[0] + min(_PELVIS_MAX_DEPTH_M, _PELVIS_DEPTH_SHARE * seat_depth)
        return Seat(self.point(x, y, level), self.front)

    def _mattress(self) -> Bed | None:
        heights = self.shape.heights_at(_MATTRESS_PROBES_M, below=_MATTRESS_MAX_HEIGHT_M)
        level = float(np.median(heights))
        if level <= _MATTRESS_MIN_HEIGHT_M:
            return None
        width, length = self.size[:2] - _MATTRESS_SMALLER_M
        return Bed(self.point(0, 0, level), -self.front, length, width)

    def _bed_edges(self) -> tuple[Seat, ...]:
        if self.bed is None or self.size[2] > _SITTABLE_BED_MAX_HEIGHT_M:
            return ()
        level = self.bed.centre[2] - self.position[2]
        x = self.size[0] / 2 - _BED_EDGE_INSET_M
        return tuple(
            Seat(self.point(side * x, _BED_EDGE_Y_M, level), side * self.rotation[:2, 0])
            for side in SIDES
        )
