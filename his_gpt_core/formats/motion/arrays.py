"""Motion from named arrays of joints or SMPL parameters. `docs/motion-files.md` gives the keys."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.array_file import read_arrays, read_plain_pickle
from his_gpt_core.formats.motion.body_model import BodyModel
from his_gpt_core.formats.motion.checks import (
    METRES_PER_UNIT,
    MotionOptions,
    check_unit,
    check_up,
    to_z_up,
)
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import JOINT_COUNT, JOINT_NAMES
from his_gpt_core.world.smpl import POSE_LENGTHS, joints_from_smpl

LEAST_CONFIDENCE = 0.3  # A joint that is less confident is hidden.
# The SMPL family's joint lists, which all begin with the same 22.
_JOINT_COUNTS = (22, 24, 45, 52, 55, 73, 127, 144)
_FLAT_JOINT_WIDTHS = (22 * 3, 24 * 3)
# The keys that each field may be stored under, the preferred one first. A `.npy` has the key "".
_SPELLINGS = {
    "joints": ("joints", ""),
    "joint_names": ("joint_names",),
    "confidences": ("confidences", "confidence"),
    "fps": ("fps", "mocap_framerate", "mocap_frame_rate", "frame_rate", "framerate"),
    "times": ("times", "timestamps"),
    "transl": ("transl", "trans"),
    "poses": ("poses", "pose"),
    "global_orient": ("global_orient", "root_orient"),
    "body_pose": ("body_pose", "pose_body"),
    "betas": ("betas",),
    "body_model": ("body_model", "surface_model_type", "model_type"),
}
_TEXT_FIELDS = ("joint_names", "body_model")

_Arrays = Mapping[str, np.ndarray]


def read_numpy(path: Path, options: MotionOptions) -> Motion:
    """From an `.npz`, or a `.npy` of joints alone."""
    known_keys = [key for keys in _SPELLINGS.values() for key in keys]
    return checked_motion(read_arrays(path, known_keys), path.name, options)


def read_pickle(path: Path, options: MotionOptions) -> Motion:
    """From a pickle of a dict, or of joints alone."""
    stored = read_plain_pickle(path)
    return checked_motion(stored if isinstance(stored, dict) else {"": stored}, path.name, options)


def checked_motion(arrays: _Arrays, name: str, options: MotionOptions) -> Motion:
    """As `motion_from_arrays`, but refused if the body shows that the unit or up axis is wrong."""
    motion = motion_from_arrays(arrays, name, options)
    check_unit(motion, name, options.unit)
    check_up(motion, name, options.up)
    return motion


def motion_from_arrays(arrays: _Arrays, name: str, options: MotionOptions) -> Motion:
    """The motion in metres with Z up, from arrays of known conventions. `name` is for messages."""
    try:
        fields = _known_fields(arrays)
        return _timed(_joints(fields, options), fields, options.fps)
    except (HisError, ValueError, TypeError) as error:
        code = ErrorCode.BAD_FILE
        if isinstance(error, HisError) and error.code != ErrorCode.BAD_POSE:
            code = error.code
        raise HisError(code, f"{name}: {error}") from error


def _known_fields(arrays: _Arrays) -> _Arrays:
    fields = {}
    for field, keys in _SPELLINGS.items():
        for key in reversed(keys):
            if key in arrays:
                fields[field] = np.asarray(arrays[key], str if field in _TEXT_FIELDS else float)
    return fields


def _joints(fields: _Arrays, options: MotionOptions) -> Float[np.ndarray, "time 22 3"]:
    metres_per_unit = METRES_PER_UNIT[options.unit]
    if "joints" in fields:
        joints = _given_joints(fields) * metres_per_unit
    else:
        joints = _posed_joints(fields, metres_per_unit, options.body_model_path)
    joints[~np.isfinite(joints).all(axis=-1)] = np.nan
    if len(joints) and np.isnan(joints).all():
        raise ValueError("no joint is seen in any frame")
    return to_z_up(joints, options.up)


def _timed(joints: Float[np.ndarray, "time 22 3"], fields: _Arrays, fps: float | None) -> Motion:
    """The caller's rate wins over the file's times, and those over the file's rate."""
    if fps is not None:
        return Motion.at_rate(joints, fps)
    if "times" in fields:
        return Motion(joints, fields["times"].reshape(-1))
    if "fps" not in fields or fields["fps"].size != 1:
        raise ValueError("it has no frame rate; give one with --fps, or store it as `fps`")
    return Motion.at_rate(joints, fields["fps"].item())


def _given_joints(fields: _Arrays) -> Float[np.ndarray, "time 22 3"]:
    joints = _as_frames_of_joints(fields["joints"].copy())
    if "confidences" in fields:
        confidences = fields["confidences"]
        shape = joints.shape[:2]
        if confidences.size != joints[..., 0].size:
            raise ValueError(f"`confidences` must have shape {shape}, not {confidences.shape}")
        is_confident = confidences.reshape(shape) >= LEAST_CONFIDENCE
        joints[~is_confident] = np.nan
    if "joint_names" in fields:
        return _in_smpl_order(joints, fields["joint_names"])
    if joints.shape[1] not in _JOINT_COUNTS:
        raise ValueError(
            f"it has {joints.shape[1]} joints a frame, not SMPL's 22; "
            "store `joint_names` beside them"
        )
    return joints[:, :JOINT_COUNT]


def _as_frames_of_joints(joints: np.ndarray) -> Float[np.ndarray, "time joints 3"]:
    """Also takes a batch of one motion, a single frame, and one flat row a frame."""
    if joints.ndim == 4 and len(joints) == 1:
        joints = joints[0]
    elif joints.ndim == 2 and joints.shape[1] == 3:
        joints = joints[None]
    elif joints.ndim == 2 and joints.shape[1] in _FLAT_JOINT_WIDTHS:
        joints = joints.reshape(len(joints), joints.shape[1] // 3, 3)
    if joints.ndim != 3 or joints.shape[2] != 3:
        raise ValueError(f"`joints` must have shape (frames, 22, 3), not {joints.shape}")
    return joints


def _in_smpl_order(
    joints: Float[np.ndarray, "time joints 3"], joint_names: np.ndarray
) -> Float[np.ndarray, "time 22 3"]:
    """A joint that is not named is hidden."""
    names = ["_".join(name.lower().split()) for name in joint_names.reshape(-1)]
    if len(names) != joints.shape[1] or not set(names) & set(JOINT_NAMES):
        raise ValueError(
            f"`joint_names` must name each of the {joints.shape[1]} joints, as in 'left_knee'"
        )
    hidden = np.full((len(joints), 3), np.nan)
    tracks = [joints[:, names.index(name)] if name in names else hidden for name in JOINT_NAMES]
    return np.stack(tracks, axis=1)


def _posed_joints(
    fields: _Arrays, metres_per_unit: float, body_model_path: Path | str | None
) -> Float[np.ndarray, "time 22 3"]:
    pose = _whole_pose(fields)
    if pose.shape[1] not in POSE_LENGTHS:
        raise ValueError(
            f"a pose has 66, 72, 156 or 165 axis-angle values a frame, not {pose.shape[1]}"
        )
    if "transl" not in fields:
        raise ValueError(
            "it has poses but no `transl` or `trans`, so the person has no place in the room"
        )
    transl = _rows(fields["transl"]) * metres_per_unit
    pose = np.where(np.isfinite(pose), pose, np.nan)
    if body_model_path is not None:
        return BodyModel(body_model_path).joints(transl, pose, fields.get("betas"))
    stated_model = fields["body_model"].item() if "body_model" in fields else "smpl"
    letters = "".join(filter(str.isalpha, stated_model.lower()))
    body_model = letters[: len("smplx")]  # `SMPL-X` and `smplx_locked_head` are both `smplx`.
    return joints_from_smpl(transl, pose, body_model)


def _whole_pose(fields: _Arrays) -> Float[np.ndarray, "time values"]:
    if "poses" in fields:
        return _rows(fields["poses"])
    if "global_orient" not in fields or "body_pose" not in fields:
        raise ValueError(
            "it holds neither `joints` nor SMPL parameters "
            "(`poses`, or `global_orient` and `body_pose`)"
        )
    orient = _rows(fields["global_orient"])
    body = _rows(fields["body_pose"])
    if len(orient) != len(body):
        raise ValueError(
            f"`global_orient` has {len(orient)} frames, but `body_pose` has {len(body)}"
        )
    return np.concatenate([orient, body], axis=1)


def _rows(values: np.ndarray) -> Float[np.ndarray, "time values"]:
    """One row a frame, from (values,), (frames, values) or (frames, joints, 3)."""
    values = np.atleast_2d(values)
    return values.reshape(len(values), int(np.prod(values.shape[1:])))
