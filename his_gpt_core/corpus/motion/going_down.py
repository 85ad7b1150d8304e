"""Made-up falls, and the deliberate movements that look most like them, from key poses.

The body starts at the origin and faces +x, on a floor at z = 0.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from his_gpt_core.corpus.motion.kinematics import Joints, ease
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import ANKLES, HIPS, JOINT_COUNT, KNEES, SHOULDERS, Joint
from his_gpt_core.world.smpl import joints_from_smpl

_UPRIGHT_FACING_X = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
_ARMS_DOWN_RAD = (-1.35, 1.35)
_COLLARS = [Joint.LEFT_COLLAR, Joint.RIGHT_COLLAR]
_BEFORE_S = 2
_AFTER_S = 4


@dataclass(frozen=True)
class KeyPose:
    """A body whose two sides are alike. Angles are in radians.

    Attributes:
        pitch: Of the torso, forwards.
        hip: Flexion, as are `knee` and `arm`.
        lift_m: The height of the lowest joint but for the arms.
        roll: Of the whole body, to its right.
        aside_m: How far the body has moved to its right.
    """

    pitch: float = 0.0
    hip: float = 0.0
    knee: float = 0.1
    arm: float = 0.0
    lift_m: float = 0.03
    roll: float = 0.0
    aside_m: float = 0.0


@dataclass(frozen=True)
class PoseChange:
    """The way to a key pose. A fall speeds up until it lands; all else starts and stops gently."""

    pose: KeyPose
    seconds: float
    is_fall: bool = False


_STANDING = KeyPose()
_IN_THE_AIR = KeyPose(lift_m=0.35)
_PRONE = KeyPose(pitch=1.5, lift_m=0.02)
_SUPINE = KeyPose(pitch=-1.55, lift_m=0.06)
_ON_THE_SIDE = KeyPose(hip=0.4, knee=0.6, roll=1.55)
_ON_THE_BUTTOCKS = KeyPose(pitch=-0.25, hip=1.6, knee=0.5, arm=0.8, lift_m=0.04)
_ALL_FOURS = KeyPose(pitch=1.45, hip=1.45, knee=1.7, arm=1.45)
_KNEELING = KeyPose(pitch=0.2, hip=0.3, knee=1.8)
_SEATED = KeyPose(hip=1.5, knee=1.5)
_SLUMPED = KeyPose(pitch=-0.4, hip=1.15, knee=1.2)
_OFF_THE_CHAIR = KeyPose(hip=1.2, knee=1.3, roll=1.55, aside_m=0.3)
_IN_BED = replace(_SUPINE, lift_m=0.58)
_AT_THE_BEDS_EDGE = replace(_IN_BED, aside_m=0.5)
_BESIDE_THE_BED = replace(_SUPINE, aside_m=0.9)
_SQUATTING = KeyPose(pitch=0.7, hip=2.2, knee=2.2, arm=0.9)
_HANDS_ON_THE_FLOOR = KeyPose(pitch=1.25, hip=2.6, knee=2.1, arm=1.25)
_PLANK = KeyPose(pitch=1.2, knee=0, arm=1.2)
_LOW_PLANK = KeyPose(pitch=1.48, knee=0)


def _fall(pose: KeyPose, seconds: float) -> PoseChange:
    return PoseChange(pose, seconds, is_fall=True)


_PUSH_UP = (PoseChange(_LOW_PLANK, 0.5), PoseChange(_PLANK, 0.5))
_INTO_A_PLANK = (PoseChange(_HANDS_ON_THE_FLOOR, 0.7), PoseChange(_PLANK, 0.4))
_JUMP = (PoseChange(_IN_THE_AIR, 0.5), PoseChange(_STANDING, 0.25))
_UP_FROM_A_PLANK = (PoseChange(_HANDS_ON_THE_FLOOR, 0.4), *_JUMP)
_FLAT_BURPEE = (PoseChange(_HANDS_ON_THE_FLOOR, 0.5), PoseChange(_PRONE, 0.4), *_UP_FROM_A_PLANK)

# Each is a first pose, and the changes from it.
MOVEMENTS: dict[str, tuple[KeyPose, tuple[PoseChange, ...]]] = {
    "falls forwards": (_STANDING, (_fall(_PRONE, 1.0),)),
    "falls backwards": (_STANDING, (_fall(_SUPINE, 1.0),)),
    "falls sideways": (_STANDING, (_fall(_ON_THE_SIDE, 1.0),)),
    "topples in 2 s": (_STANDING, (_fall(_ON_THE_SIDE, 2.0),)),
    "falls to the knees, then flat": (_STANDING, (_fall(_KNEELING, 0.7), _fall(_PRONE, 0.9))),
    "falls onto the buttocks": (_STANDING, (_fall(_ON_THE_BUTTOCKS, 0.9),)),
    "falls onto hands and knees": (_STANDING, (_fall(_ALL_FOURS, 0.8),)),
    "falls sideways off a chair": (_SEATED, (_fall(_OFF_THE_CHAIR, 1.0),)),
    "slips off a chair": (_SEATED, (_fall(_ON_THE_BUTTOCKS, 0.5),)),
    "falls out of bed": (_IN_BED, (PoseChange(_AT_THE_BEDS_EDGE, 1), _fall(_BESIDE_THE_BED, 0.4))),
    "sinks to the floor in 3 s": (_STANDING, (_fall(_ON_THE_BUTTOCKS, 3.0),)),
    "lies down": (
        _STANDING,
        (PoseChange(_SQUATTING, 1), PoseChange(_ON_THE_BUTTOCKS, 0.8), PoseChange(_SUPINE, 1.2)),
    ),
    "gets on hands and knees": (_STANDING, (PoseChange(_KNEELING, 1), PoseChange(_ALL_FOURS, 0.8))),
    "push-ups": (_STANDING, (*_INTO_A_PLANK, *_PUSH_UP * 4)),
    "burpees": (_STANDING, (*_INTO_A_PLANK, *_PUSH_UP, *_UP_FROM_A_PLANK) * 2),
    "burpees, chest to the floor": (_STANDING, _FLAT_BURPEE * 2),
    "squat jumps": (_STANDING, (PoseChange(_SQUATTING, 0.4), *_JUMP) * 3),
    "snatches something up": (
        _STANDING,
        (PoseChange(_HANDS_ON_THE_FLOOR, 0.5), PoseChange(_STANDING, 0.8)),
    ),
    "drops onto a sofa": (_STANDING, (PoseChange(_SLUMPED, 0.5),)),
    "drops onto a bed": (_STANDING, (PoseChange(_IN_BED, 0.7),)),
}


def _posed(keys: np.ndarray) -> Joints:
    """Joints from one row of KeyPose's fields for each frame. The ankles stay in their place."""
    pitch, hip, knee, arm, lift_m, roll, aside_m = keys.T
    pose = np.zeros((len(keys), JOINT_COUNT, 3))
    tilt = Rotation.from_euler("yx", np.column_stack([pitch, roll]))
    pose[:, Joint.PELVIS] = (tilt * _UPRIGHT_FACING_X).as_rotvec()
    pose[:, HIPS, 0] = -hip[:, None]
    pose[:, KNEES, 0] = knee[:, None]
    pose[:, _COLLARS, 0] = -arm[:, None]
    pose[:, SHOULDERS, 2] = _ARMS_DOWN_RAD
    joints = joints_from_smpl(np.zeros((len(keys), 3)), pose.reshape(len(keys), -1))
    joints -= joints[:, ANKLES].mean(axis=1, keepdims=True)
    joints[..., 1] -= aside_m[:, None]
    lowest_m = joints[:, : Joint.LEFT_ELBOW, 2].min(axis=1)  # The arms give way.
    joints[..., 2] = (joints[..., 2] + (lift_m - lowest_m)[:, None]).clip(min=0)
    return joints


def going_down(name: str) -> Clip:
    """One of MOVEMENTS, with rest before and after. A fall has a span, which ends as it lands."""
    first, changes = MOVEMENTS[name]
    keys = [np.array(astuple(first))] * (_BEFORE_S * FPS)
    falling_s = []
    for change in changes:
        began_s = len(keys) / FPS
        shares = np.linspace(0, 1, round(change.seconds * FPS) + 1)[1:, None]
        shares = shares**2 if change.is_fall else ease(shares)
        keys += list((1 - shares) * keys[-1] + shares * astuple(change.pose))
        if change.is_fall:
            falling_s += [began_s, len(keys) / FPS]
    keys += [keys[-1]] * (_AFTER_S * FPS)
    spans = (Span("fall", falling_s[0], falling_s[-1]),) if falling_s else ()
    return Clip(name, _posed(np.array(keys)), spans)
