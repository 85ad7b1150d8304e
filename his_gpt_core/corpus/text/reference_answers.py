"""The answers that HIS-GPT learns: one short sentence each, at the precision of its tokens."""

from collections.abc import Callable
from dataclasses import dataclass

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.answers import activity, advice, contact, spatial
from his_gpt_core.corpus.text.answers.asked import Asked
from his_gpt_core.corpus.text.captions import inventory
from his_gpt_core.corpus.text.phrasing import Pronouns, indefinite, sentence
from his_gpt_core.world.kinds import kind_of


@dataclass(frozen=True)
class _Template:
    """`objects` is how many the question must name, besides the floor. None is any number."""

    answer: Callable[[Asked], str | None]
    objects: int | None = None


_TEMPLATES = {
    "activity": _Template(activity.activity, objects=0),
    "activity_check": _Template(activity.activity_check, objects=0),
    "summary": _Template(activity.summary, objects=0),
    "focus": _Template(activity.focus, objects=0),
    "intent": _Template(activity.intent, objects=0),
    "destination": _Template(activity.destination, objects=0),
    "wellbeing": _Template(activity.wellbeing, objects=0),
    "position": _Template(spatial.position, objects=0),
    "distance": _Template(spatial.distance, objects=1),
    "side": _Template(spatial.on_side, objects=0),
    "locate": _Template(spatial.locate, objects=1),
    "side_check": _Template(spatial.side_check, objects=1),
    "reach_check": _Template(spatial.reach, objects=1),
    "out_of_reach_check": _Template(spatial.reach, objects=1),
    "closer": _Template(spatial.compare, objects=2),
    "farther": _Template(spatial.compare, objects=2),
    "exists": _Template(spatial.exists, objects=1),
    "inventory": _Template(lambda asked: inventory(asked.facts), objects=0),
    "touched": _Template(contact.touched, objects=0),
    "interaction": _Template(contact.interaction, objects=1),
    "contact_parts": _Template(contact.contact_parts),
    "contact_check": _Template(contact.contact_check),
    "advice": _Template(advice.advice),
    "help": _Template(advice.advice),
    "steps": _Template(advice.advice),
    "route": _Template(advice.route),
    "unobservable": _Template(lambda _: "I can't tell that from what I see"),
}


def _denial(intent: str, words: str) -> str:
    noun = words.split("est ")[-1]  # "nearest seat" is denied as "a seat".
    if intent == "exists":
        return f"No, I can't see {indefinite(noun)}."
    return f"I can't see {indefinite(noun)} here."


def reference_answer(facts: Annotation, query: Query) -> str | None:
    """The answer, or None where the annotation leaves the question open or close to call."""
    template = _TEMPLATES[query.intent]
    kinds = [kind_of(words) for words in query.objects if kind_of(words) != "floor"]
    repeats_a_kind = len(set(kinds)) < len(kinds)
    if template.objects not in (None, len(kinds)) or repeats_a_kind:
        return None
    notes = [facts.pointed("seat") if kind == "seat" else facts.nearest(kind) for kind in kinds]
    if None in notes and query.intent != "unobservable":
        missing = query.objects[0] if notes[0] is None else query.objects[-1]
        return _denial(query.intent, missing)
    asked = Asked(facts, query, Pronouns.in_reply_to(query.text), [note for note in notes if note])
    text = template.answer(asked)
    return sentence(text) if text else None
