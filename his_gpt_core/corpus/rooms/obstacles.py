"""The space in a room that is taken or kept clear, as upright boxes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

# Boxes that overlap by less than these only touch.
_VERTICAL_TOLERANCE_M = 0.01
_HORIZONTAL_TOLERANCE_M = 0.005

_COLUMNS = 9
_X, _Y, _YAW, _HALF_DEPTH, _HALF_WIDTH, _BOTTOM, _TOP, _OWNER, _IS_CLEARANCE = range(_COLUMNS)


@dataclass(frozen=True)
class PlacedBox:
    """An upright box in the room's frame, in metres. Its depth lies along `yaw`."""

    x: float
    y: float
    yaw: float
    half_depth: float
    half_width: float
    bottom: float
    top: float

    @classmethod
    def standing(cls, at: ArrayLike, yaw: float, size: ArrayLike) -> PlacedBox:
        """From the middle of its underside, and its width, depth and height."""
        x, y, z = np.asarray(at, float)
        width, depth, height = np.asarray(size, float)
        return cls(x, y, yaw, depth / 2, width / 2, z, z + height)

    def is_within(self, low: Float[np.ndarray, " 2"], high: Float[np.ndarray, " 2"]) -> bool:
        """Whether it lies inside an axis-aligned rectangle, seen from above."""
        cos = np.cos(self.yaw)
        sin = np.sin(self.yaw)
        reach = np.abs([[cos, sin], [sin, cos]]) @ [self.half_depth, self.half_width]
        middle = np.array([self.x, self.y])
        return not ((middle - reach < low).any() or (middle + reach > high).any())


class PlacedBoxes:
    """Solids, and clearances: space that no solid may enter, but other clearances may."""

    def __init__(self) -> None:
        self._rows = np.empty((0, _COLUMNS))

    def add(self, box: PlacedBox, owner: int, is_clearance: bool) -> None:
        """`owner` is the id of the piece or wall that the box belongs to."""
        row = [box.x, box.y, box.yaw, box.half_depth, box.half_width, box.bottom, box.top]
        self._rows = np.vstack([self._rows, [*row, owner, is_clearance]])

    def are_clear_of(self, box: PlacedBox, ignore: Collection[int], solids_only: bool) -> bool:
        """Whether `box` overlaps none of them, apart from those whose owner is in `ignore`."""
        starts_below = self._rows[:, _BOTTOM] < box.top - _VERTICAL_TOLERANCE_M
        ends_above = self._rows[:, _TOP] > box.bottom + _VERTICAL_TOLERANCE_M
        others = self._rows[starts_below & ends_above]
        for owner in ignore:
            others = others[others[:, _OWNER] != owner]
        if solids_only:
            others = others[others[:, _IS_CLEARANCE] == 0]
        return bool((_separation(box, others) > -_HORIZONTAL_TOLERANCE_M).all())


def _separation(box: PlacedBox, others: np.ndarray) -> Float[np.ndarray, " others"]:
    """The widest gap along the four axes of two rectangles; negative where they overlap.

    This is the separating axis test.
    """
    dx = others[:, _X] - box.x
    dy = others[:, _Y] - box.y
    yaws = others[:, _YAW]
    half_depths = others[:, _HALF_DEPTH]
    half_widths = others[:, _HALF_WIDTH]
    cos = np.abs(np.cos(yaws - box.yaw))
    sin = np.abs(np.sin(yaws - box.yaw))

    along_box = np.abs(dx * np.cos(box.yaw) + dy * np.sin(box.yaw))
    across_box = np.abs(dy * np.cos(box.yaw) - dx * np.sin(box.yaw))
    along_others = np.abs(dx * np.cos(yaws) + dy * np.sin(yaws))
    across_others = np.abs(dy * np.cos(yaws) - dx * np.sin(yaws))
    gaps = [
        along_box - box.half_depth - half_depths * cos - half_widths * sin,
        across_box - box.half_width - half_depths * sin - half_widths * cos,
        along_others - half_depths - box.half_depth * cos - box.half_width * sin,
        across_others - half_widths - box.half_depth * sin - box.half_width * cos,
    ]
    return np.max(gaps, axis=0)
