"""Motion that a library lacks, made from what it has."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.augmentation import at_pace
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.kinematics import (
    LEGS,
    leaning,
    length,
    with_limb_at,
    with_pelvis_raised,
)
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.world.skeleton import Joint

_OPPOSITES = {"pick up": "put down", "sit down": "stand up", "lie down": "get up"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def backwards(clip: Clip) -> Clip:
    """Picking up, played backwards, is putting down."""
    spans = tuple(
        replace(
            span,
            activity=_OPPOSITES.get(span.activity, span.activity),
            start_s=clip.seconds - span.end_s,
            end_s=clip.seconds - span.start_s,
        )
        for span in clip.spans
    )
    return replace(clip, joints=clip.joints[::-1], spans=spans)


def at_origin(clip: Clip, frame: int = 0) -> Clip:
    """Moved so that in `frame` the pelvis is above the origin and the body faces +x."""
    joints = clip.joints - clip.joints[frame, Joint.PELVIS] * [1, 1, 0]
    return replace(clip, joints=turned(joints, -heading(joints[frame])))


def held(posture: str, seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    clip = at_origin(labelled(pick(bank.plain[posture], rng).excerpt(rng, seconds), posture))
    return clip if posture == "walk" else gestures.lasting(clip, seconds)


def _with_feet_moved(clip: Clip, shifts: np.ndarray) -> Clip:
    joints = clip.joints
    for leg, shift in zip(LEGS, shifts, strict=True):
        joints = with_limb_at(joints, leg, joints[:, leg[2]] + shift, np.array([0.06, 0, 0.03]))
    return replace(clip, joints=joints)


def lying(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """On the back or a side, with the head towards -x: a standing body laid down, its knees maybe drawn up."""
    clip = held("stand", seconds, bank, rng)
    drawn_up_m = rng.uniform(0, 0.45) * (rng.random() < 0.6)
    roll = rng.choice([0, 0, -1.5, 1.5]) + rng.normal(0, 0.15)
    clip = _with_feet_moved(clip, np.outer(rng.uniform(0.5, 1, 2), [0, 0, drawn_up_m]))
    upright = leaning(clip.joints, np.full(len(clip), rng.uniform(0, 0.3)))
    joints = (upright - upright[:, :1]) @ Rotation.from_euler(
        "zy", [roll, -np.pi / 2]
    ).as_matrix().T
    joints[..., 2] = (joints[..., 2] + 0.11 + 0.06 * abs(np.sin(roll))).clip(min=0.04)
    return labelled(replace(clip, joints=joints), "lie")


def lounging(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Sitting higher or lower, leaning back, with the legs out; now and then on the floor."""
    clip = held("sit", seconds, bank, rng)
    on_floor = rng.random() < 0.2
    rise_m = (0.12 if on_floor else rng.uniform(0.4, 0.7)) - clip.joints[0, Joint.PELVIS, 2]
    clip = _with_feet_moved(
        clip, np.outer(rng.uniform(0.6, 1, 2), [0.4 if on_floor else rng.uniform(-0.1, 0.4), 0, 0])
    )
    joints = with_pelvis_raised(clip.joints, np.full(len(clip), rise_m))
    return replace(clip, joints=leaning(joints, np.full(len(clip), rng.uniform(-0.45, 0.15))))


def _kneeling(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    clip = held("stand", seconds, bank, rng)
    joints = clip.joints - clip.joints[:, :1] * [1, 1, 0]
    shin_m = length(joints[0, Joint.LEFT_KNEE] - joints[0, Joint.LEFT_ANKLE])[0]
    joints[..., 2] -= joints[0, Joint.LEFT_KNEE, 2] - 0.06
    raised_leg = rng.integers(4)
    for side, leg in enumerate(LEGS):
        ankle = joints[:, leg[1]] + [shin_m if side == raised_leg else -shin_m, 0, 0.03]
        joints = with_limb_at(joints, leg, ankle, np.array([0.2, 0, 0]))
    joints[..., 2] = joints[..., 2].clip(min=0.02)
    return labelled(
        replace(clip, joints=leaning(joints, np.full(len(clip), rng.uniform(0, 0.4)))), "kneel"
    )


def _base(
    seconds: float, bank: MotionBank, rng: np.random.Generator, walking_share: float = 0.0
) -> Clip:
    if rng.random() < walking_share:
        return held("walk", seconds, bank, rng)
    return (
        lounging(seconds, bank, rng)
        if rng.random() < 0.2
        else held(rng.choice(["sit", "stand"]), seconds, bank, rng)
    )


def _hands_on_a_posture(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    activity = rng.choice(
        ["drink", "drink", "drink", "wave", "wave", "phone", "eat", "talk", "type"]
    )
    base = _base(seconds, bank, rng, 0.15 * (activity in ("drink", "wave", "phone")))
    return gestures.gesturing(base, activity, bank, rng)


def _hands_on_a_thing(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    wipes = rng.random() < 0.4
    base = held(
        "sit" if rng.random() < 0.2 else "stand",
        seconds if wipes else rng.uniform(1.4, 3),
        bank,
        rng,
    )
    neck = base.joints[0, Joint.NECK]
    if wipes and rng.random() < 0.5:
        return gestures.wiping(
            base, np.array([neck[0] + 0.45, 0, min(rng.uniform(0.7, 1), neck[2] - 0.25)]), True, rng
        )
    if wipes:
        return gestures.wiping(
            base, neck + rng.uniform([0.35, -0.25, -0.2], [0.5, 0.25, 0.25]), False, rng
        )
    rise, turn = rng.uniform(-0.55, 1.2), rng.normal(0, 0.4)
    direction = np.array([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)])
    return gestures.reaching(base, neck + rng.uniform(0.55, 0.8) * direction, rng)


def _idle_hands(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    return gestures.fidgeting(_base(seconds, bank, rng, 0.15), rng)


def _carrying(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    clip = held("walk", seconds, bank, rng)
    return labelled(
        gestures.holding(clip, np.ones(len(clip)), gestures.carrying_place(rng)), "walk", "carry"
    )


def _reversed(_seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Without walking, which looks wrong backwards."""
    activity = rng.choice(
        [name for name in [*_OPPOSITES, "pick up", "pick up"] if bank.takes[name]] or ["stand"]
    )
    take = pick(bank.takes[activity], rng)
    walks = take.clip.spans_of("walk")
    before_s = min(
        [1.5]
        + [take.span.start_s - walk.end_s for walk in walks if walk.start_s < take.span.start_s]
    )
    after_s = min(
        [1.5] + [walk.start_s - take.span.end_s for walk in walks if walk.end_s > take.span.end_s]
    )
    return backwards(take.cut(max(before_s, 0), max(after_s, 0)))


def _collapsing(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Lying down at several times the pace, and staying there."""
    if not bank.takes["lie down"]:
        return lying(seconds, bank, rng)
    take = pick(bank.takes["lie down"], rng)
    clip = at_pace(take.cut(1.0, 6.0), take.span.duration_s / rng.uniform(0.5, 0.9))
    spans = tuple(
        replace(span, activity="fall") if span.activity == "lie down" else span
        for span in clip.spans
    )
    return replace(clip, spans=spans)


_RECIPES: dict[Callable[[float, MotionBank, np.random.Generator], Clip], float] = {
    _hands_on_a_posture: 6,
    _hands_on_a_thing: 4,
    _idle_hands: 2,
    _reversed: 3,
    _carrying: 1,
    lying: 1.5,
    lounging: 1.5,
    _kneeling: 0.4,
    _collapsing: 0.2,
}


def composed(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A few seconds of something new, with true labels. The bank needs plain standing, sitting and walking."""
    weights = np.array(list(_RECIPES.values()))
    return list(_RECIPES)[rng.choice(len(weights), p=weights / weights.sum())](
        rng.uniform(3, 6), bank, rng
    )


def can_compose(bank: MotionBank) -> bool:
    return all(bank.plain[posture] for posture in ("stand", "sit", "walk"))
