"""Which person a question means, and who is here."""

from __future__ import annotations

import re

from his_gpt_core.answering.about_activity import present_activity
from his_gpt_core.answering.asking import say
from his_gpt_core.answering.parsing.mentions import mentions_in
from his_gpt_core.answering.reference import objects_called
from his_gpt_core.answering.speech import lasting
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.tracking.people import ABSENT_AFTER_S
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import Scene

_SOMEONE = r"\b(?:the|that) (?:person|man|woman|guy|lady|one)"
_POSTURE_WORDS = {
    "sitting": "sit",
    "seated": "sit",
    "standing": "stand",
    "walking": "walk",
    "lying": "lie",
}


def person_meant(question: str, everyone: list[Person], scene: Scene) -> tuple[Person | None, str]:
    """Whoever the question names or describes, and the question with plain `the person` in that place."""
    for person in sorted(everyone, key=lambda person: -len(person.id)):
        name = re.escape(person.id.replace("_", " ")).replace(r"\ ", "[ _]")
        # An id such as "2" or "a" is also a plain word, so it counts only as "person 2".
        lead = (
            "(?:the )?(?:person )?"
            if len(person.id) > 2 and not person.id.isdigit()
            else "(?:the )?person "
        )
        if (
            person.id
            and person.id != "person"
            and (match := re.search(rf"\b{lead}{name}\b", question, re.IGNORECASE))
        ):
            return person, f"{question[: match.start()]}the person{question[match.end() :]}"
    if len(everyone) < 2:
        return None, question
    for start, end, _ in mentions_in(question):
        match = re.search(
            rf"{_SOMEONE} (?:on|in|by|at|near|next to) the $", question[:start], re.IGNORECASE
        )
        if match and (items := objects_called(scene, question[start:end].lower())):
            gaps = {
                person: min(
                    shape_of(item).gap_m(person.situation(scene).position) for item in items
                )
                for person in everyone
            }
            return min(
                gaps, key=gaps.__getitem__
            ), f"{question[: match.start()]}the person{question[end:]}"
    words = "|".join(_POSTURE_WORDS)
    if match := re.search(
        rf"{_SOMEONE} who(?:'s| is) ({words})|\bthe ({words}) (?:person|man|woman|one)",
        question,
        re.IGNORECASE,
    ):
        for person in everyone:
            if (
                person.situation(scene).posture.activity
                == _POSTURE_WORDS[(match[1] or match[2]).lower()]
            ):
                return person, f"{question[: match.start()]}the person{question[match.end() :]}"
    return None, question


def who_is_here(everyone: list[Person], scene: Scene, now_s: float) -> Answer:
    present = [person for person in everyone if now_s - person.last_seen_s <= ABSENT_AFTER_S]
    if not present and everyone:
        return say(
            f"Nobody now; I last saw {everyone[0].id or 'someone'} {lasting(now_s - everyone[0].last_seen_s)} ago"
        )
    if not present:
        return say("I haven't seen anybody yet")
    each = [
        f"{person.id or 'someone'}, who is {present_activity(person.situation(scene))}"
        for person in present
    ]
    return say(
        f"I see {'one person' if len(present) == 1 else f'{len(present)} people'}: {'; '.join(each)}"
    )
