"""What the hands do, laid over any posture: a library drinks standing, but people drink sitting too."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion.augmentation import mirrored
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.kinematics import (
    ARMS,
    Joints,
    chest_axes,
    ease,
    leaning,
    length,
    looped,
    with_arms_of,
    with_wrist_at,
)
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import SHOULDERS, WRISTS, Joint

RAMP_S = 0.5
Point = Float[np.ndarray, " 3"]


def lasting(clip: Clip, seconds: float) -> Clip:
    """A posture held for `seconds`, by playing it forth and back."""
    held = replace(clip, joints=looped(clip.joints, max(round(seconds * FPS), 2)))
    return labelled(held, *dict.fromkeys(span.activity for span in clip.spans))


def _envelope(count: int, ramp_s: float = RAMP_S) -> Float[np.ndarray, " time"]:
    times = np.arange(count) / FPS
    return ease(np.minimum(times, times[-1] - times) / ramp_s)


def _doing(base: Clip, joints: Joints, activity: str, margin_s: float = 0.6 * RAMP_S) -> Clip:
    return replace(
        base, joints=joints, spans=(*base.spans, Span(activity, margin_s, base.seconds - margin_s))
    )


def _arm_m(joints: Joints, side: int) -> float:
    return float(length(np.diff(joints[0, list(ARMS[side])], axis=0)).sum())


def borrowed(base: Clip, activity: str, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """`base` with the arms of someone who really did `activity`."""
    donor = pick(bank.takes[activity], rng).excerpt(rng, base.seconds, RAMP_S)
    donor = mirrored(donor) if rng.random() < 0.4 else donor
    if donor.seconds < base.seconds:
        base = base.cut(0, donor.seconds)
    arms = looped(donor.joints, len(base))
    heights = arms[:, WRISTS, 2].mean(axis=0)
    is_one_handed = abs(heights[0] - heights[1]) > 0.15 and rng.random() < 0.7
    sides = (int(heights.argmax()),) if is_one_handed else (0, 1)
    margin_s = min(max(donor.spans_of(activity)[0].start_s, 0.3), base.seconds / 4)
    return _doing(
        base, with_arms_of(base.joints, arms, _envelope(len(base)), sides), activity, margin_s
    )


def _hand_path(
    base: Clip, side: int, anchor: int, offsets: np.ndarray, ramp_s: float = RAMP_S
) -> Joints:
    """A wrist at `offsets` from a joint, as (ahead, outward, up) of the chest."""
    offsets = np.broadcast_to(offsets * [1, -1 if side else 1, 1], (len(base), 3))
    target = base.joints[:, anchor] + np.einsum("ti,tij->tj", offsets, chest_axes(base.joints))
    return with_wrist_at(base.joints, side, target, _envelope(len(base), ramp_s))


def _strokes(count: int, rate_hz: float, rng: np.random.Generator) -> Float[np.ndarray, " time"]:
    """The phase of a repeated stroke whose pace wanders."""
    pace = np.interp(np.arange(count), np.linspace(0, count, 6), rng.uniform(0.8, 1.2, 6))
    return rng.uniform(0, 6.3) + 2 * np.pi * rate_hz * np.cumsum(pace) / FPS


def waving(base: Clip, rng: np.random.Generator) -> Clip:
    swing = np.sin(_strokes(len(base), rng.uniform(1.0, 2.4), rng))[:, None] * rng.uniform(
        0.1, 0.35
    )
    centre = rng.uniform([0.05, 0.2, 0.1], [0.45, 0.55, 0.75])
    offsets = centre + swing * [rng.normal(0, 0.3), 1, -0.3]
    for side in (0, 1) if rng.random() < 0.12 else (int(rng.random() < 0.7),):
        base = replace(
            base,
            joints=_hand_path(base, side, SHOULDERS[side], offsets * _arm_m(base.joints, side)),
        )
    return _doing(base, base.joints, "wave")


def phoning(base: Clip, rng: np.random.Generator) -> Clip:
    """A hand held to the ear."""
    offset = rng.uniform([0.02, 0.1, -0.06], [0.12, 0.16, 0.04])
    return _doing(
        base, _hand_path(base, int(rng.random() < 0.65), Joint.HEAD, offset, 0.8), "phone", 0.6
    )


def fidgeting(base: Clip, rng: np.random.Generator) -> Clip:
    """Hands that mean nothing: on the hips, behind the back or the head, crossed, or loosely in front."""
    places = [
        [0, 0.22, 0.08],
        [-0.15, 0.05, 0],
        [0.17, -0.1, 0.25],
        [0.17, 0.05, 0],
        [-0.1, 0.1, 0.62],
        [0.1, 0.2, -0.05],
    ]
    place = np.array(places[rng.integers(len(places))])
    for side in (0, 1):
        base = replace(
            base, joints=_hand_path(base, side, Joint.PELVIS, place + rng.normal(0, 0.02, 3), 0.7)
        )
    return base


def _touching(
    base: Clip, path: Float[np.ndarray, "time 3"], side: int, weight: np.ndarray
) -> Joints:
    """A wrist on `path`, with as much of a lean as that needs."""
    middle = len(base) // 2
    angles = np.linspace(0, 0.9, 10)
    tried = leaning(np.repeat(base.joints[[middle]], len(angles), axis=0), angles)
    short_m = length(tried[:, SHOULDERS[side]] - path.mean(axis=0))[:, 0] - 0.92 * _arm_m(
        base.joints, side
    )
    lean = angles[(short_m.clip(min=0) + 0.05 * angles).argmin()]
    return with_wrist_at(leaning(base.joints, lean * weight), side, path, weight)


def _nearer_side(base: Clip, target: Point, rng: np.random.Generator) -> int:
    leftward_m = (target - base.joints[0, Joint.NECK]) @ chest_axes(base.joints[:1])[0, 1]
    return int(leftward_m < rng.normal(0.05, 0.08))


def reaching(base: Clip, target: Point, rng: np.random.Generator) -> Clip:
    ramp_s = min(rng.uniform(0.6, 1.0), base.seconds / 2)
    drift = np.linspace(-1, 1, len(base))[:, None] * rng.normal(0, 0.02, 3)
    joints = _touching(
        base, target + drift, _nearer_side(base, target, rng), _envelope(len(base), ramp_s)
    )
    return _doing(base, joints, "reach", 0.25 * ramp_s)


def wiping(base: Clip, centre: Point, is_level: bool, rng: np.random.Generator) -> Clip:
    """Strokes or circles about `centre`, on a table top or else on an upright face."""
    ahead = np.append(chest_axes(base.joints[:1])[0, 0, :2], 0)
    across, along = np.cross([0, 0, 1], ahead), ahead if is_level else np.array([0, 0, 1])
    phase = _strokes(len(base), rng.uniform(0.7, 2.0), rng)[:, None]
    radii = rng.permutation([rng.uniform(0.08, 0.2), rng.uniform(0, 0.12)])
    wander = np.sin(_strokes(len(base), 0.15, rng))[:, None] * rng.uniform(0, 0.15)
    path = centre + (radii[0] * np.cos(phase) + wander) * across + radii[1] * np.sin(phase) * along
    return _doing(
        base,
        _touching(base, path, _nearer_side(base, centre, rng), _envelope(len(base))),
        "wipe",
        RAMP_S,
    )


def holding(clip: Clip, weight: Float[np.ndarray, " time"], place: Point) -> Clip:
    """Both hands on something held at `place`: (ahead, outward, up) from the pelvis."""
    joints = clip.joints
    for side in (0, 1):
        target = joints[:, Joint.PELVIS] + place * [1, -1 if side else 1, 1] @ chest_axes(joints)
        joints = with_wrist_at(joints, side, target, weight)
    return replace(clip, joints=joints)


def carrying_place(rng: np.random.Generator) -> Point:
    return rng.uniform([0.22, 0.12, 0.0], [0.38, 0.24, 0.25])


def gesturing(base: Clip, activity: str, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Any activity that needs no object: from the library, or for some of them drawn afresh."""
    drawn = {"wave": waving, "phone": phoning}
    if activity in drawn and (not bank.takes[activity] or rng.random() < 0.6):
        return drawn[activity](base, rng)
    return borrowed(base, activity, bank, rng) if bank.takes[activity] else base
