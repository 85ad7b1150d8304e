"""What is true of one person in one room at one moment (appendix A.1).

Captions are written from it, and queries are run on its `true_context`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.text.pose_narration import narrate_pose
from his_gpt_core.corpus.text.scene_graph import Edge, referring_expressions, scene_graph
from his_gpt_core.model.his_gpt.cue_words import SIDES, phases
from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import toward
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, ANNOTATED_ACTIVITIES, OTHER, Span
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import NO_OBJECT, SceneObject
from his_gpt_core.world.skeleton import JOINT_NAMES, WRISTS

RESTING = ("sit", "lie")
# Where spans overlap, the later posture in this list wins.
_POSTURES = ("stand", "walk", "run", "bend", "crouch", "kneel", "crawl", "sit", "lie", "stand up")
_IN_PASSING = ("", "stand", "walk", "carry", "bend", "crouch")  # Never what someone means to do.
_ON_THE_WAY = ("walk", "stand", "carry")  # During these, the next object is the destination.

_SPAN_SLACK_S = 0.05  # A span also covers this much time at either end.
_LOOKAHEAD_STEP_S = 0.3
_MOMENT_STEP_S = 0.4
_ROUNDING_S = 1e-6
# Both hands are at an object if they are this near it, and this alike in their distance.
_BOTH_HANDS_NEAR_M = 0.3
_BOTH_HANDS_ALIKE_M = 0.04


@dataclass(frozen=True)
class ObjectNote:
    """One object, as it stands to the person.

    Attributes:
        expression: A referring expression, such as `the lamp on the desk`.
        side: One of SIDES, in the person's own frame.
        relation: With `distance_m`, appendix A.1's position.
        distance_m: To its nearest edge.
        joints: The names of those that touch it.
    """

    id: int
    kind: str
    expression: str
    side: str
    relation: str
    distance_m: float
    joints: Sequence[str]


@dataclass(frozen=True)
class Moment:
    """What the person does at one time.

    Attributes:
        activity: What one would say first: drinking rather than sitting. Empty where unknown.
        object_id: The activity's object, or NO_OBJECT.
        support_id: What they sit or lie on, or NO_OBJECT.
    """

    activity: str
    posture: str
    object_id: int
    support_id: int


@dataclass(frozen=True)
class Annotation:
    """All the facts that texts about one moment may state.

    Attributes:
        moments: In order of time. The last is now.
        pose: Clauses from `narrate_pose`.
        pointers: The object's id for each of the cue reader's POINTERS that is known, or
            NO_OBJECT where there is known to be none.
        hand: Which is at the handled object: `left`, `right`, `both` or `none`. Empty if hidden.
        next_activity: Empty where nothing follows.
    """

    objects: Sequence[ObjectNote]
    edges: Sequence[Edge]
    moments: Sequence[Moment]
    pose: Sequence[str]
    pointers: Mapping[str, int]
    hand: str
    next_activity: str

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Annotation:
        """The inverse of `dataclasses.asdict`."""
        nested: dict[str, Any] = {
            "objects": [ObjectNote(**row) for row in record["objects"]],
            "edges": [Edge(**row) for row in record["edges"]],
            "moments": [Moment(**row) for row in record["moments"]],
        }
        return cls(**record | nested)

    @property
    def now(self) -> Moment:
        return self.moments[-1]

    @property
    def story(self) -> list[Moment]:
        """The last few things done, in order."""
        runs = phases([moment.activity or "stand" for moment in self.moments])
        return [self.moments[run[-1]] for run in runs]

    @property
    def kinds(self) -> list[str]:
        """Each kind of object once, in the order of `objects`."""
        return list(dict.fromkeys(note.kind for note in self.objects))

    def note(self, object_id: int | None) -> ObjectNote | None:
        """The object with this id, if it is annotated."""
        return next((note for note in self.objects if note.id == object_id), None)

    def pointed(self, pointer: str) -> ObjectNote | None:
        """The object that a pointer such as `left` or `looking` picks out."""
        return self.note(self.pointers.get(pointer))

    def nearest(self, kind: str) -> ObjectNote | None:
        """The nearest object of a kind, which may be a wider word such as `seat`."""
        fitting = (note for note in self.objects if is_a(note.kind, kind))
        return min(fitting, key=lambda note: note.distance_m, default=None)


def _active_at(spans: Sequence[Span], time_s: float) -> dict[str, int]:
    """Each activity that is going on, as annotations call it, and its object."""
    active = {}
    for span in spans:
        if span.start_s - _SPAN_SLACK_S <= time_s <= span.end_s + _SPAN_SLACK_S:
            row = ACTIVITY_TABLE.get(span.activity)
            name = row.annotated_as if row and row.annotated_as else span.activity
            active[name] = span.object_id
    return active


def moment_at(spans: Sequence[Span], time_s: float) -> Moment:
    """One posture and one activity, out of all the spans that cover a time."""
    active = _active_at(spans, time_s)
    posture = next((name for name in reversed(_POSTURES) if name in active), "stand")
    support_id = active[posture] if posture in RESTING else NO_OBJECT
    actions = [name for name in active if name in ANNOTATED_ACTIVITIES and name not in _POSTURES]
    if actions:
        return Moment(actions[-1], posture, active[actions[-1]], support_id)
    is_unknown = not active or (OTHER in active and posture == "stand")
    return Moment("" if is_unknown else posture, posture, support_id, support_id)


def upcoming(spans: Sequence[Span], now_s: float) -> Moment | None:
    """The next thing done that is more than standing or walking."""
    now = moment_at(spans, now_s)
    end_s = max(span.end_s for span in spans)
    for time_s in np.arange(now_s, end_s, _LOOKAHEAD_STEP_S):
        moment = moment_at(spans, float(time_s))
        if moment.activity not in (*_IN_PASSING, now.activity):
            return moment
    return None


def _first_id(placements: Sequence[Placement]) -> int:
    return placements[0].item.id if placements else NO_OBJECT


def _pointers(
    situation: Situation, placements: Sequence[Placement], now: Moment, coming: Moment | None
) -> dict[str, int]:
    things = [each for each in placements if not (each.item.is_structure or each.item.is_floor)]
    around = [each for each in things if each.item.id != now.support_id]
    around.sort(key=lambda each: each.distance_m)
    narrowed = copy(situation)
    narrowed.placements = around
    pointers = {side: _first_id(toward(narrowed, side)) for side in (*SIDES, "near")}

    handled_id = NO_OBJECT if now.activity in RESTING else now.object_id
    around_ids = {each.item.id for each in around}
    watched_ids = (object_id for object_id in situation.attention if object_id in around_ids)
    watched_id = next(watched_ids, pointers["front"])
    pointers["on"] = now.support_id
    pointers["touching"] = handled_id
    pointers["looking"] = watched_id if handled_id == NO_OBJECT else handled_id
    pointers["seat"] = _first_id([each for each in around if is_a(each.item.label, "seat")])

    if now.posture in RESTING:
        pointers["heading"] = NO_OBJECT
    elif coming and coming.object_id != NO_OBJECT and now.activity in _ON_THE_WAY:
        pointers["heading"] = coming.object_id
    return pointers


def _hand(situation: Situation, handled: SceneObject | None) -> str:
    if handled is None:
        return "none"
    wrists = situation.joints[WRISTS]
    if np.isnan(wrists).any():
        return ""
    (left_m, right_m), _ = shape_of(handled).surface.query(wrists)
    if abs(left_m - right_m) < _BOTH_HANDS_ALIKE_M and left_m < _BOTH_HANDS_NEAR_M:
        return "both"
    return "left" if left_m < right_m else "right"


def _object_note(situation: Situation, placement: Placement, expression: str) -> ObjectNote:
    item = placement.item
    return ObjectNote(
        id=item.id,
        kind=kind_of(item.label),
        expression=expression,
        side=placement.side,
        relation=situation.relations[item.id],
        distance_m=round(placement.distance_m, 2),
        joints=[JOINT_NAMES[joint] for joint in situation.contacts.get(item.id, [])],
    )


def annotate(
    situation: Situation,
    items: Sequence[SceneObject],
    spans: Sequence[Span],
    times: Float[np.ndarray, " steps"],
) -> Annotation:
    """Annotate the situation's last instant.

    Args:
        items: The only objects that the annotation mentions.
        spans: The true activities. They may run past the present.
        times: In seconds, ending now. Each gets a `Moment`.
    """
    moments = [moment_at(spans, float(time_s)) for time_s in times]
    coming = upcoming(spans, situation.now_s)
    placements = [situation.placement(item) for item in items]
    edges = scene_graph(items)
    expressions = referring_expressions(items, edges)
    pointers = _pointers(situation, placements, moments[-1], coming)
    return Annotation(
        objects=[_object_note(situation, each, expressions[each.item.id]) for each in placements],
        edges=edges,
        moments=moments,
        pose=narrate_pose(situation.joints),
        pointers=pointers,
        hand=_hand(situation, situation.scene.by_id.get(pointers["touching"])),
        next_activity=coming.activity if coming else "",
    )


def moment_times(situation: Situation) -> Float[np.ndarray, " steps"]:
    """Even steps through all of the motion, ending now, for where no encoder sets them."""
    start_s = situation.motion.start_s - _ROUNDING_S
    return np.arange(situation.now_s, start_s, -_MOMENT_STEP_S)[::-1]
