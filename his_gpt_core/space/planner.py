"""Shortest comfortable routes over the floor that was seen to be free."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from his_gpt_core.space.floor_map import CELL_M, FloorMap, map_floor
from his_gpt_core.space.surfaces import shape_of, sight_in
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.scene import Scene, SceneObject

PERSON_RADIUS_M = 0.17  # sideways through a gap
COMFORT_M = 0.2  # room beyond the radius that a route keeps where it can
ARRIVAL_M = 0.3  # beyond the radius, how near to its object a route tries to end
FARTHEST_ARRIVAL_M = 1.3
FARTHEST_EXIT_M = 1.5
_BODY_M = 0.3
_MOVES = ((1, 0), (0, 1), (1, 1), (1, -1))


@dataclass(frozen=True, eq=False)
class Route:
    points: Float[np.ndarray, "corners 2"]

    @property
    def along_m(self) -> Float[np.ndarray, " corners"]:
        return np.r_[0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum()]

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def at(self, distances_m: Float[np.ndarray, " places"]) -> Float[np.ndarray, "places 2"]:
        return np.column_stack(
            [np.interp(distances_m, self.along_m, axis) for axis in self.points.T]
        )


class _Walkways:
    """The cells that a disc fits in, as a graph whose edges cost more near obstacles and people."""

    def __init__(
        self,
        floor: FloorMap,
        radius_m: float,
        people: Sequence[np.ndarray] = (),
        personal_space_m: float = 1.0,
    ) -> None:
        self.floor, self.radius_m = floor, radius_m
        self.room_m = np.where(floor.grid.cells == FREE, floor.clearance_m, 0.0)
        cells = np.argwhere(self.room_m >= radius_m)
        self.places = floor.grid.centre_of(cells)
        toll = 1 + 1.5 * (1 - (self.room_m[tuple(cells.T)] - radius_m) / COMFORT_M).clip(0)
        for person in people:
            gap = np.linalg.norm(self.places - person[:2], axis=1)
            toll += 8 * (1 - gap / (personal_space_m + radius_m)).clip(0)
            self.room_m[tuple(cells.T)] = np.minimum(
                self.room_m[tuple(cells.T)],
                radius_m + COMFORT_M * (gap - radius_m - _BODY_M) / (personal_space_m - _BODY_M),
            )
        fits = self.room_m[tuple(cells.T)] >= radius_m
        cells, self.places, toll = cells[fits], self.places[fits], toll[fits]

        node = np.full(self.room_m.shape, -1, np.int32)
        node[tuple(cells.T)] = np.arange(len(cells))
        moves = np.array([*_MOVES, *(-np.array(_MOVES))])
        reached = (cells[:, None] + moves).clip(0, np.array(node.shape) - 1)
        neighbours = node[reached[..., 0], reached[..., 1]]
        linked = neighbours >= 0
        costs = CELL_M * np.linalg.norm(moves, axis=1) * (toll[:, None] + toll[neighbours]) / 2
        self.edges = (
            costs[linked],
            neighbours[linked],
            np.r_[0, linked.sum(axis=1).cumsum()].astype(np.int32),
        )


class Reach:
    """The cost of walking from one place to everywhere else."""

    def __init__(
        self, scene: Scene, ways: _Walkways, start: np.ndarray, forward: np.ndarray | None
    ) -> None:
        self._sight, self._ways, self.start = sight_in(scene), ways, np.asarray(start[:2], float)
        exits, exit_costs = self._exits(forward)
        costs, neighbours, rows = ways.edges
        source = len(ways.places)
        graph = sparse.csr_matrix(
            (
                np.concatenate([costs, exit_costs]),
                np.concatenate([neighbours, exits], dtype=np.int32),
                np.concatenate([rows, rows[-1:] + len(exits)]),
            ),
            shape=(source + 1, source + 1),
        )
        self.costs, self._previous = dijkstra(graph, indices=source, return_predecessors=True)

    def _exits(
        self, forward: np.ndarray | None
    ) -> tuple[Int[np.ndarray, " exits"], Float[np.ndarray, " exits"]]:
        """Straight first steps onto open floor: someone on a sofa starts inside an obstacle."""
        ways, floor = self._ways, self._ways.floor
        offsets = ways.places - self.start
        gaps = np.sqrt(np.einsum("pd,pd->p", offsets, offsets))
        exits = np.flatnonzero(gaps < min(FARTHEST_EXIT_M, gaps.min(initial=np.inf) + 0.5))
        offsets, gaps = offsets[exits], gaps[exits]
        shares = np.linspace(0, 1, 40)
        lines = self.start + shares[:, None] * offsets[:, None]
        along = shares * gaps[:, None]
        heights = floor.sample(floor.height_m, lines)
        cramped = floor.sample(ways.room_m, lines) < ways.radius_m
        toll = 1 + cramped * (3 + 40 * (along > 0.62)) + 10 * (heights > 0.65)
        costs = gaps * toll.mean(axis=1) + 1e-6
        if forward is not None and floor.sample(ways.room_m, self.start) < ways.radius_m:
            costs += 1.5 * (gaps - offsets @ forward)  # people leave a seat forwards
        # Only the seat or bed that holds the start may be crossed, not a second obstacle beyond open floor.
        second_obstacle = ((heights > 0) & (np.cumsum(~cramped, axis=1) > 0)).any(axis=1)
        possible = ~second_obstacle & ~((heights > 1.25) & (along > 0.1)).any(axis=1)
        return exits[possible], costs[possible]

    def arrival(
        self, goal: SceneObject | np.ndarray, stand_off_m: float = 0.0
    ) -> tuple[int, float] | None:
        """The best node to end on, and the cost of getting there."""
        places = self._ways.places
        bounds = (
            goal.bounds[:, :2] if isinstance(goal, SceneObject) else np.array([goal[:2], goal[:2]])
        )
        farthest = FARTHEST_ARRIVAL_M + stand_off_m
        (x, y), low, high = places.T, bounds[0] - farthest, bounds[1] + farthest
        near = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
        nodes = np.flatnonzero(near & np.isfinite(self.costs[:-1]))
        nodes = nodes[:: 1 + len(nodes) // 3000]
        targets = (
            shape_of(goal).nearest_xy(places[nodes])
            if isinstance(goal, SceneObject)
            else bounds[[0] * len(nodes)]
        )
        gaps = np.linalg.norm(targets - places[nodes], axis=1)
        wanted = stand_off_m or (
            self._ways.radius_m + ARRIVAL_M if isinstance(goal, SceneObject) else 0.0
        )
        scores = (
            self.costs[nodes] + 6 * (gaps - wanted).clip(0) + 30 * (gaps - wanted - 0.45).clip(0)
        )
        scores += 6 * (stand_off_m - gaps).clip(0)
        for best in np.argsort(scores):
            if gaps[best] <= farthest and not self._sight.wall_between(
                places[nodes[best]], targets[best]
            ):
                return int(nodes[best]), float(self.costs[nodes[best]] + gaps[best])
        return None

    def route(self, goal: SceneObject | np.ndarray, stand_off_m: float = 0.0) -> Route | None:
        if (arrival := self.arrival(goal, stand_off_m)) is None:
            return None
        nodes = [arrival[0]]
        while self._previous[nodes[-1]] != len(self._ways.places):
            nodes.append(self._previous[nodes[-1]])
        path = self._ways.places[nodes[::-1]]
        if np.linalg.norm(path[0] - self.start) < CELL_M:
            return Route(
                self._straightened(np.vstack([self.start, path[1:] if len(path) > 1 else path]))
            )
        return Route(np.vstack([self.start, self._straightened(path)]))

    def _straightened(self, path: Float[np.ndarray, "cells 2"]) -> Float[np.ndarray, "corners 2"]:
        """Cut corners wherever the short cut has as much room as the stretch that it replaces."""
        floor, ways = self._ways.floor, self._ways
        room = floor.sample(ways.room_m, path).clip(max=ways.radius_m + COMFORT_M)

        def least_room(first: int, ends: np.ndarray, shares: np.ndarray) -> np.ndarray:
            return floor.sample(
                ways.room_m, path[first] + shares * (path[ends] - path[first])[:, None]
            ).min(axis=1)

        corners = [0]
        while (first := corners[-1]) < len(path) - 1:
            ends = np.arange(first + 1, len(path))
            shares = np.linspace(0, 1, 2 * len(ends) + 2)[:, None]
            needed = np.maximum(np.minimum.accumulate(room[first:])[1:] - CELL_M / 2, ways.radius_m)
            # A rough look rules most short cuts out, and of the rest only the longest clear one matters.
            likely = np.flatnonzero(
                least_room(first, ends, shares[:: 1 + len(shares) // 40]) >= needed
            )[::-1]
            clear = (
                int(ends[at])
                for at in likely
                if least_room(first, ends[[at]], shares)[0] >= needed[at]
            )
            corners.append(next(clear, first + 1))
        return path[corners]


_floors: WeakKeyDictionary[Scene, tuple[FloorMap, dict[float, _Walkways]]] = WeakKeyDictionary()


class Planner:
    """Cheap to make: the map and its graphs are kept for as long as the scene lives."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.floor, self._ways = _floors.get(scene) or _floors.setdefault(
            scene, (map_floor(scene), {})
        )

    def reach(
        self,
        start: np.ndarray,
        radius_m: float = PERSON_RADIUS_M,
        forward: np.ndarray | None = None,
        people: Sequence[np.ndarray] = (),
        personal_space_m: float = 1.0,
    ) -> Reach:
        """`forward` is where the walker faces, and `people` are places to keep a polite distance from."""
        if people:
            return Reach(
                self._scene,
                _Walkways(self.floor, radius_m, people, personal_space_m),
                start,
                forward,
            )
        return Reach(self._scene, self.walkways(radius_m), start, forward)

    def walkways(self, radius_m: float) -> _Walkways:
        return self._ways.get(radius_m) or self._ways.setdefault(
            radius_m, _Walkways(self.floor, radius_m)
        )

    def route(
        self, start: np.ndarray, goal: SceneObject | np.ndarray, radius_m: float = PERSON_RADIUS_M
    ) -> Route | None:
        """From `start` to beside an object, or to a place. None where there is no way through."""
        return self.reach(np.asarray(start), radius_m).route(
            goal if isinstance(goal, SceneObject) else np.asarray(goal)
        )
