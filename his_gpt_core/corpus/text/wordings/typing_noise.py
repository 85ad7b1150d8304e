"""Makes tidy questions look as people really type them."""

import random
import re

from his_gpt_core.answering.parsing.drafts import whole_words
from his_gpt_core.corpus.text.examples.example import Example
from his_gpt_core.corpus.text.wordings.expansion import Expansion

# The share of questions that get each change.
_CONTRACTED_SHARE = 0.2
_DROPPED_WORDS_SHARE = 0.06
_OPENER_SHARE = 0.08
_CLOSER_SHARE = 0.05
_UNPUNCTUATED_SHARE = 0.15
_TYPO_SHARE = 0.08

_SMALL_WORD = re.compile(r"\b(the|is|a|are|does) ")
_LONG_WORD = re.compile(r"\b[a-z]{4,}\b")
_PUNCTUATION = re.compile(r"['\"]|[,.?!;:](?= |$)")
_STRAY_LETTERS = "aeiourst"
_ENDINGS = ("?", "?", "?", "?", "?", "", "", ".", "!")
_REQUEST_ENDINGS = (".", ".", "")
_ORDERS = ("order", "alarm")  # An opener or a question mark could turn these into questions.


def _contracted(text: str) -> str:
    text = re.sub(r"\b(what|where|he|she|it|that) is\b", r"\1's", text)
    return text.replace("I am", "I'm")


def _with_typo(example: Example, rng: random.Random) -> Example:
    """One letter inside a long word is dropped, swapped with the next, doubled or replaced."""
    long_words = _LONG_WORD.findall(example.text)
    if not long_words:
        return example
    word = rng.choice(long_words)
    at = rng.randrange(1, len(word) - 1)
    letter = word[at]
    following = word[at + 1]
    stray = rng.choice(_STRAY_LETTERS)
    typo = rng.choice([following, following + letter, letter * 2 + following, stray + following])
    mistyped = word[:at] + typo + word[at + 2 :]
    return example.edited(lambda text: whole_words(word).sub(mistyped, text))


def _without_small_words(example: Example, rng: random.Random) -> Example:
    text = _SMALL_WORD.sub(lambda match: rng.choice(["", "", match[0]]), example.text)
    return example.reworded(text)


def roughened(example: Example, rng: random.Random) -> Example:
    """The same question, perhaps with an opener, small words dropped, or a typo."""
    expansion = Expansion(rng)
    is_an_order = any(part.name in _ORDERS for part in example.draft.walk())
    is_tidy = example.text[-1].isalnum()  # It has no closing mark yet.
    if rng.random() < _CONTRACTED_SHARE:
        example = example.reworded(_contracted(example.text))
    if rng.random() < _DROPPED_WORDS_SHARE:
        example = _without_small_words(example, rng)
    if not is_an_order and rng.random() < _OPENER_SHARE:
        example = example.reworded(f"{expansion.rule('opener')} {example.text}")
    if not is_an_order and rng.random() < _CLOSER_SHARE:
        mark = rng.choice([",", "", "?"]) if is_tidy else ""
        example = example.reworded(f"{example.text}{mark} {expansion.rule('closer')}")
    if is_tidy:
        ending = rng.choice(_REQUEST_ENDINGS if is_an_order else _ENDINGS)
        example = example.reworded(example.text + ending)
    if rng.random() < _UNPUNCTUATED_SHARE:
        example = example.edited(lambda text: _PUNCTUATION.sub("", text))
    if rng.random() < _TYPO_SHARE:
        example = _with_typo(example, rng)
    return example
