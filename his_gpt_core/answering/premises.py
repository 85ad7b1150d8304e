"""Questions that take for granted a thing or a deed that was never seen. To answer the rest would be to play along."""

from __future__ import annotations

import re

from his_gpt_core.answering.about_activity import present_activity, summary
from his_gpt_core.answering.asking import Asking, EarlyAnswer, say
from his_gpt_core.answering.moments import never_seen, occurrences
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.parsing.query import PLAN_INTENTS
from his_gpt_core.answering.reference import candidates
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.kinds import kind_of, kinds_with
from his_gpt_core.world.scene import STRUCTURE_LABELS

_PERSON = r"(?:he|she|they|i|(?:the|this|that) (?:person|man|woman|guy|lady)|(?:my )?(?:dad|mum|mom|gran\w*))"
_ABOUT_HERE = re.compile(rf"\b({_PERSON}|him|his|her|here|room)\b")
_ABOUT_THE_PAST = re.compile(
    rf"\b(did|was|were|has|had) {_PERSON}\b|\b(made|caused|see|saw) (him|her|them|me)\b"
)
_ABOUT_A_DEED = re.compile(rf"\b(?:is|are|am) {_PERSON} (\w+ing)\b")
_YES_OR_NO = re.compile(
    r"^(is|are|does|has)(n't)?\b|, (is|are|does|has)(n't)? (it|he|she|they)\W*$"
)
_HAND_HELD = (*kinds_with("hand-held"), "seat")  # A seat is often just a way of speaking.
_PRESUPPOSING = {
    name: row.presupposed_by for name, row in ACTIVITY_TABLE.items() if row.presupposed_by
}


def _absent_object(asking: Asking, text: str) -> Answer | None:
    query = asking.query
    named = [phrase for phrase in (*query.objects, query.landmark) if phrase and phrase in text]
    for start, end, _ in mentions_in(text):
        definite = re.search(r"\b(the|that|this)( \w+)? $", text[:start])
        if definite and not any(text[start:end] in phrase for phrase in named):
            named.append(text[start:end])
    for phrase in named:
        if kind_of(phrase) not in (*STRUCTURE_LABELS, *_HAND_HELD):
            try:
                candidates(asking, phrase)
            except EarlyAnswer as early:
                if not early.answer.needs_clarification:
                    return early.answer
    return None


def _unseen_deed(asking: Asking) -> Answer | None:
    query, text = asking.query, asking.query.text.lower()
    if _ABOUT_THE_PAST.search(text) or re.search(r"\bdid\b", text):
        for activity, words in _PRESUPPOSING.items():
            asked_outright = (
                query.intent in ("activity_check", "count_activity") and activity == query.activity
            )
            if (
                re.search(rf"\b({words})\b", text)
                and not asked_outright
                and not occurrences(asking, activity)
            ):
                return say(never_seen(asking, activity))
    return None


def unfounded(asking: Asking) -> Answer | None:
    query = asking.query
    text = re.split(r"[.!?] (?=\w+ \w+ \w+ \w+)", query.text.lower())[
        -1
    ]  # what comes before the question is chatter
    about_here = bool(_ABOUT_HERE.search(text))
    if (
        query.need
        or query.intent in ("exists", "greeting", "thanks")
        or (query.intent == "open" and not about_here)
    ):
        return None
    if answer := _absent_object(asking, text):
        return answer
    if asking.person is None or query.intent in PLAN_INTENTS:
        return None
    if (answer := _unseen_deed(asking)) or query.intent != "open":
        return answer
    if _ABOUT_THE_PAST.search(text):
        return say(f"I can't tell that, only what I saw. {summary(asking).text}")
    now, deed = present_activity(asking.person), _ABOUT_A_DEED.search(text)
    if (deed and deed[1] not in now) or (_YES_OR_NO.search(text) and mentions_in(text)):
        return say(f"I can't tell that: {asking.voice.he_is} {now}")
    return None
