"""Brings joints to metres and Z up, and notices when they are plainly in other conventions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import BONES, FEET, Joint

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
UP_AXES = ("z", "y")
_UNIT_WORDS = {"m": "metres", "cm": "centimetres", "mm": "millimetres"}

# A body's scale is the mean length of its bones over a typical one.
_TYPICAL_BONE_M = 0.19
_TYPICAL_HEIGHT_M = 1.7
_SMALLEST_SCALE = 0.15
_LARGEST_SCALE = 4
_FASTEST_PERSON_M_S = 15.0
_SPEED_PERCENTILE = 60
_FEWEST_SPEEDS = 4

# Cosines of the angle between the torso and an axis.
_ALONG_Y_COSINE = 0.85
_EXACTLY_ALONG_Y_COSINE = 0.99
_ALONG_Z_COSINE = 0.9
_MOST_Z_UP_SHARE = 0.03  # With more of its frames upright along Z, a motion is Z up.
# Whoever lies rests on something level, at a likely height. The rise is how much that varies.
_RISE_PERCENTILES = (5, 95)
_LEVEL_RISE_M = 0.15
_NOT_LYING_RISE_M = 0.3
_LOWEST_SUPPORT_M = -0.06
_HIGHEST_SUPPORT_M = 0.9
_PLANTED_FEET_PERCENTILE = 10
_ON_FLOOR_M = 0.12


@dataclass(frozen=True)
class MotionOptions:
    """What the user says about a motion file. The fields are the arguments of `read_motion`."""

    fps: float | None = None
    up: str = "z"
    unit: str = "m"
    body_model_path: Path | str | None = None


def to_z_up(points: Float[np.ndarray, "*points 3"], up: str) -> Float[np.ndarray, "*points 3"]:
    """From Y up, a quarter turn about X. Swapping two axes instead would mirror the body."""
    require_choice("up axis", up, UP_AXES)
    return points if up == "z" else points[..., [0, 2, 1]] * [1, -1, 1]


def check_unit(motion: Motion, name: str, unit: str) -> None:
    """Refuse a motion, already converted from `unit`, whose size or speed is not a person's."""
    _check_size(motion, name, unit)
    # SMPL parameters always give a body of the right size, so there only the speed can tell.
    _check_speed(motion, name)


def _check_size(motion: Motion, name: str, unit: str) -> None:
    parents, children = np.array(BONES).T
    bones_m = np.linalg.norm(motion.joints[:, children] - motion.joints[:, parents], axis=-1)
    bones_m = bones_m[np.isfinite(bones_m) & (bones_m > 0)]
    scale = bones_m.mean() / _TYPICAL_BONE_M if len(bones_m) else 1.0
    if _SMALLEST_SCALE < scale < _LARGEST_SCALE:
        return

    def misfit(other_unit: str) -> float:
        return abs(np.log(scale * METRES_PER_UNIT[other_unit] / METRES_PER_UNIT[unit]))

    likely = min(METRES_PER_UNIT, key=misfit)
    raise HisError(
        ErrorCode.BAD_FILE,
        f"the body in {name} would be about {_TYPICAL_HEIGHT_M * scale:.3g} m tall: "
        f"is it in {_UNIT_WORDS[likely]}? Give --unit {likely}",
    )


def _check_speed(motion: Motion, name: str) -> None:
    steps_m = np.linalg.norm(np.diff(motion.joints[:, Joint.PELVIS], axis=0), axis=-1)
    speeds = steps_m / np.diff(motion.times)
    speeds = speeds[np.isfinite(speeds)]
    if len(speeds) < _FEWEST_SPEEDS:
        return
    speed = np.percentile(speeds, _SPEED_PERCENTILE)
    if speed > _FASTEST_PERSON_M_S:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the person in {name} would move at {speed:.0f} m/s: are the positions in millimetres "
            "or centimetres (give --unit mm or cm), or is the frame rate wrong (give --fps)?",
        )


def upright_along_y(motion: Motion) -> int:
    """1 or -1 if the body is upright along Y or -Y throughout.

    0 if it is not, or if it can be someone who lies that way.
    """
    torsos = motion.joints[:, Joint.NECK] - motion.joints[:, Joint.PELVIS]
    lengths = np.linalg.norm(torsos, axis=-1)
    seen = lengths > 0
    if not seen.any():
        return 0
    joints = motion.joints[seen]
    torsos = torsos[seen] / lengths[seen, None]
    along_y = np.median(torsos[:, 1])
    z_up_share = np.mean(torsos[:, 2] > _ALONG_Z_COSINE)
    if abs(along_y) < _ALONG_Y_COSINE or z_up_share > _MOST_Z_UP_SHARE:
        return 0

    lowest_m = np.nanmin(joints[..., 2], axis=1)
    rise_m = np.ptp(np.percentile(lowest_m, _RISE_PERCENTILES))
    if rise_m < _LEVEL_RISE_M and _LOWEST_SUPPORT_M < np.median(lowest_m) < _HIGHEST_SUPPORT_M:
        return 0
    direction = np.sign(along_y)
    is_upright = (
        rise_m > _NOT_LYING_RISE_M
        or _stands_on_zero(joints[:, FEET, 1] * direction)
        or abs(along_y) > _EXACTLY_ALONG_Y_COSINE
    )
    return int(direction) if is_upright else 0


def _stands_on_zero(foot_heights_m: Float[np.ndarray, "time feet"]) -> bool:
    if not np.isfinite(foot_heights_m).any():
        return False
    return bool(abs(np.nanpercentile(foot_heights_m, _PLANTED_FEET_PERCENTILE)) < _ON_FLOOR_M)


def check_up(motion: Motion, name: str, up: str) -> None:
    """Refuse a motion, already converted from `up`, whose body is upright along Y."""
    direction = upright_along_y(motion)
    if direction == 0:
        return
    if up == "y":
        cause = "is it Z-up already? Leave out --up y"
    elif direction > 0:
        cause = "is it Y-up? Give --up y"
    else:
        cause = (
            "is it in a camera's optical frame, with Y down? Move it into the scene's frame first"
        )
    raise HisError(ErrorCode.BAD_FILE, f"the person in {name} is on their side throughout: {cause}")
