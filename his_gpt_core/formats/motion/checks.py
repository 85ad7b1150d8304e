"""Brings joints to metres and Z up, and notices when they are plainly in other conventions."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import BONES, FEET, Joint

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
UP_AXES = ("z", "y")
_TYPICAL_BONE_M = 0.19
_FASTEST_PERSON_M_S = 15.0


def to_z_up(points: Float[np.ndarray, "*points 3"], up: str) -> Float[np.ndarray, "*points 3"]:
    """A quarter turn about X. Swapping two axes instead would mirror the body."""
    require_choice("up axis", up, UP_AXES)
    return points if up == "z" else points[..., [0, 2, 1]] * [1, -1, 1]


def check_unit(motion: Motion, name: str, unit: str) -> None:
    parents, children = np.array(BONES).T
    bones = np.linalg.norm(motion.joints[:, children] - motion.joints[:, parents], axis=-1)
    bones = bones[np.isfinite(bones) & (bones > 0)]
    ratio = bones.mean() / _TYPICAL_BONE_M if len(bones) else 1.0
    if not 0.15 < ratio < 4:
        likely = min(
            METRES_PER_UNIT,
            key=lambda u: abs(np.log(ratio * METRES_PER_UNIT[u] / METRES_PER_UNIT[unit])),
        )
        words = {"m": "metres", "cm": "centimetres", "mm": "millimetres"}[likely]
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the body in {name} would be about {1.7 * ratio:.3g} m tall: is it in {words}? Give --unit {likely}",
        )
    # SMPL parameters always give a body of the right size, so there only the speed shows a wrong unit.
    speeds = np.linalg.norm(np.diff(motion.joints[:, Joint.PELVIS], axis=0), axis=-1) / np.diff(
        motion.times
    )
    speeds = speeds[np.isfinite(speeds)]
    if len(speeds) > 3 and np.percentile(speeds, 60) > _FASTEST_PERSON_M_S:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the person in {name} would move at {np.percentile(speeds, 60):.0f} m/s: are the positions in "
            "millimetres or centimetres (give --unit mm or cm), or is the frame rate wrong (give --fps)?",
        )


def upright_along_y(motion: Motion) -> int:
    """1 or -1 if the body is upright along Y or -Y throughout; 0 if not, or if it can be someone who lies that way."""
    torsos = motion.joints[:, Joint.NECK] - motion.joints[:, Joint.PELVIS]
    lengths = np.linalg.norm(torsos, axis=-1)
    seen = lengths > 0
    if not seen.any():
        return 0
    joints, torsos = motion.joints[seen], torsos[seen] / lengths[seen, None]
    along_y = np.median(torsos[:, 1])
    if abs(along_y) < 0.85 or np.mean(torsos[:, 2] > 0.9) > 0.03:
        return 0
    # Whoever lies rests on something level, at a likely height.
    lowest_m = np.nanmin(joints[..., 2], axis=1)
    rises_m = np.ptp(np.percentile(lowest_m, [5, 95]))
    if rises_m < 0.15 and -0.06 < np.median(lowest_m) < 0.9:
        return 0
    feet_y = joints[:, FEET, 1] * np.sign(along_y)
    stands_on_zero = np.isfinite(feet_y).any() and abs(np.nanpercentile(feet_y, 10)) < 0.12
    return int(np.sign(along_y)) if rises_m > 0.3 or stands_on_zero or abs(along_y) > 0.99 else 0


def check_up(motion: Motion, name: str, up: str) -> None:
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
