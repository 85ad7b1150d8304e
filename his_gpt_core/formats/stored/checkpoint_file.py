"""A training run's state in one safetensors file, with a version and a checksum."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.errors import ErrorCode, HisError

FORMAT_VERSION = 1
_METADATA_KEYS = {"format_version", "record", "sha256"}


@dataclass(frozen=True)
class Checkpoint:
    """A run's tensors, and in `record` the rest of its state, as plain JSON."""

    tensors: dict[str, torch.Tensor]
    record: dict[str, Any]


def _checksum(tensors: dict[str, torch.Tensor], record: str) -> str:
    digest = hashlib.sha256(record.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    """Write atomically, from tensors on any device."""
    tensors = {
        name: tensor.detach().to("cpu", copy=True).contiguous()
        for name, tensor in checkpoint.tensors.items()
    }
    record = json.dumps(checkpoint.record)
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "record": record,
        "sha256": _checksum(tensors, record),
    }
    write_atomically(path, save(tensors, metadata))


def load_checkpoint(path: Path) -> Checkpoint:
    """Read onto the CPU. A file that is damaged, or of a newer format, is refused."""

    def refusal(cause: str) -> HisError:
        return HisError(
            ErrorCode.BAD_FILE,
            f"the checkpoint {path} {cause}; "
            "delete it to go on from the one before, or from the start",
        )

    try:
        with safe_open(path, "pt") as stored:
            metadata = stored.metadata() or {}
            tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise refusal(f"is cut short or damaged ({error})") from error
    if not _METADATA_KEYS.issubset(metadata) or not metadata["format_version"].isdigit():
        raise refusal("was not written by `his-gpt train`")
    version = metadata["format_version"]
    if int(version) > FORMAT_VERSION:
        raise refusal(f"has format {version}, and this release reads up to {FORMAT_VERSION}")
    if _checksum(tensors, metadata["record"]) != metadata["sha256"]:
        raise refusal("is damaged: its contents do not match its checksum")
    return Checkpoint(tensors, json.loads(metadata["record"]))
