"""A clause for each fact about the room, and about the person's place in it."""

from __future__ import annotations

from dataclasses import replace

from his_gpt_core.answering.wording.descriptions import any_such, where_phrase
from his_gpt_core.answering.wording.english import (
    be,
    hedge,
    indefinite,
    listed,
    metres,
    plural,
    tally,
    the,
)
from his_gpt_core.answering.wording.person_clauses import clause, filled
from his_gpt_core.answering.wording.remarks import VERDICTS
from his_gpt_core.answering.wording.telling import Telling
from his_gpt_core.query import facts
from his_gpt_core.query.context import LIKELY
from his_gpt_core.situation.relations import SIDE_BEARINGS
from his_gpt_core.space.coverage import WHOLE_SHARE
from his_gpt_core.world.areas import Area
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import UNNAMED, has_given_label

_NEXT_TO_M = 0.8
_NEAR_M = 2.0
_TOUCHING_M = 0.3
_NOTICEABLY_ASIDE_DEG = 3.0
_MOST_KINDS = 8
_MOST_CHOICES = 3
_NEARLY_ALL = 0.9
_PERCENT_STEP = 10
_COMPARATIVES = {
    "nearest": "closer", "farthest": "farther", "largest": "larger", "smallest": "smaller",
    "tallest": "taller", "lowest": "lower",
}  # fmt: skip
_DIMENSIONS = {"length": "long", "depth": "deep", "height": "high"}


def area_phrase(area: Area) -> str:
    if area.name[:1].isupper() or "'" in area.name:
        return area.name
    return f"the {area.title}" if area.title else "an area that has no name"


def _in_area(area: Area | None) -> str:
    return f", in {area_phrase(area)}" if area and area.title else ""


@clause.register
def _position(fact: facts.Position, telling: Telling) -> str:
    subject, support, landmark = telling.he_is(fact.is_past), fact.support, fact.landmark
    area = "" if telling.is_coarse else _in_area(fact.area)
    if support and not is_a(support.label, "floor"):
        return f"{subject} on {telling.thing(support)}{area}"
    floor = "on the floor " if support else ""
    if landmark is None:
        return f"{subject} {floor}out in the open{area}"
    if fact.placement is None:
        return f"{subject} {floor}near {the(landmark)}{area}"
    distance_m = fact.placement.distance_m
    how = "near" if distance_m < _NEAR_M else "out in the open, nearest to"
    how = "next to" if distance_m < _NEXT_TO_M else how
    where = f"({telling.whereabouts(fact.placement)})"
    return f"{subject} {floor}{how} {the(landmark)} {where}{area}"


@clause.register
def _object_in(fact: facts.ObjectIn, telling: Telling) -> str:
    return "" if telling.is_coarse else _in_area(fact.area)


@clause.register
def _area_now(fact: facts.InArea, telling: Telling) -> str:
    where = f"in {area_phrase(fact.area)}" if fact.area else "outside the areas that I know"
    return f"{telling.he_is(fact.is_past)} {where}"


@clause.register
def _located(fact: facts.Located, telling: Telling) -> str:
    placement = fact.placement
    if fact.is_support:
        return f"{telling.he_is()} on {the(placement.item)}"
    text = f"{telling.it_is(placement.item)} {telling.whereabouts(placement)}"
    verdict = filled(VERDICTS.get(fact.verdict, ""), telling)
    if telling.is_coarse:
        return text + verdict
    hand = "left" if placement.bearing_deg > 0 else "right"
    aside_deg = min(placement.off_deg("front"), placement.off_deg("behind"))
    names_a_hand = hand in telling.direction(placement)
    if fact.verdict == "which hand" and not names_a_hand and aside_deg > _NOTICEABLY_ASIDE_DEG:
        text += f", slightly {telling.side(hand)}"
    if placement.behind_wall:
        text += ", beyond a wall"
    return text + verdict


@clause.register
def _pointed(fact: facts.Pointed, telling: Telling) -> str:
    if len(fact.placements) > 2:
        return listed(list(dict.fromkeys(the(each.item) for each in fact.placements)))
    told = []
    for each in fact.placements:
        where = telling.whereabouts(each)
        if fact.side in SIDE_BEARINGS:
            where = f"{telling.metres(each.distance_m)} {telling.side(fact.side)}"
        told.append(f"{the(each.item)}, {telling.side('above') if fact.side == 'above' else where}")
    return "most likely " * fact.is_likely + ", and ".join(told)


@clause.register
def _distance(fact: facts.Distance, telling: Telling) -> str:
    if fact.other is not None:
        pair = f"{the(fact.item)} and {the(fact.other)}"
        if the(fact.item) == the(fact.other):
            lead = "the" if fact.item.is_sure else hedge(fact.item)
            pair = f"{lead} two {plural(fact.item.label)}"
        return f"{pair} are about {telling.metres(fact.metres)} apart"
    assert fact.placement is not None
    text = f"{telling.it_is(fact.item)} about {telling.whereabouts(fact.placement)}"
    if telling.is_coarse or not fact.walk_m:
        return text
    return f"{text}, and the walk around the wall is {metres(fact.walk_m)}"


@clause.register
def _contact(fact: facts.Contact, telling: Telling) -> str:
    thing = the(fact.item) if fact.item else "any object"
    if fact.parts and fact.parts_first:
        return f"{telling.parts(fact.parts)}, on {thing}"
    if fact.parts:
        return f"{telling.he_is()} touching {thing} with {telling.parts(fact.parts)}"
    if fact.asked_part:
        return f"I can't see {telling.voice.his} {fact.asked_part} touching {thing}"
    return f"{telling.he_is()} not touching {thing}"


@clause.register
def _raised(fact: facts.Raised, telling: Telling) -> str:
    if not fact.hands:
        return f"neither of {telling.voice.his} hands {be('hand', telling.is_past)} raised"
    hands = telling.parts(fact.hands)
    return f"{hands} {be(hands, telling.is_past)} raised"


@clause.register
def _hidden(fact: facts.Hidden, telling: Telling) -> str:
    blocker = the(fact.blocker) if fact.blocker else "something"
    return f"{telling.it_is(fact.item)} hidden from {telling.voice.him} by {blocker}"


@clause.register
def _in_the_way(fact: facts.InTheWay, telling: Telling) -> str:
    if fact.is_clear:
        return f"nothing is in the way: the straight line to {the(fact.item)} is clear"
    names = list(dict.fromkeys(map(the, fact.blockers))) or ["something that I can't name"]
    return f"{listed(names)} {be(names[0]) if len(names) == 1 else 'are'} in the way"


@clause.register
def _found(fact: facts.Found, telling: Telling) -> str:
    labels = list(dict.fromkeys(item.label for item in fact.items))
    shown = [item for item in fact.items if item.label in labels[:_MOST_KINDS]]
    where = where_phrase(telling, fact.which) if fact.which else ""
    things = f"{tally(shown)} {where}".strip()
    if fact.which is not None and fact.which.name == "coloured" and len(labels) == 1:
        label = f"{fact.which.arguments['colour']} {labels[0]}"
        things = tally(replace(item, label=label, name="") for item in shown)
    if fact.is_count:
        is_plain = len(labels) == 1 and things.startswith(f"{len(shown)} ")
        return things if is_plain else f"{'one' if len(shown) == 1 else len(fact.items)}: {things}"
    if len(shown) < len(fact.items):
        things += f", among {len(fact.items)} objects in all"
    if fact.nearest is None:
        return f"I see {things}"
    link = "; the nearest is" if len(shown) > 1 else ","
    return f"I see {things}{link} {telling.whereabouts(fact.nearest)}"


@clause.register
def _absent(fact: facts.Absent, telling: Telling) -> str:
    name = fact.which.arguments.get("name")
    if fact.which.name == "person":
        return f"I don't know anyone called {name}"
    if fact.which.name == "area":
        return f"I don't know of {any_such(telling, fact.which)}"
    lead = telling.not_seen if facts.is_of_the_whole_room(fact.which) else "I can't see"
    return f"{lead} {any_such(telling, fact.which)}"


@clause.register
def _explored(fact: facts.Explored, telling: Telling) -> str:
    if telling.is_coarse:
        return ""
    if fact.share >= WHOLE_SHARE:
        extent = "nearly all" if fact.share >= _NEARLY_ALL else "most"
        are_given = all(has_given_label(item) for item in telling.context.scene.things)
        caveat = "" if are_given else ", but I don't recognise everything"
        return f". I have seen {extent} of the room{caveat}"
    percent = _PERCENT_STEP * int(100 * fact.share / _PERCENT_STEP)
    return f". I have seen only {f'about {percent}%' if percent else 'a small part'} of the room"


@clause.register
def _offered(fact: facts.Offered, telling: Telling) -> str:
    item = telling.context.scene.by_id[fact.object_id]
    if item.name:
        return f". I know it as {the(item)}"
    if item.label == UNNAMED or fact.chance >= LIKELY:
        return ""
    return f". That is only a guess: it looks more like {indefinite(item.label)}"


@clause.register
def _beside(fact: facts.Beside, telling: Telling) -> str:
    link = fact.relation if fact.relation == "on" else f"{telling.metres(fact.gap_m)} from"
    link = "next to" if fact.relation == "near" and fact.gap_m < _TOUCHING_M else link
    return f"{telling.it_is(fact.item)} {link} {the(fact.landmark)}"


@clause.register
def _standing(fact: facts.Standing, telling: Telling) -> str:
    x, y, _ = fact.item.centre
    where = f"in {area_phrase(fact.area)}" if fact.area else f"at x = {x:.1f} m, y = {y:.1f} m"
    return f"{telling.it_is(fact.item)} {where}"


@clause.register
def _area_marks(fact: facts.AreaMarks, telling: Telling) -> str:
    marks = f"with {tally(fact.items)}" if fact.items else "with no furniture that I can see"
    return f"{area_phrase(fact.area)} is the area {marks}"


@clause.register
def _extreme(fact: facts.Extreme, telling: Telling) -> str:
    winner = fact.items[0]
    is_a_length = fact.order not in ("largest", "smallest")
    lengths = [telling.metres(each) for each in fact.measures_m]
    if len(fact.items) > 1:
        link = "to" if fact.order == "nearest" else "from"
        landmark = f" {link} {the(fact.landmark)}" if fact.landmark else ""
        text = f"{telling.it_is(winner)} {_COMPARATIVES[fact.order]}{landmark}"
        if not is_a_length:
            return f"{text} than {the(fact.items[1])}"
        return f"{text}: {lengths[0]}, against {lengths[1]} for {the(fact.items[1])}"
    text = the(winner)
    if fact.placement is not None:
        text += f", {telling.whereabouts(fact.placement)}"
    elif is_a_length:
        text += f", {lengths[0]} " + (f"from {the(fact.landmark)}" if fact.landmark else "high")
    return f"{text}; it is the only one that I see" if fact.is_only_one else text


@clause.register
def _sized(fact: facts.Sized, telling: Telling) -> str:
    sizes = [f"{metres(size_m)} {_DIMENSIONS[name]}" for name, size_m in fact.sizes_m]
    return f"{telling.it_is(fact.item)} about {listed(sizes)}"


@clause.register
def _coloured(fact: facts.Coloured, telling: Telling) -> str:
    if fact.colour is None:
        return f"I can't tell: my view of {the(fact.item)} has no colour"
    return f"{telling.it_is(fact.item)} mostly {fact.colour}"


@clause.register
def _which_one(fact: facts.WhichOne, telling: Telling) -> str:
    if not fact.same_kind:
        return "which object do you mean?"
    if not fact.placements:
        return f"I see {tally(fact.items)}. Which one do you mean?"
    choices = [f"{the(each.item)} {telling.whereabouts(each)}" for each in fact.placements]
    shown = choices[:_MOST_CHOICES] + ["another"] * (len(choices) > _MOST_CHOICES)
    return f"which one do you mean: {listed(shown, 'or')}?"


@clause.register
def _unserved(fact: facts.Unserved, telling: Telling) -> str:
    return f"{telling.not_seen} {indefinite(fact.kind, 'any')} here, or anything else that would do"
