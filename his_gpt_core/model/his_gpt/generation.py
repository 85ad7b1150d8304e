"""What HIS-GPT's backbone reads when it answers, and what writes the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from his_gpt_core.model.his_gpt.inputs import HisInputs
from his_gpt_core.model.his_gpt.network import HisGpt
from his_gpt_core.model.his_gpt.prompt import choose_template
from his_gpt_core.model.runtime.decoders import Embeddings
from his_gpt_core.model.runtime.text_generator import TextGenerator


@dataclass(frozen=True, eq=False)
class Prefix:
    """A template with a scene and a motion in its slots. Every question about them starts with it."""

    template: str
    embeddings: Embeddings


@torch.inference_mode()
def embed_prefix(model: HisGpt, inputs: HisInputs) -> Prefix:
    template = choose_template(bool(inputs.object_mask.any()), bool(inputs.step_mask.any()))
    batch = HisInputs.join([inputs]).to(model.device)
    return Prefix(
        template,
        model.prefix(model.prompter.prompt(template, "").prefix, model.encode(batch), batch),
    )


def embed_prompt(
    model: HisGpt, prefix: Prefix, question: str, history: Sequence[tuple[str, str]] = ()
) -> Embeddings:
    return torch.cat(
        [
            prefix.embeddings,
            model.embed(model.prompter.prompt(prefix.template, question, history).turns),
        ]
    )


def continuer_of(model: HisGpt) -> TextGenerator:
    """It takes the backbone over for the fastest decoder, and the model can no longer be trained."""
    model.lora.merge()
    tokenizer = model.prompter.tokenizer
    stops = model.prompter.end_id, tokenizer.eos_token_id
    return TextGenerator(model.backbone, tokenizer, stops, may_repeat=False)
