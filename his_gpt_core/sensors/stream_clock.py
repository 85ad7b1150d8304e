"""The time of a stream of poses, which need not be the node's."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")

_BACK_FOR_ONE_SOURCE_S = 0.5  # A stamp this far behind its own source's latest is out of step.
_OUT_OF_STEP_S = 5.0  # So is one this far from the whole stream's time, either way.
_AGREEING_STAMPS = 3  # So many in a row make a jump in time.
_REMEMBERED_SOURCES = 256


@dataclass
class _StampedItem(Generic[Item]):
    source: str
    stamp_s: float
    item: Item


class StreamClock(Generic[Item]):
    """Follows the stamps, and runs on between them.

    It believes a jump only once several stamps in a row agree. `stray_stamps` counts the items
    that it dropped because none did. `arrival_s` is always on the receiver's clock.
    """

    def __init__(self) -> None:
        self.stray_stamps = 0
        self._latest_s: float | None = None
        self._arrival_s = 0.0
        self._latest_by_source: dict[str, float] = {}
        self._held: list[_StampedItem[Item]] = []

    def now_s(self, arrival_s: float) -> float | None:
        """The stream's time, or None before its first stamp."""
        if self._latest_s is None:
            return None
        return self._latest_s + max(arrival_s - self._arrival_s, 0.0)

    def admit(
        self, source: str, stamp_s: float, arrival_s: float, item: Item
    ) -> tuple[list[Item], bool]:
        """Take one item from a source, such as one person's pose.

        Returns:
            The items to use now, and whether time has started afresh before them.
        """
        went_back = self._is_behind(source, stamp_s)
        out_of_step = went_back or self._is_ahead(stamp_s, arrival_s)
        if self._held:
            agrees = out_of_step and abs(stamp_s - self._held[-1].stamp_s) < _OUT_OF_STEP_S
            if not agrees:
                self.stray_stamps += len(self._held)
                self._held = []
        self._held.append(_StampedItem(source, stamp_s, item))
        if out_of_step and len(self._held) < _AGREEING_STAMPS:
            return [], False

        admitted = self._held
        self._held = []
        if went_back or len(self._latest_by_source) > _REMEMBERED_SOURCES:
            self._latest_by_source.clear()
        for entry in admitted:
            own_latest_s = self._latest_by_source.get(entry.source, entry.stamp_s)
            self._latest_by_source[entry.source] = max(entry.stamp_s, own_latest_s)
        if went_back or self._latest_s is None or stamp_s >= self._latest_s:
            self._latest_s = stamp_s
            self._arrival_s = arrival_s
        return [entry.item for entry in admitted], went_back

    def _is_behind(self, source: str, stamp_s: float) -> bool:
        if self._latest_s is None:
            return False
        own_latest_s = self._latest_by_source.get(source, stamp_s)
        return stamp_s < max(own_latest_s - _BACK_FOR_ONE_SOURCE_S, self._latest_s - _OUT_OF_STEP_S)

    def _is_ahead(self, stamp_s: float, arrival_s: float) -> bool:
        now_s = self.now_s(arrival_s)
        return now_s is not None and stamp_s > now_s + _OUT_OF_STEP_S
