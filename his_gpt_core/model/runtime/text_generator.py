"""Writing a reply, token by token. HIS-GPT and chat models share it."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from jaxtyping import Float

from his_gpt_core.model.runtime.decoders import Decoder, Embeddings, fastest_decoder
from his_gpt_core.world.errors import ErrorCode, HisError

_LONGEST_REPEAT_TOKENS = 8


class TextGenerator:
    """Continues a prompt of embeddings until it writes a stop token.

    Args:
        backbone: A causal language model of transformers'.
        tokenizer: The backbone's.
        stops: The ids of the tokens that end a reply.
        may_repeat: Small models loop. If false, no long run of tokens is written twice.
        decoder: By default the fastest that fits, which takes the backbone over.
    """

    def __init__(
        self,
        backbone: Any,
        tokenizer: Any,
        stops: Collection[int],
        may_repeat: bool,
        decoder: Decoder | None = None,
    ) -> None:
        self._tokenizer = tokenizer
        self._stops = stops
        self._may_repeat = may_repeat
        self._context = getattr(backbone.config, "max_position_embeddings", None)
        self.decoder = decoder or fastest_decoder(backbone)

    def tokens(self, prompt: Embeddings, temperature: float = 0.0) -> Iterator[int]:
        """Token ids, without end. Decoding is greedy, unless there is a temperature."""
        written: list[int] = []
        while True:
            logits = self.decoder.logits_after(prompt, written)
            if not self._may_repeat:
                logits[_repeating_tokens(written)] = -np.inf
            written.append(_choose(logits, temperature))
            yield written[-1]

    def text(self, prompt: Embeddings, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        """The reply, piece by piece."""
        needed = len(prompt) + max_tokens
        if self._context and needed > self._context:
            message = (
                f"the prompt and answer need {needed} tokens, "
                f"and the backbone reads at most {self._context}"
            )
            raise HisError(ErrorCode.OVER_LIMIT, message)
        ids: list[int] = []
        sent = ""
        for token in islice(self.tokens(prompt, temperature), max_tokens):
            if token in self._stops:
                return
            ids.append(token)
            # A character may span tokens: hold it back until it is whole.
            text = self._tokenizer.decode(ids, skip_special_tokens=True).lstrip().rstrip("\ufffd")
            if len(text) > len(sent):
                yield text[len(sent) :]
                sent = text


def _repeating_tokens(written: list[int]) -> list[int]:
    """N-gram blocking: the tokens that followed the latest run, each time it came before."""
    latest = written[-_LONGEST_REPEAT_TOKENS:]
    return [
        written[end]
        for end in range(_LONGEST_REPEAT_TOKENS, len(written))
        if written[end - _LONGEST_REPEAT_TOKENS : end] == latest
    ]


def _choose(logits: Float[np.ndarray, " vocabulary"], temperature: float) -> int:
    if not temperature:
        return int(logits.argmax())
    chances = (torch.from_numpy(logits) / temperature).softmax(-1)
    return int(torch.multinomial(chances, 1))
