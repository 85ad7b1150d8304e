"""A robot whose localiser errs and jumps. Its camera labels its own points, so no network runs."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree
from sensors.plain_messages import moved, rigid

from his_gpt_core.corpus.filming.demo_film import T_ROOM_CAMERA, demo_room_mesh
from his_gpt_core.corpus.filming.studio import Studio
from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.generator import generate_room
from his_gpt_core.formats.stored.saved_map import decode_scene, encode_scene
from his_gpt_core.perception.live_map.fusion import Fusion
from his_gpt_core.perception.object_cache import ObjectCache
from his_gpt_core.vision.room_camera import CameraView
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.grid import FREE

pytest.importorskip("open3d")
pytestmark = pytest.mark.slow

CAMERA = DepthCamera(96, 72, horizontal_fov_deg=85)
RIGHT = np.eye(4)
WRONG = rigid((2.1, -1.4, 0), (0, 0, 35))
HEADINGS = 10


@cache
def room():
    return generate_room(12, "living room", catalogue=False)


@cache
def lap():
    """A turn on the spot at each of two places."""
    grid = room().free_floor(0.6)
    places = grid.centre_of(np.argwhere(grid.cells == FREE))
    headings = 2 * np.pi * np.arange(HEADINGS) / HEADINGS
    poses = [
        look_at([x, y, 1.3], [x + np.cos(heading), y + np.sin(heading), 1.0])
        for x, y in (places[len(places) // 4], places[3 * len(places) // 4])
        for heading in headings
    ]
    return views_of(room(), poses)


def views_of(home, poses):
    rng = np.random.default_rng(0)
    return [(pose, CAMERA.view(home.surfaces, pose, rng)) for pose in poses]


class Robot:
    def __init__(self, saved=None):
        self.cache, self.time_s, self.T_said_true = ObjectCache(), 0.0, RIGHT
        if saved is not None:
            self.cache.restore(decode_scene(encode_scene(saved)))

    def drive(self, views, frame_s=0.5, errors=None):
        for pose, cloud in views:
            self.time_s += frame_s
            said = self.T_said_true @ (pose if errors is None else errors(pose))
            self.cache.integrate(cloud.transformed(said), self.time_s, said)
        self.cache.refresh()
        return self.cache.scene

    def jump_to(self, T_said_true):
        self.cache.note_jump(T_said_true @ np.linalg.inv(self.T_said_true))
        self.T_said_true = T_said_true


@cache
def mapped():
    return Robot().drive(lap())


def assert_is_the_room(scene, T_fixed_room=RIGHT):
    """Every object is whole and in its place, and nothing is anywhere else."""
    truth = moved(T_fixed_room, mapped().to_cloud().points)
    assert (KDTree(truth).query(scene.to_cloud().points)[0] > 0.15).mean() < 0.002
    assert scene.by_id.keys() == mapped().by_id.keys()
    for item in mapped().objects:
        gaps_m, _ = KDTree(scene.by_id[item.id].points).query(moved(T_fixed_room, item.points))
        assert np.count_nonzero(gaps_m > 0.07) <= 2 + 0.05 * len(gaps_m), item.label
    assert not scene.is_misplaced


def test_a_saved_map_outlasts_a_wrong_start_and_stays_at_the_initial_pose():
    robot = Robot(mapped())
    robot.cache.name_area((2.5, 2.5), "den")
    robot.T_said_true = WRONG
    assert robot.drive(lap()).is_misplaced
    sofa = next(item for item in mapped().things if item.label == "sofa")
    robot.cache.rename(sofa.id, "Old Blue")
    robot.jump_to(RIGHT)
    scene = robot.drive(lap()[:2])
    assert_is_the_room(scene)
    assert (scene.by_id[sofa.id].name, scene.area_names[0].points) == ("Old Blue", ((2.5, 2.5),))


def test_what_was_fused_beside_a_saved_map_before_the_initial_pose_is_dropped():
    robot = Robot(mapped())
    robot.T_said_true = rigid((20, 0, 0))
    assert len(robot.drive(lap()).to_cloud()) > 1.8 * len(mapped().to_cloud())
    robot.jump_to(RIGHT)
    assert_is_the_room(robot.drive(lap()[:1]))


def test_a_new_map_made_under_a_wrong_pose_moves_with_its_area_names():
    robot = Robot()
    robot.T_said_true = WRONG
    robot.drive(lap())
    robot.cache.name_area(moved(WRONG, np.array([2.5, 2.5, 0])), "den")
    robot.jump_to(RIGHT)
    scene = robot.drive(lap()[:2])
    assert_is_the_room(scene)
    np.testing.assert_allclose(scene.area_names[0].points, [(2.5, 2.5)], atol=0.03)


@pytest.mark.parametrize(
    "T_said_true", [WRONG, rigid((-0.9, 0.7, 0)), rigid((9, 2, 0), (0, 0, 90))], ids=range(3)
)
@pytest.mark.parametrize("frame_s", [0.5, 60.0], ids=["a new map", "an old map"])
def test_a_kidnapped_robot_leaves_its_map_as_it_was(T_said_true, frame_s):
    robot = Robot()
    robot.drive(lap(), frame_s)
    robot.T_said_true = T_said_true
    robot.drive(lap()[:HEADINGS])
    robot.jump_to(RIGHT)
    assert_is_the_room(robot.drive(lap()[HEADINGS : HEADINGS + 2]))


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_jump_and_a_jump_back_leave_the_map_where_it_was(is_saved):
    robot = Robot(mapped() if is_saved else None)
    robot.drive(lap())
    robot.jump_to(WRONG)
    scene = robot.drive(lap()[:5])
    assert scene.is_misplaced == is_saved
    assert_is_the_room(replace(scene, is_misplaced=False), RIGHT if is_saved else WRONG)
    robot.jump_to(RIGHT)
    assert_is_the_room(robot.drive(lap()[5:7]))


def test_a_saved_map_follows_a_localiser_that_insists_and_comes_back_at_once():
    robot = Robot(mapped())
    robot.drive(lap()[:2])
    robot.jump_to(WRONG)
    assert_is_the_room(robot.drive(lap()[2:8], frame_s=40.0), WRONG)
    robot.jump_to(RIGHT)
    assert_is_the_room(robot.drive(lap()[8:10]))


def test_a_loop_closure_leaves_the_old_map_and_doubles_nothing():
    robot = Robot()
    robot.drive(lap())
    robot.T_said_true = rigid((0.45, -0.3, 0), (0, 0, 4))  # The drift of a long loop elsewhere.
    robot.drive(lap()[:4])
    robot.jump_to(RIGHT)
    assert_is_the_room(robot.drive(lap()[4:12]))


def test_a_new_map_follows_small_corrections_so_that_people_stay_on_its_furniture():
    robot = Robot()
    robot.drive(lap())
    for step, view in enumerate(lap(), 1):
        robot.T_said_true = rigid((0.03 * step, -0.02 * step, 0), (0, 0, 0.3 * step))
        robot.drive([view])
    scene = robot.drive(lap())
    for item in mapped().things:
        assert (
            np.linalg.norm(scene.by_id[item.id].centre - moved(robot.T_said_true, item.centre))
            < 0.15
        )
    assert len(scene.to_cloud()) < 1.15 * len(mapped().to_cloud())


def test_a_saved_map_of_another_place_is_given_up_in_the_end():
    robot = Robot(mapped())
    robot.T_said_true = WRONG
    robot.drive(lap(), frame_s=9.0)
    assert robot.cache.scene.is_misplaced
    robot.drive(lap(), frame_s=9.0)
    scene = robot.drive(lap())
    gaps_m, _ = KDTree(scene.to_cloud().points).query(moved(WRONG, mapped().to_cloud().points))
    assert not scene.is_misplaced and np.percentile(gaps_m, 90) < 0.1


def test_a_whole_map_sent_in_the_odometry_frame_takes_its_area_names_along():
    cache, cloud = ObjectCache(), mapped().to_cloud()
    cache.integrate(cloud, 0.0)
    cache.refresh()
    cache.name_area((2.5, 2.5), "den")
    cache.note_jump(WRONG)
    cache.integrate(cloud.transformed(WRONG), 1.0)
    place = moved(WRONG, np.array([2.5, 2.5, 0]))[:2]
    np.testing.assert_allclose(cache.refresh().area_names[0].points, [place], atol=1e-6)


@pytest.mark.parametrize(("is_level", "growth", "floor_m"), [(True, 1.2, 0.03), (False, 1.3, 0.05)])
def test_views_that_are_3_cm_and_a_degree_out_do_not_thicken_the_map(is_level, growth, floor_m):
    """On the first lap, errors of height and tilt are corrected only in part."""
    rng, axes = np.random.default_rng(0), np.array([1, 1, not is_level])

    def errors(pose):
        error = rigid(rng.normal(0, 0.03, 3) * axes, rng.normal(0, 1, 3) * [*axes[[2, 2]], 1])
        erring = pose.copy()
        erring[:3, :3] = error[:3, :3] @ pose[:3, :3]
        erring[:3, 3] += error[:3, 3]
        return erring

    robot = Robot()
    robot.drive(lap(), 4.0, errors)
    before = robot.cache.voxel_count
    scene = robot.drive(3 * lap(), 4.0, errors)
    assert robot.cache.voxel_count < growth * before
    floor = next(item for item in scene.objects if item.label == "floor")
    assert np.percentile(np.abs(floor.points[:, 2] - scene.floor_z), 95) < floor_m


def test_a_fixed_camera_with_noisy_depth_does_not_draw_the_map_towards_itself():
    studio = Studio(demo_room_mesh(), T_ROOM_CAMERA, 320, 240)
    rng, cache = np.random.default_rng(0), ObjectCache()
    clouds = []
    for _ in range(4):
        frame = studio.film([], 0.0).frame
        clouds.append(CameraView(frame, T_ROOM_CAMERA, {}).cloud())
    counts = []
    for index in range(60):
        cloud = clouds[index % 4]
        cache.integrate(cloud.select(rng.random(len(cloud)) < 0.5), index / 2, T_ROOM_CAMERA)
        counts.append(cache.voxel_count)
    assert counts[-1] < 1.1 * counts[20]


def test_a_pushed_sofa_moves_on_the_map_and_takes_nothing_with_it():
    sofa = next(piece for piece in room().furniture if piece.label == "sofa")
    push = 0.15 * sofa.rotation[:, 0]
    after = room().with_moved(sofa.id, sofa.position + push)
    pose = look_at(sofa.position + 1.8 * sofa.rotation[:, 0] + [0, 0, 1.3], sofa.position)
    robot = Robot()
    robot.drive(lap() + lap())
    scene = robot.drive(views_of(after, [pose] * 6))
    seen = CAMERA.view(after.surfaces, pose, np.random.default_rng(0)).transformed(pose)
    gaps_m, _ = KDTree(scene.to_cloud().points).query(seen.points)
    assert np.percentile(gaps_m, 98) < 0.05


@pytest.mark.parametrize("has_wall", [False, True])
def test_a_view_is_corrected_only_in_the_directions_that_its_surfaces_fix(has_wall):
    rng, eye = np.random.default_rng(0), np.array([0.0, 0.0, 1.2])
    floor = rng.uniform((0.5, -1.5, 0), (2, 1.5, 0), (20_000, 3))
    wall = rng.uniform((2, -1.5, 0), (2, 1.5, 2), (20_000 * has_wall, 3))
    points = np.vstack([floor, wall]) + rng.normal(0, 0.004, (len(floor) + len(wall), 3))
    fusion, error = Fusion(0.03, 100_000, 6.0), np.array([0.06, 0.12, 0.04])
    for time_s, shift in enumerate([0 * error, error]):
        fusion.advance(time_s)
        fusion.add_view(Cloud(points + shift), eye + shift, ())
    voxels = fusion.map.snapshot()
    last = voxels.points[:, voxels.seen_s == fusion.now_s]
    expected = points.max(axis=0) + error * [not has_wall, 1, 0]
    np.testing.assert_allclose(last.max(axis=1), expected, atol=0.03)
