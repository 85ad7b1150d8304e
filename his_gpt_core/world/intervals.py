"""Sets of stretches of time, and their algebra."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

# A moment is an interval of this length, so that one algebra serves moments and stretches.
INSTANT_S = 0.01
_ROUNDING_S = 1e-4  # Sums of Unix times are no more exact than about a microsecond.


@dataclass(frozen=True, eq=False)
class Intervals:
    """Sorted intervals that do not touch, each with its start and without its end."""

    bounds: Float[np.ndarray, "intervals 2"]

    @classmethod
    def of(cls, pairs: Iterable[tuple[float, float]] | np.ndarray, gap_s: float = 0.0) -> Intervals:
        """The union of any (start, end) pairs, with gaps of up to `gap_s` closed."""
        listed = pairs if isinstance(pairs, np.ndarray) else list(pairs)
        bounds = np.array(listed, float).reshape(-1, 2)
        bounds = bounds[bounds[:, 1] - bounds[:, 0] > _ROUNDING_S]
        if len(bounds) < 2:
            return cls(bounds)
        bounds = bounds[np.argsort(bounds[:, 0])]
        reached_s = np.maximum.accumulate(bounds[:, 1])
        is_break = bounds[1:, 0] - reached_s[:-1] > gap_s + _ROUNDING_S
        starts_s = bounds[np.r_[True, is_break], 0]
        ends_s = reached_s[np.r_[is_break, True]]
        return cls(np.column_stack([starts_s, ends_s]))

    @classmethod
    def between(cls, start_s: float, end_s: float) -> Intervals:
        return cls.of([(start_s, end_s)])

    @classmethod
    def instant(cls, time_s: float) -> Intervals:
        return cls.between(time_s, time_s + INSTANT_S)

    def __len__(self) -> int:
        return len(self.bounds)

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return ((start_s, end_s) for start_s, end_s in self.bounds.tolist())

    def __or__(self, other: Intervals) -> Intervals:
        return Intervals.of(np.concatenate([self.bounds, other.bounds]))

    def __and__(self, other: Intervals) -> Intervals:
        firsts = np.searchsorted(other.bounds[:, 1], self.bounds[:, 0], "right")
        stops = np.searchsorted(other.bounds[:, 0], self.bounds[:, 1], "left")
        counts = (stops - firsts).clip(min=0)
        mine = np.repeat(self.bounds, counts, axis=0)
        offsets = np.repeat(firsts - counts.cumsum() + counts, counts)
        theirs = other.bounds[offsets + np.arange(len(mine))]
        starts_s = np.maximum(mine[:, 0], theirs[:, 0])
        ends_s = np.minimum(mine[:, 1], theirs[:, 1])
        return Intervals.of(np.column_stack([starts_s, ends_s]))

    def __sub__(self, other: Intervals) -> Intervals:
        outside = np.r_[-np.inf, other.bounds.ravel(), np.inf].reshape(-1, 2)
        return self & Intervals(outside)

    @property
    def start_s(self) -> float:
        return float(self.bounds[0, 0])

    @property
    def end_s(self) -> float:
        return float(self.bounds[-1, 1])

    @property
    def lengths_s(self) -> Float[np.ndarray, " intervals"]:
        return self.bounds[:, 1] - self.bounds[:, 0]

    @property
    def total_s(self) -> float:
        return float(self.lengths_s.sum())

    @property
    def is_instant(self) -> bool:
        return len(self) == 1 and self.total_s < 2 * INSTANT_S

    def gaps(self) -> Intervals:
        """What lies between one interval and the next."""
        return Intervals(self.bounds.ravel()[1:-1].reshape(-1, 2))

    def meeting(self, other: Intervals) -> Intervals:
        """Those of these intervals, whole, that share some time with `other`."""
        return Intervals(self.bounds[other.meets(self.bounds)])

    def meets(self, bounds: Float[np.ndarray, "pairs 2"]) -> np.ndarray:
        """Whether each (start, end) pair shares some time with these intervals."""
        firsts = np.searchsorted(self.bounds[:, 1], bounds[:, 0] + _ROUNDING_S, "right")
        stops = np.searchsorted(self.bounds[:, 0], bounds[:, 1] - _ROUNDING_S, "left")
        return stops > firsts


NEVER = Intervals.of([])
