"""From a cloud or a file to a `Scene`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from his_gpt_core.formats.scenes.scene_file import with_listed_details
from his_gpt_core.formats.stored import saved_map
from his_gpt_core.space.levelled_file import Levelling, read_levelled
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import NO_OBJECT, UNNAMED, Scene, has_given_label

# Levelling and the networks are imported where they are used: a labelled file needs neither.


def open_scene(
    path: Path | str,
    ignore_labels: bool = False,
    up: str = "z",
    unit: str = "m",
    extra_names: Sequence[str] = (),
    level: bool = False,
    name_by_look: bool = True,
) -> Scene:
    """Read any scene file, or a saved map.

    Args:
        path: The file.
        ignore_labels: Find and name the objects even if the file has its own.
        up: The file's vertical axis, or "camera" for a view in a camera's frame. A view comes
            back level, with its floor at z = 0.
        unit: The file's unit of length.
        extra_names: A user's own words for objects, beside the trained labels.
        level: Take out the cloud's tilt, and put its floor at z = 0.
        name_by_look: Also name coloured objects by an image model, downloaded when first needed.
    """
    return open_levelled_scene(path, ignore_labels, up, unit, extra_names, level, name_by_look)[0]


def open_levelled_scene(
    path: Path | str,
    ignore_labels: bool,
    up: str,
    unit: str,
    extra_names: Sequence[str],
    level: bool,
    name_by_look: bool = True,
) -> tuple[Scene, Levelling | None]:
    """As `open_scene`, with the transform that levelled the cloud, if any did."""
    if Path(path).suffix.lower() == saved_map.SUFFIX:
        saved = saved_map.load_scene(path)
        if not ignore_labels:
            return saved, None
        found = build_scene(saved.to_cloud(), ignore_labels, extra_names, name_by_look)
        return replace(found, grid=saved.grid, area_names=saved.area_names), None
    cloud, T_level_cloud = read_levelled(path, up, unit, level)
    scene = build_scene(cloud, ignore_labels, extra_names, name_by_look=False)
    if name_by_look and any(not has_given_label(item) for item in scene.things):
        scene = _named_by_look(scene, cloud, T_level_cloud, extra_names)
    if has_instances(cloud) and not ignore_labels:
        scene = with_listed_details(scene, path)
    return scene, T_level_cloud


def has_instances(cloud: Cloud) -> bool:
    """Whether any point says which object it belongs to."""
    return cloud.instances is not None and bool((cloud.instances >= 0).any())


def build_scene(
    cloud: Cloud,
    ignore_labels: bool = False,
    extra_names: Sequence[str] = (),
    name_by_look: bool = True,
) -> Scene:
    """Use the cloud's own instances and labels, and find whichever of the two it lacks.

    Args:
        cloud: In metres, with z up. Its points are not moved.
        ignore_labels: Find and name the objects even if the cloud has its own.
        extra_names: A user's own words for objects, beside the trained labels.
        name_by_look: Also name coloured objects by an image model, downloaded when first needed.
    """
    if len(cloud) == 0:
        raise HisError(ErrorCode.BAD_CLOUD, "the cloud has no points")
    if ignore_labels or not has_instances(cloud):
        scene = _segmented(cloud, extra_names)
    elif cloud.labels:
        return Scene.from_labelled(cloud)
    else:
        scene = _named_by_shape(Scene.from_labelled(cloud), extra_names)
    from his_gpt_core.perception.naming.by_look import name_scene_by_look

    return name_scene_by_look(scene, extra_names) if name_by_look else scene


def _named_by_look(
    scene: Scene, cloud: Cloud, T_level_cloud: Levelling | None, extra_names: Sequence[str]
) -> Scene:
    """One camera's cloud is a picture, whose crops say far more than renderings do."""
    from his_gpt_core.perception.naming.by_look import name_scene_by_look
    from his_gpt_core.vision.things.crops import CropPicker
    from his_gpt_core.vision.things.snapshot import view_of

    view = None if T_level_cloud is None else view_of(cloud, T_level_cloud)
    crops = [] if view is None else CropPicker().pick(view, scene)
    return name_scene_by_look(scene, extra_names, crops)


def _named_by_shape(scene: Scene, extra_names: Sequence[str]) -> Scene:
    from his_gpt_core.perception.naming.labels import name_objects

    named = name_objects(scene.objects, scene.floor_z, extra_names=extra_names)
    return replace(scene, objects=tuple(named))


def _segmented(cloud: Cloud, extra_names: Sequence[str]) -> Scene:
    """Ids go to the floor, walls and ceiling, then named things, then the rest: largest first."""
    from his_gpt_core.perception.segmentation.instances import STRUCTURE, segment
    from his_gpt_core.space.levelling import find_room_frame

    room = cloud.transformed(find_room_frame(cloud.points))
    segments = segment(room, extra_names)
    things = sorted(segments.things, key=lambda item: (item.label == UNNAMED, -len(item.points)))

    old_ids = [*range(len(STRUCTURE)), *(item.id for item in things)]
    new_id_of = np.full(max(old_ids) + 2, NO_OBJECT)  # The last entry serves for NO_OBJECT.
    new_id_of[old_ids] = np.arange(len(old_ids))
    instances = new_id_of[segments.instances]
    labelled = replace(cloud, instances=instances, labels=dict(enumerate(STRUCTURE)))
    floor_z = float(np.median(cloud.points[:, 2] - room.points[:, 2]))
    scene = Scene.from_labelled(labelled, floor_z)

    # The things have the labels, and the scene's objects have the points in the cloud's frame.
    structure = [item for item in scene.objects if item.id < len(STRUCTURE)]
    placed = [
        replace(thing, id=item.id, points=item.points)
        for thing, item in zip(things, scene.objects[len(structure) :], strict=True)
    ]
    return replace(scene, objects=(*structure, *placed))
