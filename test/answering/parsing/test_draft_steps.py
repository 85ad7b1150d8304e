import random

import pytest

from his_gpt_core.answering.parsing.draft_steps import (
    FIRST_GAPS,
    SLOTS,
    SPAN_END,
    TOKENS,
    DraftSteps,
)
from his_gpt_core.answering.parsing.drafts import DRAFTS, SPAN, spans_of
from his_gpt_core.corpus.text.examples.example import written_examples
from his_gpt_core.query.language import QUESTION, type_fits
from his_gpt_core.query.notation import read_query
from his_gpt_core.world.errors import HisError

STEPS = DraftSteps()
MOST_RANDOM_STEPS = 40


def random_steps(rng):
    """Any allowed steps, or None if they do not end."""
    gaps, steps = FIRST_GAPS, []
    while gaps and len(steps) < MOST_RANDOM_STEPS:
        allowed = [index for index, fits in enumerate(STEPS.allowed_tokens(gaps[0])) if fits]
        if gaps[0].type in (SPAN, SPAN_END):
            allowed.append(len(TOKENS))
        steps.append(rng.choice(allowed))
        gaps = STEPS.after(gaps, steps[-1])
    return None if gaps else steps


def test_whatever_the_types_allow_is_a_well_formed_draft():
    rng = random.Random(0)
    finished = list(filter(None, (random_steps(rng) for _ in range(600))))
    assert len(finished) > 200
    for steps in finished:
        draft = STEPS.draft_of(steps, lambda first, last: "sofa")
        assert read_query(DRAFTS, str(draft)) == draft
        assert type_fits(draft.type, QUESTION)


def test_written_drafts_are_allowed_and_come_back_from_their_steps():
    for example in written_examples(held_back=True):
        spans = spans_of(example.draft)
        steps = STEPS.steps_of(example.draft, lambda span, spans=spans: (spans.index(span),) * 2)
        gaps = FIRST_GAPS
        for step in steps:
            assert step >= len(TOKENS) or STEPS.allowed_tokens(gaps[0])[step], example
            gaps = STEPS.after(gaps, step)
        assert not gaps
        assert STEPS.draft_of(steps, lambda first, _, spans=spans: spans[first]) == example.draft


def test_every_operator_has_a_token_of_its_own():
    assert sum("=" not in token for token in TOKENS[1:]) == len(DRAFTS.operators)


def test_a_token_that_the_language_has_lost_is_never_allowed():
    steps = DraftSteps([*TOKENS, "teleport/objects"], SLOTS)
    assert not steps.allowed_tokens(FIRST_GAPS[0])[-1]


def test_weights_that_lack_a_required_argument_are_refused():
    with pytest.raises(HisError, match="his-gpt train parser"):
        DraftSteps(TOKENS, [slot for slot in SLOTS if slot != "now/state.state"])
