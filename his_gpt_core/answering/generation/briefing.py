"""The measured facts as text, for a language model."""

from collections.abc import Sequence

from his_gpt_core.answering.generation.chat import Messages
from his_gpt_core.answering.wording.english import listed, sentence, the
from his_gpt_core.answering.wording.render import told
from his_gpt_core.answering.wording.telling import Telling
from his_gpt_core.answering.wording.voice import Voice
from his_gpt_core.query.context import Context, evaluate_about
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.situation.relations import SIDE_BEARINGS
from his_gpt_core.situation.surroundings import nearby, toward

_MOST_PLACED = 25
_INSTRUCTION = (
    "You are a home robot. Answer in one or two sentences. For anything about the room or the "
    "person in it, use only these facts, and say so if they do not tell you.\n"
)


def _measured(context: Context, operator: str, *arguments: str) -> str:
    result = evaluate_about(context, context.person, LANGUAGE.make(operator, *arguments))
    return sentence(told(result.facts, Telling(context, Voice())))


def brief_facts(context: Context) -> str:
    """A few dozen words, for a small model that also sees the scene's tokens."""
    situation = context.situation_if_any
    if situation is None:
        return _measured(context, "objects")
    telling = Telling(context, Voice())
    found = {side: toward(situation, side) for side in SIDE_BEARINGS}
    around = [
        f"{the(each[0].item)} is {telling.side(side)}" for side, each in found.items() if each
    ]
    return " ".join(
        [_measured(context, "activity"), *([sentence(listed(around))] if around else [])]
    )


def full_facts(context: Context) -> str:
    """All that a model that sees only text needs."""
    lines = [_measured(context, "objects")]
    if context.person is None:
        return "\n".join([*lines, "Nobody is in the room."])
    lines += [_measured(context, "activity"), _measured(context, "summary")]
    situation = context.situation_if_any
    if situation is not None:
        telling = Telling(context, Voice())
        for each in nearby(situation)[:_MOST_PLACED]:
            lines.append(sentence(f"{the(each.item)} is {telling.whereabouts(each)}"))
        if situation.focus:
            lines.append(f"The person is looking towards {the(situation.focus)}.")
        if situation.posture.activity == "walk":
            lines.append(_measured(context, "forecast", "intent"))
    return "\n".join(lines)


def briefed(context: Context, question: str, turns: Sequence[tuple[str, str]] = ()) -> Messages:
    """A conversation with a chat model, which opens with the full facts."""
    messages = [{"role": "system", "content": _INSTRUCTION + full_facts(context)}]
    for asked, answered in turns:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": question}]
