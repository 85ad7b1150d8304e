"""A simulated week of three people in the demo's room, and what was really so on each day."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from his_gpt_core.agent import Agent
from his_gpt_core.memory import records as channels
from his_gpt_core.memory.records import Record
from his_gpt_core.memory.store import Store, StoredPerson
from his_gpt_core.query.operators.words import WEEKDAYS
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import NO_OBJECT, Scene, SceneObject

NAMES = ("Anna", "Ben", "Cleo")
ZONE = "Europe/Paris"
RESTART_DAYS = (2, 5)  # The agent is down for the first minutes of these days.
_MONDAY = datetime(2025, 10, 20, tzinfo=ZoneInfo(ZONE))  # Summer time ends on that Sunday.
_FALL = ("Anna", 2)  # Who falls, and on which day.
_DOWNTIME_S = 600.0
_WAKING_HOURS = (7, 22)

# The least and the most of each random amount.
_WALK_S = (4, 15)
_STAND_S = (10, 90)
_SIT_S = (60, 1500)
_ABSENCE_S = (120, 3600)
_STOPS_BETWEEN_SITS = (1, 5)
_FLOOR_M = ((1, 1), (5, 4))
_ABSENCE_CHANCE = 0.15
_DRINK_CHANCE = 0.1
_DRINK_S = 5.0
_FALL_S = 1.5
_ON_THE_FLOOR_S = 300.0
_FIDGET_EVERY_S = 30.0
_FIDGET_S = 3.0
_SEATS = ("sofa", "armchair", "chair")
_SEATED_PARTS = ("hips", "back", "left knee", "right knee")

_POSE_RATE_HZ = 5
_PAUSE_S = 30.0  # Or else the tracker would take each person for the last, who stood there too.
_JITTER_M = 0.01
_DEMO_SEATED_S = 2.8  # The demo's person sits for this long at its end.
_REST_S = 16.0  # Seated, and again standing, between the demo played forwards and backwards.
_POSE_ERROR_S = 1.0  # By how much one measured sitting may be off.
_ERROR_S = 0.1
_SHARE_ERROR = 0.001


@dataclass
class DayTruth:
    """One person's day. `error_s` is by how much a right answer in seconds may be off."""

    seen_s: float = 0.0
    sittings: int = 0
    seat_s: Counter[int] = field(default_factory=Counter)
    drinks_s: list[float] = field(default_factory=list)
    has_fallen: bool = False
    error_s: float = _ERROR_S


def clock_s(day: int, hour: int = 0) -> float:
    """Unix time, with Monday as day 0."""
    return (_MONDAY + timedelta(days=day, hours=hour)).timestamp()


class _SimulatedDay:
    """The records of one person's day: a night's rest, then walks, stops, sits and absences."""

    def __init__(self, scene: Scene, name: str, day: int) -> None:
        self.records: list[Record] = []
        self.truth = DayTruth()
        self._rng = np.random.default_rng([NAMES.index(name), day])
        self._seats = [item for item in scene.things if item.label in _SEATS]
        self._time_s = clock_s(day) + _DOWNTIME_S * (day in RESTART_DAYS)
        rising_s, leaving_s = (clock_s(day, hour) for hour in _WAKING_HOURS)
        self._rest("lie", self._seats[0], rising_s - self._time_s)
        if (name, day) == _FALL:
            self._fall()
        while self._time_s < leaving_s - _ABSENCE_S[1]:
            self._round()

    def _round(self) -> None:
        for _ in range(self._rng.integers(*_STOPS_BETWEEN_SITS, endpoint=True)):
            self._walk()
            if self._rng.random() < _DRINK_CHANCE:
                self.truth.drinks_s.append(self._time_s)
                self._note(channels.ACTIVITY, "drink", _DRINK_S)
            self._hold("stand", self._rng.uniform(*_STAND_S))
        self._walk()
        if self._rng.random() < _ABSENCE_CHANCE:
            self._time_s += self._rng.uniform(*_ABSENCE_S)
            return
        seat = self._seats[self._rng.integers(len(self._seats))]
        seconds = self._rng.uniform(*_SIT_S)
        self.truth.sittings += 1
        self.truth.seat_s.update({seat.id: seconds})
        self._rest("sit", seat, seconds)

    def _walk(self) -> None:
        seconds = self._rng.uniform(*_WALK_S)
        self._note(channels.MOVING, "", seconds)
        self._hold("walk", seconds)

    def _fall(self) -> None:
        self._walk()
        self.truth.has_fallen = True
        self._note(channels.ACTIVITY, "fall", _FALL_S)
        self._hold("lie", _ON_THE_FLOOR_S, (NO_OBJECT, "floor"))

    def _rest(self, posture: str, seat: SceneObject, seconds: float) -> None:
        x, y = (round(each, channels.PLACE_DECIMALS) for each in seat.centre[:2].tolist())
        about = (seat.id, seat.label, x, y)
        for part in _SEATED_PARTS:
            self._note(channels.TOUCH, part, seconds, about)
        for after_s in np.arange(0, seconds - _FIDGET_S, _FIDGET_EVERY_S).tolist():
            self._note(channels.MOVING, "", _FIDGET_S, after_s=after_s)
            self._note(channels.TOUCH, "right hand", _FIDGET_S, about, after_s)
        self._hold(posture, seconds, about)

    def _hold(self, posture: str, seconds: float, about: tuple = ()) -> None:
        place = about[2:] or self._rng.uniform(*_FLOOR_M).round(channels.PLACE_DECIMALS).tolist()
        pace = channels.PASSING if posture == "walk" else channels.STOPPED
        self._note(channels.SEEN, "", seconds)
        self._note(channels.POSTURE, posture, seconds, about)
        self._note(channels.PLACE, pace, seconds, (NO_OBJECT, "", *place))
        self.truth.seen_s += seconds
        self._time_s += seconds

    def _note(
        self, channel: str, value: str, seconds: float, about: tuple = (), after_s: float = 0
    ) -> None:
        start_s = self._time_s + after_s
        self.records.append(Record(channel, value, start_s, start_s + seconds, *about))


class Week:
    """Fills a memory a day at a time, and keeps the truth to hold its answers to.

    Attributes:
        now_s: The time that the simulation has reached.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.now_s = clock_s(0)
        self._truths: dict[tuple[str, int], DayTruth] = {}
        self._day = 0

    def fill(self, store: Store, day: int) -> None:
        """Write a day's records directly, up to the evening."""
        for key, name in enumerate(NAMES):
            simulated = _SimulatedDay(self.scene, name, day)
            times_s = (simulated.records[0].start_s, simulated.records[-1].end_s)
            store.put_person(StoredPerson(key, str(key), name, (), *times_s))
            store.add(key, simulated.records)
            self._truths[name, day] = simulated.truth
        store.database.flush()
        self._day = day
        self.now_s = clock_s(day, _WAKING_HOURS[1])

    def play(self, agent: Agent, demo: Motion, name: str, rounds: int) -> None:
        """Go on through real poses. In each round, of a minute, the person sits on the sofa."""
        joints = _one_round(demo)
        noise = np.random.default_rng(0)
        self.now_s += _PAUSE_S
        for _ in range(rounds):
            for frame, pose in enumerate(joints + noise.normal(0, _JITTER_M, joints.shape)):
                self.now_s += 1 / _POSE_RATE_HZ
                agent.observe_pose(pose, self.now_s, str(NAMES.index(name)))
                if frame % _POSE_RATE_HZ == 0:
                    agent.update(self.now_s)
        truth = self._truths[name, self._day]
        (sofa,) = (item for item in self.scene.things if item.label == "sofa")
        truth.seen_s += rounds * len(joints) / _POSE_RATE_HZ
        truth.sittings += rounds
        truth.seat_s.update({sofa.id: rounds * (2 * _DEMO_SEATED_S + _REST_S)})
        truth.error_s += rounds * _POSE_ERROR_S

    def verdicts(self, agent: Agent) -> Iterator[tuple[str, bool]]:
        """For each person and day, some queries, each with whether it is answered right."""
        for (name, day), truth in self._truths.items():
            day_s = min(clock_s(day + 1), self.now_s) - clock_s(day)
            for template, value, error in _expected(truth):
                question = template.format(day=f'day("{WEEKDAYS[day]}")')
                query = f'about(person("{name}"), {question})'
                answer = agent.query(query, now_s=self.now_s)
                is_right = answer.value == value
                if error and answer.value is not None:
                    is_right = abs(answer.value - value) <= error
                is_share_right = abs(answer.observed - truth.seen_s / day_s) < _SHARE_ERROR
                yield query, is_right and is_share_right


def _one_round(demo: Motion) -> np.ndarray:
    """Poses of the demo forwards, a rest, the demo backwards, and another rest."""
    times_s = np.arange(demo.start_s, demo.end_s, 1 / _POSE_RATE_HZ)
    forwards = demo.joints[np.searchsorted(demo.times, times_s)]
    rest_frames = round(_REST_S * _POSE_RATE_HZ)
    seated = forwards[-1:].repeat(rest_frames, axis=0)
    standing = forwards[:1].repeat(rest_frames, axis=0)
    return np.concatenate([forwards, seated, forwards[::-1], standing])


def _expected(truth: DayTruth) -> list[tuple[str, object, float]]:
    """Queries with their values, and by how much a number may be off."""
    ((favourite, _),) = truth.seat_s.most_common(1)
    return [
        ('ever(doing("fall"), {day})', truth.has_fallen or None, 0),  # Nobody is seen all day.
        ('duration(doing("sit"), {day})', sum(truth.seat_s.values()), truth.error_s),
        ('times(doing("sit"), {day})', truth.sittings, 0),
        ('times(doing("drink"), {day})', len(truth.drinks_s), 0),
        ('when(doing("drink"), {day})', truth.drinks_s[-1], _ERROR_S),
        ('involved(doing("sit"), {day}, "longest")', [favourite], 0),
    ]
