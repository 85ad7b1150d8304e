"""Train the question parser on the wordings. It needs no corpus."""

from __future__ import annotations

import random
import re
from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor
from torch.nn.functional import cross_entropy

from his_gpt_core.answering.parsing.query import SLOTS, TAGS, slots_read
from his_gpt_core.corpus.text.wordings.grammar import (
    Wording,
    everyday_wordings,
    roughened,
    sample_wording,
)
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.text.question_parser import ParserConfig, QuestionParser
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train

BATCH_SIZE = 32
_IGNORED = -100


@dataclass(frozen=True)
class ParserOptions(StageOptions):
    pass


@dataclass(frozen=True)
class Questions:
    token_ids: Int[Tensor, "batch tokens"]
    mask: Int[Tensor, "batch tokens"]
    slots: Int[Tensor, "batch slots"]
    tags: Int[Tensor, "batch tokens"]


class ParserStage(Stage[Questions]):
    network: QuestionParser

    def __init__(self, count: int, seed: int) -> None:
        rng = random.Random(seed)
        tidy = [sample_wording(rng) for _ in range(count * 3 // 4)]
        while len(tidy) < count:
            tidy += everyday_wordings(rng)
        counts = Counter(
            word for wording in tidy for word in re.findall("[a-z]+", wording.query.text.lower())
        )
        values = {slot: sorted({wording.slots.get(slot, "") for wording in tidy}) for slot in SLOTS}
        self.network = QuestionParser(
            ParserConfig(values, list(TAGS), [word for word, _ in counts.most_common()])
        )
        rough = [roughened(wording, rng) for wording in tidy]
        self._validation = everyday_wordings(rng, kept_back=True)
        self._by_length = sorted(
            rough, key=lambda wording: len(wording.query.text) * rng.uniform(1, 1.8)
        )

    def _encoded(self, wordings: list[Wording]) -> Questions:
        texts = [wording.query.text for wording in wordings]
        tokens = self.network.tokenizer(
            texts, padding=True, return_offsets_mapping=True, return_tensors="pt"
        )
        tags = torch.full_like(tokens["input_ids"], _IGNORED)
        for row, wording in enumerate(wordings):
            by_character = torch.tensor(
                [TAGS.index(tag) for tag, text in wording.pieces for _ in text]
            )
            starts, ends = tokens["offset_mapping"][row].T
            tags[row, ends > 0] = by_character[starts[ends > 0]]
        values = self.network.config.slot_values
        slots = [
            [
                values[slot].index(each.slots.get(slot, ""))
                if slot in slots_read(each.slots["intent"])
                else _IGNORED
                for slot in SLOTS
            ]
            for each in wordings
        ]
        return Questions(tokens["input_ids"], tokens["attention_mask"], torch.tensor(slots), tags)

    def batch(self, rng: np.random.Generator, step: int) -> Questions:
        first = (
            int(rng.integers(len(self._by_length) // BATCH_SIZE)) * BATCH_SIZE
        )  # like lengths waste no padding
        return self._encoded(self._by_length[first : first + BATCH_SIZE])

    def losses(self, batch: Questions) -> dict[str, Tensor]:
        # Unknown words make it read the rest of the sentence, as it must when a word is new to it.
        hidden = (torch.rand(batch.tags.shape) < 0.06) & (batch.tags != _IGNORED)
        parse = self.network(
            batch.token_ids.masked_fill(hidden, self.network.tokenizer.unk_token_id), batch.mask
        )
        losses = {
            slot: cross_entropy(
                parse.slots[slot].float(),
                batch.slots[:, index],
                reduction="sum",
                label_smoothing=0.03,
            )
            / (int((batch.slots[:, index] != _IGNORED).sum()) + 4)
            for index, slot in enumerate(SLOTS)
        }
        losses["tags"] = cross_entropy(parse.tags.flatten(0, 1).float(), batch.tags.flatten())
        return {
            "loss": torch.stack(list(losses.values())).sum() + losses["intent"] + losses["tags"],
            **losses,
        }

    def validate(self) -> dict[str, float]:
        batch = self._encoded(self._validation)
        parse = self.network(batch.token_ids, batch.mask)
        guesses = torch.stack([parse.slots[slot].argmax(-1) for slot in SLOTS], dim=1)
        right = {"slots": ((guesses == batch.slots) | (batch.slots == _IGNORED)).all(dim=1)}
        right["spans"] = ((parse.tags.argmax(-1) == batch.tags) | (batch.tags == _IGNORED)).all(
            dim=1
        )
        return {f"{name}_accuracy": marks.float().mean().item() for name, marks in right.items()}


def run(options: ParserOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    stage = ParserStage(400 if options.tiny else 90_000, options.seed)
    figures = train(
        "question_parser",
        stage,
        Schedule(steps=options.step_count(full=2800), learning_rate=1.2e-3),
        options,
    )
    if is_main_process():
        save_weights(
            options.weights_folder("question_parser"),
            asdict(stage.network.config),
            stage.trained_state(),
        )
    return figures
