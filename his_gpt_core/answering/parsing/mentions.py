"""The listed names of objects in a text."""

import re

from his_gpt_core.world.kinds import KIND_OF_NAME, singulars

# As often verbs or plain words as objects, so they count only after an article.
_AMBIGUOUS = {
    "light", "fire", "print", "range", "exit", "tap", "display", "seat", "art", "bath", "chest",
    "phone", "book", "cup", "glass", "blind", "monitor", "shower", "trash", "garbage", "storage",
    "ground", "picture", "counter", "sink", "mirror", "vacuum", "way out", "weights", "dishes",
    "painting", "radio",
}  # fmt: skip
_ARTICLES = {"the", "a", "an", "that", "this", "my", "his", "her", "their", "your", "our"}
_LONGEST_NAME_WORDS = 3
_ARTICLE_WITHIN_WORDS = 2  # An adjective may come between.


def _name_at(words: list[str], at: int) -> tuple[int, str]:
    """The length in words and the kind of the longest name that starts here, or 0 and no kind."""
    has_article = not _ARTICLES.isdisjoint(words[max(at - _ARTICLE_WITHIN_WORDS, 0) : at])
    for length in range(min(_LONGEST_NAME_WORDS, len(words) - at), 0, -1):
        nouns = singulars(" ".join(words[at : at + length]))
        name = next((noun for noun in nouns if noun in KIND_OF_NAME), None)
        if name and (has_article or name not in _AMBIGUOUS):
            return length, KIND_OF_NAME[name]
    return 0, ""


def mentions_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each listed object name, the longest reading first."""
    matches = list(re.finditer(r"[^\W\d]+", text))
    words = [match[0].lower() for match in matches]
    found = []
    at = 0
    while at < len(words):
        length, kind = _name_at(words, at)
        if length:
            found.append((matches[at].start(), matches[at + length - 1].end(), kind))
        at += max(length, 1)
    return found
