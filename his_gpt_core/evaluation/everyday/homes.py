"""Homes of upright boxes, whose every fact follows from plain geometry. Lengths are in metres."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product
from pathlib import Path

import numpy as np
import yaml
from jaxtyping import Float
from scipy.sparse.csgraph import shortest_path

from his_gpt_core.world.areas import AreaName
from his_gpt_core.world.scene import Scene, SceneObject

Bounds = Float[np.ndarray, "axes 2"]  # the low and the high end along each axis

SEAT_HEIGHT_M = 0.45
_BACKREST_SHARE = 0.2  # of a seat's depth
_BOARD_M = 0.04  # the thickness of a table's top and legs
_WALL_HEIGHT_M = 2.4
_POINT_SPACING_M = 0.04
_CLEARANCE_M = 0.25  # A walk keeps this far from walls and furniture.
_ELBOW_ROOM_M = 0.45  # Any nearer, and a swinging hand may brush them.
_CRAMPED_COST = 10  # A metre without elbow room is worth a detour this long.
_CHECKS_PER_LEG = 400
_THROUGH_A_WALL_M = 0.02  # over half the step between checks
_BACK_EDGES = {"west": (0, 0), "east": (0, 1), "south": (1, 0), "north": (1, 1)}  # axis and end
_PAINTS = {
    "black": (28, 28, 32), "white": (240, 240, 236), "grey": (128, 130, 134),
    "brown": (130, 85, 45), "beige": (215, 195, 160), "red": (200, 35, 35),
    "orange": (250, 140, 20), "yellow": (240, 215, 50), "green": (55, 145, 65),
    "blue": (45, 90, 190), "purple": (125, 55, 170), "pink": (245, 130, 190),
}  # fmt: skip


def gap_m(bounds: Bounds, points: Float[np.ndarray, "*points axes"]) -> np.ndarray:
    """From each point to the nearest point of a box, or 0 inside it."""
    return np.linalg.norm(points - points.clip(*bounds.T), axis=-1)


@dataclass(frozen=True, eq=False)
class Furnishing:
    """One object.

    Attributes:
        title: What scripts and sheets call it. The agent knows it only if `is_named`.
        box: From and to, along x, y and z.
        back: For a seat, the side that its backrest is on.
    """

    title: str
    label: str
    colour: str
    box: list[float]
    is_named: bool = False
    back: str = ""
    has_legs: bool = False

    @property
    def bounds(self) -> Bounds:
        return np.reshape(self.box, (3, 2)).astype(float)

    @property
    def footprint(self) -> Bounds:
        return self.bounds[:2]

    @property
    def centre(self) -> Float[np.ndarray, " 2"]:
        return self.footprint.mean(axis=1)

    def parts(self) -> list[Bounds]:
        """The solid boxes that it is made of."""
        if self.back:
            return self._seat_and_backrest()
        return self._top_and_legs() if self.has_legs else [self.bounds]

    def _seat_and_backrest(self) -> list[Bounds]:
        seat = self.bounds
        seat[2, 1] = SEAT_HEIGHT_M
        axis, end = _BACK_EDGES[self.back]
        backrest = self.bounds
        depth_m = backrest[axis, 1 - end] - backrest[axis, end]
        backrest[axis, 1 - end] = backrest[axis, end] + _BACKREST_SHARE * depth_m
        return [seat, backrest]

    def _top_and_legs(self) -> list[Bounds]:
        top = self.bounds
        top[2, 0] = top[2, 1] - _BOARD_M
        ends = [((low, low + _BOARD_M), (high - _BOARD_M, high)) for low, high in self.footprint]
        return [top, *(np.array([x, y, self.bounds[2]]) for x, y in product(*ends))]


@dataclass(frozen=True)
class StandingSpot:
    """Where to stand. One at an object has that object's title.

    Attributes:
        heading_deg: Anticlockwise from east.
        seat: Where the pelvis goes on sitting down from here.
    """

    place: list[float]
    heading_deg: float = 0.0
    seat: list[float] | None = None


@dataclass(frozen=True, eq=False)
class BoxHome:
    """Areas and walls are rectangles on the floor."""

    areas: dict[str, Bounds]
    walls: list[Bounds]
    pieces: dict[str, Furnishing]
    spots: dict[str, StandingSpot]

    def area_at(self, place: Float[np.ndarray, " 2"]) -> str:
        return min(self.areas, key=lambda name: float(gap_m(self.areas[name], place)))

    def is_walled_off(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether the straight line between two places meets a wall."""
        return bool(_gaps_along_m(self.walls, start, end).min() < _THROUGH_A_WALL_M)

    def way(self, start: str, end: str) -> Float[np.ndarray, "corners 2"]:
        """A short walk between two spots, in straight lines from spot to spot."""
        names = list(self.spots)
        before = self._predecessors[names.index(start)]
        corners = [end]
        while corners[-1] != start:
            corners.append(names[before[names.index(corners[-1])]])
        return np.array([self.spots[name].place for name in reversed(corners)])

    @cached_property
    def _predecessors(self) -> np.ndarray:
        places = np.array([spot.place for spot in self.spots.values()])
        obstacles = [*self.walls, *(piece.footprint for piece in self.pieces.values())]
        lengths_m = np.zeros((len(places), len(places)))
        for one, other in combinations(range(len(places)), 2):
            gaps_m = _gaps_along_m(obstacles, places[one], places[other])
            if gaps_m.min() > _CLEARANCE_M:
                cost = 1 + _CRAMPED_COST * (gaps_m < _ELBOW_ROOM_M).mean()
                lengths_m[one, other] = cost * np.linalg.norm(places[one] - places[other])
        return shortest_path(lengths_m, directed=False, return_predecessors=True)[1]

    @cached_property
    def scene(self) -> Scene:
        """As a perfect map would have it, with every label right and every area drawn by a user."""
        floor = [np.vstack([area, (0, 0)]) for area in self.areas.values()]
        walls = [np.vstack([wall, (0, _WALL_HEIGHT_M)]) for wall in self.walls]
        objects = [_sampled(0, "floor", "beige", floor), _sampled(1, "wall", "white", walls)]
        for piece in self.pieces.values():
            name = piece.title if piece.is_named else ""
            objects.append(_sampled(len(objects), piece.label, piece.colour, piece.parts(), name))
        names = [
            AreaName(name, ((west, south), (east, south), (east, north), (west, north)))
            for name, ((west, east), (south, north)) in self.areas.items()
        ]
        return Scene(tuple(objects), area_names=tuple(names))


def _gaps_along_m(obstacles: list[Bounds], start: np.ndarray, end: np.ndarray) -> np.ndarray:
    line = np.linspace(start, end, _CHECKS_PER_LEG)
    return np.min([gap_m(obstacle, line) for obstacle in obstacles], axis=0)


def _shell(bounds: Bounds) -> Float[np.ndarray, "points 3"]:
    counts = np.ceil(np.ptp(bounds, axis=1) / _POINT_SPACING_M).astype(int) + 1
    ticks = [np.linspace(*ends) for ends in zip(bounds[:, 0], bounds[:, 1], counts, strict=True)]
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 3)
    return grid[np.isclose(grid[..., None], bounds).any(axis=(1, 2))]


def _sampled(
    object_id: int, label: str, colour: str, parts: list[Bounds], name: str = ""
) -> SceneObject:
    points = np.concatenate([_shell(part) for part in parts]).astype(np.float32)
    colours = np.full(points.shape, _PAINTS[colour], np.uint8)
    return SceneObject(object_id, label, points, colours, name=name)


@cache
def home_named(name: str) -> BoxHome:
    """One of those in homes.yaml."""
    plan = yaml.safe_load(Path(__file__).with_name("homes.yaml").read_bytes())[name]
    return BoxHome(
        areas={title: np.reshape(ends, (2, 2)) for title, ends in plan["areas"].items()},
        walls=[np.reshape(ends, (2, 2)) for ends in plan["walls"]],
        pieces={
            title: Furnishing(title, **{"label": title, **fields})
            for title, fields in plan["pieces"].items()
        },
        spots={title: StandingSpot(**fields) for title, fields in plan["spots"].items()},
    )
