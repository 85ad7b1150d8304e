"""Answers on where the person is, and where things are from there."""

from __future__ import annotations

import numpy as np

from his_gpt_core.answering.asking import Asking, say, yes_or_no
from his_gpt_core.answering.reference import candidates, resolve
from his_gpt_core.answering.speech import direction, listed, metres, on_side, the, whereabouts
from his_gpt_core.situation.relations import SIDE_BEARINGS, Placement
from his_gpt_core.situation.surroundings import landmark_near, toward, within_reach
from his_gpt_core.space.surfaces import NOTHING, gap_between, shape_of, sight_in
from his_gpt_core.world.answer import Answer

NEAR_M = 1.2


def position(asking: Asking) -> Answer:
    situation, voice = asking.situation, asking.voice
    subject = voice.he_was if asking.query.when else voice.he_is
    support, mark = situation.support, landmark_near(situation)
    if support and not support.is_floor:
        return say(f"{subject} on {the(support)}", support)
    if mark is None:
        return say(f"{subject} on open floor, with no furniture that I can see nearby")
    how = (
        "next to"
        if mark.distance_m < 0.8
        else "near"
        if mark.distance_m < 2
        else "out in the open, nearest to"
    )
    floor = "on the floor " if support else ""
    return say(
        f"{subject} {floor}{how} {the(mark.item)}, which is {whereabouts(mark, voice)}", mark.item
    )


def side(asking: Asking) -> Answer:
    wanted, voice = asking.query.side or "near", asking.voice
    found = toward(asking.situation, wanted)
    if not found:
        return say(f"I can't see any object {on_side(wanted, voice)}")
    first = found[0]
    where = (
        f"{metres(first.distance_m)} {on_side(wanted, voice)}"
        if wanted in SIDE_BEARINGS
        else whereabouts(first, voice)
    )
    text = f"{the(first.item)}, {on_side(wanted, voice) if wanted == 'above' else where}"
    if (
        wanted == "near"
        and len(found) > 1
        and found[1].distance_m < NEAR_M
        and found[1].item.label != first.item.label
    ):
        return say(
            f"{text}, and {the(found[1].item)}, {whereabouts(found[1], voice)}",
            first.item,
            found[1].item,
        )
    return say(text, first.item)


def _located(asking: Asking, placement: Placement) -> str:
    if placement.item is asking.situation.support:
        return f"{asking.voice.he_is} on {the(placement.item)}"
    wall = ", beyond a wall" if placement.behind_wall else ""
    return f"{the(placement.item)} is {whereabouts(placement, asking.voice)}{wall}"


def locate(asking: Asking) -> Answer:
    item = resolve(asking)
    placement, text = asking.situation.placement(item), asking.query.text.lower()
    asks_hand = ("left" in text and "right" in text) or "side" in text or "turn" in text
    if (
        asks_hand
        and "left" not in (said := direction(placement, asking.voice))
        and "right" not in said
    ):
        hand = "left" if placement.bearing_deg > 0 else "right"
        return say(f"{_located(asking, placement)}, slightly to {asking.voice.his} {hand}", item)
    return say(_located(asking, placement), item)


def side_check(asking: Asking) -> Answer:
    situation, wanted = asking.situation, asking.query.side or "near"

    def fits(placement: Placement) -> bool:
        if wanted in SIDE_BEARINGS:
            return placement.off_deg(wanted) < (45 if wanted == "front" else 60)
        return (
            placement.distance_m < NEAR_M
            if wanted == "near"
            else placement in toward(situation, wanted)
        )

    placements = [
        situation.placement(item)
        for item in candidates(asking, asking.query.objects[0], landmark=asking.query.landmark)
    ]
    chosen = next(filter(fits, placements), placements[0])
    return yes_or_no(fits(chosen), _located(asking, chosen), chosen.item)


def distance(asking: Asking) -> Answer:
    item = resolve(asking)
    if len(asking.query.objects) > 1:
        other = resolve(asking, 1)
        return say(
            f"About {metres(gap_between(item, other))} lie between {the(item)} and {the(other)}",
            item,
            other,
        )
    placement = asking.situation.placement(item)
    text = (
        f"About {metres(placement.distance_m)}; {the(item)} is {direction(placement, asking.voice)}"
    )
    if placement.behind_wall and (route := asking.situation.reach.route(item)):
        text += f", and the walk around the wall is {metres(route.length_m)}"
    return say(text, item)


def reach_check(asking: Asking) -> Answer:
    placement = asking.situation.placement(resolve(asking, any_will_do=True))
    reaches = within_reach(asking.situation, placement)
    verdict = (
        "within reach"
        if reaches
        else "too high to reach"
        if placement.distance_m < 0.5
        else "out of reach"
    )
    return yes_or_no(
        reaches == (asking.query.intent == "reach_check"),
        f"{_located(asking, placement)}, {verdict}",
        placement.item,
    )


def reachable(asking: Asking) -> Answer:
    situation = asking.situation
    found = [each for each in toward(situation, "near") if within_reach(situation, each)][:4]
    if not found:
        return say(f"Nothing that I can see is within {asking.voice.his} reach")
    return say(
        listed(list(dict.fromkeys(the(each.item) for each in found))),
        *(each.item for each in found),
    )


def compare(asking: Asking) -> Answer:
    first, second = (
        asking.situation.placement(resolve(asking, index, any_will_do=True)) for index in (0, 1)
    )
    word = "closer" if asking.query.intent.startswith("closer") else "farther"
    winner, loser = (
        (first, second)
        if (first.distance_m <= second.distance_m) == (word == "closer")
        else (second, first)
    )
    text = f"{the(winner.item)} is {word}: {metres(winner.distance_m)}, "
    text += f"against {metres(loser.distance_m)} for {the(loser.item)}"
    if asking.query.intent.endswith("check"):
        return yes_or_no(winner is first, text, winner.item, loser.item)
    return say(text, winner.item, loser.item)


def blocking(asking: Asking) -> Answer:
    situation, scene, item = asking.situation, asking.scene, resolve(asking)
    line = shape_of(item).nearest_xy(situation.position) - situation.position
    length = max(float(np.linalg.norm(line)), 1e-6)
    along, across, height = np.meshgrid(
        np.arange(0.3, length - 0.15, 0.04),
        [-0.12, 0, 0.12],
        np.arange(0.2, 1.3, 0.08),
        indexing="ij",
    )
    ground = (
        situation.position
        + (along[..., None] * line + across[..., None] * np.array([-line[1], line[0]])) / length
    )
    hits = (
        sight_in(scene)
        .along(np.concatenate([ground, scene.floor_z + height[..., None]], axis=-1))
        .ravel()
        .tolist()
    )
    ids = [
        key
        for key in dict.fromkeys(hits)
        if key not in (NOTHING, item.id) and (key < 0 or key != situation.posture.object_id)
    ]
    blockers = [scene.by_id[key] for key in ids if key in scene.by_id][:3]
    names = list(dict.fromkeys(map(the, blockers))) or ["something that I can't name"]
    text = (
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} in the way"
        if ids
        else f"the straight way to {the(item)} is clear"
    )
    if asking.query.intent == "clear_check":
        return yes_or_no(not ids, text, *blockers, item)
    return say(text if ids else f"Nothing: {text}", *blockers, item)
