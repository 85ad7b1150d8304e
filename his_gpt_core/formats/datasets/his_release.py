"""The files that the authors of HIS-GPT released: HIS-Bench, and the training annotations."""

import io
import json
import pickle
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.array_file import read_arrays
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import NO_OBJECT, plain_label

MOTION_TABLE = "m3gpt_t2m_motion_embeds.pt"


@dataclass(frozen=True)
class ReleasedItem:
    """One record. An id is empty where the record lacks that modality. `data_id` names the trajectory."""

    task: str
    index: int
    data_id: str
    scene_id: str
    motion_id: str
    qa: tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class ReleasedScene:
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


def _bad(path: Path, cause: str) -> HisError:
    return HisError(ErrorCode.BAD_FILE, f"{path}: {cause}")


def load_tensors(path: Path) -> Any:
    """A `.pt` or `.pth` of tensors, NumPy arrays and plain containers. Nothing in it is executed."""
    import torch

    rebuild, scalar = np.empty(0).__reduce__()[0], np.float32(0).__reduce__()[0]
    allowed: list[Any] = [
        np.ndarray,
        np.dtype,
        *{type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"},
    ]
    for core in ("numpy.core", "numpy._core"):  # as NumPy 1 and NumPy 2 write them
        allowed += [
            (rebuild, f"{core}.multiarray._reconstruct"),
            (scalar, f"{core}.multiarray.scalar"),
        ]
    try:
        with torch.serialization.safe_globals(allowed):
            return torch.load(io.BytesIO(path.read_bytes()), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise _bad(
            path,
            "it is damaged, or holds more than tensors and arrays; save those alone with torch.save",
        ) from error
    except (RuntimeError, EOFError, ValueError, KeyError, IndexError, zipfile.BadZipFile) as error:
        raise _bad(
            path, f"not a PyTorch file, or cut short ({str(error).partition('.')[0]})"
        ) from error


def _array(values: Any) -> np.ndarray:
    return (
        values.detach().float().numpy()
        if hasattr(values, "detach")
        else np.asarray(values, np.float32)
    )


def _item(record: dict[str, Any], task: str, index: int) -> ReleasedItem:
    if "qa" in record:
        pairs = [(pair["question"], pair["answer"]) for pair in record["qa"]]
    else:  # SceneVerse's and HumanML3D's captions
        captions = [record["caption"]] if isinstance(record["caption"], str) else record["caption"]
        pairs = [(record.get("prompt", "Describe it."), caption) for caption in captions]
    if not pairs or not all(isinstance(text, str) for pair in pairs for text in pair):
        raise TypeError("a question or an answer is not text")
    ids = {key: str(record.get(key, "")) for key in ("data_id", "scene_id", "motion_id")}
    return ReleasedItem(
        record.get("task", task), record.get("index", index), qa=tuple(pairs), **ids
    )


def read_items(path: Path) -> list[ReleasedItem]:
    """The records of one `.json` file, or of all in a folder such as `qas_val`."""
    files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files or not files[0].exists():
        raise _bad(path, "there is no .json file of questions here")
    items = []
    for file in files:
        try:
            records = json.loads(file.read_bytes())
        except ValueError as error:
            raise _bad(file, f"not JSON: {error}") from error
        if not isinstance(records, list):
            raise _bad(file, "expected a list of records")
        for index, record in enumerate(records):
            try:
                items.append(_item(record, file.stem, index))
            except (KeyError, TypeError, AttributeError) as error:
                raise _bad(
                    file,
                    f"record {index} needs `qa: [{{question, answer}}]` or a `caption`: {error!r}",
                ) from error
    return items


def read_released_cloud(path: Path) -> Cloud:
    """A `pcd_all/<scene_id>.pth`. An object's id is its index; a point that several claim goes to the first."""
    try:
        points, colours, labels, members = load_tensors(path)
        instances = np.full(len(points), NO_OBJECT, np.int32)
        for index, indices in reversed(list(enumerate(members))):
            instances[np.asarray(indices, int)] = index
        names = {index: plain_label(str(label)) for index, label in enumerate(labels)}
        return Cloud(
            _array(points), _array(colours).clip(0, 255).astype(np.uint8), instances, names
        )
    except (ValueError, TypeError, IndexError) as error:
        raise _bad(
            path, f"expected coordinates, colours, labels and lists of point indices: {error}"
        ) from error


class Release:
    """One dataset of the release, such as the HIS-Bench folder or `annotations/humanise`.

    What it shares with other datasets is looked for in the folder above it too. `scenes` is how the name of its
    features' file starts (`scannet`, `trumans`); by default there must be only one such file.
    """

    def __init__(self, folder: Path, scenes: str = "", motion_table: Path | None = None) -> None:
        self.folder, self._scenes, self._table_path = folder, scenes, motion_table

    def items(self, split: str = "qas_val") -> list[ReleasedItem]:
        return read_items(self.folder / split)

    def _find(self, pattern: str) -> Path:
        found = sorted(self.folder.glob(pattern)) or sorted(
            self.folder.resolve().parent.glob(pattern)
        )
        if len(found) != 1:
            raise _bad(
                self.folder,
                f"expected one {pattern} in this folder or the one above it, not {len(found)}",
            )
        return found[0]

    @cached_property
    def motion_table(self) -> Float[np.ndarray, "codes width"]:
        path = self._table_path or self._find(MOTION_TABLE)
        table = load_tensors(path)
        if len(getattr(table, "shape", ())) != 2:
            raise _bad(path, "expected one row for each motion token")
        return _array(table)

    @cached_property
    def _features(self) -> dict[str, dict[int, np.ndarray]]:
        path = self._find(f"{self._scenes}*_uni3d_feats.pt")
        by_scene: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
        try:
            for key, feature in load_tensors(path).items():
                scene_id, _, index = key.rpartition("_")
                by_scene[scene_id][int(index)] = _array(feature).ravel()
        except (AttributeError, ValueError, TypeError) as error:
            raise _bad(
                path, f"expected a dict from <scene_id>_<object index> to a feature: {error}"
            ) from error
        return by_scene

    @property
    def feature_width(self) -> int:
        return next(
            (len(feature) for scene in self._features.values() for feature in scene.values()), 0
        )

    @cached_property
    def _attributes(self) -> dict[str, dict[str, Any]]:
        return load_tensors(self._find(f"{self._scenes}*_attributes.pt"))

    def cloud(self, scene_id: str) -> Cloud:
        return read_released_cloud(self.folder / "pcd_all" / f"{scene_id}.pth")

    def _boxes(self, scene_id: str) -> dict[int, tuple[np.ndarray, str]]:
        """Each object's centre and size, and its label."""
        if (self.folder / "pcd_all").is_dir():
            cloud = self.cloud(scene_id)
            parts = {index: cloud.points[cloud.instances == index] for index in cloud.labels}
            return {
                index: (
                    np.r_[(part.min(axis=0) + part.max(axis=0)) / 2, np.ptp(part, axis=0)],
                    cloud.labels[index],
                )
                for index, part in parts.items()
                if len(part)
            }
        attributes = self._attributes.get(scene_id, {})
        boxes = _array(attributes.get("locs", []))
        labels = attributes.get("objects", [""] * len(boxes))
        return {
            index: (box, plain_label(label))
            for index, (box, label) in enumerate(zip(boxes, labels, strict=False))
        }

    def scene(self, scene_id: str) -> ReleasedScene:
        """The objects that have both a feature and a place."""
        features = self._features.get(scene_id, {})
        known = (
            {index: box for index, box in self._boxes(scene_id).items() if index in features}
            if features
            else {}
        )
        if not known:
            raise _bad(
                self.folder, f"the scene {scene_id!r} has no object with both a feature and a place"
            )
        boxes = np.array([box for box, _ in known.values()], np.float32)
        labels = tuple(label for _, label in known.values())
        return ReleasedScene(
            np.array([features[index] for index in known]), boxes[:, :3], boxes[:, 3:6], labels
        )

    @cached_property
    def _token_files(self) -> dict[str, Path]:
        folders = [self.folder / "motion_tokens", self.folder / "motionx_vq_vae_codes"]
        return {path.stem: path for folder in folders for path in sorted(folder.rglob("*.npy"))}

    def motion(self, item: ReleasedItem) -> ReleasedMotion:
        """A motion with no scene has no trajectory, and stays at the origin."""
        if item.motion_id not in self._token_files:
            raise _bad(self.folder / "motion_tokens", f"there is no {item.motion_id}.npy")
        path = self._token_files[item.motion_id]
        (tokens,) = (array.ravel() for array in read_arrays(path).values())
        if (
            not len(tokens)
            or (tokens % 1).any()
            or tokens.min() < 0
            or tokens.max() >= len(self.motion_table)
        ):
            raise _bad(path, f"expected token ids from 0 to {len(self.motion_table) - 1}")
        features = self.motion_table[tokens.astype(int)]
        if not item.scene_id:
            return ReleasedMotion(features, np.zeros((len(tokens), 3), np.float32), None)
        path = self.folder / "motion_trajs" / f"{item.data_id or item.motion_id}.npy"
        (frames,) = read_arrays(path).values()
        if frames.ndim not in (2, 3) or not frames.size or frames.shape[-1] < 2:
            raise _bad(
                path,
                f"expected (frames, 2), (frames, 3) or (frames, joints, 3), not {frames.shape}",
            )
        frames = frames.reshape(len(frames), -1, frames.shape[-1])[..., :3].astype(np.float32)
        frames = frames[np.isfinite(frames[:, 0]).all(axis=1)]
        if not len(frames):
            raise _bad(path, "no frame has a finite position")
        frames = frames[np.linspace(0, len(frames) - 1, len(tokens)).round().astype(int)]
        frames = np.pad(frames, ((0, 0), (0, 0), (0, 3 - frames.shape[-1])))
        return ReleasedMotion(features, frames[:, 0], frames if frames.shape[1] == 22 else None)
