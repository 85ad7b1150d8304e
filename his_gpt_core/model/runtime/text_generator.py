"""Writing a reply, token by token. HIS-GPT and chat models share it."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import torch

from his_gpt_core.model.runtime.decoders import Decoder, Embeddings, fastest_decoder
from his_gpt_core.world.errors import ErrorCode, HisError

_LONGEST_REPEAT = 8  # tokens


class TextGenerator:
    """Continues a prompt of embeddings until it writes one of `stops`.

    Small models loop. Without `may_repeat`, no long run of tokens is written twice.
    """

    def __init__(
        self,
        backbone: Any,
        tokenizer: Any,
        stops: Collection[int],
        may_repeat: bool,
        decoder: Decoder | None = None,
    ) -> None:
        self._tokenizer, self._stops, self._may_repeat = tokenizer, stops, may_repeat
        self._context = getattr(backbone.config, "max_position_embeddings", None)
        self.decoder = decoder or fastest_decoder(backbone)

    def tokens(self, prompt: Embeddings, temperature: float = 0.0) -> Iterator[int]:
        """Without end. Greedy, unless there is a temperature."""
        written: list[int] = []
        while True:
            logits = self.decoder.logits_after(prompt, written)
            for end in () if self._may_repeat else range(_LONGEST_REPEAT, len(written)):
                if written[end - _LONGEST_REPEAT : end] == written[-_LONGEST_REPEAT:]:
                    logits[written[end]] = -torch.inf
            if temperature:
                written.append(
                    int(torch.multinomial((torch.from_numpy(logits) / temperature).softmax(-1), 1))
                )
            else:
                written.append(int(logits.argmax()))
            yield written[-1]

    def text(self, prompt: Embeddings, max_tokens: int, temperature: float = 0.0) -> Iterator[str]:
        """The reply, piece by piece."""
        if self._context and (needed := len(prompt) + max_tokens) > self._context:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"the prompt and answer need {needed} tokens, and the backbone reads at most {self._context}",
            )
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
