"""Fit the question parser's linear probe to the wordings. It needs no corpus."""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Int
from rich.progress import track
from torch import Tensor
from torch.nn.functional import cross_entropy

from his_gpt_core.answering.parsing.query import SLOTS
from his_gpt_core.query.needs import known_needs
from his_gpt_core.corpus.text.wordings.grammar import Wording, everyday_wordings, sample_wording
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.text.encoder import shared_text_encoder
from his_gpt_core.model.text.linear_probe import WIDE_ENCODER, LinearProbe
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.training.stages.slot_labels import exact_match, slot_labels, slot_values

NAME = "second_opinion"  # The folder that released runs and weights are stored under.
_STEPS = 600
_LEARNING_RATE = 0.1
_L2_WEIGHT = 1.5e-5  # In place of AdamW's decay.
_BATCH_SIZE = 1024
_EMBEDDING_BATCH_SIZE = 64
_SAMPLED_WORDINGS = 3000
_TINY_KEEPS_ONE_IN = 100


@dataclass(frozen=True)
class LinearProbeOptions(StageOptions):
    pass


@dataclass(frozen=True)
class EmbeddedQuestions:
    vectors: Float[Tensor, "batch width"]
    slots: Int[Tensor, "batch slots"]


class LinearProbeStage(Stage[EmbeddedQuestions]):
    """Logistic regression from a frozen encoder's sentence vector to each slot's value."""

    network: LinearProbe

    def __init__(self, wordings: list[Wording], validation: list[Wording]) -> None:
        self.values = slot_values(wordings + validation)
        self.network = LinearProbe(self.values)
        self._training = self._embedded(wordings)
        self._validation = self._embedded(validation)

    def _embedded(self, wordings: list[Wording]) -> EmbeddedQuestions:
        # Like lengths waste no padding.
        wordings = sorted(wordings, key=lambda each: len(each.query.text))
        texts = [each.query.text for each in wordings]
        encoder = shared_text_encoder(WIDE_ENCODER)
        starts = track(range(0, len(texts), _EMBEDDING_BATCH_SIZE), "embedding")
        parts = [encoder.embed(texts[start : start + _EMBEDDING_BATCH_SIZE]) for start in starts]
        vectors = torch.tensor(np.concatenate(parts))
        return EmbeddedQuestions(vectors, slot_labels(wordings, self.values))

    def batch(self, rng: np.random.Generator, step: int) -> EmbeddedQuestions:
        rows = torch.tensor(rng.integers(len(self._training.vectors), size=_BATCH_SIZE))
        return EmbeddedQuestions(self._training.vectors[rows], self._training.slots[rows])

    def losses(self, batch: EmbeddedQuestions) -> dict[str, Tensor]:
        logits = self.network(batch.vectors)
        errors = [
            cross_entropy(logits[slot].float(), batch.slots[:, index], reduction="sum")
            for index, slot in enumerate(SLOTS)
        ]
        penalty = torch.stack([weight.square().sum() for weight in self.network.parameters()]).sum()
        mean_error = torch.stack(errors).sum() / len(batch.vectors)
        return {"loss": mean_error + _L2_WEIGHT * penalty}

    def validate(self) -> dict[str, float]:
        logits = self.network(self._validation.vectors.to(self.device))
        guesses = torch.stack([logits[slot].argmax(-1).cpu() for slot in SLOTS], dim=1)
        return {"slots_accuracy": exact_match(guesses, self._validation.slots)}


def _training_wordings(rng: random.Random) -> list[Wording]:
    wordings = [sample_wording(rng) for _ in range(_SAMPLED_WORDINGS)]
    wordings += everyday_wordings(rng)
    for need in known_needs().values():
        slots = {"intent": "advice", "need": need.name}
        wordings += [Wording(example, slots) for example in need.examples]
    return wordings


def run(options: LinearProbeOptions) -> dict[str, float]:
    """Train the probe, save its weights, and return the validation's figures."""
    torch.manual_seed(options.seed)
    rng = random.Random(options.seed)
    stride = _TINY_KEEPS_ONE_IN if options.tiny else 1
    training = _training_wordings(rng)[::stride]
    validation = everyday_wordings(rng, kept_back=True)[::stride]
    stage = LinearProbeStage(training, validation)
    schedule = Schedule(options.step_count(full=_STEPS), _LEARNING_RATE, weight_decay=0.0)
    figures = train(NAME, stage, schedule, options)
    if is_main_process():
        config = {"encoder": WIDE_ENCODER, "slot_values": stage.values}
        save_weights(options.weights_folder(NAME), config, stage.trained_state())
    return figures
