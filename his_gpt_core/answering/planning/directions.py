"""A route as spoken directions, from where the walker is and faces."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from his_gpt_core.answering.speech import the
from his_gpt_core.space.planner import Route
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.scene import UNNAMED, Scene, SceneObject
from his_gpt_core.world.skeleton import to_person_frame

_STRAYS_M = 0.35  # smaller bends are not worth a word
_PASSES_M = 0.9
_SEATED_M = 0.1  # nobody passes the seat that they start from
_MOST_LEGS = 5


def _corners(points: np.ndarray, tolerance_m: float) -> np.ndarray:
    """Douglas and Peucker's simplification."""
    chord = points[-1] - points[0]
    offsets = to_person_frame(points, points[0], chord / max(np.linalg.norm(chord), 1e-6))[:, 1]
    worst = int(np.abs(offsets).argmax())
    if abs(offsets[worst]) <= tolerance_m:
        return points[[0, -1]]
    return np.vstack(
        [_corners(points[: worst + 1], tolerance_m)[:-1], _corners(points[worst:], tolerance_m)]
    )


def _bearing_deg(target: np.ndarray, place: np.ndarray, forward: np.ndarray) -> float:
    ahead, left = to_person_frame(target[:2], place, forward)
    return float(np.degrees(np.arctan2(left, ahead)))


def _turn(bearing_deg: float) -> str:
    hand = "left" if bearing_deg > 0 else "right"
    size = abs(bearing_deg)
    return (
        ""
        if size < 20
        else f"bear {hand}"
        if size < 55
        else f"turn {hand}"
        if size < 140
        else "turn around"
    )


def _passed(scene: Scene, start: np.ndarray, end: np.ndarray, unmentioned: set[int]) -> str:
    """The largest thing alongside the middle of a leg."""
    middle = start + np.linspace(0.3, 0.7, 7)[:, None] * (end - start)
    beside = [
        item
        for item in scene.near(
            np.column_stack([middle, np.full(7, scene.floor_z)]), _PASSES_M
        ).values()
        if item.id in unmentioned
        and item.bounds[0, 2] - scene.floor_z < 0.6
        and shape_of(item).gap_m(middle).min() < _PASSES_M
    ]
    if not beside:
        return ""
    item = max(beside, key=lambda item: float(shape_of(item).size_m.sum()))
    unmentioned.discard(item.id)
    hand = (
        "left"
        if _bearing_deg(item.centre, start, (end - start) / np.linalg.norm(end - start)) > 0
        else "right"
    )
    return f", past {the(item)} on your {hand}"


def legs_of(
    scene: Scene, route: Route, forward: np.ndarray, goal: SceneObject | None, verb: str = "walk"
) -> tuple[list[str], str]:
    """An instruction for each leg, and where the goal is at the end."""
    tolerance_m = _STRAYS_M
    while len(corners := _corners(route.points, tolerance_m)) > _MOST_LEGS + 1:
        tolerance_m *= 1.5
    unmentioned = {
        item.id
        for item in scene.things
        if item is not goal and not item.is_floor and item.label != UNNAMED
    }
    for item in scene.near(np.array([*corners[0], scene.floor_z]), 1.0).values():
        if shape_of(item).gap_m(corners[0]) < _SEATED_M:
            unmentioned.discard(item.id)
    legs = []
    for start, end in pairwise(corners):
        length_m = float(np.linalg.norm(end - start))
        if length_m < 0.3:
            continue
        turn = _turn(_bearing_deg(end, start, forward))
        walk = f"{verb} {max(round(2 * length_m) / 2, 0.5):g} m"
        legs.append(
            (f"{turn} and {walk}" if turn else f"{walk} straight ahead")
            + (_passed(scene, start, end, unmentioned) if length_m > 1 else "")
        )
        forward = (end - start) / length_m
    if goal is None:
        return legs, ""
    bearing = _bearing_deg(shape_of(goal).nearest_xy(corners[-1]), corners[-1], forward)
    hand = "on your left" if bearing > 0 else "on your right"
    return legs, "in front of you" if abs(bearing) < 50 else hand if abs(
        bearing
    ) < 140 else "behind you"
