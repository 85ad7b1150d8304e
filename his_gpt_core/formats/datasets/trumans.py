"""TRUMANS: all recordings end to end in a few arrays, and an occupancy grid of each room. Y is up."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from his_gpt_core.formats.array_file import read_arrays, read_plain_pickle
from his_gpt_core.formats.datasets.captures import FPS, Capture, Recording, smplx_joints
from his_gpt_core.formats.datasets.motion_datasets import plain_name
from his_gpt_core.formats.motion.checks import to_z_up
from his_gpt_core.world.activities import Span
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.motion import Motion

_GRID_LOW_M, _GRID_SIZE_M = np.array([-3.0, 0.0, -4.0]), np.array([6.0, 2.0, 8.0])
_ACTION_COLUMNS = {
    "type": [3, 4],
    "phone": [5],
}  # of action_label.npy; the rest name no activity of ours


def _surfaces(occupied: np.ndarray) -> Cloud:
    """The occupied cells that border on free ones. The grid starts at the floor, so that is added."""
    skin = occupied & ndimage.binary_dilation(~occupied)
    skin[:, 0] |= ~occupied[:, 1]
    return Cloud(
        to_z_up(_GRID_LOW_M + (np.argwhere(skin) + 0.5) * _GRID_SIZE_M / occupied.shape, "y")
    )


def _read(
    folder: Path, room: str, flag: int, body_model_path: Path | None
) -> tuple[Cloud, list[Recording]]:
    def stored(name: str) -> np.ndarray:
        return np.load(folder / f"{name}.npy", mmap_mode="r")

    def has(name: str) -> bool:
        return (folder / f"{name}.npy").is_file()

    frames = np.flatnonzero(stored("scene_flag") == flag)
    frames = np.setdiff1d(frames, stored("bad_frames")) if has("bad_frames") else frames
    breaks = np.flatnonzero((np.diff(frames) != 1) | (np.diff(stored("frame_id")[frames]) != 1)) + 1
    joints_of, recordings = smplx_joints(body_model_path), []
    for part in np.split(frames, breaks) if len(frames) else []:
        if has("human_joints"):
            joints = stored("human_joints")[part, :22]
        else:
            joints = joints_of(
                stored("human_transl")[part],
                np.hstack([stored("human_orient")[part], stored("human_pose")[part]]),
            )
        spans = []
        for activity, columns in _ACTION_COLUMNS.items() if has("action_label") else ():
            stretches, _ = ndimage.label((stored("action_label")[part][:, columns] > 0).any(axis=1))
            spans += [
                Span(activity, run.start / FPS, run.stop / FPS)
                for (run,) in ndimage.find_objects(stretches)
            ]
        recordings.append(
            Recording(f"trumans-{part[0]}", Motion.at_rate(to_z_up(joints, "y"), FPS), tuple(spans))
        )
    return _surfaces(read_arrays(folder / "Scene" / f"{room}.npy")[""] > 0), recordings


def find_trumans(folder: Path, body_model_path: Path | None = None) -> list[Capture]:
    try:
        names = read_arrays(folder / "scene_list.npy")[""]
    except HisError:  # saved as an object array
        names = read_plain_pickle(folder / "scene_list.npy")
    rooms = [name.removesuffix(".npy") for name in np.asarray(names, str)]
    return [
        Capture(plain_name(f"trumans-{room}"), partial(_read, folder, room, flag, body_model_path))
        for flag, room in enumerate(rooms)
    ]
