"""Choosing each object's name, and saying how sure it is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from jaxtyping import Float
from scipy.special import softmax

from his_gpt_core.perception.naming.embedding import embed_shapes
from his_gpt_core.perception.networks import shipped_scene_encoder
from his_gpt_core.world.kinds import family_of, kind_of, same_family
from his_gpt_core.world.scene import UNNAMED, SceneObject, plain_label

LEAST_CONFIDENCE = 0.4
_MOST_CONFIDENCE = 0.99  # 1 is kept for labels that were given
_SHAPE_SHARE = 0.5
_LEAST_TEXT_LIKENESS = 0.45


def name_objects(
    objects: Sequence[SceneObject],
    floor_z: float,
    context: Float[np.ndarray, "objects labels"] | None = None,
    extra_names: Sequence[str] = (),
) -> list[SceneObject]:
    """The objects with a label, a confidence and an embedding. `context` is the segmenter's opinion of each."""
    encoder = shipped_scene_encoder()
    labels = encoder.config.labels
    embeddings = embed_shapes(objects, floor_z)
    scores = encoder.label_logits(torch.from_numpy(embeddings)).log_softmax(dim=1).numpy()
    if context is not None:
        scores = _SHAPE_SHARE * scores + (1.1 - _SHAPE_SHARE) * np.log(context + 1e-4)
    chances = softmax(scores, axis=1)
    family_chances = chances @ same_family(labels)
    own_words = _own_words(tuple(extra_names))
    named = []
    for item, embedding, chance, family_chance in zip(
        objects, embeddings, chances, family_chances, strict=True
    ):
        best = int(np.argmax(family_chance + 1e-3 * chance))
        label, confidence = labels[best], float(family_chance[best])
        if chance[best] < 0.5 * confidence and family_of(label) in labels:
            label = family_of(label)
        if confidence < LEAST_CONFIDENCE:
            label = UNNAMED
        rivals = [
            (float(vector @ embedding), word)
            for word, vector, like in own_words
            if label in (like, UNNAMED)
        ]
        if rivals and (label != UNNAMED or max(rivals)[0] > _LEAST_TEXT_LIKENESS):
            label = max(rivals)[1]
        named.append(
            replace(
                item, label=label, confidence=min(confidence, _MOST_CONFIDENCE), embedding=embedding
            )
        )
    return named


@cache
def _own_words(names: tuple[str, ...]) -> list[tuple[str, np.ndarray, str | None]]:
    """Each of a user's names, its text embedding, and the trained label that it stands in for, if any is close."""
    words = [plain_label(name) for name in names if name.strip()]
    if not words:
        return []
    from his_gpt_core.model.text.encoder import shared_text_encoder

    encoder = shipped_scene_encoder()
    labels = encoder.config.labels
    found = []
    for word, vector in zip(words, shared_text_encoder().embed(words), strict=True):
        likeness = encoder.label_vectors.numpy() @ vector + [
            kind_of(word) == kind_of(label) for label in labels
        ]
        found.append(
            (
                word,
                vector,
                labels[likeness.argmax()] if likeness.max() > _LEAST_TEXT_LIKENESS else None,
            )
        )
    return found
