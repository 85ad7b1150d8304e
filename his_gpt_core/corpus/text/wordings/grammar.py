"""Expands the wording files into questions with their drafts.

The notation of those files:

- `@rule => meaning` starts a section of lines. A line may end in a meaning of its own. The rules
  `question` and `everyday` also name a topic, by which their sections can be picked.
- `{rule}` draws a section of that name, then one of its lines.
- In a meaning, `$rule` is what the first such rule in the line meant, `$rule2` the second, and
  `$words` the line's own text.
- `(a|b|)` draws one part.
- `{event:did}` draws a rule in which `[go/going/went/gone]` and `{act}` take that form.
- `{he}`, `{object}`, `{doing}`, `<noun>` and `<wish>` come from the vocabulary and the needs.
"""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import replace

from his_gpt_core.answering.parsing.drafts import DRAFTS
from his_gpt_core.corpus.text.examples.example import Example
from his_gpt_core.corpus.text.wordings.expansion import Expansion, Section, rules
from his_gpt_core.corpus.text.wordings.vocabulary import ROLES, SHE, Subject
from his_gpt_core.query.notation import read_query

_WISH_WEIGHT = 3  # Sections that voice a wish are drawn this many times as often.
_SOMEONE_ELSE_SHARE = 0.5  # The whole sentences are written about "him".


def _weight(section: Section) -> int:
    weight = len(section.lines) + 1
    if any("{wish}" in line for line in section.lines):
        return weight * _WISH_WEIGHT
    return weight


def _expanded(section: Section, rng: random.Random, nouns: Sequence[str]) -> Example:
    expansion = Expansion(rng, nouns)
    text = expansion.section(section)
    meaning = expansion.meaning
    if expansion.name and not meaning.startswith(("reply", "cannot", "again")):
        meaning = f"about(person({json.dumps(expansion.name)}), {meaning})"
    return Example(text, read_query(DRAFTS, meaning))


def _sections(rule: str, topic: str) -> list[Section]:
    return [section for section in rules()[rule] if topic in ("", section.topic)]


def sample_wording(rng: random.Random, topic: str = "", nouns: Sequence[str] = ()) -> Example:
    """A tidy question of the grammar, with no closing mark.

    Args:
        topic: Empty for any.
        nouns: If given, the question's objects are plainly named ones from this list.
    """
    sections = _sections("question", topic)
    (section,) = rng.choices(sections, [_weight(each) for each in sections])
    return _expanded(section, rng, nouns)


def combined_wording(rng: random.Random) -> Example:
    """A tidy question with several conditions."""
    (section,) = rules()["combined"]
    return _expanded(replace(section, lines=[rng.choice(section.lines)]), rng, ())


def _about_someone_else(text: str, rng: random.Random) -> str:
    role = rng.choice(ROLES)
    other = rng.choice([SHE, Subject.called(role)])
    forms = other.forms()
    return re.sub(r"\b(he|him|his)\b", lambda match: forms[match[0].lower()], text, flags=re.I)


def everyday_wording(
    rng: random.Random, topic: str = "", nouns: Sequence[str] = ()
) -> Example | None:
    """Like `sample_wording`, but one of the whole sentences. None if the topic has none."""
    sections = _sections("everyday", topic)
    if not sections:
        return None
    (section,) = rng.choices(sections, [len(each.lines) for each in sections])
    example = _expanded(replace(section, lines=[rng.choice(section.lines)]), rng, nouns)
    text = example.text.rstrip("?.")
    is_about_him = rng.random() >= _SOMEONE_ELSE_SHARE
    return replace(example, text=text if is_about_him else _about_someone_else(text, rng))
