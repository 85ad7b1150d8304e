"""PROX: an SMPL-X body for each video frame, in the camera's frame, and a mesh of each room."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np

from his_gpt_core.formats.array_file import read_plain_pickle
from his_gpt_core.formats.datasets.captures import (
    FPS,
    Capture,
    JointSource,
    Recording,
    smplx_joints,
)
from his_gpt_core.formats.datasets.motion_datasets import files_in
from his_gpt_core.formats.scenes.scene_file import read_cloud
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion


def _fitted(results: Path, joints_of: JointSource) -> Motion:
    """A frame's folder is named like `s001_frame_00001__00.00.00.029`. One with no fit has none."""
    joints_by_frame = {}
    for index, path in enumerate(files_in(results, "*/000.pkl")):
        match = re.search(r"frame_(\d+)", path.parent.name)
        frame = int(match[1]) if match else index
        fit = read_plain_pickle(path)
        pose = np.concatenate([np.ravel(fit["global_orient"]), np.ravel(fit["body_pose"])])
        joints_by_frame[frame] = joints_of(np.ravel(fit["transl"]), pose, fit.get("betas"))
    frames = np.array(sorted(joints_by_frame))
    joints = np.stack([joints_by_frame[frame] for frame in frames])
    return Motion(joints, (frames - frames[0]) / FPS)


def _read(
    folder: Path, room: str, fits: list[Path], body_model_path: Path | None
) -> tuple[Cloud, list[Recording]]:
    calibration = json.loads((folder / "cam2world" / f"{room}.json").read_bytes())
    T_room_camera = np.array(calibration, float).reshape(4, 4)
    joints_of = smplx_joints(body_model_path)
    recordings = []
    for results in fits:
        motion = _fitted(results, joints_of).transformed(T_room_camera)
        recordings.append(Recording(f"prox-{results.parent.name}", motion))
    return read_cloud(folder / "scenes" / f"{room}.ply"), recordings


def find_prox(folder: Path, body_model_path: Path | None = None) -> list[Capture]:
    """A capture for each room that has fits. `body_model_path` is an SMPL-X model."""
    pattern = "PROXD/*/results" if (folder / "PROXD").is_dir() else "fittings/**/results"
    rooms: dict[str, list[Path]] = {}
    for results in files_in(folder, pattern):
        room = results.parent.name.split("_")[0]  # Of `SceneName_SubjectID_SequenceID`.
        rooms.setdefault(room, []).append(results)
    return [
        Capture(f"prox-{room}", partial(_read, folder, room, fits, body_model_path))
        for room, fits in rooms.items()
    ]
