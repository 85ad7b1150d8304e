"""A clause for each fact about what someone does and did.

A clause that starts with punctuation or a space carries on from the one before it.
"""

from __future__ import annotations

from functools import singledispatch

from his_gpt_core.answering.wording.descriptions import (
    Predicate,
    period_noun,
    period_phrase,
    predicate,
)
from his_gpt_core.answering.wording.english import lasting, listed, plural, so_many_times, the
from his_gpt_core.answering.wording.remarks import REMARKS
from his_gpt_core.answering.wording.telling import Telling, activity_phrase
from his_gpt_core.memory.records import Record
from his_gpt_core.query import facts
from his_gpt_core.query.language import Query
from his_gpt_core.query.operators.states import RESTS
from his_gpt_core.world.activities import ACTIVITY_TABLE, HAND_TO_MOUTH
from his_gpt_core.world.intervals import INSTANT_S
from his_gpt_core.world.kinds import is_a

_LIKELY = 0.5
_WORTH_NAMING = 0.2  # the probability of a second goal
_UPRIGHT = ("stand", "crouch", "bend")  # These go unsaid beside whatever the hands do.
_LONG_STRETCH_S = 120.0  # When it began does not say enough of anything this long.
_MOST_DOINGS = 2
_NO_PLACES: dict[object, str] = {"": "elsewhere", facts.ON_THE_MOVE: "on the move"}
_USES = {"sit": "sit down on", "lie": "sit or lie down on"}


@singledispatch
def clause(fact: facts.Fact, telling: Telling) -> str:
    raise NotImplementedError(type(fact).__name__)


def filled(text: str, telling: Telling) -> str:
    voice = telling.voice
    return text.format(he=voice.he, him=voice.him, his=voice.his, he_is=telling.he_is())


@clause.register
def _remark(fact: facts.Remark, telling: Telling) -> str:
    return filled(REMARKS[fact.key], telling)


def doing_phrase(fact: facts.Doing, telling: Telling) -> str:
    """Such as `sitting on the sofa and drinking`."""
    *actions, posture = fact.records
    told = [actions[0]] if actions and posture.value in _UPRIGHT else [posture, *actions[:1]]
    falls = [record for record in actions if record.value == "fall"]
    is_down = posture.value in RESTS and (not posture.label or is_a(posture.label, "floor"))
    if falls and is_down:  # A fall's span runs on after the landing.
        return f"{telling.activity(posture)}, just after a fall"
    phrase = listed([telling.activity(record) for record in falls or told])
    if fact.landmark is None:
        return phrase
    return f"{phrase} {'on' if fact.landmark.is_floor else 'by'} {the(fact.landmark)}"


@clause.register
def _doing(fact: facts.Doing, telling: Telling) -> str:
    when = "" if fact.time_s is None else f" {telling.when(fact.time_s)}"
    return f"{telling.he_is(fact.is_past)} {doing_phrase(fact, telling)}{when}"


def _as_observed(telling: Telling, state: Query, records: tuple[Record, ...]) -> Predicate:
    """A state in the words of what was observed, where one record says it all."""
    is_a_choice = all(part.name in ("or", "doing") for part in state.walk())
    is_plain = state.name in ("doing", "on", "touching") or is_a_choice
    postures = {record.value for record in records}
    if not (is_plain and records) or (state.name == "on" and len(postures) > 1):
        return predicate(telling, state)
    record = records[0]
    if record.value in ACTIVITY_TABLE:
        return Predicate(telling.activity(record), telling.activity(record, is_past=True))
    return Predicate(f"touching {telling.thing(record)}", f"touched {telling.thing(record)}")


def _did(telling: Telling, phrase: Predicate) -> str:
    voice = telling.voice
    return f"{voice.he} {phrase.past}" if phrase.past else f"{voice.he_was} {phrase.ongoing}"


def _how_it_went_on(fact: facts.Happened, telling: Telling) -> str:
    if not fact.goes_on:
        is_long = fact.lasted_s >= _LONG_STRETCH_S and not telling.is_coarse
        return f", for {lasting(fact.lasted_s)}" if is_long else ""
    if any(record.value == "fall" for record in fact.records):
        return ""  # Its span runs on after the landing, but nobody is still falling then.
    is_resting = any(record.value in RESTS for record in fact.records)
    is_a_place = is_resting or fact.state.name == "in_view"
    verb = telling.voice.he_is.split()[-1]
    return f", and {verb} still {'there' if is_a_place else 'at it'}"


@clause.register
def _happened(fact: facts.Happened, telling: Telling) -> str:
    voice = telling.voice
    phrase = _as_observed(telling, fact.state, fact.records)
    when = telling.when(fact.start_s)
    still = _how_it_went_on(fact, telling)
    if fact.began_unseen:
        return f"{voice.he_was} already {phrase.ongoing} when I saw {voice.him} {when}{still}"
    if fact.goes_on and not phrase.past:
        return f"{voice.he_has} been {phrase.ongoing} since {when.removeprefix('at ')}"
    is_hedged = bool(fact.records) and fact.records[0].value == HAND_TO_MOUTH
    return f"{_did(telling, phrase)}{',' * is_hedged} {when}{still}"


def _gerund(phrase: str) -> str:
    """`walking` is one already, and `on the phone` is not."""
    return phrase if phrase.split()[0].endswith("ing") else f"being {phrase}"


@clause.register
def _neighbour(fact: facts.Neighbour, telling: Telling) -> str:
    voice, anchor = telling.voice, fact.anchor.value
    if not fact.records:
        return f"I didn't see {voice.him} do anything else {fact.relation} that"
    is_named = anchor in ACTIVITY_TABLE and fact.relation != "during"
    link = f" {fact.relation} {_gerund(activity_phrase(anchor))}" if is_named else ""
    if fact.relation != "after":
        doings = listed([telling.activity(each) for each in fact.records[:_MOST_DOINGS]])
        is_cut = len(fact.records) > _MOST_DOINGS and not telling.is_coarse
        return f"{voice.he_was} {doings}{link}{', among other things' * is_cut}"
    following = fact.records[0]
    done = [telling.activity(following, is_past=True)]
    if anchor in RESTS and following.value in ("stand", "walk"):
        done = ["stood up", *done] if following.value == "walk" else ["stood up"]
    return f"{voice.he} {listed(done)}{link}"


def _how_much_seen(fact: facts.Coverage, telling: Telling) -> str:
    him = telling.voice.him
    whole = (
        period_noun(telling, fact.period) if fact.period else f"the last {lasting(fact.asked_s)}"
    )
    return f"I only saw {him} for {lasting(fact.seen_s)} of {whole}"


def _not_at_all(fact: facts.Coverage, telling: Telling) -> str:
    at_all = " at all" if fact.asked_s > 2 * INSTANT_S else ""
    when = period_phrase(telling, fact.period) if fact.period else "then"
    return f"I don't know: I didn't see {telling.voice.him}{at_all} {when}"


@clause.register
def _coverage(fact: facts.Coverage, telling: Telling) -> str:
    if not fact.seen_s:
        return _not_at_all(fact, telling)
    if fact.is_whole:
        return f". I saw {telling.voice.him} throughout"
    return f", but {_how_much_seen(fact, telling)}"


def _watched(coverage: facts.Coverage, telling: Telling) -> str:
    if not coverage.is_whole:
        return f", but {_how_much_seen(coverage, telling)}"
    if coverage.period:
        return f" {period_phrase(telling, coverage.period)}"
    if telling.is_coarse:
        return ""
    return f" in the {lasting(coverage.asked_s)} that I have watched"


@clause.register
def _never_seen(fact: facts.NeverSeen, telling: Telling) -> str:
    if not fact.coverage.seen_s:
        return _not_at_all(fact.coverage, telling)
    unseen = f"{telling.voice.him} {predicate(telling, fact.state).ongoing}"
    if fact.state.arguments == {"activity": "fall"} and not fact.coverage.is_whole:
        return f"I saw no fall{_watched(fact.coverage, telling)}"
    verb = "didn't see" if fact.coverage.period else "haven't seen"
    return f"I {verb} {unseen}{_watched(fact.coverage, telling)}"


@clause.register
def _throughout(fact: facts.Throughout, telling: Telling) -> str:
    if not fact.coverage.seen_s:
        return _not_at_all(fact.coverage, telling)
    state = predicate(telling, fact.state).ongoing
    extent = "all the time" if fact.coverage.is_whole else f"whenever I saw {telling.voice.him}"
    return f"{telling.voice.he_was} {state} {extent}{_watched(fact.coverage, telling)}"


@clause.register
def _lasted(fact: facts.Lasted, telling: Telling) -> str:
    voice = telling.voice
    ongoing = _as_observed(telling, fact.state, fact.records).ongoing
    subject = f"{voice.he_has} been" if fact.goes_on else voice.he_was
    if telling.is_coarse:
        return f"{subject} {ongoing}"
    told = f"{subject} {ongoing} for {lasting(fact.seconds)}"
    if fact.is_total:
        return f"{told} {period_phrase(telling, fact.period) if fact.period else 'in all'}"
    if fact.in_all_s:
        told = f"{told}, and {lasting(fact.in_all_s)} in all"
    return f"{told} that I saw, and maybe longer" if fact.began_unseen else told


@clause.register
def _repeated(fact: facts.Repeated, telling: Telling) -> str:
    period = f" {period_phrase(telling, fact.period)}" if fact.period else ""
    lead = "most recently, " if fact.count > 1 and not fact.last.goes_on else ""
    return f"{so_many_times(fact.count)}{period}; {lead}{clause(fact.last, telling)}"


@clause.register
def _ranked(fact: facts.Ranked, telling: Telling) -> str:
    winner, loser = (predicate(telling, state) for state in fact.states)
    if fact.order in ("longest", "oftenest"):
        words = [lasting(each) if each else "no time" for each in fact.measures]
        if fact.order == "oftenest":
            words = [so_many_times(int(each)) for each in fact.measures]
        return f"{winner.ongoing}: {words[0]}, against {words[1]} {loser.ongoing}"
    one, other = _did(telling, winner), _did(telling, loser)
    if fact.order != "first":
        return f"{one} last, after {other}"
    link = ", before" if fact.is_as_asked else "; after that"
    return f"{one} first{link} {other}"


@clause.register
def _story(fact: facts.Story, telling: Telling) -> str:
    voice = telling.voice
    if len(fact.records) == 1:
        return f"{voice.he_was} {telling.activity(fact.records[0])} the whole time"
    done = [telling.activity(record, is_past=True) for record in fact.records]
    return f"{'most recently ' * fact.is_cut}{voice.he} {listed(done, 'and then')}"


def _spent(total: Record, telling: Telling) -> str:
    mostly = f" (mostly on {telling.thing(total)})" if total.label else ""
    return f"{lasting(total.end_s)} {activity_phrase(total.value)}{mostly}"


@clause.register
def _handover(fact: facts.Handover, telling: Telling) -> str:
    """Whatever a carer must hear comes first."""
    voice = telling.voice
    urgent, done = [], []
    for count, last in fact.events:
        if last.value == "fall":
            when = f"{'last ' * (count > 1)}{telling.when(last.start_s)}"
            urgent.append(f"{voice.he} fell {so_many_times(count)}, {when}")
        else:
            done.append(f"{activity_phrase(last.value, is_past=True)} {so_many_times(count)}")
    closing = [] if urgent else ["I saw no fall"]
    if fact.on_floor_s:
        urgent.append(f"{voice.he_was} on the floor for {lasting(fact.on_floor_s)}")
    routine = [f"{voice.he} spent {listed([_spent(total, telling) for total in fact.postures])}"]
    if done:
        routine.append(f"{voice.he} {listed(done)}")
    return "; ".join([*urgent, *routine, *closing])


@clause.register
def _involved(fact: facts.Involved, telling: Telling) -> str:
    things = listed(list(dict.fromkeys(map(telling.thing, fact.records))))
    if fact.order == "longest":
        return f"{things}, for {lasting(fact.seconds)}"
    if len(fact.records) > 1 or fact.order == "oftenest":
        return things
    return f"{things}, {telling.when(fact.records[0].start_s)}"


@clause.register
def _stayed(fact: facts.Stayed, telling: Telling) -> str:
    places = []
    for place, seconds in fact.places:
        where = f"by {the(place)}" if not isinstance(place, str) else f"in the {place}"
        where = _NO_PLACES.get(place, where)
        places.append(f"{where} for {lasting(seconds)}")
    return f"{telling.voice.he_was} {listed(places)}"


@clause.register
def _last_seen(fact: facts.LastSeen, telling: Telling) -> str:
    return f". That is from when I last saw {telling.voice.him}, {telling.when(fact.time_s)}"


@clause.register
def _speed(fact: facts.Speed, telling: Telling) -> str:
    return f"{telling.he_is()} walking at about {fact.metres_per_second:.1f} m/s"


@clause.register
def _staying(fact: facts.Staying, telling: Telling) -> str:
    place = f"on {the(fact.support)}" if fact.support else "there"
    return f"{telling.voice.he} will probably stay {place} for now"


@clause.register
def _heading(fact: facts.Heading, telling: Telling) -> str:
    first, *others = fact.goals
    hedge = "probably" if first.probability > _LIKELY else "possibly"
    if fact.kind == "intent":
        use = _USES.get(first.activity, "use")
        return f"{telling.he_is()} {hedge} going to {use} {the(first.item)}"
    text = f"{hedge} to {the(first.item)}, {telling.whereabouts(fact.placement)}"
    rival = others[0] if others else first
    if rival.probability > _WORTH_NAMING and rival.item.label != first.item.label:
        return f"{text}, or else {the(rival.item)}"
    return text


@clause.register
def _winner(fact: facts.Winner, telling: Telling) -> str:
    return listed(list(map(telling.name_of, fact.people))) + ":" * fact.leads_in


@clause.register
def _apart(fact: facts.Apart, telling: Telling) -> str:
    pair = f"{telling.name_of(fact.one)} and {telling.name_of(fact.other)}"
    return (
        f"{pair} {'were' if telling.is_past else 'are'} about {telling.metres(fact.metres)} apart"
    )


@clause.register
def _earlier(fact: facts.Earlier, telling: Telling) -> str:
    times = listed(list(dict.fromkeys(telling.when(each, is_brief=True) for each in fact.starts_s)))
    if fact.count > len(fact.starts_s):
        return f". The first of {fact.count + 1} times was {times}"
    return f", and before that {times}"


@clause.register
def _touched(fact: facts.Touched, telling: Telling) -> str:
    thing, when = telling.thing(fact.record), telling.when(fact.record.start_s)
    return f"{telling.parts(fact.parts)}, on {thing}, {when}"


@clause.register
def _headcount(fact: facts.Headcount, telling: Telling) -> str:
    return "one person:" if fact.count == 1 else f"{fact.count} people:"


@clause.register
def _left_out(fact: facts.LeftOut, telling: Telling) -> str:
    if telling.is_coarse:
        return ""
    many = "people" if fact.noun == "person" else plural(fact.noun)
    return f". I have left out {fact.count} more {fact.noun if fact.count == 1 else many}"


@clause.register
def _watch_wanted(fact: facts.WatchWanted, telling: Telling) -> str:
    whom = telling.name_of(fact.person) if fact.person else "anyone"
    state = predicate(telling, fact.state).ongoing
    return (
        f"I will raise an event when I see {whom} {state}. I can miss things, so don't rely on it"
    )
