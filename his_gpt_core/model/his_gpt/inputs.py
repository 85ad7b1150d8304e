"""What HIS-GPT reads: the frozen encoders' features, and where and when each belongs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import torch
from jaxtyping import Bool, Float
from torch import Tensor

IGNORED = -100  # the label that PyTorch's cross-entropy skips
BatchT = TypeVar("BatchT", bound="Batched")


@dataclass(frozen=True, eq=False)
class Batched:
    """Tensors whose first dimension is the batch."""

    def to(self: BatchT, device: torch.device | str, **_: Any) -> BatchT:
        return replace(
            self, **{field.name: getattr(self, field.name).to(device) for field in fields(self)}
        )

    @classmethod
    def join(cls: type[BatchT], parts: Sequence[BatchT]) -> BatchT:
        """One batch. Every dimension is padded at its start, so that the last step is the present in each row."""
        return cls(
            **{
                field.name: _join([getattr(part, field.name) for part in parts])
                for field in fields(cls)
            }
        )


def _join(tensors: Sequence[Tensor]) -> Tensor:
    shape = [
        max(1, *sizes) for sizes in zip(*(tensor.shape[1:] for tensor in tensors), strict=True)
    ]
    first = tensors[0]
    labels = first.dtype == torch.int64
    joined = first.new_full((len(tensors), *shape), IGNORED if labels else 0)
    for row, tensor in zip(joined, tensors, strict=True):
        row[
            tuple(
                slice(room - size, None) for room, size in zip(shape, tensor.shape[1:], strict=True)
            )
        ] = tensor[0]
    return joined.float() if joined.dtype == torch.float16 else joined


@dataclass(frozen=True, eq=False)
class HisInputs(Batched):
    """A scene alone has no steps, and a motion alone no objects. Only the cue reader uses `poses` and `offsets`."""

    objects: Float[Tensor, "batch objects scene_width"]
    centres: Float[Tensor, "batch objects 3"]
    object_mask: Bool[Tensor, "batch objects"]
    motion: Float[Tensor, "batch steps motion_width"]
    trajectory: Float[Tensor, "batch steps 3"]
    times: Float[Tensor, "batch steps"]
    step_mask: Bool[Tensor, "batch steps"]
    poses: Float[Tensor, "batch steps pose_width"]
    offsets: Float[Tensor, "batch objects steps offset_width"]

    def with_objects(self, rows: Tensor) -> HisInputs:
        """Only these objects, in this order."""
        names = ("objects", "centres", "object_mask", "offsets")
        return replace(self, **{name: getattr(self, name)[:, rows] for name in names})

    def without_motion(self) -> HisInputs:
        names = ("motion", "trajectory", "times", "step_mask", "poses")
        return replace(
            self,
            offsets=self.offsets[:, :, :0],
            **{name: getattr(self, name)[:, :0] for name in names},
        )


def masked_mean(values: Tensor, mask: Tensor, dim: int) -> Tensor:
    """The mean along `dim` of the vectors that `mask` keeps, and 0 where it keeps none."""
    kept = mask[..., None]
    return (values * kept).sum(dim) / kept.sum(dim).clamp(min=1)
