"""An itinerary as steps, and as directions or advice."""

from __future__ import annotations

import re
from collections.abc import Sequence

from his_gpt_core.answering.wording.directions import legs_of
from his_gpt_core.answering.wording.english import be, indefinite, listed, metres, sentence, the
from his_gpt_core.answering.wording.person_clauses import clause
from his_gpt_core.answering.wording.room_clauses import area_phrase
from his_gpt_core.answering.wording.telling import Telling
from his_gpt_core.query.facts import Itinerary
from his_gpt_core.query.needs import Errand
from his_gpt_core.world.answer import PlanStep
from his_gpt_core.world.scene import NO_OBJECT, SceneObject

# A step's action, by the words that it starts with. Any other step is `use`.
_ACTIONS = {
    "open": "open", "close": "close", "take": "take", "pick up": "take", "put": "put",
    "turn on": "switch_on", "turn off": "switch_off", "sit": "sit", "lie": "lie", "look": "look",
    "fill": "fill",
}  # fmt: skip
_TO_THE_PERSON = PlanStep("go_to_person", NO_OBJECT, "Go to the person.")


def action_of(text: str) -> str:
    """Of a step that is done at an object, given in lower case."""
    return next((name for start, name in _ACTIONS.items() if text.startswith(start)), "use")


def _use_steps(item: SceneObject, texts: tuple[str, ...]) -> list[PlanStep]:
    return [
        PlanStep(action_of(text), item.id, sentence(text.replace("{it}", the(item))))
        for text in texts
    ]


def _goal(itinerary: Itinerary, telling: Telling) -> str:
    if itinerary.errand:
        return the(itinerary.errand.stop or itinerary.errand.item)
    return area_phrase(itinerary.area) if itinerary.area else telling.voice.him


def _going(itinerary: Itinerary, telling: Telling) -> PlanStep:
    assert itinerary.route is not None
    first = (itinerary.errand.stop or itinerary.errand.item) if itinerary.errand else None
    verb = "walk" if itinerary.actor == "person" else "drive"
    scene, is_coarse = telling.context.scene, telling.is_coarse
    legs, _ = legs_of(scene, itinerary.route, itinerary.forward, first, verb, is_coarse)
    way = legs[0].walk if len(legs) == 1 else f"{verb} {telling.metres(itinerary.route.length_m)}"
    text = f"{way if legs else 'turn'} to {_goal(itinerary, telling)}"
    return PlanStep("go_to", first.id if first else NO_OBJECT, sentence(text))


def uses_in_place(steps: Sequence[str]) -> tuple[str, ...]:
    """What is left to do for someone who is already on the object."""
    return tuple(text for text in steps if not text.startswith("sit")) or ("rest there",)


def _steps_in_place(errand: Errand) -> list[PlanStep]:
    stay = PlanStep("stay", errand.item.id, sentence(f"stay on {the(errand.item)}"))
    return [stay, *_use_steps(errand.item, uses_in_place(errand.steps))]


def steps_of(itinerary: Itinerary, telling: Telling) -> list[PlanStep]:
    errand, is_robot = itinerary.errand, itinerary.actor == "robot"
    if errand and itinerary.is_there:
        return _steps_in_place(errand)
    if itinerary.route is None:
        return []
    if itinerary.style == "approach":
        return [_TO_THE_PERSON]
    if errand and is_robot and errand.role == "guide":
        first = errand.stop or errand.item
        ask = PlanStep("speak", NO_OBJECT, sentence(f"ask {telling.voice.him} to follow"))
        lead = PlanStep("lead_to", first.id, sentence(f"lead the way to {the(first)}"))
        return [_TO_THE_PERSON, ask, lead]
    steps = [PlanStep("stand_up", itinerary.seat_id, "Stand up.")] if itinerary.is_seated else []
    steps.append(_going(itinerary, telling))
    if errand is None:
        return steps
    if errand.stop:
        steps += _use_steps(errand.stop, (errand.stop_step,))
        steps.append(PlanStep("go_to", errand.item.id, sentence(f"go on to {the(errand.item)}")))
    steps += _use_steps(errand.item, errand.steps)
    if is_robot and errand.role == "fetch":
        steps.append(PlanStep("go_to_person", NO_OBJECT, "Go back to the person."))
        steps.append(PlanStep("hand_over", NO_OBJECT, "Hand it over."))
    return steps


def _missing(errand: Errand | None, telling: Telling) -> str:
    if errand is None or not errand.missing:
        return ""
    return f"{telling.not_seen} {indefinite(errand.missing, 'any')} here"


def _directions(itinerary: Itinerary, telling: Telling) -> str:
    assert itinerary.route is not None
    goal = _goal(itinerary, telling)
    if itinerary.actor == "robot":
        return f"I can get to {goal} by a route of {metres(itinerary.route.length_m)}"
    item = itinerary.errand.item if itinerary.errand else None
    scene, is_coarse = telling.context.scene, telling.is_coarse
    legs, ending = legs_of(scene, itinerary.route, itinerary.forward, item, is_coarse=is_coarse)
    if not legs:
        return f"you are already at {goal}: it is {ending}" if item else f"you are in {goal}"
    way = sentence("stand up, " * itinerary.is_seated + "; then ".join(map(str, legs)))
    return f"{way} {sentence(f'{goal} will be {ending}' if item else f'you will be in {goal}')}"


def brief_uses(steps: Sequence[str]) -> list[str]:
    """A need's steps with `it` for the object, and without the tidying up."""
    kept = [text for text in steps if not text.startswith(("close", "turn off"))]
    split = (re.sub(r"(turn|pick) (on|off|up) \{it\}", r"\1 it \2", text) for text in kept or steps)
    return [text.replace("{it}", "it") for text in split]


def _things_to_do(errand: Errand) -> list[str]:
    uses = brief_uses(errand.steps)
    if errand.stop:
        return [f"{errand.stop_step} at {the(errand.stop)}", "go there", *uses[:1]]
    return ["go there", *uses]


def _advice(itinerary: Itinerary, errand: Errand, telling: Telling) -> str:
    item, voice = errand.item, telling.voice
    lead = f"{the(item)} will do"
    if itinerary.placement is not None:
        lead = f"{the(item)} {be(the(item))} {telling.whereabouts(itinerary.placement)}"
    if errand.missing:
        lead = f"{_missing(errand, telling)}, but {lead}"
    if itinerary.style == "steps":
        steps = enumerate(steps_of(itinerary, telling), 1)
        numbered = [f"{number}. {step.text}" for number, step in steps]
        return " ".join([sentence(lead), *numbered] if errand.missing else numbered)
    to_do = _things_to_do(errand)
    purpose = f"to {errand.goal}, " if errand.goal not in " ".join(to_do) else ""
    if itinerary.guessed_from is not None:
        guess = f"{clause(itinerary.guessed_from, telling)}, and might like to {errand.goal}"
        lead, purpose = f"{guess}. {sentence(lead)}", ""
    if itinerary.actor == "person":
        return f"{sentence(lead)} {sentence(f'{purpose}{voice.he} can {listed(to_do)}')}"
    if errand.role == "guide":
        to_do = [f"lead {voice.him} there"]
    return f"{sentence(lead)} I can {listed(to_do + ['bring it back'] * (errand.role == 'fetch'))}"


@clause.register
def _itinerary(fact: Itinerary, telling: Telling) -> str:
    errand = fact.errand
    if errand and fact.is_there:
        use = uses_in_place(errand.steps)[0].replace("{it}", "it")
        return f"{telling.voice.he_is} already on {the(errand.item)}, and can {use}"
    if fact.route is None:
        cause = "it is blocked, or lies beyond the floor that I have seen"
        return f"I can't find a way to {_goal(fact, telling)}: {cause}"
    if errand and fact.style != "route":
        return _advice(fact, errand, telling)
    return ". ".join(
        filter(None, [_missing(errand, telling), sentence(_directions(fact, telling))])
    )
