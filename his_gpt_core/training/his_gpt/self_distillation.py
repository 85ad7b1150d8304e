"""Self-distillation: training on the untuned backbone's replies keeps it able to converse."""

import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import track
from torch.nn.utils.rnn import pad_sequence

from his_gpt_core.corpus.text.small_talk import general_prompts
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.model.his_gpt.network import HisGpt

_BATCH_PROMPTS = 64
_LONGEST_REPLY_TOKENS = 26
_PADDING_ID = -1
_INSTRUCTION = "Answer in one short sentence."
_FIRST_SENTENCE = re.compile(r"[A-Z][^\n:]{8,}?[a-z0-9][.!](?=\s|$)")


@torch.no_grad()
def _greedy_replies(model: HisGpt, prompts: Sequence[str]) -> list[str]:
    prompter = model.prompter
    rendered = [prompter.prompt(_INSTRUCTION, prompt) for prompt in prompts]
    rows = [torch.tensor(prompt.prefix + prompt.turns) for prompt in rendered]
    ids = pad_sequence(rows, batch_first=True, padding_value=_PADDING_ID, padding_side="left")
    ids = ids.to(model.device)
    continued = model.backbone.generate(
        ids.clamp(min=0),
        attention_mask=ids != _PADDING_ID,
        max_new_tokens=_LONGEST_REPLY_TOKENS,
        do_sample=False,
        eos_token_id=prompter.end_id,
        pad_token_id=prompter.end_id,
    )
    return prompter.tokenizer.batch_decode(continued[:, ids.shape[1] :], skip_special_tokens=True)


def _short_replies(model: HisGpt, prompts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = []
    starts = range(0, len(prompts), _BATCH_PROMPTS)
    for start in track(starts, "self-distillation", console=Console(stderr=True)):
        batch = prompts[start : start + _BATCH_PROMPTS]
        for prompt, reply in zip(batch, _greedy_replies(model, batch), strict=True):
            sentence = _FIRST_SENTENCE.match(reply.strip())
            if sentence:
                pairs.append((prompt, sentence[0]))
    return pairs


def backbone_replies(model: HisGpt, cache: Path) -> list[tuple[str, str]]:
    """Ordinary prompts, each with the first sentence of the backbone's reply, where that is short.

    Call it before the adapters are trained. The replies are kept in the folder `cache`.
    """
    prompts = general_prompts()
    checksum = zlib.crc32(repr(prompts).encode())
    path = cache / f"replies-{model.backbone_digest}-{checksum:08x}.json"
    if not path.exists():
        write_atomically(path, json.dumps(_short_replies(model, prompts), indent=1).encode())
    return [(prompt, reply) for prompt, reply in json.loads(path.read_bytes())]
