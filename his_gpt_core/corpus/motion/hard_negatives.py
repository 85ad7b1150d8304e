"""Hard negatives for the activity classifier: motion that resembles one activity and is another.

Each has its true labels, so it is a hard positive too. A pair of numbers is the range of a uniform
draw. The recipes that move only the arms are in `hard_negative_arms`.
"""

from collections.abc import Callable

import numpy as np

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion import hard_negative_arms as arms
from his_gpt_core.corpus.motion.augmentation import bone_lengths
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick, weighted_choice
from his_gpt_core.corpus.motion.editing import backwards, delayed, joined, labelled_pick_up, placed
from his_gpt_core.corpus.motion.kinematics import (
    LEGS,
    Joints,
    ease,
    leaning,
    with_bones,
    with_limb_at,
    with_pelvis_raised,
)
from his_gpt_core.corpus.motion.postures import held, lying
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import WRISTS, Joint

_BLEND_S = 0.5

_LOAD_FROM_PELVIS_M = ((0.13, 0.05, -0.08), (0.38, 0.26, 0.22))  # each wrist: ahead, outward, up
_AROUND_LIFT_S = (0.5, 2.5)
_PICKING_UP_SHARE = 0.5  # The rest put down.
_CARRY_S = (2, 5)

_BEFORE_LYING_DOWN_S = 1.2
_SINKING_S = (1.3, 2.2)
_PELVIS_ON_FLOOR_M = 0.14
_LYING_BACK_S = (1, 2)
_LYING_BACK_RAD = 1.45  # from upright
_FEET_SLIDE_M = (0.5, 0, 0)
_KNEES_UP_HINT_M = np.array([0, 0, 0.1])
_LOWEST_JOINT_M = (-9, -9, 0.03)  # Only the limit on height is ever met.
_AFTER_LYING_DOWN_S = 2
_LYING_DOWN_SHARE = 0.7  # The rest get up.

_GRAB_S = (1.2, 2.2)
_GRAB_FROM_NECK_M = ((0.25, -0.35, -0.2), (0.65, 0.35, 0.55))  # ahead, left, up
_GRAB_IN_CONTEXT_SHARE = 0.5
_AROUND_GRAB_S = 1


def _in_turn(*clips: Clip) -> Clip:
    """One after another, each starting where the last ended, all in the first one's body."""
    bones = bone_lengths(clips[0].joints)
    parts: list[Joints] = []
    spans: list[Span] = []
    for clip in clips:
        joints = with_bones(clip.joints.astype(float), bones)
        lowest_m = clip.joints[..., 2].min(axis=1)
        joints[..., 2] += (lowest_m - joints[..., 2].min(axis=1))[:, None]
        if parts:
            last_pose = parts[-1][-1]
            joints[..., :2] += last_pose[Joint.PELVIS, :2] - joints[0, Joint.PELVIS, :2]
            joints = joined(last_pose, joints, bones, _BLEND_S)
        start_s = sum(map(len, parts)) / FPS
        spans += [delayed(span, start_s) for span in clip.spans]
        parts.append(joints)
    return Clip("", np.concatenate(parts), tuple(spans))


def _lifting(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Picking up differs from putting down in when the hands hold something."""
    if not bank.takes["pick up"]:
        return arms.idle_hand(bank, rng)
    stoop = placed(pick(bank.takes["pick up"], rng).cut(), np.zeros(2), 0)
    stoop = labelled_pick_up(stoop)
    empty_posture, laden_posture = rng.choice(["stand", "walk"], 2)
    empty = held(empty_posture, rng.uniform(*_AROUND_LIFT_S), bank, rng)
    laden = held(laden_posture, rng.uniform(*_AROUND_LIFT_S), bank, rng)

    # The hands close on the load from their lowest frame on.
    lowest = int(stoop.joints[:, WRISTS, 2].min(axis=1).argmin())
    weight = ease((np.arange(len(stoop)) - lowest) / max(len(stoop) - lowest, 1))
    place = rng.uniform(*_LOAD_FROM_PELVIS_M)
    stoop = gestures.holding(stoop, weight, place)
    laden = gestures.carrying(laden, place)
    if rng.random() < _PICKING_UP_SHARE:
        return _in_turn(empty, stoop, laden)
    return _in_turn(laden, backwards(stoop), empty)


def _carrying(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """However low the load, the arms do not swing."""
    walk = held("walk", rng.uniform(*_CARRY_S), bank, rng)
    return gestures.carrying(walk, rng.uniform(*_LOAD_FROM_PELVIS_M))


def _sinking_to_the_floor(bank: MotionBank, rng: np.random.Generator) -> Joints:
    """A recorded `sit down` that finds no seat."""
    sitting_down = placed(pick(bank.takes["sit down"], rng).cut(), np.zeros(2), 0, frame=-1)
    count = round(rng.uniform(*_SINKING_S) * FPS)
    joints = sitting_down.joints[np.linspace(0, len(sitting_down) - 1, count).astype(int)]
    progress = ease(np.linspace(0, 1, count))
    return with_pelvis_raised(joints, progress * (_PELVIS_ON_FLOOR_M - joints[-1, Joint.PELVIS, 2]))


def _lying_back(seated: np.ndarray, rng: np.random.Generator) -> Joints:
    """From the pose `seated` on the floor, the trunk tips back while the feet slide out."""
    count = round(rng.uniform(*_LYING_BACK_S) * FPS)
    progress = ease(np.linspace(0, 1, count))
    ahead_m, _, up_m = seated[Joint.NECK] - seated[Joint.PELVIS]
    slouch_rad = np.arctan2(ahead_m, up_m)
    joints = np.repeat(seated[None], count, axis=0)
    joints = leaning(joints, -progress * (_LYING_BACK_RAD + slouch_rad))
    for leg in LEGS:
        _, _, ankle, _ = leg
        target = joints[:, ankle] + np.outer(progress, _FEET_SLIDE_M)
        joints = with_limb_at(joints, leg, target, _KNEES_UP_HINT_M)
    return joints


def _down_to_the_floor(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Lying down that begins like sitting down."""
    if not bank.takes["sit down"]:
        return arms.idle_hand(bank, rng)
    sinking = _sinking_to_the_floor(bank, rng)
    joints = np.concatenate([sinking, _lying_back(sinking[-1], rng)]).clip(_LOWEST_JOINT_M)
    before = held("stand", _BEFORE_LYING_DOWN_S, bank, rng)
    after = lying(_AFTER_LYING_DOWN_S, bank, rng)
    clip = _in_turn(before, labelled(Clip("", joints), "lie down"), after)
    return clip if rng.random() < _LYING_DOWN_SHARE else backwards(clip)


def _quick_grab(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """One short reach, with little before or after it."""
    base = held("stand", rng.uniform(*_GRAB_S), bank, rng)
    target = base.joints[0, Joint.NECK] + rng.uniform(*_GRAB_FROM_NECK_M)
    reach = gestures.reaching(base, target, rng)
    if rng.random() >= _GRAB_IN_CONTEXT_SHARE:
        return reach
    before = held(rng.choice(["stand", "walk"]), _AROUND_GRAB_S, bank, rng)
    after = held("stand", _AROUND_GRAB_S, bank, rng)
    return _in_turn(before, reach, after)


_RECIPE_WEIGHTS: dict[Callable[[MotionBank, np.random.Generator], Clip], float] = {
    _lifting: 5,
    _carrying: 2,
    arms.small_wave: 1.7,
    _down_to_the_floor: 2,
    arms.idle_hand: 2.5,
    arms.swinging_arms: 2.5,
    _quick_grab: 3,
    arms.sipping: 4,
    arms.rummaging: 2.5,
}


def hard_negative(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A random hard negative. The bank must pass `compositions.can_compose`."""
    recipe = weighted_choice(_RECIPE_WEIGHTS, rng)
    return recipe(bank, rng)
