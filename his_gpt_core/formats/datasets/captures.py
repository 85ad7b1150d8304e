"""What the readers of people-in-rooms datasets have in common."""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from his_gpt_core.formats.motion.body_model import BodyModel
from his_gpt_core.formats.motion.library import split_of
from his_gpt_core.world.activities import Span
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.smpl import joints_from_smpl

FPS = 30  # Of all four datasets.
Row = dict[str, str]
JointSource = Callable[..., np.ndarray]


@dataclass(frozen=True, eq=False)
class Recording:
    """One motion, in the frame of its room's cloud.

    `spans` and `description` are the dataset's own, where it has them.
    """

    name: str
    motion: Motion
    spans: tuple[Span, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class Capture:
    """One room and all that was recorded in it, read only when asked: metres, Z up."""

    name: str
    read: Callable[[], tuple[Cloud, list[Recording]]]

    @property
    def split(self) -> str:
        """ScanNet's `scene0000_00` and `scene0000_01` are one room, and so share a split."""
        return split_of(self.name.rsplit("_", 1)[0])


def smplx_joints(body_model_path: Path | None) -> JointSource:
    """A function of (transl, pose, betas): exact with a model file, or of the average skeleton."""
    if body_model_path is not None:
        return BodyModel(body_model_path).joints
    return lambda transl, pose, _betas=None: joints_from_smpl(transl, pose, "smplx")


def rows_by(path: Path, key: str, columns: Sequence[str]) -> dict[str, list[Row]]:
    """A CSV's rows, grouped by the column `key`. A row keeps only `columns`."""
    groups = defaultdict(list)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        first_line = stream.readline()
        delimiter = max(",;\t", key=first_line.count)
        stream.seek(0)
        reader = csv.DictReader(stream, restval="", delimiter=delimiter, skipinitialspace=True)
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
        missing = [column for column in (key, *columns) if column not in reader.fieldnames]
        if missing:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"{path} must start with a row of column names, and it lacks {missing[0]!r}",
            )
        for row in reader:
            group = row[key].strip()
            if group:
                groups[group].append({column: " ".join(row[column].split()) for column in columns})
    return dict(groups)
