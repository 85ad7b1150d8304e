"""A state over the time that a question is about: when it held, and how much was observed."""

from __future__ import annotations

from dataclasses import dataclass

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.records import Record, bounds_of
from his_gpt_core.query.context import Context
from his_gpt_core.query.facts import Coverage, Doing, Fact, Happened, NeverSeen, Remark
from his_gpt_core.query.results import NOT_OBSERVED, Period, State, Timeline, UnknownError
from his_gpt_core.situation.surroundings import landmark_near
from his_gpt_core.world.intervals import INSTANT_S, Intervals

BRIDGED_LOSS_S = 15.0  # A state that holds on both sides of so short a loss is one stretch.
EDGE_S = 0.2  # How far beyond a stretch to look, to tell whether its start or end was seen.
# Time counts as wholly observed if no more is missing than the lesser of these.
_NEGLIGIBLE_S = 30.0
_NEGLIGIBLE_SHARE = 0.05
_LOOK_BACKS_S = (600.0, 86_400.0)  # The last time is sought in these first, which is quicker.
_LONGEST_PAST_S = 10 * 366 * 86_400.0
_STANDING_BY_M = 1.0


def stretches(timeline: Timeline) -> Intervals:
    """Each time that a state held, carried over short losses of view."""
    gaps = timeline.true.gaps()
    short = Intervals(gaps.bounds[gaps.lengths_s <= BRIDGED_LOSS_S])
    if not short:
        return timeline.true
    return timeline.true | (short - short.meeting(timeline.false))


def began_in_view(timeline: Timeline, start_s: float) -> bool:
    return bool(timeline.false & Intervals.between(start_s - EDGE_S, start_s))


def records_in(records: tuple[Record, ...], times: Intervals) -> tuple[Record, ...]:
    meets = times.meets(bounds_of(records)).tolist()
    return tuple(record for record, is_in in zip(records, meets, strict=True) if is_in)


def times_asked(context: Context, period: Period | None) -> Intervals:
    """A period up to now. With none, all the time since the person was first seen."""
    if period is None or (period.query is not None and period.query.name == "so_far"):
        return Intervals.between(context.subject.first_seen_s, context.end_s)
    times = period.over(Intervals.between(context.now_s - _LONGEST_PAST_S, context.end_s)).true
    if not times:
        is_joined = period.query is not None and period.query.name == "and"
        remark = Remark("no such time" if is_joined else "not yet")
        raise UnknownError(NOT_OBSERVED, remark, observed=0.0)
    return times


def coverage_of(asked: Intervals, known: Intervals, period: Period | None) -> Coverage:
    missing_s = asked.total_s - known.total_s
    is_whole = missing_s <= min(_NEGLIGIBLE_S, _NEGLIGIBLE_SHARE * asked.total_s)
    named = period.query if period and period.query and period.query.name != "so_far" else None
    return Coverage(known.total_s, asked.total_s, named, is_whole)


def share_of(coverage: Coverage) -> float:
    return min(coverage.seen_s / coverage.asked_s, 1.0) if coverage.asked_s else 0.0


def require_seen(context: Context, asked: Intervals, period: Period | None) -> Coverage:
    """How much of some time the person was in view, which must be some of it."""
    coverage = coverage_of(asked, context.subject.seen(asked), period)
    if not coverage.seen_s:
        raise UnknownError(NOT_OBSERVED, coverage, observed=0.0)
    return coverage


def doing_at(context: Context, instant: Intervals) -> Doing | None:
    """What the person was doing at an instant. None if they were not seen then."""
    subject = context.subject
    postures = subject.records(channels.POSTURE, instant)
    if not postures:
        return None
    actions = subject.records(channels.ACTIVITY, instant)
    is_past = context.is_past(instant.start_s)
    situation = subject.situation if instant.start_s >= subject.latest_s else None
    landmark = None
    if situation is not None:
        surest_first = [span.activity for span in situation.actions]
        actions = [each for name in surest_first for each in actions if each.value == name]
        if postures[-1].value == "stand" and not actions:
            near = landmark_near(situation)
            landmark = near.item if near and near.distance_m < _STANDING_BY_M else None
    return Doing((*actions, postures[-1]), is_past, landmark)


def doing_then(context: Context, instant: Intervals, period: Period | None) -> Doing:
    """What the person was doing at an instant, at which they must have been seen."""
    found = doing_at(context, instant)
    if found is None:
        require_seen(context, instant, period)
        raise UnknownError(NOT_OBSERVED, Remark("not seen then"), observed=0.0)
    return found


def facts_at(context: Context, window: Intervals) -> tuple[Fact, ...]:
    """What the person was doing, if the window is an instant at which they were seen."""
    doing = doing_at(context, window) if window.is_instant else None
    return (doing,) if doing else ()


@dataclass(frozen=True, eq=False)
class Survey:
    """A state in the times `asked`. `stretches` are whole, and may have begun before those."""

    context: Context
    state: State
    asked: Intervals
    timeline: Timeline
    stretches: Intervals
    coverage: Coverage

    @property
    def observed(self) -> float:
        return share_of(self.coverage)

    @property
    def true(self) -> Intervals:
        return self.timeline.true & self.asked

    @property
    def caveats(self) -> tuple[Fact, ...]:
        """The coverage, where it is not whole."""
        return () if self.coverage.is_whole else (self.coverage,)

    @property
    def absence(self) -> tuple[Fact, ...]:
        """What to say where the state never held."""
        if self.timeline.facts:
            return self.timeline.facts
        assert self.state.query is not None
        return (NeverSeen(self.state.query, self.coverage),)

    def happening(self, index: int) -> Happened:
        """One of the stretches."""
        start_s, end_s = self.stretches.bounds[index].tolist()
        subject = self.context.subject
        assert self.state.query is not None
        is_event = end_s - start_s < 2 * INSTANT_S
        is_cut = start_s <= self.asked.start_s - BRIDGED_LOSS_S + INSTANT_S
        is_seen_to_begin = self.state.query.name == "in_view" or began_in_view(
            self.timeline, start_s
        )
        return Happened(
            self.state.query,
            start_s,
            records_in(self.timeline.records, Intervals.between(start_s, end_s)),
            goes_on=end_s >= subject.latest_s and subject.is_present and not is_event,
            began_unseen=not (is_event or is_cut or is_seen_to_begin),
            lasted_s=end_s - start_s,
        )


def survey(context: Context, state: State, period: Period | None) -> Survey:
    asked = times_asked(context, period)
    return _survey_from(context, state, period, asked, asked.start_s)


def survey_of_last(context: Context, state: State, period: Period | None) -> Survey:
    """Enough of a survey to hold the last stretch, however long the memory is."""
    asked = times_asked(context, period)
    for look_back_s in _LOOK_BACKS_S:
        start_s = asked.end_s - look_back_s
        if start_s > asked.start_s:
            recent = _survey_from(context, state, period, asked, start_s)
            is_whole = recent.stretches and recent.stretches.bounds[-1, 0] > start_s
            if is_whole and not recent.timeline.doubtful:
                return recent
    return _survey_from(context, state, period, asked, asked.start_s)


def _survey_from(
    context: Context, state: State, period: Period | None, asked: Intervals, start_s: float
) -> Survey:
    window = asked if asked.is_instant else Intervals.between(start_s - BRIDGED_LOSS_S, asked.end_s)
    timeline = state.over(window)
    known = timeline.known & asked if start_s == asked.start_s else context.subject.seen(asked)
    held = stretches(timeline).meeting(asked)
    return Survey(context, state, asked, timeline, held, coverage_of(asked, known, period))
