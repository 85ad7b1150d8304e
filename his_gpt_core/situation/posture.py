"""Standing, walking, sitting, lying, crouching and bending, measured from the body's angles.

Angles do not depend on the person's size, nor on feet that a tracker leaves hovering.
"""

from itertools import pairwise

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import POSTURES, Span
from his_gpt_core.world.kinds import is_a, kinds_with
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import ANKLES, HIPS, KNEES, Joint

WALKING_M_PER_S = 0.28
SHORTEST_WALK_M = 0.45
_SWITCH_COST = 0.22 * FPS  # a posture must outvote its neighbours for about half a second
_SEAT_REACH_M = 0.27
_NOT_SEATS = kinds_with("bears no weight")


def supports(scene: Scene, track: Track) -> Float[np.ndarray, "time objects"]:
    """How far each object's surface is from where a seat beneath the pelvis would be; infinite if it is no seat."""
    beneath = track.pelvis - np.array([0, 0, 0.12])
    gaps = np.full((len(beneath), len(scene.objects)), np.inf)
    for column, item in scene.near(beneath, 0.3).items():
        if item.is_structure or item.is_floor or item.label.endswith(_NOT_SEATS):
            continue
        near = ((beneath > item.bounds[0] - 0.3) & (beneath < item.bounds[1] + 0.3)).all(axis=1)
        if near.any() and shape_of(item).size_m[0] > 0.28:
            found = shape_of(item).surface.query(beneath[near], distance_upper_bound=_SEAT_REACH_M)[
                0
            ]
            gaps[near, column] = found + shape_of(item).gap_m(beneath[near])
    return gaps


def _uprightness(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return (top - bottom)[..., 2] / np.linalg.norm(top - bottom, axis=-1).clip(1e-6)


def _votes(
    track: Track, floor_z: float, has_seat: Bool[np.ndarray, " time"]
) -> Int[np.ndarray, " time"]:
    joints, pelvis = track.joints, track.pelvis
    height = pelvis[:, 2] - floor_z
    torso = np.nan_to_num(_uprightness(joints[:, Joint.NECK], pelvis), nan=1.0)
    thighs = np.fmax(*_uprightness(joints[:, HIPS], joints[:, KNEES]).T)
    ankles = joints[:, ANKLES].mean(axis=1)
    leg_drop = pelvis[:, 2] - np.fmin(*joints[:, ANKLES, 2].T)

    legs_hidden = np.isnan(thighs)
    folded = np.where(legs_hidden, height < 0.7, thighs < np.where(has_seat, 0.72, 0.6))
    on_the_floor = height < 0.22
    weight = 0.55 * pelvis + 0.45 * joints[:, Joint.NECK]
    over_the_feet = np.linalg.norm((weight - ankles)[:, :2], axis=1) < 0.2
    kneeling = (
        (np.fmin(*joints[:, KNEES, 2].T) - floor_z < 0.17) & (leg_drop < 0.62) & ~on_the_floor
    )
    rules = {
        "lie": (torso < 0.55)
        & np.where(np.isnan(leg_drop), folded, leg_drop < 0.27)
        & ~(kneeling & (height > 0.35)),
        "sit": folded
        & (
            on_the_floor
            | has_seat & ~(over_the_feet & (torso < 0.6))
            | ~over_the_feet & ~kneeling & (torso > 0.6)
        ),
        "crouch": folded | kneeling,
        "bend": torso < 0.68,
        "walk": track.speed > WALKING_M_PER_S,
    }
    return np.select(
        list(rules.values()), [POSTURES.index(name) for name in rules], POSTURES.index("stand")
    )


def _smoothed(votes: Int[np.ndarray, " time"]) -> Int[np.ndarray, " time"]:
    """The labelling with the fewest disagreements and switches (Viterbi)."""
    costs = [0.0] * len(POSTURES)
    steps = []
    for vote in votes.tolist():
        best = min(costs)
        leader = costs.index(best)
        steps.append(
            [state if cost <= best + _SWITCH_COST else leader for state, cost in enumerate(costs)]
        )
        costs = [
            min(cost, best + _SWITCH_COST) + (state != vote) for state, cost in enumerate(costs)
        ]
    states = [costs.index(min(costs))]
    for step in steps[:0:-1]:
        states.append(step[states[-1]])
    return np.array(states[::-1])


def _runs(states: Int[np.ndarray, " time"], cuts: Bool[np.ndarray, " time"]) -> list[slice]:
    edges = np.r_[0, 1 + np.flatnonzero((np.diff(states) != 0) | cuts[1:]), len(states)]
    return [slice(int(first), int(last)) for first, last in pairwise(edges)]


def measure_postures(scene: Scene, track: Track) -> list[Span]:
    """Spans that cover the track end to end. One posture on both sides of a gap is taken to have lasted."""
    seat_gaps = supports(scene, track)
    states = _smoothed(_votes(track, scene.floor_z, np.isfinite(seat_gaps).any(axis=1)))
    stand, walk, sit, lie, crouch, bend = map(
        POSTURES.index, ("stand", "walk", "sit", "lie", "crouch", "bend")
    )
    uncut = np.zeros(len(states), bool)

    runs = _runs(states, uncut)
    for index, run in enumerate(runs):
        frames, last = run.stop - run.start, run.stop == len(states)
        neighbours = {
            states[other.start] for other in runs[max(index - 1, 0) : index + 2] if other != run
        }
        if states[run.start] in (crouch, bend) and neighbours & {sit, lie} and frames < 1.5 * FPS:
            states[run] = (
                sit if states[run.start] == crouch else stand
            )  # on the way into or out of a seat
        elif states[run.start] == walk and not (last and track.speed[-1] > 0.5):
            moved = np.cumsum(track.velocity[run], axis=0) / FPS
            if np.linalg.norm(moved, axis=1).max() < SHORTEST_WALK_M:
                states[run] = stand

    spans = []
    for run in _runs(states, uncut):
        posture, support = POSTURES[states[run.start]], NO_OBJECT
        if posture in ("sit", "lie"):
            support = _support(scene, seat_gaps[run], np.median(track.pelvis[run], axis=0))
        end_s = track.times[min(run.stop, len(states) - 1)]
        spans.append(Span(posture, float(track.times[run.start]), float(end_s), support))
    return spans


def _support(
    scene: Scene, seat_gaps: Float[np.ndarray, "time objects"], pelvis: Float[np.ndarray, " 3"]
) -> int:
    if pelvis[2] - scene.floor_z < 0.27:
        # Nobody sits inside a chair: there, the tracker has the height wrong.
        for item in scene.things:
            if (is_a(item.label, "seat") or is_a(item.label, "bed")) and shape_of(item).gap_m(
                pelvis
            ) < 0.05:
                return item.id
        return next(
            (item.id for item in scene.objects if item.is_floor and item.is_structure), NO_OBJECT
        )
    if not np.isfinite(seat_gaps).any():
        return NO_OBJECT
    # A cushion on a sofa is as near as the sofa, which is what people would name.
    near = np.isfinite(seat_gaps).any(axis=0)
    small = [
        is_near and np.ptp(item.bounds, axis=0).max() < 0.6
        for item, is_near in zip(scene.objects, near, strict=True)
    ]
    return scene.objects[
        int((seat_gaps.clip(max=0.6).mean(axis=0) + 0.08 * np.array(small)).argmin())
    ].id
