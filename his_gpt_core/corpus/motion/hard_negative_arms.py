"""The hard negatives that are arm movements over a held posture.

A pair of numbers is the range of a uniform draw. A hand's offset is (ahead, outward, up).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from his_gpt_core.corpus.motion.bank import MotionBank, labelled
from his_gpt_core.corpus.motion.editing import frame_times, with_span
from his_gpt_core.corpus.motion.gestures import random_hand
from his_gpt_core.corpus.motion.kinematics import BOTH_SIDES, ease, leaning, outward, with_wrist_at
from his_gpt_core.corpus.motion.postures import held
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.skeleton import SHOULDERS, Joint

_MOSTLY_STANDING = ("sit", "stand", "stand")

_SMALL_WAVE_S = (2.5, 5)
_SMALL_WAVE_RATE_HZ = (1.2, 3)
_SMALL_WAVE_SWING_M = ((-0.03, 0.035, -0.04), (0.03, 0.09, 0))
_SMALL_WAVE_FROM_SHOULDER_M = ((0.05, 0.11, 0.05), (0.25, 0.25, 0.3))
_SMALL_WAVE_RAMP_S = 0.5
_SMALL_WAVE_LABEL_MARGIN_S = 0.35

_IDLE_S = (3, 6)
_IDLE_FROM_SHOULDER_M = ((0.1, -0.2, -0.4), (0.32, 0.05, -0.19))
_IDLE_WANDER_RAD_PER_S = (0.5, 4)
_IDLE_WANDER_M = (0, 0.02)
_IDLE_START_S = (-1, 2)  # Below 0, the hand has set off before the clip starts.
_IDLE_RAMP_S = 0.7


@dataclass(frozen=True)
class _ArmSwing:
    """The ranges of a straight arm's swing. Its angle is 0 where it hangs, and pi overhead."""

    rate_hz: tuple[float, float]
    amplitude_rad: tuple[float, float]
    ahead_share: tuple[float, float]  # 0 swings it out to the side, and 1 straight ahead.


_SWING_S = (3, 6)
_SWING_RADIUS_M = (0.4, 0.6)
_OVERHEAD_WAVE_SHARE = 0.5  # The rest are exercise.
_OVERHEAD_WAVE = _ArmSwing(rate_hz=(0.8, 1.6), amplitude_rad=(0.2, 0.5), ahead_share=(0, 0.35))
_OVERHEAD_WAVE_CENTRE_RAD = (2.1, 2.7)
_ONE_ARMED_WAVE_SHARE = 0.75
_EXERCISE = _ArmSwing(rate_hz=(0.3, 1.0), amplitude_rad=(0.8, 1.3), ahead_share=(0, 0.8))
_EXERCISE_CENTRE_RAD = 1.5

_SIP_CLIP_S = (3, 6.5)
_RIGHT_HANDED_SIP_SHARE = 0.6
_SIP_RAMP_S = (0.45, 0.9)
_CUP_AT_CHEST_SHARE = 0.5
_CHEST_FROM_NECK_M = ((0.15, 0.05, -0.45), (0.32, 0.2, -0.25))
_SIP_START_SHARE = (0, 0.25)  # of the clip
_AT_MOUTH_S = (0.4, 3.5)
_CUP_TIPPING_M = (0, 0.1)  # The wrist rises by this much in mid-sip.
_MOUTH_FROM_NECK_M = ((0.11, 0.0, -0.11), (0.26, 0.17, 0.1))
_SIP_LEAN_BACK_RAD = (0, 0.12)

_RUMMAGE_S = (3.5, 7)
_RUMMAGE_KNOTS = 14  # Enough to outlast the longest clip.
_RUMMAGE_KNOT_GAP_S = (0.6, 1.5)
_RUMMAGE_HEAD_START_S = 1
_RUMMAGE_FIRST_KNOT_S = -2
_RUMMAGE_FROM_NECK_M = ((0.3, -0.15, -0.1), (0.6, 0.15, 0.5))  # ahead, left, up
_RUMMAGE_SPREAD_M = 0.06
_WITHDRAWN_FROM_NECK_M = np.array([0.2, 0, -0.2])
_RUMMAGE_LEAN_RAD = (0, 0.25)
_TWO_HANDED_RUMMAGE_SHARE = 0.25
_RUMMAGE_EACH_HAND_M = (0, 0.15, 0)  # from the path that the hands share
_RUMMAGE_RAMP_S = 0.7
_RUMMAGE_LABEL_START_S = 0.2


def _either_side(rng: np.random.Generator) -> int:
    return int(rng.integers(len(BOTH_SIDES)))


def small_wave(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Mostly from the wrist, with the hand beside the head but clear of it."""
    clip = held(rng.choice(_MOSTLY_STANDING), rng.uniform(*_SMALL_WAVE_S), bank, rng)
    times = frame_times(clip)
    side = _either_side(rng)
    stroke = np.sin(2 * np.pi * rng.uniform(*_SMALL_WAVE_RATE_HZ) * times)
    swing = np.outer(stroke, rng.uniform(*_SMALL_WAVE_SWING_M))
    offsets = (rng.uniform(*_SMALL_WAVE_FROM_SHOULDER_M) + swing) * outward(side)
    weight = ease(np.minimum(times, times[::-1]) / _SMALL_WAVE_RAMP_S)
    joints = with_wrist_at(clip.joints, side, clip.joints[:, SHOULDERS[side]] + offsets, weight)
    end_s = clip.seconds - _SMALL_WAVE_LABEL_MARGIN_S
    return with_span(replace(clip, joints=joints), "wave", _SMALL_WAVE_LABEL_MARGIN_S, end_s)


def idle_hand(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A hand that goes to the chest, the lap or a table and stays there is not an activity."""
    clip = held(rng.choice(["sit", "stand"]), rng.uniform(*_IDLE_S), bank, rng)
    times = frame_times(clip)
    joints = clip.joints
    sides = rng.permutation(len(BOTH_SIDES))
    hand_count = rng.integers(1, len(sides) + 1)
    for side in sides[:hand_count]:
        offset = rng.uniform(*_IDLE_FROM_SHOULDER_M) * outward(side)
        phases = np.outer(times, rng.uniform(*_IDLE_WANDER_RAD_PER_S, 3))
        wander = np.sin(phases) * rng.uniform(*_IDLE_WANDER_M)
        weight = ease((times - rng.uniform(*_IDLE_START_S)) / _IDLE_RAMP_S)
        joints = with_wrist_at(joints, side, joints[:, SHOULDERS[side]] + offset + wander, weight)
    return replace(clip, joints=joints)


def swinging_arms(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Both arms from low to high and back is exercise; a straight arm swung overhead is a wave."""
    clip = held("stand", rng.uniform(*_SWING_S), bank, rng)
    waves = rng.random() < _OVERHEAD_WAVE_SHARE
    swing = _OVERHEAD_WAVE if waves else _EXERCISE
    stroke = np.sin(2 * np.pi * rng.uniform(*swing.rate_hz) * np.arange(len(clip)) / FPS)
    centre_rad = rng.uniform(*_OVERHEAD_WAVE_CENTRE_RAD) if waves else _EXERCISE_CENTRE_RAD
    angles = centre_rad + rng.uniform(*swing.amplitude_rad) * stroke

    ahead_share = rng.uniform(*swing.ahead_share)
    ahead = ahead_share * np.sin(angles)
    aside = np.sin(angles) * np.sqrt(1 - ahead_share**2)
    offsets = rng.uniform(*_SWING_RADIUS_M) * np.column_stack([ahead, aside, -np.cos(angles)])

    is_one_armed = waves and rng.random() < _ONE_ARMED_WAVE_SHARE
    sides = (_either_side(rng),) if is_one_armed else BOTH_SIDES
    joints = clip.joints
    for side in sides:
        target = joints[:, SHOULDERS[side]] + offsets * outward(side)
        joints = with_wrist_at(joints, side, target, np.ones(len(clip)))
    clip = replace(clip, joints=joints)
    return labelled(clip, "stand", "wave") if waves else labelled(clip, "exercise")


def sipping(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A cup goes to the mouth, stays a moment, and is lowered to the chest or all the way."""
    clip = held(rng.choice(_MOSTLY_STANDING), rng.uniform(*_SIP_CLIP_S), bank, rng)
    times = frame_times(clip)
    joints = clip.joints
    neck = joints[:, Joint.NECK]
    side = random_hand(_RIGHT_HANDED_SIP_SHARE, rng)
    ramp_s = rng.uniform(*_SIP_RAMP_S)
    if rng.random() < _CUP_AT_CHEST_SHARE:
        chest = rng.uniform(*_CHEST_FROM_NECK_M) * outward(side)
        joints = with_wrist_at(joints, side, neck + chest, np.ones(len(clip)))

    start_s = rng.uniform(*_SIP_START_SHARE) * clip.seconds
    end_s = min(start_s + 2 * ramp_s + rng.uniform(*_AT_MOUTH_S), clip.seconds)
    weight = ease(np.minimum(times - start_s, end_s - times) / ramp_s)
    arc = np.sin(np.pi * (times - start_s) / (end_s - start_s))
    tipping = np.outer(arc, [0, 0, rng.uniform(*_CUP_TIPPING_M)])
    mouth = rng.uniform(*_MOUTH_FROM_NECK_M) * outward(side) + tipping
    joints = with_wrist_at(joints, side, neck + mouth, weight)
    joints = leaning(joints, -weight * rng.uniform(*_SIP_LEAN_BACK_RAD))
    clip = replace(clip, joints=joints)
    return with_span(clip, "drink", start_s + ramp_s / 2, end_s - ramp_s / 2)


def rummaging(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Reaching again and again: the arm goes out and in, where wiping goes from side to side."""
    clip = held("stand", rng.uniform(*_RUMMAGE_S), bank, rng)
    times = frame_times(clip)
    knots_s = np.cumsum(rng.uniform(*_RUMMAGE_KNOT_GAP_S, _RUMMAGE_KNOTS)) - _RUMMAGE_HEAD_START_S
    knots_s[0] = _RUMMAGE_FIRST_KNOT_S
    centre = rng.uniform(*_RUMMAGE_FROM_NECK_M)
    places = centre + rng.normal(0, _RUMMAGE_SPREAD_M, (_RUMMAGE_KNOTS, 3))
    # At every other knot the hand is drawn part of the way back.
    places[::2] += rng.uniform(0, 1) * (_WITHDRAWN_FROM_NECK_M - places[::2])
    path = clip.joints[:, Joint.NECK] + PchipInterpolator(knots_s, places)(times)

    joints = leaning(clip.joints, np.full(len(clip), rng.uniform(*_RUMMAGE_LEAN_RAD)))
    is_two_handed = rng.random() < _TWO_HANDED_RUMMAGE_SHARE
    sides = BOTH_SIDES if is_two_handed else (_either_side(rng),)
    for side in sides:
        target = path + _RUMMAGE_EACH_HAND_M * outward(side)
        joints = with_wrist_at(joints, side, target, ease(times / _RUMMAGE_RAMP_S))
    return with_span(replace(clip, joints=joints), "reach", _RUMMAGE_LABEL_START_S, clip.seconds)
