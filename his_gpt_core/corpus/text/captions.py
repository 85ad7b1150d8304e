"""Stage 1's captions: of a scene, of a motion, and of the two together."""

import random
from dataclasses import replace

from his_gpt_core.answering.wording.english import indefinite, listed, metres, sentence
from his_gpt_core.answering.wording.voice import Voice
from his_gpt_core.corpus.text.annotations import Annotation, ObjectNote
from his_gpt_core.corpus.text.phrasing import doing, doing_now, whereabouts
from his_gpt_core.model.his_gpt.cue_words import SIDES
from his_gpt_core.world.skeleton import BODY_PARTS, JOINT_NAMES

Pair = tuple[str, str]  # A request, and the caption that answers it.

_PERSON = Voice()
_SCENE_REQUESTS = ("Describe the scene.", "What is in this room?", "List some of the furniture.")
_MOTION_REQUESTS = ("Describe the motion.", "What does the person do?", "Caption this movement.")
_JOINT_REQUESTS = (
    "Describe what happens.",
    "Caption the motion in the scene.",
    "What does the person do here?",
)
_MOST_KINDS_LISTED = 6
_MOST_PLACED_BY_OBJECTS = 2
_MOST_PLACED_BY_PERSON = 6
_MOST_BODY_PARTS = 3
# How often the facts before an open question tell of these.
_EARLIER_ACTIVITY_SHARE = 0.2
_SURROUNDINGS_SHARE = 0.8


def inventory(annotation: Annotation, most: int = 4) -> str:
    """A sentence that lists up to `most` kinds of object."""
    kinds = annotation.kinds[:most]
    if not kinds:
        return "I can't see any objects."
    return f"I can see {listed([indefinite(kind) for kind in kinds])}."


def told_story(annotation: Annotation, person: Voice) -> str:
    """Such as `She was walking, then sitting on the sofa.`"""
    activities = ", then ".join(doing(annotation, moment) for moment in annotation.story)
    return sentence(f"{person.he_was} {activities}")


def _present_activity(annotation: Annotation) -> str:
    return sentence(f"the person is {doing_now(annotation)}")


def _objects_by_side(annotation: Annotation) -> dict[str, ObjectNote]:
    """Keyed by words such as `to their left`. A side with nothing on it is left out."""
    notes = {side: annotation.pointed(side) for side in SIDES}
    return {_PERSON.side(side): note for side, note in notes.items() if note}


def scene_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    """Captions that need no sight of the person."""
    pairs = [(rng.choice(_SCENE_REQUESTS), inventory(annotation, _MOST_KINDS_LISTED))]
    first_of_kind = {note.kind: note for note in reversed(annotation.objects)}
    count = min(_MOST_PLACED_BY_OBJECTS, len(first_of_kind))
    for note in rng.sample(list(first_of_kind.values()), count):
        name = f"the {note.kind}"
        place = note.expression.removeprefix(name)
        if place:
            pairs.append((f"Where is {name}?", sentence(f"{name} is{place}")))
    return pairs


def motion_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    """Captions that need no sight of the room."""
    alone = replace(annotation, objects=[])
    pairs = [
        (rng.choice(_MOTION_REQUESTS), told_story(alone, _PERSON)),
        ("What is happening now?", _present_activity(alone)),
    ]
    if annotation.pose:
        pairs.append(("Describe the pose.", sentence(listed(annotation.pose))))
    return pairs


def _contact_captions(annotation: Annotation) -> list[Pair]:
    pairs = []
    for note in annotation.objects:
        parts = list(dict.fromkeys(BODY_PARTS[JOINT_NAMES.index(joint)] for joint in note.joints))
        if parts:
            caption = f"It touches their {listed(parts[:_MOST_BODY_PARTS])}."
            pairs.append((f"Describe the contact with the {note.kind}.", caption))
    return pairs


def _position_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    kinds = annotation.kinds
    pairs = []
    for kind in rng.sample(kinds, min(_MOST_PLACED_BY_PERSON, len(kinds))):
        note = annotation.nearest(kind)
        if note:
            caption = f"It is {metres(note.distance_m, is_coarse=True)} {_PERSON.side(note.side)}."
            pairs.append((f"Place the {note.kind}.", caption))
    return pairs


def joint_captions(annotation: Annotation, rng: random.Random) -> list[Pair]:
    """Captions of the person in the room. The first tells all that they did."""
    pairs = [
        (rng.choice(_JOINT_REQUESTS), told_story(annotation, _PERSON)),
        ("Describe this moment.", _present_activity(annotation)),
        ("Say where the person is.", sentence(f"the person is {whereabouts(annotation)}")),
    ]
    for where, note in _objects_by_side(annotation).items():
        pairs.append((f"Name what is {where}.", f"The {note.kind} is {where}."))
    return pairs + _contact_captions(annotation) + _position_captions(annotation, rng)


def facts_of(annotation: Annotation, rng: random.Random) -> str:
    """A few measured facts, as an agent might put them before an open question."""
    facts = [_present_activity(annotation)]
    story = annotation.story
    if len(story) > 1 and rng.random() < _EARLIER_ACTIVITY_SHARE:
        facts.append(f"Before that they were {doing(annotation, story[-2])}.")
    around = [f"the {note.kind} is {where}" for where, note in _objects_by_side(annotation).items()]
    if around and rng.random() < _SURROUNDINGS_SHARE:
        facts.append(sentence(listed(around)))
    return " ".join(facts)
