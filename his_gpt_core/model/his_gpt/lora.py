"""Low-rank adapters. They are plain PyTorch so that answering needs no further package."""

from collections.abc import Collection
from functools import partial

import torch
from torch import Tensor, nn

from his_gpt_core.world.errors import ErrorCode, HisError

SCALE = 2.0


class Lora(nn.Module):
    """Adds SCALE . up . down to each of the backbone's linear layers that `targets` names, and owns only those.

    The first `skip` share of them is left alone, so that gradients need not go back that far.
    """

    def __init__(
        self, backbone: nn.Module, rank: int, targets: Collection[str], skip: float = 0.0
    ) -> None:
        super().__init__()
        linears = [
            (name.rpartition(".")[2], m)
            for name, m in backbone.named_modules()
            if isinstance(m, nn.Linear)
        ]
        self._layers = [layer for name, layer in linears if name in targets] if rank else []
        if rank and not self._layers:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"the backbone has none of the LoRA targets {', '.join(targets)}; set lora_rank to 0, or choose from "
                + ", ".join(sorted({name for name, _ in linears})),
            )
        self._layers = self._layers[round(skip * len(self._layers)) :]
        self.down = nn.ParameterList(
            torch.randn(rank, m.in_features) / m.in_features**0.5 for m in self._layers
        )
        self.up = nn.ParameterList(torch.zeros(m.out_features, rank) for m in self._layers)
        self._hooks = [
            m.register_forward_hook(partial(self._add, index))
            for index, m in enumerate(self._layers)
        ]

    def _add(self, index: int, _: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        down, up = self.down[index].to(output.dtype), self.up[index].to(output.dtype)
        narrow = inputs[0].flatten(0, -2).to(output.dtype) @ down.T
        return torch.addmm(output.flatten(0, -2), narrow, up.T, alpha=SCALE).view_as(output)

    @torch.no_grad()
    def merge(self) -> None:
        """Fold the adapters into the backbone's weights, after which they cost nothing and cannot be trained."""
        for hook, layer, down, up in zip(
            self._hooks, self._layers, self.down, self.up, strict=False
        ):
            layer.weight.copy_(layer.weight.float() + SCALE * up @ down)
            hook.remove()
        self._hooks, self._layers = [], []
