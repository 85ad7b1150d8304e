"""Sitting and lying down, on a room's own furniture or its floor. Each returns False where it cannot be done."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.bank import labelled, pick
from his_gpt_core.corpus.motion.compositions import backwards, held, lying
from his_gpt_core.corpus.motion.kinematics import chest_axes, ease, leaning, with_pelvis_raised
from his_gpt_core.corpus.motion.performer import (
    Performer,
    Place,
    angle_of,
    placed,
    using,
    with_bones,
    wrapped,
)
from his_gpt_core.corpus.rooms.piece import Piece, Seat
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.skeleton import Joint

_PELVIS_ABOVE_SEAT_M = 0.11
_PELVIS_ABOVE_BED_M = 0.13
# Where someone stands before sitting, as (ahead, left) of the seat: in front if they can, or else beside it.
_WAYS_IN = np.array([[0.48, 0], [0.62, 0], [0.45, 0.3], [0.45, -0.3], [0.2, 0.52], [0.2, -0.52]])
_SEATED_HANDS = {"": 6, "drink": 2.5, "phone": 1, "eat": 1, "wave": 0.8, "talk": 0.5}


def _walk_to_seat(person: Performer, piece: Piece, seat: Seat) -> bool:
    chest = seat.position + np.array([*(0.06 * seat.facing), 0.32])
    for item in person.scene.things:
        near = ((chest > item.bounds[0] - 0.2) & (chest < item.bounds[1] + 0.2)).all()
        if item.id != piece.id and near and shape_of(item).surface.query(chest)[0] < 0.14:
            return False
    ways_in = turned(_WAYS_IN, angle_of(seat.facing)) + seat.position[:2]
    for way_in in ways_in[person.room_at(ways_in) > 0.1]:
        if (route := person.route_to(way_in)) is not None:
            person.walk(route, piece.id)
            person.turn_to(angle_of(seat.facing))
            return True
    return False


def _lowering(person: Performer, seat: Seat, place: Place, activity: str) -> Clip:
    """From standing at `place` onto the seat: a real `sit down`, or a real `stand up` backwards."""
    for _ in range(10):
        take = pick(person.bank.takes[activity], person.rng)
        clip = take.cut(0.15, 0.15) if activity == "sit down" else backwards(take.cut(0.15, 0.15))
        twist = wrapped(float(np.diff(heading(clip.joints[[0, -1]]))[0]))
        if abs(twist) < 0.7 and 0.7 < clip.seconds < 2.6 and clip.joints[-1, Joint.PELVIS, 2] < 0.7:
            break
    joints = placed(person.own(clip), seat.position, angle_of(seat.facing), -1).joints
    progress = ease(np.linspace(0, 1, len(joints)))
    joints[..., :2] += (1 - progress)[:, None, None] * (place - joints[0, Joint.PELVIS, :2])
    rise_m = seat.position[2] + _PELVIS_ABOVE_SEAT_M - joints[-1, Joint.PELVIS, 2]
    return labelled(replace(clip, joints=with_pelvis_raised(joints, progress * rise_m)), "sit down")


def _seated(person: Performer, piece: Piece, seat: Seat, seconds: float) -> Clip:
    height_m = seat.position[2] + _PELVIS_ABOVE_SEAT_M
    tries = [held("sit", seconds, person.bank, person.rng) for _ in range(3)]
    clip = person.own(
        min(tries, key=lambda clip: np.abs(clip.joints[:, Joint.PELVIS] - [0, 0, height_m]).max())
    )
    joints = placed(clip, seat.position, angle_of(seat.facing)).joints
    joints = with_pelvis_raised(joints, height_m - joints[:, Joint.PELVIS, 2])
    if piece.label in ("sofa", "armchair"):
        slouch = np.arcsin(chest_axes(joints[:1])[0, 2, :2] @ seat.facing)
        joints = leaning(joints, np.full(len(joints), person.rng.uniform(-0.3, 0.1) - slouch))
    return using(replace(clip, joints=joints), piece.id, "sit")


def _computer_at(person: Performer, seat: Seat) -> int:
    hands = seat.position[:2] + 0.6 * seat.facing
    near = [
        item.id
        for item in person.scene.things
        if is_a(item.label, "computer") and np.linalg.norm(item.centre[:2] - hands) < 0.6
    ]
    return near[0] if near else NO_OBJECT


def _stand_up(person: Performer, piece: Piece, seat: Seat, place: Place) -> None:
    person.add(using(backwards(_lowering(person, seat, place, "stand up")), piece.id, "stand up"))


def sit_on(person: Performer, piece: Piece) -> bool:
    rng = person.rng
    if not (piece.seats and person.bank.takes["sit down"] and person.bank.takes["stand up"]):
        return False
    seat = piece.seats[rng.integers(len(piece.seats))]
    if not _walk_to_seat(person, piece, seat):
        return False
    way_out = person.place
    person.add(using(_lowering(person, seat, way_out, "sit down"), piece.id, "sit down"))
    weights = np.array(list(_SEATED_HANDS.values()))
    activity = str(rng.choice(list(_SEATED_HANDS), p=weights / weights.sum()))
    computer_id = _computer_at(person, seat)
    if computer_id != NO_OBJECT and rng.random() < 0.6:
        activity = "type"
    seated = _seated(person, piece, seat, rng.uniform(5, 9) if activity else rng.uniform(3, 7))
    if activity and piece.label != "toilet":
        person.add(seated.cut(0, 1.5), 0.7)
        busy = gestures.gesturing(seated.cut(1.5, seated.seconds), activity, person.bank, rng)
        person.add(using(busy, computer_id, "type"))
    else:
        person.add(seated, 0.7)
    _stand_up(person, piece, seat, way_out)
    return True


def _reclining(person: Performer, end: np.ndarray, surface_m: float) -> Clip:
    """From the present pose to `end`: the trunk swings round as one while the limbs unfold."""
    ends = np.stack([person.pose, end])
    axes = chest_axes(ends)
    local = (ends - ends[:, :1]) @ axes.swapaxes(1, 2)
    progress = ease(np.linspace(0, 1, round(person.rng.uniform(1.8, 3) * FPS)))
    swing = Slerp([0, 1], Rotation.from_matrix(axes))(progress).as_matrix()
    share = progress[:, None, None]
    joints = (
        (local[0] + share**2 * (local[1] - local[0])) @ swing
        + ends[0, :1]
        + share * (ends[1, :1] - ends[0, :1])
    )
    joints[..., 2] = np.maximum(joints[..., 2], ease(1.6 * progress)[:, None] * (surface_m + 0.03))
    return labelled(Clip("recline", with_bones(joints, person.bones)), "lie down")


def lie_on(person: Performer, piece: Piece) -> bool:
    rng, bed = person.rng, piece.bed
    if bed is None or not (
        piece.seats and person.bank.takes["sit down"] and person.bank.takes["stand up"]
    ):
        return False
    seat = piece.seats[
        rng.integers(len(piece.seats)) if piece.label == "bed" else len(piece.seats) // 2
    ]
    if not _walk_to_seat(person, piece, seat):
        return False
    way_out = person.place
    person.add(using(_lowering(person, seat, way_out, "sit down"), piece.id, "sit down"))
    head_end = bed.towards_head * (1 if piece.label == "bed" else rng.choice([-1, 1]))
    resting = person.own(lying(rng.uniform(3, 7), person.bank, rng))
    joints = turned(resting.joints, angle_of(-head_end))
    joints[..., 2] = (joints[..., 2] - joints[:, :1, 2] + _PELVIS_ABOVE_BED_M).clip(min=0.04)
    joints += bed.centre + np.append(
        0.12 * head_end + max(bed.width_m / 2 - 0.45, 0) * seat.facing, 0
    )
    reclining = using(_reclining(person, joints[0], bed.centre[2]), piece.id, "lie down")
    person.add(reclining)
    person.add(using(replace(resting, joints=joints), piece.id, "lie"))
    person.add(backwards(reclining))
    _stand_up(person, piece, seat, way_out)
    return True


def lie_on_floor(person: Performer, how: str = "lie down") -> bool:
    """`how` is `lie down` or `fall`."""
    rng, takes = person.rng, person.bank.takes
    if not (takes[how] and takes["lie down"]):
        return False
    take = pick(takes[how], rng)
    down = person.own(take.cut(0.7, 0.4))
    down = replace(down, spans=tuple(down.spans_of(how, "lie")))
    for place in person.open_places(0.5, 12):
        trial = placed(down, place, rng.uniform(-np.pi, np.pi))
        if (
            person.room_at(trial.joints[::6]).min() > 0.08
            and (route := person.route_to(place)) is not None
        ):
            break
    else:
        return False
    person.walk(route)
    person.turn_to(float(heading(trial.joints[0])))
    person.add(trial, 0.7)
    person.add(
        labelled(
            gestures.lasting(trial.cut(trial.seconds - 0.1, trial.seconds), rng.uniform(3, 6)),
            "lie",
        )
    )
    up = trial if how == "lie down" else person.own(pick(takes["lie down"], rng).cut(0.7, 0.4))
    spines = [pose[Joint.NECK] - pose[Joint.PELVIS] for pose in (person.pose, up.joints[-1])]
    joints = turned(
        up.joints - up.joints[-1, 0] * [1, 1, 0], angle_of(spines[0]) - angle_of(spines[1])
    )
    person.add(
        labelled(backwards(replace(up, joints=joints + np.append(person.place, 0))), "get up"), 1.0
    )
    person.add(person.standing(1.2), 0.9)
    return True
