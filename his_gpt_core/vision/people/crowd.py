"""Everyone whom one camera sees, each under an id that stays with them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from jaxtyping import Float

from his_gpt_core.formats.motion.keypoints import joints_from_keypoints
from his_gpt_core.vision.depth import DepthGrid, Mask, widened
from his_gpt_core.vision.people.backdrop import Backdrop, Changes
from his_gpt_core.vision.people.estimator import KEYPOINTS, PoseEstimator
from his_gpt_core.vision.people.followed import FollowedPerson
from his_gpt_core.vision.people.search import NewcomerSearch, find_everyone
from his_gpt_core.vision.people.sighting import BodySighting, Looker
from his_gpt_core.world.rgbd import RgbdFrame

_MOST_PEOPLE = 8
_LONG_GAP_S = 0.9  # After it, a frame is searched as a still is.
_LEARNS_EVERY_S = 0.2
_FRINGE_CELLS = 2
_CLOCK_RESET_S = 1.0  # A frame this much older than the last starts another recording.
# Ids count on from the first frame's stamp, in seconds modulo this. The clock outruns them, so a
# camera that is started again gives no newcomer an id that an agent knows someone else by.
_FIRST_IDS = 1_000_000

# A standing adult, for a camera that sees no floor.
_HIP_HEIGHT_M = 0.9
_THIGH_DROPS_M = (0.25, 0.45)
_THIGH_REACH_M = 0.2
_LEAST_THIGH_SHARE = 0.04  # Of the body's points.
_UPRIGHT_COSINE = 0.9


@dataclass(frozen=True, eq=False)
class PeopleInView:
    """Who is in one frame.

    Attributes:
        joints: SMPL's 22 for each id, in the floor's frame.
        bodies: The cells that show people, with or without joints.
        new: The cells that show what was not in the room a moment ago.
    """

    joints: dict[str, Float[np.ndarray, "22 3"]]
    bodies: Mask
    new: Mask


class Crowd:
    def __init__(self, estimator: PoseEstimator) -> None:
        self._estimator = estimator
        self._ids: Iterator[int] | None = None
        self._people: list[FollowedPerson] = []
        self._time_s = np.inf
        self._learnt_s = np.inf
        self._shape: tuple[int, ...] = ()

    def see(self, frame: RgbdFrame, grid: DepthGrid) -> PeopleInView:
        time_s = frame.time_s
        if time_s < self._time_s - _CLOCK_RESET_S or grid.depth_m.shape != self._shape:
            self._start(frame, grid)
        time_s = max(time_s, self._time_s)
        changes = self._backdrop.changes_in(grid)
        self._follow(frame, grid, changes, time_s)
        self._look_for_newcomers(frame, grid, changes.new, time_s)
        frame_s = time_s - self._time_s if np.isfinite(self._time_s) else 0.0
        self._time_s = time_s

        bodies = _cells_of([each for each in self._people if each.bulk.grid is grid], grid)
        self._backdrop.keep_behind(grid, widened(bodies), frame_s)
        if time_s >= self._learnt_s + _LEARNS_EVERY_S:
            self._learnt_s = time_s
            kept = widened(_cells_of(self._people, grid), _FRINGE_CELLS)
            self._backdrop.learn(grid, kept, time_s)
        joints = {
            person.id: joints_from_keypoints(person.keypoints, KEYPOINTS)
            for person in self._people
            if person.keypoints is not None
        }
        return PeopleInView(joints, bodies, changes.new)

    def floor_under_people(self, frame: RgbdFrame, grid: DepthGrid) -> float | None:
        """The floor's height in a level grid, from those who stand with their thighs in view."""
        looker = Looker(self._estimator, frame, grid, others=_cells_of([], grid))
        floors_m = [
            sighting.trunk[2:, 2].mean() - _HIP_HEIGHT_M * sighting.lifted.size
            for sighting in islice(find_everyone(looker), _MOST_PEOPLE)
            if _stands(sighting)
        ]
        return float(np.median(floors_m)) if floors_m else None

    def _start(self, frame: RgbdFrame, grid: DepthGrid) -> None:
        self._ids = self._ids or count(1 + int(frame.time_s) % _FIRST_IDS)
        self._shape = grid.depth_m.shape
        self._backdrop = Backdrop(grid)
        self._learnt_s = frame.time_s
        self._search = NewcomerSearch(frame.time_s)
        self._people = []
        self._time_s = -np.inf

    def _follow(self, frame: RgbdFrame, grid: DepthGrid, changes: Changes, time_s: float) -> None:
        self._people = [person for person in self._people if not person.is_gone(time_s)]
        # The nearest first, since it is they who hide the others.
        for person in sorted(self._people, key=lambda person: person.range_m(grid)):
            person.follow(self._looker(frame, grid, person), changes, time_s)

    def _look_for_newcomers(
        self, frame: RgbdFrame, grid: DepthGrid, new: Mask, time_s: float
    ) -> None:
        room_for = _MOST_PEOPLE - len(self._people)
        looker = self._looker(frame, grid)
        is_afresh = time_s > self._time_s + _LONG_GAP_S
        found = find_everyone(looker) if is_afresh else self._search.find(looker, new, time_s)
        for sighting in islice(found, room_for):
            self._welcome(sighting, time_s)

    def _looker(
        self, frame: RgbdFrame, grid: DepthGrid, sought: FollowedPerson | None = None
    ) -> Looker:
        others = np.zeros(grid.depth_m.shape, bool)
        for person in self._people:
            if person is not sought and person.seen_s >= self._time_s:
                others |= person.bulk.cells_in(grid)
        return Looker(self._estimator, frame, grid, others)

    def _welcome(self, sighting: BodySighting, time_s: float) -> None:
        """Under the id of someone whom the estimator lost nearby, or else under a new one."""
        self._backdrop.take_out(sighting.grid, sighting.bulk.cells)
        for person in self._people:
            if not person.is_sighted(time_s) and person.could_be(sighting, time_s):
                person.take(sighting, time_s)
                return
        assert self._ids is not None
        self._people.append(FollowedPerson(str(next(self._ids)), sighting, time_s))


def _cells_of(people: list[FollowedPerson], grid: DepthGrid) -> Mask:
    cells = np.zeros(grid.depth_m.shape, bool)
    for person in people:
        cells |= person.bulk.cells
    return cells


def _stands(sighting: BodySighting) -> bool:
    """Upright, with thighs straight under the hips. Those of someone who sits go forward."""
    shoulders, hips = sighting.trunk.reshape(2, 2, 3).mean(axis=1)
    is_upright = shoulders[2] - hips[2] > _UPRIGHT_COSINE * np.linalg.norm(shoulders - hips)
    offsets = sighting.bulk.points - hips
    is_thigh = (-offsets[:, 2] > _THIGH_DROPS_M[0]) & (-offsets[:, 2] < _THIGH_DROPS_M[1])
    is_thigh &= np.linalg.norm(offsets[:, :2], axis=1) < _THIGH_REACH_M
    return bool(is_upright and is_thigh.mean() > _LEAST_THIGH_SHARE)
