"""Finding the floor, the walls and each piece of furniture in a cloud."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int

from his_gpt_core.perception.geometry import group_means, quick_tree
from his_gpt_core.perception.naming.labels import name_objects
from his_gpt_core.perception.networks import shipped_scene_encoder, shipped_segmenter
from his_gpt_core.perception.segmentation.grouping import join_by_average
from his_gpt_core.perception.segmentation.patch_graph import (
    FLOOR_BAND_M,
    HIGHEST_M,
    NO_PATCH,
    Patches,
    describe_patches,
)
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.kinds import family_of, kinds_with
from his_gpt_core.world.scene import NO_OBJECT, SceneObject

STRUCTURE = ("floor", "wall", "ceiling")
FLOOR, WALL, CEILING = range(len(STRUCTURE))
_SYMMETRIES = (0, 3, 5, 6)
_LEAST_CHANCE_TOGETHER = 0.35
_FEWEST_OBJECT_VOXELS = 10
_LARGE_KINDS = kinds_with("large")
_FEWEST_LARGE_VOXELS = 70
_SPECK_REACH_M = 0.1


@dataclass(frozen=True, eq=False)
class Segments:
    """`instances` gives each point an index into STRUCTURE, the id of one of `things`, or NO_OBJECT.

    The points of `things` are in the room's frame.
    """

    instances: Int[np.ndarray, " points"]
    things: list[SceneObject]


def segment(room: Cloud, extra_names: Sequence[str] = ()) -> Segments:
    """`room` is in the frame that `levelling.find_room_frame` gives."""
    heights = room.points[:, 2]
    instances = np.where(
        (heights > -3 * FLOOR_BAND_M) & (heights <= FLOOR_BAND_M), FLOOR, NO_OBJECT
    )
    on_ceiling = _on_ceiling(room.points)
    below = room.select(~on_ceiling)
    patches = describe_patches(below.points, below.colours)
    instances[on_ceiling] = CEILING
    if patches is None:
        return Segments(instances, [])
    chances, together = _judge(patches)
    group = _group(patches, chances, together)
    patch_of = np.full(len(room), NO_PATCH)
    patch_of[~on_ceiling] = patches.patch_of
    in_patch = patch_of != NO_PATCH
    instances[in_patch] = group[patch_of[in_patch]]
    _spread(
        room.points, instances, in_patch, wanted=~in_patch & ~on_ceiling & (heights > FLOOR_BAND_M)
    )

    order = np.argsort(instances, kind="stable")
    ids = np.unique(group[group >= len(STRUCTURE)])
    spans = zip(
        *(np.searchsorted(instances[order], ids, side) for side in ("left", "right")), strict=True
    )  # type: ignore[call-overload]
    parts = [room.select(order[start:end]) for start, end in spans]
    things = [
        SceneObject(int(key), "", part.points, part.colours)
        for key, part in zip(ids, parts, strict=True)
    ]
    _, member = np.unique(group, return_inverse=True)
    context = group_means(member, chances, np.sqrt(patches.sizes))[member.max() + 1 - len(ids) :]
    things = name_objects(things, 0.0, context[:, _encoder_order()], extra_names)
    voxel_counts, kept = np.bincount(group + 1, patches.sizes)[1:], []
    for item in things:
        if item.label in STRUCTURE:
            instances[instances == item.id] = STRUCTURE.index(item.label)
        elif family_of(item.label) in _LARGE_KINDS and voxel_counts[item.id] < _FEWEST_LARGE_VOXELS:
            instances[instances == item.id] = (
                NO_OBJECT  # a scrap of furniture is not one more piece
            )
        else:
            kept.append(item)
    return Segments(instances, kept)


def _judge(
    patches: Patches,
) -> tuple[Float[np.ndarray, "patches labels"], Float[np.ndarray, " pairs"]]:
    """The network's chances, as the mean over mirror images of the room."""
    found = [shipped_segmenter()(patches.graph.mirrored(symmetry)) for symmetry in _SYMMETRIES]
    chances = torch.stack([each.label_logits.softmax(dim=1) for each in found]).mean(dim=0)
    return chances.numpy(), torch.stack([each.together_logits.sigmoid() for each in found]).mean(
        dim=0
    ).numpy()


def _group(
    patches: Patches, chances: np.ndarray, together: np.ndarray
) -> Int[np.ndarray, " patches"]:
    labels = list(shipped_segmenter().config.labels)
    is_wall = chances[:, labels.index("wall")] > 0.5
    is_floor = chances[:, labels.index("floor")] + chances[:, labels.index("rug")] > 0.5
    pairs = patches.graph.pairs.numpy()
    free = ~(is_wall | is_floor)[pairs].any(axis=1)
    weights = np.sqrt(patches.sizes[pairs].prod(axis=1) ** 0.5) * (
        1 + patches.graph.touches.numpy()
    )
    group = join_by_average(
        len(chances), pairs[free], together[free], weights[free], _LEAST_CHANCE_TOGETHER
    )
    is_speck = np.bincount(group, patches.sizes)[group] < _FEWEST_OBJECT_VOXELS
    return np.select(
        [is_wall, is_floor, is_speck], [WALL, FLOOR, NO_OBJECT], group + len(STRUCTURE)
    )


def _encoder_order() -> list[int]:
    labels = list(shipped_segmenter().config.labels)
    return [labels.index(label) for label in shipped_scene_encoder().config.labels]


def _on_ceiling(points: Float[np.ndarray, "points 3"]) -> Bool[np.ndarray, " points"]:
    """A low ceiling is a top layer that covers much of the room. A high one is out of the network's way already."""
    top = np.percentile(points[:, 2], 99)
    columns = np.floor(points[:, :2] / 0.1) @ [1, 1e6]
    layer = points[:, 2] > top - 0.08
    is_low = 1.9 < top < HIGHEST_M + 0.1
    return layer & (
        is_low and len(np.unique(columns[layer])) > max(300, 0.35 * len(np.unique(columns)))
    )


def _spread(
    points: np.ndarray, instances: np.ndarray, known: np.ndarray, wanted: np.ndarray
) -> None:
    """Specks join what they touch. What is overhead continues what is under it, or else is ceiling."""
    overhead = points[:, 2] >= HIGHEST_M
    for targets, sources, axes in (
        (wanted & ~overhead, known, 3),
        (wanted & overhead, known & (points[:, 2] > HIGHEST_M - 0.08), 2),
    ):
        instances[targets] = NO_OBJECT if axes == 3 else CEILING
        if targets.any() and sources.any():
            tree = quick_tree(points[sources, :axes])
            distances, nearest = tree.query(
                points[targets, :axes], distance_upper_bound=_SPECK_REACH_M
            )
            near = np.isfinite(distances)
            instances[np.flatnonzero(targets)[near]] = instances[sources][nearest[near]]
