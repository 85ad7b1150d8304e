"""An object's colour, in a word."""

import colorsys
from collections import Counter

from his_gpt_core.world.scene import SceneObject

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
COLOURS = (
    "black",
    "white",
    "grey",
    "brown",
    "beige",
    *dict.fromkeys(name for _, name in _HUES_DEG),
)


def _named(red: float, green: float, blue: float) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
    if value < 0.2:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.78 else "grey"
    name = next(name for limit, name in _HUES_DEG if 360 * hue < limit)
    if name in ("orange", "yellow") and saturation < 0.38 and value > 0.6:
        return "beige"
    return "brown" if name == "orange" and (value < 0.75 or saturation < 0.65) else name


def colour_of(item: SceneObject) -> str | None:
    """None where the sensor gives no colour, which some files store as one flat grey."""
    if item.colours is None or (item.colours == item.colours[0, 0]).all():
        return None
    sample = item.colours[:: 1 + len(item.colours) // 200] / 255
    return Counter(_named(*colour) for colour in sample).most_common(1)[0][0]
