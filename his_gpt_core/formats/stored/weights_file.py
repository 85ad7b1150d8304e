"""A trained network as a folder: `config.json` and float16 `model.safetensors`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.errors import ErrorCode, HisError


def save_weights(
    folder: Path, config: Mapping[str, Any], state: Mapping[str, torch.Tensor], version: int = 1
) -> None:
    """Write a network's config and state dict. `version` is that of the network's own format."""
    tensors = {
        name: tensor.detach().to("cpu", _stored_dtype(tensor), copy=True).contiguous()
        for name, tensor in state.items()
    }
    write_atomically(folder / "model.safetensors", save(tensors))
    text = json.dumps({"format_version": version, **config}, indent=2)
    write_atomically(folder / "config.json", f"{text}\n".encode())


def load_weights(folder: Path, version: int = 1) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """The config without its `format_version`, and float32 tensors.

    `version` is the newest format that the caller reads.
    """
    try:
        config = json.loads((folder / "config.json").read_bytes())
        stored = config.pop("format_version")
        if stored > version:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE,
                f"the weights in {folder} have format {stored}, "
                f"and this release reads up to {version}: upgrade it",
            )
        tensors = load((folder / "model.safetensors").read_bytes())
    except FileNotFoundError as error:
        raise HisError(
            ErrorCode.MODEL_UNAVAILABLE, f"no trained weights: {error.filename} is missing"
        ) from error
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise HisError(
            ErrorCode.MODEL_UNAVAILABLE, f"the weights in {folder} are damaged: {error!r}"
        ) from error
    state = {
        name: tensor.float() if tensor.is_floating_point() else tensor
        for name, tensor in tensors.items()
    }
    return config, state


def _stored_dtype(tensor: torch.Tensor) -> torch.dtype:
    """Integers, and values too large for float16, keep their own type."""
    if tensor.is_floating_point() and (tensor.abs() < torch.finfo(torch.float16).max).all():
        return torch.float16
    return tensor.dtype
