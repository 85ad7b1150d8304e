"""The scene encoder: one object's points to one vector in the text encoder's space.

It does what Uni3D does for the paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

# x and y in the object's own frame, height over the floor, the normal squared, and colour or -1.
POINT_WIDTH = 9
_POINT_FEATURES = 21
_OBJECT_FEATURES = 22
_DROPOUT = 0.1

# The scales of the input features. The shipped weights were trained on exactly these.
_LEAST_SIDE_M = 0.05  # Added to each side of the box, since a flat object's may be 0.
_COSINE_FREQUENCY = 3  # In radians for each half of the box.
_SINE_FREQUENCY = 5
_HEIGHT_FREQUENCIES_RAD_PER_M = (4, 8, 14)
_NORMAL_OFFSET = 0.7
_SPAN_FREQUENCY_RAD_PER_M = 6
_SPAN_GAIN_PER_M = 5
_MEAN_GAIN = 3


@dataclass(frozen=True)
class SceneEncoderConfig:
    labels: Sequence[str]
    text_width: int = 384
    width: int = 64
    points: int = 160
    """How many of an object's points are read at once."""
    sharpness: float = 16.0
    """The inverse temperature that turns cosine similarities into logits."""


class SceneEncoder(nn.Module):
    """A PointNet in two passes, the second of which knows the whole. It sees true size too."""

    label_vectors: Float[Tensor, "labels text"]

    def __init__(self, config: SceneEncoderConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.whole = _layer(_OBJECT_FEATURES, 2 * width)
        self.first = nn.Sequential(
            nn.Linear(_POINT_FEATURES, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
        )
        self.context = _layer(3 * width, 2 * width)
        self.second = nn.Linear(width, 2 * width)
        self.third = nn.Linear(2 * width, 3 * width)
        self.head = nn.Sequential(
            nn.LayerNorm(8 * width),
            _layer(8 * width, 6 * width),
            nn.Dropout(_DROPOUT),
            _layer(6 * width, 4 * width),
            nn.Linear(4 * width, config.text_width),
        )
        # The labels' text embeddings ship with the weights, so that naming loads no text model.
        self.register_buffer("label_vectors", torch.zeros(len(config.labels), config.text_width))

    def forward(self, points: Float[Tensor, "objects points 9"]) -> Float[Tensor, "objects text"]:
        """A unit vector for each object."""
        point_features, object_features = _input_features(points)
        state = self.first(point_features)
        whole = self.whole(object_features)
        context = self.context(torch.cat([whole, _max_pool(state)], dim=1))

        state = self.second(functional.relu(state)) + context[:, None].to(state.dtype)
        state = self.third(functional.relu(state))
        pooled = torch.cat([whole, _max_pool(state), functional.relu(state).mean(dim=1)], dim=1)
        return functional.normalize(self.head(pooled).float(), dim=1)

    def label_logits(
        self, embeddings: Float[Tensor, "objects text"]
    ) -> Float[Tensor, "objects labels"]:
        """The scaled cosine similarity to each label's text, always in float32."""
        with torch.autocast(embeddings.device.type, enabled=False):
            return self.config.sharpness * embeddings @ self.label_vectors.T


def _input_features(
    points: Float[Tensor, "objects points 9"],
) -> tuple[Float[Tensor, "objects points 21"], Float[Tensor, "objects 22"]]:
    """Features of each point, and of each object as a whole."""
    places, normals, colours = points.split(3, dim=2)
    low = places.amin(dim=1, keepdim=True)
    high = places.amax(dim=1, keepdim=True)
    size_m = high - low
    centred_m = places - (low + high) / 2
    in_box = 2 * centred_m / (size_m + _LEAST_SIDE_M)  # From -1 to 1.
    of_points = [
        in_box,
        torch.tanh(2 * centred_m),
        2 * normals - _NORMAL_OFFSET,
        colours,
        torch.cos(_COSINE_FREQUENCY * in_box),
        torch.sin(_SINE_FREQUENCY * in_box),
        torch.cos(places[..., 2:] * places.new_tensor(_HEIGHT_FREQUENCIES_RAD_PER_M)),
    ]

    sorted_sides_m = size_m[:, 0, :2].sort(dim=1).values
    span_m = torch.cat([low[:, 0, 2:], high[:, 0, 2:]], dim=1)  # The heights of bottom and top.
    of_objects = [
        torch.log(size_m[:, 0] + _LEAST_SIDE_M),
        torch.log(sorted_sides_m + _LEAST_SIDE_M),
        span_m,
        torch.sin(_SPAN_FREQUENCY_RAD_PER_M * span_m),
        torch.cos(_SPAN_FREQUENCY_RAD_PER_M * span_m),
        torch.tanh(_SPAN_GAIN_PER_M * span_m),
        _MEAN_GAIN * normals.mean(dim=1),
        colours.mean(dim=1),
        _MEAN_GAIN * in_box.mean(dim=1),
    ]
    return torch.cat(of_points, dim=2), torch.cat(of_objects, dim=1)


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.GELU())


def _max_pool(state: Float[Tensor, "objects points width"]) -> Float[Tensor, "objects width"]:
    """The maximum over points. As image pooling it is several times faster on a CPU than `max`."""
    images = state.transpose(1, 2)[..., None]
    return functional.max_pool2d(images, (state.shape[1], 1)).flatten(1)
