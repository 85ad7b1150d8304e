"""A person, and what is needed to follow them from pose to pose."""

from __future__ import annotations

import math

import numpy as np
from jaxtyping import Float

from his_gpt_core.tracking.build import refined
from his_gpt_core.tracking.person import Person, Visit
from his_gpt_core.tracking.sides import SideKeeper, is_reversed
from his_gpt_core.tracking.window import ABSENT_AFTER_S, mirrored
from his_gpt_core.world.motion import Motion

_MEASURED_EVERY_S = 1.0  # How often the build is refined, from the poses since.
_RESTORED_MEASUREMENTS = 10  # What a build from the memory counts for.


class BodyTrack:
    """One body under its current tracker id.

    Attributes:
        held_since_s: When the body took this id over. An older pose under it is someone else's.
        expected: For a newcomer, who had their id before.
        earlier_visit: For someone whose id has just come back, what to return to if it turns out
            to be on another body.
        first_turn: The count of poses from everyone, when this track had its first.
        last_turn: The same, at its latest.
        was_matched: Whether this newcomer has had the early try at being recognised.
    """

    def __init__(self, person: Person, tracker_id: str, turn: int = 0) -> None:
        self.person = person
        self.tracker_id = tracker_id
        self.held_since_s = -math.inf
        self.expected: BodyTrack | None = None
        self.earlier_visit: Visit | None = None
        self.first_turn = turn
        self.last_turn = turn
        self.was_matched = False
        self._sides = SideKeeper()
        self._measurements = _RESTORED_MEASUREMENTS if person.build else 0
        self._measured_s = -math.inf

    def is_absent(self, time_s: float) -> bool:
        return not self.person.has_poses or time_s - self.person.last_seen_s > ABSENT_AFTER_S

    def add(self, joints: Float[np.ndarray, "22 3"], time_s: float) -> None:
        """Give the person a pose with its sides put right. A late one goes in its place."""
        person = self.person
        if not person.has_poses or time_s > person.last_seen_s:
            self._sides.add(person, joints, time_s)
        elif time_s < person.last_seen_s and is_reversed(person.joints_at(time_s), joints):
            person.observe(mirrored(joints), time_s)
        else:
            person.observe(joints, time_s)

    def add_motion(self, motion: Motion) -> None:
        for joints, time_s in zip(motion.joints, motion.times.tolist(), strict=True):
            self.add(joints, time_s)

    def measure_build(self) -> None:
        """Refine the build, if that is due and the poses are surely this person's."""
        person = self.person
        is_due = abs(person.last_seen_s - self._measured_s) >= _MEASURED_EVERY_S
        if is_due and person.is_confirmed and self.earlier_visit is None:
            poses = person.recent_motion(_MEASURED_EVERY_S).joints
            person.build = refined(person.build, poses, self._measurements)
            self._measurements += 1
            self._measured_s = person.last_seen_s
