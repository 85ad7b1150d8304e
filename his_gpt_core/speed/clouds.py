"""Decoding and fusing a depth camera's cloud, beside Open3D's voxel filter."""

from types import SimpleNamespace

import numpy as np

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.corpus.demo_camera import camera_pose, demo_view
from his_gpt_core.perception.object_cache import ObjectCache
from his_gpt_core.sensors.cloud_feed import PlacedCloud
from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.point_cloud import encode_cloud
from his_gpt_core.speed.rows import Row, shown, time_ms
from his_gpt_core.world.cloud import Cloud

_VIEWS = 12
_FLOAT32 = 7


def _message(view: Cloud) -> SimpleNamespace:
    """The parts of a `PointCloud2` that are read, with no need of ROS."""
    records = encode_cloud(view)
    fields = [
        SimpleNamespace(name=name, offset=4 * index, datatype=_FLOAT32)
        for index, name in enumerate(records.dtype.names or ())
    ]
    steps = {"point_step": records.itemsize, "row_step": 640 * records.itemsize}
    return SimpleNamespace(
        data=records.tobytes(), fields=fields, height=480, width=640, is_bigendian=False, **steps
    )


def beside_open3d(rounds: int) -> Row:
    """A camera turns on the spot in the demo room, with a person in it. Its first turn only fills the map."""
    import open3d

    cache, person, frames = ObjectCache(), demo_motion().joints[-1], []
    for index in range(_VIEWS):
        view = demo_view(
            T_room_camera := camera_pose((3.4, 2.6, 1.3), 2 * np.pi * index / _VIEWS), seed=index
        )
        seen = view.select(np.isfinite(view.points).all(axis=1))
        assert seen.colours is not None
        theirs = open3d.geometry.PointCloud(
            open3d.utility.Vector3dVector(seen.points.astype(float))
        )
        theirs.colors = open3d.utility.Vector3dVector(seen.colours / 255)
        frames.append((_message(view), T_room_camera, theirs))

    def fuse(placed: PlacedCloud) -> None:
        cache.integrate(
            placed.decode(Conventions(), {}), placed.time_s, placed.T_fixed_sensor, placed.people
        )

    results = []
    for index in shown(range(_VIEWS * (rounds + 1)), "Beside Open3D"):
        message, T_room_camera, theirs = frames[index % _VIEWS]
        placed = PlacedCloud(message, index / 10, T_room_camera, True, (person,))
        results.append(
            (time_ms(fuse, placed), time_ms(theirs.voxel_down_sample, cache.config.voxel_m))
        )
    ours_ms, theirs_ms = zip(*results[_VIEWS:], strict=True)
    return Row("Decoding and fusing a 640x480 cloud", ours_ms, "voxel_down_sample", theirs_ms, 2)
