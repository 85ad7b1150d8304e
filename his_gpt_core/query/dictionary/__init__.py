"""The words of English, none of which is taken for a misspelling of another."""

import gzip
from functools import cache
from pathlib import Path


@cache
def _lines() -> str:
    """A word on each. As a set they would take ten times the memory."""
    return "\n" + gzip.decompress(Path(__file__).with_name("words.gz").read_bytes()).decode()


def is_english(word: str) -> bool:
    """Of one word in lower case, of three letters or more."""
    return f"\n{word}\n" in _lines()
