"""Furniture that goes together: a sofa with its tables, a desk with its chair."""

from dataclasses import dataclass

import numpy as np

from his_gpt_core.corpus.furniture.shape import SIDES, centred_steps, turn_about_z
from his_gpt_core.corpus.rooms.layout import Layout
from his_gpt_core.corpus.rooms.piece import Piece

TABLEWARE = "cup, cup, bottle, bowl, book, vase, small plant, laptop, phone"


def scatter(layout: Layout, kinds: str, support: Piece | None, most: int) -> None:
    """Put up to `most` small things on `support`."""
    for _ in range(layout.count(0, most)):
        layout.put_on(layout.pick(kinds), support)


ORNAMENTS = (
    "vase, small plant, table lamp, book, bowl, box, speaker, phone, clock, toy, bottle, fan"
)
ORNAMENTED_MAX_HEIGHT_M = 1.4
STORAGE_NEIGHBOUR_CHANCE = 0.2


def add_storage(layout: Layout, kinds: str, count: int) -> None:
    """Pieces against the walls. The low ones carry ornaments, and some get a neighbour."""
    for _ in range(count):
        piece = layout.put_at_wall(layout.pick(kinds))
        if piece is None:
            continue
        if piece.size[2] < ORNAMENTED_MAX_HEIGHT_M:
            scatter(layout, ORNAMENTS, piece, most=2)
        if layout.chance(STORAGE_NEIGHBOUR_CHANCE):
            layout.put_beside(layout.pick(kinds), piece, layout.rng.choice(SIDES))


COFFEE_TABLE_CHANCE = 0.85
RUG_CHANCE = 0.4
SOFA_TELEVISION_CHANCE = 0.8
# These three are drawn for each end of the sofa.
END_PIECE_CHANCE = 0.55
SIDE_SEAT_CHANCE = 0.5
CUSHION_CHANCE = 0.4


def add_sitting_area(layout: Layout) -> None:
    """A sofa, and what stands around it."""
    sofa = _put_sofa(layout)
    if sofa is None:
        return
    if layout.chance(COFFEE_TABLE_CHANCE):
        _add_coffee_table(layout, sofa)
    if layout.chance(RUG_CHANCE):
        _add_rug(layout, sofa)
    for side in SIDES:
        if layout.chance(END_PIECE_CHANCE):
            _add_end_piece(layout, sofa, side)
        if layout.chance(SIDE_SEAT_CHANCE):
            _add_side_seat(layout, sofa, side)
        if layout.chance(CUSHION_CHANCE) and sofa.seats:
            _add_cushion(layout, sofa, side)
    if layout.chance(SOFA_TELEVISION_CHANCE):
        add_television(layout, facing=sofa)


FREESTANDING_SOFA_CHANCE = 0.25
SOFA_AROUND_M = 0.5
SOFA_CLEAR_M = 1.1
CRAMPED_SOFA_CLEAR_M = 0.7


def _put_sofa(layout: Layout) -> Piece | None:
    kind = layout.pick("sofa, sofa, sofa, corner sofa")
    sofa = None
    if layout.chance(FREESTANDING_SOFA_CHANCE):
        sofa = layout.put_in_open(kind, SOFA_AROUND_M, SOFA_CLEAR_M)
    if sofa is None:
        sofa = layout.put_at_wall(kind, SOFA_CLEAR_M)
    if sofa is None:
        sofa = layout.put_at_wall("sofa", CRAMPED_SOFA_CLEAR_M)
    return sofa


COFFEE_TABLE_GAP_M = (0.25, 0.7)
COFFEE_TABLE_OFFSET_STD_M = 0.15


def _add_coffee_table(layout: Layout, sofa: Piece) -> None:
    shape = layout.shape("coffee table")
    if shape is None:
        return
    ahead = sofa.size[1] / 2 + layout.rng.uniform(*COFFEE_TABLE_GAP_M) + shape.size[1] / 2
    at = sofa.point(layout.rng.normal(0, COFFEE_TABLE_OFFSET_STD_M), -ahead)
    table = layout.put("coffee table", shape, at, sofa.yaw, ignore=[sofa.id])
    scatter(layout, TABLEWARE, table, most=3)


RUG_UNDER_SOFA_M = 0.1


def _add_rug(layout: Layout, sofa: Piece) -> None:
    rug = layout.shape("rug")
    if rug is None:
        return
    at = sofa.point(0, -sofa.size[1] / 2 - rug.size[1] / 2 + RUG_UNDER_SOFA_M)
    all_furniture = [piece.id for piece in layout.pieces]
    if layout.is_free(at, sofa.yaw, rug.size, ignore=all_furniture):
        layout.add("rug", rug, at, sofa.yaw)


def _add_end_piece(layout: Layout, sofa: Piece, side: int) -> None:
    kind = layout.pick("side table, side table, floor lamp, plant")
    piece = layout.put_beside(kind, sofa, side)
    if piece is not None and piece.label == "side table":
        scatter(layout, "table lamp, table lamp, small plant, cup, phone", piece, most=1)


SIDE_SEAT_BEYOND_END_M = (0.3, 0.9)
SIDE_SEAT_AHEAD_M = (0.7, 1.5)
SIDE_SEAT_EXTRA_TURN_RAD = (-0.3, 0.7)  # Beyond a right angle, towards the sofa.
SIDE_SEAT_CLEAR_M = 0.35


def _add_side_seat(layout: Layout, sofa: Piece, side: int) -> None:
    """A seat beyond one end of the sofa, that faces across its front."""
    kind = layout.pick("armchair, armchair, armchair, sofa, stool")
    x = side * (sofa.size[0] / 2 + layout.rng.uniform(*SIDE_SEAT_BEYOND_END_M))
    y = -sofa.size[1] / 2 - layout.rng.uniform(*SIDE_SEAT_AHEAD_M)
    turn = np.pi / 2
    if kind != "sofa":
        turn += layout.rng.uniform(*SIDE_SEAT_EXTRA_TURN_RAD)
    yaw = sofa.yaw - side * turn
    layout.put(kind, layout.shape(kind), sofa.point(x, y), yaw, SIDE_SEAT_CLEAR_M, ignore=[sofa.id])


CUSHION_BEHIND_SITTER_M = 0.18
CUSHION_SUNK_M = 0.02
CUSHION_YAW_STD_RAD = 0.3


def _add_cushion(layout: Layout, sofa: Piece, side: int) -> None:
    cushion = layout.shape("cushion")
    if cushion is None:
        return
    seat = sofa.seats[-1] if side < 0 else sofa.seats[0]
    at = seat.position - [*(CUSHION_BEHIND_SITTER_M * sofa.front), CUSHION_SUNK_M]
    yaw = sofa.yaw + layout.rng.normal(0, CUSHION_YAW_STD_RAD)
    layout.put("cushion", cushion, at, yaw, ignore=[sofa.id])


OPPOSITE_WALL_COSINE = -0.9
TV_STAND_CHANCE = 0.85
TV_STAND_CLEAR_M = 0.5
TELEVISION_MARGIN_M = 0.3
WALL_TELEVISION_Z_M = (0.8, 1.3)
HUNG_OVER_STAND_CHANCE = 0.3
HUNG_OVER_STAND_GAP_M = (0.15, 0.6)


def add_television(layout: Layout, facing: Piece) -> None:
    """On a stand or hung up, at a wall opposite `facing` if there is one."""
    faces = layout.zone.faces
    all_faces = list(faces)
    opposite = [face for face in faces if np.cos(face.yaw - facing.yaw) < OPPOSITE_WALL_COSINE]
    if opposite:
        faces[:] = opposite
    _put_television(layout)
    faces[:] = all_faces


def _put_television(layout: Layout) -> None:
    stand = None
    if layout.chance(TV_STAND_CHANCE):
        stand = layout.put_at_wall("tv stand", TV_STAND_CLEAR_M, margin_m=TELEVISION_MARGIN_M)
    if stand is None:
        z = layout.rng.uniform(*WALL_TELEVISION_Z_M)
        layout.put_at_wall("wall television", clear_m=0, z=z, margin_m=TELEVISION_MARGIN_M)
        return

    television = None
    if not layout.chance(HUNG_OVER_STAND_CHANCE):
        television = layout.put_on("television", stand, at_back=True)
    if television is None:
        z = stand.size[2] + layout.rng.uniform(*HUNG_OVER_STAND_GAP_M)
        layout.hang_behind("wall television", stand, z)


FRONT, RIGHT, BACK, LEFT = range(4)  # A table's sides, in quarter turns from its front.
TIDY_TABLE_CHANCE = 0.5
TIDY_PUSHED_IN_CHANCE = 0.85
PUSHED_IN_GAP_M = (-0.25, -0.05)  # From the table's edge to the chair's front.
PULLED_OUT_GAP_M = (-0.1, 0.4)
PUSHED_IN_YAW_STD_RAD = 0.05


@dataclass(frozen=True)
class ChairPlace:
    """An offset in metres along one of a table's four sides, from that side's middle."""

    along: float
    side: int


def add_chairs(
    layout: Layout, kind: str, table: Piece, places: list[ChairPlace], yaw_std_rad: float
) -> None:
    """Matching chairs, pushed in or left pulled out. The latter are turned by `yaw_std_rad`."""
    rng = layout.rng
    shape = layout.shape(kind)
    if shape is None:
        return
    is_tidy = layout.chance(TIDY_TABLE_CHANCE)
    for place in places:
        is_pushed_in = is_tidy and layout.chance(TIDY_PUSHED_IN_CHANCE)
        gap = rng.uniform(*(PUSHED_IN_GAP_M if is_pushed_in else PULLED_OUT_GAP_M))
        across_table = table.size[1] if place.side in (FRONT, BACK) else table.size[0]
        from_middle = across_table / 2 + shape.size[1] / 2 + gap
        turn = place.side * np.pi / 2
        at = table.point(*turn_about_z(turn) @ [place.along, -from_middle, 0])
        swivel = rng.normal(0, PUSHED_IN_YAW_STD_RAD if gap < 0 else yaw_std_rad)
        layout.put(kind, shape, at, table.yaw + turn + np.pi + swivel, ignore=[table.id])


DINING_ROOM_TO_SIT_M = 0.7
DINING_TABLE_ASKEW_CHANCE = 0.1
DINER_WIDTH_M = (0.55, 0.75)
DINING_SPARE_PLACES = 0.2  # Of a place's width, shared between the table's two ends.
END_CHAIRS_CHANCE = 0.5
DINING_CHAIR_CHANCE = 0.88
DINING_CHAIR_YAW_STD_RAD = 0.3
DINING_PENDANT_CHANCE = 0.4
DINING_PENDANT_Z_M = (1.4, 1.8)


def add_dining_area(layout: Layout) -> None:
    """A table with chairs and tableware, sometimes under a lamp."""
    table = layout.put_in_open(
        "dining table", around_m=DINING_ROOM_TO_SIT_M, askew=DINING_TABLE_ASKEW_CHANCE
    )
    if table is None:
        table = layout.put_at_wall("dining table", clear_m=DINING_ROOM_TO_SIT_M)
    if table is None:
        return
    add_chairs(layout, "chair", table, _dining_places(layout, table), DINING_CHAIR_YAW_STD_RAD)
    scatter(layout, TABLEWARE, table, most=4)
    if layout.chance(DINING_PENDANT_CHANCE):
        lamp = layout.shape("pendant lamp")
        at = table.point(0, 0, layout.rng.uniform(*DINING_PENDANT_Z_M))
        layout.put("pendant lamp", lamp, at, yaw=0)


def _dining_places(layout: Layout, table: Piece) -> list[ChairPlace]:
    """Along both long sides and perhaps at the ends, with a few left out."""
    length = table.size[0]
    count = max(1, int(length / layout.rng.uniform(*DINER_WIDTH_M)))
    offsets = centred_steps(count) * length / (count + DINING_SPARE_PLACES)
    places = [ChairPlace(along, side) for side in (FRONT, BACK) for along in offsets]
    if layout.chance(END_CHAIRS_CHANCE):
        places += [ChairPlace(0.0, RIGHT), ChairPlace(0.0, LEFT)]
    has_chair = layout.rng.random(len(places)) < DINING_CHAIR_CHANCE
    return [places[index] for index in np.flatnonzero(has_chair)]


FREESTANDING_DESK_CHANCE = 0.2
DESK_AROUND_M = 0.4
DESK_CLEAR_M = 0.9
DESK_CHAIR_OFFSET_STD_M = 0.15
DESK_CHAIR_YAW_STD_RAD = 0.9
MONITOR_X_CHOICES_M = ((), (None,), (None,), (-0.33, 0.33))  # No monitor, one anywhere, or a pair.
DESK_THINGS = "laptop, table lamp, book, book, cup, phone, printer, box, small plant, speaker"
DESK_NEIGHBOUR_CHANCE = 0.35


def add_workplace(layout: Layout) -> None:
    """A desk with a chair, monitors and clutter."""
    desk = None
    if layout.chance(FREESTANDING_DESK_CHANCE):
        desk = layout.put_in_open("desk", DESK_AROUND_M, DESK_CLEAR_M)
    if desk is None:
        desk = layout.put_at_wall("desk", DESK_CLEAR_M)
    if desk is None:
        return
    chair = layout.pick("office chair, office chair, chair")
    place = ChairPlace(layout.rng.normal(0, DESK_CHAIR_OFFSET_STD_M), FRONT)
    add_chairs(layout, chair, desk, [place], DESK_CHAIR_YAW_STD_RAD)
    for x in MONITOR_X_CHOICES_M[layout.rng.integers(len(MONITOR_X_CHOICES_M))]:
        layout.put_on("monitor", desk, at_back=True, x=x)
    scatter(layout, DESK_THINGS, desk, most=4)
    for side in SIDES:
        if layout.chance(DESK_NEIGHBOUR_CHANCE):
            layout.put_beside(layout.pick("trash can, cabinet, bookcase, desk, box"), desk, side)
