"""Acts out one person's script, and keeps a log of what truly happened."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from his_gpt_core.corpus.motion import kinematics
from his_gpt_core.evaluation.everyday.homes import SEAT_HEIGHT_M, BoxHome
from his_gpt_core.evaluation.everyday.puppet import SHAPES, Stance, joints_of
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import SHOULDERS

TIME_ZONE = ZoneInfo("Europe/Paris")
POSES_PER_S = 10
LONGEST_ACTED_HOLD_S = 100.0  # Of a longer stillness, only the two ends get poses.

_ACTED_END_S = 6.0
_LAST_ACTED_S = 60.0
_WALKING_M_PER_S = 0.9
_TURN_S = 0.8
_CORNER_S = 0.3
_ARM_MOVE_S = 0.7
_POSTURE_CHANGE_S = 1.4
_FALL_S = 1.0
_FALL_TRAVEL_M = 0.85
_ONTO_THE_BED_M = 0.9  # from its foot to the pelvis
_PELVIS_ABOVE_SUPPORT_M = 0.11
_REACH_HEIGHT_M = 1.25
_RAISED_HAND_M = 0.6  # above the shoulder
_HANDS = ("left", "right")


@dataclass(frozen=True)
class ScriptStep:
    """Get up, walk to the spot `at` if there is one, and do something there.

    Attributes:
        do: enter, leave, stand, sit, lie, bend, crouch, reach, raise or fall.
        seconds: How long it is held. With neither this nor `until`, to the scenario's present.
        until: A time of day at which it ends, or for `enter`, at which they come into view.
    """

    do: str
    at: str = ""
    hand: str = ""
    seconds: float = 0.0
    until: str = ""


@dataclass(frozen=True)
class LoggedAct:
    """What someone did from one Unix time to another, with the spot or object and the hand."""

    verb: str
    start_s: float
    end_s: float
    at: str = ""
    hand: str = ""


class ScriptedPerson:
    """Someone who has acted out their steps by the time that they are made.

    Attributes:
        log: With no gaps, from when they first come into view.
        skipped: The times of the two poses on either side of each stillness that has none.
    """

    def __init__(self, home: BoxHome, script: dict[str, Any], start_s: float, now_s: float) -> None:
        self.id: str = script["id"]
        self.name: str = script.get("name", "")
        self.log: list[LoggedAct] = []
        self.skipped: list[tuple[float, float]] = []
        self._home = home
        self._size = script.get("size", 1)
        self._now_s = now_s
        self._time_s = start_s
        self._spot = ""
        self._stance = Stance()
        self._way_up: list[Stance] = []  # what leads back to standing
        self._frames: list[tuple[float, Stance]] = []
        self._hand_targets: list[tuple[slice, int, np.ndarray]] = []
        for fields in script["steps"]:
            self._act(ScriptStep(**fields))
        self.motion = self._motion()

    @property
    def is_present(self) -> bool:
        return self.log[-1].verb != "away"

    def _act(self, step: ScriptStep) -> None:
        if step.do == "enter":
            self._enter(step)
            return
        if self._way_up:
            self._move_through(self._way_up)
            self._way_up = []
            self._note("rise")
        if step.at and step.at != self._spot:
            self._walk(step.at, and_turn=step.do != "leave")
        if step.do == "leave":
            self.log.append(LoggedAct("away", self._time_s, self._now_s))
        elif step.do in ("reach", "raise"):
            self._use_hand(step)
        elif step.do == "fall":
            self._fall(step)
        else:
            self._take_posture(step)

    def _enter(self, step: ScriptStep) -> None:
        if step.until:
            self._time_s = self._end_s(step)
        if self.log:
            self.log[-1] = replace(self.log[-1], end_s=self._time_s)
        else:
            self.first_seen_s = self._time_s
        self._spot = step.at
        spot = self._home.spots[step.at]
        x, y = spot.place
        self._stance = Stance(x, y, np.radians(spot.heading_deg), **SHAPES["standing"])
        self._frames.append((self._time_s, self._stance))

    def _walk(self, spot: str, and_turn: bool) -> None:
        for index, (start, end) in enumerate(pairwise(self._home.way(self._spot, spot))):
            heading = self._nearest_turn(kinematics.angle_of(end - start))
            if index == 0:
                self._move(replace(self._stance, heading=heading), _TURN_S)
                self._note("stand")
            seconds = float(np.linalg.norm(end - start)) / _WALKING_M_PER_S
            x, y = start + (end - start) * min(_CORNER_S / seconds, 1)
            turned = replace(self._stance, x=x, y=y, heading=heading, stride=1)
            self._move(turned, min(_CORNER_S, seconds), power=1)
            self._move(replace(turned, x=end[0], y=end[1]), seconds - _CORNER_S, power=1)
        self._spot = spot
        self._note("walk", spot)
        if and_turn:
            heading = self._nearest_turn(np.radians(self._home.spots[spot].heading_deg))
            self._move(replace(self._stance, heading=heading, stride=0), _TURN_S)
            self._note("stand")

    def _nearest_turn(self, heading: float) -> float:
        return self._stance.heading + kinematics.wrapped(heading - self._stance.heading)

    def _take_posture(self, step: ScriptStep) -> None:
        standing = self._stance
        way_down = []
        if step.do in ("bend", "crouch"):
            way_down = [replace(standing, **SHAPES["bent" if step.do == "bend" else "crouched"])]
        elif step.do in ("sit", "lie"):
            way_down = self._onto_furniture(step)
        self._move_through(way_down)
        self._way_up = [standing, *way_down][-2::-1]
        self._hold(step)
        self._note(step.do, "" if step.do == "stand" else step.at)

    def _onto_furniture(self, step: ScriptStep) -> list[Stance]:
        piece = self._home.pieces[step.at]
        seat = self._home.spots[step.at].seat
        assert seat is not None
        rest_m = _PELVIS_ABOVE_SUPPORT_M + (SEAT_HEIGHT_M if piece.back else piece.bounds[2, 1])
        seated = replace(self._stance, x=seat[0], y=seat[1], rest_m=rest_m, **SHAPES["seated"])
        if step.do == "sit":
            return [seated]
        return [seated, replace(_advanced(seated, -_ONTO_THE_BED_M), **SHAPES["supine"])]

    def _fall(self, step: ScriptStep) -> None:
        standing = self._stance
        prone = replace(_advanced(standing, _FALL_TRAVEL_M), **SHAPES["prone"])
        self._move(prone, _FALL_S, power=2)
        self._note("fall")
        self._hold(step)
        self._note("lie", "floor")
        on_all_fours = replace(_advanced(standing, _FALL_TRAVEL_M / 2), **SHAPES["on all fours"])
        self._way_up = [on_all_fours, replace(standing, **SHAPES["crouched"]), standing]

    def _use_hand(self, step: ScriptStep) -> None:
        side = _HANDS.index(step.hand)
        shoulder = joints_of(np.array([astuple(self._stance)]), self._size)[0, SHOULDERS[side]]
        target = shoulder + _RAISED_HAND_M * kinematics.UP
        if step.do == "reach":
            ahead = np.array([*shoulder[:2], _REACH_HEIGHT_M])
            target = ahead.clip(*self._home.pieces[step.at].bounds.T)
        first = len(self._frames)
        self._move(replace(self._stance, hand=1), _ARM_MOVE_S)
        self._hold(step)
        if self._time_s < self._now_s:
            self._move(replace(self._stance, hand=0), _ARM_MOVE_S)
        self._hand_targets.append((slice(first, len(self._frames)), side, target))
        self._note(step.do, step.at, step.hand)

    def _end_s(self, step: ScriptStep) -> float:
        if not step.until:
            return self._time_s + step.seconds if step.seconds else self._now_s
        local = datetime.fromtimestamp(self._time_s, TIME_ZONE)
        end = datetime.combine(local.date(), time.fromisoformat(step.until), TIME_ZONE)
        return (end if end > local else end + timedelta(days=1)).timestamp()

    def _hold(self, step: ScriptStep) -> None:
        end_s = self._end_s(step)
        if end_s - self._time_s > LONGEST_ACTED_HOLD_S:
            self._move(self._stance, _ACTED_END_S)
            # Questions about the present may need a whole window of exact poses.
            resumed_s = end_s - (_LAST_ACTED_S if end_s == self._now_s else _ACTED_END_S)
            self.skipped.append((self._time_s, resumed_s))
            self._time_s = resumed_s
            self._frames.append((resumed_s, self._stance))
        self._move(self._stance, end_s - self._time_s)

    def _move_through(self, stances: list[Stance]) -> None:
        for stance in stances:
            self._move(stance, _POSTURE_CHANGE_S)

    def _move(self, goal: Stance, seconds: float, power: int = 0) -> None:
        """Go to a stance gently, or else by this power of time: 1 is steady, and 2 speeds up."""
        count = max(round(seconds * POSES_PER_S), 0)
        shares = np.linspace(0, 1, count + 1)[1:, None]
        shares = shares**power if power else kinematics.ease(shares)
        for row in (1 - shares) * astuple(self._stance) + shares * astuple(goal):
            self._time_s = round(self._time_s * POSES_PER_S + 1) / POSES_PER_S
            self._frames.append((self._time_s, Stance(*row)))
        self._stance = goal

    def _note(self, verb: str, at: str = "", hand: str = "") -> None:
        """Log all the time since the last entry."""
        start_s = self.log[-1].end_s if self.log else self.first_seen_s
        if self.log and verb == self.log[-1].verb == "stand":
            start_s = self.log.pop().start_s
        self.log.append(LoggedAct(verb, start_s, self._time_s, at, hand))

    def _motion(self) -> Motion:
        times_s, stances = zip(*self._frames, strict=True)
        joints = joints_of(np.array([astuple(stance) for stance in stances]), self._size)
        for frames, side, target in self._hand_targets:
            weights = np.array([stance.hand for stance in stances[frames]])
            joints[frames] = kinematics.with_wrist_at(joints[frames], side, target, weights)
        return Motion(joints, np.array(times_s))


def _advanced(stance: Stance, distance_m: float) -> Stance:
    east_m, north_m = distance_m * kinematics.towards(stance.heading)
    return replace(stance, x=stance.x + east_m, y=stance.y + north_m)
