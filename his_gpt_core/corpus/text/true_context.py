"""A Context for queries about an annotated moment, in which they find the truth and no estimate."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.memory.clock import Clock
from his_gpt_core.memory.history import History, Viewpoint
from his_gpt_core.memory.store import Store
from his_gpt_core.model.his_gpt.cue_words import phases
from his_gpt_core.query.context import Context
from his_gpt_core.situation.forecast import Forecast, Goal
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.activities import POSTURES, Span
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint

_WRISTS_OF = {
    "left": [Joint.LEFT_WRIST],
    "right": [Joint.RIGHT_WRIST],
    "both": [Joint.LEFT_WRIST, Joint.RIGHT_WRIST],
}


@cache
def _empty_store() -> Store:
    """Nothing is ever written to it: a clip is all of the person's past."""
    return Store()


def _annotated_scene(scene: Scene, annotation: Annotation) -> Scene:
    """The floor, the walls and the annotated objects, each labelled with its annotated kind."""
    kinds = {note.id: note.kind for note in annotation.objects}
    items: list[SceneObject] = []
    for item in scene.objects:
        if item.is_structure or kinds.get(item.id) == item.label:
            items.append(item)
        elif item.id in kinds:
            items.append(replace(item, label=kinds[item.id]))
    return Scene(tuple(items), floor_z=scene.floor_z)


def _extend(spans: list[Span], span: Span) -> None:
    """Appends the span, or joins it to the last one if it continues that."""
    last = spans[-1] if spans else None
    continues = (span.activity, span.object_id, span.start_s)
    if last and (last.activity, last.object_id, last.end_s) == continues:
        spans[-1] = replace(last, end_s=span.end_s)
    else:
        spans.append(span)


def _true_timeline(annotation: Annotation, bounds_s: Sequence[float]) -> list[Span]:
    """The phases that the cue reader tells. Each lasts over any flicker or pause that follows it.

    Args:
        bounds_s: When each of the annotation's moments begins, and then when the last one ends.
    """
    runs = phases([moment.activity or "stand" for moment in annotation.moments])
    steps = [step for run in runs for step in run]
    postures: list[Span] = []
    actions: list[Span] = []
    for step, next_step in zip(steps, [*steps[1:], len(annotation.moments)], strict=True):
        moment = annotation.moments[step]
        start_s = bounds_s[step]
        end_s = bounds_s[next_step]
        posture = moment.posture if moment.posture in POSTURES else "stand"
        _extend(postures, Span(posture, start_s, end_s, moment.support_id))
        if moment.activity and moment.activity not in POSTURES:
            _extend(actions, Span(moment.activity, start_s, end_s, moment.object_id))
    return sorted(postures + actions, key=lambda span: span.start_s)


def _true_situation(
    measured: Situation, annotation: Annotation, times: Float[np.ndarray, " steps"]
) -> Situation:
    scene = _annotated_scene(measured.scene, annotation)
    true = Situation(scene, measured.motion, recogniser=None)
    true.track = measured.track
    # What is not annotated still hides things, and still stands in the way.
    true.attention = {key: share for key, share in measured.attention.items() if key in scene.by_id}
    true.reach = measured.reach
    handled = annotation.pointed("touching")
    if handled and annotation.hand in _WRISTS_OF:  # A skeleton has no fingers to touch it with.
        true.contacts[handled.id] = _WRISTS_OF[annotation.hand]

    bounds_s = [measured.motion.start_s, *times[:-1].tolist(), measured.now_s]
    true.timeline = _true_timeline(annotation, bounds_s)
    true.postures = [span for span in true.timeline if span.activity in POSTURES]

    goal = annotation.pointed("heading")
    goals = (Goal(scene.by_id[goal.id], 1.0, annotation.next_activity),) if goal else ()
    true.forecast = Forecast(goals, true.track, true.posture.activity == "walk", lambda: true.reach)
    return true


def true_context(
    measured: Situation, annotation: Annotation, times: Float[np.ndarray, " steps"]
) -> Context:
    """One person, seen for as long as the annotation's story lasts, among its objects alone.

    Args:
        measured: The situation that was annotated.
        times: Those of the annotation's moments, in seconds.
    """
    situation = _true_situation(measured, annotation, times)
    first_seen_s = situation.timeline[0].start_s
    now_s = situation.now_s
    person = Person("", window_s=now_s - first_seen_s, key=0)
    person.keep(situation)
    person.settled_until_s = first_seen_s  # Nothing before this is read from the poses.
    viewpoint = Viewpoint(_empty_store(), situation.scene, now_s, offset_s=0.0)
    history = History(viewpoint, (person.key,), "", "", first_seen_s, now_s, tracked=person)
    return Context(situation.scene, now_s, Clock(), lambda: [history], history)
