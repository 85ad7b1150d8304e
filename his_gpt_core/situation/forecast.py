"""Where the person is going: a probability for each object, and the path to the likeliest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.formats.stored.weights_file import load_weights
from his_gpt_core.model.motion.goal_scorer import GoalScorer
from his_gpt_core.model.runtime.hub import SHIPPED_WEIGHTS
from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.planner import Reach, Route
from his_gpt_core.space.surfaces import Footprints, shape_of
from his_gpt_core.world.activities import Span
from his_gpt_core.world.kinds import facts_about, is_a, kind_of, kinds_with
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import to_person_frame

HORIZONS_S = np.arange(1, 7) / 2
FEATURES = (
    "distance", "log_distance", "heading", "heading_miss", "facing", "efficiency", "seat", "furniture", "size",
    "out_of_reach", "behind_wall", "just_left", "used_before", "slowing", "speed", "turning",
    "course_range", "course_beyond", "stride_heading", "walked",
)  # fmt: skip
_MOST_GOALS = 5
_PARTS_OF_SEATS = kinds_with("lies on seats")
_FAR_M = 8.0


@dataclass(frozen=True)
class Goal:
    item: SceneObject
    probability: float
    activity: str


class Forecast:
    """`goals` has the likeliest first. The way there is planned only when it is asked for."""

    def __init__(
        self, goals: tuple[Goal, ...], track: Track, is_walking: bool, reach: Callable[[], Reach]
    ) -> None:
        self.goals, self._track, self._is_walking, self._reach = goals, track, is_walking, reach

    @cached_property
    def route(self) -> Route | None:
        """To the first goal."""
        return self._reach().route(self.goals[0].item) if self.goals else None

    @cached_property
    def path(self) -> Float[np.ndarray, "horizons 2"]:
        """Where the pelvis is expected at HORIZONS_S from now."""
        track, position = self._track, self._track.pelvis[-1, :2]
        if not self._is_walking:
            return np.tile(position, (len(HORIZONS_S), 1))
        # Momentum decides the first moments and fades; the goal counts for as much as it is likely.
        coasting = position + track.velocity[-1] * 1.5 * (1 - np.exp(-HORIZONS_S / 1.5))[:, None]
        if self.route is None:
            return coasting
        trust = (self.goals[0].probability * (1 - np.exp(-HORIZONS_S)))[:, None]
        return (1 - trust) * coasting + trust * self.route.at(track.speed[-1] * HORIZONS_S)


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
    recent = track.pelvis[
        max(len(track.times) - 2 * FPS, track.frame_at(walk.start_s), run_start), :2
    ]
    walked = float(np.linalg.norm(position - recent))
    slowing = float(np.clip(track.speed[-FPS:].max() - speed, 0, 0.6))
    used = {span.object_id for span in postures}

    earlier = track.forward[max(len(track.times) - 6, run_start)]
    turned = float(earlier[0] * track.forward[-1, 1] - earlier[1] * track.forward[-1, 0])
    items = [placement.item for placement in placements]
    distance, bearing = (
        np.array([(each.distance_m, np.radians(each.bearing_deg)) for each in placements])
        .reshape(-1, 2)
        .T
    )
    footprints, outlines = Footprints(items), Footprints(items, 200)
    local = to_person_frame(outlines.points, position, heading)
    # How far the person would walk on this course before touching each object.
    course = outlines.least(
        np.where((local[:, 0] > 0) & (np.abs(local[:, 1]) < 0.25), local[:, 0], _FAR_M)
    ).clip(max=_FAR_M)
    middle = outlines.mean(local)
    bottom = np.array([item.bounds[0, 2] for item in items]) - scene.floor_z
    towards = np.array([item.centre[:2] for item in items]).reshape(-1, 2) - recent
    features: dict[str, ArrayLike] = {
        "distance": distance.clip(max=_FAR_M) / 3,
        "log_distance": np.log(distance + 0.3),
        "heading": middle[:, 0] / np.linalg.norm(middle, axis=1).clip(0.1),
        "heading_miss": np.sqrt(outlines.least(np.abs(np.arctan2(local[:, 1], local[:, 0])))),
        "facing": np.cos(bearing),
        "efficiency": (footprints.nearest(recent)[0] - distance) / (walked + 0.3),
        "seat": [is_a(item.label, "seat") or kind_of(item.label) == "bed" for item in items],
        "furniture": bottom < 0.35,
        "size": np.log(np.clip([shape_of(item).size_m.max() for item in items], 0.2, 1.2)),
        "out_of_reach": bottom > 1.25,
        "behind_wall": [placement.behind_wall for placement in placements],
        "just_left": (footprints.nearest(origin)[0] < 0.6) & (len(postures) > 1),
        "used_before": [item.id in used for item in items],
        "slowing": slowing,
        "speed": speed,
        "turning": turned * np.sin(bearing),
        "course_range": np.log(course + 0.3),
        "course_beyond": (course - course.min(initial=_FAR_M)).clip(max=2.0),
        "stride_heading": towards
        @ (position - recent)
        / (walked + 0.1)
        / (np.linalg.norm(towards, axis=1) + 0.1),
        "walked": walked,
    }
    return np.stack(
        [np.broadcast_to(features[name], len(items)) for name in FEATURES], axis=1
    ).astype(np.float32)


def likely_use(item: SceneObject) -> str:
    uses = facts_about(item.label).uses
    if "lie" in uses:
        return "lie"
    return "sit" if "sit" in uses or is_a(item.label, "seat") else "reach"


def forecast(
    scene: Scene,
    track: Track,
    postures: Sequence[Span],
    placements: Sequence[Placement],
    reach: Callable[[], Reach],
) -> Forecast:
    placements = [
        placement
        for placement in placements
        if placement.item.id != postures[-1].object_id
        and kind_of(placement.item.label) not in _PARTS_OF_SEATS
    ]
    scores = shipped_scorer()(
        torch.tensor(goal_features(scene, track, postures, placements))
    ).numpy()
    odds = np.exp(scores - scores.max(initial=-np.inf))
    goals = tuple(
        Goal(
            placements[index].item,
            float(odds[index] / odds.sum()),
            likely_use(placements[index].item),
        )
        for index in np.argsort(-odds)[:_MOST_GOALS]
    )
    return Forecast(goals, track, postures[-1].activity == "walk", reach)
