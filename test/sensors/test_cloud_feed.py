from types import SimpleNamespace

import numpy as np
import pytest
from sensors.plain_messages import cloud, columns_of, moved, pose, rigid, transform

from his_gpt_core.sensors.cloud_feed import CloudFeed
from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.occupancy import decode_grid
from his_gpt_core.sensors.pose_feed import Pose
from his_gpt_core.sensors.transforms import TransformBuffer
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.grid import FREE, OCCUPIED, UNKNOWN

POINTS = np.random.default_rng(0).uniform(0.5, 3, (20, 3))


@pytest.fixture
def transforms():
    return TransformBuffer()


@pytest.fixture
def feed(transforms):
    return CloudFeed(Conventions(), transforms)


def seen(frame="camera", time_s=1.0, **changes):
    return cloud(columns_of(POINTS), frame=frame, time_s=time_s, **changes)


def test_an_optical_frame_is_moved_at_the_clouds_own_stamp(feed, transforms):
    for time_s in (1.0, 2.0, 9.0):
        transforms.add(
            transform("map", "camera", rigid((time_s, 0, 1), (-90, 0, 10 * time_s)), time_s)
        )
    feed.add_cloud(seen(time_s=1.5), 9.0)
    (placed,) = feed.release(10.0)
    expected = rigid((1.5, 0, 1), (-90, 0, 15))
    np.testing.assert_allclose(placed.T_fixed_sensor, expected, atol=1e-6)
    np.testing.assert_allclose(
        placed.decode(Conventions(), {}).points, moved(expected, POINTS), atol=1e-5
    )


def test_a_y_up_cloud_is_turned_and_never_mirrored(feed):
    feed.add_cloud(seen("map"), 1.0)
    (placed,) = feed.release(1.0)
    assert placed.T_fixed_sensor is None
    expected = moved(rigid(degrees=(90, 0, 0)), POINTS)
    np.testing.assert_allclose(
        placed.decode(Conventions(cloud_up="y"), {}).points, expected, atol=1e-5
    )


def test_a_cloud_waits_for_the_poses_of_its_moment(feed, transforms):
    transforms.add(transform("map", "camera", rigid()), is_static=True)
    feed.add_cloud(seen(time_s=5.0), 5.0)
    assert list(feed.release(5.1)) == []
    for person_id, time_s in (("gone", 1.0), ("a", 4.6), ("a", 5.02), ("a", 5.3)):
        feed.note(Pose(person_id, time_s, np.full((22, 3), time_s), "map"))
    (placed,) = feed.release(5.4)
    assert [joints[0, 0] for joints in placed.people] == [5.02]


def test_a_map_sent_once_outlasts_a_late_transform(feed, transforms):
    feed.add_cloud(seen("scan"), 1.0)
    assert list(feed.release(60.0)) == list(feed.release(61.0)) == []
    assert feed.health.refused == 1
    transforms.add(transform("map", "scan", rigid()), is_static=True)
    assert len(list(feed.release(62.0))) == 1


def test_a_short_cloud_is_counted_and_a_fast_camera_is_thinned(feed, transforms):
    transforms.add(transform("map", "camera", rigid()), is_static=True)
    feed.add_cloud(seen(data=b"short"), 1.0)
    for index in range(30):
        feed.add_cloud(seen(time_s=1 + index / 30), 1.0)
    assert (len(list(feed.release(2.0))), feed.health.skipped, feed.health.refused) == (5, 25, 1)


def grid_message(values, T_frame_grid):
    info = SimpleNamespace(
        height=values.shape[0], width=values.shape[1], resolution=0.1, origin=pose(T_frame_grid)
    )
    return SimpleNamespace(info=info, data=values.astype(np.int8).tobytes())


@pytest.mark.parametrize("yaw_deg", [0, 30, 90, -135])
def test_an_occupancy_grid_keeps_its_places_however_it_is_turned(yaw_deg):
    values = np.zeros((20, 40))
    values[:6, 30:], values[14:, :10] = 100, -1
    T_frame_grid, T_fixed_frame = rigid((-1, 2, 0), (0, 0, yaw_deg)), rigid((5, 0, 0))
    grid = decode_grid(grid_message(values, T_frame_grid), T_fixed_frame)
    places = moved(
        T_fixed_frame @ T_frame_grid, np.array([[3.5, 0.3, 0], [0.5, 1.7, 0], [2.0, 1.0, 0]])
    )
    assert grid.cells[tuple(grid.index_of(places).T)].tolist() == [OCCUPIED, UNKNOWN, FREE]


def test_a_grid_with_too_few_values_is_refused():
    message = grid_message(np.zeros((4, 4)), rigid())
    message.data = bytes(3)
    with pytest.raises(HisError, match="3 values"):
        decode_grid(message, rigid())
