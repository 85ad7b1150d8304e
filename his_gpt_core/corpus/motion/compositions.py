"""Motion that a library lacks, made from what it has.

A pair of numbers is the range of a uniform draw. An entry that is listed twice is twice as likely.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.augmentation import at_pace
from his_gpt_core.corpus.motion.bank import MotionBank, pick, weighted_choice
from his_gpt_core.corpus.motion.editing import OPPOSITES, backwards
from his_gpt_core.corpus.motion.postures import held, kneeling, lounging, lying
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.world.skeleton import Joint

_DURATION_S = (3, 6)

_GESTURES = ("drink", "drink", "drink", "wave", "wave", "phone", "eat", "talk", "type")
_GESTURES_WHILE_WALKING = ("drink", "wave", "phone")
_WALKING_SHARE = 0.15
_LOUNGING_SHARE = 0.2

_WIPING_SHARE = 0.4  # The rest reach.
_SEATED_SHARE = 0.2
_TABLE_SHARE = 0.5  # The rest wipe something upright.
_TABLE_AHEAD_M = 0.45
_TABLE_HEIGHT_M = (0.7, 1)
_TABLE_BELOW_NECK_M = 0.25  # at least
_UPRIGHT_FACE_FROM_NECK_M = ((0.35, -0.25, -0.2), (0.5, 0.25, 0.25))  # ahead, left, up
_REACH_S = (1.4, 3)
_REACH_ELEVATION_RAD = (-0.55, 1.2)
_REACH_AZIMUTH_SPREAD_RAD = 0.4
_REACH_FROM_NECK_M = (0.55, 0.8)

_REVERSIBLE = (*OPPOSITES, "pick up", "pick up")
_REVERSED_MARGIN_S = 1.5

_FALL_S = (0.5, 0.9)
_BEFORE_FALL_S = 1.0  # at the recorded pace
_AFTER_FALL_S = 6.0  # likewise


def _some_posture(
    seconds: float, bank: MotionBank, rng: np.random.Generator, walking_share: float
) -> Clip:
    if rng.random() < walking_share:
        return held("walk", seconds, bank, rng)
    if rng.random() < _LOUNGING_SHARE:
        return lounging(seconds, bank, rng)
    return held(rng.choice(["sit", "stand"]), seconds, bank, rng)


def _gesturing(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    activity = rng.choice(_GESTURES)
    walking_share = _WALKING_SHARE if activity in _GESTURES_WHILE_WALKING else 0.0
    base = _some_posture(seconds, bank, rng, walking_share)
    return gestures.gesturing(base, activity, bank, rng)


def _wiping(base: Clip, rng: np.random.Generator) -> Clip:
    neck = base.joints[0, Joint.NECK]
    is_level = rng.random() < _TABLE_SHARE
    if is_level:
        height_m = min(rng.uniform(*_TABLE_HEIGHT_M), neck[2] - _TABLE_BELOW_NECK_M)
        centre = np.array([neck[0] + _TABLE_AHEAD_M, 0, height_m])
    else:
        centre = neck + rng.uniform(*_UPRIGHT_FACE_FROM_NECK_M)
    return gestures.wiping(base, centre, is_level, rng)


def _reaching(base: Clip, rng: np.random.Generator) -> Clip:
    elevation = rng.uniform(*_REACH_ELEVATION_RAD)
    azimuth = rng.normal(0, _REACH_AZIMUTH_SPREAD_RAD)
    level = np.cos(elevation)
    direction = np.array([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
    target = base.joints[0, Joint.NECK] + rng.uniform(*_REACH_FROM_NECK_M) * direction
    return gestures.reaching(base, target, rng)


def _wiping_or_reaching(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    wipes = rng.random() < _WIPING_SHARE
    posture = "sit" if rng.random() < _SEATED_SHARE else "stand"
    if wipes:
        return _wiping(held(posture, seconds, bank, rng), rng)
    return _reaching(held(posture, rng.uniform(*_REACH_S), bank, rng), rng)


def _fidgeting(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    return gestures.fidgeting(_some_posture(seconds, bank, rng, _WALKING_SHARE), rng)


def _carrying(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    walk = held("walk", seconds, bank, rng)
    return gestures.carrying(walk, gestures.carrying_place(rng))


def _reversed(_seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A take played backwards. Its margins stop short of any walk, which looks wrong that way."""
    recorded = [activity for activity in _REVERSIBLE if bank.takes[activity]]
    take = pick(bank.takes[rng.choice(recorded or ["stand"])], rng)
    before_s = after_s = _REVERSED_MARGIN_S
    for walk in take.clip.spans_of("walk"):
        if walk.start_s < take.span.start_s:
            before_s = min(before_s, take.span.start_s - walk.end_s)
        if walk.end_s > take.span.end_s:
            after_s = min(after_s, walk.start_s - take.span.end_s)
    return backwards(take.cut(max(before_s, 0), max(after_s, 0)))


def _falling(seconds: float, bank: MotionBank, rng: np.random.Generator) -> Clip:
    """Lying down at several times the pace, and staying there."""
    if not bank.takes["lie down"]:
        return lying(seconds, bank, rng)
    take = pick(bank.takes["lie down"], rng)
    pace = take.span.duration_s / rng.uniform(*_FALL_S)
    clip = at_pace(take.cut(_BEFORE_FALL_S, _AFTER_FALL_S), pace)
    spans = tuple(
        replace(span, activity="fall") if span.activity == "lie down" else span
        for span in clip.spans
    )
    return replace(clip, spans=spans)


_RECIPE_WEIGHTS: dict[Callable[[float, MotionBank, np.random.Generator], Clip], float] = {
    _gesturing: 6,
    _wiping_or_reaching: 4,
    _fidgeting: 2,
    _reversed: 3,
    _carrying: 1,
    lying: 1.5,
    lounging: 1.5,
    kneeling: 0.4,
    _falling: 0.2,
}


def composed(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """A few seconds of something new, with true labels. The bank must pass `can_compose`."""
    recipe = weighted_choice(_RECIPE_WEIGHTS, rng)
    return recipe(rng.uniform(*_DURATION_S), bank, rng)


def can_compose(bank: MotionBank) -> bool:
    """Whether the bank has plain standing, sitting and walking."""
    return all(bank.plain[posture] for posture in ("stand", "sit", "walk"))
