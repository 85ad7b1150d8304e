import random
from dataclasses import replace

import pytest

from his_gpt_core.answering.parsing.drafts import DRAFTS
from his_gpt_core.corpus.text.examples.example import Example
from his_gpt_core.corpus.text.wordings.expansion import Expansion, rules
from his_gpt_core.query.language import QUESTION, type_fits
from his_gpt_core.query.notation import read_query


@pytest.mark.parametrize("rule", ["question", "everyday", "combined"])
def test_every_line_of_the_grammar_gives_a_draft_whose_spans_are_in_its_text(rule):
    rng = random.Random(0)
    for section in rules()[rule]:
        for line in section.lines:
            expansion = Expansion(rng)
            text = expansion.section(replace(section, lines=[line]))
            draft = read_query(DRAFTS, expansion.meaning)
            assert type_fits(draft.type, QUESTION), line
            assert Example(text, draft).has_its_spans, line
