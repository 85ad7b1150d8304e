"""Decoding and fusing a depth camera's cloud, beside Open3D's voxel filter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.corpus.demo_camera import camera_pose, demo_view
from his_gpt_core.perception.live_map.fusion import POINTS_PER_FRAME
from his_gpt_core.perception.live_map.rays import sample
from his_gpt_core.perception.object_cache import ObjectCache
from his_gpt_core.sensors.camera.recording import read_recording
from his_gpt_core.sensors.cloud_feed import PlacedCloud
from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.point_cloud import encode_cloud
from his_gpt_core.speed.rows import Row, cpu_ms, shown
from his_gpt_core.vision.depth import organised_cloud
from his_gpt_core.vision.room_camera import RoomCamera
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError

_MAX_RATIO = 1  # The aim: our time over Open3D's.
_VIEWS = 12  # In one turn of the camera.
_CAMERA_POSITION_M = (3.4, 2.6, 1.3)
_CLOUD_RATE_HZ = 10
_DEMO_ROWS = 480
_FLOAT32 = 7  # Its code in a `PointField`.
_FLOAT32_BYTES = 4


@dataclass(frozen=True)
class _DepthImage:
    """`cloud` is in the optical frame, row by row, and `people` are in the room's."""

    T_room_camera: np.ndarray
    cloud: Cloud
    rows: int
    people: tuple[np.ndarray, ...]


def beside_open3d(recording: Path | None, rounds: int) -> list[Row]:
    """On the start of a recording, or else a camera that turns in the demo room, with a person.

    Both sides get the same points: whole images, and then as many as are fused of a cloud with no
    rows. The first pass only fills the map, and the `rounds` passes after that are timed.
    """
    images = list(_demo_images() if recording is None else _recorded_images(recording))
    if not images:
        raise HisError(ErrorCode.BAD_REQUEST, f"the camera's pose in {recording} cannot be found")
    samples = [
        replace(image, cloud=image.cloud.select(sample(len(image.cloud), POINTS_PER_FRAME)), rows=1)
        for image in images
    ]
    size = f"{len(images[0].cloud) // images[0].rows}x{images[0].rows}"
    return [
        _row(f"Fusing a {size} cloud", images, rounds, _MAX_RATIO),
        _row(f"Fusing {POINTS_PER_FRAME:,} of its points, with no rows", samples, rounds, None),
    ]


def _demo_images() -> Iterator[_DepthImage]:
    people = (demo_motion().joints[-1],)
    for index in range(_VIEWS):
        pose = camera_pose(_CAMERA_POSITION_M, 2 * np.pi * index / _VIEWS)
        yield _DepthImage(pose, demo_view(pose, seed=index), _DEMO_ROWS, people)


def _recorded_images(recording: Path) -> Iterator[_DepthImage]:
    camera = RoomCamera()
    for view in islice(filter(None, map(camera.see, read_recording(recording))), _VIEWS):
        cloud = organised_cloud(view.frame)
        rows = len(view.frame.depth_m)
        yield _DepthImage(view.T_room_camera, cloud, rows, tuple(view.people.values()))


def _row(what: str, images: list[_DepthImage], rounds: int, max_ratio: float | None) -> Row:
    cache = ObjectCache()
    inputs = [(_message(each.cloud, each.rows), _open3d_cloud(each.cloud)) for each in images]
    ours_ms = []
    theirs_ms = []
    for index in shown(range(len(images) * (rounds + 1)), "Beside Open3D"):
        image = images[index % len(images)]
        message, open3d_cloud = inputs[index % len(images)]
        time_s = index / _CLOUD_RATE_HZ
        placed = PlacedCloud(message, time_s, image.T_room_camera, True, image.people)
        ours_ms.append(cpu_ms(cache.integrate_message, placed, Conventions(), {}))
        theirs_ms.append(cpu_ms(open3d_cloud.voxel_down_sample, cache.config.voxel_m))
    timed = slice(len(images), None)
    return Row(what, ours_ms[timed], "voxel_down_sample", theirs_ms[timed], max_ratio)


def _message(view: Cloud, rows: int) -> SimpleNamespace:
    """The parts of a `PointCloud2` that are read, with no need of ROS."""
    records = encode_cloud(view)
    fields = [
        SimpleNamespace(name=name, offset=_FLOAT32_BYTES * index, datatype=_FLOAT32)
        for index, name in enumerate(records.dtype.names or ())
    ]
    return SimpleNamespace(
        data=records.tobytes(),
        fields=fields,
        height=rows,
        width=len(view) // rows,
        is_bigendian=False,
        point_step=records.itemsize,
        row_step=len(view) // rows * records.itemsize,
    )


def _open3d_cloud(view: Cloud) -> Any:
    import open3d

    seen = view.select(np.isfinite(view.points).all(axis=1))
    assert seen.colours is not None
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(seen.points.astype(float)))
    cloud.colors = open3d.utility.Vector3dVector(seen.colours / 255)
    return cloud
