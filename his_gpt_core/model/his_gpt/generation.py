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
    """A template with a scene and a motion in its slots. All questions about them start with it."""

    template: str
    embeddings: Embeddings


@torch.inference_mode()
def embed_prefix(model: HisGpt, inputs: HisInputs) -> Prefix:
    """For the inputs of one situation, in the template that suits the modalities that they have."""
    template = choose_template(inputs.has_scene, inputs.has_motion)
    ids = model.prompter.prompt(template, "").prefix
    batch = HisInputs.join([inputs]).to(model.device)
    return Prefix(template, model.prefix(ids, model.encode(batch), batch))


def embed_prompt(
    model: HisGpt, prefix: Prefix, question: str, history: Sequence[tuple[str, str]] = ()
) -> Embeddings:
    """The prefix, the earlier questions and answers of `history`, and then the question."""
    turns = model.prompter.prompt(prefix.template, question, history).turns
    return torch.cat([prefix.embeddings, model.embed(turns)])


def continuer_of(model: HisGpt) -> TextGenerator:
    """The fastest decoder. It takes the backbone over, so the model can no longer be trained."""
    model.lora.merge()
    tokenizer = model.prompter.tokenizer
    stops = (model.prompter.end_id, tokenizer.eos_token_id)
    return TextGenerator(model.backbone, tokenizer, stops, may_repeat=False)
