"""Makes a new question of a written one, with other spans, another person, or talk around it."""

from __future__ import annotations

import random
import re

from his_gpt_core.answering.parsing.drafts import DRAFTS, rewritten, span_of, spans_of, whole_words
from his_gpt_core.answering.parsing.time_words import read_amount, read_period
from his_gpt_core.corpus.text.examples.example import Example
from his_gpt_core.corpus.text.wordings import vocabulary as words
from his_gpt_core.corpus.text.wordings.expansion import Expansion
from his_gpt_core.query.language import Query
from his_gpt_core.query.notation import read_query
from his_gpt_core.world.kinds import KIND_OF_NAME

_SWAPPED_SPAN_SHARE = 0.5
_NESTED_SHARE = 0.15  # Of the objects that are swapped.
_OTHER_GENDER_SHARE = 0.4
_ROLE_SHARE = 0.2
_NAME_SHARE = 0.16
_INTRODUCED_SHARE = 0.15  # Of those names, which then come before the question.
_CHATTER_BEFORE_SHARE = 0.75  # Of the chatter; the rest follows the question.

# What is said of these fits no other object: "been to the toilet" is not "been to the fridge".
_IDIOMATIC_KINDS = ("floor", "toilet", "telephone", "shower", "bathtub", "stairs")
_OTHER_GENDER = {"he": "she", "she": "he", "him": "her", "his": "her", "himself": "herself"}
_NEVER_WITH_A_NAME = {"reply", "alarm", "again", "cannot", "also", "given"}
_AMOUNT_RULES = {"s": "duration", "m": "length"}
_STRETCH = re.compile(
    r"today|yesterday|last night|(this|yesterday) (morning|afternoon|evening)|(since|between) .*"
    r"|(in|over|during) the (last|past) .*|(this|last) week"
)
_INSTANT = re.compile(r"at (\d|noon|midnight).*|.* (minutes?|hours?|seconds) ago")


def _drawn(rule: str, rng: random.Random) -> tuple[str, Query]:
    """Words of a rule of the grammar, and what they mean."""
    expansion = Expansion(rng, subject=rng.choice([words.HE, words.SHE]))
    text = expansion.rule(rule)
    return text, read_query(DRAFTS, expansion.meaning)


def _other_object(span: str, before: str, rng: random.Random) -> tuple[str, Query] | None:
    kind = KIND_OF_NAME.get(span)
    is_counted = KIND_OF_NAME.get(span.removesuffix("s")) and kind is None
    if is_counted:
        noun = words.plural(words.some_noun(rng))
    elif kind is None or kind in _IDIOMATIC_KINDS or before not in ("the", "a", "my", "her", "his"):
        return None
    elif before == "the" and rng.random() < _NESTED_SHARE:
        text, meaning = _drawn("seat" if span in words.SEATS else "nested", rng)
        return text.partition(" ")[2], meaning
    else:
        noun = rng.choice(words.SEATS) if span in words.SEATS else words.some_noun(rng)
    return noun, DRAFTS.make("objects", noun)


def _other_span(part: Query, before: str, rng: random.Random) -> tuple[str, Query] | None:
    """Other words that could stand for a span, which follows the word `before`."""
    span = span_of(part).lower()
    if part.name == "objects":
        return _other_object(span, before, rng)
    if part.name == "person" or (part.name == "area" and before == "the"):
        name = rng.choice(words.NAMES if part.name == "person" else words.AREAS)
        return name, DRAFTS.make(part.name, name)
    if part.name == "period" and read_period(span) and before not in ("of", "for", "than"):
        rule = "stretch" if _STRETCH.fullmatch(span) else "instant"
        return _drawn(rule, rng) if rule == "stretch" or _INSTANT.fullmatch(span) else None
    amount = read_amount(span) if part.name == "amount" else None
    if amount and amount[1] in _AMOUNT_RULES:
        return _drawn(_AMOUNT_RULES[amount[1]], rng)
    return None


def _with_other_span(example: Example, part: Query, rng: random.Random) -> Example:
    matches = list(whole_words(span_of(part)).finditer(example.text))
    if len(matches) != 1:
        return example
    head, tail = example.text[: matches[0].start()], example.text[matches[0].end() :]
    other = _other_span(part, "".join(head.lower().split()[-1:]), rng)
    if other is None:
        return example
    text, meaning = other
    # A phrase cannot stand before another that describes the same object.
    is_described = re.match(r"'s| (by|near|next|in|on|clos|beside|that|which|s?he|to)", tail)
    if meaning.name != part.name and is_described:
        return example
    draft = rewritten(example.draft, lambda each: meaning if each == part else each)
    changed = Example(head + text + tail, draft)
    return changed if changed.has_its_spans else example


def _of_other_gender(text: str) -> str:
    """`her` is taken for `his` unless a small word, or nothing, follows it."""
    small_words = "to|the|a|an|on|in|at|and|or|if|when|from|up|with|for|now|today|than|is|get"
    text = re.sub(rf"\bher\b(?! (?!(?:{small_words})\b)\w)", "h_im", text)
    text = re.sub(r"\bher\b", "h_is", text)
    pattern = rf"\b({'|'.join(_OTHER_GENDER)})\b"
    text = re.sub(pattern, lambda match: _OTHER_GENDER[match[0].lower()], text, flags=re.I)
    return text.replace("h_i", "hi")


def _with_other_person(example: Example, rng: random.Random) -> Example:
    names = {part.name for part in example.draft.walk()}
    if names & {"person", "who", "anyone", "everyone"}:
        return example
    if rng.random() < _OTHER_GENDER_SHARE:
        example = example.edited(_of_other_gender)
    pronoun = re.search(r"\b(s?he|him)\b", example.text, re.IGNORECASE)
    if pronoun is None:
        return example
    head, tail = example.text[: pronoun.start()], example.text[pronoun.end() :]
    is_one_sentence = not re.search(r"[.?!] |\b(mum|dad|gran|my)", example.text.lower())
    if is_one_sentence and not names & _NEVER_WITH_A_NAME and rng.random() < _NAME_SHARE:
        name = rng.choice(words.NAMES)
        draft = DRAFTS.make("about", DRAFTS.make("person", name), example.draft)
        if rng.random() < _INTRODUCED_SHARE:
            introduction = Expansion(rng).rule("introduction").replace("NAME", name)
            return Example(f"{introduction} {example.text}", draft)
        return Example(head + name + tail, draft)
    if rng.random() < _ROLE_SHARE:
        return example.reworded(head + rng.choice(words.ROLES) + tail)
    return example


def varied(example: Example, rng: random.Random) -> Example:
    """The same kind of question, perhaps about other things, times and people."""
    has_fixed_spans = any(part.name in ("plan", "cannot") for part in example.draft.walk())
    is_a_watch = any(part.name == "watch" for part in example.draft.walk())
    for part in dict.fromkeys(example.draft.walk()):
        is_fixed = has_fixed_spans or (is_a_watch and part.name == "period")
        if span_of(part) and not is_fixed and rng.random() < _SWAPPED_SPAN_SHARE:
            example = _with_other_span(example, part, rng)
    return _with_other_person(example, rng)


def with_chatter(example: Example, rng: random.Random) -> Example:
    """With a sentence before or after it that asks nothing, though it may name things."""
    chatter = Expansion(rng).rule("chatter")
    if any(whole_words(span).search(chatter) for span in spans_of(example.draft)):
        return example
    if rng.random() < _CHATTER_BEFORE_SHARE:
        return Example(f"{chatter}. {example.text}", example.draft)
    mark = "?" if example.text[-1].isalnum() else ""
    return Example(f"{example.text}{mark} {chatter}.", example.draft)
