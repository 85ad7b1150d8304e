"""HUMANISE as re-formatted by its authors: `annotation.csv` and `motions/`, played in ScanNet's scans."""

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


def _read(
    folder: Path, scan: Path, rows: list[Row], body_model_path: Path | None
) -> tuple[Cloud, list[Recording]]:
    joints_of, recordings = smplx_joints(body_model_path), []
    for row in rows:
        name = f"{int(row['motion_id']):06d}"
        values, betas = read_plain_pickle(folder / "motions" / f"{name}.pkl")
        # The dataset moves the scan to the motion. One scan serves many motions here, so they move instead.
        joints = joints_of(values[:, :3], values[:, 3:69], betas) - np.array(
            [float(row[axis]) for axis in _SHIFT]
        )
        recordings.append(
            Recording(f"humanise-{name}", Motion.at_rate(joints, FPS), description=row["text"])
        )
    return read_cloud(scan), recordings


def find_humanise(
    folder: Path, scannet: Path, body_model_path: Path | None = None
) -> list[Capture]:
    """`scannet` holds a folder for each scan, such as `scene0000_00`."""
    scans = rows_by(folder / "annotation.csv", "scene_id", ("motion_id", "text", *_SHIFT))
    return [
        Capture(f"humanise-{scan}", partial(_read, folder, scannet / scan, rows, body_model_path))
        for scan, rows in scans.items()
    ]
