"""Advice, plans and routes, for the person or for the robot."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from his_gpt_core.answering.asking import Asking, say
from his_gpt_core.answering.planning.directions import legs_of
from his_gpt_core.answering.planning.errands import Errand, errand_for
from his_gpt_core.answering.speech import listed, metres, sentence, the, whereabouts
from his_gpt_core.space.planner import Planner, Reach, Route
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.answer import Answer, FloorPose, PlanStep
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import NO_OBJECT, SceneObject

# A step's action, by the words that it starts with. Any other step is `use`.
_ACTIONS = {"open": "open", "close": "close", "take": "take", "pick up": "take", "put": "put", "turn on": "switch_on",
            "turn off": "switch_off", "sit": "sit", "lie": "lie", "look": "look", "fill": "fill"}  # fmt: skip


@dataclass(frozen=True)
class _Walker:
    reach: Reach
    forward: np.ndarray
    actor: str
    seated: bool


def _walker(asking: Asking) -> _Walker:
    if asking.robot is None:
        situation = asking.situation
        return _Walker(
            situation.reach,
            situation.forward,
            "person",
            situation.posture.activity in ("sit", "lie", "crouch"),
        )
    if (pose := asking.robot.pose) is None:
        raise HisError(
            ErrorCode.NO_ROBOT_POSE, "the robot's own pose is not known, so I can't plan for it"
        )
    people = [np.array(place) for place in asking.robot.people]
    reach = Planner(asking.scene).reach(
        np.array([pose.x, pose.y]),
        asking.robot.radius_m,
        people=people,
        personal_space_m=asking.robot.personal_space_m,
    )
    return _Walker(reach, np.array([np.cos(pose.yaw_rad), np.sin(pose.yaw_rad)]), "robot", False)


def _with_route(answer: Answer, walker: _Walker, route: Route, target: np.ndarray) -> Answer:
    end = route.points[-1]
    goal = FloorPose(
        float(end[0]), float(end[1]), float(np.arctan2(target[1] - end[1], target[0] - end[0]))
    )
    return replace(
        answer,
        source="planner",
        route=tuple((x, y) for x, y in route.points.tolist()),
        goal=goal,
        actor=walker.actor,
    )


def _use_steps(item: SceneObject, texts: list[str]) -> list[PlanStep]:
    return [
        PlanStep(
            next((action for start, action in _ACTIONS.items() if text.startswith(start)), "use"),
            item.id,
            sentence(text.replace("{it}", the(item))),
        )
        for text in texts
    ]


def _steps(asking: Asking, errand: Errand, walker: _Walker, route: Route) -> list[PlanStep]:
    first = errand.stop or errand.item
    steps = (
        [PlanStep("stand_up", asking.situation.posture.object_id, "Stand up.")]
        if walker.seated
        else []
    )
    if walker.actor == "robot" and errand.role == "guide":
        ask = PlanStep("speak", NO_OBJECT, sentence(f"Ask {asking.voice.him} to follow"))
        return [
            PlanStep("go_to_person", NO_OBJECT, "Go to the person."),
            ask,
            PlanStep("lead_to", first.id, sentence(f"Lead the way to {the(first)}")),
        ]
    verb = "walk" if walker.actor == "person" else "drive"
    legs, _ = legs_of(asking.scene, route, walker.forward, first, verb)
    way = (
        f"{legs[0].split(', past')[0]} to {the(first)}"
        if len(legs) == 1
        else f"{verb} {metres(route.length_m)} to {the(first)}"
    )
    steps.append(PlanStep("go_to", first.id, sentence(way if legs else f"turn to {the(first)}")))
    if errand.stop:
        steps += [
            *_use_steps(errand.stop, [errand.stop_step]),
            PlanStep("go_to", errand.item.id, sentence(f"go on to {the(errand.item)}")),
        ]
    steps += _use_steps(errand.item, errand.steps)
    if walker.actor == "robot" and errand.role == "fetch":
        steps += [
            PlanStep("go_to_person", NO_OBJECT, "Go back to the person."),
            PlanStep("hand_over", NO_OBJECT, "Hand it over."),
        ]
    return steps


def _lowered(step: PlanStep) -> str:
    return step.text[0].lower() + step.text[1:-1]


def _directions(asking: Asking, walker: _Walker, route: Route, item: SceneObject) -> str:
    if walker.actor == "robot":
        return f"I can get to {the(item)} by a route of {metres(route.length_m)}"
    legs, ending = legs_of(asking.scene, route, walker.forward, item)
    if not legs:
        return f"You are already at {the(item)}: it is {ending}"
    first, *rest = legs
    parts = [f"stand up, {first}" if walker.seated else first, *(f"then {leg}" for leg in rest)]
    return f"{sentence('; '.join(parts))} {sentence(f'{the(item)} will be {ending}')}"


def _advice(asking: Asking, errand: Errand, steps: list[PlanStep], walker: _Walker) -> str:
    item, voice = errand.item, asking.voice
    where = (
        f"is {whereabouts(asking.person.placement(item), voice)}" if asking.person else "will do"
    )
    lead = (
        f"{errand.missing}, but {the(item)} {where}" if errand.missing else f"{the(item)} {where}"
    )
    if errand.preface:
        lead = f"{errand.preface}. {sentence(lead)}"
    if asking.query.intent == "steps":
        return " ".join(
            [sentence(lead)] * bool(errand.missing)
            + [f"{number}. {step.text}" for number, step in enumerate(steps, 1)]
        )
    deeds = [
        re.sub(
            r"(turn on|turn off|pick up) \{it\}", lambda verb: verb[1].replace(" ", " it "), text
        ).replace("{it}", "it")
        for text in errand.steps
        if not text.startswith(("close", "turn off")) or len(errand.steps) == 1
    ]
    if errand.stop:
        deeds = [f"{errand.stop_step} at {the(errand.stop)}", "go there", *deeds[:1]]
    else:
        deeds = ["go there", *deeds]
    if walker.actor == "robot":
        deeds = (
            [f"lead {voice.him} there"]
            if errand.role == "guide"
            else deeds + ["bring it back"] * (errand.role == "fetch")
        )
        return f"{sentence(lead)} I can {listed(deeds)}"
    purpose = f"to {errand.goal}, " if errand.goal and errand.goal not in " ".join(deeds) else ""
    return f"{sentence(lead)} {sentence(f'{purpose}{voice.he} can {listed(deeds)}')}"


def plan(asking: Asking) -> Answer | None:
    """None where nothing that is known serves the request."""
    walker = _walker(asking)
    errand = errand_for(asking, walker.reach)
    if errand is None:
        return None
    item, first = errand.item, errand.stop or errand.item
    if walker.actor == "person" and item is asking.situation.support and not item.is_floor:
        steps = [
            PlanStep("stay", item.id, sentence(f"stay on {the(item)}")),
            *_use_steps(
                item,
                [text for text in errand.steps if not text.startswith("sit")] or ["rest there"],
            ),
        ]
        return replace(
            say(
                f"{asking.voice.he_is} already on {the(item)}, and can {_lowered(steps[1]).replace(the(item), 'it')}",
                item,
            ),
            plan=tuple(steps),
        )
    if (route := walker.reach.route(first)) is None:
        return replace(
            say(
                f"I can't find a way to {the(first)}: it is blocked, or lies beyond the floor that I have seen",
                first,
            ),
            source="planner",
            actor=walker.actor,
        )
    steps = _steps(asking, errand, walker, route)
    if asking.query.intent == "route":
        text = _directions(asking, walker, route, item)
        text = f"{sentence(errand.missing)} {text}" if errand.missing else text
    else:
        text = _advice(asking, errand, steps, walker)
    answer = replace(say(text, item, errand.stop), plan=tuple(steps))
    return _with_route(answer, walker, route, shape_of(first).nearest_xy(route.points[-1]))


def approach(asking: Asking) -> Answer:
    """The robot's way to a polite distance from the person, in front of them if it can."""
    walker, situation = _walker(asking), asking.situation
    assert asking.robot is not None
    distance_m = asking.robot.personal_space_m + 0.1
    in_front = situation.position + distance_m * situation.forward
    route = walker.reach.route(in_front)
    if route is None or np.linalg.norm(route.points[-1] - in_front) > 0.3:
        route = walker.reach.route(situation.position, distance_m)
    if route is None:
        return replace(
            say(f"I can't find a way to {asking.voice.him}"), source="planner", actor="robot"
        )
    answer = say(f"I can get to {asking.voice.him} by a route of {metres(route.length_m)}")
    return _with_route(
        replace(answer, plan=(PlanStep("go_to_person", NO_OBJECT, "Go to the person."),)),
        walker,
        route,
        situation.position,
    )
