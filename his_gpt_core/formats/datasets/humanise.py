"""HUMANISE as re-formatted by its authors: `annotation.csv` and `motions/`, in ScanNet's scans."""

from functools import partial
from pathlib import Path

import numpy as np

from his_gpt_core.formats.array_file import read_plain_pickle
from his_gpt_core.formats.datasets.captures import (
    FPS,
    Capture,
    Recording,
    Row,
    rows_by,
    smplx_joints,
)
from his_gpt_core.formats.scenes.scene_file import read_cloud
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion

_SHIFT = ("scene_trans_x", "scene_trans_y", "scene_trans_z")
# The columns of a motion's array.
_TRANSL = slice(0, 3)
_POSE = slice(3, 69)


def _read(
    folder: Path, scan: Path, rows: list[Row], body_model_path: Path | None
) -> tuple[Cloud, list[Recording]]:
    joints_of = smplx_joints(body_model_path)
    recordings = []
    for row in rows:
        name = f"{int(row['motion_id']):06d}"
        values, betas = read_plain_pickle(folder / "motions" / f"{name}.pkl")
        joints = joints_of(values[:, _TRANSL], values[:, _POSE], betas)
        # The dataset moves the scan to the motion. Here one scan serves many, so the motions move.
        scan_shift = np.array([float(row[axis]) for axis in _SHIFT])
        motion = Motion.at_rate(joints - scan_shift, FPS)
        recordings.append(Recording(f"humanise-{name}", motion, description=row["text"]))
    return read_cloud(scan), recordings


def find_humanise(
    folder: Path, scannet: Path, body_model_path: Path | None = None
) -> list[Capture]:
    """A capture for each scan of `annotation.csv`.

    Args:
        folder: The dataset.
        scannet: Holds a folder for each scan, such as `scene0000_00`.
        body_model_path: An SMPL-X model, for exact joints.
    """
    scans = rows_by(folder / "annotation.csv", "scene_id", ("motion_id", "text", *_SHIFT))
    return [
        Capture(f"humanise-{scan}", partial(_read, folder, scannet / scan, rows, body_model_path))
        for scan, rows in scans.items()
    ]
