"""Procedural seats, beds and tables. The package's docstring says how to read a builder."""

from numpy.random import Generator

from his_gpt_core.corpus.furniture import chair_parts, table_parts, upholstery
from his_gpt_core.corpus.furniture.palette import dark, fabric, finish, pale
from his_gpt_core.corpus.furniture.shape import (
    ORIGIN,
    SIDES,
    ColouredMesh,
    box,
    joined,
    lathed,
    padded,
)
from his_gpt_core.corpus.furniture.supports import legs, pedestal, swivel_base

CHAIR_SEAT_HEIGHT_M = (0.42, 0.49)
CHAIR_SEAT_THICKNESS_M = (0.03, 0.1)
CHAIR_SEAT_ROUNDNESS = 0.25
CHAIR_ARMRESTS_CHANCE = 0.25
CHAIR_BACK_SLOPE = (0, 0.2)


def chair(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """Four legs, a padded seat and a backrest, sometimes with armrests."""
    frame = finish(rng)
    cloth = fabric(rng)
    seat_height = rng.uniform(*CHAIR_SEAT_HEIGHT_M)
    thickness = rng.uniform(*CHAIR_SEAT_THICKNESS_M)
    underside = seat_height - thickness

    parts = legs(rng, w, d, underside, frame)
    parts.append(padded((w, d, thickness), (0, 0, underside), cloth, CHAIR_SEAT_ROUNDNESS))
    back = chair_parts.backrest(rng, (w, d, h), seat_height, thickness, cloth, frame)
    if rng.random() < CHAIR_ARMRESTS_CHANCE:
        parts += chair_parts.armrests(w, d, seat_height, frame)
    parts.append(back.leaning(rng.uniform(*CHAIR_BACK_SLOPE)))
    return joined(parts)


OFFICE_SEAT_HEIGHT_M = (0.44, 0.54)
OFFICE_ARMRESTS_CHANCE = 0.7
OFFICE_ARMRESTS_WIDTH_SHARE = 0.9
OFFICE_ARMRESTS_DEPTH_SHARE = 0.7
OFFICE_BACK_SLOPE = (0.05, 0.25)


def office_chair(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A padded seat and backrest on a swivel base, mostly with armrests."""
    frame = dark(rng)
    cloth = rng.choice([dark(rng), fabric(rng)])
    seat_height = rng.uniform(*OFFICE_SEAT_HEIGHT_M)

    parts = swivel_base(w, seat_height, frame)
    parts.append(chair_parts.office_bracket(d, frame))
    parts.append(chair_parts.office_seat(w, d, seat_height, cloth))
    back = chair_parts.office_backrest(rng, w, d, h, seat_height, cloth)
    if rng.random() < OFFICE_ARMRESTS_CHANCE:
        arms_w = OFFICE_ARMRESTS_WIDTH_SHARE * w
        arms_d = OFFICE_ARMRESTS_DEPTH_SHARE * d
        parts += chair_parts.armrests(arms_w, arms_d, seat_height, frame)
    parts.append(back.leaning(rng.uniform(*OFFICE_BACK_SLOPE)))
    return joined(parts)


# One draw from 0 to 1 gives a stool its style. Between these two, it has legs.
POUF_STYLE_BELOW = 0.3
STOOL_PEDESTAL_STYLE_ABOVE = 0.7
POUF_MAX_HEIGHT_M = 0.55
POUF_ROUNDNESS = (0.1, 0.6)
STOOL_ROUND_CHANCE = 0.6
STOOL_SEAT_THICKNESS_M = 0.06
STOOL_BASE_SHORTER_M = 0.05
STOOL_LEG_SPREAD_SHARE = 0.8


def stool(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A pouf, or a round or square seat on legs or a pedestal."""
    cloth = fabric(rng)
    style = rng.random()
    if style < POUF_STYLE_BELOW and h < POUF_MAX_HEIGHT_M:
        return padded((w, d, h), ORIGIN, cloth, rng.uniform(*POUF_ROUNDNESS))

    solid = lathed if rng.random() < STOOL_ROUND_CHANCE else box
    seat = solid((w, d, STOOL_SEAT_THICKNESS_M), (0, 0, h - STOOL_SEAT_THICKNESS_M), cloth)
    base_h = h - STOOL_BASE_SHORTER_M
    if style > STOOL_PEDESTAL_STYLE_ABOVE:
        base = pedestal(rng, w, base_h, dark(rng))
    else:
        spread = STOOL_LEG_SPREAD_SHARE
        base = legs(rng, spread * w, spread * d, base_h, finish(rng))
    return joined([seat, *base])


BENCH_SEAT_THICKNESS_M = (0.04, 0.12)
BENCH_SEAT_ROUNDNESS = 0.1


def bench(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A slab on dark legs."""
    thickness = rng.uniform(*BENCH_SEAT_THICKNESS_M)
    underside = h - thickness
    seat = padded((w, d, thickness), (0, 0, underside), finish(rng), BENCH_SEAT_ROUNDNESS)
    return joined([seat, *legs(rng, w, d, underside, dark(rng))])


def sofa(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """Also an armchair, when it is narrow."""
    design = upholstery.SofaDesign.draw(rng, w, d, h)
    return joined([*design.base(rng), *design.back_and_arms(rng), *design.cushions(rng)])


CORNER_SOFA_MAIN_DEPTH_M = (0.85, 1.0)
CHAISE_BACK_CHANCE = 0.5


def corner_sofa(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """An L: a sofa along the back, and a chaise at one end."""
    main_depth = rng.uniform(*CORNER_SOFA_MAIN_DEPTH_M)
    side = rng.choice(SIDES)
    main = sofa(rng, w, main_depth, h).moved((0, (d - main_depth) / 2, 0))
    cloth = main.colours[-1]
    parts = [main, upholstery.chaise(w, d, main_depth, side, cloth)]
    if rng.random() < CHAISE_BACK_CHANCE:
        parts.append(upholstery.chaise_back(w, d, h, side, cloth))
    return joined(parts)


MATTRESS_TOP_M = (0.4, 0.65)


def bed(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A made bed with its head at the back. `h` is the height of the headboard."""
    frame = finish(rng)
    sheet = pale(rng)
    cover = fabric(rng)
    top = rng.uniform(*MATTRESS_TOP_M)

    parts = upholstery.bed_frame(rng, w, d, top, frame)
    parts.append(upholstery.mattress(w, d, top, sheet))
    parts.append(upholstery.duvet(rng, w, d, top, cover))
    parts += upholstery.bed_boards(rng, w, d, h, top, frame)
    parts += upholstery.pillows(rng, w, d, top, sheet)
    return joined(parts)


TABLE_TOP_THICKNESS_M = (0.02, 0.07)
TABLE_MATCHING_FRAME_CHANCE = 0.6
SQUARISH_MAX_ASPECT = 1.3
SQUARISH_TABLE_ROUND_CHANCE = 0.5
LONG_TABLE_ROUND_CHANCE = 0.12
ROUND_TABLE_FRAME_SHARE = 0.72  # About the rectangle that fits inside an ellipse.
# One draw from 0 to 1 gives a table its style. Between pedestal and end panels, it has legs.
ROUND_TABLE_PEDESTAL_STYLE_BELOW = 0.45
SQUARE_TABLE_PEDESTAL_STYLE_BELOW = 0.08
TABLE_END_PANELS_STYLE_ABOVE = 0.85
TABLE_PEDESTAL_FOOT_SHARE = 0.55  # Of the depth.
APRON_CHANCE = 0.35
LOW_TABLE_MAX_HEIGHT_M = 0.65
LOW_TABLE_SHELF_CHANCE = 0.3


def table(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A round or rectangular top on a pedestal, end panels or legs."""
    top_colour = finish(rng)
    thickness = rng.uniform(*TABLE_TOP_THICKNESS_M)
    underside = h - thickness
    style = rng.random()
    frame = top_colour if rng.random() < TABLE_MATCHING_FRAME_CHANCE else finish(rng)

    is_squarish = w < SQUARISH_MAX_ASPECT * d
    round_chance = SQUARISH_TABLE_ROUND_CHANCE if is_squarish else LONG_TABLE_ROUND_CHANCE
    if rng.random() < round_chance:
        top = lathed((w, d, thickness), (0, 0, underside), top_colour)
        frame_share = ROUND_TABLE_FRAME_SHARE
        has_pedestal = style < ROUND_TABLE_PEDESTAL_STYLE_BELOW
    else:
        top = box((w, d, thickness), (0, 0, underside), top_colour)
        frame_share = 1.0
        has_pedestal = style < SQUARE_TABLE_PEDESTAL_STYLE_BELOW
    if has_pedestal:
        return joined([top, *pedestal(rng, TABLE_PEDESTAL_FOOT_SHARE * d, underside, frame)])

    frame_w = frame_share * w
    frame_d = frame_share * d
    if style > TABLE_END_PANELS_STYLE_ABOVE:
        parts = table_parts.end_panels(frame_w, frame_d, underside, frame)
    else:
        parts = legs(rng, frame_w, frame_d, underside, frame)
    if rng.random() < APRON_CHANCE:
        parts.append(table_parts.apron(frame_w, frame_d, underside, frame))
    if h < LOW_TABLE_MAX_HEIGHT_M and rng.random() < LOW_TABLE_SHELF_CHANCE:
        parts.append(table_parts.lower_shelf(frame_w, frame_d, h, top_colour))
    return joined([top, *parts])


DESK_TOP_THICKNESS_M = 0.03
MODESTY_PANEL_CHANCE = 0.3
DRAWERS_CHANCE = 0.35
DESK_WING_CHANCE = 0.15
DESK_WING_WIDTH_M = 0.55
DESK_WING_DEPTH_M = 0.8


def desk(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A thin top on supports, perhaps with drawers, or with a wing that makes it an L."""
    top_colour = finish(rng)
    frame = finish(rng)
    underside = h - DESK_TOP_THICKNESS_M

    parts = [box((w, d, DESK_TOP_THICKNESS_M), (0, 0, underside), top_colour)]
    parts += table_parts.desk_supports(rng, w, d, underside, frame)
    if rng.random() < MODESTY_PANEL_CHANCE:
        parts.append(table_parts.modesty_panel(w, d, h, frame))
    if rng.random() < DRAWERS_CHANCE:
        parts.append(table_parts.drawers(rng, w, d, h, underside, top_colour))
    if rng.random() < DESK_WING_CHANCE:
        wing = table(rng, DESK_WING_WIDTH_M, DESK_WING_DEPTH_M, h)
        x = rng.choice(SIDES) * (w - DESK_WING_WIDTH_M) / 2
        parts.append(wing.moved((x, -d / 2 - DESK_WING_DEPTH_M / 2, 0)))
    return joined(parts)


EXERCISE_PAD_WIDTH_M = 0.3
EXERCISE_PAD_THICKNESS_M = 0.08
EXERCISE_PAD_Z_M = 0.38
EXERCISE_PAD_ROUNDNESS = 0.2
EXERCISE_LEG_SPREAD_SHARE = 0.85
EXERCISE_LEG_HEIGHT_M = 0.4
RACK_MIN_HEIGHT_M = 0.8


def exercise_bench(rng: Generator, w: float, d: float, h: float) -> ColouredMesh:
    """A narrow pad on legs. A tall one has a rack for a barbell."""
    frame = dark(rng)
    pad_size = (EXERCISE_PAD_WIDTH_M, d, EXERCISE_PAD_THICKNESS_M)
    parts = [padded(pad_size, (0, 0, EXERCISE_PAD_Z_M), fabric(rng), EXERCISE_PAD_ROUNDNESS)]
    legs_d = EXERCISE_LEG_SPREAD_SHARE * d
    parts += legs(rng, EXERCISE_PAD_WIDTH_M, legs_d, EXERCISE_LEG_HEIGHT_M, frame)
    if h > RACK_MIN_HEIGHT_M:
        parts += chair_parts.barbell_rack(w, d, h, frame)
    return joined(parts)
