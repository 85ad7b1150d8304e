"""Undoes a tracker's brief mix-ups of left and right."""

import math

import numpy as np
from jaxtyping import Float

from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import mirrored
from his_gpt_core.world.skeleton import HIPS, SHOULDERS

_REVERSED_COSINE = math.cos(math.radians(120))  # Hardly anyone turns so far between two poses.
_TIME_TO_TURN_S = 0.5  # Across a longer gap they may have.
_LONGEST_FLIP_S = 0.7  # A reversal that lasts longer is real,
_MOST_FLIPPED_POSES = 4  # provided that it also has more poses than this.


def is_reversed(first: Float[np.ndarray, "22 3"], second: Float[np.ndarray, "22 3"]) -> bool:
    """Whether the hips and shoulders that both poses show point opposite ways."""
    product = first_square = second_square = 0.0
    for left, right in (HIPS, SHOULDERS):
        x, y, z = (first[left] - first[right]).tolist()
        u, v, w = (second[left] - second[right]).tolist()
        pair_product = x * u + y * v + z * w
        if math.isfinite(pair_product):
            product += pair_product
            first_square += x * x + y * y + z * z
            second_square += u * u + v * v + w * w
    return product < _REVERSED_COSINE * math.sqrt(first_square * second_square)


class SideKeeper:
    """Mirrors each pose that reverses a person, and takes that back if the tracker insists."""

    def __init__(self) -> None:
        self._steady_since_s = -math.inf
        self._steady_count = 0
        self._flipped_since_s = math.inf
        self._flipped_count = 0

    def add(self, person: Person, joints: Float[np.ndarray, "22 3"], time_s: float) -> None:
        """Give the person a pose that is newer than all of theirs."""
        if not person.has_poses or time_s - person.last_seen_s > _TIME_TO_TURN_S:
            self._begin(time_s, 1)
            person.observe(joints, time_s)
        elif is_reversed(person.joints, joints):
            self._flipped_since_s = min(self._flipped_since_s, time_s)
            self._flipped_count += 1
            person.observe(mirrored(joints), time_s)
            self._reconsider(person, time_s)
        else:
            self._begin(self._steady_since_s, self._steady_count + 1)
            person.observe(joints, time_s)

    def _begin(self, since_s: float, count: int) -> None:
        """Take it that `count` poses since this time show the right sides, and none is flipped."""
        self._steady_since_s = since_s
        self._steady_count = count
        self._flipped_since_s = math.inf
        self._flipped_count = 0

    def _reconsider(self, person: Person, time_s: float) -> None:
        steady_s = self._flipped_since_s - self._steady_since_s
        flipped_s = time_s - self._flipped_since_s
        if self._flipped_count > self._steady_count and steady_s <= _LONGEST_FLIP_S:
            # The first few poses are outvoted: it was they that were flipped.
            person.mirror_since(self._steady_since_s)
            self._begin(self._steady_since_s, self._flipped_count)
        elif self._flipped_count > _MOST_FLIPPED_POSES and flipped_s > _LONGEST_FLIP_S:
            person.mirror_since(self._flipped_since_s)
            self._begin(self._flipped_since_s, self._flipped_count)
