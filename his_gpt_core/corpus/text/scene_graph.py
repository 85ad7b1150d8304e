"""How objects stand to each other, and expressions that refer to each (appendix A.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from his_gpt_core.space.surfaces import gap_between, shape_of
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import SceneObject

_RESTING_M, _NEXT_TO_M, _NEAR_M = 0.12, 0.35, 1.0
_RELATIONS = ("on", "above", "under", "next to", "near")  # the most telling first


@dataclass(frozen=True)
class Edge:
    subject_id: int
    relation: str
    anchor_id: int


@lru_cache(maxsize=2048)  # a room is annotated at many moments
def _relation(subject: SceneObject, anchor: SceneObject) -> str | None:
    apart = np.maximum(subject.bounds[0] - anchor.bounds[1], anchor.bounds[0] - subject.bounds[1])
    if apart[:2].max() > _NEAR_M:
        return None
    if shape_of(anchor).gap_m(subject.centre) < 0.1:
        rise = subject.bounds[0, 2] - anchor.bounds[1, 2]
        if rise > -_RESTING_M and subject.centre[2] > anchor.centre[2]:
            return "on" if rise < _RESTING_M else "above"
        if anchor.bounds[0, 2] > subject.bounds[1, 2] - _RESTING_M:
            return "under"
    gap = gap_between(subject, anchor)
    return "next to" if gap < _NEXT_TO_M else "near" if gap < _NEAR_M else None


def scene_graph(items: Sequence[SceneObject]) -> list[Edge]:
    found = (
        (one, _relation(one, other), other) for one in items for other in items if one is not other
    )
    return [Edge(one.id, relation, other.id) for one, relation, other in found if relation]


def referring_expressions(items: Sequence[SceneObject], edges: Sequence[Edge]) -> dict[int, str]:
    """Such as `the lamp on the desk`. Where several are of one kind, an edge that sets this one apart is preferred."""
    kinds = {item.id: kind_of(item.label) for item in items}
    holders: dict[tuple[str, str, str], set[int]] = {}
    for edge in edges:
        if kinds[edge.subject_id] != kinds[edge.anchor_id]:
            holders.setdefault(
                (kinds[edge.subject_id], edge.relation, kinds[edge.anchor_id]), set()
            ).add(edge.subject_id)
    expressions = {}
    for object_id, kind in kinds.items():
        own = [triplet for triplet, ids in holders.items() if object_id in ids]
        best = min(
            own,
            key=lambda triplet: (len(holders[triplet]), _RELATIONS.index(triplet[1])),
            default=None,
        )
        expressions[object_id] = f"the {kind} {best[1]} the {best[2]}" if best else f"the {kind}"
    return expressions
