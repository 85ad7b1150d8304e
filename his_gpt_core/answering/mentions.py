"""Known nouns and lengths of time in a text."""

import re

from his_gpt_core.world.kinds import KIND_OF_NAME, singulars

# As often verbs or plain words as objects, so they count only after an article.
_AMBIGUOUS = {"light", "fire", "print", "range", "exit", "tap", "display", "seat", "art", "bath", "chest", "phone", "book",
              "cup", "glass", "throw", "blind", "monitor", "shower", "trash", "garbage", "storage", "ground", "picture",
              "counter", "sink", "mirror", "vacuum", "way out", "weights", "dishes", "painting", "bed", "radio"}  # fmt: skip
_ARTICLES = {"the", "a", "an", "that", "this", "my", "his", "her", "their", "your", "our"}
_NUMBERS = dict(zip(
    "a an one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty".split(),  # noqa: SIM905
    (1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 30, 40, 50, 60), strict=True,
)) | {"half a": 0.5, "half an": 0.5, "few": 3, "couple of": 2}  # fmt: skip
_WORD = "|".join(sorted(_NUMBERS, key=len, reverse=True))
_DURATION = re.compile(rf"\b(\d+(?:\.\d+)?|(?:(?:{_WORD})[ -])+) ?(s|secs?|seconds?|mins?|minutes?|h|hours?)\b")


def mentions_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each listed object name, the longest reading first."""
    words = list(re.finditer(r"[^\W\d]+", text))
    found, at = [], 0
    while at < len(words):
        for length in range(min(3, len(words) - at), 0, -1):
            phrase = " ".join(word[0].lower() for word in words[at : at + length])
            name = next((noun for noun in singulars(phrase) if noun in KIND_OF_NAME), None)
            if name and (name not in _AMBIGUOUS or (at and words[at - 1][0].lower() in _ARTICLES)):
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
            _NUMBERS[word] for word in re.findall(rf"\b({_WORD})\b", re.sub(r"^a (?=few|couple)", "", match[1]))
        )
    return count * {"s": 1, "m": 60, "h": 3600}[match[2][0]]
