"""Which object in this room serves a request, and what to do with it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from his_gpt_core.answering.about_activity import present_activity
from his_gpt_core.answering.asking import Asking, EarlyAnswer
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.planning.needs import Need, known_needs
from his_gpt_core.answering.reference import resolve
from his_gpt_core.answering.speech import a, the
from his_gpt_core.model.text.encoder import name_feature, shared_text_encoder
from his_gpt_core.space.planner import Reach
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.kinds import WIDER_WORDS, is_a, kind_of
from his_gpt_core.world.scene import UNNAMED, SceneObject

_SERVES = 0.36  # cosine between a request and the label of something that no listed need uses
_NEXT_BEST_M = 2.5  # how much nearer the next kind on a need's list must be, to be chosen instead
_VERBS = r"open|close|shut|(?:turn|switch) o(?:n|ff)|clean|wipe|dust|empty|water|sit on|lie on|check|look at|play|fix"


@dataclass(frozen=True)
class Errand:
    """`stop` is somewhere to go first. `missing` is a better thing that the room lacks; `preface`, a guess."""

    item: SceneObject
    steps: list[str] = field(default_factory=list)
    goal: str = ""
    role: str = "chore"
    missing: str = ""
    preface: str = ""
    stop: SceneObject | None = None
    stop_step: str = ""


def _nearest(asking: Asking, reach: Reach, kinds: Sequence[str]) -> tuple[SceneObject, str] | None:
    costs = {}
    for rank, kind in reversed(list(enumerate(kinds))):
        for item in asking.scene.things:
            if is_a(item.label, kind):
                arrival = reach.arrival(item)
                doubt = 6 * (1 - item.confidence) + 3 * (
                    kind_of(item.label) != kind and kind in WIDER_WORDS
                )
                costs[item, kind] = (arrival[1] if arrival else 1e3) + _NEXT_BEST_M * rank + doubt
    return min(costs, key=costs.__getitem__, default=None)


def _serving(asking: Asking, reach: Reach, need: Need) -> Errand:
    missing = f"I can't see {a(need.choices[0][0][0])} here"
    for rank, (kinds, steps) in enumerate(need.choices):
        if found := _nearest(asking, reach, kinds):
            errand = Errand(found[0], steps, need.goal, need.role, missing if rank else "")
            if asking.query.intent != "route" and (
                stop := _nearest(asking, reach, list(need.first))
            ):
                return replace(errand, stop=stop[0], stop_step=need.first[stop[1]])
            return errand
    raise EarlyAnswer(f"{missing}, or anything else that would do")


def _using(asking: Asking, item: SceneObject, need: Need | None) -> Errand:
    """With an object that the request names: do what it says, or else what the thing is for."""
    if asking.query.intent == "route":
        return Errand(item, role="chore")
    said = re.search(
        rf"\b({_VERBS}) (the|that|this|my|his|her|our|an?|it)\b", asking.query.text.lower()
    )
    verb = said[1].replace("shut", "close").replace("switch", "turn") if said else ""
    uses = [
        (rank + kinds.index(kind), other, steps)
        for other in known_needs().values()
        for rank, (kinds, steps) in enumerate(other.choices)
        for kind in kinds
        if is_a(item.label, kind) and (not verb or steps[0].startswith(verb))
    ]
    if uses and (
        not verb
        or verb in ("water", "sit on", "lie on")
        or any(other is need for _, other, _ in uses)
    ):
        _, chosen, steps = min(uses, key=lambda use: (use[1] is not need, use[0]))
        return Errand(item, steps, chosen.goal if chosen is need else "", chosen.role)
    return Errand(item, [f"{verb or 'use'} {{it}}"])


def _unlisted(asking: Asking) -> Errand | None:
    """For needs and objects that nobody listed: the label nearest in meaning to the request."""
    items = {item.label: item for item in asking.scene.things if item.label != UNNAMED}
    if not items:
        return None
    (request,) = shared_text_encoder().embed([asking.query.text])
    likeness = np.array([name_feature(f"use the {label}") for label in items]) @ request
    if likeness.max() < _SERVES:
        return None
    return Errand(list(items.values())[int(np.argmax(likeness))], ["use {it}"], role="guide")


def _unasked(asking: Asking, reach: Reach) -> Errand:
    """No need was named, so guess one from what the person is doing."""
    situation, voice = asking.situation, asking.voice
    activity = (*situation.actions, situation.posture)[0].activity
    if activity == "lie" and (situation.support is None or situation.support.is_floor):
        raise EarlyAnswer(
            f"{voice.he_is} lying on the floor. Ask if all is well, and call for help if no answer comes"
        )
    if activity == "walk" and (goals := situation.forecast.goals):
        raise EarlyAnswer(
            f"{voice.he} may be heading for {the(goals[0].item)}, so keep the way there clear"
        )
    for name in (ACTIVITY_TABLE[activity].need, "read", "watch", "light", "air", "rest"):
        need = known_needs()[name]
        kinds, steps = need.choices[0]
        if (found := _nearest(asking, reach, kinds)) and found[0] is not situation.support:
            preface = f"{voice.he_is} {present_activity(situation)}, and might like to {need.goal}"
            return Errand(found[0], steps, role=need.role, preface=preface)
    raise EarlyAnswer(
        f"I can't see anything that {voice.he} would need help with; it is best to ask"
    )


def errand_for(asking: Asking, reach: Reach) -> Errand | None:
    query = asking.query
    need = known_needs().get(query.need)
    for twin, verbs in need.unless.items() if need else ():
        if re.search(rf"\b({'|'.join(verbs)})\b", query.text.lower()):
            need = known_needs()[twin]
    served_by = [kind for kinds, _ in need.choices for kind in kinds] if need else []
    if not query.objects:
        # "Put it in the microwave" names its own means, whatever else would serve.
        named = [
            query.text[start:end]
            for start, end, kind in mentions_in(query.text)
            if not need or kind in served_by
        ]
        named = [
            noun
            for noun in named
            if not need
            or kind_of(noun.lower()) not in ("book", "glass", "bottle", "blanket", "towel")
        ]
        asking = replace(asking, query=replace(query, objects=tuple(named[-1:])))
    if asking.query.objects:
        try:
            item = resolve(
                asking,
                int(
                    bool(
                        re.search(
                            rf"\bfrom the {re.escape(asking.query.objects[0])} to\b",
                            query.text.lower(),
                        )
                    )
                ),
                any_will_do=query.intent != "route",
            )
        except EarlyAnswer:
            if (
                not need
                or query.intent == "route"
                or any(
                    is_a(kind_of(noun.lower()), kind)
                    for noun in asking.query.objects
                    for kind in served_by
                )
            ):
                raise
        else:
            if (
                not need
                or query.intent == "route"
                or any(is_a(item.label, kind) for kind in served_by)
            ):
                return _using(asking, item, need)
    if need:
        return _serving(asking, reach, need)
    if query.intent == "route" or (query.intent == "steps" and asking.conversation.object_ids):
        if not asking.conversation.object_ids:
            raise EarlyAnswer(
                "I can't tell which object that is. Where to?",
                tuple(item.id for item in asking.scene.things[:8]),
            )
        return _using(asking, resolve(asking), None)
    if errand := _unlisted(asking):
        return errand
    return _unasked(asking, reach) if query.intent == "help" and asking.person else None
