"""Data association: keeping each object's id and name while it is seen again, moved, or lost."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.world.kinds import family_of
from his_gpt_core.world.scene import UNNAMED, SceneObject, has_given_label

FEWEST_OBJECT_VOXELS = 5
_MOST_LOST_OBJECTS = 64  # Remembered, for each of the two ways of being lost.
_LEAST_OVERLAP_SHARE = 0.25  # Of an object's voxels, for a new segment to continue it.
_ABSORBED_REACH_M = 0.3  # An object that merged into another can come back only where it was.

# A new label replaces the old one if it is nearly as confident, or comes from many more points.
_CONFIDENCE_SLACK = 0.1
_FULLER_VIEW_RATIO = 1.3
_FAIRLY_SURE = 0.6  # One of another family must be surer, or from many more points and this sure.

# Two objects look alike within these limits.
_LEAST_COSINE_SIMILARITY = 0.9
_MOST_HEIGHT_DIFFERENCE_M = 0.25
_LEAST_WIDTH_RATIO = 0.6
_MOST_WIDTH_RATIO = 1.67
_EPSILON_M = 1e-6


@dataclass(eq=False)
class TrackedObject:
    """An object, and when it was first seen, last seen and lost, on the map's clock."""

    item: SceneObject
    born_s: float
    seen_s: float = 0.0
    lost_s: float = 0.0
    is_label_stale: bool = False  # It was chosen for points that have since been erased.
    judged_points: Float[np.ndarray, "voxels 3"] | None = None  # In the map's frame, when labelled.

    @property
    def is_pinned(self) -> bool:
        """Whether a user named it or its label was given, which segmenting cannot undo."""
        is_given = has_given_label(self.item) and not self.item.is_structure
        return bool(self.item.name) or is_given


class Identities:
    """The objects of the map by id, and those lost lately, whose ids may yet come back."""

    def __init__(self) -> None:
        self.tracks: dict[int, TrackedObject] = {}
        self.next_id = 0
        self._taken_away: deque[TrackedObject] = deque(maxlen=_MOST_LOST_OBJECTS)
        self._absorbed: deque[TrackedObject] = deque(maxlen=_MOST_LOST_OBJECTS)

    def thing_ids(self) -> list[int]:
        """The objects that are not floor, wall or ceiling."""
        return [key for key, track in self.tracks.items() if not track.item.is_structure]

    def structure_ids(self) -> list[int]:
        return [key for key, track in self.tracks.items() if track.item.is_structure]

    def pinned_ids(self) -> list[int]:
        return [key for key, track in self.tracks.items() if track.is_pinned]

    def start(self, item: SceneObject, now_s: float, keep_id: bool = False) -> TrackedObject:
        """Track a new object, under the next free id unless it is to keep its own."""
        key = item.id if keep_id else self.next_id
        self.next_id = max(self.next_id, key + 1)
        self.tracks[key] = TrackedObject(replace(item, id=key), now_s, now_s)
        return self.tracks[key]

    def id_of_structure(self, label: str, now_s: float) -> int:
        """The floor, the walls and the ceiling are one object each, started when first needed."""
        for key, track in self.tracks.items():
            if track.item.label == label:
                return key
        return self.start(SceneObject(0, label, np.empty((0, 3))), now_s).item.id

    def retire(self, key: int, was_taken_away: bool, now_s: float) -> None:
        """Stop tracking an object, which was taken away or else lost its voxels to others."""
        track = self.tracks.pop(key)
        track.lost_s = now_s
        pool = self._taken_away if was_taken_away else self._absorbed
        if not track.item.is_structure:
            pool.append(track)

    def reinstate(self, item: SceneObject, now_s: float) -> None:
        """Put an object back as it once was, lost since or not. It keeps its latest name."""
        for pool in (self._taken_away, self._absorbed):
            for lost in [each for each in pool if each.item.id == item.id]:
                pool.remove(lost)
                self.tracks[item.id] = lost
        track = self.tracks.get(item.id) or self.start(item, now_s, keep_id=True)
        reinstated = replace(item, name=track.item.name)
        self.tracks[item.id] = TrackedObject(reinstated, track.born_s, now_s)

    def match(
        self,
        old: Int[np.ndarray, " voxels"],
        found: Int[np.ndarray, " voxels"],
        things: Sequence[SceneObject],
    ) -> dict[int, int]:
        """Greedy matching by overlap. Pinned objects choose first, and then the largest overlaps.

        Args:
            old: Each voxel's object so far, or NO_OBJECT.
            found: Each voxel's new segment, or NO_OBJECT.
            things: Those segments.

        Returns:
            The id of the object that each segment continues, for those that continue one.
        """
        of_a_thing = np.isin(old, self.thing_ids())
        old = old[of_a_thing].astype(np.int64)
        found = found[of_a_thing]
        old_sizes = dict(zip(*np.unique(old, return_counts=True), strict=True))
        pairs, overlaps = np.unique((old << 32 | found)[found >= 0], return_counts=True)

        by_segment = {item.id: item for item in things}
        candidates = []
        for pair, overlap in zip(pairs.tolist(), overlaps.tolist(), strict=True):
            key, segment = divmod(pair, 1 << 32)
            track = self.tracks[key]
            is_swallowed = _is_swallowed(track, by_segment[segment], overlap)
            if overlap >= _LEAST_OVERLAP_SHARE * old_sizes[key] and not is_swallowed:
                candidates.append((track.is_pinned, overlap, key, segment))

        matches: dict[int, int] = {}
        for _, _, key, segment in sorted(candidates, reverse=True):
            if segment not in matches and key not in matches.values():
                matches[segment] = key
        return matches

    def update(self, key: int, found: SceneObject) -> None:
        """Take a new embedding, and the new label unless it is less sure, from no better a view."""
        track = self.tracks[key]
        item = track.item
        may_relabel = not track.is_pinned or item.label == UNNAMED
        if may_relabel and (track.is_label_stale or _is_better_label(found, item)):
            item = _labelled_as(item, found)
        track.item = replace(item, embedding=found.embedding)
        track.is_label_stale = False
        track.judged_points = None

    def take_look(self, named: SceneObject) -> None:
        """Take an object's look, and the label that came of it unless its own was given."""
        track = self.tracks[named.id]
        track.item = replace(track.item, look=named.look)
        if not has_given_label(track.item):
            track.item = _labelled_as(track.item, named)

    def recognise(self, has_arrived: Callable[[int], bool]) -> dict[int, int]:
        """Re-identification: give lost objects' ids back to newcomers that look like them.

        A chair may be seen in its new place before its old one is seen empty, or after. Either
        way it keeps its id.

        Args:
            has_arrived: Whether the object with an id stands where there was nothing before. That
                tells a chair seen early in its new place from a twin seen for the first time.

        Returns:
            The old id of each newcomer, by the id that it had until now.
        """
        renumbered: dict[int, int] = {}
        for pool, reach_m in ((self._taken_away, np.inf), (self._absorbed, _ABSORBED_REACH_M)):
            for lost in list(pool):
                key = self._nearest_newcomer(lost, reach_m, has_arrived)
                if key is not None:
                    pool.remove(lost)
                    self._revive(lost, self.tracks.pop(key))
                    renumbered[key] = lost.item.id
        return renumbered

    def _nearest_newcomer(
        self, lost: TrackedObject, reach_m: float, has_arrived: Callable[[int], bool]
    ) -> int | None:
        nearest = None
        for key, track in self.tracks.items():
            is_newcomer = track.born_s > lost.seen_s and not track.item.name
            if not (is_newcomer and _look_alike(track.item, lost.item)):
                continue
            if track.born_s < lost.lost_s and not has_arrived(key):
                continue
            distance_m = float(np.linalg.norm(track.item.centre - lost.item.centre))
            if distance_m < reach_m:
                nearest = key
                reach_m = distance_m
        return nearest

    def _revive(self, lost: TrackedObject, found: TrackedObject) -> None:
        is_relabelled = not lost.is_pinned and _is_better_label(found.item, lost.item)
        named = found.item if is_relabelled else lost.item
        look = lost.item.look if found.item.look is None else found.item.look
        item = replace(
            _labelled_as(found.item, named), id=lost.item.id, name=lost.item.name, look=look
        )
        self.tracks[item.id] = replace(lost, item=item, seen_s=found.seen_s, judged_points=None)


def _is_other_family(first: SceneObject, second: SceneObject) -> bool:
    """Whether both have a label, and cannot be the same thing."""
    families = {family_of(first.label), family_of(second.label)}
    return len(families) > 1 and UNNAMED not in families


def _is_swallowed(track: TrackedObject, found: SceneObject, overlap: int) -> bool:
    """Whether an object is only a small part of a segment of another kind."""
    is_small_part = overlap < _LEAST_OVERLAP_SHARE * len(found.points)
    return is_small_part and not track.is_pinned and _is_other_family(track.item, found)


def _is_better_label(found: SceneObject, item: SceneObject) -> bool:
    is_as_sure = found.confidence > item.confidence - _CONFIDENCE_SLACK
    is_fuller = len(found.points) > _FULLER_VIEW_RATIO * len(item.points)
    if _is_other_family(found, item):
        return found.confidence > item.confidence or (is_fuller and found.confidence > _FAIRLY_SURE)
    return is_as_sure or is_fuller


def _labelled_as(item: SceneObject, other: SceneObject) -> SceneObject:
    verdict = ("label", "confidence", "guesses", "by_shape")
    return replace(item, **{field: getattr(other, field) for field in verdict})


def _look_alike(first: SceneObject, second: SceneObject) -> bool:
    if first.is_structure or second.is_structure:
        return False
    is_same_kind = family_of(first.label) == family_of(second.label) != UNNAMED
    is_ruled_out = (
        _is_other_family(first, second) and min(first.confidence, second.confidence) > _FAIRLY_SURE
    )
    if first.embedding is not None and second.embedding is not None and not is_ruled_out:
        is_same_kind |= bool(first.embedding @ second.embedding > _LEAST_COSINE_SIMILARITY)
    height_difference_m = abs(np.ptp(first.bounds[:, 2]) - np.ptp(second.bounds[:, 2]))
    width_ratio = _width_m(first) / (_width_m(second) + _EPSILON_M)
    return (
        is_same_kind
        and height_difference_m < _MOST_HEIGHT_DIFFERENCE_M
        and _LEAST_WIDTH_RATIO < width_ratio < _MOST_WIDTH_RATIO
    )


def _width_m(item: SceneObject) -> np.floating:
    """The spread of its points seen from above, which is the same however it is turned."""
    return np.linalg.norm(item.points[:, :2].std(axis=0))
