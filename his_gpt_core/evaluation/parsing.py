"""Scores the question parser on the written lines that its training never sees.

Run as `python -m his_gpt_core.evaluation.parsing`.
"""

import random
from collections import Counter
from collections.abc import Sequence

from his_gpt_core.answering.parsing.meaning import meaning_of
from his_gpt_core.answering.parsing.question_reader import QuestionReader, shipped_reader
from his_gpt_core.corpus.text.examples.example import Example, written_examples
from his_gpt_core.corpus.text.wordings.mixture import names_known
from his_gpt_core.query.language import Query

OUTCOMES = ("right", "declined", "wrong")
_REFUSALS = ("unknowable", "medical", "cannot_act", "foreign")


def _is_a_refusal(draft: Query) -> bool:
    if "question" in draft.arguments:
        return _is_a_refusal(draft.part("question"))
    return draft.name == "cannot" or draft.arguments.get("reply") in _REFUSALS


def outcome(parsed: Query | None, expected: Query) -> str:
    """One of `OUTCOMES`. To say that it cannot answer is right wherever that is expected."""
    if parsed is not None and meaning_of(parsed) == meaning_of(expected):
        return "right"
    if parsed is not None and not _is_a_refusal(parsed):
        return "wrong"
    return "right" if _is_a_refusal(expected) else "declined"


def outcome_shares(reader: QuestionReader, examples: Sequence[Example]) -> dict[str, float]:
    """The share of each outcome, in homes that know only some of the names that are asked about."""
    rng = random.Random(0)
    counts = Counter(
        outcome(reader.read(each.text, names_known(each, rng)).draft, each.draft)
        for each in examples
    )
    return {name: counts[name] / len(examples) for name in OUTCOMES}


if __name__ == "__main__":
    print(outcome_shares(shipped_reader(), written_examples(held_back=True)))
