"""Keeping each object's id and name while it is seen again, moved, or lost."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Int

from his_gpt_core.world.kinds import family_of
from his_gpt_core.world.scene import UNNAMED, SceneObject

_MOST_LOST = 64
_LEAST_OVERLAP = 0.25


@dataclass(eq=False)
class TrackedObject:
    item: SceneObject
    born_s: float
    seen_s: float = 0.0
    lost_s: float = 0.0

    @property
    def is_pinned(self) -> bool:
        """A user named it, or its label was given: only those have full confidence. Segmenting cannot undo it."""
        return bool(self.item.name) or (self.item.confidence >= 1 and not self.item.is_structure)


class Identities:
    def __init__(self) -> None:
        self.tracks: dict[int, TrackedObject] = {}
        self.next_id = 0
        self._taken_away: deque[TrackedObject] = deque(maxlen=_MOST_LOST)
        self._absorbed: deque[TrackedObject] = deque(maxlen=_MOST_LOST)

    def start(self, item: SceneObject, now_s: float, keep_id: bool = False) -> TrackedObject:
        key = item.id if keep_id else self.next_id
        self.next_id = max(self.next_id, key + 1)
        self.tracks[key] = TrackedObject(replace(item, id=key), now_s, now_s)
        return self.tracks[key]

    def id_of_structure(self, label: str, now_s: float) -> int:
        known = (key for key, track in self.tracks.items() if track.item.label == label)
        key = next(known, None)
        return (
            self.start(SceneObject(0, label, np.empty((0, 3))), now_s).item.id
            if key is None
            else key
        )

    def retire(self, key: int, was_taken_away: bool, now_s: float) -> None:
        self.tracks[key].lost_s = now_s
        (self._taken_away if was_taken_away else self._absorbed).append(self.tracks.pop(key))

    def match(
        self, old: Int[np.ndarray, " voxels"], found: Int[np.ndarray, " voxels"]
    ) -> dict[int, int]:
        """The old id that each found object continues: the largest overlaps choose first, and pinned ones before."""
        things = [key for key, track in self.tracks.items() if not track.item.is_structure]
        both = np.isin(old, things)
        old, found = old[both].astype(np.int64), found[both]
        pairs, overlaps = np.unique((old << 32 | found)[found >= 0], return_counts=True)
        candidates = [
            (self.tracks[pair >> 32].is_pinned, overlap, pair >> 32, pair & 0xFFFFFFFF)
            for pair, overlap in zip(pairs.tolist(), overlaps.tolist(), strict=True)
        ]
        old_sizes = dict(zip(*np.unique(old, return_counts=True), strict=True))
        matches: dict[int, int] = {}
        for _, overlap, key, new in sorted(candidates, reverse=True):
            if (
                new not in matches
                and key not in matches.values()
                and overlap >= _LEAST_OVERLAP * old_sizes[key]
            ):
                matches[new] = key
        return matches

    def update(self, key: int, found: SceneObject) -> None:
        """Take a new opinion of an object, unless it is a less sure one from no better a look."""
        track = self.tracks[key]
        old = track.item
        is_better = found.confidence > old.confidence - 0.1 or len(found.points) > 1.3 * len(
            old.points
        )
        if is_better and (not track.is_pinned or old.label == UNNAMED):
            old = replace(old, label=found.label, confidence=found.confidence)
        track.item = replace(old, embedding=found.embedding)

    def recognise(self, has_arrived: Callable[[int], bool]) -> dict[int, int]:
        """Give lost objects' ids back to newcomers that look like them. Returns each newcomer's id and its old one.

        A chair may be seen in its new place before its old one is seen empty, or after. Either way it keeps its id.
        In the first case `has_arrived` tells it from a twin that was merely seen for the first time.
        """
        renumbered: dict[int, int] = {}
        for pool, reach_m in ((self._taken_away, np.inf), (self._absorbed, 0.3)):
            for lost in list(pool):
                distances = {
                    key: float(np.linalg.norm(track.item.centre - lost.item.centre))
                    for key, track in self.tracks.items()
                    if track.born_s > lost.seen_s
                    and not track.item.name
                    and _look_alike(track.item, lost.item)
                    and (track.born_s >= lost.lost_s or has_arrived(key))
                }
                key = min(distances, key=distances.__getitem__, default=None)
                if key is not None and distances[key] < reach_m:
                    pool.remove(lost)
                    found = self.tracks.pop(key)
                    told = lost.item if lost.is_pinned else found.item
                    item = replace(
                        found.item,
                        id=lost.item.id,
                        name=told.name,
                        label=told.label,
                        confidence=told.confidence,
                    )
                    self.tracks[item.id] = replace(lost, item=item, seen_s=found.seen_s)
                    renumbered[key] = item.id
        return renumbered


def _look_alike(first: SceneObject, second: SceneObject) -> bool:
    if first.is_structure or second.is_structure:
        return False
    is_same_kind = family_of(first.label) == family_of(second.label) != UNNAMED
    if first.embedding is not None and second.embedding is not None:
        is_same_kind |= bool(first.embedding @ second.embedding > 0.9)
    (first_width, first_height), (second_width, second_height) = (
        (np.linalg.norm(item.points[:, :2].std(axis=0)), np.ptp(item.bounds[:, 2]))
        for item in (first, second)
    )
    return (
        is_same_kind
        and abs(first_height - second_height) < 0.25
        and 0.6 < first_width / (second_width + 1e-6) < 1.67
    )
