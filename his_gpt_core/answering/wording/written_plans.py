"""Reads the numbered steps that a language model wrote back into a plan."""

import re

from his_gpt_core.answering.wording.directions import Place
from his_gpt_core.answering.wording.plans import action_of
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.answer import PlanStep
from his_gpt_core.world.kinds import KIND_OF_NAME, is_a
from his_gpt_core.world.scene import NO_OBJECT, Scene

_WALKS = re.compile(r"((turn|bear)( \w+){1,3} and )?(walk|go)\b")
_NAMES = "|".join(map(re.escape, sorted(KIND_OF_NAME, key=len, reverse=True)))
_NAMED = re.compile(rf"\bthe ({_NAMES})\b")


def _numbered(text: str) -> list[str]:
    """The whole sentences that follow `1. `, `2. ` and so on, while the numbers keep in order."""
    steps: list[str] = []
    for number, step in re.findall(r"(?:^|(?<=\. ))(\d+)\. (.+?[a-z]\.)(?= |$)", text):
        if int(number) != len(steps) + 1:
            break
        steps.append(step)
    return steps


def _action(words: str) -> str:
    if words.startswith("stand up"):
        return "stand_up"
    if words.startswith("stay"):
        return "stay"
    return "go_to" if _WALKS.match(words) else action_of(words)


def _nearest_id(scene: Scene, name: str, position: Place) -> int:
    fitting = [item for item in scene.things if is_a(item.label, KIND_OF_NAME[name])]
    gaps_m = {item.id: float(shape_of(item).gap_m(position)) for item in fitting}
    return min(gaps_m, key=gaps_m.__getitem__, default=NO_OBJECT)


def plan_in(text: str, scene: Scene, position: Place) -> tuple[PlanStep, ...]:
    """Nothing is checked or corrected.

    A step's object is the one that was last walked to or stayed on: of the kind that was named,
    the nearest to `position`, or NO_OBJECT if the room has none.
    """
    plan = []
    object_id = NO_OBJECT
    for step in _numbered(text):
        words = step.lower()
        action = _action(words)
        named = _NAMED.search(words)
        if action in ("go_to", "stay"):
            object_id = _nearest_id(scene, named[1], position) if named else NO_OBJECT
        plan.append(PlanStep(action, object_id, step))
    return tuple(plan)
