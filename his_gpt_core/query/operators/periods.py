"""Periods: by the clock and the calendar, or by something that happened."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta

from his_gpt_core.memory.records import Record
from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import Remark
from his_gpt_core.query.operators.words import WEEKDAYS, Day, Occasion, TimeOfDay
from his_gpt_core.query.results import NOT_OBSERVED, Period, State, Timeline, UnknownError
from his_gpt_core.query.stories import story_in
from his_gpt_core.query.surveys import Survey, survey, survey_of_last
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.intervals import INSTANT_S, Intervals

_ONE_DAY = timedelta(days=1)
_SATURDAY = WEEKDAYS.index("saturday")
_SETTLING_IN_S = 0.3  # The very first frame is too little to tell a posture by.
_MOST_ANCHORS = 3
_LATELY_S = 600.0


def _period(times: Callable[[Intervals], Intervals]) -> Period:
    return Period(lambda window: Timeline(times(window) & window, window))


def _fixed(start_s: float, end_s: float) -> Period:
    return _period(lambda _: Intervals.between(start_s, end_s))


@LANGUAGE.operator
def so_far(context: Context) -> Period:
    """All the time since the person was first seen."""
    return _fixed(context.subject.first_seen_s, context.end_s)


@LANGUAGE.operator
def last(context: Context, seconds: float) -> Period:
    """The last so many seconds."""
    return _fixed(context.now_s - seconds, context.end_s)


@LANGUAGE.operator
def ago(context: Context, seconds: float) -> Period:
    """The moment so many seconds ago."""
    return _fixed(context.now_s - seconds, context.now_s - seconds + INSTANT_S)


@LANGUAGE.operator
def into(context: Context, seconds: float) -> Period:
    """The moment so many seconds after the person was first seen."""
    subject = context.subject
    settled_s = min(subject.first_seen_s + _SETTLING_IN_S, subject.latest_s)
    time_s = max(subject.first_seen_s + seconds, settled_s)
    return _fixed(time_s, time_s + INSTANT_S)


def _today(context: Context) -> date:
    if not context.clock.knows_time_of_day(context.now_s):
        raise UnknownError(NOT_OBSERVED, Remark("no time of day"), observed=0.0)
    return context.clock.local(context.now_s).date()


def _dates(name: str, today: date) -> tuple[date, date]:
    """The first and the last day of a name. A weekday or a date is the latest such."""
    monday = today - timedelta(today.weekday())
    first_of_month = today.replace(day=1)
    saturday = today - timedelta((today.weekday() - _SATURDAY) % 7)
    spans = {
        "today": (today, today),
        "yesterday": (today - _ONE_DAY, today - _ONE_DAY),
        "this week": (monday, today),
        "last week": (monday - 7 * _ONE_DAY, monday - _ONE_DAY),
        "weekend": (saturday, saturday + _ONE_DAY),
        "this month": (first_of_month, today),
        "last month": ((first_of_month - _ONE_DAY).replace(day=1), first_of_month - _ONE_DAY),
    }
    if name in spans:
        return spans[name]
    one = _date(name, today)
    return one, one


def _date(name: str, today: date) -> date:
    if name in WEEKDAYS:
        return today - timedelta((today.weekday() - WEEKDAYS.index(name)) % 7)
    if name.endswith("days ago"):
        return today - timedelta(int(name.split()[0]))
    *years, month, day_of_month = map(int, name.split("-"))
    year = years[0] if years else today.year - ((month, day_of_month) > (today.month, today.day))
    try:
        return date(max(year, 1971), month, day_of_month)
    except ValueError as error:
        raise HisError(ErrorCode.BAD_REQUEST, f"there is no date {name}: {error}") from error


def _time_s(context: Context, on_day: date, time_of_day: str) -> float:
    hour, minute = map(int, time_of_day.split(":"))
    midnight = datetime(on_day.year, on_day.month, on_day.day)
    return context.clock.stream_s(midnight + timedelta(hours=hour, minutes=minute))


def _hours_on(context: Context, on_day: date, start: str, end: str) -> tuple[float, float]:
    start_s = _time_s(context, on_day, start)
    if not end:
        return start_s, start_s + INSTANT_S
    end_s = _time_s(context, on_day, end)
    return start_s, end_s if end_s > start_s else _time_s(context, on_day + _ONE_DAY, end)


@LANGUAGE.operator
def hours(context: Context, start: TimeOfDay, end: TimeOfDay = "", day: Day = "") -> Period:
    """From one time of day to another, or the moment `start`: the latest, or those on `day`."""
    today = _today(context)
    if not day:
        has_begun = _time_s(context, today, start) <= context.now_s
        return _fixed(*_hours_on(context, today if has_begun else today - _ONE_DAY, start, end))

    def times(window: Intervals) -> Intervals:
        if day == "every":
            first_s = max(window.start_s, context.subject.first_seen_s)
            first_day, last_day = context.clock.local(first_s).date() - _ONE_DAY, today
        else:
            first_day, last_day = _dates(day, today)
        days = (first_day + index * _ONE_DAY for index in range((last_day - first_day).days + 1))
        return Intervals.of(_hours_on(context, each, start, end) for each in days)

    return _period(times)


@LANGUAGE.operator
def day(context: Context, day: Day) -> Period:
    """Whole days: "today", "yesterday", "monday", "3 days ago", "2026-05-17", "last week"."""
    return hours(context, "00:00", "24:00", day)


def _anchors(found: Survey, occasion: str) -> tuple[Record, ...]:
    """The times that a state held, the one that is meant first."""
    count = len(found.stretches)
    if not count:
        reason = found.timeline.reason
        raise UnknownError(reason, *found.absence, observed=found.observed)
    order = range(count) if occasion == "first" else range(count - 1, -1, -1)
    anchors = []
    for index in order[:_MOST_ANCHORS]:
        start_s, end_s = found.stretches.bounds[index].tolist()
        records = found.happening(index).records or (Record("", "", start_s, end_s),)
        anchors.append(records[0]._replace(start_s=start_s, end_s=end_s))
    return tuple(anchors)


def _occasions(context: Context, state: State, occasion: str) -> tuple[Record, ...]:
    find = survey if occasion == "first" else survey_of_last
    return _anchors(find(context, state, None), occasion)


@LANGUAGE.operator
def before(context: Context, state: State | None = None, occasion: Occasion = "last") -> Period:
    """Up to when the state last began, or first did. With none, before what goes on now."""
    if state is None:
        lately = Intervals.between(context.subject.latest_s - _LATELY_S, context.end_s)
        anchors = tuple(story_in(context.subject, lately)[-1:])
    else:
        anchors = _occasions(context, state, occasion)
    start_s = min(context.subject.first_seen_s, anchors[0].start_s - INSTANT_S)
    return Period(_fixed(start_s, anchors[0].start_s).over, "before", anchors)


@LANGUAGE.operator
def after(context: Context, state: State, occasion: Occasion = "last") -> Period:
    """Since the state last began, or first did. After a fall is from its end."""
    if isinstance(state, Period):
        times = state.over(Intervals.between(-float("inf"), context.end_s)).true
        return _fixed(times.start_s if times else context.end_s, context.end_s)
    anchors = _occasions(context, state, occasion)
    meant = anchors[0]
    start_s = meant.end_s if meant.value == "fall" else meant.start_s + INSTANT_S
    start_s = min(start_s, context.end_s - INSTANT_S)
    return Period(_fixed(start_s, context.end_s).over, "after", anchors)


@LANGUAGE.operator
def during(context: Context, state: State) -> Period:
    """While the state held."""
    found = survey(context, state, None)
    anchors = _anchors(found, "last")
    return Period(_period(lambda _: found.stretches).over, "during", anchors)
