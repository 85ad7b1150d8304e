"""Procedural screens, lamps and small things. The package's docstring says how to read them."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture.fitting_parts import foliage, lamp_stand
from his_gpt_core.corpus.furniture.palette import dark, fabric, finish, leaf, pale, wood
from his_gpt_core.corpus.furniture.shape import (
    ORIGIN,
    SIDES,
    ColouredMesh,
    box,
    joined,
    lathed,
    padded,
)

TELEVISION_MIN_WIDTH_M = 0.8
TELEVISION_LIFT_M = (0.04, 0.1)
MONITOR_LIFT_M = (0.08, 0.2)
SCREEN_THICKNESS_M = (0.02, 0.07)
SCREEN_HEIGHT_PER_WIDTH = (0.5, 0.66)
SCREEN_NECK_SECTION_M = (0.07, 0.03)  # Width and depth.
SCREEN_NECK_OVERLAP_M = 0.1
SCREEN_NECK_Y_M = 0.03
SCREEN_FOOT_WIDTH_SHARE = 0.4
SCREEN_FOOT_HEIGHT_M = 0.015
WALL_SCREEN_HEIGHT_PER_WIDTH = 0.57


def screen(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A panel on a stand. `h` is ignored in favour of a screen's usual proportions."""
    colour = dark(rng)
    lift_range = TELEVISION_LIFT_M if w > TELEVISION_MIN_WIDTH_M else MONITOR_LIFT_M
    lift = rng.uniform(*lift_range)
    thickness = rng.uniform(*SCREEN_THICKNESS_M)
    panel_h = w * rng.uniform(*SCREEN_HEIGHT_PER_WIDTH)

    panel = box((w, thickness, panel_h), (0, 0, lift), colour)
    neck_size = (*SCREEN_NECK_SECTION_M, lift + SCREEN_NECK_OVERLAP_M)
    neck = box(neck_size, (0, SCREEN_NECK_Y_M, 0), colour)
    foot = box((SCREEN_FOOT_WIDTH_SHARE * w, d, SCREEN_FOOT_HEIGHT_M), ORIGIN, colour)
    return joined([panel, neck, foot])


def flat_screen(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A panel with no stand, for a wall. `h` is ignored."""
    return box((w, d, WALL_SCREEN_HEIGHT_PER_WIDTH * w), ORIGIN, dark(rng))


LAPTOP_LID_THICKNESS_M = 0.01
LAPTOP_LID_SLOPE = 0.3
LAPTOP_BASE_THICKNESS_M = 0.02


def laptop(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """With its lid open."""
    lid = box((w, LAPTOP_LID_THICKNESS_M, h), (0, d / 2, 0), dark(rng))
    base = box((w, d, LAPTOP_BASE_THICKNESS_M), ORIGIN, finish(rng))
    return joined([base, lid.leaning(LAPTOP_LID_SLOPE)])


LAMPSHADE_HEIGHT_M = (0.15, 0.4)
LAMPSHADE_MAX_HEIGHT_SHARE = 0.45
LAMPSHADE_TOP_WIDTH_SHARE = (0.4, 1)


def lamp(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A table lamp, or a floor lamp when it is tall."""
    shade_h = min(LAMPSHADE_MAX_HEIGHT_SHARE * h, rng.uniform(*LAMPSHADE_HEIGHT_M))
    shade_z = h - shade_h
    stand_colour = finish(rng)
    shade_colour = pale(rng)
    profile = (1, rng.uniform(*LAMPSHADE_TOP_WIDTH_SHARE))
    shade = lathed((w, w, shade_h), (0, 0, shade_z), shade_colour, profile, closed=False)
    return joined([shade, *lamp_stand(rng, w, h, shade_z, stand_colour)])


PENDANT_PROFILES = ((1, 0.85, 0.2), (1, 1), (0.4, 1, 1, 0.4), (1, 0.1))  # Dome, drum, globe, cone.
PENDANT_SHADE_HEIGHT_M = (0.15, 0.35)
PENDANT_CORD_WIDTH_M = 0.012


def pendant(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A lampshade on a cord."""
    profile = PENDANT_PROFILES[rng.integers(len(PENDANT_PROFILES))]
    shade = lathed((w, w, rng.uniform(*PENDANT_SHADE_HEIGHT_M)), ORIGIN, finish(rng), profile)
    cord = box((PENDANT_CORD_WIDTH_M, PENDANT_CORD_WIDTH_M, h), ORIGIN, dark(rng))
    return joined([shade, cord])


POT_HEIGHT_SHARE = (0.18, 0.4)
POT_WIDTH_SHARE = (0.35, 0.6)
POT_BOTTOM_SHARE = (0.6, 1)  # Of the pot's width.
TRUNK_WIDTH_M = 0.025
TRUNK_HEIGHT_SHARE = 0.7


def plant(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A pot, a trunk and a crown of leaves."""
    pot_h = h * rng.uniform(*POT_HEIGHT_SHARE)
    pot_w = w * rng.uniform(*POT_WIDTH_SHARE)
    green = leaf(rng)
    pot = lathed((pot_w, pot_w, pot_h), ORIGIN, finish(rng), (rng.uniform(*POT_BOTTOM_SHARE), 1))
    trunk = box((TRUNK_WIDTH_M, TRUNK_WIDTH_M, TRUNK_HEIGHT_SHARE * h), ORIGIN, wood(rng))
    return joined([pot, trunk, foliage(rng, w, d, h, pot_h, green)]).fitted((w, d, h))


SQUARE_BIN_CHANCE = 0.3
SQUARE_BIN_ROUNDNESS = 0.2
BIN_BOTTOM_WIDTH_SHARE = (0.7, 1)
BIN_LID_CHANCE = 0.4


def bin_(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A rounded box, or a tapered cylinder. Also a cup, when it is small."""
    if rng.random() < SQUARE_BIN_CHANCE:
        return padded((w, d, h), ORIGIN, finish(rng), SQUARE_BIN_ROUNDNESS)
    colour = finish(rng)
    profile = (rng.uniform(*BIN_BOTTOM_WIDTH_SHARE), 1)
    return lathed((w, w, h), ORIGIN, colour, profile, closed=rng.random() < BIN_LID_CHANCE)


VASE_LOWER_PROFILE = (0.5, 1)
VASE_UPPER_RINGS = 3
VASE_UPPER_WIDTH_SHARE = (0.3, 1)
BOTTLE_PROFILE = (1, 1, 1, 0.35, 0.35)


def vase(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    colour = fabric(rng)
    upper_profile = rng.uniform(*VASE_UPPER_WIDTH_SHARE, VASE_UPPER_RINGS)
    return lathed((w, w, h), ORIGIN, colour, (*VASE_LOWER_PROFILE, *upper_profile))


def bottle(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    return lathed((w, w, h), ORIGIN, fabric(rng), BOTTLE_PROFILE)


def ball(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A sphere `w` across."""
    return padded((w, w, w), ORIGIN, fabric(rng), roundness=1.0)


BARBELL_PLATE_THICKNESS_M = 0.12
BARBELL_PLATE_X_SHARE = 0.38
BARBELL_PLATE_ROUNDNESS = 0.8
BARBELL_BAR_THICKNESS_M = 0.03


def barbell(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A bar through two plates that are `h` across."""
    colour = dark(rng)
    plate_size = (BARBELL_PLATE_THICKNESS_M, h, h)
    plates_x = [side * BARBELL_PLATE_X_SHARE * w for side in SIDES]
    plates = [padded(plate_size, (x, 0, 0), colour, BARBELL_PLATE_ROUNDNESS) for x in plates_x]
    bar = box((w, BARBELL_BAR_THICKNESS_M, BARBELL_BAR_THICKNESS_M), (0, 0, h / 2), pale(rng))
    return joined([*plates, bar])


SOFT_ROUNDNESS = (0.35, 0.8)
CUSHION_SLOPE = (0.1, 0.6)
ROUND_RUG_CHANCE = 0.2


def soft(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A rounded lump of fabric, such as a bag."""
    return padded((w, d, h), ORIGIN, fabric(rng), rng.uniform(*SOFT_ROUNDNESS))


def cushion(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """On its edge, leaning back."""
    return soft(rng, w, d, h).leaning(rng.uniform(*CUSHION_SLOPE))


def block(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A plain box."""
    return box((w, d, h), ORIGIN, finish(rng))


def rug(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    solid = lathed if rng.random() < ROUND_RUG_CHANCE else box
    return solid((w, d, h), ORIGIN, fabric(rng))


PANE_THICKNESS_M = 0.004  # Of a canvas or a mirror's glass.
PICTURE_PATCH_SHARE = 0.42
PICTURE_BORDER_SHARE = 0.08
MIRROR_BORDER_M = 0.04
MIRROR_TINT = (0.85, 0.92, 1)


def picture(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """Four patches of colour in a frame."""
    patch_w = PICTURE_PATCH_SHARE * w
    patch_size = (patch_w, PANE_THICKNESS_M, PICTURE_PATCH_SHARE * h)
    parts = []
    for x in (-patch_w / 2, patch_w / 2):
        for z in (PICTURE_BORDER_SHARE * h, h / 2):
            parts.append(box(patch_size, (x, -d / 2, z), fabric(rng)))
    frame = box((w, d, h), ORIGIN, finish(rng))
    return joined([frame, *parts])


def mirror(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A bluish pane in a frame."""
    glass_size = (w - 2 * MIRROR_BORDER_M, PANE_THICKNESS_M, h - 2 * MIRROR_BORDER_M)
    glass = box(glass_size, (0, -d / 2, MIRROR_BORDER_M), pale(rng) * MIRROR_TINT)
    frame = box((w, d, h), ORIGIN, finish(rng))
    return joined([frame, glass])


CURTAIN_STRIP_WIDTH_M = 0.03
CURTAIN_FOLDS_RAD_PER_M = (25, 50)


def curtain(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A triangle strip that is a sine wave from above."""
    x = np.arange(-w / 2, w / 2 + CURTAIN_STRIP_WIDTH_M, CURTAIN_STRIP_WIDTH_M)
    y = d / 2 * np.sin(x * rng.uniform(*CURTAIN_FOLDS_RAD_PER_M))
    vertices = np.column_stack([np.repeat(x, 2), np.repeat(y, 2), np.tile([0, h], len(x))])
    faces = np.arange(len(vertices) - 2)[:, None] + np.arange(3)
    return ColouredMesh(vertices, faces, np.tile(fabric(rng).astype(np.uint8), (len(faces), 1)))


DOOR_HANDLE_LENGTH_M = 0.12
DOOR_HANDLE_REACH_M = 0.05  # From each face.
DOOR_HANDLE_THICKNESS_M = 0.025
DOOR_HANDLE_INSET_M = 0.12
DOOR_HANDLE_Z_M = 1.0


def door(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A pale or wooden leaf, with a handle through it."""
    handle_size = (DOOR_HANDLE_LENGTH_M, d + 2 * DOOR_HANDLE_REACH_M, DOOR_HANDLE_THICKNESS_M)
    handle = box(handle_size, (w / 2 - DOOR_HANDLE_INSET_M, 0, DOOR_HANDLE_Z_M), dark(rng))
    colour = rng.choice([pale(rng), wood(rng)])
    return joined([box((w, d, h), ORIGIN, colour), handle])


WINDOW_BAR_M = (0.04, 0.08)
WINDOW_PANE_WIDTH_M = (0.4, 1.0)
WINDOW_MAX_RAILS = 4
WINDOW_SHEET_CHANCE = 0.55  # A blind, or glass that the sensor happens to see.
WINDOW_SHEET_THICKNESS_M = 0.01
WINDOW_SHEET_TINT = (0.85, 0.95, 1)


def window(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A grid of bars, often with a sheet across it."""
    colour = pale(rng)
    bar = rng.uniform(*WINDOW_BAR_M)
    panes = max(1, round(w / rng.uniform(*WINDOW_PANE_WIDTH_M)))
    uprights_x = np.linspace((bar - w) / 2, (w - bar) / 2, panes + 1)
    rails_z = np.linspace(0, h - bar, rng.integers(2, WINDOW_MAX_RAILS + 1))

    parts = [box((bar, d, h), (x, 0, 0), colour) for x in uprights_x]
    parts += [box((w, d, bar), (0, 0, z), colour) for z in rails_z]
    if rng.random() < WINDOW_SHEET_CHANCE:
        parts.append(box((w, WINDOW_SHEET_THICKNESS_M, h), ORIGIN, pale(rng) * WINDOW_SHEET_TINT))
    return joined(parts)
