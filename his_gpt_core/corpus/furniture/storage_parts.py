"""The parts of cupboards, shelves, appliances and fireplaces."""

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour, dark, fabric, finish
from his_gpt_core.corpus.furniture.shape import ORIGIN, SIDES, ColouredMesh, box, lathed, padded

FRONT_WIDTH_M = (0.4, 0.8)
FRONT_THICKNESS_M = 0.02
FRONT_GAP_M = 0.015
MATCHING_FRONTS_CHANCE = 0.7
HANDLE_DEPTH_M = 0.02
HANDLE_SIZE_M = (0.1, HANDLE_DEPTH_M, 0.02)
HANDLE_Z_SHARE = 0.6  # Of its front's height.


def fronted_carcass(
    rng: Generator, size: tuple[float, float, float], lift: float, rows: int, colour: Colour
) -> list[ColouredMesh]:
    """A carcass behind a grid of doors or drawers. Its underside is `lift` above the floor."""
    w, d, h = size
    columns = max(1, round(w / rng.uniform(*FRONT_WIDTH_M)))
    column_w = w / columns
    row_h = (h - lift) / rows
    handle_colour = dark(rng)
    front_colour = colour if rng.random() < MATCHING_FRONTS_CHANCE else finish(rng)

    parts = [box((w, d - FRONT_THICKNESS_M, h - lift), (0, FRONT_THICKNESS_M / 2, lift), colour)]
    front_size = (column_w - FRONT_GAP_M, FRONT_THICKNESS_M, row_h - FRONT_GAP_M)
    front_y = FRONT_THICKNESS_M / 2 - d / 2
    handle_y = -d / 2 - HANDLE_DEPTH_M / 2
    for x in (np.arange(columns) + 0.5) * column_w - w / 2:
        for z in lift + np.arange(rows) * row_h:
            front = box(front_size, (x, front_y, z), front_colour)
            handle = box(HANDLE_SIZE_M, (x, handle_y, z + HANDLE_Z_SHARE * row_h), handle_colour)
            parts += [front, handle]
    return parts


BOARD_THICKNESS_M = 0.025
UPRIGHT_INSET_M = 0.012
SHELF_POST_WIDTH_M = 0.03


def uprights(
    size: tuple[float, float, float], columns: int, boxed: bool, colour: Colour
) -> list[ColouredMesh]:
    """What holds shelves up at each side of a column: a board if `boxed`, or else two posts."""
    w, d, h = size
    places = np.linspace(UPRIGHT_INSET_M - w / 2, w / 2 - UPRIGHT_INSET_M, columns + 1)
    if boxed:
        return [box((BOARD_THICKNESS_M, d, h), (x, 0, 0), colour) for x in places]
    post_size = (SHELF_POST_WIDTH_M, SHELF_POST_WIDTH_M, h)
    post_y = d / 2 - SHELF_POST_WIDTH_M / 2
    return [box(post_size, (x, y, 0), colour) for x in places for y in (-post_y, post_y)]


ANY_FULLNESS = (0.2, 1)
HIGH_FULLNESS = (0.5, 1)
ITEM_INSET_M = 0.03
ITEM_WIDTH_M = (0.06, 0.3)
ITEM_DEPTH_SHARE = (0.5, 0.9)
ITEM_HEIGHT_SHARE = (0.3, 0.85)  # Of a row's height.


def shelf_contents(
    rng: Generator, w: float, d: float, row_h: float, levels: Float[np.ndarray, " shelves"]
) -> list[ColouredMesh]:
    """Blocks for books and boxes, on boards whose undersides are at `levels`."""
    fullness = rng.choice([0, rng.uniform(*ANY_FULLNESS), rng.uniform(*HIGH_FULLNESS)])
    items = []
    for z in levels:
        x = ITEM_INSET_M - w / 2
        width = rng.uniform(*ITEM_WIDTH_M)
        while x + width < w / 2:
            if rng.random() < fullness:
                depth = d * rng.uniform(*ITEM_DEPTH_SHARE)
                height = row_h * rng.uniform(*ITEM_HEIGHT_SHARE)
                at = (x + width / 2, 0, z + BOARD_THICKNESS_M)
                items.append(box((width, depth, height), at, fabric(rng)))
            x += width
            width = rng.uniform(*ITEM_WIDTH_M)
    return items


FRIDGE_DOOR_THICKNESS_M = 0.08
FRIDGE_DOOR_ROUNDNESS = 0.06
FRIDGE_HANDLE_SECTION_M = (0.03, 0.05)  # Width and depth.
FRIDGE_HANDLE_X_SHARE = 0.38
FRIDGE_HANDLE_OFFSET_M = 0.02
FRIDGE_HANDLE_RISE_M = 0.1  # Above the door's lower edge.
FRIDGE_HANDLE_SHADE = 0.6


def fridge_door(w: float, d: float, low: float, high: float, colour: Colour) -> list[ColouredMesh]:
    """A door between two heights, with a handle half as long."""
    height = high - low
    door_at = (0, FRIDGE_DOOR_THICKNESS_M / 2 - d / 2, low)
    door = padded((w, FRIDGE_DOOR_THICKNESS_M, height), door_at, colour, FRIDGE_DOOR_ROUNDNESS)
    handle_y = -d / 2 - FRIDGE_HANDLE_OFFSET_M
    handle_at = (FRIDGE_HANDLE_X_SHARE * w, handle_y, low + FRIDGE_HANDLE_RISE_M)
    handle = box((*FRIDGE_HANDLE_SECTION_M, height / 2), handle_at, colour * FRIDGE_HANDLE_SHADE)
    return [door, handle]


OVEN_WIDTH_SHARE = 0.8
OVEN_GLASS_SECTION_M = (0.02, 0.35)  # Depth and height.
OVEN_GLASS_Z_M = 0.25
OVEN_HANDLE_SECTION_M = (0.05, 0.025)  # Depth and height.
OVEN_HANDLE_OFFSET_M = 0.03
OVEN_HANDLE_Z_M = 0.68
OVEN_HANDLE_SHADE = 0.7


def oven_door(w: float, d: float, colour: Colour, glass_colour: Colour) -> list[ColouredMesh]:
    """A pane of glass under a bar."""
    width = OVEN_WIDTH_SHARE * w
    glass = box((width, *OVEN_GLASS_SECTION_M), (0, -d / 2, OVEN_GLASS_Z_M), glass_colour)
    handle_at = (0, -d / 2 - OVEN_HANDLE_OFFSET_M, OVEN_HANDLE_Z_M)
    return [glass, box((width, *OVEN_HANDLE_SECTION_M), handle_at, colour * OVEN_HANDLE_SHADE)]


BURNER_SIZE_M = (0.2, 0.2, 0.03)


def burners(w: float, d: float, h: float, colour: Colour) -> list[ColouredMesh]:
    """One in each quarter of a stove's top."""
    return [lathed(BURNER_SIZE_M, (i * w / 4, j * d / 4, h), colour) for i in SIDES for j in SIDES]


BASIN_BOTTOM_THICKNESS_M = 0.04


def basin(
    w: float, d: float, low: float, high: float, rim: float, colour: Colour
) -> list[ColouredMesh]:
    """An open box between two heights, with walls as thick as `rim`."""
    height = high - low
    bottom = box((w, d, BASIN_BOTTOM_THICKNESS_M), (0, 0, low), colour)
    ends = [box((rim, d, height), (side * (w - rim) / 2, 0, low), colour) for side in SIDES]
    sides = [box((w, rim, height), (0, side * (d - rim) / 2, low), colour) for side in SIDES]
    return [bottom, *ends, *sides]


TAP_STEM_SIZE_M = (0.03, 0.03, 0.22)
TAP_STEM_INSET_M = 0.05
TAP_SPOUT_SIZE_M = (0.03, 0.16, 0.03)
TAP_SPOUT_INSET_M = 0.12
TAP_SPOUT_RISE_M = 0.2


def tap(d: float, h: float, colour: Colour) -> list[ColouredMesh]:
    """At the back of a sink whose rim is at `h`."""
    stem = box(TAP_STEM_SIZE_M, (0, d / 2 - TAP_STEM_INSET_M, h), colour)
    spout = box(TAP_SPOUT_SIZE_M, (0, d / 2 - TAP_SPOUT_INSET_M, h + TAP_SPOUT_RISE_M), colour)
    return [stem, spout]


MANTEL_WIDER_M = 0.12
MANTEL_OVERHANG_M = 0.06  # At the front.
MANTEL_THICKNESS_M = 0.05


def fire_surround(
    size: tuple[float, float, float], jamb_w: float, opening_h: float, colour: Colour
) -> list[ColouredMesh]:
    """Two jambs, a lintel and a mantelpiece."""
    w, d, h = size
    jambs = [box((jamb_w, d, opening_h), (side * (w - jamb_w) / 2, 0, 0), colour) for side in SIDES]
    lintel = box((w, d, h - opening_h), (0, 0, opening_h), colour)
    mantel_size = (w + MANTEL_WIDER_M, d + MANTEL_OVERHANG_M, MANTEL_THICKNESS_M)
    mantel = box(mantel_size, (0, -MANTEL_OVERHANG_M / 2, h), colour)
    return [*jambs, lintel, mantel]


FIREBACK_THICKNESS_M = 0.03
GRATE_WIDTH_M = 0.4
GRATE_HEIGHT_M = 0.2


def firebox(rng: Generator, w: float, d: float, opening_h: float) -> list[ColouredMesh]:
    """The dark back of a fireplace, and its grate."""
    back_at = (0, d / 2 - FIREBACK_THICKNESS_M / 2, 0)
    back = box((w, FIREBACK_THICKNESS_M, opening_h), back_at, dark(rng))
    grate = padded((GRATE_WIDTH_M, d, GRATE_HEIGHT_M), ORIGIN, dark(rng))
    return [back, grate]
