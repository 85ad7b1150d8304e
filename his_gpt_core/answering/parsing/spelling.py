"""Slips of the finger, put right before a question is parsed."""

import re
from collections.abc import Collection, Sequence

_ENDINGS = ("", "s", "es", "d", "ed", "ing", "y", "ly", "er", "est")
_SHORTHAND = {
    "wat": "what", "wot": "what", "wats": "what's", "wots": "what's", "wut": "what", "wer": "where", "wher": "where",
    "wen": "when", "wich": "which", "nxt": "next", "b4": "before", "u": "you", "ur": "your", "r": "are",
}  # fmt: skip
_COMMON = 900  # a wrong or extra letter is assumed only on the way to one of this many words


def _slips(word: str) -> tuple[set[str], set[str]]:
    """What the word would be but for a likely slip (letters swapped, doubled or missed), and for any other."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = "abcdefghijklmnopqrstuvwxyz"
    likely = {left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1}
    likely |= {left + right[1:] for left, right in cuts if right and left.endswith(right[0])}
    likely |= {left + letter + right for left, right in cuts[1:] for letter in letters}
    return likely, {
        left + letter + right[1:] for left, right in cuts if right for letter in ("", *letters)
    }


class Speller:
    """`ours` are the words of the wordings, the commonest first. A word of `english` is left alone."""

    def __init__(self, ours: Sequence[str], english: Collection[str]) -> None:
        self._ranks = {word: rank for rank, word in enumerate(ours)}
        self._words = {*ours, *english}

    def _is_word(self, word: str) -> bool:
        stems = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        return any(stem in self._words and (stem == word or len(stem) > 3) for stem in stems)

    def _respelt(self, match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in _SHORTHAND:
            return _SHORTHAND[word]
        if len(word) < 3 or self._is_word(word) or (match[0].istitle() and match.start() > 0):
            return match[0]
        likely, other = _slips(word)
        ranks = {near: self._ranks[near] for near in likely & self._ranks.keys()}
        ranks = {
            near: 5 * self._ranks[near]
            for near in other
            if self._ranks.get(near, _COMMON) < _COMMON
        } | ranks
        return min(sorted(ranks), key=ranks.__getitem__, default=match[0])

    def corrected(self, text: str) -> str:
        return re.sub(r"\b(?:b4|[A-Za-z]{1,20})\b", self._respelt, text)
