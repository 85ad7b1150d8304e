"""Choosing people, and asking about each."""

from __future__ import annotations

from dataclasses import replace

from his_gpt_core.memory.history import History
from his_gpt_core.query.context import (
    LANGUAGE,
    Context,
    LaterQuestion,
    LaterTruth,
    evaluate_about,
)
from his_gpt_core.query.facts import About, Absent, Doing, Fact, Headcount, Remark, left_out
from his_gpt_core.query.language import Query
from his_gpt_core.query.operators.logic import decided_by, verdict
from his_gpt_core.query.operators.words import Name
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NOT_OBSERVED,
    Number,
    Persons,
    Report,
    Result,
    Truth,
    UnknownError,
)
from his_gpt_core.query.surveys import facts_at
from his_gpt_core.world.areas import plain_name

_STILL_MATTERS_S = 12 * 3600.0  # Someone last seen down this recently may still be.
_DOWN = ("lie", "fall")
_MOST_TOLD = 4
_OF_THE_PAST = ("ever", "always", "times")


def about_one(context: Context, person: History, query: Query) -> Result:
    """A query's result for one of several people, with facts that say whose they are."""
    result = evaluate_about(replace(context, is_person_named=True), person, query)
    return replace(result, facts=(About(person, result.facts),))


def _seen_now(context: Context, person: History) -> About:
    return About(person, evaluate_about(context, person, LANGUAGE.make("activity")).facts)


def _was_down_when_lost(context: Context, person: History) -> bool:
    if context.now_s - person.last_seen_s > _STILL_MATTERS_S:
        return False
    theirs = replace(context, person=person, sightings=set())
    doings = [fact for fact in facts_at(theirs, theirs.moment) if isinstance(fact, Doing)]
    return any(record.value in _DOWN for doing in doings for record in doing.records)


def in_play(context: Context) -> list[History]:
    """Who a question about the present ranges over: those in view, and any last seen down."""
    everyone = context.everyone()
    return [each for each in everyone if each.is_present or _was_down_when_lost(context, each)]


def _was_away(person: History, result: Result) -> bool:
    """Someone who was not there at all says nothing of that time."""
    return result.reason == NOT_OBSERVED and not result.observed and not person.is_present


def _for_each(context: Context, truth: Query) -> list[tuple[History, Result]]:
    """A truth about each person that it could concern."""
    parts = list(truth.walk())
    is_about_the_past = any(part.name in _OF_THE_PAST or part.type == "period" for part in parts)
    people = context.everyone() if is_about_the_past else in_play(context)
    results = [(person, about_one(context, person, truth)) for person in people]
    if is_about_the_past:
        results = [pair for pair in results if not _was_away(*pair)] or results[:1]
    if not results:
        raise UnknownError(NOT_OBSERVED, *_nobody(context), observed=0.0)
    return results


def _first_few(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
    """Of a fact for each person."""
    return *facts[:_MOST_TOLD], *left_out(len(facts) - _MOST_TOLD, "person")


def _nobody(context: Context) -> tuple[Remark | About, ...]:
    everyone = context.everyone()
    if not everyone:
        return (Remark("nobody yet"),)
    return Remark("nobody now"), _seen_now(context, everyone[0])


@LANGUAGE.operator
def person(context: Context, name: Name) -> Persons:
    """Whoever has that name or id."""
    wanted = plain_name(name)
    everyone = context.everyone()
    found = [each for each in everyone if each.name and plain_name(each.name) == wanted]
    found = found or [each for each in everyone if each.id == name or plain_name(each.id) == wanted]
    if not found:
        raise UnknownError(NOT_OBSERVED, Absent(LANGUAGE.make("person", name)), observed=0.0)
    return Persons((found[0],), facts=(_seen_now(context, found[0]),))


@LANGUAGE.operator
def who(context: Context, truth: LaterTruth | None = None) -> Persons:
    """Those of whom it is true. With no argument, those in view."""
    if truth is None:
        present = tuple(each for each in context.everyone() if each.is_present)
        told = [_seen_now(context, each) for each in present[:_MOST_TOLD]]
        listing = (Headcount(len(present)), *told, *left_out(len(present) - len(told), "person"))
        return Persons(present, facts=listing if present else _nobody(context))
    results = _for_each(replace(context, is_one_of_all=True), truth)
    found = tuple(each for each, result in results if verdict(result))
    anybody = decided_by(True, [result for _, result in results])
    lead = (Remark("nobody"),) if verdict(anybody) is False else ()
    facts = (*lead, *_first_few(anybody.facts))
    return Persons(found, facts=facts, reason=anybody.reason, observed=anybody.observed)


def _over_everyone(context: Context, truth: Query, decisive: bool) -> Truth:
    results = _for_each(replace(context, is_one_of_all=decisive), truth)
    decided = decided_by(decisive, [result for _, result in results])
    return replace(decided, facts=_first_few(decided.facts))


@LANGUAGE.operator
def anyone(context: Context, truth: LaterTruth) -> Truth:
    """Whether it is true of at least one person."""
    return _over_everyone(context, truth, decisive=True)


@LANGUAGE.operator
def everyone(context: Context, truth: LaterTruth) -> Truth:
    """Whether it is true of every person."""
    return _over_everyone(context, truth, decisive=False)


@LANGUAGE.operator_named("exists")
def anybody(context: Context, people: Persons) -> Truth:
    """Whether there is anyone."""
    return Truth(bool(people.members), facts=people.facts, observed=people.observed)


@LANGUAGE.operator_named("count")
def headcount(context: Context, people: Persons) -> Number:
    """How many people there are."""
    facts = people.facts
    if people.members and not isinstance(facts[0], Headcount):
        facts = (Headcount(len(people.members)), *facts)
    return Number(len(people.members), facts=facts, observed=people.observed)


@LANGUAGE.operator
def about(context: Context, people: Persons, question: LaterQuestion) -> Result:
    """A question about someone in particular. About several, it is answered for each."""
    members = people.members
    if people.are_whoever:
        members = tuple(in_play(context))
    if not members:
        raise UnknownError(NOT_OBSERVED, *people.facts, observed=0.0)
    results = [about_one(context, member, question) for member in members]
    if len(results) == 1:
        return results[0]
    facts = tuple(fact for result in sorted(results, key=_is_calm) for fact in result.facts)
    if question.type != Report.type_name:
        return Result(facts=facts, reason=AMBIGUOUS)
    values = {
        each.id: None if result.reason else result.plain()
        for each, result in zip(members, results, strict=True)
    }
    return Report(values, facts=facts, observed=min(result.observed for result in results))


def _is_calm(result: Result) -> bool:
    """Whoever needs checking on is told of first."""
    (told,) = result.facts
    assert isinstance(told, About)
    is_alarming = (isinstance(fact, Remark) and fact.key == "check on them" for fact in told.facts)
    return not any(is_alarming)
