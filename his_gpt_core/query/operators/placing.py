"""Choosing objects by where they are."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np

from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import (
    Beside,
    Distance,
    Fact,
    Found,
    InTheWay,
    Located,
    Pointed,
    Remark,
    Standing,
    left_out,
)
from his_gpt_core.query.lookup import require_some, single
from his_gpt_core.query.operators.objects import gaps_from, narrowed, rests_on
from his_gpt_core.query.operators.states import NEAR_M
from his_gpt_core.query.operators.words import Relation, Side
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NOT_VISIBLE,
    Areas,
    Objects,
    UnknownError,
)
from his_gpt_core.situation.relations import SIDE_BEARINGS, Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import toward
from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.obstruction import blockers_between
from his_gpt_core.space.surfaces import gap_between
from his_gpt_core.world.scene import SceneObject

_SECTOR_DEG = {"front": 45.0, "left": 60.0, "right": 60.0, "behind": 60.0}  # to each side
_NEXT_TO_M = 1.0
_MOST_BLOCKERS = 3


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

    result = narrowed(context, objects, (each.item for each in found), ("on_side", side), explain)
    if not found or len(objects.items) == 1:
        return result
    # To a side, only the nearest is meant.
    more = left_out(len(found) - len(told), "object") if side == "near" else ()
    return Objects(result.items, result.preferred, facts=(Pointed(tuple(told), side), *more))


def _is_placed(item: SceneObject, relation: str, landmarks: Iterable[SceneObject]) -> bool:
    others = (mark for mark in landmarks if mark is not item)
    if relation == "on":
        return any(rests_on(item, mark) for mark in others)
    if relation == "under":
        return any(rests_on(mark, item) for mark in others)
    return any(gap_between(item, mark) < _NEXT_TO_M for mark in others)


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
    gaps_m = gaps_from(context, objects.items, landmark)
    candidates = sorted(gaps_m, key=gaps_m.__getitem__)
    if objects.is_everything:
        candidates = [item for item in candidates if item not in marks]
    if objects.is_everything and relation == "near":  # What is on a table is not next to it.
        candidates = [item for item in candidates if not _is_placed(item, "on", marks)]
    kept = [item for item in candidates if _is_placed(item, relation, marks)]
    explain = partial(beside, landmarks=marks) if gaps_m else None
    return narrowed(context, objects, kept, ("placed", relation, landmark.query), explain)


@LANGUAGE.operator
def within(context: Context, objects: Objects, metres: float, of: Objects | None = None) -> Objects:
    """Those no farther than this from the person, or from one of some other objects."""
    if not objects.items:
        return objects
    gaps_m = gaps_from(context, objects.items, of)

    def explain(item: SceneObject) -> Fact:
        if of is None:
            return Located(context.situation.placement(item))
        return Distance(gaps_m[item], item, of.choices[0])

    kept = sorted((item for item in gaps_m if gaps_m[item] <= metres), key=gaps_m.__getitem__)
    call = ("within", metres, of.query if of else None)
    return narrowed(context, objects, kept, call, explain if gaps_m else None)


@LANGUAGE.operator
def in_area(context: Context, objects: Objects, area: Areas) -> Objects:
    """Those in the area."""
    if not area.members:
        raise UnknownError(NO_SUCH_OBJECT, *area.facts)
    areas = areas_of(context.scene)
    centres = np.array([item.centre for item in objects.items]).reshape(-1, 3)
    homes = dict(zip(objects.items, map(areas.by_id.get, areas.at(centres).tolist()), strict=True))
    kept = [item for item in homes if homes[item] in area.members]
    # An area with no name may be a part of the one that is asked about.
    unplaced = [item for item, home in homes.items() if not (home and home.title)]
    if unplaced and not kept:
        raise UnknownError(AMBIGUOUS, Found(tuple(unplaced)), Remark("unnamed area"))
    call = ("in_area", area.query)
    return narrowed(context, objects, kept, call, lambda item: Standing(item, homes[item]))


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
    return Objects(blockers, facts=(told, *left_out(len(blockers) - _MOST_BLOCKERS, "object")))
