"""From a cloud or a file to a `Scene`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from his_gpt_core.formats import saved_map
from his_gpt_core.formats.scene_file import read_cloud
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import Scene


def build_scene(cloud: Cloud, ignore_labels: bool = False) -> Scene:
    """Use the cloud's own instances if it has any; otherwise find the objects."""
    if not ignore_labels and cloud.instances is not None and (cloud.instances >= 0).any():
        return Scene.from_labelled(cloud)
    above = cloud.points[:, 2] > np.percentile(cloud.points[:, 2], 1) + 0.06
    cells = ((cloud.points - cloud.points.min(axis=0)) / 0.08).astype(int)
    occupied = np.zeros(cells.max(axis=0) + 1, bool)
    occupied[tuple(cells[above].T)] = True
    clusters, _ = ndimage.label(occupied, np.ones((3, 3, 3)))
    instances = np.where(above, clusters[tuple(cells.T)], 0)
    return Scene.from_labelled(replace(cloud, instances=instances, labels={0: "floor"}))


def open_scene(path: Path | str, ignore_labels: bool = False, up: str = "z", unit: str = "m") -> Scene:
    """Any scene file, or a saved map."""
    if Path(path).suffix.lower() == saved_map.SUFFIX:
        scene = saved_map.load_scene(path)
        return build_scene(scene.to_cloud(), ignore_labels=True) if ignore_labels else scene
    return build_scene(read_cloud(path, up, unit), ignore_labels)
