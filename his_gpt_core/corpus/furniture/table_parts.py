"""What is under the top of a table or a desk. `underside` is the height of the top's lower face."""

from numpy.random import Generator

from his_gpt_core.corpus.furniture.palette import Colour
from his_gpt_core.corpus.furniture.shape import SIDES, ColouredMesh, box
from his_gpt_core.corpus.furniture.supports import legs

END_PANEL_THICKNESS_M = 0.04
END_PANEL_INSET_M = 0.03


def end_panels(w: float, d: float, underside: float, colour: Colour) -> list[ColouredMesh]:
    """A slab at each end of a table, in place of legs."""
    size = (END_PANEL_THICKNESS_M, d, underside)
    return [box(size, (side * (w / 2 - END_PANEL_INSET_M), 0, 0), colour) for side in SIDES]


APRON_SMALLER_M = 0.08
APRON_HEIGHT_M = 0.08


def apron(w: float, d: float, underside: float, colour: Colour) -> ColouredMesh:
    """The frame just under a table's top."""
    size = (w - APRON_SMALLER_M, d - APRON_SMALLER_M, APRON_HEIGHT_M)
    return box(size, (0, 0, underside - APRON_HEIGHT_M), colour)


LOWER_SHELF_SMALLER_M = 0.05
LOWER_SHELF_THICKNESS_M = 0.02
LOWER_SHELF_Z_SHARE = 0.3


def lower_shelf(w: float, d: float, h: float, colour: Colour) -> ColouredMesh:
    size = (w - LOWER_SHELF_SMALLER_M, d - LOWER_SHELF_SMALLER_M, LOWER_SHELF_THICKNESS_M)
    return box(size, (0, 0, LOWER_SHELF_Z_SHARE * h), colour)


# One draw from 0 to 1 gives a desk its style: legs, then end panels, and above those two posts.
DESK_LEGS_STYLE_BELOW = 0.4
DESK_PANELS_STYLE_BELOW = 0.75
DESK_PANEL_THICKNESS_M = 0.03
DESK_POST_SECTION_M = (0.06, 0.08)  # Width and depth.
DESK_SUPPORT_INSET_M = 0.04
DESK_FOOT_WIDTH_M = 0.05
DESK_FOOT_HEIGHT_M = 0.04


def desk_supports(
    rng: Generator, w: float, d: float, underside: float, colour: Colour
) -> list[ColouredMesh]:
    """Four legs, or at each end a panel or a post on a long foot."""
    style = rng.random()
    if style < DESK_LEGS_STYLE_BELOW:
        return legs(rng, w, d, underside, colour)
    has_panels = style < DESK_PANELS_STYLE_BELOW
    section = (DESK_PANEL_THICKNESS_M, d) if has_panels else DESK_POST_SECTION_M
    parts = []
    for side in SIDES:
        at = (side * (w / 2 - DESK_SUPPORT_INSET_M), 0, 0)
        upright = box((*section, underside), at, colour)
        foot = box((DESK_FOOT_WIDTH_M, d, DESK_FOOT_HEIGHT_M), at, colour)
        parts += [upright, foot]
    return parts


MODESTY_PANEL_NARROWER_M = 0.1
MODESTY_PANEL_THICKNESS_M = 0.02
MODESTY_PANEL_HEIGHT_M = 0.35
MODESTY_PANEL_INSET_M = 0.05
MODESTY_PANEL_DROP_M = 0.38  # From the desk's surface to the panel's lower edge.


def modesty_panel(w: float, d: float, h: float, colour: Colour) -> ColouredMesh:
    """The board that hangs across the back of a desk."""
    size = (w - MODESTY_PANEL_NARROWER_M, MODESTY_PANEL_THICKNESS_M, MODESTY_PANEL_HEIGHT_M)
    return box(size, (0, d / 2 - MODESTY_PANEL_INSET_M, h - MODESTY_PANEL_DROP_M), colour)


SINGLE_DRAWER_HEIGHT_M = 0.15
DRAWER_STACK_SHORTER_M = 0.08  # Than the desk.
DRAWERS_WIDTH_M = 0.4
DRAWERS_SHALLOWER_M = 0.04
DRAWERS_INSET_M = 0.22  # From the desk's end to their middle.


def drawers(
    rng: Generator, w: float, d: float, h: float, underside: float, colour: Colour
) -> ColouredMesh:
    """Under one end of a desk: a single drawer, or a stack that nearly reaches the floor."""
    height = rng.choice([SINGLE_DRAWER_HEIGHT_M, h - DRAWER_STACK_SHORTER_M])
    x = rng.choice(SIDES) * (w / 2 - DRAWERS_INSET_M)
    size = (DRAWERS_WIDTH_M, d - DRAWERS_SHALLOWER_M, height)
    return box(size, (x, 0, underside - height), colour)
