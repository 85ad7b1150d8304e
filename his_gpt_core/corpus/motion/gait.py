"""Recorded gait cycles, bent along any route."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from his_gpt_core.corpus.motion.bank import MotionBank, Take
from his_gpt_core.corpus.motion.kinematics import HORIZONTAL, Joints, ease, sampled
from his_gpt_core.formats.motion.library import FPS
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.space.planner import Route
from his_gpt_core.world.skeleton import ANKLES, WRISTS, Joint

# Walking a route.
_PATH_SPACING_M = 0.02
_FEWEST_PATH_POINTS = 3
_CORNER_SIGMA_M = 0.16  # of the Gaussian that rounds the route's corners
_KERNEL_SIGMAS = 4  # How far SciPy's Gaussian filter reaches.
_RAMP_S = 0.6  # to get up to speed, and again to stop
_RAMP_DELAY_SHARE = 0.6  # of `_RAMP_S`: what starting and stopping add to a walk
_STARTING_SPEED_SHARE = 0.3
_FEWEST_WALK_FRAMES = 4

# Finding a gait cycle in a take.
_SEARCHED_S = 8
_SHORTEST_CYCLE_S = 0.85
_LONGEST_CYCLE_S = 1.6
_SHORTEST_STRIDE_M = 0.8
_LARGEST_MISMATCH_M = 0.15  # between the ankles and wrists at a cycle's two ends
_LARGEST_VEER_RAD = 0.5


@dataclass(frozen=True, eq=False)
class Stride:
    """A gait cycle: two steps that loop, walked along +x with the forward travel taken out."""

    joints: Joints
    length_m: float

    def walked(self, route: Route, pace: float, phase: float) -> Joints:
        """A walk along `route`. The cycle advances with distance, so that the feet do not slide.

        Args:
            pace: The top speed, as a multiple of the recorded one.
            phase: Where in the cycle to start, from 0 to 1.
        """
        cycle_frames = len(self.joints) - 1
        along_m = _distances_walked(route.length_m, pace * self.length_m / cycle_frames)
        places, angles = _rounded_path(route, along_m)
        phases = (phase + along_m / self.length_m) % 1
        joints = turned(sampled(self.joints, phases * cycle_frames), angles)
        joints[..., :2] += places[:, None]
        return joints

    def with_joints(self, joints: Joints) -> Stride:
        """The same cycle in another body. Its length grows with the height of the pelvis."""
        growth = joints[:, Joint.PELVIS, 2].mean() / self.joints[:, Joint.PELVIS, 2].mean()
        return replace(self, joints=joints, length_m=self.length_m * growth)


def _distances_walked(length_m: float, top_m_per_frame: float) -> Float[np.ndarray, " time"]:
    """How far along a walk each frame is, with a slow start and a slow end."""
    count = round(length_m / top_m_per_frame + _RAMP_DELAY_SHARE * _RAMP_S * FPS)
    frames = np.arange(max(count, _FEWEST_WALK_FRAMES))
    ramp = ease(np.minimum(frames, frames[::-1]) / (_RAMP_S * FPS))
    speeds = _STARTING_SPEED_SHARE + (1 - _STARTING_SPEED_SHARE) * ramp
    return (speeds.cumsum() - speeds[0]) / speeds[1:].sum() * length_m


def _rounded_path(
    route: Route, along_m: Float[np.ndarray, " time"]
) -> tuple[Float[np.ndarray, "time 2"], Float[np.ndarray, " time"]]:
    """The places and headings at these distances along the route, with its corners rounded."""
    count = max(round(route.length_m / _PATH_SPACING_M), _FEWEST_PATH_POINTS)
    marks_m = np.linspace(0, route.length_m, count)
    # Odd reflection keeps the two ends where they are.
    margin = round(_KERNEL_SIGMAS * _CORNER_SIGMA_M / _PATH_SPACING_M)
    padding = ((margin, margin), (0, 0))
    extended = np.pad(route.at(marks_m), padding, mode="reflect", reflect_type="odd")
    path = gaussian_filter1d(extended, _CORNER_SIGMA_M / _PATH_SPACING_M, axis=0)[margin:-margin]

    tangents = np.gradient(path, axis=0)
    angles = np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))
    places = np.stack([np.interp(along_m, marks_m, axis) for axis in path.T], axis=1)
    return places, np.interp(along_m, marks_m, angles)


def _best_cycle(joints: Joints) -> Joints | None:
    """The stretch of about a second whose two ends look most alike, if they are alike enough."""
    pelvis = joints[:, Joint.PELVIS]
    limbs = (joints[:, [*ANKLES, *WRISTS]] - joints[:, :1]).reshape(len(joints), -1)
    shortest = round(_SHORTEST_CYCLE_S * FPS)
    longest = min(round(_LONGEST_CYCLE_S * FPS), len(joints))
    candidates = []
    for frames in range(shortest, longest):
        travel_m = np.linalg.norm(pelvis[frames:] - pelvis[:-frames], axis=1)
        mismatch_m = np.linalg.norm(limbs[frames:] - limbs[:-frames], axis=1)
        mismatch_m[travel_m < _SHORTEST_STRIDE_M] = np.inf
        candidates.append((mismatch_m.min(), int(mismatch_m.argmin()), frames))
    if not candidates:
        return None
    least_mismatch_m, first, frames = min(candidates)
    if least_mismatch_m > _LARGEST_MISMATCH_M:
        return None
    return joints[first : first + frames + 1]


def _stride_in(take: Take) -> Stride | None:
    """The take's best gait cycle, if that is walked straight ahead."""
    cycle = _best_cycle(take.cut().joints[: _SEARCHED_S * FPS].astype(float))
    if cycle is None:
        return None
    cycle = cycle - cycle[0, Joint.PELVIS] * HORIZONTAL
    end = cycle[-1, Joint.PELVIS]
    cycle = turned(cycle, -np.arctan2(end[1], end[0]))
    if np.abs(heading(cycle)).max() > _LARGEST_VEER_RAD:
        return None
    # This takes out the travel, and makes the last frame the same as the first.
    cycle -= np.linspace(0, 1, len(cycle))[:, None, None] * (cycle[-1] - cycle[0])
    return Stride(cycle, float(np.hypot(end[0], end[1])))


@lru_cache(maxsize=4)
def strides_of(bank: MotionBank) -> list[Stride]:
    """A stride from each plain walk that has one."""
    strides = [_stride_in(take) for take in bank.plain["walk"]]
    return [stride for stride in strides if stride is not None]
