"""One stretch of something that was observed of a person."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from his_gpt_core.world.activities import Span
from his_gpt_core.world.intervals import Intervals
from his_gpt_core.world.scene import NO_OBJECT

# The channels, each with what its records' `value` holds. Stored files use these names.
SEEN = "seen"  # nothing: the person was in view
POSTURE = "posture"  # a posture of the table of activities
ACTIVITY = "activity"  # any other activity
TOUCH = "touch"  # the part of the body
MOVING = "moving"  # nothing: some part of the body moved
PLACE = "place"  # STOPPED or PASSING
CHANNELS = (SEEN, POSTURE, ACTIVITY, TOUCH, MOVING, PLACE)
STOPPED, PASSING = "stopped", "passing"

PLACE_DECIMALS = 2  # Places are kept to the centimetre.
SEAM_S = 0.15  # Two records of the same thing that are this close are one.


class Record(NamedTuple):
    """A tuple, since a question about a week reads thousands.

    Attributes:
        label: The object's label at the time, which outlives the map's ids; for a place, its area.
        x: Where a place is, in metres, with `y`. In the store, also where the object stood.
    """

    channel: str
    value: str
    start_s: float
    end_s: float
    object_id: int = NO_OBJECT
    label: str = ""
    x: float = 0.0
    y: float = 0.0

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def subject(self) -> tuple:
        """What it says, apart from when."""
        return self[:2] + self[4:]

    def shifted(self, offset_s: float) -> "Record":
        return self._replace(start_s=self.start_s + offset_s, end_s=self.end_s + offset_s)

    def clipped(self, start_s: float, end_s: float) -> "Record":
        """Its duration is not positive if it lies outside these times."""
        return self._replace(start_s=max(self.start_s, start_s), end_s=min(self.end_s, end_s))

    def as_span(self) -> Span:
        return Span(self.value, self.start_s, self.end_s, self.object_id)


def bounds_of(records: Iterable[Record]) -> np.ndarray:
    """Each record's start and end, as a row."""
    times_s = chain.from_iterable(map(attrgetter("start_s", "end_s"), records))
    return np.fromiter(times_s, float).reshape(-1, 2)


def intervals_of(records: Iterable[Record]) -> Intervals:
    return Intervals.of(bounds_of(records), SEAM_S)


def joined(records: Iterable[Record]) -> list[Record]:
    """By their start, with those that continue each other made one."""
    result: list[Record] = []
    latest: dict[tuple, int] = {}
    for record in sorted(records, key=attrgetter("start_s")):
        subject = record.subject
        index = latest.get(subject)
        if index is None or record.start_s > result[index].end_s + SEAM_S:
            latest[subject] = len(result)
            result.append(record)
        elif record.end_s > result[index].end_s:
            result[index] = result[index]._replace(end_s=record.end_s)
    return result
