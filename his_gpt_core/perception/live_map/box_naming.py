"""Naming the map's objects after a detector's boxes."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.perception.live_map.detections import Detection
from his_gpt_core.perception.live_map.identities import FEWEST_OBJECT_VOXELS, Identities
from his_gpt_core.perception.live_map.voxel_map import Voxels
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.scene import SceneObject, plain_label

_SEARCH_MARGIN_M = 0.1  # Beyond half of a box's diagonal.
_LEAST_SHARE_OF_BOX = 0.2  # Of the voxels in a box, for an object to be what the box names.
_MOSTLY_INSIDE_SHARE = 0.45  # Of an object's voxels.


def apply_detections(
    detections: list[Detection],
    identities: Identities,
    voxels: Voxels,
    fixed_points: Float[np.ndarray, "voxels 3"],
    believed: Bool[np.ndarray, " voxels"],
    above_floor: Bool[np.ndarray, " voxels"],
    now_s: float,
) -> bool:
    """A box names the object that fills it. Where none does, what is in the box becomes one.

    Args:
        detections: Those that are used are removed from the list. A box with no points stays.
        identities: The objects, which are renamed or added to.
        voxels: Their `owners` and `settled` are edited for each new object.
        fixed_points: The voxels' points, in the fixed frame.
        believed: The voxels that count.
        above_floor: The voxels that a box may take.
        now_s: On the map's clock.

    Returns:
        Whether any object was added, or its label or confidence changed.
    """
    before = _labels(identities)
    standing = believed & above_floor
    for detection in list(detections):
        held = _held_by(detection, fixed_points, standing)
        if len(held) < FEWEST_OBJECT_VOXELS:
            continue
        detections.remove(detection)
        label = plain_label(detection.label)
        key = _object_filling(identities, voxels.owners[held], voxels.owners[believed], label)
        if key is None:
            track = identities.start(SceneObject(0, label, fixed_points[held]), now_s)
            voxels.owners[held] = track.item.id
            voxels.settled[held] = True
        else:
            track = identities.tracks[key]
            track.item = replace(track.item, label=label, confidence=1.0)
    return _labels(identities) != before


def _labels(identities: Identities) -> dict[int, tuple[str, float]]:
    tracks = identities.tracks
    return {key: (track.item.label, track.item.confidence) for key, track in tracks.items()}


def _held_by(
    detection: Detection,
    points: Float[np.ndarray, "points 3"],
    eligible: Bool[np.ndarray, " points"],
) -> Int[np.ndarray, " held"]:
    reach_m = np.linalg.norm(detection.size) / 2 + _SEARCH_MARGIN_M
    is_near_in_x = np.abs(points[:, 0] - detection.T_fixed_box[0, 3]) < reach_m
    near = np.flatnonzero(eligible & is_near_in_x)
    return near[detection.holds(points[near])]


def _object_filling(
    identities: Identities, owners_in_box: np.ndarray, all_owners: np.ndarray, label: str
) -> int | None:
    """The object that is mostly in a box; or partly, if it is what the box says.

    Detectors often see only one side of a thing.
    """
    of_things = owners_in_box[np.isin(owners_in_box, identities.thing_ids())]
    keys, counts = np.unique(of_things, return_counts=True)
    for count, key in sorted(zip(counts.tolist(), keys.tolist(), strict=True), reverse=True):
        fills_box = count > _LEAST_SHARE_OF_BOX * len(owners_in_box)
        is_mostly_inside = count > _MOSTLY_INSIDE_SHARE * np.count_nonzero(all_owners == key)
        agrees = is_a(identities.tracks[key].item.label, kind_of(label))
        if fills_box and (is_mostly_inside or agrees):
            return key
    return None
