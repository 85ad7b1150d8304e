"""An object's colour, in a word."""

import colorsys
from collections import Counter

from his_gpt_core.world.scene import SceneObject

# Each name covers the hues from the previous row's limit up to its own.
_HUES_DEG = (
    (14, "red"),
    (42, "orange"),
    (70, "yellow"),
    (170, "green"),
    (255, "blue"),
    (295, "purple"),
    (340, "pink"),
    (361, "red"),
)
_HUE_NAMES = dict.fromkeys(name for _, name in _HUES_DEG)
COLOURS = ("black", "white", "grey", "brown", "beige", *_HUE_NAMES)

# Saturation and value are those of HSV, from 0 to 1.
_BLACK_BELOW_VALUE = 0.2
_COLOURLESS_BELOW_SATURATION = 0.15
_WHITE_ABOVE_VALUE = 0.78
_BEIGE_BELOW_SATURATION = 0.38
_BEIGE_ABOVE_VALUE = 0.6
_BROWN_BELOW_VALUE = 0.75
_BROWN_BELOW_SATURATION = 0.65
_MOST_SAMPLED_POINTS = 200


def _named(red: float, green: float, blue: float) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    if value < _BLACK_BELOW_VALUE:
        return "black"
    if saturation < _COLOURLESS_BELOW_SATURATION:
        return "white" if value > _WHITE_ABOVE_VALUE else "grey"
    name = next(name for limit_deg, name in _HUES_DEG if 360 * hue < limit_deg)
    is_pale = saturation < _BEIGE_BELOW_SATURATION and value > _BEIGE_ABOVE_VALUE
    if name in ("orange", "yellow") and is_pale:
        return "beige"
    is_dull = value < _BROWN_BELOW_VALUE or saturation < _BROWN_BELOW_SATURATION
    if name == "orange" and is_dull:
        return "brown"
    return name


def colour_of(item: SceneObject) -> str | None:
    """The one of COLOURS that most of the object's points have.

    None where the sensor gives no colour, which some files store as one flat grey.
    """
    if item.colours is None or (item.colours == item.colours[0, 0]).all():
        return None
    stride = 1 + len(item.colours) // _MOST_SAMPLED_POINTS
    sample = item.colours[::stride] / 255
    votes = Counter(_named(*colour) for colour in sample)
    return votes.most_common(1)[0][0]
