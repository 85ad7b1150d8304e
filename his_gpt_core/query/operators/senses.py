"""States that take the exact pose, so that they are known only at a moment of the recent past."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.facts import Hidden, Located, Pointed, Raised, Remark, left_out
from his_gpt_core.query.operators.states import at_instant, unless_absent
from his_gpt_core.query.operators.words import Part
from his_gpt_core.query.results import NOT_VISIBLE, Objects, State, Timeline
from his_gpt_core.situation.focus import eye_of, view_of
from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import toward, within_reach
from his_gpt_core.world.intervals import INSTANT_S, NEVER, Intervals
from his_gpt_core.world.scene import SceneObject
from his_gpt_core.world.skeleton import SHOULDERS, WRISTS

_ONE_POSE_S = 2.0  # In a longer window, the last pose stands for only this much of it.
_SHARE_OF_ATTENTION = 0.25  # of the share of whatever gets the most
_STRAIGHT_AHEAD_DEG = 20.0
_PLAIN_SIGHT = 0.4  # the share of an object that nothing hides
_PARTLY_IN_SIGHT = 0.15
_FIELD_OF_VIEW_DEG = 95.0  # to each side
_MOST_SIGHT_LINES = 6
_MOST_TOLD = 4
_OVERHEAD_M = 0.5  # What is this near and still out of reach is too high.
_RAISED_BELOW_SHOULDER_M = 0.05
_HANDS = ("left hand", "right hand")


def _from_the_pose(context: Context, measure: Callable[[Situation, Intervals], Timeline]) -> State:
    def over(window: Intervals) -> Timeline:
        end_s = min(window.end_s, context.subject.latest_s + INSTANT_S)
        last = window & Intervals.between(end_s - _ONE_POSE_S, end_s)
        situation = context.situation_at(end_s - INSTANT_S) if last else None
        if situation is None:
            return Timeline(facts=(Remark("poses not kept"),))
        timeline = measure(situation, last)
        if window.is_instant or timeline.true:
            return timeline
        return Timeline(NEVER, timeline.known, facts=(Remark("only of a moment"),))

    return State(over)


def _nearest_first(situation: Situation, objects: Objects) -> list[Placement]:
    return sorted(map(situation.placement, objects.choices), key=lambda each: each.distance_m)


def _attended(situation: Situation) -> SceneObject | None:
    """What the hands work on, or else what fills the view."""
    handled = (situation.scene.by_id.get(span.object_id) for span in situation.actions)
    return next(filter(None, handled), situation.focus)


def _is_looked_at(situation: Situation, placement: Placement) -> bool:
    item = placement.item
    most = max(situation.attention.values(), default=1.0)
    if (
        item is _attended(situation)
        or situation.attention.get(item.id, 0) > _SHARE_OF_ATTENTION * most
    ):
        return True
    if placement.off_deg("front") >= _STRAIGHT_AHEAD_DEG:
        return False
    return view_of(situation.scene, eye_of(situation.joints), item)[0] > _PLAIN_SIGHT


@LANGUAGE.operator
def looking_at(context: Context, objects: Objects | None = None) -> State:
    """The person attends to one of the objects, as far as head and hands show."""

    def measure(situation: Situation, window: Intervals) -> Timeline:
        if objects is None or objects.is_everything:
            item = _attended(situation)
            if item is None:
                return at_instant(window, [], Remark("nothing in sight"))
            return at_instant(window, [item], Pointed((situation.placement(item),), is_likely=True))
        placements = _nearest_first(situation, objects)
        seen = [each for each in placements if _is_looked_at(situation, each)]
        told = (
            Located(seen[0], "in line of sight")
            if seen
            else Located(placements[0], "not in line of sight")
        )
        return at_instant(window, [each.item for each in seen], told)

    return unless_absent(context, objects, _from_the_pose(context, measure))


@LANGUAGE.operator
def can_see(context: Context, objects: Objects) -> State:
    """One of the objects is in the person's field of view, and nothing hides it."""

    def measure(situation: Situation, window: Intervals) -> Timeline:
        placements = _nearest_first(situation, objects)
        ahead = [each for each in placements if each.off_deg("front") < _FIELD_OF_VIEW_DEG]
        eye = eye_of(situation.joints)
        views = {
            each: view_of(situation.scene, eye, each.item) for each in ahead[:_MOST_SIGHT_LINES]
        }
        seen = [each for each, (share, _) in views.items() if share > _PARTLY_IN_SIGHT]
        if seen:
            return at_instant(
                window, [each.item for each in seen], Located(seen[0], "in plain sight")
            )
        if not ahead:
            return at_instant(window, [], Located(placements[0], "not without turning"))
        blocker_id = views[ahead[0]][1]
        blocker = None if blocker_id is None else situation.scene.by_id.get(blocker_id)
        return at_instant(window, [], Hidden(ahead[0].item, blocker))

    return unless_absent(context, objects, _from_the_pose(context, measure))


@LANGUAGE.operator
def can_reach(context: Context, objects: Objects | None = None) -> State:
    """One of the objects is within an arm's length and a lean."""

    def measure(situation: Situation, window: Intervals) -> Timeline:
        if objects is None or objects.is_everything:
            found = [each for each in toward(situation, "near") if within_reach(situation, each)]
            told = Pointed(tuple(found[:_MOST_TOLD])) if found else Remark("nothing in reach")
            more = left_out(len(found) - _MOST_TOLD, "object")
            return at_instant(window, [each.item for each in found], told, *more)
        placements = _nearest_first(situation, objects)
        found = [each for each in placements if within_reach(situation, each)]
        if found:
            return at_instant(
                window, [each.item for each in found], Located(found[0], "within reach")
            )
        verdict = "too high" if placements[0].distance_m < _OVERHEAD_M else "out of reach"
        return at_instant(window, [], Located(placements[0], verdict))

    return unless_absent(context, objects, _from_the_pose(context, measure))


@LANGUAGE.operator
def raised(context: Context, part: Part = "") -> State:
    """That hand or arm, or either, is up at the height of the shoulder or above."""
    wanted = [hand for hand in _HANDS if part.replace("arm", "hand") in hand]

    def measure(situation: Situation, window: Intervals) -> Timeline:
        rises_m = situation.joints[WRISTS, 2] - situation.joints[SHOULDERS, 2]
        by_hand = dict(zip(_HANDS, rises_m.tolist(), strict=True))
        up = tuple(hand for hand in _HANDS if by_hand[hand] > -_RAISED_BELOW_SHOULDER_M)
        is_up = any(hand in up for hand in wanted)
        is_hidden = any(np.isnan(by_hand[hand]) for hand in wanted) and not is_up
        if not wanted or is_hidden or situation.posture.activity in ("lie", "bend"):
            return Timeline(facts=(Remark("cannot make out"),), reason=NOT_VISIBLE)
        return Timeline(window if is_up else NEVER, window, facts=(Raised(up),))

    return _from_the_pose(context, measure)
