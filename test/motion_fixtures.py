"""Motion, a body model and a small library, made from the average skeleton."""

import numpy as np
from scipy.spatial.transform import Rotation

from his_gpt_core.formats.motion.library import FPS, Clip, write_library
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import BONES, PARENTS, Joint
from his_gpt_core.world.smpl import joints_from_smpl, rest_offsets

UPRIGHT_FACING_X = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]]).as_rotvec()


def smpl_parameters(seconds=3.0, speed=1.1, seated=0.0):
    """(transl, pose) of someone who walks along +x in a Z-up room; `seated` runs from 0 to 1."""
    times = np.arange(round(seconds * FPS)) / FPS
    swing = 0.35 * speed * np.sin(2 * np.pi * times / 1.1)
    pose = np.zeros((len(times), 22, 3))
    pose[:, 0] = UPRIGHT_FACING_X
    for side, sign in enumerate((1, -1)):
        pose[:, Joint.LEFT_HIP + side, 0] = sign * swing - 1.5 * seated
        pose[:, Joint.LEFT_KNEE + side, 0] = 0.1 + 1.4 * seated
        pose[:, Joint.LEFT_SHOULDER + side, 2] = -1.35 * sign
        pose[:, Joint.LEFT_COLLAR + side, 0] = -sign * swing
        pose[:, Joint.LEFT_ELBOW + side, 1] = -0.2 * sign
    pose = pose.reshape(len(times), 66)
    transl = np.outer(times, [speed, 0, 0])
    transl[:, 2] = 0.02 - joints_from_smpl(transl, pose)[..., 2].min(axis=1)
    return transl, pose


def body(**changes):
    return joints_from_smpl(*smpl_parameters(**changes))


def small_library(actor="ann", split="train", licence="MIT"):
    sinking = np.interp(np.arange(7 * FPS) / FPS, [1, 2, 5, 6], [0, 1, 1, 0])
    sitting = (
        Span("stand", 0, 1),
        Span("sit down", 1, 2),
        Span("sit", 2, 5),
        Span("stand up", 5, 6),
    )
    parts = {
        "stand": (body(speed=0), (Span("stand", 0, 3),)),
        "walk": (body(seconds=4), (Span("walk", 0, 4),)),
        "sit": (body(seconds=7, speed=0, seated=sinking), sitting),
    }
    return [Clip(f"{actor}_{name}", *part, actor, split, licence) for name, part in parts.items()]


def write_small_library(folder):
    others = [("bob", "validation"), ("cat", "test"), ("dan", "train", "CC-BY-SA-3.0")]
    write_library(
        small_library() + [clip for other in others for clip in small_library(*other)], folder
    )
    return folder


def body_model_arrays(kind="smpl"):
    """A model with the average skeleton: two vertices about each joint.

    Its first beta makes it a tenth larger.
    """
    count = {"smpl": 24, "smplh": 52, "smplx": 55}[kind]
    joints = np.zeros((count, 3))
    joints[:22] = rest_offsets(kind)
    for parent, child in BONES:
        joints[child] += joints[parent]
    rng = np.random.default_rng(0)
    spread = rng.normal(0, 0.03, (count, 3))
    template = np.concatenate([joints + spread, joints - spread])
    shapes = rng.normal(0, 0.01, (2 * count, 3, 10))
    shapes[..., 0] = 0.1 * template
    regressor = np.hstack([np.eye(count)] * 2) / 2
    return {
        "v_template": template,
        "shapedirs": shapes,
        "posedirs": np.zeros((2 * count, 3, 9 * (count - 1))),
        "J_regressor": regressor,
        "weights": 2 * regressor.T,
        "kintree_table": np.array(
            [[2**32 - 1, *PARENTS[1:], *[20] * (count - 22)], range(count)], np.uint32
        ),
        "f": np.zeros((1, 3), int),
    }
