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

_WHITE, _BODY, _FORECAST, _LIT = (1.0, 1.0, 1.0), (1.0, 0.55, 0.1), (0.7, 0.4, 1.0), (1.0, 0.9, 0.1)


def object_markers(objects: msg.SceneObjects, lit_ids: Sequence[int]) -> Iterator[Marker]:
    """A box and a name for each object. Those of the last answer are lit."""
    header = Header(frame_id=objects.header.frame_id)
    for item in objects.objects:
        if item.label not in STRUCTURE_LABELS:
            is_lit = item.id in lit_ids
            colour = _LIT if is_lit else colorsys.hsv_to_rgb(item.id * 0.618 % 1, 0.5, 0.9)
            size = (max(item.size.x, 0.02), max(item.size.y, 0.02), max(item.size.z, 0.02))
            yield _marker(
                header,
                "objects",
                item.id,
                Marker.CUBE,
                size,
                colour,
                0.8 if is_lit else 0.35,
                pose=item.pose,
            )
            above = np.array(
                [
                    item.pose.position.x,
                    item.pose.position.y,
                    item.pose.position.z + item.size.z / 2 + 0.1,
                ]
            )
            yield _text(header, "names", item.id, item.name or item.label, above)


def person_markers(
    state: PersonState, index: int, forecast: np.ndarray | None, frame: str
) -> Iterator[Marker]:
    header = Header(frame_id=frame)
    bones = state.joints[np.array(BONES)]
    bones = bones[np.isfinite(bones).all(axis=(1, 2))]
    yield _marker(
        header, "people", index, Marker.LINE_LIST, (0.03, 0, 0), _BODY, points=point_messages(bones)
    )
    if np.isfinite(head := state.joints[Joint.HEAD]).all():
        caption = f"{state.person_id or 'person'}: {', '.join(dict.fromkeys((state.posture, *state.activities)))}"
        yield _text(header, "activities", index, caption, head + np.array([0, 0, 0.3]))
    if forecast is not None:
        path = point_messages(forecast)
        yield _marker(
            header, "forecast", index, Marker.LINE_STRIP, (0.03, 0, 0), _FORECAST, points=path
        )


def _text(header: Header, group: str, key: int, text: str, position: np.ndarray) -> Marker:
    marker = _marker(header, group, key, Marker.TEXT_VIEW_FACING, (0, 0, 0.13), _WHITE, text=text)
    (marker.pose.position,) = point_messages(position)
    return marker


def _marker(
    header: Header,
    group: str,
    key: int,
    shape: int,
    scale: tuple[float, float, float],
    colour: tuple[float, float, float],
    alpha: float = 1.0,
    **fields: Any,
) -> Marker:
    """Markers expire unless they are sent again, so nothing stays on screen that is gone from the room."""
    (x, y, z), (r, g, b) = map(float, scale), colour
    return Marker(
        header=header,
        ns=group,
        id=key,
        type=shape,
        scale=Vector3(x=x, y=y, z=z),
        color=ColorRGBA(r=r, g=g, b=b, a=alpha),
        lifetime=Duration(sec=3),
        **fields,
    )
