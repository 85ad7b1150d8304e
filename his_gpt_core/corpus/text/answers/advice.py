"""Answers to requests for advice, plans and directions."""

from collections.abc import Sequence

from his_gpt_core.query.needs import Need, known_needs
from his_gpt_core.corpus.text.annotations import Annotation, ObjectNote
from his_gpt_core.corpus.text.answers.asked import Asked
from his_gpt_core.corpus.text.phrasing import indefinite, metres

_MOST_STEPS = 2  # After going to the object.
_DIRECTIONS = {"front": "straight on", "behind": "back"}


def _without_a_need(asked: Asked) -> str | None:
    if asked.notes:
        note = asked.notes[0]
        return f"go to the {note.kind}, {asked.person.side(note.side)}"
    if asked.query.objects:
        return None
    return f"ask what {asked.person.he} would like, as {asked.present_activity}"


def _best_choice(facts: Annotation, need: Need) -> tuple[ObjectNote | None, Sequence[str]]:
    """The object that serves the need best, if any does, and the steps to take there."""
    for kinds, steps in need.choices:
        for kind in kinds:
            note = facts.nearest(kind)
            if note:
                return note, steps
    _, usual_steps = need.choices[0]
    return None, usual_steps


def advice(asked: Asked) -> str | None:
    """To "I am thirsty", and to requests for help or for steps."""
    need = known_needs().get(asked.query.need)
    if need is None:
        return _without_a_need(asked)
    note, steps = _best_choice(asked.facts, need)
    if need.name == "rest":
        note = asked.facts.pointed("seat") or note
    if note is None:
        usual_kinds, _ = need.choices[0]
        return f"I can't see {indefinite(usual_kinds[0])} here"
    if asked.query.intent == "steps":
        rest = ", then ".join(steps[:_MOST_STEPS]).replace("{it}", "it")
        return f"go to the {note.kind}, then {rest}"
    if asked.query.intent == "help":
        return f"use the {note.kind} to {need.goal}"
    return f"try the {note.kind}, {asked.person.side(note.side)}"


def route(asked: Asked) -> str | None:
    """To "How do I get to the sofa?"."""
    if not asked.notes:
        return None
    note = asked.notes[0]
    direction = _DIRECTIONS.get(note.side, note.side)
    return f"to get to the {note.kind}, go {direction} for {metres(note)}"
