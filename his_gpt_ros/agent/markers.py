"""What RViz and Foxglove draw on his/markers."""

import colorsys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from his_gpt_core.world.answer import PersonState
from his_gpt_core.world.scene import STRUCTURE_LABELS
from his_gpt_core.world.skeleton import BONES, Joint
from his_gpt_ros import msg
from his_gpt_ros.common.conversions import point_messages

Colour = tuple[float, float, float]  # Red, green and blue, from 0 to 1.

_WHITE = (1.0, 1.0, 1.0)
_BODY_COLOUR = (1.0, 0.55, 0.1)
_FORECAST_COLOUR = (0.7, 0.4, 1.0)
_HIGHLIGHT_COLOUR = (1.0, 0.9, 0.1)
_HUE_STEP = 0.618  # The golden ratio, which keeps the hues of nearby ids far apart.
_BOX_SATURATION = 0.5
_BOX_BRIGHTNESS = 0.9
_BOX_ALPHA = 0.35
_HIGHLIGHT_ALPHA = 0.8
_MIN_BOX_SIDE_M = 0.02
_LINE_WIDTH_M = 0.03
_TEXT_HEIGHT_M = 0.13
_NAME_ABOVE_BOX_M = 0.1
_CAPTION_ABOVE_HEAD_M = 0.3
# Markers expire unless they are sent again, so nothing stays on screen that has left the room.
_LIFETIME_S = 3


def object_markers(objects: msg.SceneObjects, highlighted_ids: Sequence[int]) -> Iterator[Marker]:
    """A box and a name for each object, other than the room's own structure."""
    header = Header(frame_id=objects.header.frame_id)
    for item in objects.objects:
        if item.label in STRUCTURE_LABELS:
            continue
        yield _box(header, item, is_highlighted=item.id in highlighted_ids)
        centre = item.pose.position
        above = np.array([centre.x, centre.y, centre.z + item.size.z / 2 + _NAME_ABOVE_BOX_M])
        yield _text(header, "names", item.id, item.name or item.label, above)


def person_markers(
    state: PersonState, index: int, forecast: np.ndarray | None, frame: str
) -> Iterator[Marker]:
    """A person's skeleton, a caption of what they are doing, and their forecast path.

    Args:
        state: The person.
        index: The markers' id, which must differ between the people drawn together.
        forecast: The path's points, of shape (n, 3), or None for no path.
        frame: The frame that the joints and the path are in.
    """
    header = Header(frame_id=frame)
    bones = state.joints[np.array(BONES)]
    seen_bones = bones[np.isfinite(bones).all(axis=(1, 2))]
    yield _lines(header, "people", index, Marker.LINE_LIST, seen_bones, _BODY_COLOUR)
    head = state.joints[Joint.HEAD]
    if np.isfinite(head).all():
        activities = ", ".join(dict.fromkeys((state.posture, *state.activities)))
        caption = f"{state.person_id or 'person'}: {activities}"
        above = head + np.array([0, 0, _CAPTION_ABOVE_HEAD_M])
        yield _text(header, "activities", index, caption, above)
    if forecast is not None:
        yield _lines(header, "forecast", index, Marker.LINE_STRIP, forecast, _FORECAST_COLOUR)


def _box(header: Header, item: msg.SceneObject, is_highlighted: bool) -> Marker:
    if is_highlighted:
        colour = _HIGHLIGHT_COLOUR
        alpha = _HIGHLIGHT_ALPHA
    else:
        colour = colorsys.hsv_to_rgb(item.id * _HUE_STEP % 1, _BOX_SATURATION, _BOX_BRIGHTNESS)
        alpha = _BOX_ALPHA
    size = [max(side, _MIN_BOX_SIDE_M) for side in (item.size.x, item.size.y, item.size.z)]
    return _marker(header, "objects", item.id, Marker.CUBE, size, colour, alpha, pose=item.pose)


def _lines(
    header: Header, group: str, key: int, shape: int, points: np.ndarray, colour: Colour
) -> Marker:
    scale = (_LINE_WIDTH_M, 0, 0)
    return _marker(header, group, key, shape, scale, colour, points=point_messages(points))


def _text(header: Header, group: str, key: int, text: str, position: np.ndarray) -> Marker:
    scale = (0, 0, _TEXT_HEIGHT_M)
    marker = _marker(header, group, key, Marker.TEXT_VIEW_FACING, scale, _WHITE, text=text)
    marker.pose.position = point_messages(position)[0]
    return marker


def _marker(
    header: Header,
    group: str,
    key: int,
    shape: int,
    scale: Sequence[float],
    colour: Colour,
    alpha: float = 1.0,
    **fields: Any,
) -> Marker:
    x, y, z = map(float, scale)
    red, green, blue = colour
    return Marker(
        header=header,
        ns=group,
        id=key,
        type=shape,
        scale=Vector3(x=x, y=y, z=z),
        color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
        lifetime=Duration(sec=_LIFETIME_S),
        **fields,
    )
