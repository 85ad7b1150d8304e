"""A tracker's raw joints, resampled at an even rate and smoothed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float
from scipy.ndimage import correlate1d

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import LONGEST_BRIDGED_GAP_S, Motion
from his_gpt_core.world.skeleton import FEET, HIPS, KNEES, SHOULDERS, Joint, facing

FPS = 10
_OVERSAMPLING = 3  # Joints are smoothed at so many times FPS.
_JOINT_SMOOTHING_S = 0.1
_VELOCITY_SMOOTHING_S = 0.3
_KERNEL_SIGMAS = 3
_SLOPE_RIDGE = 0.02  # Pulls a slope that few frames determine towards zero.
_TINY_DETERMINANT = 1e-12
_TINY_WEIGHT = 1e-9

# Nobody moves this far this fast between two frames.
# The map was corrected, or the tracker swapped two people.
_JUMP_M = 0.3
_JUMP_M_PER_S = 6.0
_GAP_MARGIN_S = 1e-3  # So that resampling bridges every pause that is left within a run.

# An upright adult's proportions, for joints that are hidden.
SHOULDER_ABOVE_PELVIS_M = 0.45
_NECK_ABOVE_SHOULDERS_M = 0.06
_PELVIS_ABOVE_HIPS_M = 0.07

_CHEST = [Joint.NECK, Joint.LEFT_COLLAR, Joint.RIGHT_COLLAR, *SHOULDERS]
_LOWER_BODY = [Joint.PELVIS, *HIPS, *KNEES, *FEET, Joint.SPINE1, Joint.SPINE2]
# Heights above the floor.
_LYING_PELVIS_M = 0.1
_GROUNDED_HEAD_M = 0.4  # Nobody sits with both head and chest lower.
_GROUNDED_CHEST_M = 0.28  # Nor crawls with the chest lower.
_UNDER_THE_FLOOR_M = -0.2  # Further than a tracker's noise puts a joint.
_LEFT_BEHIND_M = 0.25  # A pelvis this far above a grounded chest has not followed it down.


@dataclass(frozen=True, eq=False)
class Track:
    """The frames at FPS in which the body was seen, in the scene's frame.

    Attributes:
        velocity: Of the pelvis, horizontally, in metres a second.
        forward: The unit vector along which the body faces.
        breaks: Marks the first frame, and the first after each gap or jump.
    """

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
        """The index of the frame that is nearest in time."""
        return int(np.abs(self.times - time_s).argmin())

    def frames_between(self, start_s: float, end_s: float) -> slice:
        """From the frame nearest to `start_s` to the one nearest to `end_s`, both included."""
        return slice(self.frame_at(start_s), self.frame_at(end_s) + 1)


def _fit_lines(values: np.ndarray, width_s: float, fps: float) -> tuple[np.ndarray, np.ndarray]:
    """Local linear regression: the value and the slope of a line fitted around each frame.

    Unlike a moving average, it does not lag at the last frame. NaN values have no weight.
    """
    radius = round(_KERNEL_SIGMAS * width_s * fps)
    lags_s = np.arange(-radius, radius + 1) / fps
    kernel = np.exp(-0.5 * (lags_s / width_s) ** 2)
    seen = np.isfinite(values)
    weights = seen.astype(float)
    if seen.all():  # One column then stands for all.
        weights = np.ones((len(values), *[1] * (values.ndim - 1)))
    known = np.where(seen, values, 0.0)

    def moment(signal: np.ndarray, power: int) -> np.ndarray:
        return correlate1d(signal, kernel * lags_s**power, axis=0, mode="constant")

    # The weighted sums of the normal equations, where t is the lag and y the value.
    sum_1 = moment(weights, 0)
    sum_t = moment(weights, 1)
    sum_tt = moment(weights, 2)
    sum_y = moment(known, 0)
    sum_ty = moment(known, 1)
    ridge = _SLOPE_RIDGE * width_s**2 * sum_1**2
    determinant = sum_1 * sum_tt - sum_t**2 + ridge + _TINY_DETERMINANT
    slope = (sum_1 * sum_ty - sum_t * sum_y) / determinant
    intercept = (sum_y - slope * sum_t) / sum_1.clip(_TINY_WEIGHT)
    return np.where(seen, intercept, np.nan), slope


def mean_of_seen(joints: Float[np.ndarray, "time joints 3"]) -> Float[np.ndarray, "time 3"]:
    """The mean of the joints that each frame shows; NaN where it shows none."""
    seen = np.isfinite(joints).all(axis=-1, keepdims=True)
    counts = seen.sum(axis=1)
    return np.where(seen, joints, 0).sum(axis=1) / np.where(counts, counts, np.nan)


def chest_of(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 3"]:
    """The point between the shoulders, which a tracker sees more often than any other."""
    return mean_of_seen(joints[:, _CHEST])


def _is_head_down(
    joints: Float[np.ndarray, "time 22 3"], chest_m: Float[np.ndarray, " time"], floor_z: float
) -> Bool[np.ndarray, " time"]:
    top_m = np.fmax(chest_m, joints[:, Joint.HEAD, 2] - floor_z)
    return (top_m < _GROUNDED_HEAD_M) & (top_m > _UNDER_THE_FLOOR_M)


def is_grounded(
    joints: Float[np.ndarray, "time 22 3"], floor_z: float
) -> Bool[np.ndarray, " time"]:
    """Whether head and chest are so near the floor that the person lies, whatever the legs do."""
    chest_m = chest_of(joints)[:, 2] - floor_z
    hips_hidden = np.isnan(joints[:, HIPS, 2]).all(axis=1)
    return _is_head_down(joints, chest_m, floor_z) & (hips_hidden | (chest_m < _GROUNDED_CHEST_M))


def _has_invented_legs(
    joints: Float[np.ndarray, "time 22 3"], floor_z: float
) -> Bool[np.ndarray, " time"]:
    """Whether someone on the floor has legs that hang through it, or that still stand or sit."""
    chest_m = chest_of(joints)[:, 2] - floor_z
    pelvis_m = mean_of_seen(joints[:, [Joint.PELVIS, *HIPS]])[:, 2] - floor_z
    through_the_floor = (joints[:, _LOWER_BODY, 2] - floor_z < _UNDER_THE_FLOOR_M).any(axis=1)
    left_behind = (chest_m < _GROUNDED_CHEST_M) & (pelvis_m > chest_m + _LEFT_BEHIND_M)
    return _is_head_down(joints, chest_m, floor_z) & (through_the_floor | left_behind)


def _with_pelvis(
    joints: Float[np.ndarray, "time 22 3"], floor_z: float
) -> Float[np.ndarray, "time 22 3"]:
    """Where the pelvis is hidden or invented, take it from the hips, or from below the chest."""
    seen = np.isfinite(joints).all(axis=-1, keepdims=True)
    joints = np.where(seen, joints, np.nan).astype(float)
    invented = np.flatnonzero(_has_invented_legs(joints, floor_z))
    joints[invented[:, None], _LOWER_BODY] = np.nan
    shoulders = joints[:, SHOULDERS].mean(axis=1)
    # Someone on their side hides one shoulder.
    chest = chest_of(joints)
    is_down = _is_head_down(joints, chest[:, 2] - floor_z, floor_z)
    below = np.where(is_down[:, None], chest, shoulders) - np.array([0, 0, SHOULDER_ABOVE_PELVIS_M])
    below[:, 2] = below[:, 2].clip(min=floor_z + _LYING_PELVIS_M)
    hips = joints[:, HIPS].mean(axis=1)
    for joint, guess in (
        (Joint.NECK, shoulders + np.array([0, 0, _NECK_ABOVE_SHOULDERS_M])),
        (Joint.PELVIS, hips + np.array([0, 0, _PELVIS_ABOVE_HIPS_M])),
        (Joint.PELVIS, below),
    ):
        joints[:, joint] = np.where(np.isnan(joints[:, joint]), guess, joints[:, joint])
    return joints


def _unbroken_runs(
    joints: Float[np.ndarray, "time 22 3"], times: Float[np.ndarray, " time"]
) -> list[Motion]:
    """The motion, cut at each gap and jump so that nothing is smoothed across them."""
    steps_m = np.linalg.norm(np.diff(joints[:, Joint.PELVIS], axis=0), axis=1)
    pauses_s = np.diff(times)
    is_gap = pauses_s > LONGEST_BRIDGED_GAP_S - _GAP_MARGIN_S
    is_jump = (steps_m > _JUMP_M) & (steps_m > _JUMP_M_PER_S * pauses_s)
    cuts = 1 + np.flatnonzero(is_gap | is_jump)
    return list(map(Motion, np.split(joints, cuts), np.split(times, cuts)))


def _steady_run(motion: Motion) -> Track:
    fps = FPS * _OVERSAMPLING
    even = motion.resampled(fps)
    kept = slice((len(even) - 1) % _OVERSAMPLING, None, _OVERSAMPLING)  # Ends on the last frame.
    # Far from the map's origin, the fit would lose its precision.
    origin = even.joints[-1, Joint.PELVIS]
    smoothed, _ = _fit_lines(even.joints - origin, _JOINT_SMOOTHING_S, fps)
    joints = smoothed[kept]
    _, velocity = _fit_lines(joints[:, Joint.PELVIS, :2], _VELOCITY_SMOOTHING_S, FPS)
    is_first = np.arange(len(joints)) == 0
    return Track(even.times[kept], joints + origin, velocity, facing(joints), breaks=is_first)


def steady(motion: Motion, floor_z: float = -np.inf) -> Track:
    """The track of a motion of any rate, with jitter, hidden joints, gaps and jumps.

    Args:
        floor_z: The floor's height, if known. It shows up the legs that a tracker invents for
            someone who lies on it, and no pelvis is guessed to be beneath it.

    Raises:
        HisError: No frame shows where the pelvis is.
    """
    joints = _with_pelvis(motion.joints, floor_z)
    seen = np.isfinite(joints[:, Joint.PELVIS, 0])
    if not seen.any():
        raise HisError(ErrorCode.NO_PERSON, "no frame shows the person's pelvis, hips or shoulders")
    runs = [_steady_run(run) for run in _unbroken_runs(joints[seen], motion.times[seen])]
    return Track(
        times=np.concatenate([run.times for run in runs]),
        joints=np.concatenate([run.joints for run in runs]),
        velocity=np.concatenate([run.velocity for run in runs]),
        forward=np.concatenate([run.forward for run in runs]),
        breaks=np.concatenate([run.breaks for run in runs]),
    )
