"""What furniture stands on: four legs, a pedestal or a swivel base."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour
from his_gpt_core.corpus.furniture.shape import ORIGIN, SIDES, ColouredMesh, lathed, rod

LEG_OVERLAP_M = 0.01  # Legs reach this far into a body, so they have a length even under a low one.
LEG_THICKNESS_M = (0.02, 0.07)
LEG_INSET_SHARE = (0.02, 0.15)  # Of the shorter side.


def legs(rng: Generator, w: float, d: float, h: float, colour: Colour) -> list[ColouredMesh]:
    """Four legs, mostly at the corners. Those that are set in may splay out towards the floor."""
    thickness = rng.uniform(*LEG_THICKNESS_M)
    inset = rng.choice([0, 0, rng.uniform(*LEG_INSET_SHARE)]) * min(w, d)
    splay = inset * rng.integers(2)
    x = (w - thickness) / 2 - inset
    y = (d - thickness) / 2 - inset
    return [
        rod((i * (x + splay), j * (y + splay), 0), (i * x, j * y, h), thickness, colour)
        for i in SIDES
        for j in SIDES
    ]


PEDESTAL_COLUMN_WIDTH_M = (0.04, 0.12)
PEDESTAL_FOOT_HEIGHT_M = 0.03


def pedestal(rng: Generator, foot_width: float, h: float, colour: Colour) -> list[ColouredMesh]:
    """One column on a round foot."""
    column_width = rng.uniform(*PEDESTAL_COLUMN_WIDTH_M)
    foot = lathed((foot_width, foot_width, PEDESTAL_FOOT_HEIGHT_M), ORIGIN, colour)
    column = lathed((column_width, column_width, h), ORIGIN, colour)
    return [foot, column]


SPOKES = 5
SPOKE_THICKNESS_M = 0.04
SPOKE_HUB_Z_M = 0.12
SPOKE_TIP_Z_M = 0.04
SWIVEL_COLUMN_WIDTH_M = 0.06
SWIVEL_COLUMN_Z_M = 0.1
SWIVEL_COLUMN_SHORTFALL_M = 0.15  # The column's length is the seat's height less this.


def swivel_base(w: float, seat_height: float, colour: Colour) -> list[ColouredMesh]:
    """An office chair's column, on a star of spokes `w` across."""
    hub = (0, 0, SPOKE_HUB_Z_M)
    angles = np.arange(SPOKES) * 2 * np.pi / SPOKES
    tips = [(w / 2 * np.cos(angle), w / 2 * np.sin(angle), SPOKE_TIP_Z_M) for angle in angles]
    spokes = [rod(hub, tip, SPOKE_THICKNESS_M, colour) for tip in tips]

    length = seat_height - SWIVEL_COLUMN_SHORTFALL_M
    size = (SWIVEL_COLUMN_WIDTH_M, SWIVEL_COLUMN_WIDTH_M, length)
    return [*spokes, lathed(size, (0, 0, SWIVEL_COLUMN_Z_M), colour)]
