"""One person's motion from a file of joints or SMPL parameters, and back to a file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from his_gpt_core.formats.array_file import read_arrays, read_plain_pickle
from his_gpt_core.formats.motion.checks import (
    METRES_PER_UNIT,
    UP_AXES,
    check_unit,
    check_up,
    to_z_up,
)
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import JOINT_COUNT, JOINT_NAMES
from his_gpt_core.world.smpl import POSE_LENGTHS, joints_from_smpl

LEAST_CONFIDENCE = 0.3
# The SMPL family's joint lists, which all begin with the same 22.
_JOINT_COUNTS = (22, 24, 45, 52, 55, 73, 127, 144)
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


def read_motion(
    path: Path | str,
    fps: float | None = None,
    up: str = "z",
    unit: str = "m",
    body_model_path: Path | str | None = None,
) -> Motion:
    """Metres and Z up, NaN where hidden. `fps` overrides the file's rate; `body_model_path` makes SMPL joints exact."""
    path = Path(path)
    require_choice("up axis", up, UP_AXES)
    require_choice("unit", unit, METRES_PER_UNIT)
    if path.suffix.lower() == ".bvh":
        from his_gpt_core.formats.motion.bvh import read_bvh

        return read_bvh(path, fps)
    if path.suffix.lower() in (".pkl", ".pickle"):
        stored = read_plain_pickle(path)
        arrays = stored if isinstance(stored, dict) else {"": stored}
    else:
        arrays = read_arrays(path, [key for keys in _SPELLINGS.values() for key in keys])
    motion = motion_from_arrays(arrays, path.name, fps, up, unit, body_model_path)
    check_unit(motion, path.name, unit)
    check_up(motion, path.name, up)
    return motion


def motion_from_arrays(
    arrays: Mapping[str, np.ndarray],
    name: str,
    fps: float | None = None,
    up: str = "z",
    unit: str = "m",
    body_model_path: Path | str | None = None,
) -> Motion:
    """As `read_motion`, for arrays in memory whose conventions are known. `name` is for messages."""
    try:
        fields = {
            field: np.asarray(arrays[key], str if field in _TEXT_FIELDS else float)
            for field, keys in _SPELLINGS.items()
            for key in reversed(keys)
            if key in arrays
        }
        if "joints" in fields:
            joints = _given_joints(fields) * METRES_PER_UNIT[unit]
        else:
            joints = _posed_joints(fields, METRES_PER_UNIT[unit], body_model_path)
        joints[~np.isfinite(joints).all(axis=-1)] = np.nan
        if len(joints) and np.isnan(joints).all():
            raise ValueError("no joint is seen in any frame")
        joints = to_z_up(joints, up)
        if fps is not None:
            return Motion.at_rate(joints, fps)
        if "times" in fields:
            return Motion(joints, fields["times"].reshape(-1))
        if "fps" not in fields or fields["fps"].size != 1:
            raise ValueError("it has no frame rate; give one with --fps, or store it as `fps`")
        return Motion.at_rate(joints, fields["fps"].item())
    except (HisError, ValueError, TypeError) as error:
        code = (
            error.code
            if isinstance(error, HisError) and error.code != ErrorCode.BAD_POSE
            else ErrorCode.BAD_FILE
        )
        raise HisError(code, f"{name}: {error}") from error


def write_motion(motion: Motion, path: Path | str) -> None:
    """An `.npz` that `read_motion` opens. Evenly spaced motion also gets `fps`, for other programs."""
    arrays = {"joints": motion.joints, "times": motion.times}
    steps = np.diff(motion.times)
    if len(steps) and np.allclose(steps, steps[0], atol=1e-6):
        arrays["fps"] = np.round(1 / steps.mean(), 4)
    with Path(path).open("wb") as stream:
        np.savez_compressed(stream, **arrays)  # type: ignore[arg-type]


def _given_joints(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    joints = fields["joints"].copy()
    if joints.ndim == 4 and len(joints) == 1:
        joints = joints[0]
    elif joints.ndim == 2 and joints.shape[1] == 3:
        joints = joints[None]
    elif joints.ndim == 2 and joints.shape[1] in (66, 72):
        joints = joints.reshape(len(joints), joints.shape[1] // 3, 3)
    if joints.ndim != 3 or joints.shape[2] != 3:
        raise ValueError(f"`joints` must have shape (frames, 22, 3), not {joints.shape}")
    if "confidences" in fields:
        if fields["confidences"].size != joints[..., 0].size:
            raise ValueError(
                f"`confidences` must have shape {joints.shape[:2]}, not {fields['confidences'].shape}"
            )
        joints[~(fields["confidences"].reshape(joints.shape[:2]) >= LEAST_CONFIDENCE)] = np.nan
    if "joint_names" in fields:
        names = ["_".join(name.lower().split()) for name in fields["joint_names"].reshape(-1)]
        if len(names) != joints.shape[1] or not set(names) & set(JOINT_NAMES):
            raise ValueError(
                f"`joint_names` must name each of the {joints.shape[1]} joints, as in 'left_knee'"
            )
        hidden = np.full((len(joints), 3), np.nan)
        return np.stack(
            [joints[:, names.index(name)] if name in names else hidden for name in JOINT_NAMES],
            axis=1,
        )
    if joints.shape[1] not in _JOINT_COUNTS:
        raise ValueError(
            f"it has {joints.shape[1]} joints a frame, not SMPL's 22; store `joint_names` beside them"
        )
    return joints[:, :JOINT_COUNT]


def _rows(values: np.ndarray) -> np.ndarray:
    """One row a frame, from (values,), (frames, values) or (frames, joints, 3)."""
    values = np.atleast_2d(values)
    return values.reshape(len(values), int(np.prod(values.shape[1:])))


def _posed_joints(
    fields: Mapping[str, np.ndarray], metres_per_unit: float, body_model_path: Path | str | None
) -> np.ndarray:
    if "poses" in fields:
        pose = _rows(fields["poses"])
    elif "global_orient" in fields and "body_pose" in fields:
        orient, body = _rows(fields["global_orient"]), _rows(fields["body_pose"])
        if len(orient) != len(body):
            raise ValueError(
                f"`global_orient` has {len(orient)} frames, but `body_pose` has {len(body)}"
            )
        pose = np.concatenate([orient, body], axis=1)
    else:
        raise ValueError(
            "it holds neither `joints` nor SMPL parameters (`poses`, or `global_orient` and `body_pose`)"
        )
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
        from his_gpt_core.formats.motion.body_model import BodyModel

        return BodyModel(body_model_path).joints(transl, pose, fields.get("betas"))
    body_model = fields["body_model"].item() if "body_model" in fields else "smpl"
    return joints_from_smpl(transl, pose, "".join(filter(str.isalpha, body_model.lower()))[:5])
