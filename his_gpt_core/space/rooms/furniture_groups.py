"""What a room's furniture says it is for, and how that divides an open-plan room."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float
from scipy import ndimage

from his_gpt_core.space.rooms.floor_plan import PLAN_CELL_M, CellsOfThings, distance_to_m
from his_gpt_core.world.areas import AREA_SYNONYMS
from his_gpt_core.world.kinds import facts_about, kind_of
from his_gpt_core.world.scene import SceneObject

# Evidence is summed over kinds of object. One that `marks_room` gives its confidence, and one that
# is only `found_in` the room gives this share of it.
_HINT_SHARE = 0.45
_LEAST_EVIDENCE = 0.85  # One sure mark, or two sure hints.
_CLEAR_LEAD = 0.4  # Of one group's evidence over that of another in the same spot.
_MINOR_LABELS = frozenset({"study", "dining room", "gym"})  # Other rooms have such furniture too.
_GROUP_RADIUS_M = 4.0
_APART_M = 2.5  # Groups whose middles are nearer than this share one spot.
_CORNER_M = 3.0  # A minor group this near to a major one is only a corner of its room.
_REACH_M = 3.5  # A group says nothing of floor that is farther from all its pieces.
_LEAST_PART_M2 = 1.0  # A smaller sliver goes to the parts around it.
_LEAST_REMAINDER_M2 = 4.0  # Less floor than this, out of reach, is only a corner of the room.


@dataclass(frozen=True, eq=False)
class FurnitureGroup:
    """Pieces that stand together, and suggest one kind of room."""

    label: str
    pieces: tuple[SceneObject, ...]
    evidence: float
    middle: Float[np.ndarray, " 2"]

    @property
    def is_of_one_kind(self) -> bool:
        return len({kind_of(piece.label) for piece in self.pieces}) == 1

    def gap_m(self, other: FurnitureGroup) -> float:
        return float(np.linalg.norm(self.middle - other.middle))


def split_by_furniture(
    room: Bool[np.ndarray, "x y"], cells_of: CellsOfThings
) -> list[tuple[str, Bool[np.ndarray, "x y"]]]:
    """The label and the cells of each part of a room, given the things that are in it."""
    things = list(cells_of)
    groups = _settled([group for label in AREA_SYNONYMS for group in _groups_for(label, things)])
    if not groups:
        return [("", room)]
    distances_m = np.array([_distance_to_m(room, group, cells_of) for group in groups])
    labels = sorted({"", *(group.label for group in groups)})
    numbers = np.array([labels.index(group.label) for group in groups])[distances_m.argmin(axis=0)]

    remainders, _ = ndimage.label(room & (distances_m.min(axis=0) > _REACH_M))
    sizes_m2 = np.bincount(remainders.ravel()) * PLAN_CELL_M**2
    numbers[(remainders > 0) & (sizes_m2[remainders] >= _LEAST_REMAINDER_M2)] = labels.index("")
    parts = []
    for number, label in enumerate(labels):
        patches, count = ndimage.label(room & (numbers == number))
        parts += [(label, patches == patch) for patch in range(1, count + 1)]
    large = [
        (label, cells) for label, cells in parts if cells.sum() * PLAN_CELL_M**2 >= _LEAST_PART_M2
    ]
    return large or [("", room)]


def _evidence_of(piece: SceneObject, label: str) -> float:
    kind = facts_about(piece.label)
    if kind.marks_room == label:
        return piece.confidence
    return _HINT_SHARE * piece.confidence if label in kind.found_in else 0.0


def _groups_for(label: str, things: Sequence[SceneObject]) -> list[FurnitureGroup]:
    """Gather pieces around the most telling one, then around the most telling of the rest."""
    left = [piece for piece in things if _evidence_of(piece, label) > 0]
    left.sort(key=lambda piece: -_evidence_of(piece, label))
    groups = []
    while left:
        lead = left[0].centre[:2]
        pieces = [p for p in left if np.linalg.norm(p.centre[:2] - lead) <= _GROUP_RADIUS_M]
        left = [piece for piece in left if piece not in pieces]
        groups.append(_group_of(label, pieces))
    return [group for group in groups if group.evidence >= _LEAST_EVIDENCE]


def _group_of(label: str, pieces: list[SceneObject]) -> FurnitureGroup:
    weights = [_evidence_of(piece, label) for piece in pieces]
    best_of_kind: dict[str, float] = {}
    for piece, weight in zip(pieces, weights, strict=True):
        kind = kind_of(piece.label)
        best_of_kind[kind] = max(weight, best_of_kind.get(kind, 0.0))
    middle = np.average([piece.centre[:2] for piece in pieces], axis=0, weights=weights)
    return FurnitureGroup(label, tuple(pieces), sum(best_of_kind.values()), middle)


def _settled(groups: list[FurnitureGroup]) -> list[FurnitureGroup]:
    """The groups that get floor of their own. A label is made "" where it is in doubt."""
    groups = sorted(groups, key=lambda group: -group.evidence)
    major = _one_for_each_spot([group for group in groups if group.label not in _MINOR_LABELS])
    minor = _one_for_each_spot([group for group in groups if group.label in _MINOR_LABELS])
    if not major:
        return minor
    # A desk by the bed is in the bedroom. Farther off, it may be in the bedroom or in a study.
    far_off = [group for group in minor if all(group.gap_m(other) > _CORNER_M for other in major)]
    return major + [replace(group, label="") for group in far_off]


def _one_for_each_spot(strongest_first: list[FurnitureGroup]) -> list[FurnitureGroup]:
    kept: list[FurnitureGroup] = []
    doubted = []
    for group in strongest_first:
        unlike = [other for other in kept if other.label != group.label]
        rivals = [other for other in unlike if group.gap_m(other) < _APART_M]
        doubted += [rival for rival in rivals if rival.evidence - group.evidence < _CLEAR_LEAD]
        if not rivals:
            kept.append(group)
    if len({group.label for group in kept}) > 1:  # A lone sofa may as well stand in a bedroom.
        doubted += [group for group in kept if group.is_of_one_kind]
    return [replace(group, label="") if group in doubted else group for group in kept]


def _distance_to_m(
    room: Bool[np.ndarray, "x y"], group: FurnitureGroup, cells_of: CellsOfThings
) -> Float[np.ndarray, "x y"]:
    is_under = np.zeros_like(room)
    for piece in group.pieces:
        is_under[tuple(cells_of[piece])] = True
    return distance_to_m(is_under)
