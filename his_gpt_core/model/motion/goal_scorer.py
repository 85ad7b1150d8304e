"""Scores each object as the goal of a walk. A softmax over the objects gives probabilities."""

from jaxtyping import Float
from torch import Tensor, nn

_HIDDEN_WIDTH = 32


class GoalScorer(nn.Module):
    """A linear model of the features, plus a small MLP for how they interact."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.direct = nn.Linear(features, 1, bias=False)
        self.interactions = nn.Sequential(
            nn.Linear(features, _HIDDEN_WIDTH),
            nn.Tanh(),
            nn.Linear(_HIDDEN_WIDTH, 1, bias=False),
        )

    def forward(self, features: Float[Tensor, "*objects features"]) -> Float[Tensor, "*objects"]:
        return (self.direct(features) + self.interactions(features))[..., 0]
