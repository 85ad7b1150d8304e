"""A `Cloud` from a file's named columns, under the names that PLY and PCD writers use."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Int, UInt8

from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import NO_OBJECT

_COLOUR_FIELDS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_INSTANCE_FIELDS = ("instance", "instance_id", "object_id", "scalar_instance")
_SCALE_FRACTION_TO_8_BITS = 255.0
_SCALE_16_TO_8_BITS = 1 / 257  # 65535 becomes 255.


def cloud_from_fields(fields: Mapping[str, np.ndarray]) -> Cloud:
    """From one value a point under each lower-case name. Only `x`, `y` and `z` are needed."""
    points = np.column_stack([fields[axis] for axis in "xyz"])
    points = points.astype(np.float64 if points.dtype.itemsize > 4 else np.float32)
    return Cloud(points, _colours(fields), _instances(fields))


def _colours(fields: Mapping[str, np.ndarray]) -> UInt8[np.ndarray, "points 3"] | None:
    """Where a file has several kinds of colour, the last one here is used."""
    colours = None
    packed = fields.get("rgb", fields.get("rgba"))
    if packed is not None and packed.dtype.itemsize == 4:
        byte_order = packed.dtype.str[0]
        bits = np.ascontiguousarray(packed).view(f"{byte_order}u4")
        colours = np.column_stack([bits >> 16, bits >> 8, bits]).astype(np.uint8)
    for names in _COLOUR_FIELDS:
        if all(name in fields for name in names):
            colours = _to_8_bits(np.column_stack([fields[name] for name in names]))
    return colours


def _to_8_bits(channels: np.ndarray) -> UInt8[np.ndarray, "points 3"]:
    """From floats up to 1, or from 8 or 16 bits."""
    channels = np.nan_to_num(channels)
    brightest = channels.max(initial=0)
    if channels.dtype.kind == "f" and brightest <= 1:
        scale = _SCALE_FRACTION_TO_8_BITS
    elif brightest > 255:
        scale = _SCALE_16_TO_8_BITS
    else:
        scale = 1.0
    return np.round(channels * scale).clip(0, 255).astype(np.uint8)


def _instances(fields: Mapping[str, np.ndarray]) -> Int[np.ndarray, " points"] | None:
    for name in _INSTANCE_FIELDS:
        if name in fields:
            ids = np.nan_to_num(fields[name], nan=NO_OBJECT).astype(np.int64)
            return ids.astype(np.int32).clip(min=NO_OBJECT)  # Unsigned all-ones wraps round to -1.
    return None
