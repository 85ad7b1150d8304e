"""Shortest comfortable routes over the floor that was seen to be free."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse.csgraph import dijkstra

from his_gpt_core.space.floor_map import CELL_M, FloorMap, map_floor
from his_gpt_core.space.surfaces import shape_of, sight_in
from his_gpt_core.space.walkways import PERSONAL_SPACE_M, Walkways
from his_gpt_core.world.scene import Scene, SceneObject

PERSON_RADIUS_M = 0.17  # Sideways through a gap.
ARRIVAL_M = 0.3  # Beyond the radius, how near to its object a route tries to end.
FARTHEST_ARRIVAL_M = 1.3
_MOST_ARRIVAL_NODES = 3000
# Ending a metre too near or too far is as bad as walking this many metres.
_MISS_WEIGHT = 6
_FAR_MISS_M = 0.45
_FAR_MISS_WEIGHT = 30  # Added for each metre too far, beyond `_FAR_MISS_M`.


@dataclass(frozen=True, eq=False)
class Route:
    """A polyline on the floor, from the walker's place."""

    points: Float[np.ndarray, "corners 2"]

    @property
    def along_m(self) -> Float[np.ndarray, " corners"]:
        """The distance walked to each corner."""
        return np.r_[0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum()]

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def at(self, distances_m: Float[np.ndarray, " places"]) -> Float[np.ndarray, "places 2"]:
        """Where the walker is after each distance. Beyond an end, that is the end."""
        along_m = self.along_m
        return np.column_stack([np.interp(distances_m, along_m, axis) for axis in self.points.T])


class Reach:
    """The cost of walking from one place to everywhere else, by Dijkstra's algorithm.

    A `goal` is an object or a place. `stand_off_m` is how far from it to stop; by default that is
    beside an object, and on a place.
    """

    def __init__(
        self, scene: Scene, ways: Walkways, start: np.ndarray, forward: np.ndarray | None
    ) -> None:
        self.start = np.asarray(start[:2], float)
        self._sight = sight_in(scene)
        self._ways = ways
        self._start_node = len(ways.places)
        self.costs, self._previous = dijkstra(
            ways.graph_from(self.start, forward), indices=self._start_node, return_predecessors=True
        )

    def arrival(
        self, goal: SceneObject | np.ndarray, stand_off_m: float = 0.0
    ) -> tuple[int, float] | None:
        """The best node to end on, and the cost to the goal through it. None if out of reach."""
        farthest_m = FARTHEST_ARRIVAL_M + stand_off_m
        if isinstance(goal, SceneObject):
            nodes = self._reached_nodes_near(goal.bounds[:, :2], farthest_m)
            targets = shape_of(goal).nearest_xy(self._ways.places[nodes])
            wanted_m = stand_off_m or self._ways.radius_m + ARRIVAL_M
        else:
            nodes = self._reached_nodes_near(np.array([goal[:2], goal[:2]]), farthest_m)
            targets = np.tile(goal[:2], (len(nodes), 1))
            wanted_m = stand_off_m
        places = self._ways.places[nodes]
        gaps_m = np.linalg.norm(targets - places, axis=1)
        scores = self.costs[nodes] + _MISS_WEIGHT * (gaps_m - wanted_m).clip(0)
        scores += _FAR_MISS_WEIGHT * (gaps_m - wanted_m - _FAR_MISS_M).clip(0)
        scores += _MISS_WEIGHT * (stand_off_m - gaps_m).clip(0)
        for best in np.argsort(scores):
            is_near = gaps_m[best] <= farthest_m
            if is_near and not self._sight.wall_between(places[best], targets[best]):
                return int(nodes[best]), float(self.costs[nodes[best]] + gaps_m[best])
        return None

    def route(self, goal: SceneObject | np.ndarray, stand_off_m: float = 0.0) -> Route | None:
        """The straightened route to the goal. None where there is no way through."""
        arrival = self.arrival(goal, stand_off_m)
        if arrival is None:
            return None
        last_node, _ = arrival
        path = self._path_to(last_node)
        starts_on_open_floor = np.linalg.norm(path[0] - self.start) < CELL_M
        if starts_on_open_floor:
            onward = path[1:] if len(path) > 1 else path
            return Route(self._ways.straightened(np.vstack([self.start, onward])))
        return Route(np.vstack([self.start, self._ways.straightened(path)]))

    def _reached_nodes_near(
        self, bounds: Float[np.ndarray, "2 2"], margin_m: float
    ) -> Int[np.ndarray, " nodes"]:
        x, y = self._ways.places.T
        low = bounds[0] - margin_m
        high = bounds[1] + margin_m
        near = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
        nodes = np.flatnonzero(near & np.isfinite(self.costs[: self._start_node]))
        return nodes[:: 1 + len(nodes) // _MOST_ARRIVAL_NODES]

    def _path_to(self, node: int) -> Float[np.ndarray, "cells 2"]:
        nodes = [node]
        while self._previous[nodes[-1]] != self._start_node:
            nodes.append(self._previous[nodes[-1]])
        return self._ways.places[nodes[::-1]]


# Each scene's floor, and its walkways by radius.
_floors: WeakKeyDictionary[Scene, tuple[FloorMap, dict[float, Walkways]]] = WeakKeyDictionary()


class Planner:
    """Plans routes in a scene. Cheap to make: its map and graphs are kept while the scene lives."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        if scene not in _floors:
            _floors.setdefault(scene, (map_floor(scene), {}))  # Another thread may have been first.
        self.floor, self._ways_by_radius = _floors[scene]

    def reach(
        self,
        start: np.ndarray,
        radius_m: float = PERSON_RADIUS_M,
        forward: np.ndarray | None = None,
        people: Sequence[np.ndarray] = (),
        personal_space_m: float = PERSONAL_SPACE_M,
    ) -> Reach:
        """Search once from a place, for any number of goals.

        Args:
            start: The walker's place. Only x and y count, here and in `people`.
            radius_m: The walker's radius.
            forward: The horizontal unit vector that the walker faces, and would leave a seat along.
            people: The places of bystanders.
            personal_space_m: How far from them a route keeps where it can.
        """
        if people:
            ways = Walkways(self.floor, radius_m, people, personal_space_m)
        else:
            ways = self.walkways(radius_m)
        return Reach(self._scene, ways, start, forward)

    def walkways(self, radius_m: float) -> Walkways:
        """The graph for a walker of this radius, with nobody else about."""
        if radius_m not in self._ways_by_radius:
            self._ways_by_radius.setdefault(radius_m, Walkways(self.floor, radius_m))
        return self._ways_by_radius[radius_m]

    def route(
        self, start: np.ndarray, goal: SceneObject | np.ndarray, radius_m: float = PERSON_RADIUS_M
    ) -> Route | None:
        """From `start` to beside an object, or to a place. None where there is no way through."""
        if not isinstance(goal, SceneObject):
            goal = np.asarray(goal)
        return self.reach(np.asarray(start), radius_m).route(goal)
