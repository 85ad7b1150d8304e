"""The likeliest drafts of a question, by a beam search that the types constrain."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch

from his_gpt_core.answering.parsing.draft_steps import FIRST_GAPS, DraftSteps, Gaps
from his_gpt_core.answering.parsing.question_tokens import QuestionTokens
from his_gpt_core.model.text.question_parser import QuestionParser
from his_gpt_core.query.language import Query

_BEAM_WIDTH = 5
_MOST_STEPS = 56
_LEAST_LOG_PROBABILITY = math.log(0.004)


@dataclass(frozen=True)
class ScoredDraft:
    draft: Query
    probability: float


@dataclass(frozen=True)
class _Hypothesis:
    """`row` is that of its hidden state, among those of the last step."""

    steps: tuple[int, ...] = ()
    gaps: Gaps = FIRST_GAPS
    log_probability: float = 0.0
    row: int = 0

    @property
    def last_step(self) -> int:
        return self.steps[-1] if self.steps else 0


def _extended(
    beam: list[_Hypothesis], logits: torch.Tensor, tokens: QuestionTokens, steps: DraftSteps
) -> list[_Hypothesis]:
    allowed = [tokens.allowed_steps(steps, each.gaps[0], each.last_step) for each in beam]
    log_odds = logits.masked_fill(~torch.tensor(allowed), -math.inf).log_softmax(dim=-1)
    totals = log_odds + torch.tensor([[each.log_probability] for each in beam])
    best = totals.nan_to_num(-math.inf).flatten().topk(_BEAM_WIDTH)
    extended = []
    for total, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        row, step = divmod(index, logits.shape[1])
        if total >= _LEAST_LOG_PROBABILITY:
            gaps = steps.after(beam[row].gaps, step)
            extended.append(_Hypothesis((*beam[row].steps, step), gaps, total, row))
    return extended


@torch.inference_mode()
def likeliest_drafts(
    network: QuestionParser, steps: DraftSteps, tokens: QuestionTokens
) -> list[ScoredDraft]:
    """The likeliest first. There may be none."""
    mask = torch.ones(1, len(tokens), dtype=torch.bool)
    states = network(torch.tensor([tokens.ids]), torch.tensor([tokens.kinds]), mask)
    question, hidden = network.decoder.start(states, mask)
    beam = [_Hypothesis()]
    finished: list[_Hypothesis] = []
    while beam and len(beam[0].steps) < _MOST_STEPS:
        previous = torch.tensor([[each.last_step] for each in beam])
        slots = torch.tensor([[steps.slot_index[each.gaps[0].slot]] for each in beam])
        hidden = hidden[:, [each.row for each in beam]]
        logits, hidden = network.decoder(question, hidden, previous, slots)
        extended = _extended(beam, logits[:, 0], tokens, steps)
        finished += [each for each in extended if not each.gaps]
        beam = [each for each in extended if each.gaps]
    finished.sort(key=lambda each: -each.log_probability)
    return [
        ScoredDraft(steps.draft_of(each.steps, tokens.words), math.exp(each.log_probability))
        for each in finished
    ]
