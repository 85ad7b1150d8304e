"""PROX: a fitted SMPL-X body for each video frame, in the camera's frame, and a mesh of each room."""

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
    """A frame's folder is named like `s001_frame_00001__00.00.00.029`, and frames with no fit are absent."""
    frames = {}
    for index, path in enumerate(files_in(results, "*/000.pkl")):
        number = re.search(r"frame_(\d+)", path.parent.name)
        fit = read_plain_pickle(path)
        pose = np.concatenate([np.ravel(fit["global_orient"]), np.ravel(fit["body_pose"])])
        frames[int(number[1]) if number else index] = joints_of(
            np.ravel(fit["transl"]), pose, fit.get("betas")
        )
    numbers = np.array(sorted(frames))
    return Motion(np.stack([frames[number] for number in numbers]), (numbers - numbers[0]) / FPS)


def _read(
    folder: Path, room: str, fits: list[Path], body_model_path: Path | None
) -> tuple[Cloud, list[Recording]]:
    T_room_camera = np.array(
        json.loads((folder / "cam2world" / f"{room}.json").read_bytes()), float
    ).reshape(4, 4)
    joints_of = smplx_joints(body_model_path)
    recordings = [
        Recording(
            f"prox-{results.parent.name}", _fitted(results, joints_of).transformed(T_room_camera)
        )
        for results in fits
    ]
    return read_cloud(folder / "scenes" / f"{room}.ply"), recordings


def find_prox(folder: Path, body_model_path: Path | None = None) -> list[Capture]:
    """A recording is named `SceneName_SubjectID_SequenceID`."""
    rooms: dict[str, list[Path]] = {}
    for results in files_in(
        folder, "PROXD/*/results" if (folder / "PROXD").is_dir() else "fittings/**/results"
    ):
        rooms.setdefault(results.parent.name.split("_")[0], []).append(results)
    return [
        Capture(f"prox-{room}", partial(_read, folder, room, fits, body_model_path))
        for room, fits in rooms.items()
    ]
