"""Routes and plans, for the person or for the robot."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from his_gpt_core.query.context import LANGUAGE, Context
from his_gpt_core.query.errands import best_kind, errand_for, errand_with, nearest_of, serves
from his_gpt_core.query.facts import Heading, Itinerary, Remark, Unserved, WhichOne
from his_gpt_core.query.lookup import single
from his_gpt_core.query.needs import Errand, known_needs
from his_gpt_core.query.operators.words import NeedName, Style, Verb
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NO_SUCH_OBJECT,
    NO_WAY,
    Areas,
    Objects,
    Plan,
    UnknownError,
)
from his_gpt_core.query.surveys import doing_at
from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.planner import Planner, Reach, Route
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.kinds import is_a

_SEATED = ("sit", "lie", "crouch")
_FALLBACK_NEEDS = ("read", "watch", "light", "air", "rest")  # offered if the likeliest can't be met
_BEYOND_PERSONAL_SPACE_M = 0.1
_NEAR_ENOUGH_M = 0.3
_MOST_CHOICES = 8


@dataclass(frozen=True)
class _Walker:
    reach: Reach
    forward: np.ndarray
    actor: str


def _walker(context: Context, is_robot: bool) -> _Walker:
    if not is_robot:
        return _Walker(context.situation.reach, context.situation.forward, "person")
    robot = context.robot
    if robot.pose is None:
        message = "the robot's own pose is not known, so I can't plan for it"
        raise HisError(ErrorCode.NO_ROBOT_POSE, message)
    present = [each.situation for each in context.everyone() if each.is_present]
    reach = Planner(context.scene).reach(
        np.array([robot.pose.x, robot.pose.y]),
        robot.radius_m,
        people=[situation.position for situation in present if situation],
        personal_space_m=robot.personal_space_m,
    )
    forward = np.array([np.cos(robot.pose.yaw_rad), np.sin(robot.pose.yaw_rad)])
    return _Walker(reach, forward, "robot")


def _planned(
    context: Context,
    walker: _Walker,
    style: str,
    route: Route | None,
    target: np.ndarray,
    errand: Errand | None = None,
) -> Itinerary:
    itinerary = Itinerary(style, walker.actor, errand, route, walker.forward, target)
    situation = context.situation if walker.actor == "person" else context.situation_if_any
    if situation is not None and errand is not None:
        itinerary = replace(itinerary, placement=situation.placement(errand.item))
    if situation is None or walker.actor == "robot":
        return itinerary
    posture = situation.posture
    return replace(itinerary, is_seated=posture.activity in _SEATED, seat_id=posture.object_id)


def _as_plan(itinerary: Itinerary) -> Plan:
    if itinerary.route is None:
        return Plan(facts=(itinerary,), reason="" if itinerary.is_there else NO_WAY)
    return Plan(itinerary.route.points.round(3).tolist(), facts=(itinerary,))


def _run_errand(context: Context, walker: _Walker, style: str, errand: Errand) -> Itinerary:
    item, first = errand.item, errand.stop or errand.item
    if walker.actor == "person" and item is context.situation.support and not item.is_floor:
        return replace(_planned(context, walker, style, None, item.centre, errand), is_there=True)
    route = walker.reach.route(first)
    target = shape_of(first).nearest_xy(route.points[-1]) if route else first.centre
    return _planned(context, walker, style, route, target, errand)


def _serving(context: Context, walker: _Walker, need: str, may_stop: bool) -> Errand:
    errand = errand_for(context.scene, walker.reach, known_needs()[need], may_stop)
    if errand is None:
        raise UnknownError(NO_SUCH_OBJECT, Unserved(best_kind(known_needs()[need])))
    return errand


@LANGUAGE.operator
def route(context: Context, objects: Objects) -> Plan:
    """The way to an object. Its value is the route's corners."""
    item = single(context, objects)
    walker = _walker(context, context.robot.is_actor)
    return _as_plan(_run_errand(context, walker, "route", Errand(item)))


@LANGUAGE.operator_named("route")
def route_to_area(context: Context, area: Areas) -> Plan:
    """The way into an area."""
    if not area.members:
        raise UnknownError(NO_SUCH_OBJECT, *area.facts)
    walker = _walker(context, context.robot.is_actor)
    anchors = {
        each: np.asarray(areas_of(context.scene).anchor_of(each.id)) for each in area.members
    }
    goal = min(anchors, key=lambda each: float(np.linalg.norm(anchors[each] - walker.reach.start)))
    way = walker.reach.route(anchors[goal])
    ahead = 2 * way.points[-1] - way.points[-2] if way and len(way.points) > 1 else anchors[goal]
    return _as_plan(replace(_planned(context, walker, "route", way, ahead), area=goal))


@LANGUAGE.operator_named("route")
def route_for_need(context: Context, need: NeedName) -> Plan:
    """The way to whatever serves a need."""
    walker = _walker(context, context.robot.is_actor)
    return _as_plan(_run_errand(context, walker, "route", _serving(context, walker, need, False)))


@LANGUAGE.operator
def plan(
    context: Context,
    style: Style,
    need: NeedName = "",
    objects: Objects | None = None,
    verb: Verb = "",
) -> Plan:
    """How to meet a need or use an object: as advice, as help to give, or step by step."""
    walker = _walker(context, context.robot.is_actor)
    wanted = known_needs().get(need)
    if objects is not None:
        is_only_mentioned = wanted is not None and not _is_a_means(objects, need)
        if not is_only_mentioned:
            item = single(context, objects, any_will_do=True)
            return _as_plan(_run_errand(context, walker, style, errand_with(item, wanted, verb)))
    if need:
        return _as_plan(_run_errand(context, walker, style, _serving(context, walker, need, True)))
    if style == "help":
        return _unasked(context, walker)
    choices = WhichOne(context.scene.things[:_MOST_CHOICES], same_kind=False)
    raise UnknownError(AMBIGUOUS, choices)


def _is_a_means(objects: Objects, need: str) -> bool:
    """`Put the milk in the fridge` names a means, and `keep the milk cold` does not."""
    wanted = known_needs()[need]
    kinds = [kind for choice, _ in wanted.choices for kind in choice]
    is_of_a_kind = any(is_a(objects.kind, kind) for kind in kinds)
    return is_of_a_kind or any(serves(item, wanted) for item in objects.choices)


def _unasked(context: Context, walker: _Walker) -> Plan:
    """No need was named, so guess one from what the person is doing."""
    situation = context.situation
    now = doing_at(context, context.moment)
    assert now is not None
    posture = now.records[-1]
    if posture.value == "lie" and is_a(posture.label, "floor"):
        return Plan(facts=(now, Remark("ask if all is well")))
    if now.records[0].value == "walk" and situation.forecast.goals:
        goal = situation.forecast.goals[0]
        heading = Heading("intent", (goal,), situation.placement(goal.item))
        return Plan(facts=(heading, Remark("keep the way clear")))
    for name in (ACTIVITY_TABLE[now.records[0].value].need, *_FALLBACK_NEEDS):
        need = known_needs()[name]
        kinds, steps = need.choices[0]
        found = nearest_of(context.scene, walker.reach, kinds)
        if found and found[0] is not situation.support:
            errand = Errand(found[0], tuple(steps), need.goal, need.role)
            return _as_plan(replace(_run_errand(context, walker, "help", errand), guessed_from=now))
    raise UnknownError(AMBIGUOUS, Remark("best to ask"))


@LANGUAGE.operator
def approach(context: Context) -> Plan:
    """The robot's way to a polite distance from the person, in front of them if it can."""
    walker = _walker(context, is_robot=True)
    situation = context.situation
    distance_m = context.robot.personal_space_m + _BEYOND_PERSONAL_SPACE_M
    in_front = situation.position + distance_m * situation.forward
    way = walker.reach.route(in_front)
    if way is None or np.linalg.norm(way.points[-1] - in_front) > _NEAR_ENOUGH_M:
        way = walker.reach.route(situation.position, distance_m)
    return _as_plan(_planned(context, walker, "approach", way, situation.position))


@LANGUAGE.operator
def order(context: Context, plan: Plan) -> Plan:
    """A plan that the robot is told to carry out. Only such a plan's goal may be published."""
    return replace(plan, is_order=True)
