"""Answers about what the person touches, and how."""

from his_gpt_core.corpus.text.annotations import RESTING, Moment
from his_gpt_core.corpus.text.answers.asked import Asked, verdict
from his_gpt_core.corpus.text.phrasing import doing, whereabouts, with_object

_OFF_THE_FEET = ("lie", "kneel", "crawl")


def _moment_of_touch(asked: Asked) -> Moment | None:
    """The last of the activity that the question names, or else the one at its time."""
    if not asked.query.activity:
        return asked.moment
    latest_first = reversed(asked.facts.story)
    return next((each for each in latest_first if each.activity == asked.query.activity), None)


def touched(asked: Asked) -> str | None:
    """To "What is she touching?", or "What is she sitting on?"."""
    facts = asked.facts
    query = asked.query
    support = facts.pointed("on")
    if query.part == "hips" and support:
        return f"{asked.person.he_is} {whereabouts(facts)}"
    if query.part and "hand" not in query.part:
        return None
    if support and query.activity in RESTING and facts.now.posture == query.activity:
        resting = with_object(query.activity, f"the {support.kind}")
        return f"{asked.person.he_is} {resting}"
    moment = _moment_of_touch(asked)
    if moment is None or not facts.note(moment.object_id):
        return None
    if query.part and moment.activity in RESTING:
        return None
    return f"{asked.he_is_or_was(moment)} {doing(facts, moment)}"


def interaction(asked: Asked) -> str | None:
    """To "What is she doing with the sofa?"."""
    now = asked.facts.now
    note = asked.notes[0]
    if note.id == now.support_id:
        return f"{asked.person.he_is} {with_object(now.posture, 'it')}"
    for moment in reversed(asked.facts.story):
        if moment.object_id == note.id:
            return f"{asked.he_is_or_was(moment)} {with_object(moment.activity, 'it')}"
    return None


def contact_parts(asked: Asked) -> str | None:
    """To "Which parts of her body touch the sofa?", or the floor."""
    facts = asked.facts
    his = asked.person.his
    if not asked.notes:
        names_floor = bool(asked.query.objects)
        if names_floor and facts.now.posture not in _OFF_THE_FEET:
            return f"{his} feet are on it"
        return None
    note = asked.notes[0]
    if note.id == facts.now.support_id:
        parts = "hips and thighs" if facts.now.posture == "sit" else "back, hips and head"
        return f"{his} {parts} rest on it"
    if note.id == facts.pointers["touching"] and facts.hand:
        if facts.hand == "both":
            return f"{his} hands touch it"
        return f"{his} {facts.hand} hand touches it"
    return None if note.joints else f"no part of {his} body touches it"


def contact_check(asked: Asked) -> str | None:
    """To "Is she touching the sofa?"."""
    if not asked.notes or asked.query.part:
        return None
    note = asked.notes[0]
    now = asked.facts.now
    if note.id in (now.support_id, now.object_id):
        return verdict(True, interaction(asked) or "")
    return None if note.joints else verdict(False, f"{asked.person.he_is} not touching it")
