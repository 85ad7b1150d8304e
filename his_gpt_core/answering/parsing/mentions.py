"""Known nouns and lengths of time in a text."""

import re

from his_gpt_core.world.kinds import KIND_OF_NAME, singulars

# As often verbs or plain words as objects, so they count only after an article.
_AMBIGUOUS = {
    "light", "fire", "print", "range", "exit", "tap", "display", "seat", "art", "bath", "chest", "phone", "book",
    "cup", "glass", "blind", "monitor", "shower", "trash", "garbage", "storage", "ground", "picture", "counter",
    "sink", "mirror", "vacuum", "way out", "weights", "dishes", "painting", "radio",
}  # fmt: skip
_ARTICLES = {"the", "a", "an", "that", "this", "my", "his", "her", "their", "your", "our"}
_NUMBERS = {
    "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
    "ten": 10, "eleven": 11, "twelve": 12, "thirteen": 13, "fourteen": 14, "fifteen": 15, "sixteen": 16,
    "seventeen": 17, "eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60,
    "ninety": 90, "half a": 0.5, "half an": 0.5, "few": 3, "couple of": 2,
}  # fmt: skip
_WORD = "|".join(sorted(_NUMBERS, key=len, reverse=True))
_DURATION = re.compile(
    rf"\b(\d+(?:\.\d+)?|(?:(?:{_WORD})[ -])+) ?(s|secs?|seconds?|mins?|minutes?|h|hours?)\b"
)


def mentions_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each listed object name, the longest reading first."""
    words = list(re.finditer(r"[^\W\d]+", text))
    found, at = [], 0
    while at < len(words):
        for length in range(min(3, len(words) - at), 0, -1):
            phrase = " ".join(word[0].lower() for word in words[at : at + length])
            name = next((noun for noun in singulars(phrase) if noun in KIND_OF_NAME), None)
            if name and (
                name not in _AMBIGUOUS
                or any(word[0].lower() in _ARTICLES for word in words[max(at - 2, 0) : at])
            ):
                found.append((words[at].start(), words[at + length - 1].end(), KIND_OF_NAME[name]))
                break
        at += length
    return found


def seconds_in(text: str) -> float | None:
    if not (match := _DURATION.search(text.lower())):
        return None
    if match[1][0].isdigit():
        count = float(match[1])
    else:
        count = sum(
            _NUMBERS[word]
            for word in re.findall(rf"\b({_WORD})\b", re.sub(r"^a (?=few|couple)", "", match[1]))
        )
    return count * {"s": 1, "m": 60, "h": 3600}[match[2][0]]
