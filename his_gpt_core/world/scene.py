"""A room as named objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int, UInt8

from his_gpt_core.world.areas import AreaName
from his_gpt_core.world.cloud import NO_COLOUR_LEVEL, Cloud
from his_gpt_core.world.grid import FloorGrid
from his_gpt_core.world.kinds import family_of

NO_OBJECT = -1
UNNAMED = "object"
SURE = 0.8  # A label with less confidence is hedged.
LOOK_WIDTH = 768
FLOOR_LABELS = frozenset({"floor", "ground", "rug", "carpet", "mat", "floor mat"})
WALL_LABELS = frozenset({"wall", "partition"})
STRUCTURE_LABELS = WALL_LABELS | {"floor", "ground", "ceiling"}
_FLOOR_PERCENTILE = 1  # Of all points' heights, where no floor is labelled.


@dataclass(frozen=True)
class Guess:
    """A kind that an object may be, and the chance of that."""

    label: str
    confidence: float


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object, with its points in the scene's frame.

    Attributes:
        label: The kind of thing, as a lower-case noun.
        confidence: How sure the label is, from 0 to 1.
        name: What a user calls this one, if anything.
        embedding: The object encoder's feature, if it has been computed.
        guesses: What else it may be, likeliest first, each with its own chance. Those of the
            label's family are part of `confidence`.
        look: What the image model made of its best views, if it has been seen in colour.
        by_shape: Its likeliest labels by shape and surroundings alone, which its look is weighed
            against.
    """

    id: int
    label: str
    points: Float[np.ndarray, "points 3"]
    colours: UInt8[np.ndarray, "points 3"] | None = None
    confidence: float = 1.0
    name: str = ""
    embedding: Float[np.ndarray, " width"] | None = None
    guesses: tuple[Guess, ...] = ()
    look: Float[np.ndarray, " look_width"] | None = None
    by_shape: tuple[Guess, ...] = ()

    @cached_property
    def bounds(self) -> Float[np.ndarray, "2 3"]:
        """The lowest and the highest corner of the axis-aligned bounding box."""
        columns = self.points.T.copy()  # NumPy is many times faster along these than along rows.
        return np.array([columns.min(axis=1), columns.max(axis=1)], dtype=float)

    @cached_property
    def centre(self) -> Float[np.ndarray, " 3"]:
        """The mean of the points, which unlike the middle of `bounds` turns with the room."""
        return self.points.mean(axis=0, dtype=float)

    @property
    def is_sure(self) -> bool:
        """Whether it can be called by its name or label with no hedge."""
        return bool(self.name) or self.confidence >= SURE or self.label == UNNAMED

    @cached_property
    def label_chance(self) -> float:
        """The chance of the label itself, where `confidence` is that of its whole family."""
        family = family_of(self.label)
        is_unspecific = has_given_label(self) or self.label == family
        kin = (guess.confidence for guess in self.guesses if family_of(guess.label) == family)
        return self.confidence if is_unspecific else self.confidence - sum(kin)

    @property
    def is_structure(self) -> bool:
        """Whether it is floor, wall or ceiling."""
        return self.label in STRUCTURE_LABELS

    @property
    def is_floor(self) -> bool:
        """Whether it is the floor, or lies flat on it as a rug does."""
        return self.label in FLOOR_LABELS


@dataclass(frozen=True, eq=False)
class Scene:
    """One revision of a room; it never changes once made.

    Attributes:
        clutter: The points of no object. They block routes too.
        floor_z: The height of the floor.
        grid: What a live map knows about free space beyond these points. Without it, free space
            is where floor was seen.
        next_id: A live map gives no new object an id below this, since those were of objects
            that have gone.
        area_names: Users' corrections to the proposed areas, oldest first.
        is_misplaced: The camera shows that the robot is not where its localiser puts it on this
            map, and so neither are the people that it sees.
    """

    objects: tuple[SceneObject, ...]
    clutter: Cloud = field(default_factory=lambda: Cloud(np.empty((0, 3))))
    floor_z: float = 0.0
    grid: FloorGrid | None = None
    revision: int = 0
    next_id: int = 0
    area_names: tuple[AreaName, ...] = ()
    is_misplaced: bool = False

    @classmethod
    def from_labelled(cls, cloud: Cloud, floor_z: float | None = None) -> Scene:
        """Group a cloud by its own instances.

        By default the floor is the labelled one, or else at the lowest points.
        """
        instances = np.full(len(cloud), NO_OBJECT) if cloud.instances is None else cloud.instances
        objects = []
        for object_id, members in _rows_by_value(instances):
            if object_id >= 0:
                points = cloud.points.take(members, axis=0)  # Quicker than indexing.
                colours = None if cloud.colours is None else cloud.colours.take(members, axis=0)
                label = plain_label(cloud.labels.get(object_id, ""))
                objects.append(SceneObject(object_id, label, points, colours))
        if floor_z is None:
            floor_z = _floor_z(objects, cloud)
        return cls(tuple(objects), cloud.select(instances < 0).without_labels(), floor_z)

    @cached_property
    def by_id(self) -> dict[int, SceneObject]:
        return {item.id: item for item in self.objects}

    @cached_property
    def things(self) -> tuple[SceneObject, ...]:
        """The objects that are not floor, wall or ceiling."""
        return tuple(item for item in self.objects if not item.is_structure)

    @cached_property
    def _bounds(self) -> Float[np.ndarray, "objects 2 3"]:
        return np.array([item.bounds for item in self.objects]).reshape(-1, 2, 3)

    def near(
        self, points: Float[np.ndarray, "*points 3"], reach_m: float
    ) -> dict[int, SceneObject]:
        """The objects that may be within reach of some point, by their index in `objects`.

        Only bounding boxes are compared, so this is a quick and generous first choice.
        """
        points = points.reshape(-1, 3)
        low = np.fmin.reduce(points, initial=np.inf) - reach_m
        high = np.fmax.reduce(points, initial=-np.inf) + reach_m
        overlaps = (self._bounds[:, 0] <= high) & (self._bounds[:, 1] >= low)
        indices = np.flatnonzero(overlaps.all(axis=1)).tolist()
        return {index: self.objects[index] for index in indices}

    def to_cloud(self) -> Cloud:
        """All the points, clutter too, with each object's id as their instance."""
        parts: list[SceneObject | Cloud] = [*self.objects, self.clutter]
        ids = [*(item.id for item in self.objects), NO_OBJECT]
        colours = None
        if any(part.colours is not None for part in parts):
            colours = np.concatenate([_colours_or_grey(part) for part in parts])
        return Cloud(
            points=np.concatenate([part.points for part in parts]),
            colours=colours,
            instances=np.repeat(ids, [len(part.points) for part in parts]).astype(np.int32),
            labels={item.id: item.label for item in self.objects},
        )


def has_given_label(item: SceneObject) -> bool:
    """Whether a file or a detector labelled it. Our own labels are never wholly sure."""
    return item.confidence >= 1


def plain_label(label: str) -> str:
    """A detector's `Coffee_Table` as the noun `coffee table`."""
    return " ".join(label.replace("_", " ").lower().split()) or UNNAMED


def plain_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Each one once, and no blank one."""
    return tuple(dict.fromkeys(plain_label(label) for label in labels if label.strip()))


def guesses_from(chances: Mapping[str, float]) -> tuple[Guess, ...]:
    """From each label's chance, as files hold them. Raises ValueError for anything else."""
    if not (isinstance(chances, Mapping) and all(map(is_chance, chances.values()))):
        raise ValueError("guesses must give each label a chance from 0 to 1")
    return tuple(Guess(plain_label(label), float(chance)) for label, chance in chances.items())


def is_chance(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _rows_by_value(values: Int[np.ndarray, " rows"]) -> Iterator[tuple[int, np.ndarray]]:
    """Each value in order, with its rows. Whole runs are sorted, since files list points so."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(values))
    order = np.argsort(values[starts], kind="stable")
    distinct, firsts = np.unique(values[starts[order]], return_index=True)
    for value, runs in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
        ends = lengths[runs].cumsum()
        shifts = starts[runs] - (ends - lengths[runs])
        yield value, np.arange(ends[-1]) + shifts.repeat(lengths[runs])


def _floor_z(objects: list[SceneObject], cloud: Cloud) -> float:
    heights = [item.points[:, 2] for item in objects if item.label in ("floor", "ground")]
    if heights:
        return float(np.median(np.concatenate(heights)))
    if len(cloud) == 0:
        return 0.0
    return float(np.percentile(cloud.points[:, 2], _FLOOR_PERCENTILE))


def _colours_or_grey(part: SceneObject | Cloud) -> UInt8[np.ndarray, "points 3"]:
    if part.colours is None:
        return np.full((len(part.points), 3), NO_COLOUR_LEVEL, np.uint8)
    return part.colours
