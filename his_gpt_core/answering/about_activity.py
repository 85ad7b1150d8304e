"""Answers on what the person does, did and will do."""

from __future__ import annotations

import re

from his_gpt_core.answering.asking import Asking, say, yes_or_no
from his_gpt_core.answering.moments import (
    UNKNOWABLE,
    counts_as,
    never_seen,
    occurrences,
    spans_meant,
)
from his_gpt_core.answering.speech import doing, lasting, listed, the, told, whereabouts
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import landmark_near
from his_gpt_core.world.activities import HAND_TO_MOUTH, Span
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import SceneObject

_MOST_TOLD = 6


def _objects(asking: Asking, spans: list[Span]) -> list[SceneObject | None]:
    return [asking.scene.by_id.get(span.object_id) for span in spans]


def present_activity(situation: Situation) -> str:
    """Such as `sitting on the sofa and drinking`."""
    posture, actions = situation.posture, situation.actions[:1]
    if actions and posture.activity in ("stand", "crouch", "bend"):
        return told(actions[0], situation.scene)
    if posture.activity == "stand" and (mark := landmark_near(situation)) and mark.distance_m < 1.0:
        return f"standing by {the(mark.item)}"
    return listed([told(span, situation.scene) for span in (posture, *actions)])


def activity(asking: Asking) -> Answer:
    situation, voice, when = asking.situation, asking.voice, asking.query.when
    if not when:
        return say(
            f"{voice.he_is} {present_activity(situation)}",
            *_objects(asking, [*situation.actions[:1], situation.posture]),
        )
    if when == "earlier":
        return summary(asking)
    spans = spans_meant(asking)
    if not spans and when == "after":
        return say(f"Nothing yet: {voice.he_is} {present_activity(situation)}")
    if not spans:
        return say(
            f"I didn't see anything before that: {voice.he_was} already doing it when I first saw {voice.him}"
        )
    anchor = asking.query.anchor
    link = f" {when} {doing(anchor)}" if anchor and when in ("before", "after") else ""
    if when != "after":
        deeds = [told(span, asking.scene) for span in spans[:2]]
        return say(f"{voice.he_was} {listed(deeds)}{link}", *_objects(asking, spans))
    deeds = [told(spans[0], asking.scene, past=True)]
    if anchor in ("sit", "lie") and spans[0].activity in ("stand", "walk"):
        deeds = ["stood up", *deeds[: spans[0].activity == "walk"]]
    return say(f"{voice.he} {listed(deeds)}{link}", *_objects(asking, spans))


def activity_check(asking: Asking) -> Answer:
    query, situation, voice = asking.query, asking.situation, asking.voice
    now = f"{voice.he_is} {present_activity(situation)}"
    if not query.activity:
        return activity(asking)
    if query.activity in UNKNOWABLE:
        return say(f"I can't tell that from {voice.his} movements; {now}")
    if query.when == "earlier":
        if spans := occurrences(asking, query.activity, *query.objects[:1]):
            return _confirmed(asking, spans[-1], _last_time(asking, spans[-1]))
        return yes_or_no(False, never_seen(asking, query.activity))
    if query.when:
        spans = spans_meant(asking)
        return yes_or_no(
            any(counts_as(span, query.activity) for span in spans),
            _lowered(activity(asking).text),
            *_objects(asking, spans),
        )
    if query.activity in ("stand", "stand up"):
        return yes_or_no(situation.posture.activity in ("stand", "bend"), now)
    going_on = [situation.posture, *situation.actions]
    matches = [span for span in going_on if counts_as(span, query.activity)]
    if query.objects and matches:
        fitting = occurrences(asking, query.activity, query.objects[0])
        matches = [span for span in matches if any(other.end_s >= span.end_s for other in fitting)]
    if matches:
        return _confirmed(asking, matches[0], f"{voice.he_is} {told(matches[0], asking.scene)}")
    return yes_or_no(False, now, *_objects(asking, going_on))


def _confirmed(asking: Asking, span: Span, text: str) -> Answer:
    return say(
        f"{'Possibly:' if span.activity == HAND_TO_MOUTH else 'Yes,'} {text}",
        *_objects(asking, [span]),
    )


def _lowered(text: str) -> str:
    return text if text.startswith("I ") else text[0].lower() + text[1:]


def _last_time(asking: Asking, span: Span) -> str:
    now_s = asking.situation.now_s
    if span.end_s > now_s - 0.35 and span.duration_s:
        return f"{asking.voice.he_is} {told(span, asking.scene)} now, and started {lasting(now_s - span.start_s)} ago"
    comma = "," * (span.activity == HAND_TO_MOUTH)
    return f"{asking.voice.he} {told(span, asking.scene, past=True)}{comma} {lasting(now_s - span.start_s)} ago"


def summary(asking: Asking) -> Answer:
    story = asking.situation.story
    deeds = [told(span, asking.scene, past=True) for span in story[-_MOST_TOLD:]]
    if len(story) == 1:
        return say(
            f"{asking.voice.he_has} been {told(story[0], asking.scene)} the whole time",
            *_objects(asking, story),
        )
    lead = "most recently " if len(story) > _MOST_TOLD else ""
    return say(
        f"{lead}{asking.voice.he} {listed(deeds, 'and then')}",
        *_objects(asking, story[-_MOST_TOLD:]),
    )


def order(asking: Asking) -> Answer:
    firsts = []
    for name in (asking.query.activity, asking.query.anchor):
        if not (spans := occurrences(asking, name)):
            return say(never_seen(asking, name))
        firsts.append(spans[0])
    return say(
        f"{asking.voice.he} {told(min(firsts, key=lambda span: span.start_s), asking.scene, past=True)} first"
    )


def _asked_spans(asking: Asking) -> tuple[str, list[Span]]:
    query, situation = asking.query, asking.situation
    going_on = (
        situation.posture.activity
        if re.search(r"\b(been|stay\w*|spen[dt])\b", query.text.lower())
        else "other"
    )
    name = query.activity or query.anchor or going_on
    return name, occurrences(asking, name, *query.objects[:1])


def count_activity(asking: Asking) -> Answer:
    name, spans = _asked_spans(asking)
    if not spans:
        return say(f"Not once: {never_seen(asking, name)}")
    times = {1: "once", 2: "twice"}.get(len(spans), f"{len(spans)} times")
    return say(f"{times}; {_last_time(asking, spans[-1])}", *_objects(asking, spans))


def duration(asking: Asking) -> Answer:
    name, spans = _asked_spans(asking)
    if not spans:
        return say(never_seen(asking, name))
    last, voice = spans[-1], asking.voice
    if name == "stand up":
        return say(_last_time(asking, last), *_objects(asking, [last]))
    subject = f"{voice.he_has} been" if last.end_s > asking.situation.now_s - 0.35 else voice.he_was
    total = (
        f", and {lasting(sum(span.duration_s for span in spans))} in all" if len(spans) > 1 else ""
    )
    return say(
        f"{subject} {told(last, asking.scene)} for {lasting(last.duration_s)}{total}",
        *_objects(asking, [last]),
    )


def when(asking: Asking) -> Answer:
    name, spans = _asked_spans(asking)
    if not spans:
        return say(never_seen(asking, name))
    span = spans[0 if "first" in asking.query.text.lower() else -1]
    return say(_last_time(asking, span), *_objects(asking, [span]))


def speed(asking: Asking) -> Answer:
    situation = asking.situation
    if situation.posture.activity != "walk":
        return say(f"{asking.voice.he_is} not walking, but {present_activity(situation)}")
    return say(f"{asking.voice.he_is} walking at about {situation.track.speed[-5:].mean():.1f} m/s")


def wellbeing(asking: Asking) -> Answer:
    situation, voice = asking.situation, asking.voice
    if situation.posture.activity == "lie" and (
        situation.support is None or situation.support.is_floor
    ):
        time = lasting(situation.posture.duration_s)
        return say(
            f"{voice.he_has} been lying on the floor for {time}. Please check on {voice.him}"
        )
    return say(
        f"{voice.he_is} {present_activity(situation)}. I see only movement, so I can't judge {voice.his} health"
    )


def _hedge(probability: float) -> str:
    return "probably" if probability > 0.5 else "possibly"


def _staying(asking: Asking) -> Answer | None:
    situation = asking.situation
    if situation.posture.activity in ("sit", "lie"):
        place = f"on {the(situation.support)}" if situation.support else "there"
        return say(f"{asking.voice.he} will probably stay {place} for now", situation.support)
    return (
        None
        if situation.forecast.goals
        else say(f"I can't see anything that {asking.voice.he} might be heading for")
    )


def intent(asking: Asking) -> Answer:
    if answer := _staying(asking):
        return answer
    goals = asking.situation.forecast.goals
    deed = {"sit": "sit down on", "lie": "sit or lie down on"}.get(goals[0].activity, "use")
    odds = f"{goals[0].probability:.0%} likely"
    return _with_goals(
        asking,
        f"{asking.voice.he_is} {_hedge(goals[0].probability)} going to {deed} {the(goals[0].item)} ({odds})",
    )


def destination(asking: Asking) -> Answer:
    if answer := _staying(asking):
        return answer
    first, *others = asking.situation.forecast.goals
    where = whereabouts(asking.situation.placement(first.item), asking.voice)
    text = f"{_hedge(first.probability)} to {the(first.item)}, {where} ({first.probability:.0%} likely)"
    if others and others[0].probability > 0.2 and others[0].item.label != first.item.label:
        text += f", or else {the(others[0].item)} ({others[0].probability:.0%})"
    return _with_goals(asking, text)


def _with_goals(asking: Asking, text: str) -> Answer:
    first, *others = asking.situation.forecast.goals
    return say(text, first.item, *(goal.item for goal in others if goal.probability > 0.05))
