"""Who is known, under which ids, and who makes room for whom."""

from __future__ import annotations

import itertools

from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.track import BodyTrack
from his_gpt_core.world.errors import ErrorCode, HisError

_SPARE_NEWCOMERS = 32  # Unconfirmed tracks have places of their own: `most`, and this many more.
_IDS_EACH = 32  # How many of a person's tracker ids are remembered.
_SAME_MOMENT_S = 0.25
_NAMESAKE_MARK = "#"  # The second person to come under the id "7" is "7#2".


class Roster:
    """At most `most` confirmed people, and some unconfirmed ones, who never displace them."""

    def __init__(self, window_s: float, most: int) -> None:
        self.tracks: list[BodyTrack] = []
        self._window_s = window_s
        self._most = most
        self._by_tracker_id: dict[str, BodyTrack] = {}

    def confirmed(self) -> list[BodyTrack]:
        return [track for track in self.tracks if track.person.is_confirmed]

    def newcomers(self) -> list[BodyTrack]:
        return [track for track in self.tracks if not track.person.is_confirmed]

    def everyone(self) -> list[Person]:
        """The most recently seen first. Newcomers count only if nobody confirmed has poses."""
        people = [track.person for track in self.confirmed()]
        if not any(person.has_poses for person in people):
            newcomers = sorted((track.person for track in self.newcomers()), key=_recency)
            people += newcomers[: self._most]
        return sorted(people, key=_recency)

    def find(self, person_id: str) -> Person | None:
        for track in self.tracks:
            if track.person.id == person_id:
                return track.person
        holder = self.holder(person_id)
        return holder.person if holder else None

    def holder(self, tracker_id: str) -> BodyTrack | None:
        """Whoever had this id last."""
        return self._by_tracker_id.get(tracker_id)

    def namesakes(self, newcomer: BodyTrack) -> list[BodyTrack]:
        """The confirmed people who came under a newcomer's tracker id before."""
        return [
            track
            for track in self.confirmed()
            if track is newcomer.expected
            or newcomer.tracker_id in (track.person.id, _first_tracker_id(track.person))
        ]

    def bind(self, tracker_id: str, track: BodyTrack, since_s: float) -> None:
        """Make this the track's current id."""
        track.tracker_id = tracker_id
        track.held_since_s = since_s
        self._by_tracker_id.pop(tracker_id, None)
        self._by_tracker_id[tracker_id] = track
        for old_id in self._ids_of(track)[:-_IDS_EACH]:
            del self._by_tracker_id[old_id]

    def restore(self, person: Person) -> None:
        if all(track.person.id != person.id for track in self.tracks):
            self.tracks.append(BodyTrack(person, person.id))
            self._by_tracker_id.setdefault(person.id, self.tracks[-1])

    def admit(self, tracker_id: str, time_s: float, turn: int) -> BodyTrack:
        """A newcomer. Raises `HisError` if it is already plain that there is no room."""
        if self._count_in_view(time_s) >= self._most:
            raise self._over_limit()
        newcomers = self.newcomers()
        if len(newcomers) >= self._most + _SPARE_NEWCOMERS:
            self.remove(min(newcomers, key=lambda track: track.last_turn))
        person = Person(self._unused_id(tracker_id), self._window_s)
        person.is_confirmed = False
        track = BodyTrack(person, tracker_id, turn)
        holder = self.holder(tracker_id)
        track.expected = holder if holder and holder.person.is_confirmed else None
        self.tracks.append(track)
        self._by_tracker_id[tracker_id] = track
        return track

    def displaced_by(self, newcomer: BodyTrack) -> BodyTrack | None:
        """Who must go before a newcomer is confirmed: someone absent, and unnamed if possible.

        If all are present, it removes the newcomer and raises `HisError`.
        """
        confirmed = self.confirmed()
        if len(confirmed) < self._most:
            return None
        absent = [track for track in confirmed if track.is_absent(newcomer.person.last_seen_s)]
        if not absent:
            self.remove(newcomer)
            raise self._over_limit()
        return min(absent, key=lambda track: (bool(track.person.name), track.person.last_seen_s))

    def remove(self, track: BodyTrack) -> None:
        """A newcomer's id goes back to whoever had it before."""
        self.tracks = [other for other in self.tracks if other is not track]
        for tracker_id in self._ids_of(track):
            del self._by_tracker_id[tracker_id]
        if track.expected is not None and track.expected in self.tracks:
            self._by_tracker_id.setdefault(track.tracker_id, track.expected)

    def _ids_of(self, track: BodyTrack) -> list[str]:
        """The oldest first."""
        return [key for key, holder in self._by_tracker_id.items() if holder is track]

    def _count_in_view(self, time_s: float) -> int:
        """How many people a pose at this time cannot be from."""
        seen = [track.person for track in self.confirmed() if track.person.has_poses]
        if seen:
            return sum(person.last_seen_s >= time_s for person in seen)
        # A program may send just one pose of each person, and then those are all there is.
        singles = [track.person for track in self.newcomers() if track.person.pose_count == 1]
        return sum(abs(time_s - person.last_seen_s) <= _SAME_MOMENT_S for person in singles)

    def _unused_id(self, tracker_id: str) -> str:
        used = {track.person.id for track in self.tracks}
        numbered = (f"{tracker_id}{_NAMESAKE_MARK}{number}" for number in itertools.count(2))
        return next(name for name in itertools.chain([tracker_id], numbered) if name not in used)

    def _over_limit(self) -> HisError:
        message = f"at most {self._most} people are tracked at once (max_people)"
        return HisError(ErrorCode.OVER_LIMIT, message)


def _recency(person: Person) -> tuple[bool, float, str]:
    return not person.has_poses, -person.last_seen_s, person.id


def _first_tracker_id(person: Person) -> str:
    stem, mark, number = person.id.rpartition(_NAMESAKE_MARK)
    return stem if mark and number.isdigit() else person.id
