"""Which stretch of the timeline, or which moment, a question means."""

from __future__ import annotations

import re
from dataclasses import replace

from his_gpt_core.answering.asking import Asking, EarlyAnswer
from his_gpt_core.answering.parsing.mentions import seconds_in
from his_gpt_core.answering.reference import candidates
from his_gpt_core.answering.speech import doing, lasting
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.timeline import overlap_s
from his_gpt_core.world.activities import ACTIVITY_TABLE, OTHER, Span

UNKNOWABLE = (OTHER, *(name for name, row in ACTIVITY_TABLE.items() if row.role == "unobservable"))


def counts_as(span: Span, activity: str) -> bool:
    row = ACTIVITY_TABLE.get(activity)
    return span.activity in (activity, *(row.also_counts if row else ()))


def occurrences(asking: Asking, activity: str, object_phrase: str = "") -> list[Span]:
    """Each time that an activity was seen, the oldest first."""
    situation = asking.situation
    if activity in UNKNOWABLE:
        raise EarlyAnswer(f"I can't tell that from {asking.voice.his} movements")
    if activity == "stand up":
        rests = [
            span
            for span in situation.story
            if span.activity in ("sit", "lie") and span.end_s < situation.now_s
        ]
        spans = [replace(span, activity=activity, start_s=span.end_s) for span in rests]
    else:
        spans = [span for span in situation.story if counts_as(span, activity)]
        spans = spans or [span for span in situation.timeline if counts_as(span, activity)]
    if object_phrase and activity != "walk":
        ids = {item.id for item in candidates(asking, object_phrase, loosely=False)}
        spans = [span for span in spans if span.object_id in ids or span.object_id < 0]
    return spans


def never_seen(asking: Asking, activity: str) -> str:
    situation = asking.situation
    watched = lasting(situation.now_s - situation.timeline[0].start_s)
    return (
        f"I haven't seen {asking.voice.him} {doing(activity)} in the {watched} that I have watched"
    )


def _clock_time(asking: Asking) -> float:
    situation, text = asking.situation, asking.query.text.lower()
    seconds, start_s = seconds_in(text) or 0.0, situation.timeline[0].start_s
    time_s = (
        situation.now_s - seconds
        if re.search(r"\b(ago|back|earlier|before)\b", text)
        else start_s + seconds
    )
    if not start_s - 0.5 <= time_s <= situation.now_s + 0.5:
        raise EarlyAnswer(
            f"I don't know: I have only watched {asking.voice.him} for {lasting(situation.now_s - start_s)}"
        )
    return min(max(time_s, start_s), situation.now_s)


def spans_meant(asking: Asking) -> list[Span]:
    """What was going on at the time that the question names; empty if nothing came before or after its anchor."""
    query, situation = asking.query, asking.situation
    story = situation.story
    if query.when == "first":
        return story[:1]
    if query.when == "clock":
        time_s = _clock_time(asking)
        return [span for span in situation.timeline if span.start_s <= time_s <= span.end_s]
    anchors = occurrences(asking, query.anchor, query.landmark) if query.anchor else story[-1:]
    if not anchors:
        raise EarlyAnswer(never_seen(asking, query.anchor))
    if re.search(r"\bfirst\b", query.text.lower()):
        anchors = anchors[::-1]
    for anchor in reversed(anchors):
        others = [span for span in story if not counts_as(span, query.anchor) and span != anchor]
        if query.when == "during":
            found = [span for span in others if overlap_s(span, anchor) > 0.5] or [anchor]
        elif query.when == "after":
            found = [
                span
                for span in others
                if span.start_s >= anchor.start_s and span.end_s >= anchor.end_s
            ][:2]
            # Standing only counts as the next thing if nothing was done while standing.
            found = (
                found[1:]
                if found[1:] and found[0].activity == "stand" and overlap_s(*found)
                else found[:1]
            )
        else:
            found = [span for span in others if span.start_s < anchor.start_s][-1:]
        if found:
            return found
    return []


def situation_meant(asking: Asking) -> Situation:
    """The person at the time that the question names."""
    situation = asking.situation
    if asking.query.when in ("", "earlier"):
        return situation
    if asking.query.when == "clock":
        time_s = _clock_time(asking)
    elif asking.query.when == "first":
        time_s = situation.timeline[0].start_s + 0.3
    elif spans := spans_meant(asking):
        time_s = (spans[0].start_s + spans[0].end_s) / 2
    else:
        raise EarlyAnswer(f"I didn't see {asking.voice.him} then")
    if time_s < situation.kept_from_s:
        kept = lasting(situation.now_s - situation.kept_from_s)
        raise EarlyAnswer(f"I keep {asking.voice.his} exact movements only for the last {kept}")
    return situation.at(time_s)
