"""Slips of the finger, put right before a question is parsed."""

import re
from collections.abc import Collection, Sequence
from string import ascii_lowercase

from his_gpt_core.query.dictionary import is_english

_WORD = re.compile(r"(?<![\w'])(?:b4|[A-Za-z]{1,20})(?!\w|'t)")
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "y", "ly", "er", "est")
_SHORTHAND = {
    "wat": "what", "wot": "what", "wats": "what's", "wots": "what's", "wut": "what", "wer": "where",
    "wher": "where", "wen": "when", "wich": "which", "nxt": "next", "b4": "before", "u": "you",
    "ur": "your", "r": "are",
}  # fmt: skip
_SHORTEST_WORD = 3  # letters
_SHORTEST_STEM = 4  # letters
_COMMON_WORDS = 900  # A wrong or extra letter is assumed only on the way to one of this many.
_UNLIKELY_SLIP_FACTOR = 5  # Such a word must be this many times higher in rank, to be preferred.
_MOST_UNKNOWN_SHARE = 0.5  # A text with more unknown words is probably in another language.


def _likely_slips(word: str) -> set[str]:
    """What the word would be but for letters that were swapped, doubled or missed."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    swapped = {left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1}
    doubled = {left + right[1:] for left, right in cuts if right and left.endswith(right[0])}
    missed = {left + letter + right for left, right in cuts[1:] for letter in ascii_lowercase}
    return swapped | doubled | missed


def _other_slips(word: str) -> set[str]:
    """What the word would be but for a wrong or an extra letter."""
    letters = ("", *ascii_lowercase)
    return {word[:at] + letter + word[at + 1 :] for at in range(len(word)) for letter in letters}


class Speller:
    """Corrects towards `ours`, of which the commonest come first.

    Words of `english` are kept, and so are the dictionary's rarer ones.
    """

    def __init__(self, ours: Sequence[str], english: Collection[str]) -> None:
        self._ranks = {word: rank for rank, word in enumerate(ours)}
        self._words = {*ours, *english}

    def corrected(self, text: str, names: Sequence[str] = ()) -> str:
        """The words of `names` are right as they are, and others may be slips for them."""
        own = set(_WORD.findall(" ".join(names).lower()))
        words = _WORD.findall(text.lower())
        unknown = [word for word in words if word not in own and not self._is_word(word)]
        if len(unknown) > max(_MOST_UNKNOWN_SHARE * len(words), 2):
            return text
        return _WORD.sub(lambda match: self._respelt(match, own), text)

    def _is_word(self, word: str) -> bool:
        stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        long_stems = [stem for stem in stems if len(stem) >= _SHORTEST_STEM]
        return not self._words.isdisjoint([word, *long_stems])

    def _respelt(self, match: re.Match[str], own: set[str]) -> str:
        word = match[0].lower()
        if word in own:
            return match[0]
        if word in _SHORTHAND:
            return _SHORTHAND[word]
        is_a_name = match[0].istitle() and match.start() > 0
        if len(word) < _SHORTEST_WORD or is_a_name or self._is_word(word) or is_english(word):
            return match[0]
        likely, other = _likely_slips(word), _other_slips(word)
        ranks = {
            near: _UNLIKELY_SLIP_FACTOR * self._ranks[near]
            for near in other
            if self._ranks.get(near, _COMMON_WORDS) < _COMMON_WORDS
        }
        ranks |= {near: self._ranks[near] for near in likely & self._ranks.keys()}
        ranks |= dict.fromkeys(likely & own, 0)
        return min(sorted(ranks), key=ranks.__getitem__, default=match[0])
