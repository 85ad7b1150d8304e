"""Moving, reversing, relabelling and joining clips."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion.bank import labelled
from his_gpt_core.corpus.motion.kinematics import (
    HORIZONTAL,
    Joints,
    Place,
    ease,
    looped,
    with_bones,
    wrapped,
)
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import Joint

# What an activity becomes when it is played backwards.
OPPOSITES = {"pick up": "put down", "sit down": "stand up", "lie down": "get up"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}

_SHORTEST_STOOP_S = 0.5


def frame_times(clip: Clip) -> Float[np.ndarray, " time"]:
    """Seconds from the clip's first frame."""
    return np.arange(len(clip)) / FPS


def backwards(clip: Clip) -> Clip:
    """Reversed in time, with labels to match: picking up becomes putting down."""
    spans = tuple(
        replace(
            span,
            activity=OPPOSITES.get(span.activity, span.activity),
            start_s=clip.seconds - span.end_s,
            end_s=clip.seconds - span.start_s,
        )
        for span in clip.spans
    )
    return replace(clip, joints=clip.joints[::-1], spans=spans)


def lasting(clip: Clip, seconds: float) -> Clip:
    """A posture held for `seconds`, by playing it forth and back."""
    joints = looped(clip.joints, max(round(seconds * FPS), 2))
    activities = dict.fromkeys(span.activity for span in clip.spans)
    return labelled(replace(clip, joints=joints), *activities)


def at_origin(clip: Clip, frame: int = 0) -> Clip:
    """Moved so that in `frame` the pelvis is above the origin and the body faces +x."""
    joints = clip.joints - clip.joints[frame, Joint.PELVIS] * HORIZONTAL
    return replace(clip, joints=turned(joints, -heading(joints[frame])))


def placed(clip: Clip, place: Place, angle: float, frame: int = 0) -> Clip:
    """Moved so that in `frame` the pelvis is above `place` and the body faces `angle`."""
    joints = turned(at_origin(clip, frame).joints, angle)
    return replace(clip, joints=joints + np.append(place[:2], 0))


def using(clip: Clip, object_id: int, *activities: str) -> Clip:
    """With `object_id` as the object of these activities' spans."""
    spans = tuple(
        replace(span, object_id=object_id) if span.activity in activities else span
        for span in clip.spans
    )
    return replace(clip, spans=spans)


def with_span(clip: Clip, activity: str, start_s: float, end_s: float) -> Clip:
    """With one more label."""
    return replace(clip, spans=(*clip.spans, Span(activity, start_s, end_s)))


def delayed(span: Span, delay_s: float) -> Span:
    """The same span, later."""
    return replace(span, start_s=span.start_s + delay_s, end_s=span.end_s + delay_s)


def labelled_pick_up(clip: Clip) -> Clip:
    """`pick up` from start to end, and `bend` or `crouch` too where the clip has much of it."""
    stoops = clip.spans_of("bend", "crouch")
    postures = [span.activity for span in stoops if span.duration_s > _SHORTEST_STOOP_S]
    return labelled(clip, "pick up", *postures)


def joined(
    last: Float[np.ndarray, "22 3"], joints: Joints, bones: Float[np.ndarray, " 22"], blend_s: float
) -> Joints:
    """`joints`, made to follow on from the pose `last`.

    The differences between the two in position, heading and pose fade away over `blend_s`. No
    joint goes below the floor.

    Args:
        bones: The bone lengths to keep during the blend.
    """
    count = min(round(blend_s * FPS), len(joints))
    fading = 1 - ease(np.arange(1, count + 1) / count)
    start = joints[:count]
    pelvis = start[:, :1]

    position_offset = last[0] - pelvis[0, 0]
    heading_offset = wrapped(float(heading(last) - heading(start[0])))
    pose_offset = turned(last - last[0], -heading_offset) - (start[0] - pelvis[0, 0])

    blended = start - pelvis + fading[:, None, None] * pose_offset
    blended = turned(blended, fading * heading_offset)
    blended += pelvis + fading[:, None, None] * position_offset
    whole = np.concatenate([with_bones(blended, bones), joints[count:]])
    return whole.clip([-np.inf, -np.inf, 0.0])
