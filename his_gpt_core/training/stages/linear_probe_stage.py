"""Fit the question parser's second opinion to the wordings. It needs no corpus."""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Int
from rich.progress import track
from torch import Tensor
from torch.nn.functional import cross_entropy

from his_gpt_core.answering.parsing.query import SLOTS, slots_read
from his_gpt_core.answering.planning.needs import known_needs
from his_gpt_core.corpus.text.wordings.grammar import Wording, everyday_wordings, sample_wording
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.text.encoder import shared_text_encoder
from his_gpt_core.model.text.linear_probe import WIDE_ENCODER, LinearProbe
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train

_IGNORED = -100
_PENALTY = 1.5e-5
Embedded = tuple[Float[Tensor, "batch width"], Int[Tensor, "batch slots"]]


@dataclass(frozen=True)
class LinearProbeOptions(StageOptions):
    pass


class LinearProbeStage(Stage[Embedded]):
    network: LinearProbe

    def __init__(self, wordings: list[Wording], validation: list[Wording]) -> None:
        self.values = {
            slot: sorted({each.slots.get(slot, "") for each in wordings + validation})
            for slot in SLOTS
        }
        self.network = LinearProbe(self.values)
        self._training, self._validation = self._embedded(wordings), self._embedded(validation)

    def _embedded(self, wordings: list[Wording]) -> Embedded:
        wordings = sorted(wordings, key=lambda each: len(each.query.text))
        texts, encoder = [each.query.text for each in wordings], shared_text_encoder(WIDE_ENCODER)
        vectors = [
            encoder.embed(texts[first : first + 64])
            for first in track(range(0, len(texts), 64), "embedding")
        ]
        labels = [
            [
                self.values[slot].index(each.slots.get(slot, ""))
                if slot in slots_read(each.slots["intent"])
                else _IGNORED
                for slot in SLOTS
            ]
            for each in wordings
        ]
        return torch.tensor(np.concatenate(vectors)), torch.tensor(labels)

    def batch(self, rng: np.random.Generator, step: int) -> Embedded:
        rows = torch.tensor(rng.integers(len(self._training[0]), size=1024))
        return self._training[0][rows], self._training[1][rows]

    def losses(self, batch: Embedded) -> dict[str, Tensor]:
        logits = self.network(batch[0])
        errors = [
            cross_entropy(logits[slot].float(), batch[1][:, index], reduction="sum")
            for index, slot in enumerate(SLOTS)
        ]
        penalty = torch.stack([weight.square().sum() for weight in self.network.parameters()]).sum()
        return {"loss": torch.stack(errors).sum() / len(batch[0]) + _PENALTY * penalty}

    def validate(self) -> dict[str, float]:
        vectors, labels = self._validation
        guesses = torch.stack(
            [logits.argmax(-1).cpu() for logits in self.network(vectors.to(self.device)).values()],
            dim=1,
        )
        return {
            "slots_accuracy": ((guesses == labels) | (labels == _IGNORED))
            .all(dim=1)
            .float()
            .mean()
            .item()
        }


def run(options: LinearProbeOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    rng = random.Random(options.seed)
    wordings = [sample_wording(rng) for _ in range(3000)] + everyday_wordings(rng)
    for need in known_needs().values():
        wordings += [
            Wording(example, {"intent": "advice", "need": need.name}) for example in need.examples
        ]
    kept = slice(None, None, 100 if options.tiny else 1)
    stage = LinearProbeStage(wordings[kept], everyday_wordings(rng, kept_back=True)[kept])
    figures = train(
        "second_opinion",
        stage,
        Schedule(options.step_count(full=600), learning_rate=0.1, weight_decay=0.0),
        options,
    )
    if is_main_process():
        config = {"encoder": WIDE_ENCODER, "slot_values": stage.values}
        save_weights(options.weights_folder("second_opinion"), config, stage.trained_state())
    return figures
