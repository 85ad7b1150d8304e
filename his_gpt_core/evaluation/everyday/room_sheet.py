"""The part of a fact sheet that is about objects: what they are, and where from each person."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from his_gpt_core.corpus.motion.kinematics import angle_of, wrapped
from his_gpt_core.evaluation.everyday.acting import ScriptedPerson
from his_gpt_core.evaluation.everyday.homes import BoxHome, Furnishing, gap_m
from his_gpt_core.world.skeleton import WRISTS, Joint, facing

_SIDES_DEG = {"in front": 0, "to their left": 90, "behind": 180, "to their right": -90}
_CLEARLY_ON_A_SIDE_DEG = 35  # Each side extends 45 degrees either way.
_STRAIGHT_AHEAD_DEG = 12
_TOO_CLOSE_FOR_A_SIDE_M = 0.25
_NEAR_M = 0.7
_NOT_NEAR_M = 1.5
NEARLY_TOUCHING_M = 0.22  # from any joint
_LARGE_M = 0.6  # Smaller objects are left out of the table of distances.


def describe_objects(home: BoxHome) -> Iterator[str]:
    """A line for each object, then counts and distances."""
    yield f"AREAS: {', '.join(home.areas)}. There are no others."
    yield "OBJECTS (length x depth x height; there are no others but a beige floor and white walls)"
    for piece in home.pieces.values():
        yield f"- {_identity(piece)}; {_setting(home, piece)}"
    counts = Counter(piece.label for piece in home.pieces.values())
    repeated = ", ".join(f"{label} x{count}" for label, count in counts.items() if count > 1)
    yield f"Labels that occur more than once: {repeated}."
    yield "Accept a count of chairs with or without the armchair."
    yield "DISTANCES between large objects with no wall between, edge to edge (centre to centre)"
    large = [piece for piece in home.pieces.values() if np.ptp(piece.bounds, 1).max() > _LARGE_M]
    rows: dict[str, list[str]] = {}
    for one, other in combinations(large, 2):
        if not home.is_walled_off(one.centre, other.centre):
            centres_m = np.linalg.norm(one.centre - other.centre)
            entry = f"{other.title} {_between_m(one, other):.1f} ({centres_m:.1f})"
            rows.setdefault(one.title, []).append(entry)
    for title, entries in rows.items():
        yield f"- {title} to: {', '.join(entries)} m"


def _identity(piece: Furnishing) -> str:
    *floor_m, height_m = np.ptp(piece.bounds, axis=1)
    naming = "the user's own name" if piece.is_named else "no name"
    size = f"{max(floor_m):.2f} x {min(floor_m):.2f} x {height_m:.2f} m"
    return f'{piece.title} (label "{piece.label}", {naming}): {piece.colour}, {size}'


def _setting(home: BoxHome, piece: Furnishing) -> str:
    others = [other for other in home.pieces.values() if other is not piece]
    gaps_m = {
        other: _between_m(piece, other)
        for other in others
        if not home.is_walled_off(piece.centre, other.centre)
    }
    bottom_m = piece.bounds[2, 0]
    beneath = [each.title for each in gaps_m if not gaps_m[each] and each.bounds[2, 1] == bottom_m]
    support = next(iter(beneath), "wall" if bottom_m else "floor")
    nearest_first = sorted(gaps_m, key=gaps_m.__getitem__)
    near = [f"{each.title} {gaps_m[each]:.1f}" for each in nearest_first if gaps_m[each] < _NEAR_M]
    unclear = [each.title for each in nearest_first if _NEAR_M <= gaps_m[each] < _NOT_NEAR_M]
    text = f"in the {home.area_at(piece.centre)}, on the {support}; near (m): {_listed(near)}"
    return f"{text}; do not ask if near: {_listed(unclear)}" if unclear else text


def _listed(words: list[str]) -> str:
    return ", ".join(words) or "nothing"


def _between_m(one: Furnishing, other: Furnishing) -> float:
    nearest = one.centre.clip(*other.footprint.T)
    return float(gap_m(one.footprint, nearest))


def joint_gaps_m(piece: Furnishing, joints: np.ndarray) -> np.ndarray:
    """From each joint to the object's surface."""
    return np.min([gap_m(part, joints) for part in piece.parts()], axis=0)


def _bearing_deg(joints: np.ndarray, place: np.ndarray) -> float:
    """Anticlockwise from straight ahead."""
    towards_rad = angle_of(place - joints[Joint.PELVIS, :2])
    return float(np.degrees(wrapped(towards_rad - angle_of(facing(joints)))))


def _side(joints: np.ndarray, piece: Furnishing) -> str:
    """Clear only if the object's centre and its nearest edge are both well within one side."""
    pelvis = joints[Joint.PELVIS, :2]
    if gap_m(piece.footprint, pelvis) < _TOO_CLOSE_FOR_A_SIDE_M:
        return "right at them (do not ask the direction)"
    places = (piece.centre, pelvis.clip(*piece.footprint.T))
    bearings_deg = np.array([_bearing_deg(joints, place) for place in places])
    off_deg = {
        side: np.abs((bearings_deg - middle_deg + 180) % 360 - 180)
        for side, middle_deg in _SIDES_DEG.items()
    }
    best, second, *_ = sorted(off_deg, key=lambda side: off_deg[side].sum())
    if off_deg[best].max() < _CLEARLY_ON_A_SIDE_DEG:
        return best
    return f"between {best} and {second} (do not ask the direction)"


def describe_surroundings(home: BoxHome, person: ScriptedPerson) -> Iterator[str]:
    """What someone who is in view touches and faces, and where each object is from them."""
    joints = person.motion.joints[-1]
    pelvis = joints[Joint.PELVIS, :2]
    is_lying = person.log[-1].verb == "lie"
    pieces = sorted(home.pieces.values(), key=lambda piece: float(gap_m(piece.footprint, pelvis)))
    in_sight = [piece for piece in pieces if not home.is_walled_off(pelvis, piece.centre)]
    yield _touches(person, pieces)
    if is_lying:
        yield "They are lying: do not ask what they face, or what is on which side of them."
    else:
        ahead = [
            piece.title
            for piece in in_sight
            if abs(_bearing_deg(joints, piece.centre)) < _STRAIGHT_AHEAD_DEG
            and piece.title != person.log[-1].at
        ]
        yield f"Straight ahead, nearest first: {_listed(ahead)}."
    yield "From their hips to each object's nearest edge (and centre), nearest first:"
    for piece in pieces:
        centre_m = np.linalg.norm(piece.centre - pelvis)
        text = f"- {piece.title}: {gap_m(piece.footprint, pelvis):.1f} m ({centre_m:.1f})"
        if piece not in in_sight:
            yield f"{text}, beyond a wall (do not ask the direction)"
        else:
            yield text if is_lying else f"{text}, {_side(joints, piece)}"


def _touches(person: ScriptedPerson, pieces: list[Furnishing]) -> str:
    joints = person.motion.joints[-1]
    act = person.log[-1]
    support = act.at if act.verb in ("sit", "lie") else "floor"
    close = [piece for piece in pieces if joint_gaps_m(piece, joints).min() < NEARLY_TOUCHING_M]
    unclear = [piece.title for piece in close if piece.title != support]
    text = f"Their weight is on: {support}. They touch no other furniture"
    if unclear:
        text += f", but do not ask about: {_listed(unclear)}"
    hand_gaps_m = [joint_gaps_m(piece, joints[WRISTS]).min() for piece in pieces]
    if support == "floor" and act.verb != "lie" and min(hand_gaps_m) > NEARLY_TOUCHING_M:
        return f"{text}. Their hands touch nothing."
    return f"{text}. Do not ask whether their hands touch what they rest on."
