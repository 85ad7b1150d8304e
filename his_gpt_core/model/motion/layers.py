"""The layer that both motion networks are built from."""

import torch
from jaxtyping import Float
from torch import nn


class TemporalBlock(nn.Module):
    """A residual convolution over three steps, `dilation` apart, padded with the end steps."""

    def __init__(self, width: int, dilation: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Sequential(
            nn.Linear(3 * width, width),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
        )

    def forward(
        self, steps: Float[torch.Tensor, "batch time width"]
    ) -> Float[torch.Tensor, "batch time width"]:
        length = steps.shape[1]
        normed = self.norm(steps)
        first = normed[:, :1].expand(-1, self.dilation, -1)
        last = normed[:, -1:].expand(-1, self.dilation, -1)
        padded = torch.cat([first, normed, last], dim=1)
        earlier = padded[:, :length]
        later = padded[:, -length:]
        return steps + self.mix(torch.cat([earlier, normed, later], dim=-1))
