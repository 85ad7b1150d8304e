"""GIMO: an SMPL-X mesh for each frame, a scan of each room, and the transforms between them. Y is up."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from his_gpt_core.formats.datasets.captures import FPS, Capture, Recording, Row, rows_by
from his_gpt_core.formats.motion.body_model import BodyModel
from his_gpt_core.formats.motion.checks import to_z_up
from his_gpt_core.formats.scenes.scene_file import read_cloud
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion


def _vertices(path: Path) -> np.ndarray:
    return np.array(
        [line.split()[1:4] for line in path.read_text().splitlines() if line.startswith("v ")],
        float,
    )


def _read(room: Path, rows: list[Row], body_model_path: Path) -> tuple[Cloud, list[Recording]]:
    """The scan keeps its size, and each body takes its recording's `scale`, as in the dataset's own alignment."""
    body_model, recordings = BodyModel(body_model_path), []
    T_level_scan = np.loadtxt(room / "scene_obj/transform_norm.txt").reshape(4, 4)
    for row in rows:
        sequence, first, last = (
            room / row["sequence_path"],
            int(row["start_frame"]),
            int(row["end_frame"]),
        )
        placement = json.loads((sequence / row["transformation"]).read_bytes())
        meshes = {
            frame: sequence / "smplx_local" / f"{frame}.obj" for frame in range(first, last + 1)
        }
        frames = np.array([frame for frame, path in meshes.items() if path.is_file()])
        if not len(frames):
            raise ValueError(f"{sequence / 'smplx_local'} has no .obj for frames {first} to {last}")
        joints = np.stack([body_model.joints_of_mesh(_vertices(meshes[frame])) for frame in frames])
        motion = Motion(joints * placement["scale"], (frames - frames[0]) / FPS)
        motion = motion.transformed(T_level_scan @ np.array(placement["transformation"]))
        name = f"gimo-{room.name}-{sequence.name}-{first}"
        recordings.append(Recording(name, replace(motion, joints=to_z_up(motion.joints, "y"))))
    mesh = room / "scene_obj/textured_output.obj"
    cloud = read_cloud(mesh if mesh.is_file() else mesh.with_name("scene_downsampled.ply"), up="y")
    T_z_y = np.eye(4)
    T_z_y[:3, :3] = to_z_up(np.eye(3), "y").T
    return cloud.transformed(T_z_y @ T_level_scan @ T_z_y.T), recordings


def find_gimo(folder: Path, body_model_path: Path) -> list[Capture]:
    """The poses are stored as VPoser codes, so joints come from the meshes, by the SMPL-X file's regressor."""
    rooms = rows_by(
        folder / "dataset.csv",
        "scene",
        ("sequence_path", "start_frame", "end_frame", "transformation"),
    )
    return [
        Capture(f"gimo-{room}", partial(_read, folder / room, rows, body_model_path))
        for room, rows in rooms.items()
    ]
