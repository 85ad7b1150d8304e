"""Train the question parser on the wordings. It needs no corpus."""

from __future__ import annotations

import random
import re
from collections import Counter
from dataclasses import asdict, dataclass

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import cross_entropy

from his_gpt_core.answering.parsing.query import SLOTS, TAGS
from his_gpt_core.corpus.text.wordings.grammar import Wording, everyday_wordings, sample_wording
from his_gpt_core.corpus.text.wordings.typing_noise import roughened
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.text.question_parser import ParserConfig, QuestionParser
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.training.stages.slot_labels import IGNORED, exact_match, slot_labels, slot_values

NAME = "question_parser"
_STEPS = 2800
_LEARNING_RATE = 1.2e-3
_BATCH_SIZE = 32
_WORDINGS = 90_000
_TINY_WORDINGS = 400
_SAMPLED_SHARE = 0.75  # The rest are the whole sentences, repeated as often as it takes.
_LENGTH_JITTER = 1.8  # Lengths are scaled by up to this before sorting, to mix the batches.
# Unknown words make it read the rest of the sentence, as it must when a word is new to it.
_WORD_DROPOUT = 0.06
_LABEL_SMOOTHING = 0.03
_PSEUDO_COUNT = 4  # Added to a slot's count of labels, so that one or two do not weigh as a batch.


@dataclass(frozen=True)
class ParserOptions(StageOptions):
    pass


@dataclass(frozen=True)
class Questions:
    """`slots` and `tags` are the targets, and IGNORED where there is none."""

    token_ids: Int[Tensor, "batch tokens"]
    mask: Int[Tensor, "batch tokens"]
    slots: Int[Tensor, "batch slots"]
    tags: Int[Tensor, "batch tokens"]


def _tidy_wordings(count: int, rng: random.Random) -> list[Wording]:
    """At least `count`."""
    wordings = [sample_wording(rng) for _ in range(int(count * _SAMPLED_SHARE))]
    while len(wordings) < count:
        wordings += everyday_wordings(rng)
    return wordings


def _words_by_frequency(wordings: list[Wording]) -> list[str]:
    counts: Counter[str] = Counter()
    for wording in wordings:
        counts.update(re.findall("[a-z]+", wording.query.text.lower()))
    return [word for word, _ in counts.most_common()]


def _token_tags(wording: Wording, offsets: Int[Tensor, "tokens 2"]) -> Int[Tensor, " tokens"]:
    """The tag of each token's first character. Special tokens and padding have no characters."""
    by_character = torch.tensor([TAGS.index(tag) for tag, text in wording.pieces for _ in text])
    starts, ends = offsets.T
    has_text = ends > 0
    tags = torch.full_like(starts, IGNORED)
    tags[has_text] = by_character[starts[has_text]]
    return tags


def _slot_loss(logits: Float[Tensor, "batch values"], labels: Int[Tensor, " batch"]) -> Tensor:
    total = cross_entropy(logits.float(), labels, reduction="sum", label_smoothing=_LABEL_SMOOTHING)
    labelled = int((labels != IGNORED).sum())
    return total / (labelled + _PSEUDO_COUNT)


class ParserStage(Stage[Questions]):
    """Slot filling and span tagging, on at least `count` generated questions."""

    network: QuestionParser

    def __init__(self, count: int, seed: int) -> None:
        rng = random.Random(seed)
        tidy = _tidy_wordings(count, rng)
        config = ParserConfig(slot_values(tidy), list(TAGS), _words_by_frequency(tidy))
        self.network = QuestionParser(config)
        rough = [roughened(wording, rng) for wording in tidy]
        self._validation = everyday_wordings(rng, kept_back=True)
        # A batch is a stretch of this list, since like lengths waste no padding.
        self._by_length = sorted(
            rough, key=lambda wording: len(wording.query.text) * rng.uniform(1, _LENGTH_JITTER)
        )

    def _encoded(self, wordings: list[Wording]) -> Questions:
        texts = [wording.query.text for wording in wordings]
        tokens = self.network.tokenizer(
            texts, padding=True, return_offsets_mapping=True, return_tensors="pt"
        )
        tags = torch.stack(list(map(_token_tags, wordings, tokens["offset_mapping"])))
        slots = slot_labels(wordings, self.network.config.slot_values)
        return Questions(tokens["input_ids"], tokens["attention_mask"], slots, tags)

    def batch(self, rng: np.random.Generator, step: int) -> Questions:
        batches = len(self._by_length) // _BATCH_SIZE
        first = int(rng.integers(batches)) * _BATCH_SIZE
        return self._encoded(self._by_length[first : first + _BATCH_SIZE])

    def losses(self, batch: Questions) -> dict[str, Tensor]:
        dropped = (torch.rand(batch.tags.shape) < _WORD_DROPOUT) & (batch.tags != IGNORED)
        token_ids = batch.token_ids.masked_fill(dropped, self.network.tokenizer.unk_token_id)
        parse = self.network(token_ids, batch.mask)
        losses = {
            slot: _slot_loss(parse.slots[slot], batch.slots[:, index])
            for index, slot in enumerate(SLOTS)
        }
        losses["tags"] = cross_entropy(parse.tags.flatten(0, 1).float(), batch.tags.flatten())
        each_once = torch.stack(list(losses.values())).sum()
        # The intent and the tags count double.
        return {"loss": each_once + losses["intent"] + losses["tags"], **losses}

    def validate(self) -> dict[str, float]:
        batch = self._encoded(self._validation)
        parse = self.network(batch.token_ids, batch.mask)
        guesses = torch.stack([parse.slots[slot].argmax(-1) for slot in SLOTS], dim=1)
        return {
            "slots_accuracy": exact_match(guesses, batch.slots),
            "spans_accuracy": exact_match(parse.tags.argmax(-1), batch.tags),
        }


def run(options: ParserOptions) -> dict[str, float]:
    """Train the parser, save its weights, and return the validation's figures."""
    torch.manual_seed(options.seed)
    stage = ParserStage(_TINY_WORDINGS if options.tiny else _WORDINGS, options.seed)
    schedule = Schedule(options.step_count(full=_STEPS), _LEARNING_RATE)
    figures = train(NAME, stage, schedule, options)
    if is_main_process():
        config = asdict(stage.network.config)
        save_weights(options.weights_folder(NAME), config, stage.trained_state())
    return figures
