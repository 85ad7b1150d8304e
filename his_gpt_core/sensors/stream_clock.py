"""The time of a stream of poses, which need not be the node's."""

from typing import Generic, TypeVar

Item = TypeVar("Item")

_BACK_FOR_ONE_SOURCE_S = 0.5
_OUT_OF_STEP_S = 5.0
_AGREEING_STAMPS = 3
_REMEMBERED_SOURCES = 256


class StreamClock(Generic[Item]):
    """Follows the stamps, and runs on between them. It believes a jump only once several stamps in a row agree."""

    def __init__(self) -> None:
        self.stray_stamps = 0
        self._latest_s: float | None = None
        self._arrival_s = 0.0
        self._latest_by_source: dict[str, float] = {}
        self._held: list[tuple[str, float, Item]] = []

    def now_s(self, arrival_s: float) -> float | None:
        """`arrival_s` is on the receiver's clock, as in `admit`."""
        return (
            None
            if self._latest_s is None
            else self._latest_s + max(arrival_s - self._arrival_s, 0.0)
        )

    def admit(
        self, source: str, stamp_s: float, arrival_s: float, item: Item
    ) -> tuple[list[Item], bool]:
        """The items to use now, and whether time has started afresh before them."""
        latest_s, now_s = self._latest_s, self.now_s(arrival_s)
        went_back = went_ahead = False
        if latest_s is not None and now_s is not None:
            own_latest_s = self._latest_by_source.get(source, stamp_s)
            went_back = stamp_s < max(
                own_latest_s - _BACK_FOR_ONE_SOURCE_S, latest_s - _OUT_OF_STEP_S
            )
            went_ahead = stamp_s > now_s + _OUT_OF_STEP_S
        out_of_step = went_back or went_ahead
        if self._held and not (out_of_step and abs(stamp_s - self._held[-1][1]) < _OUT_OF_STEP_S):
            self.stray_stamps += len(self._held)
            self._held = []
        self._held.append((source, stamp_s, item))
        if out_of_step and len(self._held) < _AGREEING_STAMPS:
            return [], False

        admitted, self._held = self._held, []
        if went_back or len(self._latest_by_source) > _REMEMBERED_SOURCES:
            self._latest_by_source.clear()
        for name, time_s, _ in admitted:
            self._latest_by_source[name] = max(time_s, self._latest_by_source.get(name, time_s))
        if went_back or latest_s is None or stamp_s >= latest_s:
            self._latest_s, self._arrival_s = stamp_s, arrival_s
        return [entry for _, _, entry in admitted], went_back
