"""Which points belong to a tracked person."""

import numpy as np
from jaxtyping import Bool, Float

from his_gpt_core.world.skeleton import BODY_PARTS, BONES, HIPS, KNEES, Joint

_FLESH_M = {
    "back": 0.18,
    "hips": 0.17,
    "neck": 0.14,
    "head": 0.15,
    "left knee": 0.11,
    "right knee": 0.11,
}
_LIMB_M = 0.08
_RADII_M = np.array([_FLESH_M.get(part, _LIMB_M) for part in BODY_PARTS])
_ENDS = {
    Joint.HEAD: Joint.NECK,
    Joint.LEFT_WRIST: Joint.LEFT_ELBOW,
    Joint.RIGHT_WRIST: Joint.RIGHT_ELBOW,
}
_END_LENGTH_M = 0.14
_LEG_M = 0.9


def inside_body(
    points: Float[np.ndarray, "3 points"], joints: Float[np.ndarray, "22 3"], margin_m: float
) -> Bool[np.ndarray, " points"]:
    """Within `margin_m` of capsules around the bones. Joints may be NaN."""
    inside = np.zeros(points.shape[1], bool)
    starts, ends, radii = _capsules(np.asarray(joints, float))
    if len(radii) == 0:
        return inside
    reach, corners = radii.max() + margin_m, np.vstack([starts, ends])
    low, high = (
        corner.astype(points.dtype)[:, None]
        for corner in (corners.min(0) - reach, corners.max(0) + reach)
    )
    near = np.flatnonzero(((points > low) & (points < high)).all(axis=0))
    middle, bones = corners.mean(axis=0), ends - starts
    local, starts = (
        (points[:, near] - middle[:, None]).astype(np.float32),
        (starts - middle).astype(np.float32),
    )
    lengths = (bones**2).sum(axis=1, keepdims=True).astype(np.float32) + 1e-9
    along = bones.astype(np.float32) @ local - (bones * starts).sum(axis=1, keepdims=True).astype(
        np.float32
    )
    share = (along / lengths).clip(0, 1)
    from_start = (
        (local**2).sum(axis=0) - 2 * starts @ local + (starts**2).sum(axis=1, keepdims=True)
    )
    inside[near] = (
        from_start - share * (2 * along - share * lengths) < (radii[:, None] + margin_m) ** 2
    ).any(axis=0)
    return inside


def _capsules(joints: Float[np.ndarray, "22 3"]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    seen = np.isfinite(joints).all(axis=1)
    capsules = []
    anchor = np.arange(len(joints))
    for parent, child in BONES:
        if not seen[child]:
            anchor[child] = anchor[parent]
        else:  # a bone that lacks a joint runs on to the next one that is seen
            capsules.append(
                (
                    joints[anchor[parent] if seen[anchor[parent]] else child],
                    joints[child],
                    _RADII_M[child],
                )
            )
    for end, before in _ENDS.items():
        if seen[end] and seen[before]:  # the crown and the fingers lie beyond the last joints
            onward = joints[end] - joints[before]
            tip = joints[end] + _END_LENGTH_M * onward / (np.linalg.norm(onward) + 1e-9)
            capsules.append((joints[end], tip, _RADII_M[end] - 0.02))
    for hip, knee in zip(HIPS, KNEES, strict=True):
        top = hip if seen[hip] else Joint.PELVIS
        if (
            seen[top] and not seen[knee]
        ):  # legs that the tracker cannot see may still be in the cloud
            capsules.append((joints[top], joints[top] - [0, 0, _LEG_M], _RADII_M[Joint.PELVIS]))
    starts, ends = (
        np.array([capsule[side] for capsule in capsules]).reshape(-1, 3) for side in (0, 1)
    )
    return starts, ends, np.array([capsule[2] for capsule in capsules])
