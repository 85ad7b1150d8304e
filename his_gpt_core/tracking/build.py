"""A body's bone lengths, and whether two bodies can be the same."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import MIRRORED, Joint

# Each is averaged with its twin on the other side. Memory files keep the lengths in this order.
_BONES = (
    (Joint.LEFT_HIP, Joint.LEFT_KNEE),
    (Joint.LEFT_KNEE, Joint.LEFT_ANKLE),
    (Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW),
    (Joint.LEFT_ELBOW, Joint.LEFT_WRIST),
    (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER),
    (Joint.LEFT_HIP, Joint.LEFT_SHOULDER),
)
_ENDS = np.array([_BONES, np.array(MIRRORED)[np.array(_BONES)]])  # By side, bone and end.
_FEWEST_BONES = 3  # Fewer say nothing about a body's size.
_OTHER_SIZE_SHARE = 0.08  # Bodies that differ by more than this, beyond doubt, are two people.
_DOUBT_ERRORS = 3.0  # The doubt, in standard errors.
_POSE_ERROR_SHARE = 0.05  # The error of a size from one pose, with 3 cm of noise on its joints.
_FEWEST_FOR_SPREAD = 6  # From this many poses on, their own spread gives that error.
_LEAST_WEIGHT = 0.05  # Of a new measurement in the running estimate.

Build = tuple[float, ...]  # In metres, with 0 for a bone that was never seen.


@dataclass(frozen=True)
class SizeGap:
    """By what share some poses are larger or smaller than a build, and that share's error."""

    share: float = 0.0
    error: float = _POSE_ERROR_SHARE

    @property
    def is_clear(self) -> bool:
        return self.share > _OTHER_SIZE_SHARE + _DOUBT_ERRORS * self.error


def size_gap(build: Build, poses: Float[np.ndarray, "time 22 3"]) -> SizeGap:
    """Takes the median over the bones, so that a few invented joints do not change it."""
    if len(build) != len(_BONES):
        return SizeGap()
    known = np.array(build)
    ratios = _bone_lengths(poses) / np.where(known > 0, known, np.nan)
    ratios = ratios[np.isfinite(ratios).sum(axis=1) >= _FEWEST_BONES]
    if len(ratios) == 0:
        return SizeGap()
    sizes = np.log(_seen_median(ratios))
    spread = sizes.std(ddof=1) if len(sizes) >= _FEWEST_FOR_SPREAD else _POSE_ERROR_SHARE
    return SizeGap(abs(float(np.median(sizes))), float(spread / np.sqrt(len(sizes))))


def refined(build: Build, poses: Float[np.ndarray, "time 22 3"], earlier_count: int) -> Build:
    """A running mean of medians: a build from `earlier_count` measurements, with one more."""
    measured = _seen_median(_bone_lengths(poses).T)
    known = np.array(build) if len(build) == len(_BONES) else np.zeros(len(_BONES))
    weight = max(1 / (earlier_count + 1), _LEAST_WEIGHT)
    blended = np.where(known > 0, known + weight * (measured - known), measured)
    lengths = np.where(np.isfinite(measured), blended, known)
    return tuple(lengths.tolist()) if lengths.any() else ()


def _bone_lengths(poses: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time bones"]:
    """NaN where a bone is hidden on both sides, or has no length."""
    sides = np.linalg.norm(poses[:, _ENDS[..., 0]] - poses[:, _ENDS[..., 1]], axis=-1)
    sides[sides == 0] = np.nan
    longer = np.fmax(sides[:, 0], sides[:, 1])
    shorter = np.fmin(sides[:, 0], sides[:, 1])
    return (longer + shorter) / 2


def _seen_median(rows: Float[np.ndarray, "rows values"]) -> Float[np.ndarray, " rows"]:
    """As `np.nanmedian`, which is ten times slower here and warns of a row that is all NaN."""
    ordered = np.sort(rows, axis=1)
    counts = np.isfinite(rows).sum(axis=1)
    each = np.arange(len(rows))
    return (ordered[each, (counts - 1) // 2] + ordered[each, counts // 2]) / 2
