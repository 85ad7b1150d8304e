"""A tracker's raw joints, made even and steady."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float
from scipy.ndimage import correlate1d

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import LONGEST_BRIDGED_GAP_S, Motion
from his_gpt_core.world.skeleton import HIPS, SHOULDERS, Joint, facing

FPS = 10
_OVERSAMPLING = 3
_JOINT_SMOOTHING_S = 0.1
_VELOCITY_SMOOTHING_S = 0.3
# Nobody moves this far this fast between two frames: the map was corrected, or the tracker swapped two people.
_JUMP_M, _JUMP_M_PER_S = 0.3, 6.0


@dataclass(frozen=True, eq=False)
class Track:
    """Frames at FPS in which the body was seen. `breaks` marks the first frame after a gap or a jump."""

    times: Float[np.ndarray, " time"]
    joints: Float[np.ndarray, "time 22 3"]
    velocity: Float[np.ndarray, "time 2"]
    forward: Float[np.ndarray, "time 2"]
    breaks: Bool[np.ndarray, " time"]

    @property
    def pelvis(self) -> Float[np.ndarray, "time 3"]:
        return self.joints[:, Joint.PELVIS]

    @property
    def speed(self) -> Float[np.ndarray, " time"]:
        return np.linalg.norm(self.velocity, axis=1)

    def frame_at(self, time_s: float) -> int:
        return int(np.abs(self.times - time_s).argmin())


def _fit_lines(values: np.ndarray, width_s: float, fps: float) -> tuple[np.ndarray, np.ndarray]:
    """Value and slope of a line fitted around each frame. Unlike an average, it does not lag at the last one."""
    lags = np.arange(-round(3 * width_s * fps), round(3 * width_s * fps) + 1) / fps
    kernel = np.exp(-0.5 * (lags / width_s) ** 2)
    seen = np.isfinite(values)

    def moment(signal: np.ndarray, power: int) -> np.ndarray:
        return correlate1d(signal, kernel * lags**power, axis=0, mode="constant")

    count, mean_lag, spread = (moment(seen.astype(float), power) for power in range(3))
    total, trend = (moment(np.where(seen, values, 0.0), power) for power in range(2))
    slope = (count * trend - mean_lag * total) / (
        count * spread - mean_lag**2 + 0.02 * width_s**2 * count**2 + 1e-12
    )
    return np.where(seen, (total - slope * mean_lag) / count.clip(1e-9), np.nan), slope


def _with_pelvis(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """Where a table hides the pelvis, take it from the hips, or from below the shoulders."""
    joints = np.where(np.isfinite(joints).all(axis=-1, keepdims=True), joints, np.nan).astype(float)
    shoulders = joints[:, SHOULDERS].mean(axis=1)
    for joint, guess in (
        (Joint.NECK, shoulders + np.array([0, 0, 0.06])),
        (Joint.PELVIS, joints[:, HIPS].mean(axis=1) + np.array([0, 0, 0.07])),
        (Joint.PELVIS, shoulders - np.array([0, 0, 0.45])),
    ):
        joints[:, joint] = np.where(np.isnan(joints[:, joint]), guess, joints[:, joint])
    return joints


def _steady_run(motion: Motion) -> tuple[np.ndarray, ...]:
    fps = FPS * _OVERSAMPLING
    even = motion.resampled(fps)
    kept = slice((len(even) - 1) % _OVERSAMPLING, None, _OVERSAMPLING)
    origin = even.joints[
        -1, Joint.PELVIS
    ]  # far from the map's origin, the fit would lose its precision
    joints = _fit_lines(even.joints - origin, _JOINT_SMOOTHING_S, fps)[0][kept]
    velocity = _fit_lines(joints[:, Joint.PELVIS, :2], _VELOCITY_SMOOTHING_S, FPS)[1]
    return even.times[kept], joints + origin, velocity, facing(joints), np.arange(len(joints)) == 0


def steady(motion: Motion) -> Track:
    joints = _with_pelvis(motion.joints)
    seen = np.isfinite(joints[:, Joint.PELVIS, 0])
    if not seen.any():
        raise HisError(ErrorCode.NO_PERSON, "no frame shows the person's pelvis, hips or shoulders")
    joints, times = joints[seen], motion.times[seen]
    steps, pauses = np.linalg.norm(np.diff(joints[:, Joint.PELVIS], axis=0), axis=1), np.diff(times)
    cuts = 1 + np.flatnonzero(
        (pauses > LONGEST_BRIDGED_GAP_S - 1e-3)
        | (steps > _JUMP_M) & (steps > _JUMP_M_PER_S * pauses)
    )
    runs = [Motion(*run) for run in zip(np.split(joints, cuts), np.split(times, cuts), strict=True)]
    return Track(*(np.concatenate(parts) for parts in zip(*map(_steady_run, runs), strict=True)))
