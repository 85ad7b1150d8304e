"""How objects stand to each other, and expressions that refer to each (appendix A.1)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

import numpy as np

from his_gpt_core.space.surfaces import gap_between, shape_of
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import SceneObject

_STACKED_M = 0.1  # In plan, a centre this near another object is over or under it.
_RESTING_M = 0.12  # How far an underside may be from the top that it rests on.
_NEXT_TO_M = 0.35
_NEAR_M = 1.0
_RELATIONS = ("on", "above", "under", "next to", "near")  # The most telling first.
_CACHED_PAIRS = 2048  # A room is annotated at many moments.


@dataclass(frozen=True)
class Edge:
    """Reads as "the subject is `relation` the anchor"."""

    subject_id: int
    relation: str
    anchor_id: int


def _vertical_relation(subject: SceneObject, anchor: SceneObject) -> str | None:
    rise_m = subject.bounds[0, 2] - anchor.bounds[1, 2]
    if rise_m > -_RESTING_M and subject.centre[2] > anchor.centre[2]:
        return "on" if rise_m < _RESTING_M else "above"
    if anchor.bounds[0, 2] > subject.bounds[1, 2] - _RESTING_M:
        return "under"
    return None


@lru_cache(maxsize=_CACHED_PAIRS)
def _relation(subject: SceneObject, anchor: SceneObject) -> str | None:
    apart_m = np.maximum(subject.bounds[0] - anchor.bounds[1], anchor.bounds[0] - subject.bounds[1])
    if apart_m[:2].max() > _NEAR_M:
        return None
    if shape_of(anchor).gap_m(subject.centre) < _STACKED_M:
        vertical = _vertical_relation(subject, anchor)
        if vertical:
            return vertical
    gap_m = gap_between(subject, anchor)
    if gap_m < _NEXT_TO_M:
        return "next to"
    return "near" if gap_m < _NEAR_M else None


def scene_graph(items: Sequence[SceneObject]) -> list[Edge]:
    """An edge each way between any two objects that are close together."""
    edges = []
    for subject, anchor in permutations(items, 2):
        relation = _relation(subject, anchor)
        if relation:
            edges.append(Edge(subject.id, relation, anchor.id))
    return edges


def referring_expressions(items: Sequence[SceneObject], edges: Sequence[Edge]) -> dict[int, str]:
    """A phrase for each object's id, such as `the lamp on the desk`.

    Where several objects are of one kind, an edge that sets this one apart is preferred.
    """
    kinds = {item.id: kind_of(item.label) for item in items}
    referents: dict[tuple[str, str, str], set[int]] = defaultdict(set)
    for edge in edges:
        subject_kind = kinds[edge.subject_id]
        anchor_kind = kinds[edge.anchor_id]
        if subject_kind != anchor_kind:
            referents[subject_kind, edge.relation, anchor_kind].add(edge.subject_id)

    def ambiguity(triplet: tuple[str, str, str]) -> tuple[int, int]:
        _, relation, _ = triplet
        return len(referents[triplet]), _RELATIONS.index(relation)

    expressions = {}
    for object_id, kind in kinds.items():
        triplets = [triplet for triplet, ids in referents.items() if object_id in ids]
        if triplets:
            _, relation, anchor_kind = min(triplets, key=ambiguity)
            expressions[object_id] = f"the {kind} {relation} the {anchor_kind}"
        else:
            expressions[object_id] = f"the {kind}"
    return expressions
