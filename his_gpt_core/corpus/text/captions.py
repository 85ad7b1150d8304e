"""Stage 1's captions: of a scene, of a motion, and of the two together."""

import random
from dataclasses import replace

from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.phrasing import (
    Pronouns,
    doing,
    doing_now,
    indefinite,
    listed,
    metres,
    sentence,
    whereabouts,
)
from his_gpt_core.model.his_gpt.cue_words import SIDES
from his_gpt_core.world.skeleton import BODY_PARTS, JOINT_NAMES

Pair = tuple[str, str]
_PERSON = Pronouns()


def inventory(annotation: Annotation, most: int = 4) -> str:
    kinds = list(dict.fromkeys(note.kind for note in annotation.objects))[:most]
    return (
        f"I can see {listed([indefinite(kind) for kind in kinds])}."
        if kinds
        else "I can't see any objects."
    )


def told_story(annotation: Annotation, person: Pronouns) -> str:
    return sentence(
        f"{person.he_was} "
        + ", then ".join(doing(annotation, moment) for moment in annotation.story)
    )


def scene_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    request = rng.choice(
        ["Describe the scene.", "What is in this room?", "List some of the furniture."]
    )
    pairs = [(request, inventory(annotation, 6))]
    by_kind = {note.kind: note for note in reversed(annotation.objects)}
    for note in rng.sample(list(by_kind.values()), min(2, len(by_kind))):
        head = f"the {note.kind}"
        if note.expression != head:
            pairs.append(
                (f"Where is {head}?", sentence(f"{head} is{note.expression.removeprefix(head)}"))
            )
    return pairs


def motion_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    alone = replace(annotation, objects=[])
    request = rng.choice(
        ["Describe the motion.", "What does the person do?", "Caption this movement."]
    )
    pairs = [
        (request, told_story(alone, _PERSON)),
        ("What is happening now?", sentence(f"the person is {doing_now(alone)}")),
    ]
    return (
        [*pairs, ("Describe the pose.", sentence(listed(annotation.pose)))]
        if annotation.pose
        else pairs
    )


def joint_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    request = rng.choice(
        [
            "Describe what happens.",
            "Caption the motion in the scene.",
            "What does the person do here?",
        ]
    )
    pairs = [
        (request, told_story(annotation, _PERSON)),
        ("Describe this moment.", sentence(f"the person is {doing_now(annotation)}")),
        ("Say where the person is.", sentence(f"the person is {whereabouts(annotation)}")),
    ]
    for side in SIDES:
        if note := annotation.pointed(side):
            pairs.append(
                (f"Name what is {_PERSON.side(side)}.", f"The {note.kind} is {_PERSON.side(side)}.")
            )
    for note in annotation.objects:
        if parts := list(
            dict.fromkeys(BODY_PARTS[JOINT_NAMES.index(joint)] for joint in note.joints)
        ):
            pairs.append(
                (
                    f"Describe the contact with the {note.kind}.",
                    f"It touches their {listed(parts[:3])}.",
                )
            )
    kinds = list(dict.fromkeys(note.kind for note in annotation.objects))
    for note in filter(None, map(annotation.nearest, rng.sample(kinds, min(6, len(kinds))))):
        pairs.append(
            (f"Place the {note.kind}.", f"It is {_PERSON.side(note.side)}, {metres(note)} away.")
        )
    return pairs


def facts_of(annotation: Annotation, rng: random.Random) -> str:
    """A few measured facts, as an agent might put them before an open question."""
    facts = [sentence(f"the person is {doing_now(annotation)}")]
    if len(annotation.story) > 1 and rng.random() < 0.2:
        facts.append(f"Before that they were {doing(annotation, annotation.story[-2])}.")
    around = [
        f"the {note.kind} is {_PERSON.side(side)}"
        for side in SIDES
        if (note := annotation.pointed(side))
    ]
    return " ".join([*facts, sentence(listed(around))] if around and rng.random() < 0.8 else facts)
