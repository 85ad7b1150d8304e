"""Edits to joint positions that keep every bone's length."""

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.skeleton import BONES, Joint

Joints = Float[np.ndarray, "time 22 3"]
Point = Float[np.ndarray, " 3"]
Place = Float[np.ndarray, " 2"]  # on the floor

LEFT = 0
RIGHT = 1
BOTH_SIDES = (LEFT, RIGHT)
ARMS = (
    (Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST),
    (Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST),
)
LEGS = (
    (Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.LEFT_FOOT),
    (Joint.RIGHT_HIP, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE, Joint.RIGHT_FOOT),
)
UPPER_BODY = [Joint.SPINE1, Joint.SPINE2, Joint.SPINE3, *range(Joint.NECK, Joint.RIGHT_WRIST + 1)]
UP = np.array([0, 0, 1])
HORIZONTAL = np.array([1, 1, 0])  # Multiplying by it drops the height.

_TINY_LENGTH = 1e-9
# A limb is never quite folded or quite straight, so that it always has a direction to bend in.
_FOLDED_MARGIN_M = 0.03
_STRAIGHTEST_SHARE = 0.999
_ELBOW_HINT_M = (-0.05, 0.08, -0.15)  # ahead, outward, up
_KNEE_HINT_AHEAD_M = 0.02


def length(vectors: np.ndarray) -> np.ndarray:
    """Euclidean lengths, with the last axis kept for broadcasting."""
    return np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors; a zero vector stays zero."""
    return vectors / length(vectors).clip(min=_TINY_LENGTH)


def ease(share: np.ndarray) -> np.ndarray:
    """Smoothstep: 0 up to 0, 1 from 1 on, and an S-curve between."""
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def angle_of(direction: Place) -> float:
    """Radians anticlockwise from +x."""
    return float(np.arctan2(direction[1], direction[0]))


def towards(angle: float) -> Place:
    """The horizontal unit vector at `angle` radians from +x."""
    return np.array([np.cos(angle), np.sin(angle)])


def wrapped(angle: float) -> float:
    """The same angle, from -pi to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def outward(side: int) -> np.ndarray:
    """The signs that turn (ahead, outward, up) on this side of the body into (ahead, left, up)."""
    return np.array([1, -1 if side == RIGHT else 1, 1])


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
    """Two-bone inverse kinematics: the wrist or ankle as near `target` as the bones allow.

    Args:
        limb: One of `ARMS` or `LEGS`. A foot moves with its ankle.
        bend_towards: Metres added to the present bend of the elbow or knee, to give the pole
            vector.
    """
    root, middle, end = (joints[:, joint] for joint in limb[:3])
    upper = length(middle - root)
    lower = length(end - middle)
    shortest = np.abs(upper - lower) + _FOLDED_MARGIN_M
    longest = _STRAIGHTEST_SHARE * (upper + lower)
    reach = length(target - root).clip(shortest, longest)
    direction = unit(target - root)

    # The law of cosines places the middle joint along the line to the target, and off it.
    along = (upper**2 - lower**2 + reach**2) / (2 * reach)
    off = np.sqrt((upper**2 - along**2).clip(min=0))
    pole = middle - (root + end) / 2 + bend_towards
    bend = unit(pole - (pole * direction).sum(axis=-1, keepdims=True) * direction)

    moved = joints.copy()
    moved[:, limb[1]] = root + along * direction + off * bend
    moved[:, list(limb[2:])] += (root + reach * direction - end)[:, None]
    return moved


def with_wrist_at(
    joints: Joints, side: int, target: np.ndarray, weight: Float[np.ndarray, " time"]
) -> Joints:
    """A wrist led to `target`, with the elbow hanging down and a little out.

    Args:
        side: `LEFT` or `RIGHT`.
        weight: 0 leaves the wrist where it is, and 1 takes it all the way.
    """
    _, _, wrist_joint = ARMS[side]
    wrist = joints[:, wrist_joint]
    weight = weight[:, None]
    hanging = (_ELBOW_HINT_M * outward(side)) @ chest_axes(joints)
    return with_limb_at(joints, ARMS[side], wrist + weight * (target - wrist), weight * hanging)


def with_pelvis_raised(joints: Joints, rise_m: Float[np.ndarray, " time"]) -> Joints:
    """The body lifted or lowered. The feet stay where they are, as far as the legs reach."""
    raised = joints + rise_m[:, None, None] * UP
    knees_ahead = _KNEE_HINT_AHEAD_M * chest_axes(joints)[:, 0]
    for leg in LEGS:
        _, _, ankle, _ = leg
        raised = with_limb_at(raised, leg, joints[:, ankle], knees_ahead)
    return raised


def leaning(joints: Joints, angles: Float[np.ndarray, " time"]) -> Joints:
    """The upper body tipped forward about the hips by `angles` radians (Rodrigues' formula)."""
    axis = unit(joints[:, [Joint.LEFT_HIP]] - joints[:, [Joint.RIGHT_HIP]])
    pelvis = joints[:, :1]
    upper = joints[:, UPPER_BODY] - pelvis
    cosine = np.cos(angles)[:, None, None]
    sine = np.sin(angles)[:, None, None]
    along = axis * (axis * upper).sum(axis=-1, keepdims=True)
    tipped = joints.copy()
    tipped[:, UPPER_BODY] = pelvis + along + (upper - along) * cosine + np.cross(axis, upper) * sine
    return tipped


def _spine_m(joints: Joints) -> np.ndarray:
    return length(joints[0, Joint.NECK] - joints[0, Joint.PELVIS])


def _elbow_bend(joints: Joints, side: int) -> Float[np.ndarray, "time 3"]:
    shoulder, elbow, wrist = ARMS[side]
    return joints[:, elbow] - (joints[:, shoulder] + joints[:, wrist]) / 2


def with_arms_of(
    joints: Joints, donor: Joints, weight: Float[np.ndarray, " time"], sides: tuple[int, ...]
) -> Joints:
    """The donor's arms, retargeted from neck to neck so that a hand at the mouth stays there.

    Args:
        weight: 0 keeps the body's own arms, and 1 takes the donor's.
        sides: Which arms, of `LEFT` and `RIGHT`.
    """
    scale = (_spine_m(joints) / _spine_m(donor)) ** 0.5
    from_neck = (donor - donor[:, [Joint.NECK]]) @ chest_axes(donor).swapaxes(1, 2) * scale
    retargeted = joints[:, [Joint.NECK]] + from_neck @ chest_axes(joints)
    wanted = joints + weight[:, None, None] * (retargeted - joints)
    for side in sides:
        _, _, wrist = ARMS[side]
        bend_towards = _elbow_bend(wanted, side) - _elbow_bend(joints, side)
        joints = with_limb_at(joints, ARMS[side], wanted[:, wrist], bend_towards)
    return joints


def with_bones(joints: Joints, lengths: Float[np.ndarray, " 22"]) -> Joints:
    """Each bone at its given length, pointing as before. Blending two poses shortens the limbs."""
    mended = joints.copy()
    for parent, child in BONES:
        direction = unit(joints[:, child] - joints[:, parent])
        mended[:, child] = mended[:, parent] + lengths[child] * direction
    return mended


def sampled(joints: Joints, frames: Float[np.ndarray, " wanted"]) -> Joints:
    """The motion at fractional frame numbers, by linear interpolation."""
    frames = frames.clip(0, len(joints) - 1)
    before = frames.astype(int)
    after = (before + 1).clip(max=len(joints) - 1)
    share = (frames - before)[:, None, None]
    return joints[before] * (1 - share) + joints[after] * share


def looped(joints: Joints, count: int) -> Joints:
    """`count` frames, played forth and back."""
    period = max(2 * len(joints) - 2, 1)
    phase = np.arange(count) % period
    return joints[np.minimum(phase, period - phase)]
