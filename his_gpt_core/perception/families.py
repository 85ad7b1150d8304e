"""Labels that are kinds of one thing. Doubt between an armchair and an office chair is no doubt that it is a chair."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

FAMILIES = {
    "chair": ("chair", "armchair", "office chair", "stool", "bench"),
    "table": ("table", "dining table", "coffee table", "side table", "desk"),
    "cabinet": (
        "cabinet",
        "wardrobe",
        "dresser",
        "nightstand",
        "tv stand",
        "kitchen counter",
        "wall cabinet",
    ),
    "shelf": ("shelf", "bookcase", "shoe rack"),
    "screen": ("television", "monitor"),
    "lamp": ("floor lamp", "table lamp", "pendant lamp", "wall lamp"),
    "picture": ("picture", "mirror"),
    "window": ("window", "curtain"),
    "bag": ("bag", "suitcase"),
    "floor": ("floor", "rug"),
}
_FAMILY_OF = {label: family for family, labels in FAMILIES.items() for label in labels}


def family_of(label: str) -> str:
    return _FAMILY_OF.get(label, label)


def same_family(labels: Sequence[str]) -> Bool[np.ndarray, "labels labels"]:
    families = np.array([family_of(label) for label in labels])
    return families[:, None] == families
