"""A room as named objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from jaxtyping import Float, UInt8

from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.grid import FloorGrid

NO_OBJECT = -1
UNNAMED = "object"
FLOOR_LABELS = frozenset({"floor", "ground", "rug", "carpet", "mat", "floor mat"})
WALL_LABELS = frozenset({"wall", "partition"})
STRUCTURE_LABELS = WALL_LABELS | {"floor", "ground", "ceiling"}


@dataclass(frozen=True, eq=False)
class SceneObject:
    """`label` is the kind of thing, a lower-case noun. `name` is what a user calls this one, if anything."""

    id: int
    label: str
    points: Float[np.ndarray, "points 3"]
    colours: UInt8[np.ndarray, "points 3"] | None = None
    confidence: float = 1.0
    name: str = ""
    embedding: Float[np.ndarray, " width"] | None = None

    @cached_property
    def bounds(self) -> Float[np.ndarray, "2 3"]:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)], dtype=float)

    @cached_property
    def centre(self) -> Float[np.ndarray, " 3"]:
        """The mean of the points, which unlike the middle of `bounds` turns with the room."""
        return self.points.mean(axis=0, dtype=float)

    @property
    def is_structure(self) -> bool:
        return self.label in STRUCTURE_LABELS

    @property
    def is_floor(self) -> bool:
        return self.label in FLOOR_LABELS


@dataclass(frozen=True, eq=False)
class Scene:
    """One revision of a room; it never changes once made.

    `clutter` holds the points of no object: they block routes too. `grid` is what a live map knows about free
    space beyond these points; without it, free space is where floor was seen. A live map gives
    no new object an id below `next_id`, since those were of objects that have gone.
    """

    objects: tuple[SceneObject, ...]
    clutter: Cloud = field(default_factory=lambda: Cloud(np.empty((0, 3))))
    floor_z: float = 0.0
    grid: FloorGrid | None = None
    revision: int = 0
    next_id: int = 0

    @classmethod
    def from_labelled(cls, cloud: Cloud, floor_z: float | None = None) -> Scene:
        """Group a cloud by its own instances. By default the floor is the labelled one, or else the lowest points."""
        instances = np.full(len(cloud), NO_OBJECT) if cloud.instances is None else cloud.instances
        order = np.argsort(instances, kind="stable")
        ids, starts = np.unique(instances[order], return_index=True)
        objects = []
        for object_id, members in zip(ids.tolist(), np.split(order, starts[1:]), strict=False):
            if object_id >= 0:
                part = cloud.select(members)
                objects.append(
                    SceneObject(
                        object_id,
                        plain_label(cloud.labels.get(object_id, "")),
                        part.points,
                        part.colours,
                    )
                )
        if floor_z is None:
            floors = [item.points[:, 2] for item in objects if item.label in ("floor", "ground")]
            if floors:
                floor_z = float(np.median(np.concatenate(floors)))
            else:
                floor_z = float(np.percentile(cloud.points[:, 2], 1)) if len(cloud) else 0.0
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
        """By their index, the objects that may be within reach of some point: a quick and generous first choice."""
        points = points.reshape(-1, 3)
        low, high = np.fmin.reduce(points, initial=np.inf), np.fmax.reduce(points, initial=-np.inf)
        overlap = (self._bounds[:, 0] <= high + reach_m) & (self._bounds[:, 1] >= low - reach_m)
        return {
            index: self.objects[index] for index in np.flatnonzero(overlap.all(axis=1)).tolist()
        }

    def to_cloud(self) -> Cloud:
        parts: list[SceneObject | Cloud] = [*self.objects, self.clutter]
        ids = [*(item.id for item in self.objects), NO_OBJECT]
        grey = np.array([128, 128, 128], np.uint8)
        colours = [
            np.tile(grey, (len(part.points), 1)) if part.colours is None else part.colours
            for part in parts
        ]
        return Cloud(
            np.concatenate([part.points for part in parts]),
            np.concatenate(colours) if any(part.colours is not None for part in parts) else None,
            np.repeat(ids, [len(part.points) for part in parts]).astype(np.int32),
            {item.id: item.label for item in self.objects},
        )


def plain_label(label: str) -> str:
    """A detector's `Coffee_Table` as the noun `coffee table`."""
    return " ".join(label.replace("_", " ").lower().split()) or UNNAMED
