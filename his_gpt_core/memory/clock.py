"""The poses' time, clock time, and the home's time zone."""

from __future__ import annotations

import time
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from his_gpt_core.world.errors import ErrorCode, HisError

FIRST_UNIX_TIME_S = 1e9  # A time above this is Unix time; one below counts from some start.
_MOST_DRIFT_S = 120.0  # Past this, poses are a recording played fast or slow, not the home's day.
RESTART_GAP_S = 5.0  # Keeps the last pose of one run and the first of the next apart.


def time_zone_named(name: str) -> tzinfo | None:
    """None, for an empty name, is the computer's own zone."""
    if not name:
        return None
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        message = f"unknown time zone {name!r:.80}; give a name such as 'Europe/Paris'"
        raise HisError(ErrorCode.BAD_REQUEST, message) from error


class Clock:
    """Stream time is that of the poses. Clock time is Unix time: stream time plus `offset_s`."""

    def __init__(self, zone: tzinfo | None = None) -> None:
        self.zone = zone
        self.offset_s = 0.0
        self.is_set = False

    def set(self, stream_s: float, stored_until_s: float) -> None:
        """Take a first pose's time as the present.

        Args:
            stored_until_s: The clock time that the memory already reaches. A stream that counts
                from its own start is put after it, so that two runs never overlap.
        """
        self.offset_s = 0.0
        if stream_s <= FIRST_UNIX_TIME_S:
            self.offset_s = max(time.time(), stored_until_s + RESTART_GAP_S) - stream_s
        self.is_set = True

    @property
    def is_unix(self) -> bool:
        return self.offset_s == 0

    def knows_time_of_day(self, now_s: float) -> bool:
        """Whether the poses carry it, or have kept pace with the computer's clock."""
        return self.is_unix or abs(now_s + self.offset_s - time.time()) < _MOST_DRIFT_S

    def local(self, stream_s: float) -> datetime:
        """The date and time on the home's wall, with no zone attached."""
        return datetime.fromtimestamp(stream_s + self.offset_s, self.zone).replace(tzinfo=None)

    def stream_s(self, local: datetime) -> float:
        """The inverse of `local`."""
        return local.replace(tzinfo=self.zone).timestamp() - self.offset_s
