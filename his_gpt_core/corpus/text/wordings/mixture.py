"""The parser's training questions: written lines and the grammar's, varied and roughened."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import chain

from his_gpt_core.answering.parsing.drafts import DRAFTS, span_of
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.corpus.text.examples.example import Example, written_examples
from his_gpt_core.corpus.text.wordings import vocabulary
from his_gpt_core.corpus.text.wordings.expansion import rules
from his_gpt_core.corpus.text.wordings.grammar import (
    combined_wording,
    everyday_wording,
    sample_wording,
)
from his_gpt_core.corpus.text.wordings.typing_noise import roughened
from his_gpt_core.corpus.text.wordings.variation import varied, with_chatter
from his_gpt_core.query.needs import known_needs

_CHATTER_SHARE = 0.04
_NEVER_WITH_CHATTER = ("reply", "again")  # The chatter could as well be what was meant.
_KNOWN_SPAN_SHARES = {"person": 0.7, "objects": 0.25, "area": 0.5}  # That the home has a name for.
_FEWEST_USES = 3  # A rarer word that the encoder lacks too may be a writer's deliberate slip.


def _need_example(rng: random.Random) -> Example:
    need = rng.choice(list(known_needs().values()))
    stated = [example for example in need.examples if example not in need.topics]
    frame = rng.choice(["{}, where", "I need {}", "what about {}, any advice", "somewhere for {}"])
    text = rng.choice([*stated, *map(frame.format, need.topics)])
    return Example(text, DRAFTS.make("plan", "advice", need.name))


# How many of each are made, for each written line.
_MADE_SHARES: dict[Callable[[random.Random], Example | None], float] = {
    combined_wording: 0.12,
    sample_wording: 0.14,
    everyday_wording: 0.08,
    _need_example: 0.04,
}


def training_examples(written: Sequence[Example], rng: random.Random) -> list[Example]:
    """A variation of each written line, and made questions in proportion."""
    tidy = [varied(example, rng) for example in written]
    for make, share in _MADE_SHARES.items():
        tidy += filter(None, (make(rng) for _ in range(round(share * len(written)))))
    examples = []
    for example in tidy:
        takes_chatter = example.draft.name not in _NEVER_WITH_CHATTER
        if takes_chatter and rng.random() < _CHATTER_SHARE:
            example = with_chatter(example, rng)
        examples.append(roughened(example, rng))
    return [example for example in examples if example.has_its_spans]


def names_known(example: Example, rng: random.Random) -> RoomNames:
    """A home that has names for some of the things that a question is about."""
    known: dict[str, list[str]] = {kind: [] for kind in _KNOWN_SPAN_SHARES}
    for part in example.draft.walk():
        if span_of(part) and rng.random() < _KNOWN_SPAN_SHARES.get(part.name, 0):
            known[part.name].append(span_of(part))
    return RoomNames(tuple(known["person"]), tuple(known["objects"]), tuple(known["area"]))


def training_words(english: Collection[str]) -> list[str]:
    """The correctly spelt words of the training questions, the commonest first."""
    sections = chain.from_iterable(rules().values())
    lines = [line.partition("=>")[0] for section in sections for line in section.lines]
    lines += [example for need in known_needs().values() for example in need.examples]
    lines += [*vocabulary.KIND_OF_NAME, *vocabulary.UNLISTED_NOUNS, *vocabulary.AREAS]
    lines += chain.from_iterable(vocabulary.ASKED_VERBS.values())
    trusted = Counter(re.findall("[a-z]+", " ".join(lines).lower()))
    in_english = (each for each in written_examples() if "foreign" not in str(each.draft))
    written = Counter(re.findall("[a-z]+", " ".join(each.text for each in in_english).lower()))
    return [
        word
        for word, count in (trusted + written).most_common()
        if word in trusted or word in english or count >= _FEWEST_USES
    ]
