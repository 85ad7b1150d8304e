"""Layout-trajectory position encoding (equation 5), and the sine encoding that the paper compares it with."""

import math

import torch
from jaxtyping import Float
from torch import Tensor, nn

from his_gpt_core.model.his_gpt.inputs import HisInputs, masked_mean

Encodings = tuple[Float[Tensor, "batch objects width"], Float[Tensor, "batch steps width"]]


def sincos(angles: Float[Tensor, "*items half"]) -> Float[Tensor, "*items width"]:
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class Fourier(nn.Module):
    """sincos(phi . 2 pi x). `frequency` is the spread of phi at the start, in cycles for each unit of x."""

    def __init__(self, dimensions: int, width: int, frequency: float) -> None:
        super().__init__()
        self.phi = nn.Parameter(frequency * torch.randn(width // 2, dimensions))

    def forward(self, values: Float[Tensor, "*items dimensions"]) -> Float[Tensor, "*items width"]:
        with torch.autocast(
            values.device.type, enabled=False
        ):  # half precision would blur the phase
            return sincos(2 * math.pi * values.float() @ self.phi.T)


class LayoutTrajectoryEncoding(nn.Module):
    def __init__(self, width: int, spatial_frequency: float) -> None:
        super().__init__()
        self.spatial = Fourier(3, width, spatial_frequency)
        self.temporal = Fourier(1, width, 0.02)

    def forward(self, inputs: HisInputs) -> Encodings:
        when = self.temporal(inputs.times[..., None])
        throughout = masked_mean(when, inputs.step_mask, dim=1)
        return self.spatial(inputs.centres) + throughout[:, None], self.spatial(
            inputs.trajectory
        ) + when


class SineEncoding(nn.Module):
    """The Transformer's encoding of each token's index. It knows nothing of space."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, inputs: HisInputs) -> Encodings:
        rates = 10000.0 ** -(
            torch.arange(0, self.width, 2, device=inputs.times.device) / self.width
        )
        objects, steps = (
            mask.cumsum(dim=1)[..., None] - 1 for mask in (inputs.object_mask, inputs.step_mask)
        )
        return sincos(objects * rates), sincos(steps * rates)
