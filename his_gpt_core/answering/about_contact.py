"""Answers on what the person touches, uses and looks at."""

from __future__ import annotations

from dataclasses import replace

from his_gpt_core.answering.about_activity import activity_check, present_activity
from his_gpt_core.answering.asking import Asking, say, yes_or_no
from his_gpt_core.answering.moments import counts_as, never_seen, occurrences
from his_gpt_core.answering.reference import candidates
from his_gpt_core.answering.speech import (
    direction,
    doing,
    lasting,
    listed,
    metres,
    the,
    told,
    whereabouts,
)
from his_gpt_core.situation.focus import eye_of, view_of
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import SceneObject
from his_gpt_core.world.skeleton import BODY_PARTS, Joint

_PAIRS = {"foot": "feet", "hand": "hands", "knee": "knees", "arm": "arms", "shoulder": "shoulders"}


def _parts(joints: list[Joint]) -> list[str]:
    parts = list(dict.fromkeys(BODY_PARTS[joint] for joint in sorted(joints)))
    both = {part for part in _PAIRS if f"left {part}" in parts and f"right {part}" in parts}
    return list(
        dict.fromkeys(
            _PAIRS[part.split()[-1]] if part.split()[-1] in both else part for part in parts
        )
    )


def _touched(situation: Situation, part: str = "") -> list[SceneObject]:
    """The seat first, then what most joints touch, and the floor last."""
    counts = {
        key: sum(part in BODY_PARTS[joint] for joint in joints)
        for key, joints in situation.contacts.items()
    }
    items = [situation.scene.by_id[key] for key, count in counts.items() if count]
    return sorted(
        items, key=lambda item: (item is not situation.support, item.is_floor, -counts[item.id])
    )


def _meant(asking: Asking) -> list[SceneObject]:
    """For someone on a rug, the floor is the rug."""
    found = candidates(
        asking, (*asking.query.objects, "it")[0], loosely=False, landmark=asking.query.landmark
    )
    return [item for item in asking.scene.objects if item.is_floor] if found[0].is_floor else found


def touched(asking: Asking) -> Answer:
    query, situation, voice, scene = asking.query, asking.situation, asking.voice, asking.scene
    if query.activity == "pick up":
        return say(
            f"I can't see what is in {voice.his} hands; {voice.he_is} {present_activity(situation)}"
        )
    going_on = [
        span for span in (*situation.actions, situation.posture) if span.object_id in scene.by_id
    ]
    if query.activity not in ("", "stand"):
        going_on = [span for span in going_on if counts_as(span, query.activity)]
    if going_on and not query.part:
        item = scene.by_id[going_on[0].object_id]
        return say(
            f"{voice.he_was if query.when else voice.he_is} {told(going_on[0], scene)}", item
        )
    if query.activity not in ("", "stand"):
        return _touched_earlier(asking)
    items = _touched(situation, "foot" if query.activity == "stand" else query.part)
    if not items:
        return say(f"I can't see {voice.his} {query.part or 'body'} touching anything")
    parts = [joint for joint in situation.contacts[items[0].id] if query.part in BODY_PARTS[joint]]
    only = "only " if items[0].is_floor and not (query.part or query.activity) else ""
    return say(f"{only}{the(items[0])}, with {voice.his} {listed(_parts(parts))}", *items)


def _touched_earlier(asking: Asking) -> Answer:
    situation, voice, name = asking.situation, asking.voice, asking.query.activity
    spans = occurrences(asking, name)
    if spans and (item := asking.scene.by_id.get(spans[-1].object_id)):
        return say(
            f"{voice.he_was} {told(spans[-1], asking.scene)} {lasting(situation.now_s - spans[-1].end_s)} ago",
            item,
        )
    return say(
        f"{voice.he_was} {doing(name)}, but at no object that I can see"
        if spans
        else never_seen(asking, name)
    )


def interaction(asking: Asking) -> Answer:
    situation, voice, items = asking.situation, asking.voice, _meant(asking)
    ids = {item.id for item in items}
    for span in (*situation.actions, situation.posture):
        if span.object_id in ids:
            return say(
                f"{voice.he_is} {told(span, asking.scene)}", asking.scene.by_id[span.object_id]
            )
    placement = situation.placement(items[0])
    if placement.distance_m < 0.9 and situation.actions:
        return say(
            f"{voice.he_is} {told(situation.actions[0], asking.scene)} by {the(items[0])}", items[0]
        )
    if earlier := [span for span in situation.story if span.object_id in ids]:
        ago = lasting(situation.now_s - earlier[-1].end_s)
        return say(
            f"{voice.he_was} {told(earlier[-1], asking.scene)} {ago} ago",
            asking.scene.by_id[earlier[-1].object_id],
        )
    if any(item.id in situation.contacts for item in items):
        if items[0].is_floor:
            return say(
                f"{voice.he_is} {told(replace(situation.posture, object_id=-1), asking.scene)} on it",
                items[0],
            )
        item = next(item for item in items if item.id in situation.contacts)
        return say(
            f"{voice.he_is} touching {the(item)} with {voice.his} {listed(_parts(situation.contacts[item.id]))}",
            item,
        )
    return say(
        f"Nothing: {the(items[0])} is {whereabouts(placement, voice)}, and {voice.he_is} not touching it",
        items[0],
    )


def contact_parts(asking: Asking) -> Answer:
    situation, voice = asking.situation, asking.voice
    if not asking.query.objects:
        items = _touched(situation)[:3]
        pairs = [
            f"{voice.his} {listed(_parts(situation.contacts[item.id]))} on {the(item)}"
            for item in items
        ]
        return say("; ".join(pairs) or f"I can't see {voice.him} touching anything", *items)
    items = _meant(asking)
    if joints := [joint for item in items for joint in situation.contacts.get(item.id, [])]:
        return say(
            f"{voice.his} {listed(_parts(joints))}",
            *(item for item in items if item.id in situation.contacts),
        )
    return say(f"None: {voice.he_is} not touching {the(items[0])}", items[0])


def contact_check(asking: Asking) -> Answer:
    situation, voice, part = asking.situation, asking.voice, asking.query.part
    if asking.query.activity in ("sit", "lie"):
        return activity_check(asking)
    items = (
        _meant(asking)
        if asking.query.objects
        else [item for item in asking.scene.things if not item.is_floor]
    )
    if found := [item for item in _touched(situation, part) if item in items]:
        parts = listed(_parts(situation.contacts[found[0].id]))
        return yes_or_no(
            True, f"{voice.he_is} touching {the(found[0])} with {voice.his} {parts}", found[0]
        )
    if used := [
        span
        for span in situation.actions
        if asking.scene.by_id.get(span.object_id) in items and not part
    ]:
        return yes_or_no(
            True,
            f"{voice.he_is} {told(used[0], asking.scene)}",
            asking.scene.by_id[used[0].object_id],
        )
    if not asking.query.objects:
        return yes_or_no(False, f"{voice.he_is} not touching any object")
    if part:
        return yes_or_no(
            False, f"I can't see {voice.his} {part} touching {the(items[0])}", items[0]
        )
    return yes_or_no(
        False, f"{the(items[0])} is {whereabouts(situation.placement(items[0]), voice)}", items[0]
    )


def _attended(situation: Situation) -> SceneObject | None:
    """What the hands work on, or else what fills the view."""
    handled = (situation.scene.by_id.get(span.object_id) for span in situation.actions)
    return next(filter(None, handled), situation.focus)


def focus(asking: Asking) -> Answer:
    if (item := _attended(asking.situation)) is None:
        return say(f"I can't see any object in {asking.voice.his} line of sight")
    return say(
        f"Most likely {the(item)}, {whereabouts(asking.situation.placement(item), asking.voice)}",
        item,
    )


def focus_check(asking: Asking) -> Answer:
    situation, items = asking.situation, _meant(asking)
    top = max(situation.attention.values(), default=1.0)
    seen = [
        item
        for item in items
        if item is _attended(situation) or situation.attention.get(item.id, 0) > 0.25 * top
    ]
    item = (seen or items)[0]
    placement = situation.placement(item)
    looking = bool(seen) or (
        placement.off_deg("front") < 20
        and view_of(asking.scene, eye_of(situation.joints), item)[0] > 0.4
    )
    sight = f"{'in' if looking else 'out of'} {asking.voice.his} line of sight"
    return yes_or_no(
        looking, f"{the(item)} is {whereabouts(placement, asking.voice)}, {sight}", item
    )


def sight_check(asking: Asking) -> Answer:
    situation, voice = asking.situation, asking.voice
    views = [
        (situation.placement(item), *view_of(asking.scene, eye_of(situation.joints), item))
        for item in _meant(asking)[:6]
    ]
    placement, share, blocker_id = max(
        views, key=lambda view: (view[1] > 0.15, view[0].off_deg("front") < 95)
    )
    item = placement.item
    if share <= 0.15:
        blocker = asking.scene.by_id.get(-1 if blocker_id is None else blocker_id)
        return yes_or_no(
            False,
            f"{the(blocker) if blocker else 'something'} hides {the(item)} from {voice.him}",
            item,
            blocker,
        )
    if placement.off_deg("front") >= 95:
        return yes_or_no(
            False, f"not without turning: {the(item)} is {direction(placement, voice)}", item
        )
    return yes_or_no(
        True,
        f"{the(item)} is in plain sight, {metres(placement.distance_m)} {direction(placement, voice)}",
        item,
    )
