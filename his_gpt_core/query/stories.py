"""Records told as one thing after another, and the thing next to a given one."""

from __future__ import annotations

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.history import History
from his_gpt_core.memory.records import Record
from his_gpt_core.query.results import Period
from his_gpt_core.situation.timeline import story_of
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.intervals import Intervals

_AROUND_S = 600.0  # how far from an event its neighbour is sought
_SHARED_S = 0.5  # Two things that overlap by less did not happen together.
_SAME_TIME_S = 0.05


def story_in(person: History, times: Intervals) -> list[Record]:
    """What was done, without the pauses between. Nothing is joined across an absence."""
    story = []
    for start_s, end_s in person.seen(times):
        visit = Intervals.between(start_s, end_s)
        records = person.records(channels.POSTURE, visit) + person.records(channels.ACTIVITY, visit)
        records.sort(key=lambda record: record.start_s)
        by_start = {(record.value, record.start_s): record for record in records}
        for span in story_of([record.as_span() for record in records]):
            story.append(by_start[span.activity, span.start_s]._replace(end_s=span.end_s))
    return story


def _shared_s(first: Record, second: Record) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _next_to(story: list[Record], anchor: Record, relation: str) -> list[Record]:
    row = ACTIVITY_TABLE.get(anchor.value)
    same = (anchor.value, *(row.also_counts if row else ()))
    others = [record for record in story if record.value not in same]
    if relation == "during":
        together = [record for record in others if _shared_s(record, anchor) > _SHARED_S]
        return together or [record for record in story if _shared_s(record, anchor) > 0][:1]
    if relation == "before":
        return [record for record in others if record.start_s < anchor.start_s - _SAME_TIME_S][-1:]
    later = [
        record
        for record in others
        if record.start_s >= anchor.start_s - _SAME_TIME_S
        and record.end_s >= anchor.end_s - _SAME_TIME_S
    ]
    # Standing counts as the next thing only if nothing was done while standing.
    if later[1:] and later[0].value == "stand" and _shared_s(later[0], later[1]) > 0:
        return later[1:2]
    return later[:1]


def neighbours(person: History, period: Period) -> tuple[list[Record], Record]:
    """What came just before or after a period's event, or went on during it; and that event.

    Nothing may have followed the last such event yet, so an earlier one is tried next.
    """
    for anchor in period.anchors:
        around = Intervals.between(anchor.start_s - _AROUND_S, anchor.end_s + _AROUND_S)
        visit = person.seen(around).meeting(Intervals.between(anchor.start_s, anchor.end_s))
        found = _next_to(story_in(person, visit), anchor, period.relation)
        if found:
            return found, anchor
    return [], period.anchors[0]
