"""Choosing each object's name, and saying how sure it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from jaxtyping import Float
from scipy.special import softmax

from his_gpt_core.perception.naming.embedding import embed_shapes
from his_gpt_core.perception.networks import shipped_scene_encoder
from his_gpt_core.world.kinds import family_of, kind_of, same_family
from his_gpt_core.world.scene import UNNAMED, SceneObject, plain_label

LEAST_CONFIDENCE = 0.4  # Under this, an object is left unnamed.
_MOST_CONFIDENCE = 0.99  # 1 is kept for labels that were given.

# A product of experts: the weights of the scene encoder's and the segmenter's log probabilities.
_SHAPE_WEIGHT = 0.5
_CONTEXT_WEIGHT = 1.1 - _SHAPE_WEIGHT
_LEAST_CONTEXT_CHANCE = 1e-4

_TIE_BREAK_WEIGHT = 1e-3  # The likeliest family wins, and within it the likeliest label.
_LEAST_SHARE_OF_FAMILY = 0.5  # A label with less of its family's chance gives way to the family.
_LEAST_TEXT_SIMILARITY = 0.45  # A cosine, in the text encoder's space.


@dataclass(frozen=True, eq=False)
class _ExtraName:
    """A user's own word, and the trained label that it stands in for, if any is close."""

    word: str
    embedding: Float[np.ndarray, " width"]
    replaces: str | None


def name_objects(
    objects: Sequence[SceneObject],
    floor_z: float,
    context: Float[np.ndarray, "objects labels"] | None = None,
    extra_names: Sequence[str] = (),
) -> list[SceneObject]:
    """The objects, each with a label, a confidence and an embedding.

    Args:
        objects: Only their points and colours are read.
        floor_z: The floor's height, in the frame of those points.
        context: The segmenter's probability of each of the scene encoder's labels.
        extra_names: A user's own words for objects, beside the trained labels.
    """
    encoder = shipped_scene_encoder()
    labels = encoder.config.labels
    embeddings = embed_shapes(objects, floor_z)
    scores = encoder.label_logits(torch.from_numpy(embeddings)).log_softmax(dim=1).numpy()
    if context is not None:
        context_scores = np.log(context + _LEAST_CONTEXT_CHANCE)
        scores = _SHAPE_WEIGHT * scores + _CONTEXT_WEIGHT * context_scores
    chances = softmax(scores, axis=1)
    family_chances = chances @ same_family(labels)
    extras = _embed_extra_names(tuple(extra_names))

    named = []
    for index, item in enumerate(objects):
        embedding = embeddings[index]
        label, confidence = _best_label(labels, chances[index], family_chances[index])
        label = _in_users_words(label, embedding, extras)
        confidence = min(confidence, _MOST_CONFIDENCE)
        named.append(replace(item, label=label, confidence=confidence, embedding=embedding))
    return named


def _best_label(
    labels: Sequence[str],
    chances: Float[np.ndarray, " labels"],
    family_chances: Float[np.ndarray, " labels"],
) -> tuple[str, float]:
    """A label, and the probability of its family."""
    best = int(np.argmax(family_chances + _TIE_BREAK_WEIGHT * chances))
    confidence = float(family_chances[best])
    if confidence < LEAST_CONFIDENCE:
        return UNNAMED, confidence
    family = family_of(labels[best])
    if chances[best] < _LEAST_SHARE_OF_FAMILY * confidence and family in labels:
        return family, confidence
    return labels[best], confidence


def _in_users_words(
    label: str, embedding: Float[np.ndarray, " width"], extras: Sequence[_ExtraName]
) -> str:
    """The nearest word that replaces the label. An unnamed object takes any that is near enough."""
    rivals = [extra for extra in extras if label in (extra.replaces, UNNAMED)]
    if not rivals:
        return label
    similarity, word = max((float(extra.embedding @ embedding), extra.word) for extra in rivals)
    return word if label != UNNAMED or similarity > _LEAST_TEXT_SIMILARITY else label


@cache
def _embed_extra_names(names: tuple[str, ...]) -> list[_ExtraName]:
    words = [plain_label(name) for name in names if name.strip()]
    if not words:
        return []
    from his_gpt_core.model.text.encoder import shared_text_encoder  # Imports transformers.

    encoder = shipped_scene_encoder()
    labels = encoder.config.labels
    extras = []
    for word, embedding in zip(words, shared_text_encoder().embed(words), strict=True):
        same_kind_bonus = [kind_of(word) == kind_of(label) for label in labels]
        similarity = encoder.label_vectors.numpy() @ embedding + same_kind_bonus
        is_close = similarity.max() > _LEAST_TEXT_SIMILARITY
        extras.append(
            _ExtraName(word, embedding, labels[similarity.argmax()] if is_close else None)
        )
    return extras
