"""Motion as the networks see it: the same wherever the person is and whichever way they face."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import BONES, JOINT_COUNT, Joint, to_person_frame
from his_gpt_core.world.smpl import rest_offsets

POSE_WIDTH = 3 * (JOINT_COUNT - 1)
FEATURE_WIDTH = POSE_WIDTH + 4  # The pose, the pelvis's velocity, and the rate of turning.

_ARM_BONE_M = 0.25
# Added to the spine, so that a body whose spine is level or hidden still has a heading.
_UPRIGHT_BIAS_M = np.array([0, 0, 0.6])
_FASTEST_M_PER_S = 5
_FASTEST_TURN_RAD_PER_S = 6


def _rest_bones() -> Float[np.ndarray, "22 3"]:
    """Each joint's offset from its parent as (ahead, left, up), standing with the arms down."""
    bones = rest_offsets()[:, [2, 0, 1]]
    bones[Joint.LEFT_ELBOW :] = [0, 0, -_ARM_BONE_M]
    return bones


def heading(joints: Float[np.ndarray, "*time 22 3"]) -> Float[np.ndarray, "*time"]:
    """The angle that the body faces, in radians from +x, or NaN if it is hidden.

    Unlike `facing`, it is steady for one who lies on a side.
    """
    lefts = joints[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :]
    rights = joints[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :]
    leftward = np.nansum(lefts - rights, axis=-2)
    spine = np.nan_to_num(joints[..., Joint.NECK, :] - joints[..., Joint.PELVIS, :])
    ahead = np.cross(leftward, spine + _UPRIGHT_BIAS_M)
    angles = np.arctan2(ahead[..., 1], ahead[..., 0])
    return np.where(ahead[..., :2].any(axis=-1), angles, np.nan)


def turned(
    points: Float[np.ndarray, "*time points 3"], angles: Float[np.ndarray, "*time"] | float
) -> np.ndarray:
    """Points turned anticlockwise by `angles` radians, about the vertical through the origin."""
    backward = np.stack([np.cos(angles), -np.sin(angles)], axis=-1)[..., None, :]
    return to_person_frame(points, np.zeros(2), backward)


def _bridged(track: Float[np.ndarray, "time width"]) -> Float[np.ndarray, "time width"]:
    """The frames with a NaN, filled by linear interpolation."""
    seen = np.flatnonzero(np.isfinite(track).all(axis=1))
    if len(seen) in (0, len(track)):
        return track
    frames = np.arange(len(track))
    return np.stack([np.interp(frames, seen, column) for column in track[seen].T], axis=1)


def steady_heading(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, " time"]:
    """`heading` with no jump of a full turn, and carried across the frames where it is hidden."""
    angles = heading(joints)
    seen = np.isfinite(angles)
    angles[seen] = np.unwrap(angles[seen])
    return np.nan_to_num(_bridged(angles[:, None])[:, 0])


def completed(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """The joints, with a guess for each hidden one.

    A hidden joint moves with the body, and one that is never seen is where it would be at rest.
    """
    seen = np.isfinite(joints).all(axis=2)
    if seen.all():
        return joints
    anchor_joint = int(seen.sum(axis=0).argmax())
    anchor = np.nan_to_num(_bridged(joints[:, anchor_joint]))[:, None]
    angles = steady_heading(joints)
    local = turned(joints - anchor, -angles)
    local[:, anchor_joint] = 0
    local = np.stack([_bridged(track) for track in local.swapaxes(0, 1)], axis=1)
    _place_unseen_at_rest(local)
    return np.where(seen[..., None], joints, turned(local, angles) + anchor)


def _place_unseen_at_rest(local: Float[np.ndarray, "time 22 3"]) -> None:
    """Fill in the joints that are NaN, in place: up the skeleton from those known, then down."""
    known = np.isfinite(local).all(axis=(0, 2))
    rest = _rest_bones()
    for parent, child in reversed(BONES):
        if known[child] and not known[parent]:
            local[:, parent] = local[:, child] - rest[child]
            known[parent] = True
    for parent, child in BONES:
        if not known[child]:
            local[:, child] = local[:, parent] + rest[child]


def rate_of_change(values: np.ndarray, fps: float, reach_s: float = 0.2) -> np.ndarray:
    """The central difference along the first axis, per second, over `reach_s` on either side.

    A difference of neighbouring frames would be mostly jitter.
    """
    frames = np.arange(len(values))
    reach = max(round(reach_s * fps), 1)
    before = (frames - reach).clip(min=0)
    after = (frames + reach).clip(max=len(values) - 1)
    seconds = (after - before).clip(min=1) / fps
    return (values[after] - values[before]) / seconds.reshape(-1, *[1] * (values.ndim - 1))


def local_pose(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """Each joint from the pelvis, as (ahead, left, up)."""
    return turned(joints - joints[:, :1], -steady_heading(joints))


def motion_features(
    joints: Float[np.ndarray, "time 22 3"], fps: float
) -> Float[np.ndarray, "time 67"]:
    """The local pose in metres; the pelvis's velocity in m/s; the turn in rad/s."""
    joints = completed(joints)
    angles = steady_heading(joints)
    pose = local_pose(joints)[:, 1:].reshape(len(joints), POSE_WIDTH)
    velocity = turned(rate_of_change(joints[:, :1], fps), -angles)[:, 0]
    velocity = velocity.clip(-_FASTEST_M_PER_S, _FASTEST_M_PER_S)
    turn = rate_of_change(angles[:, None], fps)
    turn = turn.clip(-_FASTEST_TURN_RAD_PER_S, _FASTEST_TURN_RAD_PER_S)
    return np.concatenate([pose, velocity, turn], axis=1, dtype=np.float32)
