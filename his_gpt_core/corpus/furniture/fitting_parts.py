"""The parts of lamps and plants."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour
from his_gpt_core.corpus.furniture.shape import ORIGIN, ColouredMesh, lathed, rod

FLOOR_LAMP_MIN_HEIGHT_M = 1
TRIPOD_CHANCE = 0.3
TRIPOD_ANGLES_RAD = (0, 2.1, 4.2)
TRIPOD_LEG_THICKNESS_M = 0.025
LAMP_STEM_MIN_WIDTH_M = 0.03
LAMP_FOOT_WIDTH_SHARE = 0.6
LAMP_FOOT_HEIGHT_M = 0.03


def lamp_stand(
    rng: Generator, w: float, h: float, shade_z: float, colour: Colour
) -> list[ColouredMesh]:
    """A stem on a round foot. A floor lamp's is thin, or is a tripod instead."""
    is_floor_lamp = h > FLOOR_LAMP_MIN_HEIGHT_M
    if is_floor_lamp and rng.random() < TRIPOD_CHANCE:
        feet = [(w / 2 * np.cos(angle), w / 2 * np.sin(angle), 0) for angle in TRIPOD_ANGLES_RAD]
        return [rod(foot, (0, 0, shade_z), TRIPOD_LEG_THICKNESS_M, colour) for foot in feet]

    stem_w = LAMP_STEM_MIN_WIDTH_M if is_floor_lamp else rng.uniform(LAMP_STEM_MIN_WIDTH_M, w / 2)
    foot_w = LAMP_FOOT_WIDTH_SHARE * w
    stem = lathed((stem_w, stem_w, shade_z), ORIGIN, colour)
    foot = lathed((foot_w, foot_w, LAMP_FOOT_HEIGHT_M), ORIGIN, colour)
    return [stem, foot]


LEAF_COUNT = (30, 250)
LEAF_RADIUS_POWER = 0.4  # Of a uniform draw. A third would fill the crown evenly.
LEAF_SPREAD_SHARE = 0.75  # Of the width, over the root of the count: more leaves are smaller.
LEAF_SHADE = (0.6, 1.3)
CROWN_HEIGHT_SHARE = (0.6, 1)  # Of the height above the pot.


def foliage(
    rng: Generator, w: float, d: float, h: float, pot_h: float, green: Colour
) -> ColouredMesh:
    """One random triangle for each leaf, in an ellipsoid whose top is at `h`."""
    count = int(rng.integers(*LEAF_COUNT))
    in_unit_ball = rng.normal(size=(count, 3))
    radii = rng.random((count, 1)) ** LEAF_RADIUS_POWER
    in_unit_ball *= radii / np.linalg.norm(in_unit_ball, axis=1, keepdims=True)
    crown_h = (h - pot_h) * rng.uniform(*CROWN_HEIGHT_SHARE)
    centres = in_unit_ball * [w / 2, d / 2, crown_h / 2] + [0, 0, h - crown_h / 2]

    spread = LEAF_SPREAD_SHARE * w / count**0.5
    corners = centres[:, None] + rng.normal(0, spread, (count, 3, 3))
    faces = np.arange(3 * count).reshape(-1, 3)
    colours = green * rng.uniform(*LEAF_SHADE, (count, 1))
    return ColouredMesh(corners.reshape(-1, 3), faces, colours.astype(np.uint8))
