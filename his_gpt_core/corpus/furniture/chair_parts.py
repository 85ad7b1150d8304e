"""The seats, backrests and armrests of chairs, and the rack of an exercise bench."""

from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined, padded

BACKREST_GAP_SHARE = (0.1, 0.7)  # Of the height above the seat.
BACKREST_THICKNESS_SHARE = 0.7  # Of the seat's thickness.
BACKREST_INSET_M = 0.03
BACK_POST_WIDTH_M = 0.03
BACK_POST_INSET_M = 0.02


def backrest(
    rng: Generator,
    size: tuple[float, float, float],
    seat_height: float,
    seat_thickness: float,
    cloth: Colour,
    frame: Colour,
) -> ColouredMesh:
    """An upright panel between two posts. Half of them leave a gap above the seat."""
    w, d, h = size
    rise = h - seat_height
    gap = rng.choice([0, rng.uniform(*BACKREST_GAP_SHARE)]) * rise
    y = d / 2 - BACKREST_INSET_M
    thickness = seat_thickness * BACKREST_THICKNESS_SHARE
    panel = box((w, thickness, rise - gap), (0, y, seat_height + gap), cloth)

    post_size = (BACK_POST_WIDTH_M, BACK_POST_WIDTH_M, rise)
    post_x = w / 2 - BACK_POST_INSET_M
    posts = [box(post_size, (x, y, seat_height), frame) for x in (-post_x, post_x)]
    return joined([panel, *posts])


ARMREST_WIDTH_M = 0.05
ARMREST_LENGTH_SHARE = 0.7
ARMREST_THICKNESS_M = 0.03
ARMREST_RISE_M = 0.2
ARMREST_OFFSET_SHARE = 0.1  # The rest is this far behind the middle, and its post as far ahead.
ARMREST_POST_SIZE_M = (0.03, 0.03, ARMREST_RISE_M)


def armrests(w: float, d: float, seat_height: float, colour: Colour) -> list[ColouredMesh]:
    """A rest on a post at each side."""
    edges = (-w / 2, w / 2)
    offset = ARMREST_OFFSET_SHARE * d
    size = (ARMREST_WIDTH_M, ARMREST_LENGTH_SHARE * d, ARMREST_THICKNESS_M)
    rests = [box(size, (x, offset, seat_height + ARMREST_RISE_M), colour) for x in edges]
    posts = [box(ARMREST_POST_SIZE_M, (x, -offset, seat_height), colour) for x in edges]
    return rests + posts


OFFICE_SEAT_WIDTH_SHARE = 0.82
OFFICE_SEAT_DEPTH_SHARE = 0.8
OFFICE_SEAT_THICKNESS_M = 0.09
OFFICE_SEAT_ROUNDNESS = 0.45


def office_seat(w: float, d: float, seat_height: float, cloth: Colour) -> ColouredMesh:
    size = (OFFICE_SEAT_WIDTH_SHARE * w, OFFICE_SEAT_DEPTH_SHARE * d, OFFICE_SEAT_THICKNESS_M)
    return padded(size, (0, 0, seat_height - OFFICE_SEAT_THICKNESS_M), cloth, OFFICE_SEAT_ROUNDNESS)


OFFICE_BRACKET_SIZE_M = (0.08, 0.03, 0.3)
OFFICE_BRACKET_Y_SHARE = 0.4
OFFICE_BRACKET_Z_M = 0.4


def office_bracket(d: float, frame: Colour) -> ColouredMesh:
    """The bar that joins the backrest to the seat."""
    return box(OFFICE_BRACKET_SIZE_M, (0, OFFICE_BRACKET_Y_SHARE * d, OFFICE_BRACKET_Z_M), frame)


OFFICE_BACK_GAP_M = (0, 0.15)  # Above the seat.
OFFICE_BACK_WIDTH_SHARE = 0.76
OFFICE_BACK_THICKNESS_M = 0.08
OFFICE_BACK_Y_SHARE = 0.38
OFFICE_BACK_ROUNDNESS = (0.3, 0.6)


def office_backrest(
    rng: Generator, w: float, d: float, h: float, seat_height: float, cloth: Colour
) -> ColouredMesh:
    gap = rng.uniform(*OFFICE_BACK_GAP_M)
    size = (OFFICE_BACK_WIDTH_SHARE * w, OFFICE_BACK_THICKNESS_M, h - seat_height - gap)
    at = (0, OFFICE_BACK_Y_SHARE * d, seat_height + gap)
    return padded(size, at, cloth, rng.uniform(*OFFICE_BACK_ROUNDNESS))


RACK_BAR_M = 0.05
RACK_Y_SHARE = 0.4
RACK_CROSSBAR_Z_M = 0.3


def barbell_rack(w: float, d: float, h: float, colour: Colour) -> list[ColouredMesh]:
    """Two uprights and a crossbar, near the back."""
    y = RACK_Y_SHARE * d
    uprights = [box((RACK_BAR_M, RACK_BAR_M, h), (x, y, 0), colour) for x in (-w / 2, w / 2)]
    crossbar = box((w, RACK_BAR_M, RACK_BAR_M), (0, y, RACK_CROSSBAR_Z_M), colour)
    return [*uprights, crossbar]
