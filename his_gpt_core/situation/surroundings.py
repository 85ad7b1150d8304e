"""The object that someone would name: the one on the person's left, the one they stand by, those within reach."""

import numpy as np

from his_gpt_core.situation.relations import SIDE_BEARINGS, Placement
from his_gpt_core.situation.situation import Situation
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.scene import UNNAMED, SceneObject
from his_gpt_core.world.skeleton import SHOULDERS, to_person_frame

LEANING_REACH_M = 1.0  # from a shoulder: an arm, a hand, and a lean


def _overhead(situation: Situation, item: SceneObject) -> bool:
    return bool(item.bounds[0, 2] - situation.scene.floor_z > 1.25)


def _unremarkable_m(situation: Situation, item: SceneObject) -> float:
    """How much farther off a thing seems for being small, high up or nameless."""
    small = shape_of(item).size_m.max() < 0.4
    return 0.6 * small + 0.8 * _overhead(situation, item) + 0.5 * (item.label == UNNAMED)


def _around(situation: Situation) -> list[Placement]:
    support = situation.support
    return [
        each for each in situation.placements if not each.behind_wall and each.item is not support
    ]


def nearby(situation: Situation) -> list[Placement]:
    return sorted(
        _around(situation), key=lambda each: each.distance_m + _unremarkable_m(situation, each.item)
    )


def landmark_near(situation: Situation) -> Placement | None:
    return next(iter(nearby(situation)), None)


def toward(situation: Situation, side: str) -> list[Placement]:
    """What lies in one direction, the nearest and most squarely first."""
    if side == "above":
        return [
            each
            for each in _around(situation)
            if each.distance_m < 0.5 and _overhead(situation, each.item)
        ]
    if side == "far":
        return situation.placements[::-1]
    if side not in SIDE_BEARINGS:
        return nearby(situation)
    scores = {}
    for each in _around(situation):
        if each.off_deg(side) >= 75:
            continue
        local = to_person_frame(
            shape_of(each.item).footprint.data, situation.position, situation.forward
        )
        off_deg = np.abs(
            (np.degrees(np.arctan2(local[:, 1], local[:, 0])) - SIDE_BEARINGS[side] + 180) % 360
            - 180
        )
        if off_deg.min() < 45:
            nearest = ((np.linalg.norm(local, axis=1) + 0.3) * (1 + (off_deg / 40) ** 2)).min()
            scores[each] = nearest * (1 + (each.off_deg(side) / 70) ** 2) + _unremarkable_m(
                situation, each.item
            )
    return sorted(scores, key=scores.__getitem__)


def shoulder_distance_m(situation: Situation, item: SceneObject) -> float:
    shoulders = situation.joints[SHOULDERS]
    shoulders = np.where(
        np.isnan(shoulders), situation.joints[0] + np.array([0, 0, 0.45]), shoulders
    )
    # People bend for what is low, so height counts only above the shoulder.
    offsets = item.points[:: 1 + len(item.points) // 3000, None] - shoulders
    offsets[..., 2] = offsets[..., 2].clip(0)
    return float(np.linalg.norm(offsets, axis=-1).min())


def within_reach(situation: Situation, placement: Placement) -> bool:
    if placement.behind_wall or placement.distance_m > LEANING_REACH_M:
        return False
    return shoulder_distance_m(situation, placement.item) < LEANING_REACH_M
