"""A whole sentence, clause by clause."""

from his_gpt_core.answering.generation.claims import opinions, things
from his_gpt_core.answering.generation.claims.person import Thread, person_clause
from his_gpt_core.answering.generation.claims.scanner import Scanner

_MARK = "[,;:.!\u2013\u2014-]"
# No `or`, `if`, `because`, `before` or `after`: each claims more than its two clauses do.
_JOINER = f"(?:{_MARK} )?(?:and|but|so|though|while(?= P is | the ))|{_MARK}"
_LEAD = (
    "i (?:can )?see that|i think(?: that)?|i would say(?: that)?|it (?:seems|appears)(?: that)?"
    "(?= P | the | there )|it (?:looks|seems) (?:like|as if|as though)(?= P | the | there )"
    "|(?:right now|at the moment|currently|now(?= P | , )|however|also|well|of course"
    "|(?:from|based on) what i (?:can )?see|(?:according to|based on) (?:my|the) measurements)"
    "(?: ,)?"
)
_NO_CLAIMS = (
    opinions.formula_clause,
    opinions.suggestion_clause,
    opinions.impression_clause,
    opinions.room_clause,
)
_ABOUT_THINGS = (
    things.absence_clause,
    things.existence_clause,
    things.with_clause,
    things.inverted_clause,
    things.thing_clause,
)


def _take_clause(scanner: Scanner, thread: Thread) -> bool:
    scanner.take(_LEAD)
    thread.is_hedged = bool(scanner.take(opinions.HEDGE))
    if any(map(scanner.attempt, _NO_CLAIMS)):
        return True
    if scanner.attempt(person_clause, thread):
        scanner.states_facts = True
        return True
    thread.has_subject = False
    is_taken = any(map(scanner.attempt, _ABOUT_THINGS))
    scanner.states_facts |= is_taken
    return is_taken


def read_sentence(scanner: Scanner) -> bool:
    """Whether every word was taken. Either way, the scanner keeps the claims up to there."""
    thread = Thread()
    while _take_clause(scanner, thread):
        if not scanner.rest:
            return True
        if not scanner.take(_JOINER) and not scanner.sees("then|with"):
            return False
    return False
