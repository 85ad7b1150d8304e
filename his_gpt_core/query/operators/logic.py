"""Kleene's three-valued logic, on truths and at each moment of states; and changes of state."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from his_gpt_core.query.context import LANGUAGE, Context, LaterQuestion, LaterTruth, evaluate
from his_gpt_core.query.facts import Fact, Remark
from his_gpt_core.query.results import FALSE_PREMISE, Period, Report, Result, State, Timeline, Truth
from his_gpt_core.query.surveys import BRIDGED_LOSS_S, EDGE_S, facts_at, records_in, stretches
from his_gpt_core.world.intervals import INSTANT_S, Intervals


def verdict(result: Result) -> bool | None:
    """A truth's three values."""
    return result.value if isinstance(result, Truth) and not result.reason else None


def facts_of(*results: Result | Timeline) -> tuple[Fact, ...]:
    return tuple(fact for result in results for fact in result.facts)


def decided_by(decisive: bool, results: list[Result]) -> Truth:
    """Kleene's `or` if one true result decides it, and `and` if one false one does."""
    deciding = [result for result in results if verdict(result) is decisive]
    if deciding:
        observed = max(result.observed for result in deciding)
        return Truth(decisive, facts=facts_of(*deciding), observed=observed)
    reason = next((result.reason for result in results if result.reason), "")
    observed = min((result.observed for result in results), default=1.0)
    return Truth(not decisive, facts=facts_of(*results), reason=reason, observed=observed)


@LANGUAGE.operator_named("and")
def both_true(context: Context, first: LaterTruth, second: LaterTruth) -> Truth:
    """False if either is; otherwise unknown if either is."""
    return decided_by(False, [evaluate(context, first), evaluate(context, second)])


@LANGUAGE.operator_named("or")
def either_true(context: Context, first: LaterTruth, second: LaterTruth) -> Truth:
    """True if either is; otherwise unknown if either is."""
    return decided_by(True, [evaluate(context, first), evaluate(context, second)])


@LANGUAGE.operator_named("not")
def untrue(context: Context, truth: Truth) -> Truth:
    """The opposite. Unknown stays unknown."""
    return replace(truth, value=not truth.value)


def _reason(*timelines: Timeline) -> str:
    return min(timelines, key=lambda timeline: timeline.known.total_s).reason


def _conjunction(first: State, second: State, window: Intervals) -> Timeline:
    one, other = first.over(window), second.over(window)
    true = one.true & other.true
    known = true | one.false | other.false
    records = records_in((*one.records, *other.records), true)
    doubtful = (one.doubtful | other.doubtful) & true
    return Timeline(true, known, doubtful, records, facts_of(one, other), _reason(one, other))


@LANGUAGE.operator_named("and")
def both_periods(context: Context, first: Period, second: Period) -> Period:
    """The time that two periods share."""
    anchored = first if first.relation else second
    return replace(anchored, over=lambda window: _conjunction(first, second, window))


@LANGUAGE.operator_named("and")
def both_states(context: Context, first: State, second: State) -> State:
    """Both at the same time."""
    return State(lambda window: _conjunction(first, second, window))


@LANGUAGE.operator_named("or")
def either_state(context: Context, first: State, second: State) -> State:
    """One or the other."""

    def over(window: Intervals) -> Timeline:
        one, other = first.over(window), second.over(window)
        true = one.true | other.true
        sure = (one.true - one.doubtful) | (other.true - other.doubtful)
        records = sorted((*one.records, *other.records), key=lambda record: record.start_s)
        facts = facts_of(*([each for each in (one, other) if each.true] or (one, other)))
        known = true | (one.false & other.false)
        return Timeline(true, known, true - sure, tuple(records), facts, _reason(one, other))

    return State(over)


@LANGUAGE.operator_named("not")
def opposite_state(context: Context, state: State) -> State:
    """Seen not to be so. Time that was not observed is neither."""

    def over(window: Intervals) -> Timeline:
        timeline = state.over(window)
        known = timeline.known - timeline.doubtful
        return Timeline(timeline.false, known, facts=timeline.facts, reason=timeline.reason)

    return State(over)


@LANGUAGE.operator
def lasting(context: Context, state: State, seconds: float) -> State:
    """The state has held for this long, without a break."""

    def over(window: Intervals) -> Timeline:
        timeline = state.over(Intervals.between(window.start_s - seconds - EDGE_S, window.end_s))
        held = stretches(timeline)
        true = Intervals.of(held.bounds + np.array([seconds, 0])) & window
        # For this long after it was last seen not to hold, it cannot have lasted.
        false = Intervals.of(timeline.false.bounds + np.array([0, seconds])) & window
        facts = timeline.facts if not timeline.known else facts_at(context, window)
        records = records_in(timeline.records, held.meeting(true))
        return Timeline(true, true | false, records=records, facts=facts, reason=timeline.reason)

    return State(over)


def _changes(state: State, window: Intervals, at_end: bool) -> Timeline:
    wide = Intervals.between(window.start_s - BRIDGED_LOSS_S, window.end_s + EDGE_S)
    timeline = state.over(wide)
    times_s = stretches(timeline).bounds[:, int(at_end)]
    around = np.column_stack([times_s - EDGE_S, times_s + EDGE_S])
    is_seen = timeline.false.meets(around)
    if not at_end and state.query is not None and state.query.name in ("inside", "in_view"):
        is_seen |= times_s > wide.start_s  # To come into view there is to enter.
    moments = Intervals.of(np.column_stack([times_s, times_s + INSTANT_S])[is_seen]) & window
    records = [
        record._replace(start_s=time_s, end_s=time_s + INSTANT_S)
        for time_s, _ in moments
        for record in records_in(
            timeline.records, Intervals.between(time_s - EDGE_S, time_s + EDGE_S)
        )
    ]
    facts = () if timeline.known else timeline.facts
    known = (timeline.known & window) | moments
    return Timeline(moments, known, records=tuple(records), facts=facts, reason=timeline.reason)


@LANGUAGE.operator
def starts(context: Context, state: State) -> State:
    """The moments at which the state was seen to begin."""
    return State(lambda window: _changes(state, window, at_end=False))


@LANGUAGE.operator
def ends(context: Context, state: State) -> State:
    """The moments at which the state was seen to end."""
    return State(lambda window: _changes(state, window, at_end=True))


@LANGUAGE.operator
def choose(context: Context, first: LaterTruth, second: LaterTruth) -> Report:
    """Which of two things is so. Its value has the truth of each."""
    results = [evaluate(context, first), evaluate(context, second)]
    either = decided_by(True, results)
    true_first = sorted(results, key=lambda result: not verdict(result))
    lead = (Remark("neither"),) if verdict(either) is False else ()
    facts = (*lead, *facts_of(*true_first))
    value = list(map(verdict, results))
    return Report(value, facts=facts, reason=either.reason, observed=either.observed)


@LANGUAGE.operator
def given(context: Context, premise: LaterTruth, question: LaterQuestion) -> Result:
    """A question that takes something for granted. If that is not so, it says that instead."""
    check = evaluate(context, premise)
    if verdict(check):
        return evaluate(context, question)
    lead = () if check.reason else (Remark("false premise"),)
    reason = check.reason or FALSE_PREMISE
    return Result(facts=(*lead, *check.facts), reason=reason, observed=check.observed)
