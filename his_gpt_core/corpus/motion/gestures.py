"""What the hands do, laid over any posture: a library drinks standing, but people sit to it too.

A pair of numbers is the range of a uniform draw. A hand's offset is (ahead, outward, up).
"""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion.augmentation import mirrored
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.editing import frame_times, with_span
from his_gpt_core.corpus.motion.kinematics import (
    ARMS,
    BOTH_SIDES,
    LEFT,
    RIGHT,
    UP,
    Joints,
    Point,
    chest_axes,
    ease,
    leaning,
    length,
    looped,
    outward,
    with_arms_of,
    with_wrist_at,
)
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.skeleton import SHOULDERS, WRISTS, Joint

_RAMP_S = 0.5  # for a hand to get into a gesture, and again out of it
_LABEL_MARGIN_S = 0.3  # The label starts this much after the movement, and ends as much before.
_PROCEDURAL_SHARE = 0.6  # of waves and phone calls, where the library has some too

_STROKE_PACE = (0.8, 1.2)
_STROKE_PACE_KNOTS = 6
_STROKE_PHASE_RAD = (0, 6.3)

_MIRRORED_DONOR_SHARE = 0.4
_ONE_HAND_HIGHER_M = 0.15  # A donor with one wrist this much higher may lend only that arm.
_ONE_ARM_SHARE = 0.7
_LONGEST_MARGIN_SHARE = 0.25  # of a borrowed gesture's clip

_WAVE_RATE_HZ = (1.0, 2.4)
_WAVE_SWING_ARMS = (0.1, 0.35)  # in arm lengths
_WAVE_CENTRE_ARMS = ((0.05, 0.2, 0.1), (0.45, 0.55, 0.75))  # from the shoulder
_WAVE_AHEAD_SPREAD = 0.3  # for each unit that the hand swings outward
_WAVE_DIP = 0.3  # likewise
_TWO_HANDED_WAVE_SHARE = 0.12
_RIGHT_HANDED_WAVE_SHARE = 0.7

_PHONE_FROM_HEAD_M = ((0.02, 0.1, -0.06), (0.12, 0.16, 0.04))
_RIGHT_HANDED_PHONE_SHARE = 0.65
_PHONE_RAMP_S = 0.8
_PHONE_LABEL_MARGIN_S = 0.6

_IDLE_HANDS_FROM_PELVIS_M = (
    (0, 0.22, 0.08),  # on the hips
    (-0.15, 0.05, 0),  # behind the back
    (0.17, -0.1, 0.25),  # crossed
    (0.17, 0.05, 0),  # loosely in front
    (-0.1, 0.1, 0.62),  # behind the head
    (0.1, 0.2, -0.05),  # by the thighs
)
_IDLE_HAND_SPREAD_M = 0.02
_IDLE_HAND_RAMP_S = 0.7

_LEANS_RAD = np.linspace(0, 0.9, 10)  # tried in turn, to bring a target within reach
_LEAN_COST_M_PER_RAD = 0.05
_EASY_REACH_ARMS = 0.92
_LEFT_HAND_FROM_M = 0.05  # The left hand takes targets from about this far left of the neck.
_LEFT_HAND_SPREAD_M = 0.08

_REACH_RAMP_S = (0.6, 1.0)
_REACH_DRIFT_M = 0.02
_REACH_MARGIN_SHARE = 0.25  # of the ramp

_WIPE_RATE_HZ = (0.7, 2.0)
_WIPE_RADII_M = ((0.08, 0.2), (0, 0.12))  # one range for each axis of an ellipse
_WIPE_WANDER_HZ = 0.15
_WIPE_WANDER_M = (0, 0.15)

_LOAD_FROM_PELVIS_M = ((0.22, 0.12, 0.0), (0.38, 0.24, 0.25))


def random_hand(right_share: float, rng: np.random.Generator) -> int:
    """`RIGHT` with this chance, and otherwise `LEFT`."""
    return RIGHT if rng.random() < right_share else LEFT


def _envelope(clip: Clip, ramp_s: float = _RAMP_S) -> Float[np.ndarray, " time"]:
    """A weight that rises from 0 to 1 at the clip's start, and falls back at its end."""
    times = frame_times(clip)
    return ease(np.minimum(times, times[-1] - times) / ramp_s)


def _doing(base: Clip, joints: Joints, activity: str, margin_s: float = _LABEL_MARGIN_S) -> Clip:
    return with_span(replace(base, joints=joints), activity, margin_s, base.seconds - margin_s)


def _arm_m(joints: Joints, side: int) -> float:
    return float(length(np.diff(joints[0, list(ARMS[side])], axis=0)).sum())


def _with_hand_at(
    base: Clip, side: int, anchor: int, offsets: np.ndarray, ramp_s: float = _RAMP_S
) -> Clip:
    """A wrist led to `offsets` from the joint `anchor`, along the chest's axes, and back."""
    offsets = np.broadcast_to(offsets * outward(side), (len(base), 3))
    target = base.joints[:, anchor] + np.einsum("ti,tij->tj", offsets, chest_axes(base.joints))
    return replace(base, joints=with_wrist_at(base.joints, side, target, _envelope(base, ramp_s)))


def _strokes(count: int, rate_hz: float, rng: np.random.Generator) -> Float[np.ndarray, " time"]:
    """The phase in radians of a repeated stroke whose pace wanders."""
    knots = np.linspace(0, count, _STROKE_PACE_KNOTS)
    pace = np.interp(np.arange(count), knots, rng.uniform(*_STROKE_PACE, len(knots)))
    return rng.uniform(*_STROKE_PHASE_RAD) + 2 * np.pi * rate_hz * np.cumsum(pace) / FPS


def _lent_arms(donor: Joints, rng: np.random.Generator) -> tuple[int, ...]:
    heights_m = donor[:, WRISTS, 2].mean(axis=0)
    if abs(heights_m[LEFT] - heights_m[RIGHT]) <= _ONE_HAND_HIGHER_M:
        return BOTH_SIDES
    return (int(heights_m.argmax()),) if rng.random() < _ONE_ARM_SHARE else BOTH_SIDES


def borrowed(base: Clip, activity: str, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """`base` with the arms of a recorded `activity`, and cut short if the recording is shorter."""
    donor = pick(bank.takes[activity], rng).excerpt(rng, base.seconds, _RAMP_S)
    if rng.random() < _MIRRORED_DONOR_SHARE:
        donor = mirrored(donor)
    if donor.seconds < base.seconds:
        base = base.cut(0, donor.seconds)
    arms = looped(donor.joints, len(base))
    joints = with_arms_of(base.joints, arms, _envelope(base), _lent_arms(arms, rng))
    margin_s = max(donor.spans_of(activity)[0].start_s, _LABEL_MARGIN_S)
    return _doing(base, joints, activity, min(margin_s, _LONGEST_MARGIN_SHARE * base.seconds))


def waving(base: Clip, rng: np.random.Generator) -> Clip:
    """One raised hand, or now and then both, swung from side to side."""
    phase = _strokes(len(base), rng.uniform(*_WAVE_RATE_HZ), rng)
    swing = np.sin(phase)[:, None] * rng.uniform(*_WAVE_SWING_ARMS)
    centre = rng.uniform(*_WAVE_CENTRE_ARMS)
    direction = [rng.normal(0, _WAVE_AHEAD_SPREAD), 1, -_WAVE_DIP]
    offsets = centre + swing * direction
    is_two_handed = rng.random() < _TWO_HANDED_WAVE_SHARE
    sides = BOTH_SIDES if is_two_handed else (random_hand(_RIGHT_HANDED_WAVE_SHARE, rng),)
    for side in sides:
        base = _with_hand_at(base, side, SHOULDERS[side], offsets * _arm_m(base.joints, side))
    return _doing(base, base.joints, "wave")


def phoning(base: Clip, rng: np.random.Generator) -> Clip:
    """A hand held to the ear."""
    offset = rng.uniform(*_PHONE_FROM_HEAD_M)
    side = random_hand(_RIGHT_HANDED_PHONE_SHARE, rng)
    base = _with_hand_at(base, side, Joint.HEAD, offset, _PHONE_RAMP_S)
    return _doing(base, base.joints, "phone", _PHONE_LABEL_MARGIN_S)


def fidgeting(base: Clip, rng: np.random.Generator) -> Clip:
    """Hands that rest somewhere and mean nothing, so no label is added."""
    place = np.array(_IDLE_HANDS_FROM_PELVIS_M[rng.integers(len(_IDLE_HANDS_FROM_PELVIS_M))])
    for side in BOTH_SIDES:
        offset = place + rng.normal(0, _IDLE_HAND_SPREAD_M, 3)
        base = _with_hand_at(base, side, Joint.PELVIS, offset, _IDLE_HAND_RAMP_S)
    return base


def _touching(
    base: Clip, path: Float[np.ndarray, "time 3"], side: int, weight: np.ndarray
) -> Joints:
    """A wrist on `path`, with as much of a lean as that needs."""
    middle_pose = base.joints[[len(base) // 2]]
    tried = leaning(np.repeat(middle_pose, len(_LEANS_RAD), axis=0), _LEANS_RAD)
    distances_m = length(tried[:, SHOULDERS[side]] - path.mean(axis=0))[:, 0]
    short_m = (distances_m - _EASY_REACH_ARMS * _arm_m(base.joints, side)).clip(min=0)
    lean_rad = _LEANS_RAD[(short_m + _LEAN_COST_M_PER_RAD * _LEANS_RAD).argmin()]
    return with_wrist_at(leaning(base.joints, lean_rad * weight), side, path, weight)


def _nearer_side(base: Clip, target: Point, rng: np.random.Generator) -> int:
    _, left, _ = chest_axes(base.joints[:1])[0]
    leftward_m = (target - base.joints[0, Joint.NECK]) @ left
    return RIGHT if leftward_m < rng.normal(_LEFT_HAND_FROM_M, _LEFT_HAND_SPREAD_M) else LEFT


def reaching(base: Clip, target: Point, rng: np.random.Generator) -> Clip:
    """The nearer wrist goes to `target`, in the clip's frame, and comes back."""
    ramp_s = min(rng.uniform(*_REACH_RAMP_S), base.seconds / 2)
    drift = np.linspace(-1, 1, len(base))[:, None] * rng.normal(0, _REACH_DRIFT_M, 3)
    side = _nearer_side(base, target, rng)
    joints = _touching(base, target + drift, side, _envelope(base, ramp_s))
    return _doing(base, joints, "reach", _REACH_MARGIN_SHARE * ramp_s)


def wiping(base: Clip, centre: Point, is_level: bool, rng: np.random.Generator) -> Clip:
    """Strokes or circles about `centre`: on a table top if `is_level`, else on an upright face."""
    ahead = np.append(chest_axes(base.joints[:1])[0, 0, :2], 0)
    across = np.cross(UP, ahead)
    along = ahead if is_level else UP
    phase = _strokes(len(base), rng.uniform(*_WIPE_RATE_HZ), rng)[:, None]
    across_m, along_m = rng.permutation([rng.uniform(*radius_m) for radius_m in _WIPE_RADII_M])
    wander_phase = _strokes(len(base), _WIPE_WANDER_HZ, rng)[:, None]
    wander_m = np.sin(wander_phase) * rng.uniform(*_WIPE_WANDER_M)
    path = centre + (across_m * np.cos(phase) + wander_m) * across + along_m * np.sin(phase) * along
    joints = _touching(base, path, _nearer_side(base, centre, rng), _envelope(base))
    return _doing(base, joints, "wipe", _RAMP_S)


def holding(clip: Clip, weight: Float[np.ndarray, " time"], place: Point) -> Clip:
    """Both hands on a load, each at the offset `place` from the pelvis. No label is added."""
    joints = clip.joints
    for side in BOTH_SIDES:
        target = joints[:, Joint.PELVIS] + (place * outward(side)) @ chest_axes(joints)
        joints = with_wrist_at(joints, side, target, weight)
    return replace(clip, joints=joints)


def carrying(base: Clip, place: Point) -> Clip:
    """A plain posture with a load held throughout, and labelled `carry` too."""
    posture = base.spans[0].activity
    return labelled(holding(base, np.ones(len(base)), place), posture, "carry")


def carrying_place(rng: np.random.Generator) -> Point:
    """A random `place` for `holding`."""
    return rng.uniform(*_LOAD_FROM_PELVIS_M)


def gesturing(base: Clip, activity: str, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Any activity that needs no object, recorded or procedural; just `base` if it is neither."""
    procedural = {"wave": waving, "phone": phoning}.get(activity)
    if not bank.takes[activity]:
        return procedural(base, rng) if procedural else base
    if procedural and rng.random() < _PROCEDURAL_SHARE:
        return procedural(base, rng)
    return borrowed(base, activity, bank, rng)
