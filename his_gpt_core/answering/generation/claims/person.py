"""Claims about the person: what they do or did, on what, where and when."""

from __future__ import annotations

from dataclasses import dataclass, field

from his_gpt_core.answering.generation.claims.opinions import take_motive
from his_gpt_core.answering.generation.claims.scanner import (
    NUMBER,
    ROUGHLY,
    Claim,
    Scanner,
    number_of,
)
from his_gpt_core.answering.generation.claims.states import (
    BASE,
    ONGOING,
    PARTICIPLE,
    PAST,
    PRESENT,
    take_activity,
    take_state,
)
from his_gpt_core.answering.generation.claims.things import (
    Thing,
    claim,
    take_band,
    take_thing,
)
from his_gpt_core.query.operators.states import RESTS

# A stated length of time may be off by this much, and by this share of itself.
_SLACK_S = 2.0
_SLACK_SHARE = 0.2
_UNITS_S = {"s|seconds?": 1, "min|minutes?": 60, "hours?": 3600, "days?": 86_400}
_PERIODS = {
    "today": 'day("today")',
    "yesterday": 'day("yesterday")',
    "this week": 'day("this week")',
    "this morning": 'hours("05:00", "12:00", "today")',
    "this afternoon": 'hours("12:00", "18:00", "today")',
    "this evening": 'hours("18:00", "24:00", "today")',
    "recently": "last(1800)",
    "just now": "last(120)",
    "a moment ago": "last(120)",
    "a few seconds ago": "last(30)",
    "earlier": "so_far()",
    "earlier today": 'day("today")',
}
_ADVERB = "currently|now|still|also|probably|apparently|quietly|simply"
# Each auxiliary's verb form, and whether it is of the past.
_AUXILIARIES = {
    "(?:has|have) been": (ONGOING, False),
    "(?:has|have) not been|had been|was|were": (ONGOING, True),
    "is|are|remains?|(?:seems?|appears?) to be|(?:may|might|could) be": (ONGOING, False),
    "(?:has|have|had)(?! an? )|(?:seems?|appears?) to have": (PARTICIPLE, True),
    "did": (BASE, True),
}
_IS_UP = 'not (doing("sit") or doing("lie") or doing("fall"))'


@dataclass
class Thread:
    """What one clause hands on to the next, as in `He walked, and then sat down`.

    Attributes:
        last_event: The state of the last thing that was said to have happened.
    """

    has_subject: bool = False
    is_past: bool = False
    is_hedged: bool = False
    last_event: str = ""


@dataclass
class _Predicate:
    is_past: bool
    form: int
    is_negated: bool = False
    activity: str = ""
    states: list[str] = field(default_factory=list)
    period: str = ""
    times: float | None = None
    lasted_s: tuple[float, float] | None = None


def _take_seconds(scanner: Scanner) -> float:
    scanner.take(ROUGHLY)
    number = scanner.take(f"{NUMBER}|an?") or "one"
    units_s = (unit_s for unit, unit_s in _UNITS_S.items() if scanner.take(unit))
    return number_of(number) * next(units_s, 0)


def _range_s(seconds: float) -> tuple[float, float]:
    slack_s = _SLACK_S + _SLACK_SHARE * seconds
    return max(seconds - slack_s, 0.0), seconds + slack_s


def _take_count(scanner: Scanner, predicate: _Predicate) -> bool:
    words = scanner.take(f"once|twice|(?:{NUMBER}) times")
    if words:
        predicate.times = {"once": 1, "twice": 2}.get(words) or number_of(words.split()[0])
    return bool(words)


def _take_duration(scanner: Scanner, predicate: _Predicate) -> bool:
    seconds = _take_seconds(scanner) if scanner.take("for") else 0.0
    if seconds:
        predicate.lasted_s = _range_s(seconds)
    return bool(seconds)


def _take_period(scanner: Scanner, predicate: _Predicate) -> str:
    named = scanner.take_from(_PERIODS)
    if named:
        return named
    is_span = scanner.take("(?:in|within|during) the (?:last|past)")
    seconds = _take_seconds(scanner)
    if seconds and is_span:
        return f"last({seconds:.1f})"
    if not seconds or predicate.is_negated or not scanner.take("ago"):
        return ""
    least_s, most_s = _range_s(seconds)
    predicate.states.append(f"not last({least_s:.1f})")
    return f"last({most_s:.1f})"


def _take_modifier(scanner: Scanner, predicate: _Predicate) -> bool:
    if scanner.take("right now|now|at the moment"):
        return not predicate.is_past
    if not predicate.is_negated:
        scanner.take(",")
    state = scanner.attempt(take_state)
    if state:
        predicate.states.append(state)
        return True
    if predicate.times is None and scanner.attempt(_take_count, predicate):
        return True
    if predicate.lasted_s is None and scanner.attempt(_take_duration, predicate):
        return True
    period = "" if predicate.period else scanner.attempt(_take_period, predicate)
    predicate.period = predicate.period or period
    return bool(period)


def _take_verb(scanner: Scanner, thread: Thread, is_continued: bool) -> _Predicate | None:
    """The auxiliary, and the activity if there is one."""
    scanner.take(_ADVERB)
    just = scanner.take("just")
    forms = [(ONGOING, thread.is_past), (PAST, True)] if is_continued else [(PAST, True)]
    auxiliary = ""
    for words, form in _AUXILIARIES.items():
        auxiliary = scanner.take(words)
        if auxiliary:
            forms = [form]
            break
    is_negated = "not" in auxiliary or bool(auxiliary and scanner.take("not|no longer"))
    just = just or scanner.take("just")
    scanner.take(_ADVERB)
    if not auxiliary and (not is_continued or scanner.sees(r"\w+s")):
        forms.append((PRESENT, False))
    for verb_form, is_past in forms:
        found = scanner.attempt(take_activity, verb_form)
        period = _PERIODS["just now"] if just and is_past else ""
        if found:
            return _Predicate(is_past, verb_form, is_negated, found[0], [found[1]], period)
    verb_form, is_past = forms[0]
    if verb_form != ONGOING or just:
        return None
    return _Predicate(is_past, verb_form, is_negated)


def _claim_the_present(scanner: Scanner, predicate: _Predicate, state: str) -> None:
    truth = f"not now({state})" if predicate.is_negated else f"now({state})"
    is_about_a_place = state.startswith(("near(", "inside("))
    scanner.claims.append(Claim(truth, "where()" if is_about_a_place else "activity()"))


def _claim_the_past(scanner: Scanner, predicate: _Predicate, state: str) -> None:
    period = f", {predicate.period}" if predicate.period else ""
    ever = f"ever({state}{period})"
    if predicate.is_negated:  # With no period, only the measurement says for how long it watched.
        needs_caveat = predicate.period in ("", _PERIODS["earlier"])
        scanner.claims.append(Claim(f"not {ever}", ever, needs_caveat=needs_caveat))
        return
    scanner.claims.append(Claim(ever))
    if predicate.times is not None:
        counted = f'compare(times({state}{period}), "equal", {predicate.times:g})'
        scanner.claims.append(Claim(counted))
    # `He has sat down`, or a story that ends with `he got up`, says how he is now.
    is_perfect = predicate.form == PARTICIPLE
    if predicate.activity in RESTS and is_perfect and not period:
        scanner.claims.append(Claim(f"now({predicate.states[0]})", "activity()"))
    if predicate.activity == "stand up" and (is_perfect or not scanner.rest) and not period:
        scanner.claims.append(Claim(f"now({_IS_UP})", "activity()"))


def _claim_the_duration(scanner: Scanner, predicate: _Predicate, state: str) -> None:
    assert predicate.lasted_s is not None
    lasted = f"duration({', '.join(filter(None, [state, predicate.period]))})"
    least_s, most_s = predicate.lasted_s
    bounds = f'compare({lasted}, "at least", {least_s:.1f})'
    scanner.claims.append(Claim(f'{bounds} and compare({lasted}, "at most", {most_s:.1f})'))


def _distance_clause(scanner: Scanner) -> bool:
    """`is 2 m from the door`."""
    band = take_band(scanner) if scanner.take("is|are") else None
    thing = take_thing(scanner) if band and scanner.take("from") else None
    if band is None or thing is None or thing.is_plural:
        return False
    claim(scanner, Thing(thing.kind, thing.query, band=(*band, "")))
    return True


def _state_of(predicate: _Predicate) -> str:
    """`He just sat down` is about the start of a state, and `he was sitting` about any of it."""
    states = list(predicate.states)
    is_an_onset = predicate.form in (PAST, PARTICIPLE) and predicate.activity in RESTS
    if is_an_onset and predicate.period.startswith("last(") and not predicate.is_negated:
        states[0] = f"starts({states[0]})"
    return " and ".join(states)


def person_clause(scanner: Scanner, thread: Thread) -> bool:
    """`He is sitting on the sofa`, or with the last clause's subject, `then walked to the door`."""
    follows = scanner.take("then|after that(?: ,)?|afterwards(?: ,)?")
    has_subject = scanner.take("P|someone|somebody|a person")
    follows = follows or scanner.take("then")
    if not has_subject and not thread.has_subject:
        return False
    if scanner.attempt(_distance_clause):
        thread.has_subject = True
        return True
    predicate = _take_verb(scanner, thread, is_continued=not has_subject)
    if predicate is None:
        return False
    while scanner.attempt(_take_modifier, predicate):
        pass
    is_timed = predicate.period or predicate.times is not None
    is_denied_oddly = predicate.is_negated and (predicate.times or predicate.lasted_s or follows)
    if not predicate.states or is_denied_oddly or (is_timed and not predicate.is_past):
        return False
    state = _state_of(predicate)
    is_the_next_event = thread.last_event and predicate.form != ONGOING  # `fell and got up`
    if (follows or is_the_next_event) and predicate.is_past and not predicate.is_negated:
        if not thread.last_event:
            return False
        state = f'{state} and after({thread.last_event}, "first")'
    (_claim_the_past if predicate.is_past else _claim_the_present)(scanner, predicate, state)
    if predicate.lasted_s:
        _claim_the_duration(scanner, predicate, state)
    scanner.attempt(take_motive, thread.is_hedged)
    thread.has_subject = not predicate.is_negated or not predicate.is_past
    thread.is_past = predicate.is_past
    thread.last_event = state if predicate.is_past and not predicate.is_negated else ""
    return True
