"""Other bodies, other paces, and what a robot's tracker makes of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion.kinematics import Joints, chest_axes, leaning, sampled
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import BONES, FEET, HIPS, JOINT_COUNT, KNEES, MIRRORED, Joint

_LEG_BONES = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE]  # A bone goes by the joint at its far end.
_MEASURED_FRAMES = 8  # Bone lengths are a mean over about this many.
_STATURE_PER_LEG_AND_SPINE = 1.28

# Other people. Each spread is a standard deviation at a `strength` of 1.
_MIRRORED_SHARE = 0.5
_LOG_PACE_SPREAD = 0.15
_SIZE_SPREAD = 0.07
_SIZE_LIMITS = (0.75, 1.2)
_LEAN_SPREAD_RAD = 0.06
# Of the logarithm of each bone's length, in the order of `Joint`.
_PROPORTION_SPREAD = (
    np.array([0, 1, 1, 1, 0.8, 0.8, 1, 0.8, 0.8, 1, 2, 2, 1, 1, 1, 2, 3, 3, 1.6, 1.6, 2, 2]) / 10
)
# How far skeletons disagree on where each joint lies in the same body.
_DISAGREEMENT_M = (
    np.array([2, 1.5, 1.5, 2, 1, 1, 2, 1, 1, 3, 1.5, 1.5, 2, 2, 2, 3, 1.5, 1.5, 1, 1, 1, 1]) / 100
)

# Trackers. An entry that is listed twice is twice as likely.
_TRACKER_RATES_HZ = (5, 6, 7.5, 10, 10, 15, 15, 30)
_JITTER_M = (0.003, 0.035)
_JOINT_TO_BODY_JITTER = 3  # The whole body jitters too, this many times less than a joint.
_HOVERING_SHARE = 0.3
_HOVER_M = (0, 0.22)
_HOVER_FADES_BY_M = (0.9, 4)  # Joints above this height are not lifted.
_HIDING_CHANCE = 0.35
_MOST_OCCLUSIONS = 2
_LASTING_OCCLUSION_SHARE = 0.3
_DROPPED_JOINT_SHARE = 0.02
_HIDDEN_PARTS = (
    [*KNEES, *FEET],
    [*KNEES, *FEET],
    FEET,
    [Joint.PELVIS, *HIPS, *KNEES, *FEET],
    [Joint.LEFT_ELBOW, Joint.LEFT_WRIST],
    [Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST],
    [Joint.LEFT_FOOT, Joint.RIGHT_FOOT],
    [Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.LEFT_FOOT],
    [Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE, Joint.RIGHT_FOOT],
    [Joint.HEAD],
)


def mirrored(clip: Clip) -> Clip:
    """With left and right exchanged, by reflection in y = 0."""
    return replace(clip, joints=clip.joints[:, MIRRORED] * np.array([1, -1, 1], np.float32))


def at_pace(clip: Clip, pace: float) -> Clip:
    """Played `pace` times as fast."""
    frames = np.arange(max(round(len(clip) / pace), 1)) * pace
    spans = tuple(
        replace(span, start_s=span.start_s / pace, end_s=span.end_s / pace) for span in clip.spans
    )
    return replace(clip, joints=sampled(clip.joints, frames), spans=spans)


def bone_lengths(joints: Joints) -> Float[np.ndarray, " 22"]:
    """Metres from each joint to its parent; 0 for the pelvis."""
    parents, children = np.array(BONES).T
    some = joints[:: max(len(joints) // _MEASURED_FRAMES, 1)]
    lengths = np.linalg.norm(some[:, children] - some[:, parents], axis=-1).mean(axis=0)
    return np.array([0, *lengths])


def stature_m(joints: Joints) -> float:
    """Roughly the body's height, from its leg and spine."""
    leg_m = bone_lengths(joints)[_LEG_BONES].sum()
    spine_m = np.linalg.norm(joints[:, Joint.NECK] - joints[:, Joint.PELVIS], axis=-1).max()
    return float(_STATURE_PER_LEG_AND_SPINE * (leg_m + spine_m))


def rebuilt(joints: Joints, factors: Float[np.ndarray, " 22"]) -> Joints:
    """Each bone scaled by its factor. Steps grow with the legs, and the feet stay on the floor."""
    leg_factor = factors[_LEG_BONES].mean()
    scaled = joints * leg_factor
    for parent, child in BONES:
        bone = joints[:, child] - joints[:, parent]
        scaled[:, child] = scaled[:, parent] + factors[child] * bone
    lowest_m = leg_factor * joints[..., 2].min(axis=1)
    scaled[..., 2] += (lowest_m - scaled[..., 2].min(axis=1))[:, None]
    return scaled


def in_another_skeleton(joints: Joints, rng: np.random.Generator, strength: float = 1.0) -> Joints:
    """Other proportions, another lean, and joints that sit a little elsewhere in the body.

    Left and right change alike. `strength` scales every spread.
    """
    factors = np.exp(rng.normal(0, _PROPORTION_SPREAD * strength))
    joints = rebuilt(joints, np.sqrt(factors * factors[list(MIRRORED)]))
    lean_rad = rng.normal(0, _LEAN_SPREAD_RAD * strength)
    joints = leaning(joints, np.full(len(joints), lean_rad))
    shifts = rng.normal(size=(JOINT_COUNT, 3)) * _DISAGREEMENT_M[:, None] * strength
    shifts = (shifts + shifts[list(MIRRORED)] * [1, -1, 1]) / 2**0.5
    return joints + shifts @ chest_axes(joints)


def varied(clip: Clip, rng: np.random.Generator, strength: float = 1.0) -> Clip:
    """The same activities by someone else: maybe mirrored, at another pace, in another body."""
    if rng.random() < _MIRRORED_SHARE:
        clip = mirrored(clip)
    pace = float(np.exp(rng.normal(0, _LOG_PACE_SPREAD * strength)))
    clip = at_pace(clip, pace)
    size = np.clip(rng.normal(1.0, _SIZE_SPREAD * strength), *_SIZE_LIMITS)
    return replace(clip, joints=in_another_skeleton(clip.joints * size, rng, strength))


@dataclass(frozen=True)
class TrackerFaults:
    """A simulated skeleton tracker.

    Attributes:
        jitter_m: The standard deviation of the noise on each coordinate.
        hover_m: How far it lifts the feet off the floor, as estimates from video do.
        hiding_chance: The chance that a motion has occluded joints.
    """

    fps: float = FPS
    jitter_m: float = 0.0
    hover_m: float = 0.0
    hiding_chance: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> TrackerFaults:
        """One of the trackers that training expects."""
        fps = float(rng.choice(_TRACKER_RATES_HZ))
        jitter_m = rng.uniform(*_JITTER_M)
        hovers = rng.random() < _HOVERING_SHARE
        hover_m = rng.uniform(*_HOVER_M) if hovers else 0.0
        return cls(fps, jitter_m, hover_m, _HIDING_CHANCE)

    def track(self, joints: Joints, rng: np.random.Generator) -> Motion:
        """What this tracker reports of 30 fps motion. Its last frame is the motion's last."""
        step = FPS / self.fps
        last = len(joints) - 1
        frames = last - step * np.arange(int(last / step), -1, -1)
        seen = sampled(joints, frames)

        fades_by_m = rng.uniform(*_HOVER_FADES_BY_M)
        seen[..., 2] += self.hover_m * (1 - seen[..., 2] / fades_by_m).clip(0, 1)
        joint_noise = rng.normal(0, self.jitter_m, seen.shape)
        body_noise = rng.normal(0, self.jitter_m / _JOINT_TO_BODY_JITTER, (len(seen), 1, 3))
        seen += joint_noise + body_noise
        if rng.random() < self.hiding_chance:
            _occlude(seen, rng)
        return Motion(seen, frames / FPS)


def _occlude(joints: Joints, rng: np.random.Generator) -> None:
    """Sets body parts to NaN for a while or throughout, and single joints here and there."""
    for _ in range(rng.integers(1, _MOST_OCCLUSIONS + 1)):
        if rng.random() < _LASTING_OCCLUSION_SHARE:
            frames = slice(None)
        else:
            frames = slice(*np.sort(rng.integers(len(joints) + 1, size=2)))
        part = _HIDDEN_PARTS[rng.integers(len(_HIDDEN_PARTS))]
        joints[frames, part] = np.nan
    joints[rng.random(joints.shape[:2]) < _DROPPED_JOINT_SHARE] = np.nan
