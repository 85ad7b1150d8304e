"""What the person attends to, and what they can see."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.space.surfaces import sight_in
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint

FARTHEST_M = 8.0
_YAWS, _PITCHES = (
    angles.ravel()
    for angles in np.meshgrid(np.radians(np.arange(-36, 37, 4)), np.radians(np.arange(-66, 25, 4)))
)


def eye_of(joints: Float[np.ndarray, "22 3"]) -> Float[np.ndarray, " 3"]:
    head = joints[Joint.HEAD]
    return head if np.isfinite(head).all() else joints[Joint.PELVIS] + np.array([0, 0, 0.65])


def attention(
    scene: Scene, joints: Float[np.ndarray, "22 3"], forward: Float[np.ndarray, " 2"]
) -> dict[int, float]:
    """Each object's share of a cone of rays from the head, largest first. What is hidden gets none.

    22 joints do not show where the eyes point, so the cone follows the chest, and dips as the head leans forward.
    """
    lean = np.nan_to_num(joints[Joint.HEAD] - joints[Joint.SPINE3])
    pitch = np.clip(
        np.radians(-12) - 0.6 * np.arctan2(lean[:2] @ forward, abs(lean[2]) + 1e-6),
        np.radians(-55),
        0,
    )
    yaws = np.arctan2(forward[1], forward[0]) + _YAWS
    rays = np.column_stack(
        [np.cos(yaws) * np.cos(_PITCHES), np.sin(yaws) * np.cos(_PITCHES), np.sin(_PITCHES)]
    )
    ids, ranges = sight_in(scene).cast(eye_of(joints), rays, FARTHEST_M)
    weights = np.exp(
        -0.5 * (_YAWS / np.radians(14)) ** 2 - 0.5 * ((_PITCHES - pitch) / np.radians(26)) ** 2
    )
    weights = weights / weights.sum() / (1 + (ranges / 2.5) ** 2)
    hit = set(ids.tolist())
    things = [item for item in scene.things if item.id in hit and not item.is_floor]
    shares = {item.id: float(weights[ids == item.id].sum()) for item in things}
    return {
        key: shares[key]
        for key in sorted(shares, key=lambda key: -shares[key])
        if shares[key] > 1e-4
    }


def view_of(
    scene: Scene, eye: Float[np.ndarray, " 3"], item: SceneObject
) -> tuple[float, int | None]:
    """The share of an object that is in plain sight from `eye`, and the id of what hides most of the rest."""
    offsets = item.points[:: 1 + len(item.points) // 80] - eye
    lengths = np.linalg.norm(offsets, axis=1).clip(1e-6)
    ids, ranges = sight_in(scene).cast(eye, offsets / lengths[:, None], float(lengths.max()))
    hidden = (ids != item.id) & (ranges < lengths - 0.15)
    blockers, counts = np.unique(ids[hidden], return_counts=True)
    return float(1 - hidden.mean()), int(blockers[counts.argmax()]) if hidden.any() else None
