"""Words for what a person does and where, as states of the query language."""

from __future__ import annotations

from functools import cache

from his_gpt_core.answering.generation.claims.opinions import reassure
from his_gpt_core.answering.generation.claims.scanner import (
    Scanner,
)
from his_gpt_core.answering.generation.claims.things import (
    HERE,
    NEAR,
    take_area,
    take_present_thing,
)
from his_gpt_core.query.operators.states import RESTS
from his_gpt_core.world.activities import ACTIVITY_TABLE, inflections

BASE, ONGOING, PAST, PARTICIPLE = range(4)  # as `inflections` gives them
PRESENT = 4
_SAYS_TOO_MUCH = ("water", "someone", "stop")  # The table's verbs with these claim more than it.
_REST = "rest"  # sitting or lying, at ease
_STATES = {
    "(?:looking|gazing) (?:at|towards?)|facing": "looking_at",
    "touching": "touching",
    "on|in": "on",
    f"{NEAR}|at": "near",
}


@cache
def _verbs(form: int) -> dict[str, str]:
    """Each activity, by the ways to say it in one form."""
    found = {}
    for name, row in ACTIVITY_TABLE.items():
        if row.annotated_as or row.role == "gesture":
            continue
        verbs = [verb for verb in row.verbs if not any(word in verb for word in _SAYS_TOO_MUCH)]
        phrases = [inflections(verb)[form % PRESENT] for verb in verbs]
        if form == ONGOING:
            phrases += [row.ongoing, row.caption]
        if form == PAST:
            phrases += [row.past, *row.asked_why[1:]]
        if form == PRESENT:
            phrases += [_third_person(phrase) for phrase in phrases]
        found.update(dict.fromkeys(phrases, name))
    if form == ONGOING:
        found.update(resting=_REST, relaxing=_REST)
    return found


def _third_person(phrase: str) -> str:
    verb, space, complement = phrase.partition(" ")
    ending = "es" if verb.endswith(("ch", "sh", "ss")) else "s"
    return f"{verb}{ending}{space}{complement}"


def _take_object(scanner: Scanner, activity: str) -> str:
    """The state of doing it with the object that follows."""
    row = ACTIVITY_TABLE[activity]
    if activity == "stand":
        thing = scanner.take("on") and take_present_thing(scanner)
        return thing and f'doing("stand") and touching({thing}, "foot")'
    if activity == "walk" and scanner.take("(?:over )?towards?"):
        thing = take_present_thing(scanner)
        return thing and f'doing("walk") and looking_at({thing})'
    preposition = "on|in" if activity in RESTS else row.preposition
    if preposition and not scanner.take(preposition):
        return ""
    thing = take_present_thing(scanner)
    return thing and f'doing("{activity}", {thing})'


def take_activity(scanner: Scanner, form: int) -> tuple[str, str] | None:
    """The activity, and its state."""
    activity = scanner.take_from(_verbs(form))
    if activity is None:
        return None
    if activity == _REST:
        reassure(scanner)
        return activity, '(doing("sit") or doing("lie"))'
    return activity, scanner.attempt(_take_object, activity) or f'doing("{activity}")'


def take_state(scanner: Scanner) -> str:
    """Where the person is, or what they do besides."""
    if scanner.take(HERE):
        return "in_view()"
    if scanner.take("moving"):
        return "moving()"
    area = scanner.attempt(take_area)
    if area:
        return f"inside({area})"
    if scanner.take("while"):
        found = take_activity(scanner, ONGOING)
        return found[1] if found else ""
    if scanner.take("in front of"):
        thing = take_present_thing(scanner)
        return thing and f"near({thing}) and looking_at({thing})"
    for words, operator in _STATES.items():
        if scanner.take(words):
            thing = take_present_thing(scanner)
            return thing and f"{operator}({thing})"
    return ""
