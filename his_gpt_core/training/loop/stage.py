"""What a network brings to the trainer, and the options that every training stage takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, Literal, TypeVar

import numpy as np
import torch

from his_gpt_core.world.errors import ErrorCode, HisError

Batch = TypeVar("Batch")
Losses = Mapping[str, torch.Tensor | float]


class Stage(ABC, Generic[Batch]):
    """Data, network and loss.

    For a run to resume exactly, a batch depends on nothing but `rng` and `step`.
    """

    network: torch.nn.Module
    classes: Mapping[str, Any] = MappingProxyType({})
    """The lists that the network's outputs index. Checkpoints keep them: see `stored_classes`."""

    @abstractmethod
    def batch(self, rng: np.random.Generator, step: int) -> Batch:
        """One process's batch.

        Its tensors, also inside dataclasses, tuples and dicts, are moved to the device.
        """

    @abstractmethod
    def losses(self, batch: Batch) -> Losses:
        """`"loss"` is minimised; every entry is logged. Runs under autocast."""

    def validate(self) -> Mapping[str, float]:
        """Figures on held-out data.

        Runs in eval mode with no gradients and no autocast, in the main process.
        """
        return {}

    def parameter_groups(self) -> list[dict[str, Any]]:
        """AdamW's groups; each may set its own `lr` and `weight_decay`.

        By default only matrices decay.
        """
        trainable = [each for each in self.network.parameters() if each.requires_grad]
        matrices = [each for each in trainable if each.ndim > 1]
        others = [each for each in trainable if each.ndim <= 1]
        return [{"params": matrices}, {"params": others, "weight_decay": 0.0}]

    def trained_state(self) -> dict[str, torch.Tensor]:
        """What training changes, and so what a checkpoint holds: all but the frozen parameters."""
        state = self.network.state_dict(keep_vars=True)
        return {
            name: tensor.detach()
            for name, tensor in state.items()
            if tensor.requires_grad or not isinstance(tensor, torch.nn.Parameter)
        }

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a cosine decay.

    Attributes:
        learning_rate: The peak, at the end of the warm-up.
        warmup_steps: At most half of `steps` are used.
        final_rate_share: The last step's learning rate, as a share of the peak.
        clip_norm: The gradient is scaled down to this norm.
        batches_per_step: How many batches' gradients each process accumulates.
        validations: How many there are in the run, evenly spaced.
    """

    steps: int
    learning_rate: float = 1e-3
    warmup_steps: int = 100
    final_rate_share: float = 0.01
    weight_decay: float = 0.02
    betas: tuple[float, float] = (0.9, 0.99)
    clip_norm: float = 1.0
    batches_per_step: int = 1
    validations: int = 5

    def __post_init__(self) -> None:
        if self.steps < 1 or self.batches_per_step < 1:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"training needs at least one step of one batch, not {self.steps}",
            )

    def rate_share(self, step: int) -> float:
        """The learning rate at a step, counted from 0, as a share of the peak."""
        warmup = min(self.warmup_steps, self.steps // 2)
        if step < warmup:
            return (step + 1) / warmup
        decay_steps = max(self.steps - warmup - 1, 1)
        cosine = 0.5 + 0.5 * np.cos(np.pi * (step - warmup) / decay_steps)
        return float(self.final_rate_share + (1 - self.final_rate_share) * cosine)


@dataclass(frozen=True)
class StageOptions:
    corpus: Path = Path("corpus")
    """The folder that `his-gpt corpus` wrote."""
    out: Path = Path("runs")
    """Checkpoints and curves go to OUT/<network>, trained weights to OUT/weights/<network>."""
    steps: int | None = None
    """Optimiser steps; by default as many as the shipped weights had."""
    tiny: bool = False
    """A few steps on little data, to check the set-up."""
    seed: int = 0
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    """`auto` mixes in bfloat16 where the processor has it."""
    checkpoint_every_s: float = 60.0

    def step_count(self, full: int, tiny: int = 4) -> int:
        """`steps` if it was given, and otherwise the stage's own count for a full or tiny run."""
        if self.steps is not None:
            return self.steps
        return tiny if self.tiny else full

    def weights_folder(self, network: str) -> Path:
        """Where the trained weights of the network of this name go."""
        return self.out / "weights" / network
