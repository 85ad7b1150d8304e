"""Each person's running state, and the changes in it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.people import ABSENT_AFTER_S
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.answer import Event, FloorPose, PersonState
from his_gpt_core.world.scene import NO_OBJECT, Scene

_CONFIRMED_S = 0.7  # how long a posture or an activity lasts before it is an event


@dataclass
class _Reported:
    state: PersonState
    present: bool = False
    rest: str | None = None  # sit, lie, or empty for on their feet
    activity_ends_s: dict[str, float] = field(default_factory=dict)


def _state(person_id: str, situation: Situation) -> PersonState:
    x, y = situation.position.tolist()
    return PersonState(
        person_id=person_id,
        last_seen_s=situation.now_s,
        present=True,
        joints=situation.joints,
        pose=FloorPose(x, y, float(np.arctan2(situation.forward[1], situation.forward[0]))),
        posture=situation.posture.activity,
        activities=tuple(span.activity for span in situation.actions),
        support_id=situation.posture.object_id,
        contact_ids=tuple(situation.contacts),
        focus_id=situation.focus.id if situation.focus else NO_OBJECT,
    )


def _changes(reported: _Reported, person_id: str, situation: Situation) -> list[Event]:
    events, posture, support = [], situation.posture, situation.support
    rest = posture.activity if posture.activity in ("sit", "lie") else ""
    if posture.duration_s >= _CONFIRMED_S and rest != reported.rest:
        place = f" on the {support.label}" if support else ""
        low = situation.joints[0, 2] - situation.scene.floor_z < 0.3
        if rest == "lie" and (support.is_floor if support else low):
            events.append(
                Event(
                    "lying_on_floor",
                    person_id,
                    posture.start_s,
                    "is lying on the floor",
                    posture.object_id,
                )
            )
        elif reported.rest is not None:  # nobody sat down who was already sitting when first seen
            kind = {"sit": "sat_down", "lie": "lay_down", "": "stood_up"}[rest]
            events.append(
                Event(
                    kind,
                    person_id,
                    posture.start_s,
                    kind.replace("_", " ") + place,
                    posture.object_id,
                )
            )
        reported.rest = rest
    for span in situation.actions:
        if span.duration_s >= _CONFIRMED_S:
            if span.start_s > reported.activity_ends_s.get(span.activity, -np.inf) + 1.0:
                events.append(
                    Event("activity", person_id, span.start_s, span.activity, span.object_id)
                )
            reported.activity_ends_s[span.activity] = span.end_s
    return events


class Watcher:
    def __init__(self) -> None:
        self._reported: dict[Person, _Reported] = {}

    def update(
        self, people: list[Person], scene: Scene, now_s: float
    ) -> tuple[list[PersonState], list[Event]]:
        self._reported = {
            person: self._reported[person] for person in people if person in self._reported
        }
        states, events = [], []
        for person in sorted(people, key=lambda person: person.id):
            reported = self._reported.get(person)
            if reported is None or reported.state.last_seen_s < person.last_seen_s:
                situation = person.situation(scene)
                state = _state(person.id, situation)
                person.keep(situation)
                reported = self._reported.setdefault(person, _Reported(state))
                if not reported.present:
                    events.append(Event("appeared", person.id, state.last_seen_s, "appeared"))
                    reported.rest = None
                reported.state, reported.present = state, True
                events += _changes(reported, person.id, situation)
            if reported.present and now_s - reported.state.last_seen_s > ABSENT_AFTER_S:
                reported.present = False
                events.append(Event("left", person.id, reported.state.last_seen_s, "left"))
            states.append(replace(reported.state, present=reported.present))
        return states, events
