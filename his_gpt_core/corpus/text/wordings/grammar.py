"""Expands the wording files into questions whose meaning is known.

The notation of those files:

- `@rule slot=value` starts a section of lines.
- `{rule}` draws a section of that name, then one of its lines, and sets its slots.
- `(a|b|)` draws one part.
- `{he}`, `{object}`, `{doing}` and `<wish>` come from the vocabulary and the needs.
"""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.corpus.text.wordings.expansion import Expansion, Section, rules
from his_gpt_core.corpus.text.wordings.vocabulary import ROLES, SHE, Subject

_MARKED = re.compile(r"\[(\w+):([^\]]*)\]")
_WISH_WEIGHT = 3  # Sections that voice a wish are drawn this many times as often.
_KEPT_BACK_ONE_IN = 8
_SOMEONE_ELSE_SHARE = 0.5  # The whole sentences are written about "him".


@dataclass(frozen=True)
class Wording:
    """`marked` is the text with its spans, as in `where is the [object:sofa]`."""

    marked: str
    slots: dict[str, str]

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The text, cut into (tag, words). The tag is empty between spans."""
        first, *parts = _MARKED.split(self.marked)
        pieces = [("", first)]
        for tag, inside, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            pieces += [(tag, inside), ("", after)]
        return pieces

    @property
    def query(self) -> Query:
        """What a faultless parser would make of it."""
        pieces = self.pieces
        spans = defaultdict(list)
        for tag, text in pieces:
            spans[tag].append(text)
        return Query(
            text="".join(text for _, text in pieces),
            objects=tuple(spans["object"]),
            landmark="".join(spans["landmark"][:1]),
            name="".join(spans["name"][:1]),
            **self.slots,
        )


def _weight(section: Section) -> int:
    weight = len(section.lines) + 1
    if any("{wish}" in line for line in section.lines):
        return weight * _WISH_WEIGHT
    return weight


def sample_wording(rng: random.Random, intent: str = "", nouns: Sequence[str] = ()) -> Wording:
    """A tidy question.

    Args:
        intent: Empty for any.
        nouns: If given, the question's objects are plainly named ones from this list.
    """
    sections = [each for each in rules()["question"] if intent in ("", each.slots["intent"])]
    expansion = Expansion(rng, nouns)
    (section,) = rng.choices(sections, [_weight(each) for each in sections])
    text = " ".join(expansion.section(section).split())
    text = re.sub(r" ([,.:;])", r"\1", text)
    return Wording(text, expansion.slots)


def _is_kept_back(line: str) -> bool:
    """By a checksum, so that adding a line moves no other between training and validation."""
    return zlib.crc32(line.encode()) % _KEPT_BACK_ONE_IN == 0


def _about_someone_else(text: str, rng: random.Random) -> str:
    role = rng.choice(ROLES)
    other = rng.choice([SHE, Subject.called(role)])
    forms = other.forms()
    return re.sub(r"\b(he|him|his)\b", lambda match: forms[match[0].lower()], text, flags=re.I)


def everyday_wordings(rng: random.Random, kept_back: bool = False) -> list[Wording]:
    """Each of the whole sentences once, with its objects and its person drawn anew.

    Args:
        kept_back: Give the sentences that are kept for validation, and not the others.
    """
    wordings = []
    for section in rules()["everyday"]:
        for line in section.lines:
            if _is_kept_back(line) != kept_back:
                continue
            text = Expansion(rng).section(Section({}, [line]))
            if rng.random() < _SOMEONE_ELSE_SHARE:
                text = _about_someone_else(text, rng)
            wordings.append(Wording(text.rstrip("?."), section.slots))
    return wordings
