"""A pose in words, part by part, from joint angles and heights. The paper uses PoseScript for this."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import Joint, facing, to_person_frame


def _angle_deg(first: np.ndarray, second: np.ndarray) -> float:
    cosine = first @ second / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-9)
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def _torso(body: np.ndarray) -> str | None:
    spine = body[Joint.NECK] - body[Joint.PELVIS]
    tilt = _angle_deg(spine, np.array([0.0, 0.0, 1.0]))
    if np.isnan(tilt):
        return None
    return (
        "upright"
        if tilt < 22
        else "level"
        if tilt > 70
        else "leaning forward"
        if spine[0] > 0
        else "leaning back"
    )


def _knee(body: np.ndarray, side: str) -> str | None:
    hip, knee, ankle = (body[Joint[f"{side}_{name}"]] for name in ("HIP", "KNEE", "ANKLE"))
    angle = _angle_deg(hip - knee, ankle - knee)
    if np.isnan(angle):
        return None
    return (
        "straight"
        if angle > 150
        else "slightly bent"
        if angle > 120
        else "bent"
        if angle > 65
        else "fully bent"
    )


def _hand(body: np.ndarray, side: str) -> str | None:
    wrist, shoulder, head = (
        body[Joint[f"{side}_WRIST"]],
        body[Joint[f"{side}_SHOULDER"]],
        body[Joint.HEAD],
    )
    if np.isnan(wrist + shoulder).any():
        return None
    rules = {
        "above the head": wrist[2] > head[2] + 0.1 and head[2] > shoulder[2] + 0.08,
        "near the face": np.linalg.norm(wrist - head) < 0.27,
        "stretched forward": wrist[0] - shoulder[0] > 0.38,
        "out to the side": abs(wrist[1] - shoulder[1]) > 0.35,
        "lowered": wrist[2] < shoulder[2] - 0.35,
    }
    return next((words for words, holds in rules.items() if holds), "close to the body")


def narrate_pose(joints: Float[np.ndarray, "22 3"]) -> list[str]:
    """Clauses such as `both knees are bent`. A hidden part gets none."""
    body = to_person_frame(joints, joints[Joint.PELVIS], facing(joints))
    clauses = [f"the torso is {torso}"] if (torso := _torso(body)) else []
    for part, describe in (("knee", _knee), ("hand", _hand)):
        left, right = describe(body, "LEFT"), describe(body, "RIGHT")
        if left and left == right:
            clauses.append(f"both {part}s are {left}")
        else:
            clauses += [
                f"the {side} {part} is {state}"
                for side, state in (("left", left), ("right", right))
                if state
            ]
    return clauses
