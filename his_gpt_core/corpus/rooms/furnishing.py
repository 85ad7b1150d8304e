"""How people arrange each kind of room."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from his_gpt_core.corpus.furniture.shape import SIDES
from his_gpt_core.corpus.rooms.groups import (
    add_dining_area,
    add_sitting_area,
    add_storage,
    add_television,
    add_workplace,
    scatter,
)
from his_gpt_core.corpus.rooms.kitchen import add_kitchen_run
from his_gpt_core.corpus.rooms.layout import Layout
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.world.kinds import FORMS

FIREPLACE_CHANCE = 0.3
LARGE_LIVING_ROOM_M2 = 24
SECOND_AREA_CHANCE = 0.6
SECOND_AREA_DINING_CHANCE = 0.65  # Otherwise it is a workplace.
PIANO_CHANCE = 0.15


def _living_room(layout: Layout) -> None:
    if layout.chance(FIREPLACE_CHANCE):
        _add_fireplace(layout)
    add_sitting_area(layout)
    if layout.zone.area > LARGE_LIVING_ROOM_M2 and layout.chance(SECOND_AREA_CHANCE):
        if layout.chance(SECOND_AREA_DINING_CHANCE):
            add_dining_area(layout)
        else:
            add_workplace(layout)
    if layout.chance(PIANO_CHANCE):
        _add_piano(layout)
    storage = "bookcase, bookcase, wall unit, shelf, cabinet, cabinet, console table"
    add_storage(layout, storage, layout.count(fewest=1, most=3))


FIREPLACE_CLEAR_M = 0.7
FIREPLACE_MARGIN_M = 0.05
OVER_MANTEL_CHANCE = 0.6
OVER_MANTEL_GAP_M = 0.1


def _add_fireplace(layout: Layout) -> None:
    fireplace = layout.put_at_wall("fireplace", FIREPLACE_CLEAR_M, margin_m=FIREPLACE_MARGIN_M)
    scatter(layout, "vase, bottle, clock", fireplace, most=3)
    if fireplace is not None and layout.chance(OVER_MANTEL_CHANCE):
        z = fireplace.size[2] + OVER_MANTEL_GAP_M
        layout.hang_behind(layout.pick("mirror, picture"), fireplace, z)


PIANO_CLEAR_M = 0.8
PIANO_STOOL_AHEAD_M = 0.35


def _add_piano(layout: Layout) -> None:
    piano = layout.put_at_wall(layout.pick("piano, piano, piano, grand piano"), PIANO_CLEAR_M)
    if piano is not None:
        at = piano.point(0, -piano.size[1] / 2 - PIANO_STOOL_AHEAD_M)
        layout.put("stool", layout.shape("stool"), at, piano.yaw + np.pi, ignore=[piano.id])


BEDROOM_TELEVISION_CHANCE = 0.25
BEDROOM_DESK_CHANCE = 0.4
BEDROOM_EXTRA_CHANCE = 0.5


def _bedroom(layout: Layout) -> None:
    bed = _put_bed(layout)
    if bed is not None:
        _add_nightstands(layout, bed)
        if layout.chance(BEDROOM_TELEVISION_CHANCE):
            add_television(layout, facing=bed)
    add_storage(layout, "wardrobe", count=1)
    if layout.chance(BEDROOM_DESK_CHANCE):
        add_workplace(layout)
    storage = "dresser, dresser, bookcase, shelf, wardrobe, cabinet"
    add_storage(layout, storage, layout.count(fewest=0, most=2))
    if layout.chance(BEDROOM_EXTRA_CHANCE):
        layout.put_at_wall(layout.pick("armchair, armchair, chair, bench, crib"))


BUNK_BED_CHANCE = 0.05
BED_CLEAR_M = 0.5
BED_OFF_CORNER_CHANCE = 0.7
BED_OFF_CORNER_M = 0.6
NIGHTSTAND_CHANCE = 0.8  # On each side.


def _put_bed(layout: Layout) -> Piece | None:
    kind = "bunk bed" if layout.catalogue and layout.chance(BUNK_BED_CHANCE) else "bed"
    margin_m = BED_OFF_CORNER_M if layout.chance(BED_OFF_CORNER_CHANCE) else 0.0
    bed = layout.put_at_wall(kind, BED_CLEAR_M, margin_m=margin_m)
    if bed is None:
        bed = layout.put_at_wall("bed", clear_m=0)
    return bed


def _add_nightstands(layout: Layout, bed: Piece) -> None:
    kind = layout.pick("nightstand, nightstand, nightstand, side table")
    shape = layout.shape(kind)
    for side in SIDES:
        if layout.chance(NIGHTSTAND_CHANCE):
            stand = layout.put_beside(kind, bed, side, shape)
            scatter(layout, "table lamp, table lamp, book, phone, cup, clock", stand, most=2)


KITCHEN_TABLE_CHANCE = 0.8


def _kitchen(layout: Layout) -> None:
    add_kitchen_run(layout)
    if layout.chance(KITCHEN_TABLE_CHANCE):
        add_dining_area(layout)
    add_storage(layout, "shelf, cabinet", layout.count(fewest=0, most=1))


TWO_DINING_TABLES_M2 = 26


def _dining_room(layout: Layout) -> None:
    add_dining_area(layout)
    if layout.zone.area > TWO_DINING_TABLES_M2:
        add_dining_area(layout)
    storage = "cabinet, dresser, bookcase, console table, shelf"
    add_storage(layout, storage, layout.count(fewest=1, most=3))


AREA_PER_DESK_M2 = 8


def _office(layout: Layout) -> None:
    most_desks = 1 + int(layout.zone.area // AREA_PER_DESK_M2)
    for _ in range(layout.count(fewest=1, most=most_desks)):
        add_workplace(layout)
    storage = "bookcase, wall unit, shelf, cabinet, cabinet, wardrobe"
    add_storage(layout, storage, layout.count(fewest=1, most=3))
    for _ in range(layout.count(fewest=0, most=2)):
        layout.put_at_wall(layout.pick("chair, armchair, sofa, stool, office chair"))


TOILET_MARGIN_M = 0.2
WALL_SINK_CHANCE = 0.3
WALL_SINK_Z_M = 0.5
BATHROOM_MIRROR_Z_M = 1.22
BATHROOM_EXTRAS = ("washing machine", "cabinet", "trash can", "laundry basket", "shelf")
BATHROOM_EXTRA_CHANCE = 0.45
BATHROOM_EXTRA_CLEAR_M = 0.4


def _bathroom(layout: Layout) -> None:
    layout.put_at_wall(layout.pick("bathtub, bathtub, shower"))
    layout.put_at_wall("toilet", margin_m=TOILET_MARGIN_M)
    if layout.catalogue and layout.chance(WALL_SINK_CHANCE):
        sink = layout.put_at_wall("wall sink", z=WALL_SINK_Z_M)
    else:
        sink = layout.put_at_wall("sink")
    if sink is not None:
        layout.hang_behind("mirror", sink, BATHROOM_MIRROR_Z_M)
    for kind in BATHROOM_EXTRAS:
        if layout.chance(BATHROOM_EXTRA_CHANCE):
            layout.put_at_wall(kind, BATHROOM_EXTRA_CLEAR_M)


EQUIPMENT = (
    "treadmill",
    "exercise bench",
    "exercise bike",
    "barbell",
    "exercise ball",
    "exercise ball",
)
EQUIPMENT_CHANCE = 0.7
EQUIPMENT_AROUND_M = 0.15
EQUIPMENT_ASKEW_CHANCE = 0.4


def _gym(layout: Layout) -> None:
    for kind in EQUIPMENT:
        if layout.chance(EQUIPMENT_CHANCE):
            layout.put_in_open(kind, EQUIPMENT_AROUND_M, askew=EQUIPMENT_ASKEW_CHANCE)
    add_storage(layout, "shelf, cabinet, bench, shoe rack", count=2)


def _hall(layout: Layout) -> None:
    add_storage(layout, "shoe rack", count=1)
    storage = "console table, bench, wardrobe, cabinet, chair"
    add_storage(layout, storage, layout.count(fewest=1, most=3))


@dataclass(frozen=True)
class RoomKind:
    """What furnishes a kind of room, the range of its sides, and its share of all rooms."""

    arrange: Callable[[Layout], None]
    side_m: tuple[float, float]
    share: float


ROOM_KINDS = {
    "living room": RoomKind(_living_room, side_m=(3.8, 7.0), share=0.3),
    "bedroom": RoomKind(_bedroom, side_m=(3.1, 5.2), share=0.18),
    "kitchen": RoomKind(_kitchen, side_m=(3.0, 5.5), share=0.14),
    "office": RoomKind(_office, side_m=(2.4, 5.0), share=0.17),
    "dining room": RoomKind(_dining_room, side_m=(3.4, 5.6), share=0.08),
    "bathroom": RoomKind(_bathroom, side_m=(2.0, 3.4), share=0.06),
    "gym": RoomKind(_gym, side_m=(3.4, 5.0), share=0.04),
    "hall": RoomKind(_hall, side_m=(2.2, 4.0), share=0.03),
}

FLOOR_CLUTTER = (
    "plant, plant, floor lamp, trash can, box, bag, suitcase, laundry basket, shoes, toy, guitar, "
    "stool"
)
AREA_PER_CLUTTER_M2 = 6
RARITIES = (
    "bean bag, wheelchair, clothes rack, exercise ball, exercise bike, bench, chair, armchair, "
    "side table"
)
RARITY_CHANCE = 0.45
RARITY_AROUND_M = 0.3
RARITY_ASKEW_CHANCE = 0.8
AIR_CONDITIONER_CHANCE = 0.12
AIR_CONDITIONER_Z_M = 2.0
CEILING_LAMP_CHANCE = 0.25


def furnish(layout: Layout, kind: str) -> None:
    """Fill the layout's present zone: first as this kind of room, then with what any room has."""
    ROOM_KINDS[kind].arrange(layout)
    most_clutter = 1 + int(layout.zone.area // AREA_PER_CLUTTER_M2)
    for _ in range(layout.count(fewest=0, most=most_clutter)):
        layout.put_at_wall(layout.pick(FLOOR_CLUTTER), clear_m=0)
    if kind != "bathroom" and layout.chance(RARITY_CHANCE):
        layout.put_in_open(layout.pick(RARITIES), RARITY_AROUND_M, askew=RARITY_ASKEW_CHANCE)
    _decorate_walls(layout)
    if layout.chance(AIR_CONDITIONER_CHANCE):
        layout.put_at_wall("air conditioner", clear_m=0, z=AIR_CONDITIONER_Z_M)
    if layout.chance(CEILING_LAMP_CHANCE):
        _add_ceiling_lamp(layout)
    for form in FORMS.values():
        if kind in form.rooms:
            layout.put_at_wall(form.name)


DECORATION_Z_M = (1.05, 1.6)
DECORATION_MARGIN_M = 0.2


def _decorate_walls(layout: Layout) -> None:
    for _ in range(layout.count(fewest=0, most=4)):
        kind = layout.pick("picture, picture, picture, picture, mirror, wall lamp")
        z = layout.rng.uniform(*DECORATION_Z_M)
        layout.put_at_wall(kind, clear_m=0, z=z, margin_m=DECORATION_MARGIN_M)


CEILING_LAMP_OFFSET_STD_M = 0.4  # From the middle of the room.
CEILING_LAMP_Z_M = (1.7, 2.05)


def _add_ceiling_lamp(layout: Layout) -> None:
    middle = (layout.zone.low + layout.zone.high) / 2
    xy = middle + layout.rng.normal(0, CEILING_LAMP_OFFSET_STD_M, 2)
    lamp = layout.shape("pendant lamp")
    layout.put("pendant lamp", lamp, [*xy, layout.rng.uniform(*CEILING_LAMP_Z_M)], yaw=0)
