"""Each person's running state, and the changes in it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import ABSENT_AFTER_S
from his_gpt_core.world.activities import Span
from his_gpt_core.world.answer import Event, FloorPose, PersonState
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import Joint

_CONFIRMED_S = 0.7  # How long a posture or an activity lasts before it is an event.
_SAME_ACTIVITY_S = 1.0  # One that starts again this soon has not stopped.
_FALL_SEEN_THROUGH_S = 0.5  # A fast crouch may look like a fall until this long after it.
_SAME_FALL_S = 3.0
_ON_THE_FLOOR_M = 0.3  # the pelvis's height, where no object is beneath it
_STILL_DOWN_S = 600.0  # Someone lost on the floor and found there this soon has not been up.
_REST_EVENTS = {"sit": "sat_down", "lie": "lay_down", "": "stood_up"}


@dataclass
class _Reported:
    """What has been said of one person.

    Attributes:
        was_announced: They are no ghost, and `appeared` has been raised.
        rest: `sit`, `lie`, or empty for on their feet. None until it is known.
        fall_end_s: The end of the last fall that was reported.
        is_down: They fell or lay on the floor, and have not been seen on their feet since.
        was_lost_down: That they were lost from view like that has been reported.
    """

    state: PersonState
    situation: Situation
    present: bool = False
    was_announced: bool = False
    rest: str | None = None
    activity_ends_s: dict[str, float] = field(default_factory=dict)
    fall_end_s: float = -math.inf
    is_down: bool = False
    was_lost_down: bool = False


def _state(person_id: str, situation: Situation) -> PersonState:
    x, y = situation.position.tolist()
    return PersonState(
        person_id=person_id,
        last_seen_s=situation.now_s,
        present=True,
        joints=situation.joints,
        pose=FloorPose(x, y, math.atan2(situation.forward[1], situation.forward[0])),
        posture=situation.posture.activity,
        activities=tuple(span.activity for span in situation.actions),
        support_id=situation.posture.object_id,
        contact_ids=tuple(situation.contacts),
        focus_id=situation.focus.id if situation.focus else NO_OBJECT,
    )


def _is_on_the_floor(situation: Situation) -> bool:
    if situation.support is not None:
        return situation.support.is_floor
    return bool(situation.joints[Joint.PELVIS, 2] - situation.scene.floor_z < _ON_THE_FLOOR_M)


def _posture_events(reported: _Reported) -> list[Event]:
    situation, person_id = reported.situation, reported.state.person_id
    posture = situation.posture
    rest = posture.activity if posture.activity in ("sit", "lie") else ""
    if posture.duration_s < _CONFIRMED_S:
        return []
    lies_on_the_floor = rest == "lie" and _is_on_the_floor(situation)
    if (
        posture.activity in ("stand", "walk")
        and posture.start_s > reported.fall_end_s - _CONFIRMED_S
    ):
        reported.is_down = reported.was_lost_down = False
    if rest == reported.rest:
        return []
    was_known = reported.rest is not None
    reported.rest = rest
    if lies_on_the_floor:
        reported.is_down = True
        text = "is lying on the floor"
        return [Event("lying_on_floor", person_id, posture.start_s, text, posture.object_id)]
    is_only_crouching = not rest and reported.is_down
    if not was_known or is_only_crouching:  # Nobody sat down who was sitting when first seen.
        return []
    kind = _REST_EVENTS[rest]
    place = f" on the {situation.support.label}" if situation.support else ""
    text = kind.replace("_", " ") + place
    return [Event(kind, person_id, posture.start_s, text, posture.object_id)]


def _activity_events(reported: _Reported) -> list[Event]:
    events = []
    for span in reported.situation.actions:
        if span.duration_s >= _CONFIRMED_S and span.activity != "fall":
            last_end_s = reported.activity_ends_s.get(span.activity, -math.inf)
            if span.start_s > last_end_s + _SAME_ACTIVITY_S:
                person_id = reported.state.person_id
                events.append(
                    Event("activity", person_id, span.start_s, span.activity, span.object_id)
                )
            reported.activity_ends_s[span.activity] = span.end_s
    return events


def _new_falls(reported: _Reported) -> list[Span]:
    falls = (span for span in reported.situation.timeline if span.activity == "fall")
    return [span for span in falls if span.start_s > reported.fall_end_s + _SAME_FALL_S]


def _fall_events(reported: _Reported, falls: list[Span]) -> list[Event]:
    events = []
    for span in falls:
        reported.fall_end_s = span.end_s
        reported.is_down = True
        events.append(Event("fell", reported.state.person_id, span.start_s, "fell"))
        events.append(Event("activity", reported.state.person_id, span.start_s, "fall"))
    return events


def _changes(reported: _Reported) -> list[Event]:
    seen_through_s = reported.situation.now_s - _FALL_SEEN_THROUGH_S
    falls = [span for span in _new_falls(reported) if span.end_s <= seen_through_s]
    return _fall_events(reported, falls) + _posture_events(reported) + _activity_events(reported)


def _lost(reported: _Reported) -> list[Event]:
    """Someone who goes down and is then lost from view has not left."""
    person_id, last_seen_s = reported.state.person_id, reported.state.last_seen_s
    unreported = _new_falls(reported)
    if unreported:
        reported.fall_end_s = unreported[-1].end_s
        reported.is_down = True
    if not reported.is_down:
        return [Event("left", person_id, last_seen_s, "left")]
    if reported.was_lost_down:
        return []
    reported.was_lost_down = True
    if last_seen_s - reported.fall_end_s < _SAME_FALL_S:
        return [Event("last_seen_falling", person_id, last_seen_s, "was last seen falling")]
    return [Event("last_seen_on_floor", person_id, last_seen_s, "was last seen on the floor")]


class ChangeDetector:
    """Tells each change once. Use it from one thread."""

    def __init__(self) -> None:
        self._reported: dict[Person, _Reported] = {}

    def update(
        self, people: list[Person], scene: Scene, now_s: float
    ) -> tuple[list[PersonState], list[Event]]:
        self._reported = {each: self._reported[each] for each in people if each in self._reported}
        states, events = [], []
        for person in sorted(people, key=lambda person: person.id):
            events += self._follow(person, scene)
            reported = self._reported[person]
            if reported.present and now_s - reported.state.last_seen_s > ABSENT_AFTER_S:
                reported.present = False
                events += _lost(reported) if person.is_confirmed else []
            states.append(replace(reported.state, present=reported.present))
        return states, events

    def _follow(self, person: Person, scene: Scene) -> list[Event]:
        reported = self._reported.get(person)
        if reported and reported.state.last_seen_s >= person.last_seen_s:
            return []
        situation = person.situation(scene)
        state = _state(person.id, situation)
        person.keep(situation)
        reported = self._reported.setdefault(person, _Reported(state, situation))
        away_s = situation.motion.start_s - reported.state.last_seen_s
        has_arrived = not (reported.present and reported.was_announced)
        reported.state = state
        reported.situation = situation
        reported.present = True
        if not person.is_confirmed:  # It may be a ghost.
            return []
        reported.was_announced = True
        if not has_arrived or (reported.is_down and away_s < _STILL_DOWN_S):
            return _changes(reported)
        reported.rest = None
        return [Event("appeared", person.id, state.last_seen_s, "appeared"), *_changes(reported)]
