"""What is true of one person in one room at one moment (appendix A.1). Captions and answers are written from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.store import Episode
from his_gpt_core.corpus.text.pose_narration import narrate_pose
from his_gpt_core.corpus.text.scene_graph import Edge, referring_expressions, scene_graph
from his_gpt_core.model.his_gpt.cue_words import SIDES, phases
from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import toward
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, ANNOTATED_ACTIVITIES, Span
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import NO_OBJECT, SceneObject
from his_gpt_core.world.skeleton import JOINT_NAMES, WRISTS

RESTING = ("sit", "lie")
_TOLD_AS = {name: row.annotated_as for name, row in ACTIVITY_TABLE.items() if row.annotated_as}
_POSTURES = (
    "stand",
    "walk",
    "run",
    "bend",
    "crouch",
    "kneel",
    "crawl",
    "sit",
    "lie",
    "stand up",
)  # later ones win
_IN_PASSING = ("", "stand", "walk", "carry", "bend", "crouch")
_HAND_M = 0.3


@dataclass(frozen=True)
class ObjectNote:
    """`relation` and `distance_m`, to the nearest edge, are A.1's position; `joints` are those that touch it."""

    id: int
    kind: str
    expression: str
    side: str
    relation: str
    distance_m: float
    joints: Sequence[str]


@dataclass(frozen=True)
class Moment:
    """`activity` is what one would say first: drinking rather than sitting. It is empty where unknown."""

    activity: str
    posture: str
    object_id: int
    support_id: int


@dataclass(frozen=True)
class Annotation:
    """`pointers` gives the object for each of the cue reader's POINTERS that is known, or NO_OBJECT for none."""

    objects: Sequence[ObjectNote]
    edges: Sequence[Edge]
    moments: Sequence[Moment]
    pose: Sequence[str]
    pointers: Mapping[str, int]
    hand: str
    next_activity: str

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Annotation:
        parts = {"objects": ObjectNote, "edges": Edge, "moments": Moment}
        lists: dict[str, Any] = {
            name: [kind(**row) for row in record[name]] for name, kind in parts.items()
        }
        return cls(**record | lists)

    @property
    def now(self) -> Moment:
        return self.moments[-1]

    @property
    def story(self) -> list[Moment]:
        """The last few things done, in order."""
        runs = phases([moment.activity or "stand" for moment in self.moments])
        return [self.moments[run[-1]] for run in runs]

    def note(self, object_id: int | None) -> ObjectNote | None:
        return next((note for note in self.objects if note.id == object_id), None)

    def pointed(self, pointer: str) -> ObjectNote | None:
        return self.note(self.pointers.get(pointer))

    def nearest(self, kind: str) -> ObjectNote | None:
        fitting = (note for note in self.objects if is_a(note.kind, kind))
        return min(fitting, key=lambda note: note.distance_m, default=None)


def moment_at(spans: Sequence[Span], time_s: float) -> Moment:
    active = {
        _TOLD_AS.get(span.activity, span.activity): span.object_id
        for span in spans
        if span.start_s - 0.05 <= time_s <= span.end_s + 0.05
    }
    posture = next((name for name in reversed(_POSTURES) if name in active), "stand")
    support_id = active[posture] if posture in RESTING else NO_OBJECT
    action = next(
        (
            name
            for name in reversed(active)
            if name in ANNOTATED_ACTIVITIES and name not in _POSTURES
        ),
        None,
    )
    if action:
        return Moment(action, posture, active[action], support_id)
    known = active and ("other" not in active or posture != "stand")
    return Moment(posture if known else "", posture, support_id, support_id)


def upcoming(spans: Sequence[Span], now_s: float) -> Moment | None:
    """The next thing done that is more than standing or walking."""
    now = moment_at(spans, now_s)
    later = (
        moment_at(spans, float(t)) for t in np.arange(now_s, max(span.end_s for span in spans), 0.3)
    )
    return next((m for m in later if m.activity not in (*_IN_PASSING, now.activity)), None)


def _pointers(situation: Situation, placements: Sequence[Placement], now: Moment) -> dict[str, int]:
    listed = copy(situation)
    listed.placements = sorted(
        (p for p in placements if p.item.id != now.support_id), key=lambda p: p.distance_m
    )

    def first(found: Sequence[Placement]) -> int:
        return found[0].item.id if found else NO_OBJECT

    pointers = {side: first(toward(listed, side)) for side in (*SIDES, "near")}
    handled = now.object_id if now.activity not in RESTING else NO_OBJECT
    ids = {placement.item.id for placement in listed.placements}
    seen = next(
        (object_id for object_id in situation.attention if object_id in ids), pointers["front"]
    )
    return pointers | {
        "on": now.support_id,
        "touching": handled,
        "looking": handled if handled != NO_OBJECT else seen,
        "seat": first(
            [placement for placement in listed.placements if is_a(placement.item.label, "seat")]
        ),
    }


def _hand(situation: Situation, item: SceneObject | None) -> str:
    wrists = situation.joints[WRISTS]
    if item is None or np.isnan(wrists).any():
        return "none" if item is None else ""
    left, right = shape_of(item).surface.query(wrists)[0]
    return (
        "both"
        if abs(left - right) < 0.04 and left < _HAND_M
        else "left"
        if left < right
        else "right"
    )


def annotate(
    situation: Situation,
    items: Sequence[SceneObject],
    spans: Sequence[Span],
    times: Float[np.ndarray, " steps"],
) -> Annotation:
    """About `items` alone, with a moment for each of `times`. `spans` are the truth, and may run past the present."""
    moments = [moment_at(spans, float(time_s)) for time_s in times]
    now, placements, edges = (
        moments[-1],
        [situation.placement(item) for item in items],
        scene_graph(items),
    )
    expressions = referring_expressions(items, edges)
    notes = [
        ObjectNote(
            item.id,
            kind_of(item.label),
            expressions[item.id],
            placement.side,
            situation.relations[item.id],
            round(placement.distance_m, 2),
            [JOINT_NAMES[joint] for joint in situation.contacts.get(item.id, [])],
        )
        for item, placement in zip(items, placements, strict=True)
    ]
    things = [
        placement
        for placement in placements
        if not (placement.item.is_structure or placement.item.is_floor)
    ]
    pointers, coming = _pointers(situation, things, now), upcoming(spans, situation.now_s)
    if now.posture in RESTING:
        pointers["heading"] = NO_OBJECT
    elif coming and coming.object_id != NO_OBJECT and now.activity in ("walk", "stand", "carry"):
        pointers["heading"] = coming.object_id
    hand = _hand(situation, situation.scene.by_id.get(pointers["touching"]))
    pose = narrate_pose(situation.joints)
    return Annotation(
        notes, edges, moments, pose, pointers, hand, coming.activity if coming else ""
    )


def annotate_episode(episode: Episode) -> Annotation:
    """At its end, about every object, with a moment every 0.4 s."""
    situation = Situation(episode.scene, episode.motion, recogniser=None)
    times = np.arange(situation.now_s, episode.motion.start_s - 1e-6, -0.4)[::-1]
    return annotate(
        situation, [each.item for each in situation.placements], episode.whole_spans, times
    )
