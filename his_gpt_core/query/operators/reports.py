"""Answers that are told: what someone does and did, how they are, and what comes next."""

from __future__ import annotations

from dataclasses import replace

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.observations import PART_NAMES
from his_gpt_core.memory.records import Record, intervals_of
from his_gpt_core.query.context import LANGUAGE, Context, evaluate, evaluate_about
from his_gpt_core.query.facts import (
    About,
    Contact,
    Fact,
    Handover,
    Heading,
    Located,
    Neighbour,
    Raised,
    Remark,
    Staying,
    Story,
    Touched,
    WatchWanted,
    left_out,
)
from his_gpt_core.query.lookup import is_among, require_some
from his_gpt_core.query.operators.people import in_play
from his_gpt_core.query.operators.states import RESTS, parts_touching, touching
from his_gpt_core.query.operators.words import Outlook
from his_gpt_core.query.results import (
    NO_SUCH_OBJECT,
    NOT_OBSERVED,
    NOT_VISIBLE,
    Objects,
    Period,
    Report,
    State,
    UnknownError,
)
from his_gpt_core.query.stories import neighbours, story_in
from his_gpt_core.query.surveys import (
    doing_at,
    doing_then,
    records_in,
    require_seen,
    share_of,
    survey_of_last,
    times_asked,
)
from his_gpt_core.world.intervals import Intervals
from his_gpt_core.world.kinds import is_a

_STORY_S = 600.0  # A longer period is summed up, and not told step by step.
_MOST_TOLD = 6
_NOTABLE = ("fall", "drink", "eat", "exercise", "phone")
_RECENT_FALL_S = 24 * 3600.0
_MOST_LISTED = 3
_HANDLED_M = 0.9  # Someone this near to an object may be using it for what their hands do.
_UNLIKELY_GOAL = 0.05


def _told(
    records: tuple[Record, ...] | list[Record], *facts: Fact, observed: float = 1.0
) -> Report:
    return Report([record.value for record in records], facts=facts, observed=observed)


@LANGUAGE.operator
def activity(
    context: Context, period: Period | None = None, objects: Objects | None = None
) -> Report:
    """What the person is doing, or did in a period; or what they do with one of the objects."""
    if objects is not None:
        return _use_of(context, objects, period)
    if period is not None and period.relation == "during" and not period.anchors[0].value:
        return summary(context, period)  # Much may be done during a stay in a room.
    if period is not None and period.relation:
        records, anchor = neighbours(context.subject, period)
        if records:
            return _told(records, Neighbour(period.relation, tuple(records), anchor))
        now = doing_at(context, Intervals.instant(context.subject.latest_s))
        then = (
            (now,)
            if now and period.relation == "after" and anchor.end_s >= context.subject.latest_s
            else ()
        )
        raise UnknownError(NOT_OBSERVED, Neighbour(period.relation, (), anchor), *then)
    asked = times_asked(context, period) if period else context.moment
    if not asked.is_instant:
        return summary(context, period)
    found = doing_then(context, asked, period)
    return _told(found.records, found)


def _use_of(context: Context, objects: Objects, period: Period | None) -> Report:
    items = require_some(objects)
    state = replace(
        touching(context, objects), query=LANGUAGE.make("touching", objects.query or "")
    )
    if period is None:
        now = doing_then(context, context.moment, None)
        using = [record for record in now.records if is_among(context.scene, record, objects)]
        if using:
            return _told(using, replace(now, records=tuple(using), landmark=None))
        placement = min(map(context.situation.placement, items), key=lambda each: each.distance_m)
        if items[0].is_floor or (now.records[1:] and placement.distance_m < _HANDLED_M):
            return _told(now.records, replace(now, landmark=placement.item))
        touched = parts_touching(context.situation, placement.item)
        if touched:
            return Report(["touch"], facts=(Contact(placement.item, touched),))
    found = survey_of_last(context, state, period)
    if not found.stretches and period is None:
        return Report([], facts=(Remark("nothing"), Located(placement, "not touched")))
    if not found.stretches:
        raise UnknownError(NOT_OBSERVED, *found.absence, observed=found.observed)
    happened = found.happening(-1)
    return _told(happened.records, happened, observed=found.observed)


@LANGUAGE.operator
def summary(context: Context, period: Period | None = None) -> Report:
    """What the person did, in order. For a long period, a handover note."""
    asked = times_asked(context, period)
    coverage = require_seen(context, asked, period)
    seen = context.subject.seen(asked)
    caveats = () if coverage.is_whole else (coverage,)
    if seen.total_s <= _STORY_S and (len(seen) == 1 or coverage.is_whole):
        story = story_in(context.subject, asked)
        told = Story(tuple(story[-_MOST_TOLD:]), is_cut=len(story) > _MOST_TOLD)
        falls = [record for record in story[:-_MOST_TOLD] if record.value == "fall"]
        told = replace(told, records=(*falls, *told.records))
        return _told(story, told, *caveats, observed=share_of(coverage))
    note = _handover(context, asked)
    value = {record.value: round(record.end_s, 1) for record in note.postures}
    return Report(value, "s", facts=(note, coverage), observed=share_of(coverage))


def _handover(context: Context, asked: Intervals) -> Handover:
    subject = context.subject
    totals = subject.totals(channels.POSTURE, asked)
    by_posture: dict[str, Record] = {}
    for total in totals:  # The longest comes first, and lends the posture its object.
        first = by_posture.get(total.value, total._replace(end_s=0.0))
        by_posture[total.value] = first._replace(end_s=first.end_s + total.end_s)
    postures = sorted(by_posture.values(), key=lambda total: -total.end_s)
    actions = records_in(tuple(subject.records(channels.ACTIVITY, asked, _NOTABLE)), asked)
    events = []
    for name in _NOTABLE:
        occasions = [record for record in actions if record.value == name]
        if occasions:
            events.append((len(intervals_of(occasions)), occasions[-1]))
    on_floor = [total for total in totals if total.value in RESTS and is_a(total.label, "floor")]
    return Handover(tuple(postures), tuple(events), sum(total.end_s for total in on_floor))


def _parts_then(context: Context, state: State, period: Period) -> Report:
    found = survey_of_last(context, state, period)
    if not found.stretches:
        raise UnknownError(found.timeline.reason, *found.absence, observed=found.observed)
    touches = [record for record in found.happening(-1).records if record.value in PART_NAMES]
    if not touches:
        raise UnknownError(NOT_VISIBLE, Remark("cannot make out"))
    names = tuple(dict.fromkeys(record.value for record in touches))
    return Report(list(names), facts=(Touched(touches[-1], names),), observed=found.observed)


@LANGUAGE.operator
def parts(context: Context, state: State, period: Period | None = None) -> Report:
    """The body parts of a `touching` or `raised` state: now, or the last touch in the period."""
    if period is not None:
        return _parts_then(context, state, period)
    timeline = state.over(context.moment)
    if not timeline.known:
        raise UnknownError(timeline.reason, *timeline.facts)
    if state.query is None or state.query.name != "touching":
        hands = [hand for fact in timeline.facts if isinstance(fact, Raised) for hand in fact.hands]
        return Report(hands, facts=timeline.facts)
    situation = context.situation
    items = [context.scene.by_id[record.object_id] for record in timeline.records]
    if not state.query.arguments:
        items += [item for item in context.scene.objects if item.is_floor]
    touched = {item: parts_touching(situation, item) for item in items}
    contacts = [Contact(item, names, parts_first=True) for item, names in touched.items() if names]
    if not contacts:
        return Report(
            [], facts=timeline.facts if timeline.true else (Remark("none"), *timeline.facts)
        )
    value = list(dict.fromkeys(name for contact in contacts for name in contact.parts))
    more = left_out(len(contacts) - _MOST_LISTED, "object")
    return Report(value, facts=(*contacts[:_MOST_LISTED], *more))


@LANGUAGE.operator
def wellbeing(context: Context) -> Report:
    """What can be seen of how the person is: whether they are on the floor, or lately fell."""
    now = doing_then(context, context.moment, None)
    floor = LANGUAGE.make("doing", now.records[-1].value, LANGUAGE.make("objects", "floor"))
    is_on_floor = is_a(now.records[-1].label, "floor")
    facts: list[Fact] = [now]
    if is_on_floor and not now.is_past:
        facts = list(evaluate(context, LANGUAGE.make("duration", floor)).facts)
    lately = LANGUAGE.make("last", _RECENT_FALL_S)
    fell = evaluate(context, LANGUAGE.make("ever", LANGUAGE.make("doing", "fall"), lately))
    has_fallen = not fell.reason and fell.plain() is True
    if has_fallen:
        facts += fell.facts
    is_worrying = is_on_floor or has_fallen
    facts.append(Remark("check on them" if is_worrying else "cannot judge health"))
    return Report({"on_floor": is_on_floor, "seen_to_fall": has_fallen}, facts=tuple(facts))


@LANGUAGE.operator
def alarm(context: Context) -> Report:
    """A call for help: what can be seen of everyone. It raises an event, and calls nobody."""
    people = in_play(context)
    seen = [(each, evaluate_about(context, each, LANGUAGE.make("wellbeing"))) for each in people]
    seen.sort(key=lambda pair: not any((pair[1].plain() or {}).values()))
    facts: list[Fact] = []
    for each, result in seen[:_MOST_LISTED]:
        told = tuple(fact for fact in result.facts if not isinstance(fact, Remark))
        facts += told if len(seen) == 1 and each is context.person else [About(each, told)]
    facts += left_out(len(seen) - _MOST_LISTED, "person")
    sight = facts or [Remark("nobody now")]
    return Report([each.id for each, _ in seen], facts=(*sight, Remark("cannot call")))


@LANGUAGE.operator
def forecast(context: Context, outlook: Outlook) -> Report:
    """What the person will probably do next, or where they are going. Its value is objects' ids."""
    situation = context.situation
    if situation.posture.activity in RESTS:
        ids = [situation.support.id] if situation.support else []
        return Report(ids, facts=(Staying(situation.support),))
    goals = situation.forecast.goals
    if not goals:
        raise UnknownError(NO_SUCH_OBJECT, Remark("no goal"))
    likely = (goals[0], *(goal for goal in goals[1:] if goal.probability > _UNLIKELY_GOAL))
    told = Heading(outlook, likely, situation.placement(goals[0].item))
    return Report([goal.item.id for goal in likely], facts=(told,))


@LANGUAGE.operator
def watch(context: Context, state: State) -> Report:
    """Raise an event whenever the state comes to hold: of anyone, or with `about` of one."""
    assert state.query is not None
    check = state.over(Intervals.instant(context.now_s)) if context.person else None
    if check is not None and check.reason in (NO_SUCH_OBJECT, NOT_VISIBLE) and not check.known:
        raise UnknownError(check.reason, Remark("cannot watch"), *check.facts[:1])
    whose = context.person if context.is_person_named else None
    return Report(str(state.query), facts=(WatchWanted(state.query, whose),))
