"""A run of kitchen units along the walls, and an island."""

import numpy as np

from his_gpt_core.corpus.rooms.groups import BACK, ChairPlace, add_chairs, scatter
from his_gpt_core.corpus.rooms.layout import Layout, WallFace
from his_gpt_core.corpus.rooms.piece import Piece

COUNTER = "kitchen counter"

MOST_WALLS = 3
WALL_LENGTH_JITTER = (0.7, 1)  # So that the run does not always start on the longest wall.
ISLAND_CHANCE = 0.3
BIN_CLEAR_M = 0.3


def add_kitchen_run(layout: Layout) -> None:
    """Fill the longer walls with counters and appliances."""
    faces = layout.zone.faces
    lengths = np.array([face.length for face in faces])
    lengths *= layout.rng.uniform(*WALL_LENGTH_JITTER, len(faces))
    longest_first = np.argsort(-lengths, kind="stable")

    units = _draw_units(layout)
    for index in longest_first[:MOST_WALLS]:
        units = _line_wall(layout, faces[index], units)
    if layout.chance(ISLAND_CHANCE):
        _add_island(layout)
    layout.put_at_wall("trash can", BIN_CLEAR_M)


WASHING_MACHINE_CHANCE = 0.25


def _draw_units(layout: Layout) -> list[str]:
    """The kinds in the run, from one end to the other."""
    first, second = (str(kind) for kind in layout.rng.permutation(["stove", "sink"]))
    units = ["refrigerator", COUNTER, first, COUNTER, second, COUNTER]
    if layout.chance(WASHING_MACHINE_CHANCE):
        units.append("washing machine")
    direction = layout.rng.choice([-1, 1])
    return units[::direction]


UNIT_MIN_WIDTH_M = 0.5
COUNTER_MAX_WIDTH_M = 1.9
UNIT_FIT_TOLERANCE_M = 0.01
UNIT_CLEAR_M = 0.6
OBSTACLE_STEP_M = 0.33  # How far along to try again when something is in the way.


def _line_wall(layout: Layout, face: WallFace, units: list[str]) -> list[str]:
    """Stand units side by side along a wall, and return those that are left over."""
    along = -face.length / 2
    while units and along < face.length / 2 - UNIT_MIN_WIDTH_M:
        kind = units[0]
        space = face.length / 2 - along
        width = None
        if kind == COUNTER:
            width = min(space, layout.rng.uniform(UNIT_MIN_WIDTH_M, COUNTER_MAX_WIDTH_M))
        shape = layout.shape(kind, width)
        if shape is None or shape.size[0] > space + UNIT_FIT_TOLERANCE_M:
            break

        at = face.point(along + shape.size[0] / 2, shape.size[1] / 2)
        piece = layout.put(kind, shape, at, face.yaw, UNIT_CLEAR_M)
        if piece is None:
            along += OBSTACLE_STEP_M
            continue
        along += shape.size[0]
        units = units[1:]
        _equip(layout, kind, piece)
    return units


RANGE_HOOD_CHANCE = 0.7
RANGE_HOOD_Z_M = (1.5, 1.7)
WALL_CABINET_CHANCE = 0.7
WALL_CABINET_Z_M = (1.4, 1.55)
SMALL_APPLIANCE_CHANCE = 0.6


def _equip(layout: Layout, kind: str, unit: Piece) -> None:
    """Add what hangs over a unit or stands on it."""
    if kind == "stove" and layout.chance(RANGE_HOOD_CHANCE):
        layout.hang_behind("range hood", unit, layout.rng.uniform(*RANGE_HOOD_Z_M))
    if kind == COUNTER:
        if layout.chance(WALL_CABINET_CHANCE):
            z = layout.rng.uniform(*WALL_CABINET_Z_M)
            layout.hang_behind("wall cabinet", unit, z, width=unit.size[0])
        if layout.chance(SMALL_APPLIANCE_CHANCE):
            appliance = layout.pick("microwave, coffee maker, toaster, kettle")
            layout.put_on(appliance, unit, at_back=True)
        scatter(layout, "bottle, cup, bowl, kettle", unit, most=2)


ISLAND_AROUND_M = 0.8
ISLAND_STOOL_PLACES = [ChairPlace(-0.3, BACK), ChairPlace(0.3, BACK)]
ISLAND_STOOL_YAW_STD_RAD = 0.5


def _add_island(layout: Layout) -> None:
    island = layout.put_in_open(COUNTER, ISLAND_AROUND_M, askew=0)
    if island is not None:
        add_chairs(layout, "stool", island, ISLAND_STOOL_PLACES, ISLAND_STOOL_YAW_STD_RAD)
