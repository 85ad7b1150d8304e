"""Linear probes on a larger sentence encoder, for questions that the parser is unsure of.

The parser knows its wordings well. This encoder is frozen, and so knows more of the world: what
prosecco is.
"""

from collections.abc import Mapping, Sequence

from jaxtyping import Float
from torch import Tensor, nn

WIDE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
WIDE_WIDTH = 768


class LinearProbe(nn.Module):
    """For each slot, a linear classifier from a sentence embedding to the slot's values."""

    def __init__(self, slot_values: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        self.heads = nn.ModuleDict(
            {slot: nn.Linear(WIDE_WIDTH, len(values)) for slot, values in slot_values.items()}
        )

    def forward(
        self, vectors: Float[Tensor, "batch width"]
    ) -> dict[str, Float[Tensor, "batch values"]]:
        return {slot: head(vectors) for slot, head in self.heads.items()}
