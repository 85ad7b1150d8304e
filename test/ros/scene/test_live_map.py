"""A depth camera tours a generated home twice, while a person walks and a chair is moved."""

import time

import numpy as np
import pytest
from ros.robot import header
from scipy.spatial import KDTree
from sensor_msgs.msg import PointCloud2
from sensors.plain_messages import moved, rigid
from tf2_msgs.msg import TFMessage

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.generator import generate_home
from his_gpt_core.formats.stored.saved_map import decode_scene
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.kinds import kind_of
from his_gpt_ros import msg, srv
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import cloud_message, point_messages, transform_message

pytest.importorskip("open3d")

CAMERA = DepthCamera(width=240, height=180)
T_MAP_ODOM, T_BASE_CAMERA = rigid((1, -2, 0), (0, 0, 25)), look_at((0.1, 0, 1.4), (2, 0, 0.5))
FRAME_S, STOPS, HEADINGS = 0.25, 7, 6


def free_places(home, radius_m):
    grid = home.free_floor(radius_m)
    return grid.centre_of(np.argwhere(grid.cells == FREE))


def tour_of(home):
    """Stops spread over the free floor, with a full turn at each."""
    places = free_places(home, 0.45)
    stops = [places[0]]
    while len(stops) < STOPS:
        stops.append(places[KDTree(stops).query(places)[0].argmax()])
    return [
        rigid((*stop, 0), (0, 0, 360 * turn / HEADINGS))
        for stop in stops
        for turn in range(HEADINGS)
    ]


def walk_in(home):
    """Two seconds of the demo's walk, along the clearest straight stretch, and back."""
    joints, places = demo_motion().between(6, 8).joints, free_places(home, 0.3)
    joints, floor = joints - [*joints[30, 0, :2], 0], KDTree(places)
    options = [
        rigid((*place, 0), (0, 0, yaw)) for place in places[::25] for yaw in (0, 45, 90, 135)
    ]
    joints = moved(
        min(options, key=lambda T: floor.query(moved(T, joints[::10, 0])[:, :2])[0].sum()), joints
    )
    return np.concatenate([joints, joints[::-1]])


def drive(robot, home, tour, walk, start_s):
    """Returns the points and instances that the camera would have seen with nobody at home."""
    clouds, poses = (
        robot.publisher(PointCloud2, "camera/points"),
        robot.publisher(msg.SmplPose, "smpl_pose", readers=2),
    )
    used, truths = robot.count("his_scene: points", "used"), []
    for index, T_map_base in enumerate(tour):
        time_s, T_map_camera = start_s + index * FRAME_S, T_map_base @ T_BASE_CAMERA
        body = walk[round(time_s * 30) % len(walk)]
        for offset in (
            -0.1,
            0.1,
        ):  # the base is turning, and no transform has the cloud's own stamp
            T_odom_base = (
                np.linalg.inv(T_MAP_ODOM) @ T_map_base @ rigid(degrees=(0, 0, 150 * offset))
            )
            robot.place("odom", "base_link", T_odom_base, time_s + offset)
        robot.place("map", "odom", T_MAP_ODOM, time_s)
        seen = header("camera", time_s)
        clouds.publish(
            cloud_message(CAMERA.capture(home.surfaces, T_map_camera, [body], seed=index), seen)
        )
        poses.publish(
            msg.SmplPose(
                header=seen, joints=point_messages(moved(np.linalg.inv(T_map_camera), body))
            )
        )
        truths.append(
            CAMERA.view(home.surfaces, T_map_camera, np.random.default_rng(0)).transformed(
                T_map_camera
            )
        )
        if index % HEADINGS == HEADINGS - 1:
            robot.wait(
                lambda count=used + index + 1: robot.count("his_scene: points", "used") == count,
                "fusing",
            )
    return np.concatenate([t.points[::3] for t in truths]), np.concatenate(
        [t.instances[::3] for t in truths]
    )


def latest_map(robot, path):
    for _ in range(2):  # the first request also brings the map up to date
        assert (
            robot.client.call(
                srv.MapFile, "his/save_map", srv.MapFile.Request(path=str(path)), 240
            ).error_code
            == 0
        )
    return decode_scene(path.read_bytes())


def matches(scene, points, instances, pieces):
    """For each piece, the object that holds most of its surface, if one holds half."""
    cloud = scene.to_cloud()
    tree, found = KDTree(cloud.points), {}
    for piece in pieces:
        gaps, nearest = tree.query(points[(instances == piece.id) & (points[:, 2] > 0.1)])
        ids, counts = np.unique(
            np.where(gaps < 0.08, cloud.instances[nearest], -1), return_counts=True
        )
        if (
            counts.max() > counts.sum() / 2
            and (item := scene.by_id.get(ids[counts.argmax()])) in scene.things
        ):
            found[piece.id] = item
    return found


def test_the_map_ends_with_the_right_objects_stable_ids_the_moved_chair_and_no_ghosts(
    running, tmp_path
):
    robot = running.reset(his_scene={"refresh_period_s": 5.0})
    home = generate_home(2, rooms=2, catalogue=False)
    tour, walk = tour_of(home), walk_in(home)
    static = TFMessage(transforms=[transform_message(T_BASE_CAMERA, header("base_link"), "camera")])
    robot.publisher(TFMessage, "/tf_static", qos.latched(), readers=2).publish(static)
    time.sleep(1.5)  # for diagnostics from after the reset

    points, instances = drive(robot, home, tour, walk, start_s=100)
    large = [
        piece for piece in home.furniture if piece.position[2] < 0.05 and piece.size.prod() > 0.1
    ]
    large = [
        piece for piece in large if (instances == piece.id).sum() > 500 and piece.size[2] > 0.3
    ]
    before = matches(latest_map(robot, tmp_path / "map.hismap"), points, instances, large)

    chair = next(piece for piece in large if piece.label.endswith("chair") and piece.id in before)
    in_use = np.vstack([walk[:, 0, :2], [T[:2, 3] for T in tour], chair.position[:2]])
    places = free_places(home, 0.55)
    places = places[KDTree(in_use).query(places)[0] > 0.9]
    place = places[np.linalg.norm(places - chair.position[:2], axis=1).argmin()]
    home = home.with_moved(chair.id, (*place, 0))
    points, instances = drive(robot, home, tour, walk, start_s=120)
    scene = latest_map(robot, tmp_path / "map.hismap")
    after = matches(scene, points, instances, large)

    named = [
        piece
        for piece in large
        if piece.id in after and kind_of(after[piece.id].label) == kind_of(piece.label)
    ]
    kept = [key for key in before if key in after and after[key].id == before[key].id]
    cloud = scene.to_cloud().points
    cloud = cloud[cloud[:, 2] > 0.15]
    ghosts = cloud[KDTree(points).query(cloud)[0] > 0.15]
    print(f"{len(large)} pieces, {len(after)} found, {len(named)} named")
    print(f"{len(kept)} of {len(before)} ids kept")
    print(f"{len(ghosts)} ghost points of {len(cloud)}")
    assert len(large) >= 8 and len(after) >= 0.9 * len(large) and len(named) >= 0.6 * len(large)
    assert len(kept) >= 0.9 * len(before)
    assert chair.id in kept and np.linalg.norm(after[chair.id].centre[:2] - place) < 0.25
    on_the_walk = KDTree(walk[:, 0, :2]).query(ghosts[:, :2])[0] < 0.5
    at_the_old_place = np.linalg.norm(ghosts[:, :2] - chair.position[:2], axis=1) < 0.5
    assert on_the_walk.sum() < 5, "the person left a trail"
    assert at_the_old_place.sum() < 5, "the chair is still there"
    assert len(ghosts) < 0.002 * len(cloud)
