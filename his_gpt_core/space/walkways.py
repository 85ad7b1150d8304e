"""The floor as a graph for a walker of one radius: its costs, the ways onto it, and short cuts.

A cost is a length in metres times a weight, which is 1 on open floor.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from his_gpt_core.space.floor_map import CELL_M, FloorMap
from his_gpt_core.world.grid import FREE

COMFORT_M = 0.2  # Clearance beyond the radius that a route keeps where it can.
PERSONAL_SPACE_M = 1.0
_BODY_RADIUS_M = 0.3  # Of a bystander.
# Each of these is added to the weight in full on touching, and fades to nothing with distance.
_NEAR_OBSTACLE_WEIGHT = 1.5
_NEAR_PERSON_WEIGHT = 8
_MOVES = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1), (-1, 1)])
_NO_NODE = -1

# An exit is a straight first step from the start to a node.
FARTHEST_EXIT_M = 1.5
_EXIT_DETOUR_M = 0.5  # How much longer than the shortest exit another may be.
_EXIT_SAMPLES = 40
_CRAMPED_WEIGHT = 3  # Added where the walker does not fit.
_SEAT_DEPTH_M = 0.62
_BEYOND_SEAT_WEIGHT = 40  # Added where it is still cramped after `_SEAT_DEPTH_M`.
_ABOVE_SEAT_M = 0.65
_ABOVE_SEAT_WEIGHT = 10  # Added over an obstacle that is higher than `_ABOVE_SEAT_M`.
_SIDEWAYS_WEIGHT = 1.5  # Times the part of an exit's length that is not forwards.
_IMPASSABLE_HEIGHT_M = 1.25
_START_TOLERANCE_M = 0.1  # This near to the start, even an impassable obstacle may be crossed.
_LEAST_EXIT_COST_M = 1e-6  # Keeps an exit of no length an edge of the sparse graph.

_COARSE_SHORT_CUT_SAMPLES = 40


class Walkways:
    """The cells that a disc fits in, as a graph whose edges cost more near obstacles and people.

    Attributes:
        clearance_m: The floor's clearance, made 0 where it is not free, and less near people.
        places: The centre of each node's cell.
    """

    def __init__(
        self,
        floor: FloorMap,
        radius_m: float,
        people: Sequence[np.ndarray] = (),
        personal_space_m: float = PERSONAL_SPACE_M,
    ) -> None:
        self.floor = floor
        self.radius_m = radius_m
        self.clearance_m = np.where(floor.grid.cells == FREE, floor.clearance_m, 0.0)
        cells = np.argwhere(self.clearance_m >= radius_m)
        places = floor.grid.centre_of(cells)
        clearances_m = self.clearance_m[tuple(cells.T)]
        weights = 1 + _NEAR_OBSTACLE_WEIGHT * (1 - (clearances_m - radius_m) / COMFORT_M).clip(0)
        for person in people:
            gaps_m = np.linalg.norm(places - person[:2], axis=1)
            weights += _NEAR_PERSON_WEIGHT * (1 - gaps_m / (personal_space_m + radius_m)).clip(0)
            # Personal space is scaled onto the comfort margin, so that short cuts keep it too.
            to_body_m = gaps_m - radius_m - _BODY_RADIUS_M
            comfort_m = COMFORT_M * to_body_m / (personal_space_m - _BODY_RADIUS_M)
            clearances_m = np.minimum(clearances_m, radius_m + comfort_m)
        self.clearance_m[tuple(cells.T)] = clearances_m

        fits = clearances_m >= radius_m
        self.places = places[fits]
        self._link_neighbours(cells[fits], weights[fits])

    def graph_from(
        self, start: Float[np.ndarray, " 2"], forward: Float[np.ndarray, " 2"] | None
    ) -> sparse.csr_matrix:
        """The graph with one more node, the last, at `start`. The walker faces `forward`."""
        exits, exit_costs = self._exits(start, forward)
        costs = np.concatenate([self._edge_costs, exit_costs])
        ends = np.concatenate([self._edge_ends, exits], dtype=np.int32)
        row_starts = np.concatenate([self._row_starts, self._row_starts[-1:] + len(exits)])
        size = len(self.places) + 1
        return sparse.csr_matrix((costs, ends, row_starts), shape=(size, size))

    def straightened(self, path: Float[np.ndarray, "cells 2"]) -> Float[np.ndarray, "corners 2"]:
        """Cut corners wherever the short cut has as much clearance as the part that it replaces."""
        comfortable_m = self.radius_m + COMFORT_M
        clearances_m = self.floor.sample(self.clearance_m, path).clip(max=comfortable_m)
        corners = [0]
        while corners[-1] < len(path) - 1:
            first = corners[-1]
            corners.append(first + self._longest_short_cut(path[first:], clearances_m[first:]))
        return path[corners]

    def _link_neighbours(
        self, cells: Int[np.ndarray, "nodes 2"], weights: Float[np.ndarray, " nodes"]
    ) -> None:
        """Store the edges to each node's eight neighbours, as the arrays of a CSR matrix."""
        node_of_cell = np.full(self.clearance_m.shape, _NO_NODE, np.int32)
        node_of_cell[tuple(cells.T)] = np.arange(len(cells))
        reached = (cells[:, None] + _MOVES).clip(0, np.array(node_of_cell.shape) - 1)
        neighbours = node_of_cell[reached[..., 0], reached[..., 1]]
        linked = neighbours != _NO_NODE
        lengths_m = CELL_M * np.linalg.norm(_MOVES, axis=1)
        costs = lengths_m * (weights[:, None] + weights[neighbours]) / 2
        self._edge_costs = costs[linked]
        self._edge_ends = neighbours[linked]
        self._row_starts = np.r_[0, linked.sum(axis=1).cumsum()].astype(np.int32)

    def _exits(
        self, start: Float[np.ndarray, " 2"], forward: Float[np.ndarray, " 2"] | None
    ) -> tuple[Int[np.ndarray, " exits"], Float[np.ndarray, " exits"]]:
        """Straight first steps onto open floor: someone on a sofa starts inside an obstacle."""
        offsets = self.places - start
        lengths_m = np.sqrt(np.einsum("pd,pd->p", offsets, offsets))
        longest_m = min(FARTHEST_EXIT_M, lengths_m.min(initial=np.inf) + _EXIT_DETOUR_M)
        exits = np.flatnonzero(lengths_m < longest_m)
        offsets = offsets[exits]
        lengths_m = lengths_m[exits]

        shares = np.linspace(0, 1, _EXIT_SAMPLES)
        samples = start + shares[:, None] * offsets[:, None]
        along_m = shares * lengths_m[:, None]
        heights_m = self.floor.sample(self.floor.height_m, samples)
        cramped = self.floor.sample(self.clearance_m, samples) < self.radius_m

        cramped_weights = _CRAMPED_WEIGHT + _BEYOND_SEAT_WEIGHT * (along_m > _SEAT_DEPTH_M)
        weights = 1 + cramped * cramped_weights + _ABOVE_SEAT_WEIGHT * (heights_m > _ABOVE_SEAT_M)
        costs = lengths_m * weights.mean(axis=1) + _LEAST_EXIT_COST_M
        if forward is not None and self.floor.sample(self.clearance_m, start) < self.radius_m:
            costs += _SIDEWAYS_WEIGHT * (lengths_m - offsets @ forward)  # Seats are left forwards.

        # Only the seat or bed that holds the start may be crossed, not one beyond open floor.
        second_obstacle = (heights_m > 0) & (np.cumsum(~cramped, axis=1) > 0)
        impassable = (heights_m > _IMPASSABLE_HEIGHT_M) & (along_m > _START_TOLERANCE_M)
        possible = ~(second_obstacle | impassable).any(axis=1)
        return exits[possible], costs[possible]

    def _longest_short_cut(
        self, path: Float[np.ndarray, "cells 2"], clearances_m: Float[np.ndarray, " cells"]
    ) -> int:
        """The index of the last cell that a straight line from the first one may go to."""
        start = path[0]
        ends = path[1:]
        tightest_m = np.minimum.accumulate(clearances_m)[1:]
        needed_m = np.maximum(tightest_m - CELL_M / 2, self.radius_m)
        shares = np.linspace(0, 1, 2 * len(path))
        # A coarse check rules most out, and of the rest only the longest clear one matters.
        coarse_shares = shares[:: 1 + len(shares) // _COARSE_SHORT_CUT_SAMPLES]
        likely = np.flatnonzero(self._least_clearance_m(start, ends, coarse_shares) >= needed_m)
        for end in likely[::-1]:
            if self._least_clearance_m(start, ends[[end]], shares)[0] >= needed_m[end]:
                return int(end) + 1
        return 1

    def _least_clearance_m(
        self,
        start: Float[np.ndarray, " 2"],
        ends: Float[np.ndarray, "lines 2"],
        shares: Float[np.ndarray, " samples"],
    ) -> Float[np.ndarray, " lines"]:
        samples = start + shares[:, None] * (ends - start)[:, None]
        return self.floor.sample(self.clearance_m, samples).min(axis=1)
