"""Which objects a noun names, and which one of several is meant."""

from __future__ import annotations

import difflib
import re

from his_gpt_core.memory.records import Record
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.query.context import Context
from his_gpt_core.query.facts import Absent, Coloured, WhichOne
from his_gpt_core.query.results import AMBIGUOUS, NO_SUCH_OBJECT, Objects, UnknownError
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.kinds import KIND_OF_NAME, WIDER_WORDS, family_of, is_a, kind_of, singulars
from his_gpt_core.world.scene import UNNAMED, Scene, SceneObject

_SAME_MEANING = 0.74  # the cosine between two nouns' embeddings
_SAME_SPELLING = 0.86  # difflib's ratio
_LESS_SURE = (
    0.15  # An object whose label is this much less sure than another's is not the one meant.
)
_CLEARLY_NEARER = 0.65  # as a share of the next one's distance
FURNITURE = "furniture"
_KINDS_OF_FURNITURE = ("seat", "table", "storage", "bed", "crib", "counter", "piano")
NEVER_MAPPED = ("glasses", "tablets")  # Spectacles and pills, and not the plurals of kinds.


def plain_name(name: str) -> str:
    """A name as it is compared: without case, punctuation or a leading article."""
    words = re.sub(r"[^\w\s]", "", name.casefold().replace("_", " ")).split()
    return " ".join(words[1:] if words[1:] and words[0] in ("the", "a", "an") else words)


def objects_called(scene: Scene, noun: str) -> Objects:
    """By the user's own name, by label, synonym or wider word, by spelling, and last by meaning."""
    name = plain_name(noun)
    named = tuple(item for item in scene.objects if item.name and plain_name(item.name) == name)
    if named:
        return Objects(named)
    if name == FURNITURE:
        things = (
            item for item in scene.things if any(is_a(item.label, k) for k in _KINDS_OF_FURNITURE)
        )
        return Objects(tuple(things))
    forms = [name] if name in NEVER_MAPPED else singulars(name)
    exact = tuple(item for item in scene.objects if item.label in forms)
    kind = next((KIND_OF_NAME[form] for form in forms if form in KIND_OF_NAME), None)
    if kind is not None:
        return _of_kind(scene, kind, exact, is_synonym=kind not in forms)
    return Objects(exact) if exact or name in NEVER_MAPPED else _alike(scene, name)


def _of_kind(scene: Scene, kind: str, exact: tuple[SceneObject, ...], is_synonym: bool) -> Objects:
    members = tuple(item for item in scene.objects if is_a(item.label, kind))
    same = tuple(item for item in members if kind_of(item.label) == kind)
    wider = WIDER_WORDS.get(kind, ())
    unspecific = tuple(item for item in scene.things if item.label in wider)
    so_called = tuple(item for item in members if item.label.endswith(f" {kind}"))
    preferred = exact or same or so_called or members or unspecific
    if exact and is_synonym and kind != "floor" and len(exact) < len(same):
        return Objects(exact)  # The room tells a `floor lamp` from other lamps.
    return Objects(members, preferred, kind)


def _alike(scene: Scene, noun: str) -> Objects:
    labels = sorted({item.label for item in scene.objects} - {UNNAMED})
    names = [item.name for item in scene.objects if item.name]
    known = {plain_name(name).replace(" ", ""): name for name in (*KIND_OF_NAME, *labels, *names)}
    spelt = difflib.get_close_matches(noun.replace(" ", ""), list(known), 1, _SAME_SPELLING)
    if spelt and plain_name(known[spelt[0]]) != noun:
        return objects_called(scene, known[spelt[0]])
    ending = tuple(item for item in scene.objects if item.label.endswith(f" {noun}"))
    if ending or not labels or kind_of(noun) != noun:  # A pool table is not any table.
        return Objects(ending)
    likeness, best = max((float(name_feature(each) @ name_feature(noun)), each) for each in labels)
    fitting = (item for item in scene.objects if item.label == best and likeness > _SAME_MEANING)
    return Objects(tuple(fitting))


def object_of(scene: Scene, record: Record) -> SceneObject | None:
    """A record's object, if its id still means that object: a map made anew has other ids."""
    item = scene.by_id.get(record.object_id)
    return item if item and family_of(item.label) == family_of(record.label) else None


def is_among(scene: Scene, record: Record, objects: Objects) -> bool:
    """Whether a record's object is one of these. Someone on a rug is on the floor."""
    if objects.is_everything:
        return bool(record.label)
    if objects.kind and is_a(record.label, objects.kind):
        return True
    return object_of(scene, record) in (*objects.items, *objects.preferred)


def require_some(objects: Objects) -> tuple[SceneObject, ...]:
    """Those to choose from, of which there must be one."""
    if not objects.choices:
        assert objects.query is not None
        is_told = objects.facts and not isinstance(objects.facts[0], Coloured)
        absence = () if is_told else (Absent(objects.query),)
        raise UnknownError(NO_SUCH_OBJECT, *absence, *objects.facts)
    return objects.choices


def single(context: Context, objects: Objects, any_will_do: bool = False) -> SceneObject:
    """The one that is meant, by the conversation, touch, gaze or nearness. Else it asks back."""
    found = require_some(objects)
    surest = max(item.confidence for item in found)
    found = tuple(item for item in found if item.confidence > surest - _LESS_SURE)
    if len(found) == 1 or found[0].is_structure or found[0].is_floor:
        return found[0]
    recent = [item for item in found if item.id in context.recent_ids[:1]]
    last_seen = context.person.situation if context.person else None
    situation = context.situation_if_any or last_seen
    if recent or (any_will_do and situation is None):
        return (recent or found)[0]
    if situation is None:
        raise UnknownError(AMBIGUOUS, WhichOne(found))
    return _meant_by(situation, found, any_will_do)


def _meant_by(
    situation: Situation, found: tuple[SceneObject, ...], any_will_do: bool
) -> SceneObject:
    touched = [item for item in found if item.id in situation.contacts]
    for item in (situation.support, *touched, situation.focus):
        if item in found:
            return item
    placements = sorted(map(situation.placement, found), key=lambda each: each.distance_m)
    first, second = placements[:2]
    is_clearly_nearer = first.distance_m < _CLEARLY_NEARER * second.distance_m
    if any_will_do or is_clearly_nearer or (second.behind_wall and not first.behind_wall):
        return first.item
    choices = WhichOne(tuple(each.item for each in placements), tuple(placements))
    raise UnknownError(AMBIGUOUS, choices)
