"""A fine-tuned sentence encoder, with a decoder that writes a question's draft."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from his_gpt_core.model.text.draft_decoder import DraftDecoder
from his_gpt_core.model.text.eight_bit_steps import EightBitSteps
from his_gpt_core.model.text.encoder import TEXT_ENCODER, EightBitEncoder, load_encoder

PARSER_FOLDER = "question_parser"
PARSER_FORMAT = 2  # The first release sorted questions into intents.
_WORD_KIND_SCALE = 0.02  # Of the random offsets that first tell the kinds apart.


@dataclass(frozen=True)
class ParserConfig:
    """What the network's inputs and outputs stand for.

    Attributes:
        tokens: The operators and choices that it writes.
        slots: The arguments that it fills.
        word_kinds: What a word may be known to name.
        tags: The kinds of span that a word may be part of.
        spellings: The words that it was trained on, the commonest first.
    """

    tokens: list[str]
    slots: list[str]
    word_kinds: list[str]
    tags: list[str]
    spellings: list[str]
    encoder: str = TEXT_ENCODER
    frozen_layers: int = 1
    decoder_width: int = 256


class QuestionParser(nn.Module):
    """The embeddings of words and positions, and the lowest layers, are frozen and not saved."""

    def __init__(self, config: ParserConfig) -> None:
        super().__init__()
        self.config = config
        self.tokenizer, self.encoder = load_encoder(config.encoder)
        self.tokenizer.backend_tokenizer.no_padding()
        self.tokenizer.backend_tokenizer.no_truncation()
        self.encoder.pooler = None
        self.encoder.encoder.layer[config.frozen_layers :].requires_grad_(True)
        width = self.encoder.config.hidden_size

        # BERT's segment embeddings are put to use for the kinds of word.
        embeddings = self.encoder.embeddings
        offsets = _WORD_KIND_SCALE * torch.randn(len(config.word_kinds), width)
        offsets[0] = 0
        kinds = embeddings.token_type_embeddings.weight[0] + offsets
        embeddings.token_type_embeddings = nn.Embedding.from_pretrained(kinds, freeze=False)

        tokens, slots = len(config.tokens), len(config.slots)
        self.decoder = DraftDecoder(tokens, slots, width, config.decoder_width)
        self.norm = nn.LayerNorm(width)  # The pretrained states are too small to learn from fast.
        self.tagger = nn.Linear(width, len(config.tags))

    def train(self, mode: bool = True) -> QuestionParser:
        """The encoder never takes dropout, which slows so short a training more than it helps."""
        super().train(mode)
        self.encoder.eval()
        return self

    def finish(self) -> None:
        """Run the encoder, and the decoder's `steps`, at 8 bits. This ends training."""
        self.eval().requires_grad_(False)
        self.encoder = EightBitEncoder(self.encoder)
        self.steps = EightBitSteps(self.decoder)

    def forward(
        self,
        token_ids: Int[Tensor, "batch positions"],
        word_kinds: Int[Tensor, "batch positions"],
        mask: Bool[Tensor, "batch positions"],
    ) -> Float[Tensor, "batch positions width"]:
        """The encoder's states, which `decoder` and `tagger` read."""
        output = self.encoder(input_ids=token_ids, attention_mask=mask, token_type_ids=word_kinds)
        return self.norm(output.last_hidden_state)
