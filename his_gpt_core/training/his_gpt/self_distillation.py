"""The untuned backbone's own replies to ordinary prompts. Training on them keeps it able to converse."""

import json
import re
import zlib
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import track

from his_gpt_core.corpus.text.small_talk import general_prompts
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.model.his_gpt.network import HisGpt

_BATCH, _LONGEST_REPLY = 64, 26  # tokens
_FIRST_SENTENCE = re.compile(r"[A-Z][^\n:]{8,}?[a-z0-9][.!](?=\s|$)")


@torch.no_grad()
def own_replies(model: HisGpt, cache: Path) -> list[tuple[str, str]]:
    """Each reply's first sentence, where that is short. Call it before the adapters are trained."""
    prompter, prompts, pairs = model.prompter, general_prompts(), []
    path = cache / f"replies-{model.backbone_digest}-{zlib.crc32(repr(prompts).encode()):08x}.json"
    if not path.exists():
        for start in track(
            range(0, len(prompts), _BATCH),
            "the backbone's own replies",
            console=Console(stderr=True),
        ):
            batch = prompts[start : start + _BATCH]
            rendered = [prompter.prompt("Answer in one short sentence.", p) for p in batch]
            rows = [torch.tensor(prompt.prefix + prompt.turns) for prompt in rendered]
            ids = torch.nn.utils.rnn.pad_sequence(
                rows, batch_first=True, padding_value=-1, padding_side="left"
            )
            ids = ids.to(model.device)
            written = model.backbone.generate(
                ids.clamp(min=0),
                attention_mask=ids >= 0,
                max_new_tokens=_LONGEST_REPLY,
                do_sample=False,
                eos_token_id=prompter.end_id,
                pad_token_id=prompter.end_id,
            )
            replies = prompter.tokenizer.batch_decode(
                written[:, ids.shape[1] :], skip_special_tokens=True
            )
            matches = (_FIRST_SENTENCE.match(reply.strip()) for reply in replies)
            pairs += [
                (prompt, match[0]) for prompt, match in zip(batch, matches, strict=True) if match
            ]
        write_atomically(path, json.dumps(pairs, indent=1).encode())
    return [(prompt, reply) for prompt, reply in json.loads(path.read_bytes())]
