"""Where each object is, seen from the person.

An object's bearing is that of its footprint, with nearer parts counting for more: the long sofa that runs past
someone's left is on their left, wherever its middle is. Ahead, left, right and behind are 90 degrees each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.space.surfaces import Footprints, shape_of, sight_in
from his_gpt_core.world.activities import RELATIONS
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint, facing, to_person_frame

AT_M = 0.3
BESIDE_M = 0.7
BETWEEN_M = 1.0
RELATED_M = 3.0
_OUTLINE_POINTS = 400
SIDE_BEARINGS = {"front": 0.0, "left": 90.0, "behind": 180.0, "right": -90.0}


@dataclass(frozen=True)
class Placement:
    """`distance_m` is horizontal, from the pelvis to the nearest edge. `bearing_deg` is positive to the left."""

    item: SceneObject
    distance_m: float
    bearing_deg: float
    behind_wall: bool

    def off_deg(self, side: str) -> float:
        return abs((self.bearing_deg - SIDE_BEARINGS[side] + 180) % 360 - 180)

    @property
    def side(self) -> str:
        return min(SIDE_BEARINGS, key=self.off_deg)


def _pulls(offsets: Float[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points 2"]:
    squares = (offsets[..., :1] ** 2 + offsets[..., 1:] ** 2).clip(0.05**2)
    return offsets / (squares * np.sqrt(squares))


def _distances_and_bearings(
    item: SceneObject, places: Float[np.ndarray, "time _"], forward: Float[np.ndarray, "time 2"]
) -> tuple[Float[np.ndarray, " time"], Float[np.ndarray, " time"]]:
    shape = shape_of(item)
    outline = shape.outline(_OUTLINE_POINTS)
    ahead, left = _pulls(to_person_frame(outline, places[:, None], forward[:, None])).sum(axis=1).T
    return shape.gap_m(places), np.degrees(np.arctan2(left, ahead))


def place(
    scene: Scene, items: Sequence[SceneObject], position: np.ndarray, forward: np.ndarray
) -> list[Placement]:
    distances, edges = Footprints(items).nearest(position)
    outlines, sight = Footprints(items, _OUTLINE_POINTS), sight_in(scene)
    ahead, left = outlines.mean(_pulls(to_person_frame(outlines.points, position, forward))).T
    hidden = np.array([not item.is_structure for item in items], bool)
    for targets in (edges, np.array([item.centre for item in items]).reshape(-1, 3)):
        hidden[hidden] = sight.walls_between(position, targets[hidden], 0.15)
    return list(
        map(
            Placement,
            items,
            distances.tolist(),
            np.degrees(np.arctan2(left, ahead)).tolist(),
            hidden.tolist(),
        )
    )


def relations(
    scene: Scene, joints: Float[np.ndarray, "time 22 3"]
) -> Int[np.ndarray, "time objects"]:
    """Each object's index into RELATIONS. Floors, walls, far objects and frames with no pelvis get `other`."""
    result = np.full((len(joints), len(scene.objects)), RELATIONS.index("other"))
    seen = np.isfinite(joints[:, Joint.PELVIS]).all(axis=1)
    columns = [column for column, item in enumerate(scene.objects) if not item.is_structure]
    if not columns or not seen.any():
        return result
    pelvis, forward = joints[seen, Joint.PELVIS], facing(joints[seen])
    measured = np.array(
        [_distances_and_bearings(scene.objects[column], pelvis, forward) for column in columns]
    )
    distance, bearing = measured.transpose(1, 2, 0)
    bottom = np.array([scene.objects[column].bounds[0, 2] for column in columns])
    sideways = (np.abs(bearing) > 45) & (np.abs(bearing) < 135)
    overhead = bottom > np.nanmax(joints[seen, :, 2], axis=1)[:, None]
    flanking = sideways & (distance > AT_M) & (distance < BETWEEN_M) & ~overhead
    flanked = (flanking & (bearing > 0)).any(axis=1) & (flanking & (bearing < 0)).any(axis=1)
    rules = {
        "other": distance > RELATED_M,
        "under": overhead & (distance <= AT_M),
        "at": distance <= AT_M,
        "between": flanking & flanked[:, None],
        "besides": sideways & (distance < BESIDE_M),
        "facing towards": np.abs(bearing) <= 45,
        "facing away": np.abs(bearing) >= 135,
        "left": bearing > 0,
    }
    chosen = np.select(
        list(rules.values()), [RELATIONS.index(name) for name in rules], RELATIONS.index("right")
    )
    result[np.ix_(seen, columns)] = chosen
    return result
