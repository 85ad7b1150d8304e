"""Motion as the networks see it: the same wherever the person is and whichever way they face."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import BONES, JOINT_COUNT, Joint, to_person_frame
from his_gpt_core.world.smpl import rest_offsets

POSE_WIDTH = 3 * (JOINT_COUNT - 1)
FEATURE_WIDTH = POSE_WIDTH + 4


def _rest_bones() -> Float[np.ndarray, "22 3"]:
    """Each joint's offset from its parent as (ahead, left, up), standing with the arms down."""
    bones = rest_offsets()[:, [2, 0, 1]]
    bones[Joint.LEFT_ELBOW :] = [0, 0, -0.25]
    return bones


def heading(joints: Float[np.ndarray, "*time 22 3"]) -> Float[np.ndarray, "*time"]:
    """The angle that the body faces, NaN if hidden. Unlike `facing`, it is steady for one who lies on a side."""
    pairs = (
        joints[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :]
        - joints[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :]
    )
    leftward = np.nansum(pairs, axis=-2)
    spine = np.nan_to_num(joints[..., Joint.NECK, :] - joints[..., Joint.PELVIS, :])
    ahead = np.cross(leftward, spine + np.array([0, 0, 0.6]))
    return np.where(ahead[..., :2].any(axis=-1), np.arctan2(ahead[..., 1], ahead[..., 0]), np.nan)


def turned(
    points: Float[np.ndarray, "*time points 3"], angles: Float[np.ndarray, "*time"] | float
) -> np.ndarray:
    """Points turned about the vertical through the origin."""
    backward = np.stack([np.cos(angles), -np.sin(angles)], axis=-1)[..., None, :]
    return to_person_frame(points, np.zeros(2), backward)


def _bridged(track: Float[np.ndarray, "time width"]) -> Float[np.ndarray, "time width"]:
    seen = np.flatnonzero(np.isfinite(track).all(axis=1))
    if len(seen) in (0, len(track)):
        return track
    return np.stack(
        [np.interp(np.arange(len(track)), seen, column) for column in track[seen].T], axis=1
    )


def steady_heading(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, " time"]:
    """`heading` with no jump of a full turn, and carried across the frames where it is hidden."""
    angles = heading(joints)
    seen = np.isfinite(angles)
    angles[seen] = np.unwrap(angles[seen])
    return np.nan_to_num(_bridged(angles[:, None])[:, 0])


def completed(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 22 3"]:
    """A guess for each hidden joint: it moves with the body, and one that is never seen is where it is at rest."""
    seen = np.isfinite(joints).all(axis=2)
    if seen.all():
        return joints
    anchor_joint = int(seen.sum(axis=0).argmax())
    anchor = np.nan_to_num(_bridged(joints[:, anchor_joint]))[:, None]
    angles = steady_heading(joints)
    local = turned(joints - anchor, -angles)
    local[:, anchor_joint] = 0
    local = np.stack([_bridged(track) for track in local.swapaxes(0, 1)], axis=1)
    known, rest = np.isfinite(local).all(axis=(0, 2)), _rest_bones()
    for parent, child in reversed(BONES):
        if known[child] and not known[parent]:
            local[:, parent], known[parent] = local[:, child] - rest[child], True
    for parent, child in BONES:
        if not known[child]:
            local[:, child] = local[:, parent] + rest[child]
    return np.where(seen[..., None], joints, turned(local, angles) + anchor)


def rate_of_change(values: np.ndarray, fps: float, reach_s: float = 0.2) -> np.ndarray:
    """Along the first axis, over `reach_s` either side: a difference of neighbours would be mostly jitter."""
    frames = np.arange(len(values))
    reach = max(round(reach_s * fps), 1)
    before, after = (frames - reach).clip(min=0), (frames + reach).clip(max=len(values) - 1)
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
    velocity = turned(rate_of_change(joints[:, :1], fps), -angles)[:, 0].clip(-5, 5)
    turn = rate_of_change(angles[:, None], fps).clip(-6, 6)
    return np.concatenate([pose, velocity, turn], axis=1, dtype=np.float32)
