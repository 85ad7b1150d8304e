"""What the person attends to, and what they can see."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.space.surfaces import sight_in
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint

FARTHEST_M = 8.0  # Rays end here.
_EYE_ABOVE_PELVIS_M = 0.65  # Assumed where the head is hidden.
_TINY_M = 1e-6

# The cone of rays: yaw is from where the chest faces, and pitch is up from the horizontal.
_YAW_GRID, _PITCH_GRID = np.meshgrid(
    np.radians(np.arange(-36, 37, 4)), np.radians(np.arange(-66, 25, 4))
)
_YAWS = _YAW_GRID.ravel()
_PITCHES = _PITCH_GRID.ravel()

_RESTING_PITCH_RAD = np.radians(-12)
_LOWEST_PITCH_RAD = np.radians(-55)
_DIP_PER_LEAN = 0.6  # The gaze dips by this share of the angle at which the head leans forward.
# A ray's weight is a Gaussian around the gaze, and falls with the range of what it hits.
_YAW_SIGMA_RAD = np.radians(14)
_PITCH_SIGMA_RAD = np.radians(26)
_HALF_WEIGHT_RANGE_M = 2.5
_SMALLEST_SHARE = 1e-4

_MOST_SIGHT_LINES = 80
_OCCLUDER_CLEARANCE_M = 0.15  # Only what is this far in front of a point hides it.


def eye_of(joints: Float[np.ndarray, "22 3"]) -> Float[np.ndarray, " 3"]:
    """Where the person looks from: the head, or a place above the pelvis if that is hidden."""
    head = joints[Joint.HEAD]
    if np.isfinite(head).all():
        return head
    return joints[Joint.PELVIS] + np.array([0, 0, _EYE_ABOVE_PELVIS_M])


def _gaze_pitch_rad(joints: Float[np.ndarray, "22 3"], forward: Float[np.ndarray, " 2"]) -> float:
    chest_to_head = np.nan_to_num(joints[Joint.HEAD] - joints[Joint.SPINE3])
    lean_rad = np.arctan2(chest_to_head[:2] @ forward, abs(chest_to_head[2]) + _TINY_M)
    return np.clip(_RESTING_PITCH_RAD - _DIP_PER_LEAN * lean_rad, _LOWEST_PITCH_RAD, 0)


def _cone_of_rays(forward: Float[np.ndarray, " 2"]) -> Float[np.ndarray, "rays 3"]:
    yaws = np.arctan2(forward[1], forward[0]) + _YAWS
    horizontal = np.cos(_PITCHES)
    return np.column_stack([np.cos(yaws) * horizontal, np.sin(yaws) * horizontal, np.sin(_PITCHES)])


def _ray_weights(pitch_rad: float, ranges_m: Float[np.ndarray, " rays"]) -> np.ndarray:
    off_yaw = _YAWS / _YAW_SIGMA_RAD
    off_pitch = (_PITCHES - pitch_rad) / _PITCH_SIGMA_RAD
    gaussian = np.exp(-0.5 * off_yaw**2 - 0.5 * off_pitch**2)
    return gaussian / gaussian.sum() / (1 + (ranges_m / _HALF_WEIGHT_RANGE_M) ** 2)


def attention(
    scene: Scene, joints: Float[np.ndarray, "22 3"], forward: Float[np.ndarray, " 2"]
) -> dict[int, float]:
    """By id, each object's share of a cone of rays from the head, largest first.

    What is hidden gets none. 22 joints do not show where the eyes point, so the cone follows the
    chest, and dips as the head leans forward.
    """
    ids, ranges_m = sight_in(scene).cast(eye_of(joints), _cone_of_rays(forward), FARTHEST_M)
    weights = _ray_weights(_gaze_pitch_rad(joints, forward), ranges_m)
    hit = set(ids.tolist())
    things = [item for item in scene.things if item.id in hit and not item.is_floor]
    shares = {item.id: float(weights[ids == item.id].sum()) for item in things}
    largest_first = sorted(shares, key=lambda key: -shares[key])
    return {key: shares[key] for key in largest_first if shares[key] > _SMALLEST_SHARE}


def view_of(
    scene: Scene, eye: Float[np.ndarray, " 3"], item: SceneObject
) -> tuple[float, int | None]:
    """How well an object is seen from `eye`.

    Returns:
        The share of it that is in plain sight, and the id of what hides most of the rest, if any.
    """
    stride = 1 + len(item.points) // _MOST_SIGHT_LINES
    offsets = item.points[::stride] - eye
    lengths_m = np.linalg.norm(offsets, axis=1).clip(_TINY_M)
    ids, ranges_m = sight_in(scene).cast(eye, offsets / lengths_m[:, None], float(lengths_m.max()))
    hidden = (ids != item.id) & (ranges_m < lengths_m - _OCCLUDER_CLEARANCE_M)
    if not hidden.any():
        return 1.0, None
    occluders, counts = np.unique(ids[hidden], return_counts=True)
    return float(1 - hidden.mean()), int(occluders[counts.argmax()])
