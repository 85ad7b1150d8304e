"""Where each object is, seen from the person.

An object's bearing is that of its footprint, with nearer parts counting for more: the long sofa
that runs past someone's left is on their left, wherever its middle is. Ahead, left, right and
behind are 90 degrees each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.space.surfaces import Footprints, shape_of, sight_in
from his_gpt_core.world.activities import RELATIONS
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint, facing, to_person_frame

# How far each relation extends, horizontally from the pelvis to the object's nearest edge.
AT_M = 0.3
BESIDE_M = 0.7
BETWEEN_M = 1.0
RELATED_M = 3.0

SIDE_BEARINGS = {"front": 0.0, "left": 90.0, "behind": 180.0, "right": -90.0}
HALF_SIDE_DEG = 45  # Each side extends this far either way from its bearing.
_BEHIND_FROM_DEG = 180 - HALF_SIDE_DEG
_OUTLINE_POINTS = 400
_NEAREST_PULL_M = 0.05  # Keeps the pull of a point right at the pelvis finite.
_WALL_CLEARANCE_M = 0.15  # A wall this close to an object does not hide it.


@dataclass(frozen=True)
class Placement:
    """Where one object is, seen from the person.

    Attributes:
        distance_m: Horizontal, from the pelvis to the nearest edge.
        bearing_deg: From straight ahead, positive to the left.
        behind_wall: A wall hides both its nearest edge and its centre.
    """

    item: SceneObject
    distance_m: float
    bearing_deg: float
    behind_wall: bool

    def off_deg(self, side: str) -> float:
        """How far the object is from the middle of one of SIDE_BEARINGS, from 0 to 180."""
        return abs((self.bearing_deg - SIDE_BEARINGS[side] + 180) % 360 - 180)

    @property
    def side(self) -> str:
        """The one of SIDE_BEARINGS that the object is on."""
        return min(SIDE_BEARINGS, key=self.off_deg)


def _pulls(offsets: Float[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points 2"]:
    """The direction to each point, weighted by the inverse square of its distance."""
    squares = (offsets[..., :1] ** 2 + offsets[..., 1:] ** 2).clip(_NEAREST_PULL_M**2)
    return offsets / (squares * np.sqrt(squares))


def _bearings_deg(directions: Float[np.ndarray, "count 2"]) -> Float[np.ndarray, " count"]:
    ahead, left = directions.T
    return np.degrees(np.arctan2(left, ahead))


def _behind_walls(
    scene: Scene,
    items: Sequence[SceneObject],
    position: np.ndarray,
    nearest_edges: Float[np.ndarray, "objects 2"],
) -> Bool[np.ndarray, " objects"]:
    sight = sight_in(scene)
    centres = np.array([item.centre for item in items]).reshape(-1, 3)
    hidden = np.array([not item.is_structure for item in items], bool)
    for targets in (nearest_edges, centres):
        hidden[hidden] = sight.walls_between(position, targets[hidden], _WALL_CLEARANCE_M)
    return hidden


def place(
    scene: Scene, items: Sequence[SceneObject], position: np.ndarray, forward: np.ndarray
) -> list[Placement]:
    """Each item's placement for someone at `position` who faces along the unit vector `forward`."""
    distances_m, nearest_edges = Footprints(items).nearest(position)
    outlines = Footprints(items, _OUTLINE_POINTS)
    local = to_person_frame(outlines.points, position, forward)
    bearings_deg = _bearings_deg(outlines.mean(_pulls(local)))
    hidden = _behind_walls(scene, items, position, nearest_edges)
    return list(map(Placement, items, distances_m.tolist(), bearings_deg.tolist(), hidden.tolist()))


def _bearings_over_time_deg(
    item: SceneObject, pelvis: Float[np.ndarray, "time 3"], forward: Float[np.ndarray, "time 2"]
) -> Float[np.ndarray, " time"]:
    outline = shape_of(item).outline(_OUTLINE_POINTS)
    local = to_person_frame(outline, pelvis[:, None], forward[:, None])
    return _bearings_deg(_pulls(local).sum(axis=1))


def _classified(
    distance_m: Float[np.ndarray, "time objects"],
    bearing_deg: Float[np.ndarray, "time objects"],
    overhead: Bool[np.ndarray, "time objects"],
) -> Int[np.ndarray, "time objects"]:
    off_ahead_deg = np.abs(bearing_deg)
    sideways = (off_ahead_deg > HALF_SIDE_DEG) & (off_ahead_deg < _BEHIND_FROM_DEG)
    flanking = sideways & (distance_m > AT_M) & (distance_m < BETWEEN_M) & ~overhead
    flanked_left = (flanking & (bearing_deg > 0)).any(axis=1, keepdims=True)
    flanked_right = (flanking & (bearing_deg < 0)).any(axis=1, keepdims=True)
    rules = {  # The first that holds decides.
        "other": distance_m > RELATED_M,
        "under": overhead & (distance_m <= AT_M),
        "at": distance_m <= AT_M,
        "between": flanking & flanked_left & flanked_right,
        "besides": sideways & (distance_m < BESIDE_M),
        "facing towards": off_ahead_deg <= HALF_SIDE_DEG,
        "facing away": off_ahead_deg >= _BEHIND_FROM_DEG,
        "left": bearing_deg > 0,
    }
    indices = [RELATIONS.index(name) for name in rules]
    return np.select(list(rules.values()), indices, RELATIONS.index("right"))


def relations(
    scene: Scene, joints: Float[np.ndarray, "time 22 3"]
) -> Int[np.ndarray, "time objects"]:
    """Each object's index into RELATIONS, in each frame.

    Floors, walls, far objects and frames with no pelvis get `other`.
    """
    result = np.full((len(joints), len(scene.objects)), RELATIONS.index("other"))
    seen = np.isfinite(joints[:, Joint.PELVIS]).all(axis=1)
    columns = [column for column, item in enumerate(scene.objects) if not item.is_structure]
    if not columns or not seen.any():
        return result
    items = [scene.objects[column] for column in columns]
    pelvis = joints[seen, Joint.PELVIS]
    forward = facing(joints[seen])
    distance_m = np.array([shape_of(item).gap_m(pelvis) for item in items]).T
    bearing_deg = np.array([_bearings_over_time_deg(item, pelvis, forward) for item in items]).T
    bottom_z = np.array([item.bounds[0, 2] for item in items])
    overhead = bottom_z > np.nanmax(joints[seen, :, 2], axis=1)[:, None]
    result[np.ix_(seen, columns)] = _classified(distance_m, bearing_deg, overhead)
    return result
