"""The Situation as text, for a language model."""

from collections.abc import Sequence

from his_gpt_core.answering.about_activity import present_activity
from his_gpt_core.answering.about_room import contents
from his_gpt_core.answering.generation.chat import Messages
from his_gpt_core.answering.speech import Voice, listed, on_side, sentence, the, told, whereabouts
from his_gpt_core.situation.relations import SIDE_BEARINGS
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.surroundings import nearby, toward
from his_gpt_core.world.scene import Scene

_MOST_PLACED = 25
_INSTRUCTION = (
    "You are a home robot. Answer in one or two sentences. For anything about the room or the person in it, "
    "use only these facts, and say so if they do not tell you.\n"
)


def brief_facts(scene: Scene, situation: Situation | None) -> str:
    """A few dozen words, for a small model that also sees the scene's tokens."""
    if situation is None:
        return sentence(f"the room has {contents(scene, 5)[0] or 'no objects'}")
    found = {side: toward(situation, side) for side in SIDE_BEARINGS}
    around = [
        f"{the(items[0].item)} is {on_side(side, Voice())}"
        for side, items in found.items()
        if items
    ]
    return " ".join(
        map(
            sentence, filter(None, [f"the person is {present_activity(situation)}", listed(around)])
        )
    )


def full_facts(scene: Scene, situation: Situation | None) -> str:
    """All that a model that sees only text needs."""
    lines = [f"the room has {contents(scene, _MOST_PLACED)[0] or 'no objects'}"]
    if situation is None:
        return "\n".join(map(sentence, [*lines, "nobody is in it"]))
    lines.append(f"the person is {present_activity(situation)}")
    lines.append(
        f"so far the person {listed([told(span, scene, past=True) for span in situation.story[-6:]], 'and then')}"
    )
    lines += [
        f"{the(each.item)} is {whereabouts(each, Voice())}"
        for each in nearby(situation)[:_MOST_PLACED]
    ]
    if situation.focus:
        lines.append(f"the person is looking towards {the(situation.focus)}")
    if situation.posture.activity == "walk" and situation.forecast.goals:
        lines.append(f"the person is probably going to {the(situation.forecast.goals[0].item)}")
    return "\n".join(map(sentence, lines))


def briefed(
    scene: Scene, situation: Situation | None, question: str, turns: Sequence[tuple[str, str]] = ()
) -> Messages:
    """A conversation with a chat model, which opens with the full facts."""
    messages = [{"role": "system", "content": _INSTRUCTION + full_facts(scene, situation)}]
    for asked, answered in turns:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": question}]
