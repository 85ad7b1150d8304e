"""A pose in words, part by part, from joint angles and heights. The paper uses PoseScript."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import Joint, facing, to_person_frame

Pose = Float[np.ndarray, "22 3"]

_UP = np.array([0.0, 0.0, 1.0])
_EPSILON = 1e-9

# The spine's tilt from the vertical.
_UPRIGHT_DEG = 22
_LEVEL_DEG = 70

# The angle between thigh and shin that each word needs.
_KNEE_ANGLES_DEG = {"straight": 150, "slightly bent": 120, "bent": 65}

_ABOVE_HEAD_M = 0.1
_HEAD_UP_M = 0.08  # Over the shoulder. A lower head is lying or bowed, and any hand is above it.
_NEAR_FACE_M = 0.27
# The wrist's offset from its shoulder.
_FORWARD_M = 0.38
_SIDEWAYS_M = 0.35
_LOWERED_M = 0.35


def _angle_deg(first: np.ndarray, second: np.ndarray) -> float:
    cosine = first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), _EPSILON)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def _torso(body: Pose) -> str | None:
    spine = body[Joint.NECK] - body[Joint.PELVIS]
    tilt_deg = _angle_deg(spine, _UP)
    if np.isnan(tilt_deg):
        return None
    if tilt_deg < _UPRIGHT_DEG:
        return "upright"
    if tilt_deg > _LEVEL_DEG:
        return "level"
    return "leaning forward" if spine[0] > 0 else "leaning back"


def _knee(body: Pose, side: str) -> str | None:
    hip = body[Joint[f"{side}_HIP"]]
    knee = body[Joint[f"{side}_KNEE"]]
    ankle = body[Joint[f"{side}_ANKLE"]]
    angle_deg = _angle_deg(hip - knee, ankle - knee)
    if np.isnan(angle_deg):
        return None
    for words, least_deg in _KNEE_ANGLES_DEG.items():
        if angle_deg > least_deg:
            return words
    return "fully bent"


def _hand(body: Pose, side: str) -> str | None:
    wrist = body[Joint[f"{side}_WRIST"]]
    shoulder = body[Joint[f"{side}_SHOULDER"]]
    head = body[Joint.HEAD]
    if np.isnan(wrist + shoulder).any():
        return None
    if wrist[2] > head[2] + _ABOVE_HEAD_M and head[2] > shoulder[2] + _HEAD_UP_M:
        return "above the head"
    if np.linalg.norm(wrist - head) < _NEAR_FACE_M:
        return "near the face"
    if wrist[0] - shoulder[0] > _FORWARD_M:
        return "stretched forward"
    if abs(wrist[1] - shoulder[1]) > _SIDEWAYS_M:
        return "out to the side"
    if wrist[2] < shoulder[2] - _LOWERED_M:
        return "lowered"
    return "close to the body"


def _pair_clauses(part: str, left: str | None, right: str | None) -> list[str]:
    if left and left == right:
        return [f"both {part}s are {left}"]
    states = {"left": left, "right": right}
    return [f"the {side} {part} is {state}" for side, state in states.items() if state]


def narrate_pose(joints: Pose) -> list[str]:
    """Clauses such as `both knees are bent`. A hidden part gets none."""
    body = to_person_frame(joints, joints[Joint.PELVIS], facing(joints))
    torso = _torso(body)
    clauses = [f"the torso is {torso}"] if torso else []
    clauses += _pair_clauses("knee", _knee(body, "LEFT"), _knee(body, "RIGHT"))
    clauses += _pair_clauses("hand", _hand(body, "LEFT"), _hand(body, "RIGHT"))
    return clauses
