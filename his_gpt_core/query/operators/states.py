"""States that the memory keeps, so that they can be asked about at any time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.observations import PART_NAMES
from his_gpt_core.memory.records import SEAM_S, Record, bounds_of, intervals_of
from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import Absent, Contact, Fact, InArea, Located, Remark
from his_gpt_core.query.lookup import is_among
from his_gpt_core.query.operators.words import ActivityName, Name, Part
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NOT_VISIBLE,
    Areas,
    Objects,
    State,
    Timeline,
)
from his_gpt_core.query.surveys import facts_at, records_in
from his_gpt_core.situation.situation import Situation
from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, OTHER, POSTURES
from his_gpt_core.world.intervals import INSTANT_S, Intervals
from his_gpt_core.world.scene import SceneObject
from his_gpt_core.world.skeleton import BODY_PARTS

NEAR_M = 1.2
RESTS = ("sit", "lie")
_NOT_SHOWN_BY_JOINTS = (OTHER, "talk")
_ON_THE_WAY_S = 4.0  # A shorter sit, next to lying, is only the way into or out of bed.
_SAME_ACTION_GAP_S = 1.0


def _never_known(context: Context, reason: str, *facts: Fact) -> State:
    return State(lambda window: Timeline(facts=(*facts, *facts_at(context, window)), reason=reason))


def unless_absent(context: Context, objects: Objects | None, state: State) -> State:
    """Nothing is known of an object that the map lacks. Every room has a floor."""
    if objects is None or objects.choices or objects.kind == "floor":
        return state
    return _never_known(context, NO_SUCH_OBJECT, *objects.facts)


def _recorded(context: Context, read: Callable[[Intervals], Sequence[Record]]) -> State:
    """True during the records that `read` gives, and known while the person was seen."""

    def over(window: Intervals) -> Timeline:
        records = tuple(read(window))
        known = context.subject.seen(window)
        true = intervals_of(records) & known
        return Timeline(true, known, records=records, facts=facts_at(context, window))

    return State(over)


def _activity_records(context: Context, names: Sequence[str], window: Intervals) -> list[Record]:
    postures = [name for name in names if name in POSTURES]
    actions = [name for name in names if name not in POSTURES]
    found = context.subject.records(channels.POSTURE, window, postures) if postures else []
    if actions:
        found += context.subject.records(channels.ACTIVITY, window, actions)
    return sorted(found, key=lambda record: record.start_s)


def _sittings(context: Context, window: Intervals) -> list[Record]:
    rests = _activity_records(context, RESTS, window)
    lying = intervals_of(record for record in rests if record.value == "lie")
    borders_on_lying = lying.meets(bounds_of(rests) + np.array([-SEAM_S, SEAM_S]))
    return [
        record
        for record, borders in zip(rests, borders_on_lying.tolist(), strict=True)
        if record.value == "sit"
        and (not borders or record.duration_s > _ON_THE_WAY_S or record.end_s >= window.end_s)
    ]


def _risings(context: Context, window: Intervals) -> list[Record]:
    """The moments at which a rest ended, and the person was seen on their feet."""
    rests = _activity_records(context, RESTS, window)
    up = context.subject.seen(window) - intervals_of(rests)
    just_after = np.array([(record.end_s, record.end_s + SEAM_S) for record in rests])
    rose = up.meets(just_after.reshape(-1, 2)).tolist()
    return [
        rest._replace(value="stand up", start_s=rest.end_s, end_s=rest.end_s + INSTANT_S)
        for rest, did in zip(rests, rose, strict=True)
        if did
    ]


def _is_a_guess(record: Record, activity: str) -> bool:
    """A crouch may be a picking up, and a hand at the mouth a drink."""
    role = ACTIVITY_TABLE[record.value].role
    return role == "gesture" or (role == "posture" and ACTIVITY_TABLE[activity].role == "action")


@LANGUAGE.operator
def doing(context: Context, activity: ActivityName, objects: Objects | None = None) -> State:
    """The person does an activity, on or at one of the objects."""
    if activity in _NOT_SHOWN_BY_JOINTS or ACTIVITY_TABLE[activity].role == "unobservable":
        return _never_known(context, NOT_VISIBLE, Remark("not shown by movement"))

    def read(window: Intervals) -> list[Record]:
        if activity in ("stand", "stand up") and window.is_instant:
            found = _activity_records(context, ("stand", "bend"), window)
        elif activity == "stand up":
            found = _risings(context, window)
        elif activity == "sit":
            found = _sittings(context, window)
        else:
            names = (activity, *ACTIVITY_TABLE[activity].also_counts)
            found = _activity_records(context, names, window)
        return found if objects is None else _at_objects(context, found, objects)

    def over(window: Intervals) -> Timeline:
        timeline = _recorded(context, read).over(window)
        sure = [record for record in timeline.records if not _is_a_guess(record, activity)]
        true = timeline.true
        if activity not in POSTURES:
            true = Intervals.of(true.bounds, _SAME_ACTION_GAP_S) & timeline.known
        if len(sure) == len(timeline.records):
            return replace(timeline, true=true)
        doubtful = true - true.meeting(intervals_of(sure))
        records = sorted([*sure, *records_in(timeline.records, doubtful)], key=lambda r: r.start_s)
        return Timeline(true, timeline.known, doubtful, tuple(records), timeline.facts)

    return unless_absent(context, objects, State(over))


def _at_objects(context: Context, records: Sequence[Record], objects: Objects) -> list[Record]:
    """A record with no object of its own is at whatever the person was near as it ended."""
    kept = [record for record in records if is_among(context.scene, record, objects)]
    loose = tuple(record for record in records if not record.label and record.value not in RESTS)
    if not loose or objects.is_everything:
        return kept
    window = Intervals.between(loose[0].start_s, max(record.end_s for record in loose) + SEAM_S)
    near_them = intervals_of(_stops_near(context, objects, window))
    ends = np.array([(record.end_s - SEAM_S, record.end_s + 1) for record in loose])
    is_near = near_them.meets(ends).tolist()
    kept += [record for record, near in zip(loose, is_near, strict=True) if near]
    return sorted(kept, key=lambda record: record.start_s)


@LANGUAGE.operator
def on(context: Context, objects: Objects) -> State:
    """The person sits or lies on one of the objects, which may be the floor."""

    def read(window: Intervals) -> list[Record]:
        return _at_objects(context, _activity_records(context, RESTS, window), objects)

    return unless_absent(context, objects, _recorded(context, read))


@LANGUAGE.operator
def moving(context: Context) -> State:
    """The person's body, head or hands move."""
    return _recorded(context, lambda window: context.subject.records(channels.MOVING, window))


@LANGUAGE.operator
def in_view(context: Context) -> State:
    """The person is seen. It is the one state that is known while they are not."""

    def over(window: Intervals) -> Timeline:
        since_first_seen = Intervals.between(context.subject.first_seen_s, context.end_s)
        true = context.subject.seen(window)
        return Timeline(true, window & since_first_seen, facts=facts_at(context, window))

    return State(over)


@LANGUAGE.operator
def area(context: Context, name: Name) -> Areas:
    """The areas of that name or kind, such as "kitchen"."""
    found = tuple(areas_of(context.scene).named(name))
    return Areas(found, facts=() if found else (Absent(LANGUAGE.make("area", name)),))


@LANGUAGE.operator
def inside(context: Context, area: Areas) -> State:
    """The person is in the area."""
    if not area.members:
        return _never_known(context, NO_SUCH_OBJECT, *area.facts)
    areas = areas_of(context.scene)

    def over(window: Intervals) -> Timeline:
        places = context.subject.records(channels.PLACE, window)
        area_ids = areas.at(np.array([(each.x, each.y) for each in places]).reshape(-1, 2))
        is_inside = np.isin(area_ids, [member.id for member in area.members])
        known = context.subject.seen(window)
        true = Intervals.of(bounds_of(places)[is_inside], SEAM_S) & known
        if not (window.is_instant and places):
            return Timeline(true, known)
        here = InArea(areas.by_id.get(int(area_ids[-1])), context.is_past(window.start_s))
        if not (true or (here.area and here.area.title)):  # It may be part of the one asked about.
            return Timeline(facts=(here,), reason=AMBIGUOUS)
        return Timeline(true, known, facts=(here,))

    return State(over)


def _stops_near(context: Context, objects: Objects, window: Intervals) -> list[Record]:
    stops = context.subject.records(channels.PLACE, window, [channels.STOPPED])
    places = np.array([(stop.x, stop.y) for stop in stops]).reshape(-1, 2)
    found = [
        stops[index]._replace(object_id=item.id, label=item.label)
        for item in objects.choices
        for index in np.flatnonzero(shape_of(item).gap_m(places) < NEAR_M).tolist()
    ]
    return sorted(found, key=lambda record: record.start_s)


def at_instant(window: Intervals, items: Sequence[SceneObject], *facts: Fact) -> Timeline:
    """A state that was measured on one pose: true if it holds of any object."""
    records = tuple(
        Record("", "", window.start_s, window.end_s, item.id, item.label) for item in items
    )
    return Timeline(intervals_of(records), window, records=records, facts=facts)


@LANGUAGE.operator
def near(context: Context, objects: Objects) -> State:
    """The person is within 1.2 m of one of the objects. In the past, only a stop there counts."""

    def over(window: Intervals) -> Timeline:
        situation = context.situation_at(window.start_s) if window.is_instant else None
        if situation is None or not objects.choices:
            return _recorded(context, lambda _: _stops_near(context, objects, window)).over(window)
        placements = sorted(map(situation.placement, objects.choices), key=lambda p: p.distance_m)
        close = [each.item for each in placements if each.distance_m < NEAR_M]
        nearest = placements[0]
        return at_instant(window, close, Located(nearest, "", nearest.item is situation.support))

    return unless_absent(context, objects, State(over))


def parts_touching(situation: Situation, item: SceneObject, part: str = "") -> tuple[str, ...]:
    names = (BODY_PARTS[joint] for joint in sorted(situation.contacts.get(item.id, [])))
    return tuple(dict.fromkeys(name for name in names if part in name))


def _touching_now(
    context: Context, situation: Situation, objects: Objects | None, part: str, window: Intervals
) -> Timeline:
    scene = context.scene
    wanted = scene.objects if objects is None else (*objects.items, *objects.preferred)
    used = [scene.by_id.get(span.object_id) for span in (*situation.actions, situation.posture)]
    in_use = [item for item in used if item and item in wanted and not part]
    counts = {item: len(parts_touching(situation, item, part)) for item in wanted}
    touched = sorted(filter(counts.get, counts), key=lambda item: (item.is_floor, -counts[item]))
    if objects is None and not part:  # Standing on the floor is not what "touching" means.
        touched = [item for item in touched if not item.is_floor]
    items = list(dict.fromkeys([*in_use, *touched]))
    if in_use:
        return at_instant(window, items, *facts_at(context, window))
    if items:
        return at_instant(
            window, items, Contact(items[0], parts_touching(situation, items[0], part))
        )
    missed = objects.choices[0] if objects and objects.choices else None
    return at_instant(window, items, Contact(missed, asked_part=part))


@LANGUAGE.operator
def touching(context: Context, objects: Objects | None = None, part: Part = "") -> State:
    """The person touches or uses one of the objects, with that part of the body."""

    def read(window: Intervals) -> list[Record]:
        parts = [name for name in PART_NAMES if part in name]
        found = context.subject.records(channels.TOUCH, window, parts)
        if not part:
            found += context.subject.records(channels.ACTIVITY, window)
            found += context.subject.records(channels.POSTURE, window, RESTS)
        wanted = Objects((), is_everything=True) if objects is None else objects
        kept = [record for record in found if is_among(context.scene, record, wanted)]
        return sorted(kept, key=lambda record: record.start_s)

    def over(window: Intervals) -> Timeline:
        situation = context.situation_at(window.start_s) if window.is_instant else None
        if situation is None:
            return _recorded(context, read).over(window)
        return _touching_now(context, situation, objects, part, window)

    return unless_absent(context, objects, State(over))
