"""SMPL's 22 joints from any tracker's named 3D keypoints."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.motion.motion_file import LEAST_CONFIDENCE
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import JOINT_NAMES

SIDES = ("left", "right")


def _layout(text: str) -> tuple[str, ...]:
    """`*eye` stands for the left eye and then the right one."""
    return tuple(
        name
        for word in text.split()
        for name in ([f"{side}_{word[1:]}" for side in SIDES] if "*" in word else [word])
    )


LAYOUTS = {
    "coco17": _layout("nose *eye *ear *shoulder *elbow *wrist *hip *knee *ankle"),
    "mediapipe": _layout(
        "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer *ear *mouth *shoulder "
        "*elbow *wrist *pinky *index *thumb *hip *knee *ankle *heel *foot_index"
    ),
    "kinect_v2": _layout(
        "spine_base spine_mid neck head l_shoulder l_elbow l_wrist l_hand r_shoulder r_elbow r_wrist r_hand l_hip "
        "l_knee l_ankle l_foot r_hip r_knee r_ankle r_foot spine_shoulder l_hand_tip l_thumb r_hand_tip r_thumb"
    ),
    "azure_kinect": _layout(
        "pelvis spine_navel spine_chest neck l_clavicle l_shoulder l_elbow l_wrist l_hand l_hand_tip l_thumb "
        "r_clavicle r_shoulder r_elbow r_wrist r_hand r_hand_tip r_thumb l_hip l_knee l_ankle l_foot r_hip r_knee "
        "r_ankle r_foot head nose l_eye l_ear r_eye r_ear"
    ),
}
_SYNONYMS = {"clavicle": "collar", "foot_index": "foot", "big_toe": "foot", "toe": "foot"}
_NOT_PART_OF_A_NAME = {"joint", "type", "k4abt", "pose", "landmark"}
# How far each joint of the trunk is along the line from the hips to the shoulders, in SMPL's average body.
_ALONG_TRUNK = {
    "pelvis": 0.17,
    "spine1": 0.37,
    "spine2": 0.63,
    "spine3": 0.72,
    "neck": 1.11,
    "head": 1.25,
}


def joints_from_keypoints(
    points: Float[np.ndarray, "*time keypoints 3"],
    names: Sequence[str],
    confidences: Float[np.ndarray, "*time keypoints"] | None = None,
) -> Float[np.ndarray, "*time 22 3"]:
    """`names` names each keypoint, or is one key of `LAYOUTS`.

    A joint that the tracker has no name for is estimated from its neighbours. One that it has but did not see is NaN.
    """
    if len(names) == 1 and names[0].lower() in LAYOUTS:
        names = LAYOUTS[names[0].lower()]
    if len(names) != points.shape[-2]:
        raise HisError(
            ErrorCode.BAD_POSE, f"{points.shape[-2]} joints came with {len(names)} joint names"
        )
    seen = np.isfinite(points).all(axis=-1)
    if confidences is not None:
        if confidences.shape != seen.shape:
            raise HisError(
                ErrorCode.BAD_POSE, f"{seen.size} joints came with {confidences.size} confidences"
            )
        seen &= confidences >= LEAST_CONFIDENCE
    points = np.where(seen[..., None], points, np.nan)
    found = {name: points[..., index, :] for index, name in enumerate(_plain_names(tuple(names)))}
    if not any(name in found for name in JOINT_NAMES):
        raise HisError(
            ErrorCode.BAD_POSE,
            f"no joint name is known in {', '.join(names):.120}; use names such as left_shoulder, or just one of "
            f"{', '.join(LAYOUTS)}",
        )
    if not all(name in found for name in JOINT_NAMES):
        found = _estimates(found, np.full((*points.shape[:-2], 3), np.nan)) | found
    return np.stack([found[name] for name in JOINT_NAMES], axis=-2)


@lru_cache(maxsize=16)
def _plain_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """`LShoulder`, `SHOULDER_LEFT` and `JointType_ShoulderLeft` are all `left_shoulder`."""
    plain = []
    for name in names:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])", " ", name)
        words = [
            {"l": "left", "r": "right"}.get(word, word)
            for word in re.findall(r"[a-z0-9]+", spaced.lower())
        ]
        part = "_".join(
            word for word in words if word not in SIDES and word not in _NOT_PART_OF_A_NAME
        )
        part = re.sub(r"_(\d)$", r"\1", _SYNONYMS.get(part, part))
        plain.append("_".join([*(side for side in SIDES if side in words), part]))
    return tuple(plain)


def _estimates(found: dict[str, np.ndarray], hidden: np.ndarray) -> dict[str, np.ndarray]:
    def pair(part: str) -> list[np.ndarray]:
        return [found.get(f"{side}_{part}", hidden) for side in SIDES]

    def middle(part: str) -> np.ndarray:
        left, right = pair(part)
        return (left + right) / 2

    def first_seen(*choices: np.ndarray) -> np.ndarray:
        return np.select([np.isfinite(choice) for choice in choices], list(choices), np.nan)

    def unit(vector: np.ndarray) -> np.ndarray:
        return vector / (np.linalg.norm(vector, axis=-1, keepdims=True) + 1e-9)

    hips, shoulders = (
        first_seen(middle("hip"), *pair("hip")),
        first_seen(middle("shoulder"), *pair("shoulder")),
    )
    estimates = dict.fromkeys(JOINT_NAMES, hidden)
    estimates |= {name: hips + share * (shoulders - hips) for name, share in _ALONG_TRUNK.items()}
    estimates["pelvis"] = first_seen(estimates["pelvis"], hips)
    estimates["neck"] = first_seen(estimates["neck"], shoulders)
    estimates["head"] = first_seen(middle("ear"), estimates["head"], found.get("nose", hidden))
    leftward = unit(first_seen(np.subtract(*pair("hip")), np.subtract(*pair("shoulder"))))
    for side in SIDES:
        ankle = found.get(f"{side}_ankle", found.get(f"{side}_foot", hidden))
        shin = unit(found.get(f"{side}_knee", hidden) - ankle)
        estimates[f"{side}_ankle"] = ankle
        estimates[f"{side}_foot"] = ankle + 0.12 * np.cross(leftward, shin) - 0.05 * shin
        estimates[f"{side}_collar"] = (shoulders + found.get(f"{side}_shoulder", hidden)) / 2
        estimates[f"{side}_wrist"] = found.get(f"{side}_hand", hidden)
    return estimates
