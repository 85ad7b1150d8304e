"""Whether a sentence of general conversation turns to the person or to this room."""

import re

from his_gpt_core.answering.generation.claims.scanner import ROLES, expanded
from his_gpt_core.answering.parsing.mentions import mentions_in

_BODILY = (
    r"\b(fall(s|en|ing)?|fell|collaps\w+|trip(ped)?|slipped|bleed\w*|blood|unconscious|fainted"
    r"|hurt|injur\w+|breathing|pain|pale|dizzy|asleep|awake|sits?|sitting|seated|sat|lies|lying"
    r"|lay|stands|standing|stood|walking|walked|floor|pills|medication|medicine|drank|ate)\b"
)
_ROOMS = "room|home|house|flat|apartment|kitchen|bedroom|bathroom|living room"
_THIS_ROOM = (
    rf"\bthis ({_ROOMS})\b|\b(in|around) (the room|(his|her) ({_ROOMS}))\b",
    rf"\b(the|your|his|her) ({_ROOMS}) (is|has|looks)\b",
    r"\bhere\b(?! (is|are)\b)|\bthere (is|are)\b.* the (floor|room)\b",
    r"\b(your|his|her) (left|right)\b|\b(behind|in front of|next to|beside) (you|him|her)\b",
    r"\bi ((can|cannot|do not) )?(see|saw|notice|noticed)\b(?![,.!])",
    rf"\b(the|this|that|your) (\w+ )?({ROLES})('s)? (?!of |who )"
    r"(\w+ ){0,4}(\w+s|\w+ed|had|fell)\b",
)
_SUPPOSING = r"\b(if|when|whenever|once|until|unless|while|as|what|how|whether|where|sure|hope)"
_OF_SOMEONE = (
    r"\byou (\w+ly |just )?(are(?! (very )?welcome| right)|were|have(?! to\b)|had|look|seem|appear"
    r"|did|fell|took|ate|drank|sat|(?!need)\w+ed)\b",
    r"\byour (\w+ )?(head|face|arm|leg|hand|foot|knee|hip|back|pulse)s? (is|are|looks?)\b",
    r"\b(someone|somebody|nobody|no one|everyone|everybody|dad|mum|mom|grandma|grandpa)"
    r" (is|was|has|had|fell|\w+ed)\b",
)
_HE_OR_SHE = r"\b(he|she|him|his|her)\b"
_HE_IS_NOW = (
    r"\b(he|she) (\w+ly )?(has|(?!was|is)\w+s|can|cannot|may|might|should|must|will"
    r"|is(?! (\w+ )?(known|regarded|remembered|considered|famous|an?|the|one)\b))\b"
)
_IN_A_STATE = r" (is|are|has|have|looks?)\b(?! (an?|one|the|used|made|called|known|\d+)\b)"
_A_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\b[A-Z][a-z]+ (?:[A-Z][a-z]+|was\b)")
_NO_NAMES = ("He was", "She was", "It was", "There was", "That was", "This was")


def _is_of_someone(text: str) -> bool:
    """`You are bleeding` is, and `rest when you are tired` is not."""
    statements = re.sub(rf"{_SUPPOSING} \w+", "", text)
    return any(re.search(pattern, statements) for pattern in _OF_SOMEONE)


def _points_at_a_thing(text: str) -> bool:
    """`The stove is on` and `there is a knife` do, and `a piano has 88 keys` does not."""
    for start, end, _ in mentions_in(text):
        before, after = text[:start], text[end:]
        is_subject = re.search(
            r"(^|[,;:] |\b(and|but) )(the|this|that|your|his|her) (\w+ )?$", before
        )
        is_there = re.search(r"\bthere (is|are) (\w+ ){0,2}$", before)
        is_underfoot = re.search(r"\b(is|are|lies|lying) on the $", before)
        if is_there or is_underfoot or (is_subject and re.match(_IN_A_STATE, after)):
            return True
    return False


def turns_to_the_room(sentence: str, earlier: str) -> bool:
    """`He` is someone else only if a name came first, and he is told of as a biography would.

    Args:
        earlier: The question, and the sentences before this one.
    """
    text = expanded(sentence)
    if any(re.search(pattern, text) for pattern in _THIS_ROOM):
        return True
    if _is_of_someone(text) or _points_at_a_thing(text):
        return True
    is_bodily = bool(re.search(_BODILY, text))
    if is_bodily and re.search(r"(^|[,;:] )they\b", text):
        return True
    pronoun = re.search(_HE_OR_SHE, sentence, re.IGNORECASE)
    if pronoun is None:
        return False
    names = _A_NAME.findall(f"{earlier} {sentence[: pronoun.start()]}")
    has_a_name = any(name not in _NO_NAMES for name in names)
    return not has_a_name or is_bodily or bool(re.search(_HE_IS_NOW, text))
