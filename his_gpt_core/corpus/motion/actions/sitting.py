"""Sitting on a room's own furniture."""

from dataclasses import replace

import numpy as np

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.bank import labelled, pick, weighted_choice
from his_gpt_core.corpus.motion.editing import backwards, placed, using
from his_gpt_core.corpus.motion.kinematics import (
    Place,
    angle_of,
    chest_axes,
    ease,
    leaning,
    with_pelvis_raised,
    wrapped,
)
from his_gpt_core.corpus.motion.performer import Performer
from his_gpt_core.corpus.motion.postures import held
from his_gpt_core.corpus.rooms.piece import Piece, Seat
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.skeleton import Joint

_PELVIS_ABOVE_SEAT_M = 0.11

# A seat is blocked if another object is where the sitter's chest would be.
_CHEST_AHEAD_M = 0.06
_CHEST_ABOVE_SEAT_M = 0.32
_CHEST_RADIUS_M = 0.14
_BOUNDS_MARGIN_M = 0.2  # An object whose bounds are further off is not measured.

# Where someone stands before sitting, as (ahead, left) of the seat: in front, or else beside it.
_WAYS_IN_M = np.array([[0.48, 0], [0.62, 0], [0.45, 0.3], [0.45, -0.3], [0.2, 0.52], [0.2, -0.52]])
_WAY_IN_CLEARANCE_M = 0.1

# A take that is good for sitting down with.
_LOWERING_TRIES = 10
_LOWERING_MARGIN_S = 0.15
_SHORTEST_LOWERING_S = 0.7
_LONGEST_LOWERING_S = 2.6
_LARGEST_TWIST_RAD = 0.7
_HIGHEST_SEATED_PELVIS_M = 0.7

_SEATED_TRIES = 3
_SOFT_SEAT_LEAN_RAD = (-0.3, 0.1)  # from upright; forward is positive
_SEATED_BLEND_S = 0.7
_IDLE_S = (3, 7)
_BUSY_S = (5, 9)
_SETTLING_S = 1.5  # before the hands start on anything
_IDLE = ""
_HAND_ACTIVITY_WEIGHTS = {_IDLE: 6, "drink": 2.5, "phone": 1, "eat": 1, "wave": 0.8, "talk": 0.5}

_HANDS_AHEAD_M = 0.6
_COMPUTER_WITHIN_M = 0.6  # of the hands
_TYPING_SHARE = 0.6  # of those who sit at a computer


def can_sit(person: Performer, piece: Piece) -> bool:
    """Whether the piece has a seat, and the library has the takes to get onto it and off."""
    return bool(piece.seats and person.bank.takes["sit down"] and person.bank.takes["stand up"])


def _is_blocked(person: Performer, piece: Piece, seat: Seat) -> bool:
    chest = seat.position + np.append(_CHEST_AHEAD_M * seat.facing, _CHEST_ABOVE_SEAT_M)
    for item in person.scene.things:
        low, high = item.bounds
        is_near = ((chest > low - _BOUNDS_MARGIN_M) & (chest < high + _BOUNDS_MARGIN_M)).all()
        if item.id == piece.id or not is_near:
            continue
        distance_m, _ = shape_of(item).surface.query(chest)
        if distance_m < _CHEST_RADIUS_M:
            return True
    return False


def _recorded_lowering(person: Performer, activity: str) -> Clip:
    """A `sit down`, or a `stand up` backwards: the first good one, or else the last one tried."""
    for _ in range(_LOWERING_TRIES):
        take = pick(person.bank.takes[activity], person.rng)
        clip = take.cut(_LOWERING_MARGIN_S, _LOWERING_MARGIN_S)
        if activity == "stand up":
            clip = backwards(clip)
        first_heading, last_heading = heading(clip.joints[[0, -1]])
        is_straight = abs(wrapped(float(last_heading - first_heading))) < _LARGEST_TWIST_RAD
        has_usual_pace = _SHORTEST_LOWERING_S < clip.seconds < _LONGEST_LOWERING_S
        ends_seated = clip.joints[-1, Joint.PELVIS, 2] < _HIGHEST_SEATED_PELVIS_M
        if is_straight and has_usual_pace and ends_seated:
            break
    return clip


def _lowering(person: Performer, seat: Seat, place: Place, activity: str) -> Clip:
    """From standing at `place` onto the seat, warped from a take of `activity`."""
    clip = person.retargeted(_recorded_lowering(person, activity))
    joints = placed(clip, seat.position, angle_of(seat.facing), frame=-1).joints
    progress = ease(np.linspace(0, 1, len(joints)))
    joints[..., :2] += (1 - progress)[:, None, None] * (place - joints[0, Joint.PELVIS, :2])
    rise_m = seat.position[2] + _PELVIS_ABOVE_SEAT_M - joints[-1, Joint.PELVIS, 2]
    joints = with_pelvis_raised(joints, progress * rise_m)
    return labelled(replace(clip, joints=joints), "sit down")


def sit_down(person: Performer, piece: Piece, seat: Seat) -> Place | None:
    """Walks to the seat and sits down. Returns where the person last stood; None if they cannot."""
    if _is_blocked(person, piece, seat):
        return None
    ways_in = turned(_WAYS_IN_M, angle_of(seat.facing)) + seat.position[:2]
    for way_in in ways_in[person.clearance_m(ways_in) > _WAY_IN_CLEARANCE_M]:
        route = person.route_to(way_in)
        if route is None:
            continue
        person.walk(route, piece.id)
        person.turn_to(angle_of(seat.facing))
        stood_at = person.place
        person.add(using(_lowering(person, seat, stood_at, "sit down"), piece.id, "sit down"))
        return stood_at
    return None


def stand_up(person: Performer, piece: Piece, seat: Seat, place: Place) -> None:
    """Rises from the seat, to stand at `place`."""
    rising = backwards(_lowering(person, seat, place, "stand up"))
    person.add(using(rising, piece.id, "stand up"))


def _seated(person: Performer, piece: Piece, seat: Seat, seconds: float) -> Clip:
    """Of a few plain takes, the one whose pelvis has to be moved least, fitted to the seat."""
    height_m = seat.position[2] + _PELVIS_ABOVE_SEAT_M

    def misfit_m(clip: Clip) -> float:
        return np.abs(clip.joints[:, Joint.PELVIS] - [0, 0, height_m]).max()

    tries = [held("sit", seconds, person.bank, person.rng) for _ in range(_SEATED_TRIES)]
    clip = person.retargeted(min(tries, key=misfit_m))
    joints = placed(clip, seat.position, angle_of(seat.facing)).joints
    joints = with_pelvis_raised(joints, height_m - joints[:, Joint.PELVIS, 2])
    if piece.label in ("sofa", "armchair"):
        _, _, up = chest_axes(joints[:1])[0]
        slouch_rad = np.arcsin(up[:2] @ seat.facing)
        lean_rad = person.rng.uniform(*_SOFT_SEAT_LEAN_RAD) - slouch_rad
        joints = leaning(joints, np.full(len(joints), lean_rad))
    return using(replace(clip, joints=joints), piece.id, "sit")


def _computer_at(person: Performer, seat: Seat) -> int:
    hands = seat.position[:2] + _HANDS_AHEAD_M * seat.facing
    for item in person.scene.things:
        is_computer = is_a(item.label, "computer")
        if is_computer and np.linalg.norm(item.centre[:2] - hands) < _COMPUTER_WITHIN_M:
            return item.id
    return NO_OBJECT


def sit_on(person: Performer, piece: Piece) -> bool:
    """Sits on one of the piece's seats for a while, maybe with busy hands, and stands up again."""
    rng = person.rng
    if not can_sit(person, piece):
        return False
    seat = piece.seats[rng.integers(len(piece.seats))]
    stood_at = sit_down(person, piece, seat)
    if stood_at is None:
        return False

    activity = weighted_choice(_HAND_ACTIVITY_WEIGHTS, rng)
    computer_id = _computer_at(person, seat)
    if computer_id != NO_OBJECT and rng.random() < _TYPING_SHARE:
        activity = "type"
    seconds = rng.uniform(*_IDLE_S) if activity == _IDLE else rng.uniform(*_BUSY_S)
    seated = _seated(person, piece, seat, seconds)
    if activity == _IDLE or piece.label == "toilet":
        person.add(seated, _SEATED_BLEND_S)
    else:
        person.add(seated.cut(0, _SETTLING_S), _SEATED_BLEND_S)
        settled = seated.cut(_SETTLING_S, seated.seconds)
        busy = gestures.gesturing(settled, activity, person.bank, rng)
        person.add(using(busy, computer_id, "type"))
    stand_up(person, piece, seat, stood_at)
    return True
