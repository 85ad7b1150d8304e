"""Greedy generation, with a key-value cache whose scene prefix serves many questions."""

import inspect
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from his_gpt_core.model.his_gpt import HisGpt
from his_gpt_core.model.his_inputs import HisInputs
from his_gpt_core.model.his_prompt import choose_template
from his_gpt_core.world.errors import ErrorCode, HisError

_LONGEST_REPEAT = 8  # tokens


@dataclass(frozen=True, eq=False)
class Prefix:
    """A scene and a motion as the backbone has read them. Generating leaves it unchanged."""

    template: str
    embeddings: Tensor
    cache: Any


def _cache_keyword(model: HisGpt) -> str:
    """transformers renamed it during version 5."""
    return "cache" if "cache" in inspect.signature(model.backbone.forward).parameters else "past_key_values"


@torch.inference_mode()
def read_prefix(model: HisGpt, inputs: HisInputs) -> Prefix:
    template = choose_template(bool(inputs.object_mask.any()), bool(inputs.step_mask.any()))
    batch = HisInputs.join([inputs]).to(model.device)
    embeddings = model.prefix(model.prompter.prompt(template, "").prefix, model.encode(batch), batch)
    output = model.backbone(inputs_embeds=embeddings[None], use_cache=True, logits_to_keep=1)
    return Prefix(template, embeddings, output[_cache_keyword(model)])


@torch.inference_mode()
def generate_ids(
    model: HisGpt, prefix: Prefix, turns: Sequence[int], max_tokens: int, cached: bool = True
) -> Iterator[int]:
    """Without `cached`, the whole sequence is read again for every token."""
    cache = {_cache_keyword(model): deepcopy(prefix.cache)} if cached else {}
    unread = model.embed(turns) if cached else torch.cat([prefix.embeddings, model.embed(turns)])
    written: list[int] = []
    for _ in range(max_tokens):
        output = model.backbone(inputs_embeds=unread[None], use_cache=cached, logits_to_keep=1, **cache)
        logits = output.logits[0, -1]
        # Greedy decoding loops in small models: never write the same long run of tokens twice.
        for end in range(_LONGEST_REPEAT, len(written)):
            if written[end - _LONGEST_REPEAT : end] == written[-_LONGEST_REPEAT:]:
                logits[written[end]] = -torch.inf
        token = int(logits.argmax())
        if token in (model.prompter.end_id, model.prompter.tokenizer.eos_token_id):
            return
        written.append(token)
        yield token
        unread = model.embed([token]) if cached else torch.cat([unread, model.embed([token])])


def generate(
    model: HisGpt, prefix: Prefix, question: str, history: Sequence[tuple[str, str]] = (), max_tokens: int = 64
) -> Iterator[str]:
    """The answer, piece by piece."""
    turns = model.prompter.prompt(prefix.template, question, history).turns
    context = getattr(model.backbone.config, "max_position_embeddings", None)
    if context and (needed := len(prefix.embeddings) + len(turns) + max_tokens) > context:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"the prompt and answer need {needed} tokens, and the backbone reads at most {context}",
        )
    ids: list[int] = []
    sent = ""
    for token in generate_ids(model, prefix, turns, max_tokens):
        ids.append(token)
        # A character may span tokens: hold it back until it is whole.
        text = model.prompter.tokenizer.decode(ids, skip_special_tokens=True).lstrip().rstrip("\ufffd")
        if len(text) > len(sent):
            yield text[len(sent) :]
            sent = text
