"""Joints from SMPL parameters, by forward kinematics over an average skeleton.

This needs no licensed model file.
"""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.skeleton import BONES, JOINT_COUNT, JOINT_NAMES

BODY_MODELS = ("smpl", "smplh", "smplx")
POSE_LENGTHS = (66, 72, 156, 165)  # The body alone, SMPL, SMPL-H and SMPL-X.

# Each joint's offset from its parent, as (SMPL and SMPL-H, SMPL-X). Y is up and Z is forward.
# A limb's are those of the left side.
_OFFSETS_CM = {
    "pelvis": ((0, -22, 3), (0, -37, 1)),
    "hip": ((7, -9, -1), (5, -10, -2)),
    "spine1": ((0, 11, -3), (0, 11, -2)),
    "knee": ((4, -38, -1), (5, -41, -1)),
    "spine2": ((0, 14, 0), (0, 15, -1)),
    "ankle": ((-1, -40, -4), (-3, -44, -2)),
    "spine3": ((0, 5, 3), (0, 6, 2)),
    "foot": ((3, -5, 12), (4, -7, 13)),
    "neck": ((0, 21, -4), (0, 17, -3)),
    "collar": ((8, 12, -4), (5, 9, -1)),
    "head": ((0, 6, 5), (0, 18, 2)),
    "shoulder": ((9, 3, -1), (12, 6, -1)),
    "elbow": ((26, -1, -2), (28, -5, -3)),
    "wrist": ((25, 1, 0), (27, 1, -1)),
}


def rest_offsets(body_model: str = "smpl") -> Float[np.ndarray, "22 3"]:
    """Each joint's offset from its parent in the rest pose; the pelvis's is from `transl`."""
    require_choice("body model", body_model, BODY_MODELS, ErrorCode.BAD_POSE)
    column = 1 if body_model == "smplx" else 0
    parts = [name.split("_")[-1] for name in JOINT_NAMES]
    offsets = np.array([_OFFSETS_CM[part][column] for part in parts]) / 100
    is_right = [name.startswith("right") for name in JOINT_NAMES]
    offsets[is_right, 0] *= -1
    return offsets


def rotation_matrices(
    axis_angles: Float[np.ndarray, "*batch 3"],
) -> Float[np.ndarray, "*batch 3 3"]:
    """Rodrigues' formula, written with sinc so that it holds at zero."""
    angle = np.linalg.norm(axis_angles, axis=-1)[..., None, None]
    skew = np.cross(np.eye(3), axis_angles[..., None, :])
    sine_term = np.sinc(angle / np.pi)  # sin(angle) / angle
    cosine_term = 0.5 * np.sinc(angle / (2 * np.pi)) ** 2  # (1 - cos(angle)) / angle**2
    return np.eye(3) + sine_term * skew + cosine_term * (skew @ skew)


def joints_from_smpl(
    transl: Float[np.ndarray, "*time 3"],
    pose: Float[np.ndarray, "*time values"],
    body_model: str = "smpl",
) -> Float[np.ndarray, "*time 22 3"]:
    """The joints, in the frame of `transl`.

    Args:
        transl: SMPL's translation in metres, which is not the place of the pelvis.
        pose: `global_orient` followed by `body_pose`, as axis-angles. Hands and face are ignored.
        body_model: One of `BODY_MODELS`.
    """
    transl = np.asarray(transl, float)
    pose = np.asarray(pose, float)
    if pose.ndim == 0 or pose.shape[-1] not in POSE_LENGTHS:
        raise HisError(
            ErrorCode.BAD_POSE,
            f"a pose has 66, 72, 156 or 165 values a frame; got shape {pose.shape}",
        )
    if transl.shape != (*pose.shape[:-1], 3):
        raise HisError(
            ErrorCode.BAD_POSE,
            f"transl has shape {transl.shape}, which does not fit a pose of {pose.shape}",
        )
    offsets = rest_offsets(body_model)
    frames = pose.shape[:-1]
    rotations = rotation_matrices(pose[..., : 3 * JOINT_COUNT].reshape(*frames, JOINT_COUNT, 3))
    joints = np.empty((*frames, JOINT_COUNT, 3))
    joints[..., 0, :] = transl + offsets[0]
    # A parent comes before its children, so its rotation is no longer a local one when it is used.
    for parent, child in BONES:
        bone = rotations[..., parent, :, :] @ offsets[child]
        joints[..., child, :] = joints[..., parent, :] + bone
        rotations[..., child, :, :] = rotations[..., parent, :, :] @ rotations[..., child, :, :]
    return joints
