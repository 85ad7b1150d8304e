"""The goal forecast's examples: walks of the corpus, each with the object that it led to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from his_gpt_core.corpus.motion.augmentation import TrackerFaults
from his_gpt_core.corpus.store import Episode
from his_gpt_core.situation.forecast import goal_features
from his_gpt_core.situation.situation import Situation
from his_gpt_core.space.planner import Planner
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint

PlanPath = Float[np.ndarray, "points 2"]  # In plan, in the room's frame.

# Where a walk is cut.
_SHORTEST_WALK_S = 1
_EARLIEST_CUT_S = 0.7  # After its start.
_LATEST_CUT_S = 0.5  # After the arrival.
_HISTORY_S = 6  # What is kept from before its start.

# Which stretches of a walk are aimed at another object.
_STRETCH_S = (1, 2)
_SHORTEST_STRETCH_M = 0.8
_LEAST_STRAIGHTNESS = 0.93  # The chord, as a share of the path's length.
_PATH_STEP_FRAMES = 5

# How they are aimed.
_AIMING_ATTEMPTS = 30
_HIGHEST_GOAL_M = 1.1  # Its underside, over the floor.
_APPROACH_M = 6
_APPROACH_STEP_M = 0.05
_ARRIVAL_GAP_M = 0.35
_STEPS_LEFT = (4, 36)  # Along the approach, from the end of the stretch to the arrival.
_CLEARANCE_M = 0.2
_AIM_SPREAD_RAD = 0.1


@dataclass(frozen=True)
class ForecastExample:
    """`goal` is the row of the object that the person went to. The nearest object comes first."""

    features: Float[Tensor, "objects features"]
    goal: int


def _is_long_and_straight(path: PlanPath) -> bool:
    chord_m = np.linalg.norm(path[-1] - path[0])
    walked_m = np.linalg.norm(np.diff(path[::_PATH_STEP_FRAMES], axis=0), axis=1).sum()
    return bool(chord_m >= max(_SHORTEST_STRETCH_M, _LEAST_STRAIGHTNESS * walked_m))


def _approach(goal: SceneObject, yaw_rad: float) -> PlanPath:
    """The line along which someone heading at `yaw_rad` arrives, from the arrival backwards."""
    back_m = np.arange(0, _APPROACH_M, _APPROACH_STEP_M)
    line = goal.centre[:2] - back_m[:, None] * [np.cos(yaw_rad), np.sin(yaw_rad)]
    arrived = np.flatnonzero(shape_of(goal).gap_m(line) < _ARRIVAL_GAP_M)
    return line[arrived.max(initial=0) + 1 :]


def _moved(walk: Motion, turn_rad: float, old_end: np.ndarray, new_end: np.ndarray) -> Motion:
    cos = np.cos(turn_rad)
    sin = np.sin(turn_rad)
    T_new_old = np.eye(4)
    T_new_old[:2, :2] = [[cos, -sin], [sin, cos]]
    T_new_old[:2, 3] = new_end - T_new_old[:2, :2] @ old_end
    return walk.transformed(T_new_old)


def _aimed_anew(scene: Scene, walk: Motion, rng: np.random.Generator) -> tuple[Motion, int] | None:
    """A straight walk, moved so that it heads right at an object across open floor, and that id.

    The corpus's walks wind through the room to a set spot, so they hold few of the direct
    approaches that people make.
    """
    path = walk.joints[:, Joint.PELVIS, :2]
    things = [item for item in scene.things if not item.is_floor]
    goals = [item for item in things if item.bounds[0, 2] - scene.floor_z < _HIGHEST_GOAL_M]
    if not goals or not _is_long_and_straight(path):
        return None
    chord = path[-1] - path[0]
    steps_walked = int(np.linalg.norm(chord) / _APPROACH_STEP_M)
    floor = Planner(scene).floor
    is_open = (floor.clearance_m > _CLEARANCE_M) & (floor.grid.cells == FREE)
    for _ in range(_AIMING_ATTEMPTS):
        goal = goals[rng.integers(len(goals))]
        yaw_rad = rng.uniform(0, 2 * np.pi)
        line = _approach(goal, yaw_rad)
        steps_left = int(rng.integers(*_STEPS_LEFT))
        trodden = line[: steps_left + steps_walked]
        if len(trodden) > steps_left and floor.sample(is_open, trodden).all():
            turn_rad = yaw_rad - np.arctan2(chord[1], chord[0]) + rng.normal(0, _AIM_SPREAD_RAD)
            return _moved(walk, turn_rad, path[-1], line[steps_left]), goal.id
    return None


def _cut_walks(episode: Episode, rng: np.random.Generator) -> Iterator[tuple[Motion, int]]:
    """Each walk to an object, cut at some moment, and its goal's id. Some come again, re-aimed."""
    for span in episode.whole_spans:
        leads_to_object = span.activity == "walk" and span.object_id in episode.scene.by_id
        if not leads_to_object or span.duration_s < _SHORTEST_WALK_S:
            continue
        start_s = max(span.start_s - _HISTORY_S, 0)
        end_s = rng.uniform(span.start_s + _EARLIEST_CUT_S, span.end_s + _LATEST_CUT_S)
        end_s = min(end_s, episode.whole.end_s)
        yield episode.whole.between(start_s, end_s), span.object_id
        stretch = episode.whole.between(end_s - rng.uniform(*_STRETCH_S), end_s)
        aimed = _aimed_anew(episode.scene, stretch, rng)
        if aimed:
            yield aimed


def forecast_examples(episode: Episode, rng: np.random.Generator) -> Iterator[ForecastExample]:
    """The episode's walks, each seen through a random tracker."""
    for motion, goal_id in _cut_walks(episode, rng):
        tracked = TrackerFaults.random(rng).track(motion.joints, rng)
        situation = Situation(episode.scene, tracked, recogniser=None)
        ids = [placement.item.id for placement in situation.placements]
        if goal_id in ids:
            features = goal_features(
                episode.scene, situation.track, situation.postures, situation.placements
            )
            yield ForecastExample(torch.tensor(features), ids.index(goal_id))
