"""Several people: who is with whom, how far apart, and who did something first or most."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.history import History
from his_gpt_core.memory.records import SEAM_S, bounds_of
from his_gpt_core.query.context import (
    LANGUAGE,
    Context,
    LaterPeriod,
    LaterState,
    evaluate,
    evaluate_about,
)
from his_gpt_core.query.facts import About, Apart, Fact, Remark, Winner, left_out
from his_gpt_core.query.language import Query
from his_gpt_core.query.operators.people import about_one
from his_gpt_core.query.operators.words import Order, Superlative
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NOT_OBSERVED,
    NOT_VISIBLE,
    Number,
    Objects,
    Period,
    Persons,
    Result,
    State,
    Timeline,
    UnknownError,
)
from his_gpt_core.query.surveys import times_asked
from his_gpt_core.space.areas import areas_of
from his_gpt_core.world.intervals import NEVER, Intervals

_A_MOMENT_S = 5.0  # "When she fell" is a moment, and "while she sat" a stretch.
_MOST_TOLD = 3
_TIES = {"s": 0.5, "m": 0.1, "": 0.5}  # by unit


def _some(people: Persons) -> tuple[History, ...]:
    if not people.members:
        raise UnknownError(NOT_OBSERVED, *people.facts, observed=0.0)
    return people.members


def _is_among(person: History, people: tuple[History, ...]) -> bool:
    return any(person.keys == other.keys for other in people)


@LANGUAGE.operator_named("or")
def either_people(context: Context, first: Persons, second: Persons) -> Persons:
    """Those of either set."""
    more = tuple(each for each in second.members if not _is_among(each, first.members))
    return Persons((*first.members, *more), facts=(*first.facts, *second.facts))


@LANGUAGE.operator_named("but")
def other_people(context: Context, people: Persons, without: Persons) -> Persons:
    """Those of the first set who are not in the second."""
    kept = tuple(each for each in people.members if not _is_among(each, without.members))
    told = [fact for fact in people.facts if isinstance(fact, About)]
    facts: tuple[Fact, ...] = tuple(fact for fact in told if _is_among(fact.person, kept))
    if facts:
        facts += left_out(len(kept) - len(facts), "person")
    if not kept:
        facts = (Remark("nobody else"),)
    return Persons(kept, facts=facts or (Winner(kept),), observed=people.observed)


@LANGUAGE.operator
def by(context: Context, people: Persons, period: LaterPeriod) -> Period:
    """A period that someone else's doings set, such as the time after Anna fell."""
    other, *more = _some(people)
    if more:
        raise UnknownError(AMBIGUOUS, Remark("several people"))
    theirs = replace(context, person=other, sightings=set())
    found = evaluate(theirs, period)
    if not isinstance(found, Period):
        raise UnknownError(found.reason, About(other, found.facts), observed=found.observed)
    times = times_asked(theirs, found)
    if found.relation == "before":  # Whoever is asked about may have been here before them.
        times |= Intervals.between(context.subject.first_seen_s, times.start_s)
    if found.relation == "during" and times.total_s < _A_MOMENT_S:
        times = Intervals.instant(float(times.bounds[-1, 0]))
    return Period(lambda window: Timeline(times & window, window))


def _times_by_area(context: Context, person: History, window: Intervals) -> dict[int, Intervals]:
    places = person.records(channels.PLACE, window)
    positions = np.array([(place.x, place.y) for place in places]).reshape(-1, 2)
    area_ids = areas_of(context.scene).at(positions)
    seen = person.seen(window)
    return {
        area_id: Intervals.of(bounds_of(places)[area_ids == area_id], SEAM_S) & seen
        for area_id in set(area_ids.tolist())
    }


def _window_of(person: History, context: Context, window: Intervals) -> Intervals:
    """People's last poses are not simultaneous, so the present is each one's own."""
    is_now = window.is_instant and not context.is_past(window.start_s)
    return Intervals.instant(person.latest_s) if is_now and person.is_present else window


@LANGUAGE.operator
def together(context: Context, people: Persons | None = None) -> State:
    """Someone else, or one of these people, is seen in the same area as the person."""
    candidates = context.everyone() if people is None or people.are_whoever else people.members
    others = [each for each in candidates if each.keys != context.subject.keys]

    def over(window: Intervals) -> Timeline:
        own = _times_by_area(context, context.subject, window)
        true = NEVER
        seen_too = []
        for other in others:
            theirs = _times_by_area(context, other, _window_of(other, context, window))
            seen_too += [other] if theirs else []
            for area_id in own.keys() & theirs.keys():
                true |= own[area_id] if window.is_instant else own[area_id] & theirs[area_id]
        known = context.subject.seen(window)
        if not (window.is_instant and known) or context.is_past(window.start_s):
            return Timeline(true, known)
        where = LANGUAGE.make("where")
        told = [context.subject, *seen_too[:_MOST_TOLD]]
        facts = tuple(fact for each in told for fact in about_one(context, each, where).facts)
        facts += left_out(len(seen_too) - _MOST_TOLD, "person")
        return Timeline(true, known, facts=facts if seen_too else (Remark("nobody else"), *facts))

    return State(over)


def _position(context: Context, person: History) -> np.ndarray:
    found = evaluate_about(context, person, LANGUAGE.make("where"))
    if found.reason:
        raise UnknownError(found.reason, About(person, found.facts), observed=found.observed)
    return np.array(found.plain())


@LANGUAGE.operator_named("distance")
def distance_between(context: Context, people: Persons, of: Persons) -> Number:
    """Between two people's hips, measured level. Of several, between the nearest two."""
    pairs = [pair for pair in product(_some(people), _some(of)) if pair[0].keys != pair[1].keys]
    if not pairs:
        raise UnknownError(NOT_OBSERVED, Remark("nobody else"))
    gaps_m = [
        float(np.linalg.norm(_position(context, one) - _position(context, other)))
        for one, other in pairs
    ]
    nearest = int(np.argmin(gaps_m))
    return Number(gaps_m[nearest], "m", facts=(Apart(*pairs[nearest], gaps_m[nearest]),))


def _winner(results: list[tuple[History, Result]], wants_most: bool) -> Persons:
    """Whoever has the largest or the smallest value. A tie leaves it open."""
    known = [(person, result) for person, result in results if not result.reason]
    if not known:
        facts = (fact for _, result in results[:_MOST_TOLD] for fact in result.facts)
        more = left_out(len(results) - _MOST_TOLD, "person")
        raise UnknownError(results[0][1].reason, *facts, *more)
    known.sort(key=lambda pair: pair[1].plain(), reverse=wants_most)
    (best, first), *rest = known
    told = tuple(fact for _, result in known[:_MOST_TOLD] for fact in result.facts)
    told += left_out(len(known) - _MOST_TOLD, "person")
    is_a_tie = rest and abs(first.plain() - rest[0][1].plain()) < _TIES[getattr(first, "unit", "")]
    if is_a_tie and not first.plain():
        raise UnknownError(AMBIGUOUS, *told)
    if is_a_tie:
        raise UnknownError(AMBIGUOUS, Remark("tie"))
    observed = min(result.observed for _, result in results)
    return Persons((best,), facts=(Winner((best,), leads_in=True), *told), observed=observed)


@LANGUAGE.operator_named("pick")
def pick_person(
    context: Context, people: Persons, superlative: Superlative, of: Objects
) -> Persons:
    """Whoever is nearest to an object, or farthest from it."""
    if superlative not in ("nearest", "farthest") or of.query is None:
        raise UnknownError(NOT_VISIBLE, Remark("cannot make out"))
    gap = LANGUAGE.make("distance", LANGUAGE.make("pick", of.query, "nearest"))
    results = [(each, about_one(context, each, gap)) for each in _some(people)]
    for _, result in results:
        if result.reason:
            raise UnknownError(result.reason, *result.facts, observed=result.observed)
    return _winner(results, wants_most=superlative == "farthest")


def _measure_for(state: Query, order: str, period: Query) -> Query:
    if order == "longest":
        return LANGUAGE.make("duration", state, period)
    if order == "oftenest":
        return LANGUAGE.make("times", state, period)
    return LANGUAGE.make("when", state, period, "first" if order == "first" else "last")


@LANGUAGE.operator_named("rank")
def rank_people(
    context: Context,
    people: Persons,
    state: LaterState,
    order: Order,
    period: LaterPeriod | None = None,
) -> Persons:
    """Who was seen to do something first, last, longest or oftenest. Here `who()` is everyone."""
    members = tuple(context.everyone()) if people.are_whoever else ()
    measure = _measure_for(state, order, period or LANGUAGE.make("so_far"))
    results = [(each, about_one(context, each, measure)) for each in members or _some(people)]
    return _winner(results, wants_most=order != "first")
