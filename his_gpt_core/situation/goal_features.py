"""What the goal scorer is told about each object that the person might be going to.

The shipped weights were trained on exactly these numbers: after a change, train them again with
`his-gpt train forecast`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.situation.relations import Placement
from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.surfaces import Footprints, shape_of
from his_gpt_core.world.activities import Span
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import to_person_frame

FEATURES = (
    "distance", "log_distance", "heading", "heading_miss", "facing", "efficiency", "seat",
    "furniture", "size", "out_of_reach", "behind_wall", "just_left", "used_before", "slowing",
    "speed", "turning", "course_range", "course_beyond", "stride_heading", "walked",
)  # fmt: skip

# The heading blends the direction of travel with where the body faces.
_FULL_SPEED_M_PER_S = 0.5  # From this speed on, travel has its full weight of 1.
_FACING_WEIGHT_AT_REST = 1.15  # It falls by as much as the weight of travel rises.
_TINY = 1e-6

_RECENT_FRAMES = 2 * FPS
_TURNING_FRAMES = 6
_MOST_SLOWING_M_PER_S = 0.6

_FAR_M = 8.0  # All that is farther counts as this far.
_DISTANCE_UNIT_M = 3
_OUTLINE_POINTS = 200
_HALF_BODY_WIDTH_M = 0.25
_MOST_BEYOND_M = 2.0
_JUST_LEFT_M = 0.6  # The walk began this close to the object.
# These keep logarithms, ratios and directions finite at a distance of zero.
_DISTANCE_OFFSET_M = 0.3
_DIRECTION_OFFSET_M = 0.1

_FURNITURE_BOTTOM_M = 0.35  # What starts lower than this stands on the floor.
_OUT_OF_REACH_BOTTOM_M = 1.25
_SIZE_RANGE_M = (0.2, 1.2)

_Features = dict[str, ArrayLike]


@dataclass(frozen=True)
class _LatestWalk:
    """How the person has been moving, in the floor's plane.

    Attributes:
        position: Where the pelvis is now.
        heading: The unit vector along which the person is set to go.
        origin: Where the latest walk began.
        recent: Where the pelvis was _RECENT_FRAMES ago, or `origin` if the walk is shorter.
        slowing_m_per_s: How far the speed is below its peak of the last second.
        turned: The sine of the angle turned in the last _TURNING_FRAMES, positive to the left.
    """

    position: Float[np.ndarray, " 2"]
    heading: Float[np.ndarray, " 2"]
    origin: Float[np.ndarray, " 2"]
    recent: Float[np.ndarray, " 2"]
    speed_m_per_s: float
    slowing_m_per_s: float
    turned: float


def _heading(track: Track, speed_m_per_s: float) -> Float[np.ndarray, " 2"]:
    moving = min(speed_m_per_s / _FULL_SPEED_M_PER_S, 1.0)
    travel = moving * track.velocity[-1] / max(speed_m_per_s, _TINY)
    heading = travel + (_FACING_WEIGHT_AT_REST - moving) * track.forward[-1]
    return heading / max(np.linalg.norm(heading), _TINY)


def _latest_walk(track: Track, postures: Sequence[Span]) -> _LatestWalk:
    walks = (span for span in reversed(postures) if span.activity == "walk")
    walk = next(walks, postures[-1])
    last_break = int(np.flatnonzero(track.breaks)[-1])
    first_frame = max(track.frame_at(walk.start_s), last_break)
    recent_frame = max(len(track.times) - _RECENT_FRAMES, first_frame)

    speeds = track.speed
    speed_m_per_s = float(speeds[-1])
    slowing_m_per_s = np.clip(speeds[-FPS:].max() - speed_m_per_s, 0, _MOST_SLOWING_M_PER_S)
    faced = track.forward[max(len(track.times) - _TURNING_FRAMES, last_break)]
    faces = track.forward[-1]
    return _LatestWalk(
        position=track.pelvis[-1, :2],
        heading=_heading(track, speed_m_per_s),
        origin=track.pelvis[first_frame, :2],
        recent=track.pelvis[recent_frame, :2],
        speed_m_per_s=speed_m_per_s,
        slowing_m_per_s=float(slowing_m_per_s),
        turned=float(faced[0] * faces[1] - faced[1] * faces[0]),
    )


def _object_features(
    items: Sequence[SceneObject], floor_z: float, postures: Sequence[Span]
) -> _Features:
    """What each object is like, wherever the person is."""
    bottom_m = np.array([item.bounds[0, 2] for item in items]) - floor_z
    sizes_m = [shape_of(item).size_m.max() for item in items]
    used = {span.object_id for span in postures}
    return {
        "seat": [is_a(item.label, "seat") or kind_of(item.label) == "bed" for item in items],
        "furniture": bottom_m < _FURNITURE_BOTTOM_M,
        "size": np.log(np.clip(sizes_m, *_SIZE_RANGE_M)),
        "out_of_reach": bottom_m > _OUT_OF_REACH_BOTTOM_M,
        "used_before": [item.id in used for item in items],
    }


def _heading_features(items: Sequence[SceneObject], walk: _LatestWalk) -> _Features:
    """How each object lies to the line along which the person is heading."""
    outlines = Footprints(items, _OUTLINE_POINTS)
    local = to_person_frame(outlines.points, walk.position, walk.heading)
    ahead_m, left_m = local.T
    middle = outlines.mean(local)
    # How far the person would walk straight on before touching each object.
    in_the_way = (ahead_m > 0) & (np.abs(left_m) < _HALF_BODY_WIDTH_M)
    range_m = outlines.least(np.where(in_the_way, ahead_m, _FAR_M)).clip(max=_FAR_M)
    return {
        "heading": middle[:, 0] / np.linalg.norm(middle, axis=1).clip(_DIRECTION_OFFSET_M),
        "heading_miss": np.sqrt(outlines.least(np.abs(np.arctan2(left_m, ahead_m)))),
        "course_range": np.log(range_m + _DISTANCE_OFFSET_M),
        "course_beyond": (range_m - range_m.min(initial=_FAR_M)).clip(max=_MOST_BEYOND_M),
    }


def _approach_features(
    placements: Sequence[Placement], walk: _LatestWalk, postures: Sequence[Span]
) -> _Features:
    """Where each object is, and whether the last steps led towards it."""
    items = [placement.item for placement in placements]
    distance_m = np.array([placement.distance_m for placement in placements])
    bearing_rad = np.radians([placement.bearing_deg for placement in placements])
    footprints = Footprints(items)
    recent_distance_m, _ = footprints.nearest(walk.recent)
    origin_distance_m, _ = footprints.nearest(walk.origin)

    stride = walk.position - walk.recent
    walked_m = float(np.linalg.norm(stride))
    towards = np.array([item.centre[:2] for item in items]).reshape(-1, 2) - walk.recent
    along_stride_m = towards @ stride / (walked_m + _DIRECTION_OFFSET_M)
    return {
        "distance": distance_m.clip(max=_FAR_M) / _DISTANCE_UNIT_M,
        "log_distance": np.log(distance_m + _DISTANCE_OFFSET_M),
        "facing": np.cos(bearing_rad),
        "turning": walk.turned * np.sin(bearing_rad),
        "behind_wall": [placement.behind_wall for placement in placements],
        "efficiency": (recent_distance_m - distance_m) / (walked_m + _DISTANCE_OFFSET_M),
        "just_left": (origin_distance_m < _JUST_LEFT_M) & (len(postures) > 1),
        "stride_heading": along_stride_m / (np.linalg.norm(towards, axis=1) + _DIRECTION_OFFSET_M),
        "walked": walked_m,
    }


def goal_features(
    scene: Scene, track: Track, postures: Sequence[Span], placements: Sequence[Placement]
) -> Float[np.ndarray, "objects features"]:
    """A row for each placement, with the columns of FEATURES, as of the track's last frame."""
    items = [placement.item for placement in placements]
    walk = _latest_walk(track, postures)
    features: _Features = {
        **_object_features(items, scene.floor_z, postures),
        **_heading_features(items, walk),
        **_approach_features(placements, walk, postures),
        "speed": walk.speed_m_per_s,
        "slowing": walk.slowing_m_per_s,
    }
    columns = [np.broadcast_to(features[name], len(items)) for name in FEATURES]
    return np.stack(columns, axis=1).astype(np.float32)
