"""Which joints touch which objects (appendix A.1 of the paper)."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import FEET, JOINT_COUNT, JOINT_NAMES

FARTHEST_M = 0.5


@dataclass(frozen=True)
class ContactRule:
    """A joint touches what is within its radius. Feet up to `hover_m` above the floor are taken to stand on it."""

    radii_m: tuple[float, ...]
    hover_m: float = 0.0


# Joints lie inside the body, and a wrist is a hand's length from the fingertips.
_FLESH_M = {"pelvis": 0.22, "hip": 0.2, "spine1": 0.18, "spine2": 0.18, "spine3": 0.18, "head": 0.12, "wrist": 0.16,
            "collar": 0.14, "neck": 0.13, "shoulder": 0.13}  # fmt: skip
PAPER = ContactRule((0.1,) * JOINT_COUNT)
FLESH = ContactRule(
    tuple(_FLESH_M.get(name.split("_")[-1], 0.1) for name in JOINT_NAMES), hover_m=0.35
)


def joint_distances(
    scene: Scene, joints: Float[np.ndarray, "time 22 3"]
) -> Float[np.ndarray, "time objects 22"]:
    """From each joint to each object's nearest point; infinite past FARTHEST_M, and for hidden joints."""
    distances = np.full((len(joints), len(scene.objects), JOINT_COUNT), np.inf, np.float32)
    for column, item in scene.near(joints, FARTHEST_M).items():
        near = (
            (joints > item.bounds[0] - FARTHEST_M) & (joints < item.bounds[1] + FARTHEST_M)
        ).all(axis=-1)
        if near.any():
            distances[:, column][near] = shape_of(item).surface.query(
                joints[near], distance_upper_bound=FARTHEST_M
            )[0]
    return distances


def contacts(
    scene: Scene, joints: Float[np.ndarray, "time 22 3"], rule: ContactRule = FLESH
) -> Bool[np.ndarray, "time objects 22"]:
    distances = joint_distances(scene, joints)
    touching = distances < np.array(rule.radii_m)
    floors = np.flatnonzero([item.is_floor for item in scene.objects])
    if rule.hover_m and len(floors):
        heights = np.nan_to_num(joints[:, FEET, 2] - scene.floor_z, nan=np.inf)
        planted = (heights < rule.hover_m) & (heights <= heights.min(axis=1, keepdims=True) + 0.15)
        frames, feet = np.nonzero(planted)
        foot_joints = np.array(FEET)[feet]
        beneath = floors[distances[:, floors][frames, :, foot_joints].argmin(axis=1)]
        touching[frames, beneath, foot_joints] = True
    return touching
