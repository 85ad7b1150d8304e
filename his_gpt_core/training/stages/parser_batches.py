"""Questions and their drafts as the tensors that the parser trains on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
from jaxtyping import Bool, Int
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from his_gpt_core.answering.parsing.draft_steps import FIRST_GAPS, DraftSteps
from his_gpt_core.answering.parsing.drafts import span_of, spans_of, whole_words
from his_gpt_core.answering.parsing.question_tokens import TAGS, QuestionTokens
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.corpus.text.examples.example import Example

IGNORED = -100  # The target that `cross_entropy` skips.


@dataclass(frozen=True)
class DraftBatch:
    """`tags` and `steps` are the targets. One example has no batch dimension."""

    token_ids: Int[Tensor, "*batch positions"]
    word_kinds: Int[Tensor, "*batch positions"]
    tags: Int[Tensor, "*batch positions"]
    slots: Int[Tensor, "*batch steps"]
    steps: Int[Tensor, "*batch steps"]
    allowed: Bool[Tensor, "*batch steps outputs"]


def _places(example: Example, tokens: QuestionTokens) -> dict[str, list[int]]:
    """Each span's positions. A short span keeps out of a longer one, if it also stands alone."""
    places: dict[str, list[int]] = {}
    taken: set[int] = set()
    for span in sorted(spans_of(example.draft), key=len, reverse=True):
        matches = whole_words(span).finditer(example.text)
        found = [tokens.positions(*match.span()) for match in matches]
        free = [positions for positions in found if taken.isdisjoint(positions)]
        places.setdefault(span, (free or found)[-1])
        taken.update(places[span])
    return places


def encoded(example: Example, names: RoomNames, tokenizer: Any, steps: DraftSteps) -> DraftBatch:
    """One example, whose spans must stand in its text."""
    tokens = QuestionTokens(tokenizer, example.text, names)
    places = _places(example, tokens)
    tags = torch.zeros(len(tokens), dtype=torch.long)
    for part in filter(span_of, example.draft.walk()):
        tags[places[span_of(part)]] = TAGS.index(part.name)

    targets = steps.steps_of(example.draft, lambda span: (places[span][0], places[span][-1]))
    gaps = FIRST_GAPS
    slots, allowed = [], []
    for previous, target in zip([0, *targets], targets, strict=False):
        slots.append(steps.slot_index[gaps[0].slot])
        allowed.append(tokens.allowed_steps(steps, gaps[0], previous))
        allowed[-1][target] = True  # Even the end of a span that is too long.
        gaps = steps.after(gaps, target)
    return DraftBatch(
        token_ids=torch.tensor(tokens.ids),
        word_kinds=torch.tensor(tokens.kinds),
        tags=tags,
        slots=torch.tensor(slots),
        steps=torch.tensor(targets),
        allowed=torch.tensor(allowed),
    )


def stacked(examples: Sequence[DraftBatch]) -> DraftBatch:
    """One padded batch."""
    outputs = max(each.allowed.shape[1] for each in examples)
    columns = {
        each.name: [getattr(row, each.name) for row in examples] for each in fields(DraftBatch)
    }
    columns["allowed"] = [
        torch.nn.functional.pad(rows, (0, outputs - rows.shape[1])) for rows in columns["allowed"]
    ]
    padding = {"tags": IGNORED, "steps": IGNORED}
    return DraftBatch(
        **{
            name: pad_sequence(rows, batch_first=True, padding_value=padding.get(name, 0))
            for name, rows in columns.items()
        }
    )
