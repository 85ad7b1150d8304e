"""Single files of the HIS-GPT authors' release: tensors, questions, clouds and trajectories."""

import io
import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.array_file import read_arrays
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import NO_OBJECT, plain_label

_PLAIN_DTYPE_CODES = "?bBhHiIlLqQefdU"  # Booleans, integers, floats and text.


@dataclass(frozen=True)
class ReleasedItem:
    """One record of questions and answers. `data_id` names the trajectory.

    An id is empty where the record lacks that modality.
    """

    task: str
    index: int
    data_id: str
    scene_id: str
    motion_id: str
    qa: tuple[tuple[str, str], ...]


def bad_file(path: Path, cause: str) -> HisError:
    """The error to raise about a file or folder of the release."""
    return HisError(ErrorCode.BAD_FILE, f"{path}: {cause}")


def as_float32(values: Any) -> np.ndarray:
    """From a tensor, an array or a list."""
    if hasattr(values, "detach"):
        return values.detach().float().numpy()
    return np.asarray(values, np.float32)


def load_tensors(path: Path) -> Any:
    """A `.pt` or `.pth` of tensors, NumPy arrays and plain containers. Nothing is executed."""
    import torch

    try:
        with torch.serialization.safe_globals(_numpy_globals()):
            return torch.load(io.BytesIO(path.read_bytes()), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise bad_file(
            path,
            "it is damaged, or holds more than tensors and arrays; "
            "save those alone with torch.save",
        ) from error
    except (RuntimeError, EOFError, ValueError, KeyError, IndexError, zipfile.BadZipFile) as error:
        first_sentence = str(error).partition(".")[0]
        raise bad_file(path, f"not a PyTorch file, or cut short ({first_sentence})") from error


def _numpy_globals() -> list[Any]:
    """All that a pickle of plain NumPy arrays and scalars names."""
    rebuild_array = np.empty(0).__reduce__()[0]
    rebuild_scalar = np.float32(0).__reduce__()[0]
    dtype_classes = {type(np.dtype(code)) for code in _PLAIN_DTYPE_CODES}
    allowed: list[Any] = [np.ndarray, np.dtype, *dtype_classes]
    for core in ("numpy.core", "numpy._core"):  # As NumPy 1 and NumPy 2 write them.
        allowed.append((rebuild_array, f"{core}.multiarray._reconstruct"))
        allowed.append((rebuild_scalar, f"{core}.multiarray.scalar"))
    return allowed


def read_items(path: Path) -> list[ReleasedItem]:
    """The records of one `.json` file, or of all in a folder such as `qas_val`."""
    files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files or not files[0].exists():
        raise bad_file(path, "there is no .json file of questions here")
    return [item for file in files for item in _items_in(file)]


def _items_in(path: Path) -> list[ReleasedItem]:
    try:
        records = json.loads(path.read_bytes())
    except ValueError as error:
        raise bad_file(path, f"not JSON: {error}") from error
    if not isinstance(records, list):
        raise bad_file(path, "expected a list of records")
    items = []
    for index, record in enumerate(records):
        try:
            items.append(_parse_item(record, path.stem, index))
        except (KeyError, TypeError, AttributeError) as error:
            needs = "`qa: [{question, answer}]` or a `caption`"
            raise bad_file(path, f"record {index} needs {needs}: {error!r}") from error
    return items


def _parse_item(record: dict[str, Any], default_task: str, default_index: int) -> ReleasedItem:
    if "qa" in record:
        pairs = [(pair["question"], pair["answer"]) for pair in record["qa"]]
    else:  # SceneVerse's and HumanML3D's captions.
        captions = [record["caption"]] if isinstance(record["caption"], str) else record["caption"]
        pairs = [(record.get("prompt", "Describe it."), caption) for caption in captions]
    if not pairs or not all(isinstance(text, str) for pair in pairs for text in pair):
        raise TypeError("a question or an answer is not text")
    return ReleasedItem(
        task=record.get("task", default_task),
        index=record.get("index", default_index),
        data_id=str(record.get("data_id", "")),
        scene_id=str(record.get("scene_id", "")),
        motion_id=str(record.get("motion_id", "")),
        qa=tuple(pairs),
    )


def read_released_cloud(path: Path) -> Cloud:
    """A `pcd_all/<scene_id>.pth`.

    An object's id is its index, and a point that several objects claim goes to the first.
    """
    try:
        points, colours, labels, members = load_tensors(path)
        instances = np.full(len(points), NO_OBJECT, np.int32)
        for index, indices in reversed(list(enumerate(members))):
            instances[np.asarray(indices, int)] = index
        names = {index: plain_label(str(label)) for index, label in enumerate(labels)}
        points = as_float32(points)
        colours = as_float32(colours).clip(0, 255).astype(np.uint8)
        return Cloud(points, colours, instances, names)
    except (ValueError, TypeError, IndexError) as error:
        raise bad_file(
            path, f"expected coordinates, colours, labels and lists of point indices: {error}"
        ) from error


def read_tokens(path: Path, code_count: int) -> np.ndarray:
    """A motion's token ids, each of which must be below `code_count`."""
    (stored,) = read_arrays(path).values()
    tokens = stored.ravel()
    if not len(tokens) or (tokens % 1).any() or tokens.min() < 0 or tokens.max() >= code_count:
        raise bad_file(path, f"expected token ids from 0 to {code_count - 1}")
    return tokens.astype(int)


def read_trajectory(path: Path, count: int) -> Float[np.ndarray, "count joints 3"]:
    """So many evenly spaced frames, of the root alone or of all joints. A missing height is 0."""
    (frames,) = read_arrays(path).values()
    if frames.ndim not in (2, 3) or not frames.size or frames.shape[-1] < 2:
        raise bad_file(
            path, f"expected (frames, 2), (frames, 3) or (frames, joints, 3), not {frames.shape}"
        )
    frames = frames.reshape(len(frames), -1, frames.shape[-1])[..., :3].astype(np.float32)
    frames = frames[np.isfinite(frames[:, 0]).all(axis=1)]
    if not len(frames):
        raise bad_file(path, "no frame has a finite position")
    chosen = np.linspace(0, len(frames) - 1, count).round().astype(int)
    missing_axes = 3 - frames.shape[-1]
    return np.pad(frames[chosen], ((0, 0), (0, 0), (0, missing_axes)))
