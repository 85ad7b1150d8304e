"""Answers about where the person and the objects are."""

import re
from collections.abc import Sequence

from his_gpt_core.corpus.text.answers.asked import Asked, verdict
from his_gpt_core.corpus.text.phrasing import distance_step, metres, whereabouts
from his_gpt_core.model.his_gpt.cue_words import SIDES

_NEAR_STEPS = 2  # Of the cue reader's distance steps.
# Between these two, reach is too close to call.
_WITHIN_REACH_M = 0.7
_OUT_OF_REACH_M = 1.1
_CLEARLY_CLOSER_M = 0.8


def _located(asked: Asked) -> str:
    """Naming the object first gives the model the word that its side follows."""
    note = asked.notes[0]
    return f"the {note.kind} is {asked.person.side(note.side)}"


def position(asked: Asked) -> str | None:
    """To "Where is she?"."""
    if asked.query.when:
        return None
    return f"{asked.person.he_is} {whereabouts(asked.facts)}"


def distance(asked: Asked) -> str:
    """To "How far is the sofa?"."""
    note = asked.notes[0]
    return f"the {note.kind} is {metres(note)} away"


def exists(asked: Asked) -> str:
    """To "Is there a sofa?", where there is one."""
    return verdict(True, _located(asked))


def on_side(asked: Asked) -> str | None:
    """To "What is on her left?", or "What is nearest?"."""
    side = asked.query.side
    if asked.query.when or side not in (*SIDES, "near"):
        return None
    note = asked.facts.pointed(side)
    if side == "near":
        return f"the {note.kind} is nearest" if note else None
    where = asked.person.side(side)
    return f"the {note.kind} is {where}" if note else f"I see nothing {where}"


def _sides_offered(question: str) -> Sequence[str]:
    if "behind" in question:
        return ("front", "behind")
    if re.search(r"left|right|side|hand", question):
        return ("left", "right")
    return SIDES


def locate(asked: Asked) -> str | None:
    """To "Where is the lamp?", or "Is the lamp on her left or her right?"."""
    note = asked.notes[0]
    if note.side not in _sides_offered(asked.query.text) or note.id == asked.facts.now.support_id:
        return None
    return _located(asked)


def side_check(asked: Asked) -> str | None:
    """To "Is the lamp behind her?", or "Is it near her?"."""
    note = asked.notes[0]
    side = asked.query.side
    if side == "near":
        return verdict(distance_step(note) <= _NEAR_STEPS, f"it is {metres(note)} away")
    if side not in SIDES or note.id == asked.facts.now.support_id:
        return None
    return verdict(note.side == side, f"it is {asked.person.side(note.side)}")


def reach(asked: Asked) -> str | None:
    """To "Can she reach the lamp?", or "Is it out of her reach?"."""
    distance_m = asked.notes[0].distance_m
    if _WITHIN_REACH_M < distance_m < _OUT_OF_REACH_M:
        return None
    is_within = distance_m <= _WITHIN_REACH_M
    asks_if_within = asked.query.intent == "reach_check"
    reason = "it is within reach" if is_within else "it is too far"
    return verdict(is_within == asks_if_within, reason)


def compare(asked: Asked) -> str | None:
    """To "Which is closer, the lamp or the sofa?", or which is farther."""
    closer, farther = sorted(asked.notes, key=lambda note: note.distance_m)
    if farther.distance_m - closer.distance_m < _CLEARLY_CLOSER_M:
        return None
    word = asked.query.intent
    winner = closer if word == "closer" else farther
    return f"the {winner.kind} is {word}"
