"""The scene encoder: one object's points to one vector in the text encoder's space, as Uni3D does for the paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

# A point: x and y in the object's own frame, height over the floor, its normal squared, and its colour or -1.
POINT_WIDTH = 9


@dataclass(frozen=True)
class SceneEncoderConfig:
    labels: Sequence[str]
    text_width: int = 384
    width: int = 64
    points: int = 160
    sharpness: float = 16.0


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.GELU())


class SceneEncoder(nn.Module):
    """A PointNet in two passes, the second of which knows the whole. It also sees the object's true size."""

    label_vectors: Float[Tensor, "labels text"]

    def __init__(self, config: SceneEncoderConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.whole = _layer(22, 2 * width)
        self.first = nn.Sequential(
            nn.Linear(21, width), nn.ReLU(inplace=True), nn.Linear(width, width)
        )
        self.context = _layer(3 * width, 2 * width)
        self.second = nn.Linear(width, 2 * width)
        self.third = nn.Linear(2 * width, 3 * width)
        self.head = nn.Sequential(
            nn.LayerNorm(8 * width),
            _layer(8 * width, 6 * width),
            nn.Dropout(0.1),
            _layer(6 * width, 4 * width),
            nn.Linear(4 * width, config.text_width),
        )
        # The labels' text embeddings ship with the weights, so that naming objects loads no text model.
        self.register_buffer("label_vectors", torch.zeros(len(config.labels), config.text_width))

    def forward(self, points: Float[Tensor, "objects points 9"]) -> Float[Tensor, "objects text"]:
        places, normals, colours = points.split(3, dim=2)
        low, high = places.amin(dim=1, keepdim=True), places.amax(dim=1, keepdim=True)
        size = high - low
        metric = places - (low + high) / 2
        unit = 2 * metric / (size + 0.05)
        waves = [
            torch.cos(3 * unit),
            torch.sin(5 * unit),
            torch.cos(places[..., 2:] * places.new_tensor([4, 8, 14])),
        ]
        state = self.first(
            torch.cat([unit, torch.tanh(2 * metric), 2 * normals - 0.7, colours, *waves], dim=2)
        )
        sides = size[:, 0, :2].sort(dim=1).values
        span = torch.cat([low[:, 0, 2:], high[:, 0, 2:]], dim=1)
        measures = [
            torch.log(size[:, 0] + 0.05),
            torch.log(sides + 0.05),
            span,
            torch.sin(6 * span),
            torch.cos(6 * span),
        ]
        measures += [
            torch.tanh(5 * span),
            3 * normals.mean(dim=1),
            colours.mean(dim=1),
            3 * unit.mean(dim=1),
        ]
        whole = self.whole(torch.cat(measures, dim=1))
        context = self.context(torch.cat([whole, _pool(state)], dim=1))
        state = self.third(
            functional.relu(self.second(functional.relu(state)) + context[:, None].to(state.dtype))
        )
        pooled = torch.cat([whole, _pool(state), functional.relu(state).mean(dim=1)], dim=1)
        return functional.normalize(self.head(pooled).float(), dim=1)

    def label_logits(
        self, embeddings: Float[Tensor, "objects text"]
    ) -> Float[Tensor, "objects labels"]:
        with torch.autocast(embeddings.device.type, enabled=False):
            return self.config.sharpness * embeddings @ self.label_vectors.T


def _pool(state: Float[Tensor, "objects points width"]) -> Float[Tensor, "objects width"]:
    """The maximum over points. As image pooling it is several times faster on a CPU than `max`."""
    return functional.max_pool2d(state.transpose(1, 2)[..., None], (state.shape[1], 1)).flatten(1)
