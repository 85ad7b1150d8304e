"""From an encoder's features to the language model's embeddings."""

from torch import nn


class Projector(nn.Sequential):
    def __init__(self, feature_width: int, hidden_width: int, width: int) -> None:
        super().__init__(
            nn.Linear(feature_width, hidden_width), nn.GELU(), nn.Linear(hidden_width, width)
        )
