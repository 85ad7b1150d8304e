"""Questions that take for granted a thing or a deed that was never seen. A language model would play along."""

from __future__ import annotations

import re

from his_gpt_core.answering.about_activity import present_activity, summary
from his_gpt_core.answering.asking import Asking, EarlyAnswer, say
from his_gpt_core.answering.mentions import mentions_in
from his_gpt_core.answering.reference import candidates, objects_called
from his_gpt_core.answering.speech import a
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import STRUCTURE_LABELS

_PERSON = (
    r"(?:he|she|they|i|(?:the|this|that) (?:person|man|woman|guy|lady)|(?:my )?(?:dad|mum|mom|grandma|grandpa|gran))"
)
_ABOUT_HERE = re.compile(rf"\b({_PERSON}|him|his|her|here|room)\b")
_ABOUT_THE_PAST = re.compile(rf"\b(did|was|were|has|had) {_PERSON}\b|\b(made|caused|see|saw) (him|her|them|me)\b")
_ABOUT_A_DEED = re.compile(rf"\b(?:is|are|am) {_PERSON} (\w+ing)\b")
_ABOUT_TIMES = ("when", "duration", "count_activity", "order", "activity_check")
_HAND_HELD = ("glass", "bottle", "book", "telephone", "seat")  # too small to be mapped, or just a way of speaking


def unfounded(asking: Asking) -> Answer | None:
    query, text = asking.query, asking.query.text.lower()
    text = re.split(r"[.!?] (?=\w+ \w+ \w+ \w+)", text)[-1]  # what comes before the question is chatter
    unmeasured = query.intent in ("open", "unobservable")
    if (unmeasured and _ABOUT_HERE.search(text)) or query.intent in _ABOUT_TIMES or query.anchor:
        for start, end, kind in mentions_in(text):
            definite = re.search(r"\b(the|that|this|his|her|my|our)( \w+)? $", text[:start])
            if (
                definite
                and kind not in (*STRUCTURE_LABELS, *_HAND_HELD)
                and not objects_called(asking.scene, text[start:end])
            ):
                return say(f"I can't see {a(text[start:end])} here")
    if query.intent in _ABOUT_TIMES and query.objects:
        try:
            candidates(asking, query.objects[0], loosely=False)
        except EarlyAnswer as absent:
            return absent.answer
    if query.intent != "open" or asking.person is None:
        return None
    if _ABOUT_THE_PAST.search(text):
        return say(f"I can't tell that, only what I saw. {summary(asking).text}")
    if (deed := _ABOUT_A_DEED.search(text)) and deed[1] not in (now := present_activity(asking.person)):
        return say(f"I don't see that: {asking.voice.he_is} {now}")
    return None
