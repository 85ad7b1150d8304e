"""What the activity classifier sees of a body: little that differs between skeletons, trackers and sizes."""

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from his_gpt_core.model.motion.features import completed, rate_of_change, steady_heading, turned
from his_gpt_core.world.skeleton import ANKLES, HIPS, KNEES, SHOULDERS, WRISTS, Joint

FPS = 10
BODY_WIDTH = 109
_ELBOWS = [Joint.LEFT_ELBOW, Joint.RIGHT_ELBOW]
_WATCHED = [*HIPS, *KNEES, *ANKLES, *SHOULDERS, *_ELBOWS, *WRISTS, Joint.HEAD]
_TYPICAL_TRUNK_M = 0.53


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)).clip(min=1e-4)


def body_features(joints: Float[np.ndarray, "time 22 3"]) -> Float[np.ndarray, "time 109"]:
    """From joints at 10 fps, NaN where hidden. What depends on a hidden joint is 0, and a flag says so."""
    seen = np.isfinite(joints).all(axis=2, keepdims=True)
    joints = gaussian_filter1d(completed(joints.astype(float)), 0.6, axis=0, mode="nearest")
    angles = steady_heading(joints)
    root = joints[:, HIPS].mean(axis=1, keepdims=True)
    pose = turned(joints - root, -angles)
    trunk = pose[:, SHOULDERS].mean(axis=1, keepdims=True)
    thighs, shins = pose[:, KNEES] - pose[:, HIPS], pose[:, ANKLES] - pose[:, KNEES]
    uppers, forearms = pose[:, _ELBOWS] - pose[:, SHOULDERS], pose[:, WRISTS] - pose[:, _ELBOWS]
    size = np.clip(np.median(_length(trunk)) / _TYPICAL_TRUNK_M, 0.5, 1.5)
    arm_m, leg_m = (
        np.median(_length(a) + _length(b)) for a, b in ((uppers, forearms), (thighs, shins))
    )
    up = trunk / _length(trunk)
    ahead = np.cross(pose[:, SHOULDERS[:1]] - pose[:, SHOULDERS[1:]], up)
    mouth = trunk + size * (0.16 * up + 0.1 * ahead / _length(ahead))
    arms, legs = (uppers + forearms) / arm_m, (thighs + shins) / leg_m
    to_mouth = (pose[:, WRISTS] - mouth) / size
    hand_speeds = rate_of_change(arms, FPS, 0.1)
    hands, feet = seen[:, WRISTS], seen[:, ANKLES]
    parts = [
        up,
        rate_of_change(up, FPS),
        np.tanh((pose[:, [Joint.HEAD]] - trunk) * 5) * seen[:, [Joint.HEAD]],
        (pose[:, SHOULDERS[:1]] - pose[:, SHOULDERS[1:]]) * 2,
        thighs / _length(thighs) * seen[:, KNEES],
        shins / _length(shins) * feet,
        legs * feet,
        rate_of_change(legs, FPS, 0.1) * feet,
        rate_of_change(_length(legs), FPS) * feet * 2,
        uppers / _length(uppers) * seen[:, _ELBOWS],
        forearms / _length(forearms) * hands,
        arms * hands,
        _length(arms) * hands * 2,
        np.tanh(hand_speeds * 0.7) * hands * 2,
        np.tanh(gaussian_filter1d(_length(hand_speeds), 4, axis=0, mode="nearest") * 0.7)
        * hands
        * 2,
        to_mouth * hands * 2,
        np.exp(-_length(to_mouth) * 5) * hands * 4,
        pose[:, WRISTS] / size * hands * 2,
        (pose[:, WRISTS[:1]] - pose[:, WRISTS[1:]]) * hands.all(axis=1, keepdims=True) * 2,
        (pose[:, WRISTS, 2:] - pose[:, ANKLES, 2:].min(axis=1, keepdims=True))
        * hands
        * feet
        / leg_m,
        np.tanh(turned(rate_of_change(root, FPS), -angles)) * 2,
        np.tanh(turned(rate_of_change(root, FPS, 0.7), -angles) * 2),
        np.tanh(_length(rate_of_change(root[..., :2], FPS, 0.4)) * 2) * 2,
        *(np.tanh(rate_of_change(angles, FPS, reach_s)) for reach_s in (0.3, 0.8)),
        *(np.tanh(np.abs(rate_of_change(angles, FPS, reach_s))) * 2 for reach_s in (0.3, 0.8)),
        ~seen[:, _WATCHED],
    ]
    return np.concatenate(
        [part.reshape(len(joints), -1) for part in parts], axis=1, dtype=np.float32
    ).clip(-6, 6)
