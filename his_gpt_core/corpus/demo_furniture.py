"""The demo's living room, as boxes. Lengths are in metres."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

_Box = tuple[float, float, float, float, float, float]  # from and to, along x, y and z

_WOOD = (150, 104, 62)
_PALE_WOOD = (200, 176, 140)
_DARK_WOOD = (120, 84, 54)
_WHITE = (226, 222, 212)
_BLACK = (40, 42, 48)
_STEEL = (196, 202, 208)
_BLUE = (62, 96, 150)
_SKY_BLUE = (170, 210, 236)
_YELLOW = (240, 206, 120)
_RED = (176, 58, 52)
_GREEN = (84, 130, 90)
_LEAF_GREEN = (58, 132, 66)

_LEG_WIDTH_M = 0.05
_TOP_THICKNESS_M = 0.04

# The parts of a sofa or an armchair: from and to, along y and z.
_SEAT_M = (-0.45, 0.45, 0.05, 0.45)
_BACKREST_M = (-0.45, -0.22, 0.45, 0.88)
_ARMREST_M = (-0.45, 0.45, 0.05, 0.62)
_ARMREST_WIDTH_M = 0.16


def yaw_matrix(yaw_rad: Float[np.ndarray, "*time"] | float) -> Float[np.ndarray, "*time 3 3"]:
    """The rotation about +z."""
    cos = np.cos(yaw_rad)
    sin = np.sin(yaw_rad)
    zero = np.zeros_like(yaw_rad)
    entries = [cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1]
    return np.stack(entries, axis=-1).reshape(*np.shape(yaw_rad), 3, 3)


@dataclass(frozen=True)
class DemoPiece:
    """An object of the demo room. `boxes` are in its own frame, whose +y is its front."""

    label: str
    colour: tuple[int, int, int]
    place: tuple[float, float]
    yaw_deg: float
    boxes: list[_Box]

    @property
    def bounds(self) -> Float[np.ndarray, "boxes 3 2"]:
        """The low and high end of each box along each axis."""
        return np.reshape(self.boxes, (-1, 3, 2))

    @property
    def position(self) -> Float[np.ndarray, " 3"]:
        """Its origin, in the room's frame."""
        return np.array([*self.place, 0])

    @property
    def R_room_piece(self) -> Float[np.ndarray, "3 3"]:
        return yaw_matrix(np.radians(self.yaw_deg))


def _on_legs(half_x: float, half_y: float, height: float) -> list[_Box]:
    top = (-half_x, half_x, -half_y, half_y, height - _TOP_THICKNESS_M, height)
    legs = [
        (x, x + _LEG_WIDTH_M, y, y + _LEG_WIDTH_M, 0.0, height)
        for x in (-half_x, half_x - _LEG_WIDTH_M)
        for y in (-half_y, half_y - _LEG_WIDTH_M)
    ]
    return [top, *legs]


def _upholstered(half_x: float) -> list[_Box]:
    arms = [(x, x + _ARMREST_WIDTH_M, *_ARMREST_M) for x in (-half_x, half_x - _ARMREST_WIDTH_M)]
    return [(-half_x, half_x, *_SEAT_M), (-half_x, half_x, *_BACKREST_M), *arms]


_WALLS: list[_Box] = [
    (0, 0, 0, 5, 0, 2.3),
    (6, 6, 0, 5, 0, 2.3),
    (0, 6, 0, 0, 0, 2.3),
    (0, 6, 5, 5, 0, 2.3),
]
_CHAIR = [*_on_legs(0.22, 0.22, 0.46), (-0.22, 0.22, -0.22, -0.18, 0.46, 0.92)]
_BOOKSHELF = [
    (-0.45, 0.45, -0.16, -0.14, 0.0, 1.8),  # back
    *((x, x + 0.03, -0.16, 0.16, 0.0, 1.8) for x in (-0.45, 0.42)),  # sides
    *((-0.45, 0.45, -0.16, 0.16, z, z + 0.03) for z in (0.05, 0.5, 0.95, 1.4, 1.77)),  # shelves
]
_FLOOR_LAMP = [
    (-0.14, 0.14, -0.14, 0.14, 0.0, 0.04),  # base
    (-0.02, 0.02, -0.02, 0.02, 0.0, 1.3),  # pole
    (-0.17, 0.17, -0.17, 0.17, 1.3, 1.6),  # shade
]
_TELEVISION = [(-0.55, 0.55, -0.03, 0.03, 0.6, 1.25), (-0.1, 0.1, -0.08, 0.08, 0.51, 0.6)]
_PLANT = [(-0.1, 0.1, -0.1, 0.1, 0.0, 0.4), (-0.25, 0.25, -0.25, 0.25, 0.4, 1.1)]

FURNITURE = [
    DemoPiece("floor", _PALE_WOOD, (0, 0), 0, [(0, 6, 0, 5, 0, 0)]),
    DemoPiece("wall", _WHITE, (0, 0), 0, _WALLS),
    DemoPiece("sofa", _BLUE, (2.0, 0.52), 0, _upholstered(1.05)),
    DemoPiece("coffee table", _WOOD, (1.7, 2.15), 0, _on_legs(0.55, 0.3, 0.42)),
    DemoPiece("floor lamp", _YELLOW, (0.55, 0.45), 0, _FLOOR_LAMP),
    DemoPiece("armchair", _RED, (0.55, 3.1), -90, _upholstered(0.45)),
    DemoPiece("tv stand", _WOOD, (2.0, 4.72), 180, [(-0.75, 0.75, -0.22, 0.22, 0, 0.5)]),
    DemoPiece("television", _BLACK, (2.0, 4.8), 180, _TELEVISION),
    DemoPiece("bookshelf", _WOOD, (3.75, 0.22), 0, _BOOKSHELF),
    DemoPiece("dining table", _WOOD, (5.3, 1.5), 0, _on_legs(0.42, 0.6, 0.75)),
    DemoPiece("chair", _GREEN, (5.3, 0.62), 0, _CHAIR),
    DemoPiece("chair", _GREEN, (5.3, 2.38), 180, _CHAIR),
    DemoPiece("refrigerator", _STEEL, (5.62, 3.75), 90, [(-0.35, 0.35, -0.33, 0.33, 0, 1.8)]),
    DemoPiece("kitchen counter", _WHITE, (5.1, 4.66), 180, [(-0.85, 0.85, -0.3, 0.3, 0, 0.9)]),
    DemoPiece("plant", _LEAF_GREEN, (0.45, 4.55), 0, _PLANT),
    DemoPiece("door", _DARK_WOOD, (3.5, 4.95), 0, [(-0.45, 0.45, -0.02, 0.02, 0, 2.05)]),
    DemoPiece("window", _SKY_BLUE, (0.05, 1.8), 90, [(-0.6, 0.6, -0.01, 0.01, 0.9, 2.0)]),
]
