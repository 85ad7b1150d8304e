"""Edits to joint positions that keep a body whole."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import Joint

Joints = Float[np.ndarray, "time 22 3"]
# Each is (left, right).
ARMS = (
    (Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST),
    (Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST),
)
LEGS = (
    (Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.LEFT_FOOT),
    (Joint.RIGHT_HIP, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE, Joint.RIGHT_FOOT),
)
UPPER_BODY = [Joint.SPINE1, Joint.SPINE2, Joint.SPINE3, *range(Joint.NECK, Joint.RIGHT_WRIST + 1)]


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / length(vectors).clip(min=1e-9)


def ease(share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def chest_axes(joints: Joints) -> Float[np.ndarray, "time 3 3"]:
    """Rows: ahead, left and up of the chest."""
    up = unit(joints[:, Joint.NECK] - joints[:, Joint.PELVIS])
    ahead = unit(np.cross(joints[:, Joint.LEFT_SHOULDER] - joints[:, Joint.RIGHT_SHOULDER], up))
    return np.stack([ahead, np.cross(up, ahead), up], axis=1)


def with_limb_at(
    joints: Joints,
    limb: tuple[int, ...],
    target: Float[np.ndarray, "time 3"],
    bend_towards: np.ndarray,
) -> Joints:
    """The wrist or ankle as near `target` as the bones allow. `bend_towards` nudges the elbow or knee, in metres."""
    root, middle, end = (joints[:, joint] for joint in limb[:3])
    upper, lower = length(middle - root), length(end - middle)
    direction = unit(target - root)
    reach = length(target - root).clip(np.abs(upper - lower) + 0.03, 0.999 * (upper + lower))
    along = (upper**2 - lower**2 + reach**2) / (2 * reach)
    bend = middle - (root + end) / 2 + bend_towards
    bend = unit(bend - (bend * direction).sum(axis=-1, keepdims=True) * direction)
    moved = joints.copy()
    moved[:, limb[1]] = root + along * direction + np.sqrt((upper**2 - along**2).clip(min=0)) * bend
    moved[:, list(limb[2:])] += (root + reach * direction - end)[:, None]
    return moved


def with_wrist_at(
    joints: Joints, side: int, target: np.ndarray, weight: Float[np.ndarray, " time"]
) -> Joints:
    """`side` is 0 for left. The elbow hangs down and a little out."""
    wrist, weight = joints[:, ARMS[side][2]], weight[:, None]
    hanging = np.array([-0.05, -0.08 if side else 0.08, -0.15]) @ chest_axes(joints)
    return with_limb_at(joints, ARMS[side], wrist + weight * (target - wrist), weight * hanging)


def with_pelvis_raised(joints: Joints, rise_m: Float[np.ndarray, " time"]) -> Joints:
    """The feet stay where they are, as far as the legs reach."""
    raised = joints + rise_m[:, None, None] * np.array([0, 0, 1])
    for leg in LEGS:
        raised = with_limb_at(raised, leg, joints[:, leg[2]], 0.02 * chest_axes(joints)[:, 0])
    return raised


def leaning(joints: Joints, angles: Float[np.ndarray, " time"]) -> Joints:
    """The upper body tipped forward about the hips."""
    axis = unit(joints[:, [Joint.LEFT_HIP]] - joints[:, [Joint.RIGHT_HIP]])
    upper = joints[:, UPPER_BODY] - joints[:, :1]
    cosine, sine = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
    along = axis * (axis * upper).sum(axis=-1, keepdims=True)
    tipped = joints.copy()
    tipped[:, UPPER_BODY] = (
        joints[:, :1] + along + (upper - along) * cosine + np.cross(axis, upper) * sine
    )
    return tipped


def with_arms_of(
    joints: Joints, donor: Joints, weight: Float[np.ndarray, " time"], sides: tuple[int, ...]
) -> Joints:
    """The donor's arms, placed as they are from its neck, so that a hand at the mouth stays at the mouth."""
    spines = [length(body[0, Joint.NECK] - body[0, Joint.PELVIS]) for body in (joints, donor)]
    local = (
        (donor - donor[:, [Joint.NECK]])
        @ chest_axes(donor).swapaxes(1, 2)
        * (spines[0] / spines[1]) ** 0.5
    )
    wanted = joints + weight[:, None, None] * (
        joints[:, [Joint.NECK]] + local @ chest_axes(joints) - joints
    )
    for side in sides:
        shoulder, elbow, wrist = ARMS[side]
        own_bend, wanted_bend = (
            body[:, elbow] - (body[:, shoulder] + body[:, wrist]) / 2 for body in (joints, wanted)
        )
        joints = with_limb_at(joints, ARMS[side], wanted[:, wrist], wanted_bend - own_bend)
    return joints


def sampled(joints: Joints, frames: Float[np.ndarray, " wanted"]) -> Joints:
    """The motion at fractional frame numbers."""
    frames = frames.clip(0, len(joints) - 1)
    before = frames.astype(int)
    share = (frames - before)[:, None, None]
    return joints[before] * (1 - share) + joints[(before + 1).clip(max=len(joints) - 1)] * share


def looped(joints: Joints, count: int) -> Joints:
    """`count` frames, played forth and back."""
    period = max(2 * len(joints) - 2, 1)
    phase = np.arange(count) % period
    return joints[np.minimum(phase, period - phase)]
