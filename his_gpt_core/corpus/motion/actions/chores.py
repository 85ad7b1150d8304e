"""What people do on their feet."""

from dataclasses import replace

import numpy as np

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.actions.approach import StandingRule, go_to_open_floor, go_to_piece
from his_gpt_core.corpus.motion.bank import pick
from his_gpt_core.corpus.motion.editing import backwards, labelled_pick_up, placed, using
from his_gpt_core.corpus.motion.kinematics import Point, angle_of, ease, towards, with_wrist_at
from his_gpt_core.corpus.motion.performer import Performer
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.world.skeleton import WRISTS, Joint

_HAND_M = 0.07  # from the wrist to what the hand touches
_TAKE_MARGIN_S = 0.4
_MOST_DRIFT_M = 0.2

_REACH_HEIGHTS_M = (0.7, 1.85)
_REACH_GAP_M = (0.48, 0.62)
_REACH_SLACK_M = 0.3
_REACH_TRIES = 3
_LONGEST_RECORDED_REACH_S = 3.0
_LARGEST_MISS_M = 2 * _HAND_M
_PROCEDURAL_REACH_S = (1.8, 3.2)

_LOWEST_TOP_M = 0.6
_HIGHEST_TOP_M = 1.15  # A taller piece is wiped on its face.
_TOP_THICKNESS_M = 0.06
_TOP_GAP_M = 0.55
_TOP_SLACK_M = 0.28
_WRIST_ABOVE_TOP_M = np.array([0, 0, 0.05])
_TO_WIPE_A_FACE = StandingRule(heights_m=(1.1, 1.65), gap_m=0.5, slack_m=0.1)
_WIPE_S = (3, 7)
_RECORDED_WIPE_SHARE = 0.6  # of the wipes of a face

_TO_USE = StandingRule(heights_m=(0.7, 1.3), gap_m=0.45)
_LONGEST_USE_S = 5.0

_LOOK_HEIGHTS_M = (0.5, 2.0)
_LOOK_GAP_M = (0.6, 1.0)
_LOOK_S = (2.5, 5)

_TO_GESTURE = StandingRule(heights_m=(0.3, 1.5), gap_m=0.6)
_GESTURE_ELSEWHERE_SHARE = 0.5
_GESTURE_CLEARANCE_M = 0.4
_BEFORE_GESTURE_S = 0.6
_WAVE_S = (2, 4)
_GESTURE_S = (3.5, 7)

_OPEN_FLOOR_CLEARANCE_M = 0.6
_IN_THE_OPEN_S = (4, 7)
_IN_THE_OPEN_BLEND_S = 0.7
_RECOVERY_S = 0.9
_RECOVERY_BLEND_S = 0.8

_TO_PICK_UP = StandingRule(heights_m=(0.05, 0.55), gap_m=0.5, slack_m=0.12)
_STOOP_MARGIN_S = 0.1
_STOOP_TRIES = 4
_CARRIED_OFF_SHARE = 0.5
_AFTER_PICK_UP_S = 0.6


def _on_the_spot(person: Performer, activity: str, longest_s: float) -> Clip:
    """A recorded take, facing as the person does, with most of its drift taken out."""
    take = pick(person.bank.takes[activity], person.rng)
    clip = person.retargeted(take.excerpt(person.rng, longest_s, _TAKE_MARGIN_S))
    main = max(clip.spans_of(activity), key=lambda span: span.duration_s)
    postures = clip.spans_of("stand", "bend", "crouch")
    others = [span for span in postures if span.activity != activity]
    clip = placed(replace(clip, spans=(main, *others)), person.place, person.angle)

    drift = clip.joints[:, :1, :2] - person.place
    kept_share = _MOST_DRIFT_M / max(np.abs(drift).max(), _MOST_DRIFT_M)
    clip.joints[..., :2] -= drift * (1 - kept_share)
    return clip


def _hand(person: Performer) -> Point:
    """From the wrist to what it touches, for a hand that points the way the person faces."""
    return np.append(_HAND_M * towards(person.angle), 0)


def _aimed(person: Performer, clip: Clip, point: Point) -> Clip:
    """The hand that moves most, led to `point` as it gets to its furthest."""
    travel_m = np.linalg.norm(clip.joints[:, WRISTS] - clip.joints[:1, WRISTS], axis=-1)
    frame, side = np.unravel_index(travel_m.argmax(), travel_m.shape)
    wrist = clip.joints[:, WRISTS[side]]
    target = wrist + point - _hand(person) - wrist[frame]
    weight = ease(travel_m[:, side] / travel_m.max())
    return replace(clip, joints=with_wrist_at(clip.joints, int(side), target, weight))


def _miss_m(clip: Clip, point: Point) -> float:
    """The nearest that either wrist comes to `point`."""
    return float(np.linalg.norm(clip.joints[:, WRISTS] - point, axis=-1).min())


def _recorded_reach(person: Performer, point: Point) -> Clip | None:
    """A take that starts with the hands down and gets to `point`, if one is found."""
    if not person.bank.takes["reach"]:
        return None
    for _ in range(_REACH_TRIES):
        clip = _aimed(person, _on_the_spot(person, "reach", _LONGEST_RECORDED_REACH_S), point)
        starts_low = clip.joints[0, WRISTS, 2].max() < clip.joints[0, Joint.SPINE3, 2]
        if starts_low and _miss_m(clip, point) < _LARGEST_MISS_M:
            return clip
    return None


def reach_for(person: Performer, piece: Piece) -> bool:
    """Walks up to the piece and touches it."""
    rng = person.rng
    rule = StandingRule(_REACH_HEIGHTS_M, rng.uniform(*_REACH_GAP_M), _REACH_SLACK_M)
    point = go_to_piece(person, piece, rule)
    if point is None:
        return False
    clip = _recorded_reach(person, point)
    if clip is None:
        standing = person.standing(rng.uniform(*_PROCEDURAL_REACH_S))
        clip = gestures.reaching(standing, point - _hand(person), rng)
    person.add(using(clip, piece.id, "reach"))
    return True


def wipe(person: Performer, piece: Piece) -> bool:
    """Wipes the top of a low piece, or the face of a tall one."""
    rng = person.rng
    top_m = piece.position[2] + piece.size[2]
    is_level = top_m < _HIGHEST_TOP_M
    if is_level:
        lowest_m = max(top_m - _TOP_THICKNESS_M, _LOWEST_TOP_M)
        rule = StandingRule((lowest_m, _HIGHEST_TOP_M), _TOP_GAP_M, _TOP_SLACK_M)
    else:
        rule = _TO_WIPE_A_FACE
    point = go_to_piece(person, piece, rule)
    if point is None:
        return False

    seconds = rng.uniform(*_WIPE_S)
    may_borrow = not is_level and bool(person.bank.takes["wipe"])
    if may_borrow and rng.random() < _RECORDED_WIPE_SHARE:
        clip = gestures.borrowed(person.standing(seconds), "wipe", person.bank, rng)
    else:
        wrist = point + _WRIST_ABOVE_TOP_M if is_level else point - _hand(person)
        clip = gestures.wiping(person.standing(seconds), wrist, is_level, rng)
    person.add(using(clip, piece.id, "wipe"))
    return True


def use(person: Performer, piece: Piece, activity: str) -> bool:
    """Plays a recorded `open` or `wash` at the piece."""
    if not person.bank.takes[activity]:
        return False
    point = go_to_piece(person, piece, _TO_USE)
    if point is None:
        return False
    person.add(using(_on_the_spot(person, activity, _LONGEST_USE_S), piece.id, activity))
    return True


def look_at(person: Performer, piece: Piece) -> bool:
    """Stands facing the piece for a while."""
    rule = StandingRule(_LOOK_HEIGHTS_M, person.rng.uniform(*_LOOK_GAP_M))
    point = go_to_piece(person, piece, rule)
    if point is None:
        return False
    person.add(using(person.standing(person.rng.uniform(*_LOOK_S)), piece.id, "stand"))
    return True


def gesture(person: Performer, piece: Piece | None = None, *, activity: str) -> bool:
    """Drinks, waves or the like: beside a piece, or else here or on open floor."""
    rng = person.rng
    if not person.bank.takes[activity]:
        return False
    if piece is not None:
        point = go_to_piece(person, piece, _TO_GESTURE)
        if point is None:
            return False
    elif rng.random() < _GESTURE_ELSEWHERE_SHARE:
        go_to_open_floor(person, _GESTURE_CLEARANCE_M)
    person.add(person.standing(_BEFORE_GESTURE_S))
    seconds = rng.uniform(*_WAVE_S) if activity == "wave" else rng.uniform(*_GESTURE_S)
    person.add(gestures.gesturing(person.standing(seconds), activity, person.bank, rng))
    return True


def in_the_open(person: Performer, activity: str) -> bool:
    """Plays a recorded `sweep`, `exercise` or `crouch` on open floor."""
    if not person.bank.takes[activity]:
        return False
    has_arrived = go_to_open_floor(person, _OPEN_FLOOR_CLEARANCE_M)
    if not has_arrived:
        return False
    clip = _on_the_spot(person, activity, person.rng.uniform(*_IN_THE_OPEN_S))
    person.add(clip, _IN_THE_OPEN_BLEND_S)
    person.add(person.standing(_RECOVERY_S), _RECOVERY_BLEND_S)
    return True


def _stooping(person: Performer) -> Clip:
    """A recorded `pick up` that ends where it began, with its lowest hand straight ahead."""
    take = pick(person.bank.takes["pick up"], person.rng)
    clip = labelled_pick_up(person.retargeted(take.cut(_STOOP_MARGIN_S, _STOOP_MARGIN_S)))
    clip = placed(clip, person.place, person.angle)

    hands = clip.joints[:, WRISTS].reshape(-1, 3)
    lowest_hand = hands[hands[:, 2].argmin()]
    aside_rad = angle_of(lowest_hand[:2] - person.place) - person.angle
    clip = placed(clip, person.place, person.angle - aside_rad)

    drift = clip.joints[-1, Joint.PELVIS, :2] - person.place
    clip.joints[..., :2] -= np.linspace(0, 1, len(clip))[:, None, None] * drift
    return clip


def pick_up(person: Performer, piece: Piece) -> bool:
    """Stoops to a piece on the floor."""
    if not person.bank.takes["pick up"]:
        return False
    point = go_to_piece(person, piece, _TO_PICK_UP)
    if point is None:
        return False
    tries = [_aimed(person, _stooping(person), point) for _ in range(_STOOP_TRIES)]
    nearest = min(tries, key=lambda clip: _miss_m(clip, point))
    person.add(using(nearest, piece.id, "pick up"))
    person.add(person.standing(_AFTER_PICK_UP_S))
    return True


def pick_up_something_small(person: Performer) -> bool:
    """Picks up something too small to scan, and may carry it off and put it down."""
    if not person.bank.takes["pick up"]:
        return False
    has_arrived = go_to_open_floor(person, _OPEN_FLOOR_CLEARANCE_M)
    if not has_arrived:
        return False
    person.add(_stooping(person))
    if person.rng.random() < _CARRIED_OFF_SHARE:
        person.carried_at = gestures.carrying_place(person.rng)
        go_to_open_floor(person, _OPEN_FLOOR_CLEARANCE_M)
        person.carried_at = None
        person.add(backwards(_stooping(person)))
    person.add(person.standing(_AFTER_PICK_UP_S))
    return True
