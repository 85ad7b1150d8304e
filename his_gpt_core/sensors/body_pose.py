"""Joints from a `SmplPose` message, and what a stream of them says about its conventions."""

from collections import deque
from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from his_gpt_core.sensors.keypoints import LAYOUTS, joints_from_keypoints
from his_gpt_core.sensors.messages import Message, xyz
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import JOINT_COUNT, JOINT_NAMES, Joint
from his_gpt_core.world.smpl import POSE_LENGTHS, joints_from_smpl

Joints = Float[np.ndarray, "22 3"]
ExactJoints = Callable[[np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]

MAX_KEYPOINTS = 1000
MAX_ID_LENGTH = 128
_LARGEST_BODY_M = 4.0
_SMPL_JOINT_COUNTS = (22, 24, 52, 55)


def decode_pose(
    message: Message, metres_per_unit: float = 1.0, exact_joints: ExactJoints | None = None
) -> Joints:
    """In the message's own frame, NaN where hidden. `exact_joints` maps `transl`, pose and `betas` to joints."""
    if len(message.person_id) > MAX_ID_LENGTH:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"person_id is longer than the limit of {MAX_ID_LENGTH} characters",
        )
    if len(message.joints):
        joints = _given_joints(message) * metres_per_unit
    else:
        joints = _posed_joints(message, metres_per_unit, exact_joints)
    seen = joints[np.isfinite(joints).all(axis=1)]
    if len(seen) == 0:
        raise HisError(ErrorCode.BAD_POSE, "the pose has no joint that is finite and confident")
    if np.abs(seen).max() > 1e8:
        raise HisError(ErrorCode.BAD_POSE, f"the pose has a joint {np.abs(seen).max():.3g} m away")
    size_m = np.ptp(seen, axis=0).max()
    if size_m > _LARGEST_BODY_M:
        cause = "is a joint misplaced? Send NaN for a hidden one"
        if size_m > 40:
            unit, word = ("mm", "millimetres") if size_m > 300 else ("cm", "centimetres")
            cause = f"is it in {word}? Set pose_unit to {unit}"
        raise HisError(ErrorCode.BAD_POSE, f"the body is {size_m:.4g} m across: {cause}")
    if len(seen) > 8 and size_m < 0.1:
        raise HisError(
            ErrorCode.BAD_POSE, f"the body is only {size_m:.3f} m across: is pose_unit right?"
        )
    return joints


def _given_joints(message: Message) -> Joints:
    count, names = len(message.joints), list(message.joint_names)
    if count > MAX_KEYPOINTS:
        raise HisError(
            ErrorCode.OVER_LIMIT, f"the pose has {count} joints, and the limit is {MAX_KEYPOINTS}"
        )
    if not names:
        if count not in _SMPL_JOINT_COUNTS:
            raise HisError(
                ErrorCode.BAD_POSE,
                f"the pose has {count} joints, not SMPL's 22: name each in joint_names, or give just one of "
                f"{', '.join(LAYOUTS)}",
            )
        names = [*JOINT_NAMES, *[""] * (count - JOINT_COUNT)]
    points = np.array([xyz(point) for point in message.joints], float)
    points[~points.any(axis=1)] = np.nan  # a joint that a tracker left unset
    return joints_from_keypoints(
        points, names, np.array(message.confidences) if len(message.confidences) else None
    )


def _posed_joints(
    message: Message, metres_per_unit: float, exact_joints: ExactJoints | None
) -> Joints:
    transl, betas = (
        np.array(message.transl, float) * metres_per_unit,
        np.array(message.betas, float),
    )
    pose = np.concatenate([message.global_orient, message.body_pose]).astype(float)
    if (
        len(transl) != 3
        or len(message.global_orient) not in (0, 3)
        or len(pose) not in POSE_LENGTHS
    ):
        raise HisError(
            ErrorCode.BAD_POSE,
            "a pose needs joints, or 3 values of transl and 66, 72, 156 or 165 of global_orient and body_pose "
            f"together; this has {len(transl)}, and {len(message.global_orient)} + {len(message.body_pose)}",
        )
    pose = np.where(np.abs(pose) < 1e3, pose, np.nan)
    if exact_joints is not None:
        return exact_joints(transl, pose, betas if len(betas) else None)
    body_model = message.body_model.lower().replace("-", "").replace("+", "")
    return joints_from_smpl(transl, pose, body_model or ("smplx" if len(pose) == 165 else "smpl"))


class UprightCheck:
    """Notices bodies that stay upside down, or that move about on their side, as a wrong frame makes them."""

    def __init__(self) -> None:
        self._trunks: deque[np.ndarray] = deque(maxlen=60)

    def add(self, joints: Joints) -> None:
        self._trunks.append(joints[[Joint.PELVIS, Joint.NECK]])

    def warning(self) -> str:
        trunks = np.array(self._trunks).reshape(-1, 2, 3)
        trunks = trunks[np.isfinite(trunks).all(axis=(1, 2))]
        if len(trunks) < 10:
            return ""
        upward = trunks[:, 1] - trunks[:, 0]
        upward /= np.linalg.norm(upward, axis=1, keepdims=True) + 1e-9
        if np.mean(upward[:, 2] < -0.7) > 0.9:
            return "the body is upside down: check the pose's frame_id and its transform"
        heights = trunks[:, 0, 2]
        if np.mean(np.abs(upward[:, 1]) > 0.85) > 0.9 and (
            np.ptp(heights) > 0.3 or not -0.1 < heights.mean() < 1.2
        ):
            if upward[:, 1].mean() > 0:
                return "the body is upright along Y: if the poses are Y-up, set pose_up to y"
            return "the body is upright along -Y, as in a camera's optical frame: give that frame as frame_id"
        if np.median(np.linalg.norm(np.diff(trunks[::6, 0], axis=0), axis=1)) > 30:
            return "the body jumps tens of metres: if transl is in millimetres, set pose_unit to mm"
        return ""
