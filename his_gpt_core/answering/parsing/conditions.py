"""Checks that a draft uses each condition that its question sets, and invents none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from his_gpt_core.answering.parsing.drafts import DRAFTS, rewritten, span_of, spans_of, whole_words
from his_gpt_core.answering.parsing.question_tokens import known_names_in
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.answering.parsing.sentences import asking_part
from his_gpt_core.query.language import Query

_NOT_MEASURED = {"reply", "alarm", "cannot"}
_NEED_NO_NAMES = {"plan", "forecast", "other"}  # Their answers name the object, or need none.
_PRONOUN = re.compile(r"\b(?:s?he|her|him|his|they|them|their)\b", re.IGNORECASE)
_TABLES = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)


def _compiled(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words.replace('NUMBER', _TABLES['number'])})\b", re.IGNORECASE)


_CONDITIONS = {_compiled(words): uses.split() for words, uses in _TABLES["conditions"].items()}
_EVIDENCE = {feature: _compiled(words) for feature, words in _TABLES["evidence"].items()}


def _features(draft: Query) -> set[str]:
    """The names of its operators, and its choices, whole and word by word."""
    features = {part.name for part in draft.walk()}
    for part in draft.walk():
        for argument in part.arguments.values():
            if isinstance(argument, str) and not span_of(part):
                features |= {argument.replace(" ", "_"), *argument.split()}
    return features


def _outside_spans(text: str, draft: Query) -> str:
    for span in sorted(spans_of(draft), key=len, reverse=True):
        text = whole_words(span).sub("_", text)
    return text


def _unused_names(rest: str, features: set[str], names: RoomNames) -> Iterator[str]:
    for mention in known_names_in(rest, names):
        name = rest[mention.start : mention.end]
        if features.isdisjoint(_TABLES["objects"].get(name.lower(), "").split()):
            yield name


def _unused(text: str, draft: Query, names: RoomNames) -> Iterator[str]:
    features = _features(draft)
    if features & _NOT_MEASURED:
        return
    rest = _outside_spans(asking_part(text), draft)
    # A name in the talk around a question matters if "she" may stand for it.
    may_refer_back = "person" not in features and _PRONOUN.search(rest)
    searched = _outside_spans(text, draft) if may_refer_back else rest
    yield from (name for name in names.people if whole_words(name).search(searched))
    if draft.type == "plan" and "order" not in features:
        return  # A wish is told with all kinds of words.
    if features.isdisjoint(_NEED_NO_NAMES):
        yield from _unused_names(rest, features, names)
    for pattern, uses in _CONDITIONS.items():
        if features.isdisjoint(uses):
            yield from (match[0].partition(" _")[0] for match in pattern.finditer(rest))


def unused_words(text: str, draft: Query, names: RoomNames) -> str:
    """The first words that set a condition which the draft lacks, if any do."""
    return next(_unused(text, draft, names), "")


def with_antecedent(text: str, draft: Query, names: RoomNames) -> Query | None:
    """The draft with `it` as the object that the message names elsewhere. None if several are."""
    if "it" not in _features(draft) or draft.name == "again":
        return draft
    rest = _outside_spans(text, draft)
    mentions = [each for each in known_names_in(rest, names) if each.kind == "objects"]
    named = {rest[each.start : each.end] for each in mentions}
    if len(named) != 1:
        return None if named else draft
    antecedent = DRAFTS.make("objects", *named)
    return rewritten(draft, lambda part: antecedent if part.name == "it" else part)


def invents_a_condition(text: str, draft: Query) -> bool:
    """Whether the draft holds something that the question has no word for."""
    return not all(_EVIDENCE[name].search(text) for name in _features(draft) & _EVIDENCE.keys())
