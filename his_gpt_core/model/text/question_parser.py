"""The sentence encoder, adapted with LoRA to fill a question's slots and tag its spans."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from his_gpt_core.model.text.encoder import (
    MASKED_LOGIT,
    TEXT_ENCODER,
    EightBitEncoder,
    load_encoder,
)


@dataclass(frozen=True)
class ParserConfig:
    slot_values: dict[str, list[str]]
    tags: list[str]
    spellings: list[str]  # The words that it was trained on, the commonest first.
    encoder: str = TEXT_ENCODER
    rank: int = 24


@dataclass(frozen=True)
class Parse:
    """Logits: of each slot's values, and of each token's tags."""

    slots: dict[str, Float[Tensor, "batch values"]]
    tags: Float[Tensor, "batch tokens tags"]


class _LowRankUpdate(nn.Module):
    """Adds to a frozen layer's output until it is merged into it."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self._weight = [layer.weight]  # In a list, so that it is not saved as ours.
        self._hook = layer.register_forward_hook(lambda _, inputs, output: output + self(inputs[0]))
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, states: Tensor) -> Tensor:
        return states @ self.down.T @ self.up.T

    @torch.no_grad()
    def merge(self) -> None:
        self._weight[0] += self.up @ self.down
        self._hook.remove()


class QuestionParser(nn.Module):
    """Slot filling by attention pooling over the tokens, and a tag for each token."""

    def __init__(self, config: ParserConfig) -> None:
        super().__init__()
        self.config = config
        self.tokenizer, self.encoder = load_encoder(config.encoder)
        layers = [layer for layer in self.encoder.encoder.modules() if isinstance(layer, nn.Linear)]
        self.updates = nn.ModuleList(_LowRankUpdate(layer, config.rank) for layer in layers)
        width = self.encoder.config.hidden_size
        self.attend = nn.Linear(width, len(config.slot_values))  # Each slot reads its own words.
        self.heads = nn.ModuleDict(
            {slot: nn.Linear(width, len(values)) for slot, values in config.slot_values.items()}
        )
        self.tagger = nn.Linear(width, len(config.tags))

    def finish(self) -> None:
        """Fold the updates into the encoder, and run that at 8 bits. This ends training."""
        for update in self.updates:
            assert isinstance(update, _LowRankUpdate)
            update.merge()
        self.updates = nn.ModuleList()
        self.encoder = EightBitEncoder(self.encoder)

    def forward(
        self, token_ids: Int[Tensor, "batch tokens"], mask: Int[Tensor, "batch tokens"]
    ) -> Parse:
        states = self.encoder(input_ids=token_ids, attention_mask=mask).last_hidden_state
        attention_logits = self.attend(states).masked_fill(mask[..., None] == 0, MASKED_LOGIT)
        pooled = attention_logits.softmax(dim=1).transpose(1, 2) @ states
        slots = {}
        for index, (slot, head) in enumerate(self.heads.items()):
            slots[slot] = head(pooled[:, index])
        return Parse(slots, self.tagger(states))
