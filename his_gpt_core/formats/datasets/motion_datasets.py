"""Collections of motion with no rooms, as library clips: AMASS, HumanML3D, and folders of BVH."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from his_gpt_core.formats.array_file import read_arrays
from his_gpt_core.formats.motion.library import Clip, clip_joints, split_of
from his_gpt_core.formats.motion.motion_file import motion_from_arrays, read_motion
from his_gpt_core.world.errors import ErrorCode, HisError

_HUMANML3D_FPS = 20
_HUMANML3D_SPLITS = {"train.txt": "train", "val.txt": "validation", "test.txt": "test"}
_NOT_MOTION = ("shape", "stagei")  # how the names of AMASS's files of body shapes end


def files_in(folder: Path, pattern: str) -> list[Path]:
    """Hidden files, such as macOS leaves in archives, are passed over."""
    paths = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
    if not paths:
        raise HisError(ErrorCode.BAD_FILE, f"{folder} has no {pattern}")
    return paths


def plain_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text)


def _clips_in(
    folder: Path, source: str, paths: list[Path], body_model_path: Path | None = None
) -> Iterator[Clip]:
    """A subfolder is one actor, who is in one split."""
    for path in paths:
        inner = path.relative_to(folder).with_suffix("")
        actor = inner.parent.as_posix() if inner.parent.name else inner.name
        joints = clip_joints(read_motion(path, body_model_path=body_model_path), path.name)
        yield Clip(
            plain_name(f"{source}-{'--'.join(inner.parts)}"),
            joints,
            actor=actor,
            split=split_of(actor),
        )


def read_bvh_folder(folder: Path) -> Iterator[Clip]:
    return _clips_in(folder, "bvh", files_in(folder, "**/*.[bB][vV][hH]"))


def read_amass(folder: Path, body_model_path: Path | None = None) -> Iterator[Clip]:
    paths = [path for path in files_in(folder, "**/*.npz") if not path.stem.endswith(_NOT_MOTION)]
    return _clips_in(folder, "amass", paths, body_model_path)


def _whole_clip_captions(path: Path) -> str:
    """A line is `caption#tagged words#start#end`, and times of 0 mean the whole clip."""
    rows = [
        line.strip().rsplit("#", 3)
        for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    ]
    return "\n".join(row[0] for row in rows if len(row) == 4 and {*row[2:]} <= {"0", "0.0", "nan"})


def read_humanml3d(folder: Path) -> Iterator[Clip]:
    """Leaves out the mirrored copies, since training mirrors by itself, and the few clips that are one frame or NaN."""
    splits = {
        name: split
        for listing, split in _HUMANML3D_SPLITS.items()
        if (folder / listing).is_file()
        for name in (folder / listing).read_text(encoding="utf-8-sig").split()
    }
    for path in files_in(folder, "new_joints/[!M]*.npy"):
        joints = read_arrays(path)[""]
        if joints.ndim == 2 or np.isnan(joints).any():
            continue
        motion = motion_from_arrays({"joints": joints}, path.name, _HUMANML3D_FPS, up="y")
        texts = folder / "texts" / f"{path.stem}.txt"
        yield Clip(
            f"humanml3d-{path.stem}",
            clip_joints(motion, path.name),
            actor=f"humanml3d-{path.stem}",
            split=splits.get(path.stem, split_of(path.stem)),
            description=_whole_clip_captions(texts) if texts.is_file() else "",
        )
