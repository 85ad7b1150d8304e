"""Cross-entropy over a large vocabulary, a few rows at a time."""

from typing import Any

import torch
from jaxtyping import Float, Int
from torch import Tensor

_ROWS = 4  # of float32 logits, which then stay in a CPU's cache


class _RowwiseCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        gradient, total = torch.empty_like(logits), torch.zeros(())
        for rows, wanted, slopes in zip(
            logits.split(_ROWS), targets.split(_ROWS), gradient.split(_ROWS), strict=True
        ):
            odds, chosen = rows.float().softmax(dim=1), (torch.arange(len(wanted)), wanted)
            total -= odds[chosen].clamp(min=1e-30).log().sum()
            odds[chosen] -= 1
            slopes.copy_(odds)
        context.gradient = gradient
        return total / len(targets)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None]:
        return context.gradient.mul_(float(outer[0]) / len(context.gradient)), None


def language_loss(
    logits: Float[Tensor, "tokens vocabulary"], targets: Int[Tensor, " tokens"]
) -> Tensor:
    """The mean of -log P(target). On a CPU, PyTorch's own takes a fifth of a training step."""
    if logits.device.type == "cpu":
        return _RowwiseCrossEntropy.apply(logits, targets)
    return torch.nn.functional.cross_entropy(logits.float(), targets)
