"""Makes tidy questions look as people really type them."""

import random
import re

from his_gpt_core.corpus.text.wordings.expansion import Expansion
from his_gpt_core.corpus.text.wordings.grammar import Wording

# The share of questions that get each change.
_CONTRACTED_SHARE = 0.2
_DROPPED_WORDS_SHARE = 0.12
_OPENER_SHARE = 0.2
_CLOSER_SHARE = 0.12
_UNPUNCTUATED_SHARE = 0.1
_TYPO_SHARE = 0.2

_SMALL_WORD = re.compile(r"\b(the|is|a|are|does|do|of) ")
_LONG_WORD = re.compile(r"(?<![\[\w])[a-z]{4,}")  # Never a span's tag.
_STRAY_LETTERS = "aeiourst"
_ENDINGS = ("?", "?", "?", "", "", ".")


def _contracted(text: str) -> str:
    text = re.sub(r"\b(what|where|he|she|it|that) is\b", r"\1's", text)
    return text.replace("I am", "I'm")


def _with_typo(text: str, rng: random.Random) -> str:
    """One letter inside a long word is dropped, swapped with the next, doubled or replaced."""
    long_words = list(_LONG_WORD.finditer(text))
    if not long_words:
        return text
    word = rng.choice(long_words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    letter = text[at]
    following = text[at + 1]
    stray = rng.choice(_STRAY_LETTERS)
    typo = rng.choice([following, following + letter, letter * 2 + following, stray + following])
    return text[:at] + typo + text[at + 2 :]


def roughened(wording: Wording, rng: random.Random) -> Wording:
    """The same question, perhaps with chatter around it, small words dropped, or a typo."""
    text = wording.marked
    expansion = Expansion(rng)
    if rng.random() < _CONTRACTED_SHARE:
        text = _contracted(text)
    if rng.random() < _DROPPED_WORDS_SHARE:
        text = _SMALL_WORD.sub(lambda match: rng.choice(["", "", match[0]]), text)
    if rng.random() < _OPENER_SHARE:
        text = f"{expansion.rule('opener')} {text}"
    if rng.random() < _CLOSER_SHARE:
        mark = rng.choice([",", "", "?"])
        text = f"{text}{mark} {expansion.rule('closer')}"
    if rng.random() < _UNPUNCTUATED_SHARE:
        text = re.sub(r"[',\"]", "", text)
    if rng.random() < _TYPO_SHARE:
        text = _with_typo(text, rng)
    return Wording(text + rng.choice(_ENDINGS), wording.slots)
