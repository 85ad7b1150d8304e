"""The files that the authors of HIS-GPT released: HIS-Bench, and the training annotations."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.datasets.release_files import (
    ReleasedItem,
    as_float32,
    bad_file,
    load_tensors,
    read_items,
    read_released_cloud,
    read_tokens,
    read_trajectory,
)
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import plain_label
from his_gpt_core.world.skeleton import JOINT_COUNT

MOTION_TABLE = "m3gpt_t2m_motion_embeds.pt"


@dataclass(frozen=True, eq=False)
class ReleasedScene:
    """A row for each object: its released feature, its axis-aligned box and its label."""

    features: Float[np.ndarray, "objects width"]
    centres: Float[np.ndarray, "objects 3"]
    sizes: Float[np.ndarray, "objects 3"]
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ReleasedMotion:
    """A row for each token. `joints` is None unless the trajectory's file holds all 22."""

    features: Float[np.ndarray, "tokens width"]
    trajectory: Float[np.ndarray, "tokens 3"]
    joints: Float[np.ndarray, "tokens 22 3"] | None


@dataclass(frozen=True, eq=False)
class _LabelledBox:
    centre_and_size: Float[np.ndarray, " 6"]
    label: str


class Release:
    """One dataset of the release, such as the HIS-Bench folder or `annotations/humanise`.

    Args:
        folder: The dataset. What it shares with others is looked for in the folder above it too.
        scenes: How the name of its features' file starts, such as `scannet` or `trumans`. By
            default there must be only one such file.
        motion_table: The file of the motion tokens' features, if it is in neither folder.
    """

    def __init__(self, folder: Path, scenes: str = "", motion_table: Path | None = None) -> None:
        self.folder = folder
        self._scenes = scenes
        self._table_path = motion_table

    def items(self, split: str = "qas_val") -> list[ReleasedItem]:
        """The records in the file or folder of this name."""
        return read_items(self.folder / split)

    def cloud(self, scene_id: str) -> Cloud:
        """A scene's labelled points, from `pcd_all/`."""
        return read_released_cloud(self.folder / "pcd_all" / f"{scene_id}.pth")

    def scene(self, scene_id: str) -> ReleasedScene:
        """The objects that have both a feature and a place."""
        features = self._features.get(scene_id, {})
        boxes = self._boxes(scene_id) if features else {}
        known = [index for index in boxes if index in features]
        if not known:
            raise bad_file(
                self.folder, f"the scene {scene_id!r} has no object with both a feature and a place"
            )
        places = np.array([boxes[index].centre_and_size for index in known], np.float32)
        return ReleasedScene(
            features=np.array([features[index] for index in known]),
            centres=places[:, :3],
            sizes=places[:, 3:6],
            labels=tuple(boxes[index].label for index in known),
        )

    def motion(self, item: ReleasedItem) -> ReleasedMotion:
        """The record's motion. One with no scene has no trajectory, and stays at the origin."""
        if item.motion_id not in self._token_files:
            raise bad_file(self.folder / "motion_tokens", f"there is no {item.motion_id}.npy")
        tokens = read_tokens(self._token_files[item.motion_id], len(self.motion_table))
        features = self.motion_table[tokens]
        if not item.scene_id:
            return ReleasedMotion(features, np.zeros((len(tokens), 3), np.float32), None)
        path = self.folder / "motion_trajs" / f"{item.data_id or item.motion_id}.npy"
        frames = read_trajectory(path, len(tokens))
        joints = frames if frames.shape[1] == JOINT_COUNT else None
        return ReleasedMotion(features, frames[:, 0], joints)

    @cached_property
    def motion_table(self) -> Float[np.ndarray, "codes width"]:
        """The feature of each motion token."""
        path = self._table_path or self._find(MOTION_TABLE)
        table = load_tensors(path)
        if len(getattr(table, "shape", ())) != 2:
            raise bad_file(path, "expected one row for each motion token")
        return as_float32(table)

    @property
    def feature_width(self) -> int:
        """The length of an object's feature, or 0 if there is none."""
        for features in self._features.values():
            for feature in features.values():
                return len(feature)
        return 0

    @cached_property
    def _features(self) -> dict[str, dict[int, np.ndarray]]:
        """By scene, and then by the object's index."""
        path = self._find(f"{self._scenes}*_uni3d_feats.pt")
        by_scene: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
        try:
            for key, feature in load_tensors(path).items():
                scene_id, _, index = key.rpartition("_")
                by_scene[scene_id][int(index)] = as_float32(feature).ravel()
        except (AttributeError, ValueError, TypeError) as error:
            raise bad_file(
                path, f"expected a dict from <scene_id>_<object index> to a feature: {error}"
            ) from error
        return by_scene

    @cached_property
    def _attributes(self) -> dict[str, dict[str, Any]]:
        return load_tensors(self._find(f"{self._scenes}*_attributes.pt"))

    @cached_property
    def _token_files(self) -> dict[str, Path]:
        folders = [self.folder / "motion_tokens", self.folder / "motionx_vq_vae_codes"]
        return {path.stem: path for folder in folders for path in sorted(folder.rglob("*.npy"))}

    def _find(self, pattern: str) -> Path:
        found = sorted(self.folder.glob(pattern))
        if not found:
            found = sorted(self.folder.resolve().parent.glob(pattern))
        if len(found) != 1:
            raise bad_file(
                self.folder,
                f"expected one {pattern} in this folder or the one above it, not {len(found)}",
            )
        return found[0]

    def _boxes(self, scene_id: str) -> dict[int, _LabelledBox]:
        """By the object's index: from the clouds where the dataset has them, or its attributes."""
        if (self.folder / "pcd_all").is_dir():
            return _boxes_in(self.cloud(scene_id))
        attributes = self._attributes.get(scene_id, {})
        places = as_float32(attributes.get("locs", []))
        labels = attributes.get("objects", [""] * len(places))
        return {
            index: _LabelledBox(place, plain_label(label))
            for index, (place, label) in enumerate(zip(places, labels, strict=False))
        }


def _boxes_in(cloud: Cloud) -> dict[int, _LabelledBox]:
    boxes = {}
    for index, label in cloud.labels.items():
        points = cloud.points[cloud.instances == index]
        if len(points):
            low = points.min(axis=0)
            high = points.max(axis=0)
            boxes[index] = _LabelledBox(np.r_[(low + high) / 2, high - low], label)
    return boxes
