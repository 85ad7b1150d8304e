"""Other bodies, other paces, and what a robot's tracker makes of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion.kinematics import Joints, chest_axes, leaning, sampled
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import BONES, JOINT_COUNT, MIRRORED, Joint

_LEGS = [4, 5, 7, 8, 10, 11]
_HIDDEN_PARTS = (
    _LEGS,
    _LEGS,
    _LEGS[2:],
    [0, 1, 2, *_LEGS],
    [18, 20],
    [19, 21],
    [10, 11],
    [4, 7, 10],
    [5, 8, 11],
    [15],
)
# How far skeletons disagree on where each joint lies in the same body, in metres.
_DISAGREEMENT_M = (
    np.array([2, 1.5, 1.5, 2, 1, 1, 2, 1, 1, 3, 1.5, 1.5, 2, 2, 2, 3, 1.5, 1.5, 1, 1, 1, 1]) / 100
)
_PROPORTION_SPREAD = (
    np.array([0, 1, 1, 1, 0.8, 0.8, 1, 0.8, 0.8, 1, 2, 2, 1, 1, 1, 2, 3, 3, 1.6, 1.6, 2, 2]) / 10
)


def mirrored(clip: Clip) -> Clip:
    return replace(clip, joints=clip.joints[:, MIRRORED] * np.array([1, -1, 1], np.float32))


def at_pace(clip: Clip, pace: float) -> Clip:
    frames = np.arange(max(round(len(clip) / pace), 1)) * pace
    spans = tuple(
        replace(span, start_s=span.start_s / pace, end_s=span.end_s / pace) for span in clip.spans
    )
    return replace(clip, joints=sampled(clip.joints, frames), spans=spans)


def bone_lengths(joints: Joints) -> Float[np.ndarray, " 22"]:
    """From each joint to its parent; 0 for the pelvis."""
    parents, children = np.array(BONES).T
    some = joints[:: max(len(joints) // 8, 1)]
    return np.array(
        [0, *np.linalg.norm(some[:, children] - some[:, parents], axis=-1).mean(axis=0)]
    )


def stature_m(joints: Joints) -> float:
    """Roughly the body's height, from its leg and spine."""
    spine = np.linalg.norm(joints[:, Joint.NECK] - joints[:, Joint.PELVIS], axis=-1).max()
    return float(1.28 * (bone_lengths(joints)[[Joint.LEFT_KNEE, Joint.LEFT_ANKLE]].sum() + spine))


def rebuilt(joints: Joints, factors: Float[np.ndarray, " 22"]) -> Joints:
    """Steps grow with the legs, and the lowest joint stays on the floor."""
    stride = factors[[Joint.LEFT_KNEE, Joint.LEFT_ANKLE]].mean()
    scaled = joints * stride
    for parent, child in BONES:
        scaled[:, child] = scaled[:, parent] + factors[child] * (
            joints[:, child] - joints[:, parent]
        )
    scaled[..., 2] += (stride * joints[..., 2].min(axis=1) - scaled[..., 2].min(axis=1))[:, None]
    return scaled


def in_another_skeleton(joints: Joints, rng: np.random.Generator, strength: float = 1.0) -> Joints:
    """Other proportions, another carriage, and joints that sit a little elsewhere in the body."""
    factors = np.exp(rng.normal(0, _PROPORTION_SPREAD * strength))
    joints = rebuilt(joints, np.sqrt(factors * factors[list(MIRRORED)]))
    joints = leaning(joints, np.full(len(joints), rng.normal(0, 0.06 * strength)))
    shifts = rng.normal(size=(JOINT_COUNT, 3)) * _DISAGREEMENT_M[:, None] * strength
    shifts = (shifts + shifts[list(MIRRORED)] * [1, -1, 1]) / 2**0.5
    return joints + shifts @ chest_axes(joints)


def varied(clip: Clip, rng: np.random.Generator, strength: float = 1.0) -> Clip:
    """The same doings by someone else."""
    clip = at_pace(
        mirrored(clip) if rng.random() < 0.5 else clip,
        float(np.exp(rng.normal(0, 0.15 * strength))),
    )
    size = np.clip(rng.normal(1.0, 0.07 * strength), 0.75, 1.2)
    return replace(clip, joints=in_another_skeleton(clip.joints * size, rng, strength))


@dataclass(frozen=True)
class TrackerFaults:
    """A skeleton tracker's faults. `hover_m` lifts the feet, as estimates from video do."""

    fps: float = FPS
    jitter_m: float = 0.0
    hover_m: float = 0.0
    hiding_chance: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> TrackerFaults:
        return cls(
            fps=float(rng.choice([5, 6, 7.5, 10, 10, 15, 15, 30])),
            jitter_m=rng.uniform(0.003, 0.035),
            hover_m=rng.uniform(0, 0.22) if rng.random() < 0.3 else 0.0,
            hiding_chance=0.35,
        )

    def track(self, joints: Joints, rng: np.random.Generator) -> Motion:
        """What this tracker reports of 30 fps motion. Its last frame is the motion's last."""
        step = FPS / self.fps
        frames = len(joints) - 1 - step * np.arange(int((len(joints) - 1) / step), -1, -1)
        seen = sampled(joints, frames)
        seen[..., 2] += self.hover_m * (1 - seen[..., 2] / rng.uniform(0.9, 4)).clip(0, 1)
        seen += rng.normal(0, self.jitter_m, seen.shape) + rng.normal(
            0, self.jitter_m / 3, (len(seen), 1, 3)
        )
        if rng.random() < self.hiding_chance:
            for _ in range(rng.integers(1, 3)):
                start, end = (
                    (0, len(seen))
                    if rng.random() < 0.3
                    else np.sort(rng.integers(len(seen) + 1, size=2))
                )
                seen[start:end, _HIDDEN_PARTS[rng.integers(len(_HIDDEN_PARTS))]] = np.nan
            seen[rng.random(seen.shape[:2]) < 0.02] = np.nan
        return Motion(seen, frames / FPS)
