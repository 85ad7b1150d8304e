"""Holds generated sentences against the measurements, and withholds them."""

import re
from collections.abc import Iterable, Iterator

from his_gpt_core.answering.conversation import Asking

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|\n+")


def sentences_of(pieces: Iterable[str]) -> Iterator[str]:
    """Whole sentences as soon as they end. One that the token limit cut off is dropped, unless it is the only one."""
    rest, any_ended = "", False
    for piece in pieces:
        *ended, rest = _SENTENCE_END.split(rest + piece)
        for text in filter(str.strip, ended):
            any_ended = True
            yield text.strip()
    if rest.strip() and (not any_ended or rest.rstrip("\"') ").endswith((".", "!", "?"))):
        yield rest.strip()


def checked(text: str, asking: Asking) -> str:
    """The sentence itself, or nothing."""
    return "" if asking.is_about_the_room else text
