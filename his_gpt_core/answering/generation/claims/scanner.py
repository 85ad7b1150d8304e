"""A sentence as plain words, and a cursor that takes them from the left."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

Value = TypeVar("Value")

ROLES = (
    "person|man|woman|lady|gentleman|resident|patient|user|occupant|individual|father|mother|dad"
    "|mum|mom|grandmother|grandfather|grandma|grandpa|husband|wife"
)
_PERSON = re.compile(
    rf"\b(?:(?:the|this|that|your) (?:{ROLES})(?:'s)?|(?:dad|mum|mom|grandma|grandpa)(?!'s)"
    r"|he|him|his|she|her|they|them|their|you|your)\b"
)
_CONTRACTIONS = {
    r"\bcan't\b|\bcan not\b": "cannot",
    r"n't\b": " not",
    r"\b(he|she)'s (?=(?:just )?(?:been|had|fallen|sat|got|stood|walked)\b)": r"\1 has ",
    r"\b(he|she|it|that|there|what)'s\b": r"\1 is",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"\bi'm\b": "i am",
    r"\bi'd\b": "i would",
}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+(?:'\w+)?|[^\s*\"\u201c\u201d]")
_LONGEST_PHRASE_WORDS = 8
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBER = rf"\d{{1,6}}(?:\.\d+)?|{'|'.join(_NUMBERS)}"
ROUGHLY = "(?:about|around|roughly|approximately|some|only|just)"


def expanded(text: str) -> str:
    """In lower case, without contractions."""
    text = text.lower().replace("\u2019", "'")
    for pattern, replacement in _CONTRACTIONS.items():
        text = re.sub(pattern, replacement, text)
    return text


def plain_words(text: str) -> str:
    """Words and marks with a space between each. Every pronoun or role of a person is `P`."""
    tokens = _TOKEN.findall(_PERSON.sub("P", expanded(text)))
    return " ".join(tokens).rstrip(".! ").lstrip("- ")


def number_of(word: str) -> float:
    """Of a word that NUMBER matches, or of `a` or `an`."""
    if word in ("a", "an"):
        return 1.0
    return float(_NUMBERS.index(word) if word in _NUMBERS else word)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Claim:
    """A query, as text, that must be known to have the `expected` value.

    Attributes:
        correction: The question whose answer is sent instead, if this is known to be false.
        is_veto: The other way round: it is false if known to hold, and otherwise stands.
        needs_caveat: It is never sent as it was written, but always as its correction.
    """

    query: str
    correction: str = ""
    expected: bool | str = True
    is_veto: bool = False
    needs_caveat: bool = False


@dataclass
class Scanner:
    """What is left of a sentence, and the claims of the words that were taken.

    Attributes:
        rest: As `plain_words` gives it, with a space after every word.
        nouns: By its plain words, each object's name and whether that form is a plural.
        areas: By its plain words, each area's name.
        states_facts: Some clause told of the person or the room, and was no mere opinion.
    """

    rest: str
    nouns: Mapping[str, tuple[str, bool]]
    areas: Mapping[str, str]
    claims: list[Claim] = field(default_factory=list)
    states_facts: bool = False

    def sees(self, pattern: str) -> bool:
        return bool(re.match(rf"(?:{pattern}) ", self.rest))

    def take(self, pattern: str) -> str:
        """The whole words that the pattern matches next, or else nothing."""
        match = re.match(rf"(?:{pattern}) ", self.rest)
        if match is None:
            return ""
        self.rest = self.rest[match.end() :]
        return match[0].strip()

    def take_from(self, table: Mapping[str, Value]) -> Value | None:
        """The value of the longest phrase of the table that comes next."""
        words = self.rest.split(" ", _LONGEST_PHRASE_WORDS)[:-1]
        for count in range(len(words), 0, -1):
            phrase = " ".join(words[:count])
            if phrase in table:
                self.rest = self.rest[len(phrase) + 1 :]
                return table[phrase]
        return None

    def attempt(self, rule: Callable[..., Value], *arguments: object) -> Value:
        """Run `rule(self, *arguments)`. If it finds nothing, put back whatever it took."""
        rest = self.rest
        count = len(self.claims)
        found = rule(self, *arguments)
        if not found:
            self.rest = rest
            del self.claims[count:]
        return found
