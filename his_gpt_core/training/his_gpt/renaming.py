"""Augmentation: objects that play no part become other kinds, since few rooms hold a piano."""

import random
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import torch

from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.model.his_gpt.inputs import HisInputs
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.query.needs import known_needs
from his_gpt_core.world.kinds import WIDER_WORDS, is_a
from his_gpt_core.world.scene import FLOOR_LABELS, STRUCTURE_LABELS

_RENAMED_SHARE = 0.22  # Of the objects that play no part.
_OLD_FEATURE_WEIGHT = 0.15  # In a renamed object's feature, where its new label weighs 1.


@cache
def _other_kinds() -> list[str]:
    """Every known kind but seats and structure, and more often those that serve a need."""
    serving = [kind for need in known_needs().values() for kind in need.choices[0][0]]
    kinds = [kind for kind in (*WIDER_WORDS, *serving, *serving) if kind in WIDER_WORDS]
    structure = STRUCTURE_LABELS | FLOOR_LABELS
    return [kind for kind in kinds if not is_a(kind, "seat") and kind not in structure]


def draw_new_kinds(annotation: Annotation, rng: random.Random) -> dict[int, str]:
    """By the object's id."""
    in_use = {annotation.pointers.get("heading")}
    for moment in annotation.moments:
        in_use |= {moment.object_id, moment.support_id}
    new_kinds = {}
    for note in annotation.objects:
        is_idle = note.id not in in_use and not is_a(note.kind, "seat")
        if is_idle and rng.random() < _RENAMED_SHARE:
            new_kinds[note.id] = rng.choice(_other_kinds())
    return new_kinds


def renamed_annotation(annotation: Annotation, new_kinds: Mapping[int, str]) -> Annotation:
    """With these kinds, by the object's id."""
    notes = list(annotation.objects)
    for row, note in enumerate(notes):
        if note.id in new_kinds:
            kind = new_kinds[note.id]
            notes[row] = replace(note, kind=kind, expression=f"the {kind}")
    return replace(annotation, objects=notes)


def renamed_inputs(
    inputs: HisInputs, annotation: Annotation, new_kinds: Mapping[int, str]
) -> HisInputs:
    """With the features that these kinds would have. `annotation` gives each row's object."""
    features = inputs.objects.float().clone()
    for row, note in enumerate(annotation.objects):
        if note.id in new_kinds:
            old = features[0, row]
            length = old.norm()
            name = torch.from_numpy(name_feature(new_kinds[note.id]))
            mixed = name + _OLD_FEATURE_WEIGHT * old / length
            features[0, row] = length * mixed / mixed.norm()
    return replace(inputs, objects=features)
