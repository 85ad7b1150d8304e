"""From a cloud or a file to a `Scene`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from his_gpt_core.formats.scenes.axes import to_metres_z_up
from his_gpt_core.formats.scenes.scene_file import is_camera_view, read_cloud, read_names
from his_gpt_core.formats.stored import saved_map
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import UNNAMED, Scene


def open_scene(
    path: Path | str,
    ignore_labels: bool = False,
    up: str = "z",
    unit: str = "m",
    extra_names: Sequence[str] = (),
) -> Scene:
    """Any scene file, or a saved map. A view in a camera's frame comes back level, with its floor at z = 0."""
    if Path(path).suffix.lower() == saved_map.SUFFIX:
        scene = saved_map.load_scene(path)
        return (
            replace(build_scene(scene.to_cloud(), True, extra_names), grid=scene.grid)
            if ignore_labels
            else scene
        )
    cloud = read_cloud(path, up, unit)
    if up == "z" and is_camera_view(path, cloud):
        # OpenGL's cameras look along -z with y up; optical frames look along z with y down.
        cloud, up = (
            to_metres_z_up(cloud, "y" if np.median(cloud.points[:, 2]) < 0 else "camera", "m"),
            "camera",
        )
    if up == "camera":
        from his_gpt_core.perception.levelling import find_level

        cloud = cloud.transformed(find_level(cloud.points))
    scene = build_scene(cloud, ignore_labels, extra_names)
    names = read_names(path) if has_instances(cloud) and not ignore_labels else {}
    return replace(
        scene, objects=tuple(replace(item, name=names.get(item.id, "")) for item in scene.objects)
    )


def has_instances(cloud: Cloud) -> bool:
    return cloud.instances is not None and bool((cloud.instances >= 0).any())


def build_scene(
    cloud: Cloud, ignore_labels: bool = False, extra_names: Sequence[str] = ()
) -> Scene:
    """Use the cloud's own instances and labels, and find whichever of the two it lacks. The points are not moved."""
    if len(cloud) == 0:
        raise HisError(ErrorCode.BAD_CLOUD, "the cloud has no points")
    if ignore_labels or not has_instances(cloud):
        return _found(cloud, extra_names)
    scene = Scene.from_labelled(cloud)
    if cloud.labels:
        return scene
    from his_gpt_core.perception.naming.labels import name_objects

    return replace(
        scene, objects=tuple(name_objects(scene.objects, scene.floor_z, extra_names=extra_names))
    )


def _found(cloud: Cloud, extra_names: Sequence[str]) -> Scene:
    from his_gpt_core.perception.levelling import find_room_frame
    from his_gpt_core.perception.segmentation.instances import STRUCTURE, segment

    room = cloud.transformed(find_room_frame(cloud.points))
    segments = segment(room, extra_names)
    things = sorted(segments.things, key=lambda item: (item.label == UNNAMED, -len(item.points)))
    renumbered = np.full(max(segments.instances.max(), len(STRUCTURE)) + 2, -1)
    renumbered[[*range(len(STRUCTURE)), *(item.id for item in things)]] = np.arange(
        len(STRUCTURE) + len(things)
    )
    labelled = replace(
        cloud, instances=renumbered[segments.instances], labels=dict(enumerate(STRUCTURE))
    )
    scene = Scene.from_labelled(
        labelled, floor_z=float(np.median(cloud.points[:, 2] - room.points[:, 2]))
    )
    objects = [item for item in scene.objects if item.id < len(STRUCTURE)]
    for thing, item in zip(things, scene.objects[len(objects) :], strict=True):
        objects.append(replace(thing, id=item.id, points=item.points))
    return replace(scene, objects=tuple(objects))
