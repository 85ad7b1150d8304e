"""Lying on a bed, a sofa or the floor."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation, Slerp

from his_gpt_core.corpus.motion.actions.sitting import can_sit, sit_down, stand_up
from his_gpt_core.corpus.motion.bank import labelled, pick
from his_gpt_core.corpus.motion.editing import backwards, lasting, placed, using
from his_gpt_core.corpus.motion.kinematics import (
    HORIZONTAL,
    Place,
    angle_of,
    chest_axes,
    ease,
    with_bones,
)
from his_gpt_core.corpus.motion.performer import Performer
from his_gpt_core.corpus.motion.postures import LOWEST_LYING_JOINT_M, lying
from his_gpt_core.corpus.rooms.piece import Bed, Piece, Seat
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import heading, turned
from his_gpt_core.space.planner import Route
from his_gpt_core.world.skeleton import Joint

_RECLINING_S = (1.8, 3)
_LIMB_LIFT_PACE = 1.6  # The limbs are up on the bed this many times sooner than the body is down.
_LIMBS_ABOVE_BED_M = 0.03
_ON_BED_S = (3, 7)
_PELVIS_ABOVE_BED_M = 0.13
_PELVIS_TOWARDS_HEAD_M = 0.12  # from the middle of the bed
_PELVIS_FROM_EDGE_M = 0.45

_BEFORE_TAKE_S = 0.7
_AFTER_TAKE_S = 0.4
_FLOOR_CLEARANCE_M = 0.5
_FLOOR_PLACES_TRIED = 12
_JOINT_CLEARANCE_M = 0.08
_CLEARANCE_FRAME_STEP = 6
_GOING_DOWN_BLEND_S = 0.7
_LOOPED_END_S = 0.1  # Lying still is this last part of going down, looped.
_ON_FLOOR_S = (3, 6)
_GETTING_UP_BLEND_S = 1.0
_RECOVERY_S = 1.2
_RECOVERY_BLEND_S = 0.9


def _reclining(person: Performer, end: Float[np.ndarray, "22 3"], surface_m: float) -> Clip:
    """From the present pose to `end`: the trunk swings round as one while the limbs unfold."""
    ends = np.stack([person.pose, end])
    axes = chest_axes(ends)
    first_pelvis, last_pelvis = ends[:, :1]
    first_pose, last_pose = (ends - ends[:, :1]) @ axes.swapaxes(1, 2)  # along the chest's axes

    count = round(person.rng.uniform(*_RECLINING_S) * FPS)
    progress = ease(np.linspace(0, 1, count))
    swing = Slerp([0, 1], Rotation.from_matrix(axes))(progress).as_matrix()
    share = progress[:, None, None]
    poses = first_pose + share**2 * (last_pose - first_pose)
    joints = poses @ swing + first_pelvis + share * (last_pelvis - first_pelvis)

    lowest_m = ease(_LIMB_LIFT_PACE * progress)[:, None] * (surface_m + _LIMBS_ABOVE_BED_M)
    joints[..., 2] = np.maximum(joints[..., 2], lowest_m)
    return labelled(Clip("recline", with_bones(joints, person.bones)), "lie down")


def _lying_on(person: Performer, bed: Bed, seat: Seat, towards_head: Place) -> Clip:
    """Along the bed, on the side where `seat` is."""
    clip = person.retargeted(lying(person.rng.uniform(*_ON_BED_S), person.bank, person.rng))
    joints = turned(clip.joints, angle_of(-towards_head))
    heights_m = joints[..., 2] - joints[:, :1, 2] + _PELVIS_ABOVE_BED_M
    joints[..., 2] = heights_m.clip(min=LOWEST_LYING_JOINT_M)
    aside_m = max(bed.width_m / 2 - _PELVIS_FROM_EDGE_M, 0)
    from_centre = _PELVIS_TOWARDS_HEAD_M * towards_head + aside_m * seat.facing
    joints += bed.centre + np.append(from_centre, 0)
    return replace(clip, joints=joints)


def lie_on(person: Performer, piece: Piece) -> bool:
    """Sits on a bed's edge or a sofa's middle, lies down for a while, and gets up the same way."""
    rng = person.rng
    bed = piece.bed
    if bed is None or not can_sit(person, piece):
        return False
    is_bed = piece.label == "bed"
    seat = piece.seats[rng.integers(len(piece.seats)) if is_bed else len(piece.seats) // 2]
    stood_at = sit_down(person, piece, seat)
    if stood_at is None:
        return False

    # Either end of a sofa does for the head.
    towards_head = bed.towards_head if is_bed else bed.towards_head * rng.choice([-1, 1])
    resting = _lying_on(person, bed, seat, towards_head)
    reclining = using(_reclining(person, resting.joints[0], bed.centre[2]), piece.id, "lie down")
    person.add(reclining)
    person.add(using(resting, piece.id, "lie"))
    person.add(backwards(reclining))
    stand_up(person, piece, seat, stood_at)
    return True


def _recorded(person: Performer, activity: str) -> Clip:
    take = pick(person.bank.takes[activity], person.rng)
    return person.retargeted(take.cut(_BEFORE_TAKE_S, _AFTER_TAKE_S))


def _on_clear_floor(person: Performer, clip: Clip) -> tuple[Clip, Route] | None:
    """The clip placed where it touches nothing, and the route to its start."""
    for place in person.open_places(_FLOOR_CLEARANCE_M, _FLOOR_PLACES_TRIED):
        trial = placed(clip, place, person.rng.uniform(-np.pi, np.pi))
        clearance_m = person.clearance_m(trial.joints[::_CLEARANCE_FRAME_STEP]).min()
        if clearance_m <= _JOINT_CLEARANCE_M:
            continue
        route = person.route_to(place)
        if route is not None:
            return trial, route
    return None


def _spine_angle(pose: Float[np.ndarray, "22 3"]) -> float:
    return angle_of(pose[Joint.NECK] - pose[Joint.PELVIS])


def _getting_up(person: Performer, lying_down: Clip) -> Clip:
    """`lying_down` backwards, moved and turned to start as the person lies now."""
    last_pose = lying_down.joints[-1]
    joints = lying_down.joints - last_pose[Joint.PELVIS] * HORIZONTAL
    joints = turned(joints, _spine_angle(person.pose) - _spine_angle(last_pose))
    moved = replace(lying_down, joints=joints + np.append(person.place, 0))
    return labelled(backwards(moved), "get up")


def lie_on_floor(person: Performer, how: str = "lie down") -> bool:
    """Goes down on open floor by `lie down` or `fall`, stays a while, and gets up."""
    if not (person.bank.takes[how] and person.bank.takes["lie down"]):
        return False
    down = _recorded(person, how)
    found = _on_clear_floor(person, replace(down, spans=tuple(down.spans_of(how, "lie"))))
    if found is None:
        return False
    down, route = found
    person.walk(route)
    person.turn_to(float(heading(down.joints[0])))
    person.add(down, _GOING_DOWN_BLEND_S)

    end = down.cut(down.seconds - _LOOPED_END_S, down.seconds)
    person.add(labelled(lasting(end, person.rng.uniform(*_ON_FLOOR_S)), "lie"))

    lying_down = down if how == "lie down" else _recorded(person, "lie down")
    person.add(_getting_up(person, lying_down), _GETTING_UP_BLEND_S)
    person.add(person.standing(_RECOVERY_S), _RECOVERY_BLEND_S)
    return True
