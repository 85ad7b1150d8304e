"""The answers that HIS-GPT learns: one short sentence each, at the precision that its tokens carry.

Each function gives None where the annotation leaves the question open or close to call.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.answering.planning.needs import known_needs
from his_gpt_core.corpus.text.annotations import RESTING, Annotation, Moment, ObjectNote
from his_gpt_core.corpus.text.captions import inventory, told_story
from his_gpt_core.corpus.text.phrasing import (
    Pronouns,
    distance_step,
    doing,
    doing_now,
    indefinite,
    metres,
    sentence,
    whereabouts,
    with_object,
)
from his_gpt_core.model.his_gpt.cue_words import SIDES
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.kinds import kind_of


@dataclass(frozen=True)
class Asked:
    """`notes` are the objects that the question names; the floor is not one."""

    facts: Annotation
    query: Query
    person: Pronouns
    notes: list[ObjectNote]

    @property
    def moment(self) -> Moment | None:
        """The one that the question is about."""
        story, when, anchor = self.facts.story, self.query.when, self.query.anchor
        if not when or when == "first":
            return story[0 if when else -1]
        places = (
            [i for i, moment in enumerate(story) if moment.activity == anchor]
            if anchor
            else [len(story) - 1]
        )
        if len(places) != 1 or when not in ("before", "after"):
            return None
        place = places[0] + (1 if when == "after" else -1)
        return story[place] if 0 <= place < len(story) else None

    def located(self, note: ObjectNote) -> str:
        """Naming the object first gives the model the word that its side follows."""
        return f"the {note.kind} is {self.person.side(note.side)}"


def _verdict(holds: bool, reason: str) -> str:
    return f"{'yes' if holds else 'no'}, {reason}"


def _activity(asked: Asked) -> str | None:
    if not asked.query.when:
        return f"{asked.person.he_is} {doing_now(asked.facts)}"
    return (
        f"{asked.person.he_was} {doing(asked.facts, moment)}" if (moment := asked.moment) else None
    )


def _activity_check(asked: Asked) -> str | None:
    facts, query = asked.facts, asked.query
    if query.objects or query.when not in ("", "earlier") or query.activity == "sleep":
        return None
    if not query.when:
        holds = query.activity in (facts.now.activity, facts.now.posture)
        return _verdict(holds, f"{asked.person.he_is} {doing_now(facts)}")
    found = [moment for moment in facts.story if moment.activity == query.activity]
    if found:
        return _verdict(True, f"{asked.person.he_was} {doing(facts, found[-1])}")
    return (
        None
        if any(moment.posture == query.activity for moment in facts.moments)
        else "no, I didn't see that"
    )


def _side(asked: Asked) -> str | None:
    side = asked.query.side
    if asked.query.when or side not in (*SIDES, "near"):
        return None
    note, where = (
        asked.facts.pointed(side),
        "nearest" if side == "near" else asked.person.side(side),
    )
    return (
        f"the {note.kind} is {where}"
        if note
        else None
        if side == "near"
        else f"I see nothing {where}"
    )


def _locate(asked: Asked) -> str | None:
    note, text = asked.notes[0], asked.query.text
    offered = ("left", "right") if re.search(r"left|right|side|hand", text) else SIDES
    offered = ("front", "behind") if "behind" in text else offered
    return (
        asked.located(note)
        if note.side in offered and note.id != asked.facts.now.support_id
        else None
    )


def _side_check(asked: Asked) -> str | None:
    note, side = asked.notes[0], asked.query.side
    if side == "near":
        return _verdict(distance_step(note) <= 2, f"it is {metres(note)} away")
    if side not in SIDES or note.id == asked.facts.now.support_id:
        return None
    return _verdict(note.side == side, f"it is {asked.person.side(note.side)}")


def _reach(asked: Asked) -> str | None:
    note = asked.notes[0]
    if 0.7 < note.distance_m < 1.1:
        return None
    within = note.distance_m <= 0.7
    return _verdict(
        within == (asked.query.intent == "reach_check"),
        "it is within reach" if within else "it is too far",
    )


def _compare(asked: Asked) -> str | None:
    first, second = asked.notes
    if abs(first.distance_m - second.distance_m) < 0.8:
        return None
    word = asked.query.intent.removesuffix("_check")
    winner = first if (first.distance_m < second.distance_m) == (word == "closer") else second
    return f"the {winner.kind} is {word}"


def _touched(asked: Asked) -> str | None:
    facts, query = asked.facts, asked.query
    if query.part and "hand" not in query.part:
        return (
            f"{asked.person.he_is} {whereabouts(facts)}"
            if query.part == "hips" and facts.pointed("on")
            else None
        )
    if (
        query.activity in RESTING
        and facts.now.posture == query.activity
        and (on := facts.pointed("on"))
    ):
        return f"{asked.person.he_is} {with_object(query.activity, f'the {on.kind}')}"
    moments = (
        [m for m in facts.story if m.activity == query.activity]
        if query.activity
        else [asked.moment]
    )
    moment = moments[-1] if moments else None
    if (
        moment is None
        or not facts.note(moment.object_id)
        or (query.part and moment.activity in RESTING)
    ):
        return None
    return f"{asked.person.he_is if moment is facts.now else asked.person.he_was} {doing(facts, moment)}"


def _interaction(asked: Asked) -> str | None:
    facts, note = asked.facts, asked.notes[0]
    if note.id == facts.now.support_id:
        return f"{asked.person.he_is} {with_object(facts.now.posture, 'it')}"
    for moment in reversed(facts.story):
        if moment.object_id == note.id:
            be = asked.person.he_is if moment is facts.now else asked.person.he_was
            return f"{be} {with_object(moment.activity, 'it')}"
    return None


def _contact_parts(asked: Asked) -> str | None:
    facts, his = asked.facts, asked.person.his
    if not asked.notes:
        standing = facts.now.posture not in ("lie", "kneel", "crawl") and asked.query.objects
        return f"{his} feet are on it" if standing else None
    if asked.notes[0].id == facts.now.support_id:
        return f"{his} {'hips and thighs' if facts.now.posture == 'sit' else 'back, hips and head'} rest on it"
    if asked.notes[0].id == facts.pointers["touching"] and facts.hand:
        return (
            f"{his} hands touch it"
            if facts.hand == "both"
            else f"{his} {facts.hand} hand touches it"
        )
    return None if asked.notes[0].joints else f"no part of {his} body touches it"


def _contact_check(asked: Asked) -> str | None:
    if not asked.notes or asked.query.part:
        return None
    note, now = asked.notes[0], asked.facts.now
    if note.id in (now.support_id, now.object_id):
        return _verdict(True, _interaction(asked) or "")
    return None if note.joints else _verdict(False, f"{asked.person.he_is} not touching it")


def _focus(asked: Asked) -> str | None:
    note = asked.facts.pointed("looking")
    return (
        f"{asked.person.he_is} looking at the {note.kind}"
        if note and not asked.query.when
        else None
    )


def _intent(asked: Asked) -> str | None:
    activity, goal = asked.facts.next_activity, asked.facts.pointed("heading")
    if goal:
        intention = ACTIVITY_TABLE[activity].intention if activity else "use"
        return f"{asked.person.he} will probably {intention} the {goal.kind}"
    return f"{asked.person.he} will probably stand up" if activity == "stand up" else None


def _destination(asked: Asked) -> str | None:
    if goal := asked.facts.pointed("heading"):
        return f"{asked.person.he_is} heading for the {goal.kind}"
    return (
        f"{asked.person.he_is} staying {whereabouts(asked.facts)}"
        if asked.facts.pointed("on")
        else None
    )


def _need(asked: Asked) -> str | None:
    facts, person, need = asked.facts, asked.person, known_needs().get(asked.query.need)
    if need is None:
        if not asked.notes:
            return (
                f"ask what {person.he} would like, as {person.he_is} {doing_now(facts)}"
                if not asked.query.objects
                else None
            )
        return f"go to the {asked.notes[0].kind}, {person.side(asked.notes[0].side)}"
    served = ((facts.nearest(kind), steps) for kinds, steps in need.choices for kind in kinds)
    note, steps = next((choice for choice in served if choice[0]), (None, need.choices[0][1]))
    if need.name == "rest" and (seat := facts.pointed("seat")):
        note = seat
    if note is None:
        return f"I can't see {indefinite(need.choices[0][0][0])} here"
    if asked.query.intent == "steps":
        return f"go to the {note.kind}, then " + ", then ".join(steps[:2]).replace("{it}", "it")
    if asked.query.intent == "help":
        return f"use the {note.kind} to {need.goal}"
    return f"try the {note.kind}, {person.side(note.side)}"


def _route(asked: Asked) -> str | None:
    if not asked.notes:
        return None
    note = asked.notes[0]
    turn = {"front": "straight on", "behind": "back"}.get(note.side, note.side)
    return f"to get to the {note.kind}, go {turn} for {metres(note)}"


def _wellbeing(asked: Asked) -> str:
    now, person = asked.facts.now, asked.person
    if now.activity == "fall" or (now.posture == "lie" and not asked.facts.pointed("on")):
        return f"{person.he_is} on the floor, so please check on {person.him}"
    return f"{person.he_is} {doing_now(asked.facts)}, and I see nothing wrong"


# intent: how many objects the question must name (None: any number), and its answer
_ANSWERS: dict[str, tuple[int | None, Callable[[Asked], str | None]]] = {
    "activity": (0, _activity),
    "activity_check": (0, _activity_check),
    "summary": (0, lambda asked: told_story(asked.facts, asked.person)),
    "position": (
        0,
        lambda asked: (
            None if asked.query.when else f"{asked.person.he_is} {whereabouts(asked.facts)}"
        ),
    ),
    "distance": (1, lambda asked: f"the {asked.notes[0].kind} is {metres(asked.notes[0])} away"),
    "side": (0, _side),
    "locate": (1, _locate),
    "side_check": (1, _side_check),
    "reach_check": (1, _reach),
    "out_of_reach_check": (1, _reach),
    "closer": (2, _compare),
    "farther": (2, _compare),
    "exists": (1, lambda asked: _verdict(True, asked.located(asked.notes[0]))),
    "inventory": (0, lambda asked: inventory(asked.facts)),
    "touched": (0, _touched),
    "interaction": (1, _interaction),
    "contact_parts": (None, _contact_parts),
    "contact_check": (None, _contact_check),
    "focus": (0, _focus),
    "intent": (0, _intent),
    "destination": (0, _destination),
    "advice": (None, _need),
    "help": (None, _need),
    "steps": (None, _need),
    "route": (None, _route),
    "wellbeing": (0, _wellbeing),
    "unobservable": (None, lambda _: "I can't tell that from what I see"),
}


def reference_answer(facts: Annotation, query: Query) -> str | None:
    wanted, answer = _ANSWERS[query.intent]
    kinds = [kind_of(words) for words in query.objects if kind_of(words) != "floor"]
    notes = [facts.pointed("seat") if kind == "seat" else facts.nearest(kind) for kind in kinds]
    if wanted not in (None, len(notes)) or len(set(kinds)) < len(kinds):
        return None
    if None in notes and query.intent != "unobservable":
        missing = indefinite(query.objects[0 if notes[0] is None else -1].split("est ")[-1])
        return (
            f"No, I can't see {missing}."
            if query.intent == "exists"
            else f"I can't see {missing} here."
        )
    text = answer(
        Asked(facts, query, Pronouns.in_reply_to(query.text), [note for note in notes if note])
    )
    return sentence(text) if text else None
