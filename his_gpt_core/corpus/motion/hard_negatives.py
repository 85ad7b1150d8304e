"""Compositions on either side of the lines that the activity classifier has to draw."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.augmentation import bone_lengths
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.compositions import backwards, held, lying
from his_gpt_core.corpus.motion.kinematics import (
    LEGS,
    Joints,
    ease,
    leaning,
    with_limb_at,
    with_pelvis_raised,
    with_wrist_at,
)
from his_gpt_core.corpus.motion.performer import joined, placed, with_bones
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import SHOULDERS, WRISTS, Joint

_HOLDS = (
    [0.13, 0.05, -0.08],
    [0.38, 0.26, 0.22],
)  # from the pelvis to each wrist: ahead, outward, up


def _in_turn(*clips: Clip) -> Clip:
    """One after another, all at the origin and in the first one's body."""
    bones = bone_lengths(clips[0].joints)
    pieces: list[Joints] = []
    spans: list[Span] = []
    for clip in clips:
        start_s = sum(map(len, pieces)) / FPS
        joints = with_bones(clip.joints.astype(float), bones)
        joints[..., 2] += (clip.joints[..., 2].min(axis=1) - joints[..., 2].min(axis=1))[:, None]
        if pieces:
            joints[..., :2] += pieces[-1][-1, 0, :2] - joints[0, 0, :2]
        pieces.append(joined(pieces[-1][-1], joints, bones, 0.5) if pieces else joints)
        spans += [
            replace(span, start_s=span.start_s + start_s, end_s=span.end_s + start_s)
            for span in clip.spans
        ]
    return Clip("", np.concatenate(pieces), tuple(spans))


def _lifting(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Picking up differs from putting down in when the hands hold something."""
    if not bank.takes["pick up"]:
        return _idle_hand(bank, rng)
    stoop = placed(pick(bank.takes["pick up"], rng).cut(), np.zeros(2), 0)
    stoop = labelled(
        stoop,
        "pick up",
        *(span.activity for span in stoop.spans_of("bend", "crouch") if span.duration_s > 0.5),
    )
    before, after = (
        held(posture, rng.uniform(0.5, 2.5), bank, rng)
        for posture in rng.choice(["stand", "walk"], 2)
    )
    lowest = int(stoop.joints[:, WRISTS, 2].min(axis=1).argmin())
    weight = ease((np.arange(len(stoop)) - lowest) / max(len(stoop) - lowest, 1))
    place = rng.uniform(*_HOLDS)
    stoop = gestures.holding(stoop, weight, place)
    after = labelled(
        gestures.holding(after, np.ones(len(after)), place), after.spans[0].activity, "carry"
    )
    return (
        _in_turn(before, stoop, after)
        if rng.random() < 0.5
        else _in_turn(after, backwards(stoop), before)
    )


def _carrying(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """However low the load, the arms do not swing."""
    clip = held("walk", rng.uniform(2, 5), bank, rng)
    return labelled(
        gestures.holding(clip, np.ones(len(clip)), rng.uniform(*_HOLDS)), "walk", "carry"
    )


def _small_wave(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Mostly from the wrist, with the hand beside the head but clear of it."""
    clip = held(rng.choice(["sit", "stand", "stand"]), rng.uniform(2.5, 5), bank, rng)
    side, times = int(rng.integers(2)), np.arange(len(clip)) / FPS
    swing = np.outer(
        np.sin(2 * np.pi * rng.uniform(1.2, 3) * times),
        rng.uniform([-0.03, 0.035, -0.04], [0.03, 0.09, 0]),
    )
    offsets = (rng.uniform([0.05, 0.11, 0.05], [0.25, 0.25, 0.3]) + swing) * [
        1,
        -1 if side else 1,
        1,
    ]
    weight = ease(np.minimum(times, times[::-1]) / 0.5)
    joints = with_wrist_at(clip.joints, side, clip.joints[:, SHOULDERS[side]] + offsets, weight)
    return replace(
        clip, joints=joints, spans=(*clip.spans, Span("wave", 0.35, clip.seconds - 0.35))
    )


def _down_to_the_floor(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Lying down that begins like sitting down."""
    if not bank.takes["sit down"]:
        return _idle_hand(bank, rng)
    sinking = placed(pick(bank.takes["sit down"], rng).cut(), np.zeros(2), 0, -1)
    count = round(rng.uniform(1.3, 2.2) * FPS)
    joints = sinking.joints[np.linspace(0, len(sinking) - 1, count).astype(int)]
    progress = ease(np.linspace(0, 1, count))
    joints = with_pelvis_raised(joints, progress * (0.14 - joints[-1, Joint.PELVIS, 2]))
    seated = np.repeat(joints[-1:], round(rng.uniform(1, 2) * FPS), axis=0)
    progress = ease(np.linspace(0, 1, len(seated)))
    slouch = np.arctan2(*(seated[0, Joint.NECK] - seated[0, Joint.PELVIS])[[0, 2]])
    seated = leaning(seated, -progress * (1.45 + slouch))
    for leg in LEGS:
        seated = with_limb_at(
            seated, leg, seated[:, leg[2]] + np.outer(progress, [0.5, 0, 0]), np.array([0, 0, 0.1])
        )
    down = labelled(Clip("", np.concatenate([joints, seated]).clip([-9, -9, 0.03])), "lie down")
    clip = _in_turn(held("stand", 1.2, bank, rng), down, lying(2, bank, rng))
    return clip if rng.random() < 0.7 else backwards(clip)


def _idle_hand(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A hand that goes to the chest, the lap or a table and stays there is not an activity."""
    clip = held(rng.choice(["sit", "stand"]), rng.uniform(3, 6), bank, rng)
    for side in rng.permutation(2)[: rng.integers(1, 3)]:
        offset = rng.uniform([0.1, -0.2, -0.4], [0.32, 0.05, -0.19]) * [1, -1 if side else 1, 1]
        wander = np.sin(np.outer(np.arange(len(clip)) / FPS, rng.uniform(0.5, 4, 3))) * rng.uniform(
            0, 0.02
        )
        weight = ease((np.arange(len(clip)) / FPS - rng.uniform(-1, 2)) / 0.7)
        clip = replace(
            clip,
            joints=with_wrist_at(
                clip.joints, side, clip.joints[:, SHOULDERS[side]] + offset + wander, weight
            ),
        )
    return clip


def _swinging_arms(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Both arms from low to high and back is exercise; one straight arm swung overhead is a wave."""
    clip = held("stand", rng.uniform(3, 6), bank, rng)
    waves = rng.random() < 0.5
    stroke = np.sin(
        2 * np.pi * rng.uniform(*((0.8, 1.6) if waves else (0.3, 1.0))) * np.arange(len(clip)) / FPS
    )
    angles = (
        rng.uniform(2.1, 2.7) + rng.uniform(0.2, 0.5) * stroke
        if waves
        else 1.5 + rng.uniform(0.8, 1.3) * stroke
    )
    ahead, length_m = rng.uniform(0, 0.35 if waves else 0.8), rng.uniform(0.4, 0.6)
    for side in (int(rng.integers(2)),) if waves and rng.random() < 0.75 else (0, 1):
        outward = np.sin(angles) * np.sqrt(1 - ahead**2) * (-1 if side else 1)
        offsets = length_m * np.column_stack([ahead * np.sin(angles), outward, -np.cos(angles)])
        clip = replace(
            clip,
            joints=with_wrist_at(
                clip.joints, side, clip.joints[:, SHOULDERS[side]] + offsets, np.ones(len(clip))
            ),
        )
    return labelled(clip, "stand", "wave") if waves else labelled(clip, "exercise")


def _quick_grab(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """One short reach, with little before or after it."""
    clip = held("stand", rng.uniform(1.2, 2.2), bank, rng)
    target = clip.joints[0, Joint.NECK] + rng.uniform([0.25, -0.35, -0.2], [0.65, 0.35, 0.55])
    reach = gestures.reaching(clip, target, rng)
    return (
        _in_turn(
            held(rng.choice(["stand", "walk"]), 1, bank, rng), reach, held("stand", 1, bank, rng)
        )
        if rng.random() < 0.5
        else reach
    )


def _sipping(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A cup goes to the mouth, stays a moment, and is lowered to the chest or all the way."""
    clip = held(rng.choice(["sit", "stand", "stand"]), rng.uniform(3, 6.5), bank, rng)
    side, times = int(rng.random() < 0.6), np.arange(len(clip)) / FPS
    outward, neck = np.array([1, -1 if side else 1, 1]), clip.joints[:, Joint.NECK]
    joints, ramp_s = clip.joints, rng.uniform(0.45, 0.9)
    if rng.random() < 0.5:
        chest = rng.uniform([0.15, 0.05, -0.45], [0.32, 0.2, -0.25])
        joints = with_wrist_at(joints, side, neck + chest * outward, np.ones(len(clip)))
    start_s = rng.uniform(0, 0.25) * clip.seconds
    end_s = min(start_s + 2 * ramp_s + rng.uniform(0.4, 3.5), clip.seconds)
    weight = ease(np.minimum(times - start_s, end_s - times) / ramp_s)
    tipping = np.outer(
        np.sin(np.pi * (times - start_s) / (end_s - start_s)), [0, 0, rng.uniform(0, 0.1)]
    )
    mouth = rng.uniform([0.11, 0.0, -0.11], [0.26, 0.17, 0.1]) * outward + tipping
    joints = leaning(
        with_wrist_at(joints, side, neck + mouth, weight), -weight * rng.uniform(0, 0.12)
    )
    return replace(
        clip,
        joints=joints,
        spans=(*clip.spans, Span("drink", start_s + ramp_s / 2, end_s - ramp_s / 2)),
    )


def _rummaging(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Reaching again and again, or feeling about: the arm goes out and in, where wiping goes to and fro."""
    clip = held("stand", rng.uniform(3.5, 7), bank, rng)
    times = np.arange(len(clip)) / FPS
    knots = np.cumsum(rng.uniform(0.6, 1.5, 14)) - 1
    places = rng.uniform([0.3, -0.15, -0.1], [0.6, 0.15, 0.5]) + rng.normal(0, 0.06, (14, 3))
    places[::2] += rng.uniform(0, 1) * (np.array([0.2, 0, -0.2]) - places[::2])
    path = clip.joints[:, Joint.NECK] + PchipInterpolator(np.r_[-2, knots[1:]], places)(times)
    joints = leaning(clip.joints, np.full(len(clip), rng.uniform(0, 0.25)))
    for side in (0, 1) if rng.random() < 0.25 else (int(rng.integers(2)),):
        joints = with_wrist_at(
            joints, side, path + np.array([0, -0.15 if side else 0.15, 0]), ease(times / 0.7)
        )
    return replace(clip, joints=joints, spans=(*clip.spans, Span("reach", 0.2, clip.seconds)))


_RECIPES = {
    _lifting: 5,
    _carrying: 2,
    _small_wave: 1.7,
    _down_to_the_floor: 2,
    _idle_hand: 2.5,
    _swinging_arms: 2.5,
    _quick_grab: 3,
    _sipping: 4,
    _rummaging: 2.5,
}


def look_alike(bank: MotionBank, rng: np.random.Generator) -> Clip:
    weights = np.array(list(_RECIPES.values()))
    return list(_RECIPES)[rng.choice(len(weights), p=weights / weights.sum())](bank, rng)
