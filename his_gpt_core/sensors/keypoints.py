"""SMPL's 22 joints from any tracker's named 3D keypoints."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.motion.arrays import LEAST_CONFIDENCE
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import JOINT_NAMES, LEAST_LENGTH_M

SIDES = ("left", "right")


def _layout(text: str) -> tuple[str, ...]:
    """The names in a list of words, where `*eye` stands for the left eye and then the right one."""
    names: list[str] = []
    for word in text.split():
        names += [f"{side}_{word[1:]}" for side in SIDES] if word.startswith("*") else [word]
    return tuple(names)


# The keypoints of well-known trackers, in their order.
LAYOUTS = {
    "coco17": _layout("nose *eye *ear *shoulder *elbow *wrist *hip *knee *ankle"),
    "mediapipe": _layout(
        "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer "
        "*ear *mouth *shoulder *elbow *wrist *pinky *index *thumb "
        "*hip *knee *ankle *heel *foot_index"
    ),
    "kinect_v2": _layout(
        "spine_base spine_mid neck head "
        "l_shoulder l_elbow l_wrist l_hand r_shoulder r_elbow r_wrist r_hand "
        "l_hip l_knee l_ankle l_foot r_hip r_knee r_ankle r_foot "
        "spine_shoulder l_hand_tip l_thumb r_hand_tip r_thumb"
    ),
    "azure_kinect": _layout(
        "pelvis spine_navel spine_chest neck "
        "l_clavicle l_shoulder l_elbow l_wrist l_hand l_hand_tip l_thumb "
        "r_clavicle r_shoulder r_elbow r_wrist r_hand r_hand_tip r_thumb "
        "l_hip l_knee l_ankle l_foot r_hip r_knee r_ankle r_foot "
        "head nose l_eye l_ear r_eye r_ear"
    ),
}
_SIDE_OF_INITIAL = {"l": "left", "r": "right"}
_SYNONYMS = {"clavicle": "collar", "foot_index": "foot", "big_toe": "foot", "toe": "foot"}
_NOT_PART_OF_A_NAME = {"joint", "type", "k4abt", "pose", "landmark"}
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])")
# How far each joint is along the line from the hips to the shoulders, in SMPL's average body.
_ALONG_TRUNK = {
    "pelvis": 0.17,
    "spine1": 0.37,
    "spine2": 0.63,
    "spine3": 0.72,
    "neck": 1.11,
    "head": 1.25,
}
_FOOT_AHEAD_OF_ANKLE_M = 0.12
_FOOT_BELOW_ANKLE_M = 0.05

_Keypoint = Float[np.ndarray, "*time 3"]


def joints_from_keypoints(
    points: Float[np.ndarray, "*time keypoints 3"],
    names: Sequence[str],
    confidences: Float[np.ndarray, "*time keypoints"] | None = None,
) -> Float[np.ndarray, "*time 22 3"]:
    """SMPL's joints, in the frame of the keypoints.

    A joint that the tracker has no name for is estimated from its neighbours. One that it has but
    did not see is NaN.

    Args:
        points: In metres, and NaN where hidden.
        names: A name for each keypoint in any usual spelling, or just one key of `LAYOUTS`.
        confidences: A keypoint below `LEAST_CONFIDENCE` is hidden.
    """
    if len(names) == 1 and names[0].lower() in LAYOUTS:
        names = LAYOUTS[names[0].lower()]
    if len(names) != points.shape[-2]:
        raise HisError(
            ErrorCode.BAD_POSE, f"{points.shape[-2]} joints came with {len(names)} joint names"
        )
    points = _hide_unseen(points, confidences)
    found = {name: points[..., index, :] for index, name in enumerate(_plain_names(tuple(names)))}
    if not any(name in found for name in JOINT_NAMES):
        raise HisError(
            ErrorCode.BAD_POSE,
            f"no joint name is known in {', '.join(names):.120}; "
            f"use names such as left_shoulder, or just one of {', '.join(LAYOUTS)}",
        )
    if not all(name in found for name in JOINT_NAMES):
        hidden = np.full((*points.shape[:-2], 3), np.nan)
        found = _estimate_joints(found, hidden) | found
    return np.stack([found[name] for name in JOINT_NAMES], axis=-2)


def _hide_unseen(
    points: Float[np.ndarray, "*time keypoints 3"],
    confidences: Float[np.ndarray, "*time keypoints"] | None,
) -> Float[np.ndarray, "*time keypoints 3"]:
    seen = np.isfinite(points).all(axis=-1)
    if confidences is not None:
        if confidences.shape != seen.shape:
            raise HisError(
                ErrorCode.BAD_POSE, f"{seen.size} joints came with {confidences.size} confidences"
            )
        seen &= confidences >= LEAST_CONFIDENCE
    return np.where(seen[..., None], points, np.nan)


@lru_cache(maxsize=16)
def _plain_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_plain_name(name) for name in names)


def _plain_name(name: str) -> str:
    """`LShoulder`, `SHOULDER_LEFT` and `JointType_ShoulderLeft` are all `left_shoulder`."""
    spaced = _CAMEL_CASE_BOUNDARY.sub(" ", name).lower()
    words = [_SIDE_OF_INITIAL.get(word, word) for word in re.findall(r"[a-z0-9]+", spaced)]
    sides = [side for side in SIDES if side in words]
    part = "_".join(word for word in words if word not in SIDES and word not in _NOT_PART_OF_A_NAME)
    part = _SYNONYMS.get(part, part)
    part = re.sub(r"_(\d)$", r"\1", part)  # SMPL writes `spine1`.
    return "_".join([*sides, part])


def _estimate_joints(found: dict[str, _Keypoint], hidden: _Keypoint) -> dict[str, _Keypoint]:
    """Each of SMPL's joints from the keypoints around it, or `hidden`, which is all NaN."""

    def pair(part: str) -> list[_Keypoint]:
        return [found.get(f"{side}_{part}", hidden) for side in SIDES]

    def middle(part: str) -> _Keypoint:
        left, right = pair(part)
        return (left + right) / 2

    hips = _first_seen(middle("hip"), *pair("hip"))
    shoulders = _first_seen(middle("shoulder"), *pair("shoulder"))
    estimates = dict.fromkeys(JOINT_NAMES, hidden)
    estimates |= {name: hips + share * (shoulders - hips) for name, share in _ALONG_TRUNK.items()}
    estimates["pelvis"] = _first_seen(estimates["pelvis"], hips)
    estimates["neck"] = _first_seen(estimates["neck"], shoulders)
    estimates["head"] = _first_seen(middle("ear"), estimates["head"], found.get("nose", hidden))

    leftward = _normalised(_first_seen(np.subtract(*pair("hip")), np.subtract(*pair("shoulder"))))
    for side in SIDES:
        ankle = found.get(f"{side}_ankle", found.get(f"{side}_foot", hidden))
        upward = _normalised(found.get(f"{side}_knee", hidden) - ankle)
        forward = np.cross(leftward, upward)
        foot = ankle + _FOOT_AHEAD_OF_ANKLE_M * forward - _FOOT_BELOW_ANKLE_M * upward
        estimates[f"{side}_ankle"] = ankle
        estimates[f"{side}_foot"] = foot
        estimates[f"{side}_collar"] = (shoulders + found.get(f"{side}_shoulder", hidden)) / 2
        estimates[f"{side}_wrist"] = found.get(f"{side}_hand", hidden)
    return estimates


def _first_seen(*choices: _Keypoint) -> _Keypoint:
    """In each frame, the first choice that is not hidden."""
    return np.select([np.isfinite(choice) for choice in choices], list(choices), np.nan)


def _normalised(vector: Float[np.ndarray, "*time 3"]) -> Float[np.ndarray, "*time 3"]:
    return vector / (np.linalg.norm(vector, axis=-1, keepdims=True) + LEAST_LENGTH_M)
