"""Which object some words mean."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Sequence

from his_gpt_core.answering.asking import Asking, EarlyAnswer
from his_gpt_core.answering.speech import a, counted, listed, the, whereabouts
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.situation.colour import COLOURS, colour_of
from his_gpt_core.space.surfaces import gap_between, shape_of
from his_gpt_core.world.kinds import KIND_OF_NAME, WIDER_WORDS, is_a, kind_of, singulars
from his_gpt_core.world.scene import UNNAMED, Scene, SceneObject

_SAME_MEANING = 0.74  # cosine between two nouns
_PRONOUNS = {"", "it", "one", "that", "this", "there", "them", "thing"}
_BIG, _SMALL = (
    {"big", "large", "tall", "long", "bigger", "larger", "biggest"},
    {"small", "little", "smaller", "smallest"},
)
_NEAREST, _FARTHEST = (
    {"nearest", "closest", "near", "nearer", "closer", "first"},
    {"farthest", "furthest", "far", "further"},
)
_SIDES = {"left", "right", "front", "behind"}
_IDLE_WORDS = {
    "the", "a", "an", "my", "our", "his", "her", "that", "this", "wooden", "wood", "metal", "leather", "plastic", "old",
    "new", "nice", "comfy", "main", "round", "square", "living", "room", "bedroom", "bathroom", "kitchen", "office",
}  # fmt: skip
_MODIFIERS = {
    *COLOURS,
    "gray",
    "other",
    "second",
    *_BIG,
    *_SMALL,
    *_NEAREST,
    *_FARTHEST,
    *_SIDES,
    *_IDLE_WORDS,
}
_NEAR_LANDMARK_M = 1.5


def _split(scene: Scene, phrase: str) -> tuple[set[str], str]:
    """Leading modifiers, and the noun."""
    words = re.findall(r"[\w']+", phrase.lower())
    labels = {item.label for item in scene.objects}
    at = 0
    while at < len(words) and (words[at] in _MODIFIERS or words[at].endswith("'s")):
        if any(noun in KIND_OF_NAME or noun in labels for noun in singulars(" ".join(words[at:]))):
            break
        at += 1
    return set(words[:at]), " ".join(words[at:])


def objects_called(scene: Scene, noun: str, loosely: bool = True) -> list[SceneObject]:
    """By label, synonym or wider word. `loosely`, an unspecific `table` may be the desk, and a plain word wins."""
    forms = singulars(noun)
    kind = next((KIND_OF_NAME[form] for form in forms if form in KIND_OF_NAME), None)
    exact = [item for item in scene.objects if item.label in forms]
    if kind is None:
        return exact or _alike(scene, noun)
    members = [item for item in scene.objects if is_a(item.label, kind)]
    if not loosely:
        return exact if exact and kind not in forms else members
    same = [item for item in members if kind_of(item.label) == kind]
    unspecific = [
        item
        for item in scene.objects
        if item.label in WIDER_WORDS.get(kind, ()) and not item.is_structure
    ]
    return exact or same or members or unspecific


def _alike(scene: Scene, noun: str) -> list[SceneObject]:
    labels = sorted({item.label for item in scene.objects} - {UNNAMED})
    joined = {name.replace(" ", ""): name for name in (*KIND_OF_NAME, *labels)}
    if spelt := difflib.get_close_matches(noun.replace(" ", ""), list(joined), 1, 0.86):
        return objects_called(scene, joined[spelt[0]])
    if ending := [item for item in scene.objects if item.label.endswith(f" {noun}")]:
        return ending
    if not labels or kind_of(noun) != noun:  # a pool table is not any table
        return []
    likeness, best = max(
        (float(name_feature(label) @ name_feature(noun)), label) for label in labels
    )
    return [item for item in scene.objects if item.label == best and likeness > _SAME_MEANING]


def _remembered(asking: Asking, ids: Sequence[int]) -> list[SceneObject]:
    return [asking.scene.by_id[key] for key in ids if key in asking.scene.by_id]


def candidates(
    asking: Asking, phrase: str, loosely: bool = True, landmark: str = ""
) -> list[SceneObject]:
    """Every object that fits the words, the nearest first. Never empty: absence is an EarlyAnswer."""
    scene, talk = asking.scene, asking.conversation
    if named := [
        item
        for item in scene.objects
        if item.name and _same_name(item.name, phrase, asking.query.text)
    ]:
        return named
    modifiers, noun = _split(scene, phrase)
    recent = _remembered(asking, talk.object_ids[:1])
    if noun not in _PRONOUNS:
        found = objects_called(scene, noun, loosely and not (landmark or modifiers - _IDLE_WORDS))
        found = found or objects_called(scene, noun, loosely)
    elif talk.offered_ids:
        found = _remembered(asking, talk.offered_ids)
    elif recent and (landmark or modifiers - _IDLE_WORDS):
        found = objects_called(scene, recent[0].label)
    else:
        person = asking.person
        found = (
            recent
            or [item for item in ([person.support, person.focus] if person else []) if item][:1]
        )
        if not found:
            raise EarlyAnswer(
                "Which object do you mean?", choices=tuple(item.id for item in scene.things[:8])
            )
    if not found:
        raise EarlyAnswer(f"I can't see {a(noun)} here")
    noun = found[0].label if noun in _PRONOUNS else noun
    if asking.person:
        position = asking.person.position
        found = sorted(found, key=lambda item: float(shape_of(item).gap_m(position)))
    found = _modified(asking, found, modifiers, noun)
    if landmark:
        marks = candidates(asking, landmark, loosely=False)
        gaps = {
            item: min((gap_between(item, mark) for mark in marks if mark is not item), default=99.0)
            for item in found
        }
        if (
            min(gaps.values()) > _NEAR_LANDMARK_M
            and len(found) > 1
            and sorted(gaps.values())[1] < 1.3 * min(gaps.values())
        ):
            raise EarlyAnswer(f"I can't see {a(noun)} near {the(marks[0])}")
        found = [item for item in found if gaps[item] < min(gaps.values()) + 0.25]
    return found


def _same_name(name: str, phrase: str, text: str) -> bool:
    name, phrase, text = (re.sub(r"[^\w ]", "", words.lower()) for words in (name, phrase, text))
    return name == phrase or (name in text and phrase in name)


def _modified(
    asking: Asking, found: list[SceneObject], modifiers: set[str], noun: str
) -> list[SceneObject]:
    def keep(test: Callable[[SceneObject], bool], absent: str) -> list[SceneObject]:
        if kept := [item for item in found if test(item)]:
            return kept
        raise EarlyAnswer(f"I can't see {a(absent)} here")

    for colour in {word.replace("gray", "grey") for word in modifiers} & set(COLOURS):
        if any(map(colour_of, found)):
            near = {
                "red": "orange",
                "orange": "red",
                "white": "beige",
                "beige": "white",
                "blue": "black",
                "brown": "beige",
            }.get(colour)
            shade = colour if colour in map(colour_of, found) else near
            found = keep(lambda item: colour_of(item) == shade and bool(shade), f"{colour} {noun}")  # noqa: B023
    if modifiers & {"other", "second"}:
        taken = next(
            (
                item
                for item in _remembered(asking, asking.conversation.object_ids[:1])
                if item in found
            ),
            found[0],
        )
        found = keep(lambda item: item is not taken, f"second {noun}")
    if modifiers & (_BIG | _SMALL):
        return [
            (max if modifiers & _BIG else min)(
                found, key=lambda item: float(shape_of(item).size_m.sum())
            )
        ]
    if asking.person:
        side = next(
            iter(modifiers & _SIDES), asking.query.side if asking.conversation.offered_ids else ""
        )
        if side in _SIDES:
            return [min(found, key=lambda item: asking.situation.placement(item).off_deg(side))]
    return found[:1] if modifiers & _NEAREST else found[-1:] if modifiers & _FARTHEST else found


def resolve(asking: Asking, index: int = 0, any_will_do: bool = False) -> SceneObject:
    """The object that the question's `index`th phrase means: settled by the conversation, touch, gaze or nearness."""
    query = asking.query
    phrase = query.objects[index] if index < len(query.objects) else "it"
    found = candidates(asking, phrase, landmark="" if query.anchor or index else query.landmark)
    surest = max(item.confidence for item in found)
    found = [item for item in found if item.confidence > surest - 0.15]
    if len(found) == 1 or found[0].is_structure or found[0].is_floor:
        return found[0]
    if recent := [
        item for item in _remembered(asking, asking.conversation.object_ids[:1]) if item in found
    ]:
        return recent[0]
    any_will_do = any_will_do or bool(
        re.search(rf"\b(an?|any|some) {re.escape(phrase)}", query.text.lower())
    )
    if asking.person is None:
        if any_will_do:
            return found[0]
        raise EarlyAnswer(
            f"I see {counted(len(found), found[0].label)}. Which one do you mean?",
            tuple(item.id for item in found),
        )
    person = asking.person
    if touched := [item for item in found if item is person.support] or [
        item for item in found if item.id in person.contacts
    ]:
        return touched[0]
    if person.focus in found:
        return person.focus
    first, second = person.placement(found[0]), person.placement(found[1])
    if (
        any_will_do
        or first.distance_m < 0.65 * second.distance_m
        or (second.behind_wall and not first.behind_wall)
    ):
        return found[0]
    options = [
        f"{the(item)} {whereabouts(person.placement(item), asking.voice)}" for item in found[:3]
    ]
    raise EarlyAnswer(
        f"Which one do you mean: {listed(options + ['another'] * (len(found) > 3), 'or')}?",
        tuple(item.id for item in found),
    )
