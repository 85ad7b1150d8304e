"""Choosing objects: by name, by where they are, and by which is most or least so."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import (
    Absent,
    Beside,
    Coloured,
    Distance,
    Extreme,
    Fact,
    Found,
    InTheWay,
    Located,
    Pointed,
    Remark,
    Standing,
    WhichOne,
)
from his_gpt_core.query.language import Argument, Query
from his_gpt_core.query.lookup import FURNITURE, objects_called, require_some, single
from his_gpt_core.query.operators.states import NEAR_M
from his_gpt_core.query.operators.words import Colour, Name, Relation, Side, Superlative
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NOT_VISIBLE,
    Areas,
    Objects,
    UnknownError,
)
from his_gpt_core.situation.colour import colour_of
from his_gpt_core.situation.relations import SIDE_BEARINGS, Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import toward
from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.obstruction import blockers_between
from his_gpt_core.space.surfaces import gap_between, shape_of
from his_gpt_core.world.scene import Scene, SceneObject

_SECTOR_DEG = {"front": 45.0, "left": 60.0, "right": 60.0, "behind": 60.0}  # to each side
_NEXT_TO_M = 1.0
_MOST_CHOICES = 8
_MOST_BLOCKERS = 3
# An object rests on another if its foot is this far up that one, or this near to its top and edge.
_RAISED_M = 0.2
_RESTING_M = 0.15
_ON_THE_FLOOR_M = 0.2
_SMALLEST_SIDE_M = 0.05
# Lighting shifts a colour to its neighbour.
_NEIGHBOURING_COLOUR = {
    "red": "orange", "orange": "red", "white": "beige", "beige": "white", "blue": "black",
    "brown": "beige",
}  # fmt: skip


def rests_on(upper: SceneObject, lower: SceneObject) -> bool:
    if lower.is_floor:
        return not upper.is_floor and upper.bounds[0, 2] - lower.bounds[1, 2] < _ON_THE_FLOOR_M
    is_raised = (
        lower.bounds[0, 2] + _RAISED_M < upper.bounds[0, 2] < lower.bounds[1, 2] + _RESTING_M
    )
    return bool(is_raised and shape_of(lower).gap_m(upper.centre) < _RESTING_M)


def height_m(scene: Scene, item: SceneObject) -> float:
    """From the floor for what stands on it, since scans miss thin legs."""
    low, high = item.bounds[:, 2].tolist()
    return high - (scene.floor_z if low - scene.floor_z < _ON_THE_FLOOR_M else low)


def volume(item: SceneObject) -> float:
    return float(shape_of(item).size_m.clip(_SMALLEST_SIDE_M).prod())


def _told(context: Context, items: tuple[SceneObject, ...], which: Query) -> tuple[Fact, ...]:
    if not items:
        return (Absent(which),)
    situation = context.situation_if_any
    is_of_one_kind = which.name == "objects" and which.arguments.get("name") not in (
        None,
        FURNITURE,
    )
    if situation is None or not is_of_one_kind or items[0] is situation.support:
        return (Found(items, which),)
    return (Found(items, which, situation.placement(items[0])),)


def _narrowed(
    context: Context,
    source: Objects,
    kept: Iterable[SceneObject],
    call: tuple[Argument | None, ...],
    explain: Callable[[SceneObject], Fact] | None = None,
) -> Objects:
    """What a filter leaves. Where there was only one object, `explain` says where it really is.

    Args:
        call: The filter's name and further arguments, by which the result is described.
    """
    if not source.items:
        return Objects((), facts=source.facts)
    items = tuple(kept)
    assert source.query is not None
    which = LANGUAGE.make(str(call[0]), source.query, *filter(None, call[1:]))
    is_one = len(source.items) == 1 and not source.is_everything
    facts = (explain(source.items[0]),) if explain and is_one else _told(context, items, which)
    return Objects(items, tuple(item for item in items if item in source.preferred), facts=facts)


@LANGUAGE.operator
def objects(context: Context, name: Name = "") -> Objects:
    """The objects of a kind, or with a name that the user gave. With no name, all of them."""
    if not name:
        things = [item for item in context.scene.things if not item.is_floor]
        items = tuple(sorted(things, key=volume, reverse=True))
        return Objects(
            items, is_everything=True, facts=_told(context, items, LANGUAGE.make("objects"))
        )
    found = objects_called(context.scene, name)
    items = found.items
    situation = context.situation_if_any
    if situation is not None:
        items = tuple(
            sorted(items, key=lambda item: float(shape_of(item).gap_m(situation.position)))
        )
    facts = _told(context, items, LANGUAGE.make("objects", name))
    return Objects(items, found.preferred, found.kind, facts=facts)


@LANGUAGE.operator
def it(context: Context) -> Objects:
    """What the conversation was last about, or else what the person sits on or looks at."""
    by_id = context.scene.by_id
    items = tuple(
        by_id[key] for key in context.offered_ids or context.recent_ids[:1] if key in by_id
    )
    situation = context.situation_if_any
    if not items and situation is not None:
        items = tuple(filter(None, [situation.support or situation.focus]))
    if not items:
        choices = WhichOne(context.scene.things[:_MOST_CHOICES], same_kind=False)
        raise UnknownError(AMBIGUOUS, choices)
    return Objects(items, facts=(Found(items),))


@LANGUAGE.operator
def other(context: Context, objects: Objects) -> Objects:
    """All but the one that was last spoken of, or else the nearest."""
    items = objects.items
    if len(items) == 1 and objects.query is not None and objects.query.name == "it":
        items = objects_called(context.scene, items[0].label).choices
    taken = [item for item in items if item.id in context.recent_ids[:1]] or items[:1]
    return _narrowed(context, objects, (item for item in items if item not in taken), ("other",))


@LANGUAGE.operator
def coloured(context: Context, objects: Objects, colour: Colour) -> Objects:
    """Those that are mostly of this colour."""
    colours = {item: colour_of(item) for item in objects.items}
    if colours and not any(colours.values()):
        if len(colours) == 1:
            return Objects(objects.items, facts=(Coloured(objects.items[0], None),))
        raise UnknownError(NOT_VISIBLE, Coloured(objects.items[0], None))
    shade = colour if colour in colours.values() else _NEIGHBOURING_COLOUR.get(colour, colour)
    kept = (item for item in colours if colours[item] == shade)
    return _narrowed(
        context, objects, kept, ("coloured", colour), lambda one: Coloured(one, colours[one])
    )


def _is_on_side(situation: Situation, placement: Placement, side: str) -> bool:
    if placement.item is situation.support and side != "near":
        return False
    if side in SIDE_BEARINGS:
        return placement.off_deg(side) < _SECTOR_DEG[side]
    return placement.distance_m < NEAR_M if side == "near" else placement in toward(situation, side)


@LANGUAGE.operator
def on_side(context: Context, objects: Objects, side: Side) -> Objects:
    """Those on that side of the person, whose left and right it is."""
    if not objects.items:
        return objects
    situation = context.situation
    if objects.is_everything:
        found = toward(situation, side)
        close = [each for each in found if each.distance_m < NEAR_M]
        told = close[:2] if side == "near" and close else found[:1]
        found = (close or told) if side == "near" else found
    else:
        placements = map(situation.placement, objects.items)
        found = [each for each in placements if _is_on_side(situation, each, side)]
        in_this_room = [each for each in found if not each.behind_wall]
        found = in_this_room if len(objects.items) > 1 else found
        told = found[:1]

    def explain(item: SceneObject) -> Fact:
        return Located(situation.placement(item), is_support=item is situation.support)

    result = _narrowed(context, objects, (each.item for each in found), ("on_side", side), explain)
    if not found or len(objects.items) == 1:
        return result
    return Objects(result.items, result.preferred, facts=(Pointed(tuple(told), side),))


def _is_placed(item: SceneObject, relation: str, landmark: SceneObject) -> bool:
    if relation == "on":
        return rests_on(item, landmark)
    if relation == "under":
        return rests_on(landmark, item)
    return gap_between(item, landmark) < _NEXT_TO_M


def beside(item: SceneObject, landmarks: Iterable[SceneObject]) -> Beside:
    """Where an object is, told by the nearest of some others."""
    gaps_m = {mark: gap_between(item, mark) for mark in landmarks if mark is not item}
    beneath = [mark for mark in gaps_m if rests_on(item, mark)]
    nearest = min(beneath or gaps_m, key=gaps_m.__getitem__)
    return Beside(item, "on" if beneath else "near", nearest, gaps_m[nearest])


@LANGUAGE.operator
def placed(context: Context, objects: Objects, relation: Relation, landmark: Objects) -> Objects:
    """Those on, under or within a metre of a landmark. What is in one cannot be seen."""
    marks = require_some(landmark)
    if relation == "in":
        raise UnknownError(NOT_VISIBLE, Remark("inside things"))
    others = [item for item in objects.items if any(mark is not item for mark in marks)]
    gaps_m = {
        item: min(gap_between(item, mark) for mark in marks if mark is not item) for item in others
    }
    kept = [
        item
        for item in sorted(others, key=gaps_m.__getitem__)
        if any(mark is not item and _is_placed(item, relation, mark) for mark in marks)
        and not (
            objects.is_everything
            and (
                item in marks or relation == "near" and any(rests_on(item, mark) for mark in marks)
            )
        )
    ]
    explain = (lambda item: beside(item, marks)) if others else None
    return _narrowed(context, objects, kept, ("placed", relation, landmark.query), explain)


@LANGUAGE.operator
def within(context: Context, objects: Objects, metres: float, of: Objects | None = None) -> Objects:
    """Those no farther than this from the person, or from one of some other objects."""
    if not objects.items:
        return objects
    gaps_m = _gaps_m(context, objects.items, of)

    def explain(item: SceneObject) -> Fact:
        if of is None:
            return Located(context.situation.placement(item))
        return Distance(gaps_m[item], item, of.choices[0])

    kept = sorted((item for item in gaps_m if gaps_m[item] <= metres), key=gaps_m.__getitem__)
    call = ("within", max(metres, 1e-3), of.query if of else None)
    return _narrowed(context, objects, kept, call, explain if gaps_m else None)


def _gaps_m(
    context: Context, items: Iterable[SceneObject], of: Objects | None
) -> dict[SceneObject, float]:
    if of is None:
        position = context.situation.position
        return {item: float(shape_of(item).gap_m(position)) for item in items}
    marks = require_some(of)
    return {
        item: min(gap_between(item, mark) for mark in marks if mark is not item)
        for item in items
        if (item,) != marks
    }


@LANGUAGE.operator
def in_area(context: Context, objects: Objects, area: Areas) -> Objects:
    """Those in the area."""
    if not area.members:
        raise UnknownError(NO_SUCH_OBJECT, *area.facts)
    areas = areas_of(context.scene)
    centres = np.array([item.centre for item in objects.items]).reshape(-1, 3)
    homes = dict(zip(objects.items, map(areas.by_id.get, areas.at(centres).tolist()), strict=True))
    kept = (item for item in homes if homes[item] in area.members)
    call = ("in_area", area.query)
    return _narrowed(context, objects, kept, call, lambda item: Standing(item, homes[item]))


@LANGUAGE.operator_named("or")
def either_objects(context: Context, first: Objects, second: Objects) -> Objects:
    """Those of either set."""
    items = tuple(dict.fromkeys((*first.items, *second.items)))
    preferred = tuple(dict.fromkeys((*first.choices, *second.choices)))
    present_first = sorted((first, second), key=lambda each: not each.items)
    return Objects(items, preferred, facts=(*present_first[0].facts, *present_first[1].facts))


@LANGUAGE.operator_named("and")
def both_objects(context: Context, first: Objects, second: Objects) -> Objects:
    """Those that are in both sets."""
    items = tuple(item for item in first.items if item in (*second.items, *second.preferred))
    return Objects(items, facts=first.facts if items else (*first.facts, *second.facts))


@LANGUAGE.operator
def pick(
    context: Context, objects: Objects, superlative: Superlative, of: Objects | None = None
) -> Objects:
    """The one that is most so. Distances are from the person, or from `of`."""
    choices = require_some(objects)
    is_by_distance = superlative in ("nearest", "farthest")
    landmark = single(context, of, any_will_do=True) if of and is_by_distance else None
    is_contest = objects.query is not None and objects.query.name == "or"
    if is_by_distance:
        measures = _gaps_m(context, choices, Objects((landmark,)) if landmark else None)
        if landmark is None and not is_contest and len(measures) > 1:
            measures.pop(context.situation.support, None)  # type: ignore[arg-type]
    elif superlative in ("tallest", "lowest"):
        measures = {item: height_m(context.scene, item) for item in choices}
    else:
        measures = {item: volume(item) for item in choices}
    if not measures:
        raise UnknownError(NO_SUCH_OBJECT, Remark("no other object"))
    wants_most = superlative in ("farthest", "largest", "tallest")
    ranking = sorted(measures, key=measures.__getitem__, reverse=wants_most)
    if is_contest and is_by_distance:  # Each kind is stood for by its nearest.
        nearest_of_kind = {
            item.label: item for item in sorted(measures, key=measures.__getitem__)[::-1]
        }
        ranking = [item for item in ranking if item in nearest_of_kind.values()]
    told = tuple(ranking[: 1 + is_contest])
    placement = context.situation.placement(told[0]) if is_by_distance and not landmark else None
    extreme = Extreme(
        superlative,
        told,
        tuple(measures[item] for item in told),
        landmark,
        placement,
        len(choices) == 1,
    )
    missing = (fact for fact in objects.facts if isinstance(fact, Absent))
    return Objects(told[:1], facts=(*missing, extreme))


@LANGUAGE.operator
def in_the_way(context: Context, objects: Objects) -> Objects:
    """What stands in the straight line from the person to an object."""
    item = single(context, objects)
    situation = context.situation
    ids = blockers_between(context.scene, situation.position, item, situation.posture.object_id)
    blockers = tuple(context.scene.by_id[key] for key in ids if key in context.scene.by_id)
    told = InTheWay(blockers[:_MOST_BLOCKERS], item, is_clear=not ids)
    if ids and not blockers:
        raise UnknownError(NOT_VISIBLE, told)
    return Objects(blockers, facts=(told,))
