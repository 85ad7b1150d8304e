"""Which points belong to a tracked person, whose body is modelled as capsules around the bones."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from his_gpt_core.world.skeleton import BODY_PARTS, BONES, HIPS, KNEES, Joint

_PART_RADII_M = {
    "back": 0.18,
    "hips": 0.17,
    "neck": 0.14,
    "head": 0.15,
    "left knee": 0.11,
    "right knee": 0.11,
}
_LIMB_RADIUS_M = 0.08
# Of the bone that ends at each joint.
_RADII_M = np.array([_PART_RADII_M.get(part, _LIMB_RADIUS_M) for part in BODY_PARTS])

# The crown and the fingers lie beyond the last joints, in line with the joint before.
_JOINT_BEFORE_TIP = {
    Joint.HEAD: Joint.NECK,
    Joint.LEFT_WRIST: Joint.LEFT_ELBOW,
    Joint.RIGHT_WRIST: Joint.RIGHT_ELBOW,
}
_TIP_LENGTH_M = 0.14
_TIP_TAPER_M = 0.02
_LEG_LENGTH_M = 0.9
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class _Capsule:
    start: Float[np.ndarray, " 3"]
    end: Float[np.ndarray, " 3"]
    radius_m: float


def inside_body(
    points: Float[np.ndarray, "3 points"], joints: Float[np.ndarray, "22 3"], margin_m: float
) -> Bool[np.ndarray, " points"]:
    """Which points are within `margin_m` of the body. Hidden joints are NaN."""
    joints = np.asarray(joints, float)
    seen = np.isfinite(joints).all(axis=1)
    capsules = [*_bones(joints, seen), *_tips(joints, seen), *_hidden_legs(joints, seen)]
    inside = np.zeros(points.shape[1], bool)
    if not capsules:
        return inside
    starts = np.array([capsule.start for capsule in capsules])
    ends = np.array([capsule.end for capsule in capsules])
    reaches_m = np.array([capsule.radius_m for capsule in capsules]) + margin_m

    corners = np.vstack([starts, ends])
    low = (corners.min(axis=0) - reaches_m.max()).astype(points.dtype)
    high = (corners.max(axis=0) + reaches_m.max()).astype(points.dtype)
    near = np.flatnonzero(((points > low[:, None]) & (points < high[:, None])).all(axis=0))

    middle = corners.mean(axis=0)  # Measured from here, float32 is precise enough.
    squared_m2 = _squared_distances(
        points=(points[:, near] - middle[:, None]).astype(np.float32),
        starts=(starts - middle).astype(np.float32),
        steps=ends - starts,
    )
    inside[near] = (squared_m2 < reaches_m[:, None] ** 2).any(axis=0)
    return inside


def _squared_distances(
    points: Float[np.ndarray, "3 points"],
    starts: Float[np.ndarray, "segments 3"],
    steps: Float[np.ndarray, "segments 3"],
) -> Float[np.ndarray, "segments points"]:
    """From each point to each line segment, expanded into matrix products for speed."""
    squared_lengths = (steps**2).sum(axis=1, keepdims=True).astype(np.float32) + _EPSILON
    start_along = (steps * starts).sum(axis=1, keepdims=True).astype(np.float32)
    along = steps.astype(np.float32) @ points - start_along
    share = (along / squared_lengths).clip(0, 1)
    squared_starts = (starts**2).sum(axis=1, keepdims=True)
    from_start = (points**2).sum(axis=0) - 2 * starts @ points + squared_starts
    return from_start - share * (2 * along - share * squared_lengths)


def _bones(joints: Float[np.ndarray, "22 3"], seen: Bool[np.ndarray, " 22"]) -> list[_Capsule]:
    """From each joint that is seen to its nearest ancestor that is; with none, a sphere."""
    capsules = []
    stand_in = np.arange(len(joints))
    for parent, child in BONES:
        ancestor = stand_in[parent]
        if seen[child]:
            start = ancestor if seen[ancestor] else child
            capsules.append(_Capsule(joints[start], joints[child], _RADII_M[child]))
        else:
            stand_in[child] = ancestor
    return capsules


def _tips(joints: Float[np.ndarray, "22 3"], seen: Bool[np.ndarray, " 22"]) -> list[_Capsule]:
    capsules = []
    for last, before in _JOINT_BEFORE_TIP.items():
        if seen[last] and seen[before]:
            onward = joints[last] - joints[before]
            tip = joints[last] + _TIP_LENGTH_M * onward / (np.linalg.norm(onward) + _EPSILON)
            capsules.append(_Capsule(joints[last], tip, _RADII_M[last] - _TIP_TAPER_M))
    return capsules


def _hidden_legs(
    joints: Float[np.ndarray, "22 3"], seen: Bool[np.ndarray, " 22"]
) -> list[_Capsule]:
    """Legs that the tracker cannot see may still be in the cloud. They are taken to be upright."""
    capsules = []
    for hip, knee in zip(HIPS, KNEES, strict=True):
        top = hip if seen[hip] else Joint.PELVIS
        if seen[top] and not seen[knee]:
            foot = joints[top] - [0, 0, _LEG_LENGTH_M]
            capsules.append(_Capsule(joints[top], foot, _RADII_M[Joint.PELVIS]))
    return capsules
