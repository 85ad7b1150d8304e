"""Which objects a noun names, and which one of several is meant."""

from __future__ import annotations

import difflib

from his_gpt_core.memory.records import Record
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.query.context import Context
from his_gpt_core.query.dictionary import is_english
from his_gpt_core.query.facts import Absent, Coloured, Offered, WhichOne
from his_gpt_core.query.results import AMBIGUOUS, NO_SUCH_OBJECT, Objects, UnknownError
from his_gpt_core.situation.situation import Situation
from his_gpt_core.space.surfaces import gap_between
from his_gpt_core.vision.things.search import find_by_look
from his_gpt_core.world.areas import plain_name
from his_gpt_core.world.kinds import (
    KIND_OF_NAME,
    WIDER_WORDS,
    facts_about,
    family_of,
    is_a,
    kind_of,
    singulars,
)
from his_gpt_core.world.scene import UNNAMED, Scene, SceneObject, has_given_label

_SAME_MEANING = 0.74  # the cosine between two nouns' embeddings
_SAME_SPELLING = 0.86  # difflib's ratio
_LESS_SURE = 0.15  # An object whose label is this much less sure than another's is not meant.
_LEAST_GUESS = 0.15  # The chance for which an object is offered as a kind that is not its label.
_BUILT_INTO_COUNTERS = ("stove", "oven", "sink", "dishwasher")
_ADJOINING_M = 0.15
_CLEARLY_NEARER = 0.65  # as a share of the next one's distance
FURNITURE = "furniture"
_KINDS_OF_FURNITURE = ("seat", "table", "storage", "bed", "crib", "counter", "piano")
NEVER_MAPPED = ("glasses", "tablets")  # Spectacles and pills, and not the plurals of kinds.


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
    unspecific = tuple(item for item in scene.things if kind_of(item.label) in wider)
    unspecific = _sharing_a_word(unspecific, kind)
    so_called = tuple(item for item in members if item.label.endswith(f" {kind}"))
    preferred = exact or same or so_called or members or unspecific
    if exact and is_synonym and kind != "floor" and len(exact) < len(same):
        return Objects(exact)  # The room tells a `floor lamp` from other lamps.
    return Objects(members, preferred, kind)


def _sharing_a_word(items: tuple[SceneObject, ...], kind: str) -> tuple[SceneObject, ...]:
    """For a kitchen cabinet, a kitchen counter comes before any cabinet."""
    first_word = kind.split()[0]
    return tuple(item for item in items if item.label.split()[0] == first_word) or items


def offers_for(scene: Scene, noun: str) -> list[Offered]:
    """For a noun that no label fits: whatever looks like it, or else the likeliest second guess."""
    name = plain_name(noun)
    if name in NEVER_MAPPED or name == FURNITURE:
        return []
    unsettled = [item for item in scene.things if not has_given_label(item)]
    found = find_by_look(name, unsettled)
    kind = next((KIND_OF_NAME[form] for form in singulars(name) if form in KIND_OF_NAME), None)
    if kind is not None and not found:
        guessed = [(item, _guessed_chance(item, kind)) for item in unsettled]
        worthy = [pair for pair in guessed if _is_worth_offering(*pair, kind)]
        found = sorted(worthy, key=lambda pair: -pair[1])[:1]
    singular = next((form for form in singulars(name) if form in KIND_OF_NAME), name)
    return [Offered(item.id, singular, chance) for item, chance in found]


def _is_worth_offering(item: SceneObject, chance: float, kind: str) -> bool:
    """A guess is of the whole object. A counter need only have a hob in it, so any guess counts."""
    is_built_in = kind in _BUILT_INTO_COUNTERS and is_a(item.label, "counter")
    return chance > 0 if is_built_in else chance >= _LEAST_GUESS


def _guessed_chance(item: SceneObject, kind: str) -> float:
    return sum(guess.confidence for guess in item.guesses if is_a(guess.label, kind))


def _alike(scene: Scene, noun: str) -> Objects:
    labels = sorted({item.label for item in scene.objects} - {UNNAMED})
    names = [item.name for item in scene.objects if item.name]
    known = {plain_name(name).replace(" ", ""): name for name in (*KIND_OF_NAME, *labels, *names)}
    spelt = difflib.get_close_matches(noun.replace(" ", ""), list(known), 1, _SAME_SPELLING)
    is_a_slip = noun in known or not is_english(noun)  # A stable is no table.
    if spelt and is_a_slip and plain_name(known[spelt[0]]) != noun:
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
    if len(found) == 1 or found[0].is_structure or found[0].is_floor:
        return found[0]
    last_seen = context.person.situation if context.person else None
    situation = context.situation_if_any or last_seen
    recent = [item for item in found if item.id in context.recent_ids[:1]]
    in_use = _in_use(situation, found) if situation else []
    if recent or in_use:
        return (recent or in_use)[0]
    found = _surest(found)
    any_will_do |= _are_one_piece(found)
    if len(found) == 1 or (any_will_do and situation is None):
        return found[0]
    if situation is None:
        raise UnknownError(AMBIGUOUS, WhichOne(found))
    return _meant_by(situation, found, any_will_do)


def _in_use(situation: Situation, found: tuple[SceneObject, ...]) -> list[SceneObject]:
    touched = [item for item in found if item.id in situation.contacts]
    return [item for item in (situation.support, *touched) if item in found]


def _surest(found: tuple[SceneObject, ...]) -> tuple[SceneObject, ...]:
    surest = max(item.label_chance for item in found)
    likely = tuple(item for item in found if item.label_chance > surest - _LESS_SURE)
    return tuple(item for item in likely if item.is_sure) or likely


def _are_one_piece(found: tuple[SceneObject, ...]) -> bool:
    """Perception cuts a fitted kitchen or a long cupboard into several, where nobody else would."""
    if any(has_given_label(item) or item.name or facts_about(item.label).uses for item in found):
        return False
    joined, rest = [found[0]], list(found[1:])
    for piece in joined:
        adjoining = [item for item in rest if gap_between(item, piece) < _ADJOINING_M]
        joined += adjoining
        rest = [item for item in rest if item not in adjoining]
    return not rest


def _meant_by(
    situation: Situation, found: tuple[SceneObject, ...], any_will_do: bool
) -> SceneObject:
    if situation.focus in found:
        return situation.focus
    placements = sorted(situation.placements_of(found), key=lambda each: each.distance_m)
    first, second = placements[:2]
    is_clearly_nearer = first.distance_m < _CLEARLY_NEARER * second.distance_m
    if any_will_do or is_clearly_nearer or (second.behind_wall and not first.behind_wall):
        return first.item
    choices = WhichOne(tuple(each.item for each in placements), tuple(placements))
    raise UnknownError(AMBIGUOUS, choices)
