"""Real strides, bent along any route."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from his_gpt_core.corpus.motion.bank import MotionBank, Take
from his_gpt_core.corpus.motion.kinematics import Joints, ease, sampled
from his_gpt_core.formats.motion.library import FPS
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.space.planner import Route
from his_gpt_core.world.skeleton import ANKLES, WRISTS, Joint

_STEP_M = 0.02
_ROUNDING_M = 0.16
_GETTING_GOING_S = 0.6


@dataclass(frozen=True, eq=False)
class Stride:
    """Two steps that loop, walked along +x with the forward travel taken out."""

    joints: Joints
    length_m: float

    def walked(self, route: Route, pace: float, phase: float) -> Joints:
        """The cycle advances with distance, so the feet do not slide on the straight."""
        cycle_frames = len(self.joints) - 1
        top_speed = pace * self.length_m / cycle_frames
        frames = np.arange(max(round(route.length_m / top_speed + 0.6 * _GETTING_GOING_S * FPS), 4))
        effort = 0.3 + 0.7 * ease(np.minimum(frames, frames[::-1]) / (_GETTING_GOING_S * FPS))
        along_m = (effort.cumsum() - effort[0]) / effort[1:].sum() * route.length_m
        marks_m = np.linspace(0, route.length_m, max(round(route.length_m / _STEP_M), 3))
        corners = route.at(marks_m)
        margin = round(4 * _ROUNDING_M / _STEP_M)
        extended = np.pad(corners, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
        path = gaussian_filter1d(extended, _ROUNDING_M / _STEP_M, axis=0)[margin:-margin]
        tangents = np.gradient(path, axis=0)
        angles = np.interp(along_m, marks_m, np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0])))
        joints = turned(
            sampled(self.joints, (phase + along_m / self.length_m) % 1 * cycle_frames), angles
        )
        joints[..., :2] += np.stack([np.interp(along_m, marks_m, axis) for axis in path.T], axis=1)[
            :, None
        ]
        return joints

    def with_joints(self, joints: Joints) -> Stride:
        growth = joints[:, Joint.PELVIS, 2].mean() / self.joints[:, Joint.PELVIS, 2].mean()
        return replace(self, joints=joints, length_m=self.length_m * growth)


def _stride_in(take: Take) -> Stride | None:
    """The straight stretch of about a second whose two ends look most alike."""
    joints = take.cut().joints[: 8 * FPS].astype(float)
    limbs: Float[np.ndarray, "time 12"] = (joints[:, [*ANKLES, *WRISTS]] - joints[:, :1]).reshape(
        len(joints), -1
    )
    candidates = []
    for frames in range(round(0.85 * FPS), min(round(1.6 * FPS), len(joints))):
        travel_m = np.linalg.norm(
            joints[frames:, Joint.PELVIS] - joints[:-frames, Joint.PELVIS], axis=1
        )
        mismatch = np.linalg.norm(limbs[frames:] - limbs[:-frames], axis=1) + (travel_m < 0.8)
        candidates.append((mismatch.min(), int(mismatch.argmin()), frames))
    if not candidates or min(candidates)[0] > 0.15:
        return None
    _, first, frames = min(candidates)
    cycle = joints[first : first + frames + 1] - joints[first, Joint.PELVIS] * [1, 1, 0]
    end = cycle[-1, Joint.PELVIS]
    cycle = turned(cycle, -np.arctan2(end[1], end[0]))
    if np.abs(heading(cycle)).max() > 0.5:
        return None
    cycle -= np.linspace(0, 1, len(cycle))[:, None, None] * (cycle[-1] - cycle[0])
    return Stride(cycle, float(np.hypot(end[0], end[1])))


@lru_cache(maxsize=4)
def strides_of(bank: MotionBank) -> list[Stride]:
    return [stride for take in bank.plain["walk"] if (stride := _stride_in(take)) is not None]
