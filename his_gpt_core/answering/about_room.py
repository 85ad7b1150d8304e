"""Answers on the room itself, which need no person in it."""

from __future__ import annotations

from collections import Counter

from his_gpt_core.answering.asking import Asking, EarlyAnswer, say, yes_or_no
from his_gpt_core.answering.reference import candidates, resolve
from his_gpt_core.answering.speech import counted, listed, metres, the, whereabouts
from his_gpt_core.situation.colour import colour_of
from his_gpt_core.space.surfaces import gap_between, shape_of
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import Scene, SceneObject

_MOST_LISTED = 8


def _tally(items: list[SceneObject]) -> str:
    return listed(
        [counted(count, label) for label, count in Counter(item.label for item in items).items()]
    )


def exists(asking: Asking) -> Answer:
    try:
        items = candidates(
            asking, asking.query.objects[0], loosely=False, landmark=asking.query.landmark
        )
    except EarlyAnswer as absent:
        return (
            absent.answer
            if absent.answer.needs_clarification
            else yes_or_no(False, absent.answer.text)
        )
    text = f"I see {_tally(items)}"
    if asking.person:
        text += "; the nearest is " if len(items) > 1 else ", "
        text += whereabouts(asking.person.placement(items[0]), asking.voice)
    return yes_or_no(True, text, *items)


def count_objects(asking: Asking) -> Answer:
    items = candidates(
        asking, asking.query.objects[0], loosely=False, landmark=asking.query.landmark
    )
    if len({item.label for item in items}) > 1:
        return say(f"{len(items)}: {_tally(items)}", *items)
    return say(f"I see {_tally(items) if len(items) > 1 else f'one {items[0].label}'}", *items)


def contents(scene: Scene, most: int = _MOST_LISTED) -> tuple[str, list[SceneObject]]:
    """The largest kinds of object, in words."""
    things = sorted(
        (item for item in scene.things if not item.is_floor),
        key=lambda item: -float(shape_of(item).size_m.clip(0.05).prod()),
    )
    labels = list(dict.fromkeys(item.label for item in things))[:most]
    shown = [item for item in things if item.label in labels]
    others = len(things) - len(shown)
    return _tally(shown) + (f", among {len(things)} objects in all" if others else ""), shown


def inventory(asking: Asking) -> Answer:
    text, items = contents(asking.scene)
    return say(f"I see {text}" if items else "I can't see any objects here yet", *items)


def colour(asking: Asking) -> Answer:
    item = resolve(asking)
    name = colour_of(item)
    return say(
        f"{the(item)} is mostly {name}"
        if name
        else f"I can't tell: my view of {the(item)} has no colour",
        item,
    )


def size(asking: Asking) -> Answer:
    item = resolve(asking)
    length, width, height = shape_of(item).size_m
    if item.bounds[0, 2] - asking.scene.floor_z < 0.2:
        height = item.bounds[1, 2] - asking.scene.floor_z
    return say(
        f"{the(item)} is about {metres(length)} long, {metres(width)} deep and {metres(height)} high",
        item,
    )


def _rests_on(upper: SceneObject, lower: SceneObject) -> bool:
    raised = lower.bounds[0, 2] + 0.2 < upper.bounds[0, 2] < lower.bounds[1, 2] + 0.15
    return bool(raised and shape_of(lower).gap_m(upper.centre) < 0.15)


def around_object(asking: Asking) -> Answer:
    item, side = resolve(asking), asking.query.side
    others = [other for other in asking.scene.things if other is not item and not other.is_floor]
    if side in ("above", "below"):
        found = [
            other
            for other in others
            if (_rests_on(other, item) if side == "above" else _rests_on(item, other))
        ]
        link = "on" if side == "above" else "under"
    else:
        gaps = {other: gap_between(other, item) for other in others if not _rests_on(other, item)}
        found, link = (
            sorted((other for other in gaps if gaps[other] < 1.0), key=gaps.__getitem__)[:3],
            "next to",
        )
    if not found:
        return say(f"I can't see any object {link} {the(item)}", item)
    return say(f"I see {_tally(found)} {link} {the(item)}", *found, item)


def locate(asking: Asking) -> Answer:
    """Where an object is, with nobody to measure from."""
    item = resolve(asking)
    others = [other for other in asking.scene.things if other is not item and not other.is_floor]
    if not others:
        return say(
            f"{the(item)} is at x = {item.centre[0]:.1f} m, y = {item.centre[1]:.1f} m", item
        )
    mark = min(others, key=lambda other: gap_between(other, item))
    return say(f"{the(item)} is {metres(gap_between(mark, item))} from {the(mark)}", item, mark)
