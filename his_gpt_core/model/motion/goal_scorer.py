"""Scores each object as the goal of a walk; a softmax over the room's objects gives the probabilities."""

from jaxtyping import Float
from torch import Tensor, nn

_HIDDEN = 32


class GoalScorer(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.direct = nn.Linear(features, 1, bias=False)
        self.interactions = nn.Sequential(
            nn.Linear(features, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, 1, bias=False)
        )

    def forward(self, features: Float[Tensor, "*objects features"]) -> Float[Tensor, "*objects"]:
        return (self.direct(features) + self.interactions(features))[..., 0]
