"""Decides whose each pose is, whatever id the tracker put on it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import Float

from his_gpt_core.tracking.build import size_gap
from his_gpt_core.tracking.matching import link_cost, sure_match
from his_gpt_core.tracking.person import Person, Visit
from his_gpt_core.tracking.roster import Roster
from his_gpt_core.tracking.track import BodyTrack
from his_gpt_core.tracking.window import ABSENT_AFTER_S
from his_gpt_core.world.motion import SAME_TIME_S, Motion
from his_gpt_core.world.skeleton import Joint

_NEXT_POSE_S = 0.25  # A pose this soon after the last,
_SMALL_STEP_M = 0.15  # and this near to it, is surely of the same body.
_LANDMARKS = (Joint.PELVIS, Joint.LEFT_SHOULDER, Joint.LEFT_HIP)  # Every pose shows one.
_ARMS_LENGTH_M = 1.0  # Nobody gets farther than this,
_RUNNING_M_S = 4.0  # plus a run, from their last pose.
_SWAP_COST = 10.0  # To overrule the tracker's id, another body must fit this well,
_SWAP_MARGIN = 3.0  # and better by this much.
_EARLY_MARGIN = 4.0  # By how much a match must beat every other to be made early,
_FINAL_MARGIN = 1.0  # and to be made at all.
_STILL_IN_VIEW_S = 0.5  # A newcomer who has been silent for longer claims nobody.
_LONGEST_DOUBT_S = 2.0  # However slow the tracker, all is decided after this long.


@dataclass(frozen=True)
class _Evidence:
    """An amount of motion."""

    seconds: float
    poses: int

    def is_given_by(self, person: Person) -> bool:
        seen_s = person.visit_s + SAME_TIME_S
        is_enough = seen_s >= self.seconds and person.pose_count >= self.poses
        return is_enough or seen_s >= _LONGEST_DOUBT_S


_TO_MATCH_EARLY = _Evidence(seconds=0.3, poses=3)
_TO_CONFIRM = _Evidence(seconds=0.7, poses=6)  # More than a ghost lasts.


@dataclass(eq=False)
class Sighting:
    """One pose as the tracker gave it.

    Attributes:
        is_on_trial: It was used although its stamp may be a stray one.
        undo: Takes back the visit that it began, if it began one.
    """

    joints: Float[np.ndarray, "22 3"]
    time_s: float
    tracker_id: str
    is_on_trial: bool = False
    undo: Callable[[], None] | None = None

    def as_motion(self) -> Motion:
        return Motion(self.joints[None], np.array([self.time_s]))


class Identifier:
    """A new id is a newcomer at first, who is soon recognised, confirmed, or left as a ghost."""

    def __init__(self, roster: Roster, before_forgetting: Callable[[Person], None]) -> None:
        self._roster = roster
        self._before_forgetting = before_forgetting
        self._turn = 0

    def assign(self, sighting: Sighting) -> Person | None:
        """Returns whoever the pose was given to, or None if it was too late to use."""
        self._turn += 1
        track = self._track_for(sighting)
        if track is None:
            return None
        track.add(sighting.joints, sighting.time_s)
        track.last_turn = self._turn
        if sighting.is_on_trial:
            return track.person
        if track.earlier_visit is not None and _TO_CONFIRM.is_given_by(track.person):
            track = self._check_return(track, track.earlier_visit)
        if not track.person.is_confirmed:
            track = self._review_newcomer(track)
        track.measure_build()
        return track.person

    def _track_for(self, sighting: Sighting) -> BodyTrack | None:
        track = self._roster.holder(sighting.tracker_id)
        time_s = sighting.time_s
        if track is None:
            return self._admit(sighting)
        if track.is_absent(time_s):
            return self._welcome_back(track, sighting)
        person = track.person
        visit_start_s = person.last_seen_s - person.visit_s
        if time_s < max(track.held_since_s, visit_start_s - ABSENT_AFTER_S):
            return None
        if track.tracker_id != sighting.tracker_id:  # They are in view under another id.
            return self._admit(sighting)
        if time_s <= person.last_seen_s or len(self._roster.tracks) == 1:
            return track
        is_next = time_s - person.last_seen_s <= _NEXT_POSE_S
        if is_next and _step_m(person, sighting) <= _SMALL_STEP_M:
            return track
        return self._unswapped(track, sighting)

    def _admit(self, sighting: Sighting) -> BodyTrack:
        track = self._roster.admit(sighting.tracker_id, sighting.time_s, self._turn)
        sighting.undo = partial(self._roster.remove, track)
        return track

    def _welcome_back(self, track: BodyTrack, sighting: Sighting) -> BodyTrack:
        """An id that returns is the same person, unless it seems to be on another body."""
        person = track.person
        is_other_size = size_gap(person.build, sighting.joints[None]).is_clear
        if person.is_confirmed and (is_other_size or self._fits_another(track, sighting)):
            return self._admit(sighting)
        visit = self._end_visit(person)
        sighting.undo = partial(self._resume, track, visit)
        self._roster.bind(sighting.tracker_id, track, -math.inf)
        if person.is_confirmed:
            track.earlier_visit = visit
        else:
            person.first_seen_s = math.inf
            track.first_turn = self._turn
            track.was_matched = False
        return track

    def _fits_another(self, track: BodyTrack, sighting: Sighting) -> bool:
        rivals = self._rivals(track, sighting)
        return any(rival.person.is_confirmed for rival in rivals)

    def _end_visit(self, person: Person) -> Visit:
        if person.is_confirmed and person.has_poses:
            self._before_forgetting(person)
        visit = person.visit()
        person.clear_poses()
        return visit

    def _resume(self, track: BodyTrack, visit: Visit) -> None:
        track.person.resume(visit)
        track.earlier_visit = None

    def _rivals(self, track: BodyTrack, sighting: Sighting) -> dict[BodyTrack, float]:
        """The others in view whose next pose this could be, with its cost as theirs."""
        costs = {}
        for other in self._roster.tracks:
            gap_s = sighting.time_s - other.person.last_seen_s
            if other is track or gap_s <= 0 or other.is_absent(sighting.time_s):
                continue
            if _step_m(other.person, sighting) <= _ARMS_LENGTH_M + _RUNNING_M_S * gap_s:
                costs[other] = link_cost(other.person, sighting.as_motion())
        return {other: cost for other, cost in costs.items() if cost < math.inf}

    def _unswapped(self, track: BodyTrack, sighting: Sighting) -> BodyTrack:
        """A pose that carries on another's motion is theirs: the tracker swapped their ids."""
        rivals = self._rivals(track, sighting)
        # Nobody who is known changes places with what may be a ghost.
        peers = [
            other for other in rivals if other.person.is_confirmed == track.person.is_confirmed
        ]
        if not peers:
            return track
        rival = min(peers, key=rivals.__getitem__)
        own_cost = link_cost(track.person, sighting.as_motion())
        if rivals[rival] > min(_SWAP_COST, own_cost - _SWAP_MARGIN):
            return track
        self._roster.bind(rival.tracker_id, track, track.person.last_seen_s)
        self._roster.bind(sighting.tracker_id, rival, sighting.time_s)
        return rival

    def _check_return(self, track: BodyTrack, earlier_visit: Visit) -> BodyTrack:
        """Now that the build can be measured, hand the visit to a newcomer if it differs."""
        track.earlier_visit = None
        motion = track.person.recent_motion()
        if not size_gap(track.person.build, motion.joints).is_clear:
            return track
        track.person.resume(earlier_visit)
        newcomer = self._roster.admit(track.tracker_id, motion.start_s, self._turn)
        newcomer.add_motion(motion)
        return newcomer

    def _review_newcomer(self, track: BodyTrack) -> BodyTrack:
        is_final = _TO_CONFIRM.is_given_by(track.person)
        if not is_final and (track.was_matched or not _TO_MATCH_EARLY.is_given_by(track.person)):
            return track
        track.was_matched = True
        known = self._recognise(track, is_final)
        if known is None and is_final:
            known = self._namesake(track)
        if known is not None:
            self._merge(track, known)
            return known
        if is_final:
            self._confirm(track)
        return track

    def _recognise(self, track: BodyTrack, is_final: bool) -> BodyTrack | None:
        """The lost person whose motion a newcomer carries on. Other newcomers may claim them."""
        # Whoever still gets poses is not lost, but the last of an old id may arrive a bit late.
        silent_since = (track.first_turn + track.last_turn) / 2 if is_final else track.first_turn
        lost = [known for known in self._roster.confirmed() if known.last_turn < silent_since]
        own_costs = _link_costs(track, lost)
        if min(own_costs, default=math.inf) == math.inf:
            return None
        now_s = track.person.last_seen_s
        others = [
            other
            for other in self._roster.newcomers()
            if other is not track and other.person.last_seen_s >= now_s - _STILL_IN_VIEW_S
        ]
        costs = [own_costs, *(_link_costs(other, lost) for other in others)]
        match = sure_match(np.array(costs), _FINAL_MARGIN if is_final else _EARLY_MARGIN)
        return None if match is None else lost[match]

    def _namesake(self, track: BodyTrack) -> BodyTrack | None:
        """The one absent person of this build who had the newcomer's id before."""
        motion = track.person.recent_motion()
        fitting = [
            known
            for known in self._roster.namesakes(track)
            if known.is_absent(motion.start_s)
            and not size_gap(known.person.build, motion.joints).is_clear
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _merge(self, newcomer: BodyTrack, known: BodyTrack) -> None:
        motion = newcomer.person.recent_motion()
        if known.is_absent(motion.start_s):
            self._end_visit(known.person)
            known.earlier_visit = None
        known.add_motion(motion)
        known.last_turn = self._turn
        known.person.name = known.person.name or newcomer.person.name
        self._roster.remove(newcomer)
        self._roster.bind(newcomer.tracker_id, known, motion.start_s)

    def _confirm(self, track: BodyTrack) -> None:
        displaced = self._roster.displaced_by(track)
        if displaced is not None:
            self._end_visit(displaced.person)
            self._roster.remove(displaced)
        track.person.is_confirmed = True
        track.expected = None


def _link_costs(newcomer: BodyTrack, lost: list[BodyTrack]) -> list[float]:
    motion = newcomer.person.recent_motion()
    return [link_cost(known.person, motion) for known in lost]


def _step_m(person: Person, sighting: Sighting) -> float:
    """How far a pose is from a person's last, by a joint that both show."""
    joints = person.joints
    for joint in _LANDMARKS:
        step_m = math.dist(joints[joint].tolist(), sighting.joints[joint].tolist())
        if math.isfinite(step_m):
            return step_m
    return math.inf
