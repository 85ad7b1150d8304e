"""Where the person is going: a probability for each object, and the path to the likeliest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from jaxtyping import Float

from his_gpt_core.formats.weights_file import load_weights
from his_gpt_core.model.goal_scorer import GoalScorer
from his_gpt_core.model.hub import SHIPPED_WEIGHTS
from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.planner import Reach, Route
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import Span
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import to_person_frame

HORIZONS_S = np.arange(1, 7) / 2
FEATURES = (
    "distance", "log_distance", "heading", "heading_miss", "facing", "efficiency", "seat", "furniture", "size",
    "out_of_reach", "behind_wall", "just_left", "used_before", "slowing", "speed", "turning",
    "course_range", "course_beyond", "stride_heading", "walked",
)  # fmt: skip
_MOST_GOALS = 5
_PARTS_OF_SEATS = ("cushion", "blanket")
_FAR_M = 8.0


@dataclass(frozen=True)
class Goal:
    item: SceneObject
    probability: float
    activity: str


@dataclass(frozen=True, eq=False)
class Forecast:
    """`path` is where the pelvis is expected at HORIZONS_S from now; `route` leads to the first goal."""

    goals: tuple[Goal, ...]
    route: Route | None
    path: Float[np.ndarray, "horizons 2"]


@cache
def shipped_scorer() -> GoalScorer:
    config, state = load_weights(SHIPPED_WEIGHTS / "forecast")
    scorer = GoalScorer(len(config["features"]))
    scorer.load_state_dict(state)
    return scorer.requires_grad_(False)


def goal_features(
    scene: Scene, track: Track, postures: Sequence[Span], placements: Sequence[Placement]
) -> Float[np.ndarray, "objects features"]:
    position, speed = track.pelvis[-1, :2], float(track.speed[-1])
    moving = min(speed / 0.5, 1.0)
    heading = moving * track.velocity[-1] / max(speed, 1e-6) + (1.15 - moving) * track.forward[-1]
    heading /= max(np.linalg.norm(heading), 1e-6)
    walk = next((span for span in reversed(postures) if span.activity == "walk"), postures[-1])
    run_start = int(np.flatnonzero(track.breaks)[-1])
    origin = track.pelvis[max(track.frame_at(walk.start_s), run_start), :2]
    recent = track.pelvis[max(len(track.times) - 2 * FPS, track.frame_at(walk.start_s), run_start), :2]
    walked = float(np.linalg.norm(position - recent))
    slowing = float(np.clip(track.speed[-FPS:].max() - speed, 0, 0.6))
    used = [span.object_id for span in postures if span.object_id in scene.by_id]

    earlier = track.forward[max(len(track.times) - 6, run_start)]
    turned = float(earlier[0] * track.forward[-1, 1] - earlier[1] * track.forward[-1, 0])
    outlines = [
        to_person_frame(tree.data[:: 1 + tree.n // 200], position, heading)
        for tree in (shape_of(placement.item).footprint for placement in placements)
    ]
    # How far the person would walk on this course before touching each object.
    courses = [local[(local[:, 0] > 0) & (np.abs(local[:, 1]) < 0.25), 0].min(initial=_FAR_M) for local in outlines]

    rows = []
    for placement, local, course in zip(placements, outlines, courses, strict=True):
        item, distance = placement.item, placement.distance_m
        shape = shape_of(item)
        miss = np.abs(np.arctan2(local[:, 1], local[:, 0])).min()
        middle = local.mean(axis=0)
        features = {
            "distance": min(distance, _FAR_M) / 3,
            "log_distance": np.log(distance + 0.3),
            "heading": middle[0] / max(np.linalg.norm(middle), 0.1),
            "heading_miss": np.sqrt(miss),
            "facing": np.cos(np.radians(placement.bearing_deg)),
            "efficiency": (float(shape.gap_m(recent)) - distance) / (walked + 0.3),
            "seat": is_a(item.label, "seat") or kind_of(item.label) == "bed",
            "furniture": item.bounds[0, 2] - scene.floor_z < 0.35,
            "size": np.log(np.clip(shape.size_m.max(), 0.2, 1.2)),
            "out_of_reach": item.bounds[0, 2] - scene.floor_z > 1.25,
            "behind_wall": placement.behind_wall,
            "just_left": shape.gap_m(origin) < 0.6 and len(postures) > 1,
            "used_before": item.id in used,
            "slowing": slowing,
            "speed": speed,
            "turning": turned * np.sin(np.radians(placement.bearing_deg)),
            "course_range": np.log(course + 0.3),
            "course_beyond": min(course - min(courses), 2.0),
            "stride_heading": (position - recent)
            @ (item.centre[:2] - recent)
            / (walked + 0.1)
            / (np.linalg.norm(item.centre[:2] - recent) + 0.1),
            "walked": walked,
        }
        rows.append([features[name] for name in FEATURES])
    return np.array(rows, np.float32).reshape(-1, len(FEATURES))


def likely_use(item: SceneObject) -> str:
    if kind_of(item.label) == "bed":
        return "lie"
    return "sit" if is_a(item.label, "seat") or kind_of(item.label) == "toilet" else "reach"


def forecast(
    scene: Scene, track: Track, postures: Sequence[Span], placements: Sequence[Placement], reach: Reach
) -> Forecast:
    position = track.pelvis[-1, :2]
    placements = [
        placement
        for placement in placements
        if placement.item.id != postures[-1].object_id and kind_of(placement.item.label) not in _PARTS_OF_SEATS
    ]
    scores = shipped_scorer()(torch.tensor(goal_features(scene, track, postures, placements))).numpy()
    odds = np.exp(scores - scores.max(initial=-np.inf))
    goals = tuple(
        Goal(placements[index].item, float(odds[index] / odds.sum()), likely_use(placements[index].item))
        for index in np.argsort(-odds)[:_MOST_GOALS]
    )
    route = reach.route(goals[0].item) if goals else None
    if postures[-1].activity != "walk":
        return Forecast(goals, route, np.tile(position, (len(HORIZONS_S), 1)))
    # Momentum decides the first moments and fades; the goal counts for as much as it is likely.
    coasting = position + track.velocity[-1] * 1.5 * (1 - np.exp(-HORIZONS_S / 1.5))[:, None]
    if route is None:
        return Forecast(goals, route, coasting)
    trust = (goals[0].probability * (1 - np.exp(-HORIZONS_S)))[:, None]
    return Forecast(goals, route, (1 - trust) * coasting + trust * route.at(track.speed[-1] * HORIZONS_S))
