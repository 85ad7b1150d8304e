"""Whether poses carry on where someone left off, by position, motion, posture and build."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.optimize import linear_sum_assignment

from his_gpt_core.tracking.build import size_gap
from his_gpt_core.tracking.person import Person
from his_gpt_core.tracking.window import ABSENT_AFTER_S, mirrored
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.skeleton import HIPS, KNEES, SHOULDERS, Joint

_TRUNK = [Joint.PELVIS, *HIPS, Joint.SPINE1, Joint.SPINE2, Joint.SPINE3, Joint.NECK, *SHOULDERS]
_VELOCITY_S = 0.45  # A velocity is measured over at most this long,
_LEAST_VELOCITY_S = 0.15  # and at least this long.
_LEVEL_SINE = 0.6  # A trunk or a thigh that slopes less than this is level.

# Who can be the same person at all.
_LONGEST_LOSS_S = {"upright": 5.0, "sitting": 30.0, "lying": 120.0}
_SAME_PLACE_M = 0.4
_SETTING_OFF_M_S = 0.4  # Someone still may start to move, for up to `_STEADY_S`.
_STEADY_S = 1.0  # How long a velocity is likely to hold.
_SWERVE_SHARE = 0.7  # Of the way that they would have gone.
_FARTHEST_MISS_M = 2.0
_SAME_HEIGHT_M = 0.25
_RISING_M_S = 1.2  # Up or down, on top of any such speed that was seen.
_FALL_REACH_M = 0.6  # How much farther off someone may be who went down while they were lost,
_FALLING_M_S = 2.0  # if there was time to get there.

# How well they fit. Each cost is a negative log likelihood, so that costs add.
_PLACE_ERROR_M = 0.04
_PLACE_DRIFT_M_S = 0.2
_SHAPE_ERROR_M = 0.08
_SHAPE_DRIFT_M_S = 0.12
_SIZE_ERROR_SHARE = 0.02
_TAIL_WEIGHT = 3.0  # Student's t, since people do stop and turn.
_FLIP_COST = 2.0
_UNMATCHED_COST = 22.0


@dataclass(frozen=True, eq=False)
class MotionEnd:
    """The first or the last moment of some poses. `velocity` is None if they are too brief."""

    time_s: float
    joints: Float[np.ndarray, "22 3"]
    velocity: Float[np.ndarray, " 3"] | None

    @classmethod
    def first_of(cls, motion: Motion) -> MotionEnd:
        start = motion.between(None, motion.start_s + _VELOCITY_S)
        return cls(start.start_s, start.joints[0], _velocity(start))

    @classmethod
    def last_of(cls, person: Person) -> MotionEnd:
        end = person.recent_motion(_VELOCITY_S)
        return cls(end.end_s, end.joints[-1], _velocity(end))


def link_cost(person: Person, motion: Motion) -> float:
    """How badly a motion fits as what a person did next. Infinite if it cannot be theirs."""
    gap_s = motion.start_s - person.last_seen_s
    if not (person.has_poses and 0 < gap_s <= _LONGEST_LOSS_S["lying"]):
        return math.inf
    before = MotionEnd.last_of(person)
    after = MotionEnd.first_of(motion)
    shift = _trunk_shift(before.joints, after.joints)
    if shift is None:
        return math.inf
    miss_m, reach_m = _miss_and_reach(before, after, shift)
    if not _is_within_reach(before, after, miss_m - reach_m, abs(shift[2])):
        return math.inf
    size = size_gap(person.build, motion.joints)
    if size.is_clear:
        return math.inf

    drift_s = min(gap_s, ABSENT_AFTER_S)
    place_error_m = _PLACE_ERROR_M + _PLACE_DRIFT_M_S * drift_s
    shape_error_m = _SHAPE_ERROR_M + _SHAPE_DRIFT_M_S * drift_s
    moved = before.joints + shift
    straight = _cost(_apart_m(moved, after.joints), shape_error_m)
    flipped = _cost(_apart_m(moved, mirrored(after.joints)), shape_error_m) + _FLIP_COST
    place = _cost(math.hypot(miss_m, shift[2]), place_error_m)
    vagueness = 2 * math.log(place_error_m / _PLACE_ERROR_M)  # A wide guess is worth less.
    build = _cost(size.share, _SIZE_ERROR_SHARE + size.error)
    return place + vagueness + min(straight, flipped) + build


def sure_match(costs: Float[np.ndarray, "newcomers known"], margin: float) -> int | None:
    """Who the first newcomer is, if every pairing without that match costs `margin` more."""
    newcomers, known = costs.shape
    table = np.hstack([costs, np.full((newcomers, newcomers), _UNMATCHED_COST)])
    rows, columns = linear_sum_assignment(table)
    match = int(columns[0])
    if match >= known:
        return None
    least_cost = table[rows, columns].sum()
    table[0, match] = np.inf
    next_cost = table[linear_sum_assignment(table)].sum()
    return match if next_cost - least_cost >= margin else None


def _miss_and_reach(
    before: MotionEnd, after: MotionEnd, shift: Float[np.ndarray, " 3"]
) -> tuple[float, float]:
    """How far, over the floor, the body is from where it was heading, and how far it may be."""
    gap_s = after.time_s - before.time_s
    if gap_s > _LONGEST_LOSS_S["upright"]:
        return math.hypot(*shift[:2]), _SAME_PLACE_M
    velocities = [end.velocity[:2] for end in (before, after) if end.velocity is not None]
    velocities = velocities or [np.zeros(2)]
    way = gap_s * np.mean(velocities, axis=0)
    fastest_m_s = max(math.hypot(*velocity) for velocity in velocities)
    setting_off_m = _SETTING_OFF_M_S * min(gap_s, _STEADY_S)
    reach_m = _SAME_PLACE_M + setting_off_m + _SWERVE_SHARE * fastest_m_s * gap_s
    return math.dist(shift[:2], way), min(reach_m, _FARTHEST_MISS_M)


def _is_within_reach(before: MotionEnd, after: MotionEnd, excess_m: float, rise_m: float) -> bool:
    gap_s = after.time_s - before.time_s
    was = _posture(before.joints)
    now = _posture(after.joints)
    if gap_s > _LONGEST_LOSS_S[was]:
        return False
    if gap_s > _LONGEST_LOSS_S["upright"]:
        return now == was and excess_m <= 0 and rise_m <= _SAME_HEIGHT_M
    if now == "lying" and was != "lying":
        return excess_m <= min(_FALL_REACH_M, _FALLING_M_S * gap_s)
    seen_m_s = [abs(end.velocity[2]) for end in (before, after) if end.velocity is not None]
    rising_m_s = _RISING_M_S + max(seen_m_s, default=0.0)
    rising_m = rising_m_s * gap_s if gap_s <= ABSENT_AFTER_S else 0.0
    return excess_m <= 0 and rise_m <= _SAME_HEIGHT_M + rising_m


def _posture(joints: Float[np.ndarray, "22 3"]) -> str:
    """A rough one, which needs no floor. Hidden joints make it upright."""
    hips = joints[HIPS].mean(axis=0)
    shoulders = joints[SHOULDERS].mean(axis=0)
    knees = joints[KNEES].mean(axis=0)
    has_level_thighs = _is_level(knees - hips)
    is_bending = np.isfinite(knees).all() and not has_level_thighs
    lower_end = hips if np.isfinite(hips).all() else joints[Joint.HEAD]
    if _is_level(shoulders - lower_end) and not is_bending:
        return "lying"
    return "sitting" if has_level_thighs else "upright"


def _is_level(bone: Float[np.ndarray, " 3"]) -> bool:
    return bool(abs(bone[2]) < _LEVEL_SINE * math.hypot(*bone))


def _trunk_shift(
    first: Float[np.ndarray, "22 3"], second: Float[np.ndarray, "22 3"]
) -> Float[np.ndarray, " 3"] | None:
    """By the trunk's joints that both poses show, if there are any."""
    shifts = (second - first)[_TRUNK]
    shifts = shifts[np.isfinite(shifts[:, 0])]
    return shifts.mean(axis=0) if len(shifts) else None


def _velocity(motion: Motion) -> Float[np.ndarray, " 3"] | None:
    duration_s = motion.end_s - motion.start_s
    shift = _trunk_shift(motion.joints[0], motion.joints[-1])
    return None if shift is None or duration_s < _LEAST_VELOCITY_S else shift / duration_s


def _apart_m(first: Float[np.ndarray, "22 3"], second: Float[np.ndarray, "22 3"]) -> float:
    gaps_m = np.linalg.norm(first - second, axis=1)
    gaps_m = gaps_m[np.isfinite(gaps_m)]
    return float(gaps_m.mean()) if len(gaps_m) else math.inf


def _cost(value: float, error: float) -> float:
    return _TAIL_WEIGHT * math.log1p((value / error) ** 2 / _TAIL_WEIGHT)
