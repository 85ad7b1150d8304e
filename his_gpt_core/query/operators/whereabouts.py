"""Where the person and things are, now or at a past moment."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from his_gpt_core.memory import records as channels
from his_gpt_core.query.context import LANGUAGE, Context, LaterQuestion, evaluate
from his_gpt_core.query.facts import (
    ON_THE_MOVE,
    AreaMarks,
    Fact,
    Located,
    ObjectIn,
    Position,
    Remark,
    Standing,
    Stayed,
    left_out,
)
from his_gpt_core.query.lookup import single
from his_gpt_core.query.operators.objects import objects, rests_on
from his_gpt_core.query.operators.placing import beside, in_area
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NOT_OBSERVED,
    Areas,
    Objects,
    Period,
    Report,
    Result,
    UnknownError,
)
from his_gpt_core.query.stories import neighbours
from his_gpt_core.query.surveys import (
    doing_then,
    require_seen,
    share_of,
    times_asked,
)
from his_gpt_core.situation.surroundings import landmark_near
from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.surfaces import Footprints
from his_gpt_core.world.intervals import Intervals
from his_gpt_core.world.scene import Scene, SceneObject

_MOST_PLACES = 3


@LANGUAGE.operator
def at(context: Context, period: Period, question: LaterQuestion) -> Result:
    """A question as of a past moment. Exact poses are kept only for the window."""
    asked = times_asked(context, period)
    if period.relation:
        records, anchor = neighbours(context.subject, period)
        if not records:
            raise UnknownError(NOT_OBSERVED, Remark("not seen then"), observed=0.0)
        meant = anchor if period.relation == "during" else records[0]
        asked = Intervals.instant((meant.start_s + meant.end_s) / 2)
    if not asked.is_instant:
        raise UnknownError(AMBIGUOUS, Remark("only of a moment"))
    require_seen(context, asked, period)
    return evaluate(replace(context, at_s=asked.start_s), question)


def _nearest_things(scene: Scene, places: np.ndarray) -> list[SceneObject | None]:
    things = [item for item in scene.things if not item.is_floor]
    if not things:
        return [None] * len(places)
    footprints = Footprints(things)
    return [things[int(footprints.nearest(place)[0].argmin())] for place in places]


def _position(context: Context, instant: Intervals, period: Period | None) -> Report:
    now = doing_then(context, instant, period)
    posture = now.records[-1]
    support = posture if posture.label else None
    situation = context.situation_at(instant.start_s)
    if situation is not None:
        place = situation.position
        placement = landmark_near(situation)
        landmark = placement.item if placement else None
    else:
        stop = context.subject.records(channels.PLACE, instant)[-1]
        place, placement = np.array([stop.x, stop.y]), None
        (landmark,) = _nearest_things(context.scene, place[None])
    areas = areas_of(context.scene)
    area = areas.by_id.get(int(areas.at(place)))
    told = Position(support, landmark, placement, area, now.is_past)
    return Report(place.round(3).tolist(), "m", facts=(told,))


@LANGUAGE.operator
def where(context: Context, period: Period | None = None) -> Report:
    """Where the person is or was, as x and y. For a stretch of time, the seconds in each place."""
    if period is not None and period.relation:
        found = at(context, period, LANGUAGE.make("where"))
        return Report(found.plain(), "m", facts=found.facts, reason=found.reason)
    asked = times_asked(context, period) if period else context.moment
    if asked.is_instant:
        return _position(context, asked, period)
    coverage = require_seen(context, asked, period)
    totals = context.subject.totals(channels.PLACE, asked)
    places = np.array([(total.x, total.y) for total in totals]).reshape(-1, 2)
    areas = areas_of(context.scene)
    titles: list[str | SceneObject | None] = list(map(areas.title_of, areas.at(places).tolist()))
    if len(set(titles)) < 2:  # One area says nothing about where in it.
        things = _nearest_things(context.scene, places)
        are_walks = [total.value == channels.PASSING for total in totals]  # Placed at their start.
        titles = [
            ON_THE_MOVE if is_a_walk else thing
            for thing, is_a_walk in zip(things, are_walks, strict=True)
        ]
    seconds: dict[str | SceneObject, float] = {}
    for title, total in zip(titles, totals, strict=True):
        seconds[title or ""] = seconds.get(title or "", 0.0) + total.end_s
    ranked = sorted(seconds.items(), key=lambda pair: -pair[1])
    value: dict[str, float] = {}
    for place, total_s in ranked:
        name = place if isinstance(place, str) else place.label
        value[name] = round(value.get(name, 0.0) + total_s, 1)
    told = (Stayed(tuple(ranked[:_MOST_PLACES])), *left_out(len(ranked) - _MOST_PLACES, "place"))
    caveats = () if coverage.is_whole else (coverage,)
    return Report(value, "s", facts=(*told, *caveats), observed=share_of(coverage))


@LANGUAGE.operator
def locate(context: Context, objects: Objects) -> Report:
    """Where an object is: from the person, or else from other things. Its value is x, y and z."""
    item = single(context, objects)
    others = [each for each in context.scene.things if each is not item and not each.is_floor]
    beneath = [each for each in others if rests_on(item, each)]
    facts: list[Fact] = [beside(item, beneath)] if beneath else []
    was_just_seen = context.person and context.person.situation and not context.person.has_left
    if was_just_seen or context.at_s is not None:
        situation = context.situation
        facts.append(Located(situation.placement(item), "which hand", item is situation.support))
    elif others and not beneath:
        facts.append(beside(item, others))
    if not facts:
        facts.append(Standing(item, None))
    areas = areas_of(context.scene)
    area = areas.by_id.get(int(areas.at(item.centre)))
    if area is not None and len(areas.areas) > 1:
        facts.append(ObjectIn(area))
    return Report(item.centre.round(3).tolist(), "m", facts=tuple(facts))


@LANGUAGE.operator_named("locate")
def locate_area(context: Context, area: Areas) -> Report:
    """Where an area is, told by what stands in it."""
    if not area.members:
        raise UnknownError(NO_SUCH_OBJECT, *area.facts)
    everything = replace(objects(context), query=LANGUAGE.make("objects"))
    marks = in_area(context, everything, area).items[:_MOST_PLACES]
    anchor = np.asarray(areas_of(context.scene).anchor_of(area.members[0].id))
    return Report(anchor.round(3).tolist(), "m", facts=(AreaMarks(area.members[0], marks),))
