"""Answers a Query by measurement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from his_gpt_core.answering import about_activity, about_contact, about_place, about_room
from his_gpt_core.answering.asking import Asking, Conversation, EarlyAnswer, say
from his_gpt_core.answering.moments import situation_meant
from his_gpt_core.answering.parsing.query import OBJECT_COUNTS, PLAN_INTENTS, Query
from his_gpt_core.answering.planning import plans
from his_gpt_core.answering.premises import unfounded
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import ErrorCode, HisError

Handler = Callable[[Asking], Answer | None]

SMALL_TALK = {
    "greeting": "Hello. Ask me what someone here is doing, what is around them, what they may do next, "
    "how to help, or how to get to something.",
    "thanks": "You're welcome.",
    "unobservable": "I can't tell: I see only the shapes of things and how people move.",
}
_ABOUT_THE_ROOM: dict[str, Handler] = {
    "exists": about_room.exists,
    "count_objects": about_room.count_objects,
    "inventory": about_room.inventory,
    "colour": about_room.colour,
    "size": about_room.size,
    "around_object": about_room.around_object,
}
_ABOUT_A_MOMENT: dict[str, Handler] = {
    "position": about_place.position,
    "side": about_place.side,
    "locate": about_place.locate,
    "side_check": about_place.side_check,
    "distance": about_place.distance,
    "reachable": about_place.reachable,
    **dict.fromkeys(("reach_check", "out_of_reach_check"), about_place.reach_check),
    **dict.fromkeys(("closer", "closer_check", "farther", "farther_check"), about_place.compare),
    **dict.fromkeys(("blocking", "clear_check"), about_place.blocking),
    "touched": about_contact.touched,
    "interaction": about_contact.interaction,
    "contact_parts": about_contact.contact_parts,
    "contact_check": about_contact.contact_check,
    "focus": about_contact.focus,
    "focus_check": about_contact.focus_check,
    "sight_check": about_contact.sight_check,
}
HANDLERS: dict[str, Handler] = {
    **_ABOUT_THE_ROOM,
    **_ABOUT_A_MOMENT,
    **dict.fromkeys(PLAN_INTENTS, plans.plan),
    "approach": plans.approach,
    "activity": about_activity.activity,
    "activity_check": about_activity.activity_check,
    "summary": about_activity.summary,
    "order": about_activity.order,
    "count_activity": about_activity.count_activity,
    "duration": about_activity.duration,
    "when": about_activity.when,
    "speed": about_activity.speed,
    "wellbeing": about_activity.wellbeing,
    "intent": about_activity.intent,
    "destination": about_activity.destination,
}


def in_context(query: Query, conversation: Conversation) -> Query:
    """A follow-up is the last question again, with what it changes."""
    last = conversation.query
    answers_back = (
        conversation.offered_ids
        and query.intent in ("side", "locate", "side_check")
        and len(query.text.split()) < 8
    )
    if query.intent != "follow_up" and not answers_back:
        if last and query.intent in ("steps", "route") and not query.objects and not query.need:
            return replace(query, need=last.need if query.intent == "steps" else "")
        return query
    if last is None or last.intent not in HANDLERS:
        return replace(
            query, intent="locate" if query.objects else "side" if query.side else "activity"
        )
    changed = {slot: value for slot, value in vars(query).items() if value and slot != "intent"}
    if conversation.offered_ids:
        changed["objects"] = query.objects or ("one",)
    elif query.objects:
        changed |= {
            "landmark": query.landmark,
            "need": "",
            "objects": (*query.objects, *last.objects[1:]),
        }
        changed["intent"] = last.intent if OBJECT_COUNTS.get(last.intent, (0, 0))[1] else "locate"
    elif query.side and last.intent != "side_check":
        changed["intent"] = "side"
    return replace(last, **changed)


def measure(asking: Asking) -> Answer | None:
    """None for a question that measurement cannot answer."""
    intent = asking.query.intent
    if doubt := unfounded(asking):
        return doubt
    if intent in SMALL_TALK:
        return say(SMALL_TALK[intent])
    if (handler := HANDLERS.get(intent)) is None:
        return None
    missing = OBJECT_COUNTS.get(intent, (0, 0))[0] - len(asking.query.objects)
    asking = replace(
        asking, query=replace(asking.query, objects=asking.query.objects + ("it",) * missing)
    )
    if asking.person is None and intent == "locate":
        handler = about_room.locate
    elif (
        asking.person is None
        and intent not in _ABOUT_THE_ROOM
        and not (intent in PLAN_INTENTS and asking.robot)
    ):
        raise HisError(ErrorCode.NO_PERSON, "I haven't seen anybody yet")
    try:
        if asking.person and intent in _ABOUT_A_MOMENT:
            asking = replace(asking, person=situation_meant(asking))
        return handler(asking)
    except EarlyAnswer as early:
        return early.answer
