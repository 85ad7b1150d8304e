"""Gestures, measured. A skeleton alone hardly tells waving from wiping a window; the room does."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Bool, Float
from scipy.ndimage import binary_closing, find_objects, label

from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import HAND_TO_MOUTH, Span
from his_gpt_core.world.scene import SceneObject
from his_gpt_core.world.skeleton import SHOULDERS, WRISTS, Joint, to_person_frame

_ELBOWS = [Joint.LEFT_ELBOW, Joint.RIGHT_ELBOW]
_HELD_OUT = 0.6  # of the arm's length, horizontally from the shoulder
_AT_OBJECT_M = 0.3  # from the wrist: a hand, and a little to spare
_AT_THE_FACE_M = 0.23
_STROKE_M = 0.07
_OFF_THE_FACE_M = 0.26
_WAVING_M_PER_S = 0.35
MEASURED = (
    0.3  # the confidence of these spans: any activity that the classifier is sure of says more
)


def _during(
    track: Track, postures: Sequence[Span], names: Sequence[str]
) -> Bool[np.ndarray, "time 1"]:
    spans = [span for span in postures if span.activity in names and span.end_s >= track.times[0]]
    edges = np.array([(span.start_s, span.end_s) for span in spans]).reshape(-1, 2)
    return ((track.times[:, None] >= edges[:, 0]) & (track.times[:, None] <= edges[:, 1])).sum(
        axis=1, keepdims=True
    ) > 0


def _stretches(flags: Bool[np.ndarray, " time"], shortest_s: float) -> Iterator[slice]:
    if not flags.any():
        return
    for (frames,) in find_objects(label(flags | binary_closing(flags, np.ones(4)))[0]):
        if frames.stop - frames.start >= shortest_s * FPS:
            yield frames


def _at_hand(
    items: Sequence[SceneObject], hands: Float[np.ndarray, "hands 3"], share: float
) -> SceneObject | None:
    """The object that the hands are at, for at least that share of the time."""
    gaps = {
        item: np.quantile(shape_of(item).surface.query(hands)[0], share)
        for item in items
        if ((hands > item.bounds[0] - _AT_OBJECT_M) & (hands < item.bounds[1] + _AT_OBJECT_M))
        .all(axis=1)
        .any()
    }
    return min(
        (item for item in gaps if gaps[item] < _AT_OBJECT_M), key=gaps.__getitem__, default=None
    )


def measure_reaches(
    items: Sequence[SceneObject], track: Track, postures: Sequence[Span]
) -> Iterator[Span]:
    """An arm held out ahead, with its hand at an object."""
    shoulders, elbows, wrists = (track.joints[:, joints] for joints in (SHOULDERS, _ELBOWS, WRISTS))
    lengths = np.linalg.norm(elbows - shoulders, axis=-1) + np.linalg.norm(wrists - elbows, axis=-1)
    arms = (wrists - shoulders)[..., :2]
    held_out = (np.linalg.norm(arms, axis=-1) > _HELD_OUT * lengths) & (
        (arms * track.forward[:, None]).sum(-1) > 0.15
    )
    held_out &= _during(track, postures, ("stand", "bend"))
    for frames in _stretches(held_out.any(axis=1), 0.3):
        if item := _at_hand(items, wrists[frames][held_out[frames]], 0.0):
            yield Span(
                "reach",
                float(track.times[frames][0]),
                float(track.times[frames][-1]),
                item.id,
                MEASURED,
            )


def measure_waves(
    items: Sequence[SceneObject], track: Track, postures: Sequence[Span]
) -> Iterator[Span]:
    """One hand up, away from the face and from every surface."""
    shoulders, elbows, wrists = (track.joints[:, joints] for joints in (SHOULDERS, _ELBOWS, WRISTS))
    forearms = wrists - elbows
    raised = (wrists[..., 2] > shoulders[..., 2] - 0.05) & (
        forearms[..., 2] > 0.5 * np.linalg.norm(forearms, axis=-1)
    )
    raised &= np.linalg.norm(wrists - track.joints[:, [Joint.HEAD]], axis=-1) > _OFF_THE_FACE_M
    raised &= ~raised[:, ::-1] & _during(track, postures, ("stand", "walk", "sit"))
    # Many wave from the wrist alone, which 22 joints do not show: the elbow is bent and the forearm upright.
    upright = forearms[..., 2] > 0.75 * np.linalg.norm(forearms, axis=-1)
    hailing = upright & (elbows[..., 2] < shoulders[..., 2] + 0.05)
    for hand in (0, 1):
        for frames in _stretches(raised[:, hand], 0.6):
            seen = raised[frames, hand]
            path = (wrists - shoulders)[frames, hand][seen]
            steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
            swinging = steps.mean() * FPS > _WAVING_M_PER_S and steps.sum() > 3 * np.linalg.norm(
                np.ptp(path, axis=0)
            )
            if (swinging or hailing[frames, hand][seen].mean() > 0.6) and _at_hand(
                items, wrists[frames, hand][seen], 0.3
            ) is None:
                yield Span(
                    "wave",
                    float(track.times[frames][0]),
                    float(track.times[frames][-1]),
                    confidence=MEASURED,
                )


def measure_hand_to_mouth(track: Track, postures: Sequence[Span]) -> Iterator[Span]:
    """A hand held before the mouth, and not beside the ear as with a phone."""
    offsets = track.joints[:, WRISTS] - track.joints[:, [Joint.HEAD]]
    ahead, left, _ = np.moveaxis(
        to_person_frame(offsets, np.zeros(2), track.forward[:, None]), -1, 0
    )
    at_mouth = (
        (np.linalg.norm(offsets, axis=-1) < _AT_THE_FACE_M)
        & (ahead > 0.6 * np.abs(left))
        & (ahead > 0.04)
    )
    at_mouth &= ~at_mouth[:, ::-1] & _during(track, postures, ("stand", "sit"))
    for frames in _stretches(at_mouth.any(axis=1), 1.0):
        yield Span(
            HAND_TO_MOUTH,
            float(track.times[frames][0]),
            float(track.times[frames][-1]),
            confidence=MEASURED,
        )


def strokes(track: Track, span: Span) -> int:
    """How often the busier hand sweeps to or fro. A reach goes out and comes back; wiping keeps going."""
    frames = slice(track.frame_at(span.start_s), track.frame_at(span.end_s) + 1)
    most = 0
    for path in np.moveaxis(track.joints[frames][:, WRISTS], 1, 0):
        path = path[np.isfinite(path).all(axis=1)]
        count, turn, extreme = 0, path[:1], path[:1]
        for place in path:
            if np.linalg.norm(place - turn) > np.linalg.norm(extreme - turn):
                extreme = place
            elif np.linalg.norm(place - extreme) > _STROKE_M:
                count, turn, extreme = count + 1, extreme, place
        most = max(most, count + 1)
    return most
