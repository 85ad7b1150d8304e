"""Choosing objects: by name, by colour, and by which is most or least so."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import (
    Absent,
    Coloured,
    Extreme,
    Fact,
    Found,
    Remark,
    WhichOne,
)
from his_gpt_core.query.language import Argument, Query
from his_gpt_core.query.lookup import FURNITURE, objects_called, offers_for, require_some, single
from his_gpt_core.query.operators.words import Colour, Name, Superlative
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NOT_VISIBLE,
    Objects,
    UnknownError,
)
from his_gpt_core.situation.colour import colour_of
from his_gpt_core.space.surfaces import Footprints, gap_between, shape_of
from his_gpt_core.world.kinds import family_of
from his_gpt_core.world.scene import Scene, SceneObject

_MOST_CHOICES = 8
_BY_DISTANCE = ("nearest", "farthest")
_THE_MOST = ("farthest", "largest", "tallest")
# An object rests on another if its foot is this far up that one, or this near to its top and edge.
_RAISED_M = 0.2
_RESTING_M = 0.15
_ON_THE_FLOOR_M = 0.2
_SMALLEST_SIDE_M = 0.05
# Lighting shifts a colour to its neighbour.
_NEIGHBOURING_COLOUR = {"red": "orange", "orange": "red", "white": "beige", "beige": "white"}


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


def narrowed(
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
    which = LANGUAGE.make(
        str(call[0]), source.query, *(each for each in call[1:] if each is not None)
    )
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
    if not found.items:
        offers = offers_for(context.scene, name)
        context.offers.extend(offers)
        offered = tuple(context.scene.by_id[offer.object_id] for offer in offers)
        found = Objects(offered, kind=found.kind) if offers else found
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
    return narrowed(context, objects, (item for item in items if item not in taken), ("other",))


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
    return narrowed(
        context, objects, kept, ("coloured", colour), lambda one: Coloured(one, colours[one])
    )


def gaps_from(
    context: Context, items: Iterable[SceneObject], of: Objects | None
) -> dict[SceneObject, float]:
    if of is None:
        measured = tuple(items)
        gaps_m, _ = Footprints(measured).nearest(context.situation.position)
        return dict(zip(measured, gaps_m.tolist(), strict=True))
    marks = require_some(of)
    return {
        item: min(gap_between(item, mark) for mark in marks if mark is not item)
        for item in items
        if (item,) != marks
    }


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
    if items or not first.items:
        return Objects(items, facts=first.facts)
    difference = (Remark("not the same"),) if second.items else second.facts
    return Objects((), facts=(*first.facts, *difference))


@LANGUAGE.operator
def but(context: Context, objects: Objects, without: Objects) -> Objects:
    """Those of the first set that are not in the second."""
    left_out = (*without.items, *without.preferred)
    kept = (item for item in objects.items if item not in left_out)
    return narrowed(context, objects, kept, ("but", without.query))


def _measures(
    context: Context, choices: tuple[SceneObject, ...], superlative: str, origin: SceneObject | None
) -> dict[SceneObject, float]:
    if superlative in _BY_DISTANCE:
        return gaps_from(context, choices, Objects((origin,)) if origin else None)
    if superlative in ("tallest", "lowest"):
        return {item: height_m(context.scene, item) for item in choices}
    return {item: volume(item) for item in choices}


def _nearest_of_each_label(distances_m: dict[SceneObject, float]) -> dict[SceneObject, float]:
    """In "the chair or the sofa", the chair is the nearest one."""
    farthest_first = sorted(distances_m, key=distances_m.__getitem__, reverse=True)
    nearest = {item.label: item for item in farthest_first}
    return (
        {item: distances_m[item] for item in nearest.values()} if len(nearest) > 1 else distances_m
    )


@LANGUAGE.operator
def pick(
    context: Context, objects: Objects, superlative: Superlative, of: Objects | None = None
) -> Objects:
    """The one that is most so. Distances are from the person, or from `of`."""
    choices = require_some(objects)
    is_by_distance = superlative in _BY_DISTANCE
    is_contest = objects.query is not None and objects.query.name == "or"
    origin = single(context, of, any_will_do=True) if of and is_by_distance else None
    is_from_the_person = is_by_distance and origin is None
    measures = _measures(context, choices, superlative, origin)
    if is_contest and is_by_distance:
        measures = _nearest_of_each_label(measures)
    elif is_from_the_person and len(measures) > 1:  # Nobody asks for the seat that they are on.
        measures = {
            item: measures[item] for item in measures if item is not context.situation.support
        }
    if not measures:
        raise UnknownError(NO_SUCH_OBJECT, Remark("no other object"))
    ranking = sorted(measures, key=measures.__getitem__, reverse=superlative in _THE_MOST)
    winner, *rest = ranking
    # In "the sofa or the table", a table is held against the sofa, and not against another table.
    rest.sort(key=lambda item: family_of(item.label) == family_of(winner.label))
    told = (winner, *rest[:1]) if is_contest else (winner,)
    placement = context.situation.placement(told[0]) if is_from_the_person else None
    sizes = tuple(measures[item] for item in told)
    extreme = Extreme(superlative, told, sizes, origin, placement, is_only_one=len(choices) == 1)
    missing = (fact for fact in objects.facts if isinstance(fact, Absent))
    return Objects(told[:1], facts=(*missing, extreme))
