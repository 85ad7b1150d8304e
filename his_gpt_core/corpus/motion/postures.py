"""Postures held at the origin, facing +x: the library's own, and others made from them.

A pair of numbers is the range of a uniform draw. A lean is forward where it is positive.
"""

from dataclasses import replace

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.editing import at_origin, lasting
from his_gpt_core.corpus.motion.kinematics import (
    HORIZONTAL,
    LEGS,
    leaning,
    length,
    with_limb_at,
    with_pelvis_raised,
)
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.world.skeleton import Joint

LOWEST_LYING_JOINT_M = 0.04  # above whatever the person lies on

_KNEE_HINT_M = np.array([0.06, 0, 0.03])

_FEET_DRAWN_UP_M = (0, 0.45)
_FEET_DRAWN_UP_SHARE = 0.6
_EACH_FOOT_DRAWN_UP = (0.5, 1)  # as a share of the distance
_LYING_ROLLS_RAD = (0, 0, -1.5, 1.5)  # on the back half the time, else on a side
_LYING_ROLL_SPREAD_RAD = 0.15
_LYING_LEAN_RAD = (0, 0.3)
_PELVIS_ON_BACK_M = 0.11
_PELVIS_HIGHER_ON_SIDE_M = 0.06

_FLOOR_SITTING_SHARE = 0.2
_PELVIS_ON_FLOOR_M = 0.12
_FEET_OUT_ON_FLOOR_M = 0.4
_PELVIS_ON_SEAT_M = (0.4, 0.7)
_FEET_OUT_ON_SEAT_M = (-0.1, 0.4)
_EACH_FOOT_OUT = (0.6, 1)  # as a share of the distance
_LOUNGING_LEAN_RAD = (-0.45, 0.15)

_KNEELING_KNEE_M = 0.06
_KNEELING_STANCES = 4  # The left foot is ahead in one, the right in one, and neither in the rest.
_ANKLE_ABOVE_KNEE_M = 0.03
_KNEELING_KNEE_HINT_M = np.array([0.2, 0, 0])
_LOWEST_KNEELING_JOINT_M = 0.02
_KNEELING_LEAN_RAD = (0, 0.4)


def held(posture: str, seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A plain take, looped to last `seconds`. A walk is not looped, so it may be shorter."""
    excerpt = pick(bank.plain[posture], rng).excerpt(rng, seconds)
    clip = at_origin(labelled(excerpt, posture))
    return clip if posture == "walk" else lasting(clip, seconds)


def _with_feet_moved(clip: Clip, shifts: Float[np.ndarray, "2 3"]) -> Clip:
    joints = clip.joints
    for leg, shift in zip(LEGS, shifts, strict=True):
        _, _, ankle, _ = leg
        joints = with_limb_at(joints, leg, joints[:, ankle] + shift, _KNEE_HINT_M)
    return replace(clip, joints=joints)


def lying(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A standing body laid on its back or side, head towards -x, its knees maybe drawn up."""
    clip = held("stand", seconds, bank, rng)
    drawn_up_m = rng.uniform(*_FEET_DRAWN_UP_M)
    if rng.random() >= _FEET_DRAWN_UP_SHARE:
        drawn_up_m = 0.0
    roll = rng.choice(_LYING_ROLLS_RAD) + rng.normal(0, _LYING_ROLL_SPREAD_RAD)
    shares = rng.uniform(*_EACH_FOOT_DRAWN_UP, len(LEGS))
    clip = _with_feet_moved(clip, np.outer(shares, [0, 0, drawn_up_m]))
    upright = leaning(clip.joints, np.full(len(clip), rng.uniform(*_LYING_LEAN_RAD)))

    R_lying_upright = Rotation.from_euler("zy", [roll, -np.pi / 2]).as_matrix()
    joints = (upright - upright[:, :1]) @ R_lying_upright.T
    heights_m = joints[..., 2] + _PELVIS_ON_BACK_M + _PELVIS_HIGHER_ON_SIDE_M * abs(np.sin(roll))
    joints[..., 2] = heights_m.clip(min=LOWEST_LYING_JOINT_M)
    return labelled(replace(clip, joints=joints), "lie")


def lounging(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Sitting higher or lower, leaning back, with the legs out; now and then on the floor."""
    clip = held("sit", seconds, bank, rng)
    on_floor = rng.random() < _FLOOR_SITTING_SHARE
    pelvis_m = _PELVIS_ON_FLOOR_M if on_floor else rng.uniform(*_PELVIS_ON_SEAT_M)
    rise_m = pelvis_m - clip.joints[0, Joint.PELVIS, 2]
    shares = rng.uniform(*_EACH_FOOT_OUT, len(LEGS))
    feet_out_m = _FEET_OUT_ON_FLOOR_M if on_floor else rng.uniform(*_FEET_OUT_ON_SEAT_M)
    clip = _with_feet_moved(clip, np.outer(shares, [feet_out_m, 0, 0]))
    joints = with_pelvis_raised(clip.joints, np.full(len(clip), rise_m))
    joints = leaning(joints, np.full(len(clip), rng.uniform(*_LOUNGING_LEAN_RAD)))
    return replace(clip, joints=joints)


def kneeling(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A standing body lowered onto one knee or both."""
    clip = held("stand", seconds, bank, rng)
    joints = clip.joints - clip.joints[:, :1] * HORIZONTAL
    shin_m = length(joints[0, Joint.LEFT_KNEE] - joints[0, Joint.LEFT_ANKLE])[0]
    joints[..., 2] -= joints[0, Joint.LEFT_KNEE, 2] - _KNEELING_KNEE_M
    side_ahead = rng.integers(_KNEELING_STANCES)
    for side, leg in enumerate(LEGS):
        _, knee, _, _ = leg
        ahead_m = shin_m if side == side_ahead else -shin_m
        ankle = joints[:, knee] + [ahead_m, 0, _ANKLE_ABOVE_KNEE_M]
        joints = with_limb_at(joints, leg, ankle, _KNEELING_KNEE_HINT_M)
    joints[..., 2] = joints[..., 2].clip(min=_LOWEST_KNEELING_JOINT_M)
    joints = leaning(joints, np.full(len(clip), rng.uniform(*_KNEELING_LEAN_RAD)))
    return labelled(replace(clip, joints=joints), "kneel")
