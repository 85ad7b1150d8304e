"""Procedural cupboards, shelves and appliances. The package's docstring says how to read them."""

import numpy as np
from numpy.random import Generator

from his_gpt_core.corpus.furniture import storage_parts
from his_gpt_core.corpus.furniture.palette import dark, finish, pale, wood
from his_gpt_core.corpus.furniture.shape import ORIGIN, ColouredMesh, box, joined, lathed, padded
from his_gpt_core.corpus.furniture.storage_parts import BOARD_THICKNESS_M, fronted_carcass
from his_gpt_core.corpus.furniture.supports import LEG_OVERLAP_M, legs

CABINET_LEGS_CHANCE = 0.4
CABINET_ON_LEGS_MAX_HEIGHT_M = 1.5
CABINET_LEG_MIN_HEIGHT_M = 0.05
CABINET_LEG_MAX_HEIGHT_M = 0.22
CABINET_LEG_MAX_HEIGHT_SHARE = 0.4
CHEST_OF_DRAWERS_MAX_HEIGHT_M = 1.4
DRAWER_HEIGHT_M = 0.25
TALL_CABINET_MAX_ROWS = 2


def cabinet(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A cupboard with doors. A low one may have drawers instead, and may stand on legs."""
    colour = finish(rng)
    lift = 0.0
    if h < CABINET_ON_LEGS_MAX_HEIGHT_M and rng.random() < CABINET_LEGS_CHANCE:
        longest_legs = min(CABINET_LEG_MAX_HEIGHT_M, CABINET_LEG_MAX_HEIGHT_SHARE * h)
        lift = rng.uniform(CABINET_LEG_MIN_HEIGHT_M, longest_legs)
    if h < CHEST_OF_DRAWERS_MAX_HEIGHT_M:
        drawers = max(1, round(h / DRAWER_HEIGHT_M))
        rows = int(rng.choice([1, drawers]))
    else:
        rows = int(rng.integers(1, TALL_CABINET_MAX_ROWS + 1))
    body = fronted_carcass(rng, (w, d, h), lift, rows, colour)
    return joined([*body, *legs(rng, w, d, lift + LEG_OVERLAP_M, colour)])


CLOSED_TV_STAND_CHANCE = 0.6


def tv_stand(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A low cabinet, or open shelves between two cupboards."""
    if rng.random() < CLOSED_TV_STAND_CHANCE:
        return cabinet(rng, w, d, h)
    shelves = bookcase(rng, w / 2, d, h)
    colour = shelves.colours[0]
    cupboard = joined(fronted_carcass(rng, (w / 4, d, h), lift=0, rows=1, colour=colour))
    x = 3 * w / 8  # The middle of an outer quarter.
    return joined([shelves, cupboard.moved((-x, 0, 0)), cupboard.moved((x, 0, 0))])


COUNTER_ROW_CHOICES = (1, 1, 3)  # Doors twice as often as drawers.
WORKTOP_THICKNESS_M = 0.04
WORKTOP_DEEPER_M = 0.03
PLINTH_HEIGHT_M = 0.1
PLINTH_SHALLOWER_M = 0.12
PLINTH_SETBACK_M = 0.04


def counter(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """Kitchen units between a dark plinth and a worktop."""
    rows = int(rng.choice(COUNTER_ROW_CHOICES))
    underside = h - WORKTOP_THICKNESS_M
    units_size = (w, d - WORKTOP_DEEPER_M, underside)
    units = fronted_carcass(rng, units_size, PLINTH_HEIGHT_M, rows, finish(rng))
    plinth = box((w, d - PLINTH_SHALLOWER_M, PLINTH_HEIGHT_M), (0, PLINTH_SETBACK_M, 0), dark(rng))
    worktop = box((w, d, WORKTOP_THICKNESS_M), (0, 0, underside), finish(rng))
    return joined([*units, plinth, worktop])


SHELF_SPACING_M = (0.28, 0.45)
SHELF_SPAN_M = (0.38, 0.95)
BOXED_LOWEST_SHELF_Z_M = 0.03
OPEN_LOWEST_SHELF_Z_M = 0.1
BACK_PANEL_CHANCE = 0.7
BACK_PANEL_THICKNESS_M = 0.01


def bookcase(rng: Generator, w: float, d: float, h: float, boxed: bool = True) -> ColouredMesh:
    """Shelves with things on them. It has solid sides if `boxed`, and otherwise posts."""
    colour = finish(rng)
    rows = max(1, round(h / rng.uniform(*SHELF_SPACING_M)))
    columns = max(1, round(w / rng.uniform(*SHELF_SPAN_M)))
    lowest = BOXED_LOWEST_SHELF_Z_M if boxed else OPEN_LOWEST_SHELF_Z_M
    levels = np.linspace(lowest, h - BOARD_THICKNESS_M, rows + 1)

    parts = [box((w, d, BOARD_THICKNESS_M), (0, 0, z), colour) for z in levels]
    parts += storage_parts.uprights((w, d, h), columns, boxed, colour)
    if boxed and rng.random() < BACK_PANEL_CHANCE:
        parts.append(box((w, BACK_PANEL_THICKNESS_M, h), (0, d / 2, 0), colour))
    parts += storage_parts.shelf_contents(rng, w, d, h / rows, levels[:-1])
    return joined(parts)


BOXED_SHELF_CHANCE = 0.3


def open_shelf(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A bookcase that mostly stands on posts."""
    return bookcase(rng, w, d, h, boxed=rng.random() < BOXED_SHELF_CHANCE)


FRIDGE_SHADE_CHOICES = (1, 1, 0.7, 0.25)  # White, white, grey or black.
FRIDGE_SPLIT_SHARE_CHOICES = (0.38, 0.7)  # The height at which its two doors meet.
FRIDGE_BODY_SETBACK_M = 0.06
FRIDGE_DOOR_Z_M = 0.05
FRIDGE_DOOR_GAP_M = 0.02


def refrigerator(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A box with one door above another."""
    colour = pale(rng) * rng.choice(FRIDGE_SHADE_CHOICES)
    split = h * rng.choice(FRIDGE_SPLIT_SHARE_CHOICES)
    body = box((w, d - FRIDGE_BODY_SETBACK_M, h), (0, FRIDGE_BODY_SETBACK_M / 2, 0), colour)
    lower = storage_parts.fridge_door(w, d, FRIDGE_DOOR_Z_M, split - FRIDGE_DOOR_GAP_M / 2, colour)
    upper = storage_parts.fridge_door(w, d, split + FRIDGE_DOOR_GAP_M / 2, h, colour)
    return joined([body, *lower, *upper])


COOKER_SHADE_CHOICES = (1, 0.6, 0.2)  # White, grey or black.


def stove(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """An oven under four burners."""
    colour = pale(rng) * rng.choice(COOKER_SHADE_CHOICES)
    black = dark(rng)
    body = box((w, d, h), ORIGIN, colour)
    door = storage_parts.oven_door(w, d, colour, black)
    return joined([body, *door, *storage_parts.burners(w, d, h, black)])


MICROWAVE_GLASS_WIDTH_SHARE = 0.65
MICROWAVE_GLASS_THICKNESS_M = 0.01
MICROWAVE_GLASS_HEIGHT_SHARE = 0.7
MICROWAVE_GLASS_X_SHARE = -0.1
MICROWAVE_GLASS_Z_SHARE = 0.15


def microwave(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A box with a dark pane to one side of its front."""
    glass_w = MICROWAVE_GLASS_WIDTH_SHARE * w
    glass_h = MICROWAVE_GLASS_HEIGHT_SHARE * h
    glass_at = (MICROWAVE_GLASS_X_SHARE * w, -d / 2, MICROWAVE_GLASS_Z_SHARE * h)
    glass = box((glass_w, MICROWAVE_GLASS_THICKNESS_M, glass_h), glass_at, dark(rng))
    body = box((w, d, h), ORIGIN, pale(rng) * rng.choice(COOKER_SHADE_CHOICES))
    return joined([body, glass])


PORTHOLE_SIZE_M = (0.42, 0.1, 0.42)
PORTHOLE_Z_M = 0.22


def washing_machine(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A front loader."""
    porthole = padded(PORTHOLE_SIZE_M, (0, -d / 2, PORTHOLE_Z_M), dark(rng), roundness=1.0)
    return joined([box((w, d, h), ORIGIN, pale(rng)), porthole])


SINK_BASIN_HEIGHT_M = 0.17
SINK_RIM_M = 0.08
TAP_SHADE = 0.7


def sink(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A basin on a cabinet. The tap stands above `h`."""
    colour = pale(rng)
    underside = h - SINK_BASIN_HEIGHT_M
    basin = storage_parts.basin(w, d, underside, h, SINK_RIM_M, colour)
    tap = storage_parts.tap(d, h, colour * TAP_SHADE)
    return joined([cabinet(rng, w, d, underside), *basin, *tap])


BATHTUB_LIFT_M = 0.03
BATHTUB_RIM_M = (0.05, 0.1)


def bathtub(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    rim = rng.uniform(*BATHTUB_RIM_M)
    return joined(storage_parts.basin(w, d, BATHTUB_LIFT_M, h, rim, pale(rng)))


TOILET_BOWL_DEPTH_SHARE = 0.75
TOILET_BOWL_HEIGHT_M = 0.42
TOILET_BOWL_Y_SHARE = -0.125
TOILET_BOWL_PROFILE = (0.6, 0.55, 0.9, 1)
CISTERN_DEPTH_SHARE = 0.28
CISTERN_Y_SHARE = 0.36
CISTERN_Z_M = 0.35
CISTERN_ROUNDNESS = 0.2


def toilet(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A bowl in front of a cistern."""
    colour = pale(rng)
    bowl_size = (w, TOILET_BOWL_DEPTH_SHARE * d, TOILET_BOWL_HEIGHT_M)
    bowl = lathed(bowl_size, (0, TOILET_BOWL_Y_SHARE * d, 0), colour, TOILET_BOWL_PROFILE)
    cistern_size = (w, CISTERN_DEPTH_SHARE * d, h - CISTERN_Z_M)
    cistern = padded(cistern_size, (0, CISTERN_Y_SHARE * d, CISTERN_Z_M), colour, CISTERN_ROUNDNESS)
    return joined([bowl, cistern])


JAMB_WIDTH_SHARE = (0.12, 0.25)
FIRE_OPENING_HEIGHT_SHARE = (0.55, 0.8)
HEARTH_CHANCE = 0.5
HEARTH_REACH_M = 0.3
HEARTH_THICKNESS_M = (0.02, 0.1)


def fireplace(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A pale or wooden surround, sometimes on a hearth that reaches into the room."""
    colour = rng.choice([pale(rng), wood(rng)])
    jamb_w = w * rng.uniform(*JAMB_WIDTH_SHARE)
    opening_h = h * rng.uniform(*FIRE_OPENING_HEIGHT_SHARE)
    parts = storage_parts.fire_surround((w, d, h), jamb_w, opening_h, colour)
    parts += storage_parts.firebox(rng, w, d, opening_h)
    if rng.random() < HEARTH_CHANCE:
        hearth_size = (w, d + HEARTH_REACH_M, rng.uniform(*HEARTH_THICKNESS_M))
        parts.append(box(hearth_size, (0, -HEARTH_REACH_M / 2, 0), finish(rng)))
    return joined(parts)


PIANO_CASE_DEPTH_SHARE = 0.55
PIANO_CASE_Y_SHARE = 0.225
KEYBED_Z_M = 0.62
KEYBED_THICKNESS_M = 0.1
KEYS_NARROWER_M = 0.1
KEYS_SECTION_M = (0.15, 0.02)  # Depth and height.
KEYS_INSET_M = 0.09


def piano(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """An upright piano, black or wooden."""
    colour = rng.choice([dark(rng), wood(rng)])
    case = box((w, PIANO_CASE_DEPTH_SHARE * d, h), (0, PIANO_CASE_Y_SHARE * d, 0), colour)
    keybed = box((w, d, KEYBED_THICKNESS_M), (0, 0, KEYBED_Z_M), colour)
    keys_at = (0, KEYS_INSET_M - d / 2, KEYBED_Z_M + KEYBED_THICKNESS_M)
    keys = box((w - KEYS_NARROWER_M, *KEYS_SECTION_M), keys_at, pale(rng))
    return joined([case, keybed, keys, *legs(rng, w, d, KEYBED_Z_M, colour)])


HOOD_SHADE = 0.75
HOOD_CANOPY_HEIGHT_M = 0.1
FLUE_WIDTH_M = 0.28
FLUE_DEPTH_M = 0.26


def range_hood(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A flat canopy, with a flue at the back."""
    colour = pale(rng) * HOOD_SHADE
    canopy = box((w, d, HOOD_CANOPY_HEIGHT_M), ORIGIN, colour)
    flue = box((FLUE_WIDTH_M, FLUE_DEPTH_M, h), (0, d / 2 - FLUE_DEPTH_M / 2, 0), colour)
    return joined([canopy, flue])


FIN_WIDTH_M = 0.045
FIN_SPACING_M = 0.06


def radiator(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A row of fins."""
    colour = pale(rng)
    places = np.arange(-w / 2, w / 2, FIN_SPACING_M)
    return joined(box((FIN_WIDTH_M, d, h), (x, 0, 0), colour) for x in places)
