"""What people do on their feet. Each returns False, having done nothing, where the room does not allow it."""

from dataclasses import replace

import numpy as np

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.bank import labelled, pick
from his_gpt_core.corpus.motion.compositions import backwards
from his_gpt_core.corpus.motion.kinematics import ease, with_wrist_at
from his_gpt_core.corpus.motion.performer import (
    BODY_RADIUS_M,
    Performer,
    angle_of,
    placed,
    towards,
    using,
)
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.space.surfaces import shape_of, sight_in
from his_gpt_core.world.skeleton import WRISTS, Joint

_HAND_M = 0.07


def _go_before(
    person: Performer,
    piece: Piece,
    heights_m: tuple[float, float],
    gap_m: float,
    slack_m: float = 0.2,
) -> np.ndarray | None:
    """Walk up to a point of the piece within these heights, stop about `gap_m` short and face it. Returns the point."""
    item, rng = person.scene.by_id[piece.id], person.rng
    points = item.points[(item.points[:, 2] > heights_m[0]) & (item.points[:, 2] < heights_m[1])]
    if len(points) < 5:
        return None
    points = points[rng.integers(len(points), size=40)].astype(float)
    swings = np.concatenate([rng.normal(0, 0.2, 25), rng.uniform(-np.pi, np.pi, 15)])
    places = points[:, :2] + gap_m * np.array([towards(piece.yaw + swing) for swing in swings])
    fits = (person.room_at(places) > BODY_RADIUS_M) & (
        shape_of(item).gap_m(places) > gap_m - slack_m
    )
    for point, place in list(zip(points[fits], places[fits], strict=True))[:3]:
        if not sight_in(person.scene).wall_between(place, point) and (
            route := person.route_to(place, 0.1)
        ):
            person.walk(route, piece.id)
            person.turn_to(angle_of(point[:2] - person.place))
            person.add(
                placed(person.standing(rng.uniform(0.5, 0.9)), place, angle_of(point[:2] - place)),
                0.5,
            )
            return point
    return None


def _go_to_open_floor(person: Performer, room_m: float) -> bool:
    for place in person.open_places(room_m, 6):
        if (
            np.linalg.norm(place - person.place) > 1.0
            and (route := person.route_to(place)) is not None
        ):
            person.walk(route)
            return True
    return False


def _on_the_spot(person: Performer, activity: str, longest_s: float) -> Clip:
    """A real take, facing as the person does, with most of its wandering taken out."""
    clip = person.own(
        pick(person.bank.takes[activity], person.rng).excerpt(person.rng, longest_s, 0.4)
    )
    main = max(clip.spans_of(activity), key=lambda span: span.duration_s)
    postures = [
        span for span in clip.spans_of("stand", "bend", "crouch") if span.activity != activity
    ]
    clip = placed(replace(clip, spans=(main, *postures)), person.place, person.angle)
    drift = clip.joints[:, :1, :2] - person.place
    clip.joints[..., :2] -= drift * (1 - min(1.0, 0.2 / max(np.abs(drift).max(), 1e-6)))
    return clip


def _aimed(person: Performer, clip: Clip, point: np.ndarray) -> Clip:
    """The hand that moves most, led to `point` as it gets to its furthest."""
    travel = np.linalg.norm(clip.joints[:, WRISTS] - clip.joints[:1, WRISTS], axis=-1)
    frame, side = np.unravel_index(travel.argmax(), travel.shape)
    wrist = clip.joints[:, WRISTS[side]]
    target = wrist + point - np.append(_HAND_M * towards(person.angle), 0) - wrist[frame]
    return replace(
        clip,
        joints=with_wrist_at(clip.joints, int(side), target, ease(travel[:, side] / travel.max())),
    )


def _miss_m(clip: Clip, point: np.ndarray) -> float:
    return float(np.linalg.norm(clip.joints[:, WRISTS] - point, axis=-1).min())


def reach_for(person: Performer, piece: Piece) -> bool:
    point = _go_before(person, piece, (0.7, 1.85), person.rng.uniform(0.48, 0.62), 0.3)
    if point is None:
        return False
    for _ in range(3 if person.bank.takes["reach"] else 0):
        clip = _aimed(person, _on_the_spot(person, "reach", 3.0), point)
        if (
            _miss_m(clip, point) < 2 * _HAND_M
            and clip.joints[0, WRISTS, 2].max() < clip.joints[0, Joint.SPINE3, 2]
        ):
            break
    else:
        wrist = point - np.append(_HAND_M * towards(person.angle), 0)
        clip = gestures.reaching(person.standing(person.rng.uniform(1.8, 3.2)), wrist, person.rng)
    person.add(using(clip, piece.id, "reach"))
    return True


def wipe(person: Performer, piece: Piece) -> bool:
    rng, top_m = person.rng, piece.position[2] + piece.size[2]
    is_level = top_m < 1.15
    heights_m = (max(top_m - 0.06, 0.6), 1.15) if is_level else (1.1, 1.65)
    point = _go_before(
        person, piece, heights_m, 0.55 if is_level else 0.5, 0.28 if is_level else 0.1
    )
    if point is None:
        return False
    seconds = rng.uniform(3, 7)
    if not is_level and person.bank.takes["wipe"] and rng.random() < 0.6:
        clip = gestures.borrowed(person.standing(seconds), "wipe", person.bank, rng)
    else:
        off_surface = [0, 0, 0.05] if is_level else np.append(-_HAND_M * towards(person.angle), 0)
        clip = gestures.wiping(person.standing(seconds), point + off_surface, is_level, rng)
    person.add(using(clip, piece.id, "wipe"))
    return True


def use(person: Performer, piece: Piece, activity: str) -> bool:
    """`open` or `wash`."""
    if not person.bank.takes[activity] or _go_before(person, piece, (0.7, 1.3), 0.45) is None:
        return False
    person.add(using(_on_the_spot(person, activity, 5.0), piece.id, activity))
    return True


def look_at(person: Performer, piece: Piece) -> bool:
    if _go_before(person, piece, (0.5, 2.0), person.rng.uniform(0.6, 1.0)) is None:
        return False
    person.add(using(person.standing(person.rng.uniform(2.5, 5)), piece.id, "stand"))
    return True


def gesture(person: Performer, activity: str, piece: Piece | None = None) -> bool:
    """Drink, wave and the like: beside a piece, or else here or on open floor."""
    if not person.bank.takes[activity]:
        return False
    if piece is not None and _go_before(person, piece, (0.3, 1.5), 0.6) is None:
        return False
    if piece is None and person.rng.random() < 0.5:
        _go_to_open_floor(person, 0.4)
    person.add(person.standing(0.6))
    seconds = person.rng.uniform(2, 4) if activity == "wave" else person.rng.uniform(3.5, 7)
    person.add(gestures.gesturing(person.standing(seconds), activity, person.bank, person.rng))
    return True


def in_the_open(person: Performer, activity: str) -> bool:
    """Sweep, exercise or crouch."""
    if not person.bank.takes[activity] or not _go_to_open_floor(person, 0.6):
        return False
    person.add(_on_the_spot(person, activity, person.rng.uniform(4, 7)), 0.7)
    person.add(person.standing(0.9), 0.8)
    return True


def _stooping(person: Performer) -> Clip:
    """A real `pick up`, turned so that the lowest hand is straight ahead."""
    take = pick(person.bank.takes["pick up"], person.rng)
    clip = person.own(take.cut(0.1, 0.1))
    clip = labelled(
        clip,
        "pick up",
        *(span.activity for span in clip.spans_of("bend", "crouch") if span.duration_s > 0.5),
    )
    clip = placed(clip, person.place, person.angle)
    hands = clip.joints[:, WRISTS].reshape(-1, 3)
    aside = angle_of(hands[hands[:, 2].argmin(), :2] - person.place) - person.angle
    clip = placed(clip, person.place, person.angle - aside)
    clip.joints[..., :2] -= np.linspace(0, 1, len(clip))[:, None, None] * (
        clip.joints[-1, 0, :2] - person.place
    )
    return clip


def pick_up(person: Performer, piece: Piece | None = None) -> bool:
    """A piece, or else something too small to scan, which may be carried off and put down."""
    if not person.bank.takes["pick up"]:
        return False
    if piece is not None:
        point = _go_before(person, piece, (0.05, 0.55), 0.5, 0.12)
        if point is None:
            return False
        tries = [_aimed(person, _stooping(person), point) for _ in range(4)]
        person.add(using(min(tries, key=lambda clip: _miss_m(clip, point)), piece.id, "pick up"))
    elif _go_to_open_floor(person, 0.6):
        person.add(_stooping(person))
        if person.rng.random() < 0.5:
            person.carried_at = gestures.carrying_place(person.rng)
            _go_to_open_floor(person, 0.6)
            person.carried_at = None
            person.add(backwards(_stooping(person)))
    else:
        return False
    person.add(person.standing(0.6))
    return True
